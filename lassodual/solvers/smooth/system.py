"""Newton's equations on a face, by conjugate gradients, with a Cholesky factor where that pays."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.pieces import PIECE
from lassodual.solvers.products import Operator, times
from lassodual.solvers.quadratic.cholesky import backward, dot, forward, subtract
from lassodual.solvers.smooth.face import FINE, Face, add_bends, curve, merge, precondition
from lassodual.solvers.smooth.hessian import BLOCKED, DAMPING, Hessian

# The most steps of conjugate gradients, and how many of them tell their rate.
STEPS, TELLING = 150, 8
# What Python adds to making a factor, in multiplications.
OVERHEAD = 3e5
# Faces with up to this many members are always factored, and none with more than this many.
SMALL, LARGEST = 64, 3000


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


@kernel
def _conjugate_gradients(
    H: Operator, face: Face, metric: Array, U: Array, state: Array, share: float, most: int
) -> float:
    """Improve `d`, with its residual `r`, until `share` of that is left. Returns the share left.

    `U` preconditions, or if it is empty the `metric`. `state` lets a later call go on.
    """
    d, r, heading, energies = state[0, :-1], state[1, :-1], state[2, :-1], state[3]
    image = np.empty(len(d))
    tasks, rows, count = len(H[3]), np.empty(len(d), np.intp), 0
    seen = np.zeros(len(d), np.bool_)
    for j in face.members:
        rows[count] = j // tasks
        count += not seen[j // tasks]
        seen[j // tasks] = True
    for step in range(most + 1):
        if len(U):
            solved = _backward(face, U, _forward(face, U, r), len(r))
        else:
            solved = precondition(face, metric, r)
        energy = dot(solved, r)
        energies[0] = energies[0] or energy
        if not energy > share * share * energies[0]:
            return 0.0
        if step == most:
            break
        kept, energies[1] = energy / energies[1] if energies[1] else 0.0, energy
        for j in range(len(d)):
            heading[j] = solved[j] + kept * heading[j]
        times(H, rows[:count], heading, image)
        curve(face, heading, image)
        curvature = dot(heading, image)
        if not curvature > 0:
            return 0.0
        subtract(d, -energy / curvature, heading)
        subtract(r, energy / curvature, image)
    return math.sqrt(energy / energies[0])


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
        return (work + OVERHEAD) / self.H.cost if size <= LARGEST else math.inf

    def _refactor(self, face: Face, clustered: bool) -> None:
        matrix = self.H.part(face.members)
        if clustered:
            matrix = merge(face, matrix)
        elif len(face.bends) < len(face.members):
            add_bends(face, matrix)
        self.U, self.fresh = _factor(matrix, DAMPING[self.H.dtype]), True

    def solve(self, face: Face, metric: Array, c: Array, error: float, share: float) -> Array:
        """Newton's step, with no more than `share` of the residual left."""
        state, size, self.fresh = np.zeros((4, len(c) + 1)), len(face.members), False
        state[1, face.members] = c[face.members] - face.gradient
        if not size:
            return state[0, :-1]
        clustered = len(face.bends) < size and face.bends[0] == math.inf
        key, price = face.members.tobytes() + face.starts.tobytes(), self._price(face, clustered)
        cheap = size <= SMALL or price < 2 * TELLING or (self.slow and price < math.inf)
        wanted, steps = cheap and key != self.key, 0
        while steps < STEPS:
            if wanted:
                self._refactor(face, clustered)
                self.key, state[3] = key, 0.0
            U = self.U if key == self.key else self.U[:0]
            most = TELLING if len(U) else min(max(TELLING, price / 4), STEPS)
            most = int(min(most, 1 + 10 * PIECE / self.H.cost))
            left = _conjugate_gradients(self.H.operator, face, metric, U, state, share, most)
            if not left or self.fresh:
                break
            # At this rate, would the steps to the end cost more than a factor?
            steps, gained = steps + most, max(-math.log(left), 1e-9)
            to_go = steps * (math.log(error / FINE) / gained - 1)
            wanted = price < math.inf and (size <= SMALL or to_go > 1.5 * price)
            self.slow |= wanted and not len(U)
        return state[0, :-1]

    def halfway(self, face: Face, c: Array) -> tuple[Array, Array] | None:
        """The factor `U` and `U⁻ᵀ` times the residual, if the last solve made it. It is used up."""
        if not self.fresh:
            return None
        r, self.key = c.copy(), b""
        r[face.members] -= face.gradient
        return self.U, _forward(face, self.U, r)
