"""The usual models, by name."""

from typing import Any

from lassodual.data.design import design
from lassodual.data.inputs import Constant, flag, scalar, vector
from lassodual.errors import InputError
from lassodual.family import ONE, Lasso
from lassodual.model import Model, penalty_parameter

LOSSES = ("squared", "sqrt")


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
    return _build(A, y, alpha, weights, positive, intercept, l2=l2, sample_weight=sample_weight)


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
    return _build(A, y, alpha, weights, positive, intercept, sqrt=True)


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
    gain = ONE if power == 1 else Constant(2.0)
    return _build(A, y, alpha, weights, positive, intercept, sqrt=power == 1, gain=gain)


def require_loss(loss: str) -> str:
    if loss not in LOSSES:
        raise InputError(f"loss must be 'squared' or 'sqrt', but is {loss!r}.")
    return loss


def by_loss(loss: str, A: Any, y: Any, alpha: Any, **keywords: Any) -> Model:
    """`lasso` for the loss named "squared", and `sqrt_lasso` for "sqrt"."""
    if require_loss(loss) == "squared":
        return lasso(A, y, alpha, **keywords)
    if extra := sorted(keywords.keys() & {"l2", "sample_weight"}):
        raise InputError(f"The square-root loss takes no {extra[0]}. Use the squared loss.")
    return sqrt_lasso(A, y, alpha, **keywords)


def _require_same_order(labels: Any, data: Any, name: str) -> None:
    """Refuse pandas data that could be matched to A by label or by position, with two results."""
    theirs = getattr(data, "index", None)
    if hasattr(labels, "equals") and hasattr(theirs, "equals"):  # noqa: SIM102
        if not labels.equals(theirs) and set(labels) == set(theirs):  # type: ignore[arg-type]
            raise InputError(
                f"{name} has the labels of A in another order. Reindex it to match A, "
                "or pass its values to match by position."
            )


def _build(
    A: Any,
    y: Any,
    alpha: Any,
    weights: Any,
    positive: bool,
    intercept: bool,
    *,
    sqrt: bool = False,
    l2: Any = 0.0,
    sample_weight: Any = None,
    gain: Constant = ONE,
) -> Model:
    penalty, ridge = penalty_parameter(alpha), scalar(l2, "l2", nonnegative=True)
    response = vector(y, "y")
    matrix = design(A, response.value)
    rows, cols = matrix.shape
    if matrix.names is not None:
        _require_same_order(getattr(A, "index", None), y, "y")
        _require_same_order(getattr(A, "index", None), sample_weight, "sample_weight")
        _require_same_order(getattr(A, "columns", None), weights, "weights")
    if weights is not None:
        weights = vector(weights, "weights", cols, "column of A", nonnegative=True)
    if sample_weight is not None:
        sample_weight = vector(sample_weight, "sample_weight", rows, "row of A", nonnegative=True)
        if not sample_weight.value.any():
            raise InputError("sample_weight is zero for every row. Give some row a weight.")
    f, g = Lasso(
        matrix,
        vector(response, "y", rows, "row of A"),
        penalty,
        sqrt=sqrt,
        weights=weights,
        l2=ridge,
        positive=flag(positive, "positive"),
        sample_weight=sample_weight,
        gain=gain,
    ).functions()
    return Model(f, matrix, g, intercept)
