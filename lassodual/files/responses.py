"""A response in a file of its own: numbers, labels, or a column for each task."""

from dataclasses import replace
from typing import Any

import numpy as np

from lassodual.data.labels import order
from lassodual.errors import InputError
from lassodual.files.arrays import dense
from lassodual.files.cells import LOGICAL, MISSING, find_delimiter, is_number, rows
from lassodual.files.formats import read_sheet
from lassodual.files.sheet import Reading, Sheet
from lassodual.files.text import AnyPath, about, is_text, read_text, suffix_of
from lassodual.files.vectors import Labelled, flat, is_value, printed_lines, read_labelled


def _words(text: str, count: int) -> Labelled | None:
    """A word on each of `count` lines, perhaps after a row name, or `None` for other text.

    Labels look like a heading, so only the count can tell whether there is one.
    """
    lines = printed_lines(text)
    delimiter = find_delimiter(lines)
    table = [[cell.strip() for cell in cells] for _, cells in rows(lines, delimiter)]
    ends = [cells[-1] for cells in table]
    # Such labels as "1st" start like numbers, but so do numbers with a fault, and each is new.
    if len(table) < 2 or any(map(is_number, ends[1:])) or sum(map(is_value, set(ends))) > count / 2:
        return None
    if len(table) not in (count, count + 1):
        raise InputError(f"expected {count} labels, one on each line, but found {len(table)}.")
    body = table[-count:]
    if len(table) > count and table[0] in body:
        raise InputError(f"expected {count} labels, but found one more, and no heading.")
    heads = [cells[0] for cells in body]
    named = all(len(cells) > 1 for cells in body) and len(set(heads)) == count
    words = [delimiter.join(cells[named:]) for cells in body]
    if delimiter != " " and any(len(cells) > 1 + named for cells in body):
        raise InputError("expected one column of labels, but found several. Keep one.")
    if len(set(words)) == count > 2:
        raise InputError("expected numbers or labels, but found text that is new in every row.")
    if set(words) - MISSING <= LOGICAL.keys():
        return np.array([LOGICAL.get(word, np.nan) for word in words]), heads if named else None
    if len(table) == count > 2 and words.count(words[0]) == 1:
        raise InputError(
            f"{words[0]!r:.40} occurs only in the first row, and could be a heading over too few "
            "labels. If it is a label, put a heading above it."
        )
    return np.array(words), heads if named else None


def read_response(path: AnyPath, sheet: Sheet, reading: Reading, tasks: bool) -> Any:
    """`y` in the order of the sheet's rows: by name where both files name their rows."""
    with about(path) as file:
        found: Labelled | None = None
        if tasks:
            own = read_sheet(file, [], replace(reading, targets=(), drop=(), factors=()))
            found = dense(own.values), own.row_names
        elif is_text(file) and suffix_of(file) not in (".json", ".mtx"):
            found = _words(read_text(file), sheet.values.shape[0])
        if found is None:
            values, names = read_labelled(file, reading.decimal, reading.drop_incomplete)[0]
            entries = (
                np.array(values, dtype=object) if isinstance(values, list) else np.ravel(values)
            )
            is_labels = entries.size and all(isinstance(entry, str) for entry in entries)
            found = entries.astype(str) if is_labels else flat(values), names
        y, names = found
        if names and sheet.row_names and len(names) == len(y) == len(sheet.row_names):
            places = order([*names], sheet.row_names, "y", "row", "Give both files the same rows.")
            return y if places is None else y[places]
        return y
