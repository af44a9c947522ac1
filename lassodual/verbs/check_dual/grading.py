"""`check_dual`: try a dual derived by hand on instances chosen to expose mistakes."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.results import Result, Verdict
from lassodual.verbs.check_dual import hints as dual_hints
from lassodual.verbs.check_dual.optimum import Unusable
from lassodual.verbs.check_dual.trials import VARIATIONS, Builder, Shape, Trial, reference, trials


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


def _judge(trial: Trial, candidate: Builder, expected: float) -> tuple[float | None, str | None]:
    """The candidate's value, and a hint if it is wrong."""
    try:
        problem = trial.problem(candidate)
        value = trial.value(problem, expected)
    except Unusable as error:
        return None, f"{error}{dual_hints.for_error(trial, candidate)}"
    if isinstance(problem.objective, cp.Minimize):
        return value, dual_hints.for_minimum(trial, problem, value, expected)
    if not problem.variables():
        return value, "The problem has no variable. A dual is maximised over the multiplier p."
    if value == expected or math.isnan(value):
        return value, None
    return value, dual_hints.for_value(trial, candidate, value, expected)


def _grade(build: Builder, candidate: Builder, shapes: list[Shape] | None, seed: int) -> DualCheck:
    agreed, unsolved = 0, 0
    for trial in trials(build, shapes, seed):
        expected = reference(trial.model())
        if not math.isfinite(expected):
            continue
        value, hint = _judge(trial, candidate, expected)
        if hint is not None:
            witness = Counterexample(trial.A, trial.y, trial.alpha, expected, value)
            return DualCheck(Verdict.FAIL, hint, agreed, witness)
        agreed += value == expected
        unsolved += value != expected
    if unsolved:
        why = f"The solver could not settle your dual's value on {unsolved} instances. Rescale it."
    elif agreed < len(VARIATIONS):
        why = f"The model itself has a finite optimum that can be relied on for {agreed} instances."
    else:
        why = f"It has the primal's optimal value on {agreed} instances: evidence, not a proof."
        return DualCheck(Verdict.CONSISTENT, why, agreed)
    return DualCheck(Verdict.INCONCLUSIVE, why, agreed)


def check_dual(
    build: Builder, candidate: Builder, *, shapes: Any = None, seed: int = 0
) -> DualCheck:
    """Is `candidate(A, y, alpha)`, a `cvxpy.Problem`, a dual of the model `build(A, y, alpha)`?

    It must be a concave maximisation with the model's optimal value; its variables are its own
    affair. `shapes` lists the `(rows, cols)` to try, and `seed` picks other instances.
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
        return _grade(build, candidate, shapes, seed)


def _is_whole(number: Any, least: int) -> bool:
    return isinstance(number, int | np.integer) and bool(number >= least)
