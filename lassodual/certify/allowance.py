"""The rounding allowance: what it may cost to round a solution to floats."""

import math
from typing import Any

import numpy as np

from lassodual.certify.products import support, term_sizes
from lassodual.data.inputs import Array
from lassodual.structure import Regression

# Each entry of the fit is taken to move by this share of its terms.
ROUNDING = 2.0**-50


def allowance(regression: Regression, x: Array, intercept: Any = 0.0) -> float:
    """With `δ` for those moves, `‖δ‖²/2` for the squared loss and `‖δ‖` for its root."""
    design, loss, y, used = regression.design, regression.loss, regression.y.value, support(x)
    with np.errstate(all="ignore"):
        sizes = term_sizes(design, x, used) + np.abs(intercept)
        # A fit with no units is resolved no better than the number 1.
        errors = ROUNDING * (sizes + (1.0 if loss.degree is None else np.abs(y)))
        cost = loss.allowance(design.apply(x, used) + intercept, y, errors, regression.row_weights)
    return cost if cost < math.inf else 0.0
