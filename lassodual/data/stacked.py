"""Several tasks as one, by stacking the columns of `x` and of `p`."""

import numpy as np

from lassodual.data.design import Design
from lassodual.data.inputs import Array, Indices


class Stacked:
    """What the bounds on least squares ask of a `Design`, for the matrix `I ⊗ A`."""

    def __init__(self, design: Design, tasks: int) -> None:
        self.design, self.tasks, self.exact, self.depth = design, tasks, design.exact, design.depth
        self.norms = np.concatenate([design.norms] * tasks)

    def apply(self, x: Array, _: Indices) -> Array:
        lines = x.reshape(self.tasks, -1)
        return self.design.apply(lines.T, np.flatnonzero(lines.any(axis=0))).ravel(order="F")

    def correlate(self, p: Array) -> Array:
        return self.design.correlate(p.reshape(self.tasks, -1).T).ravel(order="F")
