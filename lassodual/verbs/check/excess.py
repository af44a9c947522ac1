"""Bound `P(x) − optimum`, and decide. Every `pass` and `fail` of `check` comes from here."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lassodual.arithmetic.balls import Balls, above, below, enclose
from lassodual.arithmetic.floats import Floats, violation
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import balls, floats
from lassodual.data.inputs import Array, Constant
from lassodual.family import Lasso
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.solvers.quadratic.columns import Columns
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.solve.solving import PROMISE, bounds, solve_to

# Bounds are floats, so they cannot come much closer than this share of the optimum.
FINEST = 2.0**-50


class Interval(NamedTuple):
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Judgement:
    """`value` encloses `P(x)`, and `reference` is our own solution."""

    model: Model
    x: Array
    intercept: float
    rtol: float
    value: Interval
    reference: Solution

    @property
    def excess(self) -> Interval:
        low = math.nextafter(self.value.lower - self.reference.upper, -math.inf)
        high = math.nextafter(self.value.upper - self.reference.lower, math.inf)
        return Interval(low if low > 0 else 0.0, high if high < math.inf else math.inf)

    def _excused(self, over: float) -> bool:
        """An allowance that swallows the problem excuses no more than a few times our own gap."""
        ours = self.reference
        if not over <= ours.allowance < math.inf:
            return False
        return over <= max(ours.modest_allowance, 4 * (ours.upper - ours.lower))

    @property
    def verdict(self) -> Verdict:
        """The optimum's size is taken at its least for a `pass`, and at its most for a `fail`."""
        lower, upper = self.reference.lower, self.reference.upper
        low, high = self.excess
        over = high - self.rtol * max(lower, -upper, 0.0) * (1 - FINEST)
        if over <= 0 or self._excused(over) or self.value.upper <= lower:
            return Verdict.PASS
        if self.value.lower == math.inf > upper:
            return Verdict.FAIL
        most = max(upper, -lower) if self.rtol else 0.0
        # With no lower bound, our value is the only measure of the optimum's size.
        most = most if most < math.inf else abs(upper)
        wrong = low > (self.rtol * most + self.reference.allowance) * (1 + FINEST)
        return Verdict.FAIL if wrong else Verdict.INCONCLUSIVE

    @property
    def share(self) -> float:
        """About how large the excess is beside the optimum, beyond the rounding allowance."""
        over = self.excess.upper - self.reference.allowance
        return 0.0 if over <= 0 else over / (abs(self.reference.upper) or math.ulp(0.0))


def best_intercept(model: Model, x: Array) -> float:
    if not (model.intercept and np.isfinite(x).all()):
        return 0.0
    if model.lasso:
        return float(np.nan_to_num(Columns(model.lasso).intercept(x)))
    import cvxpy as cp

    problem = model.primal()
    held = cp.Problem(problem.objective, [*problem.constraints, problem.var_dict["x"] == x])
    try:
        held.solve(solver=cp.CLARABEL)
    except cp.SolverError:
        return 0.0
    found = problem.var_dict["intercept"].value
    return 0.0 if found is None else float(found)


def outside(model: Model, x: Array, intercept: float, rtol: float) -> bool:
    """Whether `x` breaks a condition of a general model by more than `rtol` of its terms."""
    terms = abs(model.A) @ np.abs(x) + abs(intercept)
    # Summing the terms of Ax rounds by less than this, whatever `rtol` is.
    slack = max(rtol, len(x) * FINEST, PROMISE)
    return any(
        violation(condition) > slack * max(size.max(), np.abs(condition.right).max())
        for f, v, size in ((model.f, model.A @ x + intercept, terms), (model.g, x, np.abs(x)))
        for condition in f.domain(Floats(), v)
    )


def row_balls(lasso: Lasso) -> Any:
    """The sample weights, or ones."""
    return Balls().constant(lasso.sample_weight or Constant(np.ones(lasso.design.shape[0])))


def mean_residual(lasso: Lasso, fit: Any) -> Any:
    """Encloses the best intercept for the balls `fit`."""
    ops, s = Balls(), row_balls(lasso)
    return ops.inner(s, ops.constant(lasso.y) - fit) / ops.sum(s)


def _in_balls(found: Judgement, x: Any, refit: bool) -> Judgement:
    """`found` with a tight enclosure. With `refit`, an intercept free of cancellation too."""
    model, b, support = found.model, found.intercept, np.flatnonzero(x)
    if not balls.trusted([model.f, model.g]):
        return found
    if refit and model.intercept and model.lasso:
        with working_precision(balls.BITS):
            fit = balls.product(balls.entries(model.design.take(support)), enclose(x[support]))
            b = float(np.nan_to_num(float(mean_residual(model.lasso, fit))))
    ball = balls.objective(model, x, b)
    infeasible = not ball.is_finite() and outside(model, found.x, b, found.rtol)
    value = Interval(math.inf, math.inf) if infeasible else Interval(below(ball), above(ball))
    return replace(found, intercept=b, value=value)


def judge(
    model: Model,
    x: Array,
    intercept: float | None,
    rtol: float,
    *,
    exact: Any = None,
    p: Array | None = None,
    reference: Solution | None = None,
) -> Judgement:
    """Work only as hard as the verdict needs. `exact` holds the fractions that `x` rounds."""
    lasso = model.lasso
    reference = solve_to(model, PROMISE) if reference is None else reference
    b = best_intercept(model, x) if intercept is None else intercept
    value = Interval(-math.inf, math.inf)
    if not (np.isfinite(x).all() and math.isfinite(b)):
        value = Interval(math.inf, math.inf)
    elif lasso and (exact is None or (lasso.positive and x.min() < 0)):
        value = Interval(*floats.objective(lasso, x, b))
    found = Judgement(model, x, b, rtol, value, reference)
    # A loose enclosure may settle the verdict, but would misreport the excess.
    sharp = value.lower == math.inf or value.upper - value.lower <= PROMISE * value.lower
    if not sharp or (found.verdict == Verdict.INCONCLUSIVE and value.lower < math.inf):
        found = _in_balls(found, x if exact is None else exact, refit=intercept is None)
    if found.verdict != Verdict.INCONCLUSIVE or found.value.upper == math.inf:
        return found
    # The answer may be better than ours, or so near the tolerance that ours must improve.
    own = bounds(model, x, p, found.intercept)
    reference = replace(reference, lower=max(reference.lower, own.lower))
    found = replace(found, reference=reference)
    if found.verdict == Verdict.INCONCLUSIVE and lasso:
        finer = solve_to(model, FINEST)
        best = min(finer, reference, key=lambda solution: solution.upper)
        found = replace(found, reference=replace(best, lower=max(finer.lower, reference.lower)))
    return found


def agrees(found: Judgement) -> bool:
    """Whether the values at `x` and at our solution agree in floats: evidence, not proof."""
    model, x, b, ours = found.model, found.x, found.intercept, found.reference
    if not math.isfinite(ours.value) or outside(model, x, b, found.rtol):
        return False
    value = model.f.formula(Floats(), model.A @ x + b) + model.g.formula(Floats(), x)
    return bool(abs(value - ours.value) <= found.rtol * abs(ours.value))
