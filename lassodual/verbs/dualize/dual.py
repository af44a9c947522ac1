"""`dualize`: the dual of a user's problem, and the primal solution from it."""

import pickle
from copy import deepcopy
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual.arithmetic.convex import Convex, Problem, constraints, negated
from lassodual.arithmetic.symbolic.text import Text
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.programs import dual_parts
from lassodual.verbs.dualize.model import Reading
from lassodual.verbs.dualize.multipliers import multipliers, solve_split

# The multipliers' primal point is accepted if it is feasible and optimal to this share: what
# Clarabel's default tolerance of 1e-8 leaves after they have been multiplied by A.
RECOVERY_RTOL = 1e-6
SOLVED = (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)


class _Holding(Convex):
    """Writes the user's own parameter where a constant stands for it."""

    def __init__(self, held: dict[Constant, cp.Expression]) -> None:
        super().__init__()
        self._constants: dict[Constant | float, Any] = dict(held.items())
        self._taken: dict[tuple[int, bytes], Any] = {}

    def take(self, v: Any, indices: Indices) -> Any:
        """A block's formula and its domain share one slice."""
        if (key := (id(v), indices.tobytes())) not in self._taken:
            self._taken[key] = super().take(v, indices)
        return self._taken[key]

    def constant(self, data: Constant | float) -> Any:
        if data not in self._constants:
            self._constants[data] = super().constant(data)
        return self._constants[data]


def _values(parameters: list[cp.Parameter]) -> list[bytes]:
    return [pickle.dumps(parameter.value) for parameter in parameters]


class Dual(Problem):
    """A `cvxpy.Problem` in one variable `p`, with the optimal value of the problem it came from."""

    def _derive(self, primal: cp.Problem, p: cp.Variable | None = None) -> None:
        reading = Reading(primal)
        parts, ops = reading.parts, _Holding(reading.held)
        A = parts.A
        if not np.isfinite(A.data if sp.issparse(A) else A).all():
            design(A)  # It names the entry.
        if p is None or p.size != A.shape[0]:
            p = cp.Variable(A.shape[0], name="p")
        cost, feasible = dual_parts(ops, parts.f, A, parts.g, bool(parts.intercept), p, -p)
        self.__dict__.clear()  # CVXPY caches much on a problem.
        goal = cp.Maximize(negated(cost)) if reading.sign == 1 else cp.Minimize(cost)
        super().__init__(goal, feasible)
        self._primal, self._reading, self._p, self._A = primal, reading, p, A
        self._read_at, self._solved_at = _values(reading.frozen), None

    def solve(self, *args: Any, **keywords: Any) -> Any:
        """As CVXPY's. The dual is derived again first if a parameter that it lacks has changed."""
        if _values(self._reading.frozen) != self._read_at:
            self._derive(self._primal, self._p)
        self._solved_at = _values(self._primal.parameters())  # type: ignore[assignment]
        self._multipliers: dict[int, Any] = {}
        return super().solve(*args, **keywords)

    def _formulas(self) -> Text:
        from lassodual.verbs.derive.problem import dual_formulas

        return dual_formulas(self._primal)

    def __str__(self) -> str:
        """The dual in the problem's own notation, with a multiplier for each constraint."""
        return self._formulas().plain

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return f"$${self._formulas().latex}$$"

    def recover(self) -> dict[cp.Variable, Array]:
        """The primal solution, as a value for each of the user's variables, which stay untouched.

        It comes from the multipliers. Where they do not settle it, the dual is solved once more
        with `q == Aᵀp` as a constraint, whose multiplier it is.
        """
        self._require_solved("primal solution")
        with np.errstate(all="ignore"):
            found = self._from_multipliers()
            if not (found and self._is_optimal(*found)):
                found = solve_split(self._reading.parts, _Holding(self._reading.held))[1:]
        return self._reading.unpack(*found)

    def _require_solved(self, wanted: str) -> None:
        if self.status not in SOLVED:
            state = f"is {self.status}" if self.status else "has not been solved"
            raise InputError(f"The dual {state}, so it gives no {wanted}.")
        if _values(self._primal.parameters()) != self._solved_at:
            raise InputError("A parameter has changed since the dual was solved. Solve it again.")

    def _intercept(self, solved: cp.Problem) -> float:
        return float(solved.constraints[-1].dual_value) if self._reading.parts.intercept else 0.0

    def _from_multipliers(self) -> tuple[Array, float] | None:
        """The gradient, in `q = Aᵀp`, of `g*` plus its constraints times their multipliers."""
        g_star, correlations = self._reading.parts.g.conjugate(), self._A.T @ self._p.value
        q = cp.Variable(len(correlations), value=correlations)
        x = g_star.subgradient(correlations)
        own = constraints(g_star.domain(_Holding(self._reading.held), q))
        for copy, solved in zip(own, self.constraints, strict=False):
            gradient = copy.expr.grad.get(q)
            if gradient is None or solved.dual_value is None:
                return None
            jacobian = gradient if sp.issparse(gradient) else np.reshape(gradient, (q.size, -1))
            x = x + jacobian @ np.ravel(solved.dual_value)
        return (x, self._intercept(self)) if np.isfinite(x).all() else None

    def _is_optimal(self, x: Array, intercept: float) -> bool:
        parts, ops = self._reading.parts, _Holding(self._reading.held)
        value = 0.0
        for function, point in ((parts.f, self._A @ x + intercept), (parts.g, x)):
            at, slack = cp.Constant(point), RECOVERY_RTOL * np.abs(point).max()
            if any(np.max(c.violation()) > slack for c in constraints(function.domain(ops, at))):
                return False
            value += function.formula(ops, at).value
        return bool(abs(self._reading.sign * value - self.value) <= RECOVERY_RTOL * abs(self.value))

    def multiplier(self, constraint: cp.Constraint) -> Any:
        """That constraint's multiplier, with the sign and shape of CVXPY's `dual_value`.

        The first call solves the dual once more, with a multiplier for every constraint.
        """
        if not any(constraint is each for each in self._primal.constraints):
            raise InputError("That is not one of the constraints of the problem that was dualised.")
        self._require_solved("multipliers")
        self._multipliers = self._multipliers or multipliers(self._primal)
        return deepcopy(self._multipliers[constraint.id])


def dualize(problem: cp.Problem) -> Dual:
    """The dual of a CVXPY problem. Under Slater's condition it has the same optimal value.

    Solve it, and `recover()` gives the primal solution. The problem is left as it is.
    """
    dual = Dual.__new__(Dual)
    dual._derive(problem)
    return dual
