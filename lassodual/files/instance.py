"""The JSON format of an instance, and the worked examples that are kept in it."""

import json
import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from lassodual import catalog
from lassodual.data.design import Design, design
from lassodual.data.inputs import LARGEST_EXACT_INTEGER, Constant, scalar, vector
from lassodual.errors import InputError
from lassodual.files.text import AnyPath, about, read_json
from lassodual.model import Model, require_model
from lassodual.saving import replacing

VERSION = 1
REQUIRED = ("A", "y", "alpha")
KEYWORDS = ("weights", "l2", "sample_weight", "positive", "intercept")
SCALAR_ANSWERS = ("value", "value_rounded", "b")
VECTOR_ANSWERS = ("x", "p", "x_lower", "x_upper", "wrong_x")
OTHERS = ("version", "name", "why", "loss", "gain", "columns", "unique")
KEYS = (*REQUIRED, *KEYWORDS, *SCALAR_ANSWERS, *VECTOR_ANSWERS, *OTHERS)
# Three digits of exponent cover float64. With nine, a short string would take hours to expand.
FRACTION = re.compile(r"\s*[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?)\s*", re.I)
# Python refuses to read integers much longer than this.
LONGEST_FRACTION = 4000


@dataclass(frozen=True, eq=False)
class Problem:
    """A model, and whichever exact answers its file gives. The others are `None`.

    `x` is one solution and `b` its intercept; `x_lower` and `x_upper` range over all solutions.
    `value_rounded` stands in for a `value` that is long or irrational.
    """

    name: str
    model: Model
    why: str = ""
    value: Fraction | None = None
    value_rounded: Fraction | None = None
    x: tuple[Fraction, ...] | None = None
    b: Fraction | None = None
    p: tuple[Fraction, ...] | None = None
    unique: bool | None = None
    x_lower: tuple[Fraction, ...] | None = None
    x_upper: tuple[Fraction, ...] | None = None
    wrong_x: tuple[Fraction, ...] | None = None


def _numbers(data: Any) -> Any:
    """`data` with its fraction strings and long integers as `Fraction`, so that they stay exact."""
    if isinstance(data, list):
        return data if set(map(type, data)) == {float} else [_numbers(item) for item in data]
    if isinstance(data, str) and len(data) <= LONGEST_FRACTION and FRACTION.fullmatch(data):
        return Fraction(data)
    return Fraction(data) if isinstance(data, int) and abs(data) > LARGEST_EXACT_INTEGER else data


def _matrix(data: Any) -> Design:
    if not isinstance(data, dict):
        return design(_numbers(data))
    from scipy.sparse import coo_array

    if data.keys() != {"shape", "row", "col", "data"}:
        raise InputError(f"a sparse A has the keys shape, row, col and data, but has {[*data]}.")
    entries = vector(_numbers(data["data"]), "A.data")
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


def _require_keys(case: Any) -> None:
    if not isinstance(case, dict):
        raise InputError(f"an instance is an object with A, y and alpha, but found {case!r:.40}.")
    if case.get("version", VERSION) != VERSION:
        raise InputError(
            f"this lassodual reads version {VERSION} of the format, and the file gives version "
            f"{case['version']!r}. Correct it, or upgrade lassodual."
        )
    for key in sorted(case.keys() - KEYS):
        choices = get_close_matches(key.lower(), KEYS, 1) or KEYS
        raise InputError(f"there is no key {key!r}. Remove it, or use {', '.join(choices)}.")
    if missing := [key for key in REQUIRED if key not in case]:
        raise InputError(f"an instance needs A, y and alpha, but has no {missing[0]}.")


