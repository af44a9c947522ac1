"""Proved bounds for any model of built-in functions, where a feasible dual point can be made.

The point is clipped to the domain of `f*`, moved onto the dual's equalities and shrunk. Those are
only guesses: `balls.dual_value` checks the outcome, and a bound that is not proved is infinite.
"""

import math
from typing import Any

import numpy as np
from flint import arb

from lassodual.arithmetic.balls import above, below, enclose
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import balls
from lassodual.certify.rounding import distance_to_null
from lassodual.data.inputs import Array
from lassodual.functions.base import Function
from lassodual.model import Model

# Clipping points this far out shows where a domain ends, entry by entry.
FAR = 1e100
# A correlation this near to a bound of zero, beside the largest possible, is held at it.
NEAR_ZERO = 1e-7


def _extent(h: Function, size: int) -> tuple[Array, Array]:
    return h.clip(np.full(size, -FAR)), h.clip(np.full(size, FAR))


def _freedom(f_star: Function, q: Array) -> Array:
    """How freely each entry of `q = −p` may move, in powers of two.

    Shrinking mends a bound that is not zero. Near a bound of zero, an entry moves in proportion.
    """
    low, high = _extent(f_star, len(q))
    share = np.where((low == 0) | (high == 0), np.abs(q) / (np.abs(q).max() or 1.0), 1.0)
    roots = np.ldexp(1.0, np.frexp(np.sqrt(share))[1])
    return np.where((low == high) | (share < 2.0**-100), 0.0, roots)


def _equalities(model: Model, g_star: Function, p: Array) -> tuple[Any, Array]:
    """The columns whose `A_jᵀp` no shrinking can bring into the domain of `g*`, and its values."""
    low, high = _extent(g_star, model.shape[1])
    v, near = model.design.correlate(p), NEAR_ZERO * model.design.norms * np.linalg.norm(p)
    pinned = (low == high) | ((high == 0) & (v > -near)) | ((low == 0) & (v < near))
    return np.flatnonzero(pinned), np.where(low == high, low, 0.0)[pinned]


def _onto_equalities(
    model: Model, p: Array, freedom: Array, pinned: Any, targets: Array
) -> tuple[Array, Array]:
    """A point near `p`, and radii within which another meets the equalities exactly."""
    from scipy.sparse import csc_array, hstack

    B = model.A[:, pinned]
    if model.intercept:
        ones = np.ones((len(p), 1))
        B = hstack([B, csc_array(ones)]) if model.design.sparse else np.hstack([B, ones])
        targets = np.append(targets, 0.0)
    if B.shape[1] > len(p) or model.design.exact is not None:
        return p, np.full(len(p), math.inf)
    moving = B * freedom[:, None]
    gram = moving.T @ moving
    try:
        step = np.linalg.solve(gram.toarray() if model.design.sparse else gram, p @ B - targets)
    except np.linalg.LinAlgError:
        return p, np.full(len(p), math.inf)
    p = p - freedom * (moving @ step)
    missed = balls.product(B.T, enclose(p)) - enclose(targets)
    return p, freedom * distance_to_null(moving, np.array([above(abs(each)) for each in missed]))


def dual_bound(model: Model, p: Array) -> tuple[float, Array]:
    """A proved lower bound from any `p`, or −∞, and the point that gave it."""
    if not (balls.trusted((model.f, model.g)) and np.isfinite(p).all()):
        return -math.inf, p
    f_star, g_star = model.f.conjugate(), model.g.conjugate()
    start = p = -f_star.clip(-p)
    pinned, targets = _equalities(model, g_star, p)
    with working_precision(balls.BITS):
        radii = np.zeros(len(p))
        if pinned.size or model.intercept:
            p, radii = _onto_equalities(model, p, _freedom(f_star, -p), pinned, targets)
        if not np.isfinite(radii).all():
            return -math.inf, start
        point = np.array([arb(middle, radius) for middle, radius in zip(p, radii, strict=True)])
        v = balls.product(balls.entries(model.design).T, point)
        v[pinned] = enclose(targets)
        dual, t = balls.dual_value(model.f, model.g, point, v)
        return (below(dual), float(t) * p) if dual.is_finite() else (-math.inf, start)


def primal_bound(model: Model, x: Array, intercept: float) -> float:
    """A proved upper bound from `x`, or +∞."""
    trusted = balls.trusted((model.f, model.g))
    return above(balls.objective(model, x, intercept)) if trusted else math.inf
