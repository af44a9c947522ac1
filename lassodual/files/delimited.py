"""CSV and TSV tables: find the header under any title, and the columns that hold data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from lassodual.errors import InputError
from lassodual.files.cells import (
    LOGICAL,
    MISSING,
    SAMPLE_ROWS,
    Row,
    find_delimiter,
    is_number,
    rows,
)
from lassodual.files.names import fold, locate, matches, numbered
from lassodual.files.sheet import Reading, Sheet
from lassodual.files.text import repeated
from lassodual.files.words import read_cells

# How R and pandas head a column of row names, also after reading and saving it again.
UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.[12]")
SUMMARY_ROW = re.compile(r"(grand )?totals?|sum|mean|average", re.I)


def _is_title(cells: list[str], below: list[str], width: int) -> bool:
    """Whether a row is too short for a header, even one without a name for the row names."""
    if is_number(cells[0]):
        return False
    header_below = not any(map(is_number, below[1:])) and not LOGICAL.keys() >= set(below[1:])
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


def _has_header(first: list[str], second: list[str], target: str | None) -> bool:
    """Whether the first row holds names. A wrong guess adds or loses a row, so doubt refuses."""
    cells = tuple(cell.strip() for cell in first)
    named = target and not is_number(target) and target != "last"
    if all(map(is_number, cells)):
        if len(cells) < 2 or cells != numbered(len(cells), first=0):
            return False
    elif all(is_number(cell) or cell in LOGICAL or cell in MISSING for cell in cells[1:]) and (
        cells[0] in LOGICAL or is_number(cells[0])
    ):
        over_numbers = zip(cells, second, strict=False)
        if (named and target in cells) or all(
            a in LOGICAL and is_number(b) for a, b in over_numbers
        ):
            return True
        # T and F may be names, and NA may be damage.
        if any(map(is_number, cells)) and MISSING.isdisjoint(cells):
            return False
    elif cells[1:] == numbered(len(cells) - 1, first=0) or not any(map(is_number, cells)) or named:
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


def _only_first_is_quoted(lines: Sequence[str], body: list[Row], delimiter: str) -> bool:
    """Whether each row starts with a quoted name of its own, as R's `write.table` has it."""
    bare_number = re.compile(rf'{delimiter} *[-+.\d][^"{delimiter}]*({delimiter}|$)')
    firsts, texts = [cells[0] for _, cells in body], (lines[row - 1].lstrip() for row, _ in body)
    return (
        repeated(firsts) is None
        and _are_row_names(firsts, headed=True)
        and all(t.startswith('"') and bare_number.search(re.sub('"[^"]*"', '""', t)) for t in texts)
    )


def _layout(
    lines: Sequence[str], delimiter: str, notes: list[str], reading: Reading
) -> tuple[int, list[str], int]:
    """How many rows stand above the data, the columns' names, and how many columns name rows."""
    top = list(islice(rows(lines, delimiter), SAMPLE_ROWS))
    if not top:
        raise InputError("every cell is empty. Export the table again.")
    widths = Counter(len(cells) for _, cells in top if len(cells) > 1)
    width, start = max(widths, key=lambda size: (widths[size], size), default=1), 0
    target, header = next(iter(reading.targets), None), reading.header
    titles = _row_naming(target, top)
    while start + 1 < len(top) and (
        start < titles or _is_title(top[start][1], top[start + 1][1], width)
    ):
        notes.append(f"row {top[start][0]} is read as a title: {' '.join(top[start][1])!r:.60}")
        start += 1
    first, second = top[start][1], top[min(start + 1, len(top) - 1)][1]
    quoted = _only_first_is_quoted(lines, top[start:], delimiter)
    # `write.table` quotes every name in a header, so there bare numbers are data.
    bare = quoted and delimiter == " " and all(map(is_number, first[1:]))
    if header is None:
        header = not bare and _has_header(first, second, target)
    if not header:
        return start, list(numbered(width)), quoted
    if not (body := top[start + 1 :]):
        raise InputError("there is a header and no data under it. Export the table again.")
    # NumPy writes its header as a comment.
    first = first[1:] if delimiter == " " and first[0] == "#" else first
    names = [name.strip() for name in (first[0].removeprefix("# "), *first[1:])]
    names = ["", *names] if (short := len(names) == width - 1) else names
    if not UNNAMED.fullmatch(names[0]):
        return start + 1, names, 0
    if not (
        _are_row_names([cells[0] for _, cells in body], headed=not short)
        or _only_first_is_quoted(lines, body, delimiter)
        or any(locate(name, names) == 0 for name in reading.drop)
    ):
        raise InputError(f"the header names {len(names) - 1} of {len(names)} columns. Name each.")
    again = (j for j, name in enumerate(names) if j and not (name and UNNAMED.fullmatch(name)))
    return start + 1, names, next(again, 1)


def read_delimited(text: str, notes: list[str], reading: Reading) -> Sheet:
    """The table without the columns to drop. What else is left out is told in `notes`."""
    lines = text.split("\n")
    delimiter = find_delimiter(lines)
    start, names, naming = _layout(lines, delimiter, notes, reading)
    left_out = {locate(name, names) for name in reading.drop}
    wanted = matches([*reading.targets, *reading.factors], names)
    if both := left_out.intersection(matches(reading.factors, names)):
        raise InputError(f"the column {names[min(both)]!r} is dropped, so it cannot be a factor.")
    for j in (j for j in range(naming) if j not in left_out and j not in wanted):
        notes.append(f"column {j + 1} has no name of its own, and is read as row names")
        left_out.add(j)
    unnamed = [j for j, name in enumerate(names) if not name and j not in left_out]
    kept = [j for j, name in enumerate(names) if name and j not in left_out]
    if (twice := repeated(names[j] for j in kept)) is not None:
        raise InputError(f"two columns are named {twice!r}. Rename one.")
    if not kept:
        raise InputError("no column is left. Drop fewer.")
    columns = [names[j] for j in kept]
    factors = {locate(name, columns) for name in reading.factors}
    targets = {locate(name, columns) for name in reading.targets if name != "y"}
    targets |= {j for j in matches({"y"} & set(reading.targets), columns) if j is not None}
    firsts: list[str] = []

    def data() -> Iterator[Row]:
        firsts.clear()
        for number, cells in islice(rows(lines, delimiter), start, None):
            if len(cells) > len(names):
                raise InputError(
                    f"row {number} has {len(cells)} cells, and the table {len(names)} columns. "
                    f"Look for a stray {delimiter!r}, or a column with no name."
                )
            cells += [""] * (len(names) - len(cells))
            if unnamed and (filled := [j for j in unnamed if cells[j].strip()]):
                raise InputError(f"column {filled[0] + 1} has values and no name. Name it.")
            firsts.append(cells[0].strip())
            yield number, cells if len(kept) == len(names) else [cells[j] for j in kept]
        if SUMMARY_ROW.fullmatch(last := firsts[-1]) and firsts.count(last) == 1:
            raise InputError(f"row {number}, {last!r}, sums up the others. Remove or rename it.")

    values, levels = read_cells(data, columns, delimiter, reading, factors, targets)
    return Sheet(values, tuple(columns), levels, firsts if naming else None)
