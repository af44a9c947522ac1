"""The loss at the fitted values `z`, with the curvatures that Newton's steps use."""

import math
from typing import Any, NamedTuple

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.losses.base import Loss

# Changes below this share of `z` are kept apart, and move `p` along its tangent. So `p` keeps its
# digits where it is tiny beside `y`.
APART = 2.0**-48
# A row with no slope and no curvature gets this share of the damping times the mean curvature.
LEAST = 2.0**-10


class Fit(NamedTuple):
    """At `z + rest`: the loss, what rounding may hide in it, `‖p‖` and `p = −∇f`, flat."""

    z: Array
    rest: Array
    value: float
    rounding: float
    length: float
    p: Array
    weights: Array


@kernel
def _move(z: Array, rest: Array, change: Array, share: float, apart: float) -> tuple[Array, Array]:
    moved, left = np.empty(len(z)), np.empty(len(z))
    for i in range(len(z)):
        total = rest[i] + share * change[i]
        small = abs(total) < apart * abs(z[i])
        moved[i], left[i] = z[i] if small else z[i] + total, total if small else 0.0
    return moved, left


@kernel
def _weigh(
    z: Array, rest: Array, values: Array, slopes: Array, bends: Array, s: Array, damping: float
) -> tuple[float, float, float, Array, Array]:
    """Where the loss is nearly straight, Newton's steps overshoot. So the curvature is at least
    `damping` times that of the parabola that touches the loss here and has a minimum of zero."""
    p, weights = np.empty(len(z)), np.empty(len(z))
    value = rounding = square = mean = 0.0
    for i in range(len(z)):
        p[i] = -s[i] * (slopes[i] + bends[i] * rest[i])
        value += s[i] * (values[i] + rest[i] * (slopes[i] + bends[i] * rest[i] / 2))
        rounding += abs(p[i] * z[i])
        square += p[i] * p[i]
        parabola = slopes[i] * (slopes[i] / (2 * values[i])) if values[i] > 0 else 0.0
        weights[i] = max(bends[i], damping * parabola)
        mean += weights[i]
    least = LEAST * damping * (mean / len(z) or 1.0)
    for i in range(len(z)):
        weights[i] = s[i] * (weights[i] or least)
    return value, 4 * APART * (value + rounding), math.sqrt(square), p, weights


class Rows:
    """A loss with its `y`, and a weight above zero for each entry in the flat `s`."""

    def __init__(self, loss: Loss, y: Array, s: Array) -> None:
        self.loss, self.y, self.s = loss, y, s
        self.coupled = loss.pivots(y) is not None
        self.tasks = math.prod(y.shape[1:])

    def at(self, z: Array, rest: Array, damping: float) -> Fit:
        values, slopes, bends = self.loss.expansion(z.reshape(self.y.shape), self.y)
        if self.coupled:
            values, damping = (values / self.tasks).repeat(self.tasks), 0.0
        flat = values.ravel(), slopes.ravel(), bends.ravel()
        return Fit(z, rest, *_weigh(z, rest, *flat, self.s, damping))

    def bent(self, fit: Fit, loss: Loss) -> Any:
        """Which entries have curvature under that loss."""
        return loss.derivatives(fit.z.reshape(self.y.shape), self.y)[1].ravel() > 0

    def moved(self, fit: Fit, change: Array, share: float, damping: float) -> Fit:
        apart = 0.0 if self.coupled else APART
        z, rest = _move(fit.z, fit.rest, change, share, apart)
        return self.at(z, rest, damping)
