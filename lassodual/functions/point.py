"""A single point, whose support function is linear."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, vector
from lassodual.functions.base import Function, Indicator


@dataclass(frozen=True, eq=False)
class Point(Indicator):
    """0 where `v = at`. The default is the origin, of any length."""

    at: Any = None

    def __post_init__(self) -> None:
        if self.at is not None:
            self._set(at=vector(self.at, "at"))

    @property
    def size(self) -> int | None:
        return None if self.at is None else len(self.at.value)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(v, "==", ops.constant(self.at or 0.0))]

    def conjugate(self) -> Function:
        return Zero() if self.at is None else Linear(self.at)

    def clip(self, v: Array) -> Array:
        return np.zeros_like(v) if self.at is None else np.array(self.at.value)


@dataclass(frozen=True, eq=False)
class Zero(Indicator):
    """0 everywhere."""

    def conjugate(self) -> Function:
        return Point()


@dataclass(frozen=True, eq=False)
class Linear(Function):
    """`⟨slope, v⟩`."""

    slope: Any

    def __post_init__(self) -> None:
        self._set(slope=vector(self.slope, "slope"))

    @property
    def size(self) -> int:
        return len(self.slope.value)

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.inner(ops.constant(self.slope), v)

    def conjugate(self) -> Function:
        return Point(self.slope)

    def subgradient(self, v: Array) -> Array:
        return np.array(self.slope.value)
