"""Look for a pair of points at which a conjugate breaks the Fenchel–Young inequality.

`h(v) + h*(u) ≥ ⟨u, v⟩` always, so a conjugate that is too small breaks it. It is an equality at a
subgradient, so one that is too large is not tight there.
"""

import math
from collections.abc import Iterator

import numpy as np

from lassodual.arithmetic.floats import Floats, violation
from lassodual.data.inputs import Array
from lassodual.functions.base import Function
from lassodual.verbs.verify.report import Witness

# Some subgradients come from an inner solver, so less than this share of the terms is not held
# against a conjugate.
SLACK = 1e-6
# Multiples of a subgradient, which land in a conjugate's domain if that is too wide.
STRETCHES = (1.001, 1.1, 2.0, 0.5)


def _value(h: Function, v: Array, slack: float) -> float:
    inside = all(violation(each) <= slack * np.abs(v).max() for each in h.domain(Floats(), v))
    return float(h.formula(Floats(), v)) if inside else math.inf


def _trials(h: Function, solution: Array, partner: Array) -> Iterator[tuple[Array, Array, bool]]:
    """Pairs `v`, `u`, and whether `u` is a subgradient at `v`."""
    yield solution, partner, False
    random = np.random.default_rng(0).standard_normal(len(solution))
    for start in (solution, random * (np.abs(solution).max() or 1.0)):
        v = h.clip(start)
        if _value(h, v, 0.0) < math.inf and np.isfinite(u := h.subgradient(v)).all():
            yield v, u, True
            yield from ((v, stretch * u, False) for stretch in STRETCHES)


def broken_conjugate(name: str, h: Function, solution: Array, partner: Array) -> Witness | None:
    """A witness against the conjugate of `h`, tried around the solution and its dual partner."""
    conjugate = h.conjugate()
    for v, u, tight in _trials(h, solution, partner):
        # Leaving a domain by rounding must count against neither side.
        terms = [_value(h, v, 0.0), _value(conjugate, u, SLACK if tight else 0.0), -float(u @ v)]
        gap = sum(terms)
        # A constant that is added to `h` and taken from `h*` shows in the terms' sizes.
        allowed = SLACK * (sum(map(abs, terms)) + float(np.abs(u) @ np.abs(v)))
        if gap < -allowed or (tight and (gap > allowed or gap == math.inf)):
            fault = "too small" if gap < 0 else "too large"
            where = "must never be negative" if gap < 0 else "must be 0 at a subgradient"
            return Witness(
                f"The conjugate of {name} is {fault}: {name}(v) + {name}*(u) − ⟨u, v⟩ {where}, "
                f"and is {gap:.6g}.",
                {"v": v, "u": u},
            )
    return None
