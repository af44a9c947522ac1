"""Arithmetic as it is written by hand: `pᵀy` is a number, and `Ax` and `pᵢyᵢ` are vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from lassodual.errors import InputError

DOTS, ENTRYWISE = ("·", "⋅", "\\cdot"), ("∘", "⊙", "\\circ", "\\odot")


@dataclass(frozen=True)
class Quantity:
    """`row` marks a transposed vector. With an `index`, it stands for each entry or group."""

    data: Any
    row: bool = False
    index: str = ""

    @property
    def ndim(self) -> int:
        return int(np.ndim(self.data))

    def __str__(self) -> str:
        shape = np.shape(self.data)
        if self.ndim == 1:
            return f"a {'row' if self.row else 'vector'} of {shape[0]} entries"
        return f"a {shape[0]} × {shape[1]} matrix" if shape else "a number"


def entrywise(operation: Callable[..., Any], a: Quantity, b: Quantity) -> Quantity:
    """A number goes with anything, and `a1ᵀ` or `1aᵀ` with any matrix that it fits.

    Nothing else is broadcast, which would hide a mistake.
    """
    sides = zip(np.shape(a.data), np.shape(b.data), strict=False)
    repeats = a.ndim == b.ndim == 2 and all(m == n or 1 in (m, n) for m, n in sides)
    if a.ndim and b.ndim and not repeats and (np.shape(a.data), a.row) != (np.shape(b.data), b.row):
        raise InputError(f"The sizes do not fit: that combines {a} with {b}.")
    return Quantity(operation(a.data, b.data), (a if a.ndim else b).row, a.index or b.index)


def _product(a: Any, b: Any) -> Any:
    # 0·log 0 is 0.
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def _with_each_line(matrix: Quantity, vector: Quantity) -> Quantity:
    """`Aᵢ` is each row or each column, whichever fits: `Aᵢᵀv` is a number, and `vᵢAᵢ` a vector."""
    weighs = vector.index == matrix.index
    fitting = [M for M in (matrix.data, matrix.data.T) if M.shape[not weighs] == len(vector.data)]
    if not fitting:
        raise InputError(f"The sizes do not fit: that multiplies {matrix} by {vector}.")
    lines = fitting[0]
    return Quantity(
        vector.data[:, None] * lines if weighs else lines @ vector.data, index=matrix.index
    )


def times(a: Quantity, b: Quantity, operator: str = "") -> Quantity:
    index = a.index or b.index
    if operator == "/":
        return entrywise(np.divide, a, b)
    if a.row and not a.ndim and b.ndim:
        # 1ᵀv
        return Quantity(a.data * np.sum(b.data, axis=0), b.ndim == 2, index)
    if a.ndim == 1 and not a.row and b.row and not b.ndim:
        # v1ᵀ
        return Quantity(a.data[:, None] * b.data)
    if a.ndim == b.ndim == 2 and "ij" in (a.index, b.index):
        return entrywise(_product, a, b)
    if {a.ndim, b.ndim} == {1, 2} and (a if a.ndim == 2 else b).index in ("i", "j"):
        return _with_each_line(*((a, b) if a.ndim == 2 else (b, a)))
    dotted = operator == "@" or (operator in DOTS and not index)
    vectors = a.ndim == b.ndim == 1 and not (a.row or b.row or dotted)
    if not (a.ndim and b.ndim) or vectors or (operator in ENTRYWISE and a.ndim == b.ndim):
        return entrywise(_product, a, b)
    if a.ndim == 1 and not (a.row or dotted):
        # `y∘Ax` is read from the left, so a vector before a matrix scales its rows.
        a = Quantity(a.data[:, None] if b.row else np.diag(a.data))
        b = Quantity(b.data[None]) if b.row else b
    if b.row or np.shape(a.data)[-1] != len(b.data):
        raise InputError(
            f"The sizes do not fit: that multiplies {a} by {b}. Is a transpose missing?"
        )
    return Quantity(a.data @ b.data, a.row and b.ndim == 2, index)


def transposed(a: Quantity) -> Quantity:
    return replace(a, data=a.data.T) if a.ndim == 2 else replace(a, row=not a.row)


def raised(a: Quantity, b: Quantity) -> Quantity:
    if a.ndim == 2 and not b.ndim and b.data == -1:
        if not len(a.data) == a.data.shape[1] == np.linalg.matrix_rank(np.nan_to_num(a.data)):
            raise InputError(f"That inverts {a} which has no inverse.")
        return Quantity(np.linalg.inv(a.data))
    return entrywise(np.power, a, b)


def inner(a: Quantity, b: Quantity) -> Quantity:
    if any(side.ndim == 2 and side.index in ("i", "j") for side in (a, b)) and a.ndim != b.ndim:
        return times(a, b)
    return Quantity(np.sum(entrywise(_product, a, b).data))


def norm(a: Quantity, order: Quantity | None = None) -> Quantity:
    """Of all the entries together, for a matrix too."""
    if order is not None and (order.ndim or not order.data >= 1):
        raise InputError("The order of a norm is a number from 1 to ∞.")
    return Quantity(np.linalg.norm(np.ravel(a.data), 2 if order is None else order.data))


def _each(function: Callable[[Any], Any]) -> Callable[[Quantity], Quantity]:
    return lambda a: replace(a, data=function(a.data))


def _extreme(pairwise: Any) -> Callable[..., Quantity]:
    """Of one vector's entries, or of two things, entry by entry."""
    return lambda a, b=None: (
        Quantity(pairwise.reduce(np.ravel(a.data))) if b is None else entrywise(pairwise, a, b)
    )


