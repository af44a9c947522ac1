"""The Lasso's small problems, compiled once for each shape and refilled with each one's data."""

import threading
from functools import lru_cache
from typing import Any

import cvxpy as cp
import numpy as np
from clarabel import DefaultSolver
from cvxpy.reductions.solution import Solution
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL, dims_to_solver_cones
from scipy.sparse import csc_array, triu

from lassodual import programs
from lassodual.data.inputs import ONE, Array, Constant
from lassodual.data.loading import design
from lassodual.lasso_data import Lasso
from lassodual.solvers.conic import clarabel
from lassodual.solvers.conic.clarabel import Run

METHOD = "lassodual-refill"
# A small problem in good units needs no more scaling, and a second step of refinement is idle.
LIGHT = {"equilibrate_enable": False, "presolve_enable": False, "iterative_refinement_max_iter": 1}
_in_use = threading.Lock()


def _entries(data: dict[str, Any]) -> Array:
    return np.concatenate([data["A"].data, data["b"], data["c"]])


class Refilling:
    """Solves one problem, in whose matrices each entry reads at most one parameter.

    CVXPY takes longer to fill them in than Clarabel takes to solve. Three such fillings show which
    entry reads which, and every later one is a look-up.
    """

    def __init__(self, problem: cp.Problem) -> None:
        self.problem, self.is_compiled = problem, False

    def _filled(self, values: Any) -> Any:
        parameters = self.problem.parameters()
        ends = np.cumsum([each.size for each in parameters])
        for each, part in zip(parameters, np.split(values, ends), strict=False):
            each.save_value(part.reshape(each.shape))
        return self.problem.get_problem_data(cp.CLARABEL, ignore_dpp=True)[0]

    def _compile(self, values: Array) -> None:
        probes = np.ones(len(values)), np.full(len(values), 2.0), 1.0 + np.arange(len(values))
        ones, twos, counted = (_entries(data := self._filled(each)) for each in probes)
        self._filled(values)
        self.slopes, self.constants = twos - ones, 2 * ones - twos
        self.places = ((counted - ones) / np.where(self.slopes, self.slopes, 1)).astype(int)
        self.A, self.cones = data["A"].copy(), dims_to_solver_cones(data["dims"])
        self.P = triu(data.get("P", csc_array((len(data["c"]),) * 2))).tocsc()
        self.pattern = self.A.indices, self.A.indptr
        self.starts, self.is_compiled = data[cp.settings.PARAM_PROB].var_id_to_col, True

    def solve(self, options: dict[str, Any]) -> None:
        values = np.concatenate([each.value.ravel() for each in self.problem.parameters()])
        if not self.is_compiled:
            self._compile(values)
        A, (rows, ends) = self.A, self.pattern
        entries = self.constants + self.slopes * values[self.places]
        b, c = entries[len(rows) : -A.shape[1]], entries[-A.shape[1] :]
        # Half of a triangle's entries are zeros, and Clarabel would work on those too.
        kept = entries[: len(rows)].nonzero()[0]
        A.data, A.indices, A.indptr = entries[kept], rows[kept], kept.searchsorted(ends)
        settings = CLARABEL.parse_solver_opts(False, options)
        found = DefaultSolver(self.P, c.tolist(), A, b.tolist(), self.cones, settings).solve()
        status = CLARABEL.STATUS_MAP.get(str(found.status), cp.SOLVER_ERROR)
        if str(found.status) == "InsufficientProgress" and options.get("accept_unknown"):
            status = cp.OPTIMAL_INACCURATE
        if status == cp.SOLVER_ERROR:
            raise cp.SolverError(str(found.status))
        x, variables = np.array(found.x), self.problem.variables()
        points = {v.id: x[self.starts[v.id] :][: v.size].reshape(v.shape) for v in variables}
        self.problem.unpack(Solution(status, np.nan, points, {}, {}))


cp.Problem.register_solve(METHOD, lambda _, solver, warm_start, **options: solver.solve(options))


@lru_cache(maxsize=256)
def problems(
    shape: tuple[int, int], sqrt: bool, positive: bool, intercept: bool
) -> dict[str, Refilling]:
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
    (f, g), A = blank.functions(), cp.Parameter(shape, name="A")
    built = {
        "primal": programs.primal(f, A, g, intercept),
        "dual": programs.dual(f, A, g, intercept, 1),
    }
    built |= {} if sqrt else {"projection": programs.projection(f, A, g, blank)}
    return {name: Refilling(problem) for name, problem in built.items()}


def runs(lasso: Lasso, names: list[str], **settings: Any) -> dict[str, Run]:
    """Solve those problems of a Lasso with α = 1, and no ridge term or sample weights."""
    data = {"A": lasso.design.dense(), "y": lasso.y.value, "weights": lasso.penalties}
    found = {}
    with _in_use:
        compiled = problems(lasso.design.shape, lasso.sqrt, lasso.positive, lasso.intercept)
        for name in names:
            problem = compiled[name].problem
            for label, parameter in problem.param_dict.items():
                parameter.save_value(data[label])
            found[name] = clarabel.run(problem, solver=compiled[name], method=METHOD, **settings)
    return found
