"""A falling grid of penalties on dense columns, solved a run at a time.

The run's last penalty is solved as usual. The others then need only its Gram matrix, and two
products of matrices test them all. One that fails that test is solved as usual too.
"""

from collections.abc import Sequence

import numpy as np

from lassodual.data.inputs import Array, Indices
from lassodual.lasso_data import Lasso
from lassodual.solvers.point import Point
from lassodual.solvers.quadratic import newton
from lassodual.solvers.quadratic.active_set import NEGLIGIBLE, Solver, score
from lassodual.solvers.quadratic.gram import SETTLED, GramSet, TallSet

# A run's penalties are within this factor, so that its last working set holds most of its columns.
SPAN = 128.0
# A run has no more entries than this in its coefficients or its fits, and at least SHORTEST points.
RUN_ENTRIES, SHORTEST = 2**21, 4
# The times that a run is tried, with the columns that it showed to be missing.
TRIES = 3


class GridSolver(Solver):
    def __init__(self, lasso: Lasso, alphas: Sequence[float]) -> None:
        super().__init__(lasso)
        self.ahead, self.ready = list(alphas), dict[float, Point]()

    def _first_set(self) -> GramSet:
        return GramSet(self.source)

    @staticmethod
    def suits(lasso: Lasso, alphas: Sequence[float]) -> bool:
        close = any(a <= SPAN * b for a, b in zip(alphas, alphas[SHORTEST - 1 :], strict=False))
        return close and not (lasso.sqrt or lasso.design.sparse) and bool(lasso.factors.all())

    def solve(self, alpha: float) -> Point:
        if self.ahead and alpha == self.ahead[0]:
            longest = RUN_ENTRIES // max(self.lasso.design.shape)
            run = [each for each in self.ahead[: longest + 1] if SPAN * each >= alpha]
            del self.ahead[: len(run)]
            if len(run) >= SHORTEST and alpha and isinstance(self.set, GramSet):
                self._run(run[::-1])
        return self.ready.pop(alpha, None) or super().solve(alpha)

    def _run(self, rising: list[float]) -> None:
        self.lasso.design.forget()
        if not (self.set.k or self.lasso.design.small) and TallSet.suits(self.source):
            # Single precision finds the support sooner, and its Gram matrix is then one product.
            self.set.resume(*Solver(self.lasso).approach(rising[0]))
        self._descend(rising[0])
        for _ in range(TRIES):
            if not isinstance(chosen := self.set, GramSet) or not len(chosen.columns):
                return
            missing = self._accept(rising, self._coefficients(chosen, rising))
            rising = [alpha for alpha in rising if alpha not in self.ready]
            if not missing.size:
                return
            chosen.admit(missing, missing[:0])

    def _coefficients(self, chosen: GramSet, alphas: list[float]) -> Array:
        """The solutions on the working set, which is left as it is."""
        k, x, c = chosen.k, chosen.x.copy(), chosen.correlations()
        U, active = np.empty_like(chosen.U), chosen.active.copy()
        U[:k, :k] = chosen.U[:k, :k]
        weights, lengths = self.weights[chosen.columns], self.source.lengths(chosen.columns)
        noise, moved = chosen.noise(), np.zeros(len(x))
        X = np.empty((len(alphas), len(x)))
        for place, alpha in enumerate(alphas):
            problem = c, alpha * weights, lengths, noise, self.lasso.positive
            k, noise = newton.minimise(chosen.G, U, active, k, *problem, x, moved)
            X[place] = x
        return X

    def _accept(self, alphas: list[float], values: Array) -> Indices:
        """Keep the points that are optimal. Returns the columns that most break their limits."""
        design, source, columns = self.lasso.design, self.source, self.set.columns
        X = np.zeros((len(alphas), design.shape[1]))
        X[:, columns] = values
        P = source.dual_points(design.apply_all(columns, values))
        C = design.correlate_all(P)
        limits = np.outer(alphas, self.weights[columns])
        c = C[:, columns] - self.lasso.l2.value * values
        reach = c if self.lasso.positive else np.abs(c)
        errors = np.where(values, np.abs(c - limits * np.sign(values)), reach - limits)
        sizes = np.abs(values) * np.sqrt(self.set.squares)
        tied = (values != 0) & (sizes < NEGLIGIBLE * sizes.sum(axis=1, keepdims=True))
        optimal = ((errors <= 4 * SETTLED * limits) & ~tied).all(axis=1)
        worst = np.zeros(design.shape[1])
        for place, alpha in enumerate(alphas):
            state = self.weights, design.norms, columns, self.scores
            if score(C[place], *state, alpha, 0.0, 0.0, self.lasso.positive)[0]:
                np.maximum(worst, self.scores / alpha, out=worst)
            elif optimal[place]:
                self.ready[alpha] = Point(X[place], source.intercept(X[place]), P[place])
        missing = np.flatnonzero(worst)
        return missing[np.argsort(-worst[missing])[: len(columns)]]
