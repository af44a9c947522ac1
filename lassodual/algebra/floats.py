"""Read a formula in floating point."""

import numpy as np

from lassodual.algebra.data import Constant, Indices
from lassodual.algebra.primitives import Condition, Value


class Floats:
    def constant(self, data: Constant | float) -> Value:
        return data.value if isinstance(data, Constant) else data

    def multiply(self, a: Value, b: Value) -> Value:
        return a * b

    def divide(self, a: Value, b: Value) -> Value:
        return a / b

    def take(self, v: Value, indices: Indices) -> Value:
        return v[indices]

    def abs(self, v: Value) -> Value:
        return np.abs(v)

    def pos(self, v: Value) -> Value:
        return np.maximum(v, 0.0)

    def square(self, v: Value) -> Value:
        return v * v

    def sum(self, v: Value) -> Value:
        return np.sum(v)

    def max(self, v: Value) -> Value:
        return np.max(v)

    def inner(self, a: Value, b: Value) -> Value:
        return np.sum(a * b)

    def sum_squares(self, v: Value) -> Value:
        return self.inner(v, v)

    def norm(self, v: Value, order: float) -> Value:
        return np.linalg.norm(v, order)


def violation(condition: Condition) -> float:
    """By how much a condition on floats fails; zero if it holds."""
    left, right = condition.left, condition.right
    match condition.relation:
        case "<=":
            excess = left - right
        case "==":
            excess = np.abs(left - right)
        case "abs<=":
            excess = np.abs(left) - right
    return float(np.max(excess, initial=0.0))
