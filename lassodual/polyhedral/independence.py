"""Pick independent columns, by elimination modulo a prime.

Columns that are independent modulo a prime are independent over the rationals. The converse
nearly always holds, and no caller relies on it.
"""

import math
from typing import Any

import numpy as np
from flint import nmod_mat

from lassodual.data.inputs import Indices
from lassodual.family import Lasso

# Products of two residues fit in an int64.
PRIME = 2147483629
# `np.frexp` returns exponents from −1073 to 1024.
LOWEST_EXPONENT = -1073
POWERS = np.array([pow(2, exponent, PRIME) for exponent in range(1025 - LOWEST_EXPONENT)])
# Candidates are tried at least this many at a time.
BATCH = 64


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


def _residues(lasso: Lasso, columns: Indices) -> Any:
    """The columns, each scaled to whole numbers, modulo the prime."""
    block = lasso.design.take(columns)
    if block.exact is None:
        mantissas, exponents = np.frexp(block.dense())
        whole = np.ldexp(mantissas, 53).astype(np.int64)
        return whole % PRIME * POWERS[exponents - LOWEST_EXPONENT] % PRIME
    scales = [math.lcm(*(entry.denominator for entry in column)) for column in block.exact.T]
    return (block.exact * np.array(scales, dtype=object) % PRIME).astype(np.int64)


def pivot_columns(echelon: Any, rank: int) -> list[int]:
    """Where each row of a flint matrix in echelon form starts."""
    found, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        found.append(column)
    return found


def independent(lasso: Lasso, basis: Indices, candidates: Indices) -> Indices:
    """Those candidates, earliest first, that can join an independent `basis` together."""
    if lasso.l2.value:
        return candidates
    rows, most, held = weighted_rows(lasso), most_independent(lasso), basis
    while len(candidates) and len(held) < most:
        count = max(BATCH, most)
        columns, candidates = np.concatenate([held, candidates[:count]]), candidates[count:]
        block = _residues(lasso, columns)[rows]
        if lasso.intercept:
            block = (block - block[0]) % PRIME
        pivots = pivot_columns(*nmod_mat(*block.shape, block.ravel().tolist(), PRIME).rref())
        if pivots[: len(held)] != list(range(len(held))):
            break
        held = columns[pivots]
    return held[len(basis) :]
