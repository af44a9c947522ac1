"""Functions of the eigenvalues of a square matrix's symmetric part.

They ignore the other part, so their conjugates are finite only at symmetric matrices.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import symmetric_part
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function, Indicator
from lassodual.functions.log import above_zero


@dataclass(frozen=True, eq=False)
class _OfSquare(Function):
    """The argument stacks the columns of a matrix with `order` rows and columns."""

    order: Any

    def __post_init__(self) -> None:
        if not isinstance(self.order, int | np.integer) or self.order < 1:
            raise InputError(f"order must be the number of rows, but is {self.order!r}.")

    @property
    def size(self) -> int:
        return int(self.order**2)

    def _definite(self, ops: Algebra, minus_v: Value) -> list[Condition]:
        return [Condition(ops.lambda_max(minus_v, self.order), "<=", ops.constant(0.0))]

    def _symmetric(self, ops: Algebra, v: Value) -> list[Condition]:
        i, j = np.triu_indices(self.order, 1)
        sides = (ops.take(v, i + self.order * j), ops.take(v, j + self.order * i)) if i.size else ()
        return [Condition(sides[0], "==", sides[1])] if sides else []

    def _mapped(self, v: Array, change: Callable[[Array], Any]) -> Array:
        """The symmetric part, with its eigenvalues changed. They are in rising order."""
        if not np.isfinite(matrix := symmetric_part(v, self.order)).all():
            return v * np.nan
        values, vectors = np.linalg.eigh(matrix)
        with np.errstate(divide="ignore", invalid="ignore"):
            return symmetric_part(vectors * change(values) @ vectors.T, self.order).ravel()


class NegativeLogDet(_OfSquare):
    """`−log det V` where `V ≻ 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return -ops.log_det(v, self.order)

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self._definite(ops, -v)

    def conjugate(self) -> Function:
        return NegativeLogDetConjugate(self.order)

    def subgradient(self, v: Array) -> Array:
        return self._mapped(v, lambda values: -1 / values)

    def clip(self, v: Array) -> Array:
        return v + self._mapped(v, lambda values: above_zero(values) - values)


class NegativeLogDetConjugate(_OfSquare):
    """`−log det(−V) − order` where `V` is symmetric and `V ≺ 0`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return -ops.log_det(-v, self.order) - ops.constant(float(self.order))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self._definite(ops, v) + self._symmetric(ops, v)

    def conjugate(self) -> Function:
        return NegativeLogDet(self.order)

    def subgradient(self, v: Array) -> Array:
        return self._mapped(v, lambda values: -1 / values)

    def clip(self, v: Array) -> Array:
        return -self._mapped(-v, above_zero)


class LargestEigenvalue(_OfSquare):
    """`λmax(V)`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.lambda_max(v, self.order)

    def conjugate(self) -> Function:
        return Spectraplex(self.order)

    def subgradient(self, v: Array) -> Array:
        return self._mapped(v, lambda values: np.arange(1, len(values) + 1) == len(values))


class Spectraplex(_OfSquare, Indicator):
    """0 where `V` is symmetric, `V ⪰ 0` and `tr V = 1`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        trace = ops.sum(ops.take(v, np.arange(0, self.size, self.order + 1)))
        unit = Condition(trace, "==", ops.constant(1.0))
        return [*self._definite(ops, -v), *self._symmetric(ops, v), unit]

    def conjugate(self) -> Function:
        return LargestEigenvalue(self.order)

    def clip(self, v: Array) -> Array:
        return self._mapped(v, lambda values: above_zero(values) / above_zero(values).sum())


@dataclass(frozen=True, eq=False)
class SemidefiniteCone(_OfSquare, Indicator):
    """0 where `V ⪰ 0`. Its `polar` is 0 where `V` is symmetric and `V ⪯ 0`."""

    polar: bool = False

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        if self.polar:
            return self._definite(ops, v) + self._symmetric(ops, v)
        return self._definite(ops, -v)

    def conjugate(self) -> Function:
        return SemidefiniteCone(self.order, not self.polar)

    def clip(self, v: Array) -> Array:
        if self.polar:
            return self._mapped(v, lambda values: np.minimum(values, 0.0))
        return v + self._mapped(v, lambda values: np.maximum(-values, 0.0))
