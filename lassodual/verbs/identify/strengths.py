"""The values of α and `l2` to try in a variant: as given, fitted, or of a known source."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lassodual.conventions import scales
from lassodual.conventions.table import averaging
from lassodual.data.inputs import Array
from lassodual.structure import Regression
from lassodual.verbs.check.findings import Cause, Finding
from lassodual.verbs.identify.changes import FITTED, RARE, SLIGHT, USUAL
from lassodual.verbs.identify.conditions import BOTH, Fit

# A known factor is tried in place of a fitted one that is within this factor of it.
NEAR = 2.0


class Factor(NamedTuple):
    """A multiple of a strength, or `None` for one that is fitted. `text` gives its source."""

    value: float | None
    cost: float
    cause: Cause | None = None
    text: str = ""


SAME = Factor(1.0, 0.0)


@dataclass(frozen=True)
class Strengths:
    """Multiples of a given α and `l2`. With `along`, the factor of α multiplies `l2` too."""

    alpha: Factor
    l2: Factor
    along: bool = False

    @property
    def cost(self) -> float:
        return self.alpha.cost + self.l2.cost + SLIGHT * self.along

    @property
    def fitted(self) -> int:
        return (self.alpha.value is None) + (self.l2.value is None)

    def line(self, given: Regression) -> tuple[Array, Array]:
        """The arguments of `Conditions.fit`."""
        alpha, l2 = given.alpha.value, given.l2.value * (self.l2.value or 0.0)
        if self.along and self.alpha.value is None:
            return np.zeros(2), np.array([[alpha, l2]])
        factor = self.alpha.value or 0.0
        base = np.array([factor * alpha, l2 * (factor if self.along else 1.0)])
        return base, BOTH[[self.alpha.value is None, self.l2.value is None]]

    def findings(self, given: Regression, fit: Fit) -> Iterator[Finding]:
        if self.alpha.cause:
            times = self.alpha.value
            if times is None and given.alpha.value:
                times = fit.alpha / given.alpha.value
            source = self.alpha.text or (f"{times:.6g} times α" if times else "")
            text = f"at α = {fit.alpha:.6g}" + f", which is {source}" * bool(source)
            text += ", with the same factor on `l2`" * self.along
            yield Finding(self.alpha.cause, text, times)
        if self.l2.cause == Cause.KEYWORD_IGNORED:
            yield Finding(self.l2.cause, "with `l2` ignored")
        elif self.l2.cause:
            text = f"with another ridge term, l2 = {fit.l2:.6g} in place of {given.l2.value:.6g}"
            yield Finding(self.l2.cause, text + self.l2.text)


def _known_factors(given: Regression) -> Iterator[Factor]:
    n, other = given.design.shape[0], Cause.OTHER_ALPHA
    mean = "as when the loss is divided by the number of rows"
    if solvers := averaging(given.loss):
        mean += f" ({', '.join(solvers)})"
    yield Factor(n, USUAL, Cause.ALPHA_TIMES_N, f"n = {n} times α, {mean}")
    # Only a square is written with and without a factor ½.
    squared, root = given.loss.quadratic, given.loss.euclidean
    doubled = "2 times α" + ", as when an α meant for the loss with no ½ is kept" * squared
    yield Factor(2, USUAL + SLIGHT, Cause.ALPHA_TIMES_2, doubled)
    rare = [
        (1 / 2, "half of α" + ", as when the loss has no factor ½" * squared),
        (1 / n, f"α divided by n = {n}, as when α is converted for a solver needlessly"),
        (n / 2, "n/2 times α" + ", as when the loss is the mean square with no factor ½" * squared),
        (n**0.5, "√n times α, as when the loss is divided by √n"),
        (n**-0.5, "α divided by √n" + ", as in statsmodels' square-root Lasso" * root),
    ]
    if given.sample_weight is not None:
        total = float(given.sample_weight.value.sum())
        text = f"α times the sum of the sample weights, {mean}"
        yield Factor(total, USUAL + SLIGHT, Cause.ALPHA_TIMES_N, text)
        rare.append((total / n, "α times the mean sample weight, as when those are rescaled"))
    yield from (Factor(value, RARE + 2 * SLIGHT, other, text) for value, text in rare)


def _ridges(given: Regression) -> Iterator[Factor]:
    yield SAME
    if given.l2.value:
        yield Factor(0.0, RARE, Cause.KEYWORD_IGNORED)
    if given.l2.value and given.loss.quadratic and given.y.value.ndim == 1:
        s = scales.row_weights(given)
        spread = scales.spread(given.y.value, s, given.intercept)
        text = f": glmnet divides it by the spread of y, {spread:.6g}"
        yield Factor(1 / spread, RARE, Cause.OTHER_RIDGE, text)
        yield Factor(spread, RARE, Cause.OTHER_RIDGE, f"{text}, and this solver does not")
    yield Factor(None, FITTED, Cause.OTHER_RIDGE)


def around(given: Regression, estimates: list[float]) -> Iterator[Strengths]:
    """The given strengths and their changes. `estimates` are values that were fitted for α."""
    alpha = given.alpha.value
    factors = [SAME, Factor(None, FITTED, Cause.OTHER_ALPHA)]
    if alpha:
        factors.append(Factor(0.0, RARE, Cause.OTHER_ALPHA))
        factors += [
            known
            for known in _known_factors(given)
            if known.value != 1 and known.value * alpha < math.inf
            if any(1 / NEAR <= each / alpha / known.value <= NEAR for each in estimates)
        ]
    for ridge in _ridges(given):
        for factor in factors:
            yield Strengths(factor, ridge)
            if alpha and given.l2.value and ridge.value and factor.value not in (0, 1):
                yield Strengths(factor, ridge, along=True)


def unknown(given: Regression, estimates: list[float]) -> Iterator[Strengths]:
    """With nothing given, each strength is zero or fitted. One of them is no surprise."""
    zero, first, second = Factor(0.0, 0.0), Factor(None, USUAL), Factor(None, FITTED)
    pairs = (zero, zero), (first, zero), (zero, first), (first, second)
    return (Strengths(*pair) for pair in pairs)
