"""The outer loop: update the multipliers, sharpen the kinks, and renew the working set."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.certify.allowance import allowance
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.solvers.multipliers import columns
from lassodual.solvers.multipliers.lagrangian import Lagrangian
from lassodual.solvers.multipliers.numbers import Doubles
from lassodual.solvers.multipliers.terms import floats, loss_term
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# The method ends at a gap of this share of the objective, plus this share of the allowance.
AIM, ALLOWED = 1e-13, 0.25
# Coefficients with under one of these shares in the fit become zero, if that costs only the aim.
NEGLIGIBLE = 2.0**-36, 2.0**-48
# Limits on the updates of the multipliers, and on Newton's steps between two of them.
MOST_ROUNDS, MOST_STEPS = 80, 50
# This many rounds in a row may gain nothing, where softness cannot fall.
IDLE_ROUNDS = 3
# Softness falls by the first factor, and by up to the second while a step or two is enough.
SLOWEST, FASTEST = 4.0, 1e3
# Under this softness no column leaves the working set, so that it cannot cycle.
SETTLED = 1e-3


class TooLarge(Exception):
    """The problem is past a plan's limits."""


@dataclass(frozen=True)
class Plan:
    """Slopes are computed in `numbers`, and Newton's equations are solved in `steps`.

    Rounding a kink off changes the objective by about `softness` times one row's share of it. That
    falls from the first value to the second. Sizes are the working set's, and a step's work is
    `unknowns²·(unknowns + rows)`.
    """

    numbers: type[Doubles]
    steps: type[Doubles]
    softness: tuple[float, float]
    most_steps: float
    most_unknowns: int
    most_entries: float = math.inf
    most_work: float = math.inf


IN_FLOATS = Plan(Doubles, Doubles, (1.0, 1e-8), math.inf, most_unknowns=5000)


