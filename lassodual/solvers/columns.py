"""Sample weights and the intercept, folded into the columns, with the way back.

Multiplying row i by `√s_i` removes the weights. Projecting away the direction `√s` removes the
intercept. A sparse column stays sparse: it keeps its component along `√s` as one number.
"""

import math
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, Indices
from lassodual.family import Lasso
from lassodual.solvers.cholesky import dot, kernel, subtract


@kernel
def _pick(A: Array, columns: Indices, out: Array) -> None:
    """`out = A[:, columns].T` for a row-major `A`, in strips that fill whole cache lines."""
    for start in range(0, len(A), 16):
        strip = A[start : start + 16]
        for place in range(len(columns)):
            source, target = strip[:, columns[place]], out[place, start : start + 16]
            for i in range(len(source)):
                target[i] = source[i]


@kernel
def _take(rows: Array, chosen: Indices, out: Array) -> None:
    for place in range(len(chosen)):
        source, target = rows[chosen[place]], out[place]
        for i in range(len(source)):
            target[i] = source[i]


@kernel
def _combine(rows: Array, chosen: Indices, d: Array) -> Array:
    total = np.zeros(rows.shape[1])
    for place in range(len(chosen)):
        if d[place]:
            subtract(total, -d[place], rows[chosen[place]])
    return total


@kernel
def _products(rows: Array, chosen: Indices, r: Array) -> Array:
    products = np.empty(len(chosen))
    for place in range(len(chosen)):
        products[place] = dot(rows[chosen[place]], r)
    return products


class Columns:
    """The problem as `½‖target − Bx‖²` plus penalties, where `B` is `A` weighted and centred."""

    def __init__(self, lasso: Lasso) -> None:
        self.lasso, self.design = lasso, lasso.design
        s = lasso.row_weights
        self.roots = None if s is None else np.sqrt(s)
        self.unit: Array | None = None
        if lasso.intercept:
            ones = self.weigh(np.ones(self.design.shape[0]))
            self.unit = ones / math.sqrt(ones @ ones)
        self.target = self.centre(self.centre(self.weigh(lasso.y.value)))

    def weigh(self, r: Array) -> Array:
        """Multiply by `√s`: this takes `y` to the target, and a residual to its dual point."""
        return r if self.roots is None else r * self.roots

    def centre(self, r: Array) -> Array:
        return r if self.unit is None else r - (r @ self.unit) * self.unit

    def lengths(self, columns: Indices) -> Array:
        """Upper bounds on the lengths of those columns of `B`: the scale of their rounding."""
        norms = self.design.norms[columns]
        return norms if self.roots is None else norms * self.roots.max()

    def dense(self, columns: Indices, out: Array) -> None:
        """Write those columns of `B` into the rows of `out`."""
        A = self.design.values
        if A.flags.f_contiguous:
            _take(A.T, columns, out)
        else:
            _pick(A, columns, out)
        if self.roots is not None:
            out *= self.roots
        if self.unit is not None:
            # The second pass removes what rounding left of a large mean.
            for _ in range(2):
                _remove_direction(out, self.unit)

    def times(self, columns: Indices, d: Array) -> Array:
        """`Bd` for those columns of a dense `A`, read in place."""
        A = self.design.values
        if A.flags.f_contiguous:
            return self.centre(self.weigh(_combine(A.T, columns, d)))
        x = np.zeros(A.shape[1])
        x[columns] = d
        return self.centre(self.weigh(self.design.apply(x, columns[d != 0])))

    def products(self, columns: Indices, r: Array) -> Array:
        """`Bᵀr` for those columns of a dense `A`, read in place, and a centred `r`."""
        A = self.design.values
        if A.flags.f_contiguous and 2 * len(columns) < A.shape[1]:
            return np.asarray(_products(A.T, columns, self.weigh(r)))
        return self.design.correlate(self.weigh(r))[columns]

    def sparse(self, columns: Indices) -> tuple[Any, Array, Array]:
        """Those columns, weighted, as the rows of a CSR matrix.

        With it come their components along `unit`, and their sums of squares.
        """
        from scipy.sparse import csr_array

        block, squares = csr_array(self.design.values[:, columns].T), self.design.squares[columns]
        if self.roots is not None:
            block.data = block.data * self.roots[block.indices]
            squares = block.power(2).sum(axis=1)
        return block, np.zeros(len(columns)) if self.unit is None else block @ self.unit, squares

    def intercept(self, x: Array) -> float:
        """The best intercept for `x`."""
        if self.unit is None:
            return 0.0
        r = self.lasso.y.value - self.design.apply(x, np.flatnonzero(x != 0))
        return float(np.average(r, weights=self.lasso.row_weights))


@kernel
def _remove_direction(rows: Array, unit: Array) -> None:
    for place in range(len(rows)):
        row, along = rows[place], 0.0
        for i in range(len(unit)):
            along += row[i] * unit[i]
        for i in range(len(unit)):
            row[i] -= along * unit[i]
