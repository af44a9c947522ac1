"""Quote the parts of a candidate in words that hold on every instance."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.verbs.check_dual.candidate import Candidate
from lassodual.verbs.check_dual.optimum import Unusable
from lassodual.verbs.check_dual.trials import Trial
from lassodual.verbs.dualize.refusals import quoted

# How a number is written, by what doubling alpha multiplies it by.
SCALINGS = {2.0: (1, "({} * alpha)"), 4.0: (2, "({} * alpha**2)"), 0.5: (-1, "({} / alpha)")}


def _number(value: float, doubled: float, alpha: float) -> str:
    if value == doubled:
        return f"{value:.6g}"
    for ratio, (power, template) in SCALINGS.items():
        if math.isclose(doubled, ratio * value):
            return template.format(f"{value / alpha**power:.6g}").replace("(1 * alpha)", "alpha")
    return "…"


def _data(value: Any, doubled: Any, trial: Trial) -> str:
    known = {"A": trial.A, "A.T": trial.A.T, "y": trial.y}
    known |= {"sign(y)": np.sign(trial.y)} if np.ptp(np.sign(trial.y)) else {}
    for letter, each in known.items():
        if np.array_equal(value, each):
            return letter
    if isinstance(value, np.ndarray | np.number) and value.size and np.ptp(value) == 0:
        return _number(np.ravel(value)[0], np.ravel(doubled)[0], trial.alpha)
    return "[…]"


class Wording:
    """The data get their letters. An unnamed variable is `p`, or one of `p1`, `p2` and so on."""

    def __init__(self, candidate: Candidate, trial: Trial) -> None:
        problem = candidate.problem(trial)
        own = twins = problem.constants()
        with suppress(Unusable):
            twins = candidate.problem(replace(trial, alpha=2 * trial.alpha)).constants()
        self._letters = {
            id(leaf): _data(leaf.value, twin.value, trial)
            for leaf, twin in zip(own, twins if len(twins) == len(own) else own, strict=True)
        }
        variables: list[cp.Variable] = problem.variables()
        for count, leaf in enumerate(variables, 1):
            if leaf.name() == f"var{leaf.id}":
                self._letters[id(leaf)] = f"p{count}" if variables[1:] else "p"

    def __call__(self, part: Any) -> str:
        return f"`{quoted(part, self._letters)}`"
