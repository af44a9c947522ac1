"""Read a CVXPY problem as a cone program with exactly the same optimum.

Most atoms take CVXPY's own reduction, which only rearranges their arguments. Those for which it
would factor a matrix or round an exponent are written here. The proofs trust this reading.
"""

from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq

from lassodual.certify.cone_program import ConeProgram
from lassodual.certify.cones import Cone, Exponential, Power, Semidefinite
from lassodual.certify.rational import RationalMap, rational
from lassodual.data.inputs import Indices
from lassodual.errors import InputError
from lassodual.verbs.dualize import reduction
from lassodual.verbs.dualize.expressions import labels, name, numbering, present_value, spread
from lassodual.verbs.verify.problem_affine import AffineReader, constant, ones, total
from lassodual.verbs.verify.problem_constants import exponent

# The atoms that CVXPY reduces with no arithmetic on the user's numbers.
EXACT = {
    *("abs", "max", "min", "maximum", "minimum", "norm1", "norm_inf", "cummax", "cumsum"),
    *("sum_largest", "dotsort", "exp", "log", "log1p", "logistic", "log_sum_exp", "xexp"),
    *("entr", "rel_entr", "kl_div", "lambda_max", "lambda_sum_largest", "sigma_max", "normNuc"),
    *("log_det", "tr_inv", "MatrixFrac", "indicator", "PartialProblem", "HuberPerspectiveAtom"),
    "von_neumann_entr",
}
HALF = fmpq(1, 2)


