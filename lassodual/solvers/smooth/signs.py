"""Minimise a quadratic model plus the ℓ1 norm exactly, by the Lasso's active-set steps."""

import math

import numpy as np

from lassodual.data.inputs import Array
from lassodual.solvers.quadratic import newton
from lassodual.solvers.smooth.blocks import Blocks
from lassodual.solvers.smooth.hessian import Gram, factor
from lassodual.solvers.smooth.subproblem import Step


class ActiveSet:
    """Keeps its Cholesky factor for as long as the Gram matrix and the support stay."""

    def __init__(self, H: Gram) -> None:
        self.H, self.x = H, np.empty(0)

    def minimise(
        self, norm: Blocks, x: Array, c: Array, scales: Array, goal: float, changed: bool
    ) -> Step:
        """As `Subproblem.minimise`."""
        H, size, new = self.H, len(x), x.copy()
        if changed:
            self.G = H.G.astype(float)
            self.G.ravel()[:: size + 1] = H.diagonal
        # At infinity the intercept is on every face, and no sign constraint reaches it.
        new[: H.columns.first] = math.inf
        if changed or x is not self.x:
            support = new.nonzero()[0]
            self.k = k = len(support)
            self.U, self.active = np.empty((size, size | 8)), np.empty(size, np.intp)
            self.active[:k] = support
            if k:
                self.U[:k, :k] = factor(H.part(support), H.dtype)
        c, d = c.copy(), np.zeros(size)
        # Rounding in `c` grows with each step in proportion to the lengths of the columns.
        lengths = np.sqrt(H.diagonal)
        noise = goal * float((scales / lengths).min())
        problem = c, norm.limits, lengths, noise, norm.signed < size
        self.k, _ = newton.minimise(self.G, self.U, self.active, self.k, *problem, new, d)
        if H.columns.first:
            new[0] = x[0] + d[0]
        self.x = new
        return Step(new, d, c)
