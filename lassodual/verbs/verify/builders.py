"""Hold the generated CVXPY problems to the proved bounds, so that a broken builder shows.

A problem that is too strict, or has the wrong objective, fails at the certified points. One that
is too lax passes there, but Clarabel then finds a point that beats the bounds.
"""

import math

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import Array
from lassodual.family import Lasso
from lassodual.model import Model
from lassodual.solvers.conic import clarabel
from lassodual.solvers.conic.separate import Runs, forms
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.verify.report import Check, Witness

LABELS = {"primal": "(P)", "dual": "(D)", "projection": "(D′)"}
# A point that breaks constraints by ε can beat the optimum by ε times their multipliers, which
# are taken to be at most this many times the size of the solution.
LEVERAGE = 1e3
# The constant `‖y‖²` in the value of (D′) cancels, and leaves this share of itself as noise.
CANCELLATION = 1e-12


def _as_dual_value(name: str, value: float, lasso: Lasso | None) -> tuple[float, float]:
    """A problem's value on the scale of (P) and (D), and the noise of that conversion."""
    if name != "projection" or lasso is None:
        return value, 0.0
    s, y = lasso.row_weights, lasso.y.value
    constant = float(y @ y if s is None else (s * y) @ y) / 2
    return constant - value / (2 * lasso.gain.value), CANCELLATION * constant


def solver_values(model: Model, solved: Runs) -> dict[str, float]:
    """The optimal values that Clarabel reported, in the model's units."""
    posed, unit = model.lasso, 1.0
    if solved.reduction:
        posed, unit = solved.reduction.lasso, solved.reduction.unit
    runs = solved.runs.items()
    return {name: unit * _as_dual_value(name, run.value, posed)[0] for name, run in runs}


def _outside(value: float, lower: float, upper: float) -> float:
    return max(lower - value, value - upper, 0.0) if not math.isnan(value) else math.inf


def _evaluate(problem: cp.Problem, points: dict[str, Array]) -> tuple[float, float]:
    """The objective and the worst violation at the points; NaN if it has other variables."""
    if problem.var_dict.keys() - points.keys():
        return math.nan, math.nan
    for label, variable in problem.var_dict.items():
        variable.value = points[label]
    return float(problem.objective.value), clarabel.violation(problem)


def reproduce(
    found: Solution, value_noise: float, constraint_noise: dict[str, float]
) -> tuple[dict[str, float], list[Check], Witness | None]:
    """Evaluate the model's own problems, on all columns, at the certified points.

    Returns their values, the checks, and a witness if one of them fails.
    """
    model, values, checks = found.model, {}, []
    z = model.design.apply(found.x, np.flatnonzero(found.x)) + found.intercept
    points = {"x": found.x, "z": z, "p": found.p, "intercept": np.array(found.intercept)}
    for name in forms(model):
        value, violation = _evaluate(getattr(model, name)(), points)
        values[name], blur = _as_dual_value(name, value, model.lasso)
        missed = _outside(values[name], found.lower, found.upper)
        checks += [
            Check(f"{LABELS[name]} is feasible", violation, constraint_noise[name]),
            Check(f"{LABELS[name]} has that value", missed, value_noise + blur),
        ]
    reasons = (f"At the certified points this fails: {c.name}, {c}." for c in checks if not c.holds)
    return values, checks, next((Witness(reason, points) for reason in reasons), None)


def beaten(found: Solution, solved: Runs, tolerance: float) -> Witness | None:
    """A point of Clarabel's that a generated problem accepts, with a value past a proved bound."""
    model, reduction = found.model, solved.reduction
    posed, unit = (reduction.lasso, reduction.unit) if reduction else (model.lasso, 1.0)
    # The solution in the units of the problem that was posed: its size bounds the multipliers.
    x_units = reduction.x(np.ones(reduction.lasso.design.shape[1])) if reduction else 1.0
    size = 1 + np.abs(found.x / np.where(x_units, x_units, 1.0)).sum()
    if not reduction:
        size += np.abs(model.A @ found.x).sum() + np.abs(found.p).sum() + abs(found.intercept)
    for name, run in solved.runs.items():
        value, blur = _as_dual_value(name, run.value, posed)
        past = found.lower - unit * value if name == "primal" else unit * value - found.upper
        if past > tolerance + unit * (blur + LEVERAGE * size * run.violation):
            points = {"x": solved.x()} if name == "primal" else {"p": solved.p(name)}
            return Witness(
                f"{LABELS[name]} as built has a feasible point of value {unit * value:.10g}, but "
                f"the optimum lies in [{found.lower:.10g}, {found.upper:.10g}].",
                points,
            )
    return None
