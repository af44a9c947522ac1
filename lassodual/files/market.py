"""Matrix Market files. SciPy reads them, but lets through damage that changes the numbers."""

import io
import re
from typing import Any

import numpy as np

from lassodual.errors import InputError
from lassodual.files.arrays import reading

# The banner, any comments, and the line of sizes.
HEAD = re.compile(r"\s*(%%.*)\n(?:[ \t]*(?:%.*)?\n)*(.*)")


def _require_plain_entries(text: str, start: int, kind: str) -> None:
    """SciPy stops at the first strange character of an entry, and would read 1,5 as 1."""
    value = r"[-+]?\d+" if "integer" in kind else r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
    cells = [r"\d+"] * 2 * ("coordinate" in kind) + [value] * ("pattern" not in kind)
    entry = r"[ \t]+".join(cells)
    if stray := re.compile(rf"(?m)^(?![ \t]*({entry})?[ \t]*$).+").search(text, start):
        line = text.count("\n", 0, stray.start()) + 1
        raise InputError(
            f"line {line} is {stray[0]!r:.60}, but an entry is {len(cells)} plain real "
            "numbers, of the kind that the first line states. Correct it."
        )


def _require_stated_count(body: str, sizes: list[int], kind: str) -> None:
    """SciPy fills a symmetric array that ends early with zeros."""
    rows, cols, *stated = sizes
    if "general" not in kind and rows != cols:
        raise InputError(f"a symmetric matrix is square, but this is {rows} × {cols}. Correct it.")
    triangle = rows * (rows - 1 if "skew" in kind else rows + 1) // 2
    expected = stated[0] if stated else rows * cols if "general" in kind else triangle
    if (found := len(re.findall(r"(?m)^[ \t]*\S", body))) != expected:
        cause = "truncated" if found < expected else "too long"
        raise InputError(
            f"the file is {cause}: its header, {' '.join(kind.split()[2:]):.60} of {rows} × "
            f"{cols}, calls for {expected} entries, and {found} follow. Export it again."
        )


def _require_each_entry_once(matrix: Any, kind: str) -> None:
    """SciPy adds up repeated entries, and so doubles a symmetric matrix that is given in full."""
    order = np.lexsort((matrix.col, matrix.row))
    row, col = matrix.row[order], matrix.col[order]
    if (again := (row[1:] == row[:-1]) & (col[1:] == col[:-1])).any():
        remedy = "Keep one." if "general" in kind else "A symmetric file holds one triangle only."
        i = again.argmax()
        raise InputError(
            f"the entry in row {row[i] + 1}, column {col[i] + 1} is given twice. {remedy}"
        )
    if "skew" in kind and matrix.data[matrix.row == matrix.col].any():
        raise InputError("a skew-symmetric matrix has a zero diagonal, and this one has not.")


def read_matrix_market(text: str) -> Any:
    from scipy.io import mmread

    kind = ""
    if head := HEAD.match(text):
        kind = head[1].lower()
        _require_plain_entries(text, head.end(), kind)
        if re.fullmatch(r"\s*\d{1,18}(\s+\d{1,18}){1,2}\s*", head[2]):
            _require_stated_count(text[head.end() :], [*map(int, head[2].split())], kind)
    with reading("Matrix Market"):
        matrix = mmread(io.BytesIO(text.lstrip().encode() + b"\n"))
    if not isinstance(matrix, np.ndarray):
        _require_each_entry_once(matrix, kind)
    return matrix
