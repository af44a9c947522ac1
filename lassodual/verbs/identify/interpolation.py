"""Find two solutions of a path of which an answer is a weighted mean, as `coef(fit, s=)` gives."""

import math
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from lassodual.conventions.scales import by_row
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.verbs.check.excess import attempt
from lassodual.verbs.identify.changes import FITTED
from lassodual.verbs.identify.search import Candidate, weight
from lassodual.verbs.identify.variants import Point, Variant
from lassodual.verbs.solve.solving import PROMISE, solve_to

# The path is first solved at these distances from α on each side, as natural logarithms.
STEPS = (0.05, 0.2, 0.6, 1.3, 2.4)
# Those solutions must span all but this share of the squared distance to the answer.
PROMISING = 0.1
ROUNDS = 10
# An excess below this share of the optimum needs no explanation.
NOISE = 1e-9
# The two ends and the weight are fitted. The weight then gives α, or is given by it.
UNKNOWNS = 2


class Interpolation(NamedTuple):
    """`repaired` has the solution in place of the mean, at the α that the weight gives."""

    alphas: tuple[float, float]
    repaired: Variant


class _Path:
    """Solutions at `t` times a candidate's α, and with `along` its `l2`.

    They are attemptd as flat vectors, in which each coefficient counts by its column's length.
    """

    def __init__(self, candidate: Candidate, along: bool) -> None:
        self.candidate, self.along, variant = candidate, along, candidate.variant
        self.lengths = by_row(variant.matrix.norms, variant.x)
        self.answer = np.ravel(self.lengths * variant.point.x)
        self.points: dict[float, Point] = {}
        self.solved: dict[float, Array] = {}

    def model(self, t: float) -> Model:
        alpha, l2, _ = self.candidate.fit
        return self.candidate.variant.model(t * alpha, t * l2 if self.along else l2)

    def at(self, t: float) -> Array:
        if t not in self.solved:
            found = solve_to(self.model(t), PROMISE)
            self.points[t] = Point(np.nan_to_num(found.x), found.intercept)
            self.solved[t] = np.ravel(self.lengths * self.points[t].x)
        return self.solved[t]

    def explore(self) -> None:
        """Stop where the solution is zero, or has far more nonzeros than the answer."""
        most = 2 + 1.5 * np.count_nonzero(self.answer)
        for side in (1, -1):
            for step in STEPS:
                x = self.at(math.exp(side * step))
                if np.count_nonzero(x) > most or (side > 0 and not x.any()):
                    break

    def mixture(self) -> tuple[Array, Array, float]:
        """The solved `t`, the weights whose mean comes nearest, and the squared distance left."""
        ts = np.array(list(self.solved))
        offsets = np.column_stack([each - self.answer for each in self.solved.values()])
        unit = np.linalg.norm(offsets, axis=0).min() or 1.0
        # Scaled to sum to 1, these weights give the point of the convex hull nearest to zero.
        target = np.append(np.zeros(len(offsets)), 1.0)
        weights = nnls(np.vstack([offsets / unit, np.ones(len(ts))]), target, maxiter=1000)[0]
        weights /= weights.sum()
        return ts, weights, float(np.square(offsets @ weights).sum())

    def pair(self) -> tuple[float, float, float, float]:
        """The squared distance to the nearest chord, its ends, and the weight of the second."""
        chords = []
        for (s, start), (t, end) in combinations(sorted(self.solved.items()), 2):
            chord, offset = end - start, self.answer - start
            share = float(np.clip(chord @ offset / (chord @ chord or 1.0), 0, 1))
            chords.append((float(np.square(offset - share * chord).sum()), s, t, share))
        return min(chords)


def _search(path: _Path, needed: float) -> Interpolation | None:
    distance = float(np.square(path.answer - path.at(1.0)).sum())
    path.explore()
    for _ in range(ROUNDS):
        ts, weights, left = path.mixture()
        if not left < PROMISING * distance:
            return None
        if path.pair()[0] <= needed**3 * distance:
            break
        for side in (ts < ts @ weights, ts > ts @ weights):
            if weights[side].any():
                path.at(float(np.average(ts[side], weights=weights[side])))
    left, low, high, share = path.pair()
    middle = (1 - share) * low + share * high
    if not left < needed * np.square(path.answer - path.at(middle)).sum():
        return None
    variant = path.candidate.variant
    # Both x and our solutions are inexact, and that must not pass for a chord.
    at_middle = attempt(path.model(middle), *variant.point, NOISE)
    if not at_middle.share > NOISE:
        return None
    start, end, solution = (path.points[t] for t in (low, high, middle))
    x, b = (
        given - (1 - share) * first - share * second + right
        for given, first, second, right in zip(variant.point, start, end, solution, strict=True)
    )
    repaired = Point(
        np.where(solution.x == 0, 0.0, x), solution.intercept if variant.refitted else b
    )
    strength = path.candidate.fit.alpha or path.candidate.fit.l2
    return Interpolation((low * strength, high * strength), variant.at(repaired))


def interpolation(candidate: Candidate) -> Interpolation | None:
    """The ends of a chord of the candidate's path that is far nearer to `x` than the path is."""
    alpha, l2, _ = candidate.fit
    spare = candidate.spare - UNKNOWNS
    if spare <= 0 or not (alpha or l2):
        return None
    needed = 10 ** (-FITTED * weight(spare))
    paths = (_Path(candidate, along) for along in ((True, False) if alpha and l2 else (True,)))
    # Another problem than the user's may have no optimum.
    with suppress(InputError):
        return next(filter(None, (_search(path, needed) for path in paths)), None)
    return None
