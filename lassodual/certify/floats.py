"""Proved bounds for the Lasso family in float64, at the cost of one pass over A.

Weak duality gives `D(p) ≤ optimum ≤ P(x)` for any `x` and any feasible `p`. Each quantity here is
moved to the safe side by a bound on its rounding. Overflow and NaN end in the trivial bounds, 0
and +∞. docs/proofs.md gives the argument.
"""

import math
from typing import Any

import numpy as np

from lassodual.certify.rounding import (
    correlation_error,
    distance_to_null,
    fit_error,
    gamma,
    length,
)
from lassodual.certify.spans import spanning
from lassodual.data.design import NORM_PAD
from lassodual.data.inputs import Array, Indices
from lassodual.family import Lasso

# With α, l2 and all weights zero or within this factor of 1, their products neither underflow nor
# overflow, and whatever underflows elsewhere adds up to less than UNDERFLOW.
FACTOR_RANGE = 2.0**150
UNDERFLOW = 2.0**-500
# Covers the few operations that combine the bounded terms.
LAST_STEPS = 2.0**-49
# Under `positive`, which unpenalised columns to hold at zero is found in this many tries.
PIN_ROUNDS = 4
# The equalities need a dense Gram matrix and its inverse, each 800 MB at this size.
MOST_EQUALITIES = 10_000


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
    return not lasso.rounded


def objective(lasso: Lasso, x: Array, intercept: float = 0.0) -> tuple[float, float]:
    """`low ≤ P(x) ≤ high`."""
    support = np.flatnonzero(x != 0)
    if lasso.positive and (x[support] < 0).any():
        return math.inf, math.inf
    if not applies(lasso):
        return 0.0, math.inf
    y, s, sizes = lasso.y.value, lasso.row_weights, np.abs(x[support])
    # A difference rounds in proportion to itself, so a large mean of y costs nothing.
    y = y - intercept if intercept else y
    r = y - lasso.design.apply(x, support)
    error = fit_error(lasso.design, x, support, length(y))
    if s is not None:
        r *= np.sqrt(s)
        error *= math.sqrt(s.max())
    norm = math.sqrt(r @ r)
    error += gamma(len(y)) * norm + NORM_PAD
    low, high = max(norm - error, 0.0), norm + error
    if not lasso.sqrt:
        low, high = low * low / 2, high * high / 2
    penalty = float(sizes.sum() if lasso.weights is None else sizes @ lasso.weights.value[support])
    penalty *= lasso.alpha.value
    if lasso.l2.value:
        penalty += lasso.l2.value * float(sizes @ sizes) / 2
    slack = gamma(len(support)) + LAST_STEPS
    high = (high + penalty) * (1 + slack) + UNDERFLOW
    if not high < math.inf:
        return 0.0, math.inf
    return max((low + penalty) * (1 - slack) - UNDERFLOW, 0.0), high


def reach(lasso: Lasso, p: Array, radius: float = 0.0, sharp: bool = False) -> Array:
    """Bounds `|A_jᵀq|`, or `A_jᵀq` under `positive`, for every `q` within `radius` of `p`.

    Unless `sharp`, a bound that is under its column's limit may be loose.
    """
    v = lasso.design.correlate_near(p, 0.0 if sharp else lasso.alpha.value, lasso.factors)[0]
    bound = correlation_error(lasso.design, p, radius)
    # A sum that overflowed to −∞ must not pass for a small one.
    bound += np.where(v > -np.inf, v, np.inf) if lasso.positive else np.abs(v)
    return bound


def _moving(lasso: Lasso) -> Array:
    """1 for each row of `p` that may move, and 0 for those of weight zero."""
    s = lasso.sample_weight
    return np.ones(len(lasso.y.value)) if s is None else (s.value > 0).astype(float)


def _equalities(lasso: Lasso, pinned: Indices) -> Any:
    """`B`, for `Bᵀq = 0`: the pinned columns and the intercept's, on the rows that move."""
    from scipy.sparse import csc_array, hstack

    moving = _moving(lasso)[:, None]
    parts = [lasso.design.values[:, pinned] * moving, moving[:, : int(lasso.intercept)]]
    return csc_array(hstack(parts)) if lasso.design.sparse else np.hstack(parts)


