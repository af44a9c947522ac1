"""Long computations in pieces. Python hears Ctrl-C only between calls of compiled code."""

from typing import Any

import numpy as np

# The multiplications in one call of a loop, and of a product of matrices: a fraction of a second.
PIECE, BLOCKED_PIECE = 3e8, 5e9


def cross(a: Any, b: Any, out: Any = None) -> Any:
    """`a @ b.T` for dense matrices."""
    width = 1 + int(BLOCKED_PIECE / (1 + len(a) * len(b)))
    if a.shape[1] <= width:
        return np.matmul(a, b.T, out=out)
    out = np.matmul(a[:, :width], b[:, :width].T, out=out)
    for first in range(width, a.shape[1], width):
        out += a[:, first : first + width] @ b[:, first : first + width].T
    return out
