"""The square-root loss."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function
from lassodual.functions.l2 import L2
from lassodual.functions.rules.shift import Shift
from lassodual.functions.weighted_l2 import WeightedL2
from lassodual.losses.base import Expansion, Loss, Reading, for_each_entry, stacked
from lassodual.losses.spelling import Spelling
from lassodual.losses.squared import Squared


@dataclass(frozen=True)
class SquareRoot(Loss):
    """`√(Σ s_i·(z_i − y_i)²)`. Its values and derivatives are those of half the square of that."""

    name: ClassVar = "sqrt"
    degree: ClassVar = 1
    smooth: ClassVar = False
    euclidean: ClassVar = True

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        return Shift(L2() if s is None else WeightedL2(for_each_entry(s, y)), stacked(y))

    function = weighted

    def expansion(self, z: Array, y: Array) -> Expansion:
        return Squared().expansion(z, y)

    def allowance(self, z: Array, y: Array, error: Array, s: Any) -> float:
        return float(Floats().norm(np.sqrt(s) * error, 2))

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        if not spelling.has(L2) or spelling.tilt is not None:
            return None
        size = math.prod(shape)
        found = spelling.weighed(np.square(spelling.stretch), size)
        return Reading(cls(), spelling.centres(size), found)
