"""Read a formula in float intervals: each result encloses the true value.

A primitive that has no rule here encloses nothing, and is left to the balls.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.arithmetic import elementary
from lassodual.arithmetic.elementary import EXP_RANGE, RELATIVE_ERROR
from lassodual.arithmetic.enclosures import sorted_excess
from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.interval import EPSILON, TINY, Interval, gamma, unless_zero
from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.structures import Partition
from lassodual.data import sums
from lassodual.data.inputs import Constant, Indices

# Squares of numbers below this may underflow, so a Euclidean norm is padded by it.
ROOT_OF_TINY = 2.0**-450
# A point is shrunk by this share more than seems needed, for the rounding of that step.
SHRINKING_ROOM = 2.0**-48


class NotEnclosed(Exception):
    """The formula has a primitive that intervals do not read."""


class _Signs(Interval):
    """Entries that are known to be ±1."""

    __slots__ = ()

    def __mul__(self, other: Any) -> Interval:
        return (
            Interval(self.middle * other.middle, other.radius)
            if isinstance(other, Interval)
            else Interval(self.middle) * other
        )


def _linear(v: Interval, total: Callable[[Any], Any], terms: int) -> Interval:
    """A map that adds up to `terms` entries."""
    errors = gamma(terms) * abs(v.middle)
    return Interval(total(v.middle), total(errors + v.radius))


def _lengths(v: Interval, total: Callable[[Any], Any], terms: int) -> Interval:
    """Euclidean norms. By the triangle inequality, the radii's norms are theirs."""
    sizes = abs(v.middle)
    errors = gamma(terms) * sizes + v.radius
    pad = unless_zero(total(errors + sizes), ROOT_OF_TINY)
    return Interval(np.sqrt(total(sizes * sizes)), np.sqrt(total(errors * errors)) + pad)


def _rising(v: Interval, function: Callable[[Any], Any], terms: int) -> Interval:
    """A sum of products of `v ≥ 0` with weights, which never falls as an entry rises."""
    high = function(np.maximum(v.middle + v.reach, 0.0))
    low = high if v.exact else function(np.maximum(v.middle - v.reach, 0.0))
    found = Interval.between(low, high, gamma(2 * terms))
    return Interval(found.middle, found.radius + unless_zero((abs(v.middle) + v.radius).max()))


