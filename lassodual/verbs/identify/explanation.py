"""Explain a failed answer by another problem. Nothing is named until the answer passes there."""

import math
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from lassodual.conventions.ridge import parts
from lassodual.conventions.scales import by_row
from lassodual.results import Verdict
from lassodual.verbs.check.excess import Comparison, attempt
from lassodual.verbs.check.findings import Cause, Finding
from lassodual.verbs.identify import changes, strengths
from lassodual.verbs.identify.conditions import BOTH, Conditions
from lassodual.verbs.identify.interpolation import Interpolation, Nearness, interpolation
from lassodual.verbs.identify.leads import leads
from lassodual.verbs.identify.search import AMPLE, TIGHT, Candidate, Search
from lassodual.verbs.identify.variants import Columns, Variant

TRIED = (
    "another α, ridge term, loss, scaling of the columns or treatment of the intercept, an ignored "
    "keyword, or interpolation along the path"
)
# The other problem must leave this many times less excess, or an answer just past the tolerance
# would pass in some neighbouring problem by chance.
BETTER = 100.0
# For a near miss there, each number that was fitted to the answer must gain this factor more.
BETTER_IF_FITTED = 10.0
# Popular solvers can stop this far above the optimum by default, on correlated columns. Where a
# number was fitted to the answer, the miss must be as small as the second.
LOOSE, LOOSE_IF_FITTED = 1e-2, 1e-3
# With no more nonzeros than this, some α and `l2` fit any answer.
UNKNOWNS = 2
# Each proof may take a solve.
MOST_PROOFS = 3
# A mean of two solutions that leaves this share of what the nearest solution leaves is a hint.
HINTED = 0.4
# Of the vertices within this many pivots of the solution, many solve some far-fetched problem.
PIVOTS = 2
RANGE = " A vertex such as x is usually optimal over a range of α, so this is one value of many."


class Explanation(NamedTuple):
    """Without findings, `hint` gives any sign that `x` came from a solver that did converge.

    `chance` tells of a problem that `x` solves, but that a wrong answer might solve as well.
    """

    findings: list[Finding]
    hint: str = ""
    chance: str = ""


def _proved(found: Comparison, candidate: Candidate, more: list[Finding]) -> list[Finding]:
    """The candidate's changes in sentences, if the answer passes there or nearly does."""
    limit = found.share / BETTER
    tried = attempt(candidate.model(), *candidate.variant.point, min(found.rtol, limit))
    findings, opening = candidate.findings(), "x is optimal"
    if tried.verdict != Verdict.PASS:
        # An iterate's intercept often lags, and then looks roughly like a penalised one.
        loose = LOOSE_IF_FITTED if candidate.fitted or more or candidate.variant.height else LOOSE
        if not tried.passing_rtol <= min(limit / BETTER_IF_FITTED**candidate.fitted, loose):
            return []
        opening = "x is nearly optimal"
        text = f"It is a near miss there too, and passes with rtol={tried.passing_rtol:g}."
        more = [*more, Finding(Cause.NEAR_MISS, text)]
    if more and more[0].cause == Cause.INTERPOLATED:
        more, findings, opening = more[1:], [more[0], *findings], "x is"
    return [
        replace(each, text=f"{'That holds' if place else opening} {each.text}.")
        for place, each in enumerate(findings)
    ] + more


def _interpolated(
    found: Comparison, start: Variant, candidate: Candidate, between: Interpolation
) -> list[Finding]:
    """Put the solution in place of the mean, and explain that answer."""
    before, after = candidate.variant, between.repaired
    x = after.x * np.sign(np.vdot(start.x, before.x))
    if before.scales is not None and not np.array_equal(np.abs(start.x), np.abs(before.x)):
        x = x / by_row(before.scales, x)
    b = None if start.b is None else after.b + before.refitted * (start.b - before.b)
    ranked = Search(strengths.around).run(changes.slips(replace(start, x=x, b=b)))
    name, (low, high) = "α" if candidate.fit.alpha else "l2", between.alphas
    text = (
        f"a weighted mean of two solutions of the path, such as those at {name} = {low:.4g} and "
        f"{high:.4g}, as glmnet's coef(fit, s=) gives between the penalties that it fitted"
    )
    # The two ends were fitted as well.
    if not ranked or ranked[0].spare <= UNKNOWNS:
        return []
    return _proved(found, ranked[0], [Finding(Cause.INTERPOLATED, text)])


