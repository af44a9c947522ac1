"""The matrix A, dense or sparse, as a model owns it."""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.algebra.data import (
    Array,
    Indices,
    not_finite,
    numbers,
    require_finite,
    to_fractions,
)
from lassodual.errors import InputError

# Solving and bounding keep about this many float vectors for each row and each column.
VECTORS_KEPT = 12
# Squares of numbers below this may underflow, so norms are padded by it.
NORM_PAD = 2.0**-400
# Picking out a column costs as much as streaming this many: if stored by column, and if by row.
PICKING_COST = (3, 24)
# A matrix is copied in pieces of this many entries, which stay in the cache while they are read.
PIECE = 2**16


@dataclass(frozen=True, eq=False)
class Design:
    """`values` is a read-only array or a CSC matrix, and `squares` its columns' sums of squares.

    `exact` holds fractions where `values` had to round, and `names` the columns' labels.
    """

    values: Any
    squares: Array
    exact: Any = None
    names: tuple[str, ...] | None = None
    _last: list[tuple[bytes, Array]] = field(default_factory=list, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self.values.shape
        return rows, cols

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @cached_property
    def _transposed(self) -> Any:
        return self.values.T

    @cached_property
    def norms(self) -> Array:
        """The columns' lengths, in floats, and never zero."""
        return np.sqrt(self.squares) + NORM_PAD

    def safe_norms(self) -> Array:
        """The columns' lengths, or bounds on them where their squares leave the range of floats."""
        extreme = np.flatnonzero(~((self.squares > NORM_PAD) & (self.squares < np.inf)))
        norms = np.sqrt(self.squares)
        if extreme.size:
            norms[extreme] = abs(self.values[:, extreme]).sum(axis=0)
        return norms

    @cached_property
    def depth(self) -> int:
        """The most terms in one entry of `Aᵀp`."""
        return int(np.diff(self.values.indptr).max()) if self.sparse else self.shape[0]

    def apply(self, x: Array, support: Indices) -> Array:
        """`Ax` in floats, for an `x` that is zero off `support`."""
        by_row = not (self.sparse or self.values.flags.f_contiguous)
        if PICKING_COST[by_row] * len(support) > len(x):
            return np.asarray(self.values @ x)
        return np.asarray(self.values[:, support] @ x[support])

    def correlate(self, p: Array) -> Array:
        """`Aᵀp` in floats, read-only.

        The last product is kept, so that a solver's final pass over A also serves the
        certificate, which need not trust the solver for it.
        """
        key = p.tobytes()
        for seen, product in self._last:
            if seen == key:
                return product
        return self._keep(p, self._transposed @ p)

    def _keep(self, p: Array, product: Array) -> Array:
        product.setflags(write=False)
        self._last[:] = [(p.tobytes(), product)]
        return product

    def take(self, columns: Indices) -> "Design":
        """The matrix of those columns alone."""
        exact = None if self.exact is None else self.exact[:, columns]
        return Design(self.values[:, columns], self.squares[columns], exact)

    def dense(self) -> Array:
        """The values as an array. For a few columns, or for small matrices."""
        if not self.sparse:
            return np.asarray(self.values)
        memory.require(8 * self.shape[0] * self.shape[1], f"A dense block of shape {self.shape}")
        return np.asarray(self.values.toarray())

    def fractions(self) -> Any:
        """A dense array of `Fraction`. For a few columns, or for small matrices."""
        return to_fractions(self.dense()) if self.exact is None else self.exact


def _check_shape(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise InputError(f"A is empty, with shape {shape}. It needs a row and a column at least.")
    if len(shape) != 2:
        raise InputError(
            f"A must be a matrix, but has shape {shape}. Write one column as [[1], [2]] "
            "and one row as [[1, 2]]."
        )


def _sparse(A: Any) -> Design:
    from scipy.sparse import csc_array

    _check_shape(A.shape)
    size = 16 * A.nnz + 8 * VECTORS_KEPT * sum(A.shape)
    memory.require(size, f"A sparse matrix of shape {A.shape} with {A.nnz} entries")
    columns = A.tocsc()
    data, exact = numbers(columns.data, "A")
    if exact is not None:
        raise InputError("A sparse A must hold values that float64 holds exactly. Convert it.")
    parts = data, columns.indices, columns.indptr
    values = csc_array(parts, shape=A.shape, dtype=np.float64, copy=columns is A)
    values.sum_duplicates()
    filled = np.flatnonzero(values.indptr[1:] > values.indptr[:-1])
    squares = np.zeros(A.shape[1])
    with np.errstate(over="ignore", under="ignore"):
        squares[filled] = np.add.reduceat(np.square(values.data), values.indptr[filled])
    if not np.isfinite(squares).all() and not (finite := np.isfinite(values.data)).all():
        entry = finite.argmin()
        column = np.searchsorted(values.indptr, entry, side="right") - 1
        raise not_finite("A", (values.indices[entry], column), values.data[entry])
    values.data.setflags(write=False)
    return Design(values, squares)


def _copy(raw: Array, y: Array | None) -> tuple[Array, Array, Array]:
    """A float64 copy in the same memory order, its columns' sums of squares, and `Aᵀy`."""
    values, (rows, cols) = np.empty_like(raw, dtype=np.float64), raw.shape
    squares, product = np.zeros((2, cols))
    if values.flags.f_contiguous:
        for start in range(0, cols, step := 1 + PIECE // rows):
            part = slice(start, start + step)
            piece = values[:, part]
            piece[:] = raw[:, part]
            np.vecdot(piece.T, piece.T, out=squares[part])
            if y is not None:
                np.dot(y, piece, out=product[part])
    else:
        for start in range(0, rows, step := 8 + PIECE // cols):
            part = slice(start, start + step)
            piece = values[part]
            piece[:] = raw[part]
            squares += np.einsum("ij,ij->j", piece, piece)
            if y is not None:
                product += y[part] @ piece
    return values, squares, product


def design(A: Any, y: Array | None = None) -> Design:
    """A checked copy of an array, nested lists, a pandas frame or a SciPy sparse matrix.

    If `y` fits a dense `A`, the pass that copies it also yields `Aᵀy`, a solver's first product.
    """
    if isinstance(A, Design):
        return A
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(A):
        return _sparse(A)
    raw, exact = numbers(A, "A")
    _check_shape(raw.shape)
    y = y if y is not None and len(y) == len(raw) else None
    with np.errstate(all="ignore"):
        values, squares, product = _copy(raw, y)
    if not squares.max() < np.inf:
        require_finite(values, "A")
    values.setflags(write=False)
    matrix = Design(
        values, squares, exact, tuple(map(str, A.columns)) if hasattr(A, "columns") else None
    )
    if y is not None:
        matrix._keep(y, product)
    return matrix
