"""`solve`: propose a point, prove bounds, and raise the precision only until they meet."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.certify import floats
from lassodual.data.inputs import Array, scalar, vector
from lassodual.errors import InputError
from lassodual.family import Lasso
from lassodual.model import Model, require_model
from lassodual.results import Result, Verdict
from lassodual.solvers.quadratic.active_set import Point, Solver
from lassodual.solvers.quadratic.columns import Columns
from lassodual.verbs.solve.solution import Solution

# `upper − lower` is at most PROMISE of the optimum, plus the rounding allowance. Where higher
# precision is cheap, `solve` goes on until it is at most AIM.
PROMISE, AIM = 1e-8, 1e-10
# The cost of higher precision grows as rows × support². These are what is cheap, and the limit.
CHEAP, AFFORDABLE = 2e6, 2e10
# Bounds in balls take about a microsecond for each entry in the support's columns.
MOST_BALLS = 5e7
# Enough bits to tell any two floats apart, twice over.
EXACT_BITS = 4400


@dataclass(frozen=True, repr=False, eq=False)
class Bounds(Result):
    """`lower ≤ optimum ≤ upper`, with the dual point that gave `lower`."""

    lower: float
    upper: float
    p: Array


def in_floats(model: Model, lasso: Lasso, point: Point, method: str = "floats") -> Solution:
    low, upper = floats.objective(lasso, point.x, point.intercept)
    lower, p = floats.dual_bound(lasso, point.p)
    value = max(lower, (low + upper) / 2)
    return Solution(
        Verdict.VERIFIED, value, lower, upper, point.x, point.intercept, p, method, model
    )


def in_balls(model: Model, lasso: Lasso, point: Point, method: str, bits: int = 256) -> Solution:
    from lassodual.arithmetic.balls import above
    from lassodual.arithmetic.precision import working_precision
    from lassodual.certify import balls

    with working_precision(bits):
        enclosure = balls.objective(model, point.x, point.intercept)
        upper = above(enclosure)
    value = min(float(enclosure), upper) if upper < math.inf else upper
    x, intercept, zero = point.x, point.intercept, np.zeros(len(point.p))
    found = Solution(Verdict.VERIFIED, value, 0.0, upper, x, intercept, zero, method, model)
    # With α = 0 and a perfect fit, p = 0 is the answer, and projecting would be slow.
    if not lasso.alpha.value and found.within(0.0) and upper <= PROMISE * found.modest_allowance:
        return found
    lower, p = balls.dual_bound(lasso, point.p, bits)
    return replace(found, value=max(value, lower), lower=lower, p=p)


def _effort(lasso: Lasso, x: Array) -> float:
    return float(lasso.design.shape[0] * np.count_nonzero(x) ** 2)


def _between(model: Model, lasso: Lasso, start: Solution, end: Solution) -> Iterator[Solution]:
    """Points on the way from one solution to another, with the lower bound of the second."""
    for share in 2.0 ** -np.arange(0.25, 12, 0.25):
        x = start.x + share * (end.x - start.x)
        intercept = start.intercept + share * (end.intercept - start.intercept)
        found = in_balls(model, lasso, Point(x, intercept, 0 * end.p), end.method)
        yield replace(found, lower=end.lower, p=end.p)


def _attempts(model: Model, lasso: Lasso, point: Point, goal: float) -> Iterator[Solution]:
    """Solutions of rising precision and cost."""
    if not all(np.isfinite(part).all() for part in point):
        point = Point(np.zeros(len(point.x)), 0.0, np.zeros(len(point.p)))
    if not lasso.design.sparse and len(point.p) * np.count_nonzero(point.x) > MOST_BALLS:
        return
    yield (plain := in_balls(model, lasso, point, "balls"))
    if _effort(lasso, point.x) > AFFORDABLE:
        return
    from lassodual.polyhedral.optimum import refine

    for bits, method in ((256, "balls"), (None, "rationals")):
        point = Point(*refine(lasso, point.x, bits))
        found = in_balls(model, lasso, point, method, bits or EXACT_BITS)
        if found.within(goal) and found.is_coarse and found.upper > plain.upper:
            # Rounding huge coefficients lost more than they gained. Part of the way is better.
            good = (each for each in _between(model, lasso, plain, found) if each.within(goal))
            found = min([found, *good], key=lambda each: each.upper)
        yield found


def _settle(model: Model, lasso: Lasso, solver: Solver, rtol: float) -> Solution:
    with np.errstate(all="ignore"):
        point = solver.solve(lasso.alpha.value)
        best = in_floats(model, lasso, point)
        goal = min(rtol, AIM) if _effort(lasso, point.x) <= CHEAP else rtol
        if best.within(goal):
            return best
        for attempt in _attempts(model, lasso, point, goal):
            if attempt.within(goal):
                return attempt
            best = min(attempt, best, key=lambda found: found.upper - found.lower)
    if best.upper == math.inf:
        raise InputError("The optimal value is beyond the range of float64. Rescale y and alpha.")
    return best if best.within(rtol) else replace(best, verdict=Verdict.INCONCLUSIVE)


def solve_to(model: Model, rtol: float) -> Solution:
    """The best solution that can be had, `verified` if its gap is within `rtol`."""
    lasso = model.lasso
    if lasso is None:
        from lassodual.verbs.solve.general import solve_general

        return solve_general(model, rtol)
    return _settle(model, lasso, Solver(lasso), rtol)


def _announced(solution: Solution) -> Solution:
    if caveat := solution.caveat:
        warnings.warn(caveat, RuntimeWarning, stacklevel=3)
    return solution


def solve(model: Model) -> Solution:
    """The solution, with true zeros, its dual point, and proved bounds on the optimum."""
    return _announced(solve_to(require_model(model), PROMISE))


def solve_grid(model: Model, alphas: Iterable[Any]) -> list[Solution]:
    """One solution for each penalty, in the order given. Each starts from the next larger one."""
    if not np.iterable(alphas):
        raise InputError(f"alphas must be a sequence of penalties, but is {alphas!r}.")
    models = [require_model(model).with_alpha(alpha) for alpha in alphas]
    if model.lasso is None:
        return [solve(each) for each in models]
    solver, solutions = Solver(model.lasso), {}
    for each in sorted(models, key=lambda each: -each.alpha):
        solutions[each] = _announced(_settle(each, each.require_lasso("A grid"), solver, PROMISE))
    return [solutions[each] for each in models]


def checked_point(model: Model, x: Any, p: Any = None, intercept: Any = None) -> Point:
    """Users' points, checked. A missing intercept or dual point is the best that `x` suggests."""
    rows, cols = require_model(model).shape
    x = vector(x, "x", cols, "column of A").value
    if intercept is None:
        intercept = Columns(model.lasso).intercept(x) if model.lasso else 0.0
    elif (intercept := scalar(intercept, "intercept").value) and not model.intercept:
        raise InputError("The model has no intercept. Build it with intercept=True.")
    if p is None:
        p = np.nan_to_num(-model.f.subgradient(model.A @ x + intercept), posinf=0.0, neginf=0.0)
    else:
        p = vector(p, "p", rows, "row of A").value
    return Point(x, intercept, p)


def bounds(model: Model, x: Any, p: Any = None, intercept: Any = None) -> Bounds:
    """Proved bounds from any points. `p` is first made feasible; by default it comes from `x`."""
    with np.errstate(all="ignore"):
        point, lasso = checked_point(model, x, p, intercept), model.lasso
        if lasso is None:
            from lassodual.certify import general

            lower, p = general.dual_bound(model, point.p)
            return Bounds(lower, general.primal_bound(model, point.x, point.intercept), p)
        found = in_floats(model, lasso, point)
        if not found.lower and _effort(lasso, point.x) <= AFFORDABLE:
            found = in_balls(model, lasso, point, "balls")
    return Bounds(found.lower, found.upper, found.p)
