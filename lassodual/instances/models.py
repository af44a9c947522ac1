"""What a loss and a penalty ask of a drawn instance."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from lassodual import choices, losses, penalties
from lassodual.data.inputs import Array
from lassodual.errors import InputError

TASKS = 3
LARGEST_GROUP = 5
# A signal of this length shows every class that a loss draws.
PROBE = 200


class Responses:
    """The responses that a loss draws, as a probe finds them, so that no loss is known by name."""

    def __init__(self, loss: losses.Loss, multitask: bool) -> None:
        self.loss, self.tasks = loss, TASKS if multitask else None
        ramp = self.signal(lambda: np.linspace(-1.0, 1.0, PROBE))
        drawn = loss.draw(np.random.default_rng(0), ramp)
        coded, labels = loss.response(drawn)
        #: The shape of a row of `x`.
        self.outputs: tuple[int, ...] = coded.value.shape[1:]
        self.needs_each_class = coded.value.ndim > drawn.ndim
        #: Responses that together keep a row's fit finite: each class, or else the largest.
        self.anchors = np.array(labels or [drawn.max()])
        self.may_recede = loss.receding(coded.value) is not None

    def signal(self, one: Callable[[], Array]) -> Array:
        return one() if self.tasks is None else np.column_stack([one() for _ in range(self.tasks)])

    def fewest_rows(self, unpenalised: bool) -> int:
        return (
            len(self.anchors) if self.needs_each_class or (unpenalised and self.may_recede) else 1
        )

    def overlap(self, rng: Generator, A: Array, y: Any) -> None:
        """Change the data, if need be, so that there is an optimum with no penalty.

        Some rows are repeated, once with each anchor. They span all rows, so that the loss rises
        without bound along any direction that moves the fit.
        """
        if not self.may_recede:
            return
        (rows, cols), copies = A.shape, len(self.anchors)
        distinct = max(1, min(cols, rows // (copies + 1)))
        anchored = copies * distinct
        A[:anchored] = np.tile(A[:distinct], (copies, 1))
        y.T[..., :anchored] = np.repeat(self.anchors, distinct)
        if distinct < cols:
            A[anchored:] = A[rng.integers(distinct, size=rows - anchored)]


def columns_of(penalty: Any, outputs: int, wanted: int | None) -> int | None:
    """The number of columns that a penalty's groups or sequence are for, if it has those."""
    if isinstance(penalty, penalties.Group):
        cols = len(penalty.groups.order)
    elif isinstance(penalty, penalties.Slope):
        cols = math.ceil(len(penalty.sequence.value) / outputs)
    else:
        return None
    if wanted not in (None, cols):
        raise InputError(
            f"This {penalty.name} penalty is for {cols} columns, but cols is {wanted}."
        )
    return cols


def draw_penalty(rng: Generator, penalty: Any, shape: tuple[int, ...]) -> Any:
    """Scattered groups of mixed sizes; or a sequence that is the usual one, linear, or has ties."""
    if penalty == "group":
        ends = np.cumsum(rng.integers(1, LARGEST_GROUP + 1, shape[0]))
        groups = np.split(rng.permutation(shape[0]), ends[ends < shape[0]])
        return penalties.Group([sorted(group.tolist()) for group in groups])
    if penalty == "slope":
        count = math.prod(shape)
        linear = np.arange(count, 0, -1) / count
        sequences = choices.usual_sequence(count), linear, np.ceil(3 * linear) / 2
        return penalties.Slope(sequences[rng.integers(len(sequences))])
    return penalty
