"""Name the mistake in a wrong dual.

Its variables may have any sign, scale or spelling, so only its optimal values are looked at. Each
known mistake predicts them, and is named if it does so on every probe.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy.optimize import brentq

from lassodual.data.inputs import ONE, ZERO, Constant
from lassodual.functions import L1, L2, LInf, Norm, Scale, Shift
from lassodual.model import Model
from lassodual.verbs.check_dual.optimum import Unusable, close, estimates
from lassodual.verbs.check_dual.trials import Builder, Trial, draw, reference

# The probes are the counterexample at these multiples of its α, at −y, and with another A.
MULTIPLES = (0.04, 0.3, 0.7, 1.9)
OTHER_SEED = 2**31
# A wrong factor is looked for between this and its reciprocal.
LARGEST_FACTOR = 100.0
NORMS = {"ℓ∞": L1(), "ℓ2": L2(), "ℓ1": LInf()}  # A ball's name, and the norm that gives it.
OPTIONS = {
    "weights": ("The weights are missing: each |A_jᵀp| is bounded by α·w_j.", None),
    "sample_weight": ("The sample weights are missing: the conjugate divides p_i² by s_i.", None),
    "l2": ("The ridge term is missing: it turns the constraint into a smooth penalty.", ZERO),
    "positive": ("With x ≥ 0 the constraint is one-sided: Aᵀp has no lower bound.", False),
}


class Probe(NamedTuple):
    trial: Trial
    value: float
    expected: float


Mistake = tuple[str, Callable[[Trial], float]]


def _transposed(trial: Trial) -> float:
    return reference(replace(trial, A=trial.A.T).model())


TRANSPOSED = "A stands where Aᵀ belongs. The dual bounds Aᵀp, one entry for each column of A."


def for_error(trial: Trial, candidate: Builder) -> str:
    """More to say about a candidate that raises, if it does run on a square matrix."""
    with suppress(Exception):
        A, y = draw((len(trial.y),) * 2, 0)
        square = replace(trial, A=A, y=y, alpha=trial.alpha / 4)
        value = square.value(square.problem(candidate))
        if close(value, _transposed(square)) and not close(value, reference(square.model())):
            return f"\n{TRANSPOSED}"
        return "\nIt runs on a square A: p has an entry for each row, and Aᵀp for each column."
    return ""


def for_minimum(trial: Trial, problem: cp.Problem, value: float, expected: float) -> str:
    opening = "This problem is minimised, and a dual is maximised."
    if value == expected:
        return f"{opening} It has the primal's value from above, so it is a form of the primal."
    if close(value, -expected):
        return f"{opening} Its value has the wrong sign: maximise the negative of its objective."
    if trial.model().has_projection:
        projection = next(estimates(trial.model().projection()))
        if close(value, projection) or close(2 * value, projection):
            return (
                f"{opening} It is the projection (D′), which has the dual's solution but not its "
                "value: that needs the minus sign, the factor ½ and the constant ½‖y‖²."
            )
    return f"{opening} Use cvxpy.Maximize, and check the objective's sign."


def _with_parts(change: Callable[[Model], tuple[Any, Any]], trial: Trial) -> float:
    model = trial.model()
    f, g = change(model)
    return reference(model.rebuilt(f, model.design, g))


def _with_options(changes: dict[str, Any], trial: Trial) -> float:
    return _with_parts(
        lambda model: replace(model.require_lasso("A hint"), **changes).functions(), trial
    )


def _with_penalty(norm: Norm, trial: Trial) -> float:
    return _with_parts(lambda model: (model.f, Scale(model.alpha, norm)), trial)


def _with_loss(norm: Norm, trial: Trial) -> float:
    return _with_parts(lambda model: (Shift(norm, model.y), model.g), trial)


def _with_intercept(trial: Trial) -> float:
    model = trial.model()
    return reference(Model(model.f, model.design, model.g, intercept=True))


def _without(dropped: range, trial: Trial) -> float:
    dual = trial.model().dual()
    kept = [each for place, each in enumerate(dual.constraints) if place not in dropped]
    return trial.value(cp.Problem(dual.objective, kept))


def _missing_constraints(model: Model) -> Iterator[Mistake]:
    """The dual lists the constraints of `g*`, then those of `f*`, then the intercept's."""
    count = len(model.dual().constraints)
    on_g = len(Model(L2(), model.design, model.g).dual().constraints) - 1
    on_f = count - model.intercept
    parts = {
        "A constraint is missing: the one on Aᵀp, from the minimum over x.": range(on_g),
        "A constraint is missing: the one on p alone, from the loss's conjugate.": range(
            on_g, on_f
        ),
        "A constraint is missing: the intercept makes p sum to zero.": range(on_f, count),
    }
    for hint, dropped in parts.items():
        if dropped:
            yield hint, partial(_without, dropped)
    for what, places in (("Aᵀp", range(on_g)), ("p", range(on_g, on_f))):
        for place in places if len(places) > 1 else ():
            hint = f"The constraint on {what} is one-sided: a bound is missing on the other side."
            yield hint, partial(_without, range(place, place + 1))


