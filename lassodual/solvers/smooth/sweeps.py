"""Minimise a quadratic model by sweeps over panels, which are runs of a few whole blocks.

Only each panel's own Gram matrix is formed. Where different panels are little correlated, some
fifteen sweeps then cost less than the whole matrix.
"""

import math
from functools import partial

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.products import combine, correlate, scale
from lassodual.solvers.smooth import blocks
from lassodual.solvers.smooth.columns import Columns
from lassodual.solvers.smooth.face import FINE, Norm, Parts, metric_of
from lassodual.solvers.smooth.gram import Gram, square
from lassodual.solvers.smooth.hessian import NONE, Hessian
from lassodual.solvers.smooth.subproblem import Step, Subproblem

# Sweeps are tried from FEWEST columns, with TALL rows for each, and no block wider than WIDEST.
FEWEST, TALL, WIDEST = 180, 6, 100
# A panel has at least this many columns, unless it is the last.
WIDTH = 16
# A panel is solved until its steps have fallen to this share of the first, in at most so many.
SHARE, STEPS = 0.03, 40
# Steps go past a panel's minimum by a factor, which saves sweeps. It starts at 1 plus this share
# of the columns for each row, and may rise this far.
BEYOND, FARTHEST = 0.6, 1.4
# A Gram matrix costs one sweep for each so many of its columns.
COLUMNS = 10.0
# From an error this small, the sweeps' own fit is right to the finest goal in single precision.
SMALL = 1e-4
# The weighted block, the first block of each panel, and their Gram matrices, one under the other.
Cut = tuple[Array, Indices, Array]


@kernel
def _arranged(norm: Parts, sequence: Indices) -> tuple[Indices, Parts]:
    """The entries of the blocks in that `sequence`, and the penalty for them."""
    starts, limits, signed, none = norm
    order, heads, moved = np.empty(starts[-1], np.intp), starts.copy(), limits.copy()
    for place, g in enumerate(sequence):
        heads[place + 1], moved[place] = heads[place] + starts[g + 1] - starts[g], limits[g]
        for j in range(starts[g], starts[g + 1]):
            order[heads[place] + j - starts[g]] = j
    return order, (heads, moved, signed, none)


@kernel
def _cut(
    source: Array, places: Indices, roots: Array, starts: Indices, S: Array
) -> tuple[Cut, Array]:
    """Write the block times `roots` to `S`, a panel at a time. Also returns its sums of squares."""
    heads, count, widest = np.zeros(len(starts), np.intp), 0, 0
    for g in range(1, len(starts)):
        width = starts[g] - starts[heads[count]]
        if width >= WIDTH or g == len(starts) - 1:
            heads[count + 1], count, widest = g, count + 1, max(widest, width)
    grams, squares = np.zeros((len(S), widest), S.dtype), np.empty(len(S))
    for panel in range(count):
        first, last = starts[heads[panel]], starts[heads[panel + 1]]
        scale(source, places[first:last], roots, S[first:last])
        square(S[first:last], grams[first:last], 0)
        for j in range(first, last):
            squares[j] = grams[j, j - first]
    return (S, heads[: count + 1], grams), squares


@kernel
def _settle(G: Array, ridge: Array, norm: Parts, metric: Array, x: Array, c: Array) -> Array:
    """Proximal gradient steps on one panel. They use `c` up, and return how far `x` moved."""
    size, bound, first = len(x), 0.0, 0.0
    v, new, d = np.empty(size), np.empty(size), np.zeros(size)
    for j in range(size):
        total = ridge[j]
        for k in range(size):
            total += abs(G[j, k])
        bound = max(bound, total / metric[j])
    # Any step under twice the inverse of that bound on the curvature goes downhill.
    step = 1.3 / (bound or 1.0)
    for _ in range(STEPS):
        for j in range(size):
            v[j] = x[j] + step * c[j] / metric[j]
        blocks.prox(norm, v, metric, step, new)
        length = 0.0
        for j in range(size):
            move, x[j] = new[j] - x[j], new[j]
            d[j], length = d[j] + move, length + metric[j] * move * move
            c[j] -= ridge[j] * move
            for k in range(size):
                c[k] -= G[j, k] * move
        first = first or length
        if length <= SHARE * SHARE * first:
            break
    return d


