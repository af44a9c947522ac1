"""The squared hinge loss of support vector machines."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function
from lassodual.functions.rules.reweighted import reweighted
from lassodual.functions.rules.stretch import Stretch
from lassodual.losses.base import Expansion, Loss, for_each_entry, stacked
from lassodual.losses.responses import Response, draw_two_classes, two_classes


@dataclass(frozen=True, eq=False)
class _OfMargins(Function):
    """`Σ (1 − v_i)₊²`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum_squares(ops.pos(ops.constant(1.0) - v))

    def conjugate(self) -> Function:
        return _Conjugate()

    def subgradient(self, v: Array) -> Array:
        return -2 * np.maximum(1 - v, 0.0)


@dataclass(frozen=True, eq=False)
class _Conjugate(Function):
    """`Σ v_i + ¼v_i²` where `v ≤ 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(v) + ops.sum_squares(v) / 4

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(v, "<=", ops.constant(0.0))]

    def conjugate(self) -> Function:
        return _OfMargins()

    def subgradient(self, v: Array) -> Array:
        return 1 + v / 2

    def clip(self, v: Array) -> Array:
        return np.minimum(v, 0.0)


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """`(1 − t·z)₊²`, where `t` is 1 for the label that sorts last and −1 for the other."""

    name: ClassVar = "squared_hinge"
    curvature: ClassVar = 2.0

    def response(self, y: Any) -> Response:
        return two_classes(y, self.name)

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        signs = Constant(2 * stacked(y).value - 1, "stretch")
        return Stretch(reweighted(_OfMargins(), for_each_entry(s, y)), signs)

    def expansion(self, z: Array, y: Array) -> Expansion:
        signs = 2 * y - 1
        short = np.maximum(1 - signs * z, 0.0)
        return short * short, -2 * signs * short, np.where(short > 0, 2.0, 0.0)

    def draw(self, rng: Generator, signal: Array) -> Array:
        return draw_two_classes(rng, signal)
