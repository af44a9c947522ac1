"""Numba's settings, and the one pass that copies a matrix and measures its columns.

Importing this loads the compiler, so it is imported when a matrix first arrives.
"""

from types import FunctionType
from typing import Any

import numba
import numpy as np

from lassodual.data.cache import cached
from lassodual.data.inputs import Array

# Sums may be reordered and fused, which the bounds on rounding allow for. Infinities and NaN keep
# their meaning.
_compile = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
# For a function of numbers, whose steps keep their order. It becomes part of its caller's loop.
inlined = numba.njit(error_model="numpy", fastmath={"contract"}, forceinline=True)
# A row-major matrix is turned this many columns at a time.
PANEL = 128


def kernel(function: Any) -> Any:
    """`function`, compiled at its first call, and kept on disk where that is possible."""
    return cached(_compile(function))


def variant(function: Any, label: str, **names: Any) -> Any:
    """A copy of `function` in which those global `names` stand for other things."""
    copy = FunctionType(function.__code__, function.__globals__ | names)
    copy.__qualname__ = f"{function.__qualname__}.{label}"
    return copy


@kernel
def copy_columns(source: Array, target: Array, y: Array, squares: Array, product: Array) -> None:
    """Copy a matrix whose rows are the columns of `A`, with their squares' sums and `Aᵀy`.

    Four columns that lie far apart go together, since memory serves several streams faster.
    """
    quarter = len(source) // 4
    for first in range(quarter):
        places = first, first + quarter, first + 2 * quarter, first + 3 * quarter
        a, b, c, d = source[places[0]], source[places[1]], source[places[2]], source[places[3]]
        A, B, C, D = target[places[0]], target[places[1]], target[places[2]], target[places[3]]
        aa = bb = cc = dd = ay = by = cy = dy = 0.0
        for i in range(len(y)):
            p, q, r, s, t = a[i], b[i], c[i], d[i], y[i]
            A[i], B[i], C[i], D[i] = p, q, r, s
            aa, bb, cc, dd = aa + p * p, bb + q * q, cc + r * r, dd + s * s
            ay, by, cy, dy = ay + p * t, by + q * t, cy + r * t, dy + s * t
        for k, totals in enumerate(((aa, ay), (bb, by), (cc, cy), (dd, dy))):
            squares[places[k]], product[places[k]] = totals
    for j in range(4 * quarter, len(source)):
        column, copy, square, along = source[j], target[j], 0.0, 0.0
        for i in range(len(y)):
            copy[i] = entry = column[i]
            square += entry * entry
            along += entry * y[i]
        squares[j], product[j] = square, along


@kernel
def copy_rows(source: Array, target: Array, y: Array, squares: Array, product: Array) -> None:
    """As `copy_columns`, from a row-major `A` itself, in panels that stay in the cache.

    Eight rows at a time fill whole cache lines of the target.
    """
    rows, cols = source.shape
    for first in range(0, cols, PANEL):
        last = min(cols, first + PANEL)
        for i in range(0, rows - 7, 8):
            strip = source[i : i + 8]
            for j in range(np.uintp(first), np.uintp(last)):
                line = target[j, i : i + 8]
                for k in range(8):
                    line[k] = strip[k, j]
        for j in range(first, last):
            column, square, along = target[j], 0.0, 0.0
            for i in range(rows - rows % 8, rows):
                column[i] = source[i, j]
            for i in range(rows):
                square += column[i] * column[i]
                along += column[i] * y[i]
            squares[j], product[j] = square, along


@kernel
def measure_sparse(
    data: Array, indices: Any, starts: Any, y: Array, squares: Array, product: Array
) -> bool:
    """The same two vectors for a CSC matrix. False if a column's rows do not rise within range."""
    for j in range(len(squares)):
        square, along, previous = 0.0, 0.0, -1
        for entry in range(starts[j], starts[j + 1]):
            row = indices[entry]
            if not previous < row < len(y):
                return False
            square += data[entry] * data[entry]
            along += data[entry] * y[row]
            previous = row
        squares[j], product[j] = square, along
    return True
