"""A point with its proved bounds."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lassodual.certify import floats
from lassodual.data.inputs import Array
from lassodual.model import Model
from lassodual.results import Result, Verdict

# The share of the objective at `x = 0` past which a gap or an allowance is no longer mere rounding.
MODEST = 1e-4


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

    @cached_property
    def modest_allowance(self) -> float:
        """The most that an allowance can be while it is small beside the problem."""
        lasso = self.model.require_lasso("An allowance")
        y, s = lasso.y.value, lasso.row_weights
        centre = float(np.average(y, weights=s)) if lasso.intercept else 0.0
        zero = np.zeros(len(self.x))
        return MODEST * self.model.value(zero, centre) + floats.allowance(lasso, zero, centre)

    @property
    def is_coarse(self) -> bool:
        """Whether the bounds are far apart, and only a large allowance admits them."""
        if self.model.lasso is None or self.upper - self.lower <= MODEST * self.upper:
            return False
        return self.upper - self.lower > self.modest_allowance

    @property
    def caveat(self) -> str:
        """What a user must know before relying on `x`; empty if there is nothing."""
        if self.verdict == Verdict.INCONCLUSIVE:
            cause = "The solution is inconclusive"
        elif self.is_coarse:
            cause = (
                "Columns with little or no penalty are dependent up to rounding, and the exact "
                f"solution uses that, with coefficients near {np.abs(self.x).max():.0e}. Drop one "
                "of those columns, or penalise them. Floats hold such a solution only roughly"
            )
        else:
            return ""
        interval = f"[{self.lower:.12g}, {self.upper:.12g}]"
        return f"{cause}: the optimum is only proved to lie in {interval}."

    def within(self, rtol: float) -> bool:
        """Whether the gap is at most `rtol` of the optimum, plus the rounding allowance."""
        excess = self.upper - self.lower - rtol * max(self.lower, -self.upper, 0.0)
        return excess <= 0 or excess <= self.allowance < math.inf
