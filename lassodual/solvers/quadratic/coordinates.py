"""Coordinate descent with momentum, and conjugate gradients, on dense or sparse columns.

Both keep their state in the caller's arrays, so that a long run can be taken in pieces. They
return only numbers: Numba turns Ctrl-C into a `SystemError` while it builds a tuple of arrays.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.quadratic.cholesky import dot, subtract
from lassodual.solvers.quadratic.columns import Rows

# Momentum starts once a sweep's step keeps this share of the last one's square.
CRAWLING = 0.3
# One sweep in this many visits every column. The others skip zeros under NEAR of their limits.
PERIOD, NEAR = 6, 0.97
# A rise of the objective by this share is more than rounding. Within EARLY sweeps of the start of
# momentum it shows instability, and later an overshoot.
RISE, EARLY = 1e-13, 50
# The entries of `state`: the sweeps since momentum started, the last step's square, the last
# objective, the sweeps since the face changed, and whether sweeps go there and back.
AGE, SQUARE, VALUE, STEADY, SYMMETRIC = range(5)


@kernel
def _along(data: Array, indices: Any, start: Any, end: Any, r: Array) -> float:
    """A column's product with `r`. The compiler keeps only the branch that its types take."""
    total = 0.0
    for entry in range(start, end):
        total += data[entry] * r[entry - start if indices is None else indices[entry]]
    return total


@kernel
def _add(data: Array, indices: Any, start: Any, end: Any, factor: float, r: Array) -> None:
    for entry in range(start, end):
        r[entry - start if indices is None else indices[entry]] += factor * data[entry]


@kernel
def products(B: Rows, face: Indices, r: Array, out: Array) -> None:
    data, indices, starts, ends, _ = B
    for i, j in enumerate(face):
        out[i] = _along(data, indices, starts[j], ends[j], r)


@kernel
def combine(B: Rows, face: Indices, d: Array, fit: Array) -> float:
    """`fit = Bd`, not centred. Returns its component along the intercept."""
    data, indices, starts, ends, means = B
    fit.fill(0.0)
    mean = 0.0
    for i, j in enumerate(face):
        if d[i]:
            _add(data, indices, starts[j], ends[j], d[i], fit)
            mean += d[i] * means[j]
    return mean


@kernel
def sweep(
    B: Rows,
    problem: tuple[Array, float, Array, Array, bool, Array],
    point: tuple[Array, Array, Array, Array],
    state: Array,
    wait: int,
    most: int,
) -> tuple[float, int]:
    """Sweep until no error exceeds its scale, or the face has been steady for `wait` sweeps.

    Each sweep starts from Nesterov's extrapolation, which restarts when a step opposes it. Sweeps
    in one direction can make that unstable, and then they go there and back. `point` holds `x`,
    its last move, the residual and the one before. Returns the last error and the sweeps made.
    """
    squares, l2, limits, scales, positive, unit = problem
    x, move, r, before = point
    data, indices, starts, ends, means = B
    size = len(x)
    order, steps, near = np.empty(size, np.uintp), np.zeros(size), np.zeros(size, np.bool_)
    error, due, count = math.inf, 0, 0
    for made in range(1, most + 1):
        whole, kept = made > due, 0
        for i in range(size if whole else count):
            j = np.uintp(i) if whole else order[i]
            order[kept] = j
            kept += (squares[j] > 0) & (whole | near[j] | (x[j] != 0) | (move[j] != 0))
        count, due = kept, made + PERIOD - 1 if whole else due
        momentum = max(state[AGE] - 1, 0.0) / (state[AGE] + 2)
        for i in range(len(r) if state[AGE] else 0):
            r[i], before[i] = r[i] + momentum * (r[i] - before[i]), r[i]
        mean, changed = dot(unit, r), False
        for j in order[:count]:
            move[j] *= momentum
            x[j] += move[j]
        for turn in range(2 * count - 1 if state[SYMMETRIC] else count):
            j = order[turn if turn < count else 2 * count - 2 - turn]
            c = _along(data, indices, starts[j], ends[j], r) - means[j] * mean - l2 * x[j]
            pull = c + squares[j] * x[j]
            reach = pull if positive else abs(pull)
            near[j] = reach > NEAR * limits[j]
            # A step that is not the difference of two coefficients keeps the digits of a tiny r.
            step = (c - math.copysign(limits[j], pull)) / squares[j] if reach > limits[j] else -x[j]
            if step:
                changed |= (x[j] * pull <= 0) | (reach <= limits[j])
                x[j] += step
                steps[j] += step
                _add(data, indices, starts[j], ends[j], -step, r)
                mean -= step * means[j]
        error = square = agreement = 0.0
        value = (dot(r, r) - mean * mean) / 2 if state[AGE] else 0.0
        for j in order[:count]:
            move[j] += steps[j]
            error = max(error, abs(steps[j]) * squares[j] / scales[j])
            square += steps[j] * steps[j] * squares[j]
            agreement += steps[j] * move[j] * squares[j]
            value += limits[j] * abs(x[j]) + l2 * x[j] * x[j] / 2
            steps[j] = 0.0
        state[STEADY] = 0 if changed else state[STEADY] + 1
        if agreement < 0:
            state[AGE] = 0
        elif momentum and value > state[VALUE] * (1 + RISE):
            state[SYMMETRIC] = max(state[SYMMETRIC], 1.0 * (state[AGE] < EARLY))
            state[AGE] = 0
        else:
            state[AGE] += state[AGE] > 0 or square > CRAWLING * state[SQUARE]
        state[SQUARE], state[VALUE] = square, value
        if not error > 1:
            if whole:
                return error, made
            due = 0
        elif state[AGE] and state[STEADY] >= wait:
            break
    return max(error, 2.0), made


@kernel
def gradients(
    B: Rows,
    face: Indices,
    problem: tuple[Array, float, Array, Array],
    point: tuple[Array, Array, Array, Array],
    energy: float,
    goal: float,
    most: int,
) -> tuple[float, int]:
    """Go on solving `(BᵀB + l2)·d = c` on the face, while `x + d` keeps its `signs`.

    `point` holds `d`, what is left of `c`, the heading and room for a fit. Returns the scaled
    square of what is left, which `goal` bounds in the end, and the steps made.
    """
    squares, l2, x, signs = problem
    d, c, heading, fit = point
    image, means = np.empty(len(face)), B[4]
    for made in range(most):
        previous, energy = energy, 0.0
        for i in range(len(face)):
            image[i] = c[i] / squares[i]
            energy += image[i] * c[i]
        if energy <= goal:
            return energy, made
        for i in range(len(face)):
            heading[i] = image[i] + energy / previous * heading[i]
        mean = combine(B, face, heading, fit)
        products(B, face, fit, image)
        for i in range(len(face)):
            image[i] += l2 * heading[i] - means[face[i]] * mean
        length, crossed = energy / dot(heading, image), 0
        for i in range(len(face)):
            crossed += signs[i] * (x[i] + d[i] + length * heading[i]) < 0
        if crossed or not 0 < length < math.inf:
            return energy, made
        subtract(d, -length, heading)
        subtract(c, length, image)
    return energy, most
