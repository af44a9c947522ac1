"""The hinge loss of support vector machines, and its conjugate."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.functions.base import Function
from lassodual.functions.box import Box

SLOPES = Box(-1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Hinge(Function):
    """`Σ max(1 − v_i, 0)`. For labels of ±1, the loss is `Stretch(Hinge(), labels)`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.pos(ops.constant(1.0) - v))

    def conjugate(self) -> Function:
        return HingeConjugate()

    def subgradient(self, v: Array) -> Array:
        return np.where(v < 1, -1.0, 0.0)


@dataclass(frozen=True, eq=False)
class HingeConjugate(Function):
    """`Σ v_i` where `−1 ≤ v ≤ 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(v)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return SLOPES.domain(ops, v)

    def conjugate(self) -> Function:
        return Hinge()

    def subgradient(self, v: Array) -> Array:
        return np.ones_like(v)

    def clip(self, v: Array) -> Array:
        return SLOPES.clip(v)
