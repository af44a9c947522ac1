"""The float solver for a Lasso: solve on a working set, and let violators join it."""

import math

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices
from lassodual.lasso_data import Lasso
from lassodual.solvers.point import Point
from lassodual.solvers.quadratic import newton
from lassodual.solvers.quadratic.columns import Columns
from lassodual.solvers.quadratic.gram import TALL_SHAPE, GramSet, TallSet
from lassodual.solvers.quadratic.sweeps import DenseSet, SparseSet, SweepSet

# A bound on passes over A, so that rounding cannot cause an endless loop.
ROUNDS = 300
# Where a whole Gram matrix takes fewer multiplications than this, rounds in Python cost more.
ROUND_COST = 1e7
# Columns with fewer rows than this are quicker to multiply than to bound.
SHORT = 100
# A Gram matrix pays for sparse columns up to this many, and rescues stalled sweeps up to this many.
FEW_SPARSE, GRAM_LIMIT = 100, 8000
# A round lowers the penalty to no less than STRIDE of the level of the worst violator, so that the
# support follows the path and is not replaced wholesale. That matters as the support nears the
# number of rows, so below 1/FILL of them the strides are longer.
STRIDE, FILL = 0.4, 2.5
# The share of its limit by which a condition may fail in a rough answer.
ROUGH = 0.03
# A zero whose correlation is under this share of its limit need not be swept.
FAR = 0.7
# A penalty this many times under the level is not worth the strides.
LEAP = 2.0**40
# A coefficient this small beside the terms that determine it is rounding, and becomes zero.
NEGLIGIBLE = 2.0**-47
# The square-root loss is solved as a sequence of squared ones, with at most this many levels.
LEVELS = 60


@kernel
def score(
    c: Array,
    weights: Array,
    norms: Array,
    inside: Indices,
    scores: Array,
    level: float,
    stride: float,
    noise: float,
    positive: bool,
) -> tuple[int, float]:
    """Score each column by how far it breaks its limit, per unit of length.

    Returns how many columns outside the working set break theirs, and the level at which none do.
    """
    for j in range(len(c)):
        size, limit = c[j] if positive else abs(c[j]), level * weights[j]
        broken = size - limit > newton.TIE * limit + noise * norms[j]
        # An unpenalised column breaks its limit at every level, and sets none.
        scores[j] = (size / weights[j] if weights[j] else level + 1e-300) if broken else 0.0
    for j in inside:
        scores[j] = 0.0
    # Floats that are not negative are ordered as their bits are, and that loop vectorises.
    count, largest, bits = 0, 0, scores.view(np.int64)
    for j in range(len(c)):
        count += bits[j] != 0
        largest = max(largest, bits[j])
    bits[0] = largest
    worst = scores[0]
    if count:
        level = max(level, stride * worst)
        for j in range(len(c)):
            scores[j] = ((c[j] if positive else abs(c[j])) - level * weights[j]) / norms[j]
        for j in inside:
            scores[j] = -np.inf
    return count, worst


@kernel
def _tiny(x: Array, squares: Array, share: float) -> Indices:
    """The places of the nonzero terms of the fit that are under `share` of them all."""
    total, count, places = 0.0, 0, np.empty(len(x), np.intp)
    for j in range(len(x)):
        total += abs(x[j]) * math.sqrt(squares[j])
    for j in range(len(x)):
        places[count] = j
        count += x[j] != 0 and abs(x[j]) * math.sqrt(squares[j]) < share * total
    return places[:count]


