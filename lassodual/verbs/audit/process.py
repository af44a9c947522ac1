"""A child process that is sent lines and answers with lines, and that cannot outlive the audit."""

import json
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

from lassodual.errors import InputError

# The leader of the child's process group. Its input ends when the audit does, even by kill -9.
WATCHDOG = "import os; os.read(0, 1); os.killpg(0, 9)"
# How much is kept of what a child prints, and of a line that never ends.
KEPT_BYTES, LONGEST_LINE = 2**11, 2**22
# A grandchild may hold the pipes open, so the child's own end is looked for this often.
POLL_SECONDS = 0.02


def _reply(line: bytes) -> dict[str, Any] | None:
    """The reply on a line, unless the line is something else that the program printed."""
    with suppress(ValueError, RecursionError):
        found = json.loads(line)
        if isinstance(found, dict) and found.keys() & {"x", "error"}:
            return found
    return None


class Process:
    """`printed` is the end of its output beside replies. It inherits the descriptors `shared`."""

    def __init__(self, words: Sequence[str], shared: Sequence[int] = ()) -> None:
        self.printed, pipe = b"", subprocess.PIPE
        self.watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", WATCHDOG], stdin=pipe, process_group=0
        )
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), pipe)
        try:
            self.child = subprocess.Popen(
                words, pass_fds=shared, process_group=self.watchdog.pid, **streams
            )
        except OSError as error:
            self.watchdog.communicate()
            raise InputError(f"Cannot run {words[0]!r}: {error.strerror}.") from None
        ends = [getattr(self.child, name).fileno() for name in streams]
        self.input, self.output, self.errors = ends
        for end in ends:
            os.set_blocking(end, False)

    @property
    def status(self) -> int | None:
        """`None` while it runs."""
        return self.child.poll()

    def _note(self, text: bytes) -> None:
        self.printed = (self.printed + text)[-KEPT_BYTES:]

    def ask(self, request: bytes, limit: float) -> dict[str, Any] | None:
        """The reply, or `None` once the process has ended or `limit` seconds have passed."""
        start, pending, self.printed = time.monotonic(), b"", b""
        with selectors.PollSelector() as selector:
            selector.register(self.input, selectors.EVENT_WRITE)
            selector.register(self.errors, selectors.EVENT_READ)
            selector.register(self.output, selectors.EVENT_READ)
            while time.monotonic() - start <= limit:
                running = self.status is None
                events = selector.select(POLL_SECONDS if running else 0)
                if not running and not events:
                    break
                for end in (key.fd for key, _ in events):
                    if end == self.input:
                        try:
                            request = request[os.write(end, request) :]
                        except BrokenPipeError:
                            request = b""
                        if not request:
                            selector.unregister(end)
                    elif not (data := os.read(end, 2**16)):
                        selector.unregister(end)
                        pending += b"\n" * (end == self.output)
                    elif end == self.errors:
                        self._note(data)
                    else:
                        pending = (pending + data)[-LONGEST_LINE:]
                *lines, pending = pending.split(b"\n")
                for line in lines:
                    if reply := _reply(line):
                        return reply
                    self._note(line + b"\n")
        return None

    def close(self) -> None:
        """End the process and all that it started, in its group or out of it."""
        with self.watchdog, self.child:
            if self.status is None:
                child = psutil.Process(self.child.pid)
                for member in [*child.children(recursive=True), child]:
                    with suppress(psutil.Error):
                        member.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.watchdog.pid, signal.SIGKILL)