def _distance_to_equalities(lasso: Lasso, p: Array, pinned: Indices) -> float:
    """Bounds the way from `p` to a point with `A_jᵀp = 0` on `pinned`, and `1ᵀp = 0` if needed."""
    # fsum rounds only once.
    total = abs(math.fsum(p)) * (1 + LAST_STEPS) if lasso.intercept else 0.0
    if not len(pinned):
        return total / math.sqrt(_moving(lasso).sum()) if lasso.intercept else 0.0
    if len(pinned) > min(2 * len(p), MOST_EQUALITIES):
        return math.inf
    block, B = lasso.design.take(pinned), _equalities(lasso, pinned)
    residual = np.abs(block.correlate(p)) + correlation_error(block, p)
    residual = np.append(residual, total)[: B.shape[1]]
    if (distance := distance_to_null(B, residual)) < math.inf:
        return distance
    keep = spanning(B)
    return distance_to_null(B[:, keep], residual[keep]) if keep.any() else 0.0


def _feasible_scale(lasso: Lasso, p: Array) -> tuple[float, float]:
    """`t` and `radius`, such that `t·q` meets the columns' constraints for a `q` near `p`."""
    limits = lasso.penalties
    if lasso.weights is None and limits:
        radius = _distance_to_equalities(lasso, p, np.arange(0)) if lasso.intercept else 0.0
        worst = float(reach(lasso, p, radius).max()) / limits
    else:
        limits = np.broadcast_to(limits, lasso.design.shape[1])
        free = limits == 0
        pinned = free & ~(reach(lasso, p) <= 0) if lasso.positive else free
        for _ in range(PIN_ROUNDS):
            radius = _distance_to_equalities(lasso, p, np.flatnonzero(pinned))
            reached = reach(lasso, p, radius)
            broken = free & ~pinned & ~(reached <= 0)
            if not broken.any():
                break
            pinned = pinned | broken
        else:
            return 0.0, 0.0
        worst = float(np.max(reached[~free] / limits[~free], initial=0.0))
    worst *= 1 + LAST_STEPS
    return (1.0 if worst <= 1 else 1 / worst), radius


def dual_bound(lasso: Lasso, p: Array) -> tuple[float, Array]:
    """A proved lower bound on the optimum from any `p`, and `p` scaled to be feasible."""
    return feasible_point(lasso, p)[:2]


def feasible_point(lasso: Lasso, p: Array) -> tuple[float, Array, float]:
    """`lower`, `t·p` and `offset`: a feasible `q` within `offset` of `t·p` has `D(q) ≥ lower`."""
    if not (applies(lasso) and length(p) < math.inf):
        return 0.0, np.zeros(len(p)), 0.0
    y, s = lasso.y.value, lasso.row_weights
    if s is not None:
        p = np.where(s > 0, p, 0.0)
    if lasso.intercept:
        # A feasible point sums to zero, so no constant in y changes its value.
        y = y - y.mean()
    if lasso.l2.value:
        t, radius = 1.0, _distance_to_equalities(lasso, p, np.arange(0))
        excess = reach(lasso, p, radius) - lasso.penalties * (1 - LAST_STEPS)
        size = length(np.maximum(excess, 0.0))
        cost = size * size / (2 * lasso.l2.value)
    else:
        (t, radius), cost = _feasible_scale(lasso, p), 0.0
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
    # Every objective of the family is nonnegative, which is what p = 0 proves.
    return (lower, t * p, offset) if 0 < lower < math.inf else (0.0, np.zeros(len(p)), 0.0)


def allowance(lasso: Lasso, x: Array, intercept: float = 0.0) -> float:
    """What rounding a solution `x` to floats may cost: `δ²/2`, or `δ` for the square-root loss."""
    support = np.flatnonzero(x)
    sizes = abs(lasso.design.values[:, support]) @ np.abs(x[support])
    sizes = sizes + np.abs(lasso.y.value) + abs(intercept)
    if lasso.row_weights is not None:
        sizes *= np.sqrt(lasso.row_weights)
    unit = float(sizes.max())
    if not 0 < unit < math.inf:
        return 0.0
    delta = 2.0**-50 * unit * float(np.linalg.norm(sizes / unit))
    return delta if lasso.sqrt else delta * delta / 2
