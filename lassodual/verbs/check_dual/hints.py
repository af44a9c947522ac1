"""Name the mistake in a wrong dual, after the experiment that would have shown the name wrong.

Either a repaired dual passes on every instance, or the dual has on every instance the value that a
known mistake gives. The first of `trials` is one on which it fails.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from lassodual.verbs.check_dual import factors, mistakes, repairs
from lassodual.verbs.check_dual.candidate import Candidate, Prediction, sense
from lassodual.verbs.check_dual.mistakes import Mistake
from lassodual.verbs.check_dual.optimum import estimates
from lassodual.verbs.check_dual.trials import Trial

TRIED = (
    "No constant or factor explains it, and it still fails with any one constraint left out, or "
    "the sign or factor of a term changed."
)
# What a dropped constant may be a multiple of.
CONSTANTS: dict[str, Prediction] = {
    "": lambda _: 1.0,
    "‖y‖²": lambda trial: float(trial.y @ trial.y),
    "n": lambda trial: float(len(trial.y)),
    "Σy": lambda trial: float(trial.y.sum()),
}


def _confirmed(experiment: Callable[[], bool]) -> bool:
    with suppress(Exception):  # A mistake that this problem cannot have.
        return experiment()
    return False


def _follows(candidate: Candidate, predict: Prediction, trials: list[Trial]) -> bool:
    return _confirmed(lambda: candidate.follows(predict, trials))


def _expected(trial: Trial) -> float:
    return trial.expected


def _constants(candidate: Candidate, trial: Trial, predict: Prediction) -> Iterator[Mistake]:
    offset = candidate.value(trial) - predict(trial)
    for name, unit in CONSTANTS.items() if math.isfinite(offset) and offset else ():
        share = offset / (unit(trial) or math.inf)
        size = f"{abs(share):.4g}"
        amount = {"0.5": "½", "1": ""}.get(size, f"{size}·") + name if name else size
        fault = (
            "dropped: the value is too low" if share < 0 else "too large or extra: it is too high"
        )
        yield (
            f"A constant is {fault} by {amount} on every instance.",
            lambda each, share=share, unit=unit: predict(each) + share * unit(each),  # type: ignore[misc]
        )


def _multiples(candidate: Candidate, trial: Trial) -> Iterator[Mistake]:
    """A factor on the whole objective, or on all of it but the constant `½‖y‖²`."""
    for part, kept in (("", 0.0), ("apart from its constant ½‖y‖², ", 0.5)):
        constant = kept * float(trial.y @ trial.y)
        ratio = (candidate.value(trial) - constant) / ((trial.expected - constant) or math.inf)
        for c in factors.rules(ratio, trial) if 1e-4 < ratio < math.inf else ():
            hint = f"Wrong factor: {part}the objective is {c} times what it should be{c.legend}."
            if not kept:
                hint += f" It is the dual of {c} times the primal, whose value is in other units."

            def predict(each: Trial, c: factors.Factor = c, kept: float = kept) -> float:
                constant = kept * float(each.y @ each.y)
                return constant + c.at(each) * (each.expected - constant)

            yield hint, predict


def _transposed(candidate: Candidate, trials: list[Trial]) -> bool:
    square = [trial for trial in trials if trial.A.shape[0] == trial.A.shape[1]]
    back = Candidate(lambda trial: candidate.problem(replace(trial, A=trial.A.T)))
    wrong = square and not _confirmed(lambda: candidate.passes(square))
    return bool(wrong) and _confirmed(lambda: back.passes(square))


def _repaired(candidate: Candidate, trials: list[Trial]) -> str | None:
    with suppress(Exception):
        for hint, edit in repairs.proposed(candidate, trials[0]):
            if _confirmed(lambda: candidate.edited(edit).passes(trials)):  # noqa: B023
                return f"{hint}, it passes on every instance."
    return None


def _explained(candidate: Candidate, trials: list[Trial]) -> str | None:
    first = trials[0]
    for hint, predict in (*_constants(candidate, first, _expected), *_multiples(candidate, first)):
        if _follows(candidate, predict, trials):
            return hint
    if _follows(candidate, lambda trial: -trial.expected, trials):
        return "Its value has the wrong sign on every instance. Is it the primal, negated?"
    if _transposed(candidate, trials):
        return mistakes.TRANSPOSED
    # The words for a known mistake are those of a model, which a problem's author did not use.
    own_words = first.primal is not first.model or hasattr(first.primal, "sign")
    if own_words and (hint := _repaired(candidate, trials) or ""):
        return hint
    tried = []
    with suppress(Exception):
        for hint, predict in mistakes.known(candidate, trials):
            tried.append((hint, cache(predict)))
            if _follows(candidate, tried[-1][1], trials):
                return hint
    for hint, predict in tried:
        with suppress(Exception):
            for also, both in _constants(candidate, first, predict):
                if _follows(candidate, both, trials):
                    return f"{hint} {also}"
    return None if own_words else _repaired(candidate, trials)


def for_value(candidate: Candidate, trials: list[Trial], value: float) -> str:
    """For a dual whose optimal `value` is proved not to be the primal's."""
    if hint := _explained(candidate, trials):
        return hint
    trial = trials[0]
    beyond = (value > trial.expected) == (trial.sign == 1)
    if math.isinf(value):
        return f"The problem is {'unbounded' if beyond else 'infeasible'}. {TRIED}"
    side = "exceeds" if value > trial.expected else "falls short of"
    return f"Its value {side} the primal's{', which weak duality forbids' * beyond}. {TRIED}"


def for_error(candidate: Candidate, trials: list[Trial]) -> str:
    """More to say about a candidate that raises."""
    return f"\n{mistakes.TRANSPOSED}" * _transposed(candidate, trials)


def for_sense(candidate: Candidate, trials: list[Trial]) -> str:
    """For a candidate that is minimised where the dual is maximised, or the reverse."""
    wrong, right = ("minimise", "maximise")[:: trials[0].sign]
    opening = f"This problem is {wrong}d, and the dual of a primal that is {wrong}d is {right}d."
    if _follows(candidate, _expected, trials):
        return f"{opening} It has the primal's value, as a form of the primal would."
    if _follows(candidate, lambda trial: -trial.expected, trials):
        return f"{opening} Its value has the wrong sign: {right} the negative of its objective."
    projection = cache(lambda trial: next(iter(estimates(trial.model.projection()))))
    for share in (1.0, 0.5):
        if _follows(candidate, lambda trial: share * projection(trial), trials):  # noqa: B023
            return (
                f"{opening} It is the projection (D′), which has the dual's solution but not its "
                "value: that needs the minus sign, the factor ½ and the constant ½‖y‖²."
            )
    return f"{opening} Use cvxpy.{sense(trials[0]).__name__}, and check the objective's sign."
