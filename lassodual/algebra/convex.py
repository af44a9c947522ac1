"""Read a formula as CVXPY expressions."""

import cvxpy as cp
import numpy as np

from lassodual.algebra.data import Constant, Indices
from lassodual.algebra.primitives import Condition, Value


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
                np.shape(data.value),
                name=data.name,
                value=data.value,
                nonneg=bool(np.all(data.value >= 0)),
            )
        return self.parameters[data]

    def multiply(self, a: Value, b: Value) -> Value:
        return a * b if a.is_scalar() or b.is_scalar() else cp.multiply(a, b)

    def divide(self, a: Value, b: Value) -> Value:
        return a / b

    def take(self, v: Value, indices: Indices) -> Value:
        return v[indices]

    def abs(self, v: Value) -> Value:
        return cp.abs(v)

    def pos(self, v: Value) -> Value:
        return cp.pos(v)

    def square(self, v: Value) -> Value:
        return cp.square(v)

    def sum(self, v: Value) -> Value:
        return cp.sum(v)

    def max(self, v: Value) -> Value:
        return cp.max(v)

    def inner(self, a: Value, b: Value) -> Value:
        return a @ b if a.ndim == b.ndim == 1 else cp.sum(self.multiply(a, b))

    def sum_squares(self, v: Value) -> Value:
        return cp.sum_squares(v)

    def norm(self, v: Value, order: float) -> Value:
        return cp.norm(v, order)


def constraints(conditions: list[Condition]) -> list[cp.Constraint]:
    """`|v| ≤ b` becomes `v ≤ b` and then `−v ≤ b`, whose multipliers differ by the primal point."""
    built = []
    for condition in conditions:
        left, right = condition.left, condition.right
        built.append(left == right if condition.relation == "==" else left <= right)
        if condition.relation == "abs<=":
            built.append(-left <= right)
    return built
