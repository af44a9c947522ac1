"""Long sums in two stages, whose rounding grows only with the stages' lengths."""

from typing import Any

import numpy as np

# Sums of more terms than LONG are taken in blocks of BLOCK.
LONG, BLOCK = 8192, 512


def depth(terms: int) -> int:
    """The most additions that a term goes through in `total` or `products`."""
    return terms if terms <= LONG else BLOCK + terms // BLOCK + 1


def total(v: Any) -> Any:
    if len(v) <= LONG:
        return np.add.reduce(v)
    return np.add.reduceat(v, np.arange(0, len(v), BLOCK)).sum()


def products(matrix: Any, p: Any) -> Any:
    """`matrix @ p`, for a dense matrix."""
    if len(p) <= LONG:
        return matrix @ p
    starts = range(0, len(p), BLOCK)
    return sum(matrix[:, start : start + BLOCK] @ p[start : start + BLOCK] for start in starts)
