"""The ℓ1 penalty."""

from typing import Any, ClassVar, Self

import numpy as np

from lassodual.functions import l1
from lassodual.penalties.base import Penalty, one_for_each_row


class L1(Penalty):
    """`Σ w_j·‖x_j‖₁`."""

    name: ClassVar = "l1"
    entrywise: ClassVar = True

    def _norm(self) -> l1.L1:
        weights = self.weights
        if weights is not None and len(self.shape) == 2:
            weights = weights.take(np.tile(np.arange(self.count), self.shape[1]))
        return l1.L1(weights, self.positive)

    @classmethod
    def read(cls, norm: Any, shape: tuple[int, ...]) -> Self | None:
        if type(norm) is not l1.L1:
            return None
        return cls(
            shape=shape, weights=one_for_each_row(norm.weights, shape), positive=norm.positive
        )
