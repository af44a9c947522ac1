"""The JSON format of an instance, and the worked examples that are kept in it."""

import json
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.data.inputs import scalar, shaped
from lassodual.errors import InputError
from lassodual.files import stored
from lassodual.files.stored import REQUIRED, exact_numbers
from lassodual.files.text import COMPRESSORS, AnyPath, about, read_json
from lassodual.model import Model, require_model
from lassodual.saving import replacing

# Version 1 holds a Lasso, and version 2 every regression.
VERSIONS = (1, 2)
ANSWERS = ("value", "value_rounded", "b", "x", "p", "x_lower", "x_upper", "wrong_x")
KEYS = (*stored.KEYS, *ANSWERS, "version", "name", "why", "unique")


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


def _require_keys(case: Any) -> None:
    if not isinstance(case, dict):
        raise InputError(f"an instance is an object with A, y and alpha, but found {case!r:.40}.")
    if case.get("version", 1) not in VERSIONS:
        raise InputError(
            "this lassodual reads versions 1 and 2 of the format, and the file gives version "
            f"{case['version']!r}. Correct it, or upgrade lassodual."
        )
    for key in sorted(case.keys() - KEYS):
        choices = get_close_matches(key.lower(), KEYS, 1) or KEYS
        raise InputError(f"there is no key {key!r}. Remove it, or use {', '.join(choices)}.")
    if missing := [key for key in REQUIRED if key not in case]:
        raise InputError(f"an instance needs A, y and alpha, but has no {missing[0]}.")


def _answer(data: Any, key: str, model: Model) -> Any:
    """A fraction, a tuple of them, or for a matrix a tuple of its rows."""
    if key.startswith("value") or (key == "b" and model.tasks is None):
        return scalar(data, key).fractions()
    shapes = {"b": (model.x_shape[1:], "task"), "p": (model.p_shape, "row")}
    found = shaped(data, key, *shapes.get(key, (model.x_shape, "column"))).fractions()
    return tuple(map(tuple, found) if np.ndim(found) == 2 else found)


def _problem(case: Any, name: str) -> Problem:
    _require_keys(case)
    model = stored.model_from(case)
    given = (key for key in ANSWERS if case.get(key) is not None)
    answers = {key: _answer(exact_numbers(case[key]), key, model) for key in given}
    name, why = str(case.get("name") or name), str(case.get("why") or "")
    return Problem(name, model, why, unique=case.get("unique"), **answers)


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


def save(model: Model, path: AnyPath) -> None:
    """Write a regression so that `load` gives back the very same numbers.

    The version is the first that holds the model, so that older releases open what they can.
    """
    case = stored.case_from(require_model(model))
    case = {"version": 1 if model.lasso and "offset" not in case else 2} | case
    lines = (f'  "{key}": {json.dumps(value, default=str)}' for key, value in case.items())
    contents = "{{\n{}\n}}\n".format(",\n".join(lines)).encode()
    compressor = COMPRESSORS.get(Path(path).suffix.lower())
    with replacing(path) as file:
        file.write(compressor.compress(contents) if compressor else contents)
