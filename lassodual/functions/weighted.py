"""What the functions with one weight for each entry share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import vector
from lassodual.functions.base import Function


@dataclass(frozen=True, eq=False)
class Weighted(Function):
    """Weights are zero or more. `None` stands for ones."""

    weights: Any = None

    def __post_init__(self) -> None:
        if self.weights is not None:
            self._set(weights=vector(self.weights, "weights", nonnegative=True))

    @property
    def size(self) -> int | None:
        return None if self.weights is None else len(self.weights.value)

    @property
    def factors(self) -> Any:
        """The weights as floats."""
        return 1.0 if self.weights is None else self.weights.value

    @property
    def reciprocals(self) -> Any:
        """`1/w` as floats, with zero where the weight is zero."""
        return np.divide(1.0, np.where(self.factors > 0, self.factors, np.inf))

    def weigh(self, ops: Algebra, v: Value) -> Value:
        """`w∘v`."""
        return v if self.weights is None else ops.multiply(ops.constant(self.weights), v)

    def unweigh(self, ops: Algebra, v: Value) -> Value:
        """`v/w`, on the entries whose weight is not zero."""
        if self.weights is None:
            return v
        if self.weights.value.all():
            return ops.divide(v, ops.constant(self.weights))
        kept = np.flatnonzero(self.weights.value)
        if not kept.size:
            return ops.constant(0.0)
        return ops.divide(ops.take(v, kept), ops.take(ops.constant(self.weights), kept))

    def unweighted_vanish(self, ops: Algebra, v: Value, one_sided: bool = False) -> list[Condition]:
        """`v_i = 0`, or `v_i ≤ 0`, where the weight is zero: what dividing by it leaves."""
        if self.weights is None or self.weights.value.all():
            return []
        entries = ops.take(v, np.flatnonzero(self.weights.value == 0))
        return [Condition(entries, "<=" if one_sided else "==", ops.constant(0.0))]
