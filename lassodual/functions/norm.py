"""Norms and their balls, which are each other's conjugates."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, Constant, scalar
from lassodual.algebra.primitives import Algebra, Condition, Value
from lassodual.functions.base import Function
from lassodual.functions.rules.scale import Scale


class Norm(Function):
    """A norm. Its subgradient at `v` is a vector that attains it over the dual unit ball."""

    @abstractmethod
    def dual(self) -> "Norm":
        """`‖u‖_* = max{⟨u, v⟩ : ‖v‖ ≤ 1}`."""

    def within(self, ops: Algebra, v: Value, radius: Value) -> list[Condition]:
        """The conditions for `‖v‖ ≤ radius`."""
        return [*self.domain(ops, v), Condition(self.formula(ops, v), "<=", radius)]

    def conjugate(self) -> Function:
        return Ball(self.dual())

    def scaled_conjugate(self, factor: Constant) -> Function:
        return Ball(self.dual(), factor)


@dataclass(frozen=True, eq=False)
class Ball(Function):
    """0 where `‖v‖ ≤ radius`, and +∞ elsewhere."""

    norm: Norm
    radius: Any = Constant(1.0)

    def __post_init__(self) -> None:
        self._set(radius=scalar(self.radius, "radius", nonnegative=True))

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.constant(0.0)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.norm.within(ops, v, ops.constant(self.radius))

    def conjugate(self) -> Function:
        return Scale(self.radius, self.norm.dual())

    def subgradient(self, v: Array) -> Array:
        return np.zeros_like(v)

    @property
    def size(self) -> int | None:
        return self.norm.size
