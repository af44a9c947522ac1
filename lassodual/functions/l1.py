"""The weighted ℓ1 and ℓ∞ norms, each the other's dual."""

import math
from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant
from lassodual.functions.clipping import product_below
from lassodual.functions.norm import Norm, Shrinking
from lassodual.functions.weighted import Weighted


@dataclass(frozen=True, eq=False)
class L1(Weighted, Shrinking):
    """`Σ w_i·|v_i|`. With `positive`, +∞ unless `v ≥ 0`."""

    positive: bool = False

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.norm(self.weigh(ops, v), 1)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(ops.constant(0.0), "<=", v)] if self.positive else []

    def dual(self) -> Norm:
        return LInf(self.weights, self.positive)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.factors * np.sign(v))

    def clip(self, v: Array) -> Array:
        return np.maximum(v, 0.0) if self.positive else v

    def prox(self, v: Array, step: float) -> Array:
        excess = np.maximum((v if self.positive else np.abs(v)) - step * self.factors, 0.0)
        return np.asarray(np.sign(v) * excess)

    def squared_excess(self, ops: Algebra, v: Value, radius: Value) -> Value:
        size = v if self.positive else ops.abs(v)
        return ops.sum_squares(ops.pos(size - self.weigh(ops, radius)))


@dataclass(frozen=True, eq=False)
class LInf(Weighted, Norm):
    """`max |v_i|/w_i`. With `one_sided`, negative entries count as zero."""

    one_sided: bool = False

    def formula(self, ops: Algebra, v: Value) -> Value:
        ratios = self.unweigh(ops, v)
        return ops.max(ops.pos(ratios)) if self.one_sided else ops.norm(ratios, math.inf)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.unweighted_vanish(ops, v, self.one_sided)

    def within(self, ops: Algebra, v: Value, radius: Value) -> list[Condition]:
        return [Condition(v, "<=" if self.one_sided else "abs<=", self.weigh(ops, radius))]

    def dual(self) -> Norm:
        return L1(self.weights, self.one_sided)

    def subgradient(self, v: Array) -> Array:
        ratios = (np.maximum(v, 0.0) if self.one_sided else v) * self.reciprocals
        largest = np.arange(len(v)) == np.abs(ratios).argmax()
        return np.asarray(largest * np.sign(ratios) * self.reciprocals)

    def clip(self, v: Array) -> Array:
        return self._cut(v, np.where(self.factors > 0, np.inf, 0.0))

    def clip_within(self, v: Array, radius: Constant) -> Array:
        return self._cut(v, product_below(radius, self.weights))

    def _cut(self, v: Array, bound: Array) -> Array:
        return np.clip(v, -np.inf if self.one_sided else -bound, bound)
