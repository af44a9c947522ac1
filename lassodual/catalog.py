"""The usual models, by name."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual import losses, penalties
from lassodual.data.inputs import Array, Constant, flag, scalar, vector
from lassodual.data.labels import aligned, row_labels
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.lasso_data import centred
from lassodual.losses.base import Loss
from lassodual.model import Model, as_model, penalty_parameter
from lassodual.penalties.base import Penalty
from lassodual.structure import Regression

# Looking these up by name would take a twentieth of a small solve.
_LASSO = losses.named("squared"), penalties.named("l1")


def _weights(weights: Any, penalty: Penalty) -> Constant:
    """One for each block. Infinity is allowed, and holds its block at zero."""
    if not penalty.separable:
        raise InputError(f"The {penalty.name} penalty takes no weights. Its sequence weighs it.")
    entries = weights if hasattr(weights, "dtype") else np.array(weights, dtype=object)
    infinite = np.asarray(entries == math.inf)
    finite = np.where(infinite, 0, entries) if infinite.any() else weights
    found = vector(finite, "weights", penalty.count, penalty.block, nonnegative=True)
    if not infinite.any():
        return found
    values, exact = (
        each if each is None else np.where(infinite.ravel(), math.inf, each)
        for each in (found.value, found.exact)
    )
    return replace(found, value=values, exact=exact)


def _first_point(loss: Loss, y: Array, intercept: bool) -> Array | None:
    """`p` at `x = 0`. The pass that checks `A` also yields `Aᵀp`, where solvers start."""
    if y.ndim > 1:
        return None
    p = y if loss.quadratic else -loss.derivatives(np.zeros(1), y)[0]
    if intercept and len(y):
        with np.errstate(all="ignore"):
            return centred(p, np.ones(len(y)))[1]
    return p


def regression(
    A: Any,
    y: Any,
    alpha: Any,
    loss: Any = "squared",
    penalty: Any = "l1",
    *,
    weights: Any = None,
    l2: Any = 0.0,
    positive: bool = False,
    intercept: bool = False,
    sample_weight: Any = None,
) -> Model:
    """`Σ s_i·loss(z_i, y_i) + α·penalty(x) + ½·l2·‖x‖²`, with `z = Ax + b`.

    `loss` and `penalty` are names, or come from `lassodual.losses` and `lassodual.penalties`.
    The keywords are those of `lasso`. Where `y` has a column for each task, or for the multinomial
    loss, `x` is a matrix and `b` a vector.
    """
    loss = losses.named("squared" if loss is None else loss)
    penalty = penalties.named("l1" if penalty is None else penalty)
    strength = penalty_parameter(alpha)
    ridge = scalar(0.0 if l2 is None else l2, "l2", nonnegative=True)
    names = row_labels(A)
    response, labels = loss.response(aligned(y, names, "y", "row"))
    if np.shape(response.value)[1:] in ((), (1,), (0,)) and penalty.name != "multitask":
        response = vector(response, "y")
    intercept = intercept is not None and flag(intercept, "intercept")
    matrix = design(A, _first_point(loss, response.value, intercept))
    rows, cols = matrix.shape
    if len(response.value) != rows or not response.value.size:
        raise InputError(
            f"The shapes do not match: y must have {rows} entries, one for each row of A, "
            f"but has {len(response.value)}."
        )
    positive = positive is not None and flag(positive, "positive")
    penalty = penalty.fitted((cols, *response.value.shape[1:]), positive)
    if weights is not None:
        if penalty.block == Penalty.block:
            weights = aligned(weights, matrix.names, "weights", "column")
        penalty = replace(penalty, weights=_weights(weights, penalty))
    if sample_weight is not None:
        sample_weight = aligned(sample_weight, names, "sample_weight", "row")
        sample_weight = vector(sample_weight, "sample_weight", rows, "row of A", nonnegative=True)
        if not sample_weight.value.any():
            raise InputError("sample_weight is zero for every row. Give some row a weight.")
    parts = matrix, loss, response, penalty, strength, ridge, intercept, sample_weight
    return as_model(Regression(*parts, labels=labels))


def _of_one_task(model: Model) -> Model:
    if model.tasks is not None:
        raise InputError(
            f"y must be a vector, but has shape {model.y.shape}. Pass one column, or use "
            "regression with penalty='multitask'."
        )
    return model


def lasso(
    A: Any,
    y: Any,
    alpha: Any,
    *,
    weights: Any = None,
    l2: Any = 0.0,
    positive: bool = False,
    intercept: bool = False,
    sample_weight: Any = None,
) -> Model:
    """`½‖Ax − y‖² + α‖x‖₁`.

    `weights` multiply α for each coefficient, and 0 leaves one unpenalised. `l2` adds
    `½·l2·‖x‖²`, `positive` asks for `x ≥ 0`, and `intercept` adds an unpenalised constant to the
    fit. With `sample_weight` the loss is `½ Σ s_i·(Ax − y)_i²`, not rescaled.
    """
    keywords = {"weights": weights, "positive": positive, "intercept": intercept, "l2": l2}
    return _of_one_task(regression(A, y, alpha, *_LASSO, sample_weight=sample_weight, **keywords))


def sqrt_lasso(
    A: Any,
    y: Any,
    alpha: Any,
    *,
    weights: Any = None,
    positive: bool = False,
    intercept: bool = False,
) -> Model:
    """`‖Ax − y‖₂ + α‖x‖₁`. The keywords are those of `lasso`."""
    keywords = {"weights": weights, "positive": positive, "intercept": intercept}
    return _of_one_task(regression(A, y, alpha, "sqrt", **keywords))


def power_lasso(
    A: Any,
    y: Any,
    alpha: Any,
    power: int,
    *,
    weights: Any = None,
    positive: bool = False,
    intercept: bool = False,
) -> Model:
    """`‖Ax − y‖₂^power + α‖x‖₁`, for power 1 or 2, with no ½."""
    if scalar(power, "power").value not in (1, 2):
        raise InputError(f"power must be 1 or 2, but is {power!r}.")
    build = sqrt_lasso if power == 1 else lasso
    model = build(A, y, alpha, weights=weights, positive=positive, intercept=intercept)
    return (
        model if power == 1 else as_model(replace(model.require_regression(""), gain=Constant(2.0)))
    )
