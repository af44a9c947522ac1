"""Half the squared Euclidean norm, with weights."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.rules.scale import Scale
from lassodual.functions.weighted import Weighted


@dataclass(frozen=True, eq=False)
class SquaredNorm(Weighted):
    """`½ Σ w_i·v_i²`."""

    def __post_init__(self) -> None:
        if isinstance(self.weights, Function):
            raise InputError(
                "SquaredNorm takes weights. For half a norm's square, use Squared(norm)."
            )
        super().__post_init__()

    def formula(self, ops: Algebra, v: Value) -> Value:
        if self.weights is None:
            return ops.sum_squares(v) / 2
        return ops.inner(ops.constant(self.weights), ops.square(v)) / 2

    def conjugate(self) -> Function:
        return self if self.weights is None else DualSquaredNorm(self.weights)

    def scaled_conjugate(self, factor: Constant) -> Function | None:
        if not factor.value:
            return None
        return Scale(scalar(1 / factor.fractions(), "factor"), self.conjugate())

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.factors * v)


@dataclass(frozen=True, eq=False)
class DualSquaredNorm(Weighted):
    """`½ Σ v_i²/w_i`, and +∞ unless `v_i = 0` wherever `w_i = 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(self.unweigh(ops, ops.square(v))) / 2

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.unweighted_vanish(ops, v)

    def conjugate(self) -> Function:
        return SquaredNorm(self.weights)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.reciprocals * v)

    def clip(self, v: Array) -> Array:
        return np.where(self.factors > 0, v, 0.0)
