"""A Cholesky factor `G = UᵀU` that gains and loses columns.

`U` is upper triangular, in the leading `k × k` block of a row-major array, so that every inner
loop runs along a row. Loops index slices from zero, which lets the compiler vectorise them.
"""

import math

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array


@kernel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def subtract(target: Array, factor: float, v: Array) -> None:
    """`target −= factor·v`."""
    for i in range(len(target)):
        target[i] -= factor * v[i]


@kernel
def forward(U: Array, k: int, v: Array) -> None:
    """Overwrite `v` with `U⁻ᵀv`, four rows at a time, to load and store `v` less often."""
    for i in range(0, k - 3, 4):
        a = v[i] / U[i, i]
        b = (v[i + 1] - a * U[i, i + 1]) / U[i + 1, i + 1]
        c = (v[i + 2] - a * U[i, i + 2] - b * U[i + 1, i + 2]) / U[i + 2, i + 2]
        d = v[i + 3] - a * U[i, i + 3] - b * U[i + 1, i + 3] - c * U[i + 2, i + 3]
        d /= U[i + 3, i + 3]
        v[i], v[i + 1], v[i + 2], v[i + 3] = a, b, c, d
        rest, first, second = v[i + 4 : k], U[i, i + 4 : k], U[i + 1, i + 4 : k]
        third, fourth = U[i + 2, i + 4 : k], U[i + 3, i + 4 : k]
        for j in range(len(rest)):
            rest[j] -= a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
    for i in range(k - k % 4, k):
        v[i] /= U[i, i]
        for j in range(i + 1, k):
            v[j] -= v[i] * U[i, j]


@kernel
def backward(U: Array, k: int, v: Array) -> None:
    """Overwrite `v` with `U⁻¹v`."""
    for i in range(k - 1, -1, -1):
        v[i] = (v[i] - dot(U[i, i + 1 : k], v[i + 1 : k])) / U[i, i]


@kernel
def append(U: Array, k: int, column: Array, pivot: float) -> None:
    """Add a last column, given `column = U⁻ᵀG[:, new]` and `pivot² = G[new, new] − ‖column‖²`."""
    for i in range(k):
        U[i, k] = column[i]
    U[k, k] = pivot


@kernel
def delete(U: Array, k: int, place: int, z: Array) -> None:
    """Remove the column at `place`. If `Uᵀz = c` before, it holds after, without that entry."""
    for i in range(place + 1):
        target, source = U[i, place : k - 1], U[i, place + 1 : k]
        for j in range(len(target)):
            target[j] = source[j]
    for i in range(place, k - 1):
        # Row i is already moved one place left; row i + 1 moves as it is rotated.
        length = math.hypot(U[i, i], U[i + 1, i + 1])
        cos, sin = U[i, i] / length, U[i + 1, i + 1] / length
        U[i, i] = length
        upper, lower = U[i, i + 1 : k - 1], U[i + 1, i + 1 : k]
        for j in range(len(upper)):
            a, b = upper[j], lower[j + 1]
            upper[j], lower[j] = cos * a + sin * b, cos * b - sin * a
        z[i], z[i + 1] = cos * z[i] + sin * z[i + 1], cos * z[i + 1] - sin * z[i]
