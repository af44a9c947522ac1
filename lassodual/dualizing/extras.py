"""Two functions that only users' own problems call for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, Constant, Indices
from lassodual.algebra.primitives import Algebra, Condition, Value
from lassodual.algebra.structures import Partition
from lassodual.functions import Function, Indicator, Norm


@dataclass(frozen=True, eq=False)
class Cone(Indicator):
    """0 where each block `(t, u)` has `‖u‖ ≤ sign·t`. With several blocks the norm is ℓ2."""

    norm: Norm
    sizes: Indices
    sign: int = 1

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        heads = np.cumsum(self.sizes) - self.sizes
        tails = np.delete(np.arange(self.size), heads)
        t, u = ops.take(v, heads), ops.take(v, tails)
        t = t if self.sign == 1 else -t
        if len(heads) == 1:
            return self.norm.within(ops, u, ops.sum(t))
        groups = Partition(np.arange(len(tails)), self.sizes - 1)
        return [Condition(ops.group_norms(u, groups), "<=", t)]

    def conjugate(self) -> Function:
        return Cone(self.norm.dual(), self.sizes, -self.sign)


@dataclass(frozen=True)
class _WeightedSums:
    """An interpreter whose sums are weighted."""

    ops: Algebra
    weights: Value

    def __getattr__(self, primitive: str) -> Any:
        return getattr(self.ops, primitive)

    def sum(self, v: Value) -> Value:
        return self.ops.inner(self.weights, v)

    def sum_squares(self, v: Value) -> Value:
        return self.sum(self.ops.square(v))


@dataclass(frozen=True, eq=False)
class Reweighted(Function):
    """`Σ w_i·h(v_i)` for `inner = Σ h(v_i)` and `w > 0`; if `divided`, `Σ w_i·h(v_i/w_i)`."""

    inner: Function
    weights: Constant
    divided: bool = False

    @property
    def size(self) -> int:
        return len(self.weights.value)

    def _argument(self, ops: Algebra, v: Value) -> Value:
        return ops.divide(v, ops.constant(self.weights)) if self.divided else v

    def formula(self, ops: Algebra, v: Value) -> Value:
        weighted: Any = _WeightedSums(ops, ops.constant(self.weights))
        return self.inner.formula(weighted, self._argument(ops, v))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, self._argument(ops, v))

    def conjugate(self) -> Function:
        return replace(self, inner=self.inner.conjugate(), divided=not self.divided)

    def subgradient(self, v: Array) -> Array:
        w = self.weights.value
        return self.inner.subgradient(v / w) if self.divided else w * self.inner.subgradient(v)

    def clip(self, v: Array) -> Array:
        w = self.weights.value if self.divided else 1.0
        return np.asarray(w * self.inner.clip(v / w))
