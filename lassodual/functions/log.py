"""The logarithmic barrier, and its conjugate: the same barrier, reflected."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.functions.base import Function


def above_zero(v: Array) -> Array:
    """For a function that is infinite at zero. Entries that are outside are mirrored inside."""
    return np.where(v != 0, np.abs(v), (np.abs(v).max() or 1.0) * 2.0**-20)


@dataclass(frozen=True, eq=False)
class NegativeLog(Function):
    """`−Σ log v_i` where `v > 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return -ops.sum(ops.ln(v))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(ops.constant(0.0), "<=", v)]

    def conjugate(self) -> Function:
        return NegativeLogConjugate()

    def subgradient(self, v: Array) -> Array:
        with np.errstate(divide="ignore"):
            return -1 / v

    def clip(self, v: Array) -> Array:
        return above_zero(v)


@dataclass(frozen=True, eq=False)
class NegativeLogConjugate(Function):
    """`−Σ 1 + log(−v_i)` where `v < 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return -ops.sum(ops.constant(1.0) + ops.ln(-v))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(v, "<=", ops.constant(0.0))]

    def conjugate(self) -> Function:
        return NegativeLog()

    def subgradient(self, v: Array) -> Array:
        return NegativeLog().subgradient(v)

    def clip(self, v: Array) -> Array:
        return -above_zero(-v)
