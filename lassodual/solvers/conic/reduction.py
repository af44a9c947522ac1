"""Smaller, well-scaled regressions with the same solution. Each step carries its way back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.data.inputs import ONE, ZERO, Array, Constant, Indices
from lassodual.data.loading import design
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# A limit this many times past the solution's correlations binds nothing, and so is cut to that.
LOOSE = 4.0


def _same(point: Point) -> Point:
    return point


@dataclass(frozen=True)
class Reduction:
    """`regression` has the solution `near`. Its value times `unit` is the original's, less the
    offset, and `back` takes its points to the original's."""

    regression: Regression
    near: Point
    back: Callable[[Point], Point] = _same
    unit: float = 1.0

    def then(self, step: Callable[..., "Reduction"], *arguments: Any) -> "Reduction":
        inner = step(self.regression, self.near, *arguments)
        return replace(
            inner, back=lambda point: self.back(inner.back(point)), unit=self.unit * inner.unit
        )


def _by_row(each: Any, like: Array) -> Any:
    return np.reshape(each, (-1, *[1] * (like.ndim - 1)))


def restrict(regression: Regression, near: Point, columns: Indices) -> Reduction:
    """Keep only `columns`, which must hold the support."""

    def back(point: Point) -> Point:
        x = np.zeros(regression.x_shape)
        x[columns] = point.x
        return point._replace(x=x)

    return Reduction(regression.take(columns), near._replace(x=near.x[columns]), back)


def orient(regression: Regression, near: Point) -> Reduction:
    """Keep the sign that each coefficient leans to, and so one of its two dual constraints."""
    signs = np.where(np.where(near.x, near.x, regression.design.correlate(near.p)) < 0, -1.0, 1.0)

    def turn(point: Point) -> Point:
        return point._replace(x=point.x * signs)

    A, penalty = regression.design.values * signs, replace(regression.penalty, positive=True)
    return Reduction(replace(regression, design=design(A), penalty=penalty), turn(near), turn)


def compress(regression: Regression, near: Point) -> Reduction:
    """Rotate a dense problem to a triangle, by `[B y] = QR`, which leaves `‖Bx − y‖` as it is.

    `B` is weighted and centred, so neither sample weights nor an intercept remain.
    """
    A, y, (rows, cols) = regression.design.values, regression.y.value, regression.design.shape
    s = np.broadcast_to(np.ravel(regression.row_weights), rows)
    stacked, roots = np.column_stack([A, y]), np.sqrt(s)
    means = np.zeros(stacked.shape[1])
    if regression.intercept:
        # Subtracting one of its own rows takes a constant column to exactly zero.
        stacked -= (base := stacked[s.argmax()].copy())
        stacked -= (rest := (s / s.sum()) @ stacked)
        means = base + rest
    stacked *= roots[:, None]
    Q, R = np.linalg.qr(stacked)

    def back(point: Point) -> Point:
        intercept = means[cols:].reshape(y.shape[1:]) - means[:cols] @ point.x
        return Point(point.x, intercept, _by_row(roots, y) * (Q @ point.p))

    plain = replace(regression, intercept=False, sample_weight=None, gain=ONE)
    target = Constant(R[:, cols:].reshape(-1, *y.shape[1:]))
    p = Q.T @ (near.p / _by_row(np.where(s, roots, 1.0), y))
    return Reduction(
        replace(plain, design=design(R[:, :cols]), y=target),
        Point(near.x, 0 * near.intercept, p),
        back,
    )


def _power_of_two(sizes: Array | float) -> Any:
    """The next power of two, or 1 for zero. Scaling by it is exact."""
    return np.ldexp(1.0, np.clip(np.frexp(sizes)[1], -1022, 1023))


def block_lengths(regression: Regression) -> Array:
    """The length of each block's longest column."""
    blocks = regression.penalty.blocks
    return np.maximum.reduceat(regression.design.safe_norms()[blocks.order], blocks.starts)


def rescale(regression: Regression, near: Point) -> Reduction:
    """Bring each block, the sample weights and `y`, if it has units, to size about 1."""
    loss, penalty, y, s = regression.loss, regression.penalty, regression.y.value, None
    scales = _power_of_two(block_lengths(regression))
    if regression.l2.value or not penalty.separable:
        # One number weighs all the columns, so they share one scale.
        ridge = np.sqrt(regression.l2.value / np.max(regression.row_weights))
        scales[:] = max(scales.max(), _power_of_two(ridge) if ridge and loss.quadratic else 0.0)
    z_unit = _power_of_two(Floats().norm(y, 2)) if loss.degree else 1.0
    weight = np.max(regression.row_weights)
    if regression.sample_weight is not None:
        s = Constant(np.ravel(regression.row_weights) / weight)
    p_unit = (np.sqrt(weight) if loss.euclidean else weight) * z_unit ** ((loss.degree or 1) - 1)
    columns = penalty.by_column(scales)
    matrix, x_scales = design(regression.design.values / columns), _by_row(columns, near.x)
    near = Point(near.x * x_scales / z_unit, near.intercept / z_unit, near.p / p_unit)
    limits, v = regression.limits / p_unit / scales, matrix.correlate(near.p)
    if penalty.separable:
        loose = LOOSE * max(1.0, penalty.sizes(v).max())
        alpha, penalty = ONE, replace(penalty, weights=Constant(np.fmin(limits, loose)))
    else:
        alpha = Constant(float(np.fmin(limits[0], LOOSE * max(1.0, penalty.dual_norm(v)))))
    l2 = regression.l2.value / scales[0] / p_unit * z_unit / scales[0] if regression.l2.value else 0
    scaled = Regression(
        matrix,
        loss.in_units(z_unit),
        Constant(y / z_unit),
        penalty,
        alpha,
        Constant(float(l2)) if l2 else ZERO,
        regression.intercept,
        s,
    )

    def back(point: Point) -> Point:
        return Point(point.x / x_scales * z_unit, point.intercept * z_unit, point.p * p_unit)

    return Reduction(scaled, near, back, float(p_unit * z_unit))
