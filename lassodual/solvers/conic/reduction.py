"""Smaller, well-scaled problems with the same solution. Each step carries its way back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import norm

from lassodual.data.inputs import ONE, Array, Constant, Indices
from lassodual.data.loading import design
from lassodual.family import Lasso
from lassodual.solvers.quadratic.columns import Columns

# After scaling, no column's correlation reaches this, so a larger limit changes nothing.
LARGEST_LIMIT = 4.0


@dataclass(frozen=True)
class Reduction:
    """The value of `lasso` times `unit` is the original's. `x` and `p` take its points back."""

    lasso: Lasso
    x: Callable[[Array], Array] = np.asarray
    p: Callable[[Array], Array] = np.asarray
    unit: float = 1.0

    def then(self, step: Callable[[Lasso], "Reduction"]) -> "Reduction":
        inner = step(self.lasso)
        return Reduction(
            inner.lasso,
            lambda x: self.x(inner.x(x)),
            lambda p: self.p(inner.p(p)),
            self.unit * inner.unit,
        )


def restrict(lasso: Lasso, columns: Indices) -> Reduction:
    """Keep only `columns`, which must hold the support."""

    def spread(values: Array) -> Array:
        x = np.zeros(lasso.design.shape[1])
        x[columns] = values
        return x

    return Reduction(lasso.take(columns), spread)


def orient(lasso: Lasso, signs: Array) -> Reduction:
    """Keep one sign for each coefficient, and so one of each column's two dual constraints."""
    turned = replace(lasso, design=design(lasso.design.values * signs), positive=True)
    return Reduction(turned, lambda x: x * signs)


def compress(lasso: Lasso) -> Reduction:
    """Rotate a dense problem to a triangle, by `[B y] = QR`, which leaves `‖Bx − y‖` as it is.

    `B` is weighted and centred, so neither sample weights nor an intercept remain.
    """
    source, (rows, cols) = Columns(lasso), lasso.design.shape
    stacked = np.empty((cols + 1, rows))
    source.dense(np.arange(cols), stacked[:cols])
    stacked[cols] = source.target
    Q, R = np.linalg.qr(stacked.T)
    plain = replace(lasso, intercept=False, sample_weight=None, gain=ONE)
    smaller = replace(plain, design=design(R[:, :cols]), y=Constant(R[:, cols]))
    return Reduction(smaller, p=lambda p: source.weigh(source.centre(Q @ p)))


def _power_of_two(sizes: Array | float) -> Array:
    """The next power of two, or 1 for zero. Scaling by it is exact."""
    return np.asarray(np.ldexp(1.0, np.minimum(np.frexp(sizes)[1], 1023)))


def rescale(lasso: Lasso) -> Reduction:
    """Bring `y`, each column and the sample weights to size about 1, and put α into the weights."""
    A, y, s = lasso.design.values, lasso.y.value, lasso.row_weights
    scales = _power_of_two(lasso.design.safe_norms())
    if lasso.l2.value:
        # One ridge weight serves all columns, so they share one scale.
        scales[:] = max(scales.max(), _power_of_two(np.sqrt(lasso.l2.value)))
    y_unit = float(_power_of_two(norm(y)))
    s_unit = 1.0 if s is None else float(s.max())
    p_unit = 1.0 if lasso.sqrt else s_unit * y_unit
    scaled = replace(
        lasso,
        design=design(A / scales),
        y=Constant(y / y_unit),
        alpha=ONE,
        weights=Constant(np.minimum(lasso.penalties / p_unit / scales, LARGEST_LIMIT)),
        l2=Constant(float(lasso.l2.value / s_unit / scales[0] / scales[0])),
        sample_weight=None if s is None or lasso.sample_weight is None else Constant(s / s_unit),
        gain=ONE,
    )
    return Reduction(scaled, lambda x: x / scales * y_unit, lambda p: p * p_unit, p_unit * y_unit)
