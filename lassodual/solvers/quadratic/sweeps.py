"""A working set with no Gram matrix, for sparse columns and for strong ridge terms.

Coordinate descent with momentum finds the face, and conjugate gradients finish on it.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, Indices
from lassodual.solvers.pieces import PIECE
from lassodual.solvers.quadratic import coordinates
from lassodual.solvers.quadratic.columns import Columns
from lassodual.solvers.quadratic.newton import ROUNDING

# The share of its limit to which each optimality condition is met in the end.
FINE = 2e-11
# Conjugate gradients take over from a face that has been steady for this many sweeps, and for
# twice as many each time that they have left it.
STEADY = 3
# They hand back when this share of the error is left, since other columns may have to enter.
FORCING = 1e-3
# Sweeps over this many entries cost as much as a round spends in Python.
ROUND_ENTRIES = 3000
# Sweeps count as stalled once they have cost what a Gram matrix and its factor would: about
# k³ + GRAM_COST·k² multiplications of a sweep. These are the least and the most passes.
GRAM_COST, PATIENCE = 100, (300, 200_000)


class SweepSet:
    """Holds what `GramSet` holds, and answers the same calls."""

    iterative = True

    def __init__(self, source: Columns, columns: Indices, x: Array, r: Array) -> None:
        self.source, self.columns, self.x, self.r = source, columns, x, r
        self.l2, self.passes = source.lasso.l2.value, 0
        self.k, self.stalled = int(np.count_nonzero(x)), False
        self.state = np.zeros(5)

    def intake(self) -> int:
        """How many columns should join, so that sweeps over them cost about a pass over `A`."""
        design = self.source.design
        cols = design.shape[1]
        return max(self.k, cols // 40, ROUND_ENTRIES * cols // (1 + design.values.size))

    def admit(self, new: Indices, spare: Indices) -> None:
        kept = np.ones(len(self.x), bool)
        kept[spare] = False
        self.columns = np.concatenate((self.columns[kept], new))
        self.x = np.concatenate((self.x[kept], np.zeros(len(new))))
        if self.source.design.sparse:
            # Among columns of one length the processor predicts where each loop ends.
            starts = self.source.design.values.indptr
            lengths = np.minimum(starts[self.columns + 1] - starts[self.columns], 255)
            order = lengths.astype(np.uint8).argsort(kind="stable")
            self.columns, self.x = self.columns[order], self.x[order]
        self.rows, squares = self.source.packed(self.columns)
        self.squares = squares + self.l2
        # The multiplications in a pass: a product and an update for each column.
        entries = int((self.rows[3] - self.rows[2]).sum())
        self.cost = 2 * entries + len(self.r) + 20 * len(self.x)

    @property
    def block(self) -> Any:
        return self.source.block(self.columns)

    def fit(self, d: Array) -> Array:
        fit = np.empty(len(self.r))
        coordinates.combine(self.rows, np.arange(len(d)), d, fit)
        return self.source.centre(fit)

    def minimise(self, limits: Array, slack: float) -> None:
        """Solve on these columns, until no condition fails by more than `slack` of its limit."""
        source, state = self.source, self.state
        lengths = 64 * np.sqrt(self.squares) + 4 * source.lengths(self.columns)
        scales = max(slack, FINE) * limits + ROUNDING * math.sqrt(self.r @ self.r) * lengths
        unit = np.empty(0) if source.unit is None else source.unit
        problem = self.squares, self.l2, limits, scales, source.lasso.positive, unit
        self.r = self.r.copy()
        point = self.x, np.zeros(len(self.x)), self.r, self.r.copy()
        start, wait, error, fresh = self.passes, STEADY, math.inf, True
        while error > 1 and not self.stalled:
            if fresh:
                state[: coordinates.SYMMETRIC] = 0, math.inf, math.inf, 0
            k = int(np.count_nonzero(self.x))
            patience = min(max(k * k * (k + GRAM_COST) // self.cost, PATIENCE[0]), PATIENCE[1])
            most = min(patience, 1 + int(PIECE / 4 / self.cost))
            error, made = coordinates.sweep(self.rows, problem, point, state, wait, most)
            self.passes += made
            if fresh := error > 1 and state[coordinates.STEADY] >= wait:
                wait = STEADY if self._newton(limits, scales, patience) else 2 * wait
            self.stalled = error > 1 and self.passes - start > patience
        self.r = source.centre(self.r)
        if not slack:
            # What is left of a coefficient at a tie is the error of the sweeps.
            errors = self.x * (np.abs(self.x) * self.squares <= 4 * scales)
            if errors.any():
                self.x, self.r = self.x - errors, self.r + self.fit(errors)
        self.k = int(np.count_nonzero(self.x))

    def _solve(
        self, face: Indices, c: Array, signs: Array, share: float, most: int
    ) -> tuple[Array, bool]:
        """Conjugate gradients on the face, and whether they left only `share` of `c`."""
        goal = share * share * (c @ (c / self.squares[face]))
        problem = self.squares[face], self.l2, self.x[face], signs
        point = np.zeros(len(face)), c, np.zeros(len(face)), np.empty(len(self.r))
        energy, piece = math.inf, min(most, 1 + int(PIECE / 2 / self.cost))
        for _ in range(0, most, piece):
            state = problem, point, energy, goal, piece
            energy, made = coordinates.gradients(self.rows, face, *state)
            self.passes += made
            if made < piece:
                break
        return point[0], energy <= goal

    def _newton(self, limits: Array, scales: Array, most: int) -> bool:
        """Step towards the minimum of the face. False if a coefficient would have crossed zero."""
        face = np.flatnonzero(self.x != 0)
        x, c, fit = self.x[face], np.empty(len(face)), np.empty(len(self.r))
        signs = np.sign(x) * (self.source.lasso.positive | (limits[face] > 0))
        coordinates.products(self.rows, face, self.source.centre(self.r), c)
        c -= self.l2 * x + limits[face] * signs
        worst = max(float(np.max(np.abs(c) / scales[face], initial=0.0)), 1.0)
        d, reached = self._solve(face, c, signs, max(FORCING, 0.1 / worst), most)
        coordinates.combine(self.rows, face, d, fit)
        self.x[face] += d
        self.r -= fit
        return reached

    def direction(self, slope: Array) -> Array:
        """`G⁻¹·slope` on the support, and zero off it."""
        face, d = np.flatnonzero(self.x != 0), np.zeros(len(slope))
        d[face] = self._solve(face, slope[face], np.zeros(len(face)), FINE / 100, 2000)[0]
        return d
