"""Hold the generated CVXPY problems to the proved bounds, so that a broken builder shows.

A problem that is too strict, or has the wrong objective, fails at the certified points. One that
is too lax passes there, but Clarabel then beats a bound. Either is only a suspicion in floats.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.balls import Balls, above, below, enclose
from lassodual.arithmetic.convex import Helper
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import bounds, products
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.solvers.conic import clarabel, separate
from lassodual.solvers.conic.separate import Runs
from lassodual.solvers.point import Point
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.verify.identities import Noise, norm
from lassodual.verbs.verify.report import Residual, Witness
from lassodual.verbs.verify.rounded import IMPLICIT, by_name, rounded

LABELS = {"primal": "(P)", "dual": "(D)", "projection": "(D′)"}
STOCK = {name: getattr(Model, name) for name in LABELS}
# A problem that may be unbounded is solved within this many times the size of the solution.
FENCE = 10.0


class Held(NamedTuple):
    """A problem's value at the certified points, as one of (D) for (D′), and its two checks."""

    value: float
    checks: list[Residual]

    @property
    def holds(self) -> bool:
        return all(check.holds for check in self.checks)


def are_stock(model: Model) -> bool:
    """Only then do the library's builders on a working set stand for the model's own."""
    methods = ((getattr(model, name), stock) for name, stock in STOCK.items())
    return all(getattr(method, "__func__", None) is stock for method, stock in methods)


def _points(found: Solution) -> dict[str, Any]:
    z = found.model.design.apply(found.x, products.support(found.x)) + found.intercept
    return {"x": found.x, "z": z, "p": found.p, "intercept": np.array(found.intercept)}


def _conversion(model: Model, name: str) -> tuple[float, float]:
    lasso = model.lasso
    return separate.projection_terms(lasso) if lasso and name == "projection" else (0.0, 1.0)


def _held(name: str, value: float, missed: float, violation: float, *allowed: float) -> Held:
    return Held(
        value,
        [
            Residual(f"{LABELS[name]} is feasible", violation, allowed[0]),
            Residual(f"{LABELS[name]} has that value", missed, allowed[1]),
        ],
    )


def _missed(low: float, high: float, lower: float, upper: float) -> float:
    return float(np.max([lower - high, low - upper, 0.0]))


def _assign(problem: cp.Problem, points: dict[str, Any]) -> bool:
    """Give each variable its point, and each helper its best value. False if one has none."""
    for variable in sorted(problem.variables(), key=lambda each: each.id):
        value = points.get(variable.name())
        if isinstance(variable, Helper) and variable.best:
            value = variable.best(variable.argument.value)
        if value is None or np.shape(value) != variable.shape or not np.isfinite(value).all():
            return False
        variable.save_value(value)
    return True


def _in_balls(
    problem: cp.Problem, name: str, found: Solution, points: dict[str, Any], allowed: float
) -> Held:
    """The checks, where each may pass anywhere in the balls `points`."""
    from lassodual.verbs.verify.enclosing import Enclosed, around

    a, b = _conversion(found.model, name)
    enclosed = Enclosed(problem, points)
    value = around(a, separate.CANCELLATION) + around(b) * enclosed.value
    missed = _missed(below(value), above(value), found.lower, found.upper)
    missed = missed if value.is_finite() else math.nan
    return _held(name, float(value), missed, enclosed.violation, 0.0, allowed)


def _hold(found: Solution, name: str, points: dict[str, Any], noise: Noise, allowed: float) -> Held:
    problem, (a, b) = getattr(found.model, name)(), _conversion(found.model, name)
    if not _assign(problem, points):
        return _held(name, math.nan, math.nan, math.nan, 0.0, allowed)
    value = a + b * float(problem.objective.value)
    missed = _missed(value, value, found.lower, found.upper)
    limits = (
        noise.fit if name == "primal" else noise.constraint,
        allowed + separate.CANCELLATION * abs(a),
    )
    plain = _held(name, value, missed, clarabel.violation(problem), *limits)
    if plain.holds:
        return plain
    from lassodual.verbs.verify.enclosing import around

    with working_precision(bounds.BITS):
        balls = {each.name(): around(each.value, noise.share) for each in problem.variables()}
        return _in_balls(problem, name, found, balls, allowed)


