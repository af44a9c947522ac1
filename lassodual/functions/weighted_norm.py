"""Any norm, with a weight for each entry."""

from dataclasses import dataclass

import numpy as np

from lassodual.data.inputs import constant
from lassodual.errors import InputError
from lassodual.functions.base import Function, require
from lassodual.functions.norm import Norm
from lassodual.functions.rules.stretch import Stretch


@dataclass(frozen=True, eq=False)
class WeightedNorm(Stretch, Norm):
    """`‖by∘v‖`, whose dual is `‖u/by‖_*`."""

    inner: Norm

    def __post_init__(self) -> None:
        require(self.inner, Norm, "inner")
        self._set(by=constant(self.by, "weights", nonnegative=True))
        if not np.all(self.by.value):
            raise InputError("These weights must be above zero. L1 and GroupNorm take zeros.")
        super().__post_init__()

    def dual(self) -> Norm:
        return WeightedNorm(self.inner.dual(), self.by, not self.inverse)

    def conjugate(self) -> Function:
        return Norm.conjugate(self)
