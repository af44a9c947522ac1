"""Turn a whole problem into terms: its objective, its constraints and its variables' attributes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.constraints import SOC, Equality, Inequality, NonNeg, NonPos, Zero

from lassodual import functions as F
from lassodual.data.inputs import Array, Constant, Indices, scalar
from lassodual.errors import InputError
from lassodual.functions.cone import Cone
from lassodual.verbs.dualize.affine import Affine, stack
from lassodual.verbs.dualize.atoms import (
    EXTREMES,
    NORMS,
    QUADRATICS,
    SMOOTH,
    Atoms,
    grouped,
    merged_slopes,
)
from lassodual.verbs.dualize.expressions import labels, name, present_value
from lassodual.verbs.dualize.terms import Bounds, Cones, Equal, Normed, Squares, Term, Whole

SIGNS = {"nonneg": (0, np.inf), "pos": (0, np.inf), "nonpos": (-np.inf, 0), "neg": (-np.inf, 0)}


def _is_knob(expression: cp.Expression) -> bool:
    """Whether this is one number, made of parameters, that is never negative."""
    single = expression.size == 1 and expression.is_constant()
    return bool(single and expression.parameters() and expression.is_nonneg())


class Reader(Atoms):
    """The problem is the least sum of `found`, over the columns of the variables."""

    def __init__(self, problem: cp.Problem) -> None:
        super().__init__()
        self.found: list[Term] = []
        self.held: dict[Constant, cp.Expression] = {}
        """The constants that stand for the user's parameters."""
        self._lifts: dict[int, int] = {}
        for variable in problem.variables():
            self._variable(variable)
        self.variables = list(self.leaves)
        """The user's own variables, with their columns."""
        sign = 1.0 if isinstance(problem.objective, cp.Minimize) else -1.0
        objective = list(merged_slopes(list(self._objective(problem.objective.expr, sign))))
        for constraint in problem.constraints:
            self._constraint(constraint)
        self.found = [term for term in objective + self.found if len(term.form)]

    def hold(self, multiple: float, knob: Any, symbol: str = "factor") -> Constant:
        if knob is None:
            return scalar(multiple, symbol, nonnegative=True)
        held = scalar(multiple * present_value(knob).item(), symbol, nonnegative=True)
        knob = cp.sum(knob) if knob.shape else knob
        self.held[held] = knob if multiple == 1 else multiple * knob
        return held

    def _variable(self, variable: cp.Variable) -> None:
        form = self.flatten(variable)
        for attribute, setting in variable.attributes.items():
            if setting is None or setting is False:
                continue
            if attribute == "symmetric":
                self.found.append(Equal(self.flatten(cp.upper_tri(variable - variable.T))))
            elif attribute in SIGNS or attribute == "bounds":
                sides = SIGNS.get(attribute, setting)
                self._between(form, *(self.numbers(side, variable.shape) for side in sides))
            else:
                raise InputError(
                    f"The variable {variable.name()} is declared {attribute}, which is not "
                    "supported. Variables are real, and may be symmetric or have signs or bounds."
                )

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
        elif kind in NORMS and weight:
            yield from self.of_atom(expression, np.array([weight]))
        else:
            yield from self.terms(self.flatten(expression), np.array([weight]))

    def _constraint(self, constraint: cp.Constraint) -> None:
        if type(constraint) in (Equality, Zero):
            self.found.append(Equal(self.argument(constraint.expr).upright()))
        elif type(constraint) is Inequality:
            left, right = constraint.args
            if not (left.size == 1 and _is_knob(right) and self._ball(self.flatten(left), right)):
                self._nonpositive(self.flatten(constraint.expr))
        elif type(constraint) in (NonPos, NonNeg):
            self._nonpositive(
                self.flatten(constraint.expr) * (-1 if type(constraint) is NonNeg else 1)
            )
        elif type(constraint) is SOC:
            t, X = constraint.args
            self._below(cp.pnorm(X, 2, constraint.axis if X.ndim == 2 else None), self.argument(t))
        else:
            raise InputError(
                f"A {type(constraint).__name__} constraint is not supported. Use ==, <= and >=."
            )

    def _between(self, form: Affine, lower: Any, upper: Any) -> None:
        lower, upper = (np.broadcast_to(side - form.offset, len(form)) for side in (lower, upper))
        if not ((lower <= upper) & (lower < np.inf) & (upper > -np.inf)).all():
            raise InputError("The problem is infeasible: one of its bounds can never hold.")
        term = Bounds(form.linear(), lower, upper)
        self.found.append(term.take(np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))))

    def _ball(self, form: Affine, knob: cp.Expression | None = None) -> bool:
        """Add `form ≤ knob`, or `form ≤ 0`, if that is the ball of one norm."""
        term, room = self.sole(form.linear()) if form.curved else None, -form.offset[0]
        if term is None or (knob is not None and (room or not isinstance(term, Normed))):
            return False
        if room < 0:
            raise InputError("The problem is infeasible: a norm is bounded by a negative number.")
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

    def _nonpositive(self, form: Affine) -> None:
        if len(form) == 1 and self._ball(form):
            return
        if len(atoms := self.atoms_in(form)) == 1:
            # One atom, entry by entry, is bounded by the rest and needs no unknowns of its own.
            ((atom, span),) = atoms
            own, rest = form.split(span)
            if own.picks is not None and own.picks[1].all() and len(form) == atom.size:
                cols, scales = own.picks
                return self._below(atom, (rest * (-1 / scales)).take(np.argsort(cols)))
        form = self.lifted(form)
        finite = np.where(np.isinf(form.offset), 0.0, form.offset)
        self._between(form.linear() + finite, -np.inf, finite - form.offset)

    def lift(self, atom: cp.Expression) -> int:
        if id(atom) not in self._lifts:
            self._lifts[id(atom)] = self.width
            self._below(atom, self.flatten(cp.Variable(atom.size)))
        return self._lifts[id(atom)]

    def _below(self, atom: cp.Expression, bound: Affine) -> None:
        """Add `atom ≤ bound`, or `atom ≥ bound` for a concave atom."""
        kind, first = self.kind(atom), atom.args[0]
        if kind in SMOOTH:
            raise InputError(
                f"The atom {kind} is supported as a term of the objective, but not in a "
                "constraint or inside another atom."
            )
        if kind in ("abs", "norm_inf"):
            bound, form = (
                bound if kind == "abs" else bound.take(labels(atom)),
                self.magnitude(first),
            )
            if bound.pieces:
                self._nonpositive(stack([form - bound, -form - bound]))
            else:
                self._between(form, -bound.offset, bound.offset)
        elif kind in EXTREMES:
            sign, entrywise = (1 if "max" in kind else -1), kind.endswith("imum")
            for arg in atom.args:
                form = self.flatten(arg, atom.shape if entrywise else None)
                self._nonpositive(
                    (form - (bound if entrywise else bound.take(labels(atom)))) * sign
                )
        elif kind == "norm1":
            self._nonpositive(self.flatten(cp.abs(first)).summed(labels(atom), atom.size) - bound)
        elif kind in QUADRATICS:
            form, weights, groups = self.squares(atom)
            self._squares_below(form, weights, groups, bound if atom.is_atom_convex() else -bound)
        else:
            form = self.magnitude(first) if kind == "pnorm" else self.argument(first)
            self._norms_below(self.norm(atom), *grouped(atom, form), bound)

    def _squares_below(self, form: Affine, weights: Array, groups: Indices, bound: Affine) -> None:
        """`‖u‖² ≤ t` is `‖(2u, t − 1)‖ ≤ t + 1`."""
        rows, groups = form * (2 * np.sqrt(np.abs(weights))), np.r_[groups, : len(bound)]
        rows = stack([rows, bound - 1.0]).take(np.argsort(groups, kind="stable"))
        self._norms_below(F.L2(), rows, np.bincount(groups), bound + 1.0)

    def _norms_below(self, norm: F.Norm, form: Affine, sizes: Indices, bound: Affine) -> None:
        groups = np.r_[: len(sizes), np.repeat(np.arange(len(sizes)), sizes)]
        rows = stack([bound, form]).take(np.argsort(groups, kind="stable"))
        if type(norm) is F.L2:
            self.found.append(Cones(rows, sizes + 1))
        else:
            for block in np.arange(len(rows)).reshape(len(sizes), -1):
                self.found.append(Whole(rows.take(block), Cone(norm, np.array([len(block)]))))
