"""Which columns the method works on."""

import numpy as np

from lassodual.data.inputs import Array, Indices
from lassodual.structure import Regression

# At most half as many columns as the support has, and this many more, come in at a time.
SPARE = 20
# A column stays while its correlation is within this factor of its limit.
NEAR = 1.1
# Floats hold a correlation to about this share of the two lengths.
ROUNDING = 2.0**-49


def correlations(regression: Regression, p: Array) -> Array:
    """`Aᵀp` for each row of `p`, raised by its rounding so that no column in doubt is missed."""
    design = regression.design
    v = np.array([design.correlate(each) for each in p])
    doubt = ROUNDING * np.outer(np.linalg.norm(p, axis=1), design.norms)
    return np.asarray(v + (doubt if regression.penalty.positive else np.copysign(doubt, v)))


def _excess(regression: Regression, v: Array) -> Array:
    beyond = regression.penalty.prox(v, regression.alpha.value).reshape(len(v), -1)
    return np.asarray(np.abs(beyond).max(axis=1) / regression.design.norms)


def renewed(
    regression: Regression, v: Array, columns: Indices, support: Indices, keep: bool
) -> Indices | None:
    """A working set with the columns that most pass their limits, or `None` if none outside does.

    `v` has a row of correlations for each task. Unless `keep`, idle columns leave.
    """
    penalty, v = regression.penalty, v.T.reshape(regression.x_shape)
    excess = _excess(regression, v)
    excess[columns] = 0.0
    if columns.size and not excess.any():
        return None
    if not keep:
        columns = columns[_excess(regression, NEAR * v)[columns] > 0]
    # A sorted penalty gives a whole cluster one excess, so its correlations rank the columns.
    sizes = excess if penalty.separable else penalty.sizes(v) * (excess > 0)
    labels, room = penalty.blocks.labels, SPARE + len(support) // 2
    count = min(room * penalty.count // len(v), int(np.count_nonzero(excess)))
    chosen = np.concatenate([support, columns, np.argsort(-sizes)[: max(1, count)]])
    return np.flatnonzero(np.isin(labels, labels[chosen]))
