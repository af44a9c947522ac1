"""Huber's robust loss."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from lassodual.data.inputs import Array, Constant
from lassodual.functions import huber
from lassodual.functions.base import Function, positive
from lassodual.functions.rules.reweighted import reweighted
from lassodual.functions.rules.shift import Shift
from lassodual.losses.base import Expansion, Loss, Reading, for_each_entry, stacked
from lassodual.losses.spelling import Spelling


@dataclass(frozen=True)
class Huber(Loss):
    """`½r²` up to `|r| = δ`, and `δ|r| − ½δ²` beyond, for `r = y − z`."""

    delta: Any = 1.0
    name: ClassVar = "huber"
    degree: ClassVar = 2
    curvature: ClassVar = 1.0

    def __post_init__(self) -> None:
        vars(self).update(delta=positive(self.delta, "delta"))

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        return Shift(reweighted(huber.Huber(self.delta), for_each_entry(s, y)), stacked(y))

    def expansion(self, z: Array, y: Array) -> Expansion:
        r, delta = z - y, self.delta.value
        slopes = np.maximum(np.minimum(r, delta), -delta)
        return slopes * (r - slopes / 2), slopes, (slopes == r).astype(float)

    def in_units(self, unit: float) -> Self:
        return type(self)(self.delta.value / unit)

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        size, stretch = math.prod(shape), np.abs(np.ravel(spelling.stretch))
        if type(spelling.base) is not huber.Huber or spelling.tilt is not None or np.ptp(stretch):
            return None
        loss = cls(spelling.base.delta)
        loss = loss if stretch[0] == 1 else loss.in_units(stretch[0])
        return Reading(loss, spelling.centres(size), spelling.weighed(stretch[0] ** 2, size))
