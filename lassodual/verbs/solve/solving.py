"""`solve`: propose a point, prove bounds, and raise the precision only until they meet."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual.certify.bounds import BITS, objective, trusted_regression
from lassodual.certify.products import support
from lassodual.conventions.ridge import UnevenRidge
from lassodual.data.inputs import Array, Indices
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.results import Verdict
from lassodual.solvers.point import Point, Solver
from lassodual.verbs.solve.separation import require_optimum
from lassodual.verbs.solve.solution import Solution, certified
from lassodual.verbs.solve.units import solver_for

# `upper − lower` is at most PROMISE of the optimum, plus the rounding allowance. Where higher
# precision is cheap, the Lasso goes on until it is at most AIM.
PROMISE, AIM = 1e-8, 1e-10
# The cost of higher precision grows as rows × support². These are what is cheap, and the limit.
CHEAP, AFFORDABLE = 2e6, 2e10
# Bounds in balls take about a microsecond for each entry in the support's columns.
MOST_BALLS = 5e7
# Enough bits to tell any two floats apart, twice over.
EXACT_BITS = 4400


def effort(model: Model, x: Array) -> float:
    return float(model.shape[0] * int(np.count_nonzero(x != 0)) ** 2)


def _between(start: Solution, end: Solution) -> Iterator[Solution]:
    """Points on the way from one solution to another, with the lower bound of the second."""
    for share in 2.0 ** -np.arange(0.25, 12, 0.25):
        x = start.x + share * (end.x - start.x)
        intercept = start.intercept + share * (end.intercept - start.intercept)
        found = certified(end.model, Point(x, intercept, 0 * end.p), end.method, BITS)
        yield replace(found, lower=end.lower, p=end.p)


def _refined(model: Model, point: Point) -> Iterator[tuple[Point, str, int]]:
    """Points of rising precision and cost, each with its method and the bits that prove it."""
    if model.lasso and effort(model, point.x) <= AFFORDABLE:
        from lassodual.polyhedral.optimum import refine

        for bits, method in ((BITS, "balls"), (None, "rationals")):
            point = Point(*refine(model.lasso, point.x, bits))
            yield point, method, bits or EXACT_BITS
    elif model.regression:
        from lassodual.solvers import precise

        for better in precise.refine(model.regression, point):
            yield better, "balls", BITS


def _attempts(first: Solution, point: Point, goal: float) -> Iterator[Solution]:
    """Solutions in balls, from the one in floats and the solver's point."""
    model = first.model
    if not model.design.sparse and point.p.size * len(support(point.x)) > MOST_BALLS:
        return
    yield (plain := certified(model, point, "balls", BITS))
    for better in _refined(model, point):
        found = certified(model, *better)
        if found.within(goal) and found.is_coarse and found.upper > plain.upper:
            # Rounding huge coefficients lost more than they gained. Part of the way is better.
            good = (each for each in _between(plain, found) if each.within(goal))
            found = min([found, *good], key=lambda each: each.upper)
        yield found


def _without(
    models: list[Model], columns: Indices, rtol: float
) -> Iterator[tuple[Solution, Solution]]:
    """Each model's solution with `columns` left out, and the same with zeros in their places."""
    first = models[0]
    kept = np.setdiff1d(np.arange(first.shape[1]), columns)
    if kept.size:
        fewer = first.take(kept)
        parts = _along([fewer.with_alpha(m.require_regression("").alpha) for m in models], rtol)
    else:
        parts = _along([first.without_columns()] * len(models), rtol)
    for model, part in zip(models, parts, strict=True):
        x = np.zeros(model.x_shape)
        x[kept] = part.x[: len(kept)]
        yield part, replace(part, x=x, model=model, held=tuple(int(kept[j]) for j in part.held))


def _ordinary(first: Solution, point: Point, rtol: float) -> Solution | None:
    """With the columns that are dependent up to rounding held at zero, if there are such."""
    from lassodual.verbs.solve.dependence import nearly_dependent

    model = first.model
    held = nearly_dependent(model.require_regression("Holding columns"), point.x)
    if not held.size:
        return None
    ((part, ordinary),) = _without([model], held, rtol)
    start = Point(ordinary.x, ordinary.intercept, ordinary.p)
    lower, exact = certified(model, start, part.method), 0.0
    for attempt in _attempts(first, start, rtol):
        lower = max(lower, attempt, key=lambda each: each.lower)
        exact = max(exact, attempt.allowance)
        if attempt.within(rtol):
            break
    whole = replace(ordinary, lower=lower.lower, held=(), restricted=None)
    if whole.within(rtol):
        return replace(whole, verdict=Verdict.VERIFIED, p=lower.p)
    held = np.union1d(held, ordinary.held).astype(int)
    return replace(whole, held=tuple(held.tolist()), restricted=part, exact_allowance=exact)


def _settle(model: Model, solver: Solver, rtol: float) -> Solution:
    point = solver.solve(model.alpha)
    best = certified(model, point, "floats")
    loose = best.upper - best.lower > AIM * best.lower
    goal = min(rtol, AIM) if loose and model.lasso and effort(model, point.x) <= CHEAP else rtol
    if best.within(goal):
        require_optimum(model, best.p)
        return best
    require_optimum(model, None)
    zero = Point(*(np.nan_to_num(part * 0.0) for part in point))
    finite = all(np.isfinite(part).all() for part in point)
    # A solver that ran off leaves a worse start than none.
    if not finite or best.upper > 2 * abs(objective(model, zero.x, zero.intercept).high):
        point = zero
    if (ordinary := _ordinary(best, point, rtol)) is not None:
        return ordinary
    for attempt in _attempts(best, point, goal):
        if attempt.within(goal):
            return attempt
        best = min(attempt, best, key=lambda found: (found.upper - found.lower, -found.lower))
    if best.lower >= sys.float_info.max:
        raise InputError("The optimal value is beyond the range of float64. Rescale y and alpha.")
    return best if best.within(rtol) else replace(best, verdict=Verdict.INCONCLUSIVE)


def _along(models: list[Model], rtol: float) -> list[Solution]:
    """Regressions that differ only in α, which falls from each to the next."""
    regression = models[0].require_regression("A grid")
    if regression.excluded.size:
        return [whole for _, whole in _without(models, regression.excluded, rtol)]
    with np.errstate(all="ignore"):
        solver = solver_for(regression, [each.alpha for each in models])
        solutions = [_settle(each, solver, rtol) for each in models]
    regression.design.forget()
    return solutions


def solve_to(model: Model, rtol: float) -> Solution:
    """The best solution that can be had, `verified` if its gap is within `rtol`."""
    if not trusted_regression(model):
        from lassodual.verbs.solve.uneven_ridge import solve_evened

        if isinstance(model, UnevenRidge) and (found := solve_evened(model, rtol)) is not None:
            return found
        from lassodual.verbs.solve.conic import solve_conic

        return solve_conic(model, rtol)[0]
    return _along([model], rtol)[0]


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
    if not (models and trusted_regression(model)):
        return [solve(each) for each in models]
    falling = sorted(models, key=lambda each: -each.alpha)
    solutions = dict(zip(falling, _along(falling, PROMISE), strict=True))
    return [_announced(solutions[each]) for each in models]
