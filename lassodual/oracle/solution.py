"""A point with its proved bounds."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from lassodual.algebra.data import Array
from lassodual.certify import floats
from lassodual.model import Model
from lassodual.results import Result, Verdict


@dataclass(frozen=True, repr=False, eq=False)
class Solution(Result):
    """`lower ≤ optimum ≤ upper` is proved, and so is `P(x) ≤ upper`."""

    verdict: Verdict
    value: float
    lower: float
    upper: float
    x: Array
    intercept: float
    p: Array
    method: str
    model: Model = field(repr=False)

    @cached_property
    def allowance(self) -> float:
        """What rounding the solution to floats may cost."""
        lasso = self.model.lasso
        return floats.allowance(lasso, self.x, self.intercept) if lasso else 0.0

    def within(self, rtol: float) -> bool:
        """Whether the gap is at most `rtol` of the optimum, plus the rounding allowance."""
        excess = self.upper - self.lower - rtol * max(self.lower, -self.upper, 0.0)
        return excess <= 0 or excess <= self.allowance < math.inf
