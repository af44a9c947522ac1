"""What intervals and balls share: each result of theirs holds the true value."""

from typing import Any, Protocol

import numpy as np

from lassodual.arithmetic.floats import sorted_prox
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Constant


class Enclosing(Algebra, Protocol):
    def enclose(self, middle: Any, radius: Any = None) -> Value:
        """All points within `radius` of `middle`, entry by entry."""

    def middle(self, v: Value) -> Any:
        """Floats near the true value."""

    def above(self, v: Value) -> float:
        """A float that is at least the true number: +∞ if that is not enclosed."""

    def below(self, v: Value) -> float:
        """A float that is at most the true number: −∞ if that is not enclosed."""

    def union(self, a: Value, b: Value) -> Value:
        """Encloses both numbers, and all between them."""

    def holds(self, condition: Condition) -> bool:
        """Whether the condition is true of every enclosed point."""

    def shrinkage(self, condition: Condition) -> Any:
        """A guess at the factor that brings a point inside a bound that does not scale with it."""


def sorted_excess(ops: Enclosing, v: Value, sequence: Constant, radius: Value) -> Value:
    """Enclose the squared distance from `v` to a ball `C`, from a guess `x` at `v − P_C(v)`.

    Any `w` in `C` gives at most `‖v − w‖²`. Any `x` gives at least `2⟨v, x⟩ − 2σ_C(x) − ‖x‖²`.
    """
    size, middle = ops.below(radius), ops.middle(v)
    if not np.isfinite(middle).all():
        return ops.constant(np.nan)
    guess = sorted_prox(np.maximum(middle, 0.0), size * sequence.value)
    x, w = ops.enclose(guess), ops.pos(v - ops.enclose(guess))
    reach = ops.above(ops.sorted_ratio(w, sequence))
    if not reach <= size:
        share = np.nextafter(max(size, 0.0) / reach, 0.0)
        w = ops.multiply(ops.constant(float(share)), w)
    support = ops.multiply(radius, ops.sorted_sum(x, sequence))
    low = (ops.inner(v, x) - support) * 2 - ops.sum_squares(x)
    return ops.union(low, ops.sum_squares(v - w))
