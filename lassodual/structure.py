"""A regression: a model that is a loss and a penalty. Solvers are chosen by what those can do."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.arithmetic.structures import Partition
from lassodual.data.design import Design
from lassodual.data.inputs import ONE, ZERO, Array, Constant, Indices
from lassodual.data.stacked import Stacked
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.point import Point
from lassodual.functions.rules.add_constant import AddConstant
from lassodual.functions.rules.scale import Scale
from lassodual.functions.rules.separable import Separable
from lassodual.lasso_data import Lasso
from lassodual.losses.base import Loss, for_each_entry, stacked
from lassodual.penalties.base import Penalty


@dataclass(frozen=True, eq=False)
class Regression:
    """`gain·Σ s_i·loss(z_i, y_i) + α·penalty(x) + ½·l2·‖x‖² + offset`, with `z = Ax + b`.

    `b` is free if `intercept`, and zero otherwise. `y` is a vector, or has a column for each task
    or class; `z` and `p` have its shape. Sample weights of `None` stand for ones.

    One that was read from a model's functions has its exact penalty. Its loss is that model's only
    to rounding if `rounded`, so proofs read the model's own `f`.
    """

    design: Design
    loss: Loss
    y: Constant
    penalty: Penalty
    alpha: Constant
    l2: Constant = ZERO
    intercept: bool = False
    sample_weight: Constant | None = None
    gain: Constant = ONE
    offset: Constant = ZERO
    labels: tuple[Any, ...] | None = None
    rounded: bool = False

    @property
    def x_shape(self) -> tuple[int, ...]:
        return self.penalty.shape

    @cached_property
    def row_weights(self) -> Any:
        """The factors of `loss.values` in floats: one number, or an array that broadcasts to `y`.

        For a Euclidean loss they are under its root.
        """
        gain = self.gain.value**2 if self.loss.euclidean else self.gain.value
        if self.sample_weight is None:
            return gain
        return gain * self.sample_weight.value.reshape(-1, *[1] * (self.y.value.ndim - 1))

    @cached_property
    def entry_weights(self) -> Array:
        """`row_weights` in the shape of `y`."""
        return np.broadcast_to(self.row_weights, self.y.value.shape)

    @cached_property
    def limits(self) -> Array:
        """`α·w` for each block, in floats. A weight of infinity stays infinite at α = 0."""
        factors = self.penalty.factors
        if self.alpha.value:
            return np.asarray(self.alpha.value * factors)
        return np.where(factors < math.inf, 0.0, math.inf)

    @cached_property
    def excluded(self) -> Indices:
        """The columns that a weight of infinity holds at zero."""
        if self.penalty.weights is None:
            return np.arange(0)
        return np.flatnonzero(self.penalty.by_column(self.penalty.factors) == math.inf)

    @cached_property
    def free(self) -> Indices:
        """The columns with no penalty and no ridge term."""
        if self.l2.value or (self.alpha.value and self.penalty.weights is None):
            return np.arange(0)
        weights = self.penalty.by_column(self.penalty.factors)
        return np.flatnonzero(weights == 0 if self.alpha.value else weights < math.inf)

    def take(self, columns: Indices) -> "Regression":
        """The same problem with every other coefficient held at zero."""
        return replace(self, design=self.design.take(columns), penalty=self.penalty.take(columns))

    def loss_function(self) -> Function:
        f = self.loss.function(self.y, self.sample_weight)
        f = f if self.gain is ONE else Scale(self.gain, f)
        return f if self.offset is ZERO else AddConstant(f, self.offset)

    def penalty_function(self, columns: Indices | None = None) -> Function:
        """`g`, or its restriction to `columns`, none of which are excluded."""
        if columns is None and self.excluded.size:
            cols = self.x_shape[0]
            kept = np.setdiff1d(np.arange(cols), self.excluded)
            if not kept.size:
                return Point(np.zeros(math.prod(self.x_shape)))
            blocks = [
                np.ravel(each + cols * np.arange(math.prod(self.x_shape[1:]))[:, None])
                for each in (kept, self.excluded)
            ]
            parts = Partition(np.concatenate(blocks), np.array([len(each) for each in blocks]))
            return Separable([self.penalty_function(kept), Point()], parts)
        norm = (self.penalty if columns is None else self.penalty.take(columns)).norm
        return ElasticNet(self.alpha, self.l2, norm) if self.l2.value else Scale(self.alpha, norm)

    def functions(self) -> tuple[Function, Function]:
        return self.loss_function(), self.penalty_function()

    def dual_point(self, z: Array) -> Array:
        """`−∇f(z)` in floats, or minus a subgradient."""
        p = -self.row_weights * self.loss.derivatives(z, self.y.value)[0]
        if self.loss.euclidean:
            unit = np.abs(r := z - self.y.value).max() or 1.0
            p = p / unit / (np.linalg.norm(np.sqrt(self.row_weights) * (r / unit)) or 1.0)
        return np.asarray(p)

    @cached_property
    def least_squares(self) -> Lasso | None:
        """The same problem as a Lasso, if it is one."""
        return self.with_l1 if self.penalty.entrywise and self.y.value.ndim == 1 else None

    @cached_property
    def with_l1(self) -> Lasso | None:
        """The Lasso with this loss, if there is one. Any other penalty gives way to ℓ1.

        Several tasks with no intercept are stacked into one, which only the bounds can read.
        """
        loss, penalty, tasks = self.loss, self.penalty, self.y.value.shape[1:]
        plain = self.sample_weight is None and not self.l2.value and self.gain is ONE
        if not (loss.quadratic or (loss.euclidean and plain)):
            return None
        if (tasks and self.intercept) or self.excluded.size:
            return None
        design: Any = Stacked(self.design, *tasks) if tasks else self.design
        return Lasso(
            design,
            stacked(self.y),
            self.alpha,
            sqrt=loss.euclidean,
            weights=penalty.weights if penalty.entrywise and not tasks else None,
            l2=self.l2,
            positive=penalty.positive,
            intercept=self.intercept,
            sample_weight=for_each_entry(self.sample_weight, self.y),
            gain=self.gain,
            offset=self.offset,
        )
