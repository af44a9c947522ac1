"""The multinomial loss, for any number of classes."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from lassodual.data.inputs import Array, Constant, Indices, constant
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.log_sum_exp import LogSumExp
from lassodual.functions.rules.shift import Tilt
from lassodual.losses.base import Expansion, Loss, Reading, for_each_entry, stacked
from lassodual.losses.responses import Response, classes, listed, standardised
from lassodual.losses.spelling import Spelling
from lassodual.memory import require

DRAWN_CLASSES = 3


@dataclass(frozen=True)
class Multinomial(Loss):
    """`log Σ_k exp z_k − z_y`. As numbers, `y` has a column of 0s and 1s for each class."""

    name: ClassVar = "multinomial"
    curvature: ClassVar = 0.5

    def response(self, y: Any) -> Response:
        labels, places = classes(y)
        if places.size != len(places):
            raise InputError(f"y must hold one label for each row, but has shape {places.shape}.")
        if len(labels) < 2:
            raise InputError(
                f"The multinomial loss takes two labels or more, but y has only {listed(labels)}."
            )
        require(8 * len(places) * len(labels), f"A response with {len(labels)} classes")
        return Response(constant(places.reshape(-1, 1) == np.arange(len(labels)), "y"), labels)

    def weighted(self, y: Constant, s: Constant | None) -> Function:
        entries, labels = for_each_entry(s, y), stacked(y).value
        slope = -labels * (1.0 if entries is None else entries.value)
        exact = None if entries is None or entries.exact is None else -entries.exact * (labels > 0)
        return Tilt(LogSumExp(y.value.shape, s), Constant(slope, "slope", exact))

    def expansion(self, z: Array, y: Array) -> Expansion:
        margins = z - (z * y).sum(axis=1, keepdims=True)
        peaks = margins.max(axis=1, keepdims=True)
        odds = np.exp(margins - peaks)
        # Summing the other classes keeps the digits of a chance near 1.
        others = odds * (1 - y)
        rest, total = others.sum(axis=1, keepdims=True), odds.sum(axis=1, keepdims=True)
        return peaks + np.log1p(rest + np.expm1(-peaks)), (others - y * rest) / total, odds / total

    def pivots(self, y: Array) -> Indices:
        return np.asarray(y.argmax(axis=1))

    def receding(self, y: Array) -> Array:
        return y - 1

    def draw(self, rng: Generator, signal: Array) -> Indices:
        noisy = standardised(signal).reshape(len(signal), -1)[:, 0]
        ranks = np.argsort(np.argsort(noisy + rng.logistic(0, 0.5, len(noisy))))
        return np.asarray(ranks * DRAWN_CLASSES // len(ranks))

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        base: Any = spelling.base
        if not spelling.has(LogSumExp) or base.shape != shape or spelling.weights:
            return None
        if spelling.rounded or spelling.centre or np.any(spelling.stretch != 1):
            return None
        rows = np.tile(np.arange(shape[0]), shape[1])
        found = replace(spelling, weights=base.weights and base.weights.take(rows))
        # The bounds rely on each row's tilt being exactly its weight.
        y = -found.slopes(math.prod(shape))
        if not np.isin(y, (0, 1)).all() or (y.reshape(shape, order="F").sum(axis=1) != 1).any():
            return None
        exact = base.weights is None or base.weights.exact is None
        return Reading(cls(), Constant(y + 0.0, "y"), found) if exact else None
