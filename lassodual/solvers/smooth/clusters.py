"""The sorted ℓ1 norm on a working set. A cluster is the coefficients that share one size."""

import numpy as np

from lassodual.data.compiled import kernel, variant
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.quadratic.newton import descend
from lassodual.solvers.smooth import conditions, gradient
from lassodual.solvers.smooth.face import Face, Parts


@kernel
def _pool(values: Array) -> int:
    """Overwrite with the nearest falling values, by pooling neighbours that rise.

    Returns the number of pools above zero.
    """
    means, ends = np.empty(len(values)), np.zeros(len(values) + 1, np.intp)
    count = 0
    for i in range(len(values)):
        mean, size = values[i], 1
        while count and means[count - 1] <= mean:
            count -= 1
            other = ends[count + 1] - ends[count]
            size += other
            mean += (means[count] - mean) * other / size
        means[count], ends[count + 1] = mean, i + 1
        count += 1
    above = 0
    for pool in range(count):
        above += means[pool] > 0
        for i in range(ends[pool], ends[pool + 1]):
            values[i] = means[pool]
    return above


@kernel
def _sort(sizes: Array, order: Indices) -> None:
    """Make `sizes[order]` fall, by a stable merge. Runs that are already in order cost nothing."""
    spare, width = np.empty(len(order), np.intp), 1
    while width < len(order):
        for middle in range(width, len(order), 2 * width):
            # Only the entries of the first run that the second overtakes need to move.
            first, last = middle, min(middle + width, len(order))
            while first > middle - width and sizes[order[first - 1]] < sizes[order[middle]]:
                first -= 1
                spare[first] = order[first]
            left, right = first, middle
            while left < middle:
                if right < last and sizes[order[right]] > sizes[spare[left]]:
                    order[left + right - middle] = order[right]
                    right += 1
                else:
                    order[left + right - middle] = spare[left]
                    left += 1
        width *= 2


@kernel
def _value(norm: Parts, x: Array) -> float:
    sequence, order, sizes, total = norm[1], norm[3].copy(), x.copy(), 0.0
    for j in order:
        sizes[j] = abs(x[j])
    _sort(sizes, order)
    for i in range(len(order)):
        total += sizes[order[i]] * sequence[i]
    return total


@kernel
def prox(norm: Parts, v: Array, metric: Array, step: float, out: Array) -> int:
    """Minimise `½Σ metric·(out − v)² + step·norm(out)`. Returns the number of clusters."""
    _, sequence, signed, order = norm
    first, cut, sizes = len(v) - len(order), step / metric[-1], np.empty(len(v))
    # An entry below the end of the sequence is zero wherever it sorts, so it need not move.
    floor = cut * sequence[-1]
    for j in range(len(v)):
        sizes[j] = max(abs(v[j]) if j < signed else v[j], floor)
    _sort(sizes, order)
    values = np.empty(len(order))
    for i in range(len(order)):
        values[i] = sizes[order[i]] - cut * sequence[i] if sizes[order[i]] > floor else 0.0
    count = _pool(values)
    for j in range(first):
        out[j] = v[j]
    for i in range(len(order)):
        out[order[i]] = np.copysign(values[i], v[order[i]]) if values[i] > 0 else 0.0
    return count


@kernel
def error(norm: Parts, x: Array, c: Array, scales: Array) -> float:
    _, sequence, signed, order = norm
    first, worst = len(x) - len(order), 0.0
    for j in range(first):
        worst = max(worst, abs(c[j]) / scales[j])
    sizes, pulls = np.empty(len(x)), np.empty(len(x))
    for j in order:
        sizes[j] = abs(x[j])
        pulls[j] = np.sign(x[j]) * c[j] if x[j] else abs(c[j]) if j < signed else c[j]
    # By the size of `x`, and within a cluster by the outward pull.
    order = order.copy()
    _sort(pulls, order)
    _sort(sizes, order)
    values, start = np.empty(len(order)), 0
    for end in range(1, len(order) + 1):
        values[end - 1] = pulls[order[end - 1]] - sequence[end - 1]
        if end == len(order) or sizes[order[end]] != sizes[order[start]]:
            if end > start + 1:
                _pool(values[start:end])
            scale = 0.0
            for i in range(start, end):
                scale = max(scale, scales[order[i]])
            for i in range(start, end):
                worst = max(worst, (abs(values[i]) if x[order[i]] else values[i]) / scale)
            start = end
    return worst


