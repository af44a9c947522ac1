"""Newton's equations on a face, by conjugate gradients, with a Cholesky factor where that pays."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.quadratic.cholesky import backward, forward
from lassodual.solvers.smooth.face import FINE, Face, add_bends, curve, merge, precondition
from lassodual.solvers.smooth.hessian import BLOCKED, DAMPING, Hessian

# The most steps of conjugate gradients, and how many of them tell their rate.
STEPS, TELLING = 100, 6
# What Python adds to a step, in multiplications.
OVERHEAD = 1.5e5
# No face with more members than this is factored.
LARGEST = 3000


@kernel
def _conjugate(face: Face, state: Array, image: Array, energy: float) -> bool:
    """Move to the minimum along the heading, whose product with `H` is `image`."""
    d, fit, r, heading = state[0], state[1], state[2], state[3]
    full, curvature = image.copy(), 0.0
    curve(face, heading, full)
    for j in range(len(d)):
        curvature += heading[j] * full[j]
    if not curvature > 0:
        return False
    for j in range(len(d)):
        d[j] += energy / curvature * heading[j]
        fit[j] += energy / curvature * image[j]
        r[j] -= energy / curvature * full[j]
    return True


@kernel
def _forward(face: Face, U: Array, r: Array) -> Array:
    """`U⁻ᵀr` on the face, where `U` factors the matrix for its members or for its clusters."""
    members, starts, units, _, _ = face
    v, merged = np.zeros(len(U)), len(U) < len(members)
    for g in range(len(starts) - 1):
        for i in range(starts[g], starts[g + 1]):
            v[g if merged else i] += r[members[i]] * (units[i] if merged else 1.0)
    forward(U, len(U), v)
    return v


@kernel
def _backward(face: Face, U: Array, v: Array, size: int) -> Array:
    members, starts, units, _, _ = face
    out, merged = np.zeros(size), len(U) < len(members)
    backward(U, len(U), v)
    for g in range(len(starts) - 1):
        for i in range(starts[g], starts[g + 1]):
            out[members[i]] = units[i] * v[g] if merged else v[i]
    return out


def _factor(matrix: Array, damping: float) -> Array:
    """The upper Cholesky factor, by row, with the diagonal raised until there is one."""
    diagonal = matrix.ravel()[:: len(matrix) + 1]
    while damping < 1:
        lower, failed = dpotrf(matrix.T, lower=True)
        if not failed:
            return np.asarray(lower.T)
        damping *= 16
        diagonal += damping * diagonal + 1e-300
    return np.diag(np.sqrt(diagonal))


class System:
    """An old factor serves as long as its face stays, and steps with it stay few."""

    def __init__(self, H: Hessian) -> None:
        self.H, self.key, self.U = H, b"", np.empty((0, 0))
        self.slow = self.fresh = False

    def _price(self, face: Face, clustered: bool) -> float:
        """What a factor costs, and the steps with it, in steps without."""
        size = len(face.members)
        order = len(face.bends) if clustered else size
        work = self.H.part_cost(size) + order**3 / 2 / BLOCKED + 150 * order**2
        return work / (self.H.cost + OVERHEAD) if size <= LARGEST else math.inf

    def _refactor(self, face: Face, clustered: bool) -> None:
        matrix = self.H.part(face.members)
        if clustered:
            matrix = merge(face, matrix)
        elif len(face.bends) < len(face.members):
            add_bends(face, matrix)
        self.U, self.fresh = _factor(matrix, DAMPING[self.H.dtype]), True

    def solve(
        self, face: Face, metric: Array, c: Array, error: float, share: float
    ) -> tuple[Array, Array]:
        """Newton's step `d` and `H·d`, with no more than `share` of the residual left."""
        state, size = np.zeros((4, len(c))), len(face.members)
        d, fit, r, heading = state[0], state[1], state[2], state[3]
        r[face.members] = c[face.members] - face.gradient
        self.fresh = False
        if not size:
            return d, fit
        clustered = len(face.bends) < size and face.bends[0] == math.inf
        key, price = face.members.tobytes() + face.starts.tobytes(), self._price(face, clustered)
        wanted = key != self.key and (price < 2 * TELLING or (self.slow and price < math.inf))
        first, energy, steps = 0.0, 0.0, 0
        for _ in range(STEPS):
            if wanted:
                self._refactor(face, clustered)
                self.key, wanted, first, energy = key, False, 0.0, 0.0
            if key == self.key:
                solved = _backward(face, self.U, _forward(face, self.U, r), len(r))
            else:
                solved = precondition(face, metric, r)
            previous, energy = energy, float(solved @ r)
            first = first or energy
            if not energy > share * share * first:
                break
            if not self.fresh and steps >= min(max(TELLING, price / 4), price):
                # At this rate, would the steps to the end cost more than a factor?
                gained = max(math.log(first / energy) / 2, 1e-9)
                if wanted := steps * (math.log(error / FINE) / gained - 1) > 1.5 * price:
                    self.slow = key != self.key
                    continue
            heading *= energy / previous if previous else 0.0
            heading += solved
            steps += 1
            if not _conjugate(face, state, self.H(heading), energy):
                break
        return d, fit

    def halfway(self, face: Face, c: Array) -> tuple[Array, Array] | None:
        """The factor `U` and `U⁻ᵀ` times the residual, if the last solve made it. It is used up."""
        if not self.fresh:
            return None
        r, self.key = c.copy(), b""
        r[face.members] -= face.gradient
        return self.U, _forward(face, self.U, r)
