"""The variants of a problem: other losses, keywords, scalings of the columns and intercepts.

A change's cost is the number of powers of ten by which it must lower the misfit to be believed.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual import losses, penalties
from lassodual.conventions import scales
from lassodual.conventions.ridge import is_uniform
from lassodual.conventions.scales import by_row
from lassodual.data.inputs import Array, Constant
from lassodual.errors import InputError
from lassodual.losses.base import Loss
from lassodual.verbs.check.findings import Cause, Finding, listed
from lassodual.verbs.identify.conditions import BOTH, Conditions
from lassodual.verbs.identify.variants import Variant
from lassodual.verbs.solve.points import best_shift

USUAL, RARE, FITTED = 1.0, 1.5, 2.3
# Decides between two descriptions of one problem.
SLIGHT = 0.1
# Variants that cost more are not tried: they would be many, and some would fit by chance.
MOST = 3.7
# A label for each of this many rows shows the shape of a response, without building it whole.
PROBED_ROWS = 50
# An intercept is taken for zero if it is this share of the fit, as after printing.
PRINTED = 1e-6
# Losses that differ by this share differ by rounding alone.
FLAT = 1e-12


def _feasible(variant: Variant) -> bool:
    problem, x = variant.problem, variant.point.x
    return not (problem.penalty.positive and x.min() < 0) and not x[problem.excluded].any()


def _descends(variant: Variant) -> bool:
    """Whether shrinking `x` raises the loss. Where that is flat, any `x` is optimal."""
    problem, fit = variant.problem, variant.fit
    with_x, shrunk = (
        np.sum(problem.row_weights * problem.loss.values(each + variant.b, problem.y.value))
        for each in (fit, 0.999 * fit)
    )
    return not variant.cost or bool(with_x < (1 - FLAT) * shrunk)


def responses(y: Any, tasks: tuple[int, ...]) -> Iterator[tuple[Loss, Constant]]:
    """Each loss that takes `y` and has this many columns, with `y` as its numbers."""
    for kind in losses.BY_NAME.values():
        with suppress(InputError):
            if kind().response(y[:PROBED_ROWS]).y.value.ndim > 1 + len(tasks):
                continue
        with suppress(InputError):
            if (response := kind().response(y).y).value.shape[1:] == tasks:
                yield kind(), response


def plain_penalties(shape: tuple[int, ...]) -> Iterator[penalties.Penalty]:
    """The penalties that need no data. For one task they are all the ℓ1 norm."""
    for name in penalties.BY_NAME if len(shape) > 1 else ["l1"]:
        with suppress(InputError):
            yield penalties.named(name).fitted(shape, False)


def _ignored(keyword: str, more: str = "") -> Finding:
    return Finding(Cause.KEYWORD_IGNORED, f"with `{keyword}` ignored{more}")


def _other_losses(start: Variant) -> Iterator[Variant]:
    problem = start.problem
    if problem.sample_weight is not None:
        yield start.with_problem(_ignored("sample_weight"), RARE, sample_weight=None)
    for loss, y in responses(problem.y.value, problem.x_shape[1:]):
        if type(loss) is not type(problem.loss):
            text = f"for the {loss.name} loss, in place of the {problem.loss.name} loss"
            cost = RARE + SLIGHT * (1 + len(loss.parameters))
            other = start.with_problem(Finding(Cause.OTHER_LOSS, text), cost, loss=loss, y=y)
            # On a tiny problem, one of so many losses fits by coincidence.
            yield replace(other, fitted=1)


def _other_penalties(start: Variant) -> Iterator[Variant]:
    problem, penalty = start.problem, start.problem.penalty
    if penalty.weights is not None:
        s = scales.row_weights(problem)
        relative = penalty.by_column(penalty.factors) / scales.deviations(problem.design, s)
        more = ", that is, for columns that are not standardised" * (
            not problem.excluded.size and is_uniform(relative)
        )
        bare = start.with_problem(
            _ignored("weights", more), RARE, penalty=replace(penalty, weights=None)
        )
        yield replace(bare, ridge_weights=None)
        finite = np.nan_to_num(penalty.by_column(penalty.factors), posinf=1.0)
        if start.ridge_weights is not None:
            text = "with a ridge term that the weights do not multiply, as in skglm"
            yield start.changed(Finding(Cause.OTHER_RIDGE, text), RARE, ridge_weights=None)
        elif problem.l2.value and finite.any() and not is_uniform(finite):
            text = "with a ridge term that the weights multiply too, as in glmnet and celer"
            yield start.changed(Finding(Cause.OTHER_RIDGE, text), RARE, ridge_weights=finite)
    if penalty.positive:
        yield start.with_problem(
            _ignored("positive"), RARE, penalty=replace(penalty, positive=False)
        )
    for other in plain_penalties(penalty.shape):
        if type(other) is not type(penalty) and start.ridge_weights is None:
            finding = _ignored("penalty", f", and the {other.name} penalty in its place")
            other = replace(other, positive=penalty.positive)
            yield start.with_problem(finding, RARE + SLIGHT, penalty=other)


def slips(start: Variant) -> Iterator[Variant]:
    """`start`, and what a solver may have been asked instead."""
    for variant in (start, *_other_losses(start)):
        yield from (variant, *_other_penalties(variant))
    finding = Finding(Cause.OPPOSITE_SIGN, "with the opposite sign of every coefficient")
    yield start.changed(finding, RARE, x=-start.x, b=None if start.b is None else -start.b)


def _scales(variant: Variant) -> Iterator[tuple[Array, Array, str, float]]:
    """Each way to measure a column, with its centre, its name and its cost."""
    matrix, s, columns = variant.problem.design, variant.problem.sample_weight, variant.columns
    rows, d, means = matrix.shape[0], columns.deviations, columns.means
    if s is not None:
        weighted = scales.deviations(matrix, s.value), scales.means(matrix, s.value)
        yield *weighted, "weighted standard deviation", USUAL
    yield d, means, "standard deviation", USUAL
    if rows > 1:
        corrected = d * math.sqrt(rows / (rows - 1))
        yield corrected, means, "standard deviation, with the divisor n − 1", USUAL + 2 * SLIGHT
    yield np.where(matrix.squares > 0, matrix.norms, 1.0), means, "length", RARE
    yield d * math.sqrt(rows), means, "length about its mean", RARE + SLIGHT


def _scalings(variant: Variant) -> Iterator[Variant]:
    yield variant
    x, b = variant.x, variant.b
    for d, means, name, cost in _scales(variant) if variant.cost + USUAL <= MOST else ():
        for centres in (None, means) if np.isfinite(d).all() else ():
            text = "with standardised columns (each " + "centred and " * (centres is not None)
            text += f"divided by its {name}"
            more = cost + SLIGHT * (centres is not None)
            shifted = b if b is None or centres is None else b + centres @ x
            parts = {"scales": d, "centres": centres}
            finding = Finding(Cause.STANDARDISED, f"{text})")
            # In the given units, centring shows only as an intercept.
            if centres is None or b is not None or variant.problem.intercept:
                yield variant.changed(finding, more, x=x * by_row(d, x), b=shifted, **parts)
            finding = Finding(Cause.STANDARDISED, f"{text}, and x left in those units)")
            yield variant.changed(finding, more + USUAL / 2, **parts)


def _penalised(variant: Variant, height: float = 1.0) -> Variant:
    text = "with the intercept penalised like a coefficient, as in liblinear or on a column of "
    finding = Finding(
        Cause.INTERCEPT_PENALISED, text + ("ones" if height == 1 else f"{height:.6g}s")
    )
    return replace(variant.with_problem(finding, RARE, intercept=False), height=height)


def _tuned(make: Callable[[float], Variant], grid: Any) -> Iterator[Variant]:
    """The variant that fits best, over one number: on a rising grid, then between its points."""
    from scipy.optimize import minimize_scalar

    def misfit(t: float) -> float:
        return min(Conditions(make(t)).fit(np.zeros(2), BOTH).misfit, 1e300)

    misfits = np.array([misfit(t) for t in grid])
    level = np.flatnonzero(misfits <= 2 * misfits.min())
    best = grid[k := level[len(level) // 2]]
    ends = grid[max(k - 1, 0)], grid[min(k + 1, len(grid) - 1)]
    finer = minimize_scalar(misfit, bounds=ends, options={"xatol": 1e-10 * ends[1]})
    found = make(float(finer.x if 2 * finer.fun < misfits[k] else best))
    yield replace(found, fitted=found.fitted + 1)


def _intercepts(variant: Variant, tuning: bool) -> Iterator[Variant]:
    """The treatments of the intercept. `variant.b` is the answer's, or `None` if it has none."""
    b, had, fit = variant.b, variant.problem.intercept, variant.fit
    zero = b is not None and np.abs(b).max() <= PRINTED * np.abs(fit).max()
    if zero or b is None:
        missing = Finding(Cause.INTERCEPT_MISSING, "without the model's intercept") if had else None
        # Centring with no intercept is a rarer way to say that there is one.
        cost = USUAL * (had or variant.centres is not None)
        yield replace(variant.with_problem(missing, cost, intercept=False), b=0 * fit[0])
    if not had:
        finding = Finding(
            Cause.INTERCEPT_FITTED, "with an intercept, which the model does not have"
        )
        variant = variant.with_problem(finding, USUAL, intercept=True)
    if variant.cost > MOST or not np.isfinite(fit).all():
        return
    # Beside a free intercept, centring changes nothing but the value of a given one.
    centred = variant.centres is not None
    if b is not None:
        yield variant
        yield _penalised(variant)
    if centred or (b is not None and variant.cost + RARE + SLIGHT > MOST):
        return
    best = best_shift(variant.problem, fit)
    if b is None:
        yield replace(variant, b=best, refitted=True)
    elif had:
        cause = Cause.INTERCEPT_MISSING if zero else Cause.WRONG_INTERCEPT
        text = "once its intercept, {}, is replaced by {}".format(*listed(b, best))
        yield variant.changed(Finding(cause, text), RARE + 3 * SLIGHT, b=best, refitted=True)
    if tuning and b is None and fit.ndim == 1:
        shrunk = lambda t: _penalised(replace(variant, b=t * best))  # noqa: E731
        yield from (each.changed(None, USUAL) for each in _tuned(shrunk, [0.0, 0.5, 1.0]))
    elif tuning and b is not None and np.sum(b * (best - b)) > PRINTED * np.sum(b * b):
        taller = lambda t: _penalised(variant, 1 / t)  # noqa: E731
        yield from (each.changed(None, USUAL) for each in _tuned(taller, [1e-6, 0.1, 1.0, 10.0]))


