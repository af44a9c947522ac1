"""`from_cvxpy`: a user's problem as a model, with the way back to the user's variables."""

from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual.data.inputs import Array, require_finite, scalar, vector
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.verbs.dualize.assembly import Assembly
from lassodual.verbs.dualize.expressions import present_value
from lassodual.verbs.dualize.reader import Reader
from lassodual.verbs.dualize.refusals import require_convex
from lassodual.verbs.dualize.regression import lasso, regression
from lassodual.verbs.dualize.splitting import unsplit

# A variable that an equality defines may miss it by this share of the largest value.
DEFINITION_RTOL = 1e-6


def _value_of(variable: cp.Variable, values: Mapping[cp.Variable, Any]) -> Array:
    if (given := values.get(variable)) is None:
        raise InputError(f"The variable {variable.name()} has no value.")
    value = present_value(given)
    value = value.toarray() if sp.issparse(value) else value
    if value.shape != variable.shape:
        raise InputError(
            f"The variable {variable.name()} has shape {variable.shape}, but its value has shape "
            f"{value.shape}."
        )
    require_finite(np.atleast_1d(value), variable.name())
    return np.asarray(value)


class Reading:
    """A problem's `f`, `A` and `g`, and where its variables went.

    Only a solver gains from `any_regression`, and it takes longer to find than a Lasso.
    """

    def __init__(self, problem: cp.Problem, any_regression: bool = False) -> None:
        require_convex(problem)
        with np.errstate(invalid="ignore"):  # Infinite bounds; NaN is refused in the end.
            reader = Reader(problem)
            terms, self.definitions = unsplit(reader)
            kept = np.zeros(reader.width, dtype=bool)
            kept[reader.unknowns()] = True
            for span, _ in self.definitions:
                kept[span.start : span.stop] = False
            assembly = Assembly(reader, terms, np.flatnonzero(kept))
            found = lasso(assembly) or (regression(assembly) if any_regression else None)
            self.parts = found or assembly.general()
        self.sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.width, self.held, self.frozen = reader.width, reader.held, list(reader.frozen.values())
        self.variables, self.lifts = reader.variables, list(reader.lifts.values())

    def pack(self, values: Mapping[cp.Variable, Any]) -> tuple[Array, Any]:
        point, constants = np.full(self.width, np.nan), {}
        for variable, span in self.variables:
            constants[id(variable)] = cp.Constant(value := _value_of(variable, values))
            point[span.start : span.stop] = value.ravel(order="F")
        for atom, start in self.lifts:
            if all(id(variable) in constants for variable in atom.variables()):
                point[start : start + atom.size] = np.ravel(atom.tree_copy(constants).value, "F")
        if np.isnan(point[self.parts.columns]).any():
            raise InputError(
                "The model has helper entries that these values do not settle: they come from "
                "CVXPY's reduction of an atom to cones, or the values are outside an atom's domain."
            )
        for variable, span in self.variables:
            for defined, definition in self.definitions:
                own = point[span.start : span.stop]
                miss = np.abs(own - definition.at(point)).max() if defined == span else 0.0
                if miss > DEFINITION_RTOL * np.abs(point[np.isfinite(point)]).max():
                    raise InputError(
                        f"The value of {variable.name()} misses the equality that defines it "
                        f"by {miss:.3g}."
                    )
        x, tasks = point[self.parts.columns], self.parts.tasks
        b = self.parts.intercept and point[self.parts.intercept.columns] * self.parts.intercept.unit
        if tasks:
            return x.reshape(-1, tasks, order="F"), b
        return x, None if b is None else float(b[0])

    def unpack(self, x: Array, intercept: Any) -> dict[cp.Variable, Array]:
        point = np.zeros(self.width)
        point[self.parts.columns] = x
        if self.parts.intercept:
            point[self.parts.intercept.columns] = intercept / self.parts.intercept.unit
        for span, definition in reversed(self.definitions):
            point[span.start : span.stop] = definition.at(point)
        return {
            variable: point[span.start : span.stop].reshape(variable.shape, order="F")
            for variable, span in self.variables
        }


class ProblemModel(Model):
    """A model that was read from a CVXPY problem, whose optimal value is `sign` times its own."""

    _reading: Reading

    @property
    def sign(self) -> int:
        """1 for `Minimize` and −1 for `Maximize`."""
        return self._reading.sign

    def pack(self, values: Mapping[cp.Variable, Any] | None = None) -> tuple[Array, Any]:
        """`x`, and the intercept or `None`, from the variables' `values`: by default their own."""
        own = {variable: variable.value for variable, _ in self._reading.variables}
        return self._reading.pack(own if values is None else values)

    def unpack(self, solution: Any, intercept: Any = None) -> dict[cp.Variable, Array]:
        """Each of the problem's variables' values, from a result of `solve` or from its `x`."""
        x = self.coefficients(getattr(solution, "x", solution)).value.ravel(order="F")
        if intercept is None:
            intercept = getattr(solution, "intercept", None if self.intercept else 0.0)
        if intercept is None:
            raise InputError("This model has an intercept. Pass it too, or the whole solution.")
        if self.tasks and self.intercept:
            return self._reading.unpack(x, vector(intercept, "intercept", self.tasks, "task").value)
        return self._reading.unpack(
            x, scalar(intercept, "intercept").value if self.intercept else 0
        )


def from_cvxpy(problem: cp.Problem) -> ProblemModel:
    """The problem as `minimise f(Ax) + g(x)`, at its parameters' present values.

    A `Maximize` objective is negated. The problem is left as it is.
    """
    reading = Reading(problem, any_regression=True)
    parts = reading.parts
    model = ProblemModel(parts.f, parts.A, parts.g, parts.intercept is not None, tasks=parts.tasks)
    vars(model)["_reading"] = reading
    return model
