"""Turn what users pass into checked, private, read-only numbers."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Complex, Integral, Rational, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lassodual.data.containers import LARGEST_EXACT_INTEGER, as_array, plain_floats, require_room
from lassodual.data.labels import row_labels
from lassodual.errors import InputError

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

# The bytes that one entry takes while it is read as a `Fraction`.
FRACTION_BYTES = 160
to_fractions = np.frompyfunc(Fraction, 1, 1)


@dataclass(frozen=True, eq=False)
class Constant:
    """A number or an array in a formula.

    `value` holds floats. Where they are only the nearest floats to what the user gave, `exact`
    holds the fractions. `name` is the symbol in print, and a `parameter` becomes a
    `cvxpy.Parameter` of that name. `labels` is the index of a pandas series.
    """

    value: Any
    name: str | None = None
    exact: Any = None
    parameter: bool = False
    labels: Any = None

    def fractions(self) -> Any:
        """The value as a `Fraction`, or as an array of them."""
        return to_fractions(self.value) if self.exact is None else self.exact

    @cached_property
    def signs(self) -> bool:
        """Whether every entry is ±1, so that multiplying by it is exact."""
        return self.exact is None and bool((np.abs(self.value) == 1).all())

    def take(self, indices: Indices) -> "Constant":
        exact = None if self.exact is None else self.exact[indices]
        return Constant(self.value[indices], self.name, exact, self.parameter)

    def __repr__(self) -> str:
        return self.name if self.name and np.ndim(self.value) else str(self.value)


ZERO, ONE = Constant(0.0), Constant(1.0)


def position(index: tuple[Any, ...]) -> str:
    return f"[{', '.join(str(int(i)) for i in index)}]" if index else ""


def not_finite(name: str, index: tuple[Any, ...], entry: Any) -> InputError:
    kind = "NaN" if entry != entry else "infinite"
    return InputError(
        f"{name} must be finite, but {name}{position(index)} is {kind}. Remove or fill that value."
    )


def require_finite(values: Array, name: str) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        index = np.unravel_index(finite.argmin(), values.shape)
        raise not_finite(name, index, values[index])


def _fraction(entry: Any, name: str, index: tuple[int, ...]) -> Fraction:
    if isinstance(entry, Rational):
        return Fraction(int(entry.numerator), int(entry.denominator))
    if isinstance(entry, np.bool_):
        return Fraction(int(entry))
    try:
        return Fraction(*entry.as_integer_ratio())
    except (ValueError, OverflowError):
        raise not_finite(name, index, entry) from None


def _not_real(name: str, index: tuple[int, ...], entry: Any) -> InputError:
    kind = "text" if isinstance(entry, str | bytes) else "not a number"
    kind = "complex" if isinstance(entry, Complex) else kind
    return InputError(
        f"{name} must hold real numbers, but {name}{position(index)} is {kind}: {entry!r}. "
        "Convert or remove that value."
    )


def _is_lossless(raw: NDArray[Any]) -> bool:
    """Whether float64 holds every entry of `raw` as it is."""
    if raw.dtype.kind in "iu" and raw.size:
        return max(int(raw.max()), -int(raw.min())) <= LARGEST_EXACT_INTEGER
    return raw.dtype.kind in "biuf" and raw.dtype.itemsize <= 8


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (True, False):
        raise InputError(f"{name} must be True or False, but is {value!r}.")
    return bool(value)


def require_whole(name: str, number: Any, least: int) -> None:
    if not isinstance(number, Integral) or int(number) < least:
        raise InputError(f"{name} must be a whole number, at least {least}, but is {number!r}.")


def numbers(data: Any, name: str) -> tuple[NDArray[Any], Any]:
    """`data` as an array that float64 holds, and its fractions where that array had to round.

    It is not yet copied, nor checked to be finite: a matrix does both in one pass.
    """
    raw = as_array(data, name)
    if _is_lossless(raw):
        return raw, None
    if raw.dtype.kind in "mM":
        raise InputError(f"{name} must hold real numbers, but holds dates or times. Convert them.")
    entries = raw.astype(object, copy=False) if raw.dtype.kind in "SUc" else raw
    if (plain := plain_floats(entries)) is not None:
        return plain, None
    types = set(map(type, entries.flat))
    if strange := {kind for kind in types if not issubclass(kind, Real | Decimal | np.bool_)}:
        raise _not_real(name, *next(e for e in np.ndenumerate(entries) if type(e[1]) in strange))
    require_room(raw.shape, FRACTION_BYTES, name, " in exact fractions")
    exact = np.empty(raw.shape, dtype=object)
    for index, entry in np.ndenumerate(entries):
        exact[index] = _fraction(entry, name, index)
    try:
        values = exact.astype(np.float64)
    except OverflowError:
        raise InputError(f"{name} has a value beyond the range of float64. Rescale it.") from None
    if ((values == 0) & (exact != 0)).any():
        raise InputError(f"{name} has a nonzero value below the range of float64. Rescale it.")
    return values, None if (exact == values).all() else exact


def floats(data: Any, name: str) -> tuple[Array, Any]:
    """A float64 copy of `data`, finite or not, and its fractions where the copy had to round."""
    raw, exact = numbers(data, name)
    return np.array(raw, dtype=np.float64), exact


def constant(data: Any, name: str, nonnegative: bool = False) -> Constant:
    """Any finite real number or array. A `Constant` passes through."""
    if isinstance(data, Constant):
        return data
    if isinstance(data, float) and 0 <= data < np.inf:
        return Constant(float(data), name)
    values, exact = floats(data, name)
    require_finite(values, name)
    if nonnegative and (values < 0).any():
        index = np.unravel_index(values.argmin(), values.shape)
        raise InputError(
            f"{name} must not be negative, but {name}{position(index)} is {values[index]:g}. "
            "Use zero or more."
        )
    if values.ndim == 0:
        return Constant(float(values), name, None if exact is None else exact.item())
    values.setflags(write=False)
    return Constant(values, name, exact, labels=row_labels(data))


def scalar(data: Any, name: str, nonnegative: bool = False) -> Constant:
    number = constant(data, name, nonnegative)
    if not isinstance(number.value, float):
        raise InputError(f"{name} must be one number, but has shape {number.value.shape}.")
    return number


def vector(
    data: Any, name: str, size: int | None = None, per: str = "", nonnegative: bool = False
) -> Constant:
    """A vector, or a table with one column. With `size`, it has one entry for each `per`."""
    found = constant(data, name, nonnegative)
    shape = np.shape(found.value)
    if len(shape) != 1:
        if shape[1:] not in ((), (1,)):
            raise InputError(f"{name} must be a vector, but has shape {shape}. Pass one column.")
        exact = None if found.exact is None else np.ravel(found.exact)
        found = replace(found, value=np.ravel(found.value), exact=exact)
    if size is not None and len(found.value) != size:
        raise InputError(
            f"The shapes do not match: {name} must have {size} entries, one for each {per}, "
            f"but has {len(found.value)}."
        )
    return found


def shaped(data: Any, name: str, shape: tuple[int, ...], per: str) -> Constant:
    """A vector with an entry for each `per`, or a matrix with a row for each."""
    if len(shape) == 1:
        return vector(data, name, shape[0], per)
    found = constant(data, name)
    if np.shape(found.value) != shape:
        raise InputError(
            f"The shapes do not match: {name} must have shape {shape}, with a row for each {per}, "
            f"but has shape {np.shape(found.value)}."
        )
    return found
