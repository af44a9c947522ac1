"""Find the unpenalised columns that depend on others up to rounding, but not exactly."""

import numpy as np
from scipy.linalg import solve_triangular

from lassodual import memory
from lassodual.certify.spans import spanning
from lassodual.data.inputs import Array, Indices
from lassodual.structure import Regression

# A combination of columns is rounding if it is under this share of its terms.
ROUNDING = 2.0**-50
# The most multiplications that the search may take, for each of its passes.
AFFORDABLE = 2e10


def _dependent(B: Array) -> tuple[list[int], list[int]]:
    """The columns that are kept, and those that are rounded combinations of earlier kept ones."""
    rows, most = len(B), min(B.shape)
    B = np.ldexp(B, -np.frexp(np.abs(B).max(axis=0))[1])
    Q, R, sizes = np.empty((most, rows)), np.zeros((most, most)), np.empty((most, rows))
    kept: list[int] = []
    dependent: list[int] = []
    for j, column in enumerate(B.T):
        if (k := len(kept)) == rows:
            # Those that are kept span everything, so the rest depend on them exactly.
            return kept, []
        rest, along = column, np.zeros(k)
        # Orthogonalising twice leaves only rounding.
        for _ in range(2):
            step = Q[:k] @ rest
            rest, along = rest - step @ Q[:k], along + step
        shares = solve_triangular(R[:k, :k], along, check_finite=False) if k else along
        terms = np.abs(shares) @ sizes[:k] + np.abs(column)
        if (size := np.linalg.norm(rest)) <= ROUNDING * np.linalg.norm(terms):
            dependent.append(j)
        else:
            Q[k], R[:k, k], R[k, k], sizes[k] = rest / size, along, size, np.abs(column)
            kept.append(j)
    return kept, dependent if len(kept) < rows else []


def nearly_dependent(regression: Regression, x: Array) -> Indices:
    """The fewest columns to hold at zero: the last, or under `positive` the least in `x`."""
    free, rows = regression.free, regression.design.shape[0]
    ones = int(regression.intercept)
    work = rows * len(free) * min(rows, len(free))
    if len(free) + ones < 2 or work > AFFORDABLE or not memory.fits(32 * rows * len(free)):
        return free[:0]
    if regression.penalty.positive:
        free = free[np.argsort(-np.abs(x[free]).reshape(len(free), -1).max(axis=1), stable=True)]
    B = np.hstack([np.ones((rows, ones)), regression.design.take(free).dense()])
    if regression.sample_weight is not None:
        B = B[regression.sample_weight.value > 0]
    kept, dependent = _dependent(B)
    inexact = [j for j in dependent if spanning(B[:, [*kept, j]]).all()]
    return np.sort(free[np.array(inexact, dtype=np.intp) - ones])
