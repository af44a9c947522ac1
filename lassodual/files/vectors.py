"""Files that hold one vector: a response, weights, or another solver's coefficients."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, floats, scalar, vector
from lassodual.errors import InputError
from lassodual.files import arrays
from lassodual.files.cells import Row, find_delimiter, numbers, rows
from lassodual.files.names import fold, listing, matches, numbered
from lassodual.files.text import AnyPath, about, read_json, read_text, repeated

INTERCEPTS = ("(intercept)", "intercept", "intercept_", "const", "_cons", "a0")
MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf")
# What R, NumPy and pandas print around numbers: comments, the type, `[7]` and outer brackets.
PRINTED = re.compile(
    r"(?m)^# .*|^.*\bdtype: .*|^\d+ x \d+ .*Matrix of class.*|^ *\[\d+,?\](?= +\S)|^ *\[(?!,)|\] *$"
)

Entries = tuple[list[Row], list[str] | None]
Labelled = tuple[Any, Sequence[str] | None]


@dataclass(frozen=True, eq=False)
class Coefficients:
    """An answer, in the order of the model's columns."""

    x: Array
    intercept: float | None = None
    p: Array | None = None


def _is_value(cell: str) -> bool:
    """Whether a cell stands where a number should, so that it must not be taken for a name."""
    word = cell.strip().lower()
    return word in (".", *MISSING) or re.match(r"[-+−(]?[.,]?\d", word) is not None


def _named_across(table: list[Row]) -> Entries | None:
    """Lines of names, each over a line of values: a table of one row, or R's named vector."""
    heads, values = table[::2], table[1::2]
    if [len(cells) for _, cells in heads] != [len(cells) for _, cells in values]:
        return None
    names = [name.strip() for _, cells in heads for name in cells]
    entries = [(number, [cell]) for number, cells in values for cell in cells]
    # A column with no name holds the row's name.
    first = 0 if names[0] else 1
    if len(names) < 2 or any(_is_value(c[-1]) for _, c in heads):
        return None
    if not all(_is_value(cell) for _, (cell,) in entries[first:]):
        return None
    return entries[first:], names[first:]


def _named_down(body: list[Row], delimiter: str) -> Entries:
    """A name and a value on each line."""
    for number, cells in body:
        if len(cells) > 2 and delimiter != " " and _is_value(cells[-2]):
            raise InputError(f"row {number} has several numbers. Keep a name and one value.")
    padded = [(number, [*cells, ""] if len(cells) == 1 else cells) for number, cells in body]
    labels = [" ".join(cells[:-1]) if delimiter == " " else cells[-2] for _, cells in padded]
    return [(number, cells[-1:]) for number, cells in padded], [name.strip() for name in labels]


def _entries(table: list[Row], delimiter: str) -> Entries:
    """One cell for each entry, and the entries' names if they have any."""
    # Headings end at the first value. An intercept is never one, or a damaged one would be lost.
    start = next((i for i, (_, cells) in enumerate(table) if _is_value(cells[-1])), None)
    if start is None:
        raise InputError("no line ends in a number. Write a value, or a name and a value, on each.")
    if start and (across := _named_across(table[start - 1 :])):
        return across
    start = next((i for i in range(start) if fold(table[i][1][0]) in INTERCEPTS), start)
    # pandas heads a series with `,0`.
    start += table[start][1] == ["", "0"] and start + 1 < len(table)
    body = table[start:]
    flat = [(number, [cell]) for number, cells in body for cell in cells]
    indexed = start and _are_positions([cells[0].strip() for _, cells in body])
    if len(flat) == len(body):
        return flat, None
    if (indexed and len(flat) == 2 * len(body)) or not all(_is_value(c) for _, (c,) in flat):
        return _named_down(body, delimiter)
    if len(body) > 1 and delimiter != " ":
        raise InputError(
            "expected one row or one column of numbers, but found several of each. "
            "Keep one vector, and use --decimal , if the commas are decimal marks."
        )
    return flat, None


