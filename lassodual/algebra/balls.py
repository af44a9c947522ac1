"""Read a formula in ball arithmetic: each result encloses the true value.

A number is a `flint.arb`, and a vector an object array of them. The working precision decides
how narrow a ball is, never whether it is right.
"""

import math
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, fmpq

from lassodual.algebra.data import Constant, Indices
from lassodual.algebra.primitives import Condition, Value


def _ball(number: Any) -> arb:
    if isinstance(number, Fraction):
        return arb(fmpq(number.numerator, number.denominator))
    return arb(number)


# Floats, integers, fractions or balls, alone or in an array, as balls. Floats stay exact.
enclose = np.frompyfunc(_ball, 1, 1)
_positive_part = np.frompyfunc(lambda ball: ball.max(arb(0)), 1, 1)


def above(ball: arb) -> float:
    """A float that is at least every number in the ball."""
    if not ball.is_finite():
        return math.inf
    end = ball.upper()
    bound = float(end)
    while bound < math.inf and not arb(bound) >= end:
        bound = math.nextafter(bound, math.inf)
    return bound


def below(ball: arb) -> float:
    """A float that is at most every number in the ball."""
    return 0.0 - above(-ball)


class Balls:
    def constant(self, data: Constant | float) -> Value:
        if isinstance(data, Constant):
            return enclose(data.value if data.exact is None else data.exact)
        return arb(data)

    def multiply(self, a: Value, b: Value) -> Value:
        return np.multiply(a, b)

    def divide(self, a: Value, b: Value) -> Value:
        return np.divide(a, b)

    def take(self, v: Value, indices: Indices) -> Value:
        return v[indices]

    def abs(self, v: Value) -> Value:
        return np.abs(v)

    def pos(self, v: Value) -> Value:
        return _positive_part(v)

    def square(self, v: Value) -> Value:
        return v * v

    def sum(self, v: Value) -> Value:
        return sum(np.ravel(v), arb(0))

    def max(self, v: Value) -> Value:
        return reduce(arb.max, np.ravel(v))

    def inner(self, a: Value, b: Value) -> Value:
        return self.sum(self.multiply(a, b))

    def sum_squares(self, v: Value) -> Value:
        return self.inner(v, v)

    def norm(self, v: Value, order: float) -> Value:
        if order == 1:
            return self.sum(self.abs(v))
        if order == 2:
            return self.sum_squares(v).nonnegative_part().sqrt()
        if order == math.inf:
            return self.max(self.abs(v))
        raise NotImplementedError(f"the norm of order {order}")


def holds(condition: Condition) -> bool:
    """Whether the condition is true of every point in its balls."""
    left, right = np.ravel(condition.left), np.ravel(condition.right)
    match condition.relation:
        case "<=":
            return bool(np.all(left <= right))
        case "==":
            return bool(np.all(left == right))
        case "abs<=":
            return bool(np.all(np.abs(left) <= right))
