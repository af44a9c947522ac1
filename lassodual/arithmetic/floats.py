"""Read a formula in floating point."""

import math
from fractions import Fraction

import numpy as np

from lassodual.arithmetic.primitives import Condition, Value
from lassodual.arithmetic.structures import Form, Partition
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.errors import InputError


class Floats:
    def constant(self, data: Constant | float) -> Value:
        return data.value if isinstance(data, Constant) else data

    def multiply(self, a: Value, b: Value) -> Value:
        return a * b

    def divide(self, a: Value, b: Value) -> Value:
        return a / b

    def take(self, v: Value, indices: Indices) -> Value:
        return v[indices]

    def abs(self, v: Value) -> Value:
        return np.abs(v)

    def sign(self, v: Value) -> Value:
        return np.sign(v)

    def pos(self, v: Value) -> Value:
        return np.maximum(v, 0.0)

    def square(self, v: Value) -> Value:
        return v * v

    def sum(self, v: Value) -> Value:
        return np.sum(v)

    def max(self, v: Value) -> Value:
        return np.max(v)

    def inner(self, a: Value, b: Value) -> Value:
        return np.sum(a * b)

    def sum_squares(self, v: Value) -> Value:
        return self.inner(v, v)

    def norm(self, v: Value, order: float | Fraction) -> Value:
        # Powers of the entries themselves could overflow or vanish.
        unit = binary_unit(v) if order in (1, 2) else np.max(np.abs(v)) or 1.0
        return unit * np.linalg.norm(np.ravel(v) / unit, float(order))

    def maximum(self, a: Value, b: Value) -> Value:
        return np.maximum(a, b)

    def exp(self, v: Value) -> Value:
        with np.errstate(over="ignore"):
            return np.exp(v)

    def softplus(self, v: Value) -> Value:
        return np.logaddexp(0.0, v)

    def xlogx(self, v: Value) -> Value:
        return v * np.log(np.where(v > 0, v, 1.0))

    def huber(self, v: Value, delta: Constant) -> Value:
        inside = np.minimum(np.abs(v), delta.value)
        return inside * (np.abs(v) - inside / 2)

    def group_norms(self, v: Value, groups: Partition) -> Value:
        with np.errstate(over="ignore"):
            squares = groups.sums(v * v)
        # `hypot` is slow, and only needed where a square may have left the range of floats.
        if squares.min() > 2.0**-800 and squares.max() < np.inf:
            return np.sqrt(squares)
        return np.hypot.reduceat(np.abs(v)[groups.order], groups.starts)

    def root(self, v: Value) -> Value:
        return np.sqrt(v)

    def row_sums(self, v: Value, shape: tuple[int, int]) -> Value:
        return v.reshape(shape, order="F").sum(axis=1)

    def log_sum_exp(self, v: Value, shape: tuple[int, int]) -> Value:
        return np.logaddexp.reduce(v.reshape(shape, order="F"), axis=1)

    def sorted_sum(self, v: Value, sequence: Constant) -> Value:
        return np.sort(v)[::-1] @ sequence.value

    def sorted_ratio(self, v: Value, sequence: Constant) -> Value:
        return np.max(np.cumsum(np.sort(v)[::-1]) / np.cumsum(sequence.value))

    def sorted_excess(self, v: Value, sequence: Constant, radius: Value) -> Value:
        return self.sum_squares(sorted_prox(v, radius * sequence.value))

    def singular_norm(self, v: Value, shape: tuple[int, int], order: float) -> Value:
        if not np.isfinite(v).all():
            return np.abs(v).sum()
        return self.norm(np.linalg.svdvals(v.reshape(shape, order="F")), order)

    def matvec(self, matrix: Constant, v: Value) -> Value:
        return matrix.value @ v

    def ln(self, v: Value) -> Value:
        with np.errstate(divide="ignore"):
            return np.log(self.pos(v))

    def power(self, v: Value, exponent: Fraction) -> Value:
        with np.errstate(divide="ignore", over="ignore"):
            return self.pos(v) ** float(exponent)

    def xlog_ratio(self, a: Value, b: Value) -> Value:
        from scipy.special import rel_entr

        return rel_entr(a, b)

    def geo_mean(self, v: Value, weights: Constant) -> Value:
        matrix = v.reshape(len(weights.value), -1).T
        return np.where(matrix.min(axis=1) < 0, -np.inf, (np.abs(matrix) ** weights.value).prod(1))

    def sum_largest(self, v: Value, count: Constant) -> Value:
        return np.sort(v)[::-1] @ np.clip(count.value - np.arange(len(v)), 0.0, 1.0)

    def log_det(self, v: Value, order: int) -> Value:
        return self.sum(self.ln(_eigenvalues(v, order)))

    def lambda_max(self, v: Value, order: int) -> Value:
        return _eigenvalues(v, order)[-1]

    def quadratic(self, form: Form, v: Value) -> Value:
        return v @ (form.data.value @ v)

    def inverse_quadratic(self, form: Form, v: Value) -> Value:
        w = form.solve(v)
        return np.inf if np.isnan(w).any() else v @ w

    def support(self, G: Constant, h: Constant, v: Value) -> Value:
        vertex = farthest(G, h, v)
        return np.inf if vertex is None else v @ vertex


def symmetric_part(v: Value, order: int) -> Value:
    matrix = v.reshape((order, order), order="F")
    return (matrix + matrix.T) / 2


def _eigenvalues(v: Array, order: int) -> Array:
    matrix = symmetric_part(v, order)
    return np.linalg.eigvalsh(matrix) if np.isfinite(matrix).all() else np.full(order, np.nan)


def sorted_prox(v: Array, sequence: Array) -> Array:
    """The `x ≥ 0` that minimises `½‖x − v‖² + Σ λ_j·x_(j)`, for `v ≥ 0`."""
    from scipy.optimize import isotonic_regression

    order, x = np.argsort(-v), np.empty(len(v))
    x[order] = isotonic_regression(v[order] - sequence, increasing=False).x
    return np.maximum(x, 0.0)


def binary_unit(v: Value) -> float:
    """A power of two near the largest entry. Dividing by it is exact."""
    return math.ldexp(0.5, math.frexp(np.abs(v).max())[1])


def farthest(G: Constant, h: Constant, v: Array) -> Array | None:
    """A point of `{w : Gw ≤ h}` that maximises `⟨v, w⟩`, or `None` if that is unbounded."""
    from scipy.optimize import linprog

    if not np.isfinite(v).all():
        return None
    # The solver's tolerances are absolute, so each row of G, and then h, is brought near 1.
    rows = np.ldexp(1.0, -np.frexp(abs(G.value).sum(axis=1))[1])
    limits = h.value * rows
    unit = binary_unit(limits)
    result = linprog(
        -v / binary_unit(v), G.value * rows[:, None], limits / unit, bounds=(None, None)
    )
    if not result.success and not v.any():
        raise InputError("The polyhedron is empty: no v has Gv ≤ h. Check G and h.")
    if not result.success:
        farthest(G, h, np.zeros_like(v))  # The solver does not always tell empty from unbounded.
    return unit * result.x if result.success else None


def violation(condition: Condition) -> float:
    """By how much a condition on floats fails; zero if it holds."""
    left, right = condition.left, condition.right
    match condition.relation:
        case "<=":
            excess = left - right
        case "==":
            excess = np.abs(left - right)
        case "abs<=":
            excess = np.abs(left) - right
    return float(np.max(excess, initial=0.0))
