"""A working set of columns with its Gram matrix, solved to rounding by Newton steps."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.data.inputs import Array, Indices
from lassodual.solvers import pieces
from lassodual.solvers.quadratic import cholesky, newton
from lassodual.solvers.quadratic.columns import Columns

# Each restart from the true correlations gains the digits that the Gram matrix's condition allows.
RESTARTS = 8
# A restart is not needed once rounding in the correlations is below this share of their limits.
SETTLED = 2.0**-38
# The most spare slots: a large Gram matrix is most of the memory in use.
MOST_ROOM = 1000
# Below this many rows, or rows for each column, single precision saves less than its restarts cost.
TALL_ROWS, TALL_SHAPE = 1000, 1.5
# The rounding of a Gram matrix in single precision, the least pivot, and the least entry it holds.
SINGLE, SINGLE_PIVOT, SINGLE_FLOOR = 2.0**-23, 2.0**-13, 2.0**-80


class GramSet:
    """Columns sit in slots. `x` has an entry for each, `k` of them nonzero; `r` is the residual."""

    iterative = stalled = False
    storage: type = np.float64
    # The share by which the diagonal is raised, to keep a rounded Gram matrix definite.
    inflation = 0.0
    # The set grows by this share of the support in a round, at least.
    growth = 0.5

    def __init__(self, source: Columns) -> None:
        self.source, self.r = source, source.target
        self.columns = self.active = np.empty(0, np.intp)
        self.x, self.k = np.empty(0), 0
        self.G = self.U = np.empty((0, 0))
        self.block: Any = np.empty((0, len(self.r)))
        self.store = self.block

    @property
    def squares(self) -> Array:
        return self.G.diagonal()[: len(self.x)]

    def intake(self) -> int:
        """How many columns should join: enough that their Gram rows cost about a pass over `A`."""
        size, entries = len(self.x), 2 * self.source.design.shape[1]
        return max(int(math.sqrt(size * size + entries)) - size, int(self.growth * self.k), 8)

    def _reserve(self, size: int) -> None:
        rows, cols = self.source.design.shape
        used, room = len(self.columns), min(cols, max(size + min(2 * size, MOST_ROOM), 128))
        # Without a ridge term the rank limits the support, but for one column in an exchange.
        rank = room if self.source.lasso.l2.value else min(room, rows + 1)
        stored = 0 if self.source.design.sparse else rows
        memory.require(8 * (room * (room + stored) + rank**2), f"A working set of {size} columns")
        # A width that is a multiple of a large power of two makes rows collide in the cache.
        G, U, active = np.empty((room, room)), np.empty((rank, rank | 8)), np.empty(room, np.intp)
        store: Any = np.empty((room, stored), self.storage)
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
        if len(spare):
            self.columns[spare] = new[: len(spare)]
        self.x = np.concatenate((self.x, np.zeros(size - used)))
        G, source = self.G, self.source
        if source.design.sparse:
            self.block, means = source.sparse(self.columns)
            slots = np.concatenate((spare, np.arange(used, size)))
            cross = (self.block[slots] @ self.block.T).toarray()
            cross -= np.outer(means[slots], means)
            G[slots, :size], G[:size, slots] = cross, cross.T
        else:
            self.block = block = self.store[:size]
            if len(spare):
                fresh: Any = np.empty((len(spare), block.shape[1]), self.storage)
                source.dense(new[: len(spare)], fresh)
                block[spare] = fresh
                cross = pieces.cross(fresh, block[:used])
                G[spare, :used], G[:used, spare] = cross, cross.T
            if size > used:
                fresh = block[used:]
                source.dense(new[len(spare) :], fresh)
                pieces.cross(fresh, fresh, out=G[used:size, used:size])
            if size > used > 0:
                pieces.cross(fresh, block[:used], out=G[used:size, :used])
                G[:used, used:size] = G[used:size, :used].T
        if (l2 := source.lasso.l2.value) or self.inflation:
            slots = np.concatenate((spare, np.arange(used, size)))
            G[slots, slots] = G[slots, slots] * (1 + self.inflation) + l2

    def resume(self, columns: Indices, x: Array, r: Array) -> None:
        """Start from the point `x` on `columns`, if its support is clearly independent."""
        columns, x, k = columns[x != 0], x[x != 0], int(np.count_nonzero(x))
        if not k or (k > len(r) and not self.source.lasso.l2.value):
            return
        self.admit(columns, columns[:0])
        with suppress(np.linalg.LinAlgError):
            U = np.linalg.cholesky(self.G[:k, :k], upper=True)
            if (np.square(U.diagonal()) > SINGLE_PIVOT * self.squares).all():
                self.U[:k, :k], self.active[:k] = U, np.arange(k)
                self.x, self.r, self.k = x, r, k

    def fit(self, d: Array) -> Array:
        """`Bd`."""
        return self.source.centre(d @ self.block)

    def correlations(self) -> Array:
        c, l2 = np.asarray(self.block @ self.r), self.source.lasso.l2.value
        return c - l2 * self.x if l2 else c

    def noise(self) -> float:
        """The rounding in a correlation with the residual, for a column of length 1."""
        return 4 * newton.ROUNDING * math.sqrt(self.r @ self.r)

    def _step(self, c: Array, limits: Array, lengths: Array) -> tuple[float, float]:
        """Solve from the true correlations `c`. Returns their rounding before and after."""
        lasso = self.source.lasso
        floor, moved = self.noise(), np.zeros(len(c))
        state = self.G, self.U, self.active, self.k
        self.k, noise = newton.minimise(
            *state, c, limits, lengths, floor, lasso.positive, self.x, moved
        )
        # Updating r, and not forming it anew, keeps its digits when it is tiny beside y.
        self.r = self.source.centre(self.r - self.fit(moved))
        return floor, noise

    def minimise(self, limits: Array, slack: float, c: Array) -> None:
        """Solve on these columns. Rounding may break a condition by `slack` of its limit.

        `c` holds those of their products with the residual that are known, and zeros.
        """
        lengths = self.source.lengths(self.columns)
        for _ in range(RESTARTS):
            floor, noise = self._step(self.correlations(), limits, lengths)
            if noise <= 2 * floor or (noise * lengths <= max(slack, SETTLED) * limits).all():
                break

    def confirms(self, c: Array) -> bool:
        """`minimise` has already checked its conditions."""
        return True

    def direction(self, slope: Array) -> Array:
        """`G⁻¹·slope` on the support, and zero off it."""
        active, d = self.active[: self.k], np.zeros(len(slope))
        solved = slope[active]
        cholesky.forward(self.U, self.k, solved)
        cholesky.backward(self.U, self.k, solved)
        d[active] = solved
        return d


class TallSet(GramSet):
    """With many more rows than columns, forming the Gram matrix is most of the work.

    So it is formed in single precision, in half the time. It only steers the steps: correlations
    and the residual come from `A` in double precision, and each restart gains a few digits.
    """

    iterative = True
    storage, inflation = np.float32, SINGLE
    growth = 0.8

    @staticmethod
    def suits(source: Columns) -> bool:
        rows, cols = source.design.shape
        if source.design.sparse or rows < max(TALL_ROWS, TALL_SHAPE * cols) or source.lasso.sqrt:
            return False
        return bool(source.lengths(np.arange(cols)).max() < 1 / math.sqrt(SINGLE_FLOOR))

    def fit(self, d: Array) -> Array:
        return self.source.times(self.columns, d)

    def _error(self, c: Array, limits: Array, lengths: Array) -> float:
        """The most by which a condition fails, in units of what counts as met."""
        signs = np.sign(self.x)
        reach = c if self.source.lasso.positive else np.abs(c)
        errors = np.where(signs, np.abs(c - limits * signs), reach - limits)
        noise = 4 * self.noise()
        return float(np.max(errors / (4 * SETTLED * limits + noise * lengths + 1e-300)))

    def minimise(self, limits: Array, slack: float, c: Array) -> None:
        lengths, error = self.source.lengths(self.columns), math.inf
        lost = (self.squares < SINGLE_FLOOR) & (self.source.design.squares[self.columns] > 0)
        for _ in range(RESTARTS):
            self.source.complete(self.columns, self.r, c)
            c -= self.source.lasso.l2.value * self.x
            before, error = error, self._error(c, limits, lengths)
            if error <= 1:
                return
            if lost.any() or not error < before / 4:
                break
            self._step(c, limits, lengths)
            # A small pivot means that single precision cannot tell the columns apart.
            pivots = np.square(self.U.diagonal()[: self.k]) / self.squares[self.active[: self.k]]
            if not (pivots > SINGLE_PIVOT).all():
                break
            if slack:
                return
            c = np.zeros(len(c))
        self.stalled = True
