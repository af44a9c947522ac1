"""Solve CVXPY problems with Clarabel, and never let its failure become an exception."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import Array

# Tighter than these, Clarabel stalls: on quadratic problems, and on those with other cones.
QUADRATIC, CONIC = 1e-12, 1e-10
TOLERANCES = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
# What it aims for if it is not told.
USUAL = 1e-8
# Its tolerances are absolute below 1, so values are not held to agree more closely than this.
FLOOR = 10 * CONIC
# Where it breaks down on the way to its tolerance, a rougher point is still one to refine.
RETREATS: tuple[dict[str, Any], ...] = (
    {"tolerance": 1e-7, "max_step_fraction": 0.8},
    {"tolerance": 1e-3, "static_regularization_constant": 1e-6, "accept_unknown": True},
    {"tolerance": 1e-1, "static_regularization_constant": 1e-4, "max_iter": 5},
)
# A point that breaks constraints by ε can beat the optimum by ε times their multipliers, which
# are taken to be at most this many times the size of the point.
LEVERAGE = 1e3
# On data in large units, Clarabel takes a solvable problem for infeasible. This turns that off.
NO_VERDICT = {
    f"{stage}tol_infeas_{kind}": 0.0 for stage in ("", "reduced_") for kind in ("abs", "rel")
}


@dataclass(frozen=True)
class Run:
    """One problem as Clarabel left it. `points` has its variables by name, if it found any.

    `value` may beat the optimum by about `doubt`. To Clarabel, a value of 1 was one of `unit`.
    `multiplier` is that of the first constraint, which in (P) is `p`.
    """

    status: str
    value: float
    points: dict[str, Array]
    doubt: float = 0.0
    unit: float = 1.0
    multiplier: Any = None


def _options(tolerance: float, settings: dict[str, Any]) -> dict[str, Any]:
    """One thread makes a result depend on its problem alone."""
    return dict.fromkeys(TOLERANCES, tolerance) | {"max_threads": 1} | settings


def _status(solve: Callable[[], Any]) -> str:
    """The status of what `solve` returns, or how it failed."""
    try:
        # The status says the same as CVXPY's warning about an inaccurate solution.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return str(solve().status)
    except BaseException as error:
        # A panic in Clarabel's Rust code arrives as a BaseException.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        return f"failed with {type(error).__name__}"


def attempt(
    problem: cp.Problem, tolerance: float, solver: Any = cp.CLARABEL, **settings: Any
) -> str:
    """Solve once from a cold start, and return the status."""

    def solve() -> cp.Problem:
        problem.solve(solver=solver, warm_start=False, **_options(tolerance, settings))
        return problem

    return _status(solve)


class Matrices:
    """A problem compiled once into `data`, for solving with that rescaled."""

    def __init__(self, problem: cp.Problem, tolerance: float, stalled: float) -> None:
        """A solve that falls short of `tolerance` still counts if it reaches `stalled`."""
        self.problem = problem
        self.options = _options(tolerance, {f"reduced_{name}": stalled for name in TOLERANCES})
        self.data, self.chain, self.inverse = problem.get_problem_data(
            cp.CLARABEL, ignore_dpp=True, solver_opts=self.options
        )

    def optimum(self, data: dict[str, Any]) -> float:
        """The optimal value, which may be infinite, or NaN if Clarabel cannot tell."""

        def solve() -> Any:
            raw = self.chain.solve_via_data(self.problem, data, False, False, self.options)
            self.found = self.chain.invert(raw, self.inverse)
            return self.found

        settled = cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.INFEASIBLE, cp.UNBOUNDED
        return float(self.found.opt_val) if _status(solve) in settled else np.nan


def _excess(constraint: cp.Constraint) -> float:
    """CVXPY's own `violation` evaluates the expression twice."""
    if isinstance(constraint, cp.constraints.Inequality):
        return float(np.max(constraint.expr.value, initial=0.0))
    if isinstance(constraint, cp.constraints.Equality):
        return float(np.max(np.abs(constraint.expr.value), initial=0.0))
    return float(np.max(constraint.violation()))


def violation(problem: cp.Problem) -> float:
    """The most by which the variables' current values break a constraint."""
    return max(map(_excess, problem.constraints), default=0.0)


def _carried(node: Any) -> Iterator[cp.Constraint]:
    """The constraints within terms, which CVXPY values at 0 even if those are just broken."""
    if isinstance(node, cp.transforms.indicator):
        yield from node.args
    for each in node.args:
        yield from _carried(each)


def _missed(problem: cp.Problem) -> float:
    """`violation`, with the constraints that terms carry."""
    within = (each for part in (problem.objective, *problem.constraints) for each in _carried(part))
    return max([violation(problem), *map(_excess, within)])


def run(problem: cp.Problem, tolerance: float, solvable: bool = False, **settings: Any) -> Run:
    """Solve to `tolerance`, or else to the first of the retreats that gives a finite point.

    A report of "infeasible" or "unbounded" is final if a second try finds no optimum, unless the
    problem is known to be `solvable`.
    """
    statuses = []
    for retreat in ({"tolerance": tolerance}, *RETREATS):
        statuses.append(attempt(problem, **settings, **retreat))
        if statuses[-1] in cp.settings.INF_OR_UNB:
            second = attempt(problem, **settings, **retreat, **NO_VERDICT)
            if second in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
                statuses.append(second)
            elif not solvable:
                return Run(statuses[-1], np.nan, {})
        if statuses[-1] in cp.settings.SOLUTION_PRESENT:
            points = {name: np.array(v.value, dtype=float) for name, v in problem.var_dict.items()}
            if all(np.isfinite(point).all() for point in points.values()):
                size = 1 + sum(np.abs(point).sum() for point in points.values())
                met = statuses[-1] == cp.OPTIMAL
                doubt = LEVERAGE * size * (retreat["tolerance"] if met else _missed(problem))
                first = [np.asarray(each.dual_value, float) for each in problem.constraints[:1]]
                return Run(statuses[-1], float(problem.value), points, FLOOR + doubt, 1.0, *first)
    return Run(statuses[0], np.nan, {})
