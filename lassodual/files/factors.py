"""Code columns of categories as R's `model.matrix` does."""

import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.errors import InputError
from lassodual.files.names import as_in_r, fold, listing
from lassodual.files.sheet import Sheet
from lassodual.files.text import repeated

# In Unicode's collation these come in this order, before digits and letters.
MARKS = " _-–—,;:!?.'’\"()[]{}@*/\\&#%`^°+±<=>|~≤≥$£€"
# A table becomes sparse where coding makes it this many times wider, and past this many entries.
SPARSE_WIDTH, LARGEST_DENSE = 10, 10**6


def _collation_key(level: str) -> tuple[Any, ...]:
    """R's order of text, outside the C locale: by letters, then by accents, then lower case first.

    The locale is not asked, so that a table gives the same model on every machine.
    """
    folded = unicodedata.normalize("NFKD", level.casefold())
    letters = [
        (MARKS.find(c) % (len(MARKS) + 1), c) for c in folded if not unicodedata.combining(c)
    ]
    return letters, folded, level.swapcase()


def look_alikes(sheet: Sheet) -> Iterator[str]:
    """Notes on levels that may be one level typed in two ways. R keeps them apart too."""
    for name, levels in sheet.levels.items():
        if (folded := repeated(map(fold, levels))) is not None:
            alike = listing([level for level in levels if fold(level) == folded])
            yield f"column {name!r} has {alike} as separate levels"


def _indicators(sheet: Sheet, j: int) -> tuple[Any, list[str]]:
    """A sparse column for each level that occurs, but the first, and their names."""
    from scipy.sparse import csc_array

    name = sheet.names[j]
    found, codes = np.unique(sheet.words(j), return_inverse=True)
    if len(found) < 2:
        raise InputError(f"the factor {name!r} has one level. Leave it out with --drop.")
    if found.dtype.kind == "U":
        levels = found.tolist()
        order = sorted(range(len(levels)), key=lambda k: _collation_key(levels[k]))
    else:
        levels, order = [f"{value + 0:.15g}" for value in found], list(range(len(found)))
    rows = np.arange(len(codes))
    ones = csc_array((np.ones(len(codes)), (rows, codes)))
    return ones[:, order[1:]], [as_in_r(name) + levels[k] for k in order[1:]]


def with_factors(sheet: Sheet, factors: Collection[str]) -> tuple[Sheet, list[int]]:
    """The sheet with each of those columns replaced, in its place, by its indicators.

    Also gives the number of new columns for each old one.
    """
    from scipy.sparse import csc_array, hstack

    blocks: list[Any] = []
    names: list[str] = []
    widths = np.ones(len(sheet.names), int)
    start = 0
    for j in (j for j, name in enumerate(sheet.names) if name in factors):
        indicators, coded = _indicators(sheet, j)
        blocks += [sheet.values[:, start:j], indicators]
        names += [*sheet.names[start:j], *coded]
        start, widths[j] = j + 1, len(coded)
    blocks.append(sheet.values[:, start:])
    names += sheet.names[start:]
    if (twice := repeated(names)) is not None:
        raise InputError(f"with the factors coded, two columns are named {twice!r}. Rename one.")
    rows, cols = sheet.values.shape
    if sheet.sparse or (len(names) > SPARSE_WIDTH * cols and rows * len(names) > LARGEST_DENSE):
        return Sheet(hstack([*map(csc_array, blocks)], format="csc"), tuple(names)), widths.tolist()
    memory.require(16 * rows * len(names), f"with the factors coded, {rows} × {len(names)}")
    dense = [block if isinstance(block, np.ndarray) else block.toarray() for block in blocks]
    return Sheet(np.hstack(dense), tuple(names)), widths.tolist()
