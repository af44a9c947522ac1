"""The log-sum-exp of each row of a matrix, and its conjugate: the negative entropy on simplices."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, vector
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.of_matrix import OfMatrix


@dataclass(frozen=True, eq=False)
class _ByRows(OfMatrix):
    """`weights` has a number above zero for each row. `None` stands for ones."""

    weights: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            self._set(weights=vector(self.weights, "weights", self.shape[0], "row"))
            if not (self.weights.value > 0).all():
                raise InputError("These weights must be above zero. Leave out the other rows.")

    @property
    def _totals(self) -> Any:
        return 1.0 if self.weights is None else self.weights.value[:, None]


class LogSumExp(_ByRows):
    """`Σ_i w_i·log Σ_k exp v_ik`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        rows = ops.log_sum_exp(v, self.shape)
        return (
            ops.sum(rows) if self.weights is None else ops.inner(ops.constant(self.weights), rows)
        )

    def conjugate(self) -> Function:
        return SimplexEntropy(self.shape, self.weights)

    def subgradient(self, v: Array) -> Array:
        shifted = v.reshape(self.shape, order="F") - Floats().log_sum_exp(v, self.shape)[:, None]
        return np.ravel(self._totals * np.exp(shifted), order="F")


class SimplexEntropy(_ByRows):
    """`Σ v_ik·log(v_ik/w_i)` where `v ≥ 0` and row `i` sums to `w_i`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        total = ops.sum(ops.xlogx(v))
        if self.weights is None:
            return total
        return total - ops.sum(ops.xlogx(ops.constant(self.weights)))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        totals = Condition(ops.row_sums(v, self.shape), "==", ops.constant(self.weights or 1.0))
        return [Condition(ops.constant(0.0), "<=", v), totals]

    def conjugate(self) -> Function:
        return LogSumExp(self.shape, self.weights)

    def subgradient(self, v: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(v)

    def clip(self, v: Array) -> Array:
        """Entries are multiples of the last place of their row's total, so that sums are exact."""
        matrix = np.maximum(v.reshape(self.shape, order="F"), 0.0)
        matrix = np.where(matrix.any(axis=1, keepdims=True), matrix, 1.0)
        matrix /= matrix.max(axis=1, keepdims=True)
        grid = np.spacing(self._totals)
        matrix = np.floor(matrix / matrix.sum(axis=1, keepdims=True) * self._totals / grid) * grid
        largest = np.arange(self.shape[1]) == matrix.argmax(axis=1)[:, None]
        rest = np.where(largest, 0.0, matrix)
        return np.ravel(rest + largest * (self._totals - rest.sum(axis=1)[:, None]), order="F")
