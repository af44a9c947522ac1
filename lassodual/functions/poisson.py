"""Half the Poisson deviance, as a function of the log of the mean, and its conjugate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, vector
from lassodual.functions.base import Function
from lassodual.functions.clipping import rounded


@dataclass(frozen=True, eq=False)
class _OfCounts(Function):
    y: Any

    def __post_init__(self) -> None:
        self._set(y=vector(self.y, "y", nonnegative=True))

    @property
    def size(self) -> int:
        return len(self.y.value)


class PoissonDeviance(_OfCounts):
    """`Σ exp v_i − y_i·v_i − y_i + y_i·log y_i`, which is never negative."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        y = ops.constant(self.y)
        return ops.sum(ops.exp(v) - ops.multiply(y, v) - y + ops.xlogx(y))

    def conjugate(self) -> Function:
        return PoissonConjugate(self.y)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(Floats().exp(v) - self.y.value)


class PoissonConjugate(_OfCounts):
    """`Σ (y_i + v_i)·log(y_i + v_i) − v_i − y_i·log y_i` where `v ≥ −y`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        y = ops.constant(self.y)
        return ops.sum(ops.xlogx(y + v) - v - ops.xlogx(y))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(-ops.constant(self.y), "<=", v)]

    def conjugate(self) -> Function:
        return PoissonDeviance(self.y)

    def subgradient(self, v: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.log(self.y.value + v))

    def clip(self, v: Array) -> Array:
        return np.asarray(np.maximum(v, -rounded(self.y, -np.inf)))
