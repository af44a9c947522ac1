"""Enclose `Ax` and `Aᵀp`, in float intervals or in balls. `x` and `p` are vectors or matrices."""

from typing import Any

import numpy as np
from flint import arb, arb_mat

from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.interval import TINY, Interval, gamma
from lassodual.certify.rounding import correlation_error
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Indices

# A dense matrix goes to flint, or has its sizes taken, in pieces of this many entries.
PIECE = 2**16


def support(x: Any) -> Indices:
    """The columns of `A` that `x` uses."""
    # Summing along a short axis is quicker as a product.
    return ((x != 0) if x.ndim == 1 else (x != 0) @ np.ones(x.shape[1])).nonzero()[0]


def entries(design: Design) -> Any:
    """The matrix as `product` takes it, with fractions kept as they were given."""
    return design.values if design.exact is None else enclose(design.exact)


def product(matrix: Any, v: Any) -> Any:
    """`matrix @ v` in balls, for a sparse matrix or an array of floats or balls."""
    result = enclose(np.zeros((matrix.shape[0], *v.shape[1:])))
    if not isinstance(matrix, np.ndarray):
        stored = matrix.tocoo()
        np.add.at(result, stored.row, (stored.data.astype(object) * v[stored.col].T).T)
    elif matrix.size:
        right, step = arb_mat(v.reshape(len(v), -1).tolist()), 1 + PIECE // len(v)
        for start in range(0, len(result), step):
            piece = arb_mat(matrix[start : start + step].tolist()) * right
            result[start : start + step].flat = piece.entries()
    return result


def fit_in_balls(design: Design, x: Any, intercept: Any) -> Any:
    """`Ax + b`, for floats or fractions."""
    used = support(x)
    return product(entries(design.take(used)), enclose(x[used])) + enclose(intercept)


def term_sizes(design: Design, x: Array, used: Indices) -> Array:
    """`|A||x|` in floats, for an `x` that is zero off `used`."""
    step = len(used) + 1 if design.sparse else 8 + PIECE // design.shape[0]
    sizes = np.zeros((design.shape[0], *x.shape[1:]))
    for start in range(0, len(used), step):
        some = used[start : start + step]
        sizes += abs(design.values[:, some]) @ np.abs(x[some])
    return sizes


def fit_in_floats(design: Design, x: Array, intercept: Any, sharp: bool = True) -> Interval:
    """`Ax + b`. Unless `sharp`, one radius serves all rows: no entry passes its column's length."""
    used = support(x)
    z, rounding = design.apply(x, used), gamma(len(used))
    errors = rounding * (design.norms[used] @ np.abs(x[used]))
    if sharp and design.exact is None:
        errors = rounding * term_sizes(design, x, used)
    if z.ndim > 1:
        z, errors = z.ravel(order="F"), np.broadcast_to(errors, z.shape).ravel(order="F")
        intercept = np.repeat(np.broadcast_to(intercept, x.shape[1]), design.shape[0])
    fit = Interval(z, errors + TINY * bool(len(used)))
    return fit + Interval(intercept) if np.count_nonzero(intercept) else fit


def correlations(design: Design, p: Array, distance: float) -> tuple[Array, Array]:
    """`Aᵀq` in floats and a bound on its error, for every `q` within `distance` of `p`."""
    v, errors = design.correlate(p), correlation_error(design, p.ravel(), distance)
    return v, errors if p.ndim == 1 else np.broadcast_to(errors[:, None], v.shape)


def middles(p: Any) -> Any:
    """Floats, fractions or balls, as exact balls that are near them."""
    return np.frompyfunc(arb.mid, 1, 1)(enclose(p))
