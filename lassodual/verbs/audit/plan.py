"""An audit as a campaign's task: from an index to the record of that case."""

import threading
import uuid
from dataclasses import dataclass, field

from lassodual.campaign import Record
from lassodual.verbs.audit.cases import Cases
from lassodual.verbs.audit.outcomes import assess
from lassodual.verbs.audit.programs import Program
from lassodual.verbs.audit.runner import Runner

# A cluster's worker is not told that an audit is over, so it ends the solver when this long idle.
LINGER_SECONDS = 15.0

# Each process keeps one runner for an audit, so that a solver starts and compiles once in it.
_RUNNERS: dict[str, Runner] = {}
_TIMERS: dict[str, threading.Timer] = {}


@dataclass(frozen=True)
class Plan:
    program: Program
    cases: Cases
    rtol: float
    timeout: float
    startup: float
    on_cluster: bool = False
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    def runner(self) -> Runner:
        if timer := _TIMERS.pop(self.key, None):
            timer.cancel()
            timer.join()
        if self.key not in _RUNNERS:
            easy = self.cases.warm_up().request()
            _RUNNERS[self.key] = Runner(self.program, easy, self.timeout, self.startup)
        return _RUNNERS[self.key]

    def close(self) -> None:
        if runner := _RUNNERS.pop(self.key, None):
            runner.close()

    def __call__(self, index: int) -> Record:
        case = self.cases[index]
        reply, _ = self.runner().ask(case.request())
        if self.on_cluster:
            timer = _TIMERS[self.key] = threading.Timer(LINGER_SECONDS, self.close)
            timer.daemon = True
            timer.start()
        return assess(case, reply, self.rtol)
