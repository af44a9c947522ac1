"""The columns of the working set, as the rows of one block."""

from typing import Any

import numpy as np

from lassodual import memory
from lassodual.data.compiled import kernel
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.products import combine, combine_sparse, correlate, correlate_sparse

# Sparse columns are copied dense if this share of their entries is stored, or if they are short.
CROWDED, SHORT = 0.15, 100
# A copy has room for this many entries from the start.
ROOM = 2**18


@kernel
def _copy(source: Array, chosen: Indices, shares: Array, out: Array) -> Array:
    """Write `source[chosen]`, less the means that `shares` weigh. Returns those means."""
    means = np.empty(len(chosen))
    for place in range(len(chosen)):
        column, copy, mean = source[chosen[place]], out[place], 0.0
        if len(shares):
            # Measuring from one of its entries takes a constant column to exactly zero.
            for i in range(len(shares)):
                mean += shares[i] * (column[i] - column[0])
            mean += column[0]
        for i in range(len(copy)):
            copy[i] = column[i] - mean
        means[place] = mean
    return means


@kernel
def _copy_sparse(
    data: Array, indices: Any, starts: Any, chosen: Indices, first: int, height: int
) -> tuple[Array, Indices, Indices]:
    """Those rows of a CSR matrix, after `first` rows of ones."""
    heads = np.zeros(first + len(chosen) + 1, np.intp)
    heads[first] = first * height
    for place, j in enumerate(chosen):
        heads[first + place + 1] = heads[first + place] + starts[j + 1] - starts[j]
    values, places = np.ones(heads[-1]), np.arange(heads[-1])
    for place, j in enumerate(chosen):
        for offset in range(starts[j + 1] - starts[j]):
            values[heads[first + place] + offset] = data[starts[j] + offset]
            places[heads[first + place] + offset] = indices[starts[j] + offset]
    return values, places, heads


@kernel
def close_up(rows: Array, kept: Indices) -> None:
    """Move the `kept` rows, which rise, to the top."""
    for place in range(len(kept)):
        if kept[place] != place:
            source, target = rows[kept[place]], rows[place]
            for i in range(len(source)):
                target[i] = source[i]


@kernel
def _turned(v: Array, rows: int) -> Array:
    """The transpose of a matrix with so many `rows`, which is flattened by row."""
    if rows == 1 or rows == len(v):
        return v.reshape(len(v) // rows, rows)
    cols = len(v) // rows
    out = np.empty((cols, rows))
    for i in range(rows):
        for j in range(cols):
            out[j, i] = v[i * cols + j]
    return out


@kernel
def products(source: Array, rows: Indices, p: Array) -> Array:
    """`source[rows] @ p`, both flattened. For a few tasks it takes half as long as BLAS."""
    lines = _turned(p, source.shape[1])
    out = np.empty(len(rows) * len(lines))
    correlate(source, rows, lines, out)
    return out


@kernel
def _combination(source: Array, rows: Indices, d: Array, tasks: int) -> Array:
    out = np.zeros(tasks * source.shape[1])
    combine(source, rows, d, out.reshape(tasks, source.shape[1]))
    return _turned(out, tasks).reshape(len(out))


class Columns:
    """A block with a row for each of `indices`, after a row of ones if there is an intercept.

    It holds `A` on the given `rows`. A `dense` block is `source[places]`, where `source` is `Aᵀ`
    itself if that serves, and with an intercept a copy less its `means`. Any other is `stored`.
    A `p` is in units of `unit`.
    """

    def __init__(self, design: Design, rows: Any, shares: Array | None, unit: float) -> None:
        self.design, self.rows, self.first = design, rows, int(shares is not None)
        self.shares = np.empty(0) if shares is None else shares
        self.unit = unit
        self.indices, self.means = np.empty(0, np.intp), np.zeros(self.first)
        height, cols = design.shape
        self.dense = height <= SHORT or design.values.size > CROWDED * height * cols
        self.copied = design.sparse or self.first or rows is not None
        self.size, self.height = self.first, height if rows is None else len(rows)
        self.store = np.ones((self.first, self.height))
        self.source: Any = None if self.copied else design.values.T
        self.change(np.arange(self.first), self.indices)

    @property
    def entries(self) -> int:
        return self.size * self.height if self.dense else len(self.stored[0])

    def change(self, kept: Indices, indices: Indices) -> Indices:
        """Keep those rows of the block, and go on to these `indices`. Returns the new ones."""
        self.indices, new = indices, indices[len(kept) - self.first :]
        self.size = self.first + len(indices)
        self.every = np.arange(self.size)
        self.places = self.every if self.copied else self.indices
        if not self.dense:
            source, chosen = self._picked(self.indices)
            parts = source.data, source.indices, source.indptr
            self.stored = _copy_sparse(*parts, chosen, self.first, self.height)
            self.means = np.zeros(self.size)
        elif self.copied:
            self._extend(kept, new)
        return new

    def _extend(self, kept: Indices, new: Indices) -> None:
        used, size = len(kept), self.size
        close_up(self.store, kept)
        if size > len(self.store):
            room = min(self.design.shape[1] + self.first, max(3 * size, ROOM // self.height))
            memory.require(8 * room * self.height, f"A working set of {size} columns")
            old, self.store = self.store, np.empty((room, self.height))
            self.store[:used] = old[:used]
        source, new = self._picked(new)
        if self.design.sparse:
            source, new = source[:, new].toarray("F"), np.arange(len(new))
        source, self.source = np.asfortranarray(source).T, self.store[:size]
        # One compiled loop then serves `A` and its copies.
        source.flags.writeable = self.source.flags.writeable = False
        means = _copy(source, new, self.shares, self.store[used:size])
        self.means = np.concatenate((self.means[kept], means))

    def _picked(self, columns: Indices) -> tuple[Any, Indices]:
        """A matrix with the block's rows of `A`, and where those columns are in it."""
        if self.rows is None:
            return self.design.values, columns
        return self.design.values[:, columns][self.rows], np.arange(len(columns))

    def fit(self, d: Array, tasks: int) -> Array:
        """`dᵀ·block`, where both `d` and the result are flattened by row."""
        if self.dense:
            return np.asarray(_combination(self.source, self.places, d, tasks))
        combine_sparse(*self.stored, d, out := np.zeros((tasks, self.height)))
        return out.T.ravel()

    def correlate(self, p: Array, tasks: int, last: bool) -> Array:
        """`block·p`, flattened likewise. `last` says that `p` is probably the solution's."""
        if last and not self.copied and self.size == self.design.shape[1]:
            # The design keeps this product for the proof.
            p = (p.reshape(-1, tasks) if tasks > 1 else p) * self.unit
            return self.design.correlate(p)[self.indices].ravel() / self.unit
        if self.dense:
            return np.asarray(products(self.source, self.places, p))
        p, out = _turned(p, self.height), np.empty(self.size * tasks)
        correlate_sparse(*self.stored, self.every, p, out)
        return out
