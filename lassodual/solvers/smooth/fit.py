"""The loss at the fitted values `z`, with the curvatures that Newton's steps use."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lassodual.data.compiled import inlined, kernel, variant
from lassodual.data.inputs import Array
from lassodual.losses.base import Expansion, Loss
from lassodual.solvers.smooth import scalars

# Changes below this share of `z` are kept apart, and move `p` along its tangent. So `p` keeps its
# digits where it is tiny beside `y`.
APART = 2.0**-48
# A row with no slope and no curvature gets this share of the damping times the mean curvature.
LEAST = 2.0**-10


class Fit(NamedTuple):
    """At `z + rest`: the loss, what rounding may hide in it, `‖p‖` and `p = −∇f`, flat.

    `weights` are the curvatures, and `mass` their sum. `was` and `now` are `⟨p, change⟩` before
    and after the last move.
    """

    z: Array
    rest: Array
    p: Array
    weights: Array
    value: float = 0.0
    rounding: float = 0.0
    length: float = 0.0
    mass: float = 0.0
    was: float = 0.0
    now: float = 0.0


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
    z: Array, rest: Array, expansion: Expansion, s: Array, damping: float, old: Array, change: Array
) -> tuple[Any, ...]:
    """Where the loss is nearly straight, Newton's steps overshoot. So the curvature is at least
    `damping` times that of the parabola that touches the loss here and has a minimum of zero."""
    (values, slopes, bends), p, weights = expansion, np.empty(len(z)), np.empty(len(z))
    value = rounding = square = mean = was = now = 0.0
    for i in range(len(z)):
        p[i] = -s[i] * (slopes[i] + bends[i] * rest[i])
        value += s[i] * (values[i] + rest[i] * (slopes[i] + bends[i] * rest[i] / 2))
        rounding += abs(p[i] * z[i])
        square += p[i] * p[i]
        parabola = slopes[i] * (slopes[i] / (2 * values[i])) if values[i] > 0 else 0.0
        weights[i] = max(bends[i], damping * parabola)
        mean += weights[i]
    least, mass = LEAST * damping * (mean / len(z) or 1.0), 0.0
    for i in range(len(z)):
        weights[i] = s[i] * (weights[i] or least)
        mass, was, now = mass + weights[i], was + old[i] * change[i], now + p[i] * change[i]
    rounding = 4 * APART * (value + rounding)
    return z, rest, p, weights, value, rounding, math.sqrt(square), mass, was, now


# Stands for a loss's own, in each compiled copy of `_moved`.
_expansion: Any = None


def _moved(
    z: Array, rest: Array, p: Array, change: Array, share: float, y: Array, s: Array, damping: float
) -> Any:
    z, rest = _move(z, rest, change, share, APART)
    values, slopes, bends = np.empty(len(z)), np.empty(len(z)), np.empty(len(z))
    for i in range(len(z)):
        values[i], slopes[i], bends[i] = _expansion(None, z[i], y[i])
    return _weigh(z, rest, (values, slopes, bends), s, damping, p, change)


@cache
def _compiled(kind: type[Loss]) -> Any:
    """`Rows.moved` as one kernel, if that loss allows it."""
    if not hasattr(kind.expansion, "compilable"):
        return None
    expansion = inlined(variant(kind.expansion, "scalars", np=scalars))
    return kernel(variant(_moved, kind.expansion.__qualname__, _expansion=expansion))


class Rows:
    """A loss with its `y`, and a weight above zero for each entry in the flat `s`."""

    def __init__(self, loss: Loss, y: Array, s: Array) -> None:
        self.loss, self.y, self.s, self.flat = loss, y, s, y.ravel()
        self.coupled, self.compiled = loss.pivots(y) is not None, _compiled(type(loss))
        self.tasks = math.prod(y.shape[1:])

    def bent(self, fit: Fit, loss: Loss) -> Any:
        """Which entries have curvature under that loss."""
        return loss.derivatives(fit.z.reshape(self.y.shape), self.y)[1].ravel() > 0

    def moved(self, fit: Fit, change: Array, share: float, damping: float) -> Fit:
        z, rest, p = fit[:3]
        if self.compiled:
            return Fit(*self.compiled(z, rest, p, change, share, self.flat, self.s, damping))
        z, rest = _move(z, rest, change, share, 0.0 if self.coupled else APART)
        values, slopes, bends = self.loss.expansion(z.reshape(self.y.shape), self.y)
        if self.coupled:
            values, damping = (values / self.tasks).repeat(self.tasks), 0.0
        flat = values.ravel(), slopes.ravel(), bends.ravel()
        return Fit(*_weigh(z, rest, flat, self.s, damping, p, change))
