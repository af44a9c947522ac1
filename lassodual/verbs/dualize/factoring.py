"""Write a quadratic form as a weighted sum of squares."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.quad_form import decomp_quad
from scipy.linalg.lapack import dpotrf, dpstrf

from lassodual.data.inputs import Array
from lassodual.errors import InputError

# With a unit diagonal, a pivot this small is a zero that was rounded, and the factor of a matrix
# that is semidefinite to rounding reproduces it this closely.
ZERO_PIVOT, MISFIT = 1e-14, 1e-9


def _not_convex() -> InputError:
    return InputError("The problem is not convex: the matrix of quad_form is indefinite.")


def _semidefinite_root(Q: Any) -> Any:
    units = np.sqrt(np.where(Q.diagonal() > 0, Q.diagonal(), Q.diagonal().max() or 1.0))
    balanced = Q / units / units[:, None]
    if sp.issparse(Q):
        scale, lower, _ = decomp_quad(sp.csc_array(balanced), ZERO_PIVOT)
        root = sp.csr_array(lower.T * np.sqrt(scale))
    else:
        upper, order, rank, _ = dpstrf(balanced, ZERO_PIVOT)
        root = np.triu(upper[:rank])[:, np.argsort(order)]
    probe = np.cos(np.arange(len(units)) ** 2)
    if np.abs(root.T @ (root @ probe) - balanced @ probe).max() > MISFIT * len(units):
        raise _not_convex()
    return root * units


def factor(Q: Any) -> tuple[Any, Array]:
    """`R` and `w` with `uᵀQu = Σ w_i·(Ru)_i²`. `R` is sparse if `Q` is, and `None` for ones."""
    diagonal = Q.diagonal()
    if diagonal.min() < 0:
        raise _not_convex()
    if (Q.count_nonzero() if sp.issparse(Q) else np.count_nonzero(Q)) == np.count_nonzero(diagonal):
        return None, diagonal
    if not sp.issparse(Q):
        lower, failed = dpotrf(Q.T, lower=True)
        if not failed and (lower.diagonal() ** 2 > ZERO_PIVOT * diagonal).all():
            return lower.T, np.ones(len(diagonal))
    root = _semidefinite_root(Q)
    return root, np.ones(root.shape[0])
