"""How far a point on the working set is from meeting the optimality conditions."""

from typing import Any

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.quadratic.newton import ROUNDING
from lassodual.solvers.smooth.face import FINE, Parts

# A coefficient that moves its correlation by less than this share of its limit may be an error.
REMNANT = 1e-7
# This stands for a penalty's own kernel, in its compiled copy of `examine`.
error: Any = None


@kernel
def _scales(limits: Array, lengths: Array, size: float) -> Array:
    """What an error in each correlation is measured against, for a `p` of length `size`.

    A free column is held as tightly as the tightest other, since meeting its equality moves them.
    """
    tightest, scales = size / 64, np.empty(len(limits))
    for j in range(len(limits)):
        if limits[j]:
            tightest = min(tightest, limits[j] / lengths[j])
    for j in range(len(limits)):
        scales[j] = (limits[j] or tightest * lengths[j]) + ROUNDING / FINE * size * lengths[j]
        scales[j] += 1e-290
    return scales


def examine(
    norm: Parts,
    x: Array,
    c: Array,
    first: int,
    l2: float,
    limits: Array,
    lengths: Array,
    size: float,
) -> tuple[Array, float]:
    """Add the ridge term to `c`. Returns `_scales`, and the error in them."""
    for j in range(first, len(x) if l2 else 0):
        c[j] -= l2 * x[j]
    scales = _scales(limits, lengths, size)
    return scales, error(norm, x, c, scales)


@kernel
def remnants(x: Array, diagonal: Array, limits: Array) -> tuple[Array, bool]:
    """The step that takes to zero each coefficient that hardly moves its own correlation."""
    d, found = np.zeros(len(x)), False
    for j in range(len(x)):
        d[j] = -x[j] * (abs(x[j]) * diagonal[j] < REMNANT * limits[j])
        found |= d[j] != 0
    return d, found
