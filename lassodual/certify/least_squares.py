"""The bounds of `bounds.py`, written out for a Lasso whose columns are all penalised.

They take a fifth of the time, which small problems need. Another `norm` may stand in for ℓ1, where
there is no ridge term. Each quantity is moved to the safe side by a bound on its rounding.
Overflow and NaN end in the trivial bounds, 0 and +∞.
"""

import math
from contextlib import suppress

import numpy as np

from lassodual.arithmetic.interval import Interval
from lassodual.arithmetic.intervals import Intervals, NotEnclosed
from lassodual.certify.rounding import (
    correlation_error,
    fit_error,
    gamma,
    length,
)
from lassodual.data.design import NORM_PAD
from lassodual.data.inputs import Array
from lassodual.functions.norm import Norm
from lassodual.lasso_data import Lasso

# With α, l2 and all weights zero or within this factor of 1, their products neither underflow nor
# overflow, and whatever underflows elsewhere adds up to less than UNDERFLOW.
FACTOR_RANGE = 2.0**150
UNDERFLOW = 2.0**-500
# Covers the few operations that combine the bounded terms.
LAST_STEPS = 2.0**-49


def applies(lasso: Lasso) -> bool:
    """Whether the floats are the problem's own data, with factors in the range argued for."""
    for number in (lasso.alpha.value, lasso.l2.value, lasso.gain.value):
        if number and not 1 / FACTOR_RANGE < number < FACTOR_RANGE:
            return False
    for weights in (lasso.weights, lasso.sample_weight):
        if weights is not None:
            sizes = weights.value[weights.value > 0]
            if not ((sizes > 1 / FACTOR_RANGE) & (sizes < FACTOR_RANGE)).all():
                return False
    return not (lasso.rounded or lasso.offset.value)


def _enclosed(norm: Norm, v: Array) -> tuple[float, float]:
    """Bounds on the norm, from its own formula."""
    with np.errstate(all="ignore"), suppress(NotEnclosed):
        found = norm.formula(ops := Intervals(), Interval(v))
        return max(ops.below(found), 0.0), ops.above(found)
    return 0.0, math.inf


def objective(
    lasso: Lasso, x: Array, intercept: float = 0.0, norm: Norm | None = None
) -> tuple[float, float]:
    """`low ≤ P(x) ≤ high`."""
    support = (x != 0).nonzero()[0]
    if lasso.positive and (x[support] < 0).any():
        return math.inf, math.inf
    y, s, sizes = lasso.y.value, lasso.row_weights, np.abs(x[support])
    # A difference rounds in proportion to itself, so a large mean of y costs nothing.
    y = y - intercept if intercept else y
    r = y - lasso.design.apply(x, support)
    error = fit_error(lasso.design, x, support, length(y))
    if s is not None:
        r *= np.sqrt(s)
        error *= math.sqrt(s.max())
    size = math.sqrt(r @ r)
    error += gamma(len(y)) * size + NORM_PAD
    low, high = max(size - error, 0.0), size + error
    if not lasso.sqrt:
        low, high = low * low / 2, high * high / 2
    if norm is None:
        weights = lasso.weights
        least = most = float(sizes.sum() if weights is None else sizes @ weights.value[support])
    else:
        least, most = _enclosed(norm, x)
    ridge = lasso.l2.value * float(sizes @ sizes) / 2 if lasso.l2.value else 0.0
    alpha, slack = lasso.alpha.value, gamma(len(support)) + LAST_STEPS
    high = (high + alpha * most + ridge) * (1 + slack) + UNDERFLOW
    if not high < math.inf:
        return 0.0, math.inf
    return max((low + alpha * least + ridge) * (1 - slack) - UNDERFLOW, 0.0), high


def _reach(lasso: Lasso, p: Array, radius: float, loose: bool = True) -> Array:
    """Bounds `|A_jᵀq|`, or `A_jᵀq` under `positive`, for every `q` within `radius` of `p`.

    A bound that is under its column's limit may be `loose`.
    """
    design, weights = lasso.design, 1.0 if lasso.weights is None else lasso.weights.value
    v = design.correlate_near(p, lasso.alpha.value, weights)[0] if loose else design.correlate(p)
    bound = correlation_error(lasso.design, p, radius)
    # A sum that overflowed to −∞ must not pass for a small one.
    bound += np.where(v > -np.inf, v, np.inf) if lasso.positive else np.abs(v)
    return bound


def feasible_point(lasso: Lasso, p: Array, norm: Norm | None = None) -> tuple[float, Array, float]:
    """`lower`, `t·p` and `offset`: a feasible `q` within `offset` of `t·p` has `D(q) ≥ lower`."""
    if not length(p) < math.inf:
        return 0.0, np.zeros(len(p)), 0.0
    y, s, radius = lasso.y.value, lasso.row_weights, 0.0
    if s is not None:
        p = np.where(s > 0, p, 0.0)
    if lasso.intercept:
        # A feasible point sums to zero, so no constant in y changes its value. fsum rounds once.
        y, moving = y - y.mean(), len(p) if s is None else np.count_nonzero(s)
        if abs(total := math.fsum(p)) > gamma(len(p)) * length(p):
            p = p - total / moving * (1.0 if s is None else s > 0)
            total = math.fsum(p)
        radius = abs(total) * (1 + LAST_STEPS) / math.sqrt(moving)
    reached, limits = _reach(lasso, p, radius, loose=norm is None), lasso.penalties
    if lasso.l2.value:
        size = length(np.maximum(reached - limits * (1 - LAST_STEPS), 0.0))
        t, cost = 1.0, size * size / (2 * lasso.l2.value)
    else:
        if norm is not None:
            # These norms do not fall as an entry's size rises.
            worst = _enclosed(norm.dual(), reached)[1] / limits
        else:
            worst = reached.max() / limits if lasso.weights is None else (reached / limits).max()
        worst = float(worst) * (1 + LAST_STEPS)
        t, cost = 1.0 if worst <= 1 else 1 / worst, 0.0
    size = length(p)
    offset = radius + gamma(0) * size
    gain = float(y @ p) - length(y) * (gamma(len(y)) * size + radius)
    if lasso.sqrt:
        t = min(t, (1 - LAST_STEPS) / (size + radius))
    else:
        if s is not None:
            roots = np.sqrt(s[s > 0])
            size, radius = length(p[s > 0] / roots), radius / float(roots.min())
        size = t * (size + radius)
        cost += size * size / 2
    lower = t * gain * (1 - LAST_STEPS) - cost * (1 + LAST_STEPS) - UNDERFLOW
    # The objective is nonnegative, which is what p = 0 proves.
    return (lower, t * p, offset) if 0 < lower < math.inf else (0.0, np.zeros(len(p)), 0.0)
