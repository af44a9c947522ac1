"""Another solver's answer, in the order of the model's columns: one vector, or several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, floats, scalar, vector
from lassodual.errors import InputError
from lassodual.files.cells import Row, find_delimiter, numbers, rows
from lassodual.files.names import fold, listing, matches, numbered, positions
from lassodual.files.text import AnyPath, about, repeated
from lassodual.files.vectors import (
    INTERCEPTS,
    flat,
    is_value,
    printed_lines,
    read_labelled,
    undotted,
)


@dataclass(frozen=True, eq=False)
class Coefficients:
    """One answer."""

    x: Array
    intercept: float | None = None
    p: Array | None = None


@dataclass(frozen=True, eq=False)
class CoefficientTable:
    """`X` has a column for each penalty, class or task. `headings` are theirs, if all have one."""

    X: Array
    intercepts: Array | None = None
    headings: tuple[str, ...] | None = None


def _by_name(values: Array, labels: Sequence[str], columns: Sequence[str]) -> tuple[Array, Any]:
    """The rows of `values` in the order of `columns`, and that of the intercept, or `None`."""
    if len(labels) != len(values):
        raise InputError(f"there are {len(labels)} names for {len(values)} values.")
    found, intercept = matches(labels, columns), None
    # On a `model.matrix`, glmnet names its intercept, and then the column of ones, alike.
    strangers = [
        i for i, place in enumerate(found) if place is None or place in found[i + 1 : i + 2]
    ]
    for i in [i for i in strangers if fold(labels[i]) in INTERCEPTS][:1]:
        intercept, values = values[i], np.delete(values, i, axis=0)
        labels, found = [*labels[:i], *labels[i + 1 :]], found[:i] + found[i + 1 :]
    if None in found and len(labels) == len(columns) and (counts := positions(labels)):
        return values[np.argsort(counts)], intercept
    if None in found:
        raise InputError(
            f"{labels[found.index(None)]!r} is not a column of A. Those are {listing(columns)}."
        )
    places = [place for place in found if place is not None]
    if (twice := repeated(places)) is not None:
        raise InputError(f"the column {columns[twice]!r} has two values. Keep one.")
    if missing := sorted(set(range(len(columns))) - set(places)):
        raise InputError(
            f"there is no value for {listing([columns[j] for j in missing])}. "
            "Give one for every column, zeros too."
        )
    return values[np.argsort(places)], intercept


def _in_order(values: Array, labels: Any, rest: Any, columns: Sequence[str]) -> tuple[Array, Any]:
    """`_by_name` where there are names. `rest` is that of a JSON answer."""
    x, intercept = _by_name(values, labels, columns) if labels else (values, None)
    if len(x) != len(columns):
        hint = ""
        if len(x) == len(columns) + 1:
            hint = " If one is a heading, remove it. If one is the intercept, name it so."
        elif x.shape[1:] == (len(columns),):
            hint = " Transpose the matrix."
        what = "values" if x.ndim == 1 else "rows"
        raise InputError(
            f"expected {len(columns)} {what}, one for each column, but found {len(x)}.{hint}"
        )
    stated = rest.get("intercept", rest.get("intercept_"))
    return x, intercept if stated is None else stated


def _one_answer(file: Path, columns: Sequence[str], decimal: str | None) -> Coefficients:
    (values, labels), rest = read_labelled(file, decimal)
    x, intercept = _in_order(flat(values), labels, rest, columns)
    if intercept is not None and not isinstance(intercept, float):
        intercept = scalar(np.squeeze(intercept), "intercept").value
    p = None if rest.get("p") is None else vector(rest["p"], "p").value
    return Coefficients(x, None if intercept is None else float(intercept), p)


def read_coefficients(
    path: AnyPath, columns: Sequence[str], decimal: str | None = None
) -> Coefficients:
    """One value for each of `columns`: by name where the file has names, and else in order."""
    with about(path) as file:
        return _one_answer(file, columns, decimal)


def _blocks(lines: list[str], table: list[Row], named: bool) -> list[tuple[list[str], list[Row]]]:
    """The headings and the rows of each block: R prints a wide matrix some columns at a time."""
    blocks: list[tuple[list[str], list[Row]]] = []
    headings: list[str] = []
    for number, cells in table:
        unnamed = named and (lines[number - 1][0].isspace() or not cells[0])
        # Under its headings, glmnet prints a multinomial intercept with no name.
        if unnamed and headings and all(map(is_value, values := [*filter(None, cells)])):
            cells = ["(Intercept)", *values]
        # An intercept is never a heading, or a damaged one would be lost.
        if (unnamed or not is_value(cells[-1])) and fold(cells[0]) not in INTERCEPTS:
            if blocks and not named:
                raise InputError(f"row {number} does not end in a number. Correct it.")
            headings = cells
            continue
        restarts = named and blocks and re.match(r"(?i)\(intercept\)", cells[0])
        if headings or not blocks or (restarts and cells[0] == blocks[-1][1][0][1][0]):
            blocks.append((headings, []))
            headings = []
        blocks[-1][1].append((number, cells))
    return blocks


def _count_values(cells: list[str]) -> int:
    return next((i for i, cell in enumerate(reversed(cells)) if not is_value(cell)), len(cells))


def _printed_matrix(text: str, decimal: str | None) -> tuple[Array, Any, list[str]]:
    """The values, the rows' names if they have any, and the headings that were found."""
    lines = printed_lines(text)
    delimiter = find_delimiter(lines)
    # Only between spaces does an indent stand for a missing name.
    lines = lines if delimiter == " " else [line.lstrip(" ") for line in lines]
    table = list(rows(lines, delimiter))
    named = any(is_value(cells[-1]) and not is_value(cells[0]) for _, cells in table)
    named |= bool(table) and not table[0][1][0]
    parts, labels, headings = [], [], []
    for heads, body in _blocks(lines, table, named):
        width = len(body[0][1]) - named
        if named and delimiter == " ":
            # A name may hold spaces, and end in a number.
            width = min(min(_count_values(cells), len(cells) - 1) for _, cells in body)
        for number, cells in body:
            if not width or (len(cells) != width + named and not (named and delimiter == " ")):
                raise InputError(f"row {number} has another count of values than the others.")
        values = [(number, [*map(undotted, cells[-width:])]) for number, cells in body]
        parts.append(numbers(values.copy, numbered(width), delimiter, decimal))
        labels.append([" ".join(cells[:-width]).strip() for _, cells in body])
        headings += heads[-width:]
    if not parts or any(other != labels[0] for other in labels):
        raise InputError("expected a name, if any, and as many numbers on each line.")
    return np.hstack(parts), labels[0] if named else None, headings


def read_coefficient_table(
    path: AnyPath, columns: Sequence[str], decimal: str | None = None
) -> CoefficientTable:
    """A row for each of `columns`, as in glmnet's `coef(fit)`. One vector gives one column."""
    with about(path) as file:
        try:
            one = _one_answer(file, columns, decimal)
            intercepts = None if one.intercept is None else np.array([one.intercept])
            return CoefficientTable(one.x[:, None], intercepts)
        except InputError as as_vector:
            headings: list[str] = []

            def from_text(text: str) -> tuple[Array, Any]:
                values, labels, headings[:] = _printed_matrix(text, decimal)
                return values, labels

            (values, labels), rest = read_labelled(file, decimal, from_text=from_text)
            X = floats(values, "the matrix")[0]
            if X.ndim != 2 or 1 in X.shape[1:] or (len(X) == 1 < len(columns)):
                raise as_vector from None
        X, intercepts = _in_order(X, labels, rest, columns)
        if intercepts is not None:
            intercepts = vector(intercepts, "intercept", X.shape[1], "column of x").value
        return CoefficientTable(
            X, intercepts, tuple(headings) if len(headings) == X.shape[1] else None
        )
