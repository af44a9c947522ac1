"""The families: how each draws its matrix, its signal and its α."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from lassodual.data.inputs import Array
from lassodual.losses import Loss
from lassodual.penalties import Penalty

# A sparse column has about this many entries, and no more than a fifth of its rows.
ENTRIES_PER_COLUMN = 10


def _gaussian(rng: Generator, rows: int, cols: int) -> Array:
    return rng.standard_normal((rows, cols))


def _correlated(rng: Generator, rows: int, cols: int) -> Array:
    rho = rng.choice([0.9, 0.99, 0.999, 0.9999])
    return np.sqrt(rho) * _gaussian(rng, rows, 1) + np.sqrt(1 - rho) * _gaussian(rng, rows, cols)


def _sparse(rng: Generator, rows: int, cols: int) -> Any:
    from scipy.sparse import csc_array

    count = max(1, int(cols * min(ENTRIES_PER_COLUMN, rows / 5)))
    places = rng.integers(rows, size=count), rng.integers(cols, size=count)
    return csc_array((rng.standard_normal(count), places), shape=(rows, cols))


def _mixed_scales(rng: Generator, rows: int, cols: int) -> Array:
    return _gaussian(rng, rows, cols) * 10.0 ** rng.uniform(-8, 8, cols)


def _duplicate(rng: Generator, rows: int, cols: int) -> Array:
    distinct = _gaussian(rng, rows, max(1, cols // 2))
    return distinct[:, rng.integers(distinct.shape[1], size=cols)] * rng.choice([-1, 1], cols)


def _dependent(rng: Generator, rows: int, cols: int) -> Array:
    """Some columns are means of two others: exactly so on a coarse grid, or up to rounding."""
    A = _gaussian(rng, rows, cols)
    if rng.random() < 0.5:
        A = np.round(A * 64) / 64
    free = max(1, cols // 2)
    first, second = rng.integers(free, size=(2, cols - free))
    A[:, free:] = (A[:, first] + A[:, second]) / 2
    return A


def _zero_columns(rng: Generator, rows: int, cols: int) -> Array:
    return _gaussian(rng, rows, cols) * (rng.permutation(cols) >= max(1, cols // 3))


def _one_hot(rng: Generator, rows: int, cols: int) -> Array:
    A = np.zeros((rows, cols))
    for block in np.array_split(np.arange(cols), max(1, cols // 4)):
        A[np.arange(rows), rng.choice(block, rows)] = 1.0
    return A


def _integers(rng: Generator, rows: int, cols: int) -> Array:
    largest = rng.integers(1, 3)
    return rng.integers(-largest, largest + 1, (rows, cols)).astype(float)


def _hilbert(rng: Generator, rows: int, cols: int) -> Array:
    return 1.0 / (1.0 + np.add.outer(np.arange(rows), np.arange(cols)))


def _vandermonde(rng: Generator, rows: int, cols: int) -> Array:
    return np.vander(np.sort(rng.random(rows)), cols, increasing=True)


def _noiseless(rng: Generator, A: Any) -> Array:
    """`Ax` for an `x` with a few nonzeros, summed in a fixed order, whatever the machine's BLAS."""
    rows, cols = A.shape
    chosen = rng.choice(cols, max(1, min(rows, cols) // 5), replace=False)
    block = A[:, chosen] if isinstance(A, np.ndarray) else A[:, chosen].toarray()
    return np.asarray((block * rng.standard_normal(len(chosen))).sum(axis=1))


def _noisy(rng: Generator, A: Any) -> Array:
    signal = _noiseless(rng, A)
    return signal + 0.3 * (np.abs(signal).mean() or 1.0) * rng.standard_normal(len(signal))


def _noise(rng: Generator, A: Any) -> Array:
    return rng.standard_normal(A.shape[0])


def _integer_response(rng: Generator, A: Any) -> Array:
    return rng.integers(-4, 5, A.shape[0]).astype(float)


def _correlations(A: Any, v: Array) -> Array:
    """`Aᵀv` without BLAS, whose rounding varies with the machine and the number of threads."""
    if v.ndim == 2:
        return np.column_stack([_correlations(A, column) for column in v.T])
    return np.asarray(np.einsum("ij,i->j", A, v) if isinstance(A, np.ndarray) else v @ A)


def _length(v: Array) -> float:
    return float(np.sqrt(np.square(v).sum())) or 1.0


class Origin(NamedTuple):
    """An instance at `x = 0`. `p` is the dual point there, or for the square root a multiple."""

    A: Any
    p: Array
    loss: Loss
    penalty: Penalty

    @classmethod
    def of(cls, A: Any, y: Any, loss: Loss, penalty: Penalty) -> "Origin":
        coded = loss.response(y).y.value
        return cls(A, -loss.derivatives(np.zeros_like(coded), coded)[0], loss, penalty)

    @property
    def largest(self) -> float:
        """The α from which `x = 0` is optimal, or 1 if that is every α."""
        largest = self.penalty.dual_norm(_correlations(self.A, self.p)) or 1.0
        return largest / _length(self.p) if self.loss.euclidean else largest


Strength = Callable[[Generator, Origin], float]


def _share(low: float, high: float) -> Strength:
    """α between two shares of its largest useful value, uniform in the logarithm."""
    return lambda rng, origin: low * (high / low) ** rng.random() * origin.largest


def _zero(rng: Generator, origin: Origin) -> float:
    return 0.0


def _half_integer(rng: Generator, origin: Origin) -> float:
    return float(rng.integers(1, max(2, int(2 * origin.largest)))) / 2


def _breakpoint(rng: Generator, origin: Origin) -> float:
    """The second knot of the Lasso's path, where the next column is about to enter.

    Other paths have no formula. There it is where a second block is at its limit for `x = 0`.
    """
    A, y, loss, penalty = origin
    start = _correlations(A, y)
    if not ((loss.quadratic or loss.euclidean) and penalty.entrywise):
        sizes = np.unique(penalty.sizes(start))
        return origin.largest * float(sizes[-2] / sizes[-1] if sizes[:-1].any() else 1.0)
    first = np.abs(start).argmax()
    column = A[:, first] * np.sign(start[first])
    direction = column / _length(column) ** 2
    slope = _correlations(A, direction)
    base = start - abs(start[first]) * slope
    with np.errstate(divide="ignore", invalid="ignore"):
        knots = np.abs(base) / (1 - np.sign(base) * slope)
    knots[first] = 0.0
    alpha = float(np.nanmax(knots))
    return alpha / _length(y - (abs(start[first]) - alpha) * direction) if loss.euclidean else alpha


WIDE, TALL, SQUARE = (20, 50), (50, 20), (20, 20)
USUAL, BROAD = _share(0.01, 0.5), _share(1e-4, 0.5)


@dataclass(frozen=True)
class Family:
    """`units` gives the range of the powers of ten by which `A` and `y` are multiplied."""

    about: str
    matrix: Callable[[Generator, int, int], Any] = _gaussian
    response: Callable[[Generator, Any], Array] = _noisy
    alpha: Strength = BROAD
    shapes: tuple[tuple[int, int], ...] = (WIDE, TALL, SQUARE)
    units: tuple[tuple[int, int], tuple[int, int]] = ((0, 0), (0, 0))

    @property
    def unpenalised(self) -> bool:
        return self.alpha is _zero

    def entries(self, rows: int, cols: int) -> int:
        """About how many floats its matrix takes, with the dense block that makes the signal."""
        if self.matrix is _sparse:
            return 2 * ENTRIES_PER_COLUMN * cols + rows * min(rows, cols) // 20
        return rows * cols


FAMILIES: dict[str, Family] = {
    "gaussian": Family("independent normal entries", alpha=USUAL),
    "wide": Family("more columns than rows", shapes=(WIDE, (10, 100))),
    "tall": Family("more rows than columns", shapes=(TALL, (100, 10))),
    "square": Family("as many columns as rows", shapes=(SQUARE,)),
    "correlated": Family("correlations from 0.9 to 0.9999", _correlated),
    "sparse": Family("a SciPy sparse matrix", _sparse),
    "tiny-a": Family("A in units of 1e-12 to 1e-4", units=((-12, -4), (0, 0))),
    "huge-a": Family("A in units of 1e4 to 1e12", units=((4, 12), (0, 0))),
    "tiny-y": Family("y in units of 1e-12 to 1e-4", units=((0, 0), (-12, -4))),
    "huge-y": Family("y in units of 1e4 to 1e12", units=((0, 0), (4, 12))),
    "mixed-scales": Family(
        "column scales from 1e-8 to 1e8", _mixed_scales, _noise, _share(1e-12, 0.5)
    ),
    "duplicate": Family("repeated and negated columns", _duplicate),
    "dependent": Family("columns that are means of others", _dependent),
    "zero-columns": Family("a third of the columns are zero", _zero_columns),
    "one-hot": Family("blocks of indicator columns", _one_hot, _integer_response),
    "ties": Family(
        "small integers", _integers, _integer_response, _half_integer, ((3, 3), (4, 6), (8, 5))
    ),
    "hilbert": Family(
        "the Hilbert matrix", _hilbert, _noise, _share(1e-12, 0.1), ((8, 8), (12, 8), (8, 12))
    ),
    "vandermonde": Family(
        "powers of points in [0, 1]", _vandermonde, _noise, _share(1e-12, 0.1), ((12, 12), (20, 10))
    ),
    "noiseless": Family("y is Ax for a sparse x", response=_noiseless, alpha=_share(1e-8, 0.5)),
    "one-row": Family("a single row", shapes=((1, 10),)),
    "one-column": Family("a single column", shapes=((10, 1),)),
    "zero-y": Family("y = 0", response=lambda rng, A: np.zeros(A.shape[0])),
    "alpha-zero": Family("α = 0", alpha=_zero),
    "alpha-tiny": Family("α from 1e-14 to 1e-6 of its maximum", alpha=_share(1e-14, 1e-6)),
    "alpha-breakpoint": Family("α at a knot of the path", alpha=_breakpoint),
    "alpha-max": Family("α at its largest useful value", alpha=_share(1, 1)),
    "alpha-beyond": Family("α past its largest useful value", alpha=_share(1.001, 1000)),
}
