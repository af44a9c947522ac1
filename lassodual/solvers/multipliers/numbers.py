"""The two kinds of number that the method runs in, each with its dense linear algebra."""

from typing import Any

import numpy as np
from flint import arb, arb_mat
from scipy.linalg import cho_factor, cho_solve

from lassodual.arithmetic.balls import enclose
from lassodual.data.inputs import Constant

BITS = 256
# FLINT cannot be interrupted, so it multiplies this many rows at a time.
PIECE = 200


class Doubles:
    """A matrix of floats. The class's own methods make and solve with such numbers."""

    bits = 53

    def __init__(self, entries: Any) -> None:
        self.entries = entries

    @staticmethod
    def lift(v: Any) -> Any:
        """Numbers of this kind, from floats, a constant, or the result of arithmetic on them."""
        return np.asarray(v.value if isinstance(v, Constant) else v, dtype=float)[()]

    def apply(self, x: Any) -> Any:
        """The product with each of the vectors that `x` stacks."""
        return (x.reshape(-1, self.entries.shape[1]) @ self.entries.T).ravel()

    def correlate(self, q: Any) -> Any:
        return (q.reshape(-1, len(self.entries)) @ self.entries).ravel()

    def gram(self, weights: Any) -> Any:
        """`Mᵀ·diag(weights)·M`, for weights that are not negative."""
        rows = self.entries[weights > 0] * np.sqrt(weights[weights > 0])[:, None]
        return rows.T @ rows

    @staticmethod
    def solve(matrix: Any, right: Any) -> Any:
        return cho_solve(cho_factor(matrix.T, check_finite=False), right, check_finite=False)


class Digits(Doubles):
    """The midpoints of FLINT's balls. Nothing is proved here, so their radii are dropped."""

    bits = BITS

    def __init__(self, entries: Any) -> None:
        self.entries, self.matrix = entries, arb_mat(entries.tolist())

    @staticmethod
    def lift(v: Any) -> Any:
        if isinstance(v, Constant):
            v = v.value if v.exact is None else v.exact
        return np.frompyfunc(arb.mid, 1, 1)(enclose(v))

    def apply(self, x: Any) -> Any:
        columns = arb_mat(x.reshape(-1, self.matrix.ncols()).T.tolist())
        return _flat((self.matrix * columns).transpose())

    def correlate(self, q: Any) -> Any:
        return _flat(arb_mat(q.reshape(-1, len(self.entries)).tolist()) * self.matrix)

    def gram(self, weights: Any) -> Any:
        size, kept = self.matrix.ncols(), np.flatnonzero(weights > 0)
        total = arb_mat(size, size)
        for start in range(0, len(kept), PIECE):
            rows = self.entries[piece := kept[start : start + PIECE]]
            total += arb_mat((rows.T * weights[piece]).tolist()) * arb_mat(rows.tolist())
        return _flat(total).reshape(size, size)

    @staticmethod
    def solve(matrix: Any, right: Any) -> Any:
        column = arb_mat(right[:, None].tolist())
        return _flat(arb_mat(matrix.tolist()).solve(column, algorithm="approx"))


def _flat(matrix: arb_mat) -> Any:
    return np.fromiter(matrix.mid().entries(), object)
