"""A box, and its support function."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant, Indices, constant
from lassodual.errors import InputError
from lassodual.functions.base import Function, Indicator
from lassodual.functions.clipping import rounded


@dataclass(frozen=True, eq=False)
class _Side:
    """One side of a box. Where it is `open`, the bound is infinite and `bound` holds a filler."""

    bound: Constant
    open: Any

    @cached_property
    def closed(self) -> Indices | None:
        """The entries that are bounded, or `None` for all."""
        return np.flatnonzero(~self.open) if self.open.any() else None

    def __repr__(self) -> str:
        return "open" if np.all(self.open) else repr(self.bound)


def _entries(side: Any) -> Any:
    """Floats if they hold the entries exactly. Otherwise the entries, for `constant` to judge."""
    entries = np.asarray(side, dtype=object)
    with suppress(TypeError, ValueError, OverflowError):
        if np.all((values := entries.astype(float)) == entries):
            return values
    return entries


def _sides(lower: Any, upper: Any) -> tuple[_Side, _Side]:
    """An open side is filled with the other one, or with 0, which suits the support function."""
    low, high = (
        _entries(-np.inf if lower is None else lower),
        _entries(np.inf if upper is None else upper),
    )
    if max(low.ndim, high.ndim) > 1 or (low.ndim and high.ndim and low.shape != high.shape):
        raise InputError(
            "lower and upper must be numbers or vectors of one length, but have shapes "
            f"{low.shape} and {high.shape}."
        )
    no_low, no_high = np.broadcast_arrays(low == -np.inf, high == np.inf)
    low, high = np.where(no_low, 0, low), np.where(no_high, 0, high)
    low, high = np.where(no_low, high, low), np.where(no_high, low, high)
    below, above = constant(low, "lower"), constant(high, "upper")
    if np.any(low > high):
        raise InputError("The box is empty: lower must not be above upper in any entry.")
    return _Side(below, no_low), _Side(above, no_high)


def _where(ops: Algebra, v: Value, chosen: Any) -> Value:
    return v if np.all(chosen) else ops.take(v, np.flatnonzero(chosen))


@dataclass(frozen=True, eq=False)
class _Bounded(Function):
    """`lower` and `upper` are numbers or vectors, and may be infinite or `None`."""

    lower: Any = None
    upper: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.lower, _Side):
            lower, upper = _sides(self.lower, self.upper)
            self._set(lower=lower, upper=upper)

    @property
    def size(self) -> int | None:
        return len(self.lower.open) if np.ndim(self.lower.open) else None


class Box(_Bounded, Indicator):
    """0 where `lower ≤ v ≤ upper`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        conditions = []
        for side, order in ((self.lower, 1), (self.upper, -1)):
            if side.closed is None or side.closed.size:
                pair = [ops.constant(side.bound), v]
                pair = (
                    pair if side.closed is None else [ops.take(each, side.closed) for each in pair]
                )
                left, right = pair[::order]
                conditions.append(Condition(left, "<=", right))
        return conditions

    def conjugate(self) -> Function:
        return BoxSupport(self.lower, self.upper)

    def clip(self, v: Array) -> Array:
        lower = np.where(self.lower.open, -np.inf, rounded(self.lower.bound, np.inf))
        upper = np.where(self.upper.open, np.inf, rounded(self.upper.bound, -np.inf))
        return np.clip(v, lower, upper)


class BoxSupport(_Bounded):
    """`Σ max(lower_i·v_i, upper_i·v_i)`, which is +∞ if `v` points to an open side."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        ends = (ops.multiply(ops.constant(side.bound), v) for side in (self.lower, self.upper))
        return ops.sum(ops.maximum(*ends))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        low, high, zero = self.lower.open, self.upper.open, ops.constant(0.0)
        conditions = []
        if (chosen := low & ~high).any():
            conditions.append(Condition(zero, "<=", _where(ops, v, chosen)))
        if (chosen := high & ~low).any():
            conditions.append(Condition(_where(ops, v, chosen), "<=", zero))
        if (chosen := low & high).any():
            conditions.append(Condition(_where(ops, v, chosen), "==", zero))
        return conditions

    def conjugate(self) -> Function:
        return Box(self.lower, self.upper)

    def subgradient(self, v: Array) -> Array:
        return np.where(v > 0, self.upper.bound.value, self.lower.bound.value)

    def clip(self, v: Array) -> Array:
        return np.where((self.lower.open & (v < 0)) | (self.upper.open & (v > 0)), 0.0, v)
