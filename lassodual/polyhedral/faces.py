"""The squared Lasso on one face: a set of independent columns with fixed signs.

There the solution is linear in α. The intercept is folded into the loss, as the matrix
`W = S − ssᵀ/Σs` with `S = diag(s)` the row weights, so that `p = W(y − Ax)`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.arithmetic.balls import below
from lassodual.arithmetic.precision import working_precision
from lassodual.certify.checker import TINY, inside
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.lasso_data import Lasso
from lassodual.polyhedral.algebra import Arithmetic, Numbers, ball, dot, plus
from lassodual.polyhedral.independence import most_independent

# A flint number with its Python object and its copies in two matrices.
BYTES_PER_ENTRY = 200
# Columns that floats cannot clear are converted at least this many at a time.
CHUNK = 16


@dataclass(frozen=True, eq=False)
class Face:
    """`x = u − α·v` on `columns`, and `p = p0 + α·p1`. A sign of 0 leaves a coefficient free."""

    columns: Indices
    signs: Any
    u: Numbers
    v: Numbers
    p0: Numbers
    p1: Numbers

    @property
    def interpolates(self) -> bool:
        """Whether the residual vanishes at α = 0."""
        return bool(np.all(self.p0 == 0))

    def p(self, alpha: Any) -> Numbers:
        return plus(self.p0, self.p1, alpha)


def column_peaks(design: Design) -> Array:
    """Each column's largest magnitude. Unlike a norm, it neither overflows nor underflows."""
    high, low = design.values.max(axis=0), design.values.min(axis=0)
    if design.sparse:
        high, low = high.toarray().ravel(), low.toarray().ravel()
    return np.asarray(np.maximum(high, -low))


