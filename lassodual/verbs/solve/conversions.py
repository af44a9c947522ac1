"""The largest useful penalty, and the same solution under another loss."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lassodual.data.inputs import ONE, ZERO, Array, Constant
from lassodual.errors import InputError
from lassodual.model import Model, as_model, penalty_parameter, require_model
from lassodual.results import Result
from lassodual.solvers.quadratic.columns import Columns
from lassodual.verbs.solve.solving import solve

FORMS = ("squared", "power2", "sqrt")


def alpha_max(model: Model) -> float:
    """The α from which every penalised coefficient may be zero, to rounding.

    It is `‖Aᵀy‖∞`, over `‖y‖₂` for the square-root loss. An intercept and unpenalised columns are
    fitted first, and their residual takes the place of `y`.
    """
    lasso = require_model(model).require_lasso("alpha_max")
    weights, source = lasso.factors, Columns(lasso)
    p = source.weigh(source.target)
    if not weights.all():
        p = solve(as_model(replace(lasso.take(np.flatnonzero(weights == 0)), sqrt=False))).p
    if lasso.sqrt and p.any():
        p = p / np.abs(p).max()
        p = p / np.linalg.norm(p)
    v = lasso.design.correlate(p)
    if source.unit is not None:
        # What rounding leaves of `1ᵀp` would be multiplied by each column's mean.
        ones = source.weigh(source.unit)
        v = v - lasso.design.correlate(ones) * (math.fsum(p) / ones.sum())
    v = v[weights > 0]
    return float(np.max((v if lasso.positive else np.abs(v)) / weights[weights > 0], initial=0.0))


@dataclass(frozen=True, repr=False, eq=False)
class Conversion(Result):
    """A `model` with the same solution `x`, and its dual solution and value, by formula."""

    form: str
    alpha: float
    value: float
    x: Array
    p: Array
    model: Model = field(repr=False)


def convert(model: Model, form: str) -> Conversion:
    """The problem with the same solution under the loss "squared", "power2" or "sqrt".

    All three have `p` along the residual `u`: `p = u`, `2u` or `u/‖u‖`. The penalty scales with it.
    """
    lasso = require_model(model).require_lasso("convert")
    if form not in FORMS:
        raise InputError(f"form must be one of {', '.join(FORMS)}, but is {form!r}.")
    if lasso.l2.value or lasso.sample_weight:
        raise InputError("convert takes neither l2 nor sample weights: not every form has them.")
    found = solve(model)
    sigma = float(np.linalg.norm(lasso.y.value - model.A @ found.x - found.intercept))
    interpolates = sigma <= 2.0**-40 * np.linalg.norm(lasso.y.value)
    if interpolates and lasso.sqrt != (form == "sqrt"):
        raise InputError(
            "The fit interpolates y, so the residual gives no scale between the square-root and "
            "squared losses. Use a larger alpha."
        )
    gain = Constant(2.0) if form == "power2" else ONE
    per_residual = 1 / (sigma or 1.0)
    ratio = per_residual if form == "sqrt" else gain.value
    ratio /= per_residual if lasso.sqrt else lasso.gain.value
    alpha = ratio * lasso.alpha.value
    other = replace(lasso, sqrt=form == "sqrt", gain=gain, l2=ZERO, alpha=penalty_parameter(alpha))
    converted = as_model(other)
    value = converted.value(found.x, found.intercept)
    return Conversion(form, alpha, value, found.x, ratio * found.p, converted)
