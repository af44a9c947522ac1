"""Half the square of any norm."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function, require
from lassodual.functions.norm import Norm
from lassodual.functions.rules.scale import Scale


@dataclass(frozen=True, eq=False)
class Squared(Function):
    """`½‖v‖²`, whose conjugate is `½‖u‖_*²`."""

    norm: Norm

    def __post_init__(self) -> None:
        require(self.norm, Norm, "norm")

    @property
    def size(self) -> int | None:
        return self.norm.size

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.square(self.norm.formula(ops, v)) / 2

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.norm.domain(ops, v)

    def conjugate(self) -> Function:
        return Squared(self.norm.dual())

    def scaled_conjugate(self, factor: Constant) -> Function | None:
        return Scale(1 / factor.fractions(), self.conjugate()) if factor.value else None

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.norm.formula(Floats(), v) * self.norm.subgradient(v))

    def clip(self, v: Array) -> Array:
        return self.norm.clip(v)
