"""What a loss uses of NumPy, for single numbers in a compiled loop.

The C library's `exp` and `log` keep a loop from using vector instructions, and these do not. They
are within a few roundings of the truth. No proof rests on them.
"""

import builtins
import math
from typing import Any

import numba
from numba.extending import intrinsic

from lassodual.data.compiled import inlined

# Adding this rounds a number to a whole one, which then stands in the sum's lowest bits.
SHIFT = 1.5 * 2.0**52
# The parts of log 2. The first is so short that its multiples are exact.
HIGH, LOW = 0.6931471803691238, 1.9082149292705877e-10
# The series of `(exp r − 1)/r` in `r`, and of `2·atanh r/r` in `r²`.
EXP_SERIES = tuple(1 / math.factorial(k + 1) for k in range(12))
LOG_SERIES = tuple(2 / (2 * k + 1) for k in range(12))


@intrinsic
def _recast(_: Any, number: Any) -> Any:
    """A float as the integer with the same bits, or the other way."""
    other = numba.int64 if number == numba.float64 else numba.float64

    def write(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.bitcast(given[0], context.get_value_type(other))

    return other(number), write


@inlined
def _power(k: float) -> float:
    """`2**k`, for a whole `k` that leaves it a normal float."""
    return float(_recast((_recast(k + SHIFT) + 1023) << 52))


@inlined
def _series(c: tuple[float, ...], r: float) -> float:
    """Twelve terms, in three runs that need not wait for each other."""
    square = r * r
    a = c[1] * r + square * (c[2] + c[3] * r)
    b = c[4] + c[5] * r + square * (c[6] + c[7] * r)
    d = c[8] + c[9] * r + square * (c[10] + c[11] * r)
    return c[0] + (a + square * square * (b + square * square * d))


@inlined
def _reduced(x: float) -> tuple[float, float]:
    """The whole `k` and the small `q` for which `exp x` is `2**k·(1 + q)`."""
    x = -750.0 if x < -750 else 750.0 if x > 750 else x
    k = (x * (1 / (HIGH + LOW)) + SHIFT) - SHIFT
    r = (x - k * HIGH) - k * LOW
    return k, r * _series(EXP_SERIES, r)


@inlined
def exp(x: float) -> float:
    k, q = _reduced(x)
    half = (k / 2 + SHIFT) - SHIFT
    return float((1 + q) * _power(half) * _power(k - half))


@inlined
def expm1(x: float) -> float:
    k, q = _reduced(x)
    return float(exp(x) - 1 if k else q)


@inlined
def log(x: float) -> float:
    """For a finite `x > 0`, as `k·log 2 + 2·atanh r`."""
    tiny = x < 2.0**-1000
    bits = _recast(x * 2.0**100 if tiny else x)
    k = (bits - _recast(0.5**0.5)) >> 52
    mantissa = _recast(bits - (k << 52))
    r = (mantissa - 1) / (mantissa + 1)
    whole = _recast(k + _recast(SHIFT)) - SHIFT - 100.0 * tiny
    return float(whole * (HIGH + LOW) + r * _series(LOG_SERIES, r * r))


@inlined
def log1p(x: float) -> float:
    """For a finite `x > −1`. What the sum rounds away goes back in."""
    total = 1 + x
    return float(log(total) + (x - (total - 1)) / total)


@inlined
def where(condition: bool, a: float, b: float) -> float:
    return a if condition else b


@inlined
def ones_like(_: float, __: Any) -> float:
    return 1.0


abs, maximum = builtins.abs, builtins.max
