"""A ridge term that differs among the columns, which `regression` has no keyword for."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lassodual import memory
from lassodual.data.inputs import ZERO, Array, Constant, Indices, constant
from lassodual.data.loading import design
from lassodual.functions.base import Function
from lassodual.functions.rules.separable import Separable
from lassodual.functions.rules.stretch import Stretch
from lassodual.model import Model, as_model, penalty_parameter
from lassodual.structure import Regression

# Converting there and back rounds a few times; a larger difference is another problem.
ROUND_TRIP = 1e-12


def is_uniform(v: Array) -> bool:
    return bool(np.ptp(v) <= ROUND_TRIP * v.max())


class UnevenRidge(Model):
    """The regression `plain`, with `½·l2·Σ ridge_weights_j·‖x_j‖²` for its ridge term."""

    plain: Regression
    ridge_weights: Array

    @property
    def alpha(self) -> float:
        return float(self.plain.alpha.value)

    def with_alpha(self, alpha: Any) -> Any:
        changed = replace(self.plain, alpha=penalty_parameter(alpha))
        return with_ridge_weights(changed, self.ridge_weights)

    def rebuilt(self, f: Function, A: Any, g: Function) -> Any:
        return Model(f, A, g, self.intercept, tasks=self.tasks)


def parts(model: Model) -> tuple[Regression | None, Array | None]:
    """The arguments of `with_ridge_weights` that give this model."""
    if isinstance(model, UnevenRidge):
        return model.plain, model.ridge_weights
    return model.regression, None


def with_ridge_weights(plain: Regression, weights: Array | None) -> Model:
    """The model with `l2·weights_j` for column j. The columns of a block have one weight."""
    if weights is None or not plain.l2.value:
        return as_model(plain)
    if is_uniform(weights):
        return as_model(replace(plain, l2=Constant(float(plain.l2.value * weights[0]))))
    if plain.least_squares and plain.loss.quadratic:
        taller = _as_rows(plain, plain.l2.value * weights / plain.gain.value)
        f, matrix, g = taller.loss_function(), taller.design, taller.penalty_function()
    else:
        f, matrix, g = plain.loss_function(), plain.design, _stretched(plain, weights)
    model = UnevenRidge(f, matrix, g, plain.intercept, tasks=(*plain.x_shape, None)[1])
    vars(model).update(plain=plain, ridge_weights=weights)
    return model


def evened(plain: Regression, roots: Array) -> Regression:
    """`plain` with its weights for the variable `roots∘x`, whose ridge term is even."""
    blocks = plain.penalty.blocks
    factors = Constant(plain.penalty.factors / roots[blocks.order[blocks.starts]], "weights")
    return replace(plain, penalty=replace(plain.penalty, weights=factors))


def _stretched(plain: Regression, weights: Array) -> Function:
    cols, tasks = (*plain.x_shape, 1)[:2]

    def part(columns: Indices) -> Function:
        fewer, roots = plain.take(columns), np.sqrt(weights[columns])
        if not roots.any():
            return replace(fewer, l2=ZERO).penalty_function()
        return Stretch(evened(fewer, roots).penalty_function(), np.tile(roots, tasks))

    if weights.all():
        return part(np.arange(cols))
    sides = np.flatnonzero(weights), np.flatnonzero(weights == 0)
    blocks = [np.ravel(side + cols * np.arange(tasks)[:, None]) for side in sides]
    return Separable([part(side) for side in sides], blocks)


def _as_rows(plain: Regression, ridge: Array) -> Regression:
    """`½ Σ ridge_j·x_j²` as further rows of the squared loss, which keeps the model a Lasso.

    Without an intercept, row `j` is `e_j`. With one, the rows `mean(A) ± h_j·e_j` with response
    `mean(y)` add the ridge term and a multiple of `(b − b*(x))²`, which is zero at the best `b`.
    """
    matrix, y, intercept = plain.design, plain.y.value, plain.intercept
    rows, cols = matrix.shape
    s = np.ones(rows) if plain.sample_weight is None else plain.sample_weight.value
    size = 8 * cols * ((4 * cols + 2 * rows) if intercept or not matrix.sparse else 4)
    memory.require(size, f"A ridge term that differs among {cols} columns")
    centre, level = (s @ matrix.values / s.sum(), s @ y / s.sum()) if intercept else (0.0, 0.0)
    # Steps of the columns' own size keep the new rows in scale, and survive the addition.
    steps = np.exp2(np.frexp(np.sqrt(matrix.squares / rows))[1].astype(float))
    diagonal = sparse.diags_array(steps)
    extra = [centre + sign * diagonal.toarray() for sign in (1, -1)] if intercept else [diagonal]
    stacked = sparse.vstack([sparse.csc_array(block) for block in (matrix.values, *extra)])
    shares = np.tile(ridge / steps**2 / len(extra), len(extra))
    return replace(
        plain,
        design=replace(design(stacked if matrix.sparse else stacked.toarray()), names=matrix.names),
        y=constant(np.append(y, np.full(len(extra) * cols, level)), "y"),
        sample_weight=constant(np.append(s, shares), "sample_weight"),
        l2=ZERO,
    )
