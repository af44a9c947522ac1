"""Floats, with the primitives that only printed formulas use: those of matrices, and inverses."""

from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Value
from lassodual.data.inputs import Constant

# A weight of zero is read as the limit from above, where 0/0 is 0. A numerator below this is 0.
VANISHING = 1e-12
# An eigenvalue below this share of the largest is zero but for rounding.
SINGULAR = 1e-12


class Numbers(Floats):
    def ones(self, shape: tuple[int, ...]) -> Value:
        return np.ones(shape)

    def identity(self, size: int) -> Value:
        return np.eye(size)

    def unit(self, size: int, position: int, name: Any) -> Value:
        return np.eye(1, size, position)[0]

    def scaled(self, body: Value, *factors: Any) -> Value:
        """`factors` alternates numbers and their whole powers."""
        for factor, power in zip(factors[::2], factors[1::2], strict=True):
            body = body * factor**power if power > 0 else self.divide(body, factor**-power)
        return body

    def divide(self, a: Value, b: Value) -> Value:
        return np.where((b == 0) & (np.abs(a) < VANISHING), 0.0, a / np.where(b == 0, VANISHING, b))

    def huber_loss(self, v: Value, threshold: Value) -> Value:
        """CVXPY's, which is twice ours."""
        return 2 * self.huber(v, Constant(threshold))

    def dot(self, a: Value, b: Value) -> Value:
        return self.inner(a, b)

    def matmul(self, *factors: Value) -> Value:
        return reduce(lambda right, left: left @ right, reversed(factors))

    def outer(self, a: Value, b: Value) -> Value:
        return np.outer(a, b)

    def transpose(self, v: Value) -> Value:
        return v.T

    def diag(self, v: Value) -> Value:
        return np.diag(v)

    def entries(self, v: Value, key: Any) -> Value:
        return np.squeeze(v[key.index])

    def blocks(self, layout: Any, *parts: Value) -> Value:
        whole = np.zeros(layout.shape)
        for key, part in zip(layout.keys, parts, strict=True):
            whole[key.index] = part
        return whole

    def named(self, operation: Any, *args: Value) -> Value:
        return operation.value(*args)

    outside = named

    def inverse(self, v: Value) -> Value:
        return np.linalg.inv(v) if np.linalg.slogdet(v)[0] else np.full_like(v, np.nan)

    def pseudoinverse(self, v: Value) -> Value:
        return np.linalg.pinv(v, hermitian=True, rtol=SINGULAR)

    def _eigenvalues(self, v: Value) -> Value:
        v = np.atleast_2d(v)
        return np.linalg.eigvalsh(v + v.T) / 2 if np.isfinite(v).all() else np.array([np.nan])

    def least_eigenvalue(self, v: Value) -> Value:
        return self._eigenvalues(v)[0]

    def largest_eigenvalue(self, v: Value) -> Value:
        return self._eigenvalues(v)[-1]

    def logdet(self, v: Value) -> Value:
        return self.ln(self._eigenvalues(v)).sum()

    def spectral_norm(self, v: Value, order: float) -> Value:
        return self.norm(np.linalg.svdvals(v), order) if np.isfinite(v).all() else np.nan

    def axis_norms(self, v: Value, order: float | Fraction, axis: int, shape: Any = None) -> Value:
        return np.linalg.norm(np.reshape(v, shape or v.shape, order="F"), float(order), axis)

    def minimum(self, a: Value, b: Value) -> Value:
        return np.minimum(a, b)

    # These take and give matrices stacked by column.

    def in_each_row(self, v: Value, shape: tuple[int, int]) -> Value:
        return np.repeat(v, shape[0])

    def in_each_column(self, v: Value, shape: tuple[int, int]) -> Value:
        return np.tile(v, shape[1])

    def column_sums(self, v: Value, shape: tuple[int, int]) -> Value:
        return v.reshape(shape, order="F").sum(axis=0)

    def softmax(self, v: Value, shape: tuple[int, int]) -> Value:
        return np.exp(v - np.tile(self.log_sum_exp(v, shape), shape[1]))

    # A domain is a condition of its own, so these move a point that rounding left just outside.

    def ln(self, v: Value) -> Value:
        return np.log(np.maximum(v, np.finfo(float).tiny))

    def power(self, v: Value, exponent: Fraction) -> Value:
        return (v if exponent.denominator == 1 else self.pos(v)) ** float(exponent)

    def xlog_ratio(self, a: Value, b: Value) -> Value:
        """`a·log(a/b)`, entry by entry."""
        return self.xlogx(a) - self.pos(a) * self.ln(b)
