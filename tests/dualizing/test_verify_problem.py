"""`verify` of CVXPY problems, against Clarabel on the problem as written and exact optima."""

import math
import re
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from flint import arb
from problem_corpus import PROBLEMS, WITHOUT_OPTIMUM, knob, least, most, var

import lassodual as ld
from lassodual.arithmetic.precision import working_precision

pytestmark = pytest.mark.filterwarnings("ignore:.*(canon|backend|inaccurate|approximated).*")
# Two of its equalities are combinations of the others, but only to rounding.
UNPROVED = {"cvxpy_lp_5": "consistent"}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_corpus_is_verified(name):
    problem = PROBLEMS[name]()
    result = ld.verify(problem)
    assert all(each.value is None for each in problem.variables())
    assert result.verdict == (WITHOUT_OPTIMUM | UNPROVED).get(name, "verified")
    optimum = pytest.approx(problem.solve(cp.CLARABEL), rel=1e-6, abs=1e-6)
    assert result.primal_value == optimum
    assert result.dual_value == optimum
    if result.verdict == "verified":
        assert result.upper - result.lower <= 1.001e-8 * abs(result.upper)
        assert result.lower <= result.primal_value <= result.upper


def exact_optima(x, X):
    """Problems with their optima in closed form, for the floats that they hold."""
    a, b, c, third = arb(0.1), arb(0.7), arb(1.3), arb(1) / 3
    Q, d = np.array([[1.3, 0.7], [0.7, 1.3]]), np.array([0.1, 0.7])
    S = X + X.T
    return {
        "products": (least(0.1 * (0.7 * x[0]), 1.3 * (x[0] / 3) >= 0.1), a * b * a * 3 / c),
        "cancelling": (least(x[0] + 1e16 * x[0] - 1e16 * x[0], x[0] == 0.1), a),
        "constants": (least(x[0], x[0] >= cp.Constant(0.1) ** 2 + 0.7), a * a + b),
        "roots": (
            least(
                x[0] * cp.norm(d) + cp.entr(0.7) + cp.max(d), cp.sqrt(knob("k", 1.3)) * x[0] == 1
            ),
            ((a * a + b * b) / c).sqrt() - b * b.log() + b,
        ),
        "logs": (
            most(x[0], x[0] / cp.log(1.3) + cp.maximum(d, 0.5) <= cp.exp(0.1) + cp.cumsum(d)[0]),
            c.log() * (a.exp() + a - b),
        ),
        "least norm": (least(cp.norm(x), d @ x == 1), 1 / (a * a + b * b).sqrt()),
        "form": (least(cp.quad_form(x, Q), cp.sum(x) == 1), (b + c) / 2),
        "concave form": (most(cp.quad_form(x, -Q), cp.sum(x) == 1), -(b + c) / 2),
        "entropy": (most(cp.sum(cp.entr(x)), cp.sum(x) == 0.1), -a * (a / 2).log()),
        "log_sum_exp": (least(cp.log_sum_exp(x), cp.sum(x) == 0.7), b / 2 + arb(2).log()),
        "log_det": (most(cp.log_det(S) - cp.trace(Q @ S)), -(c * c - b * b).log() - 2),
        "eigenvalue": (least(x[0], x[0] * np.eye(2) >> Q), b + c),
        # CVXPY rounds these exponents to fractions, which moves the optimum by about 1e-6.
        "power": (least(x[0] ** math.pi, x[0] >= 9), 9 ** arb(math.pi)),
        "pnorm": (least(cp.pnorm(x, math.e), x >= 1), 2 ** (1 / arb(math.e))),
        "mean": (most(cp.geo_mean(x, [1, math.pi]), x <= [9, 1]), 9 ** (1 / (1 + arb(math.pi)))),
        "cube root": (most(cp.power(x[0], Fraction(1, 3)), x[0] <= 0.1), a**third),
        "large units": (least(cp.sum_squares(x - 1e40), x <= 0), 2 * arb(1e40) ** 2),
        "small units": (most(cp.sum(cp.log(x)), cp.sum(x) == 2e-30), 2 * (arb(2e-30) / 2).log()),
        "an optimum of zero": (least(cp.norm1(x - d), 3 * cp.sum(x) >= 0.1), arb(0)),
        "no inner point": (least(cp.norm(x - 1), x >= 0, cp.sum(x) <= 0), arb(2).sqrt()),
        "infinite bounds": (most(x[0], x <= [0.1, np.inf], -np.inf <= x), a),
    }


