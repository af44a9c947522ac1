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
from lassodual.solvers.smooth.ranking import highest

# The fewest columns that may join in a round. Some that are only near their limits join too.
FEWEST = 40
# Columns that may not be needed add no more multiplications to a Gram matrix than this.
CHEAP = 5e6
# The set at most doubles in a round. With little correlation and constant curvatures, where the
# share SURE of it is not zero, it may grow GROWTH times, as long as each column has TALL rows.
SURE, GROWTH, TALL = 0.85, 8, 8
# With constant curvatures on tall data, a set with this share of the blocks takes the rest.
MOST = 0.75
# A block at zero has no place in the set below a share of its limit. That rises from the first of
# these to the second, as the worst violator comes near its own limit.
NEAR, NEAREST = 0.6, 0.97
# The blocks' weights and lengths, the penalty's level, and the share of a limit that is near it.
Limits = tuple[Array, Array, float, float]
# The blocks' `order`, `starts` and `sizes`, their weights and lengths, whether `x ≥ 0`, and
# whether a block's dual norm is its largest entry.
Layout = tuple[Indices, Indices, Indices, Array, Array, bool, bool]


@kernel
def _measure(
    c: Array, unit: float, order: Indices, sizes: Indices, positive: bool, entrywise: bool
) -> Array:
    """Each block's dual norm of `c/unit`, which is flattened by row."""
    out, start, inverse, tasks = np.empty(len(sizes)), 0, 1 / unit, len(c) // len(order)
    if len(c) == len(sizes):
        for g in range(len(sizes)):
            entry = c[np.uintp(order[g])] * inverse
            out[g] = max(entry, 0.0) if positive else abs(entry)
        return out
    for g in range(len(sizes)):
        total = 0.0
        for place in range(np.uintp(start), np.uintp(start + sizes[g])):
            for k in range(tasks):
                entry = c[np.uintp(order[place] * tasks + k)] * inverse
                entry = max(entry, 0.0) if positive else abs(entry)
                total = max(total, entry) if entrywise else total + entry * entry
        out[g], start = total if entrywise else math.sqrt(total), start + sizes[g]
    return out


@kernel
def _set_apart(
    pulls: Array, x: Array, members: Indices, sizes: Indices, tasks: int
) -> tuple[Array, int]:
    """Take the members' pulls out, with infinity for those not at zero, and count the latter."""
    inside, start, count = np.empty(len(members)), 0, 0
    for place, g in enumerate(members):
        nonzero = False
        for j in range(start, start + sizes[g] * tasks):
            nonzero |= x[j] != 0
        inside[place], pulls[g] = np.inf if nonzero else pulls[g], -np.inf
        start, count = start + sizes[g] * tasks, count + nonzero
    return inside, count


@kernel
def _broken(
    pulls: Array, factors: Array, lengths: Array, alpha: float, noise: float
) -> tuple[int, float]:
    """How many blocks break their limits, and the level at which none with a weight would."""
    count, worst = 0, alpha
    for g in range(len(pulls)):
        broken = pulls[g] - noise * lengths[g] > alpha * (1 + FINE) * factors[g]
        count += broken
        if broken & (pulls[g] > worst * factors[g]) & (factors[g] > 0):
            worst = pulls[g] / factors[g]
    return count, worst


