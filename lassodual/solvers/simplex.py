"""The simplex method of Barrodale and Roberts, for a piecewise-linear loss with ℓ1.

In `Ax + r = y`, each coefficient and each residual is a variable whose cost has one slope below
zero and another above. A vertex has as many nonzero coefficients as zero residuals. Each round
factors its vertex afresh, prices every column, and pivots on a tableau of the most promising.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.solvers.multipliers.solver import IN_FLOATS, minimise
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# Ties stall the method, so `y` is perturbed by the first of these shares whose vertex fits `y`.
PERTURBATIONS = 2.0**-30, 2.0**-40, 2.0**-50
# A sum that is below this share of its terms is put down to rounding.
ROUNDING = 2.0**-46
# A pivot below this share of the largest entry in its edge would make the vertex singular.
LEAST_PIVOT = 2.0**-40
# A tableau has at most this many entries, and a round updates at most this many: under a second.
MOST_ENTRIES, MOST_UPDATES = 2**22, 2**30
# Rounding may keep an ill-conditioned problem from ending: this many rounds may gain nothing.
IDLE_ROUNDS = 4
# A tableau holds the tight rows, as many columns again, and at least this many.
FEWEST = 60
# Past this many nonzeros, Newton's steps on the whole working set cost less than pivots do.
LARGEST = 1000


@kernel
def _pivots(
    edges: Array,
    values: Array,
    costs: Array,
    basic: Indices,
    waiting: Indices,
    low: Array,
    high: Array,
    most: int,
) -> int:
    """Take up to `most` steps along the steepest edge, each to the lowest point on it.

    Raising `waiting[j]` by one lowers the `basic` variables' `values` by `edges[j]`. `costs` are
    their slopes. Returns the number of steps.
    """
    count, rows = edges.shape
    kinks, places, edge = np.empty(rows), np.empty(rows, np.intp), np.zeros(rows)
    entered, left = -1, 0
    for step in range(most):
        best, steepest, slope, sign, noise = -1, 0.0, 0.0, 0.0, 0.0
        for i in range(rows):
            noise += costs[i] * costs[i]
        for j in range(count):
            other, price, square = edges[j], 0.0, 1.0
            factor = other[left] if j != entered else 0.0
            for i in range(rows):
                other[i] = entry = other[i] - factor * edge[i]
                price += entry * costs[i]
                square += entry * entry
            gain = max(price - high[waiting[j]], low[waiting[j]] - price)
            if gain > 0 and gain * gain > square * max(steepest, ROUNDING**2 * noise):
                best, steepest, slope, sign = j, gain * gain / square, -gain, np.sign(price)
        if best < 0:
            return step
        chosen, found = edges[best], 0
        least = LEAST_PIVOT * np.abs(chosen).max()
        for i in range(rows):
            rate = sign * chosen[i] if costs[i] > 0 else -sign * chosen[i]
            if costs[i] and rate > least:
                kinks[found], places[found] = max(values[i] / (sign * chosen[i]), 0.0), i
                found += 1
        if not found:
            return step
        order = np.argsort(kinks[:found])
        for k in order:
            left, length = places[k], kinks[k]
            below, above = low[basic[left]], high[basic[left]]
            costs[left] = below if costs[left] > 0 else above
            slope += (above - below) * abs(chosen[left])
            if slope >= 0:
                break
        pivot, entered = chosen[left], best
        for i in range(rows):
            values[i] -= sign * length * chosen[i]
            edge[i] = chosen[i] / pivot
            chosen[i] = -edge[i]
        edge[left], chosen[left], values[left] = 1 - 1 / pivot, 1 / pivot, sign * length
        basic[left], waiting[best] = waiting[best], basic[left]
        costs[left] = high[basic[left]] if sign > 0 else low[basic[left]]
    return most


class _Vertex:
    """Variables are numbered: residuals, coefficients of unit columns, and the intercept."""

    def __init__(self, regression: Regression, basic: Indices) -> None:
        self.design, rows = regression.design, regression.design.shape[0]
        norms = self.design.safe_norms()
        self.units = np.append(np.where(norms > 0, norms, 1.0), np.sqrt(rows))
        self.move(basic)

    def move(self, basic: Indices) -> None:
        rows = len(basic)
        self.basic = np.sort(basic)
        self.loose, self.support = np.split(self.basic, [np.searchsorted(self.basic, rows)])
        self.tight = np.setdiff1d(np.arange(rows), self.loose, assume_unique=True)
        self.block = self.columns(self.support)
        if self.support.size:
            self.factor = dgetrf(self.block[self.tight])[:2]

    def columns(self, variables: Indices) -> Array:
        rows, cols = self.design.shape
        block, places = np.zeros((rows, len(variables)), order="F"), variables - rows
        given = (places >= 0) & (places < cols)
        block[:, given] = self.design.take(places[given]).dense() / self.units[places[given]]
        block[:, places == cols] = 1 / self.units[cols]
        block[variables[places < 0], places < 0] = 1.0
        return block

    def _solve(self, right: Array, transposed: bool = False) -> Any:
        return dgetrs(*self.factor, right, trans=transposed)[0] if self.support.size else right

    def express(self, v: Array) -> Array:
        """The values of the basic variables whose columns sum to `v`, or to each of its columns."""
        x = self._solve(v[self.tight])
        return np.concatenate([v[self.loose] - self.block[self.loose] @ x, x])

    def dual_point(self, costs: Array) -> Array:
        p = np.zeros(len(costs))
        p[self.loose], wanted = np.split(costs, [len(self.loose)])
        for _ in range(2):
            p[self.tight] += self._solve(wanted - p @ self.block, transposed=True)
        return p

    def prices(self, p: Array) -> Array:
        return np.concatenate([p, np.append(self.design.correlate(p), p.sum()) / self.units])

    def coefficients(self, y: Array) -> Array:
        """`x` and the intercept. Ties put zeros in the basis, which rounding must not hide."""
        found = self._solve(y[self.tight])
        found += self._solve((y - self.block @ found)[self.tight])
        sizes = np.abs(self.block[self.tight]) @ np.abs(found) + np.abs(y[self.tight])
        found[np.abs(found) <= ROUNDING / 8 * sizes.max(initial=0.0)] = 0.0
        x = np.zeros(len(self.units))
        x[self.support - len(y)] = found
        return np.asarray(x / self.units)


def _descend(vertex: _Vertex, y: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Move to an optimal vertex. Returns its dual point, and the slopes of its basic variables."""
    rows, lowest, idle = len(y), np.inf, 0
    while True:
        basic, values = vertex.basic.copy(), vertex.express(y)
        costs = np.where(values < 0, low[basic], high[basic])
        p = vertex.dual_point(costs)
        prices = vertex.prices(p)
        gains = np.maximum(prices - high, low - prices)
        gains[basic] = -np.inf
        value = float(costs @ values)
        lowest, idle = (value, 0) if value < lowest else (lowest, idle + 1)
        if not gains.max() > 0 or idle > IDLE_ROUNDS or len(vertex.support) > LARGEST:
            return p, costs
        gains[vertex.tight] = np.maximum(gains[vertex.tight], 0.0)
        count = len(vertex.tight) + max(FEWEST, len(vertex.tight))
        count = min(count, max(FEWEST, MOST_ENTRIES // rows), np.isfinite(gains).sum())
        waiting = np.argpartition(-gains, count - 1)[:count]
        edges = np.ascontiguousarray(vertex.express(vertex.columns(waiting)).T)
        most = min(4 * count, 1 + MOST_UPDATES // edges.size)
        if not _pivots(edges, values, costs.copy(), basic, waiting, low, high, most):
            return p, costs
        vertex.move(basic)


class Simplex:
    """Each solve starts from the vertex of the one before. Tasks are solved one by one."""

    def __init__(self, regression: Regression) -> None:
        self.regression, rows = regression, regression.design.shape[0]
        self.tasks = regression.y.value.reshape(rows, -1).T
        self.vertices = [_Vertex(regression, np.arange(rows)) for _ in self.tasks]

    @staticmethod
    def applies(regression: Regression) -> bool:
        linear = regression.loss.slopes() is not None and not regression.l2.value
        return linear and regression.penalty.entrywise

    def _slopes(self, regression: Regression) -> tuple[Array, Array]:
        """Each variable's cost for a unit below zero, and above."""
        least, greatest = regression.loss.slopes() or (0.0, 0.0)
        s = np.ravel(regression.row_weights) * np.ones(regression.design.shape[0])
        limits = np.append(regression.limits, 0.0 if regression.intercept else np.inf)
        # A slope of zero would not tell which side of zero its variable is on.
        limits = np.maximum(limits / self.vertices[0].units, np.finfo(float).tiny)
        below = limits.copy()
        if regression.penalty.positive:
            # No unit column's price reaches this, so it bars a negative coefficient.
            below[:-1] += 2 * (greatest - least) * s.sum()
        return np.append(-greatest * s, -below), np.append(-least * s, limits)

    def solve(self, alpha: float) -> Point:
        regression = replace(self.regression, alpha=Constant(alpha))
        (low, high), found = self._slopes(regression), []
        for y, vertex in zip(self.tasks, self.vertices, strict=True):
            typical = np.median(np.abs(y[y != 0])) if y.any() else 1.0
            noise = np.random.default_rng(0).uniform(-1, 1, len(y)) * (np.abs(y) + typical)
            for share in PERTURBATIONS:
                p, costs = _descend(vertex, y + share * noise, low, high)
                values = vertex.express(y)
                if not (np.sign(costs) * values < -ROUNDING * typical).any():
                    break
            found.append((vertex.coefficients(y), p))
        x, p = (np.column_stack(each) for each in zip(*found, strict=True))
        x, intercept = x[:-1].reshape(regression.x_shape), x[-1]
        x = np.maximum(x, 0.0) if regression.penalty.positive else x
        p = p.reshape(regression.y.value.shape)
        point = Point(x, intercept if x.ndim > 1 else float(intercept[0]), p)
        if any(len(vertex.support) > LARGEST for vertex in self.vertices):
            return minimise(regression, point, IN_FLOATS)
        return point
