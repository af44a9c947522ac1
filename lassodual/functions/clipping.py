"""Move a float point into a domain, with room for rounding. Certificates check the outcome."""

from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function

EPSILON = float(np.finfo(float).eps)
# Each nudge is twice what rounding left over, so the first is nearly always enough.
NUDGES = 6
NO_OFFSET = Constant(0.0)


def rounded(data: Constant, direction: float) -> Any:
    """The floats nearest to `data` on the side of `direction`, which is −∞ or +∞."""
    if data.exact is None:
        return data.value
    wrong_side = data.exact > data.value if direction > 0 else data.exact < data.value
    return np.where(wrong_side, np.nextafter(data.value, direction), data.value)


def product_below(radius: Constant, weights: Constant | None) -> Any:
    """Floats that are at most `radius·weights`."""
    bound = rounded(radius, -np.inf)
    if weights is None:
        return bound
    factors = rounded(weights, -np.inf)
    return np.where(factors == 1, bound, np.nextafter(bound * factors, 0.0))


def shrinkage(norm: Any, radius: Any, entries: Any) -> Any:
    """The factor that takes a vector of this norm safely inside the radius: 1 if it is there."""
    # Both the norm in floats and its enclosure are off by a few roundings for each entry.
    margin = 4 * EPSILON * (entries + 8)
    outside = norm > radius * (1 - margin)
    return np.where(outside, radius * (1 - 2 * margin) / np.where(outside, norm, 1.0), 1.0)


def clip_through(
    inner: Function, v: Array, slope: Any = 1.0, offset: Constant = NO_OFFSET
) -> Array:
    """A point near `v` whose exact image `slope∘v − offset` lies in the domain of `inner`."""
    image = slope * v - offset.value
    if offset is NO_OFFSET and (np.abs(slope) == 1).all():
        return np.asarray(slope * inner.clip(image))
    if not (conditions := inner.domain(Floats(), image)):
        return v
    target = inner.clip(image)
    v = np.where(target == image, v, (target + offset.value) / slope)
    # No nudge meets an equality, and rules within rules multiply the cost of trying.
    for _ in range(0 if all(each.relation == "==" for each in conditions) else NUDGES):
        image = slope * v - offset.value
        doubt = 2 * EPSILON * (np.abs(image) + (offset.exact is not None) * np.abs(offset.value))
        pushes = [inner.clip(end) - end for end in (image - doubt, image + doubt)]
        # Where the two ends are pushed towards each other, no float does better.
        direction = np.sign(np.sign(pushes).sum(axis=0) * slope)
        if not direction.any():
            break
        step = 2 * np.abs(pushes).max(axis=0) / np.abs(slope)
        v = v + direction * np.maximum(step, np.spacing(np.abs(v)))
    return v
