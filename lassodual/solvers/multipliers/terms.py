"""The loss and the penalty as smooth terms of an augmented Lagrangian.

A term is read at an argument `w`, which moves by `stiffness` for each unit of `z` or of `x`.
With kinks, `w = centre + stiffness·v` and the slope is the projection of `w` on the set of slopes:
that rounds each kink off, and shifts it by the multiplier `centre`. Matrices are stacked by column.
"""

from itertools import combinations
from typing import Any

import numpy as np

from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Array
from lassodual.penalties.group import whole_rows
from lassodual.solvers.multipliers.numbers import Doubles
from lassodual.solvers.multipliers.sets import Box, Permutahedron, Slopes, Spheres
from lassodual.structure import Regression

floats = Doubles.lift


def _weights(regression: Regression, lift: Any) -> Any:
    s = regression.sample_weight
    return lift(np.ones(regression.design.shape[0]) if s is None else s)


class SmoothLoss:
    """Slopes come from the loss's `derivatives` in any numbers. Floats do for its curvature."""

    def __init__(self, regression: Regression, lift: Any) -> None:
        self.loss, self.y, self.lift = regression.loss, lift(regression.y), lift
        self.tasks, self.float_y = self.y.size // len(self.y), regression.y.value
        self.s = np.tile(lift(regression.gain) * _weights(regression, lift), self.tasks)
        #: The term is a function of `scales·z`, with a scale for each row.
        self.scales = None

    def _shaped(self, z: Any) -> Any:
        return z.reshape(self.y.shape, order="F")

    def _in_floats(self, z: Any) -> Array:
        """Where a row may shift freely, a large shift must not swamp its differences."""
        z = self._shaped(z)
        return floats(z if self.loss.pivots(self.float_y) is None else z - z[:, :1])

    def _curvatures(self, z: Any) -> Array:
        return self.loss.derivatives(self._in_floats(z), self.float_y)[1].ravel(order="F")

    def value(self, z: Any) -> float:
        values = self.loss.values(self._in_floats(z), self.float_y)
        return float(np.sum(floats(self.s[: len(values)]) @ values))

    def curvature(self, z: Any) -> float:
        """That of a typical row, before any smoothing."""
        return float(np.mean(floats(self.s) * self._curvatures(z)))

    def argument(self, z: Any, centre: Any, stiffness: float) -> tuple[Any, float]:
        return z, 1.0

    def slope(self, w: Any) -> Any:
        return self.s * self.loss.derivatives(self._shaped(w), self.y)[0].ravel(order="F")

    def excess(self, z: Any, w: Any) -> float:
        """Bounds how far the loss at `z` is above the tangent that has the slope of `w`."""
        return float((self.slope(z) - self.slope(w)) @ (z - w))

    def hessian(self, w: Any, matrix: Doubles) -> Any:
        c = matrix.lift(self._curvatures(w)).reshape(self.tasks, -1)
        s = matrix.lift(self.s[: c.shape[1]])
        if self.loss.pivots(self.float_y) is None:
            return _by_task([matrix.gram(s * each) for each in c])
        # diag(c) − c·cᵀ is the sum of c_k·c_l·(e_k − e_l)², in which nothing cancels.
        size = matrix.entries.shape[1]
        total = np.zeros((self.tasks, size, self.tasks, size), c.dtype)
        for k, j in combinations(range(self.tasks), 2):
            gram = matrix.gram(s * c[k] * c[j])
            total[k, :, j] = total[j, :, k] = -gram
            total[k, :, k] += gram
            total[j, :, j] += gram
        return total.reshape(self.tasks * size, -1)


class KinkedLoss:
    """A piecewise-linear or Euclidean loss, whose weights are taken into its rows."""

    def __init__(self, regression: Regression, lift: Any) -> None:
        s, y, self.sides = _weights(regression, lift), regression.y, regression.loss.slopes()
        self.scales = lift(lift(regression.gain) * (s if self.sides else np.sqrt(s)))
        self.y = np.ravel(self.scales * lift(y).T)
        whole = Partition(np.arange(len(self.y)), np.array([len(self.y)]))
        self.slopes: Slopes = (
            Box(*lift(np.array(self.sides))) if self.sides else Spheres(whole, lift(np.ones(1)))
        )

    def value(self, z: Any) -> float:
        r = floats(z - self.y)
        return float(np.where(r < 0, *self.sides) @ r if self.sides else np.hypot.reduce(abs(r)))

    def curvature(self, z: Any) -> float:
        return 0.0

    def argument(self, z: Any, centre: Any, stiffness: float) -> tuple[Any, float]:
        return centre + stiffness * (z - self.y), stiffness

    def slope(self, w: Any) -> Any:
        return self.slopes.project(w)

    def excess(self, z: Any, w: Any) -> float:
        return self.value(z) - float(self.slope(w) @ (z - self.y))

    def hessian(self, w: Any, matrix: Doubles) -> Any:
        diagonal, parts = self.slopes.jacobian(w)
        by_task = matrix.lift(diagonal).reshape(-1, len(self.scales))
        total = _by_task([matrix.gram(each) for each in by_task])
        for _, factor, u in parts:
            image = matrix.correlate(matrix.lift(u))
            total -= np.outer(matrix.lift(factor) * image, image)
        return total


def _by_task(grams: list[Any]) -> Any:
    if len(grams) == 1:
        return grams[0]
    total = np.zeros((len(grams), len(grams[0])) * 2, grams[0].dtype)
    for k, gram in enumerate(grams):
        total[k, :, k] = gram
    return total.reshape(len(grams) * len(grams[0]), -1)


def loss_term(regression: Regression, lift: Any) -> SmoothLoss | KinkedLoss:
    return (SmoothLoss if regression.loss.smooth else KinkedLoss)(regression, lift)


def penalty_slopes(regression: Regression, lift: Any) -> Slopes:
    """The correlations that `α·penalty` allows."""
    penalty: Any = regression.penalty
    alpha = lift(regression.alpha)
    if not penalty.separable and regression.alpha.value:
        return Permutahedron(lift(alpha * lift(penalty.sequence)), penalty.positive)
    limits = lift(alpha * lift(penalty.weights or penalty.factors))
    if regression.alpha.value and not penalty.entrywise:
        return Spheres(whole_rows(penalty.blocks, penalty.shape), limits, penalty.positive)
    limits = np.resize(penalty.by_column(limits), np.prod(penalty.shape))
    return Box(-np.inf if penalty.positive else -limits, limits)
