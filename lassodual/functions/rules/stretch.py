"""Rescaling each entry of the argument, which the conjugate undoes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import ZERO, Array, Constant, constant, vector
from lassodual.errors import InputError
from lassodual.functions.base import Function, require
from lassodual.functions.clipping import clip_through


@dataclass(frozen=True, eq=False)
class Stretch(Function):
    """`f(by∘v)`, or `f(v/by)` with `inverse`. `by` is a number or a vector, with no zeros."""

    inner: Function
    by: Any
    inverse: bool = False

    def __post_init__(self) -> None:
        require(self.inner, Function, "inner")
        by = constant(self.by, "stretch")
        if np.ndim(by.value):
            by = vector(by, "stretch", self.inner.size, "entry of the function's argument")
        if not by.signs and not np.all(by.value):
            raise InputError("A stretch must have no zeros. Write class labels as −1 and 1.")
        self._set(by=by)

    @property
    def size(self) -> int | None:
        return len(self.by.value) if np.ndim(self.by.value) else self.inner.size

    def _stretched(self, ops: Algebra, v: Value) -> Value:
        by = ops.constant(self.by)
        # Signs are their own reciprocals, and a product is the plainer way to write them.
        return ops.divide(v, by) if self.inverse and not self.by.signs else ops.multiply(by, v)

    def formula(self, ops: Algebra, v: Value) -> Value:
        return self.inner.formula(ops, self._stretched(ops, v))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.inner.domain(ops, self._stretched(ops, v))

    def conjugate(self) -> Function:
        return Stretch(self.inner.conjugate(), self.by, not self.inverse)

    def subgradient(self, v: Array) -> Array:
        slope = self.inner.subgradient(self._stretched(Floats(), v))
        return np.asarray(self._stretched(Floats(), slope))

    def clip(self, v: Array) -> Array:
        return clip_through(self, v)

    def layer(self) -> tuple[Function, Any, Constant]:
        return self.inner, self._stretched(Floats(), 1.0), ZERO
