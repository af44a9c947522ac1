"""Read a formula in ball arithmetic: each result encloses the true value.

A number is a `flint.arb`, and a vector an object array of them. The working precision decides
how narrow a ball is, never whether it is right.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from lassodual.arithmetic.enclosures import sorted_excess
from lassodual.arithmetic.floats import symmetric_part
from lassodual.arithmetic.primitives import Condition, Value
from lassodual.arithmetic.structures import Form, Partition
from lassodual.data.inputs import Constant, Indices

# Proving a quadratic form definite takes dense products of balls: seconds, at this size.
LARGEST_PROVED_FORM = 600


def _ball(number: Any) -> arb:
    if isinstance(number, Fraction):
        return arb(fmpq(number.numerator, number.denominator))
    return arb(number)


# Floats, integers, fractions or balls, alone or in an array, as balls. Floats stay exact.
enclose = np.frompyfunc(_ball, 1, 1)
_spread = np.frompyfunc(lambda radius: arb(0, radius), 1, 1)
_maximum = np.frompyfunc(arb.max, 2, 1)
_minimum = np.frompyfunc(arb.min, 2, 1)


def _root(ball: arb) -> arb:
    """The square root of a number that is known not to be negative."""
    return ball.nonnegative_part().sqrt() if ball.is_finite() else arb.nan()


def _power(ball: arb, exponent: arb) -> arb:
    """`|t|^exponent`, for a positive exponent. It grows with `|t|` from 0, where flint has none."""
    if ball.is_zero():
        return ball
    return abs(ball) ** exponent if abs(ball) > 0 else (ball.abs_upper() ** exponent).union(arb(0))


def _xlogx(ball: arb) -> arb:
    if ball > 0:
        return ball * ball.log()
    # For t ≥ 0, −√t ≤ t·log t ≤ t². The root of a negative end is NaN.
    end = ball.upper()
    return (-end.sqrt()).union(end * end)


def _softplus(ball: arb) -> arb:
    return ball.max(arb(0)) + (-abs(ball)).exp().log1p()


def _xlog_ratio(a: arb, b: arb) -> arb:
    if a > 0 and b > 0:
        return a * (a / b).log()
    return a if a.is_zero() and b >= 0 else arb.nan()


def _between_ends(v: Any, rising: Callable[[Any], arb]) -> arb:
    """A function of `v ≥ 0` sorted downward, which never falls as an entry rises."""
    if not all(ball.is_finite() for ball in v):
        return arb.nan()
    ends = [ball.lower().max(arb(0)).lower() for ball in v], [ball.upper() for ball in v]
    low, high = (rising(np.array(sorted(end, reverse=True))) for end in ends)
    return low.union(high)


def _frobenius(matrix: arb_mat) -> arb:
    return _root(sum((entry * entry for entry in matrix.entries()), arb(0)))


def _from_identity(matrix: arb_mat) -> arb:
    """A ball around 0 that holds every eigenvalue of `matrix − I`, for a symmetric matrix."""
    return _around_zero(_frobenius(matrix - arb_mat(np.eye(matrix.nrows()).tolist())))


def _around_zero(bound: arb) -> arb:
    return bound.union(-bound)


def is_definite(matrix: Any) -> bool:
    """Whether each symmetric matrix in these balls is positive definite.

    For any square `X`, `‖XᵀMX − I‖ < 1` shows it. Floats propose `X`.
    """
    middle = matrix.astype(float)
    if not (np.isfinite(middle).all() and (middle.diagonal() > 0).all()):
        return False
    units = np.sqrt(middle.diagonal())
    values, vectors = np.linalg.eigh(middle / units / units[:, None])
    X = arb_mat((vectors / units[:, None] / np.sqrt(np.abs(values) + 1e-300)).tolist())
    return bool(_from_identity(X.transpose() * arb_mat(matrix.tolist()) * X) < 1)


def above(ball: arb) -> float:
    """A float that is at least every number in the ball."""
    if not ball.is_finite():
        return math.inf
    end = ball.upper()
    bound = float(end)
    while bound < math.inf and not arb(bound) >= end:
        bound = math.nextafter(bound, math.inf)
    return bound


def below(ball: arb) -> float:
    """A float that is at most every number in the ball."""
    return 0.0 - above(-ball)


class Balls:
    def constant(self, data: Constant | float) -> Value:
        if isinstance(data, Constant):
            return enclose(data.value if data.exact is None else data.exact)
        return _ball(data)

    def multiply(self, a: Value, b: Value) -> Value:
        return np.multiply(a, b)

    def divide(self, a: Value, b: Value) -> Value:
        return np.divide(a, b)

    def take(self, v: Value, indices: Indices) -> Value:
        return v[indices]

    def abs(self, v: Value) -> Value:
        return np.abs(v)

    def pos(self, v: Value) -> Value:
        return _maximum(v, arb(0))

    def square(self, v: Value) -> Value:
        return v * v

    def sum(self, v: Value) -> Value:
        return sum(np.ravel(v), arb(0))

    def max(self, v: Value) -> Value:
        return reduce(arb.max, np.ravel(v))

    def inner(self, a: Value, b: Value) -> Value:
        return self.sum(self.multiply(a, b))

    def sum_squares(self, v: Value) -> Value:
        return self.inner(v, v)

    def norm(self, v: Value, order: float | Fraction) -> Value:
        if order == 1:
            return self.sum(self.abs(v))
        if order == 2:
            return _root(self.sum_squares(v))
        if order == math.inf:
            return self.max(self.abs(v))
        exponent = _ball(order)
        return _power(sum(_power(entry, exponent) for entry in np.ravel(v)), 1 / exponent)

    def maximum(self, a: Value, b: Value) -> Value:
        return _maximum(a, b)

    def exp(self, v: Value) -> Value:
        return np.frompyfunc(arb.exp, 1, 1)(v)

    def softplus(self, v: Value) -> Value:
        return np.frompyfunc(_softplus, 1, 1)(v)

    def xlogx(self, v: Value) -> Value:
        return np.frompyfunc(_xlogx, 1, 1)(v)

    def huber(self, v: Value, delta: Constant) -> Value:
        inside = _minimum(np.abs(v), self.constant(delta))
        return inside * (np.abs(v) - inside / 2)

    def group_norms(self, v: Value, groups: Partition) -> Value:
        return np.frompyfunc(_root, 1, 1)(groups.sums(v * v))

    def root(self, v: Value) -> Value:
        return np.frompyfunc(_root, 1, 1)(v)

    def row_sums(self, v: Value, shape: tuple[int, int]) -> Value:
        return v.reshape(shape, order="F").sum(axis=1)

    def log_sum_exp(self, v: Value, shape: tuple[int, int]) -> Value:
        matrix = v.reshape(shape, order="F")
        # Any number may be taken out of a row. Its largest keeps the digits of the rest.
        peaks = np.frompyfunc(arb.mid, 1, 1)(_maximum.reduce(matrix, axis=1))
        return peaks + np.frompyfunc(arb.log, 1, 1)(self.exp(matrix - peaks[:, None]).sum(axis=1))

    def sorted_sum(self, v: Value, sequence: Constant) -> Value:
        return _between_ends(v, lambda end: self.inner(end, self.constant(sequence)))

    def sorted_ratio(self, v: Value, sequence: Constant) -> Value:
        limits = np.cumsum(self.constant(sequence))
        return _between_ends(v, lambda end: self.max(np.cumsum(end) / limits))

    def sorted_excess(self, v: Value, sequence: Constant, radius: Value) -> Value:
        return sorted_excess(self, v, sequence, radius)

    def singular_norm(self, v: Value, shape: tuple[int, int], order: float) -> Value:
        """Verify a decomposition `M = U·diag(s)·Vᵀ + E` that was computed in floats.

        The singular values of the first term are those in `s`, each times a singular value's
        worth of `U` and of `V`, which the spectra of `UᵀU` and `VᵀV` bound. Adding `E` moves the
        operator norm by at most `‖E‖_F`, and the trace norm by at most `√rank·‖E‖_F`.
        """
        M = v.reshape(shape, order="F")
        middle = M.astype(float)
        if not np.isfinite(middle).all():
            return arb.nan()
        left, s, right = np.linalg.svd(middle, full_matrices=False)
        U, Vt, s = arb_mat(left.tolist()), arb_mat(right.tolist()), enclose(s)
        error = _frobenius(arb_mat(M.tolist()) - arb_mat((enclose(left) * s).tolist()) * Vt)
        stretch = (1 + _from_identity(U.transpose() * U)).sqrt()
        stretch *= (1 + _from_identity(Vt * Vt.transpose())).sqrt()
        spread = arb(len(s) if order == 1 else 1).sqrt()
        return self.norm(s, order) * stretch + _around_zero(spread * error)

    def matvec(self, matrix: Constant, v: Value) -> Value:
        if isinstance(matrix.value, np.ndarray):
            return self.constant(matrix) @ v
        entries, product = matrix.value.tocoo(), enclose(np.zeros(matrix.value.shape[0]))
        np.add.at(product, entries.row, enclose(entries.data) * v[entries.col])
        return product

    def ln(self, v: Value) -> Value:
        return np.frompyfunc(arb.log, 1, 1)(v)

    def power(self, v: Value, exponent: Fraction) -> Value:
        sizes = np.frompyfunc(_power, 2, 1)(v, _ball(abs(exponent)))
        return sizes if exponent > 0 else 1 / sizes

    def xlog_ratio(self, a: Value, b: Value) -> Value:
        return np.frompyfunc(_xlog_ratio, 2, 1)(a, b)

    def geo_mean(self, v: Value, weights: Constant) -> Value:
        matrix = v.reshape(len(weights.value), -1).T
        means = np.frompyfunc(_power, 2, 1)(matrix, self.constant(weights)).prod(axis=1)
        return np.where((matrix >= 0).all(axis=1), means, arb.nan())

    def sum_largest(self, v: Value, count: Constant) -> Value:
        """It never falls as an entry rises, so it lies between its values at the two ends."""
        if not all(ball.is_finite() for ball in v):
            return arb.nan()
        shares = _minimum(self.pos(self.constant(count) - enclose(np.arange(len(v)) * 1.0)), arb(1))
        ends = (sorted(map(end, v), reverse=True) for end in (arb.lower, arb.upper))
        return arb.union(*(self.inner(np.array(end), shares) for end in ends))

    def log_det(self, v: Value, order: int) -> Value:
        matrix = symmetric_part(v, order)
        return arb_mat(matrix.tolist()).det().log() if is_definite(matrix) else arb.nan()

    def lambda_max(self, v: Value, order: int) -> Value:
        """Once no eigenvalue is negative, the largest is the operator norm."""
        matrix = symmetric_part(v, order)
        shift = _frobenius(arb_mat(matrix.tolist())).upper()
        shifted = (matrix + enclose(np.eye(order)) * shift).ravel()
        return self.singular_norm(shifted, (order, order), math.inf) - shift

    def quadratic(self, form: Form, v: Value) -> Value:
        return self.inner(v, self.matvec(form.data, v))

    def inverse_quadratic(self, form: Form, v: Value) -> Value:
        """For any square `X` with `B = XᵀQX ≻ 0`, `Q ≻ 0` and `vᵀQ⁻¹v = (Xᵀv)ᵀB⁻¹(Xᵀv)`."""
        if len(v) > LARGEST_PROVED_FORM or form.bases[1].size:
            return arb.nan()
        Q = enclose(form.data.value.toarray()) if form.sparse else self.constant(form.data)
        X = arb_mat(form.bases[0].tolist())
        spectrum = 1 + _from_identity(X.transpose() * arb_mat(((Q + Q.T) / 2).tolist()) * X)
        image = np.array((arb_mat([v.tolist()]) * X).entries())
        return self.sum_squares(image) / spectrum if spectrum > 0 else arb.nan()

    def support(self, G: Constant, h: Constant, v: Value) -> Value:
        """No enclosure: it would take multipliers that solve `Gᵀλ = v` exactly."""
        return arb.nan()

    # What an interpreter that encloses has beside the primitives.

    def enclose(self, middle: Any, radius: Any = None) -> Value:
        return enclose(middle) if radius is None else enclose(middle) + _spread(radius)

    def middle(self, v: Value) -> Any:
        return np.asarray(v).astype(float)

    def above(self, v: Value) -> float:
        return above(v)

    def below(self, v: Value) -> float:
        return below(v)

    def union(self, a: Value, b: Value) -> Value:
        return a.union(b)

    def holds(self, condition: Condition) -> bool:
        return holds(condition)

    def shrinkage(self, condition: Condition) -> Any:
        left, right = np.broadcast_arrays(np.ravel(condition.left), np.ravel(condition.right))
        left = np.abs(left) if condition.relation == "abs<=" else left
        failed = ~(left <= right)
        ratios = (b / a if b > 0 else a / b for a, b in np.column_stack([left, right])[failed])
        return min((ratio.lower() for ratio in ratios if ratio > 0), default=arb(1))


def holds(condition: Condition) -> bool:
    """Whether the condition is true of every point in its balls."""
    left, right = np.ravel(condition.left), np.ravel(condition.right)
    match condition.relation:
        case "<=":
            return bool(np.all(left <= right))
        case "==":
            return bool(np.all(left == right))
        case "abs<=":
            return bool(np.all(np.abs(left) <= right))
