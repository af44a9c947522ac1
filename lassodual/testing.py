"""The audit's cases and assertions, for a solver's own test suite."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from unittest import SkipTest

import numpy as np

from lassodual.campaign import Record
from lassodual.choices import chosen
from lassodual.data.inputs import Array
from lassodual.data.loading import design
from lassodual.model import Model
from lassodual.verbs.audit import planned
from lassodual.verbs.audit.case import DTYPES, Case, Setup, as_keywords
from lassodual.verbs.audit.cases import COUNT, RANDOM, SMALL, Cases, as_names, no_family
from lassodual.verbs.audit.examples import RTOL, describe
from lassodual.verbs.audit.outcomes import Outcome, assess
from lassodual.verbs.audit.programs import require_posix
from lassodual.verbs.audit.runner import STARTUP, TIMEOUT
from lassodual.verbs.audit.worker import SolverFunction, arguments, as_reply, split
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
        return np.asarray(arguments(self._case.request())["y"])

    @property
    def alpha(self) -> float:
        return self._case.alpha

    @property
    def keywords(self) -> dict[str, Any]:
        given = arguments(self._case.request())
        return {name: given[name] for name in self._case.keywords}

    @property
    def family(self) -> str:
        return self._case.family

    def model(self) -> Model:
        """What the solver is to minimise."""
        return self._case.model()

    def __repr__(self) -> str:
        return repr(self._case)


def cases(
    loss: Any = "squared",
    convention: str = "textbook",
    *,
    penalty: Any = "l1",
    keywords: str | Iterable[str] = (),
    sparse: bool = False,
    dtype: Any = "float64",
    family: str = "all",
    count: int = COUNT,
    seed: int = 0,
    xfail: str | Iterable[str] | Mapping[str, str] = (),
) -> Any:
    """A pytest decorator that gives the argument `case` each of the audit's cases in turn.

    `xfail` names the families that are expected to fail, or maps each to a reason.
    """
    import pytest

    source = Cases(
        Setup(loss, penalty, convention, sparse, dtype), as_names(keywords), family, seed
    )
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
        record = assess(problem._case, as_reply(x), rtol)
        if record["outcome"] == Outcome.INCONCLUSIVE:
            raise SkipTest(f"inconclusive: {record['detail']}")
        return _require_right(problem._case, record, rtol)
    point, intercept = split(x)
    result = check(problem, point, rtol, intercept=intercept)
    if result.verdict != "pass":
        raise AssertionError(f"x is not proved optimal.\n{result!r}")


def _given(setup: Setup, A: Any, y: Any, alpha: Any, keywords: dict[str, Any]) -> Case:
    """The user's data as a case. Bad input is refused here, and not blamed on the solver."""
    matrix, (coded, labels) = design(A).dense(), setup.loss.response(y)
    if labels is None:
        y = coded.value[:, 0] if coded.value.shape[1:] == (1,) else coded.value
    elif (y := np.array(np.asarray(y).tolist())).dtype.kind in "biu" and coded.value.ndim == y.ndim:
        y = y.astype(float)
    Case(setup, matrix, y, alpha, keywords).model()
    given = {k: v for k, v in keywords.items() if k not in setup.drawn}
    given = {k: np.array(v, float) if np.ndim(v) else v for k, v in given.items()}
    drawn = as_keywords(chosen("penalty", setup.penalty, keywords)) if setup.drawn else {}
    return Case(setup, matrix, y, float(alpha), drawn | given)


def assert_solves(
    solver: SolverFunction | Sequence[str],
    A: Any,
    y: Any,
    alpha: float,
    *,
    loss: Any = "squared",
    penalty: Any = "l1",
    convention: str = "textbook",
    sparse: bool = False,
    dtype: Any = None,
    rtol: float = RTOL,
    timeout: float = TIMEOUT,
    startup: float = STARTUP,
    **keywords: Any,
) -> None:
    """Call `solver` as the audit does, in a process of its own, and assert that it is right.

    `dtype` is by default float32 if `A` is, and else float64.
    """
    __tracebackhide__ = True
    require_posix()
    dtype = dtype or DTYPES[getattr(A, "dtype", None) == np.float32]
    setup = Setup(loss, penalty, convention, sparse, dtype)
    source, case = Cases(setup, tuple(keywords)), _given(setup, A, y, alpha, keywords)
    with closing(planned(solver, source, rtol, timeout, startup)) as plan:
        reply, _ = plan.runner().ask(case.request())
    _require_right(case, assess(case, reply, rtol), rtol)
