"""A point with its proved bounds."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.certify import bounds
from lassodual.certify.allowance import allowance
from lassodual.data.inputs import Array
from lassodual.model import Model
from lassodual.results import Result, Verdict
from lassodual.solvers.point import Point
from lassodual.verbs.solve.points import best_intercept

# The share of the objective at `x = 0` past which a gap or an allowance is no longer mere rounding.
MODEST = 1e-4
# Past this share of the objective, a gap is worth a second bound in floats.
WIDE = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Solution(Result):
    """`lower ≤ optimum ≤ upper` is proved, and so is `P(x) ≤ upper`.

    `held` lists unpenalised columns that depend on others up to rounding, and are held at zero.
    `restricted` is then the solution of the model without them.
    """

    verdict: Verdict
    value: float
    lower: float
    upper: float
    x: Array
    intercept: Any
    p: Array
    method: str
    model: Model = field(repr=False)
    held: tuple[int, ...] = ()
    restricted: "Solution | None" = field(default=None, repr=False)
    exact_allowance: float = field(default=0.0, repr=False)

    @property
    def restricted_lower(self) -> float:
        """A lower bound on the optimum with the `held` columns at zero."""
        return self.lower if self.restricted is None else self.restricted.lower

    @cached_property
    def allowance(self) -> float:
        """What rounding the exact solution to floats may cost."""
        regression = self.model.regression
        own = allowance(regression, self.x, self.intercept) if regression else 0.0
        return max(own, self.exact_allowance)

    @cached_property
    def modest_allowance(self) -> float:
        """The most that an allowance can be while it is small beside the problem."""
        regression, zero = self.model.require_regression("An allowance"), np.zeros(self.x.shape)
        centre = best_intercept(self.model, zero)
        size = self.model.value(zero, centre) - regression.offset.value
        return MODEST * size + allowance(regression, zero, centre)

    @property
    def is_coarse(self) -> bool:
        """Whether the bounds are far apart, and only a large allowance admits them."""
        if self.model.regression is None or self.upper - self.lower <= MODEST * abs(self.upper):
            return False
        return self.upper - self.lower > self.modest_allowance

    @property
    def caveat(self) -> str:
        """What a user must know before relying on `x`; empty if there is nothing."""
        if not (self.verdict == Verdict.INCONCLUSIVE or self.held or self.is_coarse):
            return ""
        interval = f"[{self.lower:.12g}, {self.upper:.12g}]"
        if self.verdict == Verdict.INCONCLUSIVE:
            return f"The solution is inconclusive: the optimum is only proved to lie in {interval}."
        if self.held:
            names = self.model.design.names
            listed = ", ".join(repr(names[j]) if names else str(j) for j in self.held)
            return (
                "Unpenalised columns are dependent up to rounding, so these are held at zero: "
                f"{listed}. The rest is proved optimal. With those columns, and every float read "
                f"exactly, the optimum lies in {interval}."
            )
        return (
            f"The solution has coefficients near {np.abs(self.x).max():.0e}, as when columns "
            "with little penalty are dependent up to rounding. Floats hold it only roughly: "
            f"the optimum is only proved to lie in {interval}."
        )

    def within(self, rtol: float) -> bool:
        """Whether the gap is at most `rtol` of the optimum, plus the rounding allowance."""
        if self.restricted is not None:
            return self.restricted.within(rtol)
        excess = self.upper - self.lower - rtol * max(self.lower, -self.upper, 0.0)
        return excess <= 0 or excess <= self.allowance

    def rows(self) -> list[tuple[str, str]]:
        return [row for row in super().rows() if self.held or row[0] != "held"]


def certified(model: Model, point: Point, method: str, bits: int | None = None) -> Solution:
    """The point's bounds, in floats or with `bits` in balls. The verdict awaits `within`."""
    low, upper = bounds.objective(model, point.x, point.intercept, bits)
    value = min(low / 2 + upper / 2, upper) if low > -math.inf else upper

    def with_dual(dual: bounds.DualBound) -> Solution:
        parts = dual.lower, upper, point.x, point.intercept, dual.p, method, model
        return Solution(Verdict.VERIFIED, max(value, dual.lower), *parts)

    # Where free columns fit y perfectly, p = 0 is the answer, and projecting would be slow.
    if model.regression and len(model.regression.free) >= model.shape[0] - model.intercept > 0:
        found = with_dual(bounds.trivial_bound(model))
        if found.within(0.0) and not found.is_coarse:
            return found
    dual = bounds.dual_bound(model, point.p, bits)
    gap, regression = upper - dual.lower, model.regression
    if bits is None and regression and gap > WIDE * abs(upper):
        # Leaving the ridge term out loses at least its value here.
        with np.errstate(all="ignore"):
            slight = regression.l2.value * np.vdot(point.x, point.x) < 2 * gap
        if slight and (other := bounds.without_ridge(model, point.p)):
            dual = max(dual, other, key=lambda each: each.lower)
    return with_dual(dual)


def unsolved(model: Model) -> Solution:
    """Where Clarabel gives no point: NaN, and infinite bounds."""
    x, p = np.full(model.x_shape, math.nan), np.full(model.p_shape, math.nan)
    return Solution(
        Verdict.INCONCLUSIVE, math.nan, -math.inf, math.inf, x, 0.0, p, "clarabel", model
    )
