"""Bound `P(x) − optimum`, and decide. Every `pass` and `fail` of `check` comes from here."""

import decimal
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats, violation
from lassodual.certify import answers
from lassodual.certify.answers import INFINITE, UNKNOWN, Interval
from lassodual.certify.bounds import objective
from lassodual.conventions.ridge import parts
from lassodual.data.inputs import Array, to_fractions
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.verbs.solve.bounding import bounds
from lassodual.verbs.solve.points import best_intercept, best_shift
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.solve.solving import PROMISE, solve_to

# Bounds are floats, so they cannot come much closer than this share of the optimum.
FINEST = 2.0**-50


@dataclass(frozen=True, eq=False)
class Comparison:
    """`value` encloses `P(x)`, and `lower` bounds the optimum. `solved` is ours, if needed."""

    model: Model
    x: Array
    intercept: Any
    rtol: float
    value: Interval
    lower: float = -math.inf
    solved: Solution | None = None

    @cached_property
    def reference(self) -> Solution:
        return solve_to(self.model, PROMISE) if self.solved is None else self.solved

    @property
    def upper(self) -> float:
        return min(self.value.upper, math.inf if self.solved is None else self.solved.upper)

    def _above(self, lower: float) -> float:
        high = math.nextafter(self.value.upper - lower, math.inf)
        return high if high < math.inf else math.inf

    @property
    def excess(self) -> Interval:
        low = math.nextafter(self.value.lower - self.upper, -math.inf)
        return Interval(low if low > 0 else 0.0, self._above(self.lower))

    @property
    def _ordinary(self) -> Solution | None:
        """Ours, without any columns that are dependent up to rounding. Answers are held to it."""
        ours = self.solved
        return ours if ours is None or ours.restricted is None else ours.restricted

    @property
    def _standard(self) -> float:
        return self.lower if self._ordinary is None else max(self.lower, self._ordinary.lower)

    @property
    def _allowance(self) -> float:
        return 0.0 if self._ordinary is None else self._ordinary.allowance

    @property
    def _least_size(self) -> float:
        return max(self._standard, -self.upper, 0.0) * (1 - FINEST)

    def _excused(self, over: float) -> bool:
        """An allowance that swallows the problem excuses no more than a few times our own gap."""
        ours = self._ordinary
        if ours is None or not over <= ours.allowance < math.inf:
            return False
        return over <= max(ours.modest_allowance, 4 * (ours.upper - self._standard))

    @property
    def verdict(self) -> Verdict:
        """The optimum's size is taken at its least for a `pass`, and at its most for a `fail`."""
        if self.value.lower == math.inf:
            return Verdict.FAIL
        over = self._above(self._standard) - self.rtol * self._least_size
        if over <= 0 or self.value.upper <= self._standard or self._excused(over):
            return Verdict.PASS
        most = max(self.upper, -self.lower) if self.rtol else 0.0
        # With no lower bound, our value is the only measure of the optimum's size.
        most = most if most < math.inf else abs(self.upper)
        wrong = self.excess.lower > (self.rtol * most + self._allowance) * (1 + FINEST)
        return Verdict.FAIL if wrong else Verdict.INCONCLUSIVE

    @property
    def share(self) -> float:
        """About how large the excess is beside the optimum."""
        if self.value.lower == math.inf:
            return math.inf
        return self.excess.lower / (abs(self.upper) or math.ulp(0.0))

    @property
    def passing_rtol(self) -> float:
        """A tolerance of two digits at which `x` is proved to pass, or infinity."""
        size = self._least_size
        least = self._above(self._standard) / size * (1 + 4 * FINEST) if size else math.inf
        return float(decimal.Context(2, decimal.ROUND_CEILING).create_decimal(max(least, 0.0)))


def _through_clarabel(model: Model, x: Array) -> Any:
    import cvxpy as cp

    from lassodual.solvers.conic import clarabel

    problem = model.primal()
    held = cp.Problem(problem.objective, [*problem.constraints, problem.var_dict["x"] == x])
    found = clarabel.run(held, clarabel.CONIC).points.get("intercept")
    return 0.0 if found is None else np.ravel(found) if model.tasks else float(found)


def _best_intercept(model: Model, x: Array) -> Any:
    if not np.isfinite(x).all():
        return 0.0
    if parts(model)[0] is None:
        return _through_clarabel(model, x)
    return np.nan_to_num(best_intercept(model, x))[()]


def _slack(model: Model, rtol: float) -> float:
    """How far a general constraint may be missed. Summing `Ax` rounds by less than this."""
    return max(rtol, model.shape[1] * FINEST, PROMISE)


