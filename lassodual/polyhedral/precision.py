"""Three ways to do linear algebra on object arrays of python-flint numbers.

`Rationals` is exact, `Balls` encloses the exact result, and `Midpoints` is floating point with
many bits. The last two work at flint's current precision.
"""

import math
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.precision import current_bits
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.polyhedral.surds import Surd, parts

# An object array of `fmpq`, `Surd` or `arb`.
Numbers = Any

middle = np.frompyfunc(arb.mid, 1, 1)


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


class Arithmetic:
    """`tolerance` is the relative size under which a computed number counts as zero."""

    kind: Any
    convert: Any
    tolerance: Any = 0

    def matrix(self, array: Numbers) -> Any:
        return self.kind(*array.shape, array.ravel().tolist())

    def array(self, matrix: Any) -> Numbers:
        return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())

    def times(self, matrix: Any, array: Numbers) -> Numbers:
        """A flint matrix times a vector or a matrix."""
        if array.ndim == 1:
            return self.times(matrix, array[:, None])[:, 0]
        return self.array(matrix * self.matrix(array))

    def solve(self, system: Numbers, sides: Numbers) -> Numbers:
        """Raises `ZeroDivisionError` if the system is singular, or may be."""
        return self.array(self.matrix(system).solve(self.matrix(sides)))

    def root(self, square: Any) -> Any:
        return arb(square).nonnegative_part().sqrt()

    def tidy(self, numbers: Any) -> Any:
        """The numbers without error bounds that mean nothing in this arithmetic."""
        return numbers


class Rationals(Arithmetic):
    kind = fmpq_mat
    convert = np.frompyfunc(lambda number: fmpq(*number.as_integer_ratio()), 1, 1)

    def times(self, matrix: Any, array: Numbers) -> Numbers:
        surd = next((number for number in array.flat if isinstance(number, Surd)), None)
        if surd is None:
            return super().times(matrix, array)
        a, b = np.frompyfunc(parts, 1, 2)(array)
        return super().times(matrix, a) + super().times(matrix, b) * self.root(surd.q)

    def root(self, square: Any) -> Any:
        return Surd.root(square)


class Balls(Arithmetic):
    kind = arb_mat
    algorithm: str | None = "precond"

    @staticmethod
    def convert(data: Any) -> Any:
        plain = isinstance(data, np.ndarray) and data.dtype == float
        return np.frompyfunc(arb, 1, 1)(data) if plain else enclose(data)

    def solve(self, system: Numbers, sides: Numbers) -> Numbers:
        # Pivoting is only as good as the scaling, and columns may differ by hundreds of digits.
        sizes = (abs(entry).mid() for entry in system.diagonal())
        unit = np.fromiter((size.rsqrt().mid() if size > 0 else 1 for size in sizes), object)
        unit = unit[:, None]
        scaled = self.matrix(system * unit * unit.T)
        return self.array(scaled.solve(self.matrix(sides * unit), algorithm=self.algorithm)) * unit


class Midpoints(Balls):
    algorithm = "approx"

    def __init__(self) -> None:
        # Half of the bits are left for the condition number to take.
        self.tolerance = arb(2) ** -(current_bits() // 2)

    def tidy(self, numbers: Any) -> Any:
        return middle(numbers)
