"""Files that hold one vector: a response, weights, or another solver's coefficients."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, floats
from lassodual.errors import InputError
from lassodual.files import arrays
from lassodual.files.cells import MISSING, Row, find_delimiter, numbers, rows
from lassodual.files.market import read_matrix_market
from lassodual.files.names import fold, positions
from lassodual.files.text import AnyPath, about, is_text, read_json, read_text, suffix_of

INTERCEPTS = ("(intercept)", "intercept", "intercept_", "const", "_cons", "a0")
NO_NUMBER = ("na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf")
SERIES_END = r"^.*\bdtype: .*"
# What R, NumPy and pandas print around numbers: comments, the type, `[7]` and outer brackets.
PRINTED = re.compile(
    rf"(?m)^# .*|{SERIES_END}|^\d+ x \d+ .*Matrix of class.*|^ *\[\[ suppressing .* names .*"
    r"|^ *\[\d+,?\](?= +\S)|^ *\[+(?!,)|\]+ *$"
)
ABRIDGED = re.compile(r"(?<!\S)\.{3,},?(?!\S)|getOption\(.max\.print")

Entries = tuple[list[Row], list[str] | None]
Labelled = tuple[Any, Sequence[str] | None]


def is_value(cell: str) -> bool:
    """Whether a cell stands where a number should, so that it must not be taken for a name."""
    word = cell.strip().lower()
    return word in (".", *NO_NUMBER) or re.match(r"[-+−(]?[.,]?\d", word) is not None


def _named_across(table: list[Row]) -> Entries | None:
    """Lines of names, each over a line of values: a table of one row, or R's named vector."""
    heads, values = table[::2], table[1::2]
    if [len(cells) for _, cells in heads] != [len(cells) for _, cells in values]:
        return None
    names = [name.strip() for _, cells in heads for name in cells]
    entries = [(number, [cell]) for number, cells in values for cell in cells]
    # A column with no name holds the row's name.
    first = 0 if names[0] else 1
    if len(names) < 2 or any(is_value(c[-1]) for _, c in heads):
        return None
    if not all(is_value(cell) for _, (cell,) in entries[first:]):
        return None
    return entries[first:], names[first:]


def _named_down(body: list[Row], delimiter: str) -> Entries:
    """A name and a value on each line."""
    for number, cells in body:
        if len(cells) > 2 and delimiter != " " and is_value(cells[-2]):
            raise InputError(f"row {number} has several numbers. Keep a name and one value.")
    padded = [(number, [*cells, ""] if len(cells) == 1 else cells) for number, cells in body]
    labels = [" ".join(cells[:-1]) if delimiter == " " else cells[-2] for _, cells in padded]
    return [(number, cells[-1:]) for number, cells in padded], [name.strip() for name in labels]


def _is_indexed(body: list[Row], delimiter: str, headed: bool, series: bool) -> bool:
    """Whether each row is a label that looks like a number, and then a value."""
    if any(len(cells) != 2 for _, cells in body):
        return False
    # Without a heading or a decimal point, `1,5` may be one number.
    apart = headed or delimiter != "," or any("." in cells[1] for _, cells in body)
    counting = positions([cells[0].strip() for _, cells in body]) and (headed or len(body) > 1)
    return series or bool(apart and counting)


def _entries(table: list[Row], delimiter: str, series: bool) -> Entries:
    """One cell for each entry, and the entries' names if they have any, as a `series` does."""
    # Headings end at the first value. An intercept is never one, or a damaged one would be lost.
    start = next((i for i, (_, cells) in enumerate(table) if is_value(cells[-1])), None)
    if start is None:
        raise InputError("no line ends in a number. Write a value, or a name and a value, on each.")
    if start and (across := _named_across(table[start - 1 :])):
        return across
    start = next((i for i in range(start) if fold(table[i][1][0]) in INTERCEPTS), start)
    # pandas heads a column that has no name with 0.
    is_zero = table[start][1] in (["", "0"], ["0"])
    start += is_zero and start + 1 < len(table) and len(table[start + 1][1]) == 2
    body = table[start:]
    entries = [(number, [cell]) for number, cells in body for cell in cells]
    if len(entries) == len(body):
        return entries, None
    # `,0` and `"",x` head a column of labels.
    series |= bool(start) and len(table[start - 1][1]) == 2 and not table[start - 1][1][0]
    indexed = _is_indexed(body, delimiter, start > 0, series)
    if indexed or not all(is_value(cell) for _, (cell,) in entries):
        return _named_down(body, delimiter)
    if len(body) > 1 and delimiter != " ":
        raise InputError(
            "expected one row or one column of numbers, but found several of each. "
            "Keep one vector, and use --decimal , if the commas are decimal marks."
        )
    return entries, None


def printed_lines(text: str) -> list[str]:
    """The lines of `text`, without what is printed around numbers."""
    lines = PRINTED.sub("", text.replace("\xa0", " "))
    if ABRIDGED.search(lines):
        raise InputError("this was printed with entries left out. Save all of them to a file.")
    return lines.split("\n")


def undotted(cell: str) -> str:
    """R prints a sparse matrix's zeros as dots."""
    return "0" if cell.strip() == "." else cell


def _from_text(text: str, decimal: str | None, incomplete: bool) -> Labelled:
    lines = printed_lines(text)
    delimiter = find_delimiter(lines)
    delimiter = " " if delimiter == decimal else delimiter
    table = list(rows(lines, delimiter))
    # pandas ends a series with its type. R quotes the names of rows, and no numbers.
    last = lines[table[-1][0] - 1] if table else ""
    series = re.search(SERIES_END, text, re.M) or re.fullmatch(r' *"[^"]*"[^"]*\d[^"]*', last)
    entries, labels = _entries(table, delimiter, bool(series))
    gaps = [incomplete and cell.strip() in MISSING for _, (cell,) in entries]
    cells = [
        (row, ["0" if gap else undotted(c)]) for (row, (c,)), gap in zip(entries, gaps, strict=True)
    ]
    return np.where(gaps, np.nan, numbers(cells.copy, ["value"], delimiter, decimal)[:, 0]), labels


def read_labelled(
    file: Path,
    decimal: str | None,
    incomplete: bool = False,
    from_text: Callable[[str], Labelled] | None = None,
) -> tuple[Labelled, dict[str, Any]]:
    """The values and their names, and the rest of a JSON answer.

    With `incomplete`, text may have missing values. `from_text` reads text that is no vector.
    """
    if not is_text(file):
        return (arrays.dense(arrays.read_arrays(file, [])[0]), None), {}
    text, suffix = read_text(file), suffix_of(file)
    if suffix == ".mtx":
        return (arrays.dense(read_matrix_market(text)), None), {}
    if suffix != ".json" and not text.lstrip().startswith("{"):
        return from_text(text) if from_text else _from_text(text, decimal, incomplete), {}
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


def flat(values: Any) -> Array:
    """A row or a column as a vector. NaN stays, since it is a solver's answer to be judged."""
    found = floats(values, "the vector")[0]
    if sum(size > 1 for size in found.shape) > 1:
        raise InputError(f"expected one vector, but found shape {found.shape}. Keep one column.")
    return found.ravel()


def read_vector(path: AnyPath, decimal: str | None = None) -> Array:
    """A vector in the order of its file."""
    with about(path) as file:
        return flat(read_labelled(file, decimal)[0][0])
