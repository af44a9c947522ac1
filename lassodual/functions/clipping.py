"""Move a float point into a domain, with room for rounding. Certificates check the outcome."""

from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.data.inputs import ZERO, Array, Constant
from lassodual.functions.base import Function

EPSILON = float(np.finfo(float).eps)
# Each nudge is twice what rounding left over, so the first is nearly always enough.
NUDGES = 6

# A slope and an offset, which take `v` to `slope∘v − offset`.
Layer = tuple[Any, Constant]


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


def _image(layers: list[Layer], v: Array) -> tuple[Array, Any]:
    """What the layers make of `v` in floats, and twice the most that rounding moves that."""
    doubt: Any = 0.0
    for slope, offset in layers:
        v = slope * v - offset.value
        doubt = np.abs(slope) * doubt
        if offset is not ZERO or (np.abs(slope) != 1).any():
            rounded_offset = (offset.exact is not None) * np.abs(offset.value)
            doubt = doubt + 2 * EPSILON * (np.abs(v) + rounded_offset)
    return v, doubt


def clip_through(f: Function, v: Array) -> Array:
    """A point near `v` whose exact image under all the rules of `f` is in the innermost domain."""
    layers: list[Layer] = []
    while layer := f.layer():
        f, layers = layer[0], [*layers, layer[1:]]
    image = _image(layers, v)[0]
    if not f.domain(Floats(), image):
        return v
    moved = (target := f.clip(image)) != image
    for slope, offset in layers[::-1]:
        target = (target + offset.value) / slope
    v = np.where(moved, target, v)
    for _ in range(NUDGES):
        image, doubt = _image(layers, v)
        if not np.any(doubt):
            break
        pushes = [f.clip(end) - end for end in (image - doubt, image + doubt)]
        # Where the two ends are pushed towards each other, no float does better.
        step = 2 * np.abs(pushes).max(axis=0) * np.sign(np.sign(pushes).sum(axis=0))
        direction = np.sign(step)
        for slope, _ in layers[::-1]:
            step, direction = step / slope, direction * np.sign(slope)
        if not direction.any():
            break
        v = v + direction * np.maximum(np.abs(step), np.spacing(np.abs(v)))
    return v
