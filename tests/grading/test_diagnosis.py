"""Each cause, from an answer that another solver computed."""

import re
import warnings

import numpy as np
import pandas as pd
import planting
import pytest
from sklearn import linear_model as lm

import lassodual as ld

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(1)
N, ALPHA = 40, 4.0
A = (RNG.standard_normal((N, 8)) + RNG.standard_normal((N, 1)) + 0.5) * RNG.uniform(0.5, 4, 8)
Y = A @ [3, -2, 1.5, 0, 0, 1, 0, -1] + 5 + RNG.standard_normal(N)
S, D = RNG.uniform(0.5, 4, N), A.std(axis=0)
MODEL, WITH_INTERCEPT = ld.lasso(A, Y, ALPHA), ld.lasso(A, Y, ALPHA, intercept=True)


def peer(alpha=ALPHA, A=A, intercept=False, tol=1e-13, max_iter=10**5):
    lasso = lm.Lasso(alpha / N, fit_intercept=intercept, tol=tol, max_iter=max_iter)
    with warnings.catch_warnings(action="ignore"):
        return lasso.fit(A, Y).coef_


X = peer()
P = Y - A @ X


@pytest.mark.parametrize(
    ("model", "x", "causes", "words"),
    [
        (MODEL, X, (), ""),
        (MODEL, peer(N * ALPHA), ("alpha-times-n",), "n = 40 times α"),
        (MODEL, peer(N * ALPHA, tol=1e-4), ("alpha-times-n",), "n = 40 times α"),
        (MODEL, peer(2 * ALPHA), ("alpha-times-2",), "2 times α"),
        (MODEL, peer(ALPHA / 2), ("other-alpha",), "half of α"),
        (MODEL, peer(3.3 * ALPHA), ("other-alpha",), "α = 13.2,"),
        (MODEL, peer(A=A / D) / D, ("standardised",), "standard deviation"),
        (MODEL, peer(A=A / D), ("standardised",), "left in those units"),
        (MODEL, peer(intercept=True), ("intercept-fitted",), "with an intercept"),
        (WITH_INTERCEPT, X, ("intercept-missing",), "without"),
        (
            MODEL.with_alpha(0.5),
            peer(N * 0.5, A / D, intercept=True) / D,
            ("alpha-times-n", "standardised", "intercept-fitted"),
            "glmnet",
        ),
        (MODEL, peer(max_iter=4), ("stopped-early",), "which is a guess"),
        (MODEL, peer(A=A * (np.arange(8) != 2)), ("missing-column",), "at zero: column 2"),
        (MODEL, 0 * X, ("all-zero",), "all zeros"),
        (
            ld.lasso(np.eye(2), [3, 4], 1, weights=[0, 1]),
            [3, 0],
            ("all-zero",),
            "from 4 times α",
        ),
        (MODEL, -X, ("opposite-sign",), "sign"),
        (ld.lasso(A, Y, ALPHA, l2=9), X, ("keyword-ignored",), "`l2`"),
        (ld.lasso(A, Y, ALPHA, sample_weight=S), X, ("keyword-ignored",), "`sample_weight`"),
        (ld.lasso(A, Y, ALPHA, positive=True), X, ("infeasible", "keyword-ignored"), "negative"),
        (ld.sqrt_lasso(A, Y, ALPHA), X, ("other-loss",), "squared loss"),
        (ld.lasso([[3.0]], [1], 0), np.float32([1 / 3]), ("float32",), "float32"),
        (ld.lasso([[3.0]], [1], 0), np.float32([1 / 3]).tolist(), ("float32",), "float32"),
        (ld.lasso(np.eye(2), [4, 4], 1), [7, 3], ("unexplained",), "so few nonzeros"),
    ],
)
def test_causes(model, x, causes, words):
    result = ld.check(model, x)
    assert (result.verdict, result.causes) == ("fail" if causes else "pass", causes)
    assert words in result.diagnosis


def test_the_factor_and_the_columns_name():
    assert ld.check(MODEL, peer(3.3 * ALPHA)).findings[0].factor == pytest.approx(3.3)
    named = ld.lasso(pd.DataFrame(A, columns=list("abcdefgh")), Y, ALPHA)
    assert "column 'c'" in ld.check(named, peer(A=A * (np.arange(8) != 2))).diagnosis


