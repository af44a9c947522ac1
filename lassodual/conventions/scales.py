"""The ways in which solvers measure, rescale and extend the columns of `A`."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lassodual.data.design import Design
from lassodual.data.inputs import Array
from lassodual.data.loading import design
from lassodual.structure import Regression

INTERCEPT = "(Intercept)"


def by_row(each: Any, x: Array) -> Any:
    """One number for each column of `A`, in a shape that multiplies `x`."""
    return np.reshape(each, (-1, *[1] * (x.ndim - 1)))


def row_weights(problem: Regression) -> Array | None:
    return None if problem.sample_weight is None else problem.sample_weight.value


def extremes(matrix: Design) -> tuple[Array, Array]:
    """Each column's least and greatest entry."""
    ends = matrix.values.min(axis=0), matrix.values.max(axis=0)
    low, high = (np.ravel(end.toarray() if matrix.sparse else end) for end in ends)
    return low, high


def constant_columns(matrix: Design) -> Any:
    return np.equal(*extremes(matrix))


def means(matrix: Design, sample_weight: Array | None = None) -> Array:
    shares = np.ones(matrix.shape[0]) if sample_weight is None else sample_weight
    return np.asarray((shares / shares.sum()) @ matrix.values)


def deviations(matrix: Design, sample_weight: Array | None = None) -> Array:
    """Each column's standard deviation, with divisor `n`. It is 1 for a constant column."""
    shares = np.ones(matrix.shape[0]) if sample_weight is None else sample_weight
    shares, A, centres = shares / shares.sum(), matrix.values, means(matrix, sample_weight)
    if matrix.sparse:
        # The stored entries are centred one by one, since `E[a²] − E[a]²` cancels.
        column, cols = np.repeat(np.arange(A.shape[1]), np.diff(A.indptr)), A.shape[1]
        stored = np.bincount(column, shares[A.indices] * np.square(A.data - centres[column]), cols)
        share_of_zeros = np.maximum(1 - np.bincount(column, shares[A.indices], cols), 0.0)
        share_of_zeros[np.diff(A.indptr) == A.shape[0]] = 0.0
        variances = stored + share_of_zeros * np.square(centres)
    else:
        variances = shares @ np.square(A - centres)
    return np.where(constant_columns(matrix) | (variances == 0), 1.0, np.sqrt(variances))


def spread(y: Array, sample_weight: Array | None, intercept: bool) -> float:
    """The standard deviation of `y`, or its root mean square without an intercept."""
    centre = np.average(y, weights=sample_weight) if intercept else 0.0
    return float(np.sqrt(np.average(np.square(y - centre), weights=sample_weight)) or 1.0)


def divided(matrix: Design, scales: Array, centres: Array | None = None) -> Design:
    """`(A − centres)/scales`, in floats."""
    values = matrix.values if centres is None else matrix.dense() - centres
    return replace(design(values @ sparse.diags_array(1 / scales)), names=matrix.names)


def with_column(matrix: Design, height: float) -> Design:
    """`A`, and then a constant column that stands for the intercept."""
    stack: Any = sparse.hstack if matrix.sparse else np.hstack
    wider = design(stack([matrix.values, np.full((matrix.shape[0], 1), float(height))]))
    return replace(wider, names=matrix.names and (*matrix.names, INTERCEPT))
