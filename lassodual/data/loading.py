"""Copy, check and measure a user's matrix, in one compiled pass."""

import sys
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.data.design import Design
from lassodual.data.inputs import (
    Array,
    not_finite,
    numbers,
    require_finite,
)
from lassodual.data.labels import row_labels
from lassodual.errors import InputError

# Solving and bounding keep about this many float vectors for each row and each column.
VECTORS_KEPT = 12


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


def _dense(raw: Array, y: Array, squares: Array, product: Array, fresh: bool) -> Array:
    """`fresh` says that a writable `raw` is nobody else's."""
    from lassodual.data.compiled import copy_columns, copy_rows

    by_column = raw.flags.f_contiguous
    own = fresh and raw.flags.writeable and by_column
    # `copy_rows` measures its copy, so it may read single precision.
    direct = raw.dtype == np.float64 or (raw.dtype == np.float32 and not by_column)
    if direct and raw.flags.forc and raw.flags.aligned and not own:
        values = np.empty(raw.shape, order="F")
        # One compiled loop then serves writable and read-only inputs.
        source = raw.view()
        source.setflags(write=False)
        if by_column:
            copy_columns(source.T, values.T, y, squares, product)
        else:
            copy_rows(source, values.T, y, squares, product)
    else:
        values = raw.astype(np.float64, order="F", copy=not own)
        with np.errstate(all="ignore"):
            squares[:], product[:] = np.vecdot(values.T, values.T), y @ values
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
    measures = y, squares, product
    # What comes out of a frame is writable only where it was made anew.
    values = _sparse(raw, *measures) if sparse else _dense(raw, *measures, hasattr(A, "iloc"))
    names = tuple(map(str, A.columns)) if hasattr(A, "columns") else None
    matrix = Design(values, squares, exact, names, row_labels(A))
    matrix.remember(y, product)
    return matrix
