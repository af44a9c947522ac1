"""Tell a data file's format, and hand it to its reader."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.files import arrays
from lassodual.files.delimited import read_delimited
from lassodual.files.market import read_matrix_market
from lassodual.files.names import locate, numbered
from lassodual.files.sheet import Reading, Sheet
from lassodual.files.text import is_text, read_text, suffix_of

LIBSVM_SUFFIXES = (".svm", ".libsvm", ".svmlight")
UNREAD_SUFFIXES = (".pkl", ".pickle", ".xlsx", ".xls", ".parquet", ".rds", ".zip", ".tar", ".tgz")
# The format shows within this many characters of a file's start.
HEAD = 4096


def _numbered_sheet(reading: Reading, A: Any, y: Any = None, first: int = 1) -> Sheet:
    if A.ndim != 2 or 0 in A.shape or A.dtype.kind not in "biuf":
        # This names the fault.
        A = design(A).values
    values = A if isinstance(A, np.ndarray) else arrays.by_column(A)
    sheet = Sheet(values, numbered(A.shape[1], first), y=y)
    left_out = {locate(name, sheet.names) for name in reading.drop}
    if len(left_out) == A.shape[1]:
        raise InputError("no column is left. Drop fewer.")
    return sheet.take([j for j in range(A.shape[1]) if j not in left_out])


def read_sheet(file: Path, notes: list[str], reading: Reading, seek_y: bool = False) -> Sheet:
    """The file without the columns to drop. What else is left out is told in `notes`.

    With `seek_y`, a table that is given no target has a column named y.
    """
    suffix, target = suffix_of(file), next(iter(reading.targets), "y")
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{suffix} files are not read. Save the table as plain CSV or .npy.")
    if not is_text(file):
        return _numbered_sheet(reading, *arrays.read_arrays(file, notes, *reading.targets[:1]))
    text = read_text(file)
    if suffix == ".mtx" or text[:HEAD].lstrip().startswith("%%MatrixMarket"):
        return _numbered_sheet(reading, read_matrix_market(text))
    if suffix in LIBSVM_SUFFIXES or arrays.LIBSVM_LINE.search(text[:HEAD]):
        if target not in ("y", "label"):
            raise InputError("a LIBSVM file's labels are its response. Leave out --target.")
        return _numbered_sheet(reading, *arrays.read_libsvm(text))
    if seek_y and not reading.targets:
        reading = replace(reading, targets=["y"])
    return read_delimited(text, notes, reading)