@pytest.mark.parametrize("seed", [7, 11, 15, 19, 39])
def test_a_factor_of_n_shows_through_an_unfinished_fit(seed):
    drawn = ld.instances.draw("correlated", seed, rows=60, cols=200)
    X, y, alpha = drawn.A + 0.3, drawn.y + 1, drawn.alpha / 60
    result = ld.check(ld.lasso(X, y, alpha), lm.Lasso(alpha, fit_intercept=False).fit(X, y).coef_)
    assert result.causes == ("alpha-times-n", "near-miss")
    rtol = float(re.search(r"rtol=(\S+)\. ", result.diagnosis)[1])
    x = lm.Lasso(alpha, fit_intercept=False).fit(X, y).coef_
    assert ld.check(ld.lasso(X, y, 60 * alpha), x, rtol).verdict == "pass"
    assert ld.check(ld.lasso(X, y, 60 * alpha), x, rtol / 1.2).verdict == "fail"


def test_intercepts():
    x = peer(intercept=True)
    b = np.mean(Y - A @ x)
    assert ld.check(WITH_INTERCEPT, x).intercept == pytest.approx(b)
    assert ld.check(WITH_INTERCEPT, x, intercept=b).verdict == "pass"
    assert ld.check(WITH_INTERCEPT, x, intercept=0).causes == ("intercept-missing",)
    assert ld.check(WITH_INTERCEPT, x, intercept=Y.mean()).causes == ("wrong-intercept",)
    assert ld.check(WITH_INTERCEPT, x, intercept=np.nan).causes == ("not-finite",)
    assert ld.check(MODEL, x, intercept=b).causes == ("intercept-fitted",)


@pytest.mark.parametrize(
    ("p", "causes", "words"),
    [
        (P, (), ""),
        (-P, ("dual-sign",), "opposite sign"),
        (1.001 * P, ("dual-infeasible",), "infeasible"),
        (P / N, ("dual-suboptimal",), "0.025 times"),
        (np.nan * P, ("dual-infeasible",), "not finite"),
    ],
)
def test_dual_points(p, causes, words):
    result = ld.check(MODEL, X, p=p)
    assert (result.verdict, result.causes) == ("pass", causes)
    assert words in result.diagnosis


def test_reported_gaps():
    x = peer(max_iter=4)
    excess = MODEL.value(x) - MODEL.value(X)
    assert "gap-too-small" not in ld.check(MODEL, x, gap=1.01 * excess).causes
    assert "gap-too-small" in ld.check(MODEL, x, gap=0.99 * excess).causes
    assert "divided by n" in ld.check(MODEL, x, gap=2 * excess / N).diagnosis
    assert ld.check(MODEL, X, gap=-1e-5).causes == ("gap-too-small",)
    assert ld.check(MODEL, X, gap=-1e-15).causes == ()


def test_coincidences_are_not_named():
    lone = ld.check(ld.lasso([[1]], [3], 1), [1.5])
    assert (lone.causes, lone.findings[0].factor) == (("other-alpha",), pytest.approx(1.5))
    assert "by chance" in lone.diagnosis
    tiny = ld.lasso([[2, 1], [1, 3], [0, 1]], [5e-8, 4e-8, 1e-8], 1.5e-8)
    assert ld.check(tiny, [2.13317748e-8, 0.66672343e-8]).causes == ("other-alpha",)


@pytest.mark.parametrize("rows", [8, N])
def test_least_squares_is_named_as_no_penalty(rows):
    x = np.linalg.lstsq(A[:rows], Y[:rows])[0]
    assert ld.check(ld.lasso(A[:rows], Y[:rows], ALPHA), x).diagnosis == "x is optimal at α = 0."


@pytest.mark.parametrize("seed", [901, 902])
def test_a_nearly_exact_fit_is_not_taken_for_the_other_loss(seed):
    model = ld.instances.draw("wide", seed, "sqrt").model()
    assert ld.check(model, 1.001 * ld.solve(model).x).cause == "stopped-early"


def test_groups_get_a_diagnosis():
    F = ld.functions
    model = ld.Model(F.Shift(F.SquaredNorm(), [3, 4, 1]), np.eye(3), F.GroupNorm([2, 1]))
    assert ld.check(model, [1.8, 2.4, 0]).diagnosis.startswith("x is optimal at α = 2,")


