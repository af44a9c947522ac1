"""No point, however poor or extreme, gives a false bound."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from weak_duality import Problem, drawn, rational

import lassodual as ld
from lassodual.certify import bounds, least_squares, rounding

HARD = ["gaussian", "correlated", "mixed-scales", "hilbert", "one-hot", "alpha-zero", "alpha-tiny"]


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", HARD)
def test_bounds_hold_near_and_far_from_the_solution(family, loss):
    rng = np.random.default_rng(0)
    for seed in range(3):
        problem = drawn(family, loss, seed, keywords=seed > 0)
        model, (_, high), best = problem.model, problem.optimum(), ld.solve(problem.model)
        for error in (0, 1e-16, 1e-15, 1e-9, 0.3):
            x = best.x * (1 + error * rng.uniform(-1, 1, len(best.x)))
            p = best.p * (1 + error) + error * abs(best.p).max() * rng.normal(size=len(best.p))
            value = problem.primal(x, best.intercept)
            for bits in (None, bounds.BITS):
                below, above = bounds.objective(model, x, best.intercept, bits)
                assert below <= value[1]
                assert value[0] <= above
                assert bounds.dual_bound(model, p, bits).lower <= high


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
def test_the_dual_point_is_exactly_feasible_as_floats(loss):
    for seed in range(12):
        problem = drawn("gaussian", loss, seed)
        found = ld.solve(problem.model)
        assert problem.dual(rational(found.p)) >= found.lower


def test_the_judge_catches_bounds_that_ignore_rounding(monkeypatch):
    for module in (least_squares, rounding):
        monkeypatch.setattr(module, "gamma", lambda terms: 0.0)
    monkeypatch.setattr(least_squares, "LAST_STEPS", 0.0)
    problems = [drawn("gaussian", "squared", seed) for seed in range(8)]
    assert any(ld.solve(each.model).lower > each.optimum()[1] for each in problems)


@st.composite
def small_problems(draw):
    rows, cols = draw(st.integers(1, 4)), draw(st.integers(1, 5))
    entries = st.integers(-3, 3).map(float) | st.floats(-4, 4, allow_subnormal=False, width=32)
    A, y = (
        draw(arrays(float, (rows, cols), elements=entries)),
        draw(arrays(float, rows, elements=entries)),
    )
    weights = st.sampled_from([0.0, 0.5, 1.0, 3.0])
    options = {"weights": arrays(float, cols, elements=weights)}
    options |= {"positive": st.just(True), "intercept": st.just(True)}
    if (loss := draw(st.sampled_from(["squared", "sqrt"]))) == "squared":
        options["l2"] = st.sampled_from([1e-9, 0.5])
        options["sample_weight"] = arrays(float, rows, elements=weights).filter(np.any)
    alpha = draw(st.sampled_from([0, 1e-20, 0.1, 0.5, 1, 2]))
    return Problem(loss, A, y, alpha, **draw(st.fixed_dictionaries({}, optional=options)))


@settings(max_examples=200)
@given(small_problems())
def test_any_small_problem_is_solved_and_verified(problem):
    low, high = problem.optimum()
    found, report = ld.solve(problem.model), ld.verify(problem.model)
    assert found.verdict == report.verdict == "verified"
    assert max(found.lower, report.lower) <= high
    assert low <= min(found.upper, report.upper)
    allowance = problem.allowance(found.x, found.intercept)
    assert problem.primal(found.x, found.intercept)[0] - high <= high / 10**10 + allowance


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize(
    ("A_unit", "y_unit"), [(1e200, 1), (1e-200, 1), (1, 1e150), (1, 1e-140), (1e-160, 1e-120)]
)
def test_units_near_the_ends_of_float64(loss, A_unit, y_unit):
    instance = ld.instances.draw("gaussian", 1, loss, 6, 9)
    alpha = instance.alpha * A_unit * (1 if loss == "sqrt" else y_unit)
    problem = Problem(loss, instance.A * A_unit, instance.y * y_unit, alpha)
    low, high = problem.optimum()
    for found in (ld.solve(problem.model), ld.verify(problem.model)):
        assert found.verdict == "verified"
        assert found.lower <= high
        assert low <= found.upper <= found.lower * (1 + 2e-8)


def test_an_optimum_past_float64_is_refused():
    with pytest.raises(ld.InputError, match="range of float64"):
        ld.solve(ld.lasso([[1.0], [0.0]], [1.0, 1e200], 1.0))


def test_fractions_are_bounded_as_given_and_not_as_rounded():
    tiny = Fraction(1, 10**30)
    problem = Problem("squared", [[1], [1]], [1 + tiny, 1 - tiny], 0)
    found = ld.solve(problem.model)
    assert found.lower <= tiny**2 <= found.upper


def test_a_negative_coefficient_gives_no_upper_bound_under_positive():
    model = ld.lasso([[1.0]], [-3.0], 1.0, positive=True)
    assert ld.bounds(model, [-2.0]).upper == math.inf


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize(
    "family", ["gaussian", "correlated", "duplicate", "ties", "alpha-breakpoint"]
)
def test_screening_never_drops_a_column_that_some_solution_uses(family, loss):
    dropped = 0
    for seed in range(6):
        model = drawn(family, loss, seed, keywords=seed > 3).model
        best, support = ld.solve(model), set(ld.prove(model).support)
        for error in (0, 1e-12, 1e-4, 0.3):
            found = ld.screen(model, best.x * (1 + error), best.p * (1 + error), best.intercept)
            assert not support & set(found.zero)
            assert np.linalg.norm(best.p - found.centre) <= found.radius + 1e-12
            dropped += len(found.zero)
    assert dropped


def test_screening_from_the_solution_keeps_the_support_alone():
    model = ld.instances.draw("gaussian", 0, rows=30, cols=200).model()
    x = ld.solve(model).x
    assert list(ld.screen(model, x).kept) == list(np.flatnonzero(x))
