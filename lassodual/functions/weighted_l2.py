"""The Euclidean norm with a weight for each square, and its dual."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.norm import Norm
from lassodual.functions.weighted import Weighted


@dataclass(frozen=True, eq=False)
class _Roots(Weighted, Norm):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is None or not self.weights.value.any():
            raise InputError("Some weight must be above zero. With no weights, use L2().")


class WeightedL2(_Roots):
    """`√(Σ w_i·v_i²)`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.norm(ops.multiply(ops.root(ops.constant(self.weights)), v), 2)

    def dual(self) -> Norm:
        return DualWeightedL2(self.weights)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.factors * (v / (self.formula(Floats(), v) or 1.0)))


class DualWeightedL2(_Roots):
    """`√(Σ v_i²/w_i)`, and +∞ unless `v_i = 0` wherever `w_i = 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        weights = ops.constant(self.weights)
        if not self.weights.value.all():
            kept = np.flatnonzero(self.weights.value)
            v, weights = ops.take(v, kept), ops.take(weights, kept)
        return ops.norm(ops.divide(v, ops.root(weights)), 2)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.unweighted_vanish(ops, v)

    def dual(self) -> Norm:
        return WeightedL2(self.weights)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.reciprocals * (v / (self.formula(Floats(), v) or 1.0)))

    def clip(self, v: Array) -> Array:
        return np.where(self.factors > 0, v, 0.0)