def _model(case: dict[str, Any]) -> Model:
    matrix = _matrix(case["A"])
    if (names := case.get("columns")) is not None:
        if not isinstance(names, list) or len(names) != matrix.shape[1]:
            raise InputError(f"columns must list {matrix.shape[1]} names, one for each column.")
        matrix = replace(matrix, names=tuple(map(str, names)))
    keywords = {key: _numbers(case[key]) for key in KEYWORDS if case.get(key) is not None}
    y, alpha = _numbers(case["y"]), _numbers(case["alpha"])
    model = catalog.by_loss(case.get("loss", "squared"), matrix, y, alpha, **keywords)
    if case.get("gain") is None:
        return model
    lasso, gain = model.require_lasso("A file"), scalar(_numbers(case["gain"]), "gain")
    if lasso.sqrt or gain.value <= 0:
        raise InputError("gain is a positive factor of the squared loss. Remove or correct it.")
    f, g = replace(lasso, gain=gain).functions()
    return model.rebuilt(f, matrix, g)


def _problem(case: Any, name: str) -> Problem:
    _require_keys(case)
    model = _model(case)
    answers: dict[str, Any] = {"unique": case.get("unique")}
    for key in (*SCALAR_ANSWERS, *VECTOR_ANSWERS):
        if case.get(key) is None:
            continue
        if key in SCALAR_ANSWERS:
            answers[key] = scalar(_numbers(case[key]), key).fractions()
        else:
            size, per = (model.shape[0], "row") if key == "p" else (model.shape[1], "column")
            answers[key] = tuple(vector(_numbers(case[key]), key, size, per).fractions())
    return Problem(str(case.get("name") or name), model, str(case.get("why") or ""), **answers)


def read_problems(path: AnyPath) -> list[Problem]:
    """The instance in a file, or each one if the file holds a list."""
    with about(path) as file:
        cases = read_json(file)
        if not (isinstance(cases, list) and cases):
            return [_problem(cases, file.stem)]
        found = []
        for number, case in enumerate(cases, 1):
            try:
                found.append(_problem(case, f"{file.stem} {number}"))
            except InputError as error:
                raise InputError(f"instance {number}: {error}") from None
        return found


def load(path: AnyPath) -> Model:
    """The model in an instance file."""
    first, *others = read_problems(path)
    if others:
        raise InputError(
            f"{path} holds {1 + len(others)} instances, and one is needed. Save that one alone."
        )
    return first.model


def problems() -> list[Problem]:
    """The worked examples, in the order of their files' names."""
    # A wheel holds the folder inside the package, and a checkout beside it.
    folder = next(up / "problems" for up in Path(__file__).parents if (up / "problems").is_dir())
    return [problem for file in sorted(folder.glob("*.json")) for problem in read_problems(file)]


def _stored(data: Constant) -> Any:
    values = data.value if data.exact is None else np.frompyfunc(str, 1, 1)(data.exact)
    return np.asarray(values).tolist()


def _stored_matrix(matrix: Design) -> Any:
    if not matrix.sparse:
        return _stored(Constant(matrix.values, exact=matrix.exact))
    entries = matrix.values.tocoo()
    lists = {key: getattr(entries, key).tolist() for key in ("row", "col", "data")}
    return {"shape": matrix.shape, **lists}


def save(model: Model, path: AnyPath) -> None:
    """Write a model of the Lasso family so that `load` gives back the very same numbers."""
    lasso = require_model(model).require_lasso("save")
    case: dict[str, Any] = {"version": VERSION, "loss": "sqrt" if lasso.sqrt else "squared"}
    if lasso.design.names is not None:
        case["columns"] = lasso.design.names
    case |= {"A": _stored_matrix(lasso.design), "y": _stored(lasso.y)}
    defaults = {"alpha": None, "weights": None, "sample_weight": None, "l2": 0, "gain": 1}
    for key, default in defaults.items():
        if (data := getattr(lasso, key)) is not None and _stored(data) != default:
            case[key] = _stored(data)
    case |= {key: True for key in ("positive", "intercept") if getattr(lasso, key)}
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in case.items())
    with replacing(path) as file:
        file.write(f"{{\n{lines}\n}}\n".encode())
