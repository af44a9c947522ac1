"""The sum of the largest entries, which is the support function of a capped simplex."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function, Indicator, positive
from lassodual.functions.logistic import PROBABILITIES


@dataclass(frozen=True, eq=False)
class _OfCount(Function):
    count: Any

    def __post_init__(self) -> None:
        self._set(count=positive(self.count, "count"))

    def _point(self, v: Any) -> Array:
        point = super()._point(v)
        if len(point) < self.count.value:
            raise InputError(f"count is {self.count.value:g}, but v has {len(point)} entries.")
        return point


class SumLargest(_OfCount):
    """The sum of the `count` largest entries. A fraction of `count` takes that much of the next."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum_largest(v, self.count)

    def conjugate(self) -> Function:
        return CappedSimplex(self.count)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(np.clip(self.count.value - np.argsort(np.argsort(-v)), 0.0, 1.0))


class CappedSimplex(_OfCount, Indicator):
    """0 where `0 ≤ v ≤ 1` and `Σ v_i = count`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        total = Condition(ops.sum(v), "==", ops.constant(self.count))
        return [*PROBABILITIES.domain(ops, v), total]

    def conjugate(self) -> Function:
        return SumLargest(self.count)

    def clip(self, v: Array) -> Array:
        """Entries are multiples of the last place of `count`, so that their sum is exact."""
        grid = np.spacing(max(self.count.value, 1.0))
        point = np.round(PROBABILITIES.clip(v) / grid) * grid
        for i in np.argsort(np.abs(point - 0.5)):
            point[i] = np.clip(point[i] + (self.count.value - point.sum()), 0.0, 1.0)
            if point.sum() == self.count.value:
                break
        return np.asarray(point)
