"""`exact`: the solution in rationals, or to any number of digits where it is irrational."""

import decimal
import math
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from lassodual.arithmetic.surds import Surd
from lassodual.certify.optimality import confirm
from lassodual.certify.uniqueness import only_solution
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso
from lassodual.model import Model, require_model
from lassodual.polyhedral.algebra import fraction
from lassodual.polyhedral.certificate import Certificate, written
from lassodual.polyhedral.optimum import exactly, on_support, support
from lassodual.results import SHOWN_ENTRIES, Result, public_fields, show

# An exact solve takes time as the fourth power of the system's order.
LARGEST_SYSTEM, MOST_ENTRIES, MOST_DIGITS = 500, 5_000_000, 100_000
# Pivoting from nothing on a matrix this small is quicker than loading the float solver.
TINY_MATRIX = 400
# A longer number is printed as a decimal. The field itself holds it in full.
SHOWN_CHARACTERS = 24

Number = Fraction | Decimal


def _decimal(number: Fraction, digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> Decimal:
    context = decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX)
    return context.divide(number.numerator, number.denominator)


def _short(number: Any) -> Any:
    if isinstance(number, tuple):
        return [*map(_short, number[:SHOWN_ENTRIES]), *number[SHOWN_ENTRIES:]]
    if len(text := written(number)) <= SHOWN_CHARACTERS:
        return text
    return f"≈{_decimal(Fraction(number), 12):g}"


@dataclass(frozen=True, repr=False, eq=False)
class Exact(Result):
    """One solution. A `Fraction` is exact, and a `Decimal` is an irrational number, rounded."""

    value: Number
    x: tuple[Number, ...]
    intercept: Number
    p: tuple[Number, ...]
    certificate: Certificate = field(repr=False)

    def rows(self) -> list[tuple[str, str]]:
        return [(name, show(_short(getattr(self, name)))) for name in _names(Exact)]

    def to_dict(self) -> dict[str, Any]:
        return {name: written(getattr(self, name)) for name in _names(type(self))}


def _names(kind: Any) -> list[str]:
    return [each.name for each in public_fields(kind)]


@dataclass(frozen=True, repr=False, eq=False)
class Enclosure(Exact):
    """A solution of the square-root loss, with fractions on both sides of each number."""

    lower: Fraction
    upper: Fraction
    x_lower: tuple[Fraction, ...]
    x_upper: tuple[Fraction, ...]
    p_lower: tuple[Fraction, ...]
    p_upper: tuple[Fraction, ...]
    intercept_lower: Fraction
    intercept_upper: Fraction


def _enclosed(number: Any, digits: int) -> tuple[Any, Fraction, Fraction]:
    """The number, and bounds on it that are under `10^−digits` of its size apart."""
    if not isinstance(number, Surd):
        return (fraction(number),) * 3
    ball = number.ball(math.ceil((digits + 4) * math.log2(10)))
    middle, radius = fraction(ball), fraction(ball.rad())
    low = _decimal(middle - radius, digits + 2, decimal.ROUND_FLOOR)
    high = _decimal(middle + radius, digits + 2, decimal.ROUND_CEILING)
    return _decimal(middle, digits), Fraction(low), Fraction(high)


def warm_start(lasso: Lasso) -> Array:
    """The float solver's point, as `solve` has it before any proof."""
    from lassodual.solvers.quadratic.active_set import Solver

    with np.errstate(all="ignore"):
        return Solver(lasso).solve(lasso.alpha.value).x


def require_size(lasso: Lasso, size: int, what: str, order: int = LARGEST_SYSTEM) -> None:
    rows = lasso.design.shape[0]
    if min(size, rows) > order or size * rows > MOST_ENTRIES:
        raise InputError(
            f"{what} is limited to {order} nonzero coefficients, with {MOST_ENTRIES:,} entries of "
            f"A in their columns, and this problem has {size}, with {size * rows:,}. "
            "Use solve(), which proves bounds at any size, or a larger alpha."
        )


def exact(model: Model, digits: int = 30) -> Exact:
    """One solution, its dual point and the optimal value, as fractions.

    Floats are read as the rationals that they are. The square-root loss often has an irrational
    answer, and gives an `Enclosure` that is good to `digits` significant digits.
    """
    lasso = require_model(model).require_lasso("`exact`")
    if not isinstance(digits, Integral) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(
            f"digits must be a whole number from 1 to {MOST_DIGITS}, but is {digits!r}."
        )
    rows, cols = lasso.design.shape
    start = warm_start(lasso) if rows * cols > TINY_MATRIX else np.zeros(cols)
    guess = support(lasso, start)
    require_size(lasso, len(guess.columns), "An exact solution")
    known = len(guess.columns) and only_solution(lasso, *guess) is not None
    found = confirm(lasso, on_support(lasso, guess) if known else exactly(lasso, start).candidate)
    point, zero = found.point, (Fraction(0),) * 3
    x, p, (value, intercept) = (
        [zero if entry == 0 else _enclosed(entry, int(digits)) for entry in part]
        for part in (
            [point.x.get(j, 0) for j in range(cols)],
            point.p,
            (found.value, point.intercept),
        )
    )
    (xs, *x_ends), (ps, *p_ends) = zip(*x, strict=True), zip(*p, strict=True)
    fields: Any = (value[0], xs, intercept[0], ps, Certificate(found))
    if not lasso.sqrt:
        return Exact(*fields)
    return Enclosure(*fields, *value[1:], *x_ends, *p_ends, *intercept[1:])
