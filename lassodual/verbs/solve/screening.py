"""`screen`: the columns that are proved to be zero in every solution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.certify import screening
from lassodual.data.inputs import Array, Indices
from lassodual.model import Model, require_model
from lassodual.results import Result
from lassodual.verbs.solve.solving import bounds, checked_point


@dataclass(frozen=True, repr=False, eq=False)
class Screening(Result):
    """The columns in `zero` are zero in every solution. `p*` lies within `radius` of `centre`."""

    zero: Indices
    kept: Indices
    centre: Array
    radius: float
    lower: float
    upper: float


def screen(model: Model, x: Any, p: Any = None, intercept: Any = None) -> Screening:
    """Safe screening from any pair. `p` is first made feasible; by default it comes from `x`."""
    lasso = require_model(model).require_lasso("screen")
    with np.errstate(all="ignore"):
        x, intercept, p = checked_point(model, x, p, intercept)
        pair = bounds(model, x, p, intercept)
        zero, centre, radius = screening.proved_zero(lasso, x, intercept, pair.p, pair.upper)
    kept = np.flatnonzero(~zero)
    return Screening(np.flatnonzero(zero), kept, centre, radius, pair.lower, pair.upper)
