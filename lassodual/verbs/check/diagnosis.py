"""Say why an answer failed. A cause is named only if the answer passes once that is repaired."""

from typing import Any

import numpy as np

from lassodual.conventions.ridge import parts
from lassodual.conventions.scales import by_row
from lassodual.conventions.table import averaging
from lassodual.data.inputs import Array, Indices
from lassodual.functions.rules.scale import Scale
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.verbs.check.excess import Comparison, attempt, compare
from lassodual.verbs.check.findings import Cause, Finding, column, listed
from lassodual.verbs.identify.explanation import BETTER, TRIED, UNKNOWNS, Explanation, other_problem

LISTED_COLUMNS = 3
# An iterate that was cut short has come at least this share of the way down from x = 0.
PROGRESS = 0.5
# An excess below this share of the optimum is called a near miss.
NEAR = 1e-3


def _again(found: Comparison, x: Array, intercept: Any = None) -> Comparison:
    return compare(found.model, x, intercept, found.rtol, solved=found.reference)


def _passes(model: Model, x: Array, rtol: float) -> bool:
    return attempt(model, x, None, rtol).verdict == Verdict.PASS


def _entry(found: Comparison, flat: Any) -> tuple[str, tuple[Any, ...]]:
    """The name and the place of a coefficient."""
    place = np.unravel_index(flat, found.x.shape)
    return column(found.model, place[0]) + "".join(f", task {k}," for k in place[1:]), place


def _infeasible(found: Comparison) -> tuple[Finding, bool]:
    """The finding, and whether it is all that is wrong."""
    problem, x = parts(found.model)[0], found.x
    if problem is None:
        return Finding(
            Cause.INFEASIBLE, "x is infeasible: it breaks a constraint of the model."
        ), False
    clipped = np.maximum(x, 0.0) if problem.penalty.positive else x.copy()
    clipped[problem.excluded] = 0.0
    name, place = _entry(found, np.abs(x - clipped).argmax())
    reason = "where its weight is infinite" if place[0] in problem.excluded else "which is negative"
    text = f"x is infeasible: {name} has {x[place]:.6g}, {reason}."
    passes = _again(found, clipped).verdict == Verdict.PASS
    return Finding(Cause.INFEASIBLE, text + " Clipped at zero, it passes." * passes), passes


def _intercept(found: Comparison) -> list[Finding]:
    refitted = _again(found, found.x)
    if refitted.verdict != Verdict.PASS or refitted.share > found.share / BETTER:
        return []
    cause = Cause.WRONG_INTERCEPT if np.any(found.intercept) else Cause.INTERCEPT_MISSING
    given, best = listed(found.intercept, refitted.intercept)
    return [Finding(cause, f"x passes once its intercept, {given}, is replaced by {best}.")]


def _precision(found: Comparison) -> list[Finding]:
    # The values tell, where the type is lost in a file or a pipe.
    ours = found.reference.x
    if (found.x.astype(np.float32) != found.x).any():
        return []
    rounded = _again(found, ours.astype(np.float32).astype(float))
    if rounded.verdict == Verdict.FAIL and np.inf > rounded.share >= found.share / BETTER:
        text = "x is in float32, and the true solution fails too when it is rounded to float32."
        return [Finding(Cause.FLOAT32, f"{text} Solve in float64, or raise rtol.")]
    return []


def _by_column(x: Array) -> Array:
    return np.asarray(np.abs(x).reshape(len(x), -1).max(axis=1))


def _used(found: Comparison) -> Any:
    """Where `x` is not zero beside our solution. glmnet's ridge path starts from 1e-36."""
    return _by_column(found.x) > np.finfo(float).eps * _by_column(found.reference.x)


def _absent(found: Comparison) -> Indices:
    """The columns that are zero in `x` and not in our solution, the weightiest first."""
    effects = _by_column(found.reference.x) * ~_used(found) * found.model.design.norms
    return np.argsort(-effects, kind="stable")[: np.count_nonzero(effects)]


def _left_out(found: Comparison) -> str:
    if not (absent := _absent(found)).size:
        return ""
    names = ", ".join(column(found.model, j) for j in absent[:LISTED_COLUMNS])
    more = f" and {absent.size - LISTED_COLUMNS} more" * (absent.size > LISTED_COLUMNS)
    return f" Nonzero in the solution, but left at zero: {names}{more}."


def _implied_alpha(found: Comparison) -> float:
    """The α at which `⟨Aᵀp, x⟩ = α·norm(x)`, as at a solution, where `g` is such a multiple."""
    model, x = found.model, found.x
    if not isinstance(model.g, Scale) or not hasattr(model.g.inner, "dual"):
        return 0.0
    fit = model.A @ x
    slope = model.f.subgradient(fit + found.intercept) @ fit.ravel(order="F")
    return float(np.nan_to_num(np.divide(-slope, model.g.inner(x)), posinf=0.0))


