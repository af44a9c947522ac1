"""The matrix A, dense or sparse, as a model owns it."""

import math
import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lassodual import memory
from lassodual.data.inputs import (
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
# A matrix with fewer stored entries than this is quicker to stream than to pick from.
SMALL = 300_000
# Picking out a column costs as much as streaming this many.
PICKING_COST = 3
# Far more than the rounding in a norm or a distance, and too little to cost anything.
MARGIN = 2.0**-8


class _Product(NamedTuple):
    """`v = Aᵀp` for the `p` with the bytes `key`. Where not `computed`, it is a bound."""

    key: bytes
    v: Array
    computed: Any = None


@dataclass(frozen=True, eq=False)
class Design:
    """`values` is read-only and stored by column, dense or CSC, and `squares` sums their squares.

    `exact` holds fractions where `values` had to round, and `names` the columns' labels.
    """

    values: Any
    squares: Array
    exact: Any = None
    names: tuple[str, ...] | None = None
    _known: dict[str, _Product] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self.values.shape
        return rows, cols

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def small(self) -> bool:
        return bool(self.values.size < SMALL)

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
        if PICKING_COST * len(support) > len(x) or self.small:
            return np.asarray(self.values @ x)
        return np.asarray(self.values[:, support] @ x[support])

    def correlate(self, p: Array) -> Array:
        """`Aᵀp` in floats, read-only.

        The first product and the last are kept. So a solver's final pass over `A` also serves the
        certificate, which need not trust the solver for it.
        """
        key = (p := np.asarray(p, dtype=float)).tobytes()
        for known in tuple(self._known.values()):
            if known.key == key and known.computed is None:
                break
        else:
            known = _Product(key, self._transposed @ p)
        return self._keep(known).v

    def correlate_near(self, p: Array, level: float, weights: Array) -> tuple[Array, Any]:
        """`correlate`, for the columns that may come near their limits `level·weights`.

        Other entries only bound `|A_jᵀp|`, from the last product, and are under their limits.
        Also returns which entries are computed, or `None` for all.
        """
        last = self._known.get("last")
        if last is None or self.sparse or self.small:
            return self.correlate(p), None
        from lassodual.data.compiled import refresh

        p = np.array(p, dtype=float)
        moved = p - np.frombuffer(last.key)
        distance = (1 + MARGIN) * math.sqrt(moved @ moved) + NORM_PAD * moved.any()
        computed = np.ones(len(last.v), bool) if last.computed is None else last.computed.copy()
        known = _Product(p.tobytes(), last.v.copy(), computed)
        limits = (1 - MARGIN) * level, weights
        refresh(self._transposed, self.norms, p, distance, *limits, known.v, computed)
        return self._keep(known).v, computed

    def _keep(self, product: _Product) -> _Product:
        product.v.setflags(write=False)
        self._known.setdefault("first", product)
        self._known["last"] = product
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


def _sparse(A: Any, y: Array, squares: Array, product: Array) -> Any:
    from scipy.sparse import csc_array

    from lassodual.data.compiled import measure_sparse

    columns = A.tocsc()
    data, exact = numbers(columns.data, "A")
    if exact is not None:
        raise InputError("A sparse A must hold values that float64 holds exactly. Convert it.")
    parts = data, columns.indices, columns.indptr
    values = csc_array(parts, shape=A.shape, dtype=np.float64, copy=columns is A)
    if not measure_sparse(values.data, values.indices, values.indptr, y, squares, product):
        values.check_format()
        values.sum_duplicates()
        measure_sparse(values.data, values.indices, values.indptr, y, squares, product)
    if not squares.max() < np.inf and not (finite := np.isfinite(values.data)).all():
        entry = finite.argmin()
        column = np.searchsorted(values.indptr, entry, side="right") - 1
        raise not_finite("A", (values.indices[entry], column), values.data[entry])
    values.data.setflags(write=False)
    return values


def _dense(raw: Array, y: Array, squares: Array, product: Array) -> Array:
    from lassodual.data.compiled import copy_columns, copy_rows

    if raw.dtype == np.float64 and raw.flags.forc and raw.flags.aligned:
        values = np.empty(raw.shape, order="F")
    else:
        raw = values = np.array(raw, dtype=np.float64, order="F")
    # One compiled loop then serves writable and read-only inputs.
    source = raw.view()
    source.setflags(write=False)
    if source.flags.f_contiguous:
        copy_columns(source.T, values.T, y, squares, product)
    else:
        copy_rows(source, values.T, y, squares, product)
    if not squares.max() < np.inf:
        require_finite(values, "A")
    values.setflags(write=False)
    return values


def design(A: Any, y: Array | None = None) -> Design:
    """A checked copy of an array, nested lists, a pandas frame or a SciPy sparse matrix.

    The pass that checks it also yields `Aᵀy`, which is a solver's first product.
    """
    if isinstance(A, Design):
        return A
    sparse = "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(A)
    raw, exact = (A, None) if sparse else numbers(A, "A")
    _check_shape(raw.shape)
    if sparse:
        size = 16 * A.nnz + 8 * VECTORS_KEPT * sum(A.shape)
        memory.require(size, f"A sparse matrix of shape {A.shape} with {A.nnz} entries")
    rows, cols = raw.shape
    y = np.array(y) if y is not None and len(y) == rows else np.zeros(rows)
    squares, product = np.zeros(cols), np.zeros(cols)
    values = (_sparse if sparse else _dense)(raw, y, squares, product)
    names = tuple(map(str, A.columns)) if hasattr(A, "columns") else None
    matrix = Design(values, squares, exact, names)
    matrix._keep(_Product(y.tobytes(), product))
    return matrix
