"""Fit α and `l2` to the optimality conditions, in floats. A fit is a proposal, and proves nothing.

At a solution, `Aᵀp − l2·x` lies in `α·∂penalty(x)` for some `p` in `−∂loss(z)`. On the support of
`x` these are equations, linear in α and `l2`. Off it they are inequalities.
"""

import copy
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from lassodual.conventions.scales import by_row
from lassodual.data.inputs import Array, Indices
from lassodual.structure import Regression
from lassodual.verbs.identify.variants import Variant
from lassodual.verbs.solve.points import best_shift

# Interior-point solvers leave no zeros. A coefficient that moves the fit this many times less than
# the largest does counts as zero, and sizes that differ by this share count as tied.
NEGLIGIBLE = 1e-5
# The loss has a kink at `z` if its slope jumps within this share of the fit's size.
KINK = 1e-7
# Answers are seldom right to more than eight digits, so smaller misfits are all alike.
FLOOR = 1e-16
# At kinks the misfit is piecewise quadratic, and this many Gauss–Newton steps find its least.
NEWTON_STEPS = 8
# The share of the support that may have entered between two neighbours on a path.
TRIMMED = 0.4
BOTH = np.eye(2)


class Fit(NamedTuple):
    """`misfit` sums the squared cosines between `p` and the columns, beyond what is allowed."""

    alpha: float
    l2: float
    misfit: float


def _subdifferential(
    problem: Regression, z: Array, centred: bool
) -> tuple[Array, Indices, Array, float]:
    """A dual point, the entries that lie at kinks, how far those may move, and the size of `p`."""
    step = KINK * np.abs(z).max()
    p, above, below = (problem.dual_point(z + shift) for shift in (0.0, step, -step))
    jump = below - above
    # Centred columns do not see the mean of `p`, so it must not make their misfit look small.
    size = float(np.linalg.norm(p - centred * p.mean(axis=0)) + np.linalg.norm(jump))
    if problem.loss.smooth:
        return p, np.arange(0), np.zeros(0), size
    # Where there is a slope, it changes four times as much over four times the step.
    wider = problem.dual_point(z - 4 * step) - problem.dual_point(z + 4 * step)
    kinks = (jump > wider / 2) & (jump > NEGLIGIBLE * np.abs(p).max())
    return np.where(kinks, (above + below) / 2, p), np.flatnonzero(kinks), jump[kinks] / 2, size


