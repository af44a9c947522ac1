"""Follow the path in floats on a working set, for as long as every decision is clear.

Rounding is measured as it goes, by solving for a random right-hand side beside the two real ones.
"""

import math

import numpy as np

from lassodual.algebra.data import Array, Indices
from lassodual.solvers.cholesky import append, backward, delete, dot, forward, kernel

EPSILON = 2.0**-52
# A decision is clear when every rival is this many estimated errors away.
MARGIN = 64.0
# The estimated relative error allowed in a knot, in `x` and in `p`. It is looser past
# SMALL_FACE columns, where the estimate is more pessimistic and precision costs more.
SMALL_FACE, FINE, COARSE = 32, 1e-10, 1e-6
# The event of the path's last node.
END = -1


@kernel
def accuracy(k: int) -> float:
    return FINE if k <= SMALL_FACE else COARSE


@kernel
def _lines(G: Array, c: Array, on: Array, u: Array, v: Array, out: Array) -> None:
    """Write `base + α·slope` for each slot: `x` if it is active, and otherwise `Aᵀp`."""
    for j in range(len(c)):
        if on[j]:
            out[0, j], out[1, j] = u[j], -v[j]
        else:
            row = G[j, : len(c)]
            out[0, j], out[1, j] = c[j] - dot(row, u), dot(row, v)


@kernel
def follow(
    G: Array,
    c: Array,
    w: Array,
    lengths: Array,
    probe: Array,
    U: Array,
    order: Indices,
    k: int,
    signs: Array,
    rules: tuple[float, float, int, bool],
    X: Array,
    slopes: Array,
    nodes: Array,
) -> int:
    """Fill a row of `X` and of `nodes` for each node found, and return their number.

    `c` is `Aᵀy`, `order[:k]` the active slots and `U` their factor. `rules` holds `‖y‖`, the
    last α, the rank of a full face and `positive`. A row of `nodes` holds α, the event's slot, its
    sign (0 to leave), the error in `p`, whether the face is full, and the length of `α·Av`.
    `slopes` gets each face's `v`.
    """
    size, end, most, positive = rules
    m = len(c)
    on, z = np.zeros(m, np.bool_), np.empty((3, m))
    solved, spread, lines = np.empty((3, m)), np.zeros((2, m)), np.empty((2, m))
    fresh = True
    for step in range(len(X)):
        if fresh:
            for i in range(k):
                j = order[i]
                on[j], z[0, i], z[1, i], z[2, i] = True, c[j], w[j] * signs[j], probe[j]
            for row in range(3):
                forward(U, k, z[row])
        for row in range(3):
            solved[row, :k] = z[row, :k]
            backward(U, k, solved[row])
        u_size = v_size = growth = 0.0
        for i in range(k):
            j = order[i]
            spread[0, j], spread[1, j] = solved[0, i], solved[1, i]
            u_size += (solved[0, i] * lengths[j]) ** 2
            v_size += (solved[1, i] * lengths[j]) ** 2
            growth = max(growth, abs(solved[2, i]) * lengths[j], (lengths[j] / U[i, i]) ** 2)
        _lines(G, c, on, spread[0], spread[1], lines)

        # Each constraint is a slack `base + α·slope ≥ 0`. The first to reach zero is the event.
        full, alpha, event, sign, rate = k == most, end, END, 0.0, 1.0
        for j in range(m):
            if on[j]:
                side, base, slope = 0.0, signs[j] * lines[0, j], signs[j] * lines[1, j]
            else:
                side = 1.0 if positive or lines[0, j] >= 0 else -1.0
                base, slope = -side * lines[0, j], w[j] - side * lines[1, j]
            if (on[j] or not full) and slope > 0 and -base > alpha * slope:
                alpha, event, sign, rate = -base / slope, j, side, slope

        noise = EPSILON * (size + math.sqrt(u_size) + alpha * math.sqrt(v_size))
        x_error, p_error = noise * growth, noise * (1 + math.sqrt(dot(z[2, :k], z[2, :k])))
        drift = 0.0
        if event != END:
            drift = (x_error / lengths[event] if on[event] else p_error * lengths[event]) / rate
        clear = event == END or (drift <= accuracy(k) * alpha and MARGIN * drift < alpha - end)
        largest = size
        for j in range(m):
            value, sway = lines[0, j] + alpha * lines[1, j], drift * abs(lines[1, j])
            X[step, j] = value if on[j] and j != event else 0.0
            slopes[step, j] = spread[1, j]
            if on[j]:
                largest = max(largest, abs(value) * lengths[j])
                if j != event and signs[j] != 0:
                    clear &= signs[j] * value > MARGIN * (x_error / lengths[j] + sway)
            elif j != event and not full:
                slack = alpha * w[j] - (value if positive else abs(value))
                clear &= slack > MARGIN * (p_error * lengths[j] + sway + drift * w[j])
        if not (clear and x_error <= accuracy(k) * largest < math.inf):
            return step
        nodes[step, 0], nodes[step, 1], nodes[step, 2] = alpha, event, sign
        nodes[step, 3], nodes[step, 4] = p_error, full
        nodes[step, 5] = alpha * math.sqrt(dot(z[1, :k], z[1, :k]))
        if event == END:
            return step + 1

        fresh = on[event]
        if fresh:
            place = np.argmax(order[:k] == event)
            delete(U, k, place, z[0])
            order[place : k - 1] = order[place + 1 : k].copy()
            on[event], spread[0, event], spread[1, event], k = False, 0.0, 0.0, k - 1
        else:
            column = solved[0, :k]
            for i in range(k):
                column[i] = G[event, order[i]]
            forward(U, k, column)
            pivot = math.sqrt(max(0.0, G[event, event] - dot(column, column)))
            if not pivot > 0:
                return step + 1
            append(U, k, column, pivot)
            for row, entry in enumerate((c[event], w[event] * sign, probe[event])):
                z[row, k] = (entry - dot(column, z[row, :k])) / pivot
            on[event], signs[event], order[k], k = True, sign, event, k + 1
    return len(X)
