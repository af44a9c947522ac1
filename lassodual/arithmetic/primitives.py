"""The primitives of a formula. Each interpreter reads them in its own kind of value."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, Protocol

from lassodual.arithmetic.structures import Form, Partition
from lassodual.data.inputs import Constant, Indices

# Floats, CVXPY expressions, balls or symbols. Values add, subtract and negate with `+` and `-`,
# and are multiplied or divided by a small whole number with `*` and `/`.
Value = Any


@dataclass(frozen=True)
class Condition:
    """`left ≤ right`, `left = right` or `|left| ≤ right`, entry by entry."""

    left: Value
    relation: Literal["<=", "==", "abs<="]
    right: Value


class Algebra(Protocol):
    def constant(self, data: Constant | float) -> Value: ...

    def multiply(self, a: Value, b: Value) -> Value:
        """`a∘b`, entry by entry. Either may be a number."""

    def divide(self, a: Value, b: Value) -> Value:
        """`a/b`, entry by entry, for a nonzero constant `b`."""

    def take(self, v: Value, indices: Indices) -> Value: ...

    def abs(self, v: Value) -> Value: ...

    def pos(self, v: Value) -> Value:
        """`max(v, 0)`, entry by entry."""

    def square(self, v: Value) -> Value: ...

    def sum(self, v: Value) -> Value: ...

    def max(self, v: Value) -> Value: ...

    def inner(self, a: Value, b: Value) -> Value: ...

    def sum_squares(self, v: Value) -> Value: ...

    def norm(self, v: Value, order: float | Fraction) -> Value: ...

    def maximum(self, a: Value, b: Value) -> Value:
        """`max(a, b)`, entry by entry."""

    def exp(self, v: Value) -> Value: ...

    def softplus(self, v: Value) -> Value:
        """`log(1 + exp v)`, entry by entry."""

    def xlogx(self, v: Value) -> Value:
        """`v·log v`, entry by entry, for `v ≥ 0`. It is 0 at 0."""

    def huber(self, v: Value, delta: Constant) -> Value:
        """`½v²` where `|v| ≤ δ`, and `δ|v| − ½δ²` elsewhere, entry by entry."""

    def group_norms(self, v: Value, groups: Partition) -> Value:
        """The vector of the Euclidean norms of the groups."""

    def root(self, v: Value) -> Value:
        """`√v`, entry by entry, for a constant `v ≥ 0`."""

    def row_sums(self, v: Value, shape: tuple[int, int]) -> Value:
        """The sum of each row of the matrix whose columns `v` stacks."""

    def log_sum_exp(self, v: Value, shape: tuple[int, int]) -> Value:
        """`log Σ_k exp v_ik` for each row `i` of the matrix whose columns `v` stacks."""

    def sorted_sum(self, v: Value, sequence: Constant) -> Value:
        """`Σ λ_j·v_(j)`, for `v ≥ 0` sorted downward, and a sequence `λ ≥ 0` that never rises."""

    def sorted_ratio(self, v: Value, sequence: Constant) -> Value:
        """`max_k (v_(1) + … + v_(k))/(λ_1 + … + λ_k)`, for `v ≥ 0` and `λ_1 > 0`."""

    def sorted_excess(self, v: Value, sequence: Constant, radius: Value) -> Value:
        """The squared distance from `v ≥ 0` to the points with `sorted_ratio ≤ radius`."""

    def singular_norm(self, v: Value, shape: tuple[int, int], order: float) -> Value:
        """The ℓ1 or ℓ∞ norm of the singular values of the matrix whose columns `v` stacks."""

    def matvec(self, matrix: Constant, v: Value) -> Value: ...

    def ln(self, v: Value) -> Value:
        """The natural logarithm, entry by entry."""

    def power(self, v: Value, exponent: Fraction) -> Value:
        """`v^exponent`, entry by entry, for `v ≥ 0`."""

    def xlog_ratio(self, a: Value, b: Value) -> Value:
        """`a·log(a/b)`, entry by entry. It is 0 at `a = 0 ≤ b`, and elsewhere needs `a, b > 0`."""

    def geo_mean(self, v: Value, weights: Constant) -> Value:
        """`Π_k v_ik^w_k` for each row `i` of the matrix `v ≥ 0` with a column for each weight."""

    def sum_largest(self, v: Value, count: Constant) -> Value: ...

    def log_det(self, v: Value, order: int) -> Value:
        """Of the symmetric part of the square matrix that `v` stacks, if that is definite."""

    def lambda_max(self, v: Value, order: int) -> Value:
        """The largest eigenvalue of that symmetric part."""

    def quadratic(self, form: Form, v: Value) -> Value:
        """`vᵀQv`."""

    def inverse_quadratic(self, form: Form, v: Value) -> Value:
        """`vᵀQ⁻¹v`. For a singular `Q`, `⟨v, w⟩` where `Qw = v`."""

    def support(self, G: Constant, h: Constant, v: Value) -> Value:
        """`max{⟨v, w⟩ : Gw ≤ h}`."""
