"""`identify`: the problem that an answer solves, with no model given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lassodual import catalog, conventions, losses
from lassodual.conventions.ridge import with_ridge_weights
from lassodual.conventions.scales import by_row
from lassodual.data.inputs import Array, Constant, require_finite, scalar
from lassodual.data.labels import aligned, row_labels
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.model import Model, penalty_parameter
from lassodual.penalties.base import Penalty
from lassodual.results import Result, Verdict, plain
from lassodual.verbs.check import reading
from lassodual.verbs.check.excess import Comparison, attempt
from lassodual.verbs.check.findings import Cause
from lassodual.verbs.identify import changes, strengths
from lassodual.verbs.identify.conditions import Conditions
from lassodual.verbs.identify.explanation import LOOSE_IF_FITTED, MOST_PROOFS, RANGE, UNKNOWNS
from lassodual.verbs.identify.search import Candidate, Search, weight
from lassodual.verbs.identify.variants import Columns, Point, Variant


@dataclass(frozen=True, repr=False, eq=False)
class Identification(Result):
    """With `pass`, `x` and `intercept` are proved optimal for `model`, to the tolerance.

    They are the answer in that model's units. Otherwise the fields hold a near miss, or `None`.
    `alpha` and `l2` are the textbook's, for the standardised columns if `standardised`.
    """

    verdict: Verdict
    diagnosis: str
    loss: str | None = None
    penalty: str | None = None
    alpha: float | None = None
    l2: float | None = None
    standardised: bool | None = None
    intercept: Any = None
    calls: dict[str, str] = field(default_factory=dict, repr=False)
    model: Model | None = field(default=None, repr=False)
    x: Array | None = field(default=None, repr=False)

    def rows(self) -> list[tuple[str, str]]:
        verdict, diagnosis, *others = super().rows()
        return [verdict, *others, diagnosis, *self.calls.items()]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"calls": self.calls, "x": plain(self.x)}


def _starts(A: Any, y: Any, x: Any, intercept: Any, given: dict[str, Any]) -> Iterator[Variant]:
    """A variant for each loss and penalty that the data and the shape of `x` allow."""
    matrix, rows = design(A), row_labels(A)
    y, s = (
        aligned(y, rows, "y", "row"),
        aligned(given["sample_weight"], rows, "sample_weight", "row"),
    )
    x, intercept = reading.without_intercept_label(x, matrix.names, intercept)
    shape = reading.likely_shape(x, matrix.shape[1])
    point = reading.coefficients(x, shape, matrix.names).value
    b = None if intercept is None else reading.intercept(intercept, shape).value
    require_finite(point, "x")
    require_finite(np.array(0.0 if b is None else b), "intercept")
    if np.ndim(y) == 2 and len(shape) == 1 and np.shape(y)[1] == 1:
        y = np.ravel(y)
    kinds = (
        [losses.named(given["loss"])]
        if given["loss"]
        else [each for each, _ in changes.responses(y, shape[1:])]
    )
    norms = [given["penalty"]] if given["penalty"] else list(changes.plain_penalties(shape))
    columns = Columns(matrix)
    for loss in kinds or [losses.named("squared")]:
        for norm in norms:
            keywords = {"sample_weight": s, "intercept": bool(np.any(b))}
            problem = catalog.regression(matrix, y, 0, loss, norm, **keywords).require_regression(
                ""
            )
            if problem.x_shape != shape:
                raise InputError(
                    f"The shapes do not match: for this y, x must have shape {problem.x_shape}, "
                    f"but has shape {shape}."
                )
            # Of two losses that fit alike, the squared one and then the plainer one is named.
            cost = (
                0
                if loss.quadratic or given["loss"]
                else changes.SLIGHT * (1 + len(loss.parameters))
            )
            yield (start := Variant(problem, columns, point, b, cost=cost))
            if point.min() >= 0:
                positive = replace(problem.penalty, positive=True)
                yield start.with_problem(None, changes.RARE, penalty=positive)


def _in_given_units(candidate: Candidate, x: Array) -> tuple[Model, Point]:
    """The candidate's model, for the answer's own `x` wherever weights can express the scales."""
    variant, (alpha, l2, _) = candidate.variant, candidate.fit
    penalty, d = variant.problem.penalty, variant.scales
    by_column = penalty.separable and penalty.block == Penalty.block
    if d is None or not by_column or variant.height or variant.centres is not None:
        return candidate.model(), variant.point
    if not np.array_equal(variant.x, x * by_row(d, x)):
        return candidate.model(), variant.point
    problem = replace(
        variant.problem,
        penalty=replace(penalty, weights=Constant(d, "weights")),
        alpha=penalty_parameter(alpha),
        l2=Constant(l2, "l2"),
    )
    return with_ridge_weights(problem, d**2), Point(x, variant.b)


def _sentence(candidate: Candidate) -> str:
    problem, (alpha, l2, _) = candidate.variant.problem, candidate.fit
    given = "".join(f" with {key} = {float(v):.6g}" for key, v in problem.loss.parameters.items())
    words = [f"for the {problem.loss.name} loss{given} and the {problem.penalty.name} penalty"]
    words.append(f"at α = {alpha:.7g}" + f" and l2 = {l2:.7g}" * bool(l2))
    words += ["with x ≥ 0"] * problem.penalty.positive
    if not candidate.variant.height:
        words.append("with an intercept" if problem.intercept else "with no intercept")
    told = (Cause.STANDARDISED, Cause.INTERCEPT_PENALISED, Cause.WRONG_INTERCEPT)
    return ", ".join(words + [each.text for each in candidate.findings() if each.cause in told])


def _calls(candidate: Candidate, model: Model) -> tuple[dict[str, str], str]:
    """The libraries' calls, and a sentence on the data that they take."""
    variant, notes = candidate.variant, []
    calls = conventions.calls(candidate.model())
    if variant.scales is not None:
        own = {k: v for k, v in conventions.calls(model).items() if "standardize = TRUE" in v}
        calls |= own
        but = "".join(f"Except in {name}, which does so itself, pass" for name in own) or "Pass"
        notes.append(f"{but} the standardised columns as A.")
    if variant.height:
        notes.append("Append the intercept's column to A.")
    if variant.problem.sample_weight is not None:
        notes.append("Pass the sample weights too.")
    return calls, "".join(f" {note}" for note in notes if calls)


