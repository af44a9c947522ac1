"""Active-set Newton steps on a Gram matrix.

On a face (a support with its signs) the objective is quadratic, so one step reaches its minimum,
unless a coefficient hits zero on the way and leaves. Then columns that break their limits enter.
"""

import math

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.pieces import PIECE
from lassodual.solvers.quadratic.cholesky import append, backward, delete, dot, forward, subtract

ROUNDING = 2.0**-51
# A column breaks its limit only by more than this share of it, so that ties stay out.
TIE = 2.0**-44
# A dependent column enters with this share of its square as its pivot's. The step is then long,
# nearly leaves the fit alone, and ends where another column leaves: an exchange, as in simplex.
LEAST_PIVOT = 2.0**-48
# A column waits for the next turn if those that entered before it leave only this share of its
# excess. That keeps out the duplicates of those columns, whose remaining excess is rounding.
STILL_BROKEN = 0.05


@kernel
def _enter(
    G: Array, U: Array, active: Indices, k: int, z: Array, column: Array, j: int, excess: float
) -> bool:
    """Add column `j` if it still breaks its limit at the minimum of the face as grown so far."""
    row = G[j]
    for i in range(k):
        column[i] = row[active[i]]
    forward(U, k, column)
    remaining = excess - dot(column[:k], z[:k])
    if remaining / excess <= STILL_BROKEN:
        return False
    pivot = math.sqrt(max(row[j] - dot(column[:k], column[:k]), LEAST_PIVOT * row[j]))
    append(U, k, column, pivot)
    active[k], z[k] = j, remaining / pivot
    return True


@kernel
def _leave(U: Array, active: Indices, k: int, z: Array, place: int) -> int:
    """Take the column at `place` off the face. Returns `k`."""
    delete(U, k, place, z)
    for later in range(place, k - 1):
        active[later] = active[later + 1]
    return k - 1


@kernel
def descend(
    U: Array,
    active: Indices,
    k: int,
    z: Array,
    d: Array,
    signs: Array,
    x: Array,
    step: Array,
    least: int = 0,
) -> int:
    """Go to the minimum of the face, dropping each coefficient that hits zero. Returns `k`.

    It stops short once only `least` are left.
    """
    while k > least:
        for i in range(k):
            d[i] = z[i]
        backward(U, k, d)
        share, blocker = 1.0, -1
        for i in range(k):
            j = active[i]
            if signs[j] * d[i] < 0 and abs(x[j]) <= share * abs(d[i]):
                share, blocker = abs(x[j] / d[i]), i
        for i in range(k):
            x[active[i]] += share * d[i]
            step[active[i]] += share * d[i]
            z[i] *= 1 - share
        if blocker < 0:
            break
        for i in range(k - 1, -1, -1):
            j = active[i]
            if i == blocker or (signs[j] * d[i] < 0 and signs[j] * x[j] <= 0):
                step[j] -= x[j]
                x[j] = signs[j] = 0.0
                k = _leave(U, active, k, z, i)
    return k


def minimise(
    G: Array,
    U: Array,
    active: Indices,
    k: int,
    c: Array,
    limits: Array,
    lengths: Array,
    noise: float,
    positive: bool,
    x: Array,
    moved: Array,
) -> tuple[int, float]:
    """Minimise `½dᵀGd − ⟨c, d⟩ + Σ limits·|x + d|`, from an `x` that is zero off `active[:k]`.

    `lengths[j]·noise` is the rounding in `c[j]`. Updates `x`, `c`, `U` and `active`, and adds `d`
    to `moved`, where it keeps the digits that `x` rounds away. Returns `k` and the new noise.
    """
    turn = 0
    while turn >= 0:
        problem = c, limits, lengths, positive
        k, noise, turn = turns((G, U, active), k, problem, noise, x, moved, PIECE, turn)
    return k, noise


@kernel
def turns(
    factor: tuple[Array, Array, Indices],
    k: int,
    problem: tuple[Array, Array, Array, bool],
    noise: float,
    x: Array,
    moved: Array,
    piece: float,
    first: int,
) -> tuple[int, float, int]:
    """`minimise` from the turn `first`, for about `piece` multiplications.

    Also returns the next turn, or −1 at the end.
    """
    (G, U, active), (c, limits, lengths, positive) = factor, problem
    size, work = len(c), 0.0
    z, scratch, step = np.empty(size), np.empty(size), np.zeros(size)
    signs, scores, inside = np.zeros(size), np.empty(size), np.zeros(size, np.bool_)
    candidates = np.empty(size, np.intp)
    # Whether `x` is known to be the minimum of its face.
    settled = False
    for turn in range(first, 100 + 20 * size):
        for j in range(size):
            inside[j] = False
        for i in range(k):
            j = active[i]
            inside[j] = True
            signs[j] = 1.0 if positive else np.sign(x[j]) * (limits[j] > 0)
            z[i] = c[j] - limits[j] * signs[j]
        count = 0
        for j in range(size):
            excess = (c[j] if positive else abs(c[j])) - limits[j]
            if excess > TIE * limits[j] + lengths[j] * noise and not inside[j] and G[j, j] > 0:
                candidates[count], scores[count] = j, excess / math.sqrt(G[j, j])
                count += 1
        if settled and not count:
            break
        if work > piece:
            return k, noise, turn
        forward(U, k, z)
        # A column costs about k² multiplications to try or to drop.
        start, misses, most = k, 0, 2 + int(piece / (1 + k * k))
        while count and k < len(U) and misses < 2 + (k - start) // 2 and k - start < most - 1:
            best = 0
            for i in range(count):
                if scores[i] > scores[best]:
                    best = i
            j, count = candidates[best], count - 1
            candidates[best], scores[best] = candidates[count], scores[count]
            sign = np.sign(c[j])
            if not _enter(G, U, active, k, z, scratch, j, c[j] - limits[j] * sign):
                misses += 1
                continue
            signs[j] = sign * (positive or limits[j] > 0)
            k += 1
            if U[k - 1, k - 1] ** 2 < 1e-9 * G[j, j] or k - start > 4 + start // 4:
                break
        if settled and k == start:
            break
        # More columns may leave than have entered, so that each turn moves.
        grown, least = k, max(0, k - most)
        k = descend(U, active, k, z, scratch, signs, x, step, least)
        work += k * (size + k * (1 + 2 * grown - start - k))
        before = noise
        for j in range(size):
            if step[j]:
                subtract(c, step[j], G[j])
                noise += ROUNDING * math.sqrt(G[j, j]) * abs(step[j])
                moved[j] += step[j]
                step[j] = 0.0
        if settled and not noise > before:
            break
        settled = k > least or not k
        # A coefficient that ended exactly at zero has no sign, so it leaves the face.
        for i in range(k - 1, -1, -1):
            if x[active[i]] == 0:
                k = _leave(U, active, k, z, i)
    return k, noise, -1
