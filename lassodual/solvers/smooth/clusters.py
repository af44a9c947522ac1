"""The sorted ℓ1 norm on a working set. A cluster is the coefficients that share one size."""

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.smooth.face import Face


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
def _shrink(sizes: Array, order: Indices, cut: float, sequence: Array, v: Array, out: Array) -> int:
    values = np.empty(len(order))
    for i in range(len(order)):
        values[i] = sizes[order[i]] - cut * sequence[i]
    count = _pool(values)
    for i in range(len(order)):
        out[order[i]] = np.copysign(values[i], v[order[i]]) if values[i] > 0 else 0.0
    return count  # type: ignore[no-any-return]


@kernel
def _error(x: Array, pulls: Array, order: Indices, sequence: Array, scales: Array) -> float:
    """`order` sorts by the size of `x`, and within a cluster by the outward pull."""
    values, worst, start = np.empty(len(x)), 0.0, 0
    for end in range(1, len(x) + 1):
        values[end - 1] = pulls[order[end - 1]] - sequence[end - 1]
        if end == len(x) or abs(x[order[end]]) != abs(x[order[start]]):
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

    def __init__(self, sequence: Array, first: int, positive: bool) -> None:
        self.sequence, self.first, self.positive = sequence, first, positive
        self.limits = np.zeros(first + len(sequence))
        self.limits[first:] = sequence.sum() / max(1, len(sequence))

    def value(self, x: Array) -> float:
        return float(np.sort(np.abs(x[self.first :]))[::-1] @ self.sequence)

    def metric(self, diagonal: Array) -> Array:
        metric = diagonal.copy()
        metric[self.first :] = diagonal[self.first :].sum() / max(1, len(self.sequence))
        return np.where(metric > 0, metric, 1.0)

    def prox(self, v: Array, metric: Array, step: float, out: Array) -> int:
        first = self.first
        out[:first], v = v[:first], v[first:]
        sizes = np.maximum(v, 0.0) if self.positive else np.abs(v)
        return int(
            _shrink(sizes, (-sizes).argsort(), step / metric[-1], self.sequence, v, out[first:])
        )

    def error(self, x: Array, c: Array, scales: Array) -> float:
        first = self.first
        free = np.max(np.abs(c[:first]) / scales[:first], initial=0.0)
        x, c = x[first:], c[first:]
        pulls = c if self.positive else np.where(x, np.sign(x) * c, np.abs(c))
        order = np.lexsort((-pulls, -np.abs(x)))
        return float(max(free, _error(x, pulls, order, self.sequence, scales[first:])))

    def face(self, x: Array) -> Face:
        order = (-np.abs(x[self.first :])).argsort(kind="stable")
        return _face(x, order, self.sequence, self.first)  # type: ignore[no-any-return]

    def retract(self, face: Face, x: Array, d: Array, out: Array) -> float:
        np.add(x, d, out=out)
        return float(_retract(face.members[self.first :], x, d, out))