def _mistakes(model: Model) -> Iterator[Mistake]:
    yield from _missing_constraints(model)
    if model.shape[0] == model.shape[1]:
        yield TRANSPOSED, _transposed
    yield (
        "A is missing: the bound is on p, and should be on Aᵀp.",
        lambda trial: reference(replace(trial, A=np.eye(len(trial.y))).model()),
    )
    yield (
        "α is missing: this is the dual at α = 1, whatever α is.",
        lambda trial: reference(replace(trial, alpha=1.0).model()),
    )
    if not model.intercept:
        yield "A constraint is extra: p sums to zero only with an intercept.", _with_intercept
    if isinstance(model.g, Scale) and isinstance(model.g.inner, Norm):
        for name, norm in NORMS.items():
            if type(norm) is not type(model.g.inner):
                right = "ℓ∞, the dual norm of ℓ1" if model.lasso else "the penalty's dual norm"
                hint = f"Wrong norm: Aᵀp is bounded in {name}, and should be in {right}."
                yield hint, partial(_with_penalty, norm)
    if (lasso := model.lasso) is None:
        return
    for option, (hint, default) in OPTIONS.items():
        if getattr(lasso, option) is not default:
            yield hint, partial(_with_options, {option: default})
    for multiple in (0.5, 2.0) if lasso.l2.value else ():
        hint = f"Wrong factor on the ridge term: this is the dual at {multiple:g}·l2."
        yield hint, partial(_with_options, {"l2": Constant(multiple * lasso.l2.value)})
    for name in ("ℓ∞", "ℓ1") if lasso.sqrt else ():
        hint = f"Wrong norm: p is bounded in {name}, and should be in ℓ2, its own dual norm."
        yield hint, partial(_with_loss, NORMS[name])
    losses = {"½‖Ax − y‖²": (False, ONE), "‖Ax − y‖²": (False, Constant(2.0))}
    for name, (sqrt, gain) in (losses | {"‖Ax − y‖₂": (True, ONE)}).items():
        kind = "Wrong loss" if sqrt or lasso.sqrt else "Wrong factor on the quadratic term"
        hint = f"{kind}: this is the dual for the loss {name}."
        yield hint, partial(_with_options, {"sqrt": sqrt, "gain": gain})


def _offset(probes: list[Probe], predict: Callable[[Trial], float]) -> float | None:
    """The constant by which the probes' values exceed a prediction, if there is one."""
    offsets = []
    for trial, value, expected in probes:
        guess = predict(trial)
        offsets.append(0.0 if close(value, guess, trial.size) else value - guess)
        if not math.isfinite(offsets[-1]) or not close(offsets[0], offsets[-1], 10 * abs(expected)):
            return None
    return offsets[0]


def _constant(offset: float, trial: Trial) -> str:
    multiple = f"{abs(offset) / (trial.y @ trial.y):.4g}"
    name = {"0.5": "½‖y‖²", "1": "‖y‖²"}.get(multiple, f"{abs(offset):.6g} here")
    if offset < 0:
        return f"A constant is dropped: the value is too low by {name}, whatever α is."
    return f"A constant is too large or extra: the value is too high by {name}, whatever α is."


def _stretched(power: int, factor: float, trial: Trial) -> float:
    return factor**power * reference(replace(trial, alpha=factor * trial.alpha).model())


def _factors(first: Probe) -> Iterator[Mistake]:
    """Mistakes of one factor, with the factor that would explain the first probe."""
    lasso = first.trial.model().lasso
    hints = {0: "Wrong factor on α: this is the dual at {0:.6g}·α."}
    if lasso and lasso.sqrt:
        hints[-1] = "Wrong factor in the bound on ‖p‖₂: it is {1:.6g} times what it should be."
    elif lasso:
        hints[-1] = "Wrong factor on the quadratic term: it is {0:.6g} times what it should be."
        hints[-2] = "Wrong factor on y: it is {1:.6g} times what it should be."
    for power, hint in hints.items():
        with suppress(ValueError):  # No factor in the range explains it.
            factor = brentq(
                lambda c, power=power: _stretched(power, c, first.trial) - first.value,
                1 / LARGEST_FACTOR,
                LARGEST_FACTOR,
                rtol=1e-9,
            )
            yield hint.format(factor, 1 / factor), partial(_stretched, power, factor)


