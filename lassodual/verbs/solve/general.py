"""Solve a model outside the Lasso family, through its own CVXPY problems."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.certify import bounds
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.solvers.conic import clarabel, separate
from lassodual.verbs.solve.solution import Solution

# Where nothing is proved, values that agree to this share of their terms are `consistent`.
AGREEMENT = 1e-6
# Clarabel returns no exact zeros. Entries below this share of the largest are tried at zero.
NEARLY_ZERO = 1e-7
# A second try asks for more than Clarabel can reach, and so gets the best that it can do.
UTMOST = 1e-14
# With no objective, Clarabel ends well inside the dual's domain. One of these shares of that point
# pulls the solution inside too, where shrinking cannot because the domain does not hold zero.
SHARES = (1e-11, 1e-10, 1e-9, 1e-8, 1e-7)


def _terms(model: Model, x: Array, intercept: float) -> tuple[float, float]:
    """`f` and `g` in floats, at a point that may be just outside the domain of `f`."""
    z = model.f.clip(model.A @ x + intercept)
    return float(model.f.formula(Floats(), z)), float(model.g.formula(Floats(), x))


def _primal_point(model: Model, x: Array, intercept: float) -> tuple[float, Array]:
    """The best of a few points that are as good as `x`, and its proved upper bound."""
    x = model.g.clip(x)
    terms = _terms(model, x, intercept)
    worst = sum(terms) + AGREEMENT * sum(map(abs, terms)) + clarabel.FLOOR
    sparse = np.where(np.abs(x) > NEARLY_ZERO * np.abs(x).max(), x, 0.0)
    # Shrinking may bring Ax inside a constraint that Clarabel's point just misses.
    trials = map(model.g.clip, (np.zeros(len(x)), sparse, x, x * (1 - clarabel.FLOOR)))
    bounded = [
        (bounds.objective(model, point, intercept, bounds.BITS).high, point) for point in trials
    ]
    upper, best = min(bounded, key=lambda pair: pair[0])
    return (upper, best) if upper <= worst else (math.inf, x)


def _dual_points(model: Model, solved: separate.Runs, z: Array) -> Iterator[tuple[str, Array]]:
    if own := solved.runs["dual"].points:
        yield "clarabel", own["p"]
    yield "multiplier", solved.runs["primal"].multiplier
    yield "gradient", -model.f.subgradient(z)
    if not own:
        return
    anywhere = cp.Problem(cp.Minimize(0), model.dual().constraints)
    if inside := clarabel.run(anywhere, clarabel.CONIC).points:
        for share in SHARES:
            yield "interior", own["p"] + share * (inside["p"] - own["p"])


def floor(found: Solution) -> float:
    """How far apart values near zero may be. In tiny units that would excuse any disagreement."""
    unit = max(np.abs(found.x).max(), np.abs(found.p).max()) if found.value else 1.0
    return float(clarabel.FLOOR * min(1.0, unit) ** 2)


def judge(model: Model, solved: separate.Runs, rtol: float) -> Solution:
    """Bounds and a verdict from the runs of (P) and (D), of which (P) has a point."""
    primal, dual = solved.runs["primal"], solved.runs["dual"]
    intercept = float(primal.points.get("intercept", 0.0))
    upper, x = _primal_point(model, solved.x(), intercept)
    z = model.A @ x + intercept
    loss, penalty = _terms(model, x, intercept)
    value = loss + penalty
    proposals = _dual_points(model, solved, z)
    method, p = first = next(proposals)
    found = Solution(Verdict.INCONCLUSIVE, value, -math.inf, upper, x, intercept, p, method, model)
    for method, proposal in chain([first], proposals):
        lower, p, _ = bounds.dual_bound(model, proposal, bounds.BITS)
        lower = max(lower, found.lower)
        found = replace(found, value=min(max(value, lower), upper), lower=lower)
        if upper == math.inf and lower > -math.inf:
            break
        if found.within(rtol):
            return replace(found, verdict=Verdict.VERIFIED, p=p, method=method)
    size = abs(loss) + abs(penalty) + np.abs(found.p) @ np.abs(z)
    allowed = max(rtol, AGREEMENT) * size + floor(found)
    agree = max(abs(primal.value - value), abs(dual.value - value), abs(dual.value - primal.value))
    settled = dual.points and agree <= allowed and primal.status.startswith("optimal")
    return replace(found, verdict=Verdict.CONSISTENT) if settled else found


def solve_and_judge(model: Model, rtol: float) -> tuple[Solution, separate.Runs]:
    """The best solution, which is NaN if Clarabel finds no primal point, and the runs behind it."""
    solved = separate.whole(model)
    if not solved.runs["primal"].points:
        x, p = (np.full(size, math.nan) for size in model.shape[::-1])
        unknown = math.nan, -math.inf, math.inf
        return Solution(Verdict.INCONCLUSIVE, *unknown, x, 0.0, p, "clarabel", model), solved
    found = judge(model, solved, rtol)
    if found.verdict == Verdict.INCONCLUSIVE or (
        found.verdict == Verdict.CONSISTENT and found.upper - found.lower < math.inf
    ):
        again = separate.whole(model, UTMOST)
        if again.runs["primal"].points:
            second = judge(model, again, rtol)
            if second.verdict == Verdict.VERIFIED or found.verdict == Verdict.INCONCLUSIVE:
                return second, again
    return found, solved


def solve_general(model: Model, rtol: float) -> Solution:
    with np.errstate(all="ignore"):
        found, solved = solve_and_judge(model, rtol)
    status, cols = solved.runs["primal"].status, model.shape[1]
    # Zero may show that there is a feasible point, or a lower bound, whatever Clarabel says.
    if status.startswith("infeasible"):
        hopeless = model.value(model.g.clip(np.zeros(cols))) == math.inf
    else:
        unbounded = status.startswith("unbounded")
        hopeless = unbounded and bounds.trivial_bound(model).lower == -math.inf
    if hopeless:
        raise InputError(f"The model has no solution: Clarabel reports that it is {status}.")
    return found
