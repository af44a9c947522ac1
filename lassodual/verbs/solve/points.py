"""Check users' points, and complete them with the intercept and the `p` that `x` suggests."""

from typing import Any

import numpy as np

from lassodual.certify.products import support, term_sizes
from lassodual.conventions.ridge import parts
from lassodual.data.inputs import Array, scalar, shaped, vector
from lassodual.data.labels import aligned
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# The intercept's Newton steps, and the halvings of each, are limited for when there is no best one.
NEWTON_STEPS, HALVINGS = 100, 60
# A residual under this share of its terms is taken to be at the loss's kink.
AT_KINK = 1e-9


def _weighted_quantile(r: Array, s: Array, level: float) -> Any:
    order = np.argsort(r, axis=0)
    totals = np.cumsum(np.take_along_axis(s, order, 0), axis=0)
    place = (totals >= level * totals[-1]).argmax(axis=0, keepdims=True)
    return np.take_along_axis(np.take_along_axis(r, order, 0), place, 0)[0]


def _by_newton(regression: Regression, z: Array, b: Any) -> Any:
    loss, y, s = regression.loss, regression.y.value, regression.entry_weights
    scale = np.abs(y - z - b).max() if loss.degree else 4 + np.abs(z + b).max()
    for _ in range(NEWTON_STEPS):
        slopes, curvatures = loss.derivatives(z + b, y)
        gradient = np.atleast_1d((s * slopes).sum(axis=0))
        hessian = np.diag(np.atleast_1d((s * curvatures).sum(axis=0)))
        if loss.pivots(y) is not None:
            hessian -= (s * curvatures).T @ curvatures
        if not (np.isfinite(hessian).all() and np.abs(gradient).max() > 0 and scale > 0):
            break
        # This damping keeps a step within `scale`, and fades with the gradient.
        hessian += np.abs(gradient).max() / scale * np.eye(len(gradient))
        step = np.linalg.lstsq(hessian, -gradient)[0].reshape(np.shape(b))
        for _ in range(HALVINGS):
            if np.sum(s * loss.derivatives(z + b + step, y)[0] * step) <= 0:
                break
            step /= 2
        if np.abs(step).max() <= 2.0**-52 * (np.abs(b).max() + scale):
            break
        b = b + step
    return b


def best_shift(regression: Regression, z: Array) -> Any:
    """The `b` that minimises the loss at `z + b`."""
    loss, y, s = regression.loss, regression.y.value, regression.entry_weights
    with np.errstate(all="ignore"):
        r = y - z if loss.degree else -z
        # Subtracting one of its own entries keeps the digits under a large mean.
        base = r[s.reshape(len(s), -1)[:, 0].argmax()]
        b = base + np.average(r - base, axis=0, weights=s)
        if slopes := loss.slopes():
            b = _weighted_quantile(r, s, -slopes[0] / (slopes[1] - slopes[0]))
        elif not (loss.quadratic or loss.euclidean):
            # Outliers move the mean far, and Newton's method comes down an exponential slowly.
            b = min(r.min(axis=0), b, key=lambda start: np.sum(s * loss.values(z + start, y)))
            b = _by_newton(regression, z, b)
    return b if z.ndim > 1 else float(b)


def best_intercept(model: Model, x: Array) -> Any:
    """The intercept that minimises the loss at `x`. It is zero unless the model is a regression."""
    regression = parts(model)[0]
    if not (regression and model.intercept):
        return np.zeros(model.tasks) if model.tasks else 0.0
    with np.errstate(all="ignore"):
        return best_shift(regression, regression.design.apply(x, support(x)))


def _at_kinks(model: Model, x: Array, z: Array, p: Array) -> Array:
    """Where a residual is zero, `p` is no slope: it is what makes the support's conditions hold."""
    y, used = model.y, support(x)
    kinks = np.abs(y - z) <= AT_KINK * (term_sizes(model.design, x, used) + np.abs(y) + np.abs(z))
    slopes = model.g.subgradient(x).reshape(x.shape, order="F")
    B = np.hstack([model.design.take(used).dense(), np.ones((len(y), int(model.intercept)))])
    for task in np.ndindex(y.shape[1:]):
        rows, column = np.flatnonzero(kinks[:, *task]), p[:, *task]
        column[rows] = 0.0
        missed = np.append(slopes[used, *task], [0.0] * model.intercept) - column @ B
        if rows.size and missed.size and np.isfinite(missed).all():
            column[rows] = np.linalg.lstsq(B[rows].T, missed)[0]
    return p


def suggested_dual(model: Model, x: Array, intercept: Any) -> Array:
    """`−∇f(Ax + b)`, or minus a subgradient."""
    regression, z = model.regression, model.design.apply(x, support(x)) + intercept
    if regression is None:
        p = -model.f.subgradient(z).reshape(z.shape, order="F")
    else:
        p = regression.dual_point(z)
        p = _at_kinks(model, x, z, p) if regression.loss.slopes() else p
    return np.nan_to_num(p, posinf=0.0, neginf=0.0)


def checked_point(model: Model, x: Any, p: Any = None, intercept: Any = None) -> Point:
    """Users' points, checked. A missing intercept or dual point is the best that `x` suggests."""
    x = require_model(model).coefficients(x).value
    if intercept is None:
        intercept = best_intercept(model, x)
    elif model.tasks and np.ndim(intercept):
        intercept = vector(intercept, "intercept", model.tasks, "task or class").value
    else:
        intercept = scalar(intercept, "intercept").value
        intercept = np.full(model.tasks, intercept) if model.tasks else intercept
    if np.any(intercept) and not model.intercept:
        raise InputError("The model has no intercept. Build it with intercept=True.")
    if p is None:
        return Point(x, intercept, suggested_dual(model, x, intercept))
    p = aligned(p, model.design.row_names, "p", "row")
    return Point(x, intercept, shaped(p, "p", model.p_shape, "row of A").value)
