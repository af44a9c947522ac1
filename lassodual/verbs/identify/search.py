"""Rank the problems that an answer may solve: the simplest that fits comes first."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from lassodual.model import Model
from lassodual.structure import Regression
from lassodual.verbs.check.findings import Finding
from lassodual.verbs.identify import changes
from lassodual.verbs.identify.conditions import BOTH, FLOOR, Conditions, Fit
from lassodual.verbs.identify.strengths import Strengths
from lassodual.verbs.identify.variants import Variant

# By chance, `k` spare equations lower the misfit by a factor `t` about once in `t^(k/2)` tries.
# So with fewer than this many, costs are multiplied.
AMPLE = 4
# Candidates whose score is this far behind the best are dropped.
BEHIND = 1.0
# Where no misfit can be small, costs count for this much.
ROUGH_THRIFT = 0.3
# A misfit this small is that of a converged answer.
TIGHT = 1e-12
# The penalty must leave at most this share of the misfit that a simpler account leaves.
FELT = 0.1

Choices = Callable[[Regression, list[float]], Iterable[Strengths]]


class Candidate(NamedTuple):
    """`score` is the misfit's power of ten, plus the costs. `spare` counts unused equations."""

    score: float
    variant: Variant
    strengths: Strengths
    fit: Fit
    spare: int

    @property
    def cost(self) -> float:
        return self.variant.cost + self.strengths.cost

    @property
    def fitted(self) -> int:
        """How many numbers were chosen to suit the answer."""
        return self.variant.fitted + self.strengths.fitted

    def model(self) -> Model:
        return self.variant.model(self.fit.alpha, self.fit.l2)

    def findings(self) -> list[Finding]:
        return [*self.strengths.findings(self.variant.problem, self.fit), *self.variant.changes]


def weight(spare: int) -> float:
    return max(1.0, AMPLE / spare) if spare > 0 else math.inf


def _is_evidence(fit: Fit, strengths: Strengths, conditions: Conditions) -> bool:
    """Whether the fit is far better than those that need no such strengths."""
    # The first iterates of a gradient method solve the problem with some heavy ridge term, or
    # nearly. A true solution feels how the loss bends between zero and itself.
    if strengths.l2.value is None and not fit.misfit <= FELT * conditions.first_step:
        return False
    # All strengths that are small beside the misfit fit alike.
    if fit.misfit <= TIGHT or not (fit.alpha or fit.l2):
        return True
    return fit.misfit <= FELT * conditions.fit(np.zeros(2)).misfit


class Search:
    """Branch and bound: no strengths in a variant fit better than the two fitted freely."""

    def __init__(self, choices: Choices, thrift: float = 1.0) -> None:
        self.choices, self.thrift, self.best = choices, thrift, math.inf
        self.tried: list[Conditions] = []
        self.found: list[Candidate] = []

    def _wanted(self, cost: float) -> bool:
        return math.log10(FLOOR) + cost < self.best + changes.SLIGHT / 2

    def add(self, conditions: Conditions) -> None:
        self.tried.append(conditions)
        variant, given = conditions.variant, conditions.variant.problem
        alpha, l2, zero = given.alpha.value, given.l2.value, np.zeros(2)
        lines = (zero, BOTH), (np.array([0.0, l2]), BOTH[:1]), (zero, np.array([[alpha, l2]]))
        # At kinks, the fit of both may miss what the fit of one finds.
        fits = [conditions.fit(*line) for line in lines[: 3 if alpha and l2 else 2]]
        least, estimates = math.log10(min(fit.misfit for fit in fits)), [fit.alpha for fit in fits]
        if not least + self.thrift * variant.cost < self.best + BEHIND:
            return
        for strengths in self.choices(given, estimates):
            spare = conditions.count - variant.fitted - strengths.fitted
            cost = variant.cost + strengths.cost
            cost = cost and cost * weight(spare) * self.thrift
            if least + cost < self.best + BEHIND:
                fit = conditions.fit(*strengths.line(given))
                score = math.log10(fit.misfit) + cost
                if score < self.best + BEHIND and (
                    not cost or _is_evidence(fit, strengths, conditions)
                ):
                    self.found.append(Candidate(score, variant, strengths, fit, spare))
                    self.best = min(self.best, score)

    def run(self, starts: Iterable[Variant]) -> list[Candidate]:
        for start in starts:
            for variant in changes.variants(start, self._wanted):
                self.add(Conditions(variant))
        for variant in changes.parameters(self.tried.copy(), self._wanted):
            self.add(Conditions(variant))
        return self.ranked()

    def roughly(self, choices: Choices, trimmed: bool) -> list[Candidate]:
        """The same variants, ranked for an answer that fits none of them closely."""
        again = Search(choices, ROUGH_THRIFT)
        for conditions in self.tried:
            again.add(conditions.trimmed() if trimmed else conditions)
        return again.ranked()

    def ranked(self) -> list[Candidate]:
        close = (each for each in self.found if each.score < self.best + BEHIND)
        return sorted(close, key=lambda each: each.score)
