"""The five ways from the primal to the dual, as orders of steps."""

from collections.abc import Callable, Iterator

from lassodual.verbs.derive.document import Step
from lassodual.verbs.derive.model import closing_steps, lasso_steps, steps
from lassodual.verbs.derive.model.setting import Setting


def _opening(s: Setting) -> list[Step]:
    return [steps.primal(s), steps.split(s), steps.lagrangian(s)]


def _intercept(s: Setting) -> list[Step]:
    return [steps.intercept(s)] if s.model.intercept else []


def _minima(s: Setting) -> Iterator[Step]:
    yield from (steps.inner_minimum(s, side) for side in s.sides)
    yield from _intercept(s)
    yield from (steps.conjugate(s, side) for side in s.sides)


def _closing(s: Setting) -> Iterator[Step]:
    yield closing_steps.dual(s, lasso_steps.completed_square(s))
    yield closing_steps.map_back(s)
    if s.model.lasso and s.model.has_projection:
        yield lasso_steps.nearest_point(s, s.model.lasso)
        yield lasso_steps.projection(s, s.model.lasso)


def lagrangian(s: Setting) -> list[Step]:
    return [*_opening(s), *_minima(s), *_closing(s)]


def subgradients(s: Setting) -> list[Step]:
    stationary = (steps.stationarity(s, side) for side in s.sides)
    return [*_opening(s), *stationary, *_intercept(s), *_closing(s)]


def conjugates(s: Setting) -> list[Step]:
    both = (steps.conjugate(s, side) for side in s.sides)
    return [steps.primal(s), *both, closing_steps.weak_duality(s), *_closing(s)]


def kkt(s: Setting) -> list[Step]:
    lasso = s.model.lasso
    if lasso is None or not s.model.has_projection:
        conditions = closing_steps.kkt(s) if lasso is None else lasso_steps.kkt(s, lasso)
        dual = closing_steps.dual(s, lasso_steps.completed_square(s))
        return [steps.primal(s), conditions, closing_steps.weak_duality(s), dual]
    return [
        steps.primal(s),
        lasso_steps.kkt(s, lasso),
        lasso_steps.variational_inequality(s, lasso),
        lasso_steps.projection(s, lasso),
        closing_steps.dual(s, lasso_steps.completed_square(s)),
    ]


def minimax(s: Setting) -> list[Step]:
    return [
        *_opening(s),
        steps.swap(s),
        *_minima(s),
        closing_steps.dual(s, None),
        closing_steps.map_back(s),
    ]


ROUTES: dict[str, tuple[str, Callable[[Setting], list[Step]]]] = {
    "lagrangian": ("The dual, from the Lagrangian", lagrangian),
    "subgradients": ("The dual, by subgradients", subgradients),
    "conjugates": ("The dual, by conjugates", conjugates),
    "kkt": ("The dual, from the KKT conditions", kkt),
    "minimax": ("The dual, by swapping min and max", minimax),
}