def _other_parameters(variant: Variant) -> Iterator[Variant]:
    """The same loss with another parameter, which may be a level or a size of the residuals."""
    loss = variant.problem.loss
    if len(loss.parameters) != 1:
        return
    (name,) = loss.parameters
    kind: Any = type(loss)
    misses = np.abs(variant.problem.y.value - variant.fit - variant.b)
    grid = []
    for t in np.unique([*np.arange(1, 20) / 20, *np.quantile(misses, np.linspace(0, 1, 8))]):
        with suppress(InputError):
            grid.append(float(kind(t).parameters[name]))

    def make(t: float) -> Variant:
        finding = Finding(Cause.OTHER_LOSS, f"for the {loss.name} loss with {name} = {t:.6g}")
        return variant.with_problem(finding, FITTED, loss=kind(t))

    yield from _tuned(make, grid) if len(grid) > 1 else ()


def variants(start: Variant, wanted: Callable[[float], bool]) -> Iterator[Variant]:
    """`start` under each scaling and intercept. `wanted` says whether a cost is still of use."""
    for scaled in _scalings(start):
        if scaled.cost > MOST or not wanted(scaled.cost) or not _feasible(scaled):
            continue
        tuning = scaled.cost <= USUAL and wanted(scaled.cost + RARE + USUAL)
        for variant in _intercepts(scaled, tuning):
            if variant.cost <= MOST and wanted(variant.cost) and _feasible(variant):
                yield from [variant] * _descends(variant)


def parameters(tried: list[Conditions], wanted: Callable[[float], bool]) -> Iterator[Variant]:
    """Other parameters of the loss, for the simplest variants: each takes many fits."""
    for conditions in tried:
        variant = conditions.variant
        # Whatever its slopes, a piecewise linear loss has solutions that fit some rows exactly.
        if variant.problem.loss.slopes() is not None and len(conditions.kinks) <= variant.refitted:
            continue
        if conditions.count <= 1 + variant.fitted:
            continue
        if variant.cost <= 2 * USUAL and variant.centres is None and wanted(variant.cost + FITTED):
            yield from _other_parameters(variant)
