"""Each step of the bounds is true in exact arithmetic, and false without its margin."""

import math
from fractions import Fraction

import numpy as np
import pytest
from weak_duality import Problem, rational
from without import without

import lassodual as ld
from lassodual import functions as F
from lassodual.arithmetic.interval import Interval
from lassodual.arithmetic.intervals import Intervals
from lassodual.certify import (
    bounds,
    dual_point,
    equalities,
    least_squares,
    products,
    recession,
    rounding,
    screening,
)
from lassodual.data.design import Design
from lassodual.data.loading import design


def draws(count=12):
    return map(np.random.default_rng, range(count))


def within(true, middle, radius):
    return bool(np.all(abs(true - rational(middle)) <= rational(radius + 0 * middle)))


def solved(G, c):
    """Gauss–Jordan elimination, in fractions."""
    rows = np.column_stack([G, c])
    for k in range(len(c)):
        rows[k] = rows[k] / rows[k, k]
        for i in set(range(len(c))) - {k}:
            rows[i] = rows[i] - rows[i, k] * rows[k]
    return rows[:, -1]


def projection(B, p, freedom):
    B, weights = rational(B), rational(freedom) ** 2
    return rational(p) - weights * (B @ solved((B.T * weights) @ B, rational(p) @ B))


def nearly_parallel(rng, spread):
    return rng.standard_normal((9, 1)) + spread * rng.standard_normal((9, 3))


def fits_hold():
    for rng in draws():
        A, x = nearly_parallel(rng, 1e-9), np.array([1.1, -2.3, 1.2])
        for sharp in (False, True):
            found = products.fit_in_floats(design(A), x, 0.0, sharp)
            assert within(rational(A) @ rational(x), found.middle, found.reach)


def correlations_hold():
    for rng in draws():
        A, p = rng.standard_normal((9, 3)), rng.standard_normal(9)
        for move in (0 * p, 1e-9 * A[:, 0]):
            v, errors = products.correlations(design(A), p, np.linalg.norm(move) * (1 + 1e-15))
            assert within((rational(p) + rational(move)) @ rational(A), v, errors)


def test_a_tall_problem_is_proved_in_floats():
    rng = np.random.default_rng(0)
    A, p = rng.integers(-9, 9, (30_000, 3)) * 1.0, rng.standard_normal(30_000)
    v, errors = products.correlations(design(A, p), p, 0.0)
    assert within(rational(p) @ A.astype(int), v, errors)
    found = ld.solve(ld.regression(A, p > A[:, 0] / 9, 0, "logistic", intercept=True))
    assert (found.verdict, found.method) == ("verified", "floats")


def carried_correlations_hold():
    rng = np.random.default_rng(0)
    A, p = rng.standard_normal((20, 20_000)), rng.standard_normal(20)
    matrix, q = design(A, p), p + 0.02 * rng.standard_normal(20)
    v, computed = matrix.correlate_near(q, 15.0, np.ones(20_000))
    assert (np.abs(q @ A) <= np.abs(v) + 1e-12).all()
    assert 0 < computed.sum() < 1000


def lengths_hold():
    for rng in draws():
        for v in (rng.standard_normal(50), 1e-170 * rng.standard_normal(50)):
            assert Fraction(rounding.length(v)) ** 2 >= rational(v) @ rational(v)


def projections_hold():
    for rng in draws():
        for spread in (1.0, 1e-5, 1e-10):
            B, freedom = nearly_parallel(rng, spread), 2.0 ** rng.integers(-3, 1, 9)
            try:
                found = equalities.in_floats(B, rng.standard_normal(9), np.zeros(3), freedom)
            except equalities.NotMet:
                assert spread < 1e-9
                continue
            step = projection(B, found.point, freedom) - rational(found.point)
            assert within(step, np.zeros(9), found.radii)
            assert step @ step <= Fraction(found.distance) ** 2


def a_residual_that_rounds_to_zero_is_not_zero():
    p = np.array([1.0, 2.0**-60, -1.0, 0.0])
    found = equalities.in_floats(np.ones((4, 1)), p, np.zeros(1), np.ones(4))
    assert found.distance >= abs(rational(found.point).sum()) / 2 > 0


def dependent_columns_have_no_inverse():
    for rng in draws():
        B = rng.integers(-(2**40), 2**40, (9, 2)) @ np.array([[1.0, 0, 3], [0, 1, 7]])
        assert rounding.gram_inverse(B) is None


def dependent_equalities_with_other_sides_are_not_dropped():
    with pytest.raises(equalities.NotMet):
        equalities.in_floats(np.ones((3, 2)), np.ones(3), np.array([0.0, 1.0]), np.ones(3))


