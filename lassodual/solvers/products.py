"""Compiled products with columns and with a Hessian. A matrix `x` comes flattened by row."""

from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices

# `(B, indices, starts, D, chances, ridge)` stands for `B·D·Bᵀ + diag(ridge)`. `D` is tasks × rows.
# With no rows in `D`, `B` is the product itself. With `starts`, it is the data of a CSR matrix,
# and without, `indices` counts its rows.
# With `chances`, a row of the data has the Hessian `diag(D) − D·chancesᵀ` across its tasks.
Operator = tuple[Any, Indices, Indices, Any, Any, Array]


@kernel
def scale(source: Array, places: Indices, factors: Array, out: Array) -> None:
    """`out = source[places]·factors`, in the precision of `out`. No factors stand for ones."""
    for j in range(len(places)):
        row, target = source[places[j]], out[j]
        for i in range(len(row)):
            target[i] = row[i] * factors[i] if len(factors) else row[i]


@kernel
def combine(B: Array, rows: Indices, v: Array, out: Array) -> None:
    """`out += vᵀB[rows]`. Rows go four at a time and tasks two, for fewer loads and stores."""
    tasks, count = len(out), 0
    used, factors = np.zeros(len(rows) + 4, np.intp), np.zeros((len(rows) + 4, tasks), out.dtype)
    for j in range(len(rows)):
        used[count], moves = rows[j], False
        for k in range(tasks):
            factors[count, k] = v[j * tasks + k]
            moves |= v[j * tasks + k] != 0
        count += moves
    for i in range(0, count, 4):
        a, b, c, d = B[used[i]], B[used[i + 1]], B[used[i + 2]], B[used[i + 3]]
        for k in range(1, tasks, 2):
            p, q, r, s = factors[i, k], factors[i + 1, k], factors[i + 2, k], factors[i + 3, k]
            P, Q = factors[i, k - 1], factors[i + 1, k - 1]
            R, S = factors[i + 2, k - 1], factors[i + 3, k - 1]
            total, other = out[k], out[k - 1]
            for t in range(len(total)):
                w, x, y, z = a[t], b[t], c[t], d[t]
                total[t] += p * w + q * x + r * y + s * z
                other[t] += P * w + Q * x + R * y + S * z
        for k in range(tasks - tasks % 2, tasks):
            p, q, r, s = factors[i, k], factors[i + 1, k], factors[i + 2, k], factors[i + 3, k]
            total = out[k]
            for t in range(len(total)):
                total[t] += p * a[t] + q * b[t] + r * c[t] + s * d[t]


@kernel
def correlate(B: Array, rows: Indices, fit: Array, out: Array) -> None:
    """`out = B[rows]·fitᵀ`, likewise. It starts from the last rows, which are in the cache."""
    tasks, zero = len(fit), fit.dtype.type(0)
    for i in range(len(rows) - 1, -1, -4):
        a, b = B[rows[i]], B[rows[max(i - 1, 0)]]
        c, d = B[rows[max(i - 2, 0)]], B[rows[max(i - 3, 0)]]
        for k in range(1, tasks, 2):
            line, other = fit[k], fit[k - 1]
            p = q = r = s = P = Q = R = S = zero
            for t in range(len(line)):
                p, P = p + a[t] * line[t], P + a[t] * other[t]
                q, Q = q + b[t] * line[t], Q + b[t] * other[t]
                r, R = r + c[t] * line[t], R + c[t] * other[t]
                s, S = s + d[t] * line[t], S + d[t] * other[t]
            for back, totals in enumerate(((p, P), (q, Q), (r, R), (s, S))):
                if back <= i:
                    out[(i - back) * tasks + k], out[(i - back) * tasks + k - 1] = totals
        for k in range(tasks - tasks % 2, tasks):
            line, p, q, r, s = fit[k], zero, zero, zero, zero
            for t in range(len(line)):
                p += a[t] * line[t]
                q += b[t] * line[t]
                r += c[t] * line[t]
                s += d[t] * line[t]
            for back, total in enumerate((p, q, r, s)):
                if back <= i:
                    out[(i - back) * tasks + k] = total


@kernel
def combine_sparse(data: Array, indices: Any, starts: Any, v: Array, out: Array) -> None:
    """`out += vᵀB`, for a CSR matrix."""
    for k in range(len(out)):
        line = out[k]
        for j in range(len(starts) - 1):
            factor = v[j * len(out) + k]
            if factor != 0:
                for entry in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                    line[np.uintp(indices[entry])] += factor * data[entry]


@kernel
def correlate_sparse(
    data: Array, indices: Any, starts: Any, rows: Indices, fit: Array, out: Array
) -> None:
    """`out = B[rows]·fitᵀ`, for a CSR matrix."""
    for k in range(len(fit)):
        line = fit[k]
        for place, j in enumerate(rows):
            total = 0.0
            for entry in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                total += data[entry] * line[np.uintp(indices[entry])]
            out[place * len(fit) + k] = total


@kernel
def _bend(D: Array, chances: Array, fit: Array) -> None:
    tasks, rows = fit.shape
    for i in range(chances.shape[1]):
        # Measuring from the likeliest class keeps the digits of a chance near 1.
        top, mean = 0, 0.0
        for k in range(tasks):
            top = k if chances[k, i] > chances[top, i] else top
        base = fit[top, i]
        for k in range(tasks):
            mean += chances[k, i] * (fit[k, i] - base)
        for k in range(tasks):
            fit[k, i] = fit[k, i] - base - mean
    for k in range(tasks):
        for i in range(rows):
            fit[k, i] *= D[k, i]


@kernel
def times(H: Operator, rows: Indices, v: Array, out: Array) -> None:
    """`out = H·v`, in those `rows` of the block at least."""
    B, indices, starts, D, chances, ridge = H
    tasks = len(D)
    fit = np.zeros((tasks, D.shape[1] or len(B)), B.dtype)
    for j in range(len(v)):
        out[j] = ridge[j] * v[j]
    if len(starts):
        combine_sparse(B[0], indices, starts, v, fit)
    else:
        combine(B, indices, v, fit)
    if not D.shape[1]:
        for k in range(tasks):
            for j in range(len(B)):
                out[j * tasks + k] += fit[k, j]
        return
    _bend(D, chances, fit)
    image = np.empty(len(rows) * tasks)
    if len(starts):
        correlate_sparse(B[0], indices, starts, rows, fit, image)
    else:
        correlate(B, rows, fit, image)
    for place, j in enumerate(rows):
        for k in range(tasks):
            out[j * tasks + k] += image[place * tasks + k]
