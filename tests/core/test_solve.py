"""The float solver at sizes where it must finish without higher precision."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from sklearn.linear_model import LassoLars

import lassodual as ld


def data(rows, cols, rho=0.5, order="C", seed=0):
    rng = np.random.default_rng(seed)
    A = np.sqrt(rho) * rng.normal(size=(rows, 1)) + np.sqrt(1 - rho) * rng.normal(size=(rows, cols))
    return np.asarray(A, order=order), A[:, :9] @ rng.normal(size=9) + rng.normal(size=rows)


def sparse_data(rows, cols):
    rng = np.random.default_rng(0)
    A = scipy.sparse.random_array((rows, cols), density=8 / rows, rng=rng, format="csc")
    return A, rng.normal(size=rows) + 1


def keywords_named(name, rows, cols):
    rng = np.random.default_rng(1)
    choices = {
        "weights": np.r_[0, rng.uniform(0.5, 2, cols - 1)],
        "l2": 0.7,
        "positive": True,
        "intercept": True,
        "sample_weight": np.r_[0, rng.uniform(0.5, 2, rows - 1)],
    }
    return {key: value for key, value in choices.items() if name in (key, "all")}


def assert_optimal(
    A, y, alpha, found, weights=1, l2=0, positive=False, intercept=False, sample_weight=1
):
    """The KKT conditions, from the data alone."""
    p = sample_weight * (y - A @ found.x - found.intercept)
    v, limits, on = p @ A - l2 * found.x, alpha * weights * np.ones(A.shape[1]), found.x != 0
    assert ((v if positive else abs(v)) <= limits + 1e-8 * alpha).all()
    assert v[on] == pytest.approx((limits * np.sign(found.x))[on], abs=1e-8 * alpha)
    assert not intercept or abs(p.sum()) <= 1e-10 * abs(p).sum()
    assert not positive or found.x.min() >= 0
    assert found.p == pytest.approx(p, abs=1e-7 * abs(p).max())
    assert (found.verdict, found.method) == ("verified", "floats")


@pytest.mark.parametrize(
    "name", ["", "weights", "l2", "positive", "intercept", "sample_weight", "all"]
)
@pytest.mark.parametrize(
    "inputs",
    [
        data(150, 900),
        data(220, 700, rho=0, order="F"),
        data(1200, 150),
        data(1200, 150, rho=0, order="F"),
        sparse_data(400, 2000),
    ],
    ids=["wide", "wide and independent", "tall", "tall and independent", "sparse"],
)
def test_every_keyword_on_every_layout(inputs, name):
    keywords = keywords_named(name, *inputs[0].shape)
    model = ld.lasso(*inputs, 0, **keywords)
    alpha = 0.03 * ld.alpha_max(model)
    assert_optimal(*inputs, alpha, ld.solve(model.with_alpha(alpha)), **keywords)


def test_the_zeros_are_those_of_least_angle_regression():
    A, y = data(60, 400)
    peer = LassoLars(3 / 60, fit_intercept=False).fit(A, y).coef_
    x = ld.solve(ld.lasso(A, y, 3)).x
    assert list(np.flatnonzero(x)) == list(np.flatnonzero(abs(peer) > 1e-12))
    assert x == pytest.approx(peer, abs=1e-9)


def test_a_support_as_large_as_the_rows():
    A, y = data(200, 800)
    found = ld.solve(ld.lasso(A, y, 0.01))
    assert np.count_nonzero(found.x) == 200
    assert_optimal(A, y, 0.01, found)


def test_a_ridge_term_with_a_support_far_past_the_rows():
    A, y = data(40, 3000)
    found = ld.solve(ld.lasso(A, y, 0.01, l2=50))
    assert np.count_nonzero(found.x) > 1000
    assert_optimal(A, y, 0.01, found, l2=50)


def test_tall_columns_that_single_precision_cannot_tell_apart():
    A, y = data(1500, 100)
    A[:, 50:] = A[:, :50] + 1e-4 * A[:, 50:]
    assert_optimal(A, y, 0.5, ld.solve(ld.lasso(A, y, 0.5)))


def test_a_small_coefficient_beside_a_huge_one_is_not_taken_for_rounding():
    assert list(ld.solve(ld.lasso(np.eye(2), [1e15, 3], 1)).x) == [1e15 - 1, 2]


@pytest.mark.parametrize(
    "inputs", [data(150, 700, rho=0), sparse_data(200, 1500), sparse_data(40, 5000)]
)
def test_the_square_root_loss_interpolates_at_basis_pursuit(inputs):
    from scipy.optimize import linprog

    A, y = inputs
    split = scipy.sparse.hstack([scipy.sparse.csc_array(A), -scipy.sparse.csc_array(A)])
    pursuit = linprog(np.ones(split.shape[1]), A_eq=split, b_eq=y).fun
    found = ld.solve(ld.sqrt_lasso(A, y, 0.01))
    assert (found.verdict, found.method) == ("verified", "floats")
    assert found.value == pytest.approx(0.01 * pursuit, rel=1e-7)
    assert A @ found.x == pytest.approx(y, abs=1e-9)


@pytest.mark.parametrize("build", [ld.lasso, ld.sqrt_lasso])
def test_permuting_flipping_and_rescaling_carry_over(build):
    (A, y), rng = data(30, 70), np.random.default_rng(5)
    rows, cols, signs = rng.permutation(30), rng.permutation(70), rng.choice([-1, 1], 70)
    x = ld.solve(build(A, y, 1.5)).x
    alpha = 1.5 * 3e5 * (7e-9 if build is ld.lasso else 1)
    changed = ld.solve(build(3e5 * A[rows][:, cols] * signs, 7e-9 * y[rows], alpha)).x
    assert changed * 3e5 / 7e-9 == pytest.approx(x[cols] * signs, abs=1e-9)
    assert list(changed != 0) == list(x[cols] != 0)


@pytest.mark.parametrize("inputs", [data(80, 300), data(1200, 60), sparse_data(300, 900)])
def test_a_grid_in_any_order(inputs):
    model = ld.lasso(*inputs, 1)
    alphas = ld.alpha_max(model) * np.array([0.1, 2, 0.01, 0.5, 0.1])
    for alpha, found in zip(alphas, ld.solve_grid(model, alphas), strict=True):
        assert_optimal(*inputs, alpha, found)


def peak_memory(call):
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_a_sparse_matrix_stays_sparse_with_an_intercept():
    A, y = sparse_data(3000, 20000)
    model = ld.lasso(A, y, 1, intercept=True)
    alpha = 0.3 * ld.alpha_max(model)
    assert peak_memory(lambda: ld.solve(model.with_alpha(alpha))) < 8 * 3000 * 20000 / 50


def test_verify_takes_at_most_three_times_the_matrix():
    A, y = data(200, 8000, rho=0)
    alpha = 0.3 * abs(y @ A).max()
    assert peak_memory(lambda: ld.verify(ld.lasso(A, y, alpha))) < 3 * A.nbytes


def text_data(rows, cols):
    """Counts of words whose frequencies follow Zipf's law, so that many rare ones are twins."""
    rng, frequencies = np.random.default_rng(0), 1 / np.arange(1, cols + 1)
    words = rng.choice(cols, 30 * rows, p=frequencies / frequencies.sum())
    entries = np.ones(len(words)), (np.arange(len(words)) // 30, words)
    A = scipy.sparse.csc_array(entries, shape=(rows, cols))
    return scipy.sparse.csc_array(A / np.sqrt((A * A).sum(axis=1))[:, None]), rng.normal(size=rows)


@pytest.mark.parametrize(("draw", "share"), [(sparse_data, 1e-3), (text_data, 1e-4)])
def test_a_sparse_support_near_the_rows_needs_no_gram_matrix(draw, share):
    A, y = draw(1000, 2600)
    alpha, found = share * abs(y @ A).max(), []
    ld.solve(ld.lasso(A, y, 100 * alpha))
    assert peak_memory(lambda: found.append(ld.solve(ld.lasso(A, y, alpha)))) < 8 * 1000**2 / 2
    assert np.count_nonzero(found[0].x) > 950
    assert_optimal(A, y, alpha, found[0])


def test_a_long_run_keeps_its_momentum_between_pieces(monkeypatch):
    from lassodual.solvers.quadratic import sweeps

    A, y = sparse_data(400, 1000)
    alpha, run, made = 1e-3 * abs(y @ A).max(), sweeps._run, []
    monkeypatch.setattr(sweeps, "_run", lambda *a: made.append(run(*a)) or made[-1])
    totals = []
    for piece in (1e12, 1e6):
        monkeypatch.setattr(sweeps, "PIECE", piece)
        assert_optimal(A, y, alpha, ld.solve(ld.lasso(A, y, alpha)))
        totals.append(sum(each[1] for each in made) - sum(totals))
    assert len(made) > 20
    assert totals[1] < 1.5 * totals[0], totals


@pytest.mark.parametrize("draw", [data, sparse_data])
def test_work_that_is_cut_into_pieces_gives_the_same_answer(draw, monkeypatch):
    """Ctrl-C is heard between the pieces."""
    from lassodual.solvers.quadratic import newton, sweeps

    A, y = draw(150, 500)
    module, name = (newton, "turns") if draw is data else (sweeps, "_run")
    alpha, piece, calls = 0.03 * abs(y @ A).max(), getattr(module, name), []
    monkeypatch.setattr(module, name, lambda *a: calls.append(1) or piece(*a))
    ld.solve(ld.lasso(A, y, alpha))
    whole = len(calls)
    monkeypatch.setattr(sweeps, "PIECE", 1e4)
    monkeypatch.setattr(newton, "PIECE", 1e4)
    assert_optimal(A, y, alpha, ld.solve(ld.lasso(A, y, alpha)))
    assert len(calls) > 1.5 * whole


@pytest.mark.parametrize("name", ["", "l2", "positive", "intercept", "sample_weight", "all"])
@pytest.mark.parametrize(
    "inputs", [data(30, 900), data(1200, 60), data(3100, 100)], ids=["wide", "tall", "large"]
)
def test_a_fine_grid_with_every_keyword(inputs, name):
    keywords = keywords_named(name, *inputs[0].shape)
    if "weights" in keywords:
        keywords["weights"][0] = 3
    model = ld.lasso(*inputs, 1, **keywords)
    alphas = ld.alpha_max(model) * np.geomspace(1.1, 1e-3, 40)
    for alpha, found in zip(alphas, ld.solve_grid(model, alphas), strict=True):
        assert_optimal(*inputs, alpha, found, **keywords)


def test_products_taken_together_serve_only_their_own_vectors():
    A, y = data(100, 20)
    design, x, other = ld.lasso(A, y, 1).design, np.zeros(20), y.copy()
    x[[3, 7]], other[-1] = (1, 2), 5
    design.apply_all(np.array([7, 5, 3]), np.array([[2.0, 0, 1], [1, 1, 1]]))
    design.correlate_all(y[None])
    for each in (x, np.roll(x, 1), -x):
        assert design.apply(each, np.flatnonzero(each)) == pytest.approx(A @ each)
    for p in (y, other):
        assert design.correlate_near(p, 1.0, 1.0)[0] == pytest.approx(p @ A)


@pytest.mark.parametrize("name", ["", "intercept", "all"])
def test_a_strong_ridge_term_on_nearly_independent_columns(name):
    A, y = data(150, 900, rho=0)
    A, keywords = A + 3 * bool(name), keywords_named(name, *A.shape) | {"l2": 30}
    assert_optimal(A, y, 5, ld.solve(ld.lasso(A, y, 5, **keywords)), **keywords)


@pytest.mark.parametrize("order", "CF")
def test_single_precision_entries_are_measured_in_double(order):
    A, y = data(21, 300)
    A = np.asarray(A, np.float32, order)
    design = ld.lasso(A, y, 1).design
    assert (design.values == A).all()
    assert design.squares == pytest.approx(np.square(A, dtype=float).sum(axis=0), rel=1e-14)


@pytest.mark.parametrize("kind", [float, "Float64", {2: bool}, object])
def test_a_model_does_not_share_a_frame(kind):
    import pandas as pd

    frame = pd.DataFrame(np.eye(3)).astype(kind)
    model = ld.lasso(frame, [1, 2, 3], 1)
    frame.iloc[0, 0] = 7.0
    assert (np.eye(3) == model.A).all()


def sets_used(monkeypatch):
    from lassodual.solvers.quadratic.active_set import Solver

    used, descend = [], Solver._descend
    monkeypatch.setattr(
        Solver, "_descend", lambda self, a: used.append(type(self.set).__name__) or descend(self, a)
    )
    return used


@pytest.mark.parametrize(
    ("rows", "cols", "share", "successor"),
    [(1200, 160, 1e-3, "TallSet"), (200, 600, 1e-3, "GramSet")],
)
def test_sweeps_that_crawl_hand_over_to_a_gram_matrix(rows, cols, share, successor, monkeypatch):
    """The tall columns are correlated where the first look does not see it."""
    (A, y), used = data(rows, cols, rho=0), sets_used(monkeypatch)
    if rows > cols:
        A[:, 2:40] = A[:, 2:40] / 5 + A[:, 2:3]
    alpha = share * abs(y @ A).max()
    assert_optimal(A, y, alpha, ld.solve(ld.lasso(A, y, alpha)))
    assert used == ["DenseSet", successor]


def test_sweeps_leave_true_zeros_at_ties(monkeypatch):
    """`y` is built so that `x` is the solution, and thirty columns at zero are at their limits."""
    (A, _), used = data(600, 200, rho=0), sets_used(monkeypatch)
    x, signs = np.zeros(200), np.resize([1.0, -1.0], 200)
    x[:30] = signs[:30]
    p = np.linalg.lstsq(A.T, 50 * signs * (np.arange(200) < 60))[0]
    found = ld.solve(ld.lasso(A, A @ x + p, 50))
    assert used == ["DenseSet"]
    assert list(found.x != 0) == list(x != 0)
    assert found.x == pytest.approx(x, abs=1e-9)


def test_the_first_product_of_a_long_matrix_serves_no_proof():
    """The pass that copies `A` sums in one stage, which the bound on rounding does not cover."""
    A, y = data(9000, 9)
    design = ld.lasso(A, y, 1).design
    assert design.estimate(y) is design.estimate(y) is not design.correlate(y)
    for p in (y, y[::-1]):
        assert design.estimate(p) == pytest.approx(p @ A)
        assert design.correlate(p) == pytest.approx(p @ A)


def test_an_infinite_weight_is_named_where_only_a_lasso_serves():
    with pytest.raises(ld.InputError, match="finite weights"):
        ld.exact(ld.lasso([[2, 1], [1, 3]], [5, 4], 1, weights=[np.inf, 1]))
