"""Shifting the argument and tilting the graph, which are conjugate to each other."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import ZERO, Array, Constant, vector
from lassodual.functions.base import Function, require
from lassodual.functions.clipping import clip_through
from lassodual.functions.rules.scale import Scale


@dataclass(frozen=True, eq=False)
class _ByVector(Function):
    inner: Function
    by: Any
    symbol: ClassVar[str]

    def __post_init__(self) -> None:
        require(self.inner, Function, "inner")
        self._set(
            by=vector(self.by, self.symbol, self.inner.size, "entry of the function's argument")
        )

    @property
    def size(self) -> int | None:
        return len(self.by.value)


class Shift(_ByVector):
    """`f(v − by)`."""

    symbol = "y"

    def formula(self, ops: Algebra, v: Value) -> Value:
        return self.inner.formula(ops, v - ops.constant(self.by))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, v - ops.constant(self.by))

    def conjugate(self) -> Function:
        return Tilt(self.inner.conjugate(), self.by)

    def subgradient(self, v: Array) -> Array:
        return self.inner.subgradient(v - self.by.value)

    def clip(self, v: Array) -> Array:
        return clip_through(self, v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, 1.0, self.by

    def scaled_conjugate(self, factor: Constant) -> Function:
        return Tilt(Scale(factor, self.inner).conjugate(), self.by)


class Tilt(_ByVector):
    """`f(v) + ⟨by, v⟩`."""

    symbol = "slope"

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.inner(ops.constant(self.by), v) + self.inner.formula(ops, v)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, v)

    def conjugate(self) -> Function:
        return Shift(self.inner.conjugate(), self.by)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.inner.subgradient(v) + self.by.value)

    def clip(self, v: Array) -> Array:
        return self.inner.clip(v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, 1.0, ZERO
