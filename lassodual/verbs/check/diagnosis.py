"""Say why an answer `x` failed."""

from collections.abc import Iterator

import numpy as np

from lassodual.data.inputs import Array
from lassodual.family import Lasso
from lassodual.model import as_model
from lassodual.results import Verdict
from lassodual.verbs.check.excess import Judgement, judge
from lassodual.verbs.check.findings import Cause, Finding, column
from lassodual.verbs.check.hypotheses import BETTER, gains, other_problem, residual

LISTED_COLUMNS = 3
# An iterate that was cut short has come at least this share of the way down from x = 0.
PROGRESS = 0.5


def _again(found: Judgement, x: Array, intercept: float | None) -> Judgement:
    return judge(found.model, x, intercept, found.rtol, reference=found.reference)


def _explains(tried: Judgement, found: Judgement) -> bool:
    return tried.verdict == Verdict.PASS or tried.share <= found.share / BETTER


def _negative(found: Judgement, lasso: Lasso) -> list[Finding]:
    j = found.x.argmin()
    text = f"x is infeasible: {column(found.model, j)} has {found.x[j]:.6g}, which is negative."
    if _again(found, np.maximum(found.x, 0.0), None).verdict == Verdict.PASS:
        return [Finding(Cause.INFEASIBLE, f"{text} Clipped at zero, it passes.")]
    return [Finding(Cause.INFEASIBLE, text), *other_problem(found, lasso)]


def _intercept(found: Judgement) -> Iterator[Finding]:
    refitted = _again(found, found.x, None)
    if refitted.intercept != found.intercept and _explains(refitted, found):
        cause = Cause.WRONG_INTERCEPT if found.intercept else Cause.INTERCEPT_MISSING
        text = f"The intercept is {found.intercept:.6g}, and should be {refitted.intercept:.6g}."
        yield Finding(cause, text)


def _precision(found: Judgement) -> Iterator[Finding]:
    # The values tell, where the type is lost in a file or a pipe.
    if (found.x.astype(np.float32) != found.x).any():
        return
    ours = _again(found, found.reference.x.astype(np.float32).astype(float), None)
    if ours.verdict == Verdict.FAIL and np.inf > ours.excess.upper >= found.excess.lower / BETTER:
        text = "x is in float32, and the true solution fails too when it is rounded to float32."
        yield Finding(Cause.FLOAT32, f"{text} Solve in float64, or raise rtol.")


def _zero(found: Judgement, lasso: Lasso) -> Iterator[Finding]:
    slope, _ = residual(lasso, found.x, found.intercept)
    ratios = (slope if lasso.positive else np.abs(slope)) / lasso.penalties
    factor = float(np.fmax.reduce(ratios[found.x == 0]))
    text = "x is all zeros where it is penalised" if found.x.any() else "x is all zeros"
    text += f", which is optimal only from {factor:.6g} times α up." if factor < np.inf else "."
    if factor <= (rows := lasso.design.shape[0]):
        text += (
            f" A solver that divides the loss by n = {rows}, as scikit-learn does, returns that."
        )
    yield Finding(Cause.ALL_ZERO, text)


def _left_out(found: Judgement, lasso: Lasso) -> Iterator[Finding]:
    """The columns that are zero in `x`, are not in our solution, and would gain by entering."""
    gain = gains(lasso, found.x, *residual(lasso, found.x, found.intercept))
    absent = np.flatnonzero((found.x == 0) & (found.reference.x != 0))
    # Where the square-root loss interpolates, columns gain only by entering together.
    absent = absent[gain[absent] > 0] if gain[absent].any() else absent
    if absent.size:
        worst = absent[np.argsort(-gain[absent], kind="stable")[:LISTED_COLUMNS]]
        names = ", ".join(column(found.model, j) for j in worst)
        more = f" and {absent.size - len(worst)} more" if absent.size > len(worst) else ""
        yield Finding(Cause.MISSING_COLUMN, f"Wrongly left at zero: {names}{more}.")


def _is_right_on_its_support(found: Judgement, lasso: Lasso) -> bool:
    support = np.flatnonzero(found.x)
    if not ((found.x == 0) & (found.reference.x != 0)).any():
        return False
    restricted = as_model(lasso.take(support))
    return _explains(judge(restricted, found.x[support], None, found.rtol), found)


def _unfinished(found: Judgement) -> Finding:
    start = _again(found, np.zeros(len(found.x)), None).excess.upper
    if not found.excess.upper <= (1 - PROGRESS) * start < np.inf:
        text = "x is far from optimal, and no usual change of the problem explains it."
        return Finding(Cause.UNEXPLAINED, text)
    return Finding(
        Cause.STOPPED_EARLY,
        f"The solver seems to have stopped early: x is {found.share:.2g} of the optimum above it, "
        "and no usual change of the problem explains that. Tighten its tolerance or allow more "
        "iterations; if nothing changes, its algorithm is at fault.",
    )


def why_wrong(found: Judgement) -> list[Finding]:
    """The causes of a `fail`, the main one first."""
    lasso, x = found.model.lasso, found.x
    if not (finite := np.isfinite(x)).all():
        where = column(found.model, j := finite.argmin())
        return [Finding(Cause.NOT_FINITE, f"x is not finite: {where} has {x[j]}.")]
    if not np.isfinite(found.intercept):
        return [Finding(Cause.NOT_FINITE, f"The intercept is not finite: {found.intercept}.")]
    if lasso and lasso.positive and x.min() < 0:
        return _negative(found, lasso)
    if found.value.lower == np.inf:
        return [Finding(Cause.INFEASIBLE, "x is infeasible: it breaks a constraint of the model.")]
    if found.model.intercept and (causes := list(_intercept(found))):
        return causes
    if lasso is None:
        return [_unfinished(found)]
    free_only = lasso.weights is not None and not x[lasso.weights.value > 0].any()
    if not x.any() or (free_only and _is_right_on_its_support(found, lasso)):
        return [*_zero(found, lasso), *_left_out(found, lasso)]
    if causes := list(_precision(found)) or other_problem(found, lasso):
        return causes
    if _is_right_on_its_support(found, lasso):
        return list(_left_out(found, lasso))
    return [_unfinished(found), *_left_out(found, lasso)]
