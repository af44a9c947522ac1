"""Optimality without ties, in balls: from a guessed support and its signs, prove all solutions.

If the stationary point on independent columns keeps its signs, and every other column is strictly
within its limit, it is optimal. Every solution then uses those columns alone and has the same fit,
so there is no other. Each function returns `None` or `False` where it proves nothing.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from flint import arb

from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.precision import working_precision
from lassodual.certify.stationary import Equations, InBalls, InFloats, Stationary
from lassodual.data.inputs import Constant, Indices
from lassodual.lasso_data import Lasso

BITS = 256
# The correct bits that a coefficient must have, and a threshold, which is rounded to a float.
COEFFICIENT_BITS, THRESHOLD_BITS = 44, 56


def _attempt(test: Callable[..., Any], lasso: Lasso, columns: Indices, signs: Any) -> Any:
    """The outcome of the test in floats, or else in balls."""
    signs, count = np.array([int(sign) for sign in signs], dtype=object), lasso.design.shape[1]
    distinct = {j for j in columns.tolist() if 0 <= j < count}
    if not (len(distinct) == len(columns) == len(signs) and {*signs} <= {-1, 0, 1}):
        return None
    with working_precision(BITS), np.errstate(all="ignore"):
        equations = Equations(lasso, columns, signs)
        if equations.inverse is None:
            return None
        data = (lasso.design, lasso.y, lasso.sample_weight)
        fractions = any(part is not None and part.exact is not None for part in data)
        for products in (InBalls,) if fractions else (InFloats, InBalls):
            if (found := test(equations, products(equations))) is not None:
                return found
    return None


def _keeps_signs(equations: Equations, z: Any, level: Any) -> bool:
    """Whether no coefficient is zero, and each pays what the equations charged it."""
    lasso = equations.lasso
    for j, entry, sign in zip(equations.columns, z, equations.signs, strict=False):
        if not entry * sign > 0 or (lasso.positive and sign < 0):
            weight = 1 if lasso.weights is None else lasso.weights.take(j).fractions()
            free = level == 0 or weight == 0
            if not (free and (entry > 0 or (entry < 0 and not lasso.positive))):
                return False
    return True


def _slope(equations: Equations, products: Any) -> tuple[Stationary, Any]:
    """How the point changes with α, at a level that suits floats, and the residual's `‖dr/dα‖²`."""
    largest = max((price.abs_upper() for price in equations.prices), default=arb(0))
    level = (1 / largest).mid() if largest > 0 else arb(1)
    slope = equations.solve(products, level, fitted=False)
    square = -arb(equations.prices.dot(slope.z)) / (level * equations.scales[-1] ** 2)
    return slope, square


def _is_square(equations: Equations) -> bool:
    """Whether the columns, which are independent, fit every `y` exactly."""
    lasso, s = equations.lasso, equations.lasso.sample_weight
    rows = len(lasso.y.value) if s is None else np.count_nonzero(s.fractions())
    return equations.ridge is None and len(equations.prices) == rows


def _solution(equations: Equations, products: Any) -> Any:
    """The square-root loss is the squared one at `λσ`, where `σ² = ‖r₀‖² + (λσ)²·‖dr/dα‖²`.

    Its fit is fixed if `r₀ ≠ 0`, as `p` is then outside the columns' span, or if `‖p‖ < 1`.
    """
    given = equations.lasso.alpha
    alpha = enclose(given.value if given.exact is None else given.exact)
    if not equations.lasso.sqrt:
        primal = dual = equations.solve(products, alpha)
    else:
        dual, square = _slope(equations, products)
        room, primal = 1 - alpha * alpha * square, equations.solve(products, arb(0))
        if not room > 0:
            return None
        if not _is_square(equations):
            if not primal.square > 0:
                return None
            sigma = (primal.square / room).sqrt() / equations.scales[-1]
            primal = dual = equations.solve(products, alpha * sigma)
        elif not alpha > 0 and len(equations.columns) < equations.lasso.design.shape[1]:
            return None
    x = equations.coefficients(primal.z)
    sharp = all(entry.rel_accuracy_bits() >= COEFFICIENT_BITS for entry in x)
    optimal = (
        sharp and _keeps_signs(equations, x, alpha) and equations.others_inside(products, dual)
    )
    return x if optimal else None


def only_solution(lasso: Lasso, columns: Indices, signs: Any) -> Any:
    """Balls around the coefficients of these columns in the only solution. None of them is zero."""
    return _attempt(_solution, lasso, columns, signs)


def _threshold(equations: Equations, products: Any) -> Any:
    if not _is_square(equations):
        return None
    fit, (slope, square) = equations.solve(products, arb(0)), _slope(equations, products)
    threshold = square.rsqrt()
    sharp = threshold.rel_accuracy_bits() >= THRESHOLD_BITS
    optimal = _keeps_signs(equations, fit.z, arb(1)) and equations.others_inside(products, slope)
    return threshold if sharp and optimal else None


def threshold(lasso: Lasso, columns: Indices, signs: Any) -> Any:
    """A ball around λ₀, if these columns fit `y` and solve basis pursuit with no tie."""
    return _attempt(_threshold, lasso, columns, signs)


def all_unbounded(lasso: Lasso, columns: Indices, others: Iterable[int]) -> bool:
    """Whether every coefficient takes every value, as in wide least squares.

    Nothing is penalised, and `columns` span all others, so those are free. It remains to show that
    each of `columns` has a share in one of the `others`.
    """
    weights = 1 if lasso.weights is None else lasso.weights.fractions()
    if lasso.positive or lasso.l2.fractions() or (lasso.alpha.fractions() and np.any(weights)):
        return False

    def shares(equations: Equations, products: Any) -> Any:
        return equations.solve(products, arb(0)).z if _is_square(equations) else None

    moved = np.zeros(len(columns), dtype=bool)
    for j in {j for j in others if j >= 0} - set(columns.tolist()):
        other = lasso.design.take(np.array([j]))
        y = Constant(other.dense()[:, 0], exact=None if other.exact is None else other.exact[:, 0])
        z = _attempt(shares, replace(lasso, y=y), columns, [0] * len(columns))
        if z is None:
            return False
        if (moved := moved | (z[: len(columns)] != 0)).all():
            return True
    return False