def dual_points_hold():
    """The enclosure of `p` holds a point that meets the equalities, and that of `v` its `Aᵀp`."""
    for rng in draws():
        A, y = np.c_[nearly_parallel(rng, 1e-5), rng.standard_normal(9)], rng.standard_normal(9)
        g = F.Separable([F.Zero(), F.Huber(99)], [3, 1])
        model = ld.Model(F.Shift(F.Huber(9), y), A, g, intercept=True)
        found = dual_point.Proposal(model, None, Intervals()).feasible(y, clip=True)
        exact = projection(np.c_[A[:, :3], np.ones(9)], found.middle, np.ones(9))
        assert within(exact, found.p.middle, found.p.reach)
        assert within(exact @ rational(A), found.v.middle, found.v.reach)


def balanced_points_hold():
    for rng in draws():
        model = ld.regression(rng.standard_normal((9, 2)), np.arange(9) % 3, 1, "multinomial")
        proposal = dual_point.Proposal(model, model.regression, Intervals())
        found = proposal.feasible(-rng.random((9, 3)) / 2, clip=True)
        others = rational(found.middle * (1 - model.y))
        exact = others - model.y.astype(int) * others.sum(axis=1, keepdims=True)
        assert within(exact.ravel(order="F"), found.p.middle, found.p.reach)


def a_column_at_its_limit_stays():
    """`α·w` rounds up here, to just above the true limit and to the correlation itself."""
    regression = ld.lasso([[1.0]], [1.0], 0.1, weights=[3.0], positive=True).regression
    assert Fraction(0.1) * 3 < 0.1 * 3
    assert dual_point.reaching(regression, np.array([0.3 * (1 - 1e-15)]), np.zeros(1)).size
    assert dual_point.reaching(regression, np.array([0.0]), np.array([1.0])).size
    assert dual_point.reaching(regression, np.array([-np.inf]), np.zeros(1)).size


def only_feasible_points_count():
    model = ld.Model(F.Shift(F.Huber(1.0), [5.0, 5.0]), np.eye(2), F.Ball(F.L2(), 0.0))
    assert bounds.value(Intervals(), model.f.conjugate(), Interval(np.array([2.0, 0.0]))) is None
    assert bounds.objective(model, np.array([1e-300, 0.0])).high == math.inf


def written_out_bounds_hold():
    for rng in draws(8):
        A, y = nearly_parallel(rng, 1e-3), rng.standard_normal(9)
        for loss, keywords in (("squared", {}), ("sqrt", {}), ("squared", {"intercept": True})):
            problem = Problem(loss, A + 1e6 * len(keywords), y, rng.choice([1e-5, 9]), **keywords)
            best, lasso = ld.solve(problem.model), problem.model.lasso
            low, high = least_squares.objective(lasso, best.x, best.intercept)
            value = problem.primal(best.x, best.intercept)
            assert low <= value[1]
            assert value[0] <= high
            for p in (best.p, 3 * best.p):
                lower, p, offset = least_squares.feasible_point(lasso, p)
                q = rational(p) - (rational(p).mean() if keywords else 0)
                assert problem.feasible(q)
                assert lower <= problem.dual(q)
                assert (q - rational(p)) @ (q - rational(p)) <= Fraction(offset) ** 2


def cancelling_terms_hold():
    """`⟨y, p⟩` and a sum of penalties that floats get wrong in the direction that matters."""
    for rng in draws():
        y, p = 1e9 * rng.standard_normal(9), rng.standard_normal(9)
        p += y * (99 - y @ p) / (y @ y)
        problem = Problem("squared", np.zeros((9, 1)), y, 1)
        assert least_squares.feasible_point(problem.model.lasso, p)[0] <= problem.dual(rational(p))
    problem = Problem("squared", np.zeros((1, 2)), [0.0], 1)
    x = np.array([1.0, 2.0**-60])
    assert least_squares.objective(problem.model.lasso, x)[1] >= problem.primal(x)[0]


def a_point_just_off_the_intercepts_equality_is_moved():
    lasso = ld.lasso(np.zeros((400, 1)), np.resize([1, -1], 400), 1, intercept=True).lasso
    _, p, offset = least_squares.feasible_point(
        lasso, lasso.y.value + np.r_[1.5e-12, np.zeros(399)]
    )
    assert offset >= abs(rational(p).sum()) / 20 > 7e-14


def a_value_that_underflows_is_not_zero():
    lasso = ld.lasso([[1.0]], [0.0], 1e-40).lasso
    low, high = least_squares.objective(lasso, np.array([1e-300]))
    assert low <= Fraction(1e-40) * Fraction(1e-300) <= high


