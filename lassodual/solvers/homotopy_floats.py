"""Runs of knots in floats: guess them on a working set, then confirm them on all columns at once.

Correlations are linear between knots, so one matrix product checks a whole run. That is many
times quicker than a pass over `A` at each knot.
"""

import math
from typing import Any

import numpy as np

from lassodual.algebra.data import Array, Indices
from lassodual.family import Lasso
from lassodual.solvers import homotopy_kernel as kernel
from lassodual.solvers.columns import Columns
from lassodual.solvers.faces import float_weights
from lassodual.solvers.gram import GramSet
from lassodual.solvers.homotopy_nodes import Active, Node
from lassodual.solvers.independence import most_independent

# A run has at most RUN knots and RUN_ENTRIES correlations.
RUN, RUN_ENTRIES = 48, 2**24
# The inactive columns in a working set: at first, and at most when a run keeps failing.
CANDIDATES, MOST_CANDIDATES = 192, 4096
# Products of three magnitudes within this factor of 1 neither overflow nor underflow.
SAFE_RANGE = 1e90


class FloatSteps:
    def __init__(self, lasso: Lasso, ignored: Any) -> None:
        self.lasso, self.ignored, self.w = lasso, ignored, float_weights(lasso)
        self.source, cols = Columns(lasso), len(self.w)
        self.working, self.lengths = GramSet(self.source), self.source.lengths(np.arange(cols))
        self.run = max(1, min(RUN, RUN_ENTRIES // max(lasso.design.shape)))
        target = self.source.target
        end = 0.0 if lasso.sqrt else lasso.alpha.value
        self.rules = math.sqrt(target @ target), end, most_independent(lasso), lasso.positive
        self.c = self.source.weigh(target) @ lasso.design.values
        # The higher a column's score, the sooner it is expected to enter.
        self.scores = self._reach(self.c) / self.w

    @property
    def usable(self) -> bool:
        """Whether the data's floats can stand for the data."""
        lasso = self.lasso
        sizes = np.append(self.lengths[~self.ignored], self.rules[0])
        # Centring would magnify the rounding of fractions.
        blurred = lasso.intercept and not (lasso.design.exact is None and lasso.y.exact is None)
        return not blurred and bool(1 / SAFE_RANGE < sizes.min() <= sizes.max() < SAFE_RANGE)

    def _reach(self, c: Array) -> Array:
        return c if self.lasso.positive else np.abs(c)

    def _gather(self, basis: Indices, count: int) -> None:
        """Put the basis and the `count` best candidates in the working set."""
        scores = np.where(self.ignored, -np.inf, self.scores)
        scores[basis] = -np.inf
        wanted = ~self.ignored
        if len(basis) + 2 * count < len(scores):
            wanted[np.argpartition(scores, -count)[:-count]] = False
        wanted[basis] = True
        spare = np.flatnonzero(~wanted[self.working.columns])
        wanted[self.working.columns] = False
        if wanted.any():
            self.working.admit(np.flatnonzero(wanted), spare)

    def _guess(self, active: Active) -> tuple[Array, Array, Array]:
        """The kernel's nodes on the working set, with their `x` and their residuals."""
        working, k = self.working, len(active)
        columns, m = working.columns, len(working.columns)
        order, signs = np.zeros(m, np.intp), np.zeros(m)
        sorter = np.argsort(columns)
        order[:k] = sorter[np.searchsorted(columns, np.fromiter(active, np.intp), sorter=sorter)]
        signs[order[:k]] = list(active.values())
        U = np.empty((k + self.run, (k + self.run) | 8))
        X, slopes, nodes = np.empty((self.run, m)), np.empty((self.run, m)), np.empty((self.run, 6))
        try:
            U[:k, :k] = np.linalg.cholesky(working.G[order[:k]][:, order[:k]], upper=True)
        except np.linalg.LinAlgError:
            return nodes[:0], X[:0], X[:0]
        # A sparse column is centred only after its products, so its whole length sets their error.
        lengths = np.sqrt(np.abs(working.G.diagonal()[:m]))
        if self.lasso.design.sparse:
            lengths = np.maximum(lengths, self.lengths[columns])
        probe = np.random.default_rng(k).standard_normal(m) * lengths
        data = working.G, working.block @ self.source.target, self.w[columns], lengths, probe
        count = kernel.follow(*data, U, order, k, signs, self.rules, X, slopes, nodes)
        nodes, X, slopes = nodes[:count], X[:count], slopes[:count]
        # On a full face the residual is α·Av exactly, and that form keeps its digits.
        full = nodes[:, 4:5] > 0
        fits = np.where(full, -nodes[:, :1] * slopes, X) @ working.block
        if self.source.unit is not None:
            fits -= np.outer(fits @ self.source.unit, self.source.unit)
        return nodes, X, np.where(full, 0.0, self.source.target) - fits

    def _confirmed(self, nodes: Array, P: Array) -> int:
        """How many of the nodes no column outside the working set disturbs."""
        outside = ~self.ignored
        outside[self.working.columns] = False
        if not outside.any():
            return len(nodes)
        excess = self._reach(P @ self.lasso.design.values)
        excess -= nodes[:, :1] * self.w
        excess /= self.lengths
        worst = excess.max(axis=1, where=outside, initial=-np.inf)
        # On a full face the correlations keep their ratio to α.
        clear = (worst < -kernel.MARGIN * nodes[:, 3]) | (nodes[:, 4] > 0)
        count = len(nodes) if clear.all() else int(clear.argmin())
        self.scores = excess[max(0, count - 1) :].max(axis=0)
        return count

    def steps(self, active: Active) -> tuple[list[Node], Active]:
        """The next nodes that floats can vouch for, which may be none, and the face after them."""
        count, candidates = 0, CANDIDATES
        while not count and candidates <= MOST_CANDIDATES:
            self._gather(np.fromiter(active, np.intp), candidates)
            nodes, X, R = self._guess(active)
            if not len(nodes):
                break
            P = self.source.weigh(R)
            count, candidates = self._confirmed(nodes, P), 4 * candidates
        found, active, columns = [], dict(active), self.working.columns
        for i, (alpha, event, sign, error, full, shrinking) in enumerate(nodes[:count].tolist()):
            sigma = math.sqrt(R[i] @ R[i])
            # Floats cannot tell a jump of the square-root path from a steep piece.
            steep = self.lasso.sqrt and sigma <= shrinking * (1 + kernel.FINE)
            if not full and (steep or not error <= kernel.accuracy(len(active)) * sigma):
                break
            changed = () if event == kernel.END else (int(columns[int(event)]),)
            enter, leave = (changed, ()) if sign else ((), changed)
            penalty = alpha / sigma if self.lasso.sqrt and sigma else alpha
            used = np.flatnonzero(X[i])
            found.append(Node(penalty, columns[used], X[i, used], P[i], bool(full), enter, leave))
            active.update(dict.fromkeys(enter, int(sign)))
            for column in leave:
                del active[column]
        return found, active