class Intervals:
    def __getattr__(self, primitive: str) -> Any:
        raise NotEnclosed(primitive)

    def constant(self, data: Constant | float) -> Interval:
        if not isinstance(data, Constant):
            return Interval(float(data), 0.0 if float(data) == data else math.inf)
        if data.exact is None:
            # Only a constant that has been found to hold signs is taken for one.
            return _Signs(data.value) if vars(data).get("signs") else Interval(data.value)
        return Interval(data.value, EPSILON * abs(data.value) + unless_zero(data.exact))

    def multiply(self, a: Interval, b: Interval) -> Interval:
        return a * b

    def divide(self, a: Interval, b: Interval) -> Interval:
        return a / b

    def take(self, v: Interval, indices: Indices) -> Interval:
        return v[indices]

    def abs(self, v: Interval) -> Interval:
        return Interval(abs(v.middle), v.radius)

    def pos(self, v: Interval) -> Interval:
        # What is surely negative becomes an exact zero.
        radius = np.minimum(v.radius, np.maximum(v.middle + v.reach, 0.0))
        return Interval(np.maximum(v.middle, 0.0), radius)

    def maximum(self, a: Interval, b: Interval) -> Interval:
        return Interval(np.maximum(a.middle, b.middle), np.maximum(a.radius, b.radius))

    def square(self, v: Interval) -> Interval:
        return v * v

    def sum(self, v: Interval) -> Interval:
        if not getattr(v.middle, "ndim", 0):
            return v
        return _linear(v, sums.total, sums.depth(v.middle.size))

    def max(self, v: Interval) -> Interval:
        return Interval.between(np.max(v.middle - v.reach), np.max(v.middle + v.reach))

    def inner(self, a: Interval, b: Interval) -> Interval:
        """Where the radius is far from underflow, it covers that too, and one product serves."""
        if np.ndim(a.middle) == np.ndim(b.middle) == 1:
            left, right = abs(a.middle), abs(b.middle)
            radius = gamma(sums.depth(len(left))) * (left @ right)
            if not b.exact:
                radius += np.add.reduce(left * b.radius)
            if not a.exact:
                radius += np.add.reduce(a.radius * (right + b.radius))
            if radius > TINY:
                return Interval(sums.products(a.middle[None], b.middle)[0], radius)
        return self.sum(a * b)

    def sum_squares(self, v: Interval) -> Interval:
        return self.inner(v, v)

    def norm(self, v: Interval, order: float | Fraction) -> Interval:
        if order == 2:
            return _lengths(v, np.sum, np.size(v.middle))
        if order not in (1, math.inf):
            raise NotEnclosed("norm")
        return (self.sum if order == 1 else self.max)(self.abs(v))

    def group_norms(self, v: Interval, groups: Partition) -> Interval:
        return _lengths(v, groups.sums, int(groups.sizes.max()))

    def root(self, v: Interval) -> Interval:
        return Interval.between(
            np.sqrt(np.maximum(v.middle - v.reach, 0)), np.sqrt(v.middle + v.reach)
        )

    def huber(self, v: Interval, delta: Constant) -> Interval:
        size, limit = self.abs(v), self.constant(delta)
        inside = -self.maximum(-size, -limit)
        return inside * (size - inside * 0.5)

    def exp(self, v: Interval) -> Interval:
        """`exp(m + r) − exp m ≤ 2r·exp m` for `r ≤ 1`. Below the range, the value is under TINY."""
        middle = elementary.exp(np.maximum(np.minimum(v.middle, EXP_RANGE), -EXP_RANGE))
        known = (v.middle <= EXP_RANGE) & (v.reach <= 1)
        radius = middle * (2 * v.radius + RELATIVE_ERROR) + TINY
        return Interval(middle, np.where(known, radius, math.inf))

    def softplus(self, v: Interval) -> Interval:
        """Its slope is at most 1. What `1 + small` rounds away goes back in to first order."""
        small = elementary.exp(-np.minimum(abs(v.middle), EXP_RANGE))
        total = 1 + small
        middle = elementary.log(total) + (small - (total - 1)) / total + np.maximum(v.middle, 0.0)
        return Interval(middle, 4 * RELATIVE_ERROR * middle + (v.radius + TINY))

    def xlogx(self, v: Interval) -> Interval:
        """For `t = max(m, 2r)`, `v·log v` is `v·log t` plus `v·log(v/t)`, which is under `2r`."""
        logs = elementary.log(np.maximum(v.middle, 2 * v.reach + TINY))
        middle = v.middle * logs
        radius = 2 * RELATIVE_ERROR * abs(middle) + (v.radius + TINY) * (abs(logs) + 2)
        return Interval(middle, radius)

    def row_sums(self, v: Interval, shape: tuple[int, int]) -> Interval:
        return _linear(v, lambda entries: Floats().row_sums(entries, shape), shape[1])

    def log_sum_exp(self, v: Interval, shape: tuple[int, int]) -> Interval:
        """Any number may be taken out of a row. With its largest out, the sum is 1 or more."""
        peaks = v.middle.reshape(shape, order="F").max(axis=1)
        sums = self.row_sums(self.exp(v - Interval(np.tile(peaks, shape[1]))), shape)
        logs = elementary.log(sums.middle)
        slope = 1 / np.maximum(sums.middle - sums.reach, 0.0)
        return Interval(peaks) + Interval(logs, RELATIVE_ERROR * abs(logs) + slope * sums.radius)

    def sorted_sum(self, v: Interval, sequence: Constant) -> Interval:
        return _rising(v, lambda end: Floats().sorted_sum(end, _normal(sequence)), len(v.middle))

    def sorted_ratio(self, v: Interval, sequence: Constant) -> Interval:
        return _rising(v, lambda end: Floats().sorted_ratio(end, _normal(sequence)), len(v.middle))

    def sorted_excess(self, v: Interval, sequence: Constant, radius: Interval) -> Any:
        return sorted_excess(self, v, sequence, radius)

    # What an interpreter that encloses has beside the primitives.

    def enclose(self, middle: Any, radius: Any = None) -> Interval:
        return Interval(middle, 0.0 if radius is None else radius)

    def middle(self, v: Interval) -> Any:
        return v.middle

    def above(self, v: Interval) -> float:
        end = float(v.middle + v.reach)
        if not math.isfinite(end):
            return math.inf
        return math.nextafter(end, math.inf) if v.radius else end

    def below(self, v: Interval) -> float:
        return 0.0 - self.above(-v)

    def union(self, a: Interval, b: Interval) -> Interval:
        ends = np.array([end(each) for each in (a, b) for end in (self.below, self.above)])
        return Interval.between(ends.min(), ends.max())

    def holds(self, condition: Condition) -> bool:
        left, right = _sides(condition)
        room, reach = right.middle - left.middle, left.reach + right.reach
        # A difference has its true sign, and is NaN where both its terms overflowed.
        room = (-abs(room) if condition.relation == "==" else room) - reach
        return bool(np.minimum.reduce(room, None, initial=0.0) >= 0)

    def shrinkage(self, condition: Condition) -> float:
        left, right = _sides(condition)
        a, b = np.asarray(left.middle + left.reach), np.asarray(right.middle - right.reach)
        if not (failed := a > b).any():
            return 1.0
        ratios = np.where(b > 0, b / a, a / b)[failed]
        least = ratios[ratios > 0].min(initial=math.inf)
        return min(1.0, float(least) * (1 - SHRINKING_ROOM))


def _sides(condition: Condition) -> tuple[Interval, Interval]:
    left = condition.left
    return Intervals().abs(left) if condition.relation == "abs<=" else left, condition.right


def _normal(sequence: Constant) -> Constant:
    """A sequence whose sums do not overflow, and whose floats are within a rounding of it."""
    if sequence.value[0] > 1 / TINY or (sequence.exact is not None and sequence.value[-1] < TINY):
        raise NotEnclosed("sequence")
    return sequence
