"""What a solver proposes."""

from typing import Any, NamedTuple, Protocol

from lassodual.data.inputs import Array


class Point(NamedTuple):
    """`x` has true zeros, and `p = −∇f(Ax + b)` the shape of `y`.

    The intercept `b` is a float, or a vector where `x` is a matrix.
    """

    x: Array
    intercept: Any
    p: Array


class Solver(Protocol):
    """Keeps its state between calls, so that a falling grid of penalties starts warm."""

    def solve(self, alpha: float) -> Point: ...
