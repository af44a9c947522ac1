"""Write a model's primal and dual as CVXPY problems.

The Lagrangian of `minimise f(z) + g(x) subject to z = Ax` is `f(z) + g(x) + ⟨p, z − Ax⟩`. Its
minimum over `z` is `−f*(−p)` and over `x` it is `−g*(Aᵀp)`, so the dual needs only the conjugates.

`A` is an array, a sparse matrix or a CVXPY parameter.
"""

from typing import Any

import cvxpy as cp

from lassodual.arithmetic.convex import Convex, Problem, constraints, negated
from lassodual.arithmetic.primitives import Value
from lassodual.family import Lasso
from lassodual.functions.base import Function
from lassodual.functions.squared_norm import SquaredNorm


def _total(*terms: Value) -> Value:
    """The sum, without the zeros that indicators contribute."""
    kept = [term for term in terms if not (isinstance(term, cp.Constant) and term.value == 0)]
    return sum(kept[1:], kept[0]) if kept else terms[0]


def primal(f: Function, A: Any, g: Function, intercept: bool) -> cp.Problem:
    """`minimise f(z) + g(x)`. The first constraint is `z == A @ x`, and its multiplier is `p`."""
    ops = Convex()
    z, x = cp.Variable(A.shape[0], name="z"), cp.Variable(A.shape[1], name="x")
    fit = A @ x + cp.Variable(name="intercept") if intercept else A @ x
    return cp.Problem(
        cp.Minimize(_total(f.formula(ops, z), g.formula(ops, x))),
        [z == fit, *constraints(f.domain(ops, z) + g.domain(ops, x))],
    )


def dual_parts(
    ops: Convex, f: Function, A: Any, g: Function, intercept: bool, p: Value, minus_p: Value
) -> tuple[Value, list[cp.Constraint]]:
    """`f*(−p) + g*(Aᵀp)` and its domain: that of `g*`, that of `f*`, then the intercept's."""
    f_star, g_star, correlations = f.conjugate(), g.conjugate(), A.T @ p
    feasible = constraints(g_star.domain(ops, correlations) + f_star.domain(ops, minus_p))
    if intercept:
        feasible.append(cp.sum(p) == 0)
    return _total(f_star.formula(ops, minus_p), g_star.formula(ops, correlations)), feasible


def dual(f: Function, A: Any, g: Function, intercept: bool, sign: int) -> cp.Problem:
    """`maximise −f*(−p) − g*(Aᵀp)`, in `p` for sign 1 and in `Lambda = −p` for sign −1."""
    variable = cp.Variable(A.shape[0], name="p" if sign == 1 else "Lambda")
    p, minus_p = (variable, -variable)[::sign]
    conjugates, feasible = dual_parts(Convex(), f, A, g, intercept, p, minus_p)
    return Problem(cp.Maximize(negated(conjugates)), feasible)


def projection(f: Function, A: Any, g: Function, lasso: Lasso) -> cp.Problem:
    """`minimise ‖y − p‖²` over the dual's feasible set, in the metric that the loss gives."""
    ops, p = Convex(), cp.Variable(A.shape[0], name="p")
    _, feasible = dual_parts(ops, f, A, g, lasso.intercept, p, -p)
    target = ops.constant(lasso.y)
    if lasso.row_weights is not None:
        target = cp.multiply(lasso.row_weights, target)
    if lasso.sample_weight is None:
        distance = cp.sum_squares(target - p)
    else:
        distance = 2 * SquaredNorm(lasso.sample_weight).conjugate().formula(ops, target - p)
    return cp.Problem(cp.Minimize(distance), feasible)
