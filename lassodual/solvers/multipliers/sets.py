"""A loss or penalty with kinks is `max ⟨q, v⟩` over a set of slopes `q`. These are the sets.

Each works on floats and on FLINT's numbers alike.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from lassodual.arithmetic.structures import Partition
from lassodual.data.compiled import kernel
from lassodual.data.inputs import Indices


class Jacobian(NamedTuple):
    """`diag(diagonal)`, less `factor·u·uᵀ` on the entries at `places`, for each of `parts`."""

    diagonal: Any
    parts: list[tuple[Indices, Any, Any]]


class Slopes(Protocol):
    def project(self, w: Any) -> Any:
        """The nearest point. Entries that do not move are returned unchanged."""

    def jacobian(self, w: Any) -> Jacobian:
        """The derivative of `project`."""


@dataclass(frozen=True)
class Box:
    low: Any
    high: Any

    def project(self, w: Any) -> Any:
        return np.minimum(np.maximum(w, self.low), self.high)

    def jacobian(self, w: Any) -> Jacobian:
        return Jacobian(1.0 * ((w > self.low) & (w < self.high)), [])


@dataclass(frozen=True)
class Spheres:
    """Each block is within its radius. With `positive`, negative entries are not counted."""

    blocks: Partition
    radii: Any
    positive: bool = False

    def _shrinking(self, w: Any) -> tuple[Any, Any, Any]:
        """The entries that shrink, each block's squared length, and the factor of each entry."""
        counted = w > 0 if self.positive else np.ones(len(w), bool)
        squares = self.blocks.sums(w * w * (1.0 * counted))
        outside, factors = squares > self.radii * self.radii, np.ones_like(squares)
        factors[outside] = self.radii[outside] / np.sqrt(squares[outside])
        moved = counted & (outside | (self.radii == 0))[self.blocks.labels]
        return moved, squares, np.where(moved, (factors * (1.0 * outside))[self.blocks.labels], 1.0)

    def project(self, w: Any) -> Any:
        return w * self._shrinking(w)[2]

    def jacobian(self, w: Any) -> Jacobian:
        moved, squares, factors = self._shrinking(w)
        parts = []
        for block in np.unique(self.blocks.labels[moved & (factors > 0)]):
            places = (places := self.blocks.blocks[block])[moved[places]]
            parts.append((places, factors[places[0]] / squares[block], w[places]))
        return Jacobian(factors, parts)


def _pool(sums: Any, sizes: Indices) -> int:
    """Merge neighbours in place until their means fall. Returns the number of pools."""
    count = 0
    for i in range(len(sums)):
        total, size = sums[i], 1
        while count and sums[count - 1] * size <= total * int(sizes[count - 1]):
            count -= 1
            total, size = total + sums[count], size + int(sizes[count])
        sums[count], sizes[count] = total, size
        count += 1
    return count


_pool_floats = kernel(_pool)


@dataclass(frozen=True)
class Permutahedron:
    """The `k` largest sizes sum to no more than the first `k` of a falling `sequence`."""

    sequence: Any
    positive: bool = False

    def _clusters(self, w: Any) -> tuple[Indices, Indices, Any]:
        """The entries that move, largest first; the sizes of their clusters; and their signs."""
        sizes = w if self.positive else np.abs(w)
        order = np.argsort(-sizes)
        counts, sums = np.empty(len(w), np.intp), sizes[order] - self.sequence
        count = (_pool if w.dtype == object else _pool_floats)(sums, counts)
        counts = counts[:count][sums[:count] > 0]
        order = order[: counts.sum()]
        return order, counts, np.where(w[order] > 0, 1.0, -1.0)

    def project(self, w: Any) -> Any:
        order, counts, signs = self._clusters(w)
        sizes, starts, nearest = signs * w[order], np.cumsum(counts) - counts, w.copy()
        if order.size:
            # Measuring from each cluster's first entry keeps the digits of a small sequence.
            sizes = sizes - np.repeat(sizes[starts], counts)
            shifts = np.add.reduceat(self.sequence[: len(order)] - sizes, starts) / (1.0 * counts)
            nearest[order] = signs * (sizes + np.repeat(shifts, counts))
        return nearest

    def jacobian(self, w: Any) -> Jacobian:
        order, counts, signs = self._clusters(w)
        diagonal, one, ends = np.ones(len(w)), 0 * self.sequence[0] + 1, np.cumsum(counts)
        diagonal[order[ends[counts == 1] - 1]] = 0.0
        spans = (slice(end - n, end) for end, n in zip(ends, counts, strict=True) if n > 1)
        return Jacobian(diagonal, [(order[s], one / len(order[s]), signs[s]) for s in spans])
