"""Sample weights and the intercept, folded into the columns, with the way back.

Multiplying row i by `√s_i` removes the weights. Projecting away the direction `√s` removes the
intercept. A sparse column stays sparse: it keeps its component along `√s` as one number.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lassodual.data.inputs import Array, Indices
from lassodual.lasso_data import Lasso, centred
from lassodual.solvers.products import combine, scale
from lassodual.solvers.quadratic import picking
from lassodual.solvers.quadratic.picking import Packed

# Stands for `roots` or `unit` in a compiled loop, where they do not apply.
NONE = np.empty(0)


class Columns:
    """The problem as `½‖target − Bx‖²` plus penalties, where `B` is `A` weighted and centred."""

    def __init__(self, lasso: Lasso) -> None:
        self.lasso, self.design = lasso, lasso.design
        s, y = lasso.row_weights, lasso.y.value
        self.roots = None if s is None else np.sqrt(s)
        self.unit: Array | None = None
        self.target = self.weigh(y)
        if lasso.intercept:
            self.unit, self.target = centred(y, self.weigh(np.ones(len(y))))
        roots, unit = (NONE if part is None else part for part in (self.roots, self.unit))
        self.factors = roots, unit, lasso.l2.value

    def weigh(self, r: Array) -> Array:
        """Multiply by `√s`: this takes `y` to the target, and a residual to its dual point."""
        return r if self.roots is None else r * self.roots

    def centre(self, r: Array) -> Array:
        return r if self.unit is None else r - (r @ self.unit) * self.unit

    def dual_points(self, fits: Array) -> Array:
        """The dual point for each row of `fits`, which is an `Ax`."""
        R = self.target - self.weigh(fits)
        if self.unit is not None:
            picking.remove_direction(R, self.unit)
        return self.weigh(R)

    def lengths(self, columns: Indices) -> Array:
        """Upper bounds on the lengths of those columns of `B`: the scale of their rounding."""
        norms = self.design.norms[columns]
        return norms if self.roots is None else norms * self.roots.max()

    def dense(self, columns: Indices, out: Array) -> None:
        """Write those columns of `B` into the rows of `out`."""
        scale(self.design.values.T, columns, NONE if self.roots is None else self.roots, out)
        if self.unit is not None:
            # The second pass removes what rounding left of a large mean.
            for _ in range(2):
                picking.remove_direction(out, self.unit)

    def single(self, columns: Indices, slots: Indices, out: Any, squares: Array) -> None:
        """Write those columns of `B` into `slots` of `out`, over the roots of their `squares`."""
        matrix = self.design.values.T, self.design.squares, *self.factors
        picking.take_single(matrix, columns, slots, out, squares)

    def complete(self, columns: Indices, r: Array, c: Array) -> None:
        """Fill the zeros in `c` with `Bᵀr`, for those columns and a centred `r`."""
        if not self.design.sparse:
            picking.complete(self.design.values.T, columns, self.weigh(r), c)
        elif not c.any():
            c[:] = self.design.correlate(self.weigh(r))[columns]

    def times(self, columns: Indices, d: Array) -> Array:
        """`Bd` for those columns."""
        if self.design.sparse:
            return self.centre(d @ self.block(columns))
        combine(self.design.values.T, columns, d, fit := np.zeros((1, self.design.shape[0])))
        return self.centre(self.weigh(fit[0]))

    def packed(self, columns: Indices) -> tuple[Packed, Array]:
        """Those columns of a sparse `B`, and their sums of squares, which include `l2`."""
        return picking.pack(self.design.values, columns, *self.factors)

    def sparse(self, columns: Indices) -> tuple[Any, Array]:
        """Those columns as the rows of a SciPy matrix, and their components along `unit`."""
        (values, rows, starts, _, means), _ = self.packed(columns)
        parts = values, rows.astype(np.intp), starts.astype(np.intp)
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
