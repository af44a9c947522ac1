"""A dual that was derived by hand, and its optimal values."""

import math
from collections.abc import Callable, Iterable
from itertools import tee
from typing import Any

import cvxpy as cp

from lassodual.errors import InputError
from lassodual.results import Verdict
from lassodual.verbs.check_dual import optimum
from lassodual.verbs.check_dual.optimum import RTOL, Unusable, close
from lassodual.verbs.check_dual.trials import VARIATIONS, Builder, Trial
from lassodual.verbs.verify import verify

Edit = Callable[[cp.Problem, Trial], cp.Problem]
Prediction = Callable[[Trial], float]


def sense(trial: Trial) -> type:
    """The kind of objective that the dual has."""
    return cp.Maximize if trial.sign == 1 else cp.Minimize


def _not_convex(problem: cp.Problem, trial: Trial) -> str:
    goal, maximised = problem.objective, trial.sign == 1
    shape, verb = ("concave", "maximise") if maximised else ("convex", "minimise")
    other = "minimise" if maximised else "maximise"
    if not goal.is_dcp() and sense(trial)(goal.expr).is_dcp():
        return f"A {shape} objective is {other}d, which is not convex. This dual is {verb}d."
    return (
        f"The problem is not convex by CVXPY's rules, in its "
        f"{'constraints' if goal.is_dcp() else 'objective'}. This dual {verb}s a {shape} function "
        "over a convex set, so check each sign, and write ‖p‖² as sum_squares(p)."
    )


class Candidate:
    """Each instance's problem is built once, and solved no more often than is asked."""

    def __init__(self, write: Callable[[Trial], Any]) -> None:
        self._write = write
        self._problems: dict[Trial, cp.Problem] = {}
        self._estimates: dict[Trial, Iterable[float]] = {}

    @classmethod
    def of(cls, function: Builder) -> "Candidate":
        return cls(lambda trial: function(trial.A.copy(), trial.y.copy(), trial.alpha))

    def edited(self, edit: Edit) -> "Candidate":
        return Candidate(lambda trial: edit(self.problem(trial), trial))

    def problem(self, trial: Trial) -> cp.Problem:
        """The candidate's problem, or `Unusable`."""
        if trial not in self._problems:
            try:
                problem = self._write(trial)
            except (Exception, SystemExit) as error:
                raise Unusable(f"Your function raises {type(error).__name__}: {error}") from error
            if not isinstance(problem, cp.Problem):
                raise Unusable(
                    f"Your function returns {type(problem).__name__}, not a cvxpy.Problem."
                )
            if problem.is_mixed_integer():
                raise Unusable("It has an integer or boolean variable. A dual's are continuous.")
            if not problem.is_dcp():
                raise Unusable(_not_convex(problem, trial))
            self._problems[trial] = problem
        return self._problems[trial]

    def estimates(self, trial: Trial) -> Iterable[float]:
        known = self._estimates.pop(trial, None) or optimum.estimates(self.problem(trial))
        self._estimates[trial], fresh = tee(known)
        return fresh

    def has(self, trial: Trial, value: float) -> bool:
        """Whether some solve finds that optimal value."""
        size = max(trial.size, abs(trial.expected))
        return any(close(found, value, size) for found in self.estimates(trial))

    def value(self, trial: Trial) -> float:
        return optimum.agreed(list(self.estimates(trial)), trial.size)

    def follows(self, predict: Prediction, trials: list[Trial]) -> bool:
        """Whether it has the predicted value on every instance where there is a prediction."""
        count = 0
        for trial in trials:
            if not math.isnan(value := predict(trial)):
                if not self.has(trial, value):
                    return False
                count += 1
            elif not count:
                return False
        return count >= min(len(VARIATIONS), len(trials))

    def passes(self, trials: list[Trial]) -> bool:
        right = isinstance(self.problem(trials[0]).objective, sense(trials[0]))
        return right and self.follows(lambda trial: trial.expected, trials)

    def proved_wrong(self, trial: Trial) -> float | None:
        """Its optimal value, if that is proved not to be the primal's."""
        problem = self.problem(trial)
        try:
            found, (lower, upper) = verify(problem), trial.proved()
        except InputError:
            return None
        room = RTOL / 2 * max(abs(trial.expected), trial.size)
        # Its value is then infinite, and one bound on the primal's shows the difference.
        if found.verdict in (Verdict.INFEASIBLE, Verdict.UNBOUNDED):
            above = (found.verdict == Verdict.UNBOUNDED) == (trial.sign == 1)
            return (
                (math.inf if above else -math.inf)
                if math.isfinite(upper if above else lower)
                else None
            )
        if not (found.lower > upper + room or found.upper < lower - room):
            return None
        value = self.value(trial)
        if math.isnan(value):
            return float(found.lower if found.lower > upper else found.upper)
        return min(max(value, found.lower), found.upper)
