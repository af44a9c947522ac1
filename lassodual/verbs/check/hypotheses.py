"""Find the problem that a wrong answer solves: another α, scaling, intercept or keyword.

Each guess is tested as the answer itself was, by its excess in the other problem.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lassodual import conventions
from lassodual.data.inputs import ZERO, Array, Constant
from lassodual.family import Lasso
from lassodual.model import as_model
from lassodual.results import Verdict
from lassodual.verbs.check.excess import Judgement, best_intercept, judge
from lassodual.verbs.check.findings import Cause, Finding

# A guess explains an answer if it leaves this many times less excess, and at most LOOSE of the
# optimum, which is where popular solvers can stop by default on correlated columns.
BETTER, LOOSE = 100.0, 1e-2
# Each nonzero coefficient is one equation that a guess must meet.
EVIDENCE = 3
# All very small multiples of α fit alike, so a low excess does not single one out. The α that the
# answer implies must also be within this share of it.
NEAR = 0.5

Guess = tuple[Lasso, Array, list[Finding]]


def _scalings(lasso: Lasso, x: Array) -> Iterator[Guess]:
    yield lasso, x, []
    spread = conventions.deviations(lasso.design, lasso.row_weights)
    spread[conventions.constant_columns(lasso.design) | (spread == 0)] = 1.0
    lengths = np.where(lasso.design.squares > 0, lasso.design.norms, 1.0)
    w = 1.0 if lasso.weights is None else lasso.weights.value
    for d, how in ((spread, "standard deviation"), (lengths, "length")):
        if np.isfinite(d).all():
            scaled = replace(lasso, weights=Constant(w * d))
            text = f"with standardised columns (each divided by its {how}"
            yield scaled, x, [Finding(Cause.STANDARDISED, f"{text})")]
            text += ", and x left in those units)"
            yield scaled, x / d, [Finding(Cause.STANDARDISED, text)]


def _guesses(lasso: Lasso, x: Array) -> Iterator[Guess]:
    """Other problems, the simplest first, each with `x` in its units."""
    toggled = [Finding(Cause.INTERCEPT_FITTED, "with an intercept, which the model does not have")]
    if lasso.intercept:
        toggled = [Finding(Cause.INTERCEPT_MISSING, "without the model's intercept")]
    for scaled, point, changes in _scalings(lasso, x):
        yield scaled, point, changes
        yield replace(scaled, intercept=not lasso.intercept), point, changes + toggled
        if not changes:
            yield from _slips(lasso, x)


def _slips(lasso: Lasso, x: Array) -> Iterator[Guess]:
    without = {
        "weights": lasso.weights is not None and replace(lasso, weights=None),
        "sample_weight": lasso.sample_weight is not None and replace(lasso, sample_weight=None),
        "l2": lasso.l2.value > 0 and replace(lasso, l2=ZERO),
        "positive": lasso.positive and replace(lasso, positive=False),
    }
    for keyword, other in without.items():
        if other:
            yield other, x, [Finding(Cause.KEYWORD_IGNORED, f"with `{keyword}` ignored")]
    yield lasso, -x, [Finding(Cause.OPPOSITE_SIGN, "with the opposite sign of every coefficient")]


def _usual_factors(lasso: Lasso, x: Array, norm: float) -> Iterator[tuple[float, Cause, str]]:
    """Multiples of the penalty that have a known source. `norm` is that of the residual."""
    n, other = lasso.design.shape[0], Cause.OTHER_ALPHA
    mean = "as when the loss is divided by the number of rows, like scikit-learn's and glmnet's"
    yield n, Cause.ALPHA_TIMES_N, f"n = {n} times α, {mean}"
    yield 2, Cause.ALPHA_TIMES_2, "2 times α, as when an α meant for the loss with no ½ is kept"
    yield 1 / 2, other, "half of α, as when the loss has no factor ½"
    yield 1 / n, other, f"α divided by n = {n}, as when α is converted for a solver needlessly"
    yield n / 2, other, "n/2 times α, as when the loss is the mean square with no factor ½"
    yield n**0.5, other, "√n times α, as when the loss is divided by √n"
    yield n**-0.5, other, "α divided by √n, as in statsmodels' square-root Lasso"
    if lasso.sample_weight is not None:
        total = float(lasso.sample_weight.value.sum())
        yield total, Cause.ALPHA_TIMES_N, f"α times the sum of the sample weights, {mean}"
        yield total / n, other, "α times the mean sample weight, as when those are rescaled"
    # With as many columns as rows, the square-root loss fits exactly, or is tied among many α.
    if norm and (lasso.sqrt or np.count_nonzero(x) < n):
        factor, loss = (1 / norm, "squared") if lasso.sqrt else (norm, "square-root")
        yield (
            factor,
            Cause.OTHER_LOSS,
            f"{factor:.6g} times α, as when the {loss} loss is solved instead",
        )


def _size(lasso: Lasso, x: Array) -> float:
    return float(np.sum(np.abs(x) * (1.0 if lasso.weights is None else lasso.weights.value)))


def _value(lasso: Lasso, x: Array, norm: float) -> float:
    penalty = lasso.alpha.value * _size(lasso, x) + lasso.l2.value * (x @ x) / 2
    return float((norm if lasso.sqrt else norm * norm / 2) + penalty)


def _implied(lasso: Lasso, x: Array, slope: Array) -> float:
    """The α at which `⟨Aᵀp, x⟩ = α·Σ w_j|x_j| + l2·‖x‖²` holds, as it does at a solution."""
    return max(float((slope @ x - lasso.l2.value * (x @ x)) / _size(lasso, x)), 0.0)


def _multiples(lasso: Lasso, x: Array, slope: Array, norm: float) -> Iterator[Guess]:
    """`lasso` at the usual multiples of its penalty: with the ridge term, and without."""
    alpha, l2 = lasso.alpha.value, lasso.l2.value
    for factor, cause, text in _usual_factors(lasso, x, norm):
        # The ridge term may have been multiplied too, and then x implies no one α.
        near = l2 or abs(_implied(lasso, x, slope) - factor * alpha) <= NEAR * factor * alpha
        if near and factor != 1 and 0 < factor * (alpha + l2) < math.inf:
            scaled = replace(lasso, alpha=Constant(factor * alpha))
            found = [Finding(cause, f"at α = {factor * alpha:.6g}, which is {text}", float(factor))]
            if l2:
                yield replace(scaled, l2=Constant(factor * l2)), x, found
            yield scaled, x, found


def _estimated(lasso: Lasso, x: Array, slope: Array, zero: bool) -> Iterator[Guess]:
    """`lasso` with no penalty, if `zero` allows it, and at the α that `x` implies."""
    if zero:
        yield replace(lasso, alpha=ZERO), x, [Finding(Cause.OTHER_ALPHA, "at α = 0", 0.0)]
    if 0 < (estimate := _implied(lasso, x, slope)) < math.inf:
        times = estimate / lasso.alpha.value if lasso.alpha.value else None
        text = f"at α = {estimate:.6g}" + (f", which is {times:.6g} times α" if times else "")
        if np.count_nonzero(x) == 1:
            text += ". A lone nonzero fits some α by chance, so the solver may have stopped early"
        yield replace(lasso, alpha=Constant(estimate)), x, [Finding(Cause.OTHER_ALPHA, text, times)]


def residual(lasso: Lasso, x: Array, intercept: float) -> tuple[Array, float]:
    """`Aᵀp` for the dual point that `x` suggests, and the weighted length of its residual."""
    r = lasso.y.value - lasso.design.values @ x - intercept
    p = r if lasso.row_weights is None else lasso.row_weights * r
    norm = math.sqrt(r @ p)
    return lasso.design.correlate(p / (norm or 1.0) if lasso.sqrt else p), norm


def gains(lasso: Lasso, x: Array, slope: Array, norm: float) -> Array:
    """For each column, about how much moving its coefficient alone would gain, at least."""
    heaviest = 1.0 if lasso.row_weights is None else lasso.row_weights.max()
    curvature = np.square(lasso.design.norms) * (np.divide(1, norm) if lasso.sqrt else heaviest)
    curvature += lasso.l2.value
    moved = x + (slope - lasso.l2.value * x) / curvature
    kept = np.maximum((moved if lasso.positive else np.abs(moved)) - lasso.penalties / curvature, 0)
    return np.nan_to_num(curvature * np.square(np.sign(moved) * kept - x) / 2)


def _plausible(found: Judgement, lasso: Lasso, limit: float) -> Iterator[Guess]:
    """The guesses that one pass over A does not rule out, which are few."""
    for guess, x, changes in _guesses(lasso, found.x):
        if not np.isfinite(x).all() or (guess.positive and x.min() < 0):
            continue
        b = best_intercept(as_model(guess), x)
        slope, norm = residual(guess, x, b)
        candidates = [*_multiples(guess, x, slope, norm), *([(guess, x, [])] if changes else [])]
        # With another change and few coefficients, some α would fit by chance.
        if not changes or np.count_nonzero(x) >= EVIDENCE:
            candidates += _estimated(guess, x, slope, zero=not changes)
        for other, _, more in candidates:
            room = limit * _value(other, x, norm) + found.reference.allowance
            if gains(other, x, slope, norm).max() <= room < math.inf:
                yield other, x, more + changes


def _is_telling(tried: Judgement, changes: list[Finding]) -> bool:
    """Whether the excess is small beside the whole descent from zero, too.

    Any tiny `x` is nearly optimal for a large α. An α that was fitted to `x` must do better still.
    """
    ours = tried.reference
    start = judge(tried.model, np.zeros(len(tried.x)), None, tried.rtol, reference=ours)
    fitted = any(change.cause == Cause.OTHER_ALPHA for change in changes)
    return tried.share < LOOSE / (BETTER if fitted else 1) * min(start.share, 1.0)


def other_problem(found: Judgement, lasso: Lasso) -> list[Finding]:
    """How the problem that the answer solves differs from the model, or nothing."""
    limit = min(found.share / BETTER, LOOSE)
    best: list[Finding] = []
    for other, x, changes in sorted(_plausible(found, lasso, limit), key=_complexity):
        tried = judge(as_model(other), x, None, found.rtol)
        if tried.share <= limit and _is_telling(tried, changes):
            if tried.share <= found.rtol / BETTER:
                return _worded(tried, changes)
            # A later guess is less simple, so it must explain far more.
            best, limit = _worded(tried, changes), tried.share / BETTER
    return best


def _complexity(guess: Guess) -> int:
    """How many things a guess changes, where an α with no known source counts twice."""
    return sum(1 + (change.cause == Cause.OTHER_ALPHA) for change in guess[2])


def _worded(tried: Judgement, changes: list[Finding]) -> list[Finding]:
    opening = "x is optimal"
    if tried.verdict != Verdict.PASS:
        opening = f"x is nearly optimal (within {tried.share:.1g} of the value)"
    return [
        replace(change, text=f"{'That holds' if place else opening} {change.text}.")
        for place, change in enumerate(changes)
    ]
