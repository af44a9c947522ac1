"""A priori bounds on rounding in float64. docs/proofs.md gives the argument.

A sum of k products, in any order, is off by at most about `k·2⁻⁵³` times the sum of their sizes.
`gamma` is twice that, and the spare half covers the rounding in the error terms themselves.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.design import NORM_PAD, Design
from lassodual.data.inputs import Array, Indices


def gamma(terms: int) -> float:
    return (terms + 8) * 2.0**-52


def length(v: Array) -> float:
    """An upper bound on `‖v‖₂`. The pad covers squares that underflow."""
    return math.sqrt(v @ v) * (1 + gamma(len(v))) + NORM_PAD


def fit_error(design: Design, x: Array, support: Indices, added: float) -> float:
    """Bounds the 2-norm of the rounding in `Ax` plus vectors whose lengths sum to `added`."""
    size = float(design.norms[support] @ np.abs(x[support]))
    return gamma(len(support)) * (size + added + NORM_PAD)


def correlation_error(design: Design, p: Array, radius: float = 0.0) -> Array:
    """Bounds `|A_jᵀq − fl(A_jᵀp)|` for each column, and every `q` within `radius` of `p`."""
    rounding = gamma(design.depth)
    return design.norms * (rounding * length(p) + (1 + rounding) * radius)


def distance_to_null(B: Any, residual: Array) -> float:
    """Bounds the length of the least `d` with `Bᵀd = c`, for every `|c| ≤ residual`.

    That length is `√(cᵀG⁻¹c)` with `G = BᵀB`, and `‖I − XG‖ ≤ ½` gives `‖G⁻¹‖ ≤ 2‖X‖` for any `X`.
    Returns infinity unless the columns of `B` are proved independent.
    """
    rows, cols = B.shape
    if cols > rows:
        return math.inf
    gram = B.T @ B
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    squares = gram.diagonal()
    if not (squares.min() > NORM_PAD and squares.max() < 1 / NORM_PAD):
        return math.inf
    # Powers of two scale exactly, and these leave every column shorter than 1.
    scale = np.ldexp(1.0, -np.frexp(np.sqrt(squares))[1])
    gram = gram * np.outer(scale, scale)
    try:
        inverse = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        return math.inf
    size = length(inverse.ravel())
    defect = length((inverse @ gram - np.eye(cols)).ravel())
    if not defect + size * cols * (gamma(rows) + gamma(cols)) <= 0.49:
        return math.inf
    return math.sqrt(2 * size) * length(residual * scale)
