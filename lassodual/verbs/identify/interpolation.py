"""Find two solutions of a path of which an answer is a weighted mean, as `coef(fit, s=)` gives."""

import math
from contextlib import suppress
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, nnls

from lassodual.conventions.scales import by_row
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.verbs.check.excess import attempt
from lassodual.verbs.identify.search import Candidate, weight
from lassodual.verbs.identify.variants import Point, Variant
from lassodual.verbs.solve.solving import PROMISE, solve_to

# The path is first solved at these distances from α on each side, as natural logarithms.
STEPS = (0.05, 0.2, 0.6, 1.3, 2.4)
# Each round of solutions must leave at most this share of the squared distance to the answer.
# Where the loss has kinks the path jumps, and progress is slower.
PROMISING, PROMISING_AT_KINKS = 0.55, 0.8
# Refining ends once a round, or three at kinks, leave more than this share of what there was.
STALLED = 0.9
ROUNDS, POLISHING_STEPS, WIDEST = 10, 12, 6
# Solves are slow at kinks, so no further path is begun there after this many.
MOST_SOLVES = 120
# An excess below this share of the optimum needs no explanation.
NOISE = 1e-9
# The two ends and the weight are fitted. The weight then gives α, or is given by it.
UNKNOWNS = 2
# Several chords can pass through one mean, and their weights give values of α this far apart.
SLACK = 0.01
# The chord must leave at most this share of the squared distance from the path to the answer.
NEARER = 1e-3


class Interpolation(NamedTuple):
    """`repaired` has the solution in place of the mean, at the α that the weight gives."""

    alphas: tuple[float, float]
    repaired: Variant


class Nearness(NamedTuple):
    """The least squared distances from an answer to a solution, and to a mean of two."""

    solution: float = math.inf
    mean: float = math.inf
    solves: int = 0

    def including(self, path: "_Path") -> "Nearness":
        solution = min(self.solution, *map(path.distance, path.solved))
        return Nearness(solution, min(self.mean, path.chord().left), self.solves + len(path.solved))


class _Chord(NamedTuple):
    """The answer is at the squared distance `left` from the point a `share` of the way along."""

    left: float
    low: float
    high: float
    share: float


class _Path:
    """Solutions at `t` times a candidate's α, and with `along` its `l2`, which `ridge` multiplies.

    They are compared as flat vectors, in which each coefficient counts by its column's length.
    """

    def __init__(self, candidate: Candidate, along: bool, ridge: float = 1.0) -> None:
        self.candidate, self.along, self.ridge = candidate, along, ridge
        self.lengths = by_row(candidate.variant.matrix.norms, candidate.variant.x)
        self.answer = np.ravel(self.lengths * candidate.variant.point.x)
        self.jumps = candidate.variant.problem.loss.slopes() is not None
        self.points: dict[float, Point] = {}
        self.solved: dict[float, Array] = {}

    def model(self, t: float) -> Model:
        alpha, l2, _ = self.candidate.fit
        return self.candidate.variant.model(t * alpha, self.ridge * (t if self.along else 1) * l2)

    def at(self, t: float) -> Array:
        if t not in self.solved:
            found = solve_to(self.model(t), PROMISE)
            self.points[t] = Point(np.nan_to_num(found.x), found.intercept)
            self.solved[t] = np.ravel(self.lengths * self.points[t].x)
        return self.solved[t]

    def distance(self, t: float) -> float:
        return float(np.square(self.answer - self.at(t)).sum())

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
        weights = nnls(np.vstack([offsets / unit, np.ones(len(ts))]), target, maxiter=10**4)[0]
        weights /= weights.sum()
        return ts, weights, float(np.square(offsets @ weights).sum())

    def refine(self, ts: Array, weights: Array) -> None:
        """Solve at the mixture's centre on each side, and on each side of the chord's ends."""
        known, ends = np.sort(ts), list(self.chord()[1:3])
        for side in (ts < ts @ weights, ts > ts @ weights):
            if weights[side].any():
                ends.append(ts[side][weights[side].argmax()])
                self.at(float(np.average(ts[side], weights=weights[side])))
        # A path that jumps can hide a whole detour between two of its solutions.
        gaps = [np.linalg.norm(self.at(s) - self.at(t)) * (t - s) / t for s, t in pairwise(known)]
        inside = (known[1:] > ts[weights > 0].min()) & (known[:-1] < ts[weights > 0].max())
        for k in np.argsort(-inside.astype(float) * gaps)[: WIDEST * self.jumps]:
            self.at(math.sqrt(known[k] * known[k + 1]))
        for k in np.searchsorted(known, ends):
            for neighbour in np.setdiff1d(known[max(k - 1, 0) : k + 2], known[k]):
                self.at(math.sqrt(neighbour * known[k]))

    def miss(self, low: float, high: float) -> tuple[Array, float]:
        """The way to the answer from the nearest point of a chord, and that point's share."""
        chord, offset = self.at(high) - self.at(low), self.answer - self.at(low)
        share = min(max(float(chord @ offset / (chord @ chord or 1.0)), 0.0), 1.0)
        return offset - share * chord, share

    def chord(self) -> _Chord:
        misses = ((ends, *self.miss(*ends)) for ends in combinations(sorted(self.solved), 2))
        return min(_Chord(float(way @ way), *ends, share) for ends, way, share in misses)


