"""A priori bounds on rounding in float64. docs/proofs.md gives the argument.

A sum of k products, in any order, is off by at most about `k·2⁻⁵³` times the sum of their sizes.
`gamma` is twice that, and the spare half covers the rounding in the error terms themselves.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lassodual.arithmetic.interval import gamma
from lassodual.data.design import NORM_PAD, Design
from lassodual.data.inputs import Array, Indices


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


class GramInverse(NamedTuple):
    """For `S = B·diag(scale)`: `inverse` is near `(SᵀS)⁻¹`, whose norm is at most `size`."""

    scale: Array
    inverse: Array
    size: float

    def distance(self, residual: Array) -> float:
        """Bounds the length of the least `d` with `Bᵀd = c`, for every `|c| ≤ residual`."""
        return math.sqrt(self.size) * length(residual * self.scale)


def gram_inverse(B: Any) -> GramInverse | None:
    """`None` unless the columns are proved independent: `‖I − XG‖ ≤ ½` gives `‖G⁻¹‖ ≤ 2‖X‖`."""
    rows, cols = B.shape
    if cols > rows:
        return None
    gram = B.T @ B
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    squares = gram.diagonal()
    if not (squares.min() > NORM_PAD and squares.max() < 1 / NORM_PAD):
        return None
    # Powers of two scale exactly, and these leave every column shorter than 1.
    scale = np.ldexp(1.0, -np.frexp(np.sqrt(squares))[1])
    gram = gram * scale * scale[:, None]
    try:
        inverse = np.linalg.inv(gram) if cols > 1 else 1 / gram
    except np.linalg.LinAlgError:
        return None
    size = length(inverse.ravel())
    defect = length((inverse @ gram - np.eye(cols)).ravel())
    if not defect + size * cols * (gamma(rows) + gamma(cols)) <= 0.49:
        return None
    return GramInverse(scale, inverse, 2 * size)


def distance_to_null(B: Any, residual: Array) -> float:
    """`GramInverse.distance`, or infinity unless the columns of `B` are proved independent."""
    found = gram_inverse(B)
    return found.distance(residual) if found else math.inf