def _held_at_zero(found: Comparison, candidate: Candidate) -> list[Finding]:
    """A missing intercept may also be one that its penalty holds at zero."""
    variant = candidate.variant
    if (
        not any(each.cause == Cause.INTERCEPT_MISSING for each in variant.changes)
        or variant.refitted
    ):
        return []
    penalised = replace(variant, height=1.0)
    tried = attempt(penalised.model(*candidate.fit[:2]), *penalised.point, found.rtol)
    text = "An intercept that is penalised like a coefficient, as in liblinear, is zero too."
    return [Finding(Cause.INTERCEPT_PENALISED, text)] * (tried.verdict == Verdict.PASS)


def _lone(found: Comparison, start: Variant) -> Explanation:
    """With one equation some α always fits. It is a cause only if no answer could show more."""
    start = replace(start, b=found.intercept)
    conditions, problem = Conditions(start), start.problem
    if (
        conditions.count != 1
        or not problem.alpha.value
        or not LOOSE_IF_FITTED < found.share < math.inf
    ):
        return Explanation([])
    alpha, l2, misfit = conditions.fit(np.array([0.0, problem.l2.value]), BOTH[:1])
    if misfit > LOOSE_IF_FITTED:
        return Explanation([])
    if attempt(start.model(alpha, l2), *start.point, found.rtol).verdict != Verdict.PASS:
        return Explanation([])
    times = alpha / problem.alpha.value
    text = (
        f"x is optimal at α = {alpha:.6g}, which is {times:.6g} times α. A lone nonzero fits some "
        "α by chance, so the cause may be another."
    )
    return Explanation([Finding(Cause.OTHER_ALPHA, text, times)] * (start.x.size == 1), chance=text)


def _at_vertex(
    found: Comparison, start: Variant, candidate: Candidate, findings: list[Finding]
) -> Explanation:
    """A simplex method that is cut short ends on a vertex too, and near the solution."""
    ours = Conditions(replace(start, x=found.reference.x, b=found.reference.intercept))
    rows, our_rows = set(Conditions(candidate.variant).kinks), set(ours.kinks)
    pivots = max(len(rows - our_rows), len(our_rows - rows))
    # Each nonzero adds an inequality, which tests a known change but hardly a fitted number.
    nonzeros = np.count_nonzero(start.x)
    near = pivots <= PIVOTS and (candidate.fitted or nonzeros <= AMPLE)
    if (near or nonzeros <= UNKNOWNS) and candidate.cost > changes.RARE:
        text = " ".join(each.text for each in findings)
        text += " A vertex with so few nonzeros, or so near the solution, often fits by chance."
        return Explanation([], chance=text)
    return Explanation(
        [replace(each, text=each.text + RANGE * bool(each.factor)) for each in findings]
    )


def _hint(search: Search, nearness: Nearness) -> str:
    # An intercept of our own choosing fits one row.
    rows = max((len(each.room) for each in search.tried if not each.variant.fitted), default=0)
    if rows > 1:
        return f"x fits {rows} rows exactly, as solutions do under this loss"
    if nearness.mean < HINTED * nearness.solution:
        return "x is nearer to a mean of two solutions than to any one that was tried"
    return ""


def other_problem(found: Comparison, intercept: Any) -> Explanation:
    """How the problem that the answer solves differs from the model, or nothing.

    `intercept` is the answer's own, or `None`, whether or not the model has one.
    """
    problem, ridge_weights = parts(found.model)
    assert problem is not None
    start = Variant(problem, Columns(problem.design), found.x, intercept, ridge_weights)
    ranked = (search := Search(strengths.around)).run(changes.slips(start))
    nearness = Nearness()
    if ranked and ranked[0].fit.misfit > TIGHT:
        for candidate in leads(search, start):
            between, nearness = interpolation(candidate, nearness)
            if between and (findings := _interpolated(found, start, candidate, between)):
                return Explanation(findings)
    ahead = takewhile(lambda each: each.cost > 0 and each.score < 0, ranked[:MOST_PROOFS])
    hint = _hint(search, nearness)
    for candidate in ahead:
        if findings := _proved(found, candidate, []):
            findings += _held_at_zero(found, candidate)
            if Conditions(candidate.variant).at_vertex:
                return _at_vertex(found, start, candidate, findings)._replace(hint=hint)
            return Explanation(findings)
    return _lone(found, start)._replace(hint=hint)
