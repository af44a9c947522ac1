"""Project a point on linear equalities, and enclose the result.

An intercept or an unpenalised column asks for `Bᵀq = c`, which no float point meets. So a point
that does is proved to exist nearby. `freedom` says how far each entry may move beside the others:
zero or a power of two.
"""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat

from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.interval import TINY, gamma
from lassodual.certify.rounding import gram_inverse, length
from lassodual.certify.spans import spanning
from lassodual.data import sums
from lassodual.data.design import NORM_PAD, Design
from lassodual.data.inputs import Array, Indices

# In floats the equalities need a dense Gram matrix and its inverse, each 800 MB at this count.
MOST_EQUALITIES = 10_000
# For balls their columns go to flint whole, so their entries are limited.
MOST_ENTRIES = 2 * 10**7
# Exact elimination takes seconds at this rank.
MOST_ELIMINATED = 120


class NotMet(Exception):
    """No point that meets the equalities could be enclosed."""


class Projection(NamedTuple):
    """A point that meets the equalities is within `radii` of `point`, and `distance` in length."""

    point: Array
    radii: Array
    distance: float


def joined(blocks: list[Any], axis: int) -> Any:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks, axis)
    from scipy.sparse import csc_array, hstack, vstack

    return csc_array((hstack if axis else vstack)([csc_array(block) for block in blocks]))


def rows_times(B: Any, factors: Array) -> Any:
    return B * factors[:, None] if isinstance(B, np.ndarray) else (B * factors[:, None]).tocsc()


def columns(design: Design, chosen: Indices, intercept: bool) -> Any:
    """Those columns as they were given, floats or fractions, and the intercept's."""
    ones = np.ones((design.shape[0], int(intercept)))
    if not len(chosen):
        return ones
    block = (design.values if design.exact is None else design.exact)[:, chosen]
    return joined([block, ones.astype(int)], 1) if intercept else block


def for_each_task(B: Any, tasks: int, pivots: Indices | None = None, last: bool = True) -> Any:
    """`B` for each task in turn, on a matrix stacked by column, leaving out the last unless `last`.

    With `pivots`, that entry of each row stands for minus the sum of the others, and its own row
    here is zero.
    """
    rows, cols = B.shape
    if isinstance(B, np.ndarray) and rows * cols * tasks * tasks > 10 * MOST_ENTRIES:
        raise NotMet
    repeated, task_of_entry = joined([B] * tasks, 0), np.repeat(np.arange(tasks), rows)
    pivot_of_entry = -1 if pivots is None else np.tile(pivots, tasks)
    signs = ((task_of_entry == k) * 1 - (pivot_of_entry == k) for k in range(tasks - (not last)))
    return joined([rows_times(repeated, each) for each in signs], 1)


def _homogeneous(p: Any, targets: Array, freedom: Array) -> bool:
    """Only then is an equality implied by those that span it on the moving rows."""
    return not (targets.any() or (p[freedom == 0] != 0).any())


def in_floats(B: Any, p: Array, targets: Array, freedom: Array) -> Projection:
    """The exact step is `freedom∘S(SᵀS)⁻¹c`, for the scaled columns `S` and the residual `c`."""
    if B.dtype == object or B.shape[1] > min(2 * len(p), MOST_EQUALITIES):
        raise NotMet
    moving = rows_times(B, freedom)
    if not (gram := gram_inverse(moving)) and _homogeneous(p, targets, freedom):
        keep = spanning(rows_times(B, np.sign(freedom)))
        if not keep.any():
            return Projection(p, np.zeros(len(p)), 0.0)
        B, moving, targets = B[:, keep], moving[:, keep], targets[keep]
        gram = gram_inverse(moving)
    if not gram:
        raise NotMet
    sizes, dense = abs(B), isinstance(B, np.ndarray)
    # The rounding of many equalities adds up, so their sums are kept as shallow as they can be.
    block = 1 + math.isqrt(len(p))
    share = gamma(sums.staged(len(p), block) if dense else int(np.diff(B.indptr).max()))
    for last in (False, False, True):
        missed = (sums.in_blocks(B.T, p, block) if dense else p @ B) - targets
        rounding = share * (np.abs(p) @ sizes + np.abs(targets))
        if last or (np.abs(missed) <= rounding).all():
            break
        p = p - freedom * (moving @ (gram.scale * (gram.inverse @ (gram.scale * missed))))
    residual = np.abs(missed) + rounding + TINY
    distance, multipliers = gram.distance(residual), gram.size * length(gram.scale * residual)
    row_lengths = np.sqrt((moving * moving) @ gram.scale**2 + NORM_PAD)
    return Projection(p, freedom * np.minimum(distance, row_lengths * multipliers), distance)


def _step(B: Any, missed: Any, freedom: Array) -> Any:
    # `solve` raises unless it proves the Gram matrix invertible.
    moving = arb_mat((enclose(B) * freedom[:, None]).tolist())
    multipliers = (moving.transpose() * moving).solve(arb_mat(missed[:, None].tolist()))
    return np.array((moving * multipliers).entries()) * freedom


def _basis(B: Any) -> list[int]:
    """Columns that are independent and span the others, by exact elimination."""
    exact = fmpq_mat([[fmpq(*entry.as_integer_ratio()) for entry in row] for row in B.tolist()])
    # A Gram matrix has the same dependences among its columns, and is smaller if they are long.
    echelon, rank = (exact.transpose() * exact if exact.ncols() < exact.nrows() else exact).rref()
    return [next(j for j, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]


def _spans_everything(B: Any) -> bool:
    """Whether the rows are proved independent, which is far quicker than elimination."""
    if B.dtype != object and gram_inverse(B.T):
        return True
    rows = arb_mat(enclose(B).tolist())
    return bool((rows * rows.transpose()).det() > 0)


def in_balls(B: Any, p: Any, targets: Array, freedom: Array) -> Any:
    """Encloses the projection of exact balls `p`, as tightly as the working precision allows."""
    if B.shape[0] * B.shape[1] > MOST_ENTRIES:
        raise NotMet
    B, rows = B if isinstance(B, np.ndarray) else B.toarray(), np.flatnonzero(freedom)
    homogeneous = _homogeneous(p, targets, freedom)

    def projected(chosen: Any) -> Any:
        block, moved = B[:, chosen], p.copy()
        if block.size:
            sides = arb_mat([p.tolist()]) * arb_mat(enclose(block).tolist())
            missed = np.array(sides.entries()) - enclose(targets[chosen])
            moved[rows] -= _step(block[rows], missed, freedom[rows])
        return moved

    if not (rows.size and B.size):
        if homogeneous:
            return p
        raise NotMet
    chosen = np.arange(B.shape[1])
    if homogeneous and B.dtype != object and B.shape[1] < len(rows):
        chosen = np.flatnonzero(spanning(B[rows]))
    if len(chosen) < len(rows) + (not homogeneous):
        with suppress(ZeroDivisionError):
            return projected(chosen)
    if homogeneous and len(chosen) >= len(rows) and _spans_everything(B[rows]):
        return enclose(np.zeros(len(p)))
    if homogeneous and min(len(rows), len(chosen)) <= MOST_ELIMINATED:
        basis = chosen[_basis(B[rows][:, chosen])]
        with suppress(ZeroDivisionError):
            return enclose(np.zeros(len(p))) if len(basis) == len(rows) else projected(basis)
    raise NotMet