def hold(found: Solution, names: list[str], noise: Noise, allowed: float) -> dict[str, Held]:
    """Evaluate the model's own problems, on all columns, at the certified points."""
    points = _points(found)
    return {name: _hold(found, name, points, noise, allowed) for name in names}


def at_points(found: Solution, name: str, allowed: float) -> Witness | None:
    """A point that is proved feasible and to have a value, at which the problem says otherwise."""
    model, points = found.model, _points(found)
    if IMPLICIT in rounded(model, "formula", "domain", dual=name != "primal"):
        return None
    lower, points["p"], offset = bounds.dual_bound(model, found.p, bounds.BITS)
    proved = replace(found, lower=min(lower, found.lower))
    with working_precision(bounds.BITS):
        balls = {label: enclose(points[label]) for label in ("x", "intercept")}
        balls["z"] = products.fit_in_balls(model.design, found.x, found.intercept)
        balls["p"] = Balls().enclose(points["p"], offset + np.spacing(np.abs(points["p"])))
        held = _in_balls(getattr(model, name)(), name, proved, balls, allowed)
    broken = (check for check in held.checks if check.residual > check.tolerance)
    reasons = (f"At the certified points this fails: {check.name}, {check}." for check in broken)
    return next((Witness(reason, points) for reason in reasons), None)


def beaten(found: Solution, runs: Runs, allowed: float) -> list[str]:
    """The problems for which Clarabel reports a value past a proved bound, or no optimum."""
    design, used, suspects = found.model.design, products.support(found.x), []
    # Where the terms of Ax or of ⟨p, Ax⟩ cancel, multipliers are that much larger than the points.
    terms = design.safe_norms()[used].max(initial=0.0) * np.abs(found.x).sum()
    cancelling = 1 + terms / (norm(design.apply(found.x, used)) or 1.0)
    cancelling += terms * norm(found.p) / (abs(found.value) or 1.0)
    for name, run in runs.items():
        past = found.lower - run.value if name == "primal" else run.value - found.upper
        bounded = math.isfinite(found.lower if name == "primal" else found.upper)
        if past > allowed + cancelling * run.doubt or (
            bounded and run.status.startswith("unbounded")
        ):
            suspects.append(name)
    return suspects


def by_optimum(found: Solution, name: str, allowed: float) -> Witness | bool:
    """Prove that the problem's own optimum is outside the model's bounds.

    With no such witness, says whether that optimum is proved to be within `allowed` of them.
    """
    from lassodual.verbs.verify.problem import verify_problem

    model, (a, b) = found.model, _conversion(found.model, name)
    if regression := bounds.trusted_regression(model):
        # Its other roundings are of single weights, and cost far less than is allowed.
        if model.design.exact is not None:
            return False
        # The optimum on any columns that hold `x` is between the same bounds.
        near = Point(found.x, found.intercept, found.p)
        model = model.take(separate.working_set(regression, near)) if are_stock(model) else model
    elif rounded(model, "formula", "domain", dual=name != "primal"):
        return False
    problem, allowed = getattr(model, name)(), allowed + separate.CANCELLATION * abs(a)
    reach = FENCE * max(np.abs(each).max() for each in _points(found).values())
    fence = [cp.abs(each) <= reach for each in problem.variables() if not isinstance(each, Helper)]
    for extra in ([], fence)[: 1 + (0 < reach < math.inf)]:
        with suppress(InputError):
            posed = cp.Problem(problem.objective, problem.constraints + extra)
            report = verify_problem(posed, 1e-10)
            low, high = sorted((a + b * report.lower, a + b * report.upper))
            if extra:
                # A fence only makes a problem stricter.
                low, high = (-math.inf, high) if name == "primal" else (low, math.inf)
            if high < found.lower - allowed or low > found.upper + allowed:
                return Witness(
                    f"The optimum of {LABELS[name]} as built is in [{low:.10g}, {high:.10g}], but "
                    f"the model's is in [{found.lower:.10g}, {found.upper:.10g}].",
                    report.witness.points if report.witness else by_name(posed, report.x),
                )
            if low >= found.lower - allowed if name == "primal" else high <= found.upper + allowed:
                return True
    return False
