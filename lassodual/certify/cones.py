"""Convex cones, each with a proof of membership and a pairing with itself.

A cone object stands for several cones of one shape: each line of `rows` lists the places of one
cone's entries in a long vector. Its `pairing` is a matrix `T` with `⟨s, Ty⟩ ≥ 0` for all `s` and
`y` in the cone. That is all that weak duality needs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat

from lassodual.arithmetic.balls import LARGEST_PROVED_FORM, is_definite
from lassodual.certify.rational import RationalMap
from lassodual.data.inputs import Indices

# The entries of a matrix: rows, columns and rational values.
Entries = tuple[Indices, Indices, Any]
balls = np.frompyfunc(arb, 1, 1)


def is_semidefinite(Q: RationalMap) -> bool:
    """Whether a symmetric matrix is proved positive semidefinite.

    It is if its diagonal dominates, or if a principal block as large as its rank is definite.
    """
    shares = np.where(Q.rows == Q.cols, Q.values, -np.abs(Q.values))
    if (RationalMap(Q.size, Q.rows, Q.cols, shares).at(np.full(Q.size, fmpq(1))) >= 0).all():
        return True
    if Q.size > LARGEST_PROVED_FORM:
        return False
    matrix = Q.dense(Q.size)
    if is_definite(balls(matrix)):
        return True
    if Q.in_balls.any():
        return False
    echelon, rank = fmpq_mat(matrix.tolist()).rref()
    pivots = np.array(echelon.tolist()[:rank]).astype(bool).argmax(axis=1)
    return is_definite(balls(matrix[np.ix_(pivots, pivots)]))


@dataclass(frozen=True, eq=False)
class Cone:
    rows: Indices

    def contains(self, s: Any) -> bool:
        """Whether every point in the balls `s`, which are shaped like `rows`, is in its cone."""
        raise NotImplementedError

    def pairing(self) -> Entries:
        raise NotImplementedError

    @property
    def convex(self) -> bool:
        """Whether the cone is proved convex. If not, its pairing proves nothing."""
        return True


@dataclass(frozen=True, eq=False)
class Power(Cone):
    """`(h, u)` with `h ≥ 0` and `uᵀQu ≤ Π h_i^(2·weights_i)`. Each line of weights sums to 1.

    With one weight that is a second-order cone, or with no `u` the half line. `Q` is symmetric,
    and `None` for the identity.
    """

    weights: Any
    Q: RationalMap | None = None

    @property
    def heads(self) -> int:
        return int(self.weights.shape[1])

    def contains(self, s: Any) -> bool:
        h, u = s[:, : self.heads], s[:, self.heads :]
        if not (h >= 0).all():
            return False
        if not u.size:
            return True
        images = u if self.Q is None else np.array([self.Q.at(line) for line in u])
        return bool(((u * images).sum(axis=1) <= (h ** balls(2 * self.weights)).prod(axis=1)).all())

    def pairing(self) -> Entries:
        """`Σ w_i·h_i·h′_i ≥ Π (h_i·h′_i)^w_i ≥ |uᵀQu′|`, by the means and Cauchy–Schwarz."""
        h, u = self.rows[:, : self.heads], self.rows[:, self.heads :]
        Q = self.Q or RationalMap.of_columns(np.arange(u.shape[1]))
        values = np.concatenate([self.weights.ravel(), np.tile(Q.values, len(u))])
        return np.append(h, u[:, Q.rows]), np.append(h, u[:, Q.cols]), values

    @cached_property
    def convex(self) -> bool:
        return self.Q is None or is_semidefinite(self.Q)


class Exponential(Cone):
    """`(x, y, z)` with `y·exp(x/y) ≤ z` and `y > 0`, or else `x ≤ 0 = y ≤ z`."""

    def contains(self, s: Any) -> bool:
        return all(y * (x / y).exp() <= z if y > 0 else y == 0 and x <= 0 <= z for x, y, z in s)

    def pairing(self) -> Entries:
        """`z·z′ ≥ y·y′·exp(x/y + x′/y′) ≥ y·y′ + x·y′ + y·x′`, since `exp t ≥ 1 + t`."""
        signs = np.tile([fmpq(1), fmpq(-1), fmpq(-1), fmpq(-1)], len(self.rows))
        return self.rows[:, [2, 1, 0, 1]].ravel(), self.rows[:, [2, 1, 1, 0]].ravel(), signs


@dataclass(frozen=True, eq=False)
class Semidefinite(Cone):
    """The upper triangle, row by row, of a positive semidefinite matrix of this `order`."""

    order: int

    @property
    def square(self) -> Indices:
        """For each entry of the matrix, its place in the triangle."""
        places = np.zeros((self.order, self.order), dtype=np.intp)
        places[np.triu_indices(self.order)] = np.arange(self.rows.shape[1])
        return np.maximum(places, places.T)

    def contains(self, s: Any) -> bool:
        for matrix in s[:, self.square]:
            used = ~(matrix == 0).all(axis=0)
            if used.any() and not is_definite(matrix[np.ix_(used, used)]):
                return False
        return True

    def pairing(self) -> Entries:
        """`tr(SY) ≥ 0`, in which an entry off the diagonal occurs twice."""
        places = self.rows[:, self.square].ravel()
        return places, places, np.full(len(places), fmpq(1))
