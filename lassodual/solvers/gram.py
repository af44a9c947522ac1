"""A working set of columns with its Gram matrix, solved to rounding by Newton steps."""

import math
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.algebra.data import Array, Indices
from lassodual.solvers import cholesky, newton
from lassodual.solvers.columns import Columns

# Each restart from the true correlations gains the digits that the Gram matrix's condition allows.
RESTARTS = 8
# A restart is not needed once rounding in the correlations is below this share of their limits.
SETTLED = 2.0**-38


class GramSet:
    """Columns sit in slots. `x` has an entry for each slot, and `r` is the residual."""

    def __init__(self, source: Columns) -> None:
        self.source, self.r = source, source.target
        self.columns = np.empty(0, np.intp)
        self.x, self.k = np.empty(0), 0
        self.active = np.empty(0, np.intp)
        self.G = self.U = np.empty((0, 0))
        self.block: Any = np.empty((0, len(self.r)))
        self.store, self.means = self.block, np.empty(0)

    def _reserve(self, size: int) -> None:
        rows, cols = self.source.design.shape
        used, room = len(self.columns), min(cols, max(2 * size, 128))
        # Without a ridge term the rank limits the support, but for one column in an exchange.
        rank = room if self.source.lasso.l2.value else min(room, rows + 1)
        stored = 0 if self.source.design.sparse else rows
        memory.require(8 * (room * (room + stored) + rank**2), f"A working set of {size} columns")
        # A width that is a multiple of a large power of two makes rows collide in the cache.
        G, U, active = np.empty((room, room)), np.empty((rank, rank | 8)), np.empty(room, np.intp)
        store = np.empty((room, stored))
        if used:
            G[:used, :used] = self.G[:used, :used]
            U[: self.k, : self.k] = self.U[: self.k, : self.k]
            active[: self.k], store[:used] = self.active[: self.k], self.store[:used]
        self.G, self.U, self.active, self.store = G, U, active, store

    def admit(self, new: Indices, spare: Indices) -> None:
        """Take in `new` columns, first into the `spare` slots, whose coefficients are zero."""
        used, spare = len(self.columns), spare[: len(new)]
        size = used + len(new) - len(spare)
        if size > len(self.G):
            self._reserve(size)
        self.columns = np.concatenate((self.columns, new[len(spare) :]))
        self.columns[spare] = new[: len(spare)]
        self.x = np.concatenate((self.x, np.zeros(size - used)))
        G, source = self.G, self.source
        if source.design.sparse:
            self.block, self.means = source.sparse(self.columns)
            slots = np.concatenate((spare, np.arange(used, size)))
            cross = (self.block[slots] @ self.block.T).toarray()
            cross -= np.outer(self.means[slots], self.means)
            G[slots, :size], G[:size, slots] = cross, cross.T
        else:
            self.block = block = self.store[:size]
            if len(spare):
                fresh = np.empty((len(spare), block.shape[1]))
                source.dense(new[: len(spare)], fresh)
                block[spare] = fresh
                cross = fresh @ block[:used].T
                G[spare, :used], G[:used, spare] = cross, cross.T
            if size > used:
                fresh = block[used:]
                source.dense(new[len(spare) :], fresh)
                np.matmul(fresh, fresh.T, out=G[used:size, used:size])
                np.matmul(fresh, block[:used].T, out=G[used:size, :used])
                G[:used, used:size] = G[used:size, :used].T
        if l2 := source.lasso.l2.value:
            slots = np.concatenate((spare, np.arange(used, size)))
            G[slots, slots] += l2

    def fit(self, d: Array) -> Array:
        """`Bd`."""
        return self.source.centre(d @ self.block)

    def minimise(self, limits: Array, rough: bool) -> None:
        """Solve on these columns. A `rough` answer only serves to choose the next ones."""
        lasso, lengths = self.source.lasso, self.source.lengths(self.columns)
        for _ in range(RESTARTS):
            c = self.block @ self.r
            if lasso.l2.value:
                c -= lasso.l2.value * self.x
            floor = 4 * newton.ROUNDING * math.sqrt(self.r @ self.r)
            moved = np.zeros(len(c))
            state = self.G, self.U, self.active, self.k
            self.k, noise = newton.minimise(
                *state, c, limits, lengths, floor, lasso.positive, self.x, moved
            )
            # Updating r, and not forming it anew, keeps its digits when it is tiny beside y.
            self.r = self.source.centre(self.r - moved @ self.block)
            if rough or noise <= 2 * floor or (noise * lengths <= SETTLED * limits).all():
                break

    def direction(self, slope: Array) -> Array:
        """`G⁻¹·slope` on the support, and zero off it."""
        active, d = self.active[: self.k], np.zeros(len(slope))
        solved = slope[active]
        cholesky.forward(self.U, self.k, solved)
        cholesky.backward(self.U, self.k, solved)
        d[active] = solved
        return d
