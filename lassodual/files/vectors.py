"""Files that hold one vector: a response, weights, or another solver's coefficients."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, floats, scalar, vector
from lassodual.errors import InputError
from lassodual.files import arrays
from lassodual.files.cells import Row, find_delimiter, numbers, rows
from lassodual.files.names import fold, listing, matches, numbered
from lassodual.files.text import AnyPath, about, read_json, read_text, repeated

INTERCEPTS = ("(intercept)", "intercept", "intercept_", "const", "_cons", "a0")
MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf")
# What R and NumPy print around numbers: a sparse matrix's banner, `[7]`, and outer brackets.
PRINTED = re.compile(r"(?m)^\d+ x \d+ .*Matrix of class.*|^ *\[\d+,?\](?= +\S)|^ *\[(?!,)|\] *$")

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


def _entries(table: list[Row], delimiter: str) -> tuple[list[Row], list[str] | None]:
    """One cell for each entry, and the entries' names, from a column or from rows of values."""
    start = next((i for i, (_, cells) in enumerate(table) if _is_value(cells[-1])), None)
    if start is None:
        raise InputError("there are no numbers in it. Write one on each line.")
    above, body = [cells for _, cells in table[:start]], table[start:]
    if not body[0][1][0].strip() and len(body) > 1:
        # pandas heads a series with `,0`.
        above, body = [body[0][1]], body[1:]
    across = [(number, [cell]) for number, cells in body for cell in cells]
    if len(body) == 1 and above and len(across) > 1 and _is_value(body[0][1][0]):
        if len(above[-1]) == len(across):
            named = [(entry, name) for entry, name in zip(across, above[-1], strict=True) if name]
            return [entry for entry, _ in named], [name.strip() for _, name in named]
    elif delimiter == " " and len(table) > 2 and len(table[0][1]) > 1 and start == 1:
        # R prints a long named vector as lines of names over lines of values.
        heads, values = table[::2], table[1::2]
        if [len(cells) for _, cells in heads] == [len(cells) for _, cells in values] and all(
            _is_value(cell) for _, cells in values for cell in cells
        ):
            entries = [(number, [cell]) for number, cells in values for cell in cells]
            return entries, [name for _, cells in heads for name in cells]
    counted = [cells[0].strip() for _, cells in body if len(cells) == 2]
    indexed = len(body) > 1 and tuple(counted) in (numbered(len(body), 0), numbered(len(body)))
    if all(_is_value(cells[0]) for _, cells in across) and not (indexed and above):
        if len(body) > 1 and len(across) > len(body) and delimiter != " ":
            raise InputError(
                "expected one row or one column of numbers, but found several of each. "
                "Keep one vector, and use --decimal , if the commas are decimal marks."
            )
        return across, None
    for number, cells in body:
        if len(cells) > 2 and delimiter != " " and _is_value(cells[-2]):
            raise InputError(f"row {number} has several numbers. Keep a name and one value.")
    if all(len(cells) == 1 for _, cells in body):
        return body, None
    padded = [(number, [*cells, ""] if len(cells) == 1 else cells) for number, cells in body]
    labels = [" ".join(cells[:-1]) if delimiter == " " else cells[-2] for _, cells in padded]
    return [(number, cells[-1:]) for number, cells in padded], [name.strip() for name in labels]


def _from_text(text: str, decimal: str | None) -> Labelled:
    lines = PRINTED.sub("", text).split("\n")
    delimiter = find_delimiter(lines)
    delimiter = " " if delimiter == decimal else delimiter
    table = [row for row in rows(lines, delimiter) if not row[1][0].startswith("# ")]
    entries, labels = _entries(table, delimiter)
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
    entries = list(zip(labels, matches(labels, columns), values, strict=True))
    constants = [e for e in entries if e[1] is None and fold(e[0]) in INTERCEPTS][:1]
    intercept = float(constants[0][2]) if constants else None
    entries = [entry for entry in entries if not (constants and entry is constants[0])]
    labels, places, x = ([entry[k] for entry in entries] for k in range(3))
    if None in places and len(labels) == len(columns) and _are_positions(labels):
        return Coefficients(np.array(x), intercept)
    if None in places:
        raise InputError(
            f"{labels[places.index(None)]!r} is not a column of A. Those are {listing(columns)}."
        )
    if (twice := repeated(places)) is not None:
        raise InputError(f"the column {columns[twice]!r} has two values. Keep one.")
    if missing := sorted(set(range(len(columns))) - set(places)):
        raise InputError(
            f"there is no value for {listing([columns[j] for j in missing])}. "
            "Give one for every column, zeros too."
        )
    return Coefficients(np.array(x)[np.argsort(places)], intercept)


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
                hint = " If one is the intercept, name it so, or move it to --intercept-value."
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
