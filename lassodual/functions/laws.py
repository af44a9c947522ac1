"""The laws that every function must obey, tried at random points."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb

from lassodual.arithmetic.balls import Balls, enclose
from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.symbolic.expression import evaluate
from lassodual.arithmetic.symbolic.symbols import Symbols
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function, require
from lassodual.functions.young import (
    BITS,
    ROUNDING,
    Pair,
    Trial,
    at_least,
    in_balls,
    in_floats,
    slope,
)
from lassodual.results import Result, Verdict
from lassodual.solvers.conic import clarabel

# Values from Clarabel agree within this share of the terms in play.
SOLVER = 1e-5
# Random points are drawn at these sizes, to land on both sides of kinks and bounds near 1.
SPREADS = (0.3, 1.0, 3.0)
POINTS, DEFAULT_SIZE = 6, 4
# Each operation on balls this coarse rounds by far more than one on floats, so they hold both the
# true value and whatever rounding makes of it.
COARSE_BITS = 32


@dataclass(frozen=True, repr=False, eq=False)
class Laws(Result):
    """`tried` counts each law's trials. `failures` says what broke, and at which points.

    `doubts` has the disagreements that ball arithmetic did not confirm.
    """

    verdict: Verdict
    tried: dict[str, int]
    failures: dict[str, dict[str, Any]]
    doubts: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class _Sample(Pair):
    """`anywhere` are random points, and `pairs` are points of the domain with subgradients."""

    anywhere: list[Array]
    pairs: list[tuple[Array, Array]]

    @property
    def points(self) -> list[Array]:
        return [v for v, _ in self.pairs] + self.anywhere


def _sample(f: Function, size: int, rng: np.random.Generator) -> _Sample:
    anywhere = [SPREADS[k % len(SPREADS)] * rng.standard_normal(size) for k in range(POINTS)]
    # Subgradients of the conjugate lie in the domain, however thin that is.
    conjugate = f.conjugate()
    inside = [f.clip(v) for v in anywhere] + [np.zeros(size)]
    inside += [v for u in anywhere if (v := slope(conjugate, conjugate.clip(u))) is not None]
    pairs = [(v, u) for v in inside if (u := slope(f, v)) is not None]
    return _Sample(f, conjugate, anywhere, pairs)


def _maximise(objective: Any, constraints: list[Any]) -> float:
    """The optimal value, or NaN if the solver cannot tell."""
    problem = cp.Problem(cp.Maximize(objective), constraints)
    settled = clarabel.attempt(problem, clarabel.USUAL) in (cp.OPTIMAL, cp.INFEASIBLE, cp.UNBOUNDED)
    return float(problem.solution.opt_val) if settled else math.nan


def _in_range(compute: Callable[[], Any]) -> Any:
    """What floats give, or NaN if anything overflows or underflows on the way."""
    try:
        with np.errstate(over="raise", under="raise"):
            return compute()
    except ArithmeticError:
        return math.nan


def _coarse(v: Array) -> Any:
    return Balls().enclose(v, ROUNDING * np.abs(v))


def _misread(f: Function, v: Array, *readings: Callable[[], float]) -> bool:
    """Whether one of the readings of `f(v)` in floats is further off than rounding can take it."""
    with working_precision(COARSE_BITS):
        ball = arb(f.formula(Balls(), _coarse(v)))
        values = map(_in_range, readings)
        return any(math.isfinite(each) and abs(ball - each) > SOLVER * abs(ball) for each in values)


def fenchel_young(sample: _Sample) -> Iterator[Trial]:
    """`f(v) + f*(u) ≥ ⟨u, v⟩`."""
    for (v, u), other in zip(sample.pairs, sample.points[::-1], strict=False):
        yield sample.inequality(v, other)
        yield from sample.around(v, u)


def equality_case(sample: _Sample) -> Iterator[Trial]:
    """It is an equality for `u ∈ ∂f(v)`."""
    yield from (sample.equality(v, u) for v, u in sample.pairs)


def biconjugate(sample: _Sample) -> Iterator[Trial]:
    """`f** = f`."""
    f, again = sample.h, sample.conjugate.conjugate()

    def differ(v: Array) -> bool:
        with working_precision(BITS):
            point = enclose(v)
            ends = [(in_balls(a, point), at_least(b, point)) for a, b in ((f, again), (again, f))]
            return any(low + ROUNDING * abs(low) < high for low, high in ends)

    for v in sample.points:
        yield Trial(in_floats(again, v), in_floats(f, v), 0.0, {"v": v}, partial(differ, v))


def subgradient_inversion(sample: _Sample) -> Iterator[Trial]:
    """For `u ∈ ∂f(v)`, the points `v` and `w ∈ ∂f*(u)` both minimise `f − ⟨u, ·⟩`."""
    f, conjugate = sample.h, sample.conjugate

    def inverted(v: Array) -> Array:
        return conjugate.subgradient(conjugate.clip(f.subgradient(v)))

    def differ(v: Array, u: Array) -> bool:
        if not np.isfinite(w := _in_range(lambda: f.clip(inverted(v)))).all():
            return False
        with working_precision(COARSE_BITS):
            if not all(in_balls(f, enclose(each)).is_finite() for each in (v, w)):
                return False
            ops, a, b = Balls(), _coarse(v), _coarse(w)
            return bool(
                abs(f.formula(ops, a) - f.formula(ops, b) - ops.inner(_coarse(u), a - b)) > 0
            )

    for v, u in sample.pairs:
        if np.isfinite(w := inverted(v)).all():
            left, right = (in_floats(f, each) - float(u @ each) for each in (w, v))
            size = np.abs(u) @ (np.abs(v) + np.abs(w))
            yield Trial(left, right, size, {"v": v, "u": u, "w": w}, partial(differ, v, u))


def interpreters(sample: _Sample) -> Iterator[Trial]:
    """Symbols and balls give the value that floats give, and balls keep to the domain."""
    f, ops = sample.h, Symbols()
    variable = ops.variable("v")
    printed = f.formula(ops, variable)
    for v in sample.points:
        value, written = f(v), partial(evaluate, printed, {variable.atom: v})
        confirmed = partial(_misread, f, v, partial(f, v), written)
        with working_precision(BITS):
            ball = in_balls(f, enclose(v))
        if ball.is_finite():
            yield Trial(float(ball), value, 0.0, {"v": v}, confirmed)
        if value < math.inf:
            yield Trial(written(), value, 0.0, {"v": v}, confirmed)


def cvxpy_form(sample: _Sample) -> Iterator[Trial]:
    """With its variable held at `v`, the CVXPY form has the value `f(v)`."""
    f = sample.h

    def unsolved(v: Array) -> float:
        value = f.cvxpy(cp.Constant(v))[0]
        return math.nan if value.variables() else float(value.value)

    for v in (sample.points[0], sample.anywhere[-1]):
        variable = cp.Variable(len(v))
        value, domain = f.cvxpy(variable)
        if not math.isnan(found := -_maximise(-value, [variable == v, *domain])):
            yield Trial(found, f(v), 0.0, {"v": v}, partial(_misread, f, v, partial(unsolved, v)))


def supremum(sample: _Sample) -> Iterator[Trial]:
    """`f*(u)` is the supremum of `⟨u, v⟩ − f(v)`, as a solver finds it from `f` alone."""
    for u in [u for _, u in sample.pairs[:2]] + sample.anywhere[:2]:
        variable = cp.Variable(len(u))
        value, domain = sample.h.cvxpy(variable)
        found = _maximise(u @ variable - value, domain)
        v = np.zeros(len(u)) if variable.value is None else variable.value
        size = np.abs(u) @ np.abs(v)
        # Far out, a solver cannot tell a large supremum from an infinite one.
        if math.isinf(found) or (size < 1 / SOLVER and abs(found) < 1 / SOLVER):
            claimed = in_floats(sample.conjugate, u)
            yield Trial(
                found, claimed, float(size), {"v": v, "u": u}, partial(sample.refuted, v, u)
            )


LAWS: dict[Callable[[_Sample], Iterator[Trial]], float] = {
    fenchel_young: ROUNDING,
    equality_case: ROUNDING,
    biconjugate: ROUNDING,
    subgradient_inversion: ROUNDING,
    interpreters: ROUNDING,
    cvxpy_form: SOLVER,
    supremum: SOLVER,
}


def check_laws(f: Function, size: int | None = None, seed: int = 0) -> Laws:
    """Try the laws on `f` and on its conjugate. Agreement is evidence, so it is `consistent`."""
    require(f, Function, "f")
    size = (f.size or DEFAULT_SIZE) if size is None else size
    if not isinstance(size, int | np.integer) or size < 1:
        raise InputError(f"size must be the length of the argument, but is {size!r}.")
    rng = np.random.default_rng(seed)
    tried = {law.__name__: 0 for law in LAWS}
    failures: dict[str, dict[str, Any]] = {}
    doubts: dict[str, dict[str, Any]] = {}
    # Points outside a domain, and solves that end inaccurate, are part of the trial.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for label, each in (("f", f), ("f*", f.conjugate())):
            sample = _sample(each, size, rng)
            for law, slack in LAWS.items():
                for trial in law(sample):
                    tried[name := law.__name__] += 1
                    if not (name in failures or trial.agrees(slack, floor=1.0)):
                        found = {
                            "of": label,
                            "left": float(trial.left),
                            "right": float(trial.right),
                        }
                        kept = failures if trial.confirmed() else doubts
                        kept.setdefault(name, found | trial.points)
    complete = Verdict.CONSISTENT if all(tried.values()) and not doubts else Verdict.INCONCLUSIVE
    return Laws(Verdict.REFUTED if failures else complete, tried, failures, doubts)
