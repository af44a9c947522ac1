"""Minimise a quadratic model of the loss plus any penalty, on a working set.

Accelerated proximal gradient steps find the face, and Newton steps finish on it. Those are solved
by conjugate gradients, with a Cholesky factor once going without has cost as much as one.
"""

import math
from typing import NamedTuple

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.quadratic.cholesky import backward, forward
from lassodual.solvers.smooth.face import Face, Norm, add_bends, curve, merge, precondition
from lassodual.solvers.smooth.hessian import Product, factor

# The most turns of the two kinds of step, and the most steps of conjugate gradients in one.
TURNS, CONJUGATE_STEPS = 12, 100
# Gradient steps in the first turn, and how many of them with the same face end a turn.
GRADIENT_STEPS, STEADY = 20, 4
# Each gradient step tries to be longer than the last by this factor.
BOLDER = 1.1
# A Newton step is solved until this share of its residual is left, as its face may still change.
FORCING = 0.03
# The share of the penalty that rounding may hide in a difference of two values.
ROUNDING = 2.0**-48
# No face with more members than this is factored.
LARGEST = 3000


class Step(NamedTuple):
    """`x` has true zeros, `d` the digits that `x` rounds away, and `c` the model's correlations."""

    x: Array
    d: Array
    c: Array


@kernel
def _advance(
    state: Array, new: Array, image: Array, metric: Array, scales: Array, step: float, age: int
) -> tuple[float, int, float]:
    """Accept `new` if the step from `y` was short enough, and aim the next step at `v`.

    `image` is `H·(new − x)`. Returns the next step's length, the momentum's age, and the error.
    """
    x, c, y, at_y, v = state[0], state[1], state[2], state[3], state[4]
    length = curvature = turning = error = 0.0
    for j in range(len(x)):
        move = new[j] - y[j]
        length += metric[j] * move * move
        curvature += move * (at_y[j] - c[j] + image[j])
        turning += metric[j] * move * (new[j] - x[j])
    if step * curvature > 1.2 * length:
        step, error = min(0.7 * step, max(length / curvature, step / 100)), math.inf
    else:
        for j in range(len(x)):
            error = max(error, abs(new[j] - y[j]) * metric[j] / scales[j])
        error, age = error / step, 0 if turning < 0 else age + 1
        step, momentum = step * (BOLDER if step * curvature < 0.8 * length else 1), age / (age + 3)
        for j in range(len(x)):
            y[j], x[j] = new[j] + momentum * (new[j] - x[j]), new[j]
            c[j] -= image[j]
            at_y[j] = c[j] - momentum * image[j]
    for j in range(len(x)):
        v[j] = y[j] + step * at_y[j] / metric[j]
    return step, age, error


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
def _substitute(face: Face, U: Array, r: Array) -> Array:
    """Solve on the face, where `U` factors the matrix for its members or for its clusters."""
    members, starts, units, _, _ = face
    v, out, merged = np.zeros(len(U)), np.zeros(len(r)), len(U) < len(members)
    for g in range(len(starts) - 1):
        for i in range(starts[g], starts[g + 1]):
            v[g if merged else i] += r[members[i]] * (units[i] if merged else 1.0)
    forward(U, len(U), v)
    backward(U, len(U), v)
    for g in range(len(starts) - 1):
        for i in range(starts[g], starts[g + 1]):
            out[members[i]] = units[i] * v[g] if merged else v[i]
    return out


