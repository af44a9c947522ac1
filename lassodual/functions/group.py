"""The group norm of the group Lasso, and its dual."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import partition
from lassodual.data.inputs import Array, Constant, Indices, vector
from lassodual.functions.clipping import shrinkage
from lassodual.functions.l1 import LInf
from lassodual.functions.norm import Norm


@dataclass(frozen=True, eq=False)
class _Grouped(Norm):
    """`groups` holds sizes or lists of indices, and `weights` one number for each group."""

    groups: Any
    weights: Any = None

    def __post_init__(self) -> None:
        self._set(groups=partition(self.groups, "groups"))
        if self.weights is not None:
            count = len(self.groups.sizes)
            self._set(weights=vector(self.weights, "weights", count, "group", nonnegative=True))

    @property
    def size(self) -> int:
        return len(self.groups.order)

    @property
    def _largest(self) -> LInf:
        """The dual norm, as a function of the groups' lengths."""
        return LInf(self.weights)

    def _spread(self, v: Array, slopes: Any) -> Array:
        """The chain rule: each group's unit vector, times its slope."""
        lengths = Floats().group_norms(v, self.groups)
        return np.asarray(v * (slopes / np.where(lengths > 0, lengths, 1.0))[self.groups.labels])


class GroupNorm(_Grouped):
    """`Σ w_g·‖v_g‖₂`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(self._largest.weigh(ops, ops.group_norms(v, self.groups)))

    def dual(self) -> Norm:
        return DualGroupNorm(self.groups, self.weights)

    def subgradient(self, v: Array) -> Array:
        return self._spread(v, self._largest.factors)


class DualGroupNorm(_Grouped):
    """`max ‖v_g‖₂/w_g`, and +∞ unless `v_g = 0` wherever `w_g = 0`."""

    @property
    def _unweighted(self) -> Indices:
        if self.weights is None:
            return np.arange(0)
        return np.flatnonzero(self.weights.value[self.groups.labels] == 0)

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.max(self._largest.unweigh(ops, ops.group_norms(v, self.groups)))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        entries = self._unweighted
        return [Condition(ops.take(v, entries), "==", ops.constant(0.0))] if entries.size else []

    def within(self, ops: Algebra, v: Value, radius: Value) -> list[Condition]:
        if self._unweighted.size:
            return super().within(ops, v, radius)
        return [Condition(ops.group_norms(v, self.groups), "<=", self._largest.weigh(ops, radius))]

    def dual(self) -> Norm:
        return GroupNorm(self.groups, self.weights)

    def subgradient(self, v: Array) -> Array:
        return self._spread(v, self._largest.subgradient(Floats().group_norms(v, self.groups)))

    def clip(self, v: Array) -> Array:
        v = v.copy()
        v[self._unweighted] = 0.0
        return v

    def clip_within(self, v: Array, radius: Constant) -> Array:
        lengths, radii = Floats().group_norms(v, self.groups), radius.value * self._largest.factors
        return np.asarray(v * shrinkage(lengths, radii, self.groups.sizes)[self.groups.labels])
