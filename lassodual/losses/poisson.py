"""The Poisson loss, for counts."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from lassodual.arithmetic.floats import Floats
from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function
from lassodual.functions.exp import Exp
from lassodual.functions.poisson import PoissonDeviance
from lassodual.functions.rules.reweighted import reweighted
from lassodual.losses.base import Expansion, Loss, Reading, compilable, for_each_entry, stacked
from lassodual.losses.responses import Response, numeric, standardised
from lassodual.losses.spelling import Spelling


@dataclass(frozen=True)
class Poisson(Loss):
    """`exp z − y·z − y + y·log y`, which is half the deviance."""

    name: ClassVar = "poisson"

    def response(self, y: Any) -> Response:
        return numeric(y, nonnegative=True)

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        return reweighted(PoissonDeviance(stacked(y)), for_each_entry(s, y))

    @compilable
    def expansion(self, z: Array, y: Array) -> Expansion:
        means, none = np.exp(z), y == 0
        excess = z - np.log(y + none)
        return np.where(none, means, y * (np.expm1(excess) - excess)), means - y, means

    def greatest_curvature(self, p: Array, y: Array, s: Any, gap: float) -> float:
        """The curvature is the mean, and the gap is at least `s·(√μ − √μ*)²` in each row."""
        return (math.sqrt(np.max(s * y + np.abs(p))) + math.sqrt(gap)) ** 2

    def receding(self, y: Array) -> Array:
        return np.where(y > 0, 0.0, -1.0)

    def draw(self, rng: Generator, signal: Array) -> Array:
        return np.asarray(rng.poisson(np.exp(0.5 + standardised(signal).clip(-4, 4))), dtype=float)

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        size = math.prod(shape)
        if np.any(spelling.stretch != 1) or spelling.centres(size).value.any():
            return None
        if type(spelling.base) is PoissonDeviance and spelling.tilt is None:
            return Reading(cls(), spelling.base.y, spelling)
        if not spelling.has(Exp) or not ((y := 0.0 - spelling.slopes(size)) >= 0).all():
            return None
        constants = (spelling.weights.value if spelling.weights else 1.0) * (y - Floats().xlogx(y))
        return Reading(cls(), Constant(y, "y"), spelling.plus(constants.sum()))
