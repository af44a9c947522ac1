"""Newton's method on the augmented Lagrangian of a regression with few columns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lassodual.data.inputs import Constant
from lassodual.solvers.multipliers.numbers import Doubles
from lassodual.solvers.multipliers.terms import floats, loss_term, penalty_slopes
from lassodual.structure import Regression

# A line search ends where the slope is within a share of the first. A short step has met a kink,
# and must end on it, or the next step would cross it again.
SHORT, FLAT, EXACT = 0.1, 0.05, 1e-4
# The diagonal grows by the rounding unit to this power, to keep a singular Hessian definite.
DEFINITE = 0.8
# Where the objective is flat, steps are damped by at least the rounding unit to this power.
DAMPING = 0.7
# Damping rises by a factor after a step below the first length, and falls above the second.
LENGTHS, FACTOR, MOST_DAMPED = (0.2, 0.7), 4.0, 1e3
# A column with next to no penalty gets this share of the curvature that the loss gives it.
SOFTEST = 1e-40


def _search(slope: Callable[[Any], float], first: float, one: Any, bits: int) -> Any:
    """A step near the root of a rising `slope`, which may all but jump. It is `first` at 0."""
    low, high, below, above, step, factor = 0 * one, None, first, np.inf, one, 2.0
    for attempt in range(bits):
        if abs(found := slope(step)) <= -first * (FLAT if step > SHORT else EXACT):
            return step
        if found < 0:
            low, below = step, found
        else:
            high, above = step, found
        if high is None:
            if step > 16:
                break
            step = 2 * step
        elif not low > 0:
            step, factor = step / factor, min(factor * factor, 2.0**16)
        elif high > 4 * low:
            step = np.sqrt(low * high)
        else:
            share = below / (below - above) if attempt % 2 and above < np.inf else 0.5
            step = low + (high - low) * float(share)
    return low


class Lagrangian:
    """The unknowns `u` stack, for each task, its coefficients and then its intercept if any.

    Slopes are computed in `numbers`, and Newton's equations are solved in `steps`.
    """

    def __init__(self, regression: Regression, numbers: type[Doubles], steps: type[Doubles]):
        self.lift = lift = numbers.lift
        design, self.regression = regression.design, regression
        self.loss, self.penalty = loss_term(regression, lift), penalty_slopes(regression, lift)
        entries = lift(Constant(design.dense(), exact=design.exact))
        entries = np.hstack([entries, lift(np.ones((len(entries), int(regression.intercept))))])
        if self.loss.scales is not None:
            entries = entries * self.loss.scales[:, None]
        self.matrix = numbers(entries)
        self.coarse = self.matrix if steps is numbers else steps(steps.lift(entries))
        self.tasks, self.l2 = regression.y.value.size // len(entries), lift(regression.l2)
        width, cols = entries.shape[1], design.shape[1]
        self.places = np.flatnonzero(np.arange(width * self.tasks) % width < cols)
        self.squares = np.tile(np.square(floats(entries)).sum(axis=0), self.tasks)
        self.damped = 1.0

    def value(self, u: Any) -> float:
        regression, x = self.regression, floats(u[self.places])
        penalty = regression.penalty.value(x.reshape(regression.x_shape, order="F"))
        ridge = regression.l2.value * (x @ x) / 2
        return float(
            self.loss.value(self.matrix.apply(u)) + regression.alpha.value * penalty + ridge
        )

    def centre(self, u: Any, q: Any, v: Any, softness: float, share: float, slope: float) -> None:
        """Start at `u`, with multipliers `q` and `v`.

        A kink with slopes near `L` gets the curvature `L²/(softness·share)`, whatever the units.
        `share` is one row's share of the objective, and `slope` that of a typical row.
        """
        regression, z, in_floats = self.regression, self.matrix.apply(u), self.coarse.bits == 53
        penalty: Any = regression.penalty
        largest = 1.0 if penalty.separable else penalty.sequence.value[0]
        kinks, by_row = np.zeros(len(u)), slope * (slope / share)
        limits = np.tile(largest * penalty.by_column(regression.limits), self.tasks)
        kinks[self.places] = limits * (limits / share)
        squares = np.where(self.squares, self.squares, self.squares.max() or 1.0)
        fits = squares * max(by_row, self.loss.curvature(z) if in_floats else 0.0)
        # Floats cannot hold a kink far softer than the fit, and a sign constraint prices the fit.
        entries = np.maximum(kinks, fits if in_floats or penalty.positive else SOFTEST * fits)
        entries = entries[: len(limits) // self.tasks]
        # A projection is only simple where its entries share one stiffness.
        if not penalty.separable:
            entries = np.full(len(entries), entries.max())
        elif not penalty.entrywise:
            blocks = penalty.blocks
            entries = np.maximum.reduceat(entries[blocks.order], blocks.starts)[blocks.labels]
        self.u, self.by_entry = u, self.lift(np.tile(entries, self.tasks) / softness)
        self.w_loss, self.by_row = self.loss.argument(z, q, by_row / softness)
        self.w_penalty = v + self.by_entry * u[self.places]
        self.damping, self.damped = softness * kinks, max(self.damped, 1.0)
        self.least_damping = 2.0 ** (-DAMPING * self.coarse.bits) * fits

    def _direction(self, gradient: Any) -> Any:
        coarse, places = self.coarse, self.places
        lift, diagonal = coarse.lift, np.diag_indices(len(gradient))
        hessian = self.loss.hessian(self.w_loss, coarse) * self.by_row
        stiffness, jacobian = lift(self.by_entry), self.penalty.jacobian(self.w_penalty)
        hessian[places, places] += stiffness * lift(jacobian.diagonal) + lift(self.l2)
        hessian[diagonal] += hessian[diagonal] * 2.0 ** (-DEFINITE * coarse.bits)
        hessian[diagonal] += lift(self.damped * self.damping + self.least_damping)
        for part, factor, u in jacobian.parts:
            outer = np.outer(stiffness[part] * lift(factor) * lift(u), lift(u))
            hessian[np.ix_(places[part], places[part])] -= outer
        return self.lift(coarse.solve(hessian, -lift(gradient)))

    def step(self) -> float:
        """Take one step. Returns the decrement, which estimates twice what was left to gain."""
        lift, x = self.lift, self.u[self.places]
        gradient = self.matrix.correlate(q := self.loss.slope(self.w_loss))
        gradient[self.places] += (v := self.penalty.project(self.w_penalty)) + self.l2 * x
        direction = self._direction(gradient)
        if not (first := float(gradient @ direction)) < 0:
            return 0.0
        dz, dx = self.matrix.apply(direction), direction[self.places]
        loss_rate, penalty_rate, ridge = self.by_row * dz, self.by_entry * dx, self.l2 * (dx @ dx)

        def slope(t: Any) -> float:
            loss = (self.loss.slope(self.w_loss + t * loss_rate) - q) @ dz
            penalty = (self.penalty.project(self.w_penalty + t * penalty_rate) - v) @ dx
            return first + float(loss + penalty + t * ridge)

        t = lift(_search(slope, first, lift(1.0), self.matrix.bits))
        # The arguments move by increments, which keeps the digits that a stiffness would magnify.
        self.u, self.w_loss = lift(self.u + t * direction), lift(self.w_loss + t * loss_rate)
        self.w_penalty = lift(self.w_penalty + t * penalty_rate)
        if not LENGTHS[0] <= t <= LENGTHS[1]:
            self.damped = min(self.damped * FACTOR ** (1 if t < LENGTHS[0] else -1), MOST_DAMPED)
        return -first if t > 2.0 ** (8 - self.matrix.bits) else 0.0

    def multipliers(self) -> tuple[Any, Any]:
        slopes = self.loss.slope(self.w_loss), self.penalty.project(self.w_penalty)
        return self.lift(slopes[0]), self.lift(slopes[1])

    def sparse(self) -> tuple[Any, float]:
        """The proximal point of `u`, which has true zeros, and its gap if `u` is stationary."""
        u = self.u.copy()
        moved = self.w_penalty - self.penalty.project(self.w_penalty)
        u[self.places] = self.lift(moved / self.by_entry)
        gap = self.loss.excess(self.matrix.apply(u), self.w_loss)
        return u, gap + float(self.l2 * ((u - self.u) @ (u - self.u)))
