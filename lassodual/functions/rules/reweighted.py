"""A weight for each term of a function that is a sum over its entries."""

from dataclasses import dataclass, replace
from typing import Any

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import ZERO, Array, Constant
from lassodual.functions.base import Function
from lassodual.functions.clipping import clip_through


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

    def inner(self, a: Value, b: Value) -> Value:
        return self.sum(self.ops.multiply(a, b))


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
        return clip_through(self, v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, 1 / self.weights.value if self.divided else 1.0, ZERO


def reweighted(inner: Function, weights: Constant | None) -> Function:
    return inner if weights is None else Reweighted(inner, weights)
