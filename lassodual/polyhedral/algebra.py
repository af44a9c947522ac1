"""Two ways to do linear algebra on object arrays of python-flint numbers.

`Rationals` is exact, and `Midpoints` is floating point at the working precision. Neither proves
anything. Work goes to FLINT in pieces, since Ctrl-C cannot end one of its calls.
"""

import math
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.precision import current_bits
from lassodual.arithmetic.surds import Surd, parts
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.polyhedral import lifting

# An object array of `fmpq`, `Surd` or `arb`.
Numbers = Any

middle = np.frompyfunc(arb.mid, 1, 1)
# One call multiplies at most this many pairs of entries, and yields at most this many rows.
MOST_PRODUCTS, MOST_ROWS = 5 * 10**7, 128
# The largest system that one call solves.
LARGEST_ORDER = 64


@Rational.register
class _Reduced(NamedTuple):
    """`Fraction` trusts a `Rational` to be in lowest terms, and skips a slow common divisor."""

    numerator: int
    denominator: int


def ball(number: Any) -> Any:
    """Any of these numbers as a ball, at the current precision."""
    return number.ball(current_bits()) if isinstance(number, Surd) else arb(number)


def fraction(number: Any) -> Fraction:
    """A rational, or the midpoint of a ball."""
    if isinstance(number, arb):
        mantissa, exponent = number.mid().man_exp()
        return int(mantissa) * Fraction(2) ** int(exponent)
    return Fraction(_Reduced(int(number.numerator), int(number.denominator)))  # type: ignore[call-overload]


def nearest(number: Any, name: str) -> float:
    """The nearest float. `name` says what it is, should there be none."""
    try:
        found = float(number.ball(256) if isinstance(number, Surd) else number)
    except OverflowError:
        found = math.inf
    if not math.isfinite(found):
        raise InputError(f"{name} is beyond the range of float64. Rescale A or y.")
    return found


def all_nearest(numbers: Numbers, name: str) -> Array:
    return np.array([nearest(number, name) for number in numbers], dtype=float)


def dot(u: Numbers, v: Numbers) -> Any:
    """NumPy's loop over long fractions can take seconds, and hears no Ctrl-C."""
    return sum(a * b for a, b in zip(u, v, strict=True))


def plus(u: Numbers, v: Numbers, factor: Any) -> Numbers:
    """`u + factor·v`, in Python's loop for the same reason."""
    return np.fromiter((a + b * factor for a, b in zip(u, v, strict=True)), object, len(u))


class Arithmetic:
    """`tolerance` is the relative size under which a computed number counts as zero."""

    kind: Any
    convert: Any
    tolerance: Any = 0

    def matrix(self, array: Numbers) -> Any:
        return self.kind(*array.shape, array.ravel().tolist())

    def array(self, matrix: Any) -> Numbers:
        return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())

    def times(self, left: Numbers, right: Numbers) -> Numbers:
        """A matrix times a vector or a matrix."""
        if right.ndim == 1:
            return self.times(left, right[:, None])[:, 0]
        step = math.isqrt(MOST_PRODUCTS // max(1, len(right))) + 1
        product = np.empty((len(left), right.shape[1]), dtype=object)
        pieces = {j: self.matrix(right[:, j : j + step]) for j in range(0, right.shape[1], step)}
        for i in range(0, len(left), height := min(step, MOST_ROWS)):
            rows = self.matrix(left[i : i + height])
            for j, piece in pieces.items():
                product[i : i + height, j : j + step] = self.array(rows * piece)
        return product

    def solve(self, system: Numbers, sides: Numbers) -> Numbers:
        """Raises `ZeroDivisionError` if the system is singular, or may be."""
        raise NotImplementedError

    def root(self, square: Any) -> Any:
        return arb(square).nonnegative_part().sqrt()

    def tidy(self, numbers: Any) -> Any:
        """The numbers without error bounds that mean nothing in this arithmetic."""
        return numbers


class Rationals(Arithmetic):
    kind = fmpq_mat
    convert = np.frompyfunc(lambda number: fmpq(*number.as_integer_ratio()), 1, 1)

    def times(self, left: Numbers, right: Numbers) -> Numbers:
        surd = next((number for number in right.flat if isinstance(number, Surd)), None)
        if surd is None:
            return super().times(left, right)
        a, b = np.frompyfunc(parts, 1, 2)(right)
        return super().times(left, a) + super().times(left, b) * self.root(surd.q)

    def solve(self, system: Numbers, sides: Numbers) -> Numbers:
        if len(system) > LARGEST_ORDER:
            return lifting.solve(system, sides)
        return self.array(self.matrix(system).solve(self.matrix(sides)))

    def root(self, square: Any) -> Any:
        return Surd.root(square)


class Midpoints(Arithmetic):
    kind = arb_mat

    def __init__(self) -> None:
        # Half of the bits are left for the condition number to take.
        self.tolerance = arb(2) ** -(current_bits() // 2)

    @staticmethod
    def convert(data: Any) -> Any:
        plain = isinstance(data, np.ndarray) and data.dtype == float
        return np.frompyfunc(arb, 1, 1)(data) if plain else enclose(data)

    def array(self, matrix: Any) -> Numbers:
        return super().array(matrix.mid())

    def solve(self, system: Numbers, sides: Numbers) -> Numbers:
        # Pivoting is only as good as the scaling, and columns may differ by hundreds of digits.
        sizes = (abs(entry).mid() for entry in system.diagonal())
        unit = np.fromiter((size.rsqrt().mid() if size > 0 else 1 for size in sizes), object)
        rows = np.hstack([system, sides])
        for row, own in zip(rows, unit, strict=True):
            row *= own
            row[: len(unit)] *= unit
        return self._eliminate(rows) * unit[:, None]

    def _eliminate(self, rows: Numbers) -> Numbers:
        """Solve `[system | sides]` by blocks. A Gram matrix needs no pivots between them."""
        step, solved = 2 * LARGEST_ORDER, []
        while len(rows):
            count = min(step, len(rows))
            head, tail = self.matrix(rows[:count, :count]), self.matrix(rows[:count, count:])
            solved.append(self.array(head.solve(tail, algorithm="approx")))
            rows = rows[count:, count:] - self.times(rows[count:, :count], solved[-1])
        for block in reversed(solved):
            known = self.times(block[:, : len(rows)], rows) if len(rows) else 0
            rows = np.vstack([block[:, len(rows) :] - known, rows])
        return rows

    def tidy(self, numbers: Any) -> Any:
        return middle(numbers)
