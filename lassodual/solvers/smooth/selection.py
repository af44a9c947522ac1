"""Which of the penalty's blocks are in the working set.

A separable penalty is a sum of its blocks' Euclidean lengths, or of its entries' sizes. Any other
is a sorted ℓ1 norm.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.penalties.base import Penalty
from lassodual.solvers.quadratic.newton import ROUNDING
from lassodual.solvers.smooth.blocks import Blocks
from lassodual.solvers.smooth.clusters import Clusters
from lassodual.solvers.smooth.descent import Descent
from lassodual.solvers.smooth.face import FINE, Norm

# The fewest columns that may join in a round, and the share of the support that may.
FEWEST, GROWTH = 40, 1.0
# So many may join for each that breaks its limit, since those near theirs may be next.
SPARE = 1.5
# A block at zero has no place in the set below this share of its limit.
NEAR = 0.6


@kernel
def _measure(
    c: Array, unit: float, order: Indices, sizes: Indices, positive: bool, entrywise: bool
) -> Array:
    """Each block's dual norm of the cols × tasks `c/unit`."""
    out, start, inverse = np.empty(len(sizes)), 0, 1 / unit
    for g in range(len(sizes)):
        total = 0.0
        for place in range(np.uintp(start), np.uintp(start + sizes[g])):
            for k in range(c.shape[1]):
                entry = c[np.uintp(order[place]), k] * inverse
                entry = max(entry, 0.0) if positive else abs(entry)
                total = max(total, entry) if entrywise else total + entry * entry
        out[g], start = total if entrywise else math.sqrt(total), start + sizes[g]
    return out


@kernel
def _broken(
    pulls: Array, factors: Array, lengths: Array, members: Indices, alpha: float, noise: float
) -> tuple[int, float]:
    """How many other blocks break their limits, and the level at which none with a weight would."""
    count, worst, outside = 0, alpha, np.ones(len(pulls), np.bool_)
    for g in members:
        outside[g] = False
    for g in range(len(pulls)):
        if pulls[g] - noise * lengths[g] > alpha * (1 + FINE) * factors[g] and outside[g]:
            count += 1
            worst = max(worst, pulls[g] / factors[g]) if factors[g] else worst
    return count, worst


@kernel
def _score(
    pulls: Array, factors: Array, lengths: Array, members: Indices, level: float
) -> tuple[Array, Array]:
    """Each block's excess per unit of length: for those outside, and for the members.

    One that is far within its limit has minus infinity.
    """
    scores, inside = np.empty(len(pulls)), np.empty(len(members))
    for g in range(len(pulls)):
        limit = level * factors[g]
        scores[g] = (pulls[g] - limit) / lengths[g] if pulls[g] >= NEAR * limit else -np.inf
    for place, g in enumerate(members):
        inside[place], scores[g] = scores[g], -np.inf
    return scores, inside


@kernel
def _nonzero(x: Array, members: Indices, sizes: Indices, tasks: int) -> tuple[Any, int]:
    nonzero, start, count = np.zeros(len(members), np.bool_), 0, 0
    for place, g in enumerate(members):
        for j in range(start, start + sizes[g] * tasks):
            nonzero[place] |= x[j] != 0
        start, count = start + sizes[g] * tasks, count + nonzero[place]
    return nonzero, count


@kernel
def _regroup(
    members: Indices, stay: Any, new: Indices, blocks: tuple[Indices, Indices, Indices], first: int
) -> tuple[Indices, Indices, Indices]:
    """The members that stay and the new ones, the rows of the block that stay, and new columns."""
    order, starts, sizes = blocks
    joined = np.empty(len(members) + len(new), np.intp)
    kept, columns = np.empty(first + len(order), np.intp), np.empty(len(order), np.intp)
    kept[0], row, size, count, added = 0, first, first, 0, 0
    for place, g in enumerate(members):
        joined[count] = g
        for offset in range(sizes[g]):
            kept[size] = row + offset
            size += stay[place]
        row, count = row + sizes[g], count + stay[place]
    for g in new:
        joined[count], count = g, count + 1
        for offset in range(sizes[g]):
            columns[added], added = order[starts[g] + offset], added + 1
    return joined[:count], kept[:size], columns[:added]


