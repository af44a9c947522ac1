"""Choose the problems on whose paths to look for an answer that fits none of them closely."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from lassodual.structure import Regression
from lassodual.verbs.check.excess import attempt
from lassodual.verbs.identify import strengths
from lassodual.verbs.identify.changes import FITTED
from lassodual.verbs.identify.search import Candidate, Choices, Search
from lassodual.verbs.identify.variants import Variant

# Each path takes ten solves or more.
MOST_PATHS, MOST_PATHS_AT_KINKS = 2, 6
# Where a ridge term cannot be fitted to the conditions, its fit starts from these multiples.
RIDGES = (1 / 3, 3, 9)
# Beside the excess's power of ten, costs count for this much.
THRIFT = 0.05
# A misfit this many times that of the best candidate rules a path out.
FAR = 3.0


def _distinct(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """The first candidate of each path."""
    seen: set[Any] = set()
    for each in candidates:
        alpha, l2, _ = each.fit
        # A path is explored only within about a power of ten of its start.
        given = each.variant.problem.alpha.value
        decade = np.round(np.log10(alpha / given)) if alpha and given else 0
        if (path := (each.variant, decade, f"{l2 / alpha if alpha else math.inf:.3g}")) not in seen:
            seen.add(path)
            yield each


def _known_ridges(given: Regression, estimates: list[float]) -> Iterator[strengths.Strengths]:
    return (each for each in strengths.around(given, estimates) if each.l2.value is not None)


def _by_misfit(search: Search) -> Iterator[Candidate]:
    """A fitted ridge term takes up part of a mean's misfit, so the known ones are ranked apart."""

    def ranked(choices: Choices) -> Iterator[Candidate]:
        # A ridge term that the model lacks, fitted to an answer that fits nothing, is chance.
        rough = search.roughly(choices, trimmed=True)
        return (each for each in rough if each.variant.problem.l2.value or not each.fit.l2)

    yield from islice(_distinct([search.ranked()[0], *ranked(strengths.around)]), MOST_PATHS)
    yield from islice(_distinct(ranked(_known_ridges)), MOST_PATHS)


def _by_excess(search: Search, start: Variant) -> Iterator[Candidate]:
    """A mean's conditions say little at kinks or on a long chord. Its excess stays small."""
    least = search.ranked()[0].fit.misfit
    for conditions in search.tried:
        variant, given = conditions.variant, conditions.variant.problem
        if variant.fitted or (variant.refitted and start.b is not None):
            continue
        alpha, l2 = given.alpha.value, given.l2.value
        for choice in strengths.around(given, [2 * alpha, given.design.shape[0] * alpha]):
            cost = variant.cost + choice.cost
            if cost > FITTED or not choice.alpha.value:
                continue
            fits = [conditions.fit(choice.line(given)[0])]
            if choice.l2.value is None:
                fits = [fits[0]._replace(l2=times * l2) for times in RIDGES if l2]
            for fit in fits:
                # Each takes a solve. Without kinks, a mean's conditions are at least not far off.
                if given.loss.slopes() is None and not fit.misfit <= FAR * least:
                    continue
                share = attempt(variant.model(*fit[:2]), *variant.point, 0.0).share
                if share > 0:
                    spare = conditions.count - choice.fitted
                    yield Candidate(math.log10(share) + THRIFT * cost, variant, choice, fit, spare)


def _least_excess(search: Search, start: Variant, most: int) -> Iterator[Candidate]:
    # One for each set of causes, or the many ways to standardise would crowd out the rest.
    best: dict[Any, Candidate] = {}
    for each in sorted(_by_excess(search, start), key=lambda each: each.score):
        best.setdefault(tuple(finding.cause for finding in each.findings()), each)
    first, *others = [*best.values()] or search.ranked()
    yield from islice(_distinct([first, best.get((), first), *others]), most)


def leads(search: Search, start: Variant) -> Iterator[Candidate]:
    """The likeliest candidates that lie on different paths. Ranking by excess takes solves."""
    if start.problem.loss.slopes() is not None:
        return _least_excess(search, start, MOST_PATHS_AT_KINKS)
    return _distinct(chain(_by_misfit(search), _least_excess(search, start, 1 + MOST_PATHS)))
