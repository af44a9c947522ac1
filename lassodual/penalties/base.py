"""What a penalty is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.functions.norm import Shrinking


@dataclass(frozen=True, eq=False, kw_only=True)
class Penalty(ABC):
    """A norm of the coefficients, which come in blocks of whole columns of `A`.

    `regression` fills in the `shape` of `x`, the sign constraint and a weight for each block.
    Weights of `None` stand for ones.
    """

    shape: tuple[int, ...] = field(default=(), repr=False)
    weights: Constant | None = field(default=None, repr=False)
    positive: bool = field(default=False, repr=False)

    name: ClassVar[str]
    #: What each weight belongs to.
    block: ClassVar[str] = "column of A"
    #: Whether it is a sum over its blocks, and whether it is a sum over single coefficients.
    separable: ClassVar[bool] = True
    entrywise: ClassVar[bool] = False

    def fitted(self, shape: tuple[int, ...], positive: bool) -> Self:
        """For an `x` of this shape, or an `InputError` if it cannot be."""
        return replace(self, shape=shape, positive=positive, weights=None)

    @property
    def count(self) -> int:
        """The number of blocks."""
        return self.shape[0]

    @cached_property
    def blocks(self) -> Partition:
        """The columns of `A` in each block."""
        return Partition(np.arange(self.count), np.ones(self.count, np.intp))

    @cached_property
    def factors(self) -> Array:
        """Each block's weight in floats, ones included."""
        return np.ones(self.count) if self.weights is None else self.weights.value.copy()

    def by_column(self, each: Any) -> Any:
        """One value for each block, as one for each column."""
        return each

    @cached_property
    def norm(self) -> Shrinking:
        """The penalty as a function of `x` stacked by column."""
        return self._norm()

    @abstractmethod
    def _norm(self) -> Shrinking: ...

    def sizes(self, v: Array) -> Array:
        """Each block's dual norm of correlations `v`, before its weight, in floats."""
        return self._lengths(np.maximum(v, 0.0) if self.positive else np.abs(v))

    def _lengths(self, v: Array) -> Array:
        return v if v.ndim == 1 else np.maximum.reduce(np.ascontiguousarray(v.T))

    def dual_norm(self, v: Array) -> float:
        """The least α at which the weighted blocks are within their limits, in floats."""
        weighted = self.factors > 0
        return float(np.max(self.sizes(v)[weighted] / self.factors[weighted], initial=0.0))

    def reaching(self, v: Array, alpha: float) -> Indices:
        """The columns whose blocks may reach their limits, for correlations of sizes up to `v`.

        Where the others have correlations that small, their coefficients are zero.
        """
        limits = alpha * (1.0 if self.weights is None else self.factors)
        return np.flatnonzero(~self.by_column(self.sizes(v) < limits))

    def value(self, x: Array) -> float:
        return float(self.norm.formula(Floats(), x.ravel(order="F")))

    def prox(self, v: Array, step: float) -> Array:
        """The `x` that minimises `½‖x − v‖² + step·penalty(x)`."""
        return self.norm.prox(v.ravel(order="F"), step).reshape(v.shape, order="F")

    def take(self, columns: Indices) -> Self:
        """The penalty of these columns, with every other coefficient held at zero."""
        weights = None if self.weights is None else self.weights.take(columns)
        return replace(self, shape=(len(columns), *self.shape[1:]), weights=weights)

    def with_column(self) -> Self:
        """The penalty of one more column, which is a block of its own with the weight 1."""
        weights = self.weights and Constant(np.append(self.factors, 1.0), "weights")
        return replace(self, shape=(self.shape[0] + 1, *self.shape[1:]), weights=weights)

    @classmethod
    @abstractmethod
    def read(cls, norm: Any, shape: tuple[int, ...]) -> Self | None:
        """This penalty, if that function of an `x` of that shape is exactly it."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that build this penalty again, before `regression` fills it in."""
        return {}


def one_for_each_row(weights: Constant | None, shape: tuple[int, ...]) -> Constant | None:
    """Weights for a matrix's entries, as one for each row, or `ValueError` if they vary."""
    if weights is None or len(shape) == 1:
        return weights
    entries = np.reshape(weights.value if weights.exact is None else weights.exact, shape[::-1])
    if (entries != entries[0]).any():
        raise ValueError
    return weights.take(np.arange(shape[0]))
