"""The ℓp norms, whose duals are the ℓq norms with 1/p + 1/q = 1."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Value
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.functions.l1 import L1, LInf
from lassodual.functions.norm import Norm


@dataclass(frozen=True, eq=False)
class Lp(Norm):
    """`(Σ |v_i|^order)^(1/order)`. The order is kept as a fraction, so that the dual's is exact."""

    order: Any

    def __post_init__(self) -> None:
        if not (isinstance(self.order, float) and self.order == math.inf):
            self._set(order=scalar(self.order, "order").fractions())
        if self.order < 1:
            raise InputError(f"order must be 1 or more for a norm, but is {float(self.order):g}.")

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.norm(v, self.order)

    def dual(self) -> Norm:
        if self.order == math.inf:
            return Lp(1)
        return Lp(math.inf if self.order == 1 else self.order / (self.order - 1))

    def subgradient(self, v: Array) -> Array:
        if self.order in (1, math.inf):
            return (L1() if self.order == 1 else LInf()).subgradient(v)
        # Normalising last keeps the dual norm at 1 even where a high power magnifies rounding.
        direction = np.sign(v) * (np.abs(v) / (np.abs(v).max() or 1.0)) ** float(self.order - 1)
        return direction / (self.dual().formula(Floats(), direction) or 1.0)
