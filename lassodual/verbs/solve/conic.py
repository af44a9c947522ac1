"""Solve a model that is no regression, through its own CVXPY problems."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.certify import bounds
from lassodual.certify.products import support, term_sizes
from lassodual.data.inputs import Array
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.solvers.conic import clarabel, separate, units
from lassodual.solvers.conic.separate import Runs
from lassodual.verbs.solve.solution import Solution, unsolved

# Where nothing is proved, values that agree to this share of their terms are `consistent`.
AGREEMENT = 1e-6
# Clarabel returns no exact zeros. Entries below this share of the largest are tried at zero.
NEARLY_ZERO = 1e-7
# With no objective, Clarabel ends well inside the dual's domain. One of these shares of that point
# pulls the solution inside too, where shrinking cannot because the domain does not hold zero.
SHARES = (1e-11, 1e-10, 1e-9, 1e-8, 1e-7)
RANKS = (Verdict.INCONCLUSIVE, Verdict.CONSISTENT, Verdict.VERIFIED)


def _clipped(model: Model, x: Array) -> Array:
    return model.g.clip(x).reshape(x.shape, order="F")


def _terms(model: Model, x: Array, intercept: Any) -> tuple[float, float]:
    """`f` and `g` in floats, at a point that may be just outside the domain of `f`."""
    z = model.f.clip(model.A @ x + intercept)
    return float(model.f.formula(Floats(), z)), float(model.g.formula(Floats(), x.ravel(order="F")))


def _primal_point(model: Model, x: Array, intercept: Any, floor: float) -> tuple[float, Array]:
    """The best of a few points that are as good as `x`, and its proved upper bound."""
    terms = _terms(model, x := _clipped(model, x), intercept)
    worst = sum(terms) + AGREEMENT * sum(map(abs, terms)) + floor
    sparse = np.where(np.abs(x) > NEARLY_ZERO * np.abs(x).max(), x, 0.0)
    # Shrinking may bring Ax inside a constraint that Clarabel's point just misses.
    trials = (_clipped(model, each) for each in (0 * x, sparse, x, x * (1 - clarabel.FLOOR)))
    bounded = [
        (bounds.objective(model, point, intercept, bounds.BITS).high, point) for point in trials
    ]
    upper, best = min(bounded, key=lambda pair: pair[0])
    return (math.inf, x) if upper > worst else (upper, best)


def _dual_points(model: Model, runs: Runs, z: Array) -> Iterator[tuple[str, Array]]:
    if own := runs["dual"].points:
        yield "clarabel", own["p"]
    if np.shape(multiplier := runs["primal"].multiplier) == z.shape:
        yield "multiplier", multiplier
    yield "gradient", -model.f.subgradient(z).reshape(z.shape, order="F")
    if not (own and own["p"].any()):
        return
    anywhere = cp.Problem(cp.Minimize(0), model.dual().constraints)
    if inside := units.run(anywhere, {"p": units.exponent(own["p"])}, clarabel.CONIC).points:
        for share in SHARES:
            yield "interior", own["p"] + share * (inside["p"] - own["p"])


def agreement(found: Solution, runs: Runs, rtol: float) -> float:
    """How far apart values may be, and still agree.

    At a value of zero that is Clarabel's own floor, in the finer of the units that it was given.
    """
    model, x = found.model, found.x
    size = sum(map(abs, _terms(model, x, found.intercept)))
    size += np.vdot(np.abs(found.p), np.abs(model.A @ x + found.intercept))
    unit = min(each.unit for each in runs.values())
    floor = clarabel.FLOOR * unit if abs(found.value) <= separate.UTMOST * unit else 0.0
    return float(max(rtol, AGREEMENT) * size + floor)


def _is_consistent(found: Solution, runs: Runs, rtol: float) -> bool:
    """Whether both points are feasible to Clarabel's accuracy, and all the values agree."""
    model, x, primal, dual = found.model, found.x, runs["primal"], runs["dual"]
    z, sizes = (
        model.A @ x + found.intercept,
        term_sizes(model.design, primal.points["x"], support(x)),
    )
    missed = np.abs(model.f.clip(z) - z.ravel(order="F")).max()
    feasible = found.upper < math.inf or missed <= AGREEMENT * np.max(sizes + np.abs(z))
    settled = all(each.status.startswith("optimal") for each in (primal, dual))
    allowed = agreement(found, runs, rtol)
    agree = abs(dual.value - found.value) <= allowed < math.inf
    near = abs(primal.value - found.value) <= allowed + clarabel.FLOOR * primal.unit
    return bool(feasible and settled and agree and near)


def _assessed(model: Model, runs: Runs, rtol: float) -> Solution:
    """Bounds and a verdict from the runs of (P) and (D). With no point of (P), all is NaN."""
    if not runs["primal"].points:
        return unsolved(model)
    x, intercept, _ = separate.point(model, runs)
    upper, x = _primal_point(model, x, intercept, clarabel.FLOOR * runs["primal"].unit)
    value = sum(_terms(model, x, intercept))
    value = upper if math.isnan(value) else value
    proposals = _dual_points(model, runs, model.A @ x + intercept)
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
    return (
        replace(found, verdict=Verdict.CONSISTENT) if _is_consistent(found, runs, rtol) else found
    )


def solve_conic(model: Model, rtol: float) -> tuple[Solution, Runs]:
    """The best solution and the runs behind it, or `NoSolution` if there is proved to be none."""
    tried = []
    with np.errstate(all="ignore"):
        for runs in separate.whole(model):
            tried.append((found := _assessed(model, runs, rtol), runs))
            provable = found.upper - found.lower < math.inf
            if found.verdict == Verdict.VERIFIED or (found.verdict in RANKS[1:] and not provable):
                break

    def merit(pair: tuple[Solution, Runs]) -> tuple[int, bool, float]:
        found = pair[0]
        return RANKS.index(found.verdict), not math.isnan(found.value), found.lower - found.upper

    found, runs = max(tried, key=merit)
    if found.upper - found.lower == math.inf:
        from lassodual.verbs.solve.infeasibility import require_solution

        statuses = {run.status for _, each in tried for run in each.values()}
        if statuses & set(cp.settings.INF_OR_UNB):
            require_solution(found)
    return found, runs
