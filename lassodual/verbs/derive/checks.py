"""Try the formulas of a step, as they are printed, on numbers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import violation
from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Point,
    Symbol,
    value_of,
    variables,
)
from lassodual.arithmetic.symbolic.text import Text
from lassodual.verbs.derive.document import StepCheck

# Conditions on expressions, and the points at which they must all hold.
Claim = tuple[list[Condition], list[Point]]
# The effect of a point's own error is the largest of this many random draws.
DRAWS = 4
# No check passes with a larger error, whatever might explain it.
LOOSEST = 4e-5
# The tolerance and the noise of a `Checker`. The Lasso's solution is proved to 1e-8 and is good to
# nearly every digit. Others come from a conic solver, whose error has an absolute part too.
LASSO_ACCURACY, CONIC_ACCURACY, CONIC_FLOOR = (2e-8, 1e-12), (2e-6, 1e-6), 0.1
# Trial points lie at these distances from the solution, in units of its largest entry.
DISTANCES = (0.01, 0.3, 1.0)


def _terms(condition: Condition, point: Point) -> list[Any]:
    terms = condition.left.terms + condition.right.terms
    return [float(share) * value_of(atom, point) for atom, share in terms]


def _largest(values: Any) -> float:
    if isinstance(values, float):
        return abs(values) if math.isfinite(values) else 0.0
    sizes = np.abs(np.ravel(values))
    return float(sizes.max(initial=0.0, where=sizes < math.inf))


@dataclass(frozen=True)
class Checker:
    """A comparison may be off by `atol`, `rtol` of its terms, and what the point's error explains.

    That error is `noise` of each variable's largest entry plus its entry in `floors`. It matters
    where terms cancel or vanish, as they do in a perfect fit.
    """

    rtol: float
    noise: float
    optimum: float
    floors: dict[Atom, float]
    atol: float = 0.0

    def _moved(self, point: Point, symbols: list[Symbol], rng: np.random.Generator) -> Point:
        moved = dict(point)
        for key in symbols:
            size = _largest(point[key]) + self.floors.get(key, 0.0)
            moved[key] = point[key] + self.noise * size * rng.standard_normal(np.shape(point[key]))
        return moved

    def compare(self, condition: Condition, point: Point) -> tuple[float, float]:
        """By how much the condition fails and by how much it may, in the units of a `StepCheck`."""
        terms, count = _terms(condition, point), len(condition.left.terms)
        error = violation(Condition(sum(terms[:count]), condition.relation, sum(terms[count:])))
        size = sum(map(_largest, terms))
        tolerance, unit = self.atol + self.rtol * size, max(1.0, size)
        if condition.relation == "==" and condition.right.terms:
            # The solver's gap is a share of the optimum. It bounds the error in an equation
            # between values, and the square of that in a map between points.
            if condition.left.vector:
                tolerance += math.sqrt(self.rtol) * size
            else:
                tolerance, unit = tolerance + self.rtol * self.optimum, max(unit, self.optimum)
        if error > min(tolerance, LOOSEST * unit):
            rng, symbols = np.random.default_rng(0), variables(condition)
            draws = (_terms(condition, self._moved(point, symbols, rng)) for _ in range(DRAWS))
            effect = max(
                sum(_largest(new - old) for new, old in zip(draw, terms, strict=True))
                for draw in draws
            )
            # The terms that cancel inside a product are as large as this.
            tolerance, unit = tolerance + effect, max(unit, effect / self.noise)
        return math.inf if math.isnan(error) else error / unit, min(tolerance / unit, LOOSEST)

    def check(self, about: Text, *claims: Claim, decisive: bool = False) -> StepCheck:
        """A decisive check uses points of its own, so it can fail only through a wrong formula."""
        results = [
            self.compare(condition, point)
            for conditions, points in claims
            for point in points
            for condition in conditions
        ]
        if not results:
            return StepCheck(about.plain, False, math.nan, 0.0, about, decisive=False)
        error, tolerance = max(results, key=lambda pair: (pair[0] > pair[1], pair[0]))
        return StepCheck(about.plain, error <= tolerance, error, tolerance, about, decisive)
