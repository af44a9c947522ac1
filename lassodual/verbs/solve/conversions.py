"""The same solution under another loss."""

from dataclasses import dataclass, field, replace

import numpy as np

from lassodual.data.inputs import ONE, ZERO, Array, Constant
from lassodual.errors import InputError
from lassodual.model import Model, as_model, penalty_parameter, require_model
from lassodual.results import Result
from lassodual.verbs.solve.solving import solve

FORMS = ("squared", "power2", "sqrt")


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
