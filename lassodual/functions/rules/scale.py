"""A multiple of a function."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import ZERO, Array, Constant, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function, require
from lassodual.functions.clipping import clip_through


@dataclass(frozen=True, eq=False)
class _Multiple(Function):
    factor: Any
    inner: Function

    def __post_init__(self) -> None:
        require(self.inner, Function, "inner")
        self._set(factor=scalar(self.factor, "factor", nonnegative=True))

    @property
    def size(self) -> int | None:
        return self.inner.size


class Scale(_Multiple):
    """`factor·f(v)`, on the domain of `f`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.multiply(ops.constant(self.factor), self.inner.formula(ops, v))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, v)

    def conjugate(self) -> Function:
        simpler = self.inner.scaled_conjugate(self.factor)
        return simpler or Perspective(self.factor, self.inner.conjugate())

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.factor.value * self.inner.subgradient(v))

    def clip(self, v: Array) -> Array:
        return self.inner.clip(v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, 1.0, ZERO

    def scaled_conjugate(self, factor: Constant) -> Function:
        return times(factor, self).conjugate()


class Perspective(_Multiple):
    """`factor·f(v/factor)`, the conjugate of `factor·f*`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.factor.value:
            raise InputError("Only a norm may be scaled by zero. Leave the term out instead.")

    def formula(self, ops: Algebra, v: Value) -> Value:
        factor = ops.constant(self.factor)
        return ops.multiply(factor, self.inner.formula(ops, ops.divide(v, factor)))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, ops.divide(v, ops.constant(self.factor)))

    def conjugate(self) -> Function:
        return Scale(self.factor, self.inner.conjugate())

    def subgradient(self, v: Array) -> Array:
        return self.inner.subgradient(v / self.factor.value)

    def clip(self, v: Array) -> Array:
        return clip_through(self, v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, 1 / self.factor.value, ZERO


def times(factor: Any, f: Function) -> Scale:
    """`factor·f`, with one exact factor where `f` is a multiple already."""
    scaled = Scale(factor, f)
    if type(f) is not Scale:
        return scaled
    return Scale(scaled.factor.fractions() * f.factor.fractions(), f.inner)
