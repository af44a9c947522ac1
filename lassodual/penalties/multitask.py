"""The multi-task penalty, which keeps or drops a column for all tasks at once."""

from typing import Any, ClassVar, Self

import numpy as np

from lassodual.data.inputs import Array
from lassodual.functions.group import GroupNorm
from lassodual.penalties.base import Penalty
from lassodual.penalties.group import Group, row_lengths, whole_rows


class MultiTask(Penalty):
    """`Σ w_j·‖x_j‖₂`, over the rows of a cols × tasks `x`."""

    name: ClassVar = "multitask"

    def _norm(self) -> GroupNorm:
        return GroupNorm(whole_rows(self.blocks, self.shape), self.weights, self.positive)

    def _lengths(self, v: Array) -> Array:
        return row_lengths(v)

    @classmethod
    def read(cls, norm: Any, shape: tuple[int, ...]) -> Self | None:
        group = Group.read(norm, shape)
        if group is None or len(shape) == 1 or group.count < shape[0]:
            return None
        weights = group.weights and group.weights.take(np.asarray(group.groups.labels))
        return cls(shape=shape, weights=weights, positive=group.positive)
