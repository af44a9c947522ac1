"""Floats with a radius: vectors of intervals, at the speed of NumPy.

A radius is a sum of products of numbers that are not negative, so its own rounding is a tiny share
of it. That share is added once, when the radius is read. An exact zero stays exact. Overflow ends
in a radius that is not finite, which proves nothing.
"""

from typing import Any

import numpy as np

# Twice the rounding of one operation, and more than all that one can lose to underflow.
EPSILON, TINY = 2.0**-52, 2.0**-900
# Covers the rounding of a radius through 2⁴⁰ operations.
WIDENING = 1 + 2.0**-10


def gamma(terms: int) -> float:
    """Twice the most that a sum of this many products is off, as a share of their sizes' sum."""
    return (terms + 8) * EPSILON


def unless_zero(size: Any, pad: float = TINY) -> Any:
    """A cover for underflow, wherever there is anything to underflow."""
    return pad * (size != 0)


class Interval:
    """All points within `radius` of `middle`. One radius may serve a whole vector."""

    __slots__ = ("middle", "radius")
    # So that a NumPy number beside an interval reaches these methods.
    __array_ufunc__ = None

    def __init__(self, middle: Any, radius: Any = 0.0) -> None:
        self.middle, self.radius = middle, radius

    @staticmethod
    def between(low: Any, high: Any, error: float = 0.0) -> "Interval":
        """From two ends, each of which may be off by a rounding and by a share `error`."""
        size = abs(low) + abs(high)
        slack = (error + 2 * EPSILON) * size + unless_zero(size)
        return Interval((low + high) / 2, abs(high - low) / 2 + slack)

    @property
    def exact(self) -> bool:
        return type(self.radius) is float and not self.radius

    @property
    def reach(self) -> Any:
        """The radius, with its own rounding."""
        return self.radius * WIDENING

    def radii(self) -> Any:
        """The radius of each entry."""
        return self.radius if np.ndim(self.radius) else np.full(np.shape(self.middle), self.radius)

    def ravel(self, order: Any) -> "Interval":
        return Interval(self.middle.ravel(order), self.radii().ravel(order))

    def __getitem__(self, places: Any) -> "Interval":
        radius = self.radius[places] if np.ndim(self.radius) else self.radius
        return Interval(self.middle[places], radius)

    def __neg__(self) -> "Interval":
        return Interval(-self.middle, self.radius)

    def _summed(self, middle: Any, other: "Interval") -> "Interval":
        radius = EPSILON * abs(middle)
        for each in (self, other):
            if not each.exact:
                radius += each.radius
        return Interval(middle, radius)

    def __add__(self, other: Any) -> "Interval":
        other = _interval(other)
        return self._summed(self.middle + other.middle, other)

    def __sub__(self, other: Any) -> "Interval":
        other = _interval(other)
        return self._summed(self.middle - other.middle, other)

    def __rsub__(self, other: Any) -> "Interval":
        return _interval(other) - self

    def __mul__(self, other: Any) -> "Interval":
        other = _interval(other)
        a, b = abs(self.middle), abs(other.middle)
        radius = a * b * EPSILON
        if not other.exact:
            radius += a * other.radius
            b = b + other.radius
        if not self.exact:
            radius += self.radius * b
            a = a + self.radius
        return Interval(self.middle * other.middle, radius + unless_zero(np.minimum(a, b)))

    def __truediv__(self, other: Any) -> "Interval":
        other = _interval(other)
        middle = np.divide(self.middle, other.middle)
        size, least = abs(middle), np.maximum(abs(other.middle) - other.reach, 0.0)
        # The cover for underflow comes first, since a small divisor magnifies it.
        moved = self.radius + (size + TINY) * other.radius
        nonzero = unless_zero(abs(self.middle) + self.radius)
        moved = moved if other.exact else (moved + TINY) * (nonzero > 0)
        return Interval(middle, moved / least + EPSILON * size + nonzero)

    __radd__, __rmul__ = __add__, __mul__


def _interval(value: Any) -> Interval:
    return value if isinstance(value, Interval) else Interval(float(value))
