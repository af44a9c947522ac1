"""Prove that a model is infeasible or unbounded. A solver's status only suggests it."""

import math
from contextlib import suppress

import cvxpy as cp

from lassodual import programs
from lassodual.certify.bounds import trusted
from lassodual.errors import InputError, NoSolution
from lassodual.results import Verdict
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.verify.problem import verify_problem
from lassodual.verbs.verify.report import Verification
from lassodual.verbs.verify.rounded import IMPLICIT, by_name, rounded


def _proved(problem: cp.Problem, verdict: Verdict) -> Verification | None:
    with suppress(InputError):
        if (report := verify_problem(problem, 0.5)).verdict == verdict:
            return report
    return None


def require_solution(found: Solution) -> None:
    """Raise `NoSolution` on a certificate for (P), if (P) has exactly the model's numbers."""
    model = found.model
    if not trusted((model.f, model.g)):
        return
    # The class's own builder is not used, since that of a subclass could be wrong.
    problem = programs.primal(model.f, model.A, model.g, model.intercept, model.tasks)
    in_formulas, in_domains = rounded(model, "formula"), rounded(model, "domain")
    if in_domains or IMPLICIT in in_formulas:
        return
    within = cp.Problem(cp.Minimize(0), problem.constraints) if in_formulas else problem
    if found.upper == math.inf and _proved(within, Verdict.INFEASIBLE) is not None:
        raise NoSolution(
            "The model has no solution: it is proved infeasible. No x in the domain of g has its "
            "fit in the domain of f."
        )
    if found.lower == -math.inf and not in_formulas:
        report = _proved(problem, Verdict.UNBOUNDED)
        if report is not None and report.witness:
            ray = by_name(problem, report.witness.points["direction"])
            raise NoSolution(
                "The model has no solution: it is proved unbounded. From a feasible point, its "
                "objective falls for ever along this error's `direction`.",
                ray["x"],
                ray.get("intercept"),
            )
