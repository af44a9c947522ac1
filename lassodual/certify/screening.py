"""Safe screening: `|A_jᵀp*| < α·w_j` implies `x_j = 0`, so bound it on a ball that holds `p*`."""

import math

import numpy as np
from numpy.typing import NDArray

from lassodual.certify import floats
from lassodual.certify.rounding import fit_error, gamma, length
from lassodual.data.inputs import Array
from lassodual.family import Lasso

# Below this length, the pad against underflow would blur the direction of a residual.
SHORTEST = 2.0**-300


def _gap_ball(lasso: Lasso, p: Array, upper: float) -> tuple[Array, float]:
    """The dual is strongly concave, so a feasible `q` has `‖q − p*‖² ≤ 2·max(s)·gap`."""
    lower, centre, offset = floats.feasible_point(lasso, p)
    heaviest = 1.0 if lasso.row_weights is None else float(lasso.row_weights.max())
    return centre, math.sqrt(2 * heaviest * (upper - lower + floats.UNDERFLOW)) + offset


def _cap(lasso: Lasso, x: Array, intercept: float, lower: float) -> tuple[Array, float, float]:
    """A cap `{‖q‖ ≤ 1, ⟨e, q⟩ ≥ h}` that holds every `p*`: its axis `e`, `h` and its width.

    With `r = y − Ax − b`, feasibility gives `⟨r, p*⟩ ≥ optimum − α‖x‖₁`, whatever `x` is.
    """
    y, support = lasso.y.value, np.flatnonzero(x)
    r = y - lasso.design.apply(x, support) - intercept
    error = fit_error(lasso.design, x, support, length(y) + abs(intercept) * math.sqrt(len(y)))
    penalty = float(np.sum(lasso.penalties * np.abs(x))) * (1 + gamma(len(support)))
    size = length(r)
    height = (lower * (1 - floats.LAST_STEPS) - penalty - error) / size * (1 - floats.LAST_STEPS)
    if not (SHORTEST < size < math.inf and height > 0):
        return np.zeros(len(y)), -1.0, 1.0
    return r / size, height, math.sqrt(1 - height * height + floats.LAST_STEPS)


def _cap_reach(lasso: Lasso, e: Array, height: float, width: float) -> Array:
    """Bounds `A_jᵀq` over the cap: a column at angle θ to `e` gets `cos(θ − cap's angle)`."""
    design, slack = lasso.design, 4 * gamma(len(e))
    lengths = design.norms * (1 + slack)
    v = design.correlate(e)
    # Overstating the length and the cosine's numerator can only raise the maximum.
    cosine = np.minimum((v if lasso.positive else np.abs(v)) / lengths + 2 * slack, 1.0)
    rim = cosine * height + np.sqrt(1 - cosine * cosine + slack) * width
    return np.asarray(lengths * (np.where(cosine >= height, 1.0, rim) + slack))


def proved_zero(
    lasso: Lasso, x: Array, intercept: float, p: Array, upper: float
) -> tuple[NDArray[np.bool_], Array, float]:
    """Which columns are zero in every solution, and a ball that holds the dual solutions."""
    if not floats.applies(lasso):
        return np.zeros(len(x), dtype=bool), p, math.inf
    if lasso.sqrt:
        # The cap around y serves when x is poor, and the one around its residual when it is good.
        lower, starts = floats.dual_bound(lasso, p)[0], [(np.zeros(len(x)), 0.0)]
        starts += [(x, intercept)] if upper < math.inf else []
        caps = [_cap(lasso, *start, lower) for start in starts]
        reached = np.min([_cap_reach(lasso, *cap) for cap in caps], axis=0)
        e, height, width = min(caps, key=lambda cap: cap[2])
        centre, radius = height * e, width + 4 * gamma(len(e))
    else:
        centre, radius = _gap_ball(lasso, p, upper)
        radius *= 1 + floats.LAST_STEPS
        reached = floats.reach(lasso, centre, radius, sharp=True)
    return reached < lasso.penalties * (1 - floats.LAST_STEPS), centre, radius
