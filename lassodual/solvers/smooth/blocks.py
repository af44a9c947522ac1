"""A sum of Euclidean lengths on a working set. The ℓ1 norm has blocks of one entry.

Block `g` is `x[starts[g] : starts[g + 1]]`. Entries from `signed` on may not be negative.
"""

import math

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.smooth.face import Face


@kernel
def _length(v: Array, first: int, last: int) -> float:
    if last == first + 1:
        return abs(v[first])  # type: ignore[no-any-return]
    total = 0.0
    for j in range(np.uintp(first), np.uintp(last)):
        total += v[j] * v[j]
    return math.sqrt(total)


@kernel
def _value(starts: Indices, limits: Array, x: Array) -> float:
    total = 0.0
    for g in range(len(limits)):
        total += limits[g] * _length(x, starts[g], starts[g + 1])
    return total


@kernel
def _prox(
    starts: Indices, limits: Array, signed: int, v: Array, metric: Array, step: float, out: Array
) -> int:
    for j in range(len(v)):
        out[j] = v[j] if j < signed else max(v[j], 0.0)
    count = 0
    for g in range(len(limits)):
        length, cut = _length(out, starts[g], starts[g + 1]), step * limits[g] / metric[starts[g]]
        share = 1 - cut / length if length > cut else 0.0
        count += length > cut
        for j in range(np.uintp(starts[g]), np.uintp(starts[g + 1])):
            out[j] *= share
    return count


@kernel
def _error(starts: Indices, limits: Array, signed: int, x: Array, c: Array, scales: Array) -> float:
    pull, worst = np.empty(len(c)), 0.0
    for j in range(len(c)):
        pull[j] = c[j] if j < signed or x[j] else max(c[j], 0.0)
    for g in range(len(limits)):
        first, last = starts[g], starts[g + 1]
        heading, length = x, _length(x, first, last)
        if not length:
            heading, length = pull, _length(pull, first, last)
            if length <= limits[g]:
                continue
        for j in range(np.uintp(first), np.uintp(last)):
            worst = max(worst, abs(pull[j] - heading[j] / length * limits[g]) / scales[j])
    return worst


@kernel
def _face(starts: Indices, limits: Array, signed: int, x: Array) -> Face:
    members, heads = np.empty(len(x), np.intp), np.zeros(len(limits) + 1, np.intp)
    units, gradient, bends = np.empty(len(x)), np.empty(len(x)), np.empty(len(limits))
    size = count = 0
    for g in range(len(limits)):
        length = _length(x, starts[g], starts[g + 1])
        for j in range(starts[g], starts[g + 1]):
            if x[j] or (j < signed and (length or not limits[g])):
                members[size], units[size] = j, x[j] / length if length else 0.0
                gradient[size] = limits[g] * units[size]
                size += 1
        if size > heads[count]:
            bends[count] = limits[g] / length if length and size > heads[count] + 1 else 0.0
            count += 1
            heads[count] = size
    return Face(members[:size], heads[: count + 1], units[:size], bends[:count], gradient[:size])


@kernel
def _retract(face: Face, signed: int, x: Array, d: Array, out: Array) -> float:
    members, starts, _, _, gradient = face
    fits = 1.0
    for j in range(len(x)):
        out[j] = x[j] + d[j]
        if j >= signed and out[j] < 0:
            out[j], fits = 0.0, min(fits, -x[j] / d[j])
    for g in range(len(starts) - 1):
        before = change = 0.0
        for i in range(starts[g], starts[g + 1]):
            before += gradient[i] * x[members[i]]
            change += gradient[i] * d[members[i]]
        if before + change < 0:
            fits = min(fits, -before / change)
            for i in range(starts[g], starts[g + 1]):
                out[members[i]] = 0.0
    return fits


class Blocks:
    """A `Norm` with one of `limits` for each of the blocks, which have these `sizes`."""

    def __init__(self, sizes: Indices, limits: Array, signed: int) -> None:
        self.sizes, self.starts = sizes, np.zeros(len(sizes) + 1, np.intp)
        sizes.cumsum(out=self.starts[1:])
        self.parts, self.signed = (self.starts, limits, signed), signed
        self.limits = (limits / np.sqrt(sizes)).repeat(sizes)

    def value(self, x: Array) -> float:
        return _value(*self.parts[:2], x)  # type: ignore[no-any-return]

    def metric(self, diagonal: Array) -> Array:
        means = np.add.reduceat(diagonal, self.starts[:-1]) / self.sizes
        return np.where(means > 0, means, 1.0).repeat(self.sizes)

    def prox(self, v: Array, metric: Array, step: float, out: Array) -> int:
        return _prox(*self.parts, v, metric, step, out)  # type: ignore[no-any-return]

    def error(self, x: Array, c: Array, scales: Array) -> float:
        return _error(*self.parts, x, c, scales)  # type: ignore[no-any-return]

    def face(self, x: Array) -> Face:
        return _face(*self.parts, x)  # type: ignore[no-any-return]

    def retract(self, face: Face, x: Array, d: Array, out: Array) -> float:
        return _retract(face, self.signed, x, d, out)  # type: ignore[no-any-return]
