"""The laws that every function must obey, tried at random points."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb

from lassodual.arithmetic.balls import Balls, enclose, holds
from lassodual.arithmetic.floats import Floats, violation
from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.symbolic.expression import evaluate
from lassodual.arithmetic.symbolic.symbols import Symbols
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function, require
from lassodual.results import Result, Verdict

# Two values agree within this share of the terms in play: in floats, and from a conic solver.
ROUNDING, SOLVER = 1e-8, 1e-5
# Random points are drawn at these sizes, to land on both sides of kinks and bounds near 1.
SPREADS = (0.3, 1.0, 3.0)
POINTS, DEFAULT_SIZE, BITS = 6, 4, 256

# A law yields the two numbers that must be equal, the size of the terms, and the points tried.
Trials = Iterator[tuple[float, float, float, dict[str, Array]]]


@dataclass(frozen=True, repr=False, eq=False)
class Laws(Result):
    """`tried` counts each law's trials. `failures` says what broke, and at which points."""

    verdict: Verdict
    tried: dict[str, int]
    failures: dict[str, dict[str, Any]]


def _value(f: Function, v: Array) -> float:
    """`f(v)`, where a point that misses the domain by rounding is moved into it."""
    if any(violation(each) > ROUNDING * (1 + np.abs(v).max()) for each in f.domain(Floats(), v)):
        return math.inf
    return float(f.formula(Floats(), f.clip(v)))


def _maximise(objective: Any, constraints: list[Any]) -> float:
    """The optimal value, or NaN if the solver cannot tell."""
    problem = cp.Problem(cp.Maximize(objective), constraints)
    try:
        problem.solve(solver=cp.CLARABEL)
    except cp.SolverError:
        return math.nan
    settled = problem.status in (cp.OPTIMAL, cp.INFEASIBLE, cp.UNBOUNDED)
    return float(problem.solution.opt_val) if settled else math.nan


@dataclass(frozen=True)
class _Sample:
    """`anywhere` are random points, and `pairs` are points of the domain with subgradients."""

    f: Function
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
    inside += [conjugate.subgradient(conjugate.clip(u)) for u in anywhere]
    inside = [v for v in inside if np.isfinite(v).all() and f(v) < math.inf]
    pairs = [(v, u) for v in inside if np.isfinite(u := f.subgradient(v)).all()]
    return _Sample(f, anywhere, pairs)


def _young(f: Function, v: Array, u: Array) -> tuple[float, float, float, dict[str, Array]]:
    """`f(v) + f*(u)` and `⟨u, v⟩`."""
    terms = _value(f, v), _value(f.conjugate(), u)
    size = sum(abs(term) for term in terms if term < math.inf) + np.abs(u) @ np.abs(v)
    return sum(terms), float(u @ v), size, {"v": v, "u": u}


def fenchel_young(sample: _Sample) -> Trials:
    """`f(v) + f*(u) ≥ ⟨u, v⟩`."""
    conjugate = sample.f.conjugate()
    for (v, u), other in zip(sample.pairs, sample.points[::-1], strict=False):
        for slope in (conjugate.clip(other), conjugate.clip(1.1 * u), conjugate.clip(u / 1.1)):
            total, product, size, points = _young(sample.f, v, slope)
            yield min(total, product), product, size, points


def equality_case(sample: _Sample) -> Trials:
    """It is an equality for `u ∈ ∂f(v)`."""
    yield from (_young(sample.f, v, u) for v, u in sample.pairs)


def biconjugate(sample: _Sample) -> Trials:
    """`f** = f`."""
    again = sample.f.conjugate().conjugate()
    yield from ((_value(again, v), _value(sample.f, v), 0.0, {"v": v}) for v in sample.points)


def subgradient_inversion(sample: _Sample) -> Trials:
    """For `u ∈ ∂f(v)`, the points `v` and `w ∈ ∂f*(u)` both minimise `f − ⟨u, ·⟩`."""
    f, conjugate = sample.f, sample.f.conjugate()
    for v, u in sample.pairs:
        if np.isfinite(w := conjugate.subgradient(conjugate.clip(u))).all():
            size = np.abs(u) @ (np.abs(v) + np.abs(w))
            yield (
                _value(f, w) - float(u @ w),
                _value(f, v) - float(u @ v),
                size,
                {"v": v, "u": u, "w": w},
            )


def interpreters(sample: _Sample) -> Trials:
    """Symbols and balls give the value that floats give, and balls keep to the domain."""
    f, ops = sample.f, Symbols()
    variable = ops.variable("v")
    printed = f.formula(ops, variable)
    for v in sample.points:
        with working_precision(BITS):
            inside = all(map(holds, f.domain(Balls(), enclose(v))))
            ball = arb(f.formula(Balls(), enclose(v)))
        if inside and ball.is_finite():
            yield float(ball), f(v), 0.0, {"v": v}
        if f(v) < math.inf:
            yield evaluate(printed, {variable.atom: v}), f(v), 0.0, {"v": v}


def cvxpy_form(sample: _Sample) -> Trials:
    """With its variable held at `v`, the CVXPY form has the value `f(v)`."""
    for v in (sample.points[0], sample.anywhere[-1]):
        variable = cp.Variable(len(v))
        value, domain = sample.f.cvxpy(variable)
        yield -_maximise(-value, [variable == v, *domain]), sample.f(v), 0.0, {"v": v}


def supremum(sample: _Sample) -> Trials:
    """`f*(u)` is the supremum of `⟨u, v⟩ − f(v)`, as a solver finds it from `f` alone."""
    conjugate = sample.f.conjugate()
    for u in [u for _, u in sample.pairs[:2]] + sample.anywhere[:2]:
        variable = cp.Variable(len(u))
        value, domain = sample.f.cvxpy(variable)
        found = _maximise(u @ variable - value, domain)
        size = 0.0 if variable.value is None else np.abs(u) @ np.abs(variable.value)
        # Far out, a solver cannot tell a large supremum from an infinite one.
        if math.isinf(found) or max(size, abs(found)) < 1 / SOLVER:
            yield found, _value(conjugate, u), size, {"u": u}


LAWS: dict[Callable[[_Sample], Trials], float] = {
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
    # Points outside a domain, and solves that end inaccurate, are part of the trial.
    with warnings.catch_warnings(action="ignore"):
        for label, each in (("f", f), ("f*", f.conjugate())):
            sample = _sample(each, size, rng)
            for law, slack in LAWS.items():
                for left, right, terms, points in law(sample):
                    if slack == SOLVER and math.isnan(left):
                        continue
                    tried[law.__name__] += 1
                    if not math.isclose(left, right, rel_tol=slack, abs_tol=slack * (1 + terms)):
                        found = {"of": label, "left": float(left), "right": float(right), **points}
                        failures.setdefault(law.__name__, found)
    complete = Verdict.CONSISTENT if all(tried.values()) else Verdict.INCONCLUSIVE
    return Laws(Verdict.REFUTED if failures else complete, tried, failures)
