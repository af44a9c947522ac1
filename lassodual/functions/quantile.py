"""The quantile loss, which is the support function of a box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function, Indicator
from lassodual.functions.box import Box


@dataclass(frozen=True, eq=False)
class _AtLevel(Function):
    tau: Any = 0.5

    def __post_init__(self) -> None:
        self._set(tau=scalar(self.tau, "tau"))
        if not 0 <= self.tau.fractions() <= 1:
            raise InputError(f"tau must lie between 0 and 1, but is {self.tau.value:g}.")

    def _slopes(self, ops: Algebra) -> tuple[Value, Value]:
        tau = ops.constant(self.tau)
        return tau - ops.constant(1.0), tau


class Quantile(_AtLevel):
    """`Σ max((τ − 1)·v_i, τ·v_i)`, which fits the τ-quantile where `v` is data minus fit."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.sum(ops.maximum(*(ops.multiply(slope, v) for slope in self._slopes(ops))))

    def conjugate(self) -> Function:
        return QuantileConjugate(self.tau)

    def subgradient(self, v: Array) -> Array:
        return self.conjugate().clip(np.sign(v))


class QuantileConjugate(_AtLevel, Indicator):
    """0 where `τ − 1 ≤ v ≤ τ`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        lower, upper = self._slopes(ops)
        return [Condition(lower, "<=", v), Condition(v, "<=", upper)]

    def conjugate(self) -> Function:
        return Quantile(self.tau)

    def clip(self, v: Array) -> Array:
        return Box(self.tau.fractions() - 1, self.tau.fractions()).clip(v)
