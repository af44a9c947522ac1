"""The solvers for losses with kinks, and the refinement of any point."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import lassodual as ld
from lassodual import losses
from lassodual.arithmetic.precision import current_bits
from lassodual.certify.bounds import dual_bound, objective
from lassodual.solvers import precise, simplex
from lassodual.solvers.choice import choose
from lassodual.solvers.multipliers.solver import origin


def data(rows, cols, seed=0):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((rows, cols))
    return A, A[:, :3] @ [2.0, -1.0, 1.5] + rng.standard_t(3, rows)


def linear_program(A, y, alpha, tau, weights=1, sample_weight=1, positive=False, intercept=False):
    """The textbook's program in x₊, x₋, b, r₊ and r₋, solved by HiGHS."""
    rows, cols = A.shape
    w, s = alpha * weights * np.ones(cols), sample_weight * np.ones(rows)
    bounds = [(0, None)] * cols + [(0, 0 if positive else None)] * cols
    bounds += [(None, None) if intercept else (0, 0)] + [(0, None)] * 2 * rows
    matrix = np.c_[A, -A, np.ones(rows), np.eye(rows), -np.eye(rows)]
    found = linprog(np.r_[w, w, 0, tau * s, (1 - tau) * s], A_eq=matrix, b_eq=y, bounds=bounds)
    return found.fun, found.x[:cols] - found.x[cols : 2 * cols]


@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(
    ("shape", "alpha", "keywords"),
    [
        ((40, 150), 2.0, {}),
        ((40, 150), 0.1, {"intercept": True, "positive": True}),
        ((150, 20), 0.0, {"intercept": True}),
        ((60, 30), 3.0, {"weights": np.arange(30) % 3, "sample_weight": np.arange(60) % 4}),
    ],
)
def test_the_simplex_method_finds_the_vertex_that_highs_does(shape, alpha, keywords, kind):
    A, y = data(*shape)
    value, x = linear_program(A, y, alpha, 0.3, **keywords)
    found = ld.solve(ld.regression(kind(A), y, alpha, losses.Quantile(0.3), **keywords))
    assert (found.verdict, found.method) == ("verified", "floats")
    assert found.value == pytest.approx(value, rel=1e-10)
    assert ((found.x != 0) == (x != 0)).all()


def test_a_large_support_is_handed_to_the_method_of_multipliers(monkeypatch):
    monkeypatch.setattr(simplex, "LARGEST", 5)
    A, y = data(40, 150)
    found = ld.solve(ld.regression(A, y, 2.0, "quantile"))
    assert (found.verdict, found.method) == ("verified", "floats")
    assert ((found.x != 0) == (linear_program(A, y, 2.0, 0.5)[1] != 0)).all()


def test_ties_neither_stall_the_simplex_method_nor_leave_crumbs():
    rng = np.random.default_rng(1)
    A = rng.integers(0, 2, (200, 60)) * 1.0
    y = A[:, :3] @ [3.0, -2.0, 1.0] + 5 * (rng.random(200) < 0.1)
    x, _, p = choose(ld.regression(A, y, 1.0, "quantile").regression).solve(1.0)
    assert x == pytest.approx([3, -2, 1] + [0] * 57, rel=1e-12, abs=0)
    assert y @ p == pytest.approx(linear_program(A, y, 1.0, 0.5)[0], rel=1e-12)


@pytest.mark.parametrize("loss", ["quantile", "sqrt"])
@pytest.mark.parametrize(
    ("penalty", "keywords"),
    [
        ("l1", {"l2": 0.5, "intercept": True}),
        ("l1", {"sample_weight": np.arange(25) % 3}),
        ("multitask", {"intercept": True}),
        (ld.penalties.Group([4] * 20), {"positive": True}),
        (ld.penalties.Slope(np.linspace(2, 1, 80)), {}),
    ],
)
def test_a_grid_down_to_interpolation_needs_only_floats(loss, penalty, keywords):
    A, y = data(25, 80)
    y = np.c_[y, y[::-1]] if penalty == "multitask" else y
    model = ld.regression(A, y, 1.0, loss, penalty, **keywords)
    for found in ld.solve_grid(model, ld.alpha_max(model) * np.array([0.7, 0.01])):
        assert (found.verdict, found.method) == ("verified", "floats")
        assert 0 < np.count_nonzero(found.x) < found.x.size


@pytest.mark.parametrize("loss", ["quantile", "sqrt"])
def test_a_perfect_fit_has_the_true_support(loss):
    A, _ = data(40, 20)
    y = A[:, [1, 7]] @ [0.3, -1.7]
    found = ld.solve(ld.regression(A, y, 0.01, loss, ld.penalties.Group([4] * 5)))
    assert found.verdict == "verified"
    assert np.flatnonzero(found.x).tolist() == [1, 7]


@pytest.mark.parametrize("loss", losses.BY_NAME)
def test_refining_zero_reaches_what_floats_cannot_prove(loss):
    """The dual point of so small a penalty needs more digits than a float has."""
    rng = np.random.default_rng(0)
    A = np.vander(np.linspace(0, 1, 30), 6)
    y = losses.named(loss).draw(rng, rng.standard_normal(30))
    model, bits = ld.regression(A, y, 1e-17, loss), current_bits()
    *_, point = precise.refine(model.regression, origin(model.regression))
    upper = objective(model, point.x, point.intercept, 256).high
    assert upper - dual_bound(model, point.p, 256).lower < 1e-12 * upper
    exact = np.frompyfunc(lambda ball: Fraction(str(ball.fmpq())), 1, 1)(point.p)
    assert np.abs(np.frompyfunc(Fraction, 1, 1)(A).T @ exact).max() / 1e-17 == pytest.approx(1)
    assert current_bits() == bits


def test_nothing_is_refined_past_the_size_limits():
    A = sparse.eye_array(4000, format="csc")
    regression = ld.regression(A, np.ones(4000), 0.1, "huber").regression
    assert not list(precise.refine(regression, origin(regression)._replace(x=np.ones(4000))))
