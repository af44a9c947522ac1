"""Read an answer in the forms that people have it. NaN in it is a finding, not bad input."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual.conventions.scales import by_row, extremes
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Constant, floats, shaped
from lassodual.data.labels import aligned, row_labels
from lassodual.errors import InputError
from lassodual.files.names import fold
from lassodual.files.vectors import INTERCEPTS


def numbers(data: Any, name: str, shape: tuple[int, ...], per: str) -> Constant:
    """A solver's array. One that only fits when it is transposed, as `coef_` is, is transposed."""
    if data is None:
        raise InputError(f"{name} is None. Pass the solver's answer, of shape {shape}.")
    values, exact = floats(data.toarray() if hasattr(data, "toarray") else data, name)
    if values.shape != shape and values.shape == (*shape, 1)[1::-1]:
        values, exact = values.T, None if exact is None else exact.T
    return shaped(Constant(values, name, exact), name, shape, per)


def likely_shape(x: Any, cols: int) -> tuple[int, ...]:
    """The shape that `x` has once its rows are the columns of `A`."""
    shape = floats(x.toarray() if hasattr(x, "toarray") else x, "x")[0].shape
    if len(shape) != 2 or 1 in shape:
        return (cols,)
    return cols, shape[1 if shape[0] == cols else 0]


def without_intercept_label(x: Any, names: Sequence[str] | None, b: Any) -> tuple[Any, Any]:
    """`x` and the intercept, where a labelled `x` has one entry more, named as an intercept."""
    labels = row_labels(x)
    if labels is None or b is not None:
        return x, b
    found = [i for i, label in enumerate(labels) if fold(str(label)) in INTERCEPTS]
    if len(found) <= sum(fold(name) in INTERCEPTS for name in names or ()):
        return x, b
    return x.iloc[np.delete(np.arange(len(labels)), found[0])], x.iloc[found[0]]


def without_intercept_column(matrix: Design, x: Array) -> tuple[Array, Any]:
    """`x` and the intercept, where a constant column of `A` is named as an intercept and holds it.

    R's `model.matrix` and statsmodels' `add_constant` make such a column.
    """
    for j in (j for j, name in enumerate(matrix.names or ()) if fold(name) in INTERCEPTS):
        low, high = extremes(matrix.take(np.array([j])))
        # glmnet's convention has turned the ones into zeros.
        if x[j].any() and low == high and low in (0, 1):
            return np.where(by_row(np.arange(len(x)) == j, x), 0.0, x), x[j]
    return x, None


def coefficients(x: Any, shape: tuple[int, ...], names: Sequence[str] | None) -> Constant:
    return numbers(aligned(x, names, "x", "column"), "x", shape, "column of A")


def intercept(b: Any, x_shape: tuple[int, ...]) -> Constant:
    """One number, or one for each task."""
    if len(x_shape) > 1:
        return numbers(b if np.ndim(b) else [b] * x_shape[1], "intercept", x_shape[1:], "task")
    found = numbers(b, "intercept", (1,), "answer")
    exact = None if found.exact is None else found.exact[0]
    return replace(found, value=float(found.value[0]), exact=exact)
