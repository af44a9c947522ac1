"""Read a formula as CVXPY expressions."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from operator import add
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.unary_operators import NegExpression

from lassodual.arithmetic.floats import Floats, sorted_prox, symmetric_part
from lassodual.arithmetic.primitives import Condition, Value
from lassodual.arithmetic.sorting import network
from lassodual.arithmetic.structures import Form, Partition
from lassodual.data.inputs import Array, Constant, Indices

# CVXPY writes an ℓp norm with second-order cones by rounding 1/p to a fraction with at most this
# denominator. Other orders take power cones, which solvers find harder.
LARGEST_DENOMINATOR = 1024
# An exponent this near to such a fraction is that fraction, rounded.
ROUNDED = 2.0**-44
# CVXPY's own atoms for sorted entries grow as the square of their number. Past this many entries,
# a sorting network takes their place.
FEW_SORTED = 32
# Where a class is not named as the function that users call.
NAMES = {"PnormApprox": "pnorm", "PowerApprox": "power", "HuberAtom": "huber", "Sum": "sum"}
NAMES |= {"Pnorm": "pnorm", "Power": "power", "QuadForm": "quad_form"}
NAMES |= {"GeoMean": "geo_mean", "GeoMeanApprox": "geo_mean"}


def atom_name(atom: cp.Expression) -> str:
    """CVXPY's name for the atom, which outlives its moves between modules and classes."""
    return NAMES.get(type(atom).__name__, type(atom).__name__)


class Helper(cp.Variable):
    """A variable that a term minimises over. Its entries are near `unit` times the `argument`'s.

    `best` gives its minimiser from the argument's value, where floats know one.
    """

    def __init__(
        self,
        size: int,
        argument: Value,
        best: Callable[[Array], Array] | None,
        unit: float = 1.0,
        nonneg: bool = False,
    ) -> None:
        super().__init__(size, nonneg=nonneg)
        self.argument, self.best, self.unit = argument, best, unit


class Problem(cp.Problem):
    """A `cvxpy.Problem` whose value is finite whenever it has a solution."""

    def unpack(self, solution: Any) -> None:
        """CVXPY evaluates the objective at the solver's point, which may just miss its domain."""
        with np.errstate(invalid="ignore", divide="ignore"):
            super().unpack(solution)
        if not np.isfinite(self._value):  # type: ignore[has-type]
            self._value = solution.opt_val


def negated(v: Value) -> Value:
    """`−v`, term by term and with no double minus, so that it prints as a person writes it."""
    if isinstance(v, AddExpression):
        return reduce(add, map(negated, v.args))
    return v.args[0] if isinstance(v, NegExpression) else -v


def _unsigned(v: Value) -> Value:
    return v.args[0] if isinstance(v, NegExpression) else v