def _nearest(
    search: Search, starts: list[Variant], rtol: float
) -> tuple[Candidate, Comparison] | None:
    """The first candidate at which `x` passes, or nearly does, unless a later one is far better."""

    def candidates() -> Iterator[Candidate]:
        yield from search.run(starts)[:MOST_PROOFS]
        # In an answer that is not converged, a weak penalty lowers the misfit little.
        yield from search.roughly(search.choices, trimmed=False)[:1]

    best, limit = None, max(rtol, LOOSE_IF_FITTED)
    for candidate in candidates():
        # Among so many variants, one with few spare equations fits by chance unless it fits well.
        if math.log10(candidate.fit.misfit) < -changes.FITTED * weight(candidate.spare):
            model, point = _in_given_units(candidate, starts[0].x)
            tried = attempt(model, *point, rtol)
            if tried.verdict == Verdict.PASS and best is None:
                return candidate, tried
            if tried.passing_rtol <= limit:
                best, limit = (candidate, tried), tried.passing_rtol / 10
    return best


def _described(candidate: Candidate, tried: Comparison) -> Identification:
    model, rtol = tried.model, tried.rtol
    altered = any(each.cause == Cause.WRONG_INTERCEPT for each in candidate.variant.changes)
    text = f"x is optimal {_sentence(candidate)}."
    if tried.verdict != Verdict.PASS:
        text = (
            f"No problem was found for which x passes with rtol={rtol:g}. With "
            f"rtol={tried.passing_rtol:g} it passes {_sentence(candidate)}."
        )
    text += RANGE * Conditions(candidate.variant).at_vertex
    calls, note = _calls(candidate, model)
    problem = candidate.variant.problem
    return Identification(
        Verdict.PASS if tried.verdict == Verdict.PASS and not altered else Verdict.INCONCLUSIVE,
        text + note,
        problem.loss.name,
        problem.penalty.name,
        *candidate.fit[:2],
        candidate.variant.scales is not None,
        tried.intercept if model.intercept else None,
        calls,
        model,
        tried.x,
    )


def _unknown(starts: list[Variant]) -> Identification:
    nonzeros = np.count_nonzero(starts[0].x)
    if nonzeros <= UNKNOWNS:
        text = (
            f"x has too few nonzeros to tell: with {nonzeros}, many problems fit by chance. "
            "Pass an answer at a smaller penalty."
        )
    else:
        names = dict.fromkeys(start.problem.loss.name for start in starts)
        text = (
            f"No problem was found that x solves. Tried: the losses {', '.join(names)}, at any α "
            "and ridge term, for each scaling of the columns and treatment of the intercept. The "
            "solver may have stopped early, or used weights or another penalty."
        )
    return Identification(Verdict.INCONCLUSIVE, text)


def identify(
    A: Any,
    y: Any,
    x: Any,
    intercept: Any = None,
    *,
    rtol: float = 1e-6,
    loss: Any = None,
    penalty: Any = None,
    sample_weight: Any = None,
) -> Identification:
    """The simplest problem for which `x` is optimal, and the call that gives it in each library.

    Name the `loss` to try no other. Groups and sequences are not guessed: name such a `penalty`.
    """
    rtol = scalar(rtol, "rtol", nonnegative=True).value
    given = {"loss": loss, "penalty": penalty, "sample_weight": sample_weight}
    starts = list(_starts(A, y, x, intercept, given))
    with np.errstate(all="ignore"):
        found = _nearest(Search(strengths.unknown), starts, rtol)
        return _unknown(starts) if found is None else _described(*found)
