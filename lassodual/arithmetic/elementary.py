"""`exp` and `log` with a proved error, which NumPy's do not promise.

Each is a table entry from FLINT times, or plus, a short series. Only `+`, `−`, `×` and `÷` round.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lassodual.data.inputs import Array

# Both functions are within this share of the truth. The series and the roundings add up to half.
RELATIVE_ERROR = 2.0**-49
# Within this of zero, `exp` neither overflows nor leaves the normal floats.
EXP_RANGE = 700.0
# The tables split each doubling into this many steps.
STEP_BITS = 10
STEPS = 1 << STEP_BITS


class _Tables(NamedTuple):
    powers: Array
    logs: Array
    carries: Array
    ln2: float
    step_high: float
    step_low: float


@cache
def _tables() -> _Tables:
    from flint import arb

    from lassodual.arithmetic.precision import working_precision

    with working_precision(128):
        ln2 = arb(2).log()
        powers = np.array([float((ln2 * j / STEPS).exp()) for j in range(STEPS)])
        # A mantissa below 1/√2 is doubled, so that nothing cancels in a logarithm near zero.
        carries = np.where(np.arange(2 * STEPS + 1) < 2**0.5 * STEPS, -1.0, 0.0)
        logs = np.zeros(2 * STEPS + 1)
        for j in range(STEPS, 2 * STEPS + 1):
            logs[j] = float((arb(j) / (STEPS if carries[j] else 2 * STEPS)).log())
        # With so few bits, its multiples by the number of steps are exact.
        high = float(np.float32(float(ln2 / STEPS)))
        return _Tables(powers, logs, carries, float(ln2), high, float(ln2 / STEPS - high))


def exp(x: Any) -> Any:
    """For `|x| ≤ EXP_RANGE`. The rest `r` is under 3.4e-4, so `r⁴/24` is under 6e-16."""
    tables = _tables()
    steps = np.rint(x * (STEPS / tables.ln2))
    r = (x - steps * tables.step_high) - steps * tables.step_low
    whole = steps.astype(np.int64)
    series = 1 + r * (1 + r * (0.5 + r * (1 / 6)))
    # These are the bits of a power of two, which is quicker than `ldexp`.
    power = (((whole >> STEP_BITS) + 1023) << 52).view(np.float64)
    return tables.powers.take(whole & (STEPS - 1)) * series * power


def log(x: Any) -> Any:
    """For `x > 0`. The rest `r` is under 4.9e-4, so `r⁶/6` is under 1e-17 of `r`."""
    tables = _tables()
    mantissa, power = np.frexp(x)
    mantissa = mantissa * (2 * STEPS)
    steps = np.rint(mantissa)
    r, places = (mantissa - steps) / steps, steps.astype(np.intp)
    series = r * (1 + r * (-0.5 + r * (1 / 3 + r * (-0.25 + r * 0.2))))
    # For NaN or infinity any entry will do, since the series is NaN.
    whole = (power + tables.carries.take(places, mode="clip")) * tables.ln2
    return whole + (tables.logs.take(places, mode="clip") + series)