class Convex:
    """One interpreter serves one problem, so that each parameter is made once."""

    def __init__(self) -> None:
        self.parameters: dict[Constant, cp.Parameter] = {}

    def constant(self, data: Constant | float) -> Value:
        if not isinstance(data, Constant):
            return cp.Constant(data)
        if not data.parameter:
            return cp.Constant(data.value)
        if data not in self.parameters:
            self.parameters[data] = cp.Parameter(
                np.shape(data.value), name=data.name, nonneg=bool(np.all(data.value >= 0))
            )
            # The data are checked already, and CVXPY's check would take longer than the rest.
            self.parameters[data].save_value(np.array(data.value, dtype=float)[()])
        return self.parameters[data]

    def multiply(self, a: Value, b: Value) -> Value:
        return a * b if a.ndim == 0 or b.ndim == 0 else cp.multiply(a, b)

    def divide(self, a: Value, b: Value) -> Value:
        return a / b

    def take(self, v: Value, indices: Indices) -> Value:
        if isinstance(v, NegExpression):
            return -self.take(v.args[0], indices)
        # CVXPY compiles a slice faster than a list of indices.
        consecutive = (np.diff(indices) == 1).all()
        return v[int(indices[0]) : int(indices[-1]) + 1] if consecutive else v[indices]

    def abs(self, v: Value) -> Value:
        return cp.abs(_unsigned(v))

    def pos(self, v: Value) -> Value:
        return cp.pos(v)

    def square(self, v: Value) -> Value:
        return cp.square(_unsigned(v))

    def sum(self, v: Value) -> Value:
        return cp.sum(v)

    def max(self, v: Value) -> Value:
        return cp.max(v)

    def inner(self, a: Value, b: Value) -> Value:
        if isinstance(b, NegExpression):
            return -self.inner(a, b.args[0])
        return a @ b if a.ndim == b.ndim == 1 else cp.sum(self.multiply(a, b))

    def sum_squares(self, v: Value) -> Value:
        return cp.sum_squares(_unsigned(v))

    def norm(self, v: Value, order: float | Fraction) -> Value:
        if order in (1, 2, np.inf):
            return cp.norm(_unsigned(v), float(order))
        near = Fraction(1 / order).limit_denominator(LARGEST_DENOMINATOR)
        if 0 < near < 1 and np.isclose(float(near * order), 1, rtol=2.0**-48, atol=0):
            return cp.pnorm(v, 1 / near)
        return cp.pnorm(v, float(order), approx=False)

    def maximum(self, a: Value, b: Value) -> Value:
        return cp.maximum(a, b)

    def exp(self, v: Value) -> Value:
        return cp.exp(v)

    def softplus(self, v: Value) -> Value:
        return cp.logistic(v)

    def xlogx(self, v: Value) -> Value:
        return -cp.entr(v)

    def huber(self, v: Value, delta: Constant) -> Value:
        return cp.huber(v, delta.value) / 2

    def group_norms(self, v: Value, groups: Partition) -> Value:
        """One atom for all the groups of each size."""
        norms = []
        for size in np.unique(groups.sizes):
            places = groups.starts[groups.sizes == size, None] + np.arange(size)
            entries = self.take(v, groups.order[places.ravel()])
            norms.append(cp.norm(cp.reshape(entries, places.shape[::-1], order="F"), 2, axis=0))
        if len(norms) == 1:
            return norms[0]
        return self.take(cp.hstack(norms), np.argsort(np.argsort(groups.sizes, kind="stable")))

    def root(self, v: Value) -> Value:
        return cp.Constant(np.sqrt(v.value))

    def row_sums(self, v: Value, shape: tuple[int, int]) -> Value:
        return cp.sum(cp.reshape(v, shape, order="F"), axis=1)

    def log_sum_exp(self, v: Value, shape: tuple[int, int]) -> Value:
        return cp.log_sum_exp(cp.reshape(v, shape, order="F"), axis=1)

    def sorted_sum(self, v: Value, sequence: Constant) -> Value:
        if v.size <= FEW_SORTED:
            return cp.dotsort(v, sequence.value)
        falling, carried = _sorted(v)
        return sequence.value @ falling + carried

    def sorted_ratio(self, v: Value, sequence: Constant) -> Value:
        if v.size > FEW_SORTED:
            falling, carried = _sorted(v)
            return cp.max(cp.cumsum(falling) / np.cumsum(sequence.value)) + carried
        sums = [cp.sum_largest(v, count) for count in range(1, v.size)] + [cp.sum(v)]
        return cp.max(cp.hstack(sums) / np.cumsum(sequence.value))

    def sorted_excess(self, v: Value, sequence: Constant, radius: Value) -> Value:
        w = Helper(v.size, v, partial(_nearest_within, sequence, radius), nonneg=True)
        return cp.sum_squares(cp.pos(v - w)) + _subject_to(self.sorted_ratio(w, sequence) <= radius)

    def singular_norm(self, v: Value, shape: tuple[int, int], order: float) -> Value:
        return (cp.normNuc if order == 1 else cp.sigma_max)(cp.reshape(v, shape, order="F"))

    def matvec(self, matrix: Constant, v: Value) -> Value:
        return matrix.value @ v

    def ln(self, v: Value) -> Value:
        return cp.log(v)

    def power(self, v: Value, exponent: Fraction) -> Value:
        near = cp.power(v, float(exponent))
        return near if near.approx_error < ROUNDED else cp.power(v, float(exponent), approx=False)

    def xlog_ratio(self, a: Value, b: Value) -> Value:
        return cp.rel_entr(a, b)

    def geo_mean(self, v: Value, weights: Constant) -> Value:
        matrix = cp.reshape(v, (len(weights.value), -1), order="C")
        near = cp.geo_mean(matrix, weights.value, axis=0)
        if near.approx_error < ROUNDED:
            return near
        return cp.geo_mean(matrix, weights.value, axis=0, approx=False)

    def sum_largest(self, v: Value, count: Constant) -> Value:
        return cp.sum_largest(v, count.value)

    def log_det(self, v: Value, order: int) -> Value:
        return cp.log_det(cp.reshape(v, (order, order), order="F"))

    def lambda_max(self, v: Value, order: int) -> Value:
        return cp.lambda_max(cp.symmetric_wrap(symmetric_part(v, order)))

    def quadratic(self, form: Form, v: Value) -> Value:
        Q = form.data.value
        return cp.quad_form(v, (Q + Q.T) / 2, assume_PSD=True)

    def inverse_quadratic(self, form: Form, v: Value) -> Value:
        if not form.sparse:
            return cp.sum_squares(form.bases[0].T @ v) if form.bases[0].size else cp.Constant(0.0)
        # The inverse of a sparse matrix is dense, so the solver finds Q⁻¹v itself.
        w = Helper(v.size, v, form.solve, _reciprocal(form.data))
        return self.quadratic(form, w) + _subject_to(form.data.value @ w == v)

    def support(self, G: Constant, h: Constant, v: Value) -> Value:
        multipliers = Helper(len(h.value), v, None, _reciprocal(G), nonneg=True)
        return h.value @ multipliers + _subject_to(G.value.T @ multipliers == v)


def _reciprocal(matrix: Constant) -> float:
    return 1 / (float(abs(matrix.value).max()) or 1.0)


def _nearest_within(sequence: Constant, radius: Value, v: Array) -> Array:
    """The point nearest to `v` with `sorted_ratio ≤ radius`."""
    w = np.maximum(v - sorted_prox(v, radius.value * sequence.value), 0.0)
    reach = Floats().sorted_ratio(w, sequence)
    return w * (radius.value / reach) if reach > radius.value else w


def _sorted(v: Value) -> tuple[Value, Value]:
    """Falling entries whose first k sum to at least the k largest of `v`, and the term for that."""
    sorter = network(v.size)
    wires = Helper(sorter.inequalities.shape[1], v, sorter.wires)
    carried = _subject_to(v <= wires[: v.size]) + _subject_to(sorter.inequalities @ wires >= 0)
    return wires[sorter.outputs], carried


def _subject_to(constraint: cp.Constraint) -> Value:
    """A term that carries the constraint on a helper variable into any problem that uses it."""
    return cp.transforms.indicator([constraint])


def constraints(conditions: list[Condition]) -> list[cp.Constraint]:
    """`|v| ≤ b` becomes `v ≤ b` and then `−v ≤ b`, whose multipliers differ by the primal point."""
    built = []
    for condition in conditions:
        left, right = condition.left, condition.right
        built.append(left == right if condition.relation == "==" else left <= right)
        if condition.relation == "abs<=":
            built.append(negated(left) <= right)
    return built
