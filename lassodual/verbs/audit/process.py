"""A child process that is sent lines and answers with lines, and that cannot outlive the audit."""

import gc
import json
import os
import selectors
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil

from lassodual.errors import InputError

Program = Sequence[str] | Callable[[], None]
"""A command's words, or a function to run in a fork of this process."""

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
    """`status` is `None` while it runs, and `printed` is the end of its output beside replies."""

    def __init__(self, program: Program) -> None:
        self.status: int | None = None
        self.printed = b""
        self.watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", WATCHDOG], stdin=subprocess.PIPE, process_group=0
        )
        (stdin, self.input), (self.output, stdout), (self.errors, stderr) = (
            os.pipe() for _ in range(3)
        )
        theirs = (stdin, stdout, stderr)
        for end in (self.input, self.output, self.errors):
            os.set_blocking(end, False)
        try:
            if callable(program):
                self.pid = self._fork(program, theirs)
            else:
                self.pid = self._spawn(program, theirs)
        except BaseException:
            self._release()
            raise
        finally:
            for end in theirs:
                os.close(end)

    def _spawn(self, words: Sequence[str], streams: tuple[int, ...]) -> int:
        try:
            return os.posix_spawnp(
                words[0],
                list(words),
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, end, to) for to, end in enumerate(streams)],
                setpgroup=self.watchdog.pid,
                setsigdef=[signal.SIGPIPE],
            )
        except OSError as error:
            raise InputError(f"Cannot run {words[0]!r}: {error.strerror}.") from None

    def _fork(self, program: Callable[[], None], streams: tuple[int, ...]) -> int:
        # Python warns of forking beside threads. The runner finds out whether that did harm.
        with warnings.catch_warnings(action="ignore"):
            if pid := os.fork():
                return pid
        try:
            # The parent's garbage is the parent's to finalise.
            gc.freeze()
            os.setpgid(0, self.watchdog.pid)
            self._close_pipes()
            for to, end in enumerate(streams):
                os.dup2(end, to)
            program()
        finally:
            os._exit(1)

    def _running(self) -> bool:
        if self.status is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.status = os.waitstatus_to_exitcode(ended[1])
        return self.status is None

    def _note(self, text: bytes) -> None:
        self.printed = (self.printed + text)[-KEPT_BYTES:]

    def ask(self, request: bytes, expired: Callable[[float], bool]) -> dict[str, Any] | None:
        """The reply, or `None` once the process has ended or `expired(seconds waited)`."""
        start, pending, self.printed = time.monotonic(), b"", b""
        with selectors.PollSelector() as selector:
            selector.register(self.input, selectors.EVENT_WRITE)
            selector.register(self.errors, selectors.EVENT_READ)
            selector.register(self.output, selectors.EVENT_READ)
            while not expired(time.monotonic() - start):
                running = self._running()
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

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return float(sum(psutil.Process(self.pid).cpu_times()[:4]))
        return 0.0

    def _close_pipes(self) -> None:
        assert self.watchdog.stdin is not None
        self.watchdog.stdin.close()
        for end in (self.input, self.output, self.errors):
            os.close(end)

    def _release(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.watchdog.pid, signal.SIGKILL)
        self._close_pipes()
        self.watchdog.wait()

    def close(self) -> None:
        """End the process and all that it started, in its group or out of it."""
        if self._running():
            child = psutil.Process(self.pid)
            for member in [*child.children(recursive=True), child]:
                with suppress(psutil.Error):
                    member.kill()
            os.waitpid(self.pid, 0)
        self._release()
