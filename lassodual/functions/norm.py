"""Norms and their balls, which are each other's conjugates."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant, scalar
from lassodual.errors import InputError
from lassodual.functions.base import Function, Indicator, require
from lassodual.functions.clipping import shrinkage
from lassodual.functions.rules.scale import Scale

UNIT = Constant(1.0)


class Norm(Function):
    """A norm. Its subgradient at `v` is a vector that attains it over the dual unit ball."""

    @abstractmethod
    def dual(self) -> "Norm":
        """`‖u‖_* = max{⟨u, v⟩ : ‖v‖ ≤ 1}`."""

    def attaining(self, u: Any) -> Array:
        """A `v` with `‖v‖ ≤ 1` and `⟨u, v⟩ = ‖u‖_*`."""
        return self.dual().subgradient(u)

    def clip_within(self, v: Array, radius: Constant) -> Array:
        """A point near `v` for which `within` holds."""
        v = self.clip(v)
        return v * shrinkage(self.formula(Floats(), v), radius.value, len(v))

    def within(self, ops: Algebra, v: Value, radius: Value) -> list[Condition]:
        """The conditions for `‖v‖ ≤ radius`."""
        return [*self.domain(ops, v), Condition(self.formula(ops, v), "<=", radius)]

    def conjugate(self) -> Function:
        return Ball(self.dual())

    def scaled_conjugate(self, factor: Constant) -> Function:
        return Ball(self.dual(), factor)

    def __pow__(self, power: Any) -> Function:
        from lassodual.functions.squared import Squared

        if power not in (1, 2):
            raise InputError(f"A norm's power must be 1 or 2, but is {power!r}.")
        return self if power == 1 else Scale(2, Squared(self))


class Shrinking(Norm):
    """A norm whose proximal step is known, so that it can take a ridge term."""

    @abstractmethod
    def prox(self, v: Array, step: float) -> Array:
        """The `x` that minimises `½‖x − v‖² + step·‖x‖`."""

    @abstractmethod
    def squared_excess(self, ops: Algebra, v: Value, radius: Value) -> Value:
        """The squared distance from `v` to the dual ball of this radius: `‖prox(v, radius)‖²`."""


@dataclass(frozen=True, eq=False)
class Ball(Indicator):
    """0 where `‖v‖ ≤ radius`, and +∞ elsewhere."""

    norm: Norm
    radius: Any = UNIT

    def __post_init__(self) -> None:
        require(self.norm, Norm, "norm")
        self._set(radius=scalar(self.radius, "radius", nonnegative=True))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return self.norm.within(ops, v, ops.constant(self.radius))

    def conjugate(self) -> Function:
        return self.norm.dual() if self.radius is UNIT else Scale(self.radius, self.norm.dual())

    def clip(self, v: Array) -> Array:
        return self.norm.clip_within(v, self.radius)

    @property
    def size(self) -> int | None:
        return self.norm.size
