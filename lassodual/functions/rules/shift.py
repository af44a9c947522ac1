"""Shifting the argument and tilting the graph, which are conjugate to each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, vector
from lassodual.algebra.primitives import Algebra, Condition, Value
from lassodual.functions.base import Function


@dataclass(frozen=True, eq=False)
class _ByVector(Function):
    inner: Function
    by: Any

    def __post_init__(self) -> None:
        self._set(by=vector(self.by, "y", self.inner.size, "entry of the function's argument"))

    @property
    def size(self) -> int | None:
        return len(self.by.value)


class Shift(_ByVector):
    """`f(v − by)`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return self.inner.formula(ops, v - ops.constant(self.by))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, v - ops.constant(self.by))

    def conjugate(self) -> Function:
        return Tilt(self.inner.conjugate(), self.by)

    def subgradient(self, v: Array) -> Array:
        return self.inner.subgradient(v - self.by.value)


class Tilt(_ByVector):
    """`f(v) + ⟨by, v⟩`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.inner(ops.constant(self.by), v) + self.inner.formula(ops, v)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, v)

    def conjugate(self) -> Function:
        return Shift(self.inner.conjugate(), self.by)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.inner.subgradient(v) + self.by.value)
