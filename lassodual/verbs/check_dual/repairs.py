"""Small edits to a wrong dual: drop a constraint, flip a sign, rescale a term."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.constraints import Equality, Inequality

from lassodual.verbs.check_dual import factors
from lassodual.verbs.check_dual.candidate import Candidate, Edit
from lassodual.verbs.check_dual.optimum import estimates
from lassodual.verbs.check_dual.trials import Trial

Repair = tuple[str, Edit]
# Where a term is: its constraint, or `None` for the objective; its side; and its place in the sum.
Place = tuple[int | None, int, int]

RELATIONS = {"≤": lambda a, b: a <= b, "≥": lambda a, b: a >= b, "=": lambda a, b: a == b}
# A quoted part is cut to this many characters.
QUOTED = 60
# An infinite value counts as this in the search for a factor.
FAR = 1e30


def _terms(expression: Any) -> list[Any]:
    if isinstance(expression, NegExpression):
        return [
            term.args[0] if isinstance(term, NegExpression) else -term
            for term in _terms(expression.args[0])
        ]
    if isinstance(expression, AddExpression):
        return [term for part in expression.args for term in _terms(part)]
    return [expression]


def _quoted(part: Any, problem: cp.Problem, trial: Trial) -> str:
    """A part of the problem as it was written, with letters for the data."""
    data: dict[str, Any] = {"A": trial.A, "A.T": trial.A.T, "y": trial.y, "alpha": trial.alpha}
    letters = {}
    for leaf in part.constants():
        value = leaf.value
        name = next((name for name, each in data.items() if np.array_equal(value, each)), None)
        if name is None:
            same = isinstance(value, np.ndarray) and np.ptp(value) == 0
            name = f"{np.ravel(value)[0]:.6g}" if same or not leaf.ndim else "[…]"
        letters[id(leaf)] = cp.Parameter(leaf.shape, name=name)
    for count, leaf in enumerate(problem.variables(), 1):
        name = leaf.name() if leaf.name() != f"var{leaf.id}" else f"v{count}"
        letters[id(leaf)] = cp.Variable(leaf.shape, name=name)
    text = " ".join(str(part.tree_copy(letters)).split())
    text = re.sub(r"Promote\((\S+), \([\d, ]*\)\)", r"\1", text).replace(", None, False)", ")")
    return f"`{text[:QUOTED]}{'…' * (len(text) > QUOTED)}`"


def _with_constraint(place: int, new: list[Any], problem: cp.Problem) -> cp.Problem:
    return cp.Problem(
        problem.objective, problem.constraints[:place] + new + problem.constraints[place + 1 :]
    )


def _related(place: int, relation: str | None, problem: cp.Problem, _: Trial) -> cp.Problem:
    new = [RELATIONS[relation](*problem.constraints[place].args)] if relation else []
    return _with_constraint(place, new, problem)


def _signed(place: int, relation: str | None, problem: cp.Problem, _: Trial) -> cp.Problem:
    """With that variable's own attributes replaced by a sign, or by none."""
    old = problem.variables()[place]
    new = cp.Variable(old.shape, nonneg=relation == "≥", nonpos=relation == "≤")
    parts = [each.tree_copy({id(old): new}) for each in (problem.objective, *problem.constraints)]
    return cp.Problem(parts[0], parts[1:])


def _summing(place: int, total: int, problem: cp.Problem, _: Trial) -> cp.Problem:
    return cp.Problem(
        problem.objective, [*problem.constraints, cp.sum(problem.variables()[place]) == total]
    )


def _scaled(place: Place, factor: factors.Factor, problem: cp.Problem, trial: Trial) -> cp.Problem:
    where, side, position = place
    part = problem.objective if where is None else problem.constraints[where]
    sides, terms = list(part.args), _terms(part.args[side])
    terms[position] = factor.at(trial) * terms[position]
    sides[side] = sum(terms[1:], terms[0])
    if where is None:
        return cp.Problem(type(part)(*sides), problem.constraints)
    return _with_constraint(where, [type(part)(*sides)], problem)


def _places(problem: cp.Problem, trial: Trial) -> Iterator[tuple[Place, str]]:
    for where, part in ((None, problem.objective), *enumerate(problem.constraints)):
        if where is None or type(part) in (Equality, Inequality):
            home = "the objective" if where is None else _quoted(part, problem, trial)
            for side, whole in enumerate(part.args):
                for position, term in enumerate(_terms(whole)):
                    if not (term.is_constant() and not np.any(term.value)):
                        yield (where, side, position), f"{_quoted(term, problem, trial)} in {home}"


def _of_constraints(problem: cp.Problem, trial: Trial) -> Iterator[Repair]:
    for place, constraint in enumerate(problem.constraints):
        text = _quoted(constraint, problem, trial)
        yield f"A constraint is extra: without {text}", partial(_related, place, None)
    for place, variable in enumerate(problem.variables()):
        name, signed = (
            _quoted(variable, problem, trial),
            variable.is_nonneg() or variable.is_nonpos(),
        )
        if signed:
            sign = "≥" if variable.is_nonneg() else "≤"
            yield f"A constraint is extra: without {name} {sign} 0", partial(_signed, place, None)
        fault = "A sign is wrong" if signed else "A constraint is missing"
        for sign in "≥≤":
            yield f"{fault}: with {name} {sign} 0", partial(_signed, place, sign)
        for total in (0, 1):
            hint = f"A constraint is missing: with the entries of {name} summing to {total}"
            yield hint, partial(_summing, place, total)
    for place, constraint in enumerate(problem.constraints):
        text = _quoted(constraint, problem, trial)
        for relation in {Inequality: "≥=", Equality: "≤≥"}.get(type(constraint), ""):
            hint = f"A constraint has the wrong relation: with {relation} in {text}"
            yield hint, partial(_related, place, relation)


def proposed(candidate: Candidate, trial: Trial) -> Iterator[Repair]:
    """Each with the start of a sentence, which ends "it passes". The candidate fails on `trial`."""
    problem = candidate.problem(trial)
    yield from _of_constraints(problem, trial)
    places = list(_places(problem, trial))
    for place, text in places:
        yield (
            f"A sign is wrong: with the other sign on {text}",
            partial(_scaled, place, factors.Factor(-1)),
        )
        yield f"A term is extra: without {text}", partial(_scaled, place, factors.Factor(0))
    for place, text in places:

        def excess(c: float, place: Place = place) -> float:
            value = next(iter(estimates(_scaled(place, factors.Factor(c), problem, trial))))
            return float(np.clip(value - trial.expected, -FAR, FAR))

        for c in factors.solving(excess, trial):
            hint = f"Wrong factor: with {text} multiplied by {c}{c.legend}"
            yield hint, partial(_scaled, place, c)
