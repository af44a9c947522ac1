"""Solve on a working set of the penalty's blocks, and let those that break their limits join it."""

import math
from typing import Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.solvers.point import Point
from lassodual.solvers.quadratic.newton import ROUNDING
from lassodual.solvers.smooth.blocks import Blocks
from lassodual.solvers.smooth.clusters import Clusters
from lassodual.solvers.smooth.columns import Columns
from lassodual.solvers.smooth.descent import FINE, Descent
from lassodual.solvers.smooth.face import Norm
from lassodual.solvers.smooth.fit import Rows
from lassodual.solvers.smooth.hessian import RANGE
from lassodual.structure import Regression

# A bound on passes over A, so that rounding cannot cause an endless loop.
ROUNDS = 200
# A round lowers the penalty to no less than this share of the level of the worst violator, so that
# the support follows the path and is not replaced wholesale.
STRIDE = 0.3
# A rough answer may break a condition by this share of what the worst violator did.
ROUGH = 0.2
# The fewest columns that may join in a round, and the share of the support that may.
FEWEST, GROWTH = 50, 1.0


def _unit(size: float) -> float:
    """A power of two near `size`."""
    return math.ldexp(0.5, math.frexp(size)[1]) if 0 < size < math.inf else 1.0


class SmoothSolver:
    """Works in units where the columns, the weights and `y` are near 1. Powers of two are exact."""

    def __init__(self, regression: Regression) -> None:
        self.regression, self.penalty = regression, regression.penalty
        design, loss, y = regression.design, regression.loss, regression.y.value
        self.tasks = tasks = math.prod(y.shape[1:])
        s = np.ravel(regression.row_weights) * np.ones(len(y))
        self.rows = None if s.all() else s.nonzero()[0]
        if self.rows is not None:
            y, s = y[self.rows], s[self.rows]
        norms = design.safe_norms()
        column_unit, row_unit = _unit(norms.max() / math.sqrt(len(y))), _unit(s.max())
        self.z_unit = _unit(np.abs(y).max()) if loss.degree else 1.0
        degree = 2 if loss.euclidean else loss.degree or 1
        self.x_unit, self.p_unit = self.z_unit / column_unit, row_unit * self.z_unit ** (degree - 1)
        self.c_unit, self.norms = self.p_unit * column_unit, norms / column_unit
        self.shares = s / s.sum() if regression.intercept else None
        rows = Rows(loss.in_units(self.z_unit), y / self.z_unit, (s / row_unit).repeat(tasks))
        self.columns = Columns(design, self.rows, 1 / column_unit, self.shares)
        l2 = regression.l2.value * self.x_unit / self.c_unit
        self.descent = Descent(rows, self.columns, l2, self.penalty.entrywise)
        self.descent.single = bool(((self.norms > RANGE[0] ** 0.5) | (self.norms == 0)).all())
        self.members = np.empty(0, np.intp)
        self.blocks, self.lengths = self.penalty.blocks, self.norms + 1e-300
        if self.grouped:
            self.lengths = np.sqrt(self.blocks.sums(self.norms**2) / self.blocks.sizes) + 1e-300

    @property
    def grouped(self) -> bool:
        return self.penalty.block == "group"

    def solve(self, alpha: float) -> Point:
        with np.errstate(all="ignore"):
            return self._solve(alpha / self.c_unit)

    def _solve(self, alpha: float) -> Point:
        self.descent.steps, solved, level = 0, False, math.inf
        for _ in range(ROUNDS):
            p, count = self._dual_point(solved), 0
            if len(self.members) < self.penalty.count:
                c = self.regression.design.correlate(p) / self.c_unit
                count, worst, scores = self._violators(c, alpha)
            if solved and not count:
                break
            level, goal = alpha, FINE
            if count:
                tall = len(p) > 3 * len(self.norms)
                level = alpha if tall or not alpha else max(alpha, STRIDE * worst)
                self._recruit(scores(level), count)
                outside = len(self.members) < self.penalty.count
                if outside and (level > alpha or 30 * count > len(self.members)):
                    goal = max(FINE, ROUGH * min(1.0, worst / level - 1)) if level else 1e-3
            self.descent.minimise(self._norm(level), goal)
            solved = level == alpha and goal == FINE
        return self._point(p)

    def _dual_point(self, solved: bool) -> Array:
        """`p` in the user's units, as it would be with the best intercept."""
        rows, fit = self.descent.rows, self.descent.fit
        p = fit.p.reshape(len(rows.y), -1)
        if self.shares is not None and not (solved and rows.coupled):
            # Moving along the curvatures keeps a solution's `p` in the conjugate's domain.
            shares = fit.weights.reshape(p.shape) if solved else self.shares[:, None]
            p = p - shares * (p.sum(axis=0) / shares.sum(axis=0))
        p = (p * self.p_unit).reshape(rows.y.shape)
        if self.rows is None:
            return p
        full = np.zeros(self.regression.y.value.shape)
        full[self.rows] = p
        return full

    def _violators(self, c: Array, alpha: float) -> tuple[int, float, Any]:
        """How many blocks outside the set break their limits, and the level at which none would.

        Also scores each block at any level, by its excess per unit of length.
        """
        penalty, p = self.penalty, self.descent.fit.p
        sizes = penalty.sizes(c) - (4 * ROUNDING * math.sqrt(p @ p)) * self.lengths
        if not penalty.separable:
            return self._sorted_violators(c, sizes, alpha)
        broken = sizes > (alpha * (1 + FINE)) * penalty.factors
        broken[self.members] = False
        which = broken.nonzero()[0]
        factors = penalty.factors[which]
        worst = float((sizes[which] / factors).max(where=factors > 0, initial=alpha))

        def scores(level: float) -> Array:
            excess = (sizes - level * penalty.factors) / self.lengths
            return excess

        return len(which), worst, scores

    def _sorted_violators(self, c: Array, sizes: Array, alpha: float) -> tuple[int, float, Any]:
        """The zero coefficients share the end of the sequence, in the order of their sizes."""
        x = self.descent.x[self.descent.first :].reshape(-1, self.tasks)
        pulls = (np.maximum(c, 0.0) if self.penalty.positive else np.abs(c)).reshape(-1, self.tasks)
        pulls[self.members] *= x == 0
        sequence = self.sequence[np.count_nonzero(x) :]
        falling = np.sort(pulls, axis=None)[::-1][: len(sequence)]
        totals, limits = falling.cumsum(), sequence.cumsum()
        excess = totals - alpha * limits
        last = excess.argmax()
        broken = (pulls.max(axis=1) >= falling[last]) & (sizes > 0)
        broken &= excess[last] > FINE * alpha * self.sequence[0]
        broken[self.members] = False
        worst = float((totals / limits).max(where=limits > 0, initial=alpha))
        return int(broken.sum()), worst, lambda level: sizes.copy()

    @property
    def sequence(self) -> Array:
        return self.penalty.sequence.value

    def _recruit(self, scores: Array, count: int) -> None:
        """Admit the best-scoring blocks, in place of members that are zero and score less."""
        members, blocks, first = self.members, self.blocks, self.columns.first
        sizes = blocks.sizes[members]
        active = self.descent.x[self.descent.first :] != 0
        if len(active) > len(members):
            active = np.logical_or.reduceat(active, self.tasks * (sizes.cumsum() - sizes))
        support, outside = np.count_nonzero(active), len(scores) - len(members)
        fewest = max(FEWEST, math.sqrt(2 * len(self.norms))) * math.sqrt(
            len(scores) / len(self.norms)
        )
        wanted = int(min(max(fewest, GROWTH * support), 2 * count + 4 + support // 8, outside))
        inside, scores[members] = scores[members], -math.inf
        new = np.sort(scores.argpartition(len(scores) - wanted)[len(scores) - wanted :])
        stay = active | (inside >= scores[new].min()) | (outside < 2 * wanted)
        self.members = np.concatenate((members[stay], new))
        if self.grouped:
            stay, sizes = stay.repeat(sizes), blocks.sizes[new]
            shifts = (blocks.starts[new] - sizes.cumsum() + sizes).repeat(sizes)
            new = blocks.order[np.arange(len(shifts)) + shifts]
        kept = np.concatenate((np.arange(first), first + stay.nonzero()[0]))
        self.descent.change(kept, new, self.norms[new] + 1e-300)

    def _norm(self, level: float) -> Norm:
        penalty, first, size = self.penalty, self.descent.first, len(self.descent.x)
        if not penalty.separable and level:
            return Clusters(level * self.sequence[: size - first], first, penalty.positive)
        limits = level * penalty.factors[self.members]
        sizes = self.blocks.sizes[self.members] * self.tasks
        if penalty.entrywise or not level:
            limits, sizes = limits.repeat(sizes), np.ones(size - first, np.intp)
        return Blocks(
            np.concatenate((np.ones(first, np.intp), sizes)),
            np.concatenate((np.zeros(first), limits)),
            first if penalty.positive else size,
        )

    def _point(self, p: Array) -> Point:
        columns, shape = self.columns, self.regression.x_shape
        values, x = self.descent.x.reshape(-1, *shape[1:]), np.zeros(shape)
        x[columns.indices] = values[columns.first :] * self.x_unit + 0.0
        b = np.zeros(shape[1:])
        if columns.first:
            b = (values[0] - columns.means @ values) * self.z_unit
            b = b - b.mean() if self.descent.rows.coupled else b
        return Point(x, b if len(shape) > 1 else float(b), p)