class ConeReader(AffineReader):
    def __init__(self, problem: cp.Problem) -> None:
        super().__init__()
        self._width, self._size = 1, 1
        self._rows: list[RationalMap] = []
        self._cones: list[Cone] = []
        self._signs = [np.arange(0)]
        self.sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.variables = RationalMap.stacked([self.read(each) for each in problem.variables()])
        """The user's variables, each flattened by column."""
        self.constraints = [self._constrain(each) for each in problem.constraints]
        """For each constraint, the row of the program that each entry of its arguments went to,
        and the factor that turns that row's multiplier into the entry's."""
        objective = self.read(problem.objective.expr)
        rows = RationalMap.stacked([objective if self.sign > 0 else -objective, *self._rows])
        if (signs := np.concatenate(self._signs)).size:
            self._cones.append(Power(signs[:, None], np.full((len(signs), 1), fmpq(1))))
        self.program = ConeProgram(rows, self._width, tuple(self._cones))

    def _new(self, count: int) -> RationalMap:
        self._width += count
        return RationalMap.of_columns(np.arange(self._width - count, self._width))

    def _add(self, form: RationalMap) -> Indices:
        """Add rows, which must be zero unless a cone takes them."""
        self._rows.append(form)
        self._size += form.size
        return np.arange(self._size - form.size, self._size)

    def named(self, form: RationalMap) -> RationalMap:
        new = self._new(form.size)
        self._add(total([form, -new]))
        return new

    def _power(
        self, heads: list[RationalMap], weights: Any, tail: RationalMap, Q: Any = None
    ) -> None:
        """A cone for each row of the heads. The tails of the cones follow one another."""
        count = heads[0].size
        rows = np.column_stack([*map(self._add, heads), self._add(tail).reshape(count, -1)])
        self._cones.append(Power(rows, np.tile(np.array(weights), (count, 1)), Q))

    def _constrain(self, constraint: cp.Constraint) -> tuple[Indices, Any]:
        if type(constraint) in reduction.LINEAR:
            return self._linear(constraint)
        if (cones := reduction.layout(constraint)) is None:
            self.rounded.append(type(constraint).__name__)
            for each in reduction.quadrature(constraint):
                self._constrain(each)
            return np.arange(0), 1.0
        form = RationalMap.stacked(list(map(self.read, constraint.args)))
        rows: Indices
        index, went, factors = cones.index, np.zeros(form.size, np.intp), np.ones(form.size)
        if cones.kind == "semidefinite":
            i, j = np.triu_indices(index.shape[1])
            ins = np.append(index[:, i, j], index[:, j, i])
            count = len(ins) // 2
            form = form.combined(count, np.arange(len(ins)) % count, ins, np.full(len(ins), HALF))
            rows = went[index[:, i, j]] = went[index[:, j, i]] = self._add(form).reshape(-1, len(i))
            factors[index[:, i[i != j], j[i != j]]] = factors[index[:, j[i != j], i[i != j]]] = 0.5
            self._cones.append(Semidefinite(rows, index.shape[1]))
            return went, factors
        factors[index[:, 0]] = 2 if cones.kind == "rotated" else 1
        ins = index.ravel()
        form = form.combined(len(ins), np.arange(len(ins)), ins, rational(factors[ins]))
        rows = went[index] = self._add(form).reshape(index.shape)
        if cones.kind == "exponential":
            self._cones.append(Exponential(rows))
            return went, factors
        weights = rational(cones.weights)
        if isinstance(constraint, cp.PowCone3D):
            weights[:, 1] = 1 - weights[:, 0]
        if ((sums := weights.sum(axis=1, keepdims=True)) != 1).any():
            self.rounded.append("the exponents of a PowConeND, whose sum is not exactly 1")
        self._cones.append(Power(rows, weights / sums))
        return went, factors

    def _linear(self, constraint: cp.Constraint) -> tuple[Indices, Any]:
        sign, shape = reduction.LINEAR[type(constraint)], constraint.shape
        sides, needed = [], np.ones(constraint.size, dtype=bool)
        for arg, never in zip(constraint.args, (-np.inf, np.inf), strict=False):
            value = present_value(arg) if sign > 0 and not arg.args and arg.is_constant() else None
            if isinstance(value, np.ndarray) and (loose := value == never).any():
                # A bound of infinity binds nothing.
                needed &= ~loose.ravel(order="F")[spread(arg, shape)]
                sides.append(constant(np.where(loose, 0.0, value)).take(spread(arg, shape)))
            else:
                sides.append(self.read(arg, shape))
        form = total([-sides[0], *sides[1:]])
        went = np.zeros(constraint.size, np.intp)
        went[needed] = rows = self._add((-form if sign < 0 else form).take(np.flatnonzero(needed)))
        if sign:
            self._signs.append(rows)
        return went, 1.0

    def leaf(self, expression: cp.Expression) -> RationalMap:
        if isinstance(expression, cp.Variable):
            return self._variable(expression)
        match kind := name(expression):
            case "power":
                return self._of_power(expression)
            case "pnorm" if expression.original_p != 2:
                return self._of_pnorm(expression)
            case "geo_mean":
                return self._of_mean(expression)
            case "quad_form":
                return self._of_form(expression)
            case "quad_over_lin":
                u, t = self.read(expression.args[0]), self._new(expression.size)
                heads = [t, self.read(expression.args[1], expression.shape or (1,))]
                self._power(
                    heads, [HALF, HALF], u.take(np.argsort(labels(expression), stable=True))
                )
                return t
            case "huber":
                inner = cp.Variable(expression.shape)
                rest = self._stand_in(expression.args[0]) - inner
                return self.read(cp.square(inner) + 2 * expression.M * cp.abs(rest))
        if kind not in EXACT | {"pnorm"} or getattr(expression, "quad_approx", None):
            self.rounded.append(kind)
        args = [
            arg if new is arg else self._stand_in(arg)
            for arg, new in zip(expression.args, reduction.stand_ins(expression), strict=True)
        ]
        value, constraints = reduction.reduced(expression, args)
        for constraint in constraints:
            self._constrain(constraint)
        return self.read(value)

    def _stand_in(self, expression: cp.Expression) -> cp.Variable:
        """A variable that reads as the expression does."""
        variable = cp.Variable(expression.shape)
        self._seen[-variable.id] = variable, self.read(expression)
        return variable

    def _variable(self, variable: cp.Variable) -> RationalMap:
        places = reduction.places(variable)
        own = np.unique(places[places >= 0])
        form = self._new(len(own)).take(np.where(places < 0, -1, np.searchsorted(own, places)))
        self._seen[-variable.id] = variable, form
        for constraint in variable.domain:
            self._constrain(constraint)
        return form

    def _of_power(self, atom: cp.Expression) -> RationalMap:
        x, p, one = self.read(atom.args[0]), exponent(atom._p_orig), ones(atom.size)
        if p in (0, 1):
            return x if p else one
        t = self._new(atom.size)
        if p > 1:
            self._power([t, one], [1 / p, 1 - 1 / p], x)
            if not reduction.takes_any_sign(atom):
                self._signs.append(self._add(x))
        elif p > 0:
            self._power([x, one], [p, 1 - p], t)
        else:
            self._power([x, t], [p / (p - 1), 1 / (1 - p)], one)
        return t

    def _of_pnorm(self, atom: cp.Expression) -> RationalMap:
        """`t` is the sum of the shares `r_i = |x_i|^p/t^(p − 1)`."""
        x, p = self.read(atom.args[0]), exponent(atom.original_p)
        r = self._new(x.size)
        norm = self.named(r.combined(atom.size, labels(atom), np.arange(x.size)))
        t = norm.take(labels(atom))
        if p > 1:
            self._power([r, t], [1 / p, 1 - 1 / p], x)
        elif p > 0:
            self._power([x, t], [p, 1 - p], r)
        else:
            self._power([x, r], [p / (p - 1), 1 / (1 - p)], t)
        return norm

    def _of_mean(self, atom: cp.Expression) -> RationalMap:
        weights = np.array([exponent(each) for each in atom.p])
        x, t = self.read(atom._aligned_arg()), self._new(atom.size)
        heads = [x.take(line) for line in numbering((len(weights), atom.size))]
        self._power(heads, weights / weights.sum(), t)
        return t

    def _of_form(self, atom: cp.Expression) -> RationalMap:
        u, matrix, t = self.read(atom.args[0]), self.read(atom.args[1]), self._new(1)
        if not atom.args[1].is_constant():
            raise InputError("The matrix of quad_form must be constant.")
        j, i = np.divmod(matrix.rows, u.size)
        values = np.tile(matrix.values * (HALF if atom.is_atom_convex() else -HALF), 2)
        Q = RationalMap.of(u.size, np.append(i, j), np.append(j, i), values)
        self._power([t, ones(1)], [HALF, HALF], u, Q)
        return t if atom.is_atom_convex() else -t
