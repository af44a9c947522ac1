"""The trace and operator norms of a matrix, each the other's dual."""

import math

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Value
from lassodual.data.inputs import Array
from lassodual.functions.norm import Norm
from lassodual.functions.of_matrix import OfMatrix


class _Spectral(OfMatrix, Norm):
    def _singular_pairs(self, v: Array, count: int) -> Array:
        """`Σ u_i·v_iᵀ` over the first `count` singular values that are not zero."""
        if not np.isfinite(v).all():
            return v * math.nan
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
