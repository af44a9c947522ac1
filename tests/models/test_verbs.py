"""The verbs around `solve`, on every loss: the largest α, grids, screening, and no optimum."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse

import lassodual as ld
from lassodual.errors import NoSolution

rng = np.random.default_rng(8)
A = rng.standard_normal((30, 12))
SIGNAL = A[:, :2] @ [1.0, -1.0] + 0.3 * rng.standard_normal(30)


def built(loss, penalty="l1", matrix=A, alpha=1, **keywords):
    y = ld.losses.named(loss).draw(np.random.default_rng(0), SIGNAL)
    tasks = y.max() + 1 if loss == "multinomial" else 1
    if penalty == "group":
        penalty = ld.penalties.Group([3] * 4)
    elif penalty == "slope":
        penalty = ld.penalties.Slope(np.linspace(2, 1, 12 * tasks))
    return ld.regression(matrix, y, alpha, loss, penalty, **keywords)


@pytest.mark.parametrize("penalty", ["l1", "group", "slope"])
@pytest.mark.parametrize("loss", ld.losses.BY_NAME)
def test_a_grid_starts_at_the_largest_alpha_and_screens_safely(loss, penalty):
    model = built(loss, penalty, intercept=True)
    alphas = ld.alpha_max(model) * np.array([0.98, 1.000001, 0.6])
    below, above, middle = ld.solve_grid(model, alphas)
    assert {each.verdict for each in (below, above, middle)} == {"verified"}
    assert below.x.any()
    assert not above.x.any()
    for error in (0.1, 0):
        found = ld.screen(middle.model, middle.x * (1 + error), middle.p)
        assert not middle.x[found.zero].any()
    assert found.upper - found.lower <= 1e-7 * found.upper
    assert found.zero.size or loss == "quantile"


@pytest.mark.parametrize("loss", ld.losses.BY_NAME)
def test_a_solution_proves_itself_from_x_alone(loss):
    model = built(loss, intercept=True, sample_weight=np.arange(30) % 3)
    model = model.with_alpha(0.3 * ld.alpha_max(model))
    found = ld.bounds(model, ld.solve(model).x)
    assert found.upper - found.lower <= 1e-6 * found.upper


def test_the_largest_alpha_under_ties_and_large_means():
    tied = ld.regression([[1], [2], [-1], [3], [0]], [0, 0, 0, 1, -1], 1, "quantile")
    assert ld.alpha_max(tied) == 0
    tied = ld.regression([[1], [4], [1]], [0, 1, 0], 1, "quantile")
    assert ld.alpha_max(tied) == pytest.approx(1)
    shifted = ld.lasso(np.arange(4)[:, None] + 2**60, [0, 1, 2, 3], 1, intercept=True)
    assert ld.alpha_max(shifted) == pytest.approx(5)


def test_a_better_x_gives_no_far_worse_bound_at_alpha_zero():
    model = ld.lasso(A, SIGNAL, 0)
    best = ld.solve(model)
    for error in 10.0 ** np.arange(-8, 0):
        assert ld.bounds(model, best.x + error).lower == pytest.approx(best.value, 1e-9)


def test_units_past_the_square_of_the_largest_float():
    matrix, y = np.array([[2.0, 1], [1, 3], [0, 1]]), np.array([5.0, 4, 1])
    found = ld.solve(ld.sqrt_lasso(1e200 * matrix, 1e150 * y, 5e199))
    assert found.verdict == "verified"
    assert found.value == pytest.approx(1e150 * ld.solve(ld.sqrt_lasso(matrix, y, 0.5)).value)


RARE = (np.arange(30) < 2)[:, None]
LABELS = np.r_[1, 1, np.arange(28) % 2]


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csc_array])
@pytest.mark.parametrize(
    ("loss", "matrix", "y", "keywords"),
    [
        ("logistic", A[:, :2], A[:, 0] > A[:, 1], {}),
        ("logistic", np.c_[A[:, :2], RARE], LABELS, {"intercept": True}),
        ("logistic", np.c_[RARE, A], LABELS, {"alpha": 1, "weights": np.r_[0, np.ones(12)]}),
        ("logistic", A, np.ones(30), {"alpha": 1, "intercept": True}),
        ("poisson", np.c_[A[:, :2], RARE], np.r_[0, 0, 1 + np.arange(28) % 3], {}),
        ("multinomial", np.c_[A[:, :1], RARE], np.r_[2, 2, np.arange(28) % 3], {"positive": True}),
    ],
)
def test_no_optimum_comes_with_its_direction(wrap, loss, matrix, y, keywords):
    model = ld.regression(wrap(matrix), y, **({"alpha": 0, "loss": loss} | keywords))
    with pytest.raises(NoSolution, match=r"separable.*direction") as caught:
        ld.solve(model)
    x, b = caught.value.direction, caught.value.intercept
    values = [model.value(t * x, t * b) for t in (0, 1, 3, 9)]
    assert (np.diff(values) < 0).all()


def test_classes_that_only_a_sign_or_a_sliver_keeps_apart_have_an_optimum():
    downward = ld.regression(-A[:, :1], A[:, 0] > 0, 0, "logistic", positive=True)
    sliver = ld.regression([[1.0], [-1], [-1e-9]], [1, 0, 1], 0, "logistic")
    assert ld.solve(downward).verdict == ld.solve(sliver).verdict == "verified"


def test_shares_with_an_intercept_get_the_ordinary_fit():
    shares = [[0.8, 0.2], [0.6, 0.4], [0.5, 0.5], [0.8, 0.2]]
    model = ld.lasso(shares, [2, 8, 3, 9], 0, intercept=True)
    with pytest.warns(RuntimeWarning, match="held at zero: 1"):
        found = ld.solve(model)
    assert (found.verdict, found.held, found.x[1]) == ("verified", (1,), 0)
    assert (found.value, found.restricted_lower) == pytest.approx((487 / 27,) * 2, 1e-9)
    assert Fraction(found.lower) <= ld.exact(model).value
    assert found.upper - found.lower <= found.allowance


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("loss", ld.losses.BY_NAME)
def test_every_loss_holds_the_fewest_dependent_columns(loss, positive):
    shares = np.random.default_rng(1).dirichlet(np.ones(3), 30)
    matrix = np.c_[shares, np.eye(2)[np.arange(30) % 2]]
    model = built(loss, matrix=matrix, alpha=0, intercept=True, positive=positive)
    with pytest.warns(RuntimeWarning, match="dependent up to rounding"):
        found = ld.solve(model)
    ordinary = ld.solve(built(loss, matrix=matrix[:, 1:4], alpha=0, intercept=True))
    assert (found.verdict, len(found.held)) == ("verified", 1)
    assert found.value == pytest.approx(ordinary.value, 1e-7)
    assert np.abs(found.x).max() < 1e3


def test_columns_that_span_every_row_leave_only_the_zero_dual_point():
    wide = np.random.default_rng(0).standard_normal((150, 900))
    found = ld.bounds(ld.regression(wide, wide[:, 0] + 1, 0, "huber"), np.zeros(900))
    assert found.lower == 0
    assert not found.p.any()


@pytest.mark.parametrize("seed", range(8))
def test_a_free_constant_column_beside_the_intercept_does_not_run_off(seed):
    rng = np.random.default_rng(seed)
    keywords = {"weights": np.r_[0, np.ones(12)], "sample_weight": rng.uniform(0.3, 7, 30)}
    matrix, tasks = np.c_[np.ones(30), A], rng.standard_normal((30, 3))
    model = ld.regression(
        matrix, tasks, 0.1, penalty="multitask", intercept=True, positive=True, **keywords
    )
    found = ld.solve(model)
    assert (found.verdict, found.method) == ("verified", "floats")
