"""Seeded families of instances, from the easy to the ones that break solvers.

An instance depends only on its family, seed, loss and size, so its command reproduces it alone.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from lassodual import catalog, memory
from lassodual.data.inputs import Array, require_whole
from lassodual.errors import InputError
from lassodual.model import Model

# Drawing and verifying an instance holds about this many copies of its matrix at once.
COPIES = 4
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
    return np.asarray(np.einsum("ij,i->j", A, v) if isinstance(A, np.ndarray) else v @ A)


def _length(v: Array) -> float:
    return float(np.sqrt(np.square(v).sum())) or 1.0


def _largest(A: Any, y: Array, loss: str) -> float:
    """The α from which `x = 0` is optimal, or 1 if that is every α."""
    largest = float(np.abs(_correlations(A, y)).max()) or 1.0
    return largest / _length(y) if loss == "sqrt" else largest


Penalty = Callable[[Generator, Any, Array, str], float]


def _share(low: float, high: float) -> Penalty:
    """α between two shares of its largest useful value, uniform in the logarithm."""
    return lambda rng, A, y, loss: low * (high / low) ** rng.random() * _largest(A, y, loss)


def _half_integer(rng: Generator, A: Any, y: Array, loss: str) -> float:
    return float(rng.integers(1, max(2, int(2 * _largest(A, y, loss))))) / 2


def _breakpoint(rng: Generator, A: Any, y: Array, loss: str) -> float:
    """The second knot of the path, where the next column is about to enter."""
    start = _correlations(A, y)
    first = np.abs(start).argmax()
    column = A[:, first] * np.sign(start[first])
    direction = column / _length(column) ** 2
    slope = _correlations(A, direction)
    base = start - abs(start[first]) * slope
    with np.errstate(divide="ignore", invalid="ignore"):
        knots = np.abs(base) / (1 - np.sign(base) * slope)
    knots[first] = 0.0
    alpha = float(np.nanmax(knots))
    return alpha / _length(y - (abs(start[first]) - alpha) * direction) if loss == "sqrt" else alpha


WIDE, TALL, SQUARE = (20, 50), (50, 20), (20, 20)
USUAL, BROAD = _share(0.01, 0.5), _share(1e-4, 0.5)


@dataclass(frozen=True)
class Family:
    """`units` gives the range of the powers of ten by which `A` and `y` are multiplied."""

    about: str
    matrix: Callable[[Generator, int, int], Any] = _gaussian
    response: Callable[[Generator, Any], Array] = _noisy
    penalty: Penalty = BROAD
    shapes: tuple[tuple[int, int], ...] = (WIDE, TALL, SQUARE)
    units: tuple[tuple[int, int], tuple[int, int]] = ((0, 0), (0, 0))


FAMILIES: dict[str, Family] = {
    "gaussian": Family("independent normal entries", penalty=USUAL),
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
    "noiseless": Family("y is Ax for a sparse x", response=_noiseless, penalty=_share(1e-8, 0.5)),
    "one-row": Family("a single row", shapes=((1, 10),)),
    "one-column": Family("a single column", shapes=((10, 1),)),
    "zero-y": Family("y = 0", response=lambda rng, A: np.zeros(A.shape[0])),
    "alpha-zero": Family("α = 0, which is least squares", penalty=lambda rng, A, y, loss: 0.0),
    "alpha-tiny": Family("α from 1e-14 to 1e-6 of its maximum", penalty=_share(1e-14, 1e-6)),
    "alpha-breakpoint": Family("α at a knot of the path", penalty=_breakpoint),
    "alpha-max": Family("α at its largest useful value", penalty=_share(1, 1)),
    "alpha-beyond": Family("α past its largest useful value", penalty=_share(1.001, 1000)),
}


@dataclass(frozen=True, eq=False)
class Instance:
    """One drawn problem. `command` verifies it alone."""

    A: Any
    y: Array
    alpha: float
    loss: str
    family: str
    seed: int
    command: str

    def model(self, **keywords: Any) -> Model:
        return catalog.by_loss(self.loss, self.A, self.y, self.alpha, **keywords)


def names(family: str) -> list[str]:
    """The families that `family` stands for: itself, or every one for "all"."""
    if family != "all" and family not in FAMILIES:
        raise InputError(f"There is no family {family!r}. Choose all, {', '.join(FAMILIES)}.")
    return list(FAMILIES) if family == "all" else [family]


def draw(
    family: str = "gaussian",
    seed: int = 0,
    loss: str = "squared",
    rows: int | None = None,
    cols: int | None = None,
) -> Instance:
    """One instance. A size that is left out is one of the family's own."""
    require_whole("seed", seed, 0)
    choices = names(family)
    family = choices[seed % len(choices)]
    recipe = FAMILIES[family]
    command = f"lassodual verify --family {family} --loss {catalog.require_loss(loss)}"
    command += f" --seed {seed} --count 1"
    rng = np.random.default_rng([seed, zlib.crc32(f"{family} {loss}".encode())])
    shape = list(recipe.shapes[rng.integers(len(recipe.shapes))])
    for axis, (name, size) in enumerate((("rows", rows), ("cols", cols))):
        if size is not None:
            require_whole(name, size, 1)
            command += f" --{name} {size}"
            # A single row or column is the point of its family, whatever size is asked for.
            shape[axis] = size if shape[axis] > 1 else 1
    rows, cols = shape
    entries = rows * cols
    if recipe.matrix is _sparse:
        entries = 2 * ENTRIES_PER_COLUMN * cols + rows * min(rows, cols) // (5 * COPIES)
    memory.require(8 * COPIES * entries, f"An instance of {rows} × {cols}")
    A = recipe.matrix(rng, rows, cols)
    y = recipe.response(rng, A)
    A_unit, y_unit = (10.0 ** rng.integers(low, high + 1) for low, high in recipe.units)
    A *= A_unit
    y *= y_unit
    return Instance(A, y, recipe.penalty(rng, A, y, loss), loss, family, seed, command)


def sample(
    family: str = "all", count: int | None = None, seed: int = 0, loss: str = "squared"
) -> Iterator[Instance]:
    """`count` instances from consecutive seeds; by default one for each family asked for."""
    for offset in range(len(names(family)) if count is None else count):
        yield draw(family, seed + offset, loss)
