"""Small edits to a wrong dual: drop a constraint, flip a sign, rescale a term, swap a norm."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.atoms.atom import Atom
from cvxpy.constraints import Equality, Inequality

from lassodual.verbs.check_dual import factors
from lassodual.verbs.check_dual.candidate import Candidate, Edit
from lassodual.verbs.check_dual.optimum import estimates
from lassodual.verbs.check_dual.trials import Trial
from lassodual.verbs.check_dual.wording import Wording
from lassodual.verbs.dualize.expressions import name

Repair = tuple[str, Edit]
# The way to a node: its place among the objective and the constraints, then among each `args`.
Path = tuple[int, ...]
# Where a term is: the way to its sum, and its place in that.
Place = tuple[Path, int]

RELATIONS = {"≤": lambda a, b: a <= b, "≥": lambda a, b: a >= b, "=": lambda a, b: a == b}
NORMS, NORM_ATOMS = {1: "ℓ1", 2: "ℓ2", np.inf: "ℓ∞"}, ("norm1", "pnorm", "norm_inf")
# An intercept's constraint has one of these weights: a classifier's carries the labels.
WEIGHTS: dict[str, Any] = {"1": lambda _: 1.0, "y": lambda y: y, "sign(y)": np.sign}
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


def _summing(place: int, total: int, weights: str, problem: cp.Problem, trial: Trial) -> cp.Problem:
    summed = cp.sum(cp.multiply(WEIGHTS[weights](trial.y), problem.variables()[place]))
    return cp.Problem(problem.objective, [*problem.constraints, summed == total])


def _parts(problem: cp.Problem) -> list[Any]:
    return [problem.objective, *problem.constraints]


def _changed(path: Path, change: Callable[[Any], Any], problem: cp.Problem) -> cp.Problem:
    def rebuilt(args: list[Any], path: Path) -> list[Any]:
        k, rest = path[0], path[1:]
        new = args[k].copy(rebuilt(args[k].args, rest)) if rest else change(args[k])
        return [*args[:k], new, *args[k + 1 :]]

    objective, *constraints = rebuilt(_parts(problem), path)
    return cp.Problem(objective, constraints)


def _scaled(place: Place, factor: factors.Factor, problem: cp.Problem, trial: Trial) -> cp.Problem:
    def change(whole: Any) -> Any:
        terms = _terms(whole)
        terms[place[1]] = factor.at(trial) * terms[place[1]]
        return sum(terms[1:], terms[0])

    return _changed(place[0], change, problem)


def _renormed(path: Path, order: float, problem: cp.Problem, _: Trial) -> cp.Problem:
    return _changed(path, lambda norm: cp.pnorm(norm.args[0], order, norm.axis), problem)


def _curved(node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """The curved atoms that hold a variable, outermost first."""
    if isinstance(node, Atom) and not (node.is_atom_affine() or node.is_constant()):
        yield path, node
    for k, arg in enumerate(node.args):
        yield from _curved(arg, (*path, k))


def _places(homes: list[tuple[Path, Any]], quote: Wording) -> Iterator[tuple[Place, str]]:
    """The terms of each side, or each argument."""
    for path, home in homes:
        within = "the objective" if path == (0,) else quote(home)
        for side, whole in enumerate(home.args):
            for position, term in enumerate(_terms(whole)):
                if not (term.is_constant() and not np.any(term.value)):
                    yield ((*path, side), position), f"{quote(term)} in {within}"


def _of_constraints(problem: cp.Problem, quote: Wording) -> Iterator[Repair]:
    for place, constraint in enumerate(problem.constraints):
        text = quote(constraint)
        yield f"A constraint is extra: without {text}", partial(_related, place, None)
    for place, variable in enumerate(problem.variables()):
        text, signed = quote(variable), variable.is_nonneg() or variable.is_nonpos()
        if signed:
            sign = "≥" if variable.is_nonneg() else "≤"
            yield f"A constraint is extra: without {text} {sign} 0", partial(_signed, place, None)
        fault = "A sign is wrong" if signed else "A constraint is missing"
        for sign in "≥≤":
            yield f"{fault}: with {text} {sign} 0", partial(_signed, place, sign)
        for total in (0, 1):
            hint = f"A constraint is missing: with the entries of {text} summing to {total}"
            yield hint, partial(_summing, place, total, "1")
        for weights in ("y", "sign(y)"):
            hint = f"A constraint is missing: with {text} orthogonal to {weights}"
            yield hint, partial(_summing, place, 0, weights)
    for place, constraint in enumerate(problem.constraints):
        text = quote(constraint)
        for relation in {Inequality: "≥=", Equality: "≤≥"}.get(type(constraint), ""):
            hint = f"A constraint has the wrong relation: with {relation} in {text}"
            yield hint, partial(_related, place, relation)


def _of_terms(
    places: list[tuple[Place, str]], problem: cp.Problem, trial: Trial
) -> Iterator[Repair]:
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


def proposed(candidate: Candidate, trial: Trial) -> Iterator[Repair]:
    """Each with the start of a sentence, which ends "it passes". The candidate fails on `trial`."""
    problem, quote = candidate.problem(trial), Wording(candidate, trial)
    yield from _of_constraints(problem, quote)
    parts: list[tuple[Path, Any]] = [((k,), part) for k, part in enumerate(_parts(problem))]
    plain = [parts[0], *(each for each in parts if type(each[1]) in (Equality, Inequality))]
    yield from _of_terms(list(_places(plain, quote)), problem, trial)
    atoms = [each for path, part in parts for each in _curved(part, path)]
    for path, atom in atoms:
        for order, letters in NORMS.items() if name(atom) in NORM_ATOMS else ():
            hint = f"Wrong norm: with the {letters} norm for {quote(atom)}"
            yield hint, partial(_renormed, path, order)
    yield from _of_terms(list(_places(atoms, quote)), problem, trial)