def regions_hold():
    for rng in draws(4):
        A, signal = rng.standard_normal((12, 8)), rng.standard_normal(12)
        for loss in ("squared", "sqrt", "poisson", "quantile"):
            y = 30 * ld.losses.named(loss).draw(rng, signal)
            model = ld.regression(A, y, 1, loss, sample_weight=np.full(12, 9.0))
            model = model.with_alpha(0.5 * ld.alpha_max(model))
            best = ld.solve(model)
            for share in (0.0, 0.9, 0.999):
                found = ld.screen(
                    model, best.x * (share if loss == "quantile" else 1), best.p * share
                )
                assert np.linalg.norm(found.centre - best.p) <= found.radius
                assert not best.x[found.zero].any()


def no_false_direction():
    matrix, level = np.array([[1.0, 0.0], [-1e-30, 1.0], [0.0, -1.0]]), np.zeros(3, bool)
    margins, direction = recession.Margins(matrix, level, ~level), np.array([1.0, 0.0])
    assert not recession.recedes(margins, direction, np.array([True, False, False]))
    assert not recession.recedes(margins, direction, np.array([False, False, False]))


MARGINS = [
    (cancelling_terms_hold, least_squares.feasible_point, "gamma(len(y)) * size", "0"),
    (cancelling_terms_hold, least_squares.objective, " * (1 + slack)", ""),
    (
        a_point_just_off_the_intercepts_equality_is_moved,
        least_squares.feasible_point,
        "radius = abs(total)",
        "radius = 0",
    ),
    (fits_hold, products.fit_in_floats, "rounding * (design.norms", "0 * (design.norms"),
    (fits_hold, products.fit_in_floats, "rounding * term_sizes", "0 * term_sizes"),
    (correlations_hold, rounding.correlation_error, "rounding * length(p)", "0"),
    (correlations_hold, rounding.correlation_error, "(1 + rounding) * radius", "0"),
    (carried_correlations_hold, Design.correlate_near, "self.norms * distance", "0"),
    (lengths_hold, rounding.length, " * (1 + gamma(len(v)))", ""),
    (lengths_hold, rounding.length, " + NORM_PAD", ""),
    (dependent_columns_have_no_inverse, rounding.gram_inverse, "<= 0.49", "<= math.inf"),
    (projections_hold, rounding.gram_inverse, "2 * size)", "1.0)"),
    (a_residual_that_rounds_to_zero_is_not_zero, equalities.in_floats, " + rounding + TINY", ""),
    (projections_hold, equalities.in_floats, "row_lengths * multipliers", "0"),
    (
        dependent_equalities_with_other_sides_are_not_dropped,
        equalities._homogeneous,
        "targets.any()",
        "False",
    ),
    (dual_points_hold, dual_point.Proposal._projected, "0.0 if radii is None else radii", "0.0"),
    (dual_points_hold, dual_point.Proposal._projected, "distance += moved", "pass"),
    (balanced_points_hold, dual_point.Proposal._balanced, "sums.radius", "0.0"),
    (a_column_at_its_limit_stays, dual_point.reaching, " * (1 - SCREENING_ROOM)", ""),
    (a_column_at_its_limit_stays, dual_point.reaching, "errors + (", "0 + ("),
    (a_column_at_its_limit_stays, dual_point.reaching, "v > -np.inf", "v >= -np.inf"),
    (only_feasible_points_count, bounds.value, "all(map(ops.holds, conditions))", "True"),
    (
        written_out_bounds_hold,
        least_squares.objective,
        "error = fit_error",
        "error = 0 * fit_error",
    ),
    (written_out_bounds_hold, least_squares._reach, "bound = corr", "bound = 0 * corr"),
    (
        written_out_bounds_hold,
        least_squares.feasible_point,
        "(1 - LAST_STEPS) / (size + radius)",
        "9",
    ),
    (
        a_value_that_underflows_is_not_zero,
        least_squares.objective,
        "* (1 - slack) - UNDERFLOW",
        "+ UNDERFLOW",
    ),
    (regions_hold, screening.screened, "math.sqrt(2 * curvature)", "math.sqrt(2)"),
    (regions_hold, screening.screened, "float(roots.max()) * width", "width"),
    (regions_hold, screening._between_slopes, "gap / sure", "0"),
    (no_false_direction, recession.recedes, "np.flatnonzero(~strict)", ":0"),
    (no_false_direction, recession.recedes, "not (strict & found.counted).any()", "False"),
]
PROBES = list(dict.fromkeys(probe for probe, *_ in MARGINS))


@pytest.mark.parametrize("probe", PROBES)
def test_it_holds(probe):
    probe()


@pytest.mark.parametrize(("probe", "function", "margin", "instead"), MARGINS)
def test_it_fails_without_its_margin(monkeypatch, probe, function, margin, instead):
    without(monkeypatch, function, margin, instead)
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        probe()
