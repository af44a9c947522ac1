"""Sample weights and the intercept, folded into the columns, with the way back.

Multiplying row i by `√s_i` removes the weights. Projecting away the direction `√s` removes the
intercept. A sparse column stays sparse: it keeps its component along `√s` as one number.
"""

import math
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, Indices
from lassodual.family import Lasso
from lassodual.solvers.cholesky import kernel


@kernel
def _pick(A: Array, columns: Indices, out: Array) -> None:
    """`out = A[:, columns].T` for a row-major `A`, in strips that fill whole cache lines."""
    for start in range(0, len(A), 16):
        strip = A[start : start + 16]
        for place in range(len(columns)):
            source, target = strip[:, columns[place]], out[place, start : start + 16]
            for i in range(len(source)):
                target[i] = source[i]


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
            np.take(A.T, columns, axis=0, out=out, mode="clip")
        else:
            _pick(A, columns, out)
        if self.roots is not None:
            out *= self.roots
        if self.unit is not None:
            # The second pass removes what rounding left of a large mean.
            for _ in range(2):
                _remove_direction(out, self.unit)

    def sparse(self, columns: Indices) -> tuple[Any, Array]:
        """Those columns, weighted, as the rows of a CSR matrix, and their components on `unit`."""
        from scipy.sparse import csr_array

        block = csr_array(self.design.values[:, columns].T)
        if self.roots is not None:
            block.data = block.data * self.roots[block.indices]
        return block, np.zeros(len(columns)) if self.unit is None else block @ self.unit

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
