"""Compiled loops over some of the columns of `A`. A dense one comes as `rows`, which is `Aᵀ`.

`roots` and `unit` are those of `Columns`, and are empty where they do not apply.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.design import NORM_PAD
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.quadratic.cholesky import dot, subtract

# Sparse columns one after another, not centred: their entries, those entries' rows, where each
# column starts, the inverse root of its sum of squares, and its component along `unit`.
Packed = tuple[Array, Any, Any, Array, Array]


@kernel
def _starts(bounds: Any, columns: Indices, starts: Any) -> int:
    for place, j in enumerate(columns):
        starts[place + 1] = starts[place] + np.uintp(bounds[j + 1] - bounds[j])
    return int(starts[-1])


@kernel
def _pack(
    matrix: tuple[Array, Any, Any, Array, Array, float], columns: Indices, out: Packed
) -> Array:
    data, indices, bounds, roots, unit, l2 = matrix
    values, rows, starts, factors, means = out
    squares = np.empty(len(columns))
    for place, j in enumerate(columns):
        mean = square = 0.0
        at = starts[place]
        for entry in range(np.uintp(bounds[j]), np.uintp(bounds[j + 1])):
            row, value = np.uintp(indices[entry]), data[entry]
            value *= roots[row] if len(roots) else 1.0
            mean += value * unit[row] if len(unit) else 0.0
            square += value * value
            rows[at], values[at] = row, value
            at += np.uintp(1)
        # All that is left of a constant column is rounding.
        square = max(square - mean * mean, 2.0**-51 * square, NORM_PAD) + l2
        squares[place], factors[place], means[place] = square, 1 / math.sqrt(square), mean
    return squares


def pack(A: Any, columns: Indices, roots: Array, unit: Array, l2: float) -> tuple[Packed, Array]:
    """Copy columns of a CSC matrix. Also returns their centred sums of squares, plus `l2`."""
    size, starts = len(columns), np.zeros(len(columns) + 1, np.uintp)
    entries = _starts(A.indptr, columns, starts)
    out = np.empty(entries), np.empty(entries, np.uint32), starts, np.empty(size), np.empty(size)
    return out, _pack((A.data, A.indices, A.indptr, roots, unit, l2), columns, out)


@kernel
def by_length(bounds: Any, columns: Indices) -> Indices:
    """The places of sparse columns, from the shortest. Those of −1 are left out."""
    firsts = np.zeros(257, np.intp)
    for j in columns:
        if j >= 0:
            firsts[min(bounds[j + 1] - bounds[j], 255) + 1] += 1
    for length in range(256):
        firsts[length + 1] += firsts[length]
    order = np.empty(firsts[256], np.intp)
    for place, j in enumerate(columns):
        if j >= 0:
            length = min(bounds[j + 1] - bounds[j], 255)
            order[firsts[length]] = place
            firsts[length] += 1
    return order


@kernel
def take_single(
    matrix: tuple[Array, Array, Array, Array, float],
    chosen: Indices,
    slots: Indices,
    out: Any,
    squares: Array,
) -> None:
    """Copy columns of `B` into `slots`, over the roots of their `squares`, which include `l2`."""
    rows, own, roots, unit, l2 = matrix
    scratch = np.empty(rows.shape[1])
    for place, j in enumerate(chosen):
        column, target, square = rows[j], out[slots[place]], own[j]
        if len(roots) or len(unit):
            for i in range(len(scratch)):
                scratch[i] = column[i] * roots[i] if len(roots) else column[i]
            if len(unit):
                subtract(scratch, dot(scratch, unit), unit)
            square = dot(scratch, scratch)
        squares[slots[place]] = square = max(square + l2, NORM_PAD)
        scale = 1 / math.sqrt(square)
        if len(roots) or len(unit):
            for i in range(len(target)):
                target[i] = scratch[i] * scale
        else:
            for i in range(len(target)):
                target[i] = column[i] * scale


@kernel
def complete(rows: Array, columns: Indices, r: Array, products: Array) -> None:
    for place in range(len(columns)):
        if not products[place]:
            products[place] = dot(rows[columns[place]], r)


@kernel
def remove_direction(rows: Array, unit: Array) -> None:
    for place in range(len(rows)):
        row, along = rows[place], 0.0
        for i in range(len(unit)):
            along += row[i] * unit[i]
        for i in range(len(unit)):
            row[i] -= along * unit[i]
