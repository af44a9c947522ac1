"""The columns of the working set, copied out of `A` as the rows of one block."""

from typing import Any

import numpy as np
from scipy import sparse

from lassodual import memory
from lassodual.data.compiled import kernel
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.smooth.products import combine, correlate

# Sparse columns are copied dense if this share of their entries is stored, or if they are short.
CROWDED, SHORT = 0.15, 100


@kernel
def _copy(source: Array, chosen: Indices, unit: float, shares: Array, out: Array) -> Array:
    """Write `unit·source[chosen]`, less the means that `shares` weigh. Returns those means."""
    means = np.empty(len(chosen))
    for place in range(len(chosen)):
        column, copy, mean = source[chosen[place]], out[place], 0.0
        if len(shares):
            # Measuring from one of its entries takes a constant column to exactly zero.
            for i in range(len(shares)):
                mean += shares[i] * (column[i] - column[0])
            mean += column[0]
        for i in range(len(copy)):
            copy[i] = (column[i] - mean) * unit
        means[place] = mean * unit
    return means


@kernel
def close_up(rows: Array, kept: Indices) -> None:
    """Move the `kept` rows, which rise, to the top."""
    for place in range(len(kept)):
        if kept[place] != place:
            source, target = rows[kept[place]], rows[place]
            for i in range(len(source)):
                target[i] = source[i]


def products(block: Array, rows: Indices, p: Array) -> Array:
    """`block @ p` in those rows, flattened. For a few tasks it takes half as long as BLAS."""
    correlate(block, rows, np.ascontiguousarray(p.T), out := np.zeros(len(block) * p.shape[1]))
    return out


class Columns:
    """`block` has a row for each of `indices`, after a row of ones if there is an intercept.

    It holds `unit·A` on the given `rows`. With an intercept, a dense block is less its `means`.
    """

    def __init__(self, design: Design, rows: Any, unit: float, shares: Array | None) -> None:
        self.design, self.rows, self.unit = design, rows, unit
        self.first = int(shares is not None)
        self.shares = np.empty(0) if shares is None else shares
        self.indices, self.means = np.empty(0, np.intp), np.zeros(self.first)
        height, cols = design.shape
        self.dense = height <= SHORT or design.values.size > CROWDED * height * cols
        self.store = np.ones((self.first, height if rows is None else len(rows)))
        self.block: Any = self.store
        self.every = np.arange(self.first)

    def change(self, kept: Indices, new: Indices) -> None:
        """Keep those rows of the block, and add the `new` columns of `A`."""
        used, size, height = len(kept), len(kept) + len(new), self.store.shape[1]
        self.indices = np.concatenate((self.indices[kept[self.first :] - self.first], new))
        self.every = np.arange(size)
        if not self.dense:
            parts = sparse.csr_array(self.store), self.unit * self._picked(self.indices).T
            self.block, self.means = sparse.vstack(parts, format="csr"), np.zeros(size)
            return
        close_up(self.store, kept)
        if size > len(self.store):
            room = min(self.design.shape[1] + self.first, max(4 * size, 512))
            memory.require(8 * room * height, f"A working set of {size} columns")
            old, self.store = self.store, np.empty((room, height))
            self.store[:used] = old[:used]
        source = self.design.values
        if self.design.sparse or self.rows is not None:
            source, new = self._picked(new), np.arange(len(new))
            source = source.toarray("F") if self.design.sparse else np.asfortranarray(source)
            source.setflags(write=False)
        means = _copy(source.T, new, self.unit, self.shares, self.store[used:size])
        self.means, self.block = np.concatenate((self.means[kept], means)), self.store[:size]

    def fit(self, d: Array, tasks: int) -> Array:
        """`dᵀ·block`, where both `d` and the result are flattened by row."""
        if not isinstance(self.block, np.ndarray):
            return np.ravel(self.block.T @ d.reshape(-1, tasks))
        combine(self.block, d, out := np.zeros((tasks, self.block.shape[1])))
        return out.T.ravel()

    def correlate(self, p: Array, tasks: int) -> Array:
        """`block·p`, flattened likewise."""
        if not isinstance(self.block, np.ndarray):
            return np.ravel(self.block @ p.reshape(-1, tasks))
        return products(self.block, self.every, p.reshape(-1, tasks))

    def _picked(self, columns: Indices) -> Any:
        picked = self.design.values[:, columns]
        return picked if self.rows is None else picked[self.rows]
