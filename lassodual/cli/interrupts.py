"""End the command soon after Ctrl-C, even while a library's compiled code is running."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lassodual.cli.output import INTERRUPTED

# How long a command has to stop by itself, and to print its summary.
GRACE_SECONDS = 1.0


@contextmanager
def ended_by_ctrl_c() -> Iterator[threading.Event]:
    """Yields the event of Ctrl-C, which is complete once the block has ended.

    Python raises `KeyboardInterrupt` only between its own steps, and a library may swallow it.
    But it writes each signal's number to a socket at once, and a thread can wait for that.
    """
    interrupted, finished = threading.Event(), threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def watch() -> None:
        while numbers := reader.recv(64):
            if signal.SIGINT in numbers:
                interrupted.set()
                if not finished.wait(GRACE_SECONDS):
                    with suppress(OSError):
                        os.write(2, b"\nInterrupted.\n")
                    os._exit(INTERRUPTED)

    watcher = threading.Thread(target=watch, daemon=True)
    previous = signal.set_wakeup_fd(writer.fileno())
    # Raised in a callback of Numba's compiler, the interruption would be printed as a fault.
    hook = sys.unraisablehook
    sys.unraisablehook = lambda lost: None if lost.exc_type is KeyboardInterrupt else hook(lost)
    watcher.start()
    with reader, writer:
        try:
            yield interrupted
        finally:
            finished.set()
            sys.unraisablehook = hook
            signal.set_wakeup_fd(previous)
            writer.shutdown(socket.SHUT_WR)
            watcher.join()
