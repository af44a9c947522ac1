"""`from_cvxpy`: a user's problem as a model, with the way back to the user's variables."""

from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import Array, scalar, vector
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.verbs.dualize.assembly import Assembly
from lassodual.verbs.dualize.reader import Reader
from lassodual.verbs.dualize.refusals import require_convex
from lassodual.verbs.dualize.splitting import unsplit


class Reading:
    """A problem's `f`, `A` and `g`, and where its variables went."""

    def __init__(self, problem: cp.Problem) -> None:
        require_convex(problem)
        with np.errstate(invalid="ignore"):  # Infinite bounds; NaN is refused in the end.
            reader = Reader(problem)
            terms, self.definitions = unsplit(reader)
            kept = np.zeros(reader.width, dtype=bool)
            for leaf, span in reader.leaves:
                kept[span.start : span.stop] = isinstance(leaf, cp.Variable)
            for span, _ in self.definitions:
                kept[span.start : span.stop] = False
            if not kept.any():
                raise InputError("The problem has no variables.")
            assembly = Assembly(reader, terms, np.flatnonzero(kept))
            self.parts = assembly.lasso() or assembly.general()
        self.sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.width, self.held, self.frozen = reader.width, reader.held, list(reader.frozen.values())
        self.variables = reader.variables

    def unpack(self, x: Array, intercept: float) -> dict[cp.Variable, Array]:
        point = np.zeros(self.width)
        point[self.parts.columns] = x
        if self.parts.intercept:
            column, unit = self.parts.intercept
            point[column] = intercept / unit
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

    def unpack(self, solution: Any, intercept: Any = None) -> dict[cp.Variable, Array]:
        """Each of the problem's variables' values, from a result of `solve` or from its `x`."""
        x = vector(getattr(solution, "x", solution), "x", self.shape[1], "column of A").value
        if intercept is None:
            intercept = getattr(solution, "intercept", None if self.intercept else 0.0)
        if intercept is None:
            raise InputError("This model has an intercept. Pass it too, or the whole solution.")
        return self._reading.unpack(x, scalar(intercept, "intercept").value)


def from_cvxpy(problem: cp.Problem) -> ProblemModel:
    """The problem as `minimise f(Ax) + g(x)`, at its parameters' present values.

    A `Maximize` objective is negated. The problem is left as it is.
    """
    reading = Reading(problem)
    parts = reading.parts
    model = ProblemModel(parts.f, parts.A, parts.g, parts.intercept is not None)
    vars(model)["_reading"] = reading
    return model
