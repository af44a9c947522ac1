"""Proved bounds in ball arithmetic, read from the functions' own formulas.

Slower than `floats`, and as tight as the points allow. docs/proofs.md gives the argument.
"""

import math
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from lassodual.arithmetic.balls import Balls, above, below, enclose, holds
from lassodual.arithmetic.precision import current_bits, working_precision
from lassodual.arithmetic.primitives import Condition
from lassodual.certify import floats
from lassodual.certify.rounding import gamma, length
from lassodual.certify.spans import spanning
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Indices
from lassodual.family import Lasso
from lassodual.functions.base import Function
from lassodual.model import Model

BITS = 256
UNKNOWN = arb("nan")
# A dense matrix goes to flint in pieces of this many entries, to keep memory small.
PIECE = 2**16
# The columns of the equalities go to flint whole, so their entries are limited.
MOST_PINNED_ENTRIES = 2 * 10**7


def trusted(part: Any) -> bool:
    """Whether a function is made of built-in ones alone. A user's formula proves nothing."""
    if isinstance(part, tuple | list):
        return all(map(trusted, part))
    if not isinstance(part, Function):
        return True
    if not (type(part).__module__.startswith("lassodual.functions.") and is_dataclass(part)):
        return False
    return all(trusted(getattr(part, field.name)) for field in fields(part))


def entries(design: Design) -> Any:
    """The matrix as `product` takes it, with fractions kept as they were given."""
    return design.values if design.exact is None else enclose(design.exact)


def product(matrix: Any, v: Any) -> Any:
    """`matrix @ v` in balls, for a sparse matrix or an array of floats or balls."""
    result = enclose(np.zeros(matrix.shape[0]))
    if not isinstance(matrix, np.ndarray):
        stored = matrix.tocoo()
        np.add.at(result, stored.row, stored.data.astype(object) * v[stored.col])
    elif matrix.size:
        column, step = arb_mat(len(v), 1, list(v)), 1 + PIECE // len(v)
        for start in range(0, len(result), step):
            piece = arb_mat(matrix[start : start + step].tolist())
            result[start : start + step] = (piece * column).entries()
    return result


def value(f: Function, v: Any) -> arb:
    """Encloses `f(v)`. Not finite unless every point of the balls `v` is in the domain."""
    inside = all(map(holds, f.domain(Balls(), v)))
    return arb(f.formula(Balls(), v)) if inside else UNKNOWN


def objective(model: Model, x: Array, intercept: float = 0.0) -> arb:
    """Encloses `P(x)`. Not finite unless `x` is proved to be in the domain."""
    support = np.flatnonzero(x)
    f, g, point = model.f, model.g, x
    if model.lasso:
        # Zero coefficients cost nothing, and there may be millions of them.
        support = support if support.size else np.arange(1)
        (f, g), point = model.lasso.take(support).functions(), x[support]
    with working_precision(max(BITS, current_bits())):
        z = product(entries(model.design.take(support)), enclose(x[support])) + arb(intercept)
        return value(f, z) + value(g, enclose(point))


def _shrinkage(conditions: list[Condition]) -> arb:
    """A guess at the factor that brings a point inside bounds that scale with it."""
    t = arb(1)
    for condition in conditions:
        left, right = np.broadcast_arrays(np.ravel(condition.left), np.ravel(condition.right))
        left = np.abs(left) if condition.relation == "abs<=" else left
        failed = ~(left <= right)
        for a, b in zip(left[failed], right[failed], strict=True):
            ratio = b / a if b > 0 else a / b
            if ratio > 0:
                t = min(t, ratio.lower())
    return t


def dual_value(f: Function, g: Function, p: Any, v: Any) -> tuple[arb, arb]:
    """Encloses `D(t·p)`, for balls `v` around `Aᵀp` and a `t ≤ 1` that is proved feasible."""
    f_star, g_star = f.conjugate(), g.conjugate()
    guess = _shrinkage(f_star.domain(Balls(), -p) + g_star.domain(Balls(), v))
    for bits in (math.inf, current_bits() - 16, 48, 40, 32, 24):
        t = guess if bits == math.inf else (guess * (1 - arb(2) ** -bits)).mid()
        dual = -value(f_star, -p * t) - value(g_star, v * t)
        if dual.is_finite():
            break
    return dual, t


