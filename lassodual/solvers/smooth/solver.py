"""Solve on a working set of the penalty's blocks, and let those that break their limits join it."""

import math

import numpy as np

from lassodual.arithmetic.floats import binary_unit
from lassodual.data.inputs import Array
from lassodual.solvers.point import Point
from lassodual.solvers.smooth.columns import Columns, products
from lassodual.solvers.smooth.descent import Descent
from lassodual.solvers.smooth.face import FINE
from lassodual.solvers.smooth.fit import Rows
from lassodual.solvers.smooth.selection import Selection
from lassodual.structure import Regression

# A bound on passes over A, so that rounding cannot cause an endless loop.
ROUNDS = 200
# The most Newton steps for one penalty, and how many are tried before the loss is widened.
STEPS, PATIENCE = 400, 80
# The loss is widened by this factor at a time, at most so often.
WIDER, WIDENINGS = 8.0, 20
# A round lowers the penalty to no less than this share of the level of the worst violator, so that
# the support follows the path and is not replaced wholesale. That matters as the support nears the
# number of rows, so below 1/FILL of them the strides are longer. Past half of them, a round
# also keeps this share of the last level.
STRIDE, FILL = 0.35, 4.0
# A rough answer may break a condition by this share of what the worst violator did.
ROUGH = 0.4
# An answer with this error nearly always tells which blocks must still join. Going on from there
# costs about COSTLY products with the Hessian, the second number for columns that are little
# correlated. A round costs ROUND multiplications beside its pass.
TELLING, COSTLY, ROUND = 1e-2, (30, 2), 2e6
# Once the loss is under this share of the penalty, the fit nearly interpolates. Gradient steps then
# crawl, but the path is nearly straight. So each level is solved to the error SETTLED, and a Newton
# step on its face leads to the next.
STRAIGHT, SETTLED = 0.15, 0.05
# A violator with under this share of the worst one's excess seldom outlasts the fit of the others.
SLIGHT = 0.04
# Past this many entries in `A`, the threads of BLAS may beat our own pass.
THREADED = 2e6
# Single precision holds the Hessian of columns with lengths in this range.
LENGTHS = 2.0**-24, 2.0**36


