"""The sorted ℓ1 norm of SLOPE, and its dual."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats, sorted_prox
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant, vector
from lassodual.errors import InputError
from lassodual.functions.l1 import L1
from lassodual.functions.norm import Norm, Shrinking


def falling(sequence: Any) -> Constant:
    """A checked sequence `λ`, which starts above zero and never rises."""
    checked = vector(sequence, "sequence", nonnegative=True)
    values = checked.value if checked.exact is None else checked.exact
    if (rises := np.flatnonzero(np.diff(values) > 0)).size:
        j = rises[0]
        raise InputError(
            f"sequence must not rise, but sequence[{j + 1}] is {checked.value[j + 1]:g}, after "
            f"{checked.value[j]:g}. Sort it downward."
        )
    if not checked.value.any():
        raise InputError("sequence must start above zero. For no penalty, use alpha = 0.")
    return replace(checked, name="sequence", labels=None)


@dataclass(frozen=True, eq=False)
class _Sorted(Norm):
    """With `positive` the norm is +∞ unless `v ≥ 0`, and its dual takes `v₊`."""

    sequence: Any
    positive: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.sequence, Constant) and self.sequence.name == "sequence"):
            self._set(sequence=falling(self.sequence))

    @property
    def size(self) -> int:
        return len(self.sequence.value)

    def _sizes(self, ops: Algebra, v: Value) -> Value:
        return ops.pos(v) if self.positive else ops.abs(v)


class SortedL1(_Sorted, Shrinking):
    """`Σ λ_j·|v|_(j)`, with both sorted downward."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sorted_sum(ops.abs(v), self.sequence)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return L1(positive=self.positive).domain(ops, v)

    def dual(self) -> Norm:
        return DualSortedL1(self.sequence, self.positive)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(np.sign(v) * self.sequence.value[np.argsort(np.argsort(-np.abs(v)))])

    def clip(self, v: Array) -> Array:
        return L1(positive=self.positive).clip(v)

    def prox(self, v: Array, step: float) -> Array:
        return np.sign(v) * sorted_prox(self._sizes(Floats(), v), step * self.sequence.value)

    def squared_excess(self, ops: Algebra, v: Value, radius: Value) -> Value:
        return ops.sorted_excess(self._sizes(ops, v), self.sequence, radius)


class DualSortedL1(_Sorted):
    """`max_k (|v|_(1) + … + |v|_(k))/(λ_1 + … + λ_k)`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sorted_ratio(self._sizes(ops, v), self.sequence)

    def dual(self) -> Norm:
        return SortedL1(self.sequence, self.positive)

    def clip_within(self, v: Array, radius: Constant) -> Array:
        return np.where(self.positive & (v < 0), v, super().clip_within(v, radius))

    def subgradient(self, v: Array) -> Array:
        sizes, limits = self._sizes(Floats(), v), np.cumsum(self.sequence.value)
        order = np.argsort(-sizes)
        last = np.argmax(np.cumsum(sizes[order]) / limits)
        return np.asarray(np.sign(v) * (sizes > 0) * (np.argsort(order) <= last) / limits[last])
