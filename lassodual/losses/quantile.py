"""The quantile loss."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from lassodual.data.inputs import Array, Constant, scalar
from lassodual.errors import InputError
from lassodual.functions import quantile
from lassodual.functions.base import Function
from lassodual.functions.l1 import L1
from lassodual.functions.rules.reweighted import reweighted
from lassodual.functions.rules.shift import Shift
from lassodual.functions.rules.stretch import Stretch
from lassodual.losses.base import Expansion, Loss, Reading, for_each_entry, stacked
from lassodual.losses.spelling import Spelling

MINUS = Constant(-1.0, "stretch")


@dataclass(frozen=True)
class Quantile(Loss):
    """`max(τ·r, (τ − 1)·r)`, for `r = y − z`."""

    tau: Any = 0.5
    name: ClassVar = "quantile"
    degree: ClassVar = 1
    smooth: ClassVar = False

    def __post_init__(self) -> None:
        vars(self).update(tau=scalar(self.tau, "tau"))
        if not 0 < self.tau.value < 1:
            raise InputError(f"tau must be above 0 and below 1, but is {self.tau.value:g}.")

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        of_residual = reweighted(quantile.Quantile(self.tau), for_each_entry(s, y))
        return Shift(Stretch(of_residual, MINUS), stacked(y))

    def expansion(self, z: Array, y: Array) -> Expansion:
        slopes = np.clip(np.sign(r := z - y), *self.slopes())
        return slopes * r, slopes, np.zeros_like(z)

    def slopes(self) -> tuple[float, float]:
        return -self.tau.value, 1 - self.tau.value

    def allowance(self, z: Array, y: Array, error: Array, s: Any) -> float:
        return float(np.sum(s * error))

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        size, stretch = math.prod(shape), spelling.stretch
        if spelling.has(L1):
            tau, factors = 0.5, 2 * np.abs(stretch)
        elif type(spelling.base) is quantile.Quantile and not np.ptp(np.sign(stretch)):
            level = spelling.base.tau.value
            tau, factors = level if np.all(stretch < 0) else 1 - level, np.abs(stretch)
        else:
            return None
        # The level is read in floats.
        found = replace(spelling.weighed(factors, size), rounded=True)
        # A tilt in proportion to the weights moves the level, as in ½|r| + (τ − ½)·r.
        slopes = found.slopes(size)
        if np.ptp(slopes) > 2.0**-48 or not 0 < (tau := tau - float(slopes[0])) < 1:
            return None
        y = spelling.centres(size)
        return Reading(
            cls(tau), y, found if found.tilt is None else found.plus(found.tilt @ y.value)
        )
