"""`check_dual`: try a dual derived by hand on instances chosen to expose mistakes."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.results import Result, Verdict
from lassodual.verbs.check_dual import hints
from lassodual.verbs.check_dual.candidate import Candidate, sense
from lassodual.verbs.check_dual.optimum import Unusable
from lassodual.verbs.check_dual.trials import VARIATIONS, Builder, Shape, Trial, trials


@dataclass(frozen=True, repr=False, eq=False)
class Counterexample(Result):
    """An instance, its optimal value, and the candidate's, which is `None` if it has none."""

    A: Array
    y: Array
    alpha: float
    primal_value: float
    dual_value: float | None


@dataclass(frozen=True, repr=False, eq=False)
class DualCheck(Result):
    """`agreed` counts the instances on which the candidate had the primal's optimal value."""

    verdict: Verdict
    diagnosis: str
    agreed: int
    counterexample: Counterexample | None = None

    def rows(self) -> list[tuple[str, str]]:
        own = [row for row in super().rows() if row[0] != "counterexample"]
        return own if self.counterexample is None else own + self.counterexample.rows()


def _fault(
    candidate: Candidate, trial: Trial, every: Callable[[], list[Trial]]
) -> tuple[float | None, str] | None:
    """The candidate's value and a hint, if it is shown to be wrong on this instance."""
    try:
        problem = candidate.problem(trial)
        right = candidate.has(trial, trial.expected)
    except Unusable as error:
        return None, f"{error}{hints.for_error(candidate, every())}"
    if not isinstance(problem.objective, sense(trial)):
        return candidate.value(trial), hints.for_sense(candidate, every())
    if not problem.variables():
        return candidate.value(trial), "The problem has no variable. A dual's is the multiplier."
    if right or (value := candidate.proved_wrong(trial)) is None:
        return None
    return value, hints.for_value(candidate, every(), value)


def _grade(
    build: Builder, candidate: Candidate, shapes: list[Shape] | None, seed: int
) -> DualCheck:
    coming, seen = trials(build, shapes, seed), list[Trial]()
    agreed = 0

    def every() -> list[Trial]:
        """The failed instance, then those least like it, which soonest show a wrong hint."""
        return [seen[-1], *reversed([*seen[:-1], *coming])]

    for trial in coming:
        seen.append(trial)
        if fault := _fault(candidate, trial, every):
            witness = Counterexample(trial.A, trial.y, trial.alpha, trial.expected, fault[0])
            return DualCheck(Verdict.FAIL, fault[1], agreed, witness)
        agreed += candidate.has(trial, trial.expected)
    if unsolved := len(seen) - agreed:
        why = f"On {unsolved} instances its value was neither found right nor proved wrong."
    elif agreed < len(VARIATIONS):
        why = f"The primal has a finite optimum that can be relied on for {agreed} instances."
    else:
        why = f"It has the primal's optimal value on {agreed} instances: evidence, not a proof."
        return DualCheck(Verdict.CONSISTENT, why, agreed)
    return DualCheck(Verdict.INCONCLUSIVE, why, agreed)


def check_dual(
    build: Builder, candidate: Builder, *, shapes: Any = None, seed: int = 0
) -> DualCheck:
    """Is `candidate(A, y, alpha)`, a `cvxpy.Problem`, a dual of `build(A, y, alpha)`?

    That is a model or a problem. Its dual has the other sense and the same optimal value, in any
    variables. `shapes` lists the `(rows, cols)` to try, and `seed` picks other instances.
    """
    for name, function in (("build", build), ("candidate", candidate)):
        if not callable(function):
            raise InputError(
                f"{name} must be a function of (A, y, alpha), but is {type(function).__name__}. "
                "It is called on many instances."
            )
    if shapes is not None:
        sides = np.array(shapes, dtype=object)
        if sides.shape[1:] != (2,) or not all(_is_whole(side, 1) for side in sides.flat):
            raise InputError(f"shapes must be a list of (rows, cols), but is {shapes!r}.")
        shapes = [(rows, cols) for rows, cols in sides]
    if not _is_whole(seed, 0):
        raise InputError(f"seed must be a whole number, at least 0, but is {seed!r}.")
    # Both also undo whatever the candidate does to these settings.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return _grade(build, Candidate.of(candidate), shapes, seed)


def _is_whole(number: Any, least: int) -> bool:
    return isinstance(number, int | np.integer) and bool(number >= least)