def _from_text(text: str, decimal: str | None) -> Labelled:
    lines = PRINTED.sub("", text.replace("\xa0", " ")).split("\n")
    delimiter = find_delimiter(lines)
    delimiter = " " if delimiter == decimal else delimiter
    entries, labels = _entries(list(rows(lines, delimiter)), delimiter)
    # R prints a sparse matrix's zeros as dots.
    entries = [(number, ["0" if cell.strip() == "." else cell]) for number, (cell,) in entries]
    return numbers(lambda: entries, ["value"], delimiter, decimal)[:, 0], labels


def _read(file: Path, decimal: str | None) -> tuple[Labelled, dict[str, Any]]:
    """The values and their names, and the rest of a JSON answer."""
    if (suffix := file.suffix.lower()) in (".npy", ".npz"):
        return (arrays.read_numpy(file, [])[0], None), {}
    text = read_text(file)
    if suffix == ".mtx":
        matrix = arrays.read_matrix_market(text)
        return (matrix.toarray() if hasattr(matrix, "toarray") else matrix, None), {}
    if suffix != ".json" and not text.lstrip().startswith("{"):
        return _from_text(text, decimal), {}
    found, rest = read_json(file), {}
    if isinstance(found, dict):
        for key in ("x", "coef", "coef_"):
            if isinstance(found.get(key), list | dict):
                found, rest = found[key], found
                break
    if isinstance(found, dict):
        return (list(found.values()), list(found)), rest
    if not isinstance(labels := rest.get("columns"), list | None):
        raise InputError("columns must be a list of names.")
    return (found, labels and [str(label) for label in labels]), rest


def _flat(values: Any) -> Array:
    """A row or a column as a vector. NaN stays, since it is a solver's answer to be judged."""
    found = floats(values, "the vector")[0]
    if sum(size > 1 for size in found.shape) > 1:
        raise InputError(f"expected one vector, but found shape {found.shape}. Keep one column.")
    return found.ravel()


def read_vector(path: AnyPath, decimal: str | None = None) -> Array:
    """A vector in the order of its file."""
    with about(path) as file:
        (values, _), _ = _read(file, decimal)
        return _flat(values)


def _are_positions(labels: Sequence[str]) -> bool:
    """Whether the names only count: 0, 1, 2 from pandas, or V1, V2, V3 from R."""
    counts = tuple(re.sub("^[VXx]", "", label) for label in labels)
    return counts in (numbered(len(labels), 0), numbered(len(labels)))


def _by_name(values: Array, labels: Sequence[str], columns: Sequence[str]) -> Coefficients:
    if len(labels) != len(values):
        raise InputError(f"there are {len(labels)} names for {len(values)} values.")
    found, intercept = matches(labels, columns), None
    strangers = [i for i, place in enumerate(found) if place is None]
    for i in [i for i in strangers if fold(labels[i]) in INTERCEPTS][:1]:
        intercept, values = float(values[i]), np.delete(values, i)
        labels, found = [*labels[:i], *labels[i + 1 :]], found[:i] + found[i + 1 :]
    if None in found and len(labels) == len(columns) and _are_positions(labels):
        return Coefficients(values, intercept)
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
    return Coefficients(values[np.argsort(places)], intercept)


def read_coefficients(
    path: AnyPath, columns: Sequence[str], decimal: str | None = None
) -> Coefficients:
    """One value for each of `columns`: by name where the file has names, and else in order."""
    with about(path) as file:
        (values, labels), rest = _read(file, decimal)
        found = Coefficients(_flat(values))
        if labels:
            found = _by_name(found.x, labels, columns)
        if len(found.x) != len(columns):
            hint = ""
            if len(found.x) == len(columns) + 1:
                hint = " If one is a heading, remove it. If one is the intercept, name it so."
            raise InputError(
                f"expected {len(columns)} values, one for each column, but found {len(found.x)}."
                + hint
            )
        intercept, p = rest.get("intercept", rest.get("intercept_")), rest.get("p")
        return Coefficients(
            found.x,
            found.intercept if intercept is None else scalar(intercept, "intercept").value,
            None if p is None else vector(p, "p").value,
        )
