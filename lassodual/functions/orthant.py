"""The orthant, whose support function is the indicator of the opposite orthant."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function, Indicator


@dataclass(frozen=True, eq=False)
class Orthant(Indicator):
    """0 where `v ≥ 0`, or with `sign=-1` where `v ≤ 0`."""

    sign: int = 1

    def __post_init__(self) -> None:
        if self.sign not in (1, -1):
            raise InputError(f"sign must be 1 or -1, but is {self.sign!r}.")

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        zero = ops.constant(0.0)
        return [Condition(zero, "<=", v) if self.sign == 1 else Condition(v, "<=", zero)]

    def conjugate(self) -> Function:
        return Orthant(-self.sign)

    def clip(self, v: Array) -> Array:
        return np.where(self.sign * v < 0, 0.0, v)
