"""CSV and TSV tables: find the header under any title, and the columns that hold data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.files.cells import SAMPLE_ROWS, Row, find_delimiter, is_number, numbers, rows
from lassodual.files.names import fold, locate, numbered
from lassodual.files.text import repeated

# How R and pandas head a column of row names, also after reading and saving it again.
UNNAMED = re.compile(r"|Unnamed: 0|\.\.\.1")
SUMMARY_ROW = re.compile(r"(grand )?totals?|sum|mean|average", re.I)


def _is_title(cells: list[str], below: list[str], width: int) -> bool:
    """Whether a row is too short for a header, even one without a name for the row names."""
    if is_number(cells[0]):
        return False
    header_below = not any(map(is_number, below[1:]))
    remark = cells[0].startswith("#") or len(cells) < len(below)
    return len(cells) < width - 1 or (remark and header_below and len(below) > 1)


def _row_naming(target: str | None, top: list[Row]) -> int:
    """The place of the first row of names that holds `target`, if it is above the data, or 0."""
    for place, (_, cells) in enumerate(top):
        count = sum(map(is_number, cells))
        if count > 1:
            break
        if target and not count and fold(target) in map(fold, cells):
            return place
    return 0


def _has_header(first: list[str], target: str | None) -> bool:
    """Whether the first row holds names. A wrong guess adds or loses a row, so doubt refuses."""
    cells = tuple(cell.strip() for cell in first)
    if all(map(is_number, cells)):
        if len(cells) < 2 or cells != numbered(len(cells), first=0):
            return False
    elif cells[1:] == numbered(len(cells) - 1, first=0) or (
        not any(map(is_number, cells)) or (target and not is_number(target) and target != "last")
    ):
        return True
    raise InputError(
        f"the first row, {', '.join(cells):.60}, could be column names or data. "
        "Say which with --header or --no-header."
    )


def _are_row_names(cells: list[str], headed: bool) -> bool:
    """Text or whole numbers. With no cell above them, numbers must rise too, as R's do."""
    if not any(map(is_number, cells)):
        return True
    if not all(cell.strip().isdecimal() for cell in cells if is_number(cell)):
        return False
    order = [int(cell) for cell in cells if is_number(cell)]
    return headed or order == sorted(set(order))


def read_delimited(
    text: str,
    notes: list[str],
    target: str | None,
    drop: Sequence[str],
    header: bool | None,
    decimal: str | None,
) -> tuple[Array, list[str]]:
    """The table's numbers and its columns' names. What is left out is told in `notes`."""
    lines = text.split("\n")
    delimiter = find_delimiter(lines)
    top = list(islice(rows(lines, delimiter), SAMPLE_ROWS))
    if not top:
        raise InputError("every cell is empty. Export the table again.")
    widths = Counter(len(cells) for _, cells in top if len(cells) > 1)
    width, start = max(widths, key=lambda size: (widths[size], size), default=1), 0
    titles = _row_naming(target, top)
    while start + 1 < len(top) and (
        start < titles or _is_title(top[start][1], top[start + 1][1], width)
    ):
        notes.append(f"row {top[start][0]} is read as a title: {' '.join(top[start][1])!r:.60}")
        start += 1
    first = top[start][1]
    if header := _has_header(first, target) if header is None else header:
        # NumPy writes its header as a comment.
        first = first[1:] if delimiter == " " and first[0] == "#" else first
        names = [name.strip() for name in (first[0].removeprefix("# "), *first[1:])]
        start += 1
    else:
        names = list(numbered(width))
    if start == len(top):
        raise InputError("there is a header and no data under it. Export the table again.")
    short = header and len(names) == width - 1
    names = ["", *names] if short else names
    left_out = {locate(name, names) for name in drop}
    if UNNAMED.fullmatch(names[0]) and 0 not in left_out:
        if not _are_row_names([cells[0] for _, cells in top[start:]], headed=not short):
            raise InputError(
                f"the header names {len(names) - 1} of {len(names)} columns. Name each."
            )
        notes.append("the first column has no name, and is read as row names")
        left_out.add(0)
    unnamed = [j for j, name in enumerate(names) if not name and j not in left_out]
    kept = [j for j, name in enumerate(names) if name and j not in left_out]
    if (twice := repeated(names[j] for j in kept)) is not None:
        raise InputError(f"two columns are named {twice!r}. Rename one.")
    if not kept:
        raise InputError("no column is left. Drop fewer.")
    for j in kept:
        sample = [cells[j] for _, cells in top[start:] if j < len(cells)]
        if len(sample) > 1 and not re.search(r"(?m)^\W*\d", "\n".join(sample)) and any(sample):
            raise InputError(
                f"row {top[start][0]}, column {names[j]!r}, holds {sample[0]!r:.40}, and the rows "
                "below hold text too. Code the column as numbers, or leave it out with --drop."
            )

    def data() -> Iterator[Row]:
        for number, cells in islice(rows(lines, delimiter), start, None):
            if len(cells) > len(names):
                raise InputError(
                    f"row {number} has {len(cells)} cells, and the table {len(names)} columns. "
                    f"Look for a stray {delimiter!r}, or a column with no name."
                )
            cells += [""] * (len(names) - len(cells))
            if unnamed and (filled := [j for j in unnamed if cells[j].strip()]):
                raise InputError(f"column {filled[0] + 1} has values and no name. Name it.")
            yield number, cells if len(kept) == len(names) else [cells[j] for j in kept]
        if 0 in left_out and SUMMARY_ROW.fullmatch(cells[0].strip()):
            raise InputError(
                f"row {number}, {cells[0]!r}, sums up the others. Remove or rename it."
            )

    columns = [names[j] for j in kept]
    return numbers(data, columns, delimiter, decimal), columns