def _breaks_a_sign(model: Model, x: Any) -> bool:
    """A regression's constraints can be met exactly, so they have no slack."""
    problem = parts(model)[0]
    if problem is None:
        return False
    return bool((problem.penalty.positive and x.min() < 0) or x[problem.excluded].any())


def _sharpened(found: Comparison, x: Any, intercept: Any) -> Comparison:
    """`found` with a tight enclosure. A best intercept is found again, free of cancellation."""
    model, b = found.model, found.intercept if intercept is None else intercept
    if intercept is None and model.intercept and model.regression:
        fit, level = answers.centred_fit(model, x)
        if not np.isfinite(shift := best_shift(model.regression, fit)).all():
            return replace(found, value=UNKNOWN)
        b = to_fractions(shift) - level
    value = answers.in_balls(model, x, b, _slack(model, found.rtol))
    largest = np.finfo(float).max
    return replace(
        found, intercept=np.asarray(np.clip(b, -largest, largest), float)[()], value=value
    )


def _with_solution(found: Comparison, ours: Solution) -> Comparison:
    return replace(found, solved=ours, lower=max(found.lower, ours.lower))


def _from_itself(found: Comparison, p: Array | None) -> Comparison:
    """`found` with the lower bounds that the answer and its dual point give."""
    for point in (None, p)[: 1 + (p is not None)]:
        if found.verdict == Verdict.INCONCLUSIVE and found.value.upper < math.inf:
            own = bounds(
                found.model, found.x, point, found.intercept if found.model.intercept else None
            )
            found = replace(found, lower=max(found.lower, own.lower))
    return found


def compare(
    model: Model,
    x: Any,
    intercept: Any,
    rtol: float,
    *,
    p: Array | None = None,
    solved: Solution | None = None,
) -> Comparison:
    """Work only as hard as the verdict needs. `x` and the intercept may hold fractions.

    Without an intercept, a model that has one gives `x` its best.
    """
    point, intercept = np.asarray(x, float), intercept if model.intercept else 0.0
    b = _best_intercept(model, point) if intercept is None else np.asarray(intercept, float)[()]
    found = Comparison(model, point, b, rtol, INFINITE)
    if not (np.isfinite(point).all() and np.isfinite(b).all()) or _breaks_a_sign(model, x):
        return found if solved is None else _with_solution(found, solved)
    rounded = x.dtype == object or (intercept is not None and np.asarray(intercept).dtype == object)
    found = replace(found, value=UNKNOWN if rounded else Interval(*objective(model, point, b)))
    # A loose enclosure may settle the verdict, but would misreport the excess.
    loose = not found.value.upper - found.value.lower <= PROMISE * abs(found.value.lower) < math.inf
    found = _sharpened(found, x, intercept) if loose else found
    found = _from_itself(found if solved is None else _with_solution(found, solved), p)
    if found.verdict == Verdict.PASS or found.value.lower == math.inf:
        return found
    found = _with_solution(found, found.reference)
    if found.verdict == Verdict.INCONCLUSIVE and not loose:
        found = _sharpened(found, x, intercept)
    if found.verdict == Verdict.INCONCLUSIVE and model.regression and found.value.upper < math.inf:
        # The answer is so near the tolerance that ours must improve.
        finer = solve_to(model, FINEST)
        best = min(finer, found.reference, key=lambda solution: solution.upper)
        found = replace(found, solved=best, lower=max(finer.lower, found.lower))
    return found


def attempt(model: Model, x: Array, intercept: Any, rtol: float) -> Comparison:
    """`compare` for a problem of our own guessing, which may have no optimum."""
    try:
        return compare(model, x, intercept, rtol)
    except InputError:
        return Comparison(model, x, intercept, rtol, UNKNOWN)


def agrees(found: Comparison) -> bool:
    """Whether the values at `x` and at our solution agree in floats: evidence, not proof."""
    model, x, b, ours = found.model, found.x, found.intercept, found.reference
    terms = abs(model.A) @ np.abs(x) + np.abs(b)
    value, slack = 0.0, _slack(model, found.rtol)
    for f, v, size in ((model.f, model.A @ x + b, terms), (model.g, x, np.abs(x))):
        for condition in f.domain(Floats(), flat := v.ravel(order="F")):
            if violation(condition) > slack * max(size.max(), np.abs(condition.right).max()):
                return False
        value += f.formula(Floats(), flat)
    return bool(abs(value - ours.value) <= found.rtol * abs(ours.value) < math.inf)
