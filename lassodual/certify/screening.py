"""Safe screening: a block is zero in every solution if `A_jᵀp*` is under its limit.

So bound them on a ball that is proved to hold every `p*`.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lassodual.arithmetic.interval import TINY, Interval, gamma
from lassodual.certify import bounds, products
from lassodual.certify.dual_point import SCREENING_ROOM, reaching
from lassodual.certify.rounding import length
from lassodual.data.inputs import Array, Indices
from lassodual.structure import Regression

if TYPE_CHECKING:
    from lassodual.model import Model
# Below this length, the pad against underflow would hide the direction of a residual.
SHORTEST = 2.0**-300
# Covers the few operations that combine the bounded terms.
LAST_STEPS = 2.0**-48


class Region(NamedTuple):
    """Every dual solution lies within `radius` of `centre`."""

    centre: Array
    radius: float


class _Cap(NamedTuple):
    """`{‖q‖ ≤ 1, ⟨axis, q⟩ ≥ height}`, which is within `width` of `height·axis`."""

    axis: Array
    height: float
    width: float


def _residual(regression: Regression, x: Array, intercept: Any) -> Interval:
    y = regression.y.value.ravel(order="F")
    given = Interval(y, gamma(0) * np.abs(y) + TINY)
    return given - products.fit_in_floats(regression.design, x, intercept)


def _cap(model: "Model", regression: Regression, x: Array, intercept: Any, lower: float) -> _Cap:
    """Under a Euclidean loss `q = p*/√s` has `‖q‖ ≤ 1`, and `⟨√s∘r, q⟩ ≥ lower − g(x)`."""
    roots, r = np.sqrt(regression.entry_weights.ravel("F")), _residual(regression, x, intercept)
    scaled = roots * r.middle
    size, error = length(scaled), length(roots * r.reach) + gamma(0) * length(scaled)
    # The loss is at least its length less the error, and the rest of P(x) is g(x) and the offset.
    least = size * (1 - 4 * gamma(len(scaled))) - error
    rest = bounds.objective(model, x, intercept).high - least
    height = (
        (lower - rest - error - LAST_STEPS * (abs(lower) + abs(rest))) / size * (1 - LAST_STEPS)
    )
    if not (SHORTEST < size < math.inf and 0 < height <= 1):
        return _Cap(np.zeros(len(scaled)), -1.0, 1.0)
    return _Cap(scaled / size, height, math.sqrt(1 - height * height + LAST_STEPS))


def _cap_reach(regression: Regression, cap: _Cap) -> Array:
    """Bounds `A_jᵀq` over the cap: a column at angle θ to its axis gets `cos(θ − cap's angle)`."""
    design, slack = regression.design, 4 * gamma(len(cap.axis))
    lengths, v = design.norms * (1 + slack), design.correlate(cap.axis)
    # Overstating the length and the cosine's numerator can only raise the maximum.
    cosine = np.minimum((v if regression.penalty.positive else np.abs(v)) / lengths + 2 * slack, 1)
    rim = cosine * cap.height + np.sqrt(1 - cosine * cosine + slack) * cap.width
    return np.maximum(lengths * (np.where(cosine >= cap.height, 1.0, rim) + slack), 0.0)


def _between_slopes(regression: Regression, r: Interval, gap: float) -> Region:
    """Each `p*_i` lies between two slopes, and within `gap/|r_i|` of the one that `r_i` takes."""
    s = regression.entry_weights.ravel("F")
    least, greatest = regression.loss.slopes() or (0.0, 0.0)
    sure, span = np.maximum(np.abs(r.middle) - r.reach, 0.0), s * (greatest - least)
    half = np.minimum(span, gap / sure) / 2
    centre = np.where(r.middle > 0, -least * s - half, half - greatest * s)
    return Region(centre, length(half + LAST_STEPS * span))


def screened(
    model: "Model", x: Array, intercept: Any, dual: bounds.DualBound, upper: float
) -> tuple[Indices, Region]:
    """The columns that are not proved to be zero in every solution, and where `p*` is."""
    regression, gap = bounds.trusted_regression(model), upper - dual.lower + TINY
    everything = np.arange(model.shape[1]), Region(dual.p, math.inf)
    # A loss that was read only to rounding has a known curvature, but not a known residual.
    if not regression or (regression.rounded and regression.loss.curvature == math.inf):
        return everything
    loss, y, s = regression.loss, regression.y.value, regression.row_weights
    if not SHORTEST < np.max(s) < 1 / SHORTEST:
        return everything
    if loss.euclidean:
        # The cap around y serves when x is poor, and the one around its residual when it is good.
        starts = [(np.zeros(x.shape), 0.0)] + [(x, intercept)] * (upper < math.inf)
        caps = [_cap(model, regression, point, b, dual.lower) for point, b in starts]
        cap = min(caps, key=lambda cap: cap.width)
        roots = np.sqrt(regression.entry_weights.ravel("F"))
        width = cap.width + 4 * gamma(y.size)
        region = Region(roots * cap.height * cap.axis, float(roots.max()) * width)
        if y.ndim == 1 and np.all(s == 1):
            reach = np.min([_cap_reach(regression, cap) for cap in caps], axis=0)
            return reaching(regression, reach, 0 * reach), region
    elif loss.slopes():
        region = _between_slopes(regression, _residual(regression, x, intercept), gap)
    else:
        # The dual is strongly concave, so a feasible `q` has `‖q − p*‖² ≤ 2·curvature·gap`.
        curvature = loss.greatest_curvature(np.abs(dual.p) + dual.offset, y, s, gap)
        region = Region(dual.p, math.sqrt(2 * curvature) * math.sqrt(gap) + dual.offset)
    centre = region.centre.reshape(y.shape, order="F")
    radius = region.radius * (1 + SCREENING_ROOM)
    if not radius < math.inf:
        return everything
    v, errors = products.correlations(regression.design, centre, radius)
    return reaching(regression, v, errors), Region(centre, radius)
