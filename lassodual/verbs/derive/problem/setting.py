"""A problem's derivation in symbols, with the numbers on which it is checked."""

from itertools import compress
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Call,
    Expression,
    Point,
    Symbol,
    atoms,
    equal,
    evaluate,
    expression,
    total,
)
from lassodual.arithmetic.symbolic.printing import prose, write
from lassodual.arithmetic.symbolic.text import Text, number
from lassodual.solvers.conic.clarabel import CONIC, violation
from lassodual.verbs.derive.checks import CONIC_ACCURACY, CONIC_FLOOR, Checker, Claim
from lassodual.verbs.derive.document import StepCheck
from lassodual.verbs.derive.problem.dual import Working
from lassodual.verbs.derive.problem.lagrangian import Price
from lassodual.verbs.derive.problem.minima import Minimum
from lassodual.verbs.derive.problem.numbers import Replica
from lassodual.verbs.derive.questions import Asker, Question

# Parameters without values are drawn up to this many times, until the problem has a solution.
DRAWS = 8
# Without Slater's condition, a nearly feasible pair larger than this can hide any gap.
MODERATE = 1e3


class Setting:
    """`solutions` holds the solver's point if that is reliable, and `status` is what it said.

    `slater` is a feasible point at which the constraints in `strict` hold strictly, if found.
    """

    def __init__(self, problem: cp.Problem) -> None:
        for seed in range(DRAWS):
            self.working = w = Working(problem, seed)
            self.replica = Replica(w)
            run, point = self.replica.solution()
            if point is not None or not w.reading.data.drawn:
                break
        self.status, self.value = run.status, w.sign * run.value
        self.strict = list(compress(w.constraints, self.replica.curved()))
        accurate = run.status == cp.OPTIMAL and violation(self.replica.problem) <= MODERATE * CONIC
        self.slater = None if point is None else self._slater_point(point)
        if point and self.slater is None:
            largest = max(np.abs(value).max() for value in point.values())
            point = point if accurate and largest <= MODERATE else None
        best = Symbol(w.letters["P"], ())
        self.optimum, self.rng = expression(best), np.random.default_rng(0)
        self.solutions = [] if point is None else [point | {best: self.value}]
        symbols = [*w.reading.variables, *w.meanings, *w.multipliers]
        self.anywhere: Point = {each: m.draw(each, self.rng) for each in symbols}
        floors = dict.fromkeys(self.anywhere, CONIC_FLOOR)
        # Clarabel's gap is absolute below 1, and a point may be off by its square root.
        self.checker = Checker(*CONIC_ACCURACY, abs(np.nan_to_num(self.value)), floors, CONIC**0.5)
        self.asker = Asker(list(w.reading.data.legend), point or self.anywhere)

    def _slater_point(self, solution: Point) -> Point | None:
        if not (self.strict or self.replica.domains() or self.replica.hides_a_domain()):
            return solution
        point = self.replica.slater_point()
        # A cone's distance cannot tell its inside from its boundary, so the solver's word stands.
        own = (each.right - each.left for each in self.strict if not each.left.call("outside"))
        return point if point and all(np.all(evaluate(slack, point) > 0) for slack in own) else None

    def say(self, template: str, **parts: Any) -> Text:
        shown = number(self.value) if self.solutions else write("?")
        return prose(template, **self.working.letters, optimum=shown, **parts)

    def holds(self, about: str, conditions: list[Condition]) -> StepCheck:
        """A check at the solution."""
        return self.checker.check(self.say(about), (conditions, self.solutions))

    def reaches(self, value: Expression) -> Claim:
        """That it is the optimum, as two plain numbers, so that no large term can excuse a gap."""
        found = Symbol(self.working.letters["D"], ())
        points = [point | {found: evaluate(value, point)} for point in self.solutions]
        return [equal(found, self.optimum)], points

    def slackness(self, price: Price) -> list[Condition]:
        """Complementary slackness, in the user's terms."""
        slacks = [m.substitute(-excess, self.working.as_written) for excess in price.excesses]
        multipliers = [*map(expression, price.multipliers)]
        if price.kind == "==":
            return []
        if price.kind == "<=":
            return [equal(m.times(*multipliers, *slacks), 0)]
        if price.kind == "psd":
            # The trace says the same as the product, and needs only half as many of the digits.
            product = [equal(m.matmul(m.symmetrised(*slacks), *multipliers), 0)]
            if not self.solutions or self.holds("", product).passed:
                return product
        return [equal(total(map(m.dot, multipliers, slacks)), 0)]

    def trials(self, minimum: Minimum, distances: Any) -> list[Point]:
        """The solution, with this minimum's variables moved within their domain."""
        found = []
        for point in self.solutions:
            for distance in distances:
                moves = {}
                for each in minimum.variables:
                    noise = self.rng.standard_normal(each.shape) * distance
                    noise = (noise + noise.T) / 2 if each.symmetric else noise
                    moves[each] = point[each] + noise * (np.abs(point[each]).max() or 1.0)
                found.append(point | moves)
            found.append(point | {each: self.anywhere[each] for each in minimum.variables})
        return [
            point
            for point in found
            if np.isfinite(evaluate(minimum.part, point))
            and not any(self.checker.compare(each, point)[0] for each in minimum.inside)
        ]


def typable(questions: list[Question]) -> list[Question]:
    """A student has no way to write what goes by a name of its own."""
    return [
        each
        for each in questions
        if not any(
            isinstance(a, Call) and a.primitive in ("named", "outside")
            for a in atoms([each.solution, each.given])
        )
    ]
