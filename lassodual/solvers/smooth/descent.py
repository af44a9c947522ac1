"""Proximal Newton steps on a working set, with a line search."""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.losses.base import Loss
from lassodual.solvers.quadratic.newton import ROUNDING
from lassodual.solvers.smooth.columns import Columns
from lassodual.solvers.smooth.conditions import remnants
from lassodual.solvers.smooth.face import FINE, Norm
from lassodual.solvers.smooth.fit import Fit, Rows
from lassodual.solvers.smooth.gram import Gram
from lassodual.solvers.smooth.hessian import DAMPING, Hessian
from lassodual.solvers.smooth.subproblem import Step, Subproblem
from lassodual.solvers.smooth.sweeps import Panels, Sweeps

# How many steps in a row may gain nothing.
IDLE = 5
# A step must gain this share of what its slope promises.
SUFFICIENT = 0.05
# A part of a step ends where this share of the slope is left, if so many trials find that.
LEVEL, TRIALS = 0.8, 40
# The damping falls after each whole step, as far as this.
LEAST_DAMPING = 2.0**-40
# Below this many entries in A, single precision saves nothing.
SINGLE_SIZE = 20_000
# Single precision holds the Hessian for curvatures with a mean in this range.
RANGE = 2.0**-30, 2.0**30
# The most columns for a Gram matrix.
GRAM_SIZE = 2500
# The most columns for a Gram matrix for each row: with constant curvatures, and otherwise.
WIDTHS = 1.5, 0.3
# The share of its error that a step may leave where the model is exact, by the model's precision.
EXACT = {np.float32: 1e-5, np.float64: 1e-12}
# A step that would end within this factor of the finest goal goes all the way, and saves another.
NEARLY = 15
# The share by which the Hessian's weights may lag at first.
LAG = 0.1
# A Gram matrix of so few columns costs less than a step. It keeps up with errors above this one.
FEW, STALE = 100, 1e-4
# Past this error a multiple of `x` is tried, if it differs from `x` by this share.
FAR, WORTHWHILE = 1.0, 0.05
# A goal above this is rough.
ROUGH = 0.01
# An objective that has fallen to this share of its value at zero is zero, to rounding.
VANISHED = 2.0**-108


@kernel
def _carry(
    x: Array, lengths: Array, kept: Indices, new: Indices, norms: Array, tasks: int
) -> tuple[Array, Array]:
    size = tasks * (len(kept) + len(new))
    carried, measured = np.zeros(size), np.empty(size)
    for j in range(size):
        row, task = j // tasks, j % tasks
        if row < len(kept):
            carried[j], measured[j] = x[kept[row] * tasks + task], lengths[kept[row] * tasks]
        else:
            measured[j] = norms[new[row - len(kept)]] + 1e-300
    return carried, measured


