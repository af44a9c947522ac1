"""The group norm of the group Lasso, and its dual."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import partition
from lassodual.data.inputs import Array, Constant, Indices, vector
from lassodual.functions.clipping import shrinkage
from lassodual.functions.l1 import L1, LInf
from lassodual.functions.norm import Norm, Shrinking


@dataclass(frozen=True, eq=False)
class _Grouped(Norm):
    """`groups` holds sizes or lists of indices, and `weights` one number for each group.

    With `positive` the norm is +∞ unless `v ≥ 0`, and its dual counts negative entries as zero.
    """

    groups: Any
    weights: Any = None
    positive: bool = False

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

    def _counted(self, ops: Algebra, v: Value) -> Value:
        """The part of `v` that the dual norm sees."""
        return ops.pos(v) if self.positive else v

    def _lengths(self, ops: Algebra, v: Value) -> Value:
        return ops.group_norms(self._counted(ops, v), self.groups)

    def _spread(self, v: Array, slopes: Any) -> Array:
        """The chain rule: each group's unit vector, times its slope."""
        lengths = self._lengths(Floats(), v)
        scales = slopes / np.where(lengths > 0, lengths, 1.0)
        return np.asarray(self._counted(Floats(), v) * scales[self.groups.labels])


class GroupNorm(_Grouped, Shrinking):
    """`Σ w_g·‖v_g‖₂`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(self._largest.weigh(ops, ops.group_norms(v, self.groups)))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return L1(positive=self.positive).domain(ops, v)

    def dual(self) -> Norm:
        return DualGroupNorm(self.groups, self.weights, self.positive)

    def subgradient(self, v: Array) -> Array:
        return self._spread(v, self._largest.factors)

    def clip(self, v: Array) -> Array:
        return np.asarray(self._counted(Floats(), v))

    def prox(self, v: Array, step: float) -> Array:
        return self._spread(v, L1(self.weights).prox(self._lengths(Floats(), v), step))

    def squared_excess(self, ops: Algebra, v: Value, radius: Value) -> Value:
        return L1(self.weights, positive=True).squared_excess(ops, self._lengths(ops, v), radius)


class DualGroupNorm(_Grouped):
    """`max ‖v_g‖₂/w_g`, and +∞ unless `v_g = 0` wherever `w_g = 0`."""

    @property
    def _unweighted(self) -> Indices:
        if self.weights is None:
            return np.arange(0)
        return np.flatnonzero(self.weights.value[self.groups.labels] == 0)

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.max(self._largest.unweigh(ops, self._lengths(ops, v)))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        if not (entries := self._unweighted).size:
            return []
        return [Condition(ops.take(v, entries), "<=" if self.positive else "==", ops.constant(0.0))]

    def within(self, ops: Algebra, v: Value, radius: Value) -> list[Condition]:
        if self._unweighted.size:
            return super().within(ops, v, radius)
        return [Condition(self._lengths(ops, v), "<=", self._largest.weigh(ops, radius))]

    def dual(self) -> Norm:
        return GroupNorm(self.groups, self.weights, self.positive)

    def subgradient(self, v: Array) -> Array:
        return self._spread(v, self._largest.subgradient(self._lengths(Floats(), v)))

    def clip(self, v: Array) -> Array:
        v, entries = v.copy(), self._unweighted
        v[entries] -= self._counted(Floats(), v[entries])
        return v

    def clip_within(self, v: Array, radius: Constant) -> Array:
        radii = radius.value * self._largest.factors
        shares = shrinkage(self._lengths(Floats(), v), radii, self.groups.sizes)
        return np.where(self.positive & (v < 0), v, v * shares[self.groups.labels])
