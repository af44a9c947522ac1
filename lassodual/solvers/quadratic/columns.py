"""Sample weights and the intercept, folded into the columns, with the way back.

Multiplying row i by `√s_i` removes the weights. Projecting away the direction `√s` removes the
intercept. A sparse column stays sparse: it keeps its component along `√s` as one number.
"""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.lasso_data import Lasso
from lassodual.solvers.quadratic.cholesky import dot, subtract

# Columns one after another: their entries, those entries' rows (`None` if dense), where each
# column starts and ends, and its component along `√s`.
Rows = tuple[Array, Any, Any, Any, Array]


@kernel
def _pack(
    matrix: tuple[Array, Any, Any], columns: Indices, roots: Array, unit: Array, out: Rows
) -> Array:
    """Copy columns of a CSC matrix. Returns their sums of squares once centred.

    `roots` and `unit` are empty where they do not apply.
    """
    data, indices, starts = matrix
    values, rows, firsts, _, means = out
    squares = np.empty(len(columns))
    for place, j in enumerate(columns):
        mean = square = 0.0
        at = firsts[place]
        for entry in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
            row, value = np.uintp(indices[entry]), data[entry]
            value *= roots[row] if len(roots) else 1.0
            mean += value * unit[row] if len(unit) else 0.0
            square += value * value
            rows[at], values[at] = row, value
            at += np.uintp(1)
        # All that is left of a constant column is rounding.
        means[place], squares[place] = mean, max(square - mean * mean, 2.0**-51 * square)
    return squares


@kernel
def _take(rows: Array, chosen: Indices, out: Array) -> None:
    for place in range(len(chosen)):
        source, target = rows[chosen[place]], out[place]
        for i in range(len(source)):
            target[i] = source[i]


@kernel
def _combine(rows: Array, chosen: Indices, d: Array) -> Array:
    """`d @ rows[chosen]`, four rows at a time, to load and store the total less often."""
    total, rest = np.zeros(rows.shape[1]), len(chosen) % 4
    for i in range(rest):
        subtract(total, -d[i], rows[chosen[i]])
    for i in range(rest, len(chosen), 4):
        a, b, c, e = rows[chosen[i]], rows[chosen[i + 1]], rows[chosen[i + 2]], rows[chosen[i + 3]]
        p, q, r, s = d[i], d[i + 1], d[i + 2], d[i + 3]
        for t in range(len(total)):
            total[t] += p * a[t] + q * b[t] + r * c[t] + s * e[t]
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
        s, y = lasso.row_weights, lasso.y.value
        self.roots = None if s is None else np.sqrt(s)
        self.unit: Array | None = None
        if lasso.intercept:
            ones = self.weigh(np.ones(self.design.shape[0]))
            self.unit = ones / math.sqrt(ones @ ones)
            # Subtracting one of its own entries takes a constant y to exactly zero.
            y = y - y[ones.argmax()]
        self.target = self.centre(self.centre(self.weigh(y)))

    def weigh(self, r: Array) -> Array:
        """Multiply by `√s`: this takes `y` to the target, and a residual to its dual point."""
        return r if self.roots is None else r * self.roots

    def centre(self, r: Array) -> Array:
        return r if self.unit is None else r - (r @ self.unit) * self.unit

    def dual_points(self, fits: Array) -> Array:
        """The dual point for each row of `fits`, which is an `Ax`."""
        R = self.target - self.weigh(fits)
        if self.unit is not None:
            _remove_direction(R, self.unit)
        return self.weigh(R)

    def lengths(self, columns: Indices) -> Array:
        """Upper bounds on the lengths of those columns of `B`: the scale of their rounding."""
        norms = self.design.norms[columns]
        return norms if self.roots is None else norms * self.roots.max()

    def dense(self, columns: Indices, out: Array) -> None:
        """Write those columns of `B` into the rows of `out`."""
        _take(self.design.values.T, columns, out)
        if self.roots is not None:
            out *= self.roots
        if self.unit is not None:
            # The second pass removes what rounding left of a large mean.
            for _ in range(2):
                _remove_direction(out, self.unit)

    def times(self, columns: Indices, d: Array) -> Array:
        """`Bd` for those columns of a dense `A`, read in place."""
        return self.centre(self.weigh(_combine(self.design.values.T, columns[d != 0], d[d != 0])))

    def products(self, columns: Indices, r: Array) -> Array:
        """`Bᵀr` for those columns of a dense `A`, read in place, and a centred `r`."""
        A = self.design.values
        if 2 * len(columns) < A.shape[1]:
            return np.asarray(_products(A.T, columns, self.weigh(r)))
        return self.design.correlate(self.weigh(r))[columns]

    def packed(self, columns: Indices) -> tuple[Rows, Array]:
        """Those columns of `B`, but not centred if sparse, and their centred sums of squares."""
        A, means, rows = self.design.values, np.zeros(len(columns)), None
        if self.design.sparse:
            bounds = np.zeros(len(columns) + 1, np.uintp)
            bounds[1:] = (A.indptr[columns + 1] - A.indptr[columns]).cumsum()
            values, rows = (np.empty(bounds[-1], kind) for kind in (float, np.uint32))
            factors = (np.empty(0) if part is None else part for part in (self.roots, self.unit))
            starts, ends = bounds[:-1], bounds[1:]
            out = values, rows, starts, ends, means
            squares = _pack((A.data, A.indices, A.indptr), columns, *factors, out)
        else:
            if self.roots is None and self.unit is None:
                block, squares = A.T, self.design.squares[columns]
            else:
                block, columns = self.block(columns), np.arange(len(columns))
                squares = np.einsum("ij,ij->i", block, block)
            values, starts = block.ravel(), (columns * len(A)).astype(np.uintp)
            ends = starts + np.uintp(len(A))
        # One compiled loop then serves the model's own entries and copies.
        values.setflags(write=False)
        return (values, rows, starts, ends, means), squares

    def sparse(self, columns: Indices) -> tuple[Any, Array]:
        """Those columns as the rows of a SciPy matrix, and their components along `unit`."""
        (values, rows, _, ends, means), _ = self.packed(columns)
        parts = values, rows.astype(np.intp), np.append(0, ends.astype(np.intp))
        return csr_array(parts, shape=(len(columns), self.design.shape[0])), means

    def block(self, columns: Indices) -> Any:
        """Those columns of `B` as rows, but not centred if sparse."""
        if self.design.sparse:
            return self.sparse(columns)[0]
        self.dense(columns, block := np.empty((len(columns), self.design.shape[0])))
        return block

    def intercept(self, x: Array) -> float:
        """The best intercept for `x`."""
        if self.unit is None:
            return 0.0
        r = self.lasso.y.value - self.design.apply(x, np.flatnonzero(x != 0))
        base = r[self.unit.argmax()]
        return float(base + np.average(r - base, weights=self.lasso.row_weights))


@kernel
def _remove_direction(rows: Array, unit: Array) -> None:
    for place in range(len(rows)):
        row, along = rows[place], 0.0
        for i in range(len(unit)):
            along += row[i] * unit[i]
        for i in range(len(unit)):
            row[i] -= along * unit[i]
