"""Cones. The conjugate of the indicator of one is the indicator of its polar cone."""

from dataclasses import dataclass, replace

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Constant, Indices
from lassodual.functions.base import Function, Indicator
from lassodual.functions.norm import Norm


@dataclass(frozen=True, eq=False)
class Cone(Indicator):
    """0 where each block `(t, u)` has `‖u‖ ≤ sign·t`. With several blocks the norm is ℓ2."""

    norm: Norm
    sizes: Indices
    sign: int = 1

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        heads = np.cumsum(self.sizes) - self.sizes
        tails = np.delete(np.arange(self.size), heads)
        t, u = ops.take(v, heads), ops.take(v, tails)
        t = t if self.sign == 1 else -t
        if len(heads) == 1:
            return self.norm.within(ops, u, ops.sum(t))
        groups = Partition(np.arange(len(tails)), self.sizes - 1)
        return [Condition(ops.group_norms(u, groups), "<=", t)]

    def conjugate(self) -> Function:
        return Cone(self.norm.dual(), self.sizes, -self.sign)


@dataclass(frozen=True, eq=False)
class ExponentialCone(Indicator):
    """0 where each block `(x, y, z)` has `y·exp(x/y) ≤ z`, or a limit of that.

    The `polar` cone holds `(x, y, z)` where this one holds `(y − x, x, −z)`.
    """

    count: int
    polar: bool = False

    @property
    def size(self) -> int:
        return 3 * self.count

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        x, y, z = (ops.take(v, np.arange(first, self.size, 3)) for first in range(3))
        x, y, z = (y - x, x, -z) if self.polar else (x, y, z)
        return [Condition(ops.xlog_ratio(y, z), "<=", -x)]

    def conjugate(self) -> Function:
        return replace(self, polar=not self.polar)


@dataclass(frozen=True, eq=False)
class PowerCone(Indicator):
    """0 where each of `count` blocks `(h, u)` has `‖u‖₂ ≤ Π h_i^w_i`, with `tail` entries in `u`.

    The weights `w` sum to 1. The `polar` cone has `−h/w` in place of `h`.
    """

    weights: Constant
    tail: int
    count: int
    polar: bool = False

    @property
    def size(self) -> int:
        return self.count * (len(self.weights.value) + self.tail)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        blocks, w = np.arange(self.size).reshape(self.count, -1), self.weights.value
        h = ops.take(v, blocks[:, : len(w)].ravel(order="F"))
        if self.polar:
            h = ops.divide(-h, ops.constant(Constant(np.repeat(w, self.count), "weights")))
        u = ops.take(v, blocks[:, len(w) :].ravel())
        groups = Partition(np.arange(self.count * self.tail), np.full(self.count, self.tail))
        lengths = ops.abs(u) if self.tail == 1 else ops.group_norms(u, groups)
        return [Condition(lengths, "<=", ops.geo_mean(h, self.weights))]

    def conjugate(self) -> Function:
        return replace(self, polar=not self.polar)
