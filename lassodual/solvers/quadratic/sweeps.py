"""Working sets with no Gram matrix, where sweeps of coordinate descent cost less."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.pieces import PIECE
from lassodual.solvers.quadratic.cholesky import dot
from lassodual.solvers.quadratic.columns import Columns
from lassodual.solvers.quadratic.coordinates import MET, PARTLY, SLOW, Run, descend
from lassodual.solvers.quadratic.newton import ROUNDING
from lassodual.solvers.quadratic.picking import by_length

# The duality gap to aim at, over the objective, and the most share of a limit that is left unmet.
GAP, COARSEST = 2e-11, 1e-9
# A coefficient under this many of its tolerances is what the sweeps have left of a tie.
TIED = 16.0
# Over this many sweeps, extrapolation lets the fit drift from the step.
LONG_RUN = 100
# Sweeps over this many sparse entries cost as much as a round spends in Python.
ROUND_ENTRIES = 5000
# Sweeps count as stalled once they have cost what a Gram matrix and its factor would: for sparse
# columns, about k³ + GRAM_COST·k² multiplications. These are the least and the most passes.
GRAM_COST, PATIENCE = 100, (300, 200_000)
# Dense columns are swept from the start if they have this many rows, and mean squared cosines under
# these: with distant columns, and with their neighbours.
FEWEST_ROWS, DISTANT, ADJACENT = 200, 0.06, 0.72
# Sweeps crawl once the support passes this share of the rows.
CROWDED = 0.85
# Small steps of correlated columns can add up to a large error. Then the steps must be this much
# smaller, down to the least share.
STRICTER, STRICTEST = 0.1, 0.005

# The columns' products with the residual, limits, sums of squares and lengths, `l2` and `positive`.
Problem = tuple[Array, Array, Array, Array, float, bool]


@kernel
def _accuracy(x: Array, limits: Array, r: Array) -> tuple[float, float]:
    """The share of a limit that may be left unmet, and the rounding for a column of length 1."""
    loss, penalty = dot(r, r) / 2, 0.0
    for j in range(len(x)):
        penalty += limits[j] * abs(x[j])
    # The duality gap is about that share of the penalty.
    share = min(COARSEST, GAP * (1 + loss / penalty)) if penalty else GAP
    return share, 8 * ROUNDING * math.sqrt(2 * loss)


@kernel
def _is_met(problem: Problem, x: Array, r: Array) -> bool:
    c, limits, _, lengths, l2, positive = problem
    share, noise = _accuracy(x, limits, r)
    for j in range(len(x)):
        slope = c[j] - l2 * x[j]
        if x[j]:
            error = abs(slope - math.copysign(limits[j], x[j]))
        else:
            error = (slope if positive else abs(slope)) - limits[j]
        if error > 2 * (share * limits[j] + noise * lengths[j]):
            return False
    return True


@kernel
def _run(
    B: tuple[Any, Any, Any, Array, Array],
    problem: Problem,
    point: tuple[Array, Array, Array],
    goal: tuple[float, float],
    run: Run,
) -> tuple[int, int, bool]:
    """`descend` in the columns' own units. `x` gains `moved`.

    Also returns whether it updated `r`, as it does if its precision holds that change.
    """
    (c, limits, squares, lengths, l2, positive), (x, moved, r) = problem, point
    (slack, strictness), precision = goal, run[0]
    size, (fine, noise), finest = len(x), _accuracy(x, limits, r), math.inf
    slopes, bounds, tolerances = np.empty(size), np.empty(size), np.empty(size)
    ridge, start, d = np.empty(size), np.empty(size), np.zeros(size)
    for j in range(size):
        length = math.sqrt(squares[j])
        slopes[j], bounds[j] = (c[j] - l2 * x[j]) / length, limits[j] / length
        tolerances[j] = (max(slack, strictness * fine) * limits[j] + noise * lengths[j]) / length
        ridge[j], start[j] = l2 / squares[j], x[j] * length
        finest = min(finest, fine * bounds[j] + noise)
    u, scaled = np.zeros(len(r), B[0].dtype), (slopes, bounds, tolerances, ridge, positive)
    outcome, made = descend(B, scaled, start, d, u, run)
    if outcome == SLOW:
        return outcome, made, True
    lost = precision * math.sqrt(dot(u, u)) > finest
    outcome = max(outcome, PARTLY * lost)
    taken = made < LONG_RUN and (not lost or u.itemsize == r.itemsize)
    for j in range(size):
        end = start[j] + d[j]
        if outcome == MET and not slack and 0 < abs(end) <= TIED * tolerances[j]:
            end, taken = 0.0, False
        moved[j] = d[j] / math.sqrt(squares[j]) if end else -x[j]
        x[j] += moved[j]
    for i in range(len(r) if taken else 0):
        r[i] += u[i]
    return outcome, made, taken


class SweepSet(ABC):
    """Holds what `GramSet` holds. Once `stalled`, it holds the last point that it reached."""

    iterative, stalled = True, False
    # The columns as `descend` takes them, their sums of squares with `l2`, and a sweep's cost.
    B: Any
    squares: Array
    cost: int
    precision: float

    def __init__(self, source: Columns) -> None:
        self.source, self.r, self.k = source, source.target.copy(), 0
        self.columns, self.x, self.squares = np.empty(0, np.intp), np.empty(0), np.empty(0)
        # Whether a Gram matrix has been found too large for this support.
        self.resumed = False
        self.strictness = 1.0

    def resume(self, columns: Indices, x: Array, r: Array) -> None:
        """Start from the point `x` on `columns`."""
        self.admit(columns, columns[:0])
        order = np.argsort(columns)
        self.x = x[order[np.searchsorted(columns, self.columns, sorter=order)]]
        self.r, self.k, self.resumed = r.copy(), int(np.count_nonzero(x)), True

    @abstractmethod
    def intake(self) -> int:
        """How many columns should join, so that sweeps over them cost about a pass over `A`."""

    @abstractmethod
    def admit(self, new: Indices, spare: Indices) -> None:
        """Take in `new` columns, in place of `spare` members, whose coefficients are zero."""

    @abstractmethod
    def patience(self) -> tuple[float, float]:
        """The `pace` that `descend` must keep, and the most sweeps in all."""

    @property
    def block(self) -> Any:
        return self.source.block(self.columns)

    def fit(self, d: Array) -> Array:
        return self.source.times(self.columns, d)

    def minimise(self, limits: Array, slack: float, c: Array) -> None:
        """Solve on these columns, until no condition fails by more than `slack` of its limit."""
        source, lasso = self.source, self.source.lasso
        lengths = source.lengths(self.columns)
        self.problem = limits, self.squares, lengths, lasso.l2.value, lasso.positive
        moved, spent = np.empty(len(c)), 0
        momentum = np.zeros(len(c) + 1)
        while True:
            source.complete(self.columns, self.r, c)
            pace, patience = self.patience()
            most = min(12 + int(PIECE / self.cost), int(patience))
            point, goal = (self.x, moved, self.r), (slack, self.strictness)
            momentum[-1] *= (goes_on := spent + most < patience)
            run = self.precision, pace, most, momentum if goes_on else c[:0]
            outcome, made, taken = _run(self.B, (c, *self.problem), point, goal, run)
            self.r = source.centre(self.r if taken else self.r - self.fit(moved))
            self.k, spent = int(np.count_nonzero(self.x)), spent + made
            if outcome == MET or (outcome == PARTLY and slack and made < most):
                return
            if outcome == SLOW or (spent >= self.patience()[1] and not momentum[-1]):
                self.stalled = True
                return
            c = np.zeros(len(c))

    def confirms(self, c: Array) -> bool:
        """Whether the true products `c` show that the last `minimise` met its conditions."""
        if self.strictness < STRICTEST or _is_met((c, *self.problem), self.x, self.r):
            return True
        self.strictness *= STRICTER
        return False

    def direction(self, slope: Array) -> Array:
        """`G⁻¹·slope` on the support, and zero off it."""
        lengths, (x, d) = np.sqrt(self.squares), np.zeros((2, len(slope)))
        c, limits = slope / lengths, np.where(self.x, 0.0, math.inf)
        tolerances = np.full(len(c), GAP / 100 * np.abs(c).max())
        problem = c, limits, tolerances, self.source.lasso.l2.value / self.squares, False
        u = np.zeros(len(self.r), self.B[0].dtype)
        descend(self.B, problem, x, d, u, (self.precision, 0.0, 2000, d[:0]))
        return np.asarray(d / lengths)


class SparseSet(SweepSet):
    precision = 2.0**-50

    def intake(self) -> int:
        design = self.source.design
        cols = design.shape[1]
        return max(self.k, cols // 40, ROUND_ENTRIES * cols // (1 + len(design.values.data)))

    def admit(self, new: Indices, spare: Indices) -> None:
        columns = np.concatenate((self.columns, new))
        columns[spare] = -1
        # Among columns of one length the processor predicts where each loop ends.
        order = by_length(self.source.design.values.indptr, columns)
        self.columns, self.x = columns[order], np.concatenate((self.x, np.zeros(len(new))))[order]
        self.B, self.squares = self.source.packed(self.columns)
        self.cost = 2 * len(self.B[0]) + len(self.r) + 20 * len(self.x)

    def patience(self) -> tuple[float, float]:
        passes = self.k**2 * (self.k + GRAM_COST) / self.cost
        return 0.0, min(max(passes, PATIENCE[0]), PATIENCE[1])


class DenseSet(SweepSet):
    """Sweeps are in single precision, at twice the speed. Each run gains about five digits."""

    precision = 2.0**-22

    def __init__(self, source: Columns) -> None:
        super().__init__(source)
        self.store = np.empty((0, len(self.r)), np.float32)

    @staticmethod
    def suits(source: Columns) -> bool:
        lasso, (rows, cols) = source.lasso, source.design.shape
        if lasso.sqrt or rows < FEWEST_ROWS or cols < 8 or not lasso.alpha.value:
            return False
        if lasso.weights is not None and not lasso.factors.all():
            return False
        # Four pairs of neighbours, far apart, show a common factor or a smooth curve.
        sample, slots = np.empty((8, rows), np.float32), np.arange(8)
        source.single(slots // 2 * (cols // 4) + slots % 2, slots, sample, np.empty(8))
        cosines = np.square(sample[::2] @ sample[1::2].T)
        adjacent = cosines.trace()
        return bool(cosines.sum() - adjacent < 12 * DISTANT and adjacent < 4 * ADJACENT)

    def intake(self) -> int:
        rows, cols = self.source.design.shape
        # Where nearly all that came in have stayed, most of the others will too.
        growth = 3 if self.k > 0.8 * len(self.x) else 1
        return max(growth * self.k, min(cols // 6, rows // 2), 32)

    def admit(self, new: Indices, spare: Indices) -> None:
        (rows, cols), used, spare = self.source.design.shape, len(self.x), spare[: len(new)]
        size = used + len(new) - len(spare)
        if size > len(self.store):
            room = min(cols, max(3 * size, rows))
            memory.require(4 * room * rows, f"A working set of {size} columns")
            self.store, old = np.empty((room, rows), np.float32), self.store
            self.store[:used] = old[:used]
        slots, more = np.concatenate((spare, np.arange(used, size))), np.zeros(size - used)
        self.columns = np.concatenate((self.columns, new[len(spare) :]))
        self.columns[spare] = new[: len(spare)]
        self.x, self.squares = np.concatenate((self.x, more)), np.concatenate((self.squares, more))
        self.source.single(new, slots, self.store, self.squares)
        starts = np.arange(0, (size + 1) * rows, rows, dtype=np.uintp)
        self.B = self.store.ravel(), None, starts, np.ones(size), np.zeros(size)
        self.cost = size * rows // 4 + 1

    def patience(self) -> tuple[float, float]:
        # A Gram matrix costs a sweep for every five columns, and its Newton steps about the rest.
        sweeps = 50 + len(self.x) / 5 + self.k * (0.2 + 0.3 * self.k / len(self.r))
        return (0.0, max(sweeps, PATIENCE[0])) if self.resumed else (sweeps, 2 * sweeps)

    def minimise(self, limits: Array, slack: float, c: Array) -> None:
        super().minimise(limits, slack, c)
        if slack and not self.source.lasso.l2.value and self.k > CROWDED * len(self.r):
            self.stalled = True