class _Run:
    """`u` has a row for each task, and a column for each column of `A` and for the intercept.

    `q` and `v` are the multipliers of the loss and the penalty, and `value` the least objective.
    """

    def __init__(self, regression: Regression, start: Point, plan: Plan) -> None:
        self.regression, self.plan, self.lift = regression, plan, plan.numbers.lift
        self.point, self.point_value, self.value = start, math.inf, math.inf
        self.rows, self.cols = regression.design.shape
        x, loss = start.x.reshape(self.cols, -1).T, loss_term(regression, floats)
        self.u = np.column_stack([x, np.broadcast_to(start.intercept, len(x))])
        self.scales = np.ones(self.rows) if loss.scales is None else loss.scales
        self.q = self.lift(np.ravel(-start.p.T / np.where(self.scales, self.scales, np.inf)))
        at_zero = regression.dual_point(zero := np.zeros(start.p.shape)).T
        self.slope_per_value = _typical(at_zero / np.where(self.scales, self.scales, np.inf))
        self.first_value = loss.value(zero.ravel())
        self.slope_per_value /= self.first_value or 1.0
        self.columns: Indices = np.arange(0)
        self.support, self.steps, self.work = np.flatnonzero(x.any(axis=0)), 0, 0.0

    def renew(self, keep: bool) -> int:
        """Let in columns that may pass their limits. Returns how many."""
        regression, plan, before = self.regression, self.plan, self.columns
        v = columns.correlations(regression, -floats(self.q).reshape(-1, self.rows) * self.scales)
        v[:, before] -= regression.l2.value * floats(self.u[:, before])
        if (chosen := columns.renewed(regression, v, before, self.support, keep)) is None:
            return 0
        size = len(chosen) * len(v)
        if size > plan.most_unknowns or self.rows * len(chosen) > plan.most_entries:
            raise TooLarge
        self.inner = Lagrangian(regression.take(chosen), plan.numbers, plan.steps)
        self.columns, self.unknowns = chosen, np.r_[chosen, [-1] * regression.intercept].astype(int)
        self.u = self._spread(self.lift(self.u[:, self.unknowns]))
        self.v = self.inner.penalty.project(self.lift(v[:, chosen].ravel()))
        return len(np.setdiff1d(chosen, before))

    def _spread(self, u: Any) -> Any:
        whole = np.zeros(self.u.shape, u.dtype)
        whole[:, self.unknowns] = u.reshape(len(whole), -1)
        return whole

    def _coefficients(self, u: Any) -> tuple[Array, Any]:
        whole = self._spread(floats(u))
        x = whole[:, :-1].T.reshape(self.regression.x_shape)
        return x, whole[:, -1] if x.ndim > 1 else float(whole[0, -1])

    def _allowance(self, u: Any) -> float:
        # On the way, coefficients may be huge. Their allowance must not excuse a poor point.
        own = allowance(self.regression, *self._coefficients(u))
        return min(ALLOWED * own, AIM * self.first_value)

    def centre(self, softness: float) -> float:
        """Start a round from the multipliers. Returns the gain at which it may end."""
        u = self.u[:, self.unknowns].ravel()
        self.value = min(self.value, self.inner.value(u))
        size = max(self.value, self._allowance(u)) or 1.0
        # Optimal slopes are in proportion to the value, but on the way they may pass through 0.
        self.slope_per_value = max(_typical(floats(self.q)) / size, self.slope_per_value / 2)
        share, slope = size / self.q.size, self.slope_per_value * size or 1.0
        self.inner.centre(u, self.q, self.v, softness, share, slope)
        return softness * share

    def descend(self, tolerance: float) -> int:
        """Take steps until one gains under `tolerance`, or only rounding. Returns how many."""
        last, size, plan = math.inf, self.inner.u.size, self.plan
        rounding = 2.0**-plan.numbers.bits * self.value
        for count in range(1, MOST_STEPS):
            self.steps, self.work = self.steps + 1, self.work + size**2 * (size + self.rows)
            if self.steps > plan.most_steps or self.work > plan.most_work:
                raise TooLarge
            gain = self.inner.step()
            if gain <= max(tolerance, rounding * 2.0**-40) or rounding >= gain > last / 4:
                return count
            last = gain
        return MOST_STEPS

    def _rounded(self, u: Any, most: float) -> Any:
        """A coefficient on the verge of entering only tends to zero. Put such ones there."""
        inner = self.inner
        sizes = np.abs(floats(u)) * np.sqrt(inner.squares)
        whole = max(sizes.max(), np.hypot.reduce(np.abs(floats(inner.loss.y)), axis=None))
        for share in NEGLIGIBLE:
            rounded = np.where(sizes > share * whole, u, 0 * u)
            if not sizes[sizes <= share * whole].any() or inner.value(rounded) <= most:
                return rounded
        return u

    def record(self) -> float:
        """Keep the inner point and its multipliers. Returns how far its gap is above the aim."""
        inner = self.inner
        self.u, (self.q, self.v) = self._spread(inner.u), inner.multipliers()
        sparse, gap = inner.sparse()
        value, allowed = inner.value(sparse), self._allowance(inner.u)
        self.value = min(self.value, value, inner.value(inner.u))
        x, intercept = self._coefficients(self._rounded(sparse, (1 + AIM) * value + allowed))
        self.support = np.flatnonzero(x.reshape(self.cols, -1).any(axis=1))
        if not value < math.inf:
            return math.inf
        scales = 1.0 if inner.loss.scales is None else inner.loss.scales
        p = (-self.q.reshape(-1, self.rows) * scales).T.reshape(self.point.p.shape)
        if value <= 2 * self.point_value + allowed:
            self.point = Point(x, intercept, p if value > allowed else 0 * p)
            self.point_value = min(self.point_value, value)
        return gap - AIM * self.value - allowed if value > allowed else -math.inf

    def run(self) -> None:
        (softness, sharpest), factor, idle = self.plan.softness, 1.0, 0
        self.renew(keep=True)
        for number in range(MOST_ROUNDS):
            count, before = self.descend(self.centre(softness)), self.value
            excess = self.record()
            # The gap only counts at a stationary point, which is sought once the value settles.
            if done := -math.inf < excess <= 0 and self.value > before / 2 and count < MOST_STEPS:
                count, excess = self.descend(0.0), self.record()
                done = excess <= 0 and count < MOST_STEPS
            if excess == -math.inf:
                return
            entered = self.renew(keep=softness < SETTLED or 4 * number > MOST_ROUNDS)
            stuck = count == MOST_STEPS or softness == sharpest
            idle = idle + 1 if stuck and self.value > (1 - AIM) * before else 0
            if (done or idle > IDLE_ROUNDS) and not entered:
                return
            if 8 * entered <= len(self.columns) and count < MOST_STEPS:
                factor = min(10 * factor, FASTEST) if count <= 2 else SLOWEST
                softness = max(softness / factor, sharpest)


def _typical(v: Array) -> float:
    return float(np.hypot.reduce(np.abs(v), axis=None) / math.sqrt(v.size))


def minimise(regression: Regression, start: Point, plan: Plan) -> Point:
    """The point that is reached within the plan's limits, which may be `start` itself."""
    with np.errstate(all="ignore"):
        run = _Run(regression, start, plan)
        with suppress(TooLarge, ArithmeticError, np.linalg.LinAlgError):
            run.run()
    return run.point


def origin(regression: Regression) -> Point:
    z = np.zeros(regression.y.value.shape)
    return Point(np.zeros(regression.x_shape), np.zeros(z.shape[1:])[()], regression.dual_point(z))


class Multipliers:
    """The method in floats. Each solve starts from the answer of the one before."""

    def __init__(self, regression: Regression) -> None:
        self.regression, self.point = regression, origin(regression)

    def solve(self, alpha: float) -> Point:
        regression = replace(self.regression, alpha=Constant(alpha))
        self.point = minimise(regression, self.point, IN_FLOATS)
        return self.point
