"""Find the witnesses of all solutions of a problem, from one exact optimum.

With `p` fixed, they are the points that keep the fit, use only columns whose dual constraint is
tight, and keep those columns' signs. That is a polyhedron, and each coefficient's range is a pair
of linear programs on it. Beside the coefficients, its variables are the intercept, numbered
`cols`, and the residual's length `σ` in `Ax + b + σp = y`, numbered `cols + 1`.
"""

from typing import Any

import numpy as np
from flint import fmpq

from lassodual.arithmetic.surds import Surd
from lassodual.certify.checker import Vector
from lassodual.certify.optimality import Extreme, Witnesses
from lassodual.errors import InputError
from lassodual.polyhedral.algebra import dot
from lassodual.polyhedral.independence import basis, weighted_rows
from lassodual.polyhedral.optimum import Optimum

# Limits on the tied columns, in entries of `A` and in 64-bit words that pivots rewrite.
MOST_TIED_ENTRIES, MOST_WORDS = 500_000, 20_000_000


def _combine(vector: Vector, factor: Any, other: Vector) -> Vector:
    total = vector | {i: vector.get(i, 0) + entry * factor for i, entry in other.items()}
    return {i: entry for i, entry in total.items() if entry != 0}


class SolutionSet:
    """`kernel` spans the moves that keep the fit. Its key is a variable that is 1 in that vector
    and 0 in the others. `rays` and `extremes` are the witnesses of the ends.
    """

    def __init__(self, optimum: Optimum) -> None:
        columns, lasso = optimum.columns.tolist(), optimum.frame.lasso
        self.cols = lasso.design.shape[1]
        self.point: Vector = dict(zip(columns, optimum.x, strict=True))
        self.signs: dict[int, int] = dict(zip(columns, optimum.signs, strict=True))
        self._endless: set[tuple[int, int]] = set()
        self.rays: list[Vector] = []
        self.extremes: list[Extreme] = []
        self._words = 0
        self.kernel = {} if lasso.l2.value else self._kernel(optimum)
        rows: dict[int, Vector] = {}
        for lead, vector in self.kernel.items():
            for i in vector.keys() - {lead}:
                rows.setdefault(i, {})[lead] = vector[i]
        moving = sorted(j for j in rows.keys() | self.kernel.keys() if j < self.cols)
        for column in moving:
            for direction in (-1, 1):
                if (column, direction) not in self._endless:
                    self._push(rows, column, direction)

    def _kernel(self, optimum: Optimum) -> dict[int, Vector]:
        frame, p = optimum.frame, optimum.p
        for columns, signs, excess in frame.excesses(optimum.columns, p, frame.alpha):
            signs = np.where(frame.free[columns], 0, signs)
            self.signs.update(zip(columns[excess == 0].tolist(), signs[excess == 0], strict=True))
            if (len(self.signs) - len(self.point)) * len(p) > MOST_TIED_ENTRIES:
                raise InputError(
                    f"Ranges are limited to {MOST_TIED_ENTRIES:,} entries of A in tied columns, "
                    "and this problem has more. Remove dependent columns, or set l2 > 0."
                )
        variables = list(self.signs)
        vectors = list(frame.block(np.array(variables, dtype=np.intp)))
        # An irrational p is outside the span of the tight columns, so σ cannot move.
        if frame.lasso.sqrt and not any(isinstance(entry, Surd) for entry in p) and dot(p, p) == 1:
            variables.append(self.cols + 1)
            vectors.append(p)
            self.point[self.cols + 1], self.signs[self.cols + 1] = optimum.sigma, 1
        if len(variables) == len(optimum.x):
            return {}
        if frame.lasso.intercept:
            variables.insert(0, self.cols)
            vectors.insert(0, np.full(len(p), fmpq(1), dtype=object))
            self.signs[self.cols] = 0
        matrix = np.column_stack(vectors)[weighted_rows(frame.lasso)]
        rows, pivots = basis(matrix)
        leads, kernel = sorted(set(range(len(variables))) - set(pivots)), {}
        if not leads:
            return {}
        solved = frame.arithmetic.solve(*(matrix[rows][:, part] for part in (pivots, leads)))
        for lead, entries in zip(leads, solved.T, strict=True):
            shares = {variables[pivot]: entry for pivot, entry in zip(pivots, entries, strict=True)}
            kernel[variables[lead]] = _combine({variables[lead]: fmpq(1)}, -1, shares)
        return kernel

    def _push(self, rows: dict[int, Vector], column: int, direction: int) -> None:
        """The simplex method. `rows` gives each basic variable's change in terms of the others'.

        After a step of zero it follows Bland's rule, which cannot cycle.
        """
        move: Vector = {}
        stalled = False

        def value(i: int) -> Any:
            return self.point.get(i, fmpq(0)) + move.get(i, 0)

        while True:
            gains = _combine({}, direction, rows.get(column, {column: fmpq(1)}))
            useful = [i for i, gain in gains.items() if gain * self.signs[i] >= 0 or value(i) != 0]
            if not useful:
                multipliers = {i: abs(gain) for i, gain in gains.items()}
                self.extremes.append(Extreme(column, direction, move, multipliers))
                return
            enter = min(useful) if stalled else max(useful, key=lambda i: abs(gains[i]))
            edge = {i: row[enter] for i, row in rows.items() if enter in row} | {enter: fmpq(1)}
            edge = _combine({}, 1 if gains[enter] > 0 else -1, edge)
            stops = [(-value(i) / rate, i) for i, rate in edge.items() if rate * self.signs[i] < 0]
            if not stops:
                self.rays.append(edge)
                self._endless.update((j, 1 if rate > 0 else -1) for j, rate in edge.items())
                return
            step, leave = min(stops)
            move, stalled = _combine(move, step, edge), step == 0
            if leave != enter:
                rows = self._pivot(rows, enter, leave)

    def _pivot(self, rows: dict[int, Vector], enter: int, leave: int) -> dict[int, Vector]:
        # `relation` is identically zero, and has −1 for the variable that enters.
        relation = _combine({}, -1 / rows[leave][enter], rows[leave] | {leave: fmpq(-1)})
        touched = {i: row for i, row in (rows | {enter: {enter: fmpq(1)}}).items() if enter in row}
        self._words += len(touched) * sum(1 + v.height_bits() // 64 for v in relation.values())
        if self._words > MOST_WORDS:
            raise InputError(
                f"The ranges over {len(self.signs)} tied columns need more exact pivots than the "
                "limit allows. Remove dependent columns, or set l2 > 0."
            )
        rows = rows | {i: _combine(row, row[enter], relation) for i, row in touched.items()}
        del rows[leave]
        return rows

    @property
    def witnesses(self) -> Witnesses:
        return Witnesses(self.kernel, self.rays, self.extremes)
