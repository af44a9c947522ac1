"""Say what one reply of a solver amounts to."""

import math
from typing import Any

import numpy as np

from lassodual.campaign import Record
from lassodual.certify.allowance import allowance
from lassodual.conventions.ridge import parts
from lassodual.model import Model
from lassodual.results import Word
from lassodual.verbs.audit.case import Case
from lassodual.verbs.audit.runner import Reply
from lassodual.verbs.check.answers import Check, check

LONGEST_MESSAGE = 200
# The rounding allowance is for a solution rounded once. A sound solver's arithmetic may move the
# fit this many times further, so an answer in between is neither passed nor failed.
ARITHMETIC = 2.0**8
UNDECIDED = "It is not proved right, and not proved wrong by more than rounding can explain"


class Outcome(Word):
    RIGHT = "right"
    SILENT = "wrong in silence"
    WARNED = "wrong with a warning"
    RAISED = "raised"
    TIMED_OUT = "timed out"
    CRASHED = "crashed"
    INVALID = "invalid answer"
    CHANGED = "changed its input"
    INCONCLUSIVE = "inconclusive"


WRONG = (Outcome.SILENT, Outcome.WARNED)
FAILURES = tuple(kind for kind in Outcome if kind not in (Outcome.RIGHT, Outcome.INCONCLUSIVE))


def one_line(message: Any) -> str:
    """A solver's words, short, and harmless in a terminal or in a comment."""
    words = "".join(c if c.isprintable() else " " for c in str(message)).split()
    line = " ".join(words)
    return line if len(line) <= LONGEST_MESSAGE else line[: LONGEST_MESSAGE - 1] + "…"


def _numbers(given: Any, shape: tuple[int, ...], name: str) -> Any:
    """`given` in that shape, or a `ValueError` that says what is wrong with it."""
    try:
        found = np.array(given, float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"It returned {given}, and not a vector of numbers, for {name}") from None
    if found.shape not in (shape, (*shape, 1)) and not found.size == math.prod(shape) == 1:
        raise ValueError(f"It returned the shape {found.shape} for {name}, and not {shape}")
    if not np.isfinite(found).all():
        raise ValueError(f"It returned NaN or an infinity for {name}")
    return found.reshape(shape)


def _point(reply: Reply, model: Model) -> tuple[Any, Any]:
    """The reply's `x` and intercept. Where it has none, `x` is judged with its best one."""
    x = _numbers(reply["x"], model.x_shape, "x")
    if not (model.intercept and "intercept" in reply):
        return x, None
    return x, _numbers(reply["intercept"], model.x_shape[1:], "the intercept").tolist()


def _is_rounding(case: Case, model: Model, failed: Check, rtol: float) -> bool:
    problem, b = parts(model)[0], failed.better_intercept
    assert problem is not None
    assert failed.better is not None
    once = allowance(problem, failed.better, 0.0 if b is None else b)
    times = ARITHMETIC * float(np.finfo(case.setup.dtype).eps / np.finfo(float).eps)
    # Moving the fit costs a smooth loss the square of the move, and one with kinks the move.
    return failed.excess.lower <= rtol * failed.upper + once * times ** (1 + problem.loss.smooth)


def assess(case: Case, reply: Reply, rtol: float) -> Record:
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
        x, intercept = _point(reply, model)
    except ValueError as error:
        return verdict(Outcome.INVALID, error)
    record |= {"x": x.tolist(), "intercept": intercept}
    result = check(model, x, rtol=rtol, intercept=intercept)
    if result.verdict == "fail" and not _is_rounding(case, model, result, rtol):
        # No useful answer is further above the optimum than x = 0 is.
        scale = model.value(np.zeros(x.shape))
        record["severity"] = min(result.excess.lower / scale, 1.0) if scale else 1.0
        return verdict(Outcome.WARNED if "warning" in record else Outcome.SILENT)
    if reply.get("changed"):
        return verdict(Outcome.CHANGED, f"It changed {reply['changed']}")
    del record["x"], record["intercept"]
    if result.verdict == "pass":
        return verdict(Outcome.RIGHT)
    return verdict(Outcome.INCONCLUSIVE, UNDECIDED)


def examine(case: Case, record: Record, rtol: float) -> Check:
    """The check of a recorded answer, for its diagnosis, which costs more than its verdict."""
    result = check(case.model(), record["x"], rtol, intercept=record["intercept"])
    return result.made_by(case.setup.row)
