"""Each estimator passes when it has converged, and fails once its coefficients are moved."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import linear_model as lm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

import lassodual as ld

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::celer", "ignore:::skglm")

RNG = np.random.default_rng(1)
N = 50
A = (RNG.standard_normal((N, 6)) + 0.3) * RNG.uniform(0.5, 2, 6)
Z = A @ [1, -1, 0.5, 0, 0, 0.7] + 0.5
S, W = RNG.uniform(0.5, 4, N), RNG.uniform(0.5, 3, 6)
Y = 3 * Z + RNG.standard_normal(N)
TASKS = np.column_stack([Y, Z - A[:, 3] + RNG.standard_normal(N)])
TWO = np.where(Z + RNG.logistic(size=N) > 0, "yes", "no")
THREE = np.digitize(Z + RNG.logistic(size=N), [-0.5, 1.5])
COUNTS = RNG.poisson(np.exp(Z / 2))
TIGHT = {"tol": 1e-11, "max_iter": 10**5}


def confirm(estimator, y, A=A, **weights):
    result = ld.check_estimator(estimator.fit(A, y, **weights), A, y, **weights)
    assert (result.verdict, result.causes) == ("pass", ())
    moved = last = copy.copy(estimator)
    last = getattr(last, "best_estimator_", last)
    last = last[-1] if hasattr(last, "steps") else last
    last.coef_ = 1.05 * last.coef_
    assert ld.check_estimator(moved, A, y, **weights).verdict == "fail"


def logistic(solver, ratio, **more):
    return lm.LogisticRegression(C=0.7, l1_ratio=ratio, solver=solver, **TIGHT, **more)


WEIGHTED = [
    (lm.Lasso(0.3, positive=True, fit_intercept=False, **TIGHT), Y),
    (lm.ElasticNet(0.3, l1_ratio=0.3, **TIGHT), Y),
    (lm.Lasso(0.3, **TIGHT), TASKS),
    (lm.LassoCV(alphas=[0.1, 0.3], cv=2, **TIGHT), Y),
    (lm.ElasticNetCV(alphas=[0.1, 0.3], l1_ratio=[0.3, 0.8], cv=2, **TIGHT), Y),
    (lm.LinearRegression(), Y),
    (lm.Ridge(4), TASKS),
    (lm.RidgeCV([3, 9]), Y),
    (lm.RidgeClassifier(4, class_weight="balanced"), TWO),
    (lm.RidgeClassifierCV([3, 9]), THREE),
    (lm.PoissonRegressor(alpha=0.2, **TIGHT), COUNTS),
    (lm.QuantileRegressor(quantile=0.3, alpha=0.05), Y),
    *((logistic(name, 0), TWO) for name in ("lbfgs", "newton-cg", "newton-cholesky", "sag")),
    (logistic("liblinear", 1, class_weight="balanced", intercept_scaling=3), TWO),
    (logistic("liblinear", 0, class_weight={"yes": 3}), TWO),
    (logistic("saga", 0.4, class_weight="balanced"), TWO),
    (logistic("saga", 1), THREE),
    (logistic("lbfgs", 0, class_weight="balanced", fit_intercept=False), THREE),
    (lm.LogisticRegression(C=np.inf, **TIGHT), TWO),
    (lm.LogisticRegression(penalty="l1", solver="liblinear", **TIGHT), TWO),
    (lm.LogisticRegressionCV(Cs=[0.3, 1], cv=2, **TIGHT), THREE),
    (lm.LogisticRegressionCV(Cs=[0.3, 1], l1_ratios=[0.3, 1], cv=2, solver="saga", **TIGHT), TWO),
]
UNWEIGHTED = [
    (lm.LassoLars(0.3), Y),
    (lm.LassoLarsCV(cv=2), Y),
    (lm.LassoLarsIC(), Y),
    (lm.MultiTaskLasso(0.3, **TIGHT), TASKS),
    (lm.MultiTaskElasticNetCV(alphas=[0.1, 0.3], cv=2, **TIGHT), TASKS),
    (make_pipeline(StandardScaler(), "passthrough", logistic("saga", 1)), TWO),
    (GridSearchCV(make_pipeline(StandardScaler(), lm.Lasso(**TIGHT)), {"lasso__alpha": [1, 2]}), Y),
]


def named(value):
    return "" if isinstance(value, np.ndarray) else type(value).__name__


@pytest.mark.parametrize(("estimator", "y"), WEIGHTED + UNWEIGHTED, ids=named)
def test_sklearn(estimator, y):
    confirm(estimator, y)


@pytest.mark.parametrize(("estimator", "y"), WEIGHTED, ids=named)
def test_sklearn_with_sample_weights(estimator, y):
    confirm(estimator, y, sample_weight=S)


def test_sparse_data_and_frames():
    confirm(logistic("liblinear", 1), TWO, sparse.csr_matrix(A))
    confirm(logistic("liblinear", 1), pd.Series(TWO), pd.DataFrame(A, columns=list("abcdef")))


def test_celer():
    import celer

    confirm(celer.Lasso(0.3, weights=W, tol=1e-12), Y)
    confirm(celer.ElasticNet(0.3, 0.3, weights=W, tol=1e-12), Y)
    confirm(celer.GroupLasso(2, 0.3, tol=1e-12), Y)
    confirm(celer.GroupLasso([[0, 3], [1, 2, 4], [5]], 0.3, weights=W[:3], tol=1e-12), Y)
    confirm(celer.LogisticRegression(C=0.7, tol=1e-12), TWO)


@pytest.mark.parametrize("scaling", ["none", "sd", "l2", "l1", "max_abs", "range"])
def test_sortedl1(scaling):
    from sortedl1 import Slope

    for loss, y in (("quadratic", Y), ("logistic", TWO == "yes"), ("poisson", COUNTS)):
        if (loss, scaling) == ("poisson", "l1"):
            continue  # It does not converge there.
        alpha = 0.001 if scaling in ("l1", "l2") else 0.01
        # With its screening, sortedl1 1.11 leaves needed columns out of Poisson fits.
        options = {"tol": 1e-10, "max_iter": 3000, "screening": "none"}
        confirm(Slope(alpha=alpha, loss=loss, scaling=scaling, **options), y)


@pytest.mark.external
def test_skglm():
    """It compiles for minutes."""
    import skglm
    from skglm import datafits as d
    from skglm import penalties as p
    from skglm import solvers as s
    from skglm.cv import GeneralizedLinearEstimatorCV
    from skglm.experimental import PDCD_WS, Pinball

    general, tol = skglm.GeneralizedLinearEstimator, {"tol": 1e-10}
    blocks = np.array([0, 2, 6], np.int32), np.arange(6, dtype=np.int32)
    groups = p.WeightedGroupL2(0.03, W[:2], *blocks)
    for estimator, y in [
        (skglm.SparseLogisticRegression(0.03, 0.4, **tol), TWO),
        (skglm.GroupLasso([2, 4], 0.3, W[:2], positive=True, **tol), Y),
        (skglm.MultiTaskLasso(0.3, **tol), TASKS),
        (general(d.Huber(1.2), p.L1(0.1), s.AndersonCD(**tol)), Y),
        (general(d.Poisson(), p.L1_plus_L2(0.1, 0.4), s.ProxNewton(**tol)), COUNTS),
        (general(d.LogisticGroup(*blocks), groups, s.GroupBCD(fit_intercept=True, **tol)), TWO),
        (
            general(
                d.Quadratic(),
                p.SLOPE(np.linspace(0.4, 0.1, 6)),
                s.FISTA(3000, opt_strategy="fixpoint", **tol),
            ),
            Y,
        ),
        (general(Pinball(0.3), p.L1(2.0), PDCD_WS(**tol)), Y),
        (GeneralizedLinearEstimatorCV(d.Huber(1.2), p.L1(1), s.AndersonCD(**tol), [0.1, 0.2]), Y),
    ]:
        confirm(estimator, y)


def test_faults_of_a_fit():
    fitted = lm.Lasso(0.3, **TIGHT).fit(A, Y, sample_weight=S)
    assert ld.check_estimator(fitted, A, Y).verdict == "fail"
    stopped = ld.check_estimator(lm.Lasso(0.1, max_iter=2).fit(A, Y), A, Y)
    assert stopped.causes == ("stopped-early",)
    assert "sklearn's `tol`" in stopped.diagnosis


@pytest.mark.parametrize(("scheme", "y"), [("ovr", THREE), ("multinomial", TWO)])
def test_the_other_schemes_of_an_older_scikit_learn_are_refused(scheme, y):
    fitted = lm.LogisticRegression().fit(A, y)
    fitted.multi_class = scheme
    with pytest.raises(ld.InputError, match=r"against the rest|multi_class"):
        ld.check_estimator(fitted, A, y)


def test_an_estimator_of_ones_own_names_its_convention():
    class Mine:
        alpha, coef_ = 0.3 * N, lm.Lasso(0.3, fit_intercept=False, **TIGHT).fit(A, Y).coef_

    assert ld.check_estimator(Mine(), A, Y, convention="textbook").verdict == "pass"
    with pytest.raises(ld.InputError, match="Mine minimises"):
        ld.check_estimator(Mine(), A, Y)


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (lm.HuberRegressor(), Y, "HuberRegressor minimises"),
        (make_pipeline(TargetEncoder(), lm.Lasso()), Y, "TargetEncoder"),
        (make_pipeline(StandardScaler(), lm.Lasso()), None, "Fit it first"),
        (GridSearchCV(lm.Lasso(), {"alpha": [1]}, refit=False), Y, "refit=True"),
        (lm.LogisticRegressionCV(Cs=2, cv=2, refit=False), TWO, "averages"),
        (lm.Ridge(np.array([1.0, 2.0])), TASKS, "each target"),
        (lm.Lasso(), None, "Fit it first"),
        (lm.LassoLars(jitter=0.1), Y, "jitter"),
    ],
    ids=named,
)
def test_estimators_that_cannot_be_read(estimator, y, message):
    with pytest.raises(ld.InputError, match=message):
        ld.check_estimator(estimator if y is None else estimator.fit(A, y), A, y)
