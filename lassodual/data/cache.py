"""Numba's cache of compiled code, made harmless: any trouble with it only costs a compilation."""

import hashlib
import inspect
import pickle
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize
from numba.core.dispatcher import Dispatcher


def _ingredients(function: Any, *callers: Any) -> list[Any]:
    """What is compiled into a function: its code, and the numbers and compiled functions it names.

    Numba looks only at the function's own file, so it would keep an old copy of the others.
    """
    code, own = function.__code__, function.__globals__
    modules = (vars(own[name]) for name in code.co_names if inspect.ismodule(own.get(name)))
    named = [space.get(name) for space in (own, *modules) for name in code.co_names]
    others = [each.py_func for each in named if isinstance(each, Dispatcher)]
    callers += (function,)
    called = [_ingredients(each, *callers) for each in others if each not in callers]
    numbers = [each for each in (*named, *code.co_consts) if isinstance(each, int | float | tuple)]
    return [code.co_code, code.co_names, numbers, called]


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash or miscompute. The sum covers the source too, since a disk
    that fills during a save leaves a new index that points to the old source's code."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self.function = function

    def _checksum(self, code: bytes) -> bytes:
        source = self.locator.get_source_stamp(), _ingredients(self.function)
        return hashlib.sha256(repr(source).encode() + code).digest()

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        code = serialize.dumps(super().reduce(result))
        return self._checksum(code), code

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        checksum, code = stored
        return (
            super().rebuild(context, pickle.loads(code))
            if checksum == self._checksum(code)
            else None
        )


class _Cache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            # A damaged pickle may raise anything. With an empty index, the next save mends it.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


def cached(dispatcher: Any) -> Any:
    """As `cache=True`, but a function with no writable folder is compiled in each process."""
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(getattr(dispatcher, "py_func", dispatcher))
    return dispatcher
