"""The squared loss."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function
from lassodual.functions.rules.shift import Shift
from lassodual.functions.squared_norm import SquaredNorm
from lassodual.losses.base import Expansion, Loss, Reading, compilable, for_each_entry, stacked
from lassodual.losses.spelling import Spelling


@dataclass(frozen=True)
class Squared(Loss):
    """`½(z − y)²`."""

    name: ClassVar = "squared"
    degree: ClassVar = 2
    curvature: ClassVar = 1.0
    quadratic: ClassVar = True

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        return Shift(SquaredNorm(for_each_entry(s, y)), stacked(y))

    function = weighted

    @compilable
    def expansion(self, z: Array, y: Array) -> Expansion:
        r = z - y
        return r * r / 2, r, np.ones_like(r, float)

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        if not spelling.has(SquaredNorm):
            return None
        size = math.prod(shape)
        found, y = spelling.weighed(np.square(spelling.stretch), size), spelling.centres(size)
        if found.tilt is None:
            return Reading(cls(), y, found)
        # Completing the square turns a tilt into a shift.
        slopes = found.slopes(size)
        found = found.plus(found.tilt @ (y.value - slopes / 2))
        return Reading(cls(), Constant(y.value - slopes, "y"), found)
