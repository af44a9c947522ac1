"""The logistic loss, for two classes."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from lassodual.data.inputs import Array, Constant
from lassodual.functions import logistic
from lassodual.functions.base import Function
from lassodual.functions.rules.reweighted import reweighted
from lassodual.functions.rules.stretch import Stretch
from lassodual.losses.base import Expansion, Loss, Reading, compilable, for_each_entry, stacked
from lassodual.losses.responses import Response, draw_two_classes, two_classes
from lassodual.losses.spelling import Spelling

# A label that was read from a tilt may be off by this much, from dividing by its weight.
LABEL_ROUNDING = 2.0**-48


@dataclass(frozen=True)
class Logistic(Loss):
    """`log(1 + exp z) − y·z`, for `y` of 0 or 1. That is `log(1 + exp ∓z)`, with no cancelling."""

    name: ClassVar = "logistic"
    curvature: ClassVar = 0.25

    def response(self, y: Any) -> Response:
        return two_classes(y, self.name)

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        signs = Constant(1 - 2 * stacked(y).value, "stretch")
        return Stretch(reweighted(logistic.Logistic(), for_each_entry(s, y)), signs)

    @compilable
    def expansion(self, z: Array, y: Array) -> Expansion:
        signs = 1 - 2 * y
        wrong, odds = signs * z, np.exp(-np.abs(z))
        values, likelier = np.maximum(wrong, 0.0) + np.log1p(odds), 1 / (1 + odds)
        other = odds * likelier
        return values, signs * np.maximum(likelier * (wrong > 0), other), other * likelier

    def receding(self, y: Array) -> Array:
        return 2 * y - 1

    def draw(self, rng: Generator, signal: Array) -> Array:
        return draw_two_classes(rng, signal)

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        size = math.prod(shape)
        if not spelling.has(logistic.Logistic) or spelling.centres(size).value.any():
            return None
        y = (spelling.stretch < 0) - spelling.slopes(size)
        labels = (y > 0.5).astype(float)
        if np.any(np.abs(spelling.stretch) != 1) or not np.abs(y - labels).max() < LABEL_ROUNDING:
            return None
        found = spelling if (y == labels).all() else replace(spelling, rounded=True)
        return Reading(cls(), Constant(labels, "y"), found)
