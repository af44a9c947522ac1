"""The Hessian `B·D·Bᵀ + ridge` on a working set, for the curvatures `D` of the rows.

It only steers: gradients come from the data in double precision. So it may be held in single
precision, which is twice as fast, and may lag behind `D`. Vectors are `x` flattened by row.
"""

from typing import Any

import numpy as np

from lassodual import memory
from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.smooth.columns import Columns, close_up

# The share by which the diagonal is raised, to keep a rounded Gram matrix positive definite.
DAMPING = {np.float32: 2.0**-20, np.float64: 2.0**-46}
# How many times faster a product of matrices does its arithmetic than a product with a vector.
BLOCKED = 5
# What Python adds to one step of an iteration, in multiplications.
OVERHEAD = 1e5
# Single precision holds the products of numbers in this range.
RANGE = 2.0**-30, 2.0**30


@kernel
def _scale(block: Array, roots: Array, out: Array) -> None:
    for j in range(len(block)):
        source, target = block[j], out[j]
        for i in range(len(roots)):
            target[i] = source[i] * roots[i]


@kernel
def _rescale(block: Array, rows: Indices, roots: Array, changes: Array, scaled: Array) -> Array:
    """Give those `rows` of `scaled` new `roots`. Returns them times `changes` instead."""
    out = np.empty((len(block), len(rows)), scaled.dtype)
    for j in range(len(block)):
        source, target, part = block[j], scaled[j], out[j]
        for place in range(len(rows)):
            i = np.uintp(rows[place])
            target[i], part[place] = source[i] * roots[place], source[i] * changes[place]
    return out


@kernel
def _squares(block: Array, weights: Array) -> Array:
    squares = np.empty(len(block))
    for j in range(len(block)):
        row, total = block[j], 0.0
        for i in range(len(weights)):
            total += weights[i] * row[i] * row[i]
        squares[j] = total
    return squares


@kernel
def _couple(chances: Array, weights: Array, v: Array) -> None:
    """Multiply each row of `v` by `diag(D) − D·chancesᵀ`, measured from its likeliest class."""
    for i in range(len(v)):
        top, mean = 0, 0.0
        for k in range(v.shape[1]):
            top = k if chances[i, k] > chances[i, top] else top
        base = v[i, top]
        for k in range(v.shape[1]):
            mean += chances[i, k] * (v[i, k] - base)
        for k in range(v.shape[1]):
            v[i, k] = weights[i, k] * (v[i, k] - base - mean)


class Product:
    """Multiplies through the block. `coupled` is for a loss with pivots."""

    def __init__(self, columns: Columns, tasks: int, l2: float, coupled: bool, dtype: Any) -> None:
        self.columns, self.tasks, self.l2, self.coupled = columns, tasks, l2, coupled
        self.dtype, self.weights = dtype, np.empty(0)

    def change(self, kept: Indices) -> None:
        """Follow `Columns.change`."""
        self.weights = np.empty(0)

    def update(self, weights: Array, lag: float) -> bool:
        """Take the curvatures, rows × tasks, to within the share `lag`. False if none is new."""
        block = self.columns.block
        if weights is self.weights:
            return False
        if not len(self.weights):
            self.block = block.astype(self.dtype, copy=False)
            self.transposed = self.block.T
            self.cost = block.size * (2 + 2 * (self.tasks - 1) / BLOCKED)
            self.cost *= 1 if self.columns.dense else 2 * BLOCKED
        self.weights, self.factors = weights, weights.astype(self.dtype)
        if self.coupled:
            self.chances = weights / weights.sum(axis=1, keepdims=True)
            self.own = weights = weights * (self.chances @ (1 - np.eye(self.tasks)))
        mean = weights @ np.full(self.tasks, 1 / self.tasks)
        self._keep(_squares(block, mean) if self.columns.dense else block.power(2) @ mean)
        return True

    def _keep(self, squares: Array) -> None:
        self.ridge = np.full(self.tasks * len(squares), self.l2)
        self.ridge[: self.tasks * self.columns.first] = 0.0
        squares = squares.astype(float).repeat(self.tasks)
        self.ridge += DAMPING[self.dtype] * squares
        self.diagonal = squares + self.ridge

    def bend(self, fit: Array) -> Array:
        """`D·fit`, in place."""
        if self.coupled:
            _couple(self.chances, self.weights, fit)
        else:
            fit *= self.factors
        return fit

    def _times(self, v: Array) -> Any:
        return self.block @ self.bend(self.transposed @ v)

    def __call__(self, v: Array) -> Array:
        image = self.ridge * v
        image += self._times(v.astype(self.dtype).reshape(-1, self.tasks)).ravel()
        return image

    def price(self, size: int) -> float:
        """What `part` and its Cholesky factor cost, in calls."""
        filling = self.columns.block.size / self.columns.block.shape[0]
        filling *= 1 if self.columns.dense else filling / len(self.weights)
        return float(size**2 * (filling / 2 + size / 3) / BLOCKED / (self.cost + OVERHEAD))

    def part(self, members: Indices) -> Array:
        """The matrix for those entries of `x`, in double precision."""
        memory.require(24 * len(members) ** 2, f"A Newton step in {len(members)} coefficients")
        part = self._part(*np.divmod(members, self.tasks))
        part.ravel()[:: len(part) + 1] += self.ridge[members]
        return part

    def _part(self, rows: Indices, tasks: Indices) -> Array:
        part = np.zeros((len(rows), len(rows)))
        places = [np.flatnonzero(tasks == k) for k in range(self.tasks)]
        blocks = [self.block[rows[each]] for each in places]
        for k, block in enumerate(blocks):
            roots = np.sqrt((self.own if self.coupled else self.weights)[:, k])
            scaled = block * roots.astype(self.dtype)
            products = {k: scaled @ scaled.T}
            for other in range(k * self.coupled):
                across = -self.weights[:, k] * self.chances[:, other]
                products[other] = (block * across.astype(self.dtype)) @ blocks[other].T
            for other, product in products.items():
                product = product if self.columns.dense else product.toarray()
                if self.tasks == 1:
                    return np.asarray(product, float, order="C")
                part[np.ix_(places[k], places[other])] = product
                part[np.ix_(places[other], places[k])] = product.T
        return part


