"""A working set with no Gram matrix, for sparse columns and for supports far beyond the rank.

Coordinate descent finds the face. Where it crawls, conjugate gradients take the Newton step.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.quadratic.cholesky import dot, subtract
from lassodual.solvers.quadratic.columns import Columns, Rows
from lassodual.solvers.quadratic.newton import ROUNDING

# The share of its limit to which each optimality condition is met in the end.
FINE = 2e-11
# Descent that keeps more than this share of its error in a sweep hands over to a Newton step.
CRAWLING = 0.6
# A Newton step is solved until this share of its residual is left, as its face may still change.
FORCING = 0.03
# Sweeps count as stalled once they have cost a good part of what a Gram matrix would, which is
# about k²/GRAM_COST passes, within these limits.
GRAM_COST, PATIENCE = 400, (500, 200_000)


@kernel
def _along(B: Rows, j: int, r: Array) -> float:
    data, indices, starts, _ = B
    total = 0.0
    for entry in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
        total += data[entry] * r[np.uintp(indices[entry])]
    return total


@kernel
def _add(B: Rows, j: int, factor: float, r: Array) -> None:
    data, indices, starts, _ = B
    for entry in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
        r[np.uintp(indices[entry])] += factor * data[entry]


@kernel
def _sweep(
    B: Rows,
    order: Indices,
    squares: Array,
    l2: float,
    limits: Array,
    scales: Array,
    positive: bool,
    x: Array,
    r: Array,
    mean: float,
) -> tuple[float, float]:
    """Minimise over each coefficient in turn. `mean` is the part of `r` that the intercept takes.

    Returns the largest error met, in units of `scales`, and the new `mean`.
    """
    worst = 0.0
    for j in order:
        pull = _along(B, j, r) - B[3][j] * mean + (squares[j] - l2) * x[j]
        size = max((pull if positive else abs(pull)) - limits[j], 0.0)
        step = math.copysign(size, pull) / squares[j] - x[j]
        if step:
            x[j] += step
            _add(B, j, -step, r)
            mean -= step * B[3][j]
            worst = max(worst, abs(step) * squares[j] / scales[j])
    return worst, mean


@kernel
def _products(B: Rows, face: Indices, r: Array) -> Array:
    products = np.empty(len(face))
    for i in range(len(face)):
        products[i] = _along(B, face[i], r)
    return products


@kernel
def _fit(B: Rows, face: Indices, d: Array, fit: Array) -> float:
    """`fit = Bd`, not centred. Returns its component along the intercept."""
    fit.fill(0.0)
    mean = 0.0
    for i in range(len(face)):
        _add(B, face[i], d[i], fit)
        mean += d[i] * B[3][face[i]]
    return mean


@kernel
def _gradients(
    B: Rows, face: Indices, squares: Array, l2: float, c: Array, fit: Array, share: float, most: int
) -> tuple[Array, int]:
    """Solve `(BᵀB + l2)·d = c` on the face, until `share` of `c` is left. Returns the steps too."""
    size = len(face)
    d, heading, image = np.zeros(size), np.zeros(size), np.empty(size)
    energy = first = 0.0
    for steps in range(most):
        previous, energy = energy, 0.0
        for i in range(size):
            image[i] = c[i] / squares[face[i]]
            energy += image[i] * c[i]
        first = first or energy
        if energy <= share * share * first:
            break
        for i in range(size):
            heading[i] = image[i] + (energy / previous * heading[i] if steps else 0.0)
        mean = _fit(B, face, heading, fit)
        for i in range(size):
            image[i] = _along(B, face[i], fit) - B[3][face[i]] * mean + l2 * heading[i]
        curvature = dot(heading, image)
        if not curvature > 0:
            break
        subtract(d, -energy / curvature, heading)
        subtract(c, energy / curvature, image)
    return d, steps


class SweepSet:
    """Holds what `GramSet` holds, and answers the same calls."""

    iterative = True

    def __init__(self, source: Columns, columns: Indices, x: Array, r: Array) -> None:
        self.source, self.columns, self.x, self.r = source, columns, x, r
        self.l2, self.passes = source.lasso.l2.value, 0
        self.k, self.stalled = int(np.count_nonzero(x)), False

    def appetite(self) -> int:
        """How many columns should join, so that sweeps over them cost about a pass over `A`."""
        return max(self.k, self.source.design.shape[1] // 40)

    def admit(self, new: Indices, spare: Indices) -> None:
        kept = np.ones(len(self.x), bool)
        kept[spare] = False
        self.columns = np.concatenate((self.columns[kept], new))
        self.x = np.concatenate((self.x[kept], np.zeros(len(new))))
        self.rows, squares = self.source.packed(self.columns)
        self.squares = squares + self.l2

    @property
    def block(self) -> Any:
        return self.source.sparse(self.columns)[0]

    def fit(self, d: Array) -> Array:
        fit = np.empty(len(self.r))
        _fit(self.rows, np.arange(len(d)), d, fit)
        return self.source.centre(fit)

    def minimise(self, limits: Array, slack: float) -> None:
        """Solve on these columns, until no condition fails by more than `slack` of its limit."""
        lengths = 64 * np.sqrt(self.squares) + 4 * self.source.lengths(self.columns)
        noise = ROUNDING * math.sqrt(self.r @ self.r) * lengths
        scales = max(slack, FINE) * limits + noise
        problem = self.squares, self.l2, limits, scales, self.source.lasso.positive, self.x
        everything, self.r = np.flatnonzero(self.squares), self.r.copy()
        start = self.passes
        while not self.stalled:
            error, mean = _sweep(self.rows, everything, *problem, self.r, 0.0)
            first, face, before = error, np.flatnonzero(self.x != 0), math.inf
            while max(1.0, FORCING * first) < error < CRAWLING * before:
                before, (error, mean) = error, _sweep(self.rows, face, *problem, self.r, mean)
                self.passes += 1
            self.r = self.source.centre(self.r)
            if not first > 1:
                break
            self.passes += 1
            patience = min(max(len(face) ** 2 // GRAM_COST, PATIENCE[0]), PATIENCE[1])
            self.stalled = self.passes - start > patience
            if error > max(1.0, FORCING * first):
                self._newton(limits, max(FORCING, 0.3 / error))
        # What is left of a coefficient at a tie is the error of the sweeps.
        dust = self.x * (np.abs(self.x) * self.squares <= 4 * scales)
        if not slack and dust.any():
            self.x, self.r = self.x - dust, self.r + self.fit(dust)
        self.k = int(np.count_nonzero(self.x))

    def _newton(self, limits: Array, share: float) -> None:
        """Step towards the minimum of the face. Coefficients that would cross zero stop at it."""
        face = np.flatnonzero(self.x != 0)
        x, fit = self.x[face], np.empty(len(self.r))
        signs = np.sign(x) * (self.source.lasso.positive | (limits[face] > 0))
        c = _products(self.rows, face, self.r) - self.l2 * x - limits[face] * signs
        d, steps = _gradients(self.rows, face, self.squares, self.l2, c.copy(), fit, share, 200)
        self.passes += steps
        for _ in range(12):
            step = np.where(signs * (x + d) < 0, -x, d)
            _fit(self.rows, face, step, fit)
            change = self.source.centre(fit)
            if c @ step > (change @ change + self.l2 * (step @ step)) / 2:
                self.x[face] += step
                self.r -= change
                return
            d /= 2

    def direction(self, slope: Array) -> Array:
        face, d = np.flatnonzero(self.x != 0), np.zeros(len(slope))
        state = self.rows, face, self.squares, self.l2, slope[face], np.empty(len(self.r))
        d[face] = _gradients(*state, FINE / 100, 2000)[0]
        return d