class Solver:
    """Keeps its working set between calls, so that a grid of penalties starts warm."""

    def __init__(self, lasso: Lasso) -> None:
        self.lasso, self.source = lasso, Columns(lasso)
        self.weights, self.scores = lasso.factors, np.empty(lasso.design.shape[1])
        rows, cols = lasso.design.shape
        self.small = not lasso.design.sparse and (rows + cols) * cols * cols <= ROUND_COST
        self.set, self.may_sweep = self._first_set(), True

    def _first_set(self) -> GramSet | SweepSet:
        design, source = self.lasso.design, self.source
        if design.sparse:
            return SparseSet(source) if min(design.shape) > FEW_SPARSE else GramSet(source)
        if self.small:
            return GramSet(source)
        return DenseSet(source) if DenseSet.suits(source) else self._gram_set()

    def _gram_set(self) -> GramSet:
        return TallSet(self.source) if TallSet.suits(self.source) else GramSet(self.source)

    def _rescue(self) -> None:
        """Replace a stalled set. Only the first sweeps on dense columns leave a start to keep."""
        old = self.set
        if isinstance(old, DenseSet) and not old.resumed:
            self.set = self._gram_set()
            self.set.resume(old.columns, old.x, old.r)
        else:
            self.set, self.may_sweep = GramSet(self.source), False

    def solve(self, alpha: float) -> Point:
        if self.lasso.sqrt:
            values, r = self._square_root(alpha)
        else:
            self._descend(alpha)
            values, r = self.set.x, self.set.r
        if self.set.stalled and self.set.k <= GRAM_LIMIT:
            self._rescue()
            return self.solve(alpha)
        x = np.zeros(len(self.weights))
        x[self.set.columns] = self._with_true_zeros(values)
        return Point(x, self.source.intercept(x), self.source.weigh(r))

    def approach(self, alpha: float) -> tuple[Indices, Array, Array]:
        """Columns, their coefficients and the residual, with about the support of the solution."""
        self._descend(alpha, roughly=True)
        return self.set.columns, self.set.x, self.set.r

    def _descend(self, alpha: float, roughly: bool = False) -> None:
        """Solve the squared loss at `alpha`."""
        design, source = self.lasso.design, self.source
        heaviest = 1.0 if source.roots is None else float(source.roots.max())
        solved = not len(self.set.columns)
        rows, cols = design.shape
        if solved and self.small:
            self.set.admit(everything := np.arange(cols), everything[:0])
            solved = False
        level = 0.0
        for _ in range(ROUNDS):
            chosen, count, worst = self.set, 0, 0.0
            inside, r, sweeping = chosen.columns, chosen.r, isinstance(chosen, SweepSet)
            c = self._correlations(alpha) if sweeping or len(inside) < cols else np.zeros(cols)
            fill = min(1.0, FILL * (chosen.k + chosen.intake() / 2) / rows)
            stride = 0.0 if rows > TALL_SHAPE * cols else STRIDE * fill
            if len(inside) < cols:
                noise = 8 * newton.ROUNDING * heaviest * math.sqrt(r @ r)
                columns = c, self.weights, design.norms, inside, self.scores
                count, worst = score(*columns, alpha, stride, noise, self.lasso.positive)
            if solved and not count and (not chosen.k or chosen.confirms(c[inside])):
                return
            # Sweeps are slow where the support fills the rows. So the level makes no leap there,
            # and columns that are far from entering leave before the last and longest run.
            crowded = isinstance(chosen, SparseSet) and 2 * chosen.k > rows and level < LEAP * alpha
            worst = max(worst, level) if crowded and alpha < STRIDE * level else worst
            before, level, slack = level, max(alpha, stride * worst), 0.0
            # From zero, a level within one stride of the penalty is not worth a round.
            if not chosen.k and STRIDE * level < alpha:
                level = alpha
            if count:
                self._recruit(c, count, level)
            elif crowded and level == alpha:
                far = np.abs(c[inside]) < FAR * before * self.weights[inside]
                chosen.admit(inside[:0], np.flatnonzero(far & (chosen.x == 0)))
            # While many columns wait outside, a rough answer serves to choose among them.
            waiting = 100 * count > self.set.k and len(self.set.columns) < cols
            if level > alpha or (self.set.iterative and waiting and alpha):
                slack = ROUGH * min(1.0, worst / level - 1)
            if roughly and not slack:
                return
            inside = self.set.columns
            self.set.minimise(level * self.weights[inside], slack, c[inside])
            if self.set.stalled:
                return
            solved = level == alpha and not slack

    def _correlations(self, alpha: float) -> Array:
        """`Aᵀp`, with zeros for columns that are known to be within their limits."""
        design, p = self.lasso.design, self.source.weigh(self.set.r)
        if len(p) < SHORT or not len(self.set.columns):
            return design.estimate(p)
        c, computed = design.correlate_near(p, alpha, self.weights)
        return c if computed is None else c * computed

    def _recruit(self, c: Array, count: int, level: float) -> None:
        """Admit the best-scoring columns, in place of members that are far from entering."""
        chosen, scores, design = self.set, self.scores, self.lasso.design
        inside, outside = chosen.columns, len(scores) - len(chosen.columns)
        # Only a ridge term lets the support pass the rows, and then its Gram matrix is too large.
        if self.may_sweep and not chosen.iterative and chosen.k > 2 * design.shape[0] + FEW_SPARSE:
            self.set = (SparseSet if design.sparse else DenseSet)(self.source)
            self.set.resume(inside, chosen.x, chosen.r)
            chosen, inside = self.set, self.set.columns
        wanted = min(chosen.intake(), 2 * count + 4 + chosen.k // 8, outside)
        new = scores.argpartition(len(scores) - wanted)[len(scores) - wanted :]
        spare = new[:0]
        if len(inside) > 2 * chosen.k + 64 - wanted and outside > 2 * wanted and len(inside):
            margins = (np.abs(c[inside]) - level * self.weights[inside]) / design.norms[inside]
            idle = np.flatnonzero((margins < min(0.0, scores[new[0]])) & (chosen.x == 0))
            spare = idle[np.argsort(margins[idle])]
        new.sort()
        chosen.admit(new, spare)

    def _square_root(self, penalty: float) -> tuple[Array, Array]:
        """Find the level α at which the squared loss has `α = penalty·‖r‖`, or its limit α → 0.

        On a face, `r = r₀ + α·v` with `r₀ ⟂ v`, so that equation has a closed form there. Since
        `α/‖r‖` grows with α, each level narrows a bracket.
        """
        scale = math.sqrt(self.source.target @ self.source.target)
        low, high = 0.0, penalty * scale
        alpha = penalty * math.sqrt(self.set.r @ self.set.r) or high
        for _ in range(LEVELS):
            self._descend(alpha)
            chosen = self.set
            x, r = chosen.x, chosen.r
            norm = math.sqrt(r @ r)
            if (
                chosen.stalled
                or not (alpha and norm)
                or abs(alpha - penalty * norm) <= NEGLIGIBLE * alpha
            ):
                break
            low, high = (alpha, high) if alpha < penalty * norm else (low, alpha)
            slope = self.weights[chosen.columns] * np.sign(x)
            h = chosen.direction(slope)
            v = chosen.fit(h)
            rest, room = np.linalg.norm(r - alpha * v), 1 - penalty**2 * (v @ v)
            if room >= 0 and rest <= 2.0**-36 * norm + NEGLIGIBLE * scale:
                limit = self._with_true_zeros(x + alpha * h, 64 * NEGLIGIBLE)
                if (limit * slope >= 0).all() and not (self.lasso.positive and limit.min() < 0):
                    return limit, penalty * v
            root = penalty * rest / math.sqrt(room) if room > 0 else math.inf
            if abs(root - alpha) <= NEGLIGIBLE * alpha or high - low <= NEGLIGIBLE * high:
                break
            alpha = (
                max(root, alpha / 8) if low < root < high else max(math.sqrt(low * high), high / 8)
            )
        return x, r / (norm or 1.0)

    def _with_true_zeros(self, x: Array, share: float = NEGLIGIBLE) -> Array:
        """`x` with true zeros where a coefficient is only the rounding of a tie."""
        chosen, target = self.set, self.source.target
        if not chosen.k:
            return x
        if not len(suspects := _tiny(x, chosen.squares, share)):
            return x
        # Judge each by the rows that it touches: elsewhere the data may be in other units.
        block = abs(chosen.block)
        terms = block[suspects] @ (np.abs(x) @ block + np.abs(target))
        x = x.copy()
        x[suspects[np.abs(x[suspects]) * chosen.squares[suspects] <= share * terms]] = 0.0
        return x
