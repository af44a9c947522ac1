"""Sparse affine maps with rational entries, in which nothing is ever rounded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from flint import arb, fmpq

from lassodual.data.inputs import Indices

# Floats, integers or fractions, alone or in an array, as FLINT's rationals. These refuse to be
# added to a float or multiplied by one, so no rounding can slip in.
rational = np.frompyfunc(lambda number: fmpq(*number.as_integer_ratio()), 1, 1)


def runs(starts: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """Each `k` as often as `counts[k]`, and beside it `starts[k]`, `starts[k] + 1` and so on."""
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (starts - np.cumsum(counts) + counts)[which]


@dataclass(frozen=True, eq=False)
class RationalMap:
    """`size` rows, with `values[k]` at `(rows[k], cols[k])`, in that order and with no zeros.

    Entry 0 of every point is 1, so column 0 holds the constant terms. A value that is irrational
    is a ball around it.
    """

    size: int
    rows: Indices
    cols: Indices
    values: Any

    @classmethod
    def of(cls, size: int, rows: Indices, cols: Indices, values: Any) -> Self:
        """From entries in any order. Those at one place add up."""
        order = np.lexsort((cols, rows))
        rows, cols = rows[order], cols[order]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(cols, prepend=-1))
        sums = np.add.reduceat(values[order], firsts)
        kept = ~(sums == 0)
        return cls(size, rows[firsts[kept]], cols[firsts[kept]], sums[kept])

    @classmethod
    def of_columns(cls, cols: Indices) -> Self:
        return cls(len(cols), np.arange(len(cols)), cols, np.full(len(cols), fmpq(1)))

    @classmethod
    def stacked(cls, maps: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(each.size for each in maps)])
        parts = [(m.rows + start, m.cols, m.values) for m, start in zip(maps, starts, strict=False)]
        return cls(int(starts[-1]), *map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def in_balls(self) -> Any:
        """Which values are only enclosed."""
        return np.array([type(value) is arb for value in self.values], dtype=bool)

    def spans(self, rows: Indices) -> tuple[Indices, Indices]:
        """Where the entries of each of those rows start, and how many they are."""
        starts = np.searchsorted(self.rows, rows)
        return starts, np.searchsorted(self.rows, rows, side="right") - starts

    def combined(self, size: int, outs: Indices, ins: Indices, weights: Any = None) -> Self:
        """`size` rows, where row `outs[k]` gains `weights[k]` times this map's row `ins[k]`."""
        which, entries = runs(*self.spans(ins))
        values = self.values[entries] if weights is None else self.values[entries] * weights[which]
        return self.of(size, outs[which], self.cols[entries], values)

    def take(self, rows: Indices) -> Self:
        """Those rows, in that order. −1 gives a row of zeros."""
        which, entries = runs(*self.spans(rows))
        return type(self)(len(rows), which, self.cols[entries], self.values[entries])

    def where(self, kept: Any) -> Self:
        return type(self)(self.size, self.rows[kept], self.cols[kept], self.values[kept])

    def __neg__(self) -> Self:
        return type(self)(self.size, self.rows, self.cols, -self.values)

    def transposed(self, width: int) -> Self:
        return self.of(width, self.cols, self.rows, self.values)

    def at(self, point: Any) -> Any:
        """The rows' values at a point of rationals, or of balls."""
        values = np.full(self.size, fmpq(0))
        np.add.at(values, self.rows, self.values * point[self.cols])
        return values

    def dense(self, width: int) -> Any:
        matrix = np.full((self.size, width), fmpq(0))
        matrix[self.rows, self.cols] = self.values
        return matrix

    @cached_property
    def _rounded(self) -> Any:
        return self.values.astype(float)

    def floats(self, width: int) -> Any:
        """The sparse matrix of the nearest floats."""
        return sp.csr_array((self._rounded, (self.rows, self.cols)), shape=(self.size, width))
