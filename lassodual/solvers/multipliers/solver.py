"""The outer loop: update the multipliers, sharpen the kinks, and renew the working set."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, Constant, Indices
from lassodual.solvers.multipliers.lagrangian import Lagrangian
from lassodual.solvers.multipliers.numbers import Doubles
from lassodual.solvers.multipliers.terms import floats, loss_term
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# The method ends at a gap of this share of the objective, or well within the rounding allowance.
AIM = 1e-13
# Floats hold a fitted value to this share of its terms.
ROUNDING = 2.0**-53
# The working set has room for this many columns more than twice the support.
SPARE = 20
# A column stays in the working set while its correlation is within this factor of its limit.
NEAR = 1.1
MOST_ROUNDS, MOST_STEPS = 80, 50


@dataclass(frozen=True)
class Plan:
    """Slopes are computed in `numbers`, and Newton's equations solved in `steps`.

    Rounding a kink off changes the objective by about `softness` of one row's share of it. That
    falls from the first value to the second.
    """

    numbers: type[Doubles] = Doubles
    steps: type[Doubles] = Doubles
    softness: tuple[float, float] = (1.0, 1e-8)
    most_steps: int = 2000
    most_entries: float = math.inf
    most_unknowns: float = math.inf
    most_work: float = math.inf


class _Run:
    """`u` has a row for each task, and a column for each column of `A` and for the intercept."""

    def __init__(self, regression: Regression, start: Point, plan: Plan) -> None:
        self.regression, self.plan, self.lift = regression, plan, plan.numbers.lift
        self.rows, self.cols = regression.design.shape
        x = start.x.reshape(self.cols, -1).T
        self.u = np.column_stack([x, np.broadcast_to(start.intercept, len(x))])
        scales = loss_term(regression, floats).scales
        self.scales = np.ones(self.rows) if scales is None else scales
        self.q = self.lift(np.ravel(-start.p.T / np.where(self.scales, self.scales, np.inf)))
        self.support, self.columns = np.flatnonzero(x.any(axis=0)), np.arange(0)
        self.steps, self.work, self.value = 0, 0.0, math.inf
        self.point = start

    def _whole_blocks(self, columns: Indices) -> Indices:
        labels = self.regression.penalty.blocks.labels
        return np.flatnonzero(np.isin(labels, labels[columns]))

    def _beyond(self, v: Array) -> Array:
        """How far each column's correlations are beyond what the penalty allows."""
        regression = self.regression
        excess = regression.penalty.prox(v, regression.alpha.value).reshape(self.cols, -1)
        return np.asarray(np.abs(excess).max(axis=1) / regression.design.norms)

    def renew(self, keep: bool) -> bool:
        """Let in the columns that may pass their limits. Returns whether there were any."""
        regression, design = self.regression, self.regression.design
        p = -floats(self.q).reshape(-1, self.rows) * self.scales
        v = np.array([design.correlate(each) for each in p])
        doubt = 16 * ROUNDING * np.outer(np.linalg.norm(p, axis=1), design.norms)
        v += doubt if regression.penalty.positive else np.copysign(doubt, v)
        v[:, self.columns] -= regression.l2.value * floats(self.u[:, self.columns])
        v = v.T.reshape(regression.x_shape)
        excess = self._beyond(v)
        excess[self.columns] = 0.0
        if self.columns.size and not excess.any():
            return False
        kept = self.columns
        if not keep:
            kept = kept[self._beyond(NEAR * v)[kept] > 0]
        room = (SPARE + len(self.support) // 2) * regression.penalty.count // self.cols
        # A sorted penalty gives whole clusters one excess, so the correlations rank their columns.
        sizes = (
            excess if regression.penalty.separable else regression.penalty.sizes(v) * (excess > 0)
        )
        ranked = np.argsort(-sizes)[: max(1, min(room, np.count_nonzero(excess)))]
        self.columns = self._whole_blocks(np.concatenate([self.support, kept, ranked]))
        self._restrict(v.reshape(self.cols, -1).T)
        return True

    def _restrict(self, correlations: Array) -> None:
        plan, columns, regression = self.plan, self.columns, self.regression
        size = len(columns) * len(self.u)
        if size > plan.most_unknowns or self.rows * len(columns) > plan.most_entries:
            raise OverflowError
        self.inner = inner = Lagrangian(regression.take(columns), plan.numbers, plan.steps)
        self.unknowns = np.append(columns, np.full(int(regression.intercept), self.cols))
        kept, self.u = self.lift(self.u[:, self.unknowns]), np.zeros(self.u.shape, self.q.dtype)
        self.u[:, self.unknowns] = kept
        self.v = inner.penalty.project(self.lift(correlations[:, columns].ravel()))

    def allowance(self, u: Any) -> float:
        """What rounding `u` to floats may cost."""
        regression, y = self.regression, self.regression.y.value
        A, x = regression.design.take(self.columns).values, floats(u).reshape(len(self.u), -1).T
        x, intercept = x[: len(self.columns)], x[len(self.columns) :].sum(axis=0)
        z, terms = (A @ x + intercept).reshape(y.shape), abs(A) @ abs(x) + abs(intercept)
        error = 2 * ROUNDING * (terms.reshape(y.shape) + np.abs(y))
        return regression.loss.allowance(z, y, error, regression.row_weights)

    def centre(self, softness: float) -> tuple[Array, float]:
        """Set the stiffnesses, in units that the problem sets. Returns a damping and a tolerance.

        A kink whose slopes are about `L` gets a curvature of `L²/(softness·share)`.
        """
        inner, regression, u = self.inner, self.inner.regression, self.u[:, self.unknowns].ravel()
        self.value = min(self.value, inner.value(u))
        share = (max(self.value, self.allowance(u)) or 1.0) / self.q.size
        penalty: Any = regression.penalty
        largest = 1.0 if penalty.separable else penalty.sequence.value[0]
        limits = np.zeros(len(u))
        limits[inner.places] = np.tile(largest * penalty.by_column(regression.limits), len(self.u))
        slope = np.mean(np.square(floats(self.q))) or 1.0
        natural = slope / share
        if self.plan.steps is Doubles:
            natural = max(natural, inner.loss.curvature(inner.matrix.apply(u)))
        natural = natural * np.where(inner.squares, inner.squares, inner.squares.max() or 1.0)
        curvatures = np.maximum(limits**2 / share, natural)
        if self.plan.steps is not Doubles and not penalty.positive:
            curvatures = np.maximum(limits**2 / share, natural * 1e-40)
        # A projection is only simple where its entries share one stiffness.
        entries = curvatures[inner.places].reshape(len(self.u), -1)[0]
        if not penalty.separable:
            entries = np.full(len(entries), entries.max())
        elif not penalty.entrywise:
            blocks = penalty.blocks
            entries = np.maximum.reduceat(entries[blocks.order], blocks.starts)[blocks.labels]
        by_entry = np.tile(entries, len(self.u)) / softness
        inner.centre(u, self.q, self.v, float(slope / share / softness), by_entry)
        floor = 2.0 ** (-0.7 * self.plan.steps.bits)
        return softness * limits**2 / share + floor * natural, softness * share

    def descend(self, damping: Array, tolerance: float) -> int:
        """Newton's steps, until they gain under `tolerance` or only rounding. Returns how many."""
        last, size = math.inf, len(damping)
        for count in range(1, MOST_STEPS + 1):
            self.steps, self.work = self.steps + 1, self.work + size**2 * (size + self.rows)
            if self.steps > self.plan.most_steps or self.work > self.plan.most_work:
                raise OverflowError
            gain = self.inner.step(damping)
            noise = 2.0 ** (-self.plan.numbers.bits) * self.value
            if gain <= max(tolerance, noise * 2.0**-40) or noise >= gain > last / 4:
                return count
            last = gain
        return MOST_STEPS

    def record(self) -> tuple[float, float]:
        """Keep the inner point and its multipliers. Returns its gap, and the gap that would do."""
        inner, regression = self.inner, self.regression
        self.u[:, self.unknowns] = inner.u.reshape(len(self.u), -1)
        (sparse, gap), (self.q, self.v) = inner.sparse(), inner.multipliers()
        allowance, value = self.allowance(inner.u), inner.value(sparse)
        self.value = min(self.value, value, inner.value(inner.u))
        found, sparse = np.zeros(self.u.shape), floats(sparse)
        sizes = np.abs(sparse) * np.sqrt(inner.squares)
        found[:, self.unknowns] = np.where(sizes > ROUNDING**2 * sizes.max(), sparse, 0.0).reshape(
            len(found), -1
        )
        self.support = np.flatnonzero(found[:, :-1].any(axis=0))
        p = -self.q.reshape(-1, self.rows) * (
            1.0 if inner.loss.scales is None else inner.loss.scales
        )
        x = found[:, :-1].T.reshape(regression.x_shape)
        intercept = found[:, -1] if x.ndim > 1 else float(found[0, -1])
        if value <= allowance:
            p, gap = 0 * p, -math.inf
        self.point = Point(x, intercept, p.T.reshape(regression.y.value.shape))
        return gap if value < math.inf else math.inf, AIM * self.value + allowance

    def run(self) -> None:
        softness, factor = self.plan.softness[0], 1.0
        self.renew(keep=True)
        for round_ in range(MOST_ROUNDS):
            damping, tolerance = self.centre(softness)
            count, before = self.descend(damping, tolerance), self.value
            gap, goal = self.record()
            # The gap counts only at a stationary point, which is sought once the units have settled.
            done = -math.inf < gap <= goal and self.value > before / 2 and count < MOST_STEPS
            if done:
                count = self.descend(damping, 0.0)
                gap, goal = self.record()
                done = gap <= goal and count < MOST_STEPS
            if gap == -math.inf:
                return
            before = self.columns
            if not self.renew(keep=softness < 1e-3 or round_ > 20) and done:
                return
            if len(np.setdiff1d(self.columns, before)) <= len(before) // 8 and count < MOST_STEPS:
                factor = 10 * factor if count <= 2 else 4.0
                softness = max(softness / min(factor, 1e3), self.plan.softness[1])


def minimise(regression: Regression, start: Point, plan: Plan) -> Point:
    """The last point reached from `start`, which is itself the answer past the plan's limits."""
    run = _Run(regression, start, plan)
    with suppress(OverflowError, ZeroDivisionError, np.linalg.LinAlgError):
        run.run()
    return run.point


def origin(regression: Regression) -> Point:
    z = np.zeros(regression.y.value.shape)
    return Point(np.zeros(regression.x_shape), np.zeros(z.shape[1:])[()], regression.dual_point(z))


class Multipliers:
    """The method in floats."""

    def __init__(self, regression: Regression) -> None:
        self.regression, self.point = regression, origin(regression)

    def solve(self, alpha: float) -> Point:
        self.point = minimise(replace(self.regression, alpha=Constant(alpha)), self.point, Plan())
        return self.point