def _middle(path: _Path, chord: _Chord) -> float:
    """The `t` that a chord's weight gives.

    Where the path jumps, each end holds over a range of `t`, so the weight gives a range too. The
    user's α is taken if it lies there, or else a usual multiple of it.
    """
    weights, known = np.array([1 - chord.share, chord.share]), np.sort(list(path.solved))
    middle, given = float(weights @ chord[1:3]), path.candidate.variant.problem
    if not path.jumps:
        return 1.0 if abs(middle - 1) < SLACK else middle
    ranges = []
    for end in chord[1:3]:
        gaps = np.array([np.square(path.at(t) - path.at(end)).sum() for t in known])
        same = np.flatnonzero(gaps <= NEARER * path.distance(end))
        below, above = same[0] - 1, same[-1] + 1
        ranges.append([np.append(known, 0.0)[below], np.append(known, math.inf)[above]])
    least, most = weights @ np.nan_to_num(ranges)
    own = given.alpha.value / path.candidate.fit.alpha if path.candidate.fit.alpha else 1.0
    usual = (own, 1.0, given.design.shape[0] * own, 2 * own)
    return next((t for t in usual if max(least, chord.low) < t < min(most, chord.high)), middle)


def _with_another_ridge(path: _Path) -> _Path:
    """A ridge term that was fitted to a mean is only near the path's. Fit it with the ends."""
    paths = {0.0: path}

    def miss(moves: Array) -> Array:
        logs = start + moves - 1
        other = _Path(path.candidate, path.along, math.exp(logs[2]))
        return paths.setdefault(logs[2], other).miss(*np.exp(logs[:2]))[0] / unit

    left, *ends, _ = path.chord()
    unit, start = math.sqrt(left) or 1.0, np.log([*ends, 1.0])
    # The differences' steps are relative, so the moves count from 1.
    found = least_squares(
        miss, np.ones(3), bounds=(-1, 3), diff_step=1e-4, max_nfev=POLISHING_STEPS
    )
    return paths[(start + found.x - 1)[2]]


def _fitted(path: _Path, needed: float) -> _Path:
    """The path, solved more finely wherever that brings a chord nearer to the answer."""
    candidate, distance = path.candidate, path.distance(1.0)
    rate = PROMISING_AT_KINKS if path.jumps else PROMISING
    path.explore()
    lefts = [math.inf] * (1 + 2 * path.jumps)
    for count in range(1, 1 + ROUNDS):
        ts, weights, left = path.mixture()
        if not left < rate**count * distance or path.chord().left <= needed**2 * distance:
            break
        if left > STALLED * lefts.pop(0):
            break
        lefts.append(left)
        path.refine(ts, weights)
    if candidate.strengths.l2.value is None and path.chord().left < rate**2 * distance:
        return _with_another_ridge(path)
    return path


def _confirmed(path: _Path, needed: float) -> Interpolation | None:
    candidate = path.candidate
    left, low, high, share = chord = path.chord()
    middle, variant = _middle(path, chord), candidate.variant
    if not left < needed * path.distance(middle):
        return None
    # Both x and our solutions are inexact, and that must not pass for a chord.
    if not attempt(path.model(middle), *variant.point, NOISE).share > NOISE:
        return None
    start, end, solution = (path.points[t] for t in (low, high, middle))
    x, b = (
        given - (1 - share) * first - share * second + right
        for given, first, second, right in zip(variant.point, start, end, solution, strict=True)
    )
    strength, repaired = candidate.fit.alpha or candidate.fit.l2, Point(x * (solution.x != 0), b)
    return Interpolation((low * strength, high * strength), variant.at(repaired))


def _sizes(variant: Variant) -> int:
    """How many blocks are not zero. Along a short chord, each block changes only in size."""
    penalty, x = variant.penalty, np.abs(variant.point.x)
    if penalty.separable and not penalty.entrywise:
        x = penalty.blocks.sums(x.reshape(len(x), -1).sum(axis=1))
    return int(np.count_nonzero(x))


def interpolation(candidate: Candidate, seen: Nearness) -> tuple[Interpolation | None, Nearness]:
    """The ends of a chord of the candidate's path that is far nearer to `x` than the path is.

    What is `seen` on the way is added to that of earlier paths.
    """
    alpha, l2, _ = candidate.fit
    spare = candidate.spare + (candidate.strengths.alpha.value is None)
    if min(spare, _sizes(candidate.variant)) <= UNKNOWNS or not (alpha or l2):
        return None, seen
    needed = NEARER ** weight(spare - UNKNOWNS)
    # Another problem than the user's may have no optimum.
    with suppress(InputError):
        for along in (True, False) if alpha and l2 else (True,):
            if seen.solves >= MOST_SOLVES and candidate.variant.problem.loss.slopes():
                break
            path = _fitted(first := _Path(candidate, along), needed)
            found = _confirmed(path, needed)
            for each in {first, path}:
                seen = seen.including(each)
            if found:
                return found, seen
    return None, seen