def test_a_model_that_is_no_regression_says_what_was_tried():
    F = ld.functions
    model = ld.Model(F.Shift(F.SquaredNorm(), [3, 4, 1]), np.eye(3), F.Scale(1, F.LInf()))
    assert ld.check(model, [2, 2, 1]).diagnosis == "x is optimal at α = 3."
    assert "only another α was tried" in ld.check(model, [2.5, 3.1, 0.8]).diagnosis


def test_the_best_intercept_is_not_blamed():
    model = ld.lasso([[2], [5], [7]], [2, 5, 7], 0, intercept=True)
    result = ld.check(model, [0.3], intercept=0.7 * 14 / 3)
    assert result.causes == ("unexplained",)
    assert "column 0 has 0.3 where the solution has 1." in result.diagnosis


@pytest.mark.parametrize("given", [True, False])
@pytest.mark.parametrize("height", [1.0, 3.0])
def test_a_penalised_intercept(height, given):
    ones = np.column_stack([A, np.full(N, height)])
    *x, b = lm.Lasso(ALPHA / N, fit_intercept=False, tol=1e-13, max_iter=10**5).fit(ones, Y).coef_
    if given or height == 1:
        result = ld.check(WITH_INTERCEPT, x, intercept=b * height if given else None)
        assert result.causes == ("intercept-penalised",)


def test_elastic_nets_of_other_conventions():
    def fitted(columns, ratio):
        """A fit with ALPHA for the ℓ1 norm, and `ratio` times that for the ridge term."""
        net = lm.ElasticNet(ALPHA * (1 + ratio) / N, l1_ratio=1 / (1 + ratio), tol=1e-13)
        return net.set_params(max_iter=10**5).fit(columns, Y).coef_

    model = ld.lasso(A, Y, ALPHA, l2=3 * ALPHA, intercept=True)
    assert "glmnet divides" in ld.check(model, fitted(A, 3 / Y.std())).diagnosis
    assert ld.check(model, fitted(A / D, 3) / D).causes == ("standardised",)
    glmnet = ld.conventions.model("glmnet", A, Y, 4 * ALPHA / N, l1_ratio=0.25, intercept=True)
    assert ld.check(glmnet, fitted(A, 3)).causes == ("other-ridge", "keyword-ignored")


@pytest.mark.parametrize("name", planting.MODELS)
def test_planted_causes(name):
    rng = np.random.default_rng(list(name.encode()))
    faults = planting.PAIRS[rng.integers(len(planting.PAIRS))]
    assert planting.outcome(name, faults, 0)[0] == "found", faults


@pytest.mark.parametrize("name", ["squared l1", "logistic group", "squared multitask"])
def test_interpolation_is_found_and_is_not_invented(name):
    assert planting.outcome(name, ("path interpolated",), 0)[0] == "found"
    assert [planting.outcome(name, (), seed)[0] for seed in (1, 2)] == ["guessed"] * 2


def test_an_intercept_that_its_penalty_holds_at_zero():
    y = Y - Y.mean() + 0.9 * ALPHA / N
    model = ld.lasso(A - A.mean(axis=0), y, ALPHA, intercept=True)
    causes = ld.check(model, ld.solve(model).x, intercept=0).causes
    assert causes == ("intercept-missing", "intercept-penalised")


def test_an_optimum_of_zero_gives_the_excess_itself():
    model = ld.lasso([[2], [5], [7]], [2, 5, 7], 0, intercept=True)
    assert "at least 3.1 above the optimum" in ld.check(model, [0.3]).diagnosis


@pytest.mark.parametrize(
    ("name", "fault", "seed"),
    [
        ("quantile l1", "alpha n", 101),  # The conditions at kinks point to no path.
        ("quantile l1", "scale n", 106),
        ("logistic l1", "intercept penalised", 108),  # A fitted ridge term ranks first.
        ("multinomial l1", "alpha n", 101),  # The solution uses a column that neither end does.
        ("squared l1", "alpha n", 9051),  # It lies far along the model's own path.
        ("logistic l1", "scale n-1", 9051),  # Only its excess points to the path.
        ("multinomial l1", "ridge none", 9052),  # The intercept is a mean too.
    ],
)
def test_interpolation_beside_another_cause(name, fault, seed):
    assert planting.outcome(name, (fault, "path interpolated"), seed)[0] == "found"


