"""The sorted ℓ1 penalty of SLOPE."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.data.inputs import Array, Indices
from lassodual.errors import InputError
from lassodual.functions.sorted_l1 import SortedL1, falling
from lassodual.penalties.base import Penalty


@dataclass(frozen=True, eq=False)
class Slope(Penalty):
    """`Σ λ_j·|x|_(j)`, with both sorted downward. `sequence` has an entry for each coefficient."""

    sequence: Any
    name: ClassVar = "slope"
    separable: ClassVar = False

    def __post_init__(self) -> None:
        vars(self).update(sequence=falling(self.sequence))

    def fitted(self, shape: tuple[int, ...], positive: bool) -> Self:
        if (given := len(self.sequence.value)) != math.prod(shape):
            raise InputError(
                f"The shapes do not match: sequence must have {math.prod(shape)} entries, one for "
                f"each coefficient, but has {given}."
            )
        return super().fitted(shape, positive)

    def _norm(self) -> SortedL1:
        return SortedL1(self.sequence, self.positive)

    def dual_norm(self, v: Array) -> float:
        return float(self.norm.dual().formula(Floats(), v.ravel(order="F")))

    def reaching(self, v: Array, alpha: float) -> Indices:
        """The smallest is zero if it is under the last limit. The rest are then a shorter SLOPE."""
        sizes, tasks = self.sizes(v), math.prod(self.shape[1:])
        limits = alpha * self.sequence.value[tasks - 1 :: tasks]
        candidates = np.flatnonzero(~(sizes < limits[-1]))
        order = candidates[np.argsort(sizes[candidates])[::-1]]
        reached = np.flatnonzero(~(sizes[order] < limits[: len(order)]))
        return np.sort(order[: reached.max(initial=-1) + 1])

    def take(self, columns: Indices) -> Self:
        shape = (len(columns), *self.shape[1:])
        return replace(self, sequence=self.sequence.take(np.arange(math.prod(shape))), shape=shape)

    def with_column(self) -> Self:
        wider = super().with_column()
        places = np.arange(math.prod(wider.shape)).clip(max=math.prod(self.shape) - 1)
        return replace(wider, sequence=self.sequence.take(places))

    @classmethod
    def read(cls, norm: Any, shape: tuple[int, ...]) -> Self | None:
        if type(norm) is not SortedL1:
            return None
        return cls(norm.sequence, shape=shape, positive=norm.positive)

    @property
    def parameters(self) -> dict[str, Any]:
        exact = self.sequence.exact
        return {"sequence": (self.sequence.value if exact is None else exact).tolist()}
