"""Prove that a regression has no optimum: its loss falls forever along unpenalised columns."""

from typing import Any, NamedTuple

import numpy as np

from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import equalities
from lassodual.certify.bounds import BITS
from lassodual.certify.products import product
from lassodual.data.inputs import Array
from lassodual.structure import Regression


class Margins(NamedTuple):
    """A direction `d` lowers the loss forever if `matrix @ d` is never negative, is zero where
    `level`, and is above zero in one of the `counted` rows. The others are sign constraints.

    `d` holds the free columns' coefficients and the intercept, for each task in turn.
    """

    matrix: Any
    level: Any
    counted: Any


def margins(regression: Regression, ways: Array) -> Margins:
    """`ways` is the loss's `receding`."""
    y, free = regression.y.value, regression.free
    B = equalities.columns(regression.design, free, regression.intercept)
    pivots, tasks = regression.loss.pivots(y), y.size // len(y)
    weighted = regression.entry_weights.ravel(order="F") > 0
    ways = ways.ravel(order="F").astype(int)
    signs = np.where(ways == 0, 1, ways) * weighted
    matrix = equalities.rows_times(equalities.for_each_task(B, tasks, pivots), signs)
    signed = np.tile(np.arange(B.shape[1]) < len(free) * regression.penalty.positive, tasks)
    bounds = (np.flatnonzero(signed)[:, None] == np.arange(len(signed))).astype(int)
    level = np.concatenate([(ways == 0) | ~weighted, np.zeros(len(bounds), bool)])
    counted = ~level & (np.arange(len(level)) < y.size)
    return Margins(equalities.joined([matrix, bounds], 0), level, counted)


def recedes(found: Margins, direction: Array, strict: Any) -> bool:
    """Whether a direction near this one rises in the `strict` rows, and is level in the rest."""
    if (strict & found.level).any() or not (strict & found.counted).any():
        return False
    with working_precision(BITS):
        d, flat = enclose(direction), found.matrix[np.flatnonzero(~strict)].T
        try:
            d = equalities.in_balls(flat, d, np.zeros(flat.shape[1]), np.ones(len(d)))
        except equalities.NotMet:
            return False
        rising = found.matrix[np.flatnonzero(strict)]
        return bool(np.all(product(enclose(rising) if rising.dtype == object else rising, d) > 0))
