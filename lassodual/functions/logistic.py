"""The logistic loss, and its conjugate: the negative entropy of coin flips."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.functions.base import Function
from lassodual.functions.box import Box

PROBABILITIES = Box(0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Logistic(Function):
    """`Σ log(1 + exp v_i)`. For labels of ±1, the loss is `Stretch(Logistic(), -labels)`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.softplus(v))

    def conjugate(self) -> Function:
        return BinaryEntropy()

    def subgradient(self, v: Array) -> Array:
        return np.exp(-np.logaddexp(0.0, -v))


@dataclass(frozen=True, eq=False)
class BinaryEntropy(Function):
    """`Σ v_i·log v_i + (1 − v_i)·log(1 − v_i)` where `0 ≤ v ≤ 1`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.xlogx(v) + ops.xlogx(ops.constant(1.0) - v))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return PROBABILITIES.domain(ops, v)

    def conjugate(self) -> Function:
        return Logistic()

    def subgradient(self, v: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(v) - np.log1p(-v)

    def clip(self, v: Array) -> Array:
        return PROBABILITIES.clip(v)
