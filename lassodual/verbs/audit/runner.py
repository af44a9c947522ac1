"""Call a solver in a process of its own, within a time limit, and start it again if it is lost."""

import json
import os
import pickle
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from lassodual.errors import InputError
from lassodual.verbs.audit import worker
from lassodual.verbs.audit.process import Process, Program
from lassodual.verbs.audit.worker import Solver

Reply = dict[str, Any]
"""The protocol's reply with `printed` added, or else `timeout` or `crash` with what happened."""

# The default seconds for a call, and for the first call.
TIMEOUT, STARTUP = 10.0, 45.0
# After one hang the audit has failed, and need not wait as long for the next. A call then gets
# this many times the slowest so far, and no less than the floor.
PATIENCE, FLOOR_SECONDS = 2, 0.25
# What a call gets after a hang if none has ever been answered.
UNKNOWN_SECONDS = 2.0
# A fork that has used under this share of its first seconds is taken to be deadlocked.
IDLE_SHARE, IDLE_SECONDS = 0.05, 2.0


def script(python: str, source: str) -> list[str]:
    """The command with which the interpreter `python` serves a solver."""
    return [python, worker.__file__, source]


def _ending(status: int) -> str:
    if status >= 0:
        return f"Its process ended with status {status}"
    return f"Its process was killed by signal {-status} ({signal.strsignal(-status)})"


class Runner:
    """`warm_up` is an easy request, which gets `startup` seconds for imports and compilers."""

    def __init__(
        self,
        solver: Solver | Sequence[str],
        warm_up: dict[str, Any],
        timeout: float,
        startup: float,
    ) -> None:
        self.solver, self.warm_up, self.timeout, self.startup = solver, warm_up, timeout, startup
        self.program: Program | None = None
        self.process: Process | None = None
        self.files = ExitStack()
        self.hung, self.slowest, self.first = False, 0.0, 0.0

    def _forked(self) -> None:
        from threadpoolctl import threadpool_limits

        solver = self.solver
        assert callable(solver)
        # OpenMP's threads do not survive a fork, and a team of one needs none.
        threadpool_limits(1)
        worker.serve(lambda: solver)

    def _fresh(self) -> Program | None:
        """A new interpreter for the solver, if it can be pickled."""
        import cloudpickle

        try:
            pickled = pickle.dumps(sys.path) + cloudpickle.dumps(self.solver)
        except Exception:
            return None
        file = self.files.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        file.write(pickled)
        os.set_inheritable(file.fileno(), True)
        return script(sys.executable, str(file.fileno()))

    def _try(self, program: Program, watch_idle: bool = False) -> Reply:
        self.program, start = program, time.monotonic()
        reply = self._ask(self.warm_up, self.startup, watch_idle)
        self.first = 0.0 if "timeout" in reply else time.monotonic() - start
        return reply

    def _start(self) -> None:
        """Choose how the solver is run, and make its first call.

        A fork takes any function along, with all of its state. But a library that has started
        threads may crash or deadlock in one, and then a new interpreter gets its turn.
        """
        if not callable(self.solver):
            reply = self._try(self.solver)
            if reply.get("status") == worker.UNLOADABLE:
                raise InputError(f"Cannot load the solver: {reply['printed']}")
        else:
            linux = sys.platform == "linux"
            reply = self._try(self._forked, watch_idle=True) if linux else {"crash": ""}
            if "crash" in reply or reply.get("idle"):
                fresh = self._fresh()
                reply = self._try(fresh) if fresh else {"crash": ""}
                if "crash" in reply:
                    reply = self._try(self._forked)
                elif "timeout" in reply and linux:
                    # The fork was not to blame, and is quicker to start again.
                    self.program = self._forked
        self.hung |= "timeout" in reply

    def _ask(self, request: dict[str, Any], limit: float, watch_idle: bool = False) -> Reply:
        assert self.program is not None
        used = self.process is not None
        process = self.process = self.process or Process(self.program)

        def idle(waited: float) -> bool:
            watched = watch_idle and waited > IDLE_SECONDS
            return watched and process.cpu_seconds() < IDLE_SHARE * waited

        start, line = time.monotonic(), json.dumps(request).encode() + b"\n"
        found = process.ask(line, lambda waited: waited > limit or idle(waited))
        reply: Reply = {"printed": process.printed.decode(errors="replace").strip()}
        if found is not None:
            known = found.keys() & {"x", "intercept", "warning", "error", "changed"}
            return reply | {key: found[key] for key in known}
        status, early = process.status, time.monotonic() - start < limit
        self._stop()
        if status is None:
            return reply | {"timeout": "It gave no answer within the time limit", "idle": early}
        if used and status == 0:
            # A program may answer one request and end.
            return self._ask(request, limit)
        return reply | {"crash": _ending(status), "status": status}

    def ask(self, request: dict[str, Any]) -> tuple[Reply, float]:
        """The reply and its seconds."""
        if self.program is None:
            self._start()
        limit = self.timeout
        if self.hung:
            usual = max(FLOOR_SECONDS, PATIENCE * self.slowest) if self.slowest else UNKNOWN_SECONDS
            limit = min(limit, usual)
        start, restarted = time.monotonic(), self.process is None
        # A new process, or a new kind of array, may have to compile again.
        reply = self._ask(request, limit + 2 * self.first)
        seconds = time.monotonic() - start
        self.hung |= "timeout" in reply
        if self.process is not None and restarted:
            self.first = self.first or seconds
        elif self.process is not None:
            self.slowest = max(self.slowest, seconds)
        return reply, seconds

    def _stop(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.close()

    def close(self) -> None:
        self._stop()
        self.files.close()
