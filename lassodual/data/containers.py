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


def _joined(blocks: list[Any], manager: Any) -> NDArray[Any]:
    """The columns of a frame as the rows of an array. Blocks of one column go in together."""
    widths = np.bincount(manager.blknos)
    alone = widths[manager.blknos] == 1
    singles = [blocks[k] for k in manager.blknos[alone].tolist()]
    stack = np.concatenate(singles or [[]], axis=None, dtype=float).reshape(-1, manager.shape[1])
    if alone.all():
        return stack
    values = np.empty(manager.shape)
    values[alone] = stack
    for k in np.flatnonzero(widths > 1).tolist():
        values[manager.blocks[k].mgr_locs.indexer] = blocks[k]
    return values


def _from_blocks(data: Any) -> NDArray[Any] | None:
    """The entries of pandas data, or `None` if some are missing, no numbers, or may be rounded.

    A frame can have a block for each column, and `to_numpy` takes longer over each than a solver
    does. So this reads the blocks themselves, by names that pandas does not promise.
    """
    from pandas.arrays import BooleanArray, FloatingArray, IntegerArray

    manager, nullable = data._mgr, {BooleanArray, FloatingArray, IntegerArray}
    blocks = [block.values for block in manager.blocks]
    if 1 in b"".join([block._mask.tobytes() for block in blocks if type(block) in nullable]):
        return None
    blocks = [block._data if type(block) in nullable else np.asarray(block) for block in blocks]
    dtypes = {block.dtype for block in blocks}
    if not all(dtype.kind in "biufO" and dtype.itemsize <= 8 for dtype in dtypes):
        return None
    if np.dtype(object) in dtypes:
        for k in [k for k, block in enumerate(blocks) if block.dtype.hasobject]:
            blocks[k] = plain_floats(blocks[k])
            if blocks[k] is None:
                return None
    if len(blocks) == 1 and (data.ndim == 1 or (np.diff(manager.blklocs) == 1).all()):
        # Integers keep their type. The view is read-only, since the entries are the user's.
        return np.broadcast_to(blocks[0].T.reshape(data.shape), data.shape)
    values = _joined(blocks, manager)
    if any(dtype.kind in "iu" for dtype in dtypes) and _is_large(values):
        whole = np.array([block.dtype.kind in "iu" for block in blocks])[manager.blknos]
        if _is_large(values[whole]):
            return None
    return values.T


def _from_pandas(data: Any, name: str) -> NDArray[Any]:
    """A frame or a series as floats, if that loses nothing, and else as objects.

    NumPy would make objects of bool and nullable columns, and round integers beside floats.
    """
    require_room(data.shape, 8, name)
    with suppress(AttributeError):
        if data.size and (values := _from_blocks(data)) is not None:
            return values
    if all(dtype.kind in "mM" for dtype in (data.dtypes if data.ndim == 2 else [data.dtype])):
        return np.asarray(data)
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


def plain_floats(entries: NDArray[Any]) -> NDArray[Any] | None:
    """An array of objects as floats, if they are floats, booleans and small integers."""
    if set(map(type, entries.flat)) <= PLAIN_TYPES:
        with suppress(OverflowError):
            values = entries.astype(np.float64)
            large = entries[abs(values) >= LARGEST_EXACT_INTEGER]
            if not any(isinstance(entry, Integral) for entry in large):
                return values
    return None
