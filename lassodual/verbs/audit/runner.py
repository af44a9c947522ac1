"""Call a solver in a process of its own, within a time limit, and start it again if it is lost."""

import json
import pickle
import signal
import sys
import tempfile
import time
from typing import Any

from lassodual.errors import InputError
from lassodual.verbs.audit import worker
from lassodual.verbs.audit.process import Process
from lassodual.verbs.audit.programs import Program

Reply = dict[str, Any]
"""The protocol's reply with `printed` added, or else `timeout` or `crash` with what happened."""

# The default seconds for a call, and for the first call.
TIMEOUT, STARTUP = 10.0, 45.0
# After one hang the audit has failed, and need not wait as long for the next. A call then gets
# this many times the slowest so far, and no less than the floor.
PATIENCE, FLOOR_SECONDS = 2, 0.25
# What a call gets after a hang if none has ever been answered.
UNKNOWN_SECONDS = 2.0


def script(python: str, *source: str) -> list[str]:
    """The command with which the interpreter `python` serves a solver."""
    return [python, worker.__file__, *source]


def _ending(status: int) -> str:
    if status >= 0:
        return f"Its process ended with status {status}"
    return f"Its process was killed by signal {-status} ({signal.strsignal(-status)})"


class Runner:
    """`warm_up` is an easy request, which gets `startup` seconds for imports and compilers."""

    def __init__(
        self, program: Program, warm_up: dict[str, Any], timeout: float, startup: float
    ) -> None:
        self.program, self.warm_up, self.timeout, self.startup = program, warm_up, timeout, startup
        self.process: Process | None = None
        self.warms_up, self.hung, self.slowest, self.first = True, False, 0.0, 0.0

    def _new_process(self) -> Process:
        """Never a fork, in which a library that has started threads may crash or deadlock."""
        if not isinstance(self.program, bytes):
            return Process(self.program)
        with tempfile.TemporaryFile() as file:
            file.write(pickle.dumps(sys.path) + self.program)
            file.seek(0)
            return Process(script(sys.executable, str(file.fileno())), [file.fileno()])

    def _start(self) -> None:
        """Each new process warms up, so that its imports are not taken for a slow call."""
        start = time.monotonic()
        reply = self._ask(self.warm_up, self.startup)
        if reply.get("status") == worker.UNLOADABLE:
            raise InputError(f"Cannot load the solver: {reply['printed']}")
        self.hung |= "timeout" in reply
        self.warms_up = self.process is not None
        self.first = 0.0 if "timeout" in reply else time.monotonic() - start

    def _ask(self, request: dict[str, Any], limit: float) -> Reply:
        used = self.process is not None
        process = self.process = self.process or self._new_process()
        found = process.ask(json.dumps(request).encode() + b"\n", limit)
        reply: Reply = {"printed": process.printed.decode(errors="replace").strip()}
        if found is not None:
            known = found.keys() & {"x", "intercept", "warning", "error", "changed"}
            return reply | {key: found[key] for key in known}
        status = process.status
        self.close()
        if status is None:
            cut = ", which an earlier hang had shortened" * (limit < self.timeout)
            return reply | {"timeout": f"It gave no answer within the time limit{cut}"}
        if used and status == 0:
            # A program may answer one request and end.
            return self._ask(request, limit)
        return reply | {"crash": _ending(status), "status": status}

    def ask(self, request: dict[str, Any]) -> tuple[Reply, float]:
        """The reply and its seconds, with those of starting again after a hang or a crash."""
        asked, is_first = time.monotonic(), not self.first
        if self.process is None and self.warms_up:
            self._start()
        limit = self.timeout
        if self.hung:
            usual = max(FLOOR_SECONDS, PATIENCE * self.slowest) if self.slowest else UNKNOWN_SECONDS
            limit = min(limit, usual)
        start, is_cold = time.monotonic(), self.process is None
        # A cold process, or a new kind of array, may have to compile again.
        reply = self._ask(request, limit + 2 * self.first * (is_cold or not self.hung))
        end = time.monotonic()
        self.hung |= "timeout" in reply
        if self.process is not None and is_cold:
            self.first = self.first or end - start
        elif self.process is not None:
            self.slowest = max(self.slowest, end - start)
        return reply, end - (start if is_first else asked)

    def close(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.close()
