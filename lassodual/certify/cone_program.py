"""Proved upper bounds on a cone program, by enclosing a feasible point near a proposed one.

A lower bound is an upper bound on the `dual`. docs/proofs.md gives the argument.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from flint import arb, fmpq, fmpq_mat

from lassodual.arithmetic.balls import above
from lassodual.certify.cones import Cone, Power, balls
from lassodual.certify.rational import RationalMap, rational
from lassodual.certify.rounding import distance_to_null
from lassodual.data.inputs import Array, Indices

# Rounding to a float changes a number by half this share at most. The rest covers a ball's radius.
ROUNDING = 2.0**-52
# Exact elimination on a matrix with more entries than this takes minutes.
LARGEST_ELIMINATION = 4_000_000


@dataclass(frozen=True, eq=False)
class ConeProgram:
    """Minimise row 0 of `rows` over the `x` of this `width` with `x[0] = 1`.

    Each other row lies in one of the `cones`, or else must be zero.
    """

    rows: RationalMap
    width: int
    cones: tuple[Cone, ...]

    @cached_property
    def equalities(self) -> Indices:
        in_cones = np.concatenate([[0], *(cone.rows.ravel() for cone in self.cones)])
        return np.setdiff1d(np.arange(self.rows.size), in_cones)

    @property
    def convex(self) -> bool:
        return all(cone.convex for cone in self.cones)

    @cached_property
    def pairing(self) -> RationalMap:
        """The matrix `T`, with `⟨s, Ty⟩ ≥ 0` if the rows `s` and the multipliers `y` are feasible.

        An equality's multiplier is free. Row and column 0 are empty.
        """
        plain = self.equalities, self.equalities, np.full(len(self.equalities), fmpq(1))
        entries = zip(plain, *(cone.pairing() for cone in self.cones), strict=True)
        return RationalMap.of(self.rows.size, *map(np.concatenate, entries))

    def dual(self) -> "ConeProgram":
        """A program whose optimum is at least minus this one's.

        Where `objective − ⟨rows, Ty⟩` is the same for all `x`, it is a lower bound.
        """
        T, size = self.pairing, self.rows.size
        outs, ins, weights = np.append(0, T.cols), np.append(0, T.rows), np.append(-1, T.values)
        stationary = self.rows.combined(size, outs, ins, weights).transposed(self.width)
        parts, cones, start = [stationary], [], self.width
        for cone in self.cones:
            parts.append(RationalMap.of_columns(cone.rows.ravel()))
            places = start + np.arange(cone.rows.size).reshape(cone.rows.shape)
            cones.append(replace(cone, rows=places))
            start += cone.rows.size
        return ConeProgram(RationalMap.stacked(parts), size, tuple(cones))

    def feasibility(self) -> Self:
        """The same constraints, with an objective of zero."""
        return replace(self, rows=self.rows.where(self.rows.rows > 0))

    def directions(self) -> Self:
        """The directions that keep a point feasible, with an objective of −1 or more.

        A negative bound on this shows that, from any feasible point, the objective falls for ever.
        """
        rows = self.rows.where(self.rows.cols > 0)
        floor = RationalMap.stacked([rows, RationalMap.of_columns(np.zeros(1, dtype=np.intp))])
        floor = floor.combined(1, np.zeros(2, dtype=np.intp), np.array([0, rows.size]))
        half_line = Power(np.array([[rows.size]]), np.array([[fmpq(1)]]))
        rows = RationalMap.stacked([rows, floor])
        return replace(self, rows=rows, cones=(*self.cones, half_line))


def _spanned(equations: RationalMap, count: int) -> bool:
    """Whether the rank of the equations, constants included, is at most `count`."""
    used, cols = np.unique(equations.cols, return_inverse=True)
    if equations.size * len(used) > LARGEST_ELIMINATION or equations.in_balls.any():
        return False
    matrix = replace(equations, cols=cols).dense(len(used))
    return bool(fmpq_mat(matrix.T.tolist()).rank() <= count)


def _radius(equations: RationalMap, residuals: Any, freedom: Array) -> float:
    """Bounds the length of a `d` for which moving by `freedom∘d` clears the residuals.

    With `E` in floats and `n` its rows' lengths, `Ed = c` has a solution shorter than `κ·t` for
    all `|c| ≤ t·n`. The true rows differ by at most `ROUNDING·n`. So if `κ·ROUNDING ≤ ½`, they
    are independent too, and `2κ` serves for them.
    """
    scaled = replace(equations, values=equations.values * rational(freedom)[equations.cols])
    if not all(ball.rad() <= abs(ball) * (ROUNDING / 4) for ball in scaled.values[scaled.in_balls]):
        return math.inf
    E = scaled.floats(len(freedom))
    lengths = np.sqrt((E * E).sum(axis=1))
    kappa = distance_to_null(E.T.tocsc(), lengths)
    if not kappa * ROUNDING <= 0.5:
        return math.inf
    return max(above(ratio) for ratio in np.abs(balls(residuals)) / lengths * (2 * arb(kappa)))


def enclosure(
    program: ConeProgram, x: Any, freedom: Array, zeros: Indices, basis: Indices
) -> Any | None:
    """Balls around the program's rows, at some point near `x` that meets the equalities exactly.

    Every argument is a mere proposal. `x` is rational, and its entries move in proportion to
    their `freedom`. The rows in `zeros` are held at zero too. `basis` lists enough of the rows
    that must be zero to imply the rest.
    """
    if x[0] != 1 or freedom[0]:
        return None
    held = np.union1d(program.equalities, zeros)
    # With the entries that do not move put in, an equation that holds already has no entries.
    rows = program.rows
    fixed = freedom[rows.cols] == 0
    values = np.where(fixed, rows.values * x[rows.cols], rows.values)
    rows = RationalMap.of(rows.size, rows.rows, np.where(fixed, 0, rows.cols), values)
    needed = np.union1d(np.intersect1d(held, rows.rows), basis)
    if len(needed) > len(basis) and not _spanned(rows.take(needed), len(basis)):
        return None
    equations = rows.take(basis)
    radius = _radius(equations, equations.at(x), freedom) if len(basis) else 0.0
    if radius == math.inf:
        return None
    found = balls(rows.at(balls(x) + balls(freedom) * arb(0, radius)))
    found[held] = arb(0)
    return found


def blend(near: Any, inside: Any, share: float) -> Any:
    """The enclosure of the point that lies this share of the way from one point to another."""
    return near * (1 - arb(share)) + inside * arb(share)


def upper_bound(program: ConeProgram, rows: Any) -> float:
    """The most that the objective can be in an enclosure, if all of that lies in the cones."""
    inside = all(cone.contains(rows[cone.rows]) for cone in program.cones)
    return above(rows[0]) if inside and program.convex else math.inf
