"""A regression as JSON's types, and back, with the very same numbers."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual import catalog, choices
from lassodual.data.containers import LARGEST_EXACT_INTEGER
from lassodual.data.design import Design
from lassodual.data.inputs import Constant, scalar, vector
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.model import Model, as_model
from lassodual.structure import Regression

REQUIRED = ("A", "y", "alpha")
KEYWORDS = ("weights", "l2", "sample_weight", "positive", "intercept")
KEYS = (*REQUIRED, *KEYWORDS, "loss", "penalty", *choices.PARAMETERS)
KEYS += ("gain", "offset", "columns", "labels")
# Three digits of exponent cover float64. With nine, a short string would take hours to expand.
FRACTION = re.compile(r"\s*[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?)\s*", re.I)
# Python refuses to read integers much longer than this.
LONGEST_FRACTION = 4000


def exact_numbers(data: Any) -> Any:
    """`data` with its fraction strings and long integers as `Fraction`, so that they stay exact."""
    if isinstance(data, list):
        return data if set(map(type, data)) == {float} else [exact_numbers(item) for item in data]
    if isinstance(data, str) and len(data) <= LONGEST_FRACTION and FRACTION.fullmatch(data):
        return Fraction(data)
    return Fraction(data) if isinstance(data, int) and abs(data) > LARGEST_EXACT_INTEGER else data


def _matrix(data: Any) -> Design:
    if not isinstance(data, dict):
        return design(exact_numbers(data))
    from scipy.sparse import coo_array

    if data.keys() != {"shape", "row", "col", "data"}:
        raise InputError(f"a sparse A has the keys shape, row, col and data, but has {[*data]}.")
    entries = vector(exact_numbers(data["data"]), "A.data")
    if entries.exact is not None:
        raise InputError("a sparse A must hold floats. For exact fractions, write A as rows.")
    try:
        places = [np.array(data[key] or np.zeros(0, int)) for key in ("row", "col")]
        row, col = (place.astype(np.int64, casting="safe") for place in places)
        matrix = coo_array((entries.value, (row, col)), shape=tuple(data["shape"]))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"a sparse A needs a whole row and col, from 0 and within shape, for each entry of "
            f"data: {error}"
        ) from None
    return design(matrix)


def _with_labels(regression: Regression, labels: Any) -> Regression:
    """Where `y` numbers its classes from 0, `labels` names them."""
    own = regression.labels
    if not (isinstance(labels, list) and own == tuple(range(len(labels)))):
        raise InputError("labels must name each class, and y must then number those from 0.")
    return replace(regression, labels=tuple(labels))


def model_from(case: dict[str, Any]) -> Model:
    case = {key: value for key, value in case.items() if value is not None or key in REQUIRED}
    matrix = _matrix(case["A"])
    if (names := case.get("columns")) is not None:
        if not isinstance(names, list) or len(names) != matrix.shape[1]:
            raise InputError(f"columns must list {matrix.shape[1]} names, one for each column.")
        matrix = replace(matrix, names=tuple(map(str, names)))
    keywords = {key: exact_numbers(case[key]) for key in KEYWORDS if key in case}
    if isinstance(weights := keywords.get("weights"), list):
        keywords["weights"] = [math.inf if weight == "inf" else weight for weight in weights]
    parameters = {key: exact_numbers(case[key]) for key in choices.PARAMETERS if key in case}
    loss, penalty = case.get("loss", "squared"), case.get("penalty", "l1")
    choices.require_used(parameters, [loss], [penalty])
    parts = choices.chosen("loss", loss, parameters), choices.chosen("penalty", penalty, parameters)
    y, alpha = exact_numbers(case["y"]), exact_numbers(case["alpha"])
    regression = catalog.regression(matrix, y, alpha, *parts, **keywords).require_regression("")
    if "labels" in case:
        regression = _with_labels(regression, case["labels"])
    extras: dict[str, Any] = {
        key: scalar(exact_numbers(case[key]), key) for key in ("gain", "offset") if key in case
    }
    if "gain" in extras and extras["gain"].value <= 0:
        raise InputError("gain is a positive factor of the loss. Remove or correct it.")
    return as_model(replace(regression, **extras))


def _stored(data: Constant) -> Any:
    values = data.value if data.exact is None else np.frompyfunc(str, 1, 1)(data.exact)
    return np.asarray(values).tolist()


def _stored_matrix(matrix: Design) -> Any:
    if not matrix.sparse:
        return _stored(Constant(matrix.values, exact=matrix.exact))
    entries = matrix.values.tocoo()
    lists = {key: getattr(entries, key).tolist() for key in ("row", "col", "data")}
    return {"shape": matrix.shape, **lists}


def _stored_response(regression: Regression) -> dict[str, Any]:
    if regression.labels is None:
        return {"y": _stored(regression.y)}
    y = regression.y.value
    # With `pivots`, a class is a column. Otherwise it is its own number already.
    numbers = y if (classes := regression.loss.pivots(y)) is None else classes
    labels = [each if isinstance(each, int | float) else str(each) for each in regression.labels]
    return {"y": numbers.astype(int).tolist(), "labels": labels}


def case_from(model: Model) -> dict[str, Any]:
    """The keys of an instance file. Fractions among the parameters are yet to become strings."""
    regression = model.require_regression("save")
    loss, penalty = regression.loss, regression.penalty
    if regression.rounded or choices.KINDS["loss"].get(loss.name) is not type(loss):
        raise InputError(
            "A file holds the losses of lassodual.losses, and this model's is not exactly one of "
            "them. Build it with regression."
        )
    case: dict[str, Any] = {"loss": loss.name, **loss.parameters}
    if penalty.name != "l1":
        case |= {"penalty": penalty.name, **penalty.parameters}
    if regression.design.names is not None:
        case["columns"] = regression.design.names
    case |= {"A": _stored_matrix(regression.design), **_stored_response(regression)}
    if penalty.weights is not None:
        case["weights"] = ["inf" if w == math.inf else w for w in _stored(penalty.weights)]
    defaults = {"alpha": None, "sample_weight": None, "l2": 0, "gain": 1, "offset": 0}
    for key, default in defaults.items():
        if (data := getattr(regression, key)) is not None and _stored(data) != default:
            case[key] = _stored(data)
    flags = {"positive": penalty.positive, "intercept": regression.intercept}
    return case | {key: True for key in flags if flags[key]}
