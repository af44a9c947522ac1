"""Evaluate a CVXPY problem in ball arithmetic, where nothing overflows and rounding is counted."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb
from scipy.sparse import issparse

from lassodual.arithmetic.balls import Balls, below, enclose
from lassodual.arithmetic.convex import ROUNDED, atom_name
from lassodual.data.inputs import Constant
from lassodual.verbs.dualize.expressions import MOVERS, numbering

ops = Balls()


def around(values: Any, share: float = ROUNDED) -> Any:
    """Balls that hold whatever these floats were rounded from."""
    values = np.asarray(values, dtype=float)
    return ops.enclose(values, share * np.abs(values) + math.ulp(0.0))


def _along(reduction: Callable[..., Any]) -> Callable[..., Any]:
    """An atom that takes all the entries, or each line along its axis, to one number."""

    def read(atom: Any, v: Any, *more: Any) -> Any:
        if (axis := getattr(atom, "axis", None)) is None:
            return reduction(atom, v.ravel(order="F"), *more)
        lines = np.moveaxis(v, axis, -1).reshape(-1, v.shape[axis])
        return np.array([reduction(atom, line, *more) for line in lines])

    return read


def _power(atom: Any, v: Any) -> Any:
    exponent = Fraction(float(atom.p.value))
    return v * v if exponent == 2 else ops.power(v, exponent)


def _sorted_product(atom: Any, v: Any, weights: Any) -> Any:
    falling = np.sort(np.ravel(atom.args[1].value))[::-1]
    fits = atom.args[0].is_nonneg() and len(falling) == len(v) and falling[-1] >= 0
    return ops.sorted_sum(v, Constant(falling)) if fits else arb.nan()


ATOMS: dict[str, Callable[..., Any]] = {
    "AddExpression": lambda _, *terms: reduce(add, terms),
    "NegExpression": lambda _, v: -v,
    "multiply": lambda _, a, b: a * b,
    "DivExpression": lambda _, a, b: a / b,
    "MulExpression": lambda _, a, b: np.dot(a, b),
    "cumsum": lambda atom, v: np.cumsum(v, atom.axis),
    "abs": lambda _, v: ops.abs(v),
    "maximum": lambda _, *args: reduce(ops.maximum, args),
    "power": _power,
    "exp": lambda _, v: ops.exp(v),
    "logistic": lambda _, v: ops.softplus(v),
    "entr": lambda _, v: -ops.xlogx(v),
    "log": lambda _, v: ops.ln(v),
    "huber": lambda atom, v: 2 * ops.huber(v, Constant(float(atom.M.value))),
    "sum": _along(lambda _, v: ops.sum(v)),
    "max": _along(lambda _, v: ops.max(v)),
    "norm1": _along(lambda _, v: ops.norm(v, 1)),
    "norm_inf": _along(lambda _, v: ops.norm(v, math.inf)),
    "pnorm": _along(lambda atom, v: ops.norm(v, atom.p) if atom.p >= 1 else arb.nan()),
    "quad_over_lin": _along(lambda _, v, t: ops.sum_squares(v) / t),
    "log_sum_exp": _along(lambda _, v: ops.log_sum_exp(v, (1, len(v)))[0]),
    "sum_largest": _along(lambda atom, v: ops.sum_largest(v, Constant(float(atom.k)))),
    "dotsort": _along(_sorted_product),
    "quad_form": lambda _, v, Q: ops.inner(v.ravel(), Q @ v.ravel()),
    "normNuc": lambda _, v: ops.singular_norm(v.ravel(order="F"), v.shape, 1),
    "sigma_max": lambda _, v: ops.singular_norm(v.ravel(order="F"), v.shape, math.inf),
    "log_det": lambda _, v: ops.log_det(v.ravel(order="F"), len(v)),
    "lambda_max": lambda _, v: ops.lambda_max(v.ravel(order="F"), len(v)),
}


class Enclosed:
    """A problem at `points`, which are balls. What cannot be enclosed is NaN.

    `value` holds the objective, and `violation` is the least by which some constraint is broken
    all over the balls. Constants count as rounded.
    """

    def __init__(self, problem: cp.Problem, points: Mapping[str, Any]) -> None:
        self.points, self._seen = points, dict[int, Any]()
        self._constraints = list(problem.constraints)
        self.value = arb(self._read(problem.objective.expr).item())
        # Reading a constraint may add those that its terms carry.
        self.violation = float(np.max([0.0, *map(self._violation, self._constraints)]))

    def _violation(self, constraint: cp.Constraint) -> float:
        if not isinstance(constraint, cp.constraints.Inequality | cp.constraints.Equality):
            return math.nan
        excess = np.ravel(self._read(constraint.args[0]) - self._read(constraint.args[1]))
        if not all(each.is_finite() for each in excess):
            return math.nan
        worst = ops.max(
            np.abs(excess) if isinstance(constraint, cp.constraints.Equality) else excess
        )
        return max(below(worst), math.ulp(0.0)) if worst > 0 else 0.0

    def _read(self, node: Any) -> Any:
        if id(node) not in self._seen:
            self._seen[id(node)] = np.asarray(self._evaluate(node), object).reshape(node.shape)
        return self._seen[id(node)]

    def _evaluate(self, node: Any) -> Any:
        name = atom_name(node)
        if isinstance(node, cp.Variable):
            self._constraints += node.domain
            return self.points.get(node.name(), enclose(np.full(node.shape, math.nan)))
        if not node.args:
            value = node.value
            return around(value.toarray() if issparse(value) else value)
        if name == "indicator":
            self._constraints += node.args
            return arb(0)
        if name == "MulExpression" and not node.args[0].args and issparse(node.args[0].value):
            return self._sparse_product(node.args[0].value.tocoo(), self._read(node.args[1]))
        args = list(map(self._read, node.args))
        if name in MOVERS:
            starts = np.cumsum([1, *(each.size for each in args)])
            places = [numbering(a.shape, s) * 1.0 for a, s in zip(args, starts, strict=False)]
            entries = np.concatenate([[arb(0)], *(each.ravel(order="F") for each in args)])
            moved = node.numeric(places)
            return entries[np.asarray(moved.toarray() if issparse(moved) else moved, int)]
        return ATOMS[name](node, *args) if name in ATOMS else enclose(np.full(node.shape, math.nan))

    def _sparse_product(self, stored: Any, v: Any) -> Any:
        product = enclose(np.zeros((stored.shape[0], *v.shape[1:])))
        np.add.at(product, stored.row, (around(stored.data) * v[stored.col].T).T)
        return product
