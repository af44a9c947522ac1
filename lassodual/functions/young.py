"""Try a conjugate against the Fenchel–Young inequality, `h(v) + h*(u) ≥ ⟨u, v⟩`.

A conjugate that is too small breaks it. It is an equality at a subgradient, so one that is too
large is not tight there. Floats find the suspects, and only ball arithmetic makes one a witness.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from lassodual.arithmetic.balls import Balls, enclose, holds
from lassodual.arithmetic.floats import Floats, violation
from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.primitives import Condition
from lassodual.data.inputs import Array
from lassodual.functions.base import Function

BITS = 256
# Two values agree within this share of the terms in play.
ROUNDING = 1e-8
# Multiples of a subgradient, which land in a conjugate's domain if that is too wide.
STRETCHES = (1.001, 1.1, 2.0, 0.5)
# Secants span this share of a point's size. They take two values of `h` for each entry.
STEP, MOST_SECANTS = 2.0**-100, 1000


class Trial(NamedTuple):
    """Two floats that should be equal, and the size of their terms.

    Where they are not, `confirmed` says whether ball arithmetic shows a fault at the `points`.
    """

    left: float
    right: float
    size: float
    points: dict[str, Array]
    confirmed: Callable[[], bool]

    def agrees(self, slack: float = ROUNDING, floor: float = 0.0) -> bool:
        allowed = slack * (floor + self.size)
        return math.isclose(self.left, self.right, rel_tol=slack, abs_tol=allowed)


def in_floats(h: Function, v: Array) -> float:
    """`h(v)`, where a point that misses the domain by rounding is moved into it."""
    missed = max(map(violation, h.domain(Floats(), v)), default=0.0)
    if missed > ROUNDING * np.abs(v).max():
        return math.inf
    return float(h.formula(Floats(), h.clip(v) if missed else v))


def _fails(condition: Condition) -> bool:
    """Whether the condition is false of every point in its balls."""
    left, right = np.ravel(condition.left), np.ravel(condition.right)
    return bool(np.any((left if condition.relation == "<=" else np.abs(left)) > right))


def at_least(h: Function, v: Any) -> arb:
    """Encloses `h` on the part of the balls `v` in its domain. It is +∞ if there is none."""
    value = arb(h.formula(Balls(), v))
    for each in h.domain(Balls(), v):
        if each.relation == "==":
            # A singular form's range is known only in floats, and its value is never enclosed.
            each = Condition(
                each.left - each.right, "abs<=", arb(0 if value.is_finite() else "nan")
            )
        if _fails(each):
            return arb(math.inf)
    return value


def in_balls(h: Function, v: Any) -> arb:
    """Encloses `h(v)`. It is NaN unless the balls `v` are proved to be in the domain."""
    return arb(h.formula(Balls(), v) if all(map(holds, h.domain(Balls(), v))) else math.nan)


def _subgradients(h: Function, v: Array) -> Any:
    """Balls that hold every subgradient at `v`: by convexity, secants bound each entry."""
    point, slopes = enclose(v), []
    middle = in_balls(h, point)
    for i, step in enumerate(enclose(np.where(v, np.abs(v), np.abs(v).max() or 1.0))):
        ends = []
        for move in (step * STEP, -step * STEP):
            moved = point.copy()
            moved[i] += move
            ends.append((in_balls(h, moved) - middle) / move)
        slopes.append(arb.union(*ends))
        if not slopes[-1].is_finite():
            return None
    return np.array(slopes)


def _beyond_rounding(a: arb, b: arb, v: Any, u: Any, sign: int) -> bool:
    """Whether `a + b − ⟨u, v⟩` is proved to have that sign, by more than rounded data explain."""
    if b == math.inf:
        return sign > 0 and bool(a.is_finite())
    size = abs(a) + abs(b) + Balls().inner(np.abs(u), np.abs(v))
    return bool(sign * (a + b - Balls().inner(u, v)) > size * (ROUNDING / 2))


def _slack_at_subgradient(h: Function, other: Function, v: Array, u: Array) -> bool:
    """Whether `other` exceeds `h*` at a true subgradient at `v`. The guess `u` only saves time."""
    point = enclose(v)
    value = in_balls(h, point)

    def slack(slopes: Any) -> bool:
        return _beyond_rounding(value, at_least(other, slopes), point, slopes, 1)

    if len(v) > MOST_SECANTS or not slack(enclose(u)):
        return False
    return (slopes := _subgradients(h, v)) is not None and slack(slopes)


@dataclass(frozen=True)
class Pair:
    """A function, and what it claims for its conjugate."""

    h: Function
    conjugate: Function

    def too_small(self, v: Array, u: Array) -> bool:
        with working_precision(BITS):
            a, b = enclose(v), enclose(u)
            return _beyond_rounding(in_balls(self.h, a), in_balls(self.conjugate, b), a, b, -1)

    def too_large(self, v: Array, u: Array) -> bool:
        """Each function of a true pair is the other's conjugate, so either side may show it."""
        with working_precision(BITS):
            sides = (self.h, self.conjugate, v, u), (self.conjugate, self.h, u, v)
            return any(_slack_at_subgradient(*side) for side in sides)

    def refuted(self, v: Array, u: Array) -> bool:
        """For a `u` that is meant to be a subgradient at `v`."""
        return self.too_small(self.h.clip(v), self.conjugate.clip(u)) or self.too_large(v, u)

    def equality(self, v: Array, u: Array, value: float | None = None) -> Trial:
        """`h(v) + h*(u) = ⟨u, v⟩`, for a subgradient `u` at `v`. `value` is `h(v)`, if known."""
        terms = in_floats(self.h, v) if value is None else value, in_floats(self.conjugate, u)
        size = sum(abs(term) for term in terms if term < math.inf) + np.abs(u) @ np.abs(v)
        return Trial(sum(terms), float(u @ v), size, {"v": v, "u": u}, partial(self.refuted, v, u))

    def inequality(self, v: Array, u: Array, value: float | None = None) -> Trial:
        """`h(v) + h*(u) ≥ ⟨u, v⟩`, with `u` moved into the conjugate's domain."""
        total = self.equality(v, u := self.conjugate.clip(u), value)
        return total._replace(
            left=min(total.left, total.right), confirmed=partial(self.too_small, v, u)
        )

    def around(self, v: Array, u: Array) -> Iterator[Trial]:
        """The inequality at multiples of a subgradient."""
        value = in_floats(self.h, v)
        return (self.inequality(v, stretch * u, value) for stretch in STRETCHES)

    def gap(self, v: Array, u: Array, expected: float) -> float:
        """`h(v) + h*(u) − ⟨u, v⟩`, whatever the domains. Past `expected`, balls take it again."""

        def read(ops: Any, v: Any, u: Any) -> float:
            return float(self.h.formula(ops, v) + self.conjugate.formula(ops, u) - ops.inner(u, v))

        if abs(plain := read(Floats(), v, u)) <= expected:
            return plain
        with working_precision(BITS):
            return plain if math.isnan(ball := read(Balls(), enclose(v), enclose(u))) else ball

    def _trials(self, solution: Array, partner: Array) -> Iterator[Trial]:
        yield self.inequality(self.h.clip(solution), partner)
        random = np.random.default_rng(0).standard_normal(len(solution))
        for start in (solution, random * (np.abs(solution).max() or 1.0)):
            if (u := slope(self.h, v := self.h.clip(start))) is not None:
                yield self.equality(v, u)
                yield from self.around(v, u)

    def breach(self, solution: Array, partner: Array) -> Trial | None:
        """A confirmed fault, looked for around a solution and its dual partner."""
        suspects = (each for each in self._trials(solution, partner) if not each.agrees())
        return next((each for each in suspects if each.confirmed()), None)


def slope(h: Function, v: Array) -> Array | None:
    """A subgradient, if floats find `v` in the domain and hold one there."""
    with suppress(OverflowError):
        inside = np.isfinite(v).all() and math.isfinite(in_floats(h, v))
        if inside and np.isfinite(u := h.subgradient(v)).all():
            return u
    return None
