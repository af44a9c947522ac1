"""`identify`, on other solvers' answers. The calls that it prints are run."""

import json

import glmnet_fits
import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.preprocessing import StandardScaler

import lassodual as ld

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::celer")

RNG = np.random.default_rng(4)
N = 60
A = (RNG.standard_normal((N, 8)) + 0.4) * RNG.uniform(0.5, 2, 8)
Z = A @ [1, -1, 0.5, 0, 0, 0.7, 0.3, -0.6] + 0.5
D, Y = A.std(axis=0), 3 * Z + RNG.standard_normal(N)
TASKS = np.column_stack([Y, Z - A[:, 3] + RNG.standard_normal(N)])
TWO = (Z + RNG.logistic(size=N) > 0).astype(int)
THREE = np.digitize(Z + RNG.logistic(size=N), [-0.5, 1.5])
COUNTS = RNG.poisson(np.exp(Z / 2))
TIGHT = {"tol": 1e-12, "max_iter": 10**5}
FITS = [
    (lm.Lasso(0.2, **TIGHT), Y, "squared", 0.2 * N, 0),
    (lm.Lasso(0.2, fit_intercept=False, positive=True, **TIGHT), Y, "squared", 0.2 * N, 0),
    (lm.ElasticNet(0.2, l1_ratio=0.25, **TIGHT), Y, "squared", 0.05 * N, 0.15 * N),
    (lm.Ridge(7), Y, "squared", 0, 7),
    (lm.LinearRegression(), Y, "squared", 0, 0),
    (lm.MultiTaskLasso(0.2, **TIGHT), TASKS, "squared", 0.2 * N, 0),
    (lm.LogisticRegression(C=0.5, l1_ratio=0.5, solver="saga", **TIGHT), TWO, "logistic", 1, 1),
    (lm.LogisticRegression(C=0.5, **TIGHT), THREE, "multinomial", 0, 2),
    (lm.PoissonRegressor(alpha=0.2, **TIGHT), COUNTS, "poisson", 0, 0.2 * N),
]


@pytest.mark.parametrize(("estimator", "y", "loss", "alpha", "l2"), FITS)
def test_it_finds_the_problem_and_the_call(estimator, y, loss, alpha, l2):
    fitted = estimator.fit(A, y)
    for intercept in (fitted.intercept_, None):
        found = ld.identify(A, y, fitted.coef_, intercept)
        assert (found.verdict, found.loss, found.standardised) == ("pass", loss, False)
        assert (found.alpha, found.l2) == pytest.approx((alpha, l2), rel=1e-4)
        assert found.model.intercept == fitted.fit_intercept
    again = eval(found.calls["sklearn"], vars(lm) | {"np": np}).set_params(**TIGHT).fit(A, y)
    assert again.coef_ == pytest.approx(fitted.coef_, abs=1e-4)
    assert json.loads(found.to_json())["calls"] == found.calls


def test_the_other_libraries_calls():
    import celer
    import statsmodels.api as sm

    fitted = lm.ElasticNet(0.2, l1_ratio=0.25, **TIGHT).fit(A, Y)
    calls = ld.identify(A, Y, fitted.coef_).calls
    theirs = eval(calls["celer"], vars(celer)).set_params(tol=1e-12).fit(A, Y).coef_
    assert theirs == pytest.approx(fitted.coef_, abs=1e-5)
    x = ld.solve(ld.regression(A, TWO, 1.5, "logistic", intercept=True)).x
    call = ld.identify(A, TWO, x).calls["statsmodels"]
    assert eval(call, vars(sm) | {"np": np, "A": A, "y": TWO}).params[1:] == pytest.approx(
        x, abs=1e-3
    )


@pytest.mark.parametrize("ratio", [1, 0.4])
def test_standardised_columns(ratio):
    fitted = lm.ElasticNet(0.2, l1_ratio=ratio, **TIGHT).fit(StandardScaler().fit_transform(A), Y)
    for x, intercept in ((fitted.coef_, fitted.intercept_), (fitted.coef_ / D, None)):
        found = ld.identify(A, Y, x, intercept)
        assert (found.verdict, found.standardised) == ("pass", True)
        assert (found.alpha, found.l2) == pytest.approx((12 * ratio, 12 * (1 - ratio)))
    assert ld.solve(found.model).x == pytest.approx(x, abs=1e-8)
    assert "standardize = TRUE" in found.calls["glmnet"]


def test_a_penalised_intercept():
    fitted = lm.LogisticRegression(l1_ratio=1, solver="liblinear", **TIGHT).fit(A, TWO)
    found = ld.identify(A, TWO, fitted.coef_, fitted.intercept_)
    assert (found.verdict, found.alpha) == ("pass", pytest.approx(1))
    assert "intercept penalised" in found.diagnosis


@pytest.mark.parametrize("loss", [ld.losses.Huber(0.7), ld.losses.Quantile(0.3)], ids=repr)
def test_a_loss_with_a_parameter(loss):
    ours = ld.solve(ld.regression(A, Y, 2.0, loss, intercept=True))
    found = ld.identify(A, Y, ours.x, ours.intercept)
    assert (found.verdict, found.loss) == ("pass", loss.name)
    assert ld.check(found.model, ours.x, intercept=ours.intercept).verdict == "pass"


def test_groups_are_given():
    groups = ld.penalties.Group([3, 2, 3])
    x = ld.solve(ld.regression(A, Y, 30.0, penalty=groups)).x
    assert ld.identify(A, Y, x).verdict == "inconclusive"
    assert ld.identify(A, Y, x, penalty=groups).alpha == pytest.approx(30)


@pytest.mark.parametrize("x", [np.zeros(8), np.eye(8)[0], np.eye(8)[0] - 0.7 * np.eye(8)[1]])
def test_too_few_nonzeros(x):
    found = ld.identify(A, Y, x)
    assert (found.verdict, found.model, found.alpha) == ("inconclusive", None, None)
    assert "too few nonzeros" in found.diagnosis


def test_noise_solves_nothing():
    x = lm.Lasso(0.2, **TIGHT).fit(A, Y).coef_
    for size in (0.01, 0.1, 1):
        noisy = x * (1 + size * np.random.default_rng(0).standard_normal(8))
        assert ld.identify(A, Y, noisy).verdict == "inconclusive"


def test_a_wrong_intercept_is_no_pass():
    fitted = lm.Lasso(0.2, **TIGHT).fit(A, Y)
    found = ld.identify(A, Y, fitted.coef_, fitted.intercept_ + 1)
    assert (found.verdict, found.alpha) == ("inconclusive", pytest.approx(12))


@pytest.mark.parametrize(
    ("y", "x", "message"),
    [
        (Y, [1, 2], "8 entries"),
        (Y, np.full(8, np.nan), "finite"),
        (Y[1:], D, "60 entries"),
        (Y, None, "x"),
    ],
)
def test_bad_input(y, x, message):
    with pytest.raises(ld.InputError, match=message):
        ld.identify(A, y, x)


@pytest.mark.external
@pytest.mark.parametrize(("estimator", "y"), [fit[:2] for fit in FITS])
def test_the_call_for_glmnet(estimator, y):
    x = estimator.fit(A / D, y).coef_ / D
    call = ld.identify(A, y, x).calls["glmnet"].removesuffix(")") + ", thresh = 1e-18)"
    (theirs,) = glmnet_fits.coefficients(A, [call], y=y)
    assert theirs[1:] == pytest.approx(np.squeeze(x.T), abs=1e-4)