@kernel
def _face(x: Array, order: Indices, sequence: Array, first: int) -> Face:
    members, starts = np.empty(len(x), np.intp), np.zeros(len(x) + 1, np.intp)
    units, gradient = np.ones(len(x)), np.zeros(len(x))
    for j in range(first):
        members[j], starts[j + 1] = j, j + 1
    size = count = first
    while size < len(x) and x[first + order[size - first]]:
        j = members[size] = first + order[size - first]
        gradient[size] = np.sign(x[j]) * sequence[size - first]
        size += 1
        if size == len(x) or abs(x[first + order[size - first]]) != abs(x[j]):
            for i in range(starts[count], size):
                units[i] = np.sign(x[members[i]]) / np.sqrt(size - starts[count])
            count += 1
            starts[count] = size
    bends = np.full(count, np.inf)
    return Face(members[:size], starts[: count + 1], units[:size], bends, gradient[:size])


@kernel
def _retract(members: Indices, x: Array, d: Array, out: Array) -> float:
    values, fits = np.empty(len(members)), 1.0
    below = falling = 0.0
    for i in range(len(members) - 1, -1, -1):
        size, change = abs(x[members[i]]), np.sign(x[members[i]]) * d[members[i]]
        if size - below < falling - change:
            fits = min(fits, (size - below) / (falling - change))
        values[i], below, falling = size + change, size, change
    _pool(values)
    for i in range(len(members)):
        out[members[i]] = np.sign(x[members[i]]) * max(values[i], 0.0)
    return fits


class Clusters:
    """A `Norm` with this falling `sequence`, for the entries from `first` on."""

    descend = staticmethod(kernel(variant(gradient.descend, "clusters", prox=prox, error=error)))
    examine = staticmethod(kernel(variant(conditions.examine, "clusters", error=error)))

    def __init__(self, sequence: Array, first: int, positive: bool) -> None:
        self.sequence, self.first = sequence, first
        self.limits = np.zeros(first + len(sequence))
        self.limits[first:] = sequence.sum() / len(sequence)
        size = len(self.limits)
        starts = np.array([*range(first + 1), size], np.intp)
        self.parts = starts, sequence, first if positive else size, np.arange(first, size)

    def value(self, x: Array) -> float:
        return float(_value(self.parts, x))

    def error(self, x: Array, c: Array, scales: Array) -> float:
        return float(error(self.parts, x, c, scales))

    def face(self, x: Array) -> Face:
        order = (-np.abs(x[self.first :])).argsort(kind="stable")
        return _face(x, order, self.sequence, self.first)

    def retract(self, face: Face, x: Array, d: Array, out: Array) -> float:
        np.add(x, d, out=out)
        return float(_retract(face.members[self.first :], x, d, out))

    def walk(self, face: Face, U: Array, z: Array, x: Array, out: Array) -> None:
        """In terms of the gaps between neighbouring clusters, the face is an orthant."""
        members, first, counts = face.members, self.first, np.diff(face.starts)
        heads = members[face.starts[:-1]]
        # With no ties, `U` is for the members as they are, and not along their directions.
        U *= np.sqrt(counts) if len(U) < len(members) else face.units
        U[:, first:] = U[:, first:].cumsum(axis=1)
        gaps, signs = x[heads], np.ones(len(U))
        gaps[first:], signs[:first] = -np.diff(np.abs(gaps[first:]), append=0.0), 0.0
        descend(U, np.arange(len(U)), len(U), z, np.empty(len(U)), signs, gaps, np.zeros(len(U)))
        gaps[first:] = gaps[first:][::-1].cumsum()[::-1]
        out[members] = gaps.repeat(counts) * np.sign(face.units)
