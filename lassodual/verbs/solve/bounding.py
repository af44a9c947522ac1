"""`bounds` and `screen`: what any points prove."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.certify.bounds import BITS, DualBound, dual_bound, objective, trivial_bound
from lassodual.certify.screening import screened
from lassodual.data.inputs import Array, Indices
from lassodual.model import Model, require_model
from lassodual.results import Result
from lassodual.solvers.point import Point
from lassodual.verbs.solve.points import checked_point
from lassodual.verbs.solve.solving import AFFORDABLE, AIM, effort


@dataclass(frozen=True, repr=False, eq=False)
class Bounds(Result):
    """`lower ≤ optimum ≤ upper`, with the dual point that gave `lower`."""

    lower: float
    upper: float
    p: Array


@dataclass(frozen=True, repr=False, eq=False)
class Screening(Result):
    """The columns in `zero` are zero in every solution. `p*` lies within `radius` of `centre`."""

    zero: Indices
    kept: Indices
    centre: Array
    radius: float
    lower: float
    upper: float


def _proved(model: Model, point: Point) -> tuple[DualBound, float]:
    """In floats, and again in balls where floats prove nothing or little."""
    (low, upper), dual = objective(model, *point[:2]), dual_bound(model, point.p)
    if effort(model, point.x) <= AFFORDABLE:
        if not upper - low <= AIM * abs(low) < math.inf:
            upper = min(upper, objective(model, *point[:2], BITS).high)
        if not model.regression or dual.lower <= trivial_bound(model).lower:
            dual = max(dual, dual_bound(model, point.p, BITS), key=lambda each: each.lower)
    return dual, upper


def bounds(model: Model, x: Any, p: Any = None, intercept: Any = None) -> Bounds:
    """Proved bounds from any points. `p` is first made feasible; by default it comes from `x`."""
    with np.errstate(all="ignore"):
        dual, upper = _proved(model, checked_point(model, x, p, intercept))
    return Bounds(dual.lower, upper, dual.p)


def screen(model: Model, x: Any, p: Any = None, intercept: Any = None) -> Screening:
    """Safe screening from any pair. `p` is first made feasible; by default it comes from `x`."""
    require_model(model).require_regression("screen")
    with np.errstate(all="ignore"):
        point = checked_point(model, x, p, intercept)
        dual, upper = _proved(model, point)
        kept, region = screened(model, point.x, point.intercept, dual, upper)
    zero = np.setdiff1d(np.arange(model.shape[1]), kept)
    return Screening(zero, kept, *region, dual.lower, upper)
