"""The penalty of the group Lasso."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.structures import Partition, partition
from lassodual.data.inputs import Array, Indices
from lassodual.errors import InputError
from lassodual.functions.group import GroupNorm
from lassodual.penalties.base import Penalty


def whole_rows(blocks: Partition, shape: tuple[int, ...]) -> Partition:
    """Blocks of rows of a matrix, as blocks of its entries stacked by column."""
    if len(shape) == 1:
        return blocks
    entries = blocks.order[:, None] + shape[0] * np.arange(shape[1])
    return Partition(entries.ravel(), blocks.sizes * shape[1])


def row_lengths(v: Array) -> Array:
    """For entries that are not negative. Squares could leave the range of floats."""
    if v.ndim == 1:
        return v
    squares = (v * v) @ np.ones(v.shape[1])
    safe = squares.size and squares.min() > 2.0**-800 and squares.max() < math.inf
    return np.asarray(np.sqrt(squares) if safe else np.hypot.reduce(v, axis=1))


@dataclass(frozen=True, eq=False)
class Group(Penalty):
    """`Σ w_g·‖x_g‖₂`. `groups` holds sizes, as in `[2, 1]`, or indices, as in `[[0, 2], [1]]`."""

    groups: Any
    name: ClassVar = "group"
    block: ClassVar = "group"

    def __post_init__(self) -> None:
        vars(self).update(groups=partition(self.groups, "groups"))

    def fitted(self, shape: tuple[int, ...], positive: bool) -> Self:
        if (covered := len(self.groups.order)) != shape[0]:
            fault = "miss" if covered < shape[0] else "hold a"
            raise InputError(
                f"groups must cover each of the {shape[0]} columns of A once, but cover {covered}: "
                f"they {fault} column {min(covered, shape[0])}."
            )
        return super().fitted(shape, positive)

    @property
    def count(self) -> int:
        return len(self.groups.sizes)

    @cached_property
    def blocks(self) -> Partition:
        return self.groups

    def by_column(self, each: Any) -> Any:
        return each[self.groups.labels]

    def _norm(self) -> GroupNorm:
        return GroupNorm(whole_rows(self.groups, self.shape), self.weights, self.positive)

    def _lengths(self, v: Array) -> Array:
        return np.asarray(Floats().group_norms(row_lengths(v), self.groups))

    def take(self, columns: Indices) -> Self:
        labels = self.groups.labels[columns]
        sizes = np.bincount(labels)
        kept = sizes.nonzero()[0]
        return replace(
            self,
            groups=Partition(labels.argsort(kind="stable"), sizes[kept]),
            shape=(len(columns), *self.shape[1:]),
            weights=None if self.weights is None else self.weights.take(kept),
        )

    def with_column(self) -> Self:
        order, sizes = np.append(self.groups.order, self.shape[0]), np.append(self.groups.sizes, 1)
        return replace(super().with_column(), groups=Partition(order, sizes))

    @classmethod
    def read(cls, norm: Any, shape: tuple[int, ...]) -> Self | None:
        if type(norm) is not GroupNorm:
            return None
        labels = norm.groups.labels.reshape(math.prod(shape[1:]), shape[0])
        if (labels != labels[0]).any():
            return None
        groups = Partition(np.argsort(labels[0], kind="stable"), np.bincount(labels[0]))
        return cls(groups, shape=shape, weights=norm.weights, positive=norm.positive)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"groups": [block.tolist() for block in self.groups.blocks]}