class SmoothSolver:
    """Works in units where the weights and `y` are near 1. Powers of two are exact."""

    def __init__(self, regression: Regression) -> None:
        self.regression = regression
        design, loss, y = regression.design, regression.loss, regression.y.value
        tasks = math.prod(y.shape[1:])
        row_unit = binary_unit(regression.row_weights)
        s = np.full(len(y), np.ravel(regression.row_weights / row_unit))
        self.rows = None if regression.sample_weight is None or s.all() else s.nonzero()[0]
        if self.rows is not None:
            y, s = y[self.rows], s[self.rows]
        self.z_unit = binary_unit(y) if loss.degree else 1.0
        degree = 2 if loss.euclidean else loss.degree or 1
        self.p_unit = row_unit * self.z_unit ** (degree - 1) or 1.0
        self.shares = s / s.sum() if regression.intercept else None
        s, norms = s.repeat(tasks) if tasks > 1 else s, design.safe_norms()
        rows = Rows(loss.in_units(self.z_unit), y / self.z_unit, s)
        self.columns = Columns(design, self.rows, self.shares, self.p_unit)
        self.descent = Descent(rows, self.columns, regression.l2.value * self.z_unit / self.p_unit)
        least = norms.min() or norms.min(where=norms > 0, initial=1.0)
        self.descent.single = LENGTHS[0] < least and norms.max() < LENGTHS[1]
        self.selection = Selection(regression.penalty, norms, self.descent)

    def solve(self, alpha: float) -> Point:
        descent, alpha = self.descent, alpha / self.p_unit
        with np.errstate(all="ignore"):
            p = self._rounds(alpha, FINE, PATIENCE, False)
            if not descent.steps or (descent.error > TELLING and not descent.vanished):
                p = self._rounds(alpha, FINE, STEPS, self._narrow(alpha))
            return self._point(p)

    def _narrow(self, alpha: float) -> bool:
        """Newton's steps cannot find a curved zone far narrower than the residuals, as Huber's may
        be. So widen it until most rows are in it, and follow the solutions as it narrows.

        Returns whether there was any such zone.
        """
        descent, loss, l2 = self.descent, self.descent.rows.loss, self.descent.l2
        widths: list[float] = []
        for power in range(WIDENINGS):
            if descent.rows.bent(descent.fit, loss.in_units(WIDER**-power)).mean() >= 0.9:
                widths = [WIDER**each for each in range(power, 0, -1)]
                break
        for width in widths:
            descent.switch(loss.in_units(1 / width), l2 * width, width < widths[0])
            self._rounds(alpha * width, TELLING**2, PATIENCE, width < widths[0])
        if widths:
            descent.switch(loss, l2, True)
        return bool(widths)

    def _rounds(self, alpha: float, finest: float, steps: int, near: bool) -> Array:
        """Solve to the error `finest` in so many steps, from an `x` that may be `near`, for `p`."""
        descent, selection = self.descent, self.selection
        descent.steps, descent.vanished, goal, level = steps, False, 1.0, math.inf
        if near:
            descent.minimise(selection.norm(level := alpha), goal := finest, None)
        for _ in range(ROUNDS):
            solved = level == alpha and goal == finest
            p, c, count, worst = self._dual_point(solved or not descent.steps), None, 0, alpha
            straight = alpha < level < math.inf and descent.fit.value < STRAIGHT * descent.penalty
            if selection.outside and descent.steps and not descent.vanished:
                c = self._correlate(p, solved)
                count, worst = selection.violators(c, self.p_unit, level if straight else alpha)
            if (solved and not count) or not descent.steps or descent.vanished:
                break
            if not straight:
                level = self._next_level(alpha, level, worst)
            if c is not None:
                selection.recruit(count, level, worst)
            if straight:
                if goal <= SETTLED and 10 * count <= selection.support:
                    level, descent.following = max(alpha, STRIDE * level), True
                goal = SETTLED
            elif level == alpha and self._may_finish():
                goal = finest
            elif selection.outside and (level > alpha or 10 * count > selection.support):
                goal = max(finest, ROUGH * min(1.0, worst / level - 1)) if level else ROUGH
            else:
                goal = TELLING if goal > TELLING and self._worth_a_pass() else finest
            descent.minimise(selection.norm(level), goal, None if solved else self._inside(c))
        return p

    def _next_level(self, alpha: float, level: float, worst: float) -> float:
        """The penalty for the next round. If it could rise again, the rounds might cycle."""
        rows, cols = self.regression.design.shape
        if rows > 3 * cols or not alpha:
            return alpha
        width = self.selection.width
        floor = STRIDE * level if level < math.inf and 2 * width > rows else 0.0
        return max(alpha, floor, min(level, STRIDE * min(1.0, FILL * (width + 20) / rows) * worst))

    def _may_finish(self) -> bool:
        """Whether hardly a violator is left out, and two exact steps cost less than a pass."""
        descent, cols = self.descent, self.regression.design.shape[1]
        cheap = descent.rows.loss.quadratic and 2 * descent.columns.size < cols
        return cheap and self.selection.unmet <= SLIGHT and not self._worth_a_pass()

    def _worth_a_pass(self) -> bool:
        """Whether an early pass over `A` is cheap beside the work that it may save."""
        cost = self.regression.design.values.size * self.descent.rows.tasks + ROUND
        saved = COSTLY[self.descent.loose] * self.descent.cost
        return bool(self.selection.outside and saved > cost)

    def _correlate(self, p: Array, last: bool) -> Array:
        """`Aᵀp`. The design keeps the last one, for the proof."""
        design = self.regression.design
        if not (last or len(self.selection.members) or p.ndim > 1):
            return design.estimate_first(p)
        if last or design.sparse or (p.ndim == 1 and design.values.size > THREADED):
            return design.correlate(p)
        flat = products(design.values.T, np.arange(design.shape[1]), p.ravel())
        return np.asarray(flat.reshape(-1, *p.shape[1:]))

    def _inside(self, c: Array | None) -> Array | None:
        """The block's correlations, from those of `A` with a `p` that was centred as it is."""
        columns, descent = self.columns, self.descent
        # A constant column is centred to zeros, and rounding in its correlation would drive it off.
        if c is None or not columns.dense or (columns.first and not columns.source[:, 0].all()):
            return None
        inside = c[columns.indices].ravel() / self.p_unit
        if columns.first:
            return np.concatenate((descent.fit.p.reshape(-1, descent.first).sum(axis=0), inside))
        return inside

    def _dual_point(self, solved: bool) -> Array:
        """`p` in the user's units, as it would be with the best intercept."""
        rows, fit = self.descent.rows, self.descent.fit
        p = fit.p.reshape(rows.y.shape)
        if self.shares is not None and not (solved and rows.coupled):
            # Moving along the curvatures keeps a solution's `p` in the conjugate's domain.
            shares = (fit.weights if solved else rows.s).reshape(p.shape)
            p = p - shares * (p.sum(axis=0) / shares.sum(axis=0))
        p = p * self.p_unit
        if self.rows is None:
            return p
        full = np.zeros(self.regression.y.value.shape)
        full[self.rows] = p
        return full

    def _point(self, p: Array) -> Point:
        columns, shape = self.columns, self.regression.x_shape
        values, x = self.descent.x.reshape(-1, *shape[1:]), np.zeros(shape)
        x[columns.indices] = values[columns.first :] * self.z_unit + 0.0
        b = np.zeros(shape[1:])
        if columns.first:
            b = (values[0] - columns.means @ values) * self.z_unit
            b = b - b.mean() if self.descent.rows.coupled else b
        return Point(x, b if len(shape) > 1 else float(b), p)
