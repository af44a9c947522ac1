"""A data file of any format as a matrix with named columns and a response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.data.design import Design, design
from lassodual.data.inputs import Array, vector
from lassodual.errors import InputError
from lassodual.files import arrays
from lassodual.files.delimited import read_delimited
from lassodual.files.names import listing, locate, matches, numbered
from lassodual.files.text import AnyPath, about, read_text
from lassodual.files.vectors import read_vector

LIBSVM_SUFFIXES = (".svm", ".libsvm", ".svmlight")
UNREAD_SUFFIXES = (".pkl", ".pickle", ".xlsx", ".xls", ".parquet", ".mat", ".rds", ".gz", ".bz2")
# The format shows within this many characters of a file's start.
HEAD = 4096


@dataclass(frozen=True, eq=False)
class Table:
    """`design` is `A` with its columns' names. `notes` says what in the file was left out."""

    design: Design
    y: Array
    sample_weight: Array | None
    notes: tuple[str, ...]

    @property
    def A(self) -> Any:
        return self.design.values

    @property
    def columns(self) -> tuple[str, ...]:
        return self.design.names or ()


def _read_array(file: Path, text: str | None, notes: list[str], target: str | None) -> Any:
    """`A`, `y` or `None`, and the number of the first column; `None` for delimited text."""
    if text is None:
        return *arrays.read_numpy(file, notes, target), 1
    if file.suffix.lower() == ".mtx" or text[:HEAD].lstrip().startswith("%%MatrixMarket"):
        return arrays.read_matrix_market(text), None, 1
    if file.suffix.lower() in LIBSVM_SUFFIXES or arrays.LIBSVM_LINE.search(text[:HEAD]):
        if target not in (None, "y", "label"):
            raise InputError("a LIBSVM file's labels are its response. Leave out --target.")
        return arrays.read_libsvm(text)
    return None


def _column(matrix: Design, j: int) -> Array:
    return matrix.take(np.array([j])).dense()[:, 0]


def read_table(
    path: AnyPath,
    target: str | None = None,
    *,
    response: AnyPath | None = None,
    sample_weight: str | None = None,
    drop: Sequence[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read CSV, TSV, NumPy, Matrix Market or LIBSVM.

    `y` is the column `target`, the vector in the file `response`, or what the file itself calls y.
    `sample_weight` and `drop` name columns too. Columns that have no names count from 1.
    """
    if target is not None and response is not None:
        raise InputError("--target and --response both give y. Use one of them.")
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', but is {decimal!r}.")
    notes: list[str] = []
    given = None if response is None else read_vector(response, decimal)
    with about(path) as file:
        if (suffix := file.suffix.lower()) in UNREAD_SUFFIXES:
            raise InputError(f"{suffix} files are not read. Save the table as plain CSV or .npy.")
        text = None if suffix in (".npy", ".npz") else read_text(file)
        if (found := _read_array(file, text, notes, target)) is None:
            named = target or ("y" if given is None else None)
            values, labels = read_delimited(text or "", notes, named, drop, header, decimal)
            matrix, names, y, taken = design(values), tuple(labels), None, []
        else:
            matrix, y = design(found[0]), found[1]
            names = numbered(matrix.shape[1], found[2])
            taken = [locate(name, names) for name in drop]
        if given is not None:
            if y is not None or matches(["y"], names) != [None]:
                raise InputError("the file holds a y already. Leave out --response, or drop y.")
            y = given
        elif y is None:
            if target is None and matches(["y"], names) == [None]:
                raise InputError(
                    "which column is the response? Name it with --target, or give its file with "
                    f"--response. The columns are {listing(names)}."
                )
            taken.append(locate(target or "y", names))
            y = _column(matrix, taken[-1])
        shares = None
        if sample_weight is not None:
            taken.append(locate(sample_weight, names))
            shares = _column(matrix, taken[-1])
        if len(set(taken)) < len(taken):
            raise InputError("one column is given two parts. Name each column once.")
        if taken:
            kept = np.delete(np.arange(len(names)), taken)
            if not kept.size:
                raise InputError(f"no column is left for A beside {listing(names)}. Add one.")
            matrix, names = design(matrix.values[:, kept]), tuple(names[j] for j in kept)
        y = vector(y, "y", matrix.shape[0], "row of A").value
        return Table(replace(matrix, names=names), y, shares, tuple(notes))
