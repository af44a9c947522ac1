"""Known mistakes in the dual of a model. Each predicts the wrong dual's value on any instance."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import ONE, ZERO, Constant
from lassodual.functions import L1, L2, LInf, Norm, Scale, Shift
from lassodual.model import Model, as_model
from lassodual.verbs.check_dual import factors
from lassodual.verbs.check_dual.candidate import Candidate, Prediction
from lassodual.verbs.check_dual.optimum import optimum
from lassodual.verbs.check_dual.trials import Trial, reference

Mistake = tuple[str, Prediction]

NORMS = {"ℓ∞": L1(), "ℓ2": L2(), "ℓ1": LInf()}  # A ball's name, and the norm that gives it.
TRANSPOSED = "A stands where Aᵀ belongs. The dual bounds Aᵀp, one entry for each column of A."


def transposed(trial: Trial) -> float:
    return replace(trial, A=trial.A.T).expected


def _changed(change: Callable[[Model], Model]) -> Prediction:
    return lambda trial: trial.sign * reference(change(trial.model))


def _with(**changes: Any) -> Prediction:
    return _changed(lambda model: as_model(replace(model.require_regression("A hint"), **changes)))


def _with_penalty(**changes: Any) -> Prediction:
    def change(model: Model) -> Model:
        regression = model.require_regression("A hint")
        return as_model(replace(regression, penalty=replace(regression.penalty, **changes)))

    return _changed(change)


def _in_norm(norm: Norm, loss: bool, model: Model) -> Model:
    if loss:
        return model.rebuilt(Shift(norm, model.y), model.design, model.g)
    return model.rebuilt(model.f, model.design, Scale(model.alpha, norm))


def _without(dropped: range, trial: Trial) -> float:
    dual = trial.model.dual()
    kept = [each for place, each in enumerate(dual.constraints) if place not in dropped]
    return trial.sign * optimum(cp.Problem(dual.objective, kept))


def _missing_constraints(model: Model) -> Iterator[Mistake]:
    """The dual lists the constraints of `g*`, then those of `f*`, then the intercept's."""
    count = len(model.dual().constraints)
    on_g = len(Model(L2(), model.design, model.g, tasks=model.tasks).dual().constraints) - 1
    on_f = count - model.intercept
    parts = {
        "the one on Aᵀp, from the minimum over x.": range(on_g),
        "the one on p alone, from the loss's conjugate.": range(on_g, on_f),
        "the intercept makes p sum to zero.": range(on_f, count),
    }
    for hint, dropped in parts.items():
        if dropped:
            yield f"A constraint is missing: {hint}", partial(_without, dropped)
    for what, places in (("Aᵀp", range(on_g)), ("p", range(on_g, on_f))):
        for place in places if len(places) == 2 else ():
            hint = f"The constraint on {what} is one-sided: a bound is missing on the other side."
            yield hint, partial(_without, range(place, place + 1))


def _ignored_keywords(model: Model) -> Iterator[Mistake]:
    regression = model.require_regression("A hint")
    if regression.penalty.weights is not None:
        yield "The weights are missing: each bound is α·w_j.", _with_penalty(weights=None)
    if regression.penalty.positive:
        hint = "With x ≥ 0 the constraint is one-sided: Aᵀp has no lower bound."
        yield hint, _with_penalty(positive=False)
    if regression.sample_weight is not None:
        hint = (
            "The sample weights are missing: the conjugate takes p_i/s_i, and has the factor s_i."
        )
        yield hint, _with(sample_weight=None)
    if l2 := regression.l2.value:
        hint = "The ridge term is missing: it turns the constraint into a smooth penalty."
        yield hint, _with(l2=ZERO)
        for multiple in (0.5, 2.0):
            hint = f"Wrong factor on the ridge term: this is the dual at {multiple:g}·l2."
            yield hint, _with(l2=Constant(multiple * l2))


def _other_losses(model: Model) -> Iterator[Mistake]:
    lasso = model.require_lasso("A hint")
    for name in ("ℓ∞", "ℓ1") if lasso.sqrt else ():
        hint = f"Wrong norm: p is bounded in {name}, and should be in ℓ2, its own dual norm."
        yield hint, _changed(partial(_in_norm, NORMS[name], True))
    losses = {"½‖Ax − y‖²": (False, ONE), "‖Ax − y‖²": (False, Constant(2.0))}
    for name, (sqrt, gain) in (losses | {"‖Ax − y‖₂": (True, ONE)}).items():
        kind = "Wrong loss" if sqrt or lasso.sqrt else "Wrong factor on the quadratic term"
        other = partial(_with_loss, sqrt, gain)
        yield f"{kind}: this is the dual for the loss {name}.", _changed(other)


def _with_loss(sqrt: bool, gain: Constant, model: Model) -> Model:
    return as_model(replace(model.require_lasso("A hint"), sqrt=sqrt, gain=gain))


def _stretched(power: int, factor: factors.Factor, trial: Trial) -> float:
    c = factor.at(trial)
    return float(c**power * replace(trial, alpha=c * trial.alpha).expected)


def _wrong_factors(candidate: Candidate, trial: Trial) -> Iterator[Mistake]:
    """Scaling one part of a Lasso's dual is the same as scaling α and the value."""
    lasso = trial.model.lasso
    hints = {0: "on α: this is the dual at {alpha}"}
    if lasso and lasso.sqrt:
        hints[-1] = "in the bound on ‖p‖₂: it is {inverse} times what it should be"
    elif lasso and not lasso.l2.value:
        hints[-1] = "on the quadratic term: it is {factor} times what it should be"
        hints[-2] = "on y: it is {inverse} times what it should be"
    for power, hint in hints.items() if math.isfinite(value := candidate.value(trial)) else ():

        def excess(c: float, power: int = power) -> float:
            return _stretched(power, factors.Factor(c), trial) - value

        for c in factors.solving(excess, trial):
            text = hint.format(alpha=c.times("α"), factor=c, inverse=c.inverse)
            yield f"Wrong factor {text}{c.legend}.", partial(_stretched, power, c)


def known(candidate: Candidate, trials: list[Trial]) -> Iterator[Mistake]:
    """Those that a regression's dual can have. The candidate fails the first instance."""
    trial = trials[0]
    if not (model := trial.model).regression:
        return
    yield from _missing_constraints(model)
    yield (
        "A is missing: the bound is on p, and should be on Aᵀp.",
        lambda trial: replace(trial, A=np.eye(len(trial.y))).expected,
    )
    yield (
        "α is missing: this is the dual at α = 1, whatever α is.",
        lambda trial: replace(trial, alpha=1.0).expected,
    )
    if not model.intercept:
        yield "A constraint is extra: p sums to zero only with an intercept.", _with(intercept=True)
    if isinstance(model.g, Scale) and isinstance(model.g.inner, Norm):
        for name, norm in NORMS.items():
            if type(norm) is not type(model.g.inner):
                right = "ℓ∞, the dual norm of ℓ1" if model.lasso else "the penalty's dual norm"
                hint = f"Wrong norm: Aᵀp is bounded in {name}, and should be in {right}."
                yield hint, _changed(partial(_in_norm, norm, False))
    yield from _ignored_keywords(model)
    if model.lasso:
        yield from _other_losses(model)
    # Past the largest useful α the value no longer tells the factor.
    for each in dict.fromkeys([min(trials, key=lambda each: each.alpha), trial]):
        yield from _wrong_factors(candidate, each)
