"""A quadratic form and its inverse."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import form
from lassodual.data.inputs import Array, Constant
from lassodual.functions.base import Function


@dataclass(frozen=True, eq=False)
class _OfForm(Function):
    """`Q` is symmetric and positive semidefinite, dense or sparse."""

    Q: Any

    def __post_init__(self) -> None:
        self._set(Q=form(self.Q))

    @property
    def size(self) -> int:
        return int(self.Q.data.value.shape[0])


class Quadratic(_OfForm):
    """`½vᵀQv`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.quadratic(self.Q, v) / 2

    def conjugate(self) -> Function:
        return InverseQuadratic(self.Q)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.Q.data.value @ v)


class InverseQuadratic(_OfForm):
    """`½vᵀQ⁻¹v`, and +∞ outside the range of a singular `Q`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.inverse_quadratic(self.Q, v) / 2

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        # A sparse matrix has no sparse basis of its null space, so there the primitive sees to it.
        if self.Q.sparse or not (null := self.Q.bases[1]).size:
            return []
        rows = Constant(null.T / np.linalg.norm(null, axis=0)[:, None], "N")
        return [Condition(ops.matvec(rows, v), "==", ops.constant(0.0))]

    def conjugate(self) -> Function:
        return Quadratic(self.Q)

    def subgradient(self, v: Array) -> Array:
        return np.asarray(self.Q.solve(v))

    def clip(self, v: Array) -> Array:
        if self.Q.sparse:
            return v
        null = np.linalg.qr(self.Q.bases[1]).Q
        return np.asarray(v - null @ (v @ null))
