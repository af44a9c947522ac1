"""The audit's cases and assertions, for a solver's own test suite."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any
from unittest import SkipTest

import numpy as np

from lassodual.campaign import Record
from lassodual.data.inputs import Array
from lassodual.data.loading import design
from lassodual.model import Model
from lassodual.verbs.audit import planned
from lassodual.verbs.audit.cases import COUNT, RANDOM, SMALL, Case, Cases, as_names, no_family
from lassodual.verbs.audit.examples import RTOL, describe
from lassodual.verbs.audit.judge import Outcome, judge
from lassodual.verbs.audit.runner import STARTUP, TIMEOUT
from lassodual.verbs.audit.worker import Solver, arguments, as_reply, split
from lassodual.verbs.check.answers import check


@dataclass(frozen=True, repr=False, eq=False)
class Trial:
    """What `cases` hands a test. Each array is a new copy, so no solver can spoil the case."""

    _case: Case

    @property
    def A(self) -> Any:
        return arguments(self._case.request())["A"]

    @property
    def y(self) -> Array:
        return self._case.y.copy()

    @property
    def alpha(self) -> float:
        return self._case.alpha

    @property
    def keywords(self) -> dict[str, Any]:
        return copy.deepcopy(self._case.keywords)

    @property
    def family(self) -> str:
        return self._case.family

    def model(self) -> Model:
        """What the solver is to minimise."""
        return self._case.model()

    def __repr__(self) -> str:
        return repr(self._case)


def cases(
    loss: str = "squared",
    convention: str = "textbook",
    *,
    keywords: str | Iterable[str] = (),
    sparse: bool = False,
    family: str = "all",
    count: int = COUNT,
    seed: int = 0,
    xfail: str | Iterable[str] | Mapping[str, str] = (),
) -> Any:
    """A pytest decorator that gives the argument `case` each of the audit's cases in turn.

    `xfail` names the families that are expected to fail, or maps each to a reason.
    """
    import pytest

    source = Cases(loss, convention, as_names(keywords), family, seed, bool(sparse))
    reasons = xfail if isinstance(xfail, Mapping) else dict.fromkeys(as_names(xfail), "expected")
    if unknown := [name for name in reasons if name not in (*RANDOM, SMALL)]:
        raise no_family(unknown[0])
    # A weak solver still gets some instances of a hard family right, so the mark is not strict.
    marks = {name: pytest.mark.xfail(reason=why, strict=False) for name, why in reasons.items()}
    parameters = [
        pytest.param(
            Trial(case),
            id=f"{case.family}-{case.name}".replace(" ", "-"),
            marks=marks.get(case.family, ()),
        )
        for case in map(source.__getitem__, range(source.total(count)))
    ]
    return pytest.mark.parametrize("case", parameters)


def _require_right(case: Case, record: Record, rtol: float) -> None:
    __tracebackhide__ = True
    if record["outcome"] != Outcome.RIGHT:
        raise AssertionError(f"{record['outcome']} on {case!r}. {describe(case, record, rtol)}")


def assert_optimal(problem: Trial | Model, x: Any, rtol: float = RTOL) -> None:
    """Assert that `x`, or `(x, intercept)`, is proved to solve a case or a model.

    The test of a case is skipped where the audit would call the answer inconclusive.
    """
    __tracebackhide__ = True
    if isinstance(problem, Trial):
        record = judge(problem._case, as_reply(x), rtol)
        if record["outcome"] == Outcome.INCONCLUSIVE:
            raise SkipTest(f"inconclusive: {record['detail']}")
        return _require_right(problem._case, record, rtol)
    point, intercept = split(x)
    result = check(problem, point, rtol, intercept=intercept)
    if result.verdict != "pass":
        raise AssertionError(f"x is not proved optimal.\n{result!r}")


def assert_solves(
    solver: Solver | Sequence[str],
    A: Any,
    y: Any,
    alpha: float,
    *,
    loss: str = "squared",
    convention: str = "textbook",
    sparse: bool = False,
    rtol: float = RTOL,
    timeout: float = TIMEOUT,
    startup: float = STARTUP,
    **keywords: Any,
) -> None:
    """Call `solver` as the audit does, in a process of its own, and assert that it is right."""
    __tracebackhide__ = True
    source = Cases(loss, convention, tuple(keywords), sparse=bool(sparse))
    case = Case(design(A).dense(), y, alpha, keywords, loss, convention, sparse=bool(sparse))
    case.model()  # Bad input is the caller's fault, and is refused before the solver sees it.
    case = replace(case, y=np.ravel(np.asarray(y, float)), alpha=float(alpha))
    with closing(planned(solver, source, rtol, timeout, startup)) as plan:
        reply, _ = plan.runner().ask(case.request())
    _require_right(case, judge(case, reply, rtol), rtol)
