"""The Lasso's data, as its own solver, its exact answers and its path take them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.data.design import Design
from lassodual.data.inputs import ONE, ZERO, Array, Constant, Indices
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.l1 import L1
from lassodual.functions.l2 import L2
from lassodual.functions.rules.add_constant import AddConstant
from lassodual.functions.rules.scale import Scale
from lassodual.functions.rules.shift import Shift
from lassodual.functions.squared_norm import SquaredNorm


def centred(y: Array, roots: Array) -> tuple[Array, Array]:
    """The unit vector along `roots`, and `roots·y` without its component along that."""
    unit = roots / math.sqrt(roots @ roots)
    # Subtracting one of its own entries takes a constant y to exactly zero.
    rest = (y - y[roots.argmax()]) * roots
    # The second pass removes what rounding left of a large mean.
    for _ in range(2):
        rest -= (rest @ unit) * unit
    return unit, rest


@dataclass(frozen=True, eq=False)
class Lasso:
    """`loss(Ax + b − y) + α·Σ w_j|x_j| + ½·l2·‖x‖² + offset`, with `x ≥ 0` if `positive`.

    The loss of `r` is `‖r‖₂` if `sqrt`, and `½·gain·Σ s_i·r_i²` otherwise. The number `b` is
    free if `intercept`, and zero otherwise. Weights of `None` stand for ones. The square-root
    loss has neither sample weights, a gain nor `l2`.
    """

    design: Design
    y: Constant
    alpha: Constant
    sqrt: bool = False
    weights: Constant | None = None
    l2: Constant = ZERO
    positive: bool = False
    intercept: bool = False
    sample_weight: Constant | None = None
    gain: Constant = ONE
    offset: Constant = ZERO

    @cached_property
    def rounded(self) -> bool:
        """Whether some of the floats only approximate the fractions that the user gave."""
        for part in (self.design, self.y, self.alpha, self.weights, self.l2, self.sample_weight):
            if part is not None and part.exact is not None:
                return True
        return self.gain.exact is not None

    @property
    def penalties(self) -> Any:
        """`α·w` in floats: a vector, or one number for all columns."""
        return self.alpha.value * (1.0 if self.weights is None else self.weights.value)

    @cached_property
    def factors(self) -> Array:
        """`w` in floats, ones included."""
        return np.ones(self.design.shape[1]) if self.weights is None else self.weights.value.copy()

    @property
    def row_weights(self) -> Array | None:
        """`gain·s` in floats, or `None` for ones. They multiply the residual to give `p`."""
        if self.sample_weight is not None:
            return np.asarray(self.gain.value * self.sample_weight.value)
        return None if self.gain.value == 1 else np.full(len(self.y.value), self.gain.value)

    def take(self, columns: Indices) -> "Lasso":
        """The same problem with every other coefficient held at zero."""
        weights = None if self.weights is None else self.weights.take(columns)
        return replace(self, design=self.design.take(columns), weights=weights)

    def functions(self) -> tuple[Function, Function]:
        """The `f` and `g` of this problem."""
        loss: Function = L2() if self.sqrt else SquaredNorm(self.sample_weight)
        if self.gain is not ONE:
            loss = Scale(self.gain, loss)
        norm = L1(self.weights, self.positive)
        g = ElasticNet(self.alpha, self.l2, norm) if self.l2.value else Scale(self.alpha, norm)
        f = Shift(loss, self.y)
        return f if self.offset is ZERO else AddConstant(f, self.offset), g