@pytest.mark.parametrize("name", exact_optima(var("x", 2), var("X", 2, 2)))
def test_the_bounds_hold_the_exact_optimum(name):
    with working_precision(300):
        problem, optimum = exact_optima(var("x", 2), var("X", 2, 2))[name]
        result = ld.verify(problem)
        assert result.verdict == "verified"
        assert result.lower <= optimum <= result.upper


def test_a_long_product_is_read_through_new_unknowns(monkeypatch):
    monkeypatch.setattr("lassodual.verbs.verify.problem_affine.LONGEST_PRODUCT", 0)
    A, x = np.random.default_rng(0).normal(size=(30, 30)), var("x", 30)
    problem = least(cp.norm1(x), cp.norm_inf(A.T @ (A @ x - 1)) <= 2)
    assert ld.verify(problem).upper == pytest.approx(problem.solve(cp.CLARABEL))


@pytest.mark.parametrize("name", ["markowitz", "standard_sdp", "socp", "cvxpy_expcone_socp_1"])
def test_x_and_p_are_the_variables_and_the_multipliers(name):
    problem = PROBLEMS[name]()
    result = ld.verify(problem)
    problem.solve(cp.CLARABEL)
    duals = [each for constraint in problem.constraints for each in constraint.dual_variables]
    for found, parts in ((result.x, problem.variables()), (result.p, duals)):
        expected = np.concatenate([np.ravel(each.value, order="F") for each in parts])
        assert found == pytest.approx(expected, abs=1e-3)


def test_infeasibility_comes_with_its_multipliers():
    A, b, x = np.array([[1.0, 2], [-3, 1], [1, -4]]), np.array([1.0, -4, -1]), var("x", 2)
    result = ld.verify(most(x[0], A @ x <= b))
    p = result.witness.points["p"]
    assert (result.verdict, result.lower, result.upper) == ("infeasible", -np.inf, -np.inf)
    assert [*(p @ A), p @ b, min(p.min(), 0)] == pytest.approx([0, 0, -1, 0], abs=1e-7)
    assert ld.verify(least(0, cp.norm(x) <= 1, cp.log(x[0]) >= 1)).verdict == "infeasible"
    assert ld.verify(least(0, (X := var("X", 2, 2)) >> 0, cp.trace(X) == -1)).lower == np.inf


def test_unboundedness_comes_with_its_direction():
    x = var("x", 2)
    result = ld.verify(most(x[0] - cp.square(x[1] - 3), x[0] >= x[1]))
    assert (result.verdict, result.lower) == ("unbounded", np.inf)
    along, across = result.witness.points["direction"]
    assert along > 0 == across
    # There is a direction, but no point to start from.
    result = ld.verify(least(x[0], x[1] >= 1, x[0] <= 7, x[1] <= 0))
    assert result.verdict == "infeasible"
    assert str(result.witness).endswith("largest for: 1 <= x[1]; x[1] <= 0.")


def hard_problems(x, X):
    """Problems that Clarabel gets wrong or nearly so, with their true optima."""
    gap = cp.bmat([[0, x[0], 0], [x[0], x[1], 0], [0, 0, x[0] + 1]])
    return {
        "a duality gap": (least(x[0], gap >> 0), 0),
        "no multiplier": (least(x[0], cp.square(x[0]) <= 0), 0),
        "touching discs": (least(x[1], cp.norm(x - [1, 0]) <= 1, cp.norm(x - [-1, 0]) <= 1), 0),
        "not attained": (least(cp.exp(x[0])), 0),
        "weakly infeasible": (least(0, X >> 0, X[0, 0] == 0, X[0, 1] == 1, X == X.T), np.inf),
        "barely infeasible": (least(x[0], x[0] >= 1, x[0] <= 1 - 2**-53), np.inf),
        "slowly unbounded": (least(-cp.log(x[0])), -np.inf),
        "barely unbounded": (least(x[0] - (1 + 2**-52) * x[1], x[0] >= x[1], x >= 0), -np.inf),
        "far away": (least(x[0], 1e-12 * x[0] >= 1), 1 / Fraction(1e-12)),
    }


@pytest.mark.parametrize("name", hard_problems(var("x", 2), var("X", 2, 2)))
def test_nothing_false_is_said_of_a_hard_problem(name):
    problem, optimum = hard_problems(var("x", 2), var("X", 2, 2))[name]
    result = ld.verify(problem)
    assert result.lower <= optimum <= result.upper
    if result.verdict == "verified":
        assert [result.lower, result.upper] == pytest.approx([optimum] * 2, rel=1e-8, abs=1e-14)


