"""Exact numbers `a + b·√q`, in which the square-root loss has its solutions."""

from dataclasses import dataclass
from functools import total_ordering
from typing import Any

from flint import arb, fmpq

from lassodual.arithmetic.precision import working_precision


@total_ordering
@dataclass(frozen=True, eq=False, slots=True)
class Surd:
    """`a + b·√q` with `b ≠ 0` and `q` no square. Whatever is rational is an `fmpq` instead."""

    a: Any
    b: Any
    q: Any

    @staticmethod
    def root(square: Any) -> Any:
        """The square root of a rational, exactly."""
        square = fmpq(square)
        if square.p.is_square() and square.q.is_square():
            return fmpq(square.p.isqrt(), square.q.isqrt())
        return Surd(fmpq(0), fmpq(1), square)

    def _like(self, a: Any, b: Any) -> Any:
        return Surd(a, b, self.q) if b else a

    def __add__(self, other: Any) -> Any:
        a, b = parts(other)
        return self._like(self.a + a, self.b + b)

    def __mul__(self, other: Any) -> Any:
        a, b = parts(other)
        return self._like(self.a * a + self.b * b * self.q, self.a * b + self.b * a)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Surd":
        return Surd(-self.a, -self.b, self.q)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Any) -> Any:
        norm = self.a * self.a - self.b * self.b * self.q
        return Surd(self.a / norm, -self.b / norm, self.q) * other

    def __abs__(self) -> "Surd":
        return self if self.ball(1) > 0 else -self

    def __eq__(self, other: object) -> bool:
        return (self.a, self.b) == parts(other)

    def __lt__(self, other: Any) -> bool:
        gap = self - other
        return bool((gap.ball(1) if isinstance(gap, Surd) else gap) < 0)

    def ball(self, bits: int) -> Any:
        """An enclosure with that many correct bits. There is one, since a surd is never zero."""
        precision = bits + 64
        while True:
            with working_precision(precision):
                found = arb(self.a) + arb(self.b) * arb(self.q).sqrt()
            if found.rel_accuracy_bits() > bits:
                return found
            precision *= 2


def parts(number: Any) -> tuple[Any, Any]:
    """The `a` and `b` of a surd or a rational."""
    return (number.a, number.b) if isinstance(number, Surd) else (number, 0)
