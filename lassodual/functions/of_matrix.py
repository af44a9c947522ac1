"""What the functions of a matrix share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function


@dataclass(frozen=True, eq=False)
class OfMatrix(Function):
    """The argument stacks the columns of a matrix of this `shape`, as `cvxpy.vec` does."""

    shape: Any

    def __post_init__(self) -> None:
        shape = np.asarray(self.shape)
        if shape.shape != (2,) or shape.dtype.kind not in "iu" or shape.min() < 1:
            raise InputError(f"shape must be (rows, cols), both 1 or more, but is {self.shape!r}.")
        self._set(shape=tuple(shape.tolist()))

    @property
    def size(self) -> int:
        return int(math.prod(self.shape))

    def _point(self, v: Any) -> Array:
        point = super()._point(v)
        if np.shape(v) not in (point.shape, (self.size, 1), self.shape, ()):
            raise InputError(f"v must have shape {self.shape}, but has shape {np.shape(v)}.")
        return point
