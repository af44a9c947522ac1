"""FLINT's precision is one number for the whole process, so threads take turns at it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_TURN = threading.RLock()

if hasattr(os, "register_at_fork"):
    # A child has only the thread that forked, so no other may hold the lock at that moment.
    os.register_at_fork(
        before=_TURN.acquire, after_in_parent=_TURN.release, after_in_child=_TURN.release
    )


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with this many bits, and then restore the caller's. Blocks may be nested.

    Other threads wait at their own blocks, so a block must not wait for another thread.
    """
    with _TURN, ctx.workprec(bits):
        yield


def current_bits() -> int:
    """The precision of this thread's innermost block, or outside any the caller's own."""
    with _TURN:
        return int(ctx.prec)
