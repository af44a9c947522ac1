"""The exponential, and its conjugate: the negative entropy."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.functions.base import Function


@dataclass(frozen=True, eq=False)
class Exp(Function):
    """`Σ exp v_i`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.exp(v))

    def conjugate(self) -> Function:
        return Entropy()

    def subgradient(self, v: Array) -> Array:
        return np.asarray(Floats().exp(v))


@dataclass(frozen=True, eq=False)
class Entropy(Function):
    """`Σ v_i·log v_i − v_i` where `v ≥ 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.xlogx(v) - v)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(ops.constant(0.0), "<=", v)]

    def conjugate(self) -> Function:
        return Exp()

    def subgradient(self, v: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(v)

    def clip(self, v: Array) -> Array:
        return np.maximum(v, 0.0)