class Conditions:
    """The conditions of one variant. Vectors over the coefficients are flattened by row.

    The loss's slope is taken at `z`, which is by default the answer's fit.
    """

    def __init__(self, variant: Variant, z: Array | None = None) -> None:
        self.variant, self.penalty, x = variant, variant.penalty, variant.point.x
        self._measure_columns()
        z = variant.fit + variant.b if z is None else z
        p, self.kinks, self.room, self.size = _subdifferential(
            variant.problem, z, self.centres is not None
        )
        self.x = self._without_noise(x)
        self.ridge = by_row(variant.ridge_factors, x) * x
        self.off = np.flatnonzero(self.x == 0)
        face = self._face()
        self.effects = face @ np.ravel(self.x * np.square(self.lengths))
        # With as many unknowns as rows, any answer fits some rows exactly.
        self.count = min(face.shape[0], p.size - p[0].size * variant.problem.intercept)
        slope = self.penalty.norm.subgradient(self.x).reshape(x.shape, order="F")
        # Each of these is a linear form in (1, α, l2).
        v, sums = self._correlate(p)
        zeros = np.zeros_like(v)
        self.v = np.stack([v, zeros, zeros], axis=-1)
        terms = np.stack([v, -np.nan_to_num(slope), -self.ridge], axis=-1).reshape(-1, 3)
        self.equations = np.vstack([face @ terms, np.outer(sums, [1, 0, 0])])
        self.moves = np.zeros((0, 3))
        if self.kinks.size and len(self.equations):
            self._use_kinks(face, p.shape, self.kinks)

    @property
    def at_vertex(self) -> bool:
        """Whether `p` at the kinks can meet every equation, so that only inequalities test α."""
        return 0 < len(self.equations) <= len(self.kinks)

    @cached_property
    def first_step(self) -> float:
        """The misfit of `x` as a proximal gradient step from zero, whose length is `1/l2`."""
        problem, z = self.variant.problem, np.zeros_like(self.variant.fit)
        start = z + best_shift(problem, z) if problem.intercept else z
        return Conditions(self.variant, start).fit(np.zeros(2), BOTH).misfit

    def trimmed(self) -> "Conditions":
        """Only the equations of the larger coefficients: those hold on a chord of the path too."""
        other = copy.copy(self)
        if len(self.effects) and not len(self.moves):
            small = np.flatnonzero(self.effects < np.quantile(self.effects, TRIMMED))
            other.equations, other.off = np.delete(self.equations, small, axis=0), self.off[:0]
        return other

    def _measure_columns(self) -> None:
        """Beside a free intercept the columns are centred, which sets its equation apart."""
        variant, matrix = self.variant, self.variant.problem.design
        self.centres = variant.columns.means if variant.problem.intercept else variant.centres
        self.root = math.sqrt(matrix.shape[0])
        # A penalised intercept also takes up the means, so its misfit is measured alike.
        whole = self.centres is None and not variant.height
        lengths = matrix.norms if whole else variant.columns.deviations * self.root
        self.scales = np.ones(len(lengths)) if variant.scales is None else variant.scales
        lengths = np.append(
            lengths / self.scales, [variant.height * self.root] if variant.height else []
        )
        self.lengths = by_row(lengths, variant.x) * np.ones(self.penalty.shape)

    def _correlate(self, p: Array) -> tuple[Array, Array]:
        """`Aᵀp` for the variant's columns, and what must be zero for a free intercept."""
        variant, sums = self.variant, p.sum(axis=0)
        v = variant.problem.design.correlate(p)
        v = (v if self.centres is None else v - by_row(self.centres, v) * sums) / by_row(
            self.scales, v
        )
        if variant.height:
            v = np.concatenate([v, [variant.height * sums]])
        return v, np.ravel(sums / self.root if variant.problem.intercept else [])

    def _without_noise(self, x: Array) -> Array:
        effects, penalty = np.abs(x) * self.lengths, self.penalty
        if penalty.separable and not penalty.entrywise:
            blocks = penalty.blocks.sums(effects.reshape(len(x), -1).sum(axis=1))
            effects = by_row(penalty.by_column(blocks), x)
        return np.where(effects > NEGLIGIBLE * effects.max(), x, 0.0)

    def _face(self) -> sparse.csr_array:
        """A row for each direction in which the penalty has a derivative at `x`."""
        x, lengths = self.x.ravel(), self.lengths.ravel()
        support = np.flatnonzero(x)
        rows = np.arange(len(support))
        if not self.penalty.separable:
            # Coefficients of one size can only move together.
            support = support[np.argsort(np.abs(x[support]))]
            sizes = np.abs(x[support])
            rows = np.cumsum(np.diff(sizes, prepend=0.0) > NEGLIGIBLE * sizes) - 1
        joint = np.sqrt(np.bincount(rows, np.square(lengths[support])))
        entries = np.sign(x[support]) / joint[rows]
        return sparse.csr_array((entries, (rows, support)), shape=(len(joint), len(x)))

    def _use_kinks(self, face: sparse.csr_array, shape: tuple[int, ...], kinks: Indices) -> None:
        """Move `p` at the kinks, as little as meets the equations best."""
        variant, tasks = self.variant, math.prod(shape[1:])
        rows, task = np.divmod(kinks, tasks)
        columns, column_task = np.divmod(face.indices, tasks)
        inside = np.minimum(columns, len(variant.x) - 1)
        used = variant.problem.design.take(inside).dense()[rows]
        centres = np.zeros(len(variant.x)) if self.centres is None else self.centres
        entries = (used - centres[inside]) / self.scales[inside]
        entries = np.where(columns < len(variant.x), entries, variant.height or 0.0)
        effects = face[:, face.indices] @ (entries * (task[:, None] == column_task)).T
        if variant.problem.intercept:
            effects = np.vstack([effects, (np.arange(tasks)[:, None] == task) / self.root])
        self.start = self.equations
        self.moves = -np.linalg.lstsq(effects * self.room, self.equations)[0] * self.room[:, None]
        self.equations = self.equations + effects @ self.moves
        for term, move in enumerate(self.moves.T):
            p = np.bincount(kinks, move, math.prod(shape)).astype(float).reshape(shape)
            self.v[..., term] += self._correlate(p)[0]

    def _beyond_limits(self, pull: Array, alpha: float) -> Array:
        """How far the zeros' correlations are beyond their limits: a short proximal step shows."""
        smallest = np.abs(self.x[self.x != 0]).min(initial=1.0)
        step = NEGLIGIBLE * smallest / (np.abs(pull).max() + alpha or 1.0)
        moved = self.penalty.prox(self.x + step * pull, step * alpha) / step
        # An infinite weight at α = 0 gives NaN, and has no limit to break.
        return np.nan_to_num(moved / self.lengths).ravel()[self.off]

    def residual(self, strengths: Array) -> Array:
        form = np.array([1.0, *strengths])
        parts = [self.equations @ form]
        if self.off.size:
            parts.append(self._beyond_limits(self.v @ form - form[2] * self.ridge, form[1]))
        if len(self.moves):
            moves = self.moves @ form
            parts.append(moves - moves.clip(-self.room, self.room))
        return np.concatenate(parts) / (self.size or 1.0)

    def _fit_at(self, strengths: Array) -> Fit:
        misfit = float(np.square(self.residual(strengths)).sum())
        return Fit(
            float(strengths[0]),
            float(strengths[1]),
            misfit + FLOOR if misfit < math.inf else math.inf,
        )

    def fit(self, base: Array, directions: Array = BOTH[:0]) -> Fit:
        """The best `(α, l2) = base + t·directions`, for `t ≥ 0`."""
        equations = self.start if len(self.moves) else self.equations
        if not (np.isfinite(equations).all() and np.isfinite([*base, self.size]).all()):
            return Fit(0.0, 0.0, math.inf)
        if not (len(directions) and len(equations)):
            return self._fit_at(base)
        slopes = -equations[:, 1:] @ directions.T
        units = 1 / np.where((sizes := np.abs(slopes).max(axis=0)) > 0, sizes, math.inf)
        t = units * nnls(slopes * units, equations @ np.array([1.0, *base]))[0]
        best = self._fit_at(base + t @ directions)
        for _ in range(NEWTON_STEPS if len(self.moves) else 0):
            steps, here = 1e-6 * (t + units * self.size), self.residual(base + t @ directions)
            nearby = (self.residual(base + (t + step) @ directions) for step in np.diag(steps))
            jacobian = np.column_stack([there - here for there in nearby])
            if best.misfit <= 2 * FLOOR or not np.isfinite(jacobian).all():
                break
            t = np.maximum(t - steps * np.linalg.lstsq(jacobian, here)[0], 0.0)
            found = self._fit_at(base + t @ directions)
            if math.isclose(found.misfit, best.misfit, rel_tol=1e-3):
                break
            best = min(best, found, key=lambda fit: fit.misfit)
        return best
