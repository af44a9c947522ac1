"""Turn a whole problem into terms: its objective, its constraints and its variables' attributes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality, NonNeg, NonPos, Zero

from lassodual import functions as F
from lassodual.data.inputs import Constant, Indices, scalar
from lassodual.errors import InputError
from lassodual.verbs.dualize import reduction
from lassodual.verbs.dualize.affine import Affine, stack
from lassodual.verbs.dualize.atoms import (
    NORMS,
    Atoms,
    merged_slopes,
)
from lassodual.verbs.dualize.cones import in_cones
from lassodual.verbs.dualize.epigraphs import below
from lassodual.verbs.dualize.expressions import name, present_value
from lassodual.verbs.dualize.terms import (
    Bounds,
    Equal,
    Normed,
    Squares,
    Term,
    Whole,
)


def _is_knob(expression: cp.Expression) -> bool:
    """Whether this is one number, made of parameters, that is never negative."""
    single = expression.size == 1 and expression.is_constant()
    return bool(single and expression.parameters() and expression.is_nonneg())


class Reader(Atoms):
    """The problem is the least sum of `found`, over the columns of the variables."""

    def __init__(self, problem: cp.Problem) -> None:
        super().__init__()
        self.problem = problem
        self.found: list[Term] = []
        self.held: dict[Constant, cp.Expression] = {}
        """The constants that stand for the user's parameters."""
        self.lifts: dict[int, tuple[cp.Expression, int]] = {}
        """By its id, each lifted atom and the first column of the variable that stands for it."""
        self._expansions: dict[int, Affine] = {}
        ends = np.cumsum([each.size for each in problem.variables()])
        pairs = zip(problem.variables(), ends.tolist(), strict=True)
        self.variables = [(each, range(end - each.size, end)) for each, end in pairs]
        """The user's own variables, with their columns."""
        self._declare(problem.variables())
        sign = 1.0 if isinstance(problem.objective, cp.Minimize) else -1.0
        objective = list(merged_slopes(list(self._objective(problem.objective.expr, sign))))
        for constraint in problem.constraints:
            self.written(constraint)
        self.found = [term for term in objective + self.found if len(term.form)]

    def hold(self, multiple: float, knob: Any, symbol: str = "factor") -> Constant:
        if knob is None:
            return scalar(multiple, symbol, nonnegative=True)
        held = scalar(multiple * present_value(knob).item(), symbol, nonnegative=True)
        knob = cp.sum(knob) if knob.shape else knob
        self.held[held] = knob if multiple == 1 else multiple * knob
        return held

    def unknowns(self) -> Indices:
        """The columns of the variables, helpers included."""
        spans = (span for leaf, span in self.leaves if isinstance(leaf, cp.Variable))
        return np.concatenate([np.arange(span.start, span.stop) for span in spans])

    def _declare(self, variables: list[cp.Variable]) -> None:
        """Give columns to the variables that are new, and add what their attributes ask for."""
        new = [variable for variable in variables if -variable.id not in self._seen]
        for variable, form in [(variable, self.flatten(variable)) for variable in new]:
            if all(value is None or value is False for value in variable.attributes.values()):
                continue
            twins = reduction.places(variable)
            if (tied := np.flatnonzero(twins != np.arange(variable.size))).size:
                self.found.append(Equal(form.take(tied) - form.take(twins[tied])))
            for constraint in variable.domain:
                self.constrain(constraint)

    def expanded(self, atom: cp.Expression) -> Affine:
        if id(atom) not in self._expansions:
            args = reduction.stand_ins(atom)
            for stand_in, arg in zip(args, atom.args, strict=True):
                if stand_in is not arg:
                    self._seen[-stand_in.id] = stand_in, self.argument(arg)
            for parameter in atom.parameters():
                self.value(parameter)
            value, constraints = reduction.reduced(atom, args)
            self._constrain_new(constraints, value.variables())
            self._expansions[id(atom)] = self.flatten(value)
        return self._expansions[id(atom)]

    def _constrain_new(self, constraints: list[cp.Constraint], more: Any = ()) -> None:
        for variables in (*(each.variables() for each in constraints), more):
            self._declare(variables)
        for constraint in constraints:
            self.constrain(constraint)

    def _objective(self, expression: cp.Expression, weight: float) -> Iterator[Term]:
        """Multiples of sums are opened here, so that a parameter can stay the factor of a norm."""
        kind, args = name(expression), expression.args
        if expression.is_constant():
            kind = "constant"
        if kind == "AddExpression":
            for arg in args:
                yield from self._objective(arg, weight)
        elif kind == "NegExpression":
            yield from self._objective(args[0], -weight)
        elif kind == "DivExpression":
            yield from self._objective(args[0], weight / self.divisor(args[1], ())[0])
        elif kind == "multiply":
            factor, other = args if args[0].is_constant() else args[::-1]
            if type(factor) is not cp.Constant:
                sign = 1.0 if factor.is_nonneg() else -1.0
                if _is_knob(knob := factor if sign > 0 else -factor):
                    terms: list[Any] = list(self._objective(other, sign * weight))
                    if all(isinstance(term, Normed) and term.factor is None for term in terms):
                        yield from (replace(term, factor=knob) for term in terms)
                        return
            yield from self._objective(other, weight * self.numbers(factor, ())[0])
        elif kind in NORMS and weight and self.kind(expression) == kind:
            yield from self.of_atom(expression, np.array([weight]))
        else:
            yield from self.terms(self.flatten(expression), np.array([weight]))

    def written(self, constraint: cp.Constraint) -> None:
        """Add one of the problem's own constraints."""
        self.constrain(constraint)

    def constrain(self, constraint: cp.Constraint) -> None:
        if type(constraint) in (Equality, Zero):
            self.found.append(Equal(self.argument(constraint.expr).upright()))
        elif type(constraint) is Inequality:
            left, right = constraint.args
            if not (left.size == 1 and _is_knob(right) and self._ball(self.flatten(left), right)):
                self.nonpositive(self.flatten(constraint.expr))
        elif type(constraint) in (NonPos, NonNeg):
            self.nonpositive(
                self.flatten(constraint.expr) * (-1 if type(constraint) is NonNeg else 1)
            )
        elif cones := reduction.layout(constraint):
            self.found += in_cones(stack([self.argument(arg) for arg in constraint.args]), cones)
        else:
            self._constrain_new(reduction.quadrature(constraint))

    def names_in(self, columns: Indices) -> str:
        """The user's variables that have those columns, or the entry if it is one."""
        names = []
        for variable, span in self.variables:
            if (own := columns[(span.start <= columns) & (columns < span.stop)]).size:
                entry = np.unravel_index(own[0] - span.start, variable.shape or (1,), order="F")
                one = len(own) == 1 < variable.size
                names.append(variable.name() + (str(list(map(int, entry))) if one else ""))
        return " and ".join(names) or "a constant or an atom"

    def between(self, form: Affine, lower: Any, upper: Any) -> None:
        lower, upper = (np.broadcast_to(side - form.offset, len(form)) for side in (lower, upper))
        if (never := ~((lower <= upper) & (lower < np.inf) & (upper > -np.inf))).any():
            names = self.names_in(np.unique(form.take(np.flatnonzero(never)[:1]).entries.cols))
            raise InputError(f"The problem is infeasible: a bound on {names} can never hold.")
        term = Bounds(form.linear(), lower, upper)
        self.found.append(term.take(np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))))

    def _ball(self, form: Affine, knob: cp.Expression | None = None) -> bool:
        """Add `form ≤ knob`, or `form ≤ 0`, if that is the ball of one norm."""
        term, room = self.sole(form.linear()) if form.curved else None, -form.offset[0]
        if term is None or (knob is not None and (room or not isinstance(term, Normed))):
            return False
        if room < 0:
            names = self.names_in(term.form.columns())
            raise InputError(f"The problem is infeasible: a norm of {names} must be negative.")
        if room == np.inf:
            return True
        if isinstance(term, Squares):
            ball, inner = F.Ball(F.L2(), np.sqrt(room)), term.form * np.sqrt(term.weights / 2)
        else:
            level, norm = term.parts()
            ball, inner = (
                F.Ball(norm, self.hold((room if knob is None else 1) / level, knob, "radius")),
                term.form,
            )
        self.found.append(Whole(inner, ball))
        return True

    def nonpositive(self, form: Affine) -> None:
        if len(form) == 1 and self._ball(form):
            return
        if len(atoms := self.atoms_in(form)) == 1:
            # One atom, entry by entry, is bounded by the rest and needs no unknowns of its own.
            ((atom, span),) = atoms
            own, rest = form.split(span)
            if own.picks is not None and own.picks[1].all() and len(form) == atom.size:
                cols, scales = own.picks
                return below(self, atom, (rest * (-1 / scales)).take(np.argsort(cols)))
        form = self.lifted(form)
        finite = np.where(np.isinf(form.offset), 0.0, form.offset)
        self.between(form.linear() + finite, -np.inf, finite - form.offset)

    def lift(self, atom: cp.Expression) -> int:
        if id(atom) not in self.lifts:
            self.lifts[id(atom)] = atom, self.width
            below(self, atom, self.flatten(cp.Variable(atom.size)))
        return self.lifts[id(atom)][1]
