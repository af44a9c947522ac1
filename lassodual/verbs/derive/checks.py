"""Try the formulas of a step, as they are printed, on numbers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import violation
from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Atom, Expression, evaluate, expression
from lassodual.arithmetic.symbolic.text import Text
from lassodual.verbs.derive.document import Check

Point = dict[Atom, Any]
# Conditions on expressions, and the points at which they must all hold.
Claim = tuple[list[Condition], list[Point]]
# The effect of a point's own error is the largest of this many random draws.
DRAWS = 4


def equal(left: Any, right: Any) -> Condition:
    return Condition(expression(left), "==", expression(right))


def at_most(left: Any, right: Any) -> Condition:
    return Condition(expression(left), "<=", expression(right))


def _terms(condition: Condition, point: Point) -> list[Any]:
    terms = condition.left.terms + condition.right.terms
    return [evaluate(Expression((term,)), point) for term in terms]


def _largest(values: Any) -> float:
    return float(np.max(np.abs(values), initial=0.0, where=np.isfinite(values)))


@dataclass(frozen=True)
class Checker:
    """A comparison may be off by `rtol` of its terms, plus what the point's own error explains.

    That error is `blur` of each variable's largest entry plus its entry in `floors`. It matters
    where terms cancel or vanish, as they do in a perfect fit.
    """

    rtol: float
    blur: float
    optimum: float
    floors: dict[Atom, float]

    def _blurred(self, point: Point, rng: np.random.Generator) -> Point:
        sizes = {key: _largest(value) + self.floors.get(key, 0.0) for key, value in point.items()}
        return {
            key: value + self.blur * sizes[key] * rng.standard_normal(np.shape(value))
            for key, value in point.items()
        }

    def compare(self, condition: Condition, point: Point) -> tuple[float, float]:
        """By how much the condition fails, and by how much it may."""
        terms, count = _terms(condition, point), len(condition.left.terms)
        error = violation(Condition(sum(terms[:count]), condition.relation, sum(terms[count:])))
        size = sum(map(_largest, terms))
        tolerance = self.rtol * size
        if condition.relation == "==" and condition.right.terms:
            # The solver's gap is a share of the optimum. It bounds the error in an equation
            # between values, and the square of that in a map between points.
            is_map = condition.left.vector
            tolerance += math.sqrt(self.rtol) * size if is_map else self.rtol * self.optimum
        if error > tolerance:
            rng = np.random.default_rng(0)
            draws = (_terms(condition, self._blurred(point, rng)) for _ in range(DRAWS))
            tolerance += max(
                sum(_largest(new - old) for new, old in zip(draw, terms, strict=True))
                for draw in draws
            )
        return math.inf if math.isnan(error) else error, tolerance

    def check(self, about: Text, *claims: Claim, decisive: bool = False) -> Check:
        """A decisive check uses points of its own, so it can fail only through a wrong formula."""
        results = [
            self.compare(condition, point)
            for conditions, points in claims
            for point in points
            for condition in conditions
        ]
        if not results:
            return Check(about.plain, False, math.inf, 0.0, about, decisive=False)
        error, tolerance = max(results, key=lambda pair: (pair[0] > pair[1], pair[0]))
        return Check(about.plain, error <= tolerance, error, tolerance, about, decisive)
