"""Guess how to bring a dual point into the dual's domain. The bounds check every outcome."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.functions.base import Function

if TYPE_CHECKING:
    from lassodual.model import Model
# Clipping points this far out shows where a domain ends, entry by entry.
FAR = 2.0**900
# A correlation this near to a bound of zero, beside the largest possible, is held at it.
NEAR_ZERO = 1e-7
# An entry this near to a bound of zero, beside the largest, is put on it and stays there.
FROZEN = 2.0**-60


def extent(h: Function, size: int) -> tuple[Array, Array]:
    return h.clip(np.full(size, -FAR)), h.clip(np.full(size, FAR))


def freedom(p: Array, one_signed: Any, fixed: Any) -> Array:
    """How freely each entry may move, in powers of two.

    Shrinking mends a bound that is not zero. Near a bound of zero, an entry moves in proportion.
    """
    if one_signed is False:
        return np.where(fixed, 0.0, np.ones(len(p)))
    sizes = np.abs(p)
    share = np.where(one_signed, sizes / (sizes.max() or 1.0), 0.5)
    roots = np.ldexp(1.0, np.minimum(np.frexp(np.sqrt(share))[1], 0))
    return np.where(fixed | (share < FROZEN), 0.0, roots)


def pinned(model: "Model", p: Array, low: Array, high: Array) -> Any:
    """The correlations that no shrinking can bring between those ends of the domain of `g*`."""
    equal = low == high
    if (equal | ((low != 0) & (high != 0))).all():
        return equal
    v, norms = model.design.correlate(p), model.design.norms.reshape(-1, *[1] * (p.ndim - 1))
    near = NEAR_ZERO * norms * np.abs(p).sum() / np.sqrt(p.size)
    return equal | ((high == 0) & ~(v < -near)) | ((low == 0) & ~(v > near))
