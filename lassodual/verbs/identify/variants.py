"""A problem up to its two strengths, α and `l2`, with an answer in its units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lassodual.conventions import scales
from lassodual.conventions.ridge import with_ridge_weights
from lassodual.conventions.scales import by_row
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Constant
from lassodual.model import Model, penalty_parameter
from lassodual.penalties.base import Penalty
from lassodual.structure import Regression
from lassodual.verbs.check.findings import Finding


class Columns:
    """What all variants ask of one matrix."""

    def __init__(self, matrix: Design) -> None:
        self.matrix = matrix

    @cached_property
    def means(self) -> Array:
        return scales.means(self.matrix)

    @cached_property
    def deviations(self) -> Array:
        return scales.deviations(self.matrix)


class Point(NamedTuple):
    x: Array
    intercept: Any


@dataclass(frozen=True, eq=False)
class Variant:
    """`problem` on the columns `(A − centres)/scales`, with the answer `x` and `b`.

    With a `height`, the intercept is the penalised coefficient of a column of that constant.
    `changes` say how this differs from where the search began. `cost` is how unlikely that is, in
    powers of ten, and `fitted` counts the numbers that were chosen to suit the answer. With
    `refitted`, `b` is the best intercept and not the answer's own.
    """

    problem: Regression
    columns: Columns
    x: Array
    b: Any
    ridge_weights: Array | None = None
    scales: Array | None = None
    centres: Array | None = None
    height: float | None = None
    changes: tuple[Finding, ...] = ()
    cost: float = 0.0
    fitted: int = 0
    refitted: bool = False

    def changed(self, finding: Finding | None, cost: float, **parts: Any) -> "Variant":
        changes = (*self.changes, finding) if finding else self.changes
        return replace(self, changes=changes, cost=self.cost + cost, **parts)

    def with_problem(self, finding: Finding | None, cost: float, **parts: Any) -> "Variant":
        return self.changed(finding, cost, problem=replace(self.problem, **parts))

    @cached_property
    def fit(self) -> Array:
        """The fit, before the intercept."""
        x = self.x if self.scales is None else self.x / by_row(self.scales, self.x)
        product = self.problem.design.values @ x
        return np.asarray(product if self.centres is None else product - self.centres @ x)

    @cached_property
    def penalty(self) -> Penalty:
        return self.problem.penalty.with_column() if self.height else self.problem.penalty

    @cached_property
    def point(self) -> Point:
        """The answer, as `model` takes it."""
        if not self.height:
            return Point(self.x, self.b)
        return Point(np.concatenate([self.x, [self.b / self.height]]), 0.0)

    @cached_property
    def ridge_factors(self) -> Array:
        """The ridge term's weight on each column of `model`."""
        given = np.ones(len(self.x)) if self.ridge_weights is None else self.ridge_weights
        return np.append(given, [1.0] * bool(self.height))

    @cached_property
    def matrix(self) -> Design:
        matrix = self.problem.design
        if self.scales is not None:
            matrix = scales.divided(matrix, self.scales, self.centres)
        return scales.with_column(matrix, self.height) if self.height else matrix

    def model(self, alpha: float, l2: float) -> Model:
        strengths: dict[str, Any] = {
            "alpha": penalty_parameter(float(alpha)),
            "l2": Constant(float(l2), "l2"),
        }
        problem = replace(self.problem, design=self.matrix, penalty=self.penalty, **strengths)
        return with_ridge_weights(problem, self.ridge_factors)

    def at(self, point: Point) -> "Variant":
        """The same variant, with another answer to its `model`."""
        if self.height:
            return replace(self, x=point.x[:-1], b=point.x[-1] * self.height)
        return replace(self, x=point.x, b=point.intercept)
