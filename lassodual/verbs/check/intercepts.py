"""The best intercept for given coefficients, for any loss."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.model import Model
from lassodual.structure import Regression

# Steps grow by this factor until they pass the root, which covers all floats in this many.
GROWTH, MOST_STEPS = 16.0, 260
# Tasks are independent if one pass over them leaves this share of each sum's terms.
BALANCED = 1e-13


def _root(falling: Callable[[float], float], step: float) -> float:
    """Where a function that never rises passes zero, or as far out as floats can follow it."""
    from scipy.optimize import brentq

    near, side = 0.0, np.sign(falling(0.0))
    for _ in range(MOST_STEPS if abs(side) == 1 else 0):
        if not side * falling(side * step) > 0:
            ends = sorted((near, side * step))
            bounded = lambda t: np.nan_to_num(falling(t)).clip(-1e300, 1e300)  # noqa: E731
            return float(brentq(bounded, *ends, xtol=step * 2.0**-60, maxiter=200, disp=False))
        near, step = side * step, min(GROWTH * step, 1e308)
    return float(near)


def best_shift(problem: Regression, fit: Array) -> Any:
    """The `b` that minimises the loss at `fit + b`: where each column of `p` sums to zero."""
    b = -np.atleast_1d(np.median(fit, axis=0))
    unit = np.abs(problem.y.value).max() if problem.loss.degree else 1.0

    def sums(b: Array) -> Array:
        return np.atleast_1d(problem.dual_point(fit + b).sum(axis=0))

    for k, axis in enumerate(np.eye(len(b))):
        b = b + axis * _root(lambda t: sums(b + t * axis)[k], float(unit) or 1.0)  # noqa: B023
    sizes = np.abs(problem.dual_point(fit + b)).sum(axis=0)
    if len(b) > 1 and problem.loss.smooth and (np.abs(sums(b)) > BALANCED * sizes).any():
        from scipy.optimize import least_squares

        b = least_squares(sums, b, xtol=1e-15, ftol=1e-15, gtol=None).x
    return float(b[0]) if fit.ndim == 1 else b


def through_clarabel(model: Model, x: Array) -> Any:
    """The best intercept in a model that is no regression, or zero if none is found."""
    import cvxpy as cp

    problem = model.primal()
    held = cp.Problem(problem.objective, [*problem.constraints, problem.var_dict["x"] == x])
    try:
        held.solve(solver=cp.CLARABEL)
    except cp.SolverError:
        return 0.0
    found = problem.var_dict["intercept"].value
    return 0.0 if found is None else np.ravel(found) if model.tasks else float(found)