@kernel
def _gather(G: Array, rows: Indices, tasks: Indices, out: Array) -> None:
    for a in range(len(rows)):
        source, target = G[rows[a]], out[a]
        for b in range(len(rows)):
            target[b] = source[np.uintp(rows[b])] if tasks[a] == tasks[b] else 0.0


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


class Gram(Product):
    """Holds `G = S·Sᵀ`, for `S = B·√D`. The block is dense, and all tasks share `D`."""

    G = store = np.empty((0, 0))
    grown = True

    def change(self, kept: Indices) -> None:
        kept = kept[kept < len(self.G)]
        if len(kept) < len(self.G):
            G = np.empty((len(kept), len(kept)), self.dtype)
            _gather(self.G, kept, 0 * kept, G)
            close_up(self.store, kept)
            self.G = G
        self.grown = True

    def update(self, weights: Array, lag: float) -> bool:
        block, used, new = self.columns.block, len(self.G), weights[:, 0].copy()
        size, height = block.shape
        if len(self.store) < size:
            room = len(self.columns.store)
            memory.require(8 * (room * height + 3 * size**2), f"A working set of {size} columns")
            old, self.store = self.store, np.empty((room, height), self.dtype)
            self.store[:used] = old[:used].reshape(used, height)
        if used:
            rose, fell = _lagging(self.weights[:, 0], new, lag)
            if not (changed := len(rose) + len(fell)) and not self.grown:
                return False
            # Subtracting rows would cost the digits that double precision is there for.
            if changed > (height // 3 if self.dtype is np.float32 else 0):
                used = 0
        if not used:
            self.weights = new.reshape(-1, 1)
        elif changed:
            held = self.weights[:, 0]
            for rows, combine in ((rose, np.add), (fell, np.subtract)):
                roots = np.sqrt(new[rows]), np.sqrt(np.abs(new[rows] - held[rows]))
                part = _rescale(block[:used], rows, *roots, self.store)
                combine(self.G, part @ part.T, out=self.G)
                held[rows] = new[rows]
        self.factors = self.weights
        if used < size:
            fresh, G = self.store[used:size], np.empty((size, size), self.dtype)
            _scale(block[used:], np.sqrt(self.weights[:, 0]), fresh)
            np.matmul(fresh, fresh.T, out=G[used:, used:])
            if used:
                np.matmul(fresh, self.store[:used].T, out=G[used:, :used])
                G[:used, :used], G[:used, used:] = self.G, G[used:, :used].T
            self.G = G
        self.grown, self.cost = False, size**2 * (1 + (self.tasks - 1) / BLOCKED)
        self._keep(self.G.diagonal())
        return True

    def _times(self, v: Array) -> Any:
        return self.G @ v

    def price(self, size: int) -> float:
        return float(size**2 * (20 + size / 3) / BLOCKED / (self.cost + OVERHEAD))

    def _part(self, rows: Indices, tasks: Indices) -> Array:
        part = np.empty((len(rows), len(rows)))
        _gather(self.G, rows, tasks, part)
        return part


def factor(matrix: Array, dtype: Any) -> Array:
    """The upper Cholesky factor, by row, with the diagonal raised until there is one."""
    from scipy.linalg.lapack import dpotrf

    diagonal = matrix.ravel()[:: len(matrix) + 1]
    damping = DAMPING[dtype]
    while damping < 1:
        lower, failed = dpotrf(matrix.T, lower=True, clean=False)
        if not failed:
            return np.asarray(lower.T)
        diagonal *= 1 + damping
        diagonal += 1e-300
        damping *= 16
    return np.diag(np.sqrt(diagonal))