def test_equalities_that_agree_only_to_rounding_are_named():
    P, a, b = var("P", 2, 2, nonneg=True), [0.1, 0.9], [0.3, 0.7]
    assert sum(map(Fraction, a)) != sum(map(Fraction, b))
    rows, cols = cp.sum(P, axis=1) == a, cp.sum(P, axis=0)
    result = ld.verify(least(cp.trace(P), rows, cols == b))
    assert (result.verdict, result.upper) == ("consistent", np.inf)
    assert "sum(P, axis=0)" in result.note
    low, high = re.search(r"entry, (.*) ≤ optimum ≤ (.*) is proved", result.note).groups()
    assert [float(low), float(high)] == pytest.approx([0.6, 0.6], rel=1e-8)
    assert ld.verify(least(cp.trace(P), rows, cols[0] == b[0])).verdict == "verified"


def test_values_that_differ_for_want_of_a_slater_point_are_not_said_to_agree():
    x, centre = var("x", 2), np.array([1, 0])
    result = ld.verify(least(x[1], *(cp.sum_squares(x - c) <= 1 for c in (centre, -centre))))
    assert result.verdict == "inconclusive" or abs(result.dual_value) < 1e-5


def portfolios(w):
    returns = np.random.default_rng(1).normal(size=(4, 7)) / 10
    gain, risk = returns.mean(axis=0) @ w, cp.quad_form(w, np.cov(returns.T))
    return {
        "long": most(gain - 5 * risk, cp.sum(w) == 1, w >= 0),
        "levered": most(gain - 5 * risk, cp.sum(w) == 1, cp.norm1(w) <= 2),
        "limited": most(gain, cp.sum(w) == 1, w >= 0, risk <= 1e-3),
    }


@pytest.mark.parametrize("name", portfolios(var("w", 7)))
def test_a_covariance_of_few_samples_is_verified(name):
    problem = portfolios(var("w", 7))[name]
    result = ld.verify(problem)
    assert result.verdict == "verified"
    assert result.lower == pytest.approx(problem.solve(cp.CLARABEL), rel=1e-6)


@pytest.mark.parametrize(("low", "high"), [(0, 1e6), (-1e6, 1)])
def test_a_negative_eigenvalue_of_rounding_size_is_paid_for(low, high):
    x, tiny = var("x", 2), 2.0**-60
    form = cp.quad_form(x, cp.psd_wrap(np.diag([1, -tiny])))
    result = ld.verify(least(form + 1, x[0] == 0, x[1] >= low, x[1] <= high))
    assert -np.inf < result.lower <= 1 - tiny * 1e12 <= result.upper


def test_a_doubtful_form_inside_a_curved_atom_proves_nothing():
    x = var("x", 2)
    form = cp.quad_form(x, cp.psd_wrap(np.array([[1, 1], [1, 1 - 2.0**-53]])))
    assert ld.verify(least(cp.square(form), x >= 1, x <= 2)).lower == -np.inf


def rounded_problems(x, s):
    root = np.array([[0.1, 0.3]])
    return {
        "huber of a constant": least(cp.norm(x - cp.huber(2)) + 1),
        "Perspective": least(cp.perspective(cp.sum_squares(x), s) + s, x >= 1),
        "quad_form": least(cp.quad_form(x, root.T @ root - 1e-17 * np.eye(2)), x >= 1),
        "PowConeND": most(s, cp.PowConeND(x, s, np.array([0.1, 0.9])), x <= 2),
    }


@pytest.mark.parametrize("cause", rounded_problems(var("x", 2), var("s", nonneg=True)))
def test_what_cannot_be_read_exactly_is_not_proved(cause):
    problem = rounded_problems(var("x", 2), var("s", nonneg=True))[cause]
    result = ld.verify(problem)
    assert (result.verdict, result.lower, result.upper) == ("consistent", -np.inf, np.inf)
    assert cause in result.note
    assert result.primal_value == pytest.approx(problem.solve(cp.CLARABEL), abs=1e-6)


def test_a_fit_to_noiseless_data_has_both_bounds():
    A, x = np.random.default_rng(1).normal(size=(8, 4)), var("x", 4)
    for loss in (cp.sum_squares, cp.norm, cp.norm1):
        result = ld.verify(least(loss(A @ x - A @ np.ones(4))))
        assert -1e-9 < result.lower < 1e-14
        assert 0 < result.upper < 1e-9