class Subproblem:
    """Remembers the length of its gradient steps, and its last factor."""

    def __init__(self, H: Product) -> None:
        self.H, self.step, self.spent = H, 0.5, 0.0
        self.key, self.U, self.settled = b"", np.empty((0, 0)), False

    def minimise(
        self, norm: Norm, x: Array, c: Array, scales: Array, goal: float, changed: bool
    ) -> Step:
        """Minimise `½dᵀHd − ⟨c, d⟩ + norm(x + d)`, until the error in `scales` is within `goal`.

        `changed` says that `H` is not that of the last call.
        """
        if norm is not getattr(self, "norm", None):
            self.key, self.settled = b"", False
        self.norm, self.scales, self.metric = norm, scales, norm.metric(self.H.diagonal)
        at = Step(x, np.zeros(len(x)), c)
        error = norm.error(x, c, scales) if self.settled else math.inf
        for turn in range(TURNS):
            if not self.settled:
                at, error = self._gradient_steps(at, goal, int(GRADIENT_STEPS * 1.4**turn))
                if error <= goal and (error := norm.error(at.x, at.c, scales)) <= goal:
                    break
            for _ in range(2 + 2 * turn**2):
                at, whole = self._newton_step(at, max(FORCING, 0.5 * goal / error))
                before, error = error, norm.error(at.x, at.c, scales)
                self.settled = whole and error < before / 2
                if error <= goal:
                    return at
                if not self.settled and (whole or turn < 3):
                    break
        return at

    def _gradient_steps(self, at: Step, goal: float, most: int) -> tuple[Step, float]:
        H, metric, step = self.H, self.metric, self.step
        state = np.array((at.x, at.c, at.x, at.c, at.x + step * at.c / metric))
        x, v, new = state[0], state[4], np.empty(len(metric))
        age = steady = parts = 0
        for _ in range(most):
            before, parts = parts, self.norm.prox(v, metric, step, new)
            step, age, error = _advance(state, new, H(new - x), metric, self.scales, step, age)
            if error < math.inf:
                steady = steady + 1 if parts == before else 0
                if error <= goal or steady >= STEADY * most / GRADIENT_STEPS:
                    break
        self.step = min(max(step, 0.5 / len(x)), 2.0)
        return Step(x, at.d + (x - at.x), state[1]), min(error, 1e300)

    def _newton_step(self, at: Step, share: float) -> tuple[Step, bool]:
        """Step towards the minimum on the face. Also says if the step stayed within it."""
        norm, x = self.norm, at.x
        face = norm.face(x)
        d, fit = self._direction(face, at.c, share)
        value, new = norm.value(x), np.empty(len(x))
        length, edge = 1.0, norm.retract(face, x, d, new)
        for attempt in range(20):
            if edge < 1 and length > edge:
                image = self.H(step := new - x)
            else:
                step, image = length * d, length * fit
            if step @ (image / 2 - at.c) + norm.value(new) <= value * (1 + ROUNDING):
                return Step(new, at.d + step, at.c - image), length == edge == 1
            # Just past the edge, the first part to reach it leaves the face.
            past = edge * (1 + 2.0**-40)
            length = past if length > past and (attempt > 2 or length < 3 * past) else length / 3
            norm.retract(face, x, length * d, new)
        return at, True

    def _direction(self, face: Face, c: Array, share: float) -> tuple[Array, Array]:
        """Newton's step `d` and `H·d`, with no more than `share` of the residual left."""
        state, size = np.zeros((4, len(c))), len(face.members)
        d, fit, r, heading = state
        r[face.members] = c[face.members] - face.gradient
        if not size:
            return d, fit
        clustered = len(face.bends) < size and face.bends[0] == math.inf
        key = face.members.tobytes() + face.starts.tobytes()
        price = self.H.price(size) if size <= LARGEST else math.inf
        first = energy = 0.0
        for _ in range(CONJUGATE_STEPS):
            if self.spent >= price - 2 and not (first and key == self.key and price < 2):
                matrix = self.H.part(face.members)
                if clustered:
                    matrix = merge(face, matrix)
                elif len(face.bends) < size:
                    add_bends(face, matrix)
                self.U, self.key, self.spent = factor(matrix, self.H.dtype), key, 0.0
                first = energy = 0.0
            if key == self.key:
                solved = _substitute(face, self.U, r)
            else:
                solved = precondition(face, self.metric, r)
            previous, energy = energy, float(solved @ r)
            first = first or energy
            if not energy > share * share * first:
                break
            heading *= energy / previous if previous else 0.0
            heading += solved
            self.spent += 1
            if not _conjugate(face, state, self.H(heading), energy):
                break
        return d, fit
