"""Sums of powers. The conjugate of order p has order q, with 1/p + 1/q = 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.log import above_zero


@dataclass(frozen=True, eq=False)
class Power(Function):
    """`Σ |v_i|^p/p` for an order `p > 1`. For `p < 1` it is `−Σ v_i^p/p` where `v ≥ 0`.

    If `reflected`, it is that function of `−v`.
    """

    order: Any
    reflected: bool = False

    def __post_init__(self) -> None:
        self._set(order=scalar(self.order, "order").fractions())
        if self.order in (0, 1):
            raise InputError("order must not be 0 or 1. Use NegativeLog() or L1() for those.")

    def _signed(self, v: Value) -> Value:
        return -v if self.reflected else v

    def formula(self, ops: Algebra, v: Value) -> Value:
        total = ops.sum(ops.power(ops.abs(v) if self.order > 1 else self._signed(v), self.order))
        total = ops.divide(total, ops.constant(scalar(abs(self.order), "factor")))
        return -total if 0 < self.order < 1 else total

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [] if self.order > 1 else [Condition(ops.constant(0.0), "<=", self._signed(v))]

    def conjugate(self) -> Function:
        return Power(self.order / (self.order - 1), self.order < 1 and not self.reflected)

    def subgradient(self, v: Array) -> Array:
        signs = np.sign(v) if self.order > 1 else self._signed(-1.0)
        with np.errstate(divide="ignore"):
            return np.asarray(signs * np.abs(v) ** float(self.order - 1))

    def clip(self, v: Array) -> Array:
        return v if self.order > 1 else np.asarray(self._signed(above_zero(v)))
