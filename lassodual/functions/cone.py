"""The cone of a norm, whose conjugate is the indicator of the opposite cone of the dual norm."""

from dataclasses import dataclass

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Indices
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
