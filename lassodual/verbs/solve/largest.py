"""`alpha_max`: the largest useful penalty."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual import losses
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import equalities, products
from lassodual.certify.bounds import BITS
from lassodual.data.inputs import ONE, Array
from lassodual.model import Model, as_model, require_model
from lassodual.structure import Regression
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.solve.solving import PROMISE, solve_to

# Correlations are taken again in balls where their rounding may pass this share of the largest.
ROUGH = 1e-9
# Where ties leave the dual point open, the search takes at most this many solves.
TIE_STEPS = 30


def _unpenalised_fit(model: Model, regression: Regression) -> Solution:
    free = np.flatnonzero(regression.penalty.by_column(regression.penalty.factors) == 0)
    if regression.loss.euclidean and not regression.l2.value:
        # The same fit, with a dual point that is zero where it is perfect.
        model = as_model(replace(regression, loss=losses.Squared(), gain=ONE))
    return solve_to(model.take(free) if free.size else model.without_columns(), PROMISE)


def _correlations(regression: Regression, p: Array) -> Any:
    """`Aᵀp`. What rounding leaves of `1ᵀp` would be multiplied by each column's mean."""
    design = regression.design
    v, errors = products.correlations(design, p, 0.0)
    if not regression.intercept or errors.max() <= ROUGH * np.abs(v).max() or not p.any():
        return v
    with working_precision(BITS):
        moving, exact = np.sign(regression.entry_weights), products.middles(p)
        for task in np.ndindex(p.shape[1:]):
            exact[:, *task] = equalities.in_balls(
                np.ones((len(p), 1)), exact[:, *task], np.zeros(1), moving[:, *task]
            )
        return products.product(products.entries(design).T, exact).astype(float)


def _has_ties(null: Solution) -> bool:
    """Whether more residuals are zero than the fit has coefficients, which leaves `p` open."""
    model = null.model
    r = model.y - model.A @ null.x - null.intercept
    unknowns = np.count_nonzero(null.x) + model.intercept * (model.tasks or 1)
    return bool((np.abs(r) <= ROUGH * np.abs(model.y).max()).sum() > unknowns)


def _through_ties(model: Model, regression: Regression, null: Solution, most: float) -> float:
    """Dinkelbach's method: a solution at any α shows a larger one at which it ties with zero."""
    alpha = most * 2.0**-20
    for _ in range(TIE_STEPS):
        found = solve_to(model.with_alpha(alpha), PROMISE)
        used = products.support(found.x)
        size = regression.penalty.take(used).value(found.x[used]) if used.size else 0.0
        if not size or null.value - found.value <= PROMISE * abs(null.value):
            return alpha if alpha > most * 2.0**-20 else 0.0
        alpha += (null.value - found.value) / size
    return most


def alpha_max(model: Model) -> float:
    """The α from which every penalised coefficient may be zero, to rounding.

    It is the penalty's dual norm of `Aᵀp`, at the dual point of the fit by the intercept and the
    unpenalised columns alone. For the Lasso with neither, that is `‖Aᵀy‖∞`.
    """
    regression = require_model(model).require_regression("alpha_max")
    loss, penalty, y = regression.loss, regression.penalty, regression.y.value
    with np.errstate(all="ignore"):
        p, null = regression.dual_point(np.zeros(y.shape)), None
        if regression.intercept or not penalty.factors.all() or (loss.slopes() and not y.all()):
            p = (null := _unpenalised_fit(model, regression)).p
            if loss.euclidean and not regression.l2.value and p.any():
                p = p / np.abs(p).max()
                p = p / math.sqrt(np.sum(p * p / regression.row_weights, where=p != 0))
        most = penalty.dual_norm(_correlations(regression, p))
        if null is not None and most and loss.slopes() and _has_ties(null):
            return _through_ties(model, regression, null, most)
        return most