class Selection:
    """`members` are blocks, in the order of the working set. `support` counts those not at zero."""

    def __init__(self, penalty: Penalty, norms: Array, descent: Descent) -> None:
        self.penalty, self.norms, self.descent = penalty, norms, descent
        self.members, self.support, self.outside = np.empty(0, np.intp), 0, penalty.count
        blocks, self.tasks = penalty.blocks, descent.rows.tasks
        self.blocks = blocks.order, blocks.starts, blocks.sizes
        self.lengths = np.sqrt(blocks.sums(norms * norms)) if len(norms) > penalty.count else norms
        self.lengths = self.lengths + 1e-300
        self.sequence: Any = None if penalty.separable else penalty.sequence.value  # type: ignore[attr-defined]

    @property
    def width(self) -> float:
        """About how many columns the support has."""
        return self.support * len(self.norms) / self.penalty.count

    def violators(self, c: Array, unit: float, alpha: float) -> tuple[int, float]:
        """How many other blocks break their limits at `c/unit`, and the level at which none do."""
        penalty, descent, (order, _, sizes) = self.penalty, self.descent, self.blocks
        c, x = c.reshape(len(order), -1), descent.x[descent.first :]
        entrywise = penalty.entrywise or not penalty.separable
        self.pulls = _measure(c, unit, order, sizes, penalty.positive, entrywise)
        self.nonzero, self.support = _nonzero(x, self.members, sizes, self.tasks)
        noise = 4 * ROUNDING * descent.fit.length
        self.factor = 1.0
        if not penalty.separable and alpha:
            pulls = (np.maximum(c, 0.0) if penalty.positive else np.abs(c)) / unit
            pulls[self.members] *= x.reshape(-1, self.tasks) == 0
            least, worst = self._sorted_limit(pulls, self.sequence[np.count_nonzero(x) :], alpha)
            # A block's limit is about the least pull that enters, or the next in the sequence.
            self.factor = min(least / max(worst, alpha), self.sequence[np.count_nonzero(x)])
            least /= 1 + 2 * FINE
            count, _ = _broken(
                self.pulls, penalty.factors, self.lengths, self.members, least, noise
            )
            return count, worst if count else alpha
        return _broken(self.pulls, penalty.factors, self.lengths, self.members, alpha, noise)

    def _sorted_limit(self, pulls: Array, sequence: Array, alpha: float) -> tuple[float, float]:
        """The least pull that must enter, where the zero coefficients share this `sequence`."""
        falling = np.sort(pulls, axis=None)[::-1][: len(sequence)]
        totals, limits = falling.cumsum(), sequence.cumsum()
        excess = totals - alpha * limits
        last = excess.argmax()
        least = falling[last] if excess[last] > FINE * alpha * self.sequence[0] else math.inf
        return least, float((totals / limits).max()) if limits[0] else alpha

    def recruit(self, count: int, level: float) -> None:
        """Admit the best-scoring blocks, in place of members that are zero and score less."""
        penalty, members, cols, support = self.penalty, self.members, len(self.norms), self.support
        lengths = self.lengths if penalty.separable else penalty.factors
        scores, inside = _score(self.pulls, penalty.factors, lengths, members, level * self.factor)
        new, least = members[:0], -math.inf
        if count:
            fewest = max(FEWEST, math.sqrt(2 * cols)) * math.sqrt(len(scores) / cols)
            wanted = int(min(max(fewest, GROWTH * support), SPARE * count + 4 + support / 8))
            rest = max(0, len(scores) - wanted)
            new = scores.argpartition(rest)[rest:]
            least = scores[new[0]] if self.outside > 2 * wanted else least
            new = np.sort(new[scores[new] > -math.inf])
        stay = self.nonzero | (inside > least)
        if not len(new) and 8 * np.count_nonzero(stay) >= 7 * len(stay):
            return
        first = self.descent.columns.first
        self.members, kept, new = _regroup(members, stay, new, self.blocks, first)
        self.outside = len(scores) - len(self.members)
        self.descent.change(kept, new, self.norms)

    def norm(self, level: float) -> Norm:
        """`level` times the penalty, on the working set."""
        penalty, members, first = self.penalty, self.members, self.descent.first
        if not penalty.separable and level and len(members):
            sequence = level * self.sequence[: len(members) * self.tasks]
            return Clusters(sequence, first, penalty.positive)
        sizes, limits = self.blocks[2][members] * self.tasks, level * penalty.factors[members]
        return Blocks(first, sizes, limits, penalty.entrywise, penalty.positive)
