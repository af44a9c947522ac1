"""Huber's loss, and its conjugate: a parabola cut off at ±δ."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.functions.base import Function, positive
from lassodual.functions.clipping import rounded


@dataclass(frozen=True, eq=False)
class _WithThreshold(Function):
    delta: Any = 1.0

    def __post_init__(self) -> None:
        self._set(delta=positive(self.delta, "delta"))


class Huber(_WithThreshold):
    """`Σ h(v_i)`, where `h(t)` is `½t²` up to `|t| = δ` and `δ|t| − ½δ²` beyond."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.huber(v, self.delta))

    def conjugate(self) -> Function:
        return HuberConjugate(self.delta)

    def subgradient(self, v: Array) -> Array:
        return self.conjugate().clip(v)


class HuberConjugate(_WithThreshold):
    """`½‖v‖²` where `‖v‖∞ ≤ δ`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum_squares(v) / 2

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(v, "abs<=", ops.constant(self.delta))]

    def conjugate(self) -> Function:
        return Huber(self.delta)

    def subgradient(self, v: Array) -> Array:
        return v.copy()

    def clip(self, v: Array) -> Array:
        bound = rounded(self.delta, -np.inf)
        return np.clip(v, -bound, bound)
