"""Solve in units near 1, on the columns that may be nonzero. Scaling by powers of two is exact."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lassodual.data.inputs import Constant
from lassodual.data.loading import design
from lassodual.solvers.choice import choose
from lassodual.solvers.point import Point, Solver
from lassodual.structure import Regression

# Within 2 to this power of 1, units do a solver no harm, and A need not be copied.
HARMLESS = 24
# A penalty or a ridge term is kept under 2 to this power. Past it, x is zero to rounding anyway.
LARGEST = 500


def _exponent(size: float) -> int:
    power = math.frexp(size)[1] if size < math.inf else 1024
    return power if abs(power) > HARMLESS else 0


def _scaled(number: float, power: int) -> float:
    mantissa, own = math.frexp(number)
    return math.ldexp(mantissa, min(own + power, LARGEST))


class InUnits:
    """A solver for `A/2^a` and `y/2^b`, whose points go back to the model's units."""

    def __init__(self, regression: Regression, a: int, b: int, alphas: Sequence[float]) -> None:
        A, loss = regression.design.values, regression.loss
        self.b, self.x_power, self.value_power = b, b - a, b * (loss.degree or 0)
        # Two factors, since one may be beyond float64.
        matrix = design(A * 2.0 ** -(a // 2) * 2.0 ** (a // 2 - a)) if a else regression.design
        scaled = replace(
            regression,
            design=matrix,
            loss=loss.in_units(2.0 ** min(b, 1023)),
            y=Constant(np.ldexp(regression.y.value, -b), "y"),
            alpha=Constant(self._alpha(regression.alpha.value), "alpha"),
            l2=Constant(_scaled(regression.l2.value, 2 * self.x_power - self.value_power), "l2"),
        )
        self.solver = choose(scaled, [self._alpha(alpha) for alpha in alphas])

    def _alpha(self, alpha: float) -> float:
        return _scaled(alpha, self.x_power - self.value_power)

    def solve(self, alpha: float) -> Point:
        x, intercept, p = self.solver.solve(self._alpha(alpha))
        intercept = np.ldexp(intercept, self.b)
        return Point(
            np.ldexp(x, self.x_power),
            intercept if x.ndim > 1 else float(intercept),
            np.ldexp(p, self.value_power - self.b),
        )


def solver_for(regression: Regression, alphas: Sequence[float] = ()) -> Solver:
    largest = math.sqrt(regression.design.squares.max())
    if not 2.0**-400 < largest < math.inf:
        largest = float(abs(regression.design.values).max())
    a = _exponent(largest)
    b = min(_exponent(np.abs(regression.y.value).max()), 1023) if regression.loss.degree else 0
    return InUnits(regression, a, b, alphas) if a or b else choose(regression, alphas)