def _spectrum(X: Any) -> Any:
    return np.linalg.eigvalsh(X + X.T) / 2


def _of_matrix(
    function: Callable[[Any], Any], square: bool = False
) -> Callable[[Quantity], Quantity]:
    def apply(a: Quantity) -> Quantity:
        if a.ndim != 2 or not np.isfinite(a.data).all() or (square and np.ptp(a.data.shape)):
            raise InputError(f"That needs a {'square ' * square}finite matrix, and has {a}.")
        return Quantity(function(a.data))

    return apply


def _of_order(order: float) -> Callable[[Quantity], Quantity]:
    return lambda a: norm(a, Quantity(order))


FUNCTIONS: dict[str, Callable[..., Quantity]] = {
    **dict.fromkeys(["sqrt", "√"], _each(np.sqrt)),
    **dict.fromkeys(["log", "ln"], _each(np.log)),
    **dict.fromkeys(["sign", "sgn"], _each(np.sign)),
    **dict.fromkeys(["tr", "trace"], _of_matrix(np.trace)),
    **dict.fromkeys(["norm_inf", "norminf"], _of_order(np.inf)),
    "abs": _each(np.abs),
    "exp": _each(np.exp),
    "pos": _each(lambda v: np.maximum(v, 0)),
    "softmax": _each(lambda v: special.softmax(np.atleast_1d(v), axis=-1)),
    "sort": _each(lambda v: -np.sort(-np.atleast_1d(v))),
    "cumsum": _each(np.cumsum),
    "sigmoid": _each(special.expit),
    "sum": lambda a: Quantity(np.sum(a.data)),
    "sum_squares": lambda a: inner(a, a),
    "max": _extreme(np.maximum),
    "min": _extreme(np.minimum),
    "inner": inner,
    "dot": inner,
    "norm": norm,
    "norm1": _of_order(1),
    "norm2": _of_order(2),
    "norm_F": _of_order(2),
    **dict.fromkeys(["norm_nuc", "norm_tr"], _of_matrix(lambda X: np.linalg.norm(X, "nuc"))),
    "norm_op": _of_matrix(lambda X: np.linalg.norm(X, 2)),
    "det": _of_matrix(np.linalg.det, square=True),
    "pinv": _of_matrix(np.linalg.pinv),
    **dict.fromkeys(["λmax", "lambda_max"], _of_matrix(lambda X: _spectrum(X)[-1], square=True)),
    **dict.fromkeys(["λmin", "lambda_min"], _of_matrix(lambda X: _spectrum(X)[0], square=True)),
    # As in CVXPY, which is twice `huber_δ`.
    "huber": lambda a, b: entrywise(lambda v, delta: 2 * special.huber(delta, v), a, b),
    "diag": lambda a: Quantity(np.diag(np.atleast_1d(a.data))),
}
