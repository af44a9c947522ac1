"""Read the cells of a table, some of whose columns hold words: logicals, labels or factors."""

from collections.abc import Callable, Collection, Iterator, Sequence
from unicodedata import normalize

import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.files.cells import LOGICAL, MISSING, Row, fault_at, is_number, numbers
from lassodual.files.sheet import Reading


def _start_with_a_word(table: Iterator[Row], count: int) -> set[int]:
    """The columns whose first filled cell is no number."""
    empty, found = set(range(count)), set()
    for _, cells in table:
        filled = {j for j in empty if cells[j].strip() not in MISSING}
        found |= {j for j in filled if not is_number(cells[j])}
        if not (empty := empty - filled):
            break
    return found


def read_cells(
    read: Callable[[], Iterator[Row]],
    names: Sequence[str],
    delimiter: str,
    reading: Reading,
    factors: Collection[int],
    targets: Collection[int],
) -> tuple[Array, dict[str, list[str]]]:
    """The values and the levels of a `Sheet`. Only factors and targets may hold any words.

    A column is logical only as a whole, since a `T` among numbers may mean a trace, and an `F`
    beside an `M` is no zero.
    """
    # For each column of words: the position of each word, and the row where it first stands.
    seen: dict[int, dict[str, tuple[int, int]]] = {
        j: {} for j in sorted({*factors, *_start_with_a_word(read(), len(names))})
    }
    gaps: dict[int, list[int]] = {}

    def coded() -> Iterator[Row]:
        for i, (number, cells) in enumerate(read()):
            missing = []
            if reading.drop_incomplete:
                missing = [j for j, cell in enumerate(cells) if cell.strip() in MISSING]
            for j, words in seen.items():
                if (word := normalize("NFC", cells[j].strip())) not in MISSING:
                    cells[j] = str(words.setdefault(word, (len(words), number))[0])
                elif j not in missing:
                    raise fault_at(f"row {number}", names[j], word, ".")
            for j in missing:
                cells[j], gaps[i] = "0", missing
            yield number, cells

    values, levels = numbers(coded, names, delimiter, reading.decimal), {}
    for j, words in seen.items():
        if not words:
            continue
        codes, places = (
            values[:, j].astype(int),
            [(row, [word]) for word, (_, row) in words.items()],
        )
        if words.keys() <= LOGICAL.keys():
            values[:, j] = np.array([LOGICAL[word] for word in words])[codes]
            if j in factors and j not in targets:
                levels[names[j]] = ["FALSE", "TRUE"]
        elif all(map(is_number, words)):
            found = numbers(places.copy, [names[j]], delimiter, reading.decimal)
            values[:, j] = found[codes, 0]
        elif j in factors or (j in targets and not any(map(is_number, words))):
            levels[names[j]] = list(words)
        elif any(map(is_number, words)):
            raise fault_at(f"row {places[0][0]}", names[j], places[0][1][0], ".")
        else:
            row, (word,) = next(place for place in places if place[1][0] not in LOGICAL)
            raise InputError(
                f"row {row}, column {names[j]!r}, holds {word!r:.40}, and the other rows hold text "
                "too. Code the column with --factor, or leave it out with --drop."
            )
    for i, missing in gaps.items():
        values[i, missing] = np.nan
    return values, levels
