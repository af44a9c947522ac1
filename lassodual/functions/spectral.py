"""The trace and operator norms of a matrix, each the other's dual."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Value
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.norm import Norm


@dataclass(frozen=True, eq=False)
class _Spectral(Norm):
    """The argument stacks the columns of a matrix of this `shape`, as `cvxpy.vec` does."""

    shape: Any

    def __post_init__(self) -> None:
        shape = np.asarray(self.shape)
        if shape.shape != (2,) or shape.dtype.kind not in "iu" or shape.min() < 1:
            raise InputError(f"shape must be (rows, cols), both 1 or more, but is {self.shape!r}.")
        self._set(shape=tuple(shape.tolist()))

    @property
    def size(self) -> int:
        return int(math.prod(self.shape))

    def _point(self, v: Any) -> Array:
        point = super()._point(v)
        if np.shape(v) not in (point.shape, (self.size, 1), self.shape, ()):
            raise InputError(f"v must have shape {self.shape}, but has shape {np.shape(v)}.")
        return point

    def _singular_pairs(self, v: Array, count: int) -> Array:
        """`Σ u_i·v_iᵀ` over the first `count` singular values that are not zero."""
        left, values, right = np.linalg.svd(v.reshape(self.shape, order="F"), full_matrices=False)
        return np.ravel((left * np.sign(values))[:, :count] @ right[:count], order="F")


class TraceNorm(_Spectral):
    """The sum of the singular values, also called the nuclear norm."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.singular_norm(v, self.shape, 1)

    def dual(self) -> Norm:
        return OperatorNorm(self.shape)

    def subgradient(self, v: Array) -> Array:
        return self._singular_pairs(v, min(self.shape))


class OperatorNorm(_Spectral):
    """The largest singular value."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.singular_norm(v, self.shape, math.inf)

    def dual(self) -> Norm:
        return TraceNorm(self.shape)

    def subgradient(self, v: Array) -> Array:
        return self._singular_pairs(v, 1)
