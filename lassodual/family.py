"""The Lasso family: the models that have a solver and a fast certificate of their own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.data.design import Design
from lassodual.data.inputs import Array, Constant, Indices, constant
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.l1 import L1
from lassodual.functions.l2 import L2
from lassodual.functions.rules.scale import Scale
from lassodual.functions.rules.shift import Shift
from lassodual.functions.squared_norm import SquaredNorm

ZERO, ONE = Constant(0.0), Constant(1.0)


@dataclass(frozen=True, eq=False)
class Lasso:
    """`loss(Ax + b − y) + α·Σ w_j|x_j| + ½·l2·‖x‖²`, with `x ≥ 0` if `positive`.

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

    @property
    def rounded(self) -> bool:
        """Whether some of the floats only approximate the fractions that the user gave."""
        data = (self.design, self.y, self.alpha, self.weights, self.l2, self.sample_weight)
        return any(part is not None and part.exact is not None for part in (*data, self.gain))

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
        return Shift(loss, self.y), g


def _unscale(f: Any, factor: Constant = ONE) -> tuple[Any, Constant]:
    """`f` without its outer factors, and their exact product with `factor`."""
    while type(f) is Scale:
        if factor is ONE:
            factor = f.factor
        else:
            factor = constant(factor.fractions() * f.factor.fractions(), "alpha")
        f = f.inner
    return f, factor


def recognise(f: Function, design: Design, g: Function, intercept: bool) -> Lasso | None:
    """The model as a member of the family, if it is one.

    Types must match exactly: a subclass may change a formula, and is not trusted.
    """
    shifted, gain = _unscale(f)
    if type(shifted) is not Shift:
        return None
    loss, gain = _unscale(shifted.inner, gain)
    if type(g) is ElasticNet:
        norm, alpha, l2 = g.norm, g.alpha, g.l2
    else:
        (norm, alpha), l2 = _unscale(g), ZERO
    sqrt = type(loss) is L2 and gain.value == 1 and gain.exact is None and l2 is ZERO
    if type(norm) is not L1 or not (sqrt or (type(loss) is SquaredNorm and gain.value > 0)):
        return None
    sample_weight = None if sqrt else loss.weights
    if sample_weight is not None and not sample_weight.value.any():
        return None
    return Lasso(
        design,
        shifted.by,
        alpha,
        sqrt=sqrt,
        weights=norm.weights,
        l2=l2,
        positive=norm.positive,
        intercept=intercept,
        sample_weight=sample_weight,
        gain=gain,
    )
