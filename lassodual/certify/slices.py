"""Products in about twice float64's precision, from ordinary matrix products.

Both factors are cut into slices of so few bits that their products add up with no rounding, in
any order (Ozaki, Ogita, Oishi and Rump, 2012). Only what is left over is rounded.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lassodual.arithmetic.interval import gamma
from lassodual.data.inputs import Array

SLICES = 3
# Sixteen integers of this many bits add up exactly.
SUMMED_BITS = 48
# Slices are cut for numbers of at least this size, so no product of two underflows, and the error
# that is allowed for them is far more than underflow takes from the rest.
LEAST_UNIT = 2.0**-400


class Doubled(NamedTuple):
    """Each entry of a vector is within `error` of `high + low`."""

    high: Array
    low: Array
    error: float


def _peak(values: Array) -> float:
    return float(np.abs(values).max())


def _unit(values: Array) -> float:
    """A power of two above every entry. Not finite if an entry is not, or is near to overflow."""
    peak = _peak(values) + LEAST_UNIT
    return math.ldexp(1.0, math.frexp(peak)[1]) if peak < 1 / LEAST_UNIT else math.nan


def _sliced(values: Array, unit: float, bits: int, count: int) -> Array:
    """Slices, and last the rest, which add up to `values` exactly.

    Slice i is a multiple of `unit·2^(−i·bits)`, by an integer of at most `2^bits`.
    """
    parts, rest = np.empty((count + 1, *values.shape)), values
    for part in parts[:-1]:
        unit *= 2.0**-bits
        np.add(rest, shift := 1.5 * 2.0**52 * unit, out=part)
        part -= shift
        rest = np.subtract(rest, part, out=parts[-1])
    return parts


def _total(terms: Array, error: float) -> Doubled:
    """The sum of up to sixteen rows, which together are off by `error`."""
    unit = _unit(terms)
    exact, rest = _sliced(terms, unit, SUMMED_BITS, 1).sum(axis=1)
    high = exact + rest
    # Knuth's two-sum: `low` is exactly what `high` lost.
    kept = high - exact
    low = (exact - (high - kept)) + (rest - kept)
    return Doubled(high, low, error + gamma(len(terms)) * len(terms) * unit * 2.0**-SUMMED_BITS)


def _halves(values: Array) -> tuple[Array, Array]:
    """Veltkamp's split, into two floats of 26 bits each."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def weighted(s: Array, v: Doubled) -> Doubled:
    """The product, entry by entry, with weights between 0 and 1."""
    terms = [a * b for a in _halves(s) for b in _halves(v.high)]
    return _total(np.array([*terms, s * v.low]), v.error + gamma(0) * _peak(v.low))


class SlicedMatrix:
    """A dense or CSR matrix with no entry above 1 in size."""

    def __init__(self, matrix: Any) -> None:
        self.bits = (53 - max(matrix.shape).bit_length()) // 2
        if isinstance(matrix, np.ndarray):
            self.parts: Any = _sliced(matrix, 1.0, self.bits, SLICES)
        else:
            pattern, parts = (
                (matrix.indices, matrix.indptr),
                _sliced(matrix.data, 1.0, self.bits, SLICES),
            )
            self.parts = [type(matrix)((part, *pattern), shape=matrix.shape) for part in parts]

    def times(self, v: Doubled, transposed: bool = False) -> Doubled:
        """`v` as a row, times the matrix or its transpose."""
        unit, count = _unit(v.high), len(v.high)
        slices = _sliced(v.high, unit, self.bits, SLICES)
        slices[-1] += v.low
        terms = np.concatenate([slices @ (part.T if transposed else part) for part in self.parts])
        # Only products with a rest are rounded, and a number's slices sum to under twice its unit.
        rests = _peak(slices[-1]) + unit * 2.0 ** (-SLICES * self.bits)
        return _total(terms, 2 * count * (gamma(count) * rests + v.error))
