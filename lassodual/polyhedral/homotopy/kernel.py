"""Follow the path in floats on a working set, for as long as every decision is clear.

On a face `x = u − α·v`. The kernel solves for how `u` and `v` differ from given anchors, since
the Gram matrix's rounding then scales with that difference alone. It measures rounding as it
goes, by solving for a random right-hand side beside the two real ones.

Where ties are allowed, a column that keeps to its limit along a whole piece stays out, and events
at one α follow one another in pieces of no length.
"""

import math

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.quadratic.cholesky import append, backward, delete, dot, forward, subtract

EPSILON = 2.0**-52
# A decision is clear when every rival is this many estimated errors away.
MARGIN = 64.0
# The estimated relative error allowed in a knot, in `x` and in `p`. It is looser for a face with
# more than SMALL_FACE entries of `A`, where precision costs more.
SMALL_FACE, FINE, COARSE = 4096, 1e-10, 1e-6
# A tie is within MARGIN estimated errors, and within this share of its size.
TIE = 1e-9
# The event of the path's last node.
END = -1
# What a node rests on: no tie, a tie, or a tie with the node before it.
CLEAR, TIED, REPEATED = range(3)


@kernel
def accuracy(k: int, rows: int) -> float:
    return FINE if k * max(k, rows) <= SMALL_FACE else COARSE


@kernel
def _next_event(
    lines: Array,
    slots: tuple[Array, Array, Indices, Array, Array],
    end: float,
    positive: bool,
    tie: float,
) -> tuple[float, int, float, float]:
    """The first slack `base + α·slope ≥ 0` to reach zero: its α, slot, new sign and slope.

    In a tie, leaving comes first, then the steepest, and then the earliest column.
    """
    (w, signs, columns, on, barred), alpha, event, sign, rate = slots, end, END, 0.0, 1.0
    for j in range(len(w)):
        if on[j]:
            side, base, slope = 0.0, signs[j] * lines[0, j], signs[j] * lines[1, j]
        else:
            side = 1.0 if positive or lines[0, j] >= 0 else -1.0
            base, slope = -side * lines[0, j], w[j] - side * lines[1, j]
        if barred[j] or not (slope > 0 and -base > max(end, alpha * (1 - tie)) * slope):
            continue
        if event == END or -base > alpha * (1 + tie) * slope:
            first = True
        elif on[j] != on[event]:
            first = on[j]
        else:
            first = slope > rate if abs(slope - rate) > tie * rate else columns[j] < columns[event]
        if first:
            alpha, event, sign, rate = -base / slope, j, side, slope
    return alpha, event, sign, rate


