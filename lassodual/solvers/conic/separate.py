"""Solve (P), (D) and (D′) as separate CVXPY problems."""

import threading
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual import memory, programs
from lassodual.data.inputs import ONE, Array, Constant, Indices
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.family import Lasso
from lassodual.model import Model
from lassodual.solvers.conic import clarabel
from lassodual.solvers.conic.clarabel import Run
from lassodual.solvers.conic.reduction import Reduction, compress, orient, rescale, restrict

# Up to this many entries, all columns are kept and problems of one shape are compiled once.
SMALL = 2000
# Beside the support, this many of the columns nearest to their limits are kept.
NEAR_MISSES = 4
# Past this many columns, each keeps only the constraint that the solution leans on.
BOTH_SIGNS = 100
# Clarabel's time grows as the cube of the support, so that is limited.
LARGEST_SUPPORT = 4000
# CVXPY and Clarabel hold about this many bytes for each entry of the matrix.
BYTES_PER_ENTRY = 400

_compiled_in_use = threading.Lock()


@dataclass(frozen=True)
class Runs:
    """Runs named "primal", "dual" and perhaps "projection", of the problem in `reduction`."""

    runs: dict[str, Run]
    reduction: Reduction | None = None

    def x(self) -> Array:
        x = self.runs["primal"].points["x"]
        return self.reduction.x(x) if self.reduction else x

    def p(self, name: str) -> Array:
        p = self.runs[name].points["p"]
        return self.reduction.p(p) if self.reduction else p


def forms(model: Model) -> list[str]:
    """The methods that build the model's problems. Each problem holds a copy of `A`."""
    return ["primal", "dual"] + ["projection"] * model.has_projection


def require_room(model: Model) -> None:
    entries = model.A.nnz if model.design.sparse else model.A.size
    memory.require(BYTES_PER_ENTRY * entries, f"Solving a {model.shape} model through CVXPY")


def whole(model: Model, tolerance: float = clarabel.CONIC) -> Runs:
    """The model's own problems, as its methods build them."""
    require_room(model)
    return Runs({name: clarabel.run(getattr(model, name)(), tolerance) for name in forms(model)})


def fenced(model: Model, reach: float) -> Runs:
    """`whole`, for a model whose solution is known to have no entry past `reach`.

    A problem that is unbounded then has a broken builder, and yields a point that shows it.
    """
    solved = whole(model)
    for name in forms(model):
        if not solved.runs[name].points:
            problem = getattr(model, name)()
            fence = [cp.abs(variable) <= reach for variable in problem.variables()]
            within = cp.Problem(problem.objective, problem.constraints + fence)
            solved.runs[name] = clarabel.run(within, clarabel.CONIC, solvable=True)
    return solved


def _build(lasso: Lasso, A: Any, projection: bool) -> dict[str, cp.Problem]:
    f, g = lasso.functions()
    problems = {
        "primal": programs.primal(f, A, g, lasso.intercept),
        "dual": programs.dual(f, A, g, lasso.intercept, 1),
    }
    return problems | ({"projection": programs.projection(f, A, g, lasso)} if projection else {})


@lru_cache(maxsize=128)
def compiled(
    shape: tuple[int, int], sqrt: bool, positive: bool, intercept: bool
) -> dict[str, cp.Problem]:
    """The problems of one shape, with all their data as parameters."""
    blank = Lasso(
        design(np.zeros(shape)),
        Constant(-np.ones(shape[0]), "y", parameter=True),
        ONE,
        sqrt=sqrt,
        weights=Constant(np.ones(shape[1]), "weights", parameter=True),
        positive=positive,
        intercept=intercept,
    )
    return _build(blank, cp.Parameter(shape, name="A"), not sqrt)


def _working_set(lasso: Lasso, x: Array, p: Array) -> Indices:
    if (support := int(np.count_nonzero(x))) > LARGEST_SUPPORT:
        raise InputError(
            f"verify takes a support of at most {LARGEST_SUPPORT} columns, and this solution has "
            f"{support}. Use solve, which proves the same bounds without CVXPY."
        )
    v = lasso.design.correlate(p)
    slack = (lasso.penalties - (v if lasso.positive else np.abs(v))) / lasso.design.norms
    slack[x != 0] = -np.inf
    count = min(len(x), support + NEAR_MISSES)
    return np.sort(np.argpartition(slack, count - 1)[:count])


def reduced(lasso: Lasso, x: Array, p: Array, projection: bool) -> Runs:
    """The problems on a working set around the solution `x`, `p`, in well-scaled units."""
    reduction = Reduction(lasso)
    if np.prod(lasso.design.shape) > SMALL:
        columns = _working_set(lasso, x, p)
        reduction = reduction.then(partial(restrict, columns=columns))
        if len(columns) > BOTH_SIGNS and not lasso.positive:
            leaning = np.where(x[columns], x[columns], reduction.lasso.design.correlate(p))
            reduction = reduction.then(partial(orient, signs=np.where(leaning < 0, -1.0, 1.0)))
        if not lasso.design.sparse:
            reduction = reduction.then(compress)
    reduction = reduction.then(rescale)
    posed = reduction.lasso
    tolerance = clarabel.CONIC if lasso.sqrt else clarabel.QUADRATIC
    run = partial(clarabel.run, tolerance=tolerance, solvable=True)
    if np.prod(posed.design.shape) > SMALL or posed.l2.value or posed.sample_weight:
        if np.prod(posed.design.shape) > SMALL:
            # It takes a quarter of the time there, and the certificate judges the outcome anyway.
            run = partial(run, iterative_refinement_enable=False)
        problems = _build(posed, posed.design.values, projection)
        return Runs({name: run(problem) for name, problem in problems.items()}, reduction)
    assert posed.weights is not None
    data = {"A": posed.design.dense(), "y": posed.y.value, "weights": posed.weights.value}
    with _compiled_in_use:
        problems = compiled(posed.design.shape, posed.sqrt, posed.positive, posed.intercept)
        for problem in problems.values():
            for name, parameter in problem.param_dict.items():
                parameter.value = data[name]
        return Runs({name: run(problem) for name, problem in problems.items()}, reduction)
