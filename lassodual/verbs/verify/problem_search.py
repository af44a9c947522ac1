"""Turn Clarabel's points into proposals that `certify` can accept. Nothing here is trusted."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from flint import fmpq
from scipy.linalg import cho_solve
from scipy.linalg.lapack import dpstrf

from lassodual.certify.cone_program import ConeProgram, blend, enclosure, upper_bound
from lassodual.certify.cones import Power, Semidefinite
from lassodual.certify.rational import rational
from lassodual.data.inputs import Array, Indices
from lassodual.verbs.verify.problem_solving import Floated

# Clarabel is asked for the first tolerance, and in better units for each of the others.
TOLERANCES = (1e-11, 1e-13, 1e-10)
# It returns no exact zeros. In its units, entries below this are tried at zero.
NEARLY_ZERO = 1e-8
# A row of length 1 whose squared distance from the span of others is below this may lie in it.
DEPENDENT = 2.0**-44
# Each step on the exact residuals gains the digits that the Gram matrix leaves of a float's.
STEPS, SETTLED = 8, 2.0**-130
# The Gram matrix of the equalities is dense.
MOST_EQUALITIES = 5000
SHARES = [2.0**-k for k in range(56, -1, -1)]


def _faces(program: ConeProgram, zeros: Indices) -> Indices:
    """Those of the rows that are on a cone's boundary at zero, and all that they force to zero."""
    held = np.isin(np.arange(program.rows.size), zeros)
    for cone in program.cones:
        own = held[cone.rows]
        if isinstance(cone, Power):
            own[:, cone.heads :] = own[:, : cone.heads].any(axis=1, keepdims=True)
        elif isinstance(cone, Semidefinite):
            diagonal, (i, j) = own[:, cone.square.diagonal()], np.triu_indices(cone.order)
            own = diagonal[:, i] | diagonal[:, j]
        else:
            own[:, 1] |= own[:, 2]
            own[:, 0] &= own[:, 1]
        held[cone.rows] = own
    return np.flatnonzero(held)


class Search:
    """The best proved upper `bound` on a program so far, and the point that gave it."""

    def __init__(self, program: ConeProgram) -> None:
        self.program, self.bound = program, math.inf
        self.redundant = np.arange(0)
        """Equalities that others imply to rounding, though not exactly."""
        self._plain = Floated.of(program)
        self._floated = self._plain.equilibrated()
        self.status, self.proposed = self._floated.optimum(TOLERANCES[0])
        self.x, self.unit = self.proposed, self._floated.unit
        self._attempts = chain(self._from(self.proposed), self._in_plain_units())

    def improve(self) -> bool:
        """Try one more thing, if there is one."""
        return next(self._attempts, False)

    def value(self, x: Array | None) -> float:
        """The objective, in floats."""
        return math.nan if x is None else float((self.program.rows.floats(len(x)) @ x)[0])

    def _in_plain_units(self) -> Iterator[bool]:
        """Negligible entries can mislead the choice of units, so the user's own are tried too."""
        self._floated = self._plain
        status, x = self._plain.optimum(TOLERANCES[0])
        if self.bound == math.inf and status.startswith("optimal"):
            self.status, self.proposed, self.x = status, x, x
        yield from self._from(x)

    def _from(self, x: Array | None) -> Iterator[bool]:
        if x is None:
            return
        self._offer(x, self._nearly_zero(self._floated, x), snap=True)
        yield True
        balanced, zeros, anchor = self._floated.balanced(x), np.arange(0), None
        if (inside := balanced.inner_point()) is not None:
            # What stays at zero there is zero at every feasible point, most likely.
            small = self._nearly_zero(balanced, x, math.sqrt(NEARLY_ZERO))
            zeros = np.intersect1d(self._nearly_zero(balanced, inside), small)
            zeros = _faces(self.program, zeros)
            anchor = self._enclosed(inside, zeros)
        self._offer(x, zeros, anchor)
        for tolerance in TOLERANCES[1:]:
            yield True
            if (again := balanced.optimum(tolerance)[1]) is not None:
                self._offer(again, zeros, anchor)
                self._offer(again, self._nearly_zero(self._floated, again), snap=True)
        yield True

    def _nearly_zero(self, floated: Floated, x: Array, level: float = NEARLY_ZERO) -> Indices:
        rows = (floated.matrix @ (x / floated.units))[1 : self.program.rows.size]
        return 1 + np.flatnonzero(np.abs(rows) < level)

    def _offer(self, x: Array, zeros: Indices, anchor: Any = None, snap: bool = False) -> None:
        """Prove `x`, or else the first point that can be proved on the way to the anchor."""
        if (near := self._enclosed(x, zeros, snap)) is None:
            return
        x, rows = near
        bound = upper_bound(self.program, rows)
        if bound == math.inf and anchor:

            def at(share: float) -> float:
                return upper_bound(self.program, blend(rows, anchor[1], share))

            first = bisect_left(SHARES, True, hi=len(SHARES) - 1, key=lambda t: at(t) < math.inf)
            bound, x = at(SHARES[first]), x + SHARES[first] * (anchor[0] - x)
        if bound < self.bound:
            self.bound, self.x = bound, x

    def _enclosed(self, start: Array, zeros: Indices, snap: bool = False) -> Any:
        """The nearest point that meets the equalities and the `zeros`, and its enclosure."""
        program, units = self.program, self._floated.units
        if not np.isfinite(start).all():
            return None
        freedom = np.where(snap & (np.abs(start) < NEARLY_ZERO * units), 0.0, units)
        x = rational(np.where(freedom, start, 0.0))
        x[0], freedom[0] = fmpq(1), 0.0
        held = np.union1d(program.equalities, zeros)
        equations = program.rows.take(held)
        # A rational equation in one unknown is solved exactly, which may leave others with one.
        exact = ~np.isin(equations.rows, equations.rows[equations.in_balls])
        while True:
            free = freedom[equations.cols] > 0
            counts = np.bincount(equations.rows[free], minlength=equations.size)
            sole = np.flatnonzero(free & exact & (counts == 1)[equations.rows])
            if not sole.size:
                break
            cols, firsts = np.unique(equations.cols[sole], return_index=True)
            sole, freedom[cols] = sole[firsts], 0.0
            x[cols] -= equations.take(equations.rows[sole]).at(x) / equations.values[sole]
        basis = np.flatnonzero(counts)
        if len(basis) > MOST_EQUALITIES:
            return None
        if basis.size:
            E = equations.floats(program.width)[basis] * freedom
            lengths = np.sqrt((E * E).sum(axis=1))
            E = (E / lengths[:, None]).tocsr()
            U, order, rank, _ = dpstrf((E @ E.T).toarray(), DEPENDENT)
            order = order[:rank] - 1
            basis, E, lengths = basis[order], E[order], lengths[order]
            independent = equations.take(basis)
            for _ in range(STEPS):
                misses = independent.at(x).astype(float) / lengths
                if not SETTLED < np.abs(misses).max(initial=0.0) < math.inf:
                    break
                step = freedom * (E.T @ cho_solve((U[:rank, :rank], False), misses, False, False))
                if not np.isfinite(step).all():
                    return None
                x -= rational(step)
        rows = enclosure(program, x, freedom, zeros, held[basis])
        if rows is None and len(held) == len(program.equalities):
            self.redundant = np.setdiff1d(held[counts > 0], held[basis])
        return None if rows is None else (x.astype(float), rows)
