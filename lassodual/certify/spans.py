"""Drop columns that are proved to lie in the span of the others, so that `Bᵀq = 0` means the same.

Floats guess each combination, and fractions check it. That finds the usual dependences: zero,
constant and repeated columns, and blocks of indicators that sum to one.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, to_fractions

# A pivot below this share of its column's square marks a column as perhaps dependent.
SUSPECT = 2.0**-40
# A guessed coefficient is read as a fraction with at most this denominator.
DENOMINATOR = 1000


def _dense(block: Any) -> Array:
    return np.asarray(block if isinstance(block, np.ndarray) else block.toarray())


def _is_combination(block: Array, guess: Array) -> bool:
    """Whether the last column is exactly the combination of the others that `guess` is near."""
    if len(guess) == 1 and np.array_equal(block[:, 1], np.sign(guess) * block[:, 0]):
        return True
    rows: Any = to_fractions(np.unique(block[block.any(axis=1)], axis=0))
    # In units of each column's first entry, a constant or scaled column has a simple coefficient.
    firsts = rows[(rows != 0).argmax(axis=0), np.arange(rows.shape[1])]
    for units in (firsts[-1] / firsts[:-1], [1] * len(guess)):
        pairs = zip(map(Fraction, guess), units, strict=True)
        simple = [(each / unit).limit_denominator(DENOMINATOR) * unit for each, unit in pairs]
        if all(row[:-1] @ simple == row[-1] for row in rows):
            return True
    return False


def spanning(B: Any) -> Any:
    """Which columns of a dense or CSC matrix of floats to keep. They span all that `B` spans."""
    from scipy.linalg import solve_triangular
    from scipy.linalg.lapack import dpstrf

    keep = np.asarray((B != 0).sum(axis=0) > 0)
    gram = _dense(B.T @ B)
    lengths = np.sqrt(gram.diagonal())
    usable = np.flatnonzero((lengths > 0) & (lengths < np.inf))
    if not usable.size:
        return keep
    scaled = gram[np.ix_(usable, usable)] / lengths[usable] / lengths[usable, None]
    U, order, rank, _ = dpstrf(scaled, tol=SUSPECT)
    basis, suspects = usable[order[:rank] - 1], usable[order[rank:] - 1]
    guesses = solve_triangular(U[:rank, :rank], U[:rank, rank:], check_finite=False)
    for j, guess in zip(suspects, guesses.T, strict=True):
        used = np.abs(guess) > np.sqrt(SUSPECT)
        guess = guess[used] * lengths[j] / lengths[basis[used]]
        if guess.size and np.isfinite(guess).all():
            keep[j] = not _is_combination(_dense(B[:, np.append(basis[used], j)]), guess)
    return keep
