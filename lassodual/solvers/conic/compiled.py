"""The Lasso's small problems, compiled once for each shape and refilled with each one's data."""

import threading
from functools import lru_cache
from typing import Any

import cvxpy as cp
import numpy as np
from clarabel import DefaultSolver
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL, dims_to_solver_cones
from scipy.sparse import csc_array, triu

from lassodual import programs
from lassodual.data.inputs import ONE, Array, Constant
from lassodual.data.loading import design
from lassodual.lasso_data import Lasso
from lassodual.solvers.conic import clarabel
from lassodual.solvers.conic.clarabel import Run

_in_use = threading.Lock()


def _entries(data: dict[str, Any]) -> Array:
    return np.concatenate([data["A"].data, data["b"], data["c"]])


class Refilling(CLARABEL):
    """CVXPY's Clarabel, for one problem in whose matrices each entry reads at most one parameter.

    CVXPY fills them in by sparse products, which take longer than a small solve. Three such
    fillings show which entry reads which, and every later one is a look-up.
    """

    first: Any = None

    def name(self) -> str:
        return "CLARABEL_REFILLING"

    def _filled(self, problem: Any, values: Any) -> Array:
        ends = np.cumsum([each.size for each in problem.parameters])
        for each, part in zip(problem.parameters, np.split(values, ends), strict=False):
            each.save_value(part.reshape(each.shape))
        return _entries(super().apply(problem)[0])

    def apply(self, problem: Any) -> tuple[dict[str, Any], Any]:
        values = np.concatenate([np.ravel(each.value) for each in problem.parameters])
        if self.first is None:
            probes = np.ones(len(values)), np.full(len(values), 2.0), 1.0 + np.arange(len(values))
            ones, twos, counted = (self._filled(problem, each) for each in probes)
            self.slopes, self.constants = twos - ones, 2 * ones - twos
            self.places = ((counted - ones) / np.where(self.slopes, self.slopes, 1)).astype(int)
            data, inverse = super().apply(problem)
            self._filled(problem, values)
            self.P = triu(data.get("P", csc_array((len(data["c"]),) * 2))).tocsc()
            self.cones = dims_to_solver_cones(data["dims"])
            self.first = data, inverse
        data, inverse = self.first
        entries = self.constants + self.slopes * values[self.places]
        data["A"].data, b, c = np.split(entries, np.cumsum([data["A"].nnz, len(data["b"])]))
        return data | {"b": b, "c": c}, dict(inverse)

    def solve_via_data(self, data: Any, _: bool, verbose: bool, options: Any, *__: Any) -> Any:
        settings = self.parse_solver_opts(verbose, options)
        return DefaultSolver(self.P, data["c"], data["A"], data["b"], self.cones, settings).solve()


@lru_cache(maxsize=128)
def problems(
    shape: tuple[int, int], sqrt: bool, positive: bool, intercept: bool
) -> dict[str, tuple[cp.Problem, Refilling]]:
    """The problems of one shape, with all their data as parameters, each with its solver."""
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
    return {name: (problem, Refilling()) for name, problem in built.items()}


def runs(lasso: Lasso, names: list[str], **settings: Any) -> dict[str, Run]:
    """Solve those problems of a Lasso with α = 1, and no ridge term or sample weights."""
    data = {"A": lasso.design.dense(), "y": lasso.y.value, "weights": lasso.penalties}
    found = {}
    with _in_use:
        compiled = problems(lasso.design.shape, lasso.sqrt, lasso.positive, lasso.intercept)
        for name in names:
            problem, solver = compiled[name]
            for label, parameter in problem.param_dict.items():
                parameter.save_value(data[label])
            found[name] = clarabel.run(problem, solver=solver, **settings)
    return found
