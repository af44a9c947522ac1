"""The ℓ1 penalty with a ridge term, and its smooth conjugate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.l1 import L1


@dataclass(frozen=True, eq=False)
class _Penalties(Function):
    alpha: Any
    l2: Any
    norm: L1 = L1()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        alpha = scalar(self.alpha, "alpha", nonnegative=True)
        self._set(alpha=alpha, l2=scalar(self.l2, "l2", nonnegative=True))
        if not isinstance(self.norm, L1):
            raise InputError(f"An elastic net's norm must be an L1, but is {self.norm!r}.")
        if not self.l2.value:
            raise InputError("An elastic net needs l2 > 0. For l2 = 0, use Scale(alpha, L1()).")

    @property
    def size(self) -> int | None:
        return self.norm.size


class ElasticNet(_Penalties):
    """`α‖v‖₁ + ½·l2·‖v‖²`, where `norm` may have weights and a sign constraint."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        ridge = ops.multiply(ops.constant(self.l2), ops.sum_squares(v)) / 2
        return ops.multiply(ops.constant(self.alpha), self.norm.formula(ops, v)) + ridge

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.norm.domain(ops, v)

    def conjugate(self) -> Function:
        return SquaredExcess(self.alpha, self.l2, self.norm)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.alpha.value * self.norm.subgradient(v) + self.l2.value * v)

    def clip(self, v: Array) -> Array:
        return self.norm.clip(v)


class SquaredExcess(_Penalties):
    """`‖(|v| − α·w)₊‖² / (2·l2)`: the dual's hard constraint, turned into a smooth penalty."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        size = v if self.norm.positive else ops.abs(v)
        excess = ops.pos(size - self.norm.weigh(ops, ops.constant(self.alpha)))
        return ops.divide(ops.sum_squares(excess), ops.constant(self.l2)) / 2

    def conjugate(self) -> Function:
        return ElasticNet(self.alpha, self.l2, self.norm)

    def subgradient(self, v: Array) -> Array:
        size = v if self.norm.positive else np.abs(v)
        excess = np.maximum(size - self.alpha.value * self.norm.factors, 0.0)
        return np.asarray(np.sign(v) * excess / self.l2.value)
