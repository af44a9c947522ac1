"""Runs of knots in floats: guess them on a working set, then confirm them on all columns at once.

Correlations are linear between knots, so one matrix product checks a whole run. That is many
times quicker than a pass over `A` at each knot.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, Indices
from lassodual.lasso_data import Lasso
from lassodual.polyhedral.homotopy import kernel
from lassodual.polyhedral.homotopy.nodes import Active, Node
from lassodual.polyhedral.independence import most_independent
from lassodual.solvers.quadratic import cholesky
from lassodual.solvers.quadratic.columns import Columns
from lassodual.solvers.quadratic.gram import GramSet

# Runs grow while they are confirmed, within these numbers of knots and of correlations.
SHORTEST_RUN, LONGEST_RUN, RUN_ENTRIES = 8, 64, 2**24
# All columns are tried at every so many knots of a run.
SAMPLE_SPACING = 12
# The inactive columns in a working set: at first, and when a run fails at its first knot.
WIDTHS = (160, 160, 640, 4096)
# Products of three magnitudes within this factor of 1 neither overflow nor underflow.
SAFE_RANGE = 1e90


class FloatSteps:
    def __init__(self, lasso: Lasso, ignored: Any, ties: bool) -> None:
        rows, cols = lasso.design.shape
        self.lasso, self.ignored, self.w = lasso, ignored, lasso.factors
        self.source = Columns(lasso)
        self.working, self.lengths = GramSet(self.source), self.source.lengths(np.arange(cols))
        # With all columns in, nothing is left to confirm. That gains the most on tall data.
        self.slack = 4 if rows > cols else 2
        self.longest = max(1, min(LONGEST_RUN, RUN_ENTRIES // max(rows, cols)))
        self.run = min(self.longest, SHORTEST_RUN if cols > self.slack * WIDTHS[0] else LONGEST_RUN)
        self.size = math.sqrt(self.source.target @ self.source.target)
        self.uncentred = float(np.linalg.norm(self.source.weigh(lasso.y.value)))
        # Centring is accurate to the centred length, but only on a dense column with no weights.
        self.rough = lasso.intercept and (lasso.design.sparse or self.source.roots is not None)
        self.c = self.source.weigh(self.source.target) @ lasso.design.values
        # The higher a column's score, the sooner it is expected to enter.
        self.scores = self._reach(self.c) / self.w
        self.anchoring, self.tie, self.above = False, kernel.TIE * ties, math.inf

    @property
    def usable(self) -> bool:
        """Whether the data's floats can stand for the data."""
        lasso, sizes = self.lasso, np.append(self.lengths[~self.ignored], self.size)
        # Centring would magnify the rounding of fractions.
        inexact = lasso.intercept and not (lasso.design.exact is None and lasso.y.exact is None)
        # A constant y leaves nothing but rounding.
        inexact |= self.size < kernel.MARGIN * kernel.EPSILON * self.uncentred
        return not inexact and bool(1 / SAFE_RANGE < sizes.min() <= sizes.max() < SAFE_RANGE)

    def _reach(self, c: Array) -> Array:
        return c if self.lasso.positive else np.abs(c)

    def _centred(self, rows: Array) -> Array:
        unit = self.source.unit
        return rows if unit is None else rows - np.outer(rows @ unit, unit)

    def _gather(self, basis: Indices, count: int) -> None:
        """Put the basis and the `count` best candidates in the working set."""
        wanted = ~self.ignored
        if len(basis) + self.slack * count < len(wanted):
            scores = np.where(self.ignored, -np.inf, self.scores)
            scores[basis] = -np.inf
            wanted[np.argpartition(scores, -count)[:-count]] = False
        wanted[basis] = True
        spare = np.flatnonzero(~wanted[self.working.columns])
        wanted[self.working.columns] = False
        if wanted.any():
            self.working.admit(np.flatnonzero(wanted), spare)

    def _anchored(self, U: Array, slots: Indices, signs: Array) -> tuple[Array, Array, Array]:
        """Anchors at zero, or once that was unclear, at this face's own `u` and `v`."""
        columns, block, target = self.working.columns, self.working.block, self.source.target
        anchors, c = np.zeros((2, len(columns))), np.zeros((2, len(columns)))
        c[0] = block @ target if self.lasso.intercept else self.c[columns]
        if not self.anchoring:
            return anchors, c, np.array([self.size, 0.0])
        for anchor, side in zip(anchors, (c[0], self.w[columns] * signs), strict=True):
            cholesky.forward(U, len(slots), solved := side[slots])
            cholesky.backward(U, len(slots), solved)
            anchor[slots] = solved
        fits = self._centred(anchors @ block)
        fits[0] = target - fits[0]
        c[:] = self._centred(fits) @ block.T + self.lasso.l2.value * anchors * [[-1], [1]]
        return anchors, c, np.linalg.norm(fits, axis=1)

    def _guess(self, active: Active) -> tuple[Array, Array, Array]:
        """The kernel's nodes on the working set, with their `x` and their `v`."""
        lasso, G, columns = self.lasso, self.working.G, self.working.columns
        k, m = len(active), len(columns)
        order, signs, sorter = np.zeros(m, np.intp), np.zeros(m), np.argsort(columns)
        order[:k] = sorter[np.searchsorted(columns, np.fromiter(active, np.intp), sorter=sorter)]
        signs[order[:k]] = list(active.values())
        U = np.empty((k + self.run, (k + self.run) | 8))
        out = X, V, nodes = (
            np.empty((self.run, m)),
            np.empty((self.run, m)),
            np.empty((self.run, 6)),
        )
        try:
            U[:k, :k] = np.linalg.cholesky(G[order[:k]][:, order[:k]], upper=True)
        except np.linalg.LinAlgError:
            return nodes[:0], X[:0], V[:0]
        lengths = np.sqrt(np.abs(G.diagonal()[:m]))
        if self.rough:
            lengths = np.maximum(lengths, self.lengths[columns])
        probe = np.random.default_rng(k).standard_normal(m) * lengths
        data = G, self.w[columns], lengths, probe, columns
        end = 0.0 if lasso.sqrt else lasso.alpha.value
        size = self.uncentred if self.rough else self.size
        limits = lasso.design.shape[0], most_independent(lasso)
        rules = size, self.above, end, self.tie, *limits, lasso.positive
        anchored = self._anchored(U, order[:k], signs)
        count = kernel.follow(data, anchored, (U, order, k, signs), rules, out)
        return nodes[:count], X[:count], V[:count]

    def _confirmed(self, nodes: Array, P: Array, outside: Any) -> int:
        """How many of the nodes no column `outside` the working set disturbs.

        All columns are tried at a few nodes. Between two of those, `p` is near their chord, so
        only the columns that are as near to their limits need the nodes in between.
        """
        A, alpha, positive = self.lasso.design.values, nodes[:, 0], self.lasso.positive
        samples = np.append(np.arange(0, len(P) - 1, SAMPLE_SPACING), len(P) - 1)
        C = P[samples] @ A
        passed = kernel.undisturbed(C, nodes[samples], self.w, self.lengths, outside, positive)
        # Past the first disturbed node the guess is off the path, and says little.
        samples, C = samples[: passed + 1], C[: passed + 1]
        excess = (self._reach(C) - alpha[samples, None] * self.w) / self.lengths
        doubts = np.zeros(len(samples))
        for i, (a, b) in enumerate(pairwise(samples)):
            share = (alpha[a:b, None] - alpha[b]) / (alpha[a] - alpha[b])
            bulge = np.linalg.norm(P[a:b] - P[b] - share * (P[a] - P[b]), axis=1).max()
            doubt = bulge + 2 * kernel.MARGIN * nodes[a : b + 1, 3].max()
            doubts[i : i + 2] = np.maximum(doubts[i : i + 2], doubt)
        doubts += kernel.MARGIN * nodes[samples, 3]
        near = np.flatnonzero(outside & ~(excess < -doubts[:, None]).all(axis=0))
        end, picked = samples[-1] + 1, 3 * len(near) < len(outside)
        near = near if picked else np.arange(len(outside))
        C, w, lengths = P[:end] @ (A[:, near] if picked else A), self.w[near], self.lengths[near]
        count = kernel.undisturbed(C, nodes[:end], w, lengths, outside[near], positive)
        self.scores, last = excess[-2:].max(axis=0), slice(max(0, count - 1), count + 1)
        exact = self._reach(C[last]) - alpha[:end][last, None] * w
        self.scores[near] = exact.max(axis=0) / lengths
        return count

    def _run(self, active: Active, candidates: int) -> tuple[Array, Array, Any] | None:
        """The confirmed rows of `nodes` and `X`, with their `p`; `None` if floats are unclear."""
        self._gather(np.fromiter(active, np.intp), candidates)
        nodes, X, V = self._guess(active)
        if not len(nodes):
            return None
        if self.lasso.sqrt and nodes[-1, 1] == kernel.END and nodes[-1, 4] and len(nodes) > 1:
            # The square-root loss feels all of the last residual, so that face gets its own anchor.
            nodes, X, V, self.anchoring = nodes[:-1], X[:-1], V[:-1], True
        columns, outside = self.working.columns, ~self.ignored
        outside[columns] = False
        alpha, error, full = nodes[:, :1], nodes[:, 3], nodes[:, 4:5] > 0
        tolerance = kernel.accuracy(len(active), self.lasso.design.shape[0])
        if not (outside.any() or self.lasso.sqrt):
            # Nothing needs the residuals now. `x` gives them later, if they are not small.
            unexplained = (1 - kernel.COARSE) * self.size**2 - X @ self.c[columns]
            if (error * self.size <= tolerance * unexplained).all():
                return nodes, X, [None] * len(nodes)
        # On a full face the residual is α·Av exactly, and that form keeps its digits.
        R = self._centred(np.where(full, alpha * V, -X) @ self.working.block)
        R[~full[:, 0]] += self.source.target
        sigma, P = np.linalg.norm(R, axis=1), self.source.weigh(R)
        sound = error <= tolerance * sigma
        if self.lasso.sqrt:
            # Floats cannot tell a jump from a steep piece. On both, the residual is nearly α·Av.
            shrinking = np.linalg.norm(self._centred(alpha * V @ self.working.block), axis=1)
            sound &= sigma > shrinking * (1 + kernel.FINE)
        if not (count := int(np.logical_and.accumulate(sound | full[:, 0]).sum())):
            return None
        if outside.any():
            count = self._confirmed(nodes[:count], P[:count], outside)
        if self.lasso.sqrt:
            nodes[:, 0] /= np.where(sigma > 0, sigma, 1.0)
        self.run = min(self.longest, max(SHORTEST_RUN, 2 * count))
        return nodes[:count], X[:count].copy(), P[:count].copy()

    def steps(self, active: Active, before: Node | None) -> tuple[list[Node], Active]:
        """The next nodes that floats can vouch for, which may be none, and the face after them."""
        self.above = math.inf if before is None else before.penalty
        if before is not None and self.lasso.sqrt:
            self.above *= math.hypot(*before.p.tolist())
        for candidates in WIDTHS:
            if (run := self._run(active, candidates)) is None and not self.anchoring:
                self.anchoring = True
                return self.steps(active, before)
            if run is None or len(run[0]):
                break
        if run is None:
            return [], active
        found, active, columns = [], dict(active), self.working.columns.copy()
        for (penalty, event, sign, _, full, tie), x, p in zip(
            run[0].tolist(), *run[1:], strict=True
        ):
            changed = () if event == kernel.END else (int(columns[int(event)]),)
            enter, leave = (changed, ()) if sign else ((), changed)
            flags = not changed, tie != kernel.CLEAR, tie == kernel.REPEATED
            found.append(Node(penalty, columns, x, p, bool(full), enter, leave, *flags))
            if enter:
                active[enter[0]] = int(sign)
            elif leave:
                del active[leave[0]]
        return found, active
