"""An approximate inverse of `G = BᵀB + diag(ridge)`, with a proved bound on the true one.

For any square `T`, `‖TᵀGT − I‖ ≤ ½` gives `‖G⁻¹‖ ≤ 2‖T‖²`. So `T` itself is only a guess.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.linalg.lapack import dpotrf, dtrtri

from lassodual.arithmetic.interval import gamma
from lassodual.certify.rounding import length
from lassodual.data.inputs import Array

# Added to each column's length, so that its rounding also covers entries that underflowed.
LENGTH_PAD = 2.0**-100
# A Cholesky factor with pivots under this share of its entries has few digits left.
FEW_DIGITS = 2.0**-16
# One factorisation takes at most this many entries at a time, and so stays open to Ctrl-C.
PIECE = 2**21


class Inverse(NamedTuple):
    """`apply` is near to `G⁻¹`, and `‖z‖ ≤ stretch·√(zᵀGz)` for every `z`."""

    apply: Callable[[Array], Array]
    stretch: float


def _dense(matrix: Any) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _from_identity(square: Array) -> float:
    square.flat[:: len(square) + 1] -= 1
    return length(square.ravel("K"))


def _inverted(triangle: Array) -> Array:
    return np.asarray(dtrtri(triangle)[0])


def _triangle(B: Array) -> Array:
    """The `R` of `B = QR`."""
    triangle, step = B[:0], max(B.shape[1], PIECE // B.shape[1])
    for start in range(0, len(B), step):
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, B[start : start + step]]), "r"))
    return triangle


def of_columns(B: Any) -> Inverse | None:
    """With no ridge. It holds for any matrix whose entries are within 4 roundings of `B`'s.

    Returns `None` unless the columns are proved independent.
    """
    rows, cols = B.shape
    if not 0 < cols <= rows:
        return None if cols else Inverse(lambda g: g, 1.0)
    gram = _dense(B.T @ B)
    lengths = np.sqrt(gram.diagonal()) + LENGTH_PAD
    T = _inverted(dpotrf(gram)[0])
    # By Cauchy–Schwarz, |T|ᵀ|B|ᵀ|B||T| is at most the outer product of `lengths @ |T|`.
    spread = length(lengths @ np.abs(T))
    rounding = (gamma(rows) + 2 * gamma(cols)) * spread * spread
    if not (rounding <= 0.25 and _from_identity(T.T @ gram @ T) <= 0.24):
        # Forming G squared the condition number. Here σ_min(BT) ≥ √0.8 − 0.18 > √½ instead,
        # with room for the rounding of QᵀQ in any matrix that fits in memory.
        T = _inverted(_triangle(_dense(B)))
        Q = B @ T
        defect = _from_identity(Q.T @ Q)
        if not (defect <= 0.2 and gamma(cols) * length(lengths @ np.abs(T)) <= 0.18):
            return None
    return Inverse(lambda g: T @ (g @ T), 1.415 * length(T.ravel("K")))


def with_ridge(B: Any, ridge: Array, intercept: bool) -> Inverse | None:
    """`B` is `√s` times entries of at most 1, with `max(s) ≥ ½`. An intercept's are all ½.

    The intercept comes last and has no ridge. If `zᵀGz = 1`, the other entries have a length of at
    most `1/√ridge`, and the fit then holds the intercept under `3 + 2·√cols/√ridge`.
    """
    rows, cols = B.shape
    least = float(ridge[: cols - intercept].min(initial=1.0))
    if not least > 0:
        return None
    stretch = (1 + (3 + 2 * math.sqrt(cols)) * intercept) / math.sqrt(least)
    held = np.where(ridge > 0, ridge, 1.0)
    wide = cols > rows
    # The system is CᵀC + diag(added), in the smaller of its two forms.
    C, added = ((B * held**-0.5).T, np.ones(rows)) if wide else (B, ridge)
    triangle, failed = dpotrf(_dense(C.T @ C) + np.diag(added))
    if failed or triangle.diagonal().min() < FEW_DIGITS * np.abs(triangle).max():
        triangle = _triangle(np.vstack([_dense(C), np.diag(np.sqrt(added))]))

    def plain(g: Array) -> Array:
        return np.asarray(cho_solve((triangle, False), g, check_finite=False))

    def woodbury(g: Array) -> Array:
        return np.asarray((g - plain(B @ (g / held)) @ B) / held)

    if not (wide and intercept):
        return Inverse(woodbury if wide else plain, stretch)
    # Woodbury's formula gave the intercept a ridge of 1, and Sherman and Morrison's takes it away.
    last = woodbury(np.eye(1, cols, cols - 1)[0])
    return Inverse(lambda g: (h := woodbury(g)) + last * (h[-1] / (1 - last[-1])), stretch)
