"""`audit`: run a solver on every family of instances, and say where and why it goes wrong."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from lassodual import campaign
from lassodual.data.inputs import scalar
from lassodual.errors import InputError
from lassodual.verbs.audit import examples, identity, report
from lassodual.verbs.audit.case import Setup
from lassodual.verbs.audit.cases import COUNT, Cases, as_names
from lassodual.verbs.audit.causes import common_cause
from lassodual.verbs.audit.examples import RTOL
from lassodual.verbs.audit.plan import Plan
from lassodual.verbs.audit.programs import program, require_posix
from lassodual.verbs.audit.report import Audit
from lassodual.verbs.audit.runner import STARTUP, TIMEOUT
from lassodual.verbs.audit.tally import Tally
from lassodual.verbs.audit.worker import SolverFunction

Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


def planned(
    solver: Any, cases: Cases, rtol: Any, timeout: Any, startup: Any, on_cluster: bool = False
) -> Plan:
    """The plan of an audit, with its arguments checked."""
    numbers = {"rtol": rtol, "timeout": timeout, "startup": startup}
    rtol, timeout, startup = (
        scalar(v, name, nonnegative=True).value for name, v in numbers.items()
    )
    if not (timeout and startup):
        raise InputError("timeout and startup are seconds, and must be more than zero.")
    runnable = program(solver, (*cases.setup.drawn, *cases.keywords))
    return Plan(runnable, cases, rtol, timeout, max(startup, timeout), on_cluster)


def audit(
    solver: SolverFunction | Sequence[str],
    loss: Any = "squared",
    convention: str = "textbook",
    *,
    penalty: Any = "l1",
    keywords: str | Iterable[str] = (),
    sparse: bool = False,
    dtype: Any = "float64",
    rtol: float = RTOL,
    family: str = "all",
    count: int = COUNT,
    seed: int = 0,
    timeout: float = TIMEOUT,
    startup: float = STARTUP,
    jobs: int = 1,
    scheduler: str | None = None,
    output: str | os.PathLike[str] | None = None,
    progress: Progress = lambda total: nullcontext(lambda: None),
) -> Audit:
    """Where does `solver(A, y, alpha) -> x` go wrong?

    It is called in a process of its own, on `count` instances of each family and on the small
    cases, with arrays of `dtype`; `A` is a CSC array if `sparse`. `loss` and `penalty` are those of
    `regression`; "group" or "slope" has `groups` or `sequence` drawn for each call, as a keyword.
    `keywords` names the others that it supports, and with `intercept` it returns `(x, intercept)`.
    A list of words is a command that speaks the audit's protocol. A call may take `timeout`
    seconds, and the first `startup`.
    """
    require_posix()
    setup = Setup(loss, penalty, convention, sparse, dtype)
    cases = Cases(setup, as_names(keywords), family, seed)
    total, tally = cases.total(count), Tally(cases, count)
    with closing(planned(solver, cases, rtol, timeout, startup, scheduler is not None)) as plan:
        named = solver if isinstance(plan.program, bytes) else plan.program
        settings: dict[str, Any] = {"command": "audit"}
        settings |= {} if output is None else identity.stored(named, output)
        settings |= cases.settings() | {"rtol": plan.rtol, "timeout": plan.timeout}
        records = campaign.run(plan, total, settings, jobs=jobs, scheduler=scheduler, output=output)
        with closing(records), progress(total) as advance:
            for index, record in enumerate(records):
                tally.add(index, record)
                advance()
                if tally.hopeless():
                    break
        cause, other_problem = common_cause(tally.examined, plan.rtol)
        failures = examples.failures(
            plan, identity.binding(named), list(tally.examples.values()), other_problem
        )
    return Audit(
        report.verdict(tally),
        identity.label(named),
        setup.loss.name,
        setup.penalty_name,
        setup.dtype,
        convention,
        plan.rtol,
        report.diagnosis(tally, total, cause, failures),
        cause,
        {family: dict(counts) for family, counts in tally.table.items()},
        failures,
    )
