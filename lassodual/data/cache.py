"""Numba's cache of compiled code, made harmless: any trouble with it only costs a compilation."""

import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash or miscompute. The sum covers the source too, since a disk
    that fills during a save leaves a new index that points to the old source's code."""

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(repr(self.locator.get_source_stamp()).encode() + code).digest()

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
