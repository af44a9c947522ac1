"""A norm with a ridge term, and its smooth conjugate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.l1 import L1
from lassodual.functions.norm import Shrinking


@dataclass(frozen=True, eq=False)
class _Penalties(Function):
    alpha: Any
    l2: Any
    norm: Shrinking = L1()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        alpha = scalar(self.alpha, "alpha", nonnegative=True)
        self._set(alpha=alpha, l2=scalar(self.l2, "l2", nonnegative=True))
        if not isinstance(self.norm, Shrinking):
            raise InputError(
                "An elastic net's norm must be an L1, a GroupNorm or a SortedL1, "
                f"but is {self.norm!r}."
            )
        if not self.l2.value:
            raise InputError("An elastic net needs l2 > 0. For l2 = 0, use Scale(alpha, L1()).")

    @property
    def size(self) -> int | None:
        return self.norm.size


class ElasticNet(_Penalties):
    """`α·norm(v) + ½·l2·‖v‖²`."""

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
    """`‖(|v| − α·w)₊‖² / (2·l2)` for ℓ1: the dual's hard constraint, as a smooth penalty."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        excess = self.norm.squared_excess(ops, v, ops.constant(self.alpha))
        return ops.divide(excess, ops.constant(self.l2)) / 2

    def conjugate(self) -> Function:
        return ElasticNet(self.alpha, self.l2, self.norm)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.norm.prox(v, self.alpha.value) / self.l2.value)
