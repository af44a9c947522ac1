"""Turn the failing cases into small examples, each with its solution and a test to paste."""

import decimal
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from lassodual.campaign import Record
from lassodual.data.inputs import Array
from lassodual.polyhedral.certificate import written
from lassodual.polyhedral.exact import exact
from lassodual.results import Result, Verdict, show
from lassodual.verbs.audit.case import Case
from lassodual.verbs.audit.causes import OTHER_PROBLEM, Example, telling
from lassodual.verbs.audit.outcomes import FAILURES, WRONG, Outcome, assess, examine
from lassodual.verbs.audit.plan import Plan
from lassodual.verbs.audit.runner import TIMEOUT
from lassodual.verbs.audit.shrink import READABLE, OutOfBudget, cost, shrink, text
from lassodual.verbs.solve.solving import PROMISE, solve_to

# All shrinking together gets this many calls. An example may take a share of what is left, so the
# smallest, which come first, get the most.
CALLS, SHARE = 2500, 1 / 3
# Slow solvers also get only this many seconds. What a quick call takes is not counted, so that the
# examples of other solvers do not depend on the machine or its load.
SECONDS, QUICK_SECONDS = 5.0, 0.02
# A wrong answer that stays this severe is plainly wrong. A milder one may not get much milder,
# or shrinking would drift from a fault to mere rounding.
PLAINLY_WRONG, MILDER = 1e-3, 0.1
RTOL = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class Failure(Result):
    """`solver(A, y, alpha, **keywords)` gave `x`, if anything, and `solution` is right.

    `solution` and its objective `value` are exact for a Lasso that is small enough to read.
    `value` is that of `ld.conventions.model`. `test` is the source of a test that fails.
    """

    outcome: Outcome
    family: str
    A: Array
    y: Array
    alpha: float
    keywords: dict[str, Any]
    x: Array | None
    intercept: Any
    solution: Sequence[Any]
    solution_intercept: Any
    value: Any
    test: str
    _describe: Callable[[], str] = field(repr=False)

    @cached_property
    def diagnosis(self) -> str:
        """Found when first read, since it costs more than the shrinking."""
        return self._describe()

    def to_dict(self) -> dict[str, Any]:
        exact = isinstance(self.solution, tuple)
        numbers = {
            name: getattr(self, name) for name in ("solution", "solution_intercept", "value")
        }
        texts = {name: written(v) for name, v in numbers.items() if exact and v is not None}
        return super().to_dict() | texts | {"diagnosis": self.diagnosis}

    def rows(self) -> list[tuple[str, str]]:
        rows = [row for row in super().rows() if row[0] != "test" and row[1] != "{}"]
        return [*rows, ("diagnosis", self.diagnosis)]


def _literal(value: Any, dtype: str = "float64") -> str:
    if isinstance(value, np.ndarray | list):
        return f"[{', '.join(_literal(entry, dtype) for entry in value)}]"
    return repr(value) if isinstance(value, int) else text(float(value), dtype)


def _choice(folder: str, choice: Any, parameters: dict[str, Any]) -> str:
    """The source of a loss or a penalty."""
    if not parameters:
        return f'"{getattr(choice, "name", choice)}"'
    return f"ld.{folder}.{type(choice).__name__}({', '.join(map(_literal, parameters.values()))})"


def _test(
    plan: Plan, binding: str, case: Case, outcome: Outcome, comments: list[str], number: int
) -> str:
    setup = case.setup
    options = {
        "loss": (_choice("losses", setup.loss, setup.fixed["loss"]), '"squared"'),
        "penalty": (_choice("penalties", setup.penalty, setup.fixed["penalty"]), '"l1"'),
        "convention": (f'"{setup.convention}"', '"textbook"'),
        "sparse": (setup.sparse, False),
        "dtype": (f'"{setup.dtype}"', '"float64"'),
        "rtol": (plan.rtol, RTOL),
        "timeout": (plan.timeout, TIMEOUT),
    }
    arguments = ["solver", "A", "y", _literal(case.alpha)]
    arguments += [f"{name}={_literal(value)}" for name, value in case.keywords.items()]
    arguments += [f"{name}={value}" for name, (value, usual) in options.items() if value != usual]
    body = [f"# {comment}" for comment in comments]
    body += [f"A = {_literal(case.A, setup.dtype)}", f"y = {_literal(case.y, setup.dtype)}"]
    body += [f"ld.testing.assert_solves({', '.join(arguments)})"]
    title = f"def test_{outcome.replace(' ', '_')}_{number}():"
    lines = ["import lassodual as ld", binding, "", "", title]
    return "\n".join(lines + [f"    {line}" for line in body]) + "\n"