class Descent:
    """Holds the flat `x`, intercept first, and its `fit`. It may take `steps` more steps.

    It is `loose` while the columns seem little correlated, and `tangled` once sweeps have failed.
    """

    def __init__(self, rows: Rows, columns: Columns, l2: float) -> None:
        self.rows, self.columns, self.l2 = rows, columns, l2
        self.first = rows.tasks * columns.first
        self.x = np.zeros(self.first)
        self.lengths = np.full(self.first, math.sqrt(len(rows.y)))
        self.damping, self.steps, self.single, self.following = 1.0, 0, True, False
        zero = np.zeros(rows.y.size)
        self.fit = rows.moved(Fit(zero, zero, zero, zero), zero, 0.0, self.damping)
        self.start, self.vanished, self.last = self.fit.value, False, self.x
        self.loose = self.tangled = False
        self.H: Any = None
        self.error = self.cost = self.penalty = 0.0

    @property
    def keeps(self) -> float:
        """Unless columns join, the set is left as it is while this share of it would stay."""
        return 0.5 if type(self.H) is Panels else 0.875

    def change(self, kept: Indices, indices: Indices, norms: Array) -> None:
        """Follow `Columns.change`, where the columns of `A` have these `norms`."""
        new = self.columns.change(kept, indices)
        self.x, self.lengths = _carry(self.x, self.lengths, kept, new, norms, self.rows.tasks)
        if self.H is not None:
            self.H.change(kept)

    def switch(self, loss: Loss, l2: float, narrower: bool) -> None:
        """Go on with the same loss in other units. If it is `narrower`, the first step supposes
        that the rows with curvature keep it, and so follows the path of solutions."""
        rows, old = self.rows, self.fit
        bent, rows.loss = rows.bent(old, rows.loss) & narrower, loss
        self.following, self.damping = narrower, LEAST_DAMPING if narrower else 1.0
        new = rows.moved(old, np.zeros(len(old.z)), 0.0, self.damping)
        p, weights = np.where(bent, old.p, new.p), np.where(bent, old.weights, new.weights)
        self.fit, self.l2, self.H = new._replace(p=p, weights=weights), l2, None

    def _equip(self, norm: Norm, rough: bool) -> None:
        """Choose the form of the Hessian for the present set."""
        rows, columns, constant = self.rows, self.columns, self.rows.loss.quadratic
        size, height = columns.size, columns.height
        # A Gram matrix that the next step outdates does not pay for a rough one.
        most = min(WIDTHS[not constant] * height, 0 if rough and not constant else GRAM_SIZE)
        kind = Gram if columns.dense and size <= most and (constant or rows.tasks == 1) else Hessian
        if self.loose and constant and rows.tasks == 1 and Panels.suit(columns, norm, self.H):
            kind = Panels
        single = self.single and columns.dense and columns.design.values.size > SINGLE_SIZE
        single = single and RANGE[0] < self.fit.mass / len(rows.s) < RANGE[1]
        dtype = np.float32 if single else np.float64
        if type(self.H) is not kind or self.H.dtype is not dtype:
            self.H = kind(columns, rows.tasks, self.l2, rows.coupled, dtype)
            self.inner = (Sweeps if kind is Panels else Subproblem)(self.H)
        self.inner.start(norm)

    def _ridge(self, x: Array) -> float:
        return self.l2 * float(x[self.first :] @ x[self.first :]) / 2 if self.l2 else 0.0

    def _penalty(self, norm: Norm, x: Array) -> float:
        return norm.value(x) + self._ridge(x)

    def minimise(self, norm: Norm, goal: float, c: Array | None) -> None:
        """Step until no condition fails by more than `goal` of its limit, or nothing is gained.

        `c` is the loss's correlations, if they are known. A rough goal gets one whole step.
        """
        self._equip(norm, goal > ROUGH)
        self._iterate(norm, goal, c)
        if goal > FINE or self.H.grown or not len(self.x):
            return
        # At a tie, what is left of a coefficient is the error of the steps. So try without it.
        d, found = remnants(self.x, self.H.diagonal, norm.limits)
        if found:
            change = self.columns.fit(d, self.rows.tasks)
            self.x, self.fit = self.x + d, self.rows.moved(self.fit, change, 1.0, self.damping)
            self.inner.settled = True
            self._iterate(norm, goal, None)

    def _iterate(self, norm: Norm, goal: float, c: Array | None) -> None:
        rows, columns, constant = self.rows, self.columns, self.rows.loss.quadratic
        self.penalty, least, idle, error = self._penalty(norm, self.x), math.inf, 0, math.inf
        lag, behind, last = LAG, LAG, False
        while columns.size:
            fit, x = self.fit, self.x
            c = columns.correlate(fit.p, rows.tasks, last) if c is None else c
            before, measures = error, (norm.limits, self.lengths, fit.length)
            scales, error = norm.examine(norm.parts, x, c, self.first, self.l2, *measures)
            self.error = error
            least, idle = (error, 0) if error < least / 2 else (least, idle + 1)
            self.vanished = fit.value + self.penalty <= VANISHED * self.start
            if error <= goal or self.vanished or idle > IDLE or not self.steps:
                return
            self.steps -= 1
            if error > before / 10:
                lag /= 3
            if error > before / 2 and self.H.dtype is np.float32 and not self._agrees():
                self.single = False
                self._equip(norm, False)
            fresh = columns.size <= FEW and goal < STALE < error
            behind = min(lag, error if fresh else behind)
            self.H.update(rows.s if constant else fit.weights, behind if fresh else lag)
            self.cost = self.H.cost
            share = EXACT[self.H.dtype] if constant else min(0.1, max(error, behind / 20, 1e-5))
            if self.following:
                share, self.inner.settled, self.following = 0.0, True, False
            last = goal <= FINE and share * error < NEARLY * FINE
            aim = goal / 3 if last else max(goal / 3, share * error)
            step = self.inner.minimise(x, c, scales, error, aim)
            self.last, total, c = step.d, fit.value + self.penalty, None
            self._search(norm, step, self.inner.change(step))
            whole = self.x is step.x
            self.loose = self.inner.loose and not self.tangled
            if type(self.H) is Panels and not self.loose:
                self.tangled, whole = True, False
                self._equip(norm, False)
            if whole and error > FAR and self.loose and rows.loss.degree is None:
                self._stretch()
            if whole and goal > (FINE if constant else ROUGH):
                return
            if self.fit.value + self.penalty < total - 16 * fit.rounding - 1e-13 * total:
                idle = 0

    def _stretch(self) -> None:
        """Where `z` has no units, the curvature falls as it grows, and Newton's steps fall short.
        A multiple of `x` makes up for that with one look at the loss, and keeps the face."""
        fit, x = self.fit, self.x
        ridge = self._ridge(x)
        slope = fit.p @ fit.z - self.penalty - ridge
        share = float(slope / ((fit.weights * fit.z) @ fit.z + 2 * ridge))
        if abs(share) > WORTHWHILE and share > -1:
            trial = self.rows.moved(fit, fit.z, share, self.damping)
            penalty = (1 + share) * (self.penalty + share * ridge)
            if trial.value + penalty < fit.value + self.penalty:
                self.x, self.fit, self.penalty = (1 + share) * x, trial, penalty

    def _agrees(self) -> bool:
        """Whether the curvature along the last step stood clear of single precision's rounding."""
        if self.H.grown:
            return True
        d = self.last
        return bool(d @ self.H(d) > 16 * DAMPING[np.float32] * (d @ (self.H.diagonal * d)))

    def _search(self, norm: Norm, step: Step, change: Array) -> None:
        """Take the whole step, or a part where the objective is lower and nearly level.

        That stops inside a narrow zone of curvature, and not short of it.
        """
        start, fit, x, share, low, high = self.x, self.fit, step.x, 1.0, 0.0, 1.0
        new, hidden, before = self._penalty(norm, x), 64 * ROUNDING * self.penalty, self.penalty
        chord = new - before
        former, damping = self.damping, max(self.damping / 8, LEAST_DAMPING)
        for _ in range(TRIALS):
            trial = self.rows.moved(fit, change, share, damping)
            gain, slope = trial.value - fit.value + new - before, min(chord - trial.was, 0.0)
            lower = gain <= SUFFICIENT * share * slope + fit.rounding + hidden
            if lower:
                self.x, self.fit, self.damping, self.penalty = x, trial, damping, new
                if share == 1 and gain < -fit.rounding - hidden:
                    break
                rise = chord - trial.now
                if (rise if share == 1 else abs(rise)) <= -LEVEL * slope + hidden:
                    break
            low, high = (share, high) if lower and rise < 0 else (low, share)
            # Until there is a bracket, try the minimum of the parabola through what is known.
            best = 0.5 if lower else -slope * share / (2 * (gain - share * slope) or math.inf)
            share = (low + high) / 2 if low else share * (min(best, 0.5) if best > 0.1 else 0.1)
            damping = min(former / share, 1.0)
            new = self._penalty(norm, x := start + share * step.d)
