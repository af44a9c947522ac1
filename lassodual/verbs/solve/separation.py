"""Tell a regression that has no optimum, such as one of separable classes with no penalty."""

from typing import Any

import numpy as np

from lassodual.certify import bounds, equalities, recession
from lassodual.data.inputs import Array
from lassodual.errors import NoSolution
from lassodual.model import Model
from lassodual.results import show

# Along a direction with no optimum, the slopes of the rows that it fits fall under this.
VANISHING = 1e-6
# Columns whose Gram matrix has no eigenvalue under this, with a unit diagonal, are independent.
INDEPENDENT = 1e-10


def _leave_no_direction(matrix: Any, freedom: int) -> bool:
    """Whether these rows all stay level only along `freedom` directions, which move nothing."""
    gram = matrix.T @ matrix
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    lengths = np.sqrt(gram.diagonal())
    scaled = gram / np.where(lengths, lengths, 1.0) / np.where(lengths, lengths, 1.0)[:, None]
    return bool(
        np.isfinite(scaled).all() and (np.linalg.eigvalsh(scaled) < INDEPENDENT).sum() <= freedom
    )


def _direction(matrix: Any, level: Any) -> tuple[Array, Any] | None:
    """By a linear program: a direction with as many margins above zero as can be, and which."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, eye_array, hstack

    matrix = csr_array(matrix)
    units = np.ldexp(1.0, -np.frexp(abs(matrix).max(axis=0).toarray().ravel())[1])
    matrix, cols, count = csr_array(matrix * units), matrix.shape[1], int((~level).sum())
    found = linprog(
        np.r_[np.zeros(cols), -np.ones(count)],
        hstack([-matrix[~level], eye_array(count)]),
        np.zeros(count),
        hstack([matrix[level], csr_array((len(level) - count, count))]),
        np.zeros(len(level) - count),
        bounds=[(None, None)] * cols + [(0, 1)] * count,
    )
    if not found.success:
        return None
    strict = np.zeros(len(level), bool)
    strict[~level] = found.x[cols:] > 0.5
    return found.x[:cols] * units, strict


def require_optimum(model: Model, p: Array | None) -> None:
    """Raise `NoSolution` if that is proved. `p` is the dual point, if it is known to be good."""
    regression = model.regression
    if not regression or not (regression.free.size or regression.intercept):
        return
    y = regression.y.value
    if (ways := regression.loss.receding(y)) is None or regression.rounded:
        return
    alive = np.zeros(y.shape, bool) if p is None else np.abs(p) > VANISHING * regression.row_weights
    if (alive | (ways == 0)).all() or not bounds.trusted_regression(model):
        return
    try:
        margins = recession.margins(regression, ways)
    except equalities.NotMet:
        return
    matrix, unknowns = margins.matrix.astype(float), len(regression.free) + regression.intercept
    # Adding one vector to every class moves nothing.
    idle = 0 if regression.loss.pivots(y) is None else unknowns
    steady = np.flatnonzero((alive | (ways == 0)).ravel(order="F"))
    if len(steady) >= matrix.shape[1] - idle and _leave_no_direction(matrix[steady], idle):
        return
    if not ((found := _direction(matrix, margins.level)) and recession.recedes(margins, *found)):
        return
    steps = found[0].reshape(-1, unknowns).T / np.abs(found[0]).max() + 0.0
    x = np.zeros((model.shape[1], steps.shape[1]))
    x[regression.free] = steps[: len(regression.free)]
    x, b = x.reshape(model.x_shape), steps[-1] * regression.intercept + 0.0
    intercept = b if model.tasks else float(b[0])
    cause = "the classes are separable" if regression.labels else "the counts of zero are separable"
    along = f"x = {show(x)}" + f", intercept = {show(intercept)}" * model.intercept
    raise NoSolution(
        f"The model has no optimum: {cause} with no penalty, and the loss falls forever along the "
        f"direction {along}. Penalise those columns, or add a ridge term.",
        x,
        intercept,
    )
