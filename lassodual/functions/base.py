"""What a function is."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, Constant
from lassodual.algebra.floats import Floats, violation
from lassodual.algebra.primitives import Algebra, Condition, Value

# A point computed in floats may leave a domain by this share of its size and still count as
# inside when a function is called. Certificates have no such slack.
DOMAIN_SLACK = 1e-12


class Function(ABC):
    """A closed convex function of a vector: `formula` where `domain` holds, and +∞ elsewhere."""

    @abstractmethod
    def formula(self, ops: Algebra, v: Value) -> Value:
        """The value at `v`, written over the primitives of `ops`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return []

    @abstractmethod
    def conjugate(self) -> "Function":
        """`f*(u) = sup ⟨u, v⟩ − f(v)`."""

    @abstractmethod
    def subgradient(self, v: Array) -> Array:
        """One element of `∂f(v)`."""

    def scaled_conjugate(self, factor: Constant) -> "Function | None":
        """The conjugate of `factor·f`, where it has a simpler form than `factor·f*(u/factor)`."""
        return None

    @property
    def size(self) -> int | None:
        """The length of the argument, where the function's data fix it."""
        return None

    def __call__(self, v: Any) -> float:
        point = np.atleast_1d(np.asarray(v, dtype=float))
        slack = DOMAIN_SLACK * np.abs(point).max()
        if any(violation(condition) > slack for condition in self.domain(Floats(), point)):
            return np.inf
        return float(self.formula(Floats(), point))

    def _set(self, **fields: Any) -> None:
        """Store checked fields, from the `__post_init__` of a frozen dataclass."""
        vars(self).update(fields)
