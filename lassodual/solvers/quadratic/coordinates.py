"""Coordinate descent with extrapolation, on dense or sparse columns.

It minimises `½‖Bd‖² + ½Σ ridge·d² − ⟨c, d⟩ + Σ limits·|x + d|`, whose diagonal is 1, from `d = 0`,
so its rounding is in proportion to the step `d`. It also fills `u = −Bd`, which is not centred.
It returns only numbers: Numba turns Ctrl-C into a `SystemError` while it builds a tuple of arrays.
"""

import math
from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.quadratic.anderson import extrapolate, share_out
from lassodual.solvers.quadratic.cholesky import dot
from lassodual.solvers.quadratic.picking import Packed

# The sweeps that Anderson's extrapolation combines.
MEMORY = 6
# It starts once a sweep's step keeps this share of the last one's square.
CRAWLING = 0.1
# It cannot speed up a drift, so momentum takes over if WINDOW sweeps keep DRIFTING of that square.
WINDOW, DRIFTING = 10, 0.25
# Momentum is unstable if it lets that square grow by this factor. Then the window doubles.
UNSTABLE = 10.0
# A zero is skipped while it is within its limit by this many of the last sweep's largest step.
CLEAR = 2.0
# How a run ends: at its goal, at the end of its precision or its time, or too slow.
MET, PARTLY, SLOW = range(3)

# `c`, `limits`, the size at which each step counts as none, `ridge`, and whether `x ≥ 0`.
Scaled = tuple[Array, Array, Array, Array, bool]
# `precision`, `pace`, `most` and `momentum`. The last lets a long run be taken in pieces:
# it holds the way back to the last point, and then its age. If it is empty, the run must end.
Run = tuple[float, float, int, Array]


@kernel
def _add_and_multiply(data: Any, rows: Any, u: Any, factor: float, added: Any, other: Any) -> float:
    """Add a multiple of one column to `u`, and return the product of another with it.

    Each is where a column starts and ends. The compiler keeps only the branch that the types take.
    """
    total, factor = u.dtype.type(0), u.dtype.type(factor)
    if rows is not None:
        for entry in range(added[0], added[1] if factor else added[0]):
            u[rows[entry]] += factor * data[entry]
        for entry in range(other[0], other[1]):
            total += data[entry] * u[rows[entry]]
    elif factor:
        for i in range(np.uintp(len(u))):
            u[i] = entry = u[i] + factor * data[added[0] + i]
            total += data[other[0] + i] * entry
    else:
        for i in range(np.uintp(len(u))):
            total += data[other[0] + i] * u[i]
    return float(total)


@kernel
def descend(B: Packed, problem: Scaled, x: Array, d: Array, u: Any, run: Run) -> tuple[int, int]:
    """Sweep until no step passes its tolerance. Returns how the run ended, and the sweeps made.

    Steps under `precision` of the whole are lost in rounding. Ten digits may take `pace` sweeps,
    or any number if that is zero. There are `most` sweeps at most.
    """
    (data, rows, starts, factors, means), (c, limits, tolerances, ridge, positive) = B, problem
    (precision, pace, most, momentum), size = run, len(x)
    steps, points = np.zeros((MEMORY, size)), np.zeros((MEMORY, size))
    fits, shares = np.empty((MEMORY, len(u)), u.dtype), np.empty(MEMORY)
    inner, U = np.empty((MEMORY, MEMORY)), np.empty((MEMORY, MEMORY))
    room, idle, order = np.empty(size), np.empty(size, np.intp), np.empty(size, np.uintp)
    along = means * factors
    largest = first = length = mean = 0.0
    for j in range(size):
        room[j], idle[j] = limits[j] - (c[j] if positive else abs(c[j])), MEMORY * (x[j] == 0)
        largest = max(largest, -room[j])
    clear, checking, outcome, square, mark = CLEAR * largest, False, MET, math.inf, math.inf
    # The points kept, the sweeps with momentum, and when to look for a drift.
    kept, age, due, window = 0, 0, 0, WINDOW
    if len(momentum) and momentum[-1]:
        kept, age, momentum[-1] = 1, int(momentum[-1]), 0
        fits[0].fill(0.0)
        for i in range(size):
            column, points[0, i] = (starts[i], starts[i + 1]), momentum[i]
            _add_and_multiply(data, rows, fits[0], -momentum[i] * factors[i], column, column)
    for made in range(1, most + 1):
        newest, count, factor, before = kept % MEMORY, 0, 0.0, (starts[0], starts[0])
        # Once the others have met the goal, one sweep checks those that were skipped.
        for i in range(size):
            order[count], steps[newest, i] = i, 0.0
            count += ((idle[i] >= MEMORY) & (room[i] > clear)) == checking
        largest, floor, outcome = 0.0, precision * length, outcome if checking else MET
        for j in order[:count]:
            column = starts[j], starts[j + np.uintp(1)]
            product = _add_and_multiply(data, rows, u, factor, before, column) + means[j] * mean
            slope, now = c[j] + product * factors[j] - ridge[j] * d[j], x[j] + d[j]
            pull = slope + now
            room[j] = spare = limits[j] - (pull if positive else abs(pull))
            # A step that is not the difference of two coefficients keeps its digits.
            step = slope - math.copysign(limits[j], pull) if spare < 0 else -now
            d[j] = d[j] + step if spare < 0 else -x[j]
            idle[j] = (idle[j] + 1) * ((spare >= 0) & (now == 0))
            before, factor, steps[newest, j] = column, -step * factors[j], step
            mean -= factor * means[j]
            largest = max(largest, abs(step))
            unmet = SLOW if abs(step) > floor else PARTLY
            outcome = max(outcome, unmet * (abs(step) > tolerances[j]))
        _add_and_multiply(data, rows, u, factor, before, before)
        length = math.sqrt(dot(u, u) if rows is None else dot(d, d))
        if not length < math.inf:
            return SLOW, made
        if outcome != SLOW and checking:
            return outcome, made
        if outcome != SLOW or checking:
            checking, kept, age = not checking, 0, 0
            continue
        last, square, clear = square, dot(steps[newest], steps[newest]), CLEAR * largest
        first = square if made < 3 else first
        if pace and made > 4 and not square <= 4 * first * 1e-20 ** ((made - 2) / pace):
            return SLOW, made
        ending = made == most and not (age and len(momentum))
        if ending or (not kept and square <= CRAWLING * last):
            continue
        older, count = (kept - 1) % MEMORY, min(kept + 1, MEMORY)
        if age:
            age, mark, agreement = age + 1, min(mark, square), 0.0
            for i in range(size):
                agreement += steps[newest, i] * (d[i] - points[older, i])
            if agreement < 0 or square > UNSTABLE * mark:
                window *= 1 if agreement < 0 else 2
                due, mark, kept, age = made + window, square, 0, 0
                continue
        elif made >= due and kept:
            age, due, mark = square > DRIFTING * mark, made + window, square
        if age:
            shares[:] = 0.0
            shares[older] = -age / (age + 3)
        else:
            share_out(steps, inner, newest, count, U, shares)
        extrapolate(points, shares, newest, count, d)
        extrapolate(fits, shares, newest, count, u)
        kept, mean = kept + 1, dot(along, d)
        for i in range(size if made == most else 0):
            momentum[i], momentum[-1] = points[newest, i] - d[i], age
    return PARTLY, most
