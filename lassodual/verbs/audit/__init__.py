"""`audit`: run a solver on every family of instances, and say where and why it goes wrong."""

import inspect
import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from lassodual import campaign
from lassodual.data.inputs import scalar
from lassodual.errors import InputError
from lassodual.verbs.audit import examples, naming, report
from lassodual.verbs.audit.cases import COUNT, Cases, as_names
from lassodual.verbs.audit.examples import RTOL
from lassodual.verbs.audit.plan import Plan
from lassodual.verbs.audit.report import Audit
from lassodual.verbs.audit.runner import STARTUP, TIMEOUT
from lassodual.verbs.audit.tally import Tally
from lassodual.verbs.audit.worker import Solver

Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


def _checked_solver(solver: Any, keywords: tuple[str, ...]) -> Solver | Sequence[str]:
    if not callable(solver):
        words = solver if isinstance(solver, list | tuple) else []
        if not words or not all(isinstance(word, str | os.PathLike) for word in words):
            raise InputError(
                "solver must be a function solver(A, y, alpha), or a command as a list of words, "
                f"but is {solver!r}."
            )
        return [os.fspath(word) for word in words]
    try:
        signature = inspect.signature(solver, follow_wrapped=False)
    except ValueError:
        return solver
    try:
        signature.bind("A", "y", "alpha", **dict.fromkeys(keywords))
    except TypeError as error:
        call = ", ".join(["A", "y", "alpha", *(f"{name}=…" for name in keywords)])
        raise InputError(f"The solver must take the call solver({call}): {error}.") from None
    return solver


def planned(
    solver: Any, cases: Cases, rtol: Any, timeout: Any, startup: Any, on_cluster: bool = False
) -> Plan:
    """The plan of an audit, with its arguments checked."""
    if os.name != "posix":
        raise InputError("An audit needs Linux or macOS. On Windows, run it in WSL.")
    numbers = {"rtol": rtol, "timeout": timeout, "startup": startup}
    rtol, timeout, startup = (
        scalar(v, name, nonnegative=True).value for name, v in numbers.items()
    )
    if not (timeout and startup):
        raise InputError("timeout and startup are seconds, and must be more than zero.")
    solver = _checked_solver(solver, cases.keywords)
    return Plan(solver, cases, rtol, timeout, max(startup, timeout), on_cluster)


def _require_picklable(solver: Any) -> None:
    import cloudpickle

    try:
        cloudpickle.dumps(solver)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise InputError(f"The solver cannot be sent to workers: {error}. Use one job.") from None


def audit(
    solver: Solver | Sequence[str],
    loss: str = "squared",
    convention: str = "textbook",
    *,
    keywords: str | Iterable[str] = (),
    sparse: bool = False,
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
    cases, with float64 arrays; `A` is a CSC array if `sparse`. `keywords` names those that it
    supports, and with `intercept` it returns `(x, intercept)`. A list of words is a command that
    speaks the audit's protocol. A call may take `timeout` seconds, and the first `startup`.
    """
    cases = Cases(loss, convention, as_names(keywords), family, seed, bool(sparse))
    total, tally = cases.total(count), Tally(cases, count)
    with closing(planned(solver, cases, rtol, timeout, startup, scheduler is not None)) as plan:
        if jobs != 1 or scheduler is not None:
            _require_picklable(plan.solver)
        settings = plan.settings() if output is not None else {}
        records = campaign.run(plan, total, settings, jobs=jobs, scheduler=scheduler, output=output)
        with closing(records), progress(total) as advance:
            for index, record in enumerate(records):
                tally.add(index, record)
                advance()
                if tally.hopeless():
                    break
        cause, other_problem = tally.common_cause(plan.rtol)
        failures = examples.failures(plan, list(tally.examples.values()), other_problem)
    return Audit(
        report.verdict(tally),
        naming.label(plan.solver),
        loss,
        convention,
        plan.rtol,
        report.diagnosis(tally, total, cause, failures),
        cause,
        {family: dict(counts) for family, counts in tally.table.items()},
        failures,
    )
