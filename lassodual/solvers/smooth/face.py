"""A face: the coefficients that are not zero, in the parts on which the penalty is smooth."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices

# The share of its limit to which each optimality condition is met in the end.
FINE = 1e-10
# A penalty as compiled code takes it: `(starts, limits, signed, order)`. Entries from `signed` on
# may not be negative. Blocks have no `order`. Clusters have a falling sequence as their `limits`,
# and their entries form the last block of `starts`.
Parts = tuple[Indices, Array, int, Indices]


class Face(NamedTuple):
    """Part `g` is `members[starts[g] : starts[g + 1]]`, and `units` holds its direction.

    Along that direction the penalty is linear. Across it, the curvature is `bends[g]`: a group's
    limit over its length, or infinity for a cluster of SLOPE, which moves as one. `gradient` is the
    penalty's, for each member.
    """

    members: Indices
    starts: Indices
    units: Array
    bends: Array
    gradient: Array


class Norm(Protocol):
    """A penalty with its factor α, on a working set. It leaves the intercept alone."""

    #: The bound on each entry's correlation, or its share of its block's.
    limits: Array
    parts: Parts
    #: `gradient.descend` and `conditions.examine`, compiled with its own `prox` and `error`.
    descend: Any
    examine: Any

    def value(self, x: Array) -> float: ...

    def error(self, x: Array, c: Array, scales: Array) -> float:
        """How far the correlations `c` are from a subgradient at `x`, in units of `scales`."""

    def face(self, x: Array) -> Face: ...

    def retract(self, face: Face, x: Array, d: Array, out: Array) -> float:
        """Write `x + d`, moved back to the face's edge. Returns the share of `d` that fits."""

    def walk(self, face: Face, U: Array, z: Array, x: Array, out: Array) -> None:
        """Write the minimum of `½‖Ud − z‖²` along the face and its edges, for a flat face."""


@kernel
def metric_of(norm: Parts, diagonal: Array) -> Array:
    """The nearest curvatures, one for each entry, that a proximal step can take."""
    starts, means = norm[0], np.empty(len(diagonal))
    for g in range(len(starts) - 1):
        total = 0.0
        for j in range(starts[g], starts[g + 1]):
            total += diagonal[j]
        for j in range(starts[g], starts[g + 1]):
            means[j] = total / (starts[g + 1] - starts[g]) or 1.0
    return means


@kernel
def curve(face: Face, v: Array, image: Array) -> None:
    """Add the penalty's Hessian times `v`, which lies in the face."""
    members, starts, units, bends, _ = face
    for g in range(len(bends)):
        if 0 < bends[g] < np.inf:
            along = 0.0
            for i in range(starts[g], starts[g + 1]):
                along += units[i] * v[members[i]]
            for i in range(starts[g], starts[g + 1]):
                image[members[i]] += bends[g] * (v[members[i]] - along * units[i])


@kernel
def precondition(face: Face, metric: Array, r: Array) -> Array:
    """Solve on the face, with the diagonal `metric` in place of the loss's Hessian."""
    members, starts, units, bends, _ = face
    out = np.zeros(len(r))
    for g in range(len(bends)):
        along, curvature = 0.0, metric[members[starts[g]]]
        for i in range(starts[g], starts[g + 1]):
            along += units[i] * r[members[i]]
        across = 1 / (curvature + bends[g])
        along *= 1 / curvature - across
        for i in range(starts[g], starts[g + 1]):
            out[members[i]] = along * units[i] + across * r[members[i]]
    return out


@kernel
def add_bends(face: Face, matrix: Array) -> None:
    """Add the penalty's Hessian to a matrix for the members, where no part is a cluster."""
    _, starts, units, bends, _ = face
    for g in range(len(bends)):
        for i in range(starts[g], starts[g + 1]):
            for j in range(starts[g], starts[g + 1]):
                matrix[i, j] += bends[g] * ((i == j) - units[i] * units[j])


@kernel
def merge(face: Face, matrix: Array) -> Array:
    """A matrix for the members as one for the parts, where each moves along its direction."""
    _, starts, units, bends, _ = face
    merged, row = np.empty((len(bends), len(bends))), np.empty(len(units))
    for g in range(len(bends)):
        row.fill(0.0)
        for i in range(starts[g], starts[g + 1]):
            for j in range(len(row)):
                row[j] += units[i] * matrix[i, j]
        for other in range(len(bends)):
            total = 0.0
            for j in range(starts[other], starts[other + 1]):
                total += units[j] * row[j]
            merged[g, other] = total
    return merged
