"""Split delimited text into cells, and read cells as numbers."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError

# A row's number in the file, from 1, and its cells up to the last that is filled.
Row = tuple[int, list[str]]

# The layout of a table is read from this many rows at its top.
SAMPLE_ROWS = 60
NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+−]?[0-9]+)?")
# A mark that is not followed by exactly three digits, or follows a lone 0, cannot group thousands.
SURELY_DECIMAL = r"{0}(?![0-9]{{3}}(?![0-9eE]))|(?<![0-9])(0|[0-9]{{4,}})?{0}"
MISSING = frozenset(("", "NA", "NaN", "nan"))
# As R, pandas and JSON write them.
LOGICAL = dict.fromkeys(("TRUE", "T", "True", "true"), 1.0)
LOGICAL |= dict.fromkeys(("FALSE", "F", "False", "false"), 0.0)


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not empty."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"row {reader.line_num}: {error}. Look for an open quote.") from None


def find_delimiter(lines: Sequence[str]) -> str:
    """The first of tab, semicolon and comma that splits half of the rows, or else a space.

    The comma comes last because it may be a decimal mark. `csv.Sniffer` prefers it, and so splits
    `1,5;2,5` in the wrong places.
    """
    filled = (line for line in lines if line.strip() and not line.startswith("#"))
    sample = [re.sub(r'"[^"]*"', "", line) for line in islice(filled, SAMPLE_ROWS)]
    return next((d for d in "\t;," if 2 * sum(d in line for line in sample) >= len(sample)), " ")


def _decimal_mark(body: str, delimiter: str) -> str | None:
    """The mark that the numbers in `body` use, or `None` if it could as well group thousands."""
    used = [mark for mark in ".," if mark in body]
    usual = "," if delimiter == ";" else "."
    if used in ([], [usual]):
        return usual
    return next((m for m in used if re.search(SURELY_DECIMAL.format(re.escape(m)), body)), None)


def _fault(cell: str, decimal: str | None) -> str | None:
    """Why a cell cannot be read, and what to do."""
    if cell.strip() in MISSING:
        state = f"holds {cell!r}" if cell.strip() else "is empty"
        return f"{state}. Fill it, or leave out a table's incomplete rows with --drop-incomplete"
    if not is_number(cell):
        return (
            f"holds {cell!r:.40}, which is not a plain number. Correct it, or if a table's column "
            "holds categories, use --factor"
        )
    if decimal is None and re.search("[.,]", cell):
        return (
            f"holds {cell!r}, whose mark could start the decimals or group thousands. "
            "Name the decimal mark with --decimal, or remove the thousands separators"
        )
    if {".": ",", ",": ".", None: ","}[decimal] in cell:
        return (
            f"holds {cell!r}, but the decimal mark is {decimal!r}. Use one mark throughout, "
            "and no thousands separators"
        )
    if not np.isfinite(float(cell.replace(",", ".").replace("−", "-"))):
        return f"holds {cell!r:.40}, which is beyond the range of float64. Rescale the column"
    return None


def fault_at(row: str, name: str, cell: str, decimal: str | None) -> InputError:
    return InputError(f"{row}, column {name!r}, {_fault(cell, decimal)}.")


def numbers(
    read: Callable[[], Iterable[Row]], names: Sequence[str], delimiter: str, decimal: str | None
) -> Array:
    """The rows that `read` yields, one cell for each name, as correctly rounded floats.

    They are read a second time only to find the cell at fault.
    """
    lines = ["|".join(cells) for _, cells in read()]
    body = "\n".join(lines)
    decimal = decimal or _decimal_mark(body, delimiter)
    if decimal and (decimal == "." or "." not in body):
        del body
        try:
            plain = (line.replace(decimal, ".").replace("−", "-") or "|" for line in lines)
            values = np.loadtxt(plain, delimiter="|", comments=None, ndmin=2)
            if values.shape == (len(lines), len(names)) and np.isfinite(values).all():
                return values
        except ValueError:
            pass
    for count, (number, cells) in enumerate(read(), 1):
        for name, cell in zip(names, cells, strict=True):
            if _fault(cell, decimal):
                among_data = f" (data row {count})" if count != number else ""
                raise fault_at(f"row {number}{among_data}", name, cell, decimal)
    raise InputError("a cell has a line break or a control character in it. Remove that.")
