"""Take the entries out of lists, arrays and pandas data, without rounding any."""

import math
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lassodual import memory
from lassodual.errors import InputError

# Every integer up to this size is a float64.
LARGEST_EXACT_INTEGER = 2**53
# float64 holds every value of these types, but for integers past that size.
PLAIN_TYPES = {bool, int, float, np.bool_, np.int32, np.int64, np.float32, np.float64}
# The bytes that one entry takes as a Python object.
OBJECT_BYTES = 40


def _is_large(values: NDArray[Any]) -> bool:
    """Whether an integer may have been rounded to give one of these floats."""
    return bool(values.size) and not max(values.max(), -values.min()) < LARGEST_EXACT_INTEGER


def require_room(shape: tuple[int, ...], bytes_each: int, name: str, form: str = "") -> None:
    if (size := bytes_each * math.prod(shape)) > memory.ALWAYS_FITS:
        memory.require(size, f"A copy of {name}{form}, of shape {shape},")


def _frame_as_floats(frame: Any, dtypes: list[Any]) -> NDArray[Any]:
    """`to_numpy` takes longer over each nullable column than a solver does, so read their parts."""
    if not all(isinstance(dtype, np.dtype) for dtype in dtypes):
        # pandas does not promise these names.
        with suppress(AttributeError):
            columns = list(frame._iter_column_arrays())
            if not np.concatenate([c._mask for c in columns if type(c) is not np.ndarray]).any():
                parts = [c if type(c) is np.ndarray else c._data for c in columns]
                return np.array(parts, dtype=np.float64).T
    return np.asarray(frame.to_numpy(np.float64))


def _from_pandas(data: Any, name: str) -> NDArray[Any]:
    """A frame or a series as floats, if that loses nothing, and else as objects.

    NumPy would make objects of bool and nullable columns, and round integers beside floats.
    """
    require_room(data.shape, 8, name)
    dtypes = data.dtypes.tolist() if data.ndim == 2 else [data.dtype]
    kinds = [dtype.kind if getattr(dtype, "itemsize", 8) <= 8 else "O" for dtype in dtypes]
    if set(kinds) <= set("mM"):
        return np.asarray(data)
    if set(kinds) <= set("biuf"):
        values = _frame_as_floats(data, dtypes)
        whole = [j for j, kind in enumerate(kinds) if kind in "iu"]
        if not (whole and _is_large(values.reshape(len(values), len(kinds))[:, whole])):
            return values
    require_room(data.shape, OBJECT_BYTES, name, " as objects")
    return np.asarray(data.astype(object), dtype=object)


def as_array(data: Any, name: str) -> NDArray[Any]:
    """`data` as an array in which no entry is rounded or changed in kind."""
    if hasattr(data, "iloc"):
        return _from_pandas(data, name)
    if hasattr(data, "mask") and isinstance(data, np.ma.MaskedArray) and data.mask.any():
        raise InputError(f"{name} has masked entries. Remove or fill them.")
    try:
        raw = np.asarray(data)
    except ValueError:
        raise InputError(f"{name} must be rectangular, but its rows differ in length.") from None
    require_room(raw.shape, 8, name)
    # NumPy turns a list with one word, or one float, in it into words or floats throughout.
    if isinstance(data, list | tuple) and (
        raw.dtype.kind in "SUc" or (raw.dtype == np.float64 and _is_large(raw))
    ):
        return np.asarray(data, dtype=object)
    return raw


def plain_floats(entries: NDArray[Any], types: set[type]) -> NDArray[Any] | None:
    """An array of objects as floats, if they are floats, booleans and small integers."""
    if types <= PLAIN_TYPES:
        with suppress(OverflowError):
            values = entries.astype(np.float64)
            large = entries[abs(values) >= LARGEST_EXACT_INTEGER]
            if not any(isinstance(entry, Integral) for entry in large):
                return values
    return None