@kernel
def _sweep(
    cut: Cut,
    ridge: Array,
    norm: Parts,
    metric: Array,
    scales: Array,
    at: tuple[Array, Array, Array],
    fit: Array,
) -> float:
    """Move `x` and its step `d`, where `fit` is `Sᵀd`. Returns the worst error that was met."""
    (S, heads, grams), (starts, limits, signed, order), (x, d, c) = cut, norm, at
    rows, worst = np.arange(len(S)), 0.0
    for panel in range(len(heads) - 1):
        low, high = heads[panel], heads[panel + 1]
        first, last = starts[low], starts[high]
        own = starts[low : high + 1].copy(), limits[low:high], signed - first, order
        for g in range(high + 1 - low):
            own[0][g] -= first
        part, pull = slice(first, last), np.empty(last - first)
        correlate(S, rows[part], fit, pull)
        for j in range(first, last):
            pull[j - first] = c[j] - pull[j - first] - ridge[j] * d[j]
        worst = max(worst, blocks.error(own, x[part], pull, scales[part]))
        move = _settle(grams[part], ridge[part], own, metric[part], x[part], pull)
        for j in range(first, last):
            d[j] += move[j - first]
        combine(S, rows[part], move, fit)
    return worst


class Panels(Hessian):
    """For a dense block, one task and constant curvatures.

    Neighbouring columns of `A` are often the most correlated, so they should share a panel. `cut`,
    `norm` and `ridge` therefore take the entries of `x` in that `order`.
    """

    norm: Parts

    @staticmethod
    def suit(columns: Columns, norm: Norm, H: Hessian) -> bool:
        """Whether to try sweeps after `H`. They cannot save what a Gram matrix has cost already."""
        fewest = math.hypot(FEWEST, len(H.G)) if type(H) is Gram else FEWEST / 2
        large = columns.dense and fewest < columns.size < columns.height / TALL
        return large and type(norm) is blocks.Blocks and np.diff(norm.parts[0]).max() <= WIDEST

    def arrange(self, norm: Parts) -> None:
        # At a penalty of zero, the same columns fall into other blocks.
        self.grown = self.grown or len(norm[0]) != len(self.norm[0])
        keys = np.concatenate((np.full(self.columns.first, -1), self.columns.indices))
        self.order, self.norm = _arranged(norm, keys[norm[0][:-1]].argsort())

    def update(self, weights: Array, lag: float) -> None:
        if self.grown:
            columns, self.roots = self.columns, np.sqrt(weights)
            S = np.empty((columns.size, columns.height), self.dtype)
            block = columns.source, columns.places[self.order]
            self.cut, squares = _cut(*block, self.roots, self.norm[0], S)
            self.factor = 1.0
            self.relax(1 + BEYOND * columns.size / columns.height)
            self.parts, self.cost = (S, columns.every, NONE), 2.0 * S.size
            self._keep(squares, np.ones((1, columns.height), self.dtype))
            self.metric = metric_of(self.norm, self.diagonal)
            self.diagonal = self.restored(self.diagonal)

    def relax(self, factor: float) -> None:
        """Lengthen the steps, by understating the panels' curvatures."""
        self.cut[2][:] *= self.factor / factor
        self.factor = factor

    def restored(self, v: Array) -> Array:
        """From `order` back to that of `x`."""
        (out := np.empty(len(v)))[self.order] = v
        return out

    def __call__(self, v: Array) -> Array:
        return self.restored(super().__call__(v[self.order]))


class Sweeps(Subproblem):
    """For `Panels` and `Blocks`. It stays `loose` while the sweeps beat a Gram matrix."""

    H: Panels

    def start(self, norm: Norm) -> None:
        self.H.arrange(norm.parts)
        self.loose = True

    def minimise(self, x: Array, c: Array, scales: Array, error: float, goal: float) -> Step:
        H, budget = self.H, len(x) / COLUMNS
        x, d, fit = x[H.order], np.zeros(len(x)), np.zeros((1, H.columns.height), H.dtype)
        at = x, d, c[H.order]
        sweep = partial(_sweep, H.cut, H.ridge, H.norm, H.metric, scales[H.order], at, fit)
        errors = [sweep()]
        while errors[-1] > goal and len(errors) < 2 * budget:
            errors.append(sweep())
            rate = math.sqrt(errors[-1] / errors[-3]) if errors[2:] else errors[1] / errors[0]
            # An error is met before the move that lessens it.
            self.loose = errors[-1] * rate <= goal
            if self.loose or (errors[2:] and not errors[-1] * min(rate, 1.0) ** budget < FINE):
                break
            if errors[2:] and 2 * (H.factor - 1) < rate < 1:
                # Young's theory gives the rate of plain sweeps, and from that the best factor.
                plain = min((rate + H.factor - 1) ** 2 / (rate * H.factor**2), 1.0)
                H.relax(min(2 / (1 + math.sqrt(1 - plain)), FARTHEST))
        self.fit = fit[0] if error < SMALL else None
        return Step(H.restored(x), H.restored(d), c)

    def change(self, step: Step) -> Array:
        return super().change(step) if self.fit is None else self.fit / self.H.roots
