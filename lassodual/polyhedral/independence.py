"""Pick independent columns, by elimination modulo a prime.

Columns that are independent modulo a prime are independent over the rationals. The converse
fails about once in 10⁹ draws of the prime, whatever the data, and no claim rests on it.
"""

import math
from typing import Any

import numpy as np
from flint import fmpq_mat, nmod_mat

from lassodual.certify.checker import random_prime
from lassodual.data.inputs import Indices
from lassodual.lasso_data import Lasso

# Products of two residues fit in an int64.
PRIME = random_prime(31)
# `np.frexp` returns exponents from −1073 to 1024.
LOWEST_EXPONENT = -1073
POWERS = np.array([pow(2, exponent, PRIME) for exponent in range(1025 - LOWEST_EXPONENT)])
# Candidates are tried at least this many at a time.
BATCH = 64
# One elimination takes about this many entries, so that it is short.
PIECE = 2**21
# Products that agree to this share differ only by the order of their sums.
SAME_PRODUCT = 2.0**-48


def weighted_rows(lasso: Lasso) -> Indices:
    """The rows that count in the loss."""
    if lasso.sample_weight is None:
        return np.arange(lasso.design.shape[0])
    return np.flatnonzero(lasso.sample_weight.value)


def most_independent(lasso: Lasso) -> int:
    """How many columns can be independent, beside the intercept. A ridge term makes all so."""
    return (
        lasso.design.shape[1] + 1 if lasso.l2.value else len(weighted_rows(lasso)) - lasso.intercept
    )


def has_copy(lasso: Lasso, columns: Indices) -> bool:
    """Whether floats suggest that one of these columns has a copy, with which it ties.

    Copies have the same product with any vector, per unit of weight. Most text data have some.
    """
    if lasso.l2.value:
        return False
    probe = np.random.default_rng(0).standard_normal(lasso.design.shape[0])
    with np.errstate(all="ignore"):
        marks = (probe - lasso.intercept * probe.mean()) @ lasso.design.values / lasso.factors
        marks = marks if lasso.positive else np.abs(marks)
        order = np.argsort(marks)
        same = np.abs(np.diff(marks[order]) / marks[order[1:]]) < SAME_PRODUCT
    return bool(np.isin(columns, [order[:-1][same], order[1:][same]]).any())


def _residues(lasso: Lasso, columns: Indices) -> Any:
    """The columns, each scaled to whole numbers, modulo the prime."""
    block = lasso.design.take(columns)
    if block.exact is None:
        mantissas, exponents = np.frexp(block.dense())
        whole = np.ldexp(mantissas, 53).astype(np.int64)
        return whole % PRIME * POWERS[exponents - LOWEST_EXPONENT] % PRIME
    scales = [math.lcm(*(entry.denominator for entry in column)) for column in block.exact.T]
    return (block.exact * np.array(scales, dtype=object) % PRIME).astype(np.int64)


def basis(matrix: Any) -> tuple[list[int], list[int]]:
    """Rows, and the earliest columns, of a largest invertible part of a matrix of `fmpq`."""
    whole = [fmpq_mat([column.tolist()]).numer_denom()[0].entries() for column in matrix.T]
    residues = np.array([[int(entry % PRIME) for entry in column] for column in whole])
    columns = pivot_columns(residues.T)
    return pivot_columns(residues[columns]), columns


def pivot_columns(residues: Any) -> list[int]:
    """The earliest columns that span the others, for a matrix of residues."""
    cols, spanning, found = residues.shape[1], list[Any](), list[int]()
    step = max(1, PIECE // max(1, cols))
    for start in range(0, len(residues), step):
        rows = spanning + residues[start : start + step].tolist()
        echelon, rank = nmod_mat(rows, PRIME).rref()
        found, column = [], 0
        for row in range(rank):
            while echelon[row, column] == 0:
                column += 1
            found.append(column)
        if rank == cols or start + step >= len(residues):
            break
        spanning = [[echelon[row, j] for j in range(cols)] for row in range(rank)]
    return found


def independent(lasso: Lasso, start: Indices, candidates: Indices) -> Indices:
    """Those candidates, earliest first, that can join an independent `start` together."""
    if lasso.l2.value:
        return candidates
    rows, most, held = weighted_rows(lasso), most_independent(lasso), start
    while len(candidates) and len(held) < most:
        count = max(BATCH, most)
        columns, candidates = np.concatenate([held, candidates[:count]]), candidates[count:]
        block = _residues(lasso, columns)[rows]
        if lasso.intercept:
            block = (block - block[0]) % PRIME
        pivots = pivot_columns(block)
        if pivots[: len(held)] != list(range(len(held))):
            break
        held = columns[pivots]
    return held[len(start) :]
