"""Proximal Newton steps on a working set, with a line search."""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.quadratic.newton import ROUNDING
from lassodual.solvers.smooth.columns import Columns
from lassodual.solvers.smooth.face import Norm
from lassodual.solvers.smooth.fit import Rows
from lassodual.solvers.smooth.hessian import RANGE, Gram, Product
from lassodual.solvers.smooth.signs import ActiveSet
from lassodual.solvers.smooth.subproblem import Step, Subproblem

# The share of its limit to which each optimality condition is met in the end.
FINE = 2e-11
# The most steps for one penalty, and how many in a row may gain nothing.
STEPS, IDLE = 600, 5
# A step must gain this share of what its slope promises.
SUFFICIENT = 0.05
# Below this many entries in the block, single precision saves nothing.
SINGLE_SIZE = 10_000
# The most columns for a Gram matrix, and the most where the curvatures keep changing.
GRAM_SIZE, CHANGING_SIZE = 2500, 300
# The share by which the Hessian's weights may lag at first.
LAG = 0.3
# An objective that has fallen to this share of its value at zero is zero, to rounding.
VANISHED = 2.0**-120


@kernel
def _scales(limits: Array, lengths: Array, size: float) -> Array:
    """What an error in each correlation is measured against, for a `p` of length `size`.

    A free column is held as tightly as the tightest other, since meeting its equality moves them.
    """
    tightest, scales = size / 64, np.empty(len(limits))
    for j in range(len(limits)):
        if limits[j]:
            tightest = min(tightest, limits[j] / lengths[j])
    for j in range(len(limits)):
        scales[j] = (limits[j] or tightest * lengths[j]) + ROUNDING / FINE * size * lengths[j]
        scales[j] += 1e-290
    return scales


class Descent:
    """Holds the flat `x`, intercept first, and its `fit`."""

    def __init__(self, rows: Rows, columns: Columns, l2: float, entrywise: bool) -> None:
        self.rows, self.columns, self.l2, self.entrywise = rows, columns, l2, entrywise
        self.first = rows.tasks * columns.first
        self.x = np.zeros(self.first)
        self.lengths = np.full(self.first, math.sqrt(len(rows.y)))
        self.damping, self.steps, self.single = 1.0, 0, True
        self.fit = rows.at(np.zeros(rows.y.size), np.zeros(rows.y.size), self.damping)
        self.start = self.fit.value
        self.H: Any = None

    def change(self, kept: Indices, new: Indices, lengths: Array) -> None:
        """Keep those rows of the block, and add `new` columns of these lengths."""
        tasks = self.rows.tasks
        self.columns.change(kept, new)
        self.x, self.lengths = (
            np.concatenate((old.reshape(-1, tasks)[kept].ravel(), added.repeat(tasks)))
            for old, added in ((self.x, 0 * lengths), (self.lengths, lengths))
        )
        if self.H is not None:
            self.H.change(kept)

    def _equip(self) -> None:
        """Choose the form of the Hessian for the present set, and what minimises its model."""
        rows, columns = self.rows, self.columns
        size, height = columns.block.shape
        exact = self.entrywise and rows.tasks == 1
        if exact or rows.loss.quadratic:
            gram = size <= min(2 * height + 100 * exact, GRAM_SIZE)
        else:
            gram = rows.tasks == 1 and size <= min(2 * height, CHANGING_SIZE)
        kind = Gram if gram and columns.dense else Product
        single = self.single and columns.dense and size * height > SINGLE_SIZE
        dtype = (
            np.float32 if single and RANGE[0] < self.fit.weights.max() < RANGE[1] else np.float64
        )
        if type(self.H) is not kind or self.H.dtype is not dtype:
            self.H = kind(columns, rows.tasks, self.l2, rows.coupled, dtype)
            self.inner: Any = (ActiveSet if exact and kind is Gram else Subproblem)(self.H)

    def _penalty(self, norm: Norm, x: Array) -> float:
        ridge = self.l2 * float(x[self.first :] @ x[self.first :]) / 2 if self.l2 else 0.0
        return norm.value(x) + ridge

    def minimise(self, norm: Norm, goal: float) -> None:
        """Step until no condition fails by more than `goal` of its limit, or nothing is gained."""
        shape, block = self.rows.y.shape, self.columns.block
        penalty, least, idle, error, lag = self._penalty(norm, self.x), math.inf, 0, math.inf, LAG
        self._equip()
        while len(self.x):
            fit, x = self.fit, self.x
            c = (block @ fit.p.reshape(shape)).ravel()
            if self.l2:
                c[self.first :] -= self.l2 * x[self.first :]
            self.scales = _scales(norm.limits, self.lengths, math.sqrt(fit.p @ fit.p))
            before, error = error, norm.error(x, c, self.scales)
            least, idle = (error, 0) if error < least / 2 else (least, idle + 1)
            if error <= goal or fit.value + penalty <= VANISHED * self.start:
                return
            if idle > IDLE or self.steps >= STEPS:
                return
            self.steps += 1
            if error > before / 10:
                lag /= 3
            if not (self.rows.loss.quadratic and len(self.H.weights)):
                self.weights = fit.weights.reshape(shape[0], -1)
            changed = self.H.update(self.weights, lag)
            share = 1e-4 if self.rows.loss.quadratic else min(0.1, max(math.sqrt(error), 0.01))
            step = self.inner.minimise(
                norm, x, c, self.scales, max(goal / 2, share * error), changed
            )
            change = self.columns.transposed @ step.d.reshape(-1, *shape[1:])
            if self.H.dtype is np.float32 and not self._agrees(step, c, change):
                self.single = False
                self._equip()
                continue
            total = fit.value + penalty
            penalty = self._search(norm, step, change.ravel(), penalty)
            if self.fit.value + penalty < total - 16 * fit.rounding - 1e-13 * total:
                idle = 0

    def _agrees(self, step: Step, c: Array, change: Array) -> bool:
        """Whether the model's curvature along the step is what double precision makes it."""
        d, fit = step.d[self.first :], change.reshape(len(change), -1)
        true = np.vdot(fit, self.H.bend(fit.copy())) + self.l2 * (d @ d)
        return bool(abs(step.d @ (c - step.c) - true) <= true / 16)

    def _search(self, norm: Norm, step: Step, change: Array, penalty: float) -> float:
        """Take as much of the step as lowers the objective. Returns the new penalty."""
        fit, x, share = self.fit, step.x, 1.0
        new = self._penalty(norm, x)
        slope = min(new - penalty - float(fit.p @ change), 0.0)
        damping = max(self.damping / 8, 2.0**-40)
        for _ in range(40):
            trial = self.rows.moved(fit, change, share, damping)
            gain = trial.value - fit.value + new - penalty
            if gain <= SUFFICIENT * share * slope + fit.rounding + 64 * ROUNDING * penalty:
                self.x, self.fit, self.damping = x, trial, damping
                return new
            # The minimum of the parabola through what is known.
            best = -slope * share / (2 * (gain - share * slope))
            share *= min(best, 0.5) if best > 0.1 else 0.1
            damping = min(self.damping / share, 1.0)
            new = self._penalty(norm, x := self.x + share * step.d)
        return penalty