@kernel
def follow(
    data: tuple[Array, Array, Array, Array, Indices],
    anchored: tuple[Array, Array, Array],
    face: tuple[Array, Indices, int, Array],
    rules: tuple[float, float, float, float, int, int, bool],
    out: tuple[Array, Array, Array],
) -> int:
    """Fill a row of each array in `out` for each node found, and return their number.

    `anchors` holds the anchors of `u` and `v`, `c` the `Aᵀp` that they give at α = 0 and its
    slope, and `sizes` the scale of the rounding in those two. `order[:k]` are the active slots
    and `U` their factor. `size` is `‖y‖`, `last` the α of the node before, `tie` is `TIE` or 0, and
    `most` the rank of a full face. A row of `nodes` holds α, the event's slot, its sign (0 to
    leave), the error in `p`, whether it is full, and what it rests on.
    """
    (G, w, lengths, probe, columns), (anchors, c, sizes), (U, order, k, signs) = (
        data,
        anchored,
        face,
    )
    (size, last, end, tie, rows, most, positive), (X, V, nodes), m = rules, out, len(w)
    on, z, solved = np.zeros(m, np.bool_), np.empty((3, m)), np.empty((3, m))
    moves, lines, fresh = np.zeros((2, m)), np.empty((2, m)), True
    barred = np.zeros(m, np.bool_)
    for step in range(len(X)):
        if fresh:
            for i, j in enumerate(order[:k]):
                on[j], z[0, i], z[1, i], z[2, i] = (
                    True,
                    c[0, j],
                    w[j] * signs[j] - c[1, j],
                    probe[j],
                )
            for row in range(3):
                forward(U, k, z[row])
        for row in range(3):
            solved[row, :k] = z[row, :k]
            backward(U, k, solved[row])
        u_move = v_move = u_size = v_size = growth = 0.0
        for i, j in enumerate(order[:k]):
            moves[0, j], moves[1, j] = solved[0, i], solved[1, i]
            lines[0, j], lines[1, j] = anchors[0, j] + moves[0, j], -anchors[1, j] - moves[1, j]
            u_move += (moves[0, j] * lengths[j]) ** 2
            v_move += (moves[1, j] * lengths[j]) ** 2
            u_size += (lines[0, j] * lengths[j]) ** 2
            v_size += (lines[1, j] * lengths[j]) ** 2
            growth = max(growth, abs(solved[2, i]) * lengths[j], (lengths[j] / U[i, i]) ** 2)
        # `lines` holds `base + α·slope` for each slot: `x` if it is active, and otherwise `Aᵀp`.
        for j in range(m):
            if not on[j]:
                gram, along_u, along_v = G[j, :m], 0.0, 0.0
                for i in range(m):
                    along_u += gram[i] * moves[0, i]
                    along_v += gram[i] * moves[1, i]
                lines[0, j], lines[1, j] = c[0, j] - along_u, c[1, j] + along_v
        # Errors at α = 0 and per unit of α. One in Aᵀy is magnified more than one in y.
        in_y = EPSILON * (size + math.sqrt(u_size)), EPSILON * math.sqrt(v_size)
        in_c = EPSILON * (sizes[0] + math.sqrt(u_move)), EPSILON * (sizes[1] + math.sqrt(v_move))
        full, gain = k == most, 1 + math.sqrt(dot(z[2, :k], z[2, :k]))
        in_p = in_c[0] * gain + in_y[0], in_c[1] * gain + in_y[1]
        in_x = in_c[0] * growth + in_y[0] * gain, in_c[1] * growth + in_y[1] * gain
        idle = END
        for j in range(m):
            # A slack that is zero along the whole piece has no event.
            if on[j]:
                base, slope = abs(lines[0, j]) * lengths[j], abs(lines[1, j]) * lengths[j]
                flat = signs[j] != 0 and slope < min(MARGIN * in_x[1], tie * math.sqrt(v_size))
                barred[j] = flat and base <= min(MARGIN * in_x[0], tie * math.sqrt(u_size))
                idle = j if barred[j] else idle
            else:
                slope = abs(w[j] - (lines[1, j] if positive else abs(lines[1, j])))
                flat = slope < min(MARGIN * in_p[1] * lengths[j], tie * w[j])
                # On a full face the correlations keep their ratio to α, so nothing enters.
                barred[j] = full or (flat and abs(lines[0, j]) <= MARGIN * in_p[0] * lengths[j])
        slots = w, signs, columns, on, barred
        alpha, event, sign, rate = _next_event(lines, slots, end, positive, tie)
        if idle != END:
            # A coefficient that entered in a tie and stays zero leaves at once.
            alpha, event, sign, rate = last, idle, 0.0, math.inf

        x_error, p_error = in_x[0] + alpha * in_x[1], in_p[0] + alpha * in_p[1]
        drift = 0.0
        if event != END:
            drift = (x_error / lengths[event] if on[event] else p_error * lengths[event]) / rate
        clear = event == END or (
            drift <= accuracy(k, rows) * alpha and MARGIN * drift < alpha - end
        )
        largest, rests_on = size, CLEAR
        if idle != END or (
            event != END and abs(alpha - last) < min(tie * alpha, 2 * MARGIN * drift)
        ):
            alpha, rests_on = last, REPEATED
        for j in range(m):
            value, sway = lines[0, j] + alpha * lines[1, j], drift * abs(lines[1, j])
            X[step, j] = value if on[j] and j != event else 0.0
            V[step, j] = -lines[1, j] if on[j] else 0.0
            if on[j]:
                largest = max(largest, abs(value) * lengths[j])
                slack, doubt = signs[j] * value, x_error / lengths[j] + sway
                slope = lines[1, j]
            else:
                side = 1.0 if positive or value >= 0 else -1.0
                slack, doubt = (
                    alpha * w[j] - side * value,
                    p_error * lengths[j] + sway + drift * w[j],
                )
                slope = w[j] if barred[j] else w[j] - side * lines[1, j]
            if j == event or (signs[j] == 0 if on[j] else full) or slack > MARGIN * doubt:
                continue
            # A slack that changes with α ties only if it clearly changes, and is zero at this α.
            moves_on = event != END and alpha * abs(slope) > MARGIN * doubt
            near = abs(slack) < min(tie * alpha * abs(slope), MARGIN * doubt)
            clear &= (barred[j] and (near or on[j])) or (near and moves_on)
            X[step, j], rests_on = 0.0, max(rests_on, TIED)
        if not (clear and x_error <= accuracy(k, rows) * largest < math.inf):
            return step
        nodes[step, 0], nodes[step, 1], nodes[step, 2] = alpha, event, sign
        nodes[step, 3], nodes[step, 4], nodes[step, 5], last = p_error, full, rests_on, alpha
        if event == END:
            return step + 1

        fresh = on[event]
        if fresh:
            place = np.argmax(order[:k] == event)
            delete(U, k, place, z[0])
            order[place : k - 1] = order[place + 1 : k].copy()
            for row, side in enumerate((-1.0, 1.0)):
                subtract(c[row], side * anchors[row, event], G[event, :m])
                sizes[row] += abs(anchors[row, event]) * lengths[event]
                anchors[row, event] = moves[row, event] = 0.0
            on[event], k = False, k - 1
        else:
            column = solved[0, :k]
            for i in range(k):
                column[i] = G[event, order[i]]
            forward(U, k, column)
            pivot = math.sqrt(max(0.0, G[event, event] - dot(column, column)))
            if not pivot > 0:
                return step + 1
            append(U, k, column, pivot)
            for row, entry in enumerate((c[0, event], w[event] * sign - c[1, event], probe[event])):
                z[row, k] = (entry - dot(column, z[row, :k])) / pivot
            on[event], signs[event], order[k], k = True, sign, event, k + 1
    return len(X)


@kernel
def undisturbed(
    C: Array, nodes: Array, w: Array, lengths: Array, outside: Array, positive: bool
) -> int:
    """How many nodes come before one at which a column `outside` is not clearly within bounds."""
    for step in range(len(C)):
        alpha, margin, row, doubts = nodes[step, 0], MARGIN * nodes[step, 3], C[step], 0
        for j in range(len(row)):
            reach = row[j] if positive else abs(row[j])
            doubts += outside[j] & (not reach + margin * lengths[j] < alpha * w[j])
        if doubts and not nodes[step, 4]:
            return step
    return len(C)
