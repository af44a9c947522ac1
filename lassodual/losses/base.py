"""What a loss is."""

import math
from abc import ABC, abstractmethod
from dataclasses import fields
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.random import Generator

from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.functions.base import Function
from lassodual.functions.point import Zero
from lassodual.functions.rules.separable import Separable
from lassodual.losses.responses import Response, numeric
from lassodual.losses.spelling import Spelling

# The value of each row or of each entry, and the slope and the curvature in each entry.
Expansion = tuple[Array, Array, Array]
F = TypeVar("F")


def compilable(expansion: F) -> F:
    """Mark an `expansion` that reads nothing of `self`, and also serves single numbers with the
    functions of `solvers/smooth/scalars.py` for NumPy's. The solver then compiles it."""
    vars(expansion)["compilable"] = True
    return expansion


class Reading(NamedTuple):
    """A function as `gain·loss + offset`: `spelling` has those two, and the sample weights."""

    loss: Any
    y: Constant
    spelling: Spelling


class Loss(ABC):
    """`Σ s_i·loss(z_i, y_i)`, which is never negative. A subclass is a frozen dataclass.

    `y` and `z` have one shape: a vector, or a matrix with a column for each task or class.
    """

    name: ClassVar[str]
    #: `loss(c·z, c·y)` is `c**degree·loss(z, y)` for `in_units(c)`. `None` if `z` has no units.
    degree: ClassVar[int | None] = None
    #: Whether `derivatives` describes the loss.
    smooth: ClassVar[bool] = True
    #: Bounds the second derivative, before the weights.
    curvature: ClassVar[float] = math.inf
    #: Whether it is half the sum of squares, or with `euclidean` the root of that sum.
    quadratic: ClassVar[bool] = False
    euclidean: ClassVar[bool] = False

    def response(self, y: Any) -> Response:
        """The user's `y`, checked and as numbers."""
        return numeric(y)

    @abstractmethod
    def weighted(self, y: Constant, s: Constant | None) -> Function:
        """The loss as a function of `z` stacked by column, for row weights above zero."""

    def function(self, y: Constant, s: Constant | None) -> Function:
        """`weighted`, where rows of weight zero are left out."""
        if s is None or s.value.all():
            return self.weighted(y, s)
        kept = np.flatnonzero(s.value)
        idle = np.ravel(np.broadcast_to(s.value == 0, y.value.T.shape))
        blocks = Partition(np.argsort(idle, kind="stable"), np.bincount(idle))
        return Separable([self.weighted(y.take(kept), s.take(kept)), Zero()], blocks)

    @abstractmethod
    def expansion(self, z: Array, y: Array) -> Expansion:
        """The loss around `z`, before the weights. `z` holds floats, or balls for more digits."""

    def values(self, z: Array, y: Array) -> Array:
        return self.expansion(z, y)[0]

    def derivatives(self, z: Array, y: Array) -> tuple[Array, Array]:
        # The value may overflow where its derivatives do not.
        with np.errstate(over="ignore", invalid="ignore"):
            return self.expansion(z, y)[1:]

    def greatest_curvature(self, p: Array, y: Array, s: Any, gap: float) -> float:
        """For screening: bounds the weighted curvature between `p*` and a `p` with this gap."""
        return float(np.max(s)) * self.curvature

    def slopes(self) -> tuple[float, float] | None:
        """The least and the greatest slope in `z`, if the loss is linear on each side of `y`."""
        return None

    def pivots(self, y: Array) -> Indices | None:
        """If adding one number to a whole row of `z` changes nothing, a column for each row.

        Each row of `p` then sums to zero, and its entry in that column is the only positive one.
        The row's Hessian is `diag(c) − c·cᵀ`, for the curvatures `c`.
        """
        return None

    def receding(self, y: Array) -> Array | None:
        """If the loss may fall forever, the way (±1, or 0 for neither) that it does in each entry.

        With `pivots`, the ways are those of each entry less its row's pivot.
        """
        return None

    def allowance(self, z: Array, y: Array, error: Array, s: Any) -> float:
        """What moving each entry of an optimal `z` by `error` may cost."""
        curvature = self.derivatives(z, y)[1] if self.degree is None else self.curvature
        return float(np.sum(s * curvature * error * error) / 2)

    def in_units(self, unit: float) -> Self:
        """The same loss for `y/unit`."""
        return self

    def draw(self, rng: Generator, signal: Array) -> Any:
        """A response of the kind that users pass, from a real one in any units."""
        return signal

    @classmethod
    def read(cls, spelling: Spelling, shape: tuple[int, ...]) -> Reading | None:
        """This loss, if a function of a `z` of that shape spells it. `y` is stacked by column."""
        return None

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that build this loss again."""
        given = ((field.name, getattr(self, field.name)) for field in fields(self))  # type: ignore[arg-type]
        return {name: each.value if each.exact is None else each.exact for name, each in given}


def stacked(y: Constant) -> Constant:
    """A matrix as the vector that stacks its columns."""
    if y.value.ndim == 1:
        return y
    exact = None if y.exact is None else np.ravel(y.exact, order="F")
    return Constant(np.ravel(y.value, order="F"), y.name, exact)


def for_each_entry(s: Constant | None, y: Constant) -> Constant | None:
    """Row weights, repeated to match `stacked(y)`."""
    if s is None or y.value.ndim == 1:
        return s
    return s.take(np.tile(np.arange(len(s.value)), y.value.shape[1]))