@kernel
def _survey(
    c: Array, x: Array, members: Indices, layout: Layout, unit: float, alpha: float, noise: float
) -> tuple[Array, Array, int, int, float]:
    """The pulls outside the working set and inside it, the size of the support, and `_broken`."""
    order, _, sizes, factors, lengths, positive, entrywise = layout
    pulls = _measure(c, unit, order, sizes, positive, entrywise)
    inside, support = _set_apart(pulls, x, members, sizes, len(c) // len(order))
    count, worst = _broken(pulls, factors, lengths, alpha, noise)
    return pulls, inside, support, count, worst


@kernel
def _best(pulls: Array, limits: Limits, wanted: int) -> tuple[Indices, float, float]:
    """Of the blocks near their limits or past them, those with most excess per unit of length.

    Also returns the least of those scores, or −∞ if none had to be left out, and the greatest.
    """
    factors, lengths, level, share = limits
    near, count = np.empty(len(pulls), np.intp), 0
    for g in range(len(pulls) if wanted else 0):
        near[count] = g
        count += pulls[g] >= share * level * factors[g]
    if count <= wanted:
        return near[:count], -np.inf, 1.0
    scores, top = np.empty(count), 1e-300
    for place in range(count):
        block = np.uintp(near[place])
        scores[place] = (pulls[block] - level * factors[block]) / lengths[block]
        top = max(top, scores[place])
    best, least = highest(scores, wanted)
    for place in range(len(best)):
        best[place] = near[best[place]]
    return best, least, top


@kernel
def _regroup(
    members: Indices, stay: Any, new: Indices, layout: Layout, first: int
) -> tuple[Indices, Indices, Indices]:
    """The members that stay and the new ones, the rows of the block that stay, and all columns."""
    order, starts, sizes = layout[:3]
    joined = np.empty(len(members) + len(new), np.intp)
    kept, columns = np.empty(first + len(order), np.intp), np.empty(len(order), np.intp)
    kept[0], row, size, count, total = 0, first, first, 0, 0
    for place, g in enumerate(members):
        joined[count] = g
        for offset in range(sizes[g]):
            kept[size] = row + offset
            size += stay[place]
        row, count = row + sizes[g], count + stay[place]
    for g in new:
        joined[count], count = g, count + 1
    for g in joined[:count]:
        for offset in range(sizes[g]):
            columns[total], total = order[starts[g] + offset], total + 1
    return joined[:count], kept[:size], columns[:total]


@kernel
def _exchange(
    pulls: Array,
    inside: Array,
    members: Indices,
    layout: Layout,
    limits: Limits,
    wanted: int,
    first: int,
) -> tuple[float, tuple[Indices, Indices, Indices]]:
    """`Selection.unmet` and `_regroup`, where the best join and members that score less leave."""
    factors, lengths, level, share = limits
    new, least, top = _best(pulls, limits, wanted)
    unmet = least / top
    if len(pulls) - len(members) <= 2 * wanted:
        least = -np.inf
    stay = np.empty(len(members), np.bool_)
    for place, g in enumerate(members):
        pull, limit = inside[place], level * factors[g]
        scoring = pull >= share * limit and pull - limit > least * lengths[g]
        stay[place] = scoring or pull == np.inf
    return unmet, _regroup(members, stay, new, layout, first)


class Selection:
    """`members` are blocks, in the order of the working set. `support` counts those not at zero.

    No block that was last left out had more than the share `unmet` of the best score.
    """

    def __init__(self, penalty: Penalty, norms: Array, descent: Descent) -> None:
        self.penalty, self.norms, self.descent = penalty, norms, descent
        self.members, self.support, self.outside = np.empty(0, np.intp), 0, penalty.count
        blocks, self.tasks, self.unmet = penalty.blocks, descent.rows.tasks, 0.0
        self.lengths = np.sqrt(blocks.sums(norms * norms)) if len(norms) > penalty.count else norms
        self.lengths, entrywise = self.lengths + 1e-300, penalty.entrywise or not penalty.separable
        weighed = penalty.factors, self.lengths, penalty.positive, entrywise
        self.layout = blocks.order, blocks.starts, blocks.sizes, *weighed
        self.sequence: Any = None if penalty.separable else penalty.sequence.value  # type: ignore[attr-defined]

    @property
    def width(self) -> float:
        """About how many columns the support has."""
        return self.support * len(self.norms) / self.penalty.count

    def violators(self, c: Array, unit: float, alpha: float) -> tuple[int, float]:
        """How many other blocks break their limits at `c/unit`, and the level at which none do."""
        penalty, descent, self.factor = self.penalty, self.descent, 1.0
        x, noise = descent.x[descent.first :], 4 * ROUNDING * descent.fit.length
        found = _survey(c.ravel(), x, self.members, self.layout, unit, alpha, noise)
        self.pulls, self.inside, self.support, count, worst = found
        if penalty.separable or not alpha:
            return count, worst
        pulls = (np.maximum(c, 0.0) if penalty.positive else np.abs(c)).reshape(len(c), -1)
        pulls[self.members] *= x.reshape(-1, self.tasks) == 0
        rest = self.sequence[np.count_nonzero(x) :]
        # A pull under the end of the sequence cannot help the larger ones to break a limit.
        pulls = pulls.compress((pulls >= unit * alpha * rest[-1]).ravel()) / unit
        least, worst = self._sorted_limit(pulls, rest, alpha)
        # A block's limit is about the least pull that enters, or the next in the sequence.
        self.factor = min(least / max(worst, alpha), rest[0])
        count, _ = _broken(self.pulls, penalty.factors, self.lengths, least / (1 + 2 * FINE), noise)
        return count, worst if count else alpha

    def _sorted_limit(self, pulls: Array, sequence: Array, alpha: float) -> tuple[float, float]:
        """The least pull that must enter, where the zero coefficients share this `sequence`."""
        if not len(falling := np.sort(pulls)[::-1][: len(sequence)]):
            return math.inf, alpha
        totals, limits = falling.cumsum(), sequence[: len(falling)].cumsum()
        excess = totals - alpha * limits
        last = excess.argmax()
        least = falling[last] if excess[last] > FINE * alpha * self.sequence[0] else math.inf
        return least, float((totals / limits).max()) if limits[0] else alpha

    def _intake(self, count: int) -> int:
        """How many blocks may join, where `count` break their limits."""
        cols, support, height = len(self.norms), self.support, self.descent.columns.height
        width = cols / self.penalty.count
        cheap = max(math.sqrt(CHEAP * self.tasks / height), math.sqrt(2 * cols))
        fewest = min(max(FEWEST, math.sqrt(2 * cols)) * math.sqrt(width), cheap) / width
        spare = min(count / 2 + 4 + support / 8, CHEAP / (height * (support + count) * width**2))
        sure = self.descent.loose and support >= SURE * len(self.members)
        sure = sure and self.descent.rows.loss.quadratic
        bold = min(GROWTH * support, height / (TALL * width)) if sure else 0
        return math.ceil(min(max(fewest, support, bold), count + spare))

    def recruit(self, count: int, level: float, worst: float) -> None:
        """Admit the best-scoring blocks, in place of members that are zero and score less."""
        penalty, members = self.penalty, self.members
        lengths = self.lengths if penalty.separable else penalty.factors
        share = max(NEAR, NEAREST - abs(worst / level - 1) / 2) if level else NEAR
        wanted, columns = self._intake(count) if count else 0, self.descent.columns
        most = count and len(members) + min(wanted, count) > MOST * len(lengths)
        if most and columns.height > 3 * len(self.norms) and self.descent.rows.loss.quadratic:
            share, wanted = 0.0, self.outside
        state = self.pulls, self.inside, members, self.layout
        limits = penalty.factors, lengths, level * self.factor, share
        self.unmet, (members, kept, indices) = _exchange(*state, limits, wanted, columns.first)
        joining = columns.first + len(indices) > len(kept)
        if joining or len(kept) < self.descent.keeps * columns.size:
            self.members, self.outside = members, len(lengths) - len(members)
            self.descent.change(kept, indices, self.norms)

    def norm(self, level: float) -> Norm:
        """`level` times the penalty, on the working set."""
        penalty, members, first = self.penalty, self.members, self.descent.first
        if not penalty.separable and level and len(members):
            sequence = level * self.sequence[: len(members) * self.tasks]
            return Clusters(sequence, first, penalty.positive)
        return Blocks(penalty, members, level, first, self.tasks)
