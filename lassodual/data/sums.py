"""Long sums in two stages, whose rounding grows only with the stages' lengths."""

from typing import Any

import numpy as np

# Sums of more terms than LONG are taken in blocks of BLOCK.
LONG, BLOCK = 8192, 512
# Up to FEW vectors meet a matrix in panels of about PANEL entries, which stay in the cache.
FEW, PANEL = 6, 2**14


def staged(terms: int, block: int) -> int:
    """The most additions that a term goes through in `in_blocks`."""
    return min(terms, block + terms // block + 1)


def depth(terms: int) -> int:
    """The most additions that a term goes through in `total` or `products`."""
    return terms if terms <= LONG else staged(terms, BLOCK)


def total(v: Any) -> Any:
    if len(v) <= LONG:
        return np.add.reduce(v)
    return np.add.reduceat(v, np.arange(0, len(v), BLOCK)).sum()


def _by_panels(matrix: Any, p: Any) -> Any:
    """BLAS repacks a matrix to multiply it by another, which a few vectors do not repay."""
    height, lines = 4 + PANEL // len(p) // 4 * 4, np.ascontiguousarray(p.T)
    whole = len(matrix) - len(matrix) % height
    parts = matrix[:whole].reshape(-1, 1, height, len(p)) @ lines[:, :, None]
    return np.concatenate((parts[..., 0].mT.reshape(whole, len(lines)), matrix[whole:] @ p))


def products(matrix: Any, p: Any) -> Any:
    """`matrix @ p`, for a dense matrix."""
    if len(p) <= LONG:
        few = p.ndim > 1 and p.shape[1] <= FEW and matrix.ndim > 1 and matrix.flags.c_contiguous
        return _by_panels(matrix, p) if few and matrix.size > 4 * PANEL else matrix @ p
    return in_blocks(matrix, p, BLOCK)


def in_blocks(matrix: Any, p: Any, block: int) -> Any:
    """`matrix @ p`, as a sum of the sums of so many terms each."""
    if p.ndim == 1 and matrix.ndim == 2 and matrix.flags.c_contiguous:
        # This reads the matrix once, in the order of its storage.
        whole = len(p) - len(p) % block
        blocks = matrix[:, :whole].reshape(len(matrix), whole // block, block)
        parts = np.vecdot(blocks, p[:whole].reshape(-1, block))
        return parts.sum(axis=1) + matrix[:, whole:] @ p[whole:]
    starts = range(0, len(p), block)
    return sum(matrix[:, start : start + block] @ p[start : start + block] for start in starts)