def describe(case: Case, record: Record, rtol: float, origin: Example | None = None) -> str:
    """What went wrong on this case, which was shrunk from `origin`."""
    if record["outcome"] not in WRONG:
        return f"{record['detail'].rstrip('.')}."
    result = examine(case, record, rtol)
    least = float(decimal.Context(3, decimal.ROUND_FLOOR).create_decimal(result.excess.lower))
    parts = [f"Its objective is at least {least:g} above the optimum."] * (least < math.inf)
    # A few numbers may solve some other problem by chance, so the origin must bear that out.
    other = OTHER_PROBLEM.keys() & result.causes
    if (
        not other
        or origin is None
        or (telling(*origin) and other <= {*examine(*origin, rtol).causes})
    ):
        parts.append(result.diagnosis)
    if "warning" in record:
        parts.append(f"It warned: {record['warning'].rstrip('.')}.")
    return " ".join(parts)


def _failure(
    plan: Plan, binding: str, case: Case, record: Record, origin: Example, number: int
) -> Failure:
    model, outcome = case.model(), Outcome(record["outcome"])
    is_exact = model.lasso and max(case.A.shape) <= READABLE
    right: Any = exact(model) if is_exact else solve_to(model, PROMISE)
    is_proved = is_exact or right.verdict == Verdict.VERIFIED
    what = "A solution" if is_proved else "Our best point, which is not proved optimal,"
    shown = dict(right.rows())
    b = f" and the intercept {shown['intercept']}" if model.intercept else ""
    x = np.array(record["x"]) if "x" in record else None
    comments = [f"{what} is x = {shown['x']}{b}, with the objective {shown['value']}."]
    comments += [f"The solver gave {show(x)}." if outcome in WRONG else describe(case, record, 0)]
    return Failure(
        outcome,
        case.family,
        case.A.copy(),
        case.y.copy(),
        float(case.alpha),
        case.keywords,
        x,
        record.get("intercept"),
        right.x,
        right.intercept if model.intercept else None,
        right.value,
        _test(plan, binding, case, outcome, comments, number),
        partial(describe, case, record, plan.rtol, origin),
    )


def _order(example: Example) -> tuple[Any, ...]:
    """Wrong answers first, and the smallest first."""
    case, record = example
    rank = 0 if record["outcome"] in WRONG else FAILURES.index(record["outcome"])
    return rank, case.A.size, not case.alpha, cost(case), record["outcome"] != Outcome.SILENT


def _alike(first: Record, other: Record) -> bool:
    if other["outcome"] != first["outcome"]:
        return False
    if first["outcome"] in WRONG:
        return bool(other["severity"] >= min(PLAINLY_WRONG, MILDER * first["severity"]))
    kinds = {record["detail"].partition(":")[0] for record in (first, other)}
    return first["outcome"] != Outcome.RAISED or len(kinds) == 1


class _Shrinker:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.calls, self.seconds = plan, float(CALLS), SECONDS
        self.seen: dict[str, Record] = {}

    def __call__(self, example: Example) -> Example:
        case, first = example
        kept, calls, seconds = first, self.calls * (1 - SHARE), self.seconds * (1 - SHARE)
        self.plan.runner().hung |= first["outcome"] == Outcome.TIMED_OUT

        def fails(other: Case) -> bool:
            nonlocal kept
            key = repr(request := other.request())
            if key not in self.seen:
                if self.calls < calls or self.seconds < seconds:
                    raise OutOfBudget
                if not other.has_optimum():
                    return False
                reply, taken = self.plan.runner().ask(request)
                self.calls -= 1
                self.seconds -= max(taken - QUICK_SECONDS, 0.0)
                self.seen[key] = assess(other, reply, self.plan.rtol)
            if found := _alike(first, self.seen[key]):
                kept = self.seen[key]
            return found

        return shrink(case, fails), kept


def failures(
    plan: Plan, binding: str, examples: list[Example], one_wrong: bool
) -> tuple[Failure, ...]:
    """The examples shrunk, each once. With `one_wrong`, one stands for all wrong answers.

    `binding` is the line that gives a pasted test its `solver`.
    """
    ordered = sorted(examples, key=_order)
    wrong = [example for example in ordered if example[1]["outcome"] in WRONG]
    # There are few of the other kinds, so they go before the long tail of wrong answers.
    queue = wrong[:1] + ordered[len(wrong) :] + ([] if one_wrong else wrong[1:])
    shrunk = zip(map(_Shrinker(plan), queue), queue, strict=True)
    distinct: dict[str, tuple[Case, Record, Example]] = {}
    for (case, record), origin in sorted(shrunk, key=lambda pair: _order(pair[0])):
        distinct.setdefault(repr(case.request()) + record["outcome"], (case, record, origin))
    return tuple(
        _failure(plan, binding, *each, number) for number, each in enumerate(distinct.values(), 1)
    )
