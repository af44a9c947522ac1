"""The Hessian `B·D·Bᵀ + ridge` on a working set, for the curvatures `D` of the rows.

It only steers: gradients come from the data in double precision. So it may be held in single
precision, which is twice as fast, and may lag behind `D`.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lassodual import memory
from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.pieces import cross
from lassodual.solvers.products import correlate_sparse, scale, times
from lassodual.solvers.smooth.columns import Columns

# The share by which the diagonal is raised, to keep a rounded or singular Hessian definite.
DAMPING = {np.float32: 2.0**-21, np.float64: 2.0**-46}
# How many times faster a product of matrices does its arithmetic than a product with a vector.
BLOCKED = 3
# In the multiplications of a dense product: what a sparse entry costs, and what each coefficient
# adds to a step.
SPARSE, BOOKKEEPING = 12, 100
NONE = np.empty(0, np.intp)


@kernel
def _squares(block: Array, weights: Array) -> Array:
    squares = np.empty(len(block))
    for j in range(len(block)):
        row, total = block[j], block.dtype.type(0)
        for i in range(len(weights)):
            total += weights[i] * row[i] * row[i]
        squares[j] = total
    return squares


@kernel
def _diagonal(squares: Array, tasks: int, first: int, l2: float, damping: float) -> Array:
    """The ridge and the whole diagonal, where rows from `first` on have the ridge term `l2`."""
    out = np.empty((2, tasks * len(squares)))
    for j in range(len(squares)):
        for k in range(j * tasks, (j + 1) * tasks):
            out[0, k] = damping * squares[j] + l2 * (j >= first)
            out[1, k] = squares[j] + out[0, k]
    return out


class Hessian:
    """Multiplies through the block. `coupled` is for a loss with pivots.

    `cost` counts the multiplications in a step that uses it.
    """

    def __init__(self, columns: Columns, tasks: int, l2: float, coupled: bool, dtype: Any) -> None:
        self.columns, self.tasks, self.l2, self.coupled = columns, tasks, l2, coupled
        self.dtype, self.chances = dtype, np.empty((tasks, 0), dtype)
        self.weights, self.grown, self.cost = np.empty(0), True, 0.0

    def change(self, kept: Indices) -> None:
        """Follow `Columns.change`."""
        self.grown = True

    def update(self, weights: Array, lag: float) -> None:
        """Take the curvatures, flat like `y`, to within the share `lag`."""
        columns = self.columns
        if self.grown:
            if columns.dense:
                self.block = np.empty((columns.size, columns.height), self.dtype)
                scale(columns.source, columns.places, np.empty(0), self.block)
                self.parts = self.block, columns.every, NONE
            else:
                data, indices, starts = columns.stored
                self.parts, self.squared = (data[None], indices, starts), (data**2, indices, starts)
            self.cost = columns.entries * (1 + self.tasks) * (1 if columns.dense else SPARSE)
            self.cost += BOOKKEEPING * columns.size * self.tasks
        elif weights is self.weights:
            return
        self.weights, D = weights, weights.reshape(-1, self.tasks).T
        self.D = self.own = D.astype(self.dtype, order="C")
        if self.coupled:
            chances = D / D.sum(axis=0)
            self.chances = chances.astype(self.dtype, order="C")
            self.own = (D * ((1 - np.eye(self.tasks)) @ chances)).astype(self.dtype)
        mean = self.own.mean(axis=0) if self.tasks > 1 else self.own[0]
        if columns.dense:
            squares = _squares(self.block, mean)
        else:
            correlate_sparse(
                *self.squared, columns.every, mean[None], squares := np.empty(columns.size)
            )
        self._keep(squares, self.D)

    def _keep(self, squares: Array, D: Array) -> None:
        settings = self.tasks, self.columns.first, self.l2, DAMPING[self.dtype]
        both = _diagonal(squares, *settings)
        self.ridge, self.diagonal, self.grown = both[0], both[1], False
        self.operator = (*self.parts, D, self.chances, self.ridge)

    def __call__(self, v: Array) -> Array:
        times(self.operator, self.columns.every, v, image := np.empty(len(v)))
        return image

    def part_cost(self, size: int) -> float:
        """What `part` costs for that many entries."""
        filling = self.columns.entries / self.columns.size
        filling *= 1 if self.columns.dense else SPARSE * BLOCKED * filling / self.D.shape[1]
        return float(size**2 * filling / 2 / BLOCKED)

    def part(self, members: Indices) -> Array:
        """The matrix for those entries of `x`."""
        memory.require(24 * len(members) ** 2, f"A Newton step in {len(members)} coefficients")
        part = self._part(*np.divmod(members, self.tasks))
        part.ravel()[:: len(part) + 1] += self.ridge[members]
        return part

    def _part(self, rows: Indices, tasks: Indices) -> Array:
        def product(a: Any, b: Any) -> Any:
            return cross(a, b) if self.columns.dense else (a @ b.T).toarray(order="C")

        columns = self.columns
        whole = (
            self.block
            if columns.dense
            else csr_array(columns.stored, (columns.size, columns.height))
        )
        if self.tasks == 1:
            scaled = whole[rows] * np.sqrt(self.own[0])
            return np.asarray(product(scaled, scaled), float)
        part = np.zeros((len(rows), len(rows)))
        places = [np.flatnonzero(tasks == k) for k in range(self.tasks)]
        blocks = [whole[rows[each]] for each in places]
        for k, block in enumerate(blocks):
            scaled = block * np.sqrt(self.own[k])
            part[np.ix_(places[k], places[k])] = product(scaled, scaled)
            for other in range(k * self.coupled):
                across = product(block * (-self.D[k] * self.chances[other]), blocks[other])
                part[np.ix_(places[k], places[other])] = across
                part[np.ix_(places[other], places[k])] = across.T
        return part