class Frame:
    """A problem in one arithmetic. Columns are converted when they are first needed."""

    def __init__(self, lasso: Lasso, arithmetic: Arithmetic) -> None:
        self.lasso, self.arithmetic = lasso, arithmetic
        self.y, self.alpha, self.l2 = map(self.read, (lasso.y, lasso.alpha, lasso.l2))
        self.zero = arithmetic.convert(0.0)
        self.s = np.full(len(self.y), self.read(lasso.gain), dtype=object)
        if lasso.sample_weight is not None:
            self.s = self.s * self.read(lasso.sample_weight)
        self._unweighted = bool(np.all(self.s == 1))
        self.peaks, self.most = column_peaks(lasso.design), most_independent(lasso)
        self.unpenalised = (lasso.factors == 0) | (lasso.alpha.value == 0)
        self.free = self.unpenalised & (not lasso.positive)
        self.pull = self.chop(self.weigh(self.y), np.abs(self.y * self.s))
        self._converted: dict[int, Numbers] = {}
        self._gram: tuple[dict[int, int], Numbers] = {}, np.empty((0, 0), dtype=object)

    def read(self, data: Constant) -> Any:
        return self.arithmetic.convert(data.value if data.exact is None else data.exact)

    def weights(self, columns: Indices) -> Numbers:
        if self.lasso.weights is None:
            return np.full(len(columns), self.zero + 1, dtype=object)
        return self.read(self.lasso.weights.take(columns))

    def sizes(self, columns: Indices) -> Numbers:
        return self.arithmetic.convert(self.peaks[columns])

    def block(self, columns: Indices) -> Numbers:
        """Those columns of `A`, as rows."""
        if new := [j for j in columns.tolist() if j not in self._converted]:
            size = BYTES_PER_ENTRY * len(new) * len(self.y)
            memory.require(size, f"Precise arithmetic on {len(new)} columns")
            part = self.lasso.design.take(np.array(new))
            for j, column in zip(
                new, (part.dense() if part.exact is None else part.exact).T, strict=True
            ):
                self._converted[j] = self.arithmetic.convert(column)
        block = np.empty((len(columns), len(self.y)), dtype=object)
        for row, j in enumerate(columns.tolist()):
            block[row] = self._converted[j]
        return block

    def correlate(self, columns: Indices, p: Numbers) -> Numbers:
        return self.arithmetic.times(self.block(columns), p)

    def mean(self, vectors: Numbers) -> Any:
        return dot(vectors, self.s) / self.s.sum()

    def weigh(self, vectors: Numbers) -> Numbers:
        """`W` times a vector, or times each row."""
        if vectors.ndim == 2:
            return np.array([self.weigh(row) for row in vectors]).reshape(vectors.shape)
        if self.lasso.intercept:
            mean = self.mean(vectors)
            vectors = np.fromiter((entry - mean for entry in vectors), object)
        return vectors if self._unweighted else vectors * self.s

    def gram(self, columns: Indices) -> Numbers:
        """`AᵀWA + l2·I` on those columns. What the last call computed is used again."""
        places, last = self._gram
        before = np.array([places.get(j, -1) for j in columns.tolist()], dtype=np.intp)
        old, new = np.flatnonzero(before >= 0), np.flatnonzero(before < 0)
        gram = np.empty((len(columns), len(columns)), dtype=object)
        gram[np.ix_(old, old)] = last[np.ix_(before[old], before[old])]
        if len(new):
            gram[:, new] = self.correlate(columns, self.weigh(self.block(columns[new])).T)
            gram[new] = gram[:, new].T
            gram[new, new] += self.l2
            self._gram = {j: place for place, j in enumerate(columns.tolist())}, gram
        return gram

    def solve(self, columns: Indices, sides: Numbers) -> Numbers:
        """The Gram matrix's inverse times `sides`."""
        arithmetic, rows = self.arithmetic, len(self.y)
        if len(columns) <= rows:
            return arithmetic.solve(self.gram(columns), sides)
        # Only a ridge term allows more columns than rows, and Woodbury's system is then smaller.
        across = self.block(columns)
        system = self.weigh(arithmetic.times(across.T, across)).T
        system[np.diag_indices(rows)] += self.l2
        inner = arithmetic.solve(system, self.weigh(arithmetic.times(across.T, sides).T).T)
        return (sides - arithmetic.times(across, inner)) / self.l2

    def chop(self, numbers: Numbers, sizes: Any) -> Numbers:
        """The numbers, with zero for those that are only rounding beside `sizes`."""
        if self.arithmetic.tolerance == 0:
            return numbers
        noise = np.abs(numbers) <= sizes * self.arithmetic.tolerance
        return np.where(noise, self.zero, self.arithmetic.tidy(numbers))

    def chop_coefficients(self, columns: Indices, x: Numbers) -> Numbers:
        if self.arithmetic.tolerance == 0 or not len(x):
            return x
        sizes = self.arithmetic.convert(np.maximum(self.peaks[columns], TINY))
        return self.chop(x, np.abs(x * sizes).sum() / sizes)

    def face(self, columns: Indices, signs: Any) -> Face:
        arithmetic, pull = self.arithmetic, self.pull
        across = self.block(columns)
        sides = np.column_stack([arithmetic.times(across, pull), self.weights(columns) * signs])
        solved = arithmetic.tidy(self.solve(columns, sides))
        fit, p1 = self.weigh(arithmetic.times(across.T, solved).T)
        p0 = arithmetic.tidy(pull - fit)
        size = np.abs(pull).sum() if not self.lasso.l2.value else self.zero
        if len(columns) == self.most or np.all(self.chop(p0, size) == 0):
            p0 = np.full(len(p0), self.zero, dtype=object)
        u, v = (self.chop_coefficients(columns, part) for part in solved.T)
        return Face(columns, signs, u, v, p0, arithmetic.tidy(p1))

    def x(self, face: Face, alpha: Any) -> Numbers:
        return self.chop(plus(face.u, face.v, -alpha), np.abs(face.u))

    def intercept(self, columns: Indices, x: Numbers) -> Any:
        if not self.lasso.intercept:
            return self.zero
        return self.mean(self.y) - dot(self.correlate(columns, self.s), x) / self.s.sum()

    def suspects(self, basis: Indices, p: Numbers, alpha: Any) -> Indices:
        """The other columns for which floats cannot prove `|A_jᵀp| < α·w_j`, worst first."""
        with working_precision(64), np.errstate(all="ignore"):
            balls = [ball(entry) for entry in p]
            unit = max(entry.abs_upper() for entry in balls)
            if unit == 0:
                return np.setdiff1d(np.flatnonzero(self.unpenalised | bool(alpha == 0)), basis)
            scaled = [entry / unit for entry in balls]
            point, limit = np.array([float(entry) for entry in scaled]), below(ball(alpha) / unit)
            found, w = point @ self.lasso.design.values, self.lasso.factors
            reach = found if self.lasso.positive else np.abs(found)
            doubtful = ~inside(reach, self.peaks, np.abs(point).sum(), len(p), limit, w)
            doubtful[basis] = False
            columns = np.flatnonzero(doubtful)
            excess = (reach[columns] - limit * w[columns]) / self.peaks[columns]
        return columns[np.argsort(-np.where(self.peaks[columns] > 0, excess, -np.inf), stable=True)]

    def excesses(
        self, basis: Indices, p: Numbers, alpha: Any
    ) -> Iterator[tuple[Indices, Any, Numbers]]:
        """In chunks: the suspects, their signs, and by how much each exceeds its bound."""
        suspects, count = self.suspects(basis, p, alpha), max(CHUNK, len(basis) // 2)
        length = np.abs(p).sum() if self.arithmetic.tolerance != 0 else self.zero
        while len(suspects):
            columns, suspects, count = suspects[:count], suspects[count:], 2 * count
            found = self.correlate(columns, p)
            signs = np.where((found < 0) & (not self.lasso.positive), -1, 1).astype(object)
            reach = found if self.lasso.positive else np.abs(found)
            excess = reach - self.weights(columns) * alpha
            yield columns, signs, self.chop(excess, self.sizes(columns) * length)

    def violators(self, basis: Indices, p: Numbers, alpha: Any) -> tuple[Indices, Any]:
        """Some columns that break the dual constraint, worst first, if any do; and their signs."""
        if not np.all(p == 0):
            for columns, signs, excess in self.excesses(basis, p, alpha):
                if len(bad := np.flatnonzero(excess > 0)):
                    bad = bad[np.argsort(-excess[bad] / self.sizes(columns[bad]), stable=True)]
                    return columns[bad], signs[bad]
        return basis[:0], np.empty(0, dtype=object)
