"""A Hessian that is held as its matrix, and follows the working set and the curvatures."""

import numpy as np

from lassodual import memory
from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.pieces import cross
from lassodual.solvers.products import correlate, scale
from lassodual.solvers.smooth.columns import ROOM, close_up
from lassodual.solvers.smooth.hessian import BOOKKEEPING, NONE, Hessian

# BLAS is slow to square so few rows.
FEW = 80


@kernel
def _rescale(
    block: Array, places: Indices, rows: Indices, roots: Array, changes: Array, scaled: Array
) -> Array:
    """Give those `rows` of `scaled` new `roots`. Returns them times `changes` instead."""
    out = np.empty((len(places), len(rows)), scaled.dtype)
    for j in range(len(places)):
        source, target, part = block[places[j]], scaled[j], out[j]
        for place in range(len(rows)):
            i = np.uintp(rows[place])
            target[i], part[place] = source[i] * roots[place], source[i] * changes[place]
    return out


@kernel
def square(S: Array, G: Array, first: int) -> None:
    """`G[first:, first:] = S·Sᵀ`."""
    rows, products = np.arange(len(S)), np.empty(2 * len(S))
    for i in range(0, len(S), 2):
        pair = S[i : i + 2]
        correlate(S, rows[: i + len(pair)], pair, products)
        for j in range(i + len(pair)):
            for k in range(len(pair)):
                G[first + i + k, first + j] = G[first + j, first + i + k] = products[
                    j * len(pair) + k
                ]


@kernel
def _gather(G: Array, rows: Indices, tasks: Indices, out: Array) -> None:
    for a in range(len(rows)):
        source, target = G[rows[a]], out[a]
        for b in range(len(rows)):
            target[b] = source[np.uintp(rows[b])] * (tasks[a] == tasks[b])


@kernel
def _lagging(held: Array, weights: Array, lag: float) -> tuple[Indices, Indices]:
    """The rows whose weights rose, and fell, by more than `lag` of their own and of the mean."""
    rose, fell = np.empty(len(held), np.intp), np.empty(len(held), np.intp)
    mean, up, down = 0.0, 0, 0
    for i in range(len(held)):
        mean += weights[i] / len(held)
    for i in range(len(held)):
        change, room = weights[i] - held[i], lag * (weights[i] + lag * mean)
        rose[up] = fell[down] = i
        up += change > room
        down += change < -room
    return rose[:up], fell[:down]


class Gram(Hessian):
    """Holds `G = S·Sᵀ`, for `S = B·√held`. The block is dense, and all tasks share curvatures."""

    G = store = np.empty((0, 0))

    def change(self, kept: Indices) -> None:
        kept = kept[: kept.searchsorted(len(self.G))]
        if len(kept) < len(self.G):
            G = np.empty((len(kept), len(kept)), self.dtype)
            if len(kept):
                _gather(self.G, kept, 0 * kept, G)
                close_up(self.store, kept)
            self.G = G
        self.grown = True

    def update(self, weights: Array, lag: float) -> None:
        columns, used = self.columns, len(self.G)
        size, height = columns.size, columns.height
        if weights is not self.weights:
            self.weights, new = weights, weights[:: self.tasks].copy()
            if not (used and self._reweigh(new, lag)):
                self.held, used = new, 0
        elif not self.grown:
            return
        if len(self.store) < size:
            room = min(columns.design.shape[1] + columns.first, max(3 * size, ROOM // height))
            memory.require(8 * (room * height + 3 * size**2), f"A working set of {size} columns")
            old, self.store = self.store, np.empty((room, height), self.dtype)
            if used:
                self.store[:used] = old[:used]
        if used < size:
            fresh, G = self.store[used:size], np.empty((size, size), self.dtype)
            scale(columns.source, columns.places[used:], np.sqrt(self.held), fresh)
            if len(fresh) <= FEW:
                square(fresh, G, used)
            else:
                cross(fresh, fresh, G[used:, used:])
            if used:
                cross(fresh, self.store[:used], G[used:, :used])
                G[:used, :used], G[:used, used:] = self.G, G[used:, :used].T
            self.G = G
        self.parts = self.G, columns.every, NONE
        self.cost = size**2 * (1 + self.tasks) / 2 + BOOKKEEPING * size * self.tasks
        self._keep(self.G.diagonal().astype(float), self.chances)

    def _reweigh(self, new: Array, lag: float) -> bool:
        """Mend `G` in the rows that lag, or return False if it is better formed anew."""
        held, block = self.held, (self.columns.source, self.columns.places[: len(self.G)])
        rose, fell = _lagging(held, new, lag)
        # Subtracting rows would cost the digits that double precision is there for.
        if len(rose) + len(fell) > (len(held) // 3 if self.dtype is np.float32 else 0):
            return False
        for rows, combine in ((rose, np.add), (fell, np.subtract)):
            if len(rows):
                roots = np.sqrt(new[rows]), np.sqrt(np.abs(new[rows] - held[rows]))
                part = _rescale(*block, rows, *roots, self.store)
                combine(self.G, cross(part, part), out=self.G)
                held[rows] = new[rows]
        return True

    def part_cost(self, size: int) -> float:
        return 10.0 * size**2

    def _part(self, rows: Indices, tasks: Indices) -> Array:
        _gather(self.G, rows, tasks, part := np.empty((len(rows), len(rows))))
        return part
