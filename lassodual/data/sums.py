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
    if p.ndim == 1 and matrix.ndim == 2 and matrix.flags.c_contiguous:
        # This reads the matrix once, in the order of its storage.
        whole = len(p) - len(p) % BLOCK
        blocks = matrix[:, :whole].reshape(len(matrix), whole // BLOCK, BLOCK)
        parts = np.vecdot(blocks, p[:whole].reshape(-1, BLOCK))
        return parts.sum(axis=1) + matrix[:, whole:] @ p[whole:]
    starts = range(0, len(p), BLOCK)
    return sum(matrix[:, start : start + BLOCK] @ p[start : start + BLOCK] for start in starts)