def _project(columns: Any, p: Any) -> Any:
    """Encloses the projection of `p` on `{q : columnsᵀq = 0}`, for floats or fractions."""

    def away_from(chosen: Any) -> Any:
        # `solve` raises unless it proves the Gram matrix invertible.
        B, point = arb_mat(enclose(chosen).tolist()), arb_mat(len(p), 1, list(p))
        transposed = B.transpose()
        return np.array((point - B * (transposed * B).solve(transposed * point)).entries())

    if columns.shape[1] < len(p):
        with suppress(ZeroDivisionError):
            return away_from(columns)
    exact = fmpq_mat([[fmpq(*entry.as_integer_ratio()) for entry in row] for row in columns])
    # A Gram matrix has the same dependences among its columns, and is smaller if they are long.
    echelon, rank = (exact.transpose() * exact if exact.ncols() < len(p) else exact).rref()
    if rank in (0, len(p)):
        return enclose(np.zeros(len(p))) if rank else p
    leading = [next(j for j, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]
    return away_from(columns[:, leading])


def _meet_equalities(lasso: Lasso, p: Any, pinned: Indices) -> Any:
    """Encloses a point near `p` with `A_jᵀp = 0` on `pinned`, and `1ᵀp = 0` if needed."""
    s = lasso.sample_weight
    moving = np.arange(len(p)) if s is None else np.flatnonzero(s.value)
    met = enclose(np.zeros(len(p)))
    met[moving] = p[moving]
    if len(pinned) or lasso.intercept:
        block = lasso.design.take(pinned)
        columns = (block.dense() if block.exact is None else block.exact)[moving]
        columns = np.hstack([columns, np.ones((len(moving), int(lasso.intercept)))])
        if block.exact is None and columns.shape[1] < len(moving):
            columns = columns[:, spanning(columns)]
        if columns.size:
            met[moving] = _project(columns, p[moving])
    return met


def _doubtful(lasso: Lasso, p: Any) -> Any:
    """The columns that floats do not prove to be strictly within their limits."""
    if not floats.applies(lasso):
        return np.ones(lasso.design.shape[1], dtype=bool)
    middle = p.astype(float)
    radius = gamma(0) * length(middle) + above(Balls().norm(p - enclose(middle), 2))
    return ~(floats.reach(lasso, middle, radius) < lasso.penalties * (1 - floats.LAST_STEPS))


def dual_bound(lasso: Lasso, proposed: Any, bits: int = BITS) -> tuple[float, Array]:
    """A proved lower bound from any point (floats, fractions or balls), and that point."""
    rows, cols = lasso.design.shape
    trivial = 0.0, np.zeros(rows)
    free = np.full(cols, not lasso.l2.value)
    if lasso.alpha.value:
        free &= lasso.weights is not None and lasso.weights.value == 0
    pinned = free & (not lasso.positive)
    with working_precision(bits):
        start = np.array([ball.mid() for ball in enclose(proposed)])
        if not any(start != 0) or not all(ball.is_finite() for ball in start):
            return trivial
        while True:
            if rows * pinned.sum() > MOST_PINNED_ENTRIES:
                return trivial
            try:
                p = _meet_equalities(lasso, start, np.flatnonzero(pinned))
            except ZeroDivisionError:
                return trivial
            kept = np.flatnonzero(_doubtful(lasso, p) & ~pinned)
            part = lasso.take(kept)
            v = product(entries(part.design).T, p)
            broken = free[kept] & ~(v <= arb(0))
            if not broken.any():
                break
            pinned[kept[broken]] = True
        # Pinned and screened columns add nothing to g*, at p or at any shrunk p.
        if not kept.size:
            part, v = lasso.take(np.arange(1)), enclose(np.zeros(1))
        dual, t = dual_value(*part.functions(), p, v)
        lower = below(dual)
        return (lower, (p * t).astype(float)) if lower > 0 else trivial
