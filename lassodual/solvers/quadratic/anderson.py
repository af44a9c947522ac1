"""Anderson's extrapolation: of the last few points, take the mean whose steps nearly cancel."""

import math
from typing import Any

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.quadratic.cholesky import backward, dot, forward

# The share by which the diagonal is raised, so that nearly parallel steps get modest shares.
DAMPING = 1e-7


@kernel
def share_out(steps: Array, inner: Array, newest: int, count: int, U: Array, shares: Array) -> None:
    """The shares, which sum to 1, of the shortest combination of the first `count` steps.

    `inner` keeps the steps' inner products between calls, and `U` is room for its factor.
    """
    for i in range(count):
        inner[i, newest] = inner[newest, i] = dot(steps[i], steps[newest])
    for i in range(count):
        for j in range(i, count):
            entry = inner[i, j] * (1 + DAMPING * (i == j))
            for above in range(i):
                entry -= U[above, i] * U[above, j]
            U[i, j] = math.sqrt(entry) if i == j else entry / U[i, i]
        shares[i] = 1.0
    forward(U, count, shares)
    backward(U, count, shares)
    total = 0.0
    for i in range(count):
        total += shares[i]
    for i in range(count):
        shares[i] /= total


@kernel
def extrapolate(past: Any, shares: Array, newest: int, count: int, v: Any) -> None:
    """Keep `v` as the newest of the `past`, and replace it with their combination."""
    last = past[newest]
    for t in range(len(v)):
        last[t] = v[t]
    for i in range(count):
        other, share = past[i], v.dtype.type(shares[i])
        for t in range(len(v) if i != newest and share else 0):
            v[t] += share * (other[t] - last[t])