def _by_rows(first: Probe, candidate: Builder) -> str | None:
    """A factor of n, as from a loss that is a mean. Only a second size tells it from a number."""
    rows, cols = first.trial.A.shape
    A, y = draw((rows + 1, cols), OTHER_SEED)
    taller = replace(first.trial, A=A, y=y)
    hints = {
        (0, 1): "on α: this is the dual at n·α",
        (0, -1): "on α: this is the dual at α/n",
        (-1, 1): "on the quadratic term: it is n times too large",
        (-1, -1): "on the quadratic term: it is n times too small",
    }
    with suppress(Exception):  # The model or the candidate may take one size only.
        probes = [first, _probe(taller, candidate)]
        for (power, sign), hint in hints.items() if taller.model().has_projection else ():
            found = (_stretched(power, len(each.trial.y) ** sign, each.trial) for each in probes)
            if all(map(close, found, (each.value for each in probes))):
                return f"Wrong factor {hint}, where n is the number of rows."
    return None


def _multiple(probes: list[Probe], truth: Callable[[Trial], float]) -> Iterator[Mistake]:
    """A factor on the whole objective, or on all of it but its constant."""
    lowest, *_, highest = sorted(probes, key=lambda probe: probe.expected)
    slope = np.divide(highest.value - lowest.value, highest.expected - lowest.expected)
    hint = f"Wrong factor: the objective is {slope:.6g} times what it should be."
    # A line passes through any two points.
    if slope > 0 and len({probe.expected for probe in probes}) > 2:
        yield hint, lambda trial: slope * truth(trial)
        yield (
            f"Wrong factor: apart from its constant ½‖y‖², the objective is {slope:.6g} times "
            "what it should be.",
            lambda trial: slope * truth(trial) + (1 - slope) * (trial.y @ trial.y) / 2,
        )


def _explain(probes: list[Probe]) -> str | None:
    """The first mistake that explains the probes; failing that, one that does with a constant."""
    truth, first = {probe.trial: probe.expected for probe in probes}.__getitem__, probes[0]
    if offset := _offset(probes, truth):
        return _constant(offset, first.trial)
    near = None
    for hint, predict in chain(
        _mistakes(first.trial.model()),
        _multiple(probes, truth),
        _factors(probes[1]),
        _factors(first),
    ):
        with suppress(Exception):  # A mistake that this model cannot make.
            if (offset := _offset(probes, predict)) == 0:
                return hint
            if offset and not near:
                near = f"{hint} {_constant(offset, first.trial)}"
    return near


def _probe(trial: Trial, candidate: Builder) -> Probe:
    return Probe(trial, trial.value(trial.problem(candidate)), reference(trial.model()))


def for_value(trial: Trial, candidate: Builder, value: float, expected: float) -> str:
    """A hint for a maximisation whose optimal value is not the primal's."""
    probes = [Probe(trial, value, expected)]
    if hint := _by_rows(probes[0], candidate):
        return hint
    others = [replace(trial, alpha=multiple * trial.alpha) for multiple in MULTIPLES]
    others += [replace(trial, y=-trial.y), replace(trial, A=draw(trial.A.shape, OTHER_SEED)[0])]
    for other in others:
        with suppress(Unusable):
            probe = _probe(other, candidate)
            if math.isfinite(probe.expected) and not math.isnan(probe.value):
                probes.append(probe)
    if len(probes) > len(MULTIPLES) and (hint := _explain(probes)):
        return hint
    if close(value, -expected):
        return "Its value has the wrong sign. Is it the primal, negated?"
    if value == math.inf:
        return "The problem is unbounded: a constraint or a concave term is missing."
    if value == -math.inf:
        return "The problem is infeasible: a constraint is too tight or points the wrong way."
    if value > expected:
        return (
            "Its value exceeds the primal's, which weak duality forbids: a constraint is too "
            "loose or missing, or the objective has a wrong sign, factor or constant."
        )
    return (
        "Its value falls short of the primal's: a constraint is too tight or extra, or the "
        "objective has a wrong sign, factor or constant."
    )
