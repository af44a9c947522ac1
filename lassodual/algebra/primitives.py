"""The primitives of a formula. Each interpreter reads them in its own kind of value."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from lassodual.algebra.data import Constant, Indices

# Floats, CVXPY expressions, balls or symbols. Values add, subtract and negate with `+` and `-`,
# and are multiplied or divided by a small whole number with `*` and `/`.
Value = Any


@dataclass(frozen=True)
class Condition:
    """`left ≤ right`, `left = right` or `|left| ≤ right`, entry by entry."""

    left: Value
    relation: Literal["<=", "==", "abs<="]
    right: Value


class Algebra(Protocol):
    def constant(self, data: Constant | float) -> Value: ...

    def multiply(self, a: Value, b: Value) -> Value:
        """`a∘b`, entry by entry. Either may be a number."""

    def divide(self, a: Value, b: Value) -> Value:
        """`a/b`, entry by entry, for a nonzero constant `b`."""

    def take(self, v: Value, indices: Indices) -> Value: ...

    def abs(self, v: Value) -> Value: ...

    def pos(self, v: Value) -> Value:
        """`max(v, 0)`, entry by entry."""

    def square(self, v: Value) -> Value: ...

    def sum(self, v: Value) -> Value: ...

    def max(self, v: Value) -> Value: ...

    def inner(self, a: Value, b: Value) -> Value: ...

    def sum_squares(self, v: Value) -> Value: ...

    def norm(self, v: Value, order: float) -> Value: ...
