"""`check_path`: check an answer at each penalty, and say what the wrong ones share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual import conventions
from lassodual.conventions.ridge import parts, with_ridge_weights
from lassodual.data.inputs import Array, Constant, vector
from lassodual.data.labels import aligned, row_labels
from lassodual.errors import InputError
from lassodual.model import Model, penalty_parameter, require_model
from lassodual.results import Result, Verdict, plain
from lassodual.verbs.check import reading
from lassodual.verbs.check.answers import Check, check
from lassodual.verbs.check.diagnosis import NEAR
from lassodual.verbs.check.findings import Cause

# A diagnosis may take several solves, so only this many answers get one unasked.
EXAMINED = 5
ENDINGS = (Cause.NEAR_MISS, Cause.STOPPED_EARLY, Cause.UNEXPLAINED)
FROM_THE_WORST = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.CONSISTENT, Verdict.PASS)


@dataclass(frozen=True, repr=False, eq=False)
class PathCheck(Result):
    """`results` has a `Check` for each of `alphas`, and the verdict is the worst of theirs."""

    verdict: Verdict
    alphas: Array
    results: tuple[Check, ...] = field(repr=False)

    def _with(self, verdict: Verdict) -> list[int]:
        return [k for k, each in enumerate(self.results) if each.verdict == verdict]

    def _rtol(self, k: int) -> float:
        return self.results[k].passing_rtol

    def _named(self, k: int) -> tuple[Cause, ...]:
        """An answer's causes, without those that only say how it stopped."""
        return tuple(cause for cause in self.results[k].causes if cause not in ENDINGS)

    @cached_property
    def _typical(self) -> tuple[int, int, int] | None:
        """An answer with the commonest causes, how many share them, and how many were examined."""
        failed = self._with(Verdict.FAIL)
        # An answer of zeros says least about the problem that it solves.
        failed = [k for k in failed if self.results[k].nonzeros > 1] or failed
        if not failed:
            return None
        spread = np.unique(np.linspace(0, len(failed) - 1, EXAMINED).round().astype(int))
        causes = {failed[i]: self._named(failed[i]) for i in spread}
        common, times = Counter(causes.values()).most_common(1)[0]
        return max((k for k in causes if causes[k] == common), key=self._rtol), times, len(causes)

    @property
    def causes(self) -> tuple[Cause, ...]:
        """The commonest causes among the failed answers that were examined."""
        return self.results[self._typical[0]].causes if self._typical else ()

    @property
    def cause(self) -> Cause | None:
        return next(iter(self.causes), None)

    @property
    def diagnosis(self) -> str:
        """The failures in words; empty if every answer passes."""
        total, failed, words = len(self.results), self._with(Verdict.FAIL), []
        if self._typical:
            k, times, examined = self._typical
            near = [each for each in failed if self._rtol(each) <= NEAR]
            words.append(f"{len(failed)} of the {total} answers fail.")
            if near:
                which = "Each" if near == failed else f"Each of {len(near)}"
                rtol = max(map(self._rtol, near))
                words.append(f"{which} is a near miss, and passes with rtol={rtol:g}.")
            if examined > 1 and self._named(k):
                words.append(f"Of {examined} that were examined, {times} have these causes.")
            # A near miss does not speak for an answer that is further off.
            worst = max(failed, key=self._rtol)
            for each in [k] + [worst] * (k in near and worst not in near):
                words.append(f"At the penalty {self.alphas[each]:.6g}:")
                words.append(self.results[each].diagnosis)
        if unproved := total - len(failed) - len(self._with(Verdict.PASS)):
            words.append(f"For {unproved} of the {total} answers, nothing was proved.")
        return " ".join(words)

    def rows(self) -> list[tuple[str, str]]:
        passed = ("passed", f"{len(self._with(Verdict.PASS))} of {len(self.results)}")
        return [*super().rows(), passed, *[("diagnosis", self.diagnosis)] * bool(self.diagnosis)]

    def to_dict(self) -> dict[str, Any]:
        names = ("cause", "causes", "diagnosis")
        results = [plain({"verdict": each.verdict, "excess": each.excess}) for each in self.results]
        found = {name: plain(getattr(self, name)) for name in names}
        return super().to_dict() | found | {"results": results}


def gathered(alphas: Any, results: Sequence[Check]) -> PathCheck:
    verdict = min((each.verdict for each in results), key=FROM_THE_WORST.index)
    return PathCheck(verdict, np.array(alphas, float), tuple(results))


def _at_strength(model: Model, convention: str, strength: float) -> Model:
    """The model for another strength in the solver's units, which moves α and `l2` alike."""
    plain_model, ridge_weights = parts(model)
    problem = plain_model or model.require_regression("A convention")
    alpha, l2 = problem.alpha.value, problem.l2.value
    if not (alpha or l2):
        return _at_strength(model.with_alpha(1.0), convention, strength)
    # Without weights, the columns were not standardised.
    standardize = problem.penalty.weights is not None
    times = strength / conventions.arguments(convention, model, standardize=standardize)["alpha"]
    changed = replace(
        problem, alpha=penalty_parameter(times * alpha), l2=Constant(times * l2, "l2")
    )
    return with_ridge_weights(changed, ridge_weights)


def check_path(
    m: Model,
    alphas: Any,
    X: Any,
    intercepts: Any = None,
    rtol: float = 1e-6,
    *,
    convention: str | None = None,
) -> PathCheck:
    """`check` at each of `alphas`. The last axis of `X`, and of `intercepts`, runs over those.

    The penalties are in the units of `m`, whose `l2` stays. With a `convention` they are that
    solver's strengths, and it is the L1 ratio of `m` that stays.
    """
    model, alphas = require_model(m), vector(alphas, "alphas", nonnegative=True).value
    if row_labels(X) is not None:
        X, intercepts = reading.without_intercept_label(X, model.design.names, intercepts)
    X = aligned(X, model.design.names, "X", "column")
    X = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
    if not len(alphas) or X.ndim != len(model.x_shape) + 1 or X.shape[-1] != len(alphas):
        raise InputError(
            f"The shapes do not match: X must have shape {(*model.x_shape, len(alphas))}, with a "
            f"column for each of one or more alphas, but has shape {X.shape}."
        )
    if intercepts is not None and np.shape(intercepts)[-1:] != alphas.shape:
        raise InputError(
            f"The shapes do not match: intercepts must have one for each of the {len(alphas)} "
            f"alphas, but has shape {np.shape(intercepts)}."
        )
    results = []
    for k, alpha in enumerate(alphas):
        at = _at_strength(model, convention, alpha) if convention else model.with_alpha(alpha)
        b = None if intercepts is None else np.asarray(intercepts)[..., k][()]
        results.append(check(at, X[..., k], rtol, intercept=b))
    if convention and (problem := parts(model)[0]):
        results = [each.made_by(conventions.get(convention, problem.loss)) for each in results]
    return gathered(alphas, results)