def _other_alpha(found: Comparison) -> list[Finding]:
    """For a model that is no regression, the one change that is tried."""
    alpha, rtol = _implied_alpha(found), min(found.rtol, found.share / BETTER**2)
    if alpha <= 0 or np.count_nonzero(found.x) < 2:
        return []
    if not _passes(found.model.with_alpha(alpha), found.x, rtol):
        return []
    times = alpha / found.model.alpha if found.model.alpha else None
    return [Finding(Cause.OTHER_ALPHA, f"x is optimal at α = {alpha:.6g}.", times)]


def _on_its_support(found: Comparison) -> list[Finding]:
    """Whether all that is wrong is which columns `x` uses."""
    model, x, support = found.model, found.x, np.flatnonzero(_used(found))
    problem = parts(model)[0]
    if problem is None or not _absent(found).size:
        return []
    if support.size and not (
        model.regression and _passes(model.take(support), x[support], found.rtol)
    ):
        return []
    if problem.penalty.by_column(problem.penalty.factors)[support].any():
        text = "x is optimal on the columns that it uses."
        return [Finding(Cause.MISSING_COLUMN, text + _left_out(found))]
    text = "x is all zeros" + " where it is penalised" * bool(support.size)
    text += ", up to rounding" * bool(np.delete(x, support, axis=0).any())
    z = problem.design.values @ x + _again(found, x).intercept
    level = problem.penalty.dual_norm(problem.design.correlate(problem.dual_point(z)))
    if 0 < problem.alpha.value < level < np.inf and _passes(model.with_alpha(level), x, found.rtol):
        text += f", which is optimal from {level / problem.alpha.value:.6g} times α up"
        if level <= (rows := len(z)) * problem.alpha.value:
            text += f". A solver that divides the loss by n = {rows} gives that"
            if solvers := averaging(problem.loss):
                text += f" ({', '.join(solvers)})"
    return [Finding(Cause.ALL_ZERO, f"{text}.{_left_out(found)}")]


def _unfinished(found: Comparison, tighten: str, search: Explanation) -> Finding:
    """Guess at an early stop only if `x` has come far, and gives no hint of having converged."""
    model, x, ours = found.model, found.x, found.reference.x
    lengths = by_row(model.design.norms, x)
    name, place = _entry(found, np.abs((x - ours) * lengths).argmax())
    given, best = listed(x[place], ours[place])
    facts = f"{name} has {given} where the solution has {best}.{_left_out(found)}"
    few = np.count_nonzero(x) <= UNKNOWNS
    if parts(model)[0] is None:
        tried = "The model is no regression, so " + (
            "only another α was tried." if _implied_alpha(found) else "no other problem was tried."
        )
    elif search.chance:
        tried = search.chance
    elif few:
        tried = "With so few nonzeros many problems fit by chance, so none is named."
    else:
        tried = f"No evidence was found of {TRIED}."
    rtol, start = found.passing_rtol, _again(found, np.zeros(x.shape)).excess.upper
    above = f"x is {found.share:.2g} of the optimum above it"
    if not rtol < np.inf:
        above = f"x is at least {found.excess.lower:.2g} above the optimum"
    near = rtol <= NEAR
    descended = not few and found.excess.upper <= (1 - PROGRESS) * start < np.inf
    if near:
        text = f"A near miss: {above}, and passes with rtol={rtol:g}. {tried}"
    else:
        text = f"{above if few or descended else 'x is far from optimal'}: {facts} {tried}"
    if (hint := search.hint) and near:
        text += f" To do better, {tighten}. If that changes nothing, it may have converged on "
        text += f"another problem, since {hint}."
    elif hint:
        text += f" But {hint}, so it may have converged on another problem. To tell, {tighten}."
    if hint or not (near or descended):
        return Finding(Cause.UNEXPLAINED, text)
    guess = f"The solver may have stopped early, which is a guess: {tighten}."
    return Finding(Cause.STOPPED_EARLY, f"{text} {guess}")


def why_wrong(found: Comparison, intercept: Any, tighten: str) -> list[Finding]:
    """The causes of a `fail`, the main one first.

    `intercept` is the answer's own, or `None`. `tighten` says how to make its solver more exact.
    """
    model, x = found.model, found.x
    if not (finite := np.isfinite(x)).all():
        name, place = _entry(found, finite.argmin())
        return [Finding(Cause.NOT_FINITE, f"x is not finite: {name} has {x[place]}.")]
    if not np.isfinite(found.intercept).all():
        return [Finding(Cause.NOT_FINITE, f"The intercept is not finite: {found.intercept}.")]
    if intercept is not None and not np.isfinite(intercept).all():
        intercept = None

    def other() -> Explanation:
        if parts(model)[0] is None:
            return Explanation(_other_alpha(found))
        findings = (search := other_problem(found, intercept)).findings
        if findings and findings[-1].cause == Cause.NEAR_MISS:
            findings[-1] = Finding(Cause.NEAR_MISS, f"{findings[-1].text} To do better, {tighten}.")
        return search

    if found.value.lower == np.inf:
        finding, is_all = _infeasible(found)
        return [finding] if is_all else [finding, *other().findings]
    refit = model.intercept and intercept is not None
    return (
        _precision(found)
        or (explanation := other()).findings
        or (_intercept(found) if refit else [])
        or _on_its_support(found)
        or [_unfinished(found, tighten, explanation)]
    )
