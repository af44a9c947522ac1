"""Write a model's primal and dual as CVXPY problems.

The Lagrangian of `minimise f(z) + g(x) subject to z = Ax` is `f(z) + g(x) + ⟨p, z − Ax⟩`. Its
minimum over `z` is `−f*(−p)` and over `x` it is `−g*(Aᵀp)`, so the dual needs only the conjugates.

`A` is an array, a sparse matrix or a CVXPY parameter.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.convex import Convex, Problem, constraints, negated
from lassodual.arithmetic.primitives import Value
from lassodual.functions.base import Function
from lassodual.functions.squared_norm import SquaredNorm
from lassodual.lasso_data import Lasso


def _total(*terms: Value) -> Value:
    """The sum, without the zeros that indicators contribute."""
    kept = [term for term in terms if not (isinstance(term, cp.Constant) and term.value == 0)]
    return sum(kept[1:], kept[0]) if kept else terms[0]


def _variable(size: int, tasks: int | None, name: str) -> cp.Variable:
    return cp.Variable(size if tasks is None else (size, tasks), name=name)


def _stacked(v: Value) -> Value:
    return v if v.ndim == 1 else cp.vec(v, order="F")


def _intercept(rows: int, tasks: int | None) -> Value:
    b = cp.Variable(tasks or (), name="intercept")
    return b if tasks is None else np.ones((rows, 1)) @ cp.reshape(b, (1, tasks), order="F")


def primal(
    f: Function, A: Any, g: Function, intercept: bool, tasks: int | None = None
) -> cp.Problem:
    """`minimise f(z) + g(x)`. The first constraint is `z == A @ x`, and its multiplier is `p`."""
    ops = Convex()
    z, x = _variable(A.shape[0], tasks, "z"), _variable(A.shape[1], tasks, "x")
    fit = z == (A @ x + _intercept(A.shape[0], tasks) if intercept else A @ x)
    z, x = _stacked(z), _stacked(x)
    return cp.Problem(
        cp.Minimize(_total(f.formula(ops, z), g.formula(ops, x))),
        [fit, *constraints(f.domain(ops, z) + g.domain(ops, x))],
    )


def _feasible(
    ops: Convex, f: Function, g: Function, intercept: bool, p: Value, minus_p: Value, v: Value
) -> list[cp.Constraint]:
    """The dual's constraints: the domain of `g*` at `v = Aᵀp`, that of `f*`, the intercept's."""
    feasible = constraints(g.conjugate().domain(ops, v) + f.conjugate().domain(ops, minus_p))
    if intercept:
        feasible.append(cp.sum(p, axis=0 if p.ndim > 1 else None) == 0)
    return feasible


def dual_parts(
    ops: Convex, f: Function, A: Any, g: Function, intercept: bool, p: Value, minus_p: Value
) -> tuple[Value, list[cp.Constraint]]:
    """`f*(−p) + g*(Aᵀp)` and its domain."""
    minus_p, v = _stacked(minus_p), _stacked(A.T @ p)
    feasible = _feasible(ops, f, g, intercept, p, minus_p, v)
    return _total(f.conjugate().formula(ops, minus_p), g.conjugate().formula(ops, v)), feasible


def dual(
    f: Function, A: Any, g: Function, intercept: bool, sign: int, tasks: int | None = None
) -> cp.Problem:
    """`maximise −f*(−p) − g*(Aᵀp)`, in `p` for sign 1 and in `Lambda = −p` for sign −1."""
    variable = _variable(A.shape[0], tasks, "p" if sign == 1 else "Lambda")
    p, minus_p = (variable, -variable)[::sign]
    conjugates, feasible = dual_parts(Convex(), f, A, g, intercept, p, minus_p)
    return Problem(cp.Maximize(negated(conjugates)), feasible)


def projection(f: Function, A: Any, g: Function, lasso: Lasso) -> cp.Problem:
    """`minimise ‖y − p‖²` over the dual's feasible set, in the metric that the loss gives."""
    ops, p = Convex(), cp.Variable(A.shape[0], name="p")
    feasible = _feasible(ops, f, g, lasso.intercept, p, -p, A.T @ p)
    target = ops.constant(lasso.y)
    if lasso.row_weights is not None:
        target = cp.multiply(lasso.row_weights, target)
    if lasso.sample_weight is None:
        distance = cp.sum_squares(target - p)
    else:
        distance = 2 * SquaredNorm(lasso.sample_weight).conjugate().formula(ops, target - p)
    return cp.Problem(cp.Minimize(distance), feasible)
