"""A sum of Euclidean lengths on a working set. The ℓ1 norm has blocks of one entry.

Block `g` is `x[starts[g] : starts[g + 1]]`. Entries from `signed` on may not be negative.
"""

import math

import numpy as np

from lassodual.data.compiled import kernel, variant
from lassodual.data.inputs import Array, Indices
from lassodual.penalties.base import Penalty
from lassodual.solvers.quadratic.newton import descend
from lassodual.solvers.smooth import conditions, gradient
from lassodual.solvers.smooth.face import Face, Parts


@kernel
def _length(v: Array, first: int, last: int) -> float:
    if last == first + 1:
        return abs(v[first])
    total = 0.0
    for j in range(np.uintp(first), np.uintp(last)):
        total += v[j] * v[j]
    return math.sqrt(total)


@kernel
def _value(norm: Parts, x: Array) -> float:
    starts, limits, total = norm[0], norm[1], 0.0
    for g in range(len(limits)):
        total += limits[g] * _length(x, starts[g], starts[g + 1])
    return total


@kernel
def prox(norm: Parts, v: Array, metric: Array, step: float, out: Array) -> int:
    """Minimise `½Σ metric·(out − v)² + step·norm(out)`. Returns the number of nonzero blocks."""
    starts, limits, signed, _ = norm
    for j in range(len(v)):
        out[j] = v[j] if j < signed else max(v[j], 0.0)
    count = 0
    if len(limits) == len(v):
        for j in range(len(v)):
            cut = step * limits[j] / metric[j]
            out[j] -= max(min(out[j], cut), -cut)
            count += out[j] != 0
        return count
    for g in range(len(limits)):
        length, cut = _length(out, starts[g], starts[g + 1]), step * limits[g] / metric[starts[g]]
        share = 1 - cut / length if length > cut else 0.0
        count += length > cut
        for j in range(np.uintp(starts[g]), np.uintp(starts[g + 1])):
            out[j] *= share
    return count


@kernel
def error(norm: Parts, x: Array, c: Array, scales: Array) -> float:
    starts, limits, signed, _ = norm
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
def _face(norm: Parts, x: Array) -> Face:
    starts, limits, signed, _ = norm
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


@kernel
def _lay_out(
    first: int,
    members: Indices,
    sizes: Indices,
    factors: Array,
    tasks: int,
    level: float,
    split: bool,
) -> tuple[Indices, Array, Array]:
    """Where each block starts, its limit, and each entry's share of that."""
    total = first
    for g in members:
        total += sizes[g] * tasks
    starts, each, shares, count = np.empty(total + 1, np.intp), np.zeros(total), np.zeros(total), 0
    end = starts[0] = 0
    for g in range(-first, len(members)):
        size, limit = (
            (sizes[members[g]] * tasks, level * factors[members[g]]) if g >= 0 else (1, 0.0)
        )
        share = limit if split else limit / math.sqrt(size)
        for j in range(size):
            shares[end], end = share, end + 1
            if split or not limit or j == size - 1:
                each[count], starts[count + 1] = limit, end
                count += 1
    return starts[: count + 1], each[:count], shares


class Blocks:
    """A `Norm` for the entries from `first` on: `level` times the penalty of those `members`.

    Where the penalty is entrywise, or a limit is zero, each entry is a block of its own.
    """

    descend = staticmethod(kernel(variant(gradient.descend, "blocks", prox=prox, error=error)))
    examine = staticmethod(kernel(variant(conditions.examine, "blocks", error=error)))

    def __init__(self, penalty: Penalty, members: Indices, level: float, first: int, tasks: int):
        blocks = members, penalty.blocks.sizes, penalty.factors, tasks
        starts, limits, self.limits = _lay_out(first, *blocks, level, penalty.entrywise)
        self.signed = first if penalty.positive else len(self.limits)
        self.parts = starts, limits, self.signed, members[:0]

    def value(self, x: Array) -> float:
        return float(_value(self.parts, x))

    def error(self, x: Array, c: Array, scales: Array) -> float:
        return float(error(self.parts, x, c, scales))

    def face(self, x: Array) -> Face:
        return _face(self.parts, x)

    def retract(self, face: Face, x: Array, d: Array, out: Array) -> float:
        return float(_retract(face, self.signed, x, d, out))

    def walk(self, face: Face, U: Array, z: Array, x: Array, out: Array) -> None:
        members, out[:] = face.members, x
        signs = np.zeros(len(x))
        signs[members] = np.where(members < self.signed, np.sign(face.gradient), 1.0)
        descend(U, members.copy(), len(U), z, np.empty(len(U)), signs, out, np.zeros(len(x)))