def test_a_sign_of_convergence_stops_the_guess():
    mean = (peer(ALPHA / 4) + peer(20 * ALPHA)) / 2
    noisy = mean * (1 + 0.003 * (-1) ** np.arange(8))
    result = ld.check(MODEL.with_alpha(10 * ALPHA), noisy)
    assert result.causes == ("unexplained",)
    assert "nearer to a mean of two solutions" in result.diagnosis

    def quantile(columns):
        return ld.regression(columns, Y, 3, ld.losses.Quantile(0.3))

    units = np.linspace(0.1, 1, 8)
    result = ld.check(quantile(A), ld.solve(quantile(A * units)).x * units)
    assert result.causes == ("unexplained",)
    assert "rows exactly" in result.diagnosis


@pytest.mark.parametrize("factor", [2, 1 / 2, N / 2, N])
def test_a_logistic_answer_gets_no_sentence_about_squares(factor):
    model = ld.regression(A, np.median(Y) < Y, 0.05, "logistic")
    result = ld.check(model, ld.solve(model.with_alpha(0.05 * factor)).x)
    assert result.findings[0].factor == pytest.approx(factor)
    assert not re.search("½|sklearn|scikit", result.diagnosis)


@pytest.mark.parametrize("loss", ["sqrt", ld.losses.Quantile(0.3)], ids=str)
def test_a_first_gradient_step_is_not_taken_for_a_heavy_ridge_term(loss):
    model = ld.regression(A, Y, 1.0, loss)
    v = A.T @ model.regression.dual_point(np.zeros(N))
    x = 1e-6 * np.sign(v) * np.maximum(np.abs(v) - 1, 0)
    assert ld.check(ld.regression(A, Y, 1.0, loss, l2=1e6), x).verdict == "pass"
    assert ld.check(model, x).causes == ("unexplained",)
    assert ld.identify(A, Y, x, 0, loss=loss).verdict == "inconclusive"
    converged = ld.solve(ld.regression(A, Y, 1.0, loss, l2=30)).x
    assert ld.check(model, converged).causes == ("other-ridge",)


def test_a_vertex_is_evidence_only_far_from_the_solution():
    model = ld.regression(A, Y, 3, ld.losses.Quantile(0.3))
    solutions = (ld.solve(model.with_alpha(alpha)).x for alpha in np.arange(3, 9, 0.1))
    near = ld.check(model, next(x for x in solutions if ld.check(model, x).verdict == "fail"))
    assert near.causes == ("unexplained",)
    assert "by chance" in near.diagnosis
    # This one's range of α holds √n times α.
    assert ld.check(model, ld.solve(model.with_alpha(21)).x).causes == ("unexplained",)
    far = ld.check(model.with_alpha(0.01), ld.solve(model).x)
    assert far.causes == ("other-alpha",)
    assert "range of α" in far.diagnosis


def test_a_lone_nonzero_among_several_columns_is_no_evidence():
    result = ld.check(ld.lasso(np.eye(3), [5, 1.2, 1.1], 1), [3.7, 0, 0])
    assert result.cause in planting.GUESSES
    assert "α = 1.3, which is 1.3 times α. A lone nonzero" in result.diagnosis


def test_a_lagging_intercept_is_not_taken_for_a_penalised_one():
    assert planting.outcome("squared group", (), 54328)[0] == "guessed"


def test_an_intercept_is_not_blamed_for_the_last_part_of_a_miss():
    ours, step = ld.solve(WITH_INTERCEPT), 1e-3 * np.eye(8)[0]
    rtol = 1.1 * ld.check(WITH_INTERCEPT, ours.x + step).passing_rtol
    result = ld.check(WITH_INTERCEPT, ours.x + step, rtol, intercept=ours.intercept + 1e-3)
    assert result.cause in planting.GUESSES


@pytest.mark.parametrize(
    ("name", "seed", "place"),
    [("huber l1", 100, 1), ("squared multitask", 102, 2), ("logistic l1", 3, 2)],
)
def test_few_numbers_are_not_fitted_by_as_many(name, seed, place):
    model, x, b = [*planting.barely_begun(name, seed)][place]
    result = ld.check(model, x, intercept=b)
    assert result.verdict == "fail"
    assert set(result.causes) <= planting.GUESSES
