"""Adding a constant, which the conjugate subtracts."""

from dataclasses import dataclass
from typing import Any

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import ZERO, Array, Constant, scalar
from lassodual.functions.base import Function, negated, require


@dataclass(frozen=True, eq=False)
class AddConstant(Function):
    """`f(v) + amount`."""

    inner: Function
    amount: Any

    def __post_init__(self) -> None:
        require(self.inner, Function, "inner")
        self._set(amount=scalar(self.amount, "amount"))

    @property
    def size(self) -> int | None:
        return self.inner.size

    def formula(self, ops: Algebra, v: Value) -> Value:
        return self.inner.formula(ops, v) + ops.constant(self.amount)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, v)

    def conjugate(self) -> Function:
        return AddConstant(self.inner.conjugate(), negated(self.amount))

    def subgradient(self, v: Array) -> Array:
        return self.inner.subgradient(v)

    def clip(self, v: Array) -> Array:
        return self.inner.clip(v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, 1.0, ZERO
