"""Say what one reply of a solver amounts to."""

import enum
from typing import Any

import numpy as np

from lassodual.campaign import Record
from lassodual.certify.allowance import allowance
from lassodual.model import Model
from lassodual.verbs.audit.cases import Case
from lassodual.verbs.audit.runner import Reply
from lassodual.verbs.check.answers import Check, check

LONGEST_MESSAGE = 200
# The rounding allowance is for a solution rounded once. A sound solver's arithmetic may move the
# fit this many times further, so an answer in between is neither passed nor failed.
ARITHMETIC = 2.0**8


class Outcome(enum.StrEnum):
    RIGHT = "right"
    SILENT = "wrong in silence"
    WARNED = "wrong with a warning"
    RAISED = "raised"
    TIMED_OUT = "timed out"
    CRASHED = "crashed"
    INVALID = "invalid answer"
    CHANGED = "changed its input"
    INCONCLUSIVE = "inconclusive"

    def __repr__(self) -> str:
        return repr(self.value)


WRONG = (Outcome.SILENT, Outcome.WARNED)
FAILURES = tuple(kind for kind in Outcome if kind not in (Outcome.RIGHT, Outcome.INCONCLUSIVE))


def one_line(message: Any) -> str:
    """A solver's words, short, and harmless in a terminal or in a comment."""
    words = "".join(c if c.isprintable() else " " for c in str(message)).split()
    line = " ".join(words)
    return line if len(line) <= LONGEST_MESSAGE else line[: LONGEST_MESSAGE - 1] + "…"


def point(reply: Reply, cols: int, intercept: bool) -> tuple[Any, float | None]:
    """The reply's `x` and intercept, or a `ValueError` that says what is wrong with them.

    Where the reply has no intercept, `x` is judged with its best one.
    """
    try:
        x, b = np.array(reply["x"], float), np.array(reply.get("intercept", 0.0), float).item()
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"It returned {reply['x']}, and not a vector of numbers") from None
    if x.shape not in ((cols,), (cols, 1)) and (x.shape, cols) != ((), 1):
        raise ValueError(f"It returned the shape {x.shape} for {cols} columns")
    if not np.isfinite(x).all() or not np.isfinite(b):
        raise ValueError("It returned NaN or an infinity")
    return x.ravel(), b if intercept and "intercept" in reply else None


def _is_rounding(model: Model, failed: Check, rtol: float) -> bool:
    lasso = model.require_lasso("An audit")
    assert failed.better is not None
    once = allowance(
        model.require_regression("An audit"), failed.better, failed.better_intercept or 0.0
    )
    return failed.excess.lower <= rtol * failed.upper + once * ARITHMETIC ** (2 - lasso.sqrt)


def judge(case: Case, reply: Reply, rtol: float) -> Record:
    """The outcome with its evidence. `severity` is a wrong answer's excess over `P(0)`."""
    record: Record = {"family": case.family, "name": case.name}
    record |= {key: one_line(reply[key]) for key in ("warning", "printed") if reply.get(key)}

    def verdict(outcome: Outcome, detail: Any = "") -> Record:
        return record | {"outcome": outcome.value, "detail": one_line(detail)}

    if "timeout" in reply:
        return verdict(Outcome.TIMED_OUT, reply["timeout"])
    if "crash" in reply:
        last = reply["printed"][-LONGEST_MESSAGE // 2 :]
        return verdict(Outcome.CRASHED, reply["crash"] + (f", after: {last}" if last else ""))
    if reply.get("error") is not None or "x" not in reply:
        return verdict(Outcome.RAISED, reply["error"])
    model = case.model()
    try:
        x, intercept = point(reply, model.shape[1], model.intercept)
    except ValueError as error:
        return verdict(Outcome.INVALID, error)
    record |= {"x": x.tolist(), "intercept": intercept}
    result = check(model, x, rtol=rtol, intercept=intercept)
    if result.verdict == "fail" and not _is_rounding(model, result, rtol):
        # No useful answer is further above the optimum than x = 0 is.
        scale = model.value(np.zeros(len(x)))
        record["severity"] = min(result.excess.lower / scale, 1.0) if scale else 1.0
        return verdict(Outcome.WARNED if "warning" in record else Outcome.SILENT)
    if reply.get("changed"):
        return verdict(Outcome.CHANGED, f"It changed {reply['changed']}")
    del record["x"], record["intercept"]
    if result.verdict == "pass":
        return verdict(Outcome.RIGHT)
    return verdict(Outcome.INCONCLUSIVE, "It is too near the tolerance, or rounding, to be judged")


def examine(case: Case, record: Record, rtol: float) -> Check:
    """The check of a recorded answer, for its diagnosis, which costs more than its verdict."""
    return check(case.model(), record["x"], rtol, intercept=record["intercept"])
