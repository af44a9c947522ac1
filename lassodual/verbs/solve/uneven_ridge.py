"""Solve a regression whose ridge term differs among the columns, on columns that even it out."""

from dataclasses import replace

import numpy as np

from lassodual.conventions import scales
from lassodual.conventions.ridge import UnevenRidge, evened
from lassodual.model import as_model
from lassodual.solvers.point import Point
from lassodual.verbs.solve.solution import Solution, certified
from lassodual.verbs.solve.solving import solve_to

# A column with no ridge term gets one of this share of the least, which changes no digit.
NEGLIGIBLE = 2.0**-60


def solve_evened(model: UnevenRidge, rtol: float) -> Solution | None:
    """The solution, if it is proved for `model` itself: rescaling rounds the columns."""
    weights = model.ridge_weights
    roots = np.sqrt(np.maximum(weights, NEGLIGIBLE * weights[weights > 0].min()))
    even = replace(evened(model.plain, roots), design=scales.divided(model.design, roots))
    ours = solve_to(as_model(even), rtol)
    x = ours.x / scales.by_row(roots, ours.x)
    found = certified(model, Point(x, ours.intercept, ours.p), ours.method)
    return found if found.within(rtol) else None
