"""Each row of the table against the real solver.

The tests marked `external` need R with glmnet, and a Python with adelie, statsmodels and cvxopt
that LASSODUAL_PEERS_PYTHON names. docs/conventions.md has the command.
"""

import itertools
import json
import os
import subprocess

import numpy as np
import pytest
from glmnet_fits import coefficients, in_r
from scipy import sparse

import lassodual as ld
from lassodual import conventions

RNG = np.random.default_rng(7)
A = RNG.standard_normal((30, 6)) * [1, 3, 0.4, 2, 1, 5] + [0, 2, -1, 0, 3, 1]
Y = A @ [2, -1, 3, 0, 0.5, 0.2] + 4 + RNG.standard_normal(30)
W = np.array([0.5, 2, 1, 3, 1.5, 4])
S = RNG.uniform(0.2, 5, 30)
ALPHA = 0.15
Z = (Y - Y.mean()) / Y.std()
TASKS = np.column_stack([Y, 2 * A[:, 0] - A[:, 3] + RNG.standard_normal(30)])
RESPONSES = {
    "squared": Y,
    "sqrt": Y,
    "logistic": (3 * Z + RNG.logistic(size=30) > 0).astype(float),
    "multinomial": np.digitize(3 * Z + RNG.logistic(size=30), [-1, 1]),
    "poisson": RNG.poisson(np.exp(1 + Z)),
}


def calls(**choices):
    """Every combination of the choices, where None leaves a keyword out."""
    combined = (dict(zip(choices, v, strict=True)) for v in itertools.product(*choices.values()))
    return [{key: value for key, value in call.items() if value is not None} for call in combined]


def response(call):
    loss = call.get("loss", "squared")
    return TASKS if (loss, call.get("penalty")) == ("squared", "multitask") else RESPONSES[loss]


def confirm(name, call, x, b, A=A, atol=1e-6):
    """Their answer is ours, and is not ours at a strength that is 5% higher."""
    ours, other = (
        ld.solve(conventions.model(name, A, response(call), alpha, **call))
        for alpha in (ALPHA, 1.05 * ALPHA)
    )
    assert np.count_nonzero(ours.x) >= 2
    # Adding a number to every class changes no chance.
    level = np.mean if call.get("loss") == "multinomial" else np.zeros_like
    assert ours.intercept - level(ours.intercept) == pytest.approx(b - level(b), abs=10 * atol), (
        call
    )
    if call.get("loss") == "multinomial" and "weights" in call and not call["weights"][0]:
        x = np.vstack([x[0] - x[0].mean() + ours.x[0].mean(), x[1:]])
    assert ours.x == pytest.approx(x, abs=atol), call
    assert np.abs(other.x - x).max() > 5 * atol


def test_sklearn():
    from sklearn.linear_model import ElasticNet

    for call in calls(l1_ratio=[1, 0.4], intercept=[False, True], sample_weight=[None, S]):
        fit = ElasticNet(ALPHA, l1_ratio=call["l1_ratio"], fit_intercept=call["intercept"])
        fit.set_params(tol=1e-14, max_iter=10**5).fit(A, Y, call.get("sample_weight"))
        confirm("sklearn", call, fit.coef_, fit.intercept_)


def test_celer():
    from celer import ElasticNet

    for call in calls(l1_ratio=[1, 0.4], intercept=[False, True], weights=[None, W]):
        fit = ElasticNet(ALPHA, call["l1_ratio"], tol=1e-15, weights=call.get("weights"))
        fit.set_params(fit_intercept=call["intercept"]).fit(A, Y)
        confirm("celer", call, fit.coef_, fit.intercept_)


@pytest.mark.external
def test_skglm():
    """It compiles for half a minute, which is why it runs with the external tests."""
    from skglm import ElasticNet, GeneralizedLinearEstimator, WeightedLasso
    from skglm.datafits import WeightedQuadratic
    from skglm.experimental import SqrtLasso
    from skglm.penalties import WeightedL1
    from skglm.solvers import AndersonCD

    general = WeightedQuadratic(S), WeightedL1(ALPHA, W), AndersonCD(tol=1e-12)
    for fit, call in [
        (WeightedLasso(ALPHA, W, tol=1e-12), {"weights": W}),
        (ElasticNet(ALPHA, 0.4, tol=1e-12), {"l1_ratio": 0.4}),
        (SqrtLasso(ALPHA, tol=1e-12), {"loss": "sqrt"}),
        (GeneralizedLinearEstimator(*general), {"weights": W, "sample_weight": S}),
    ]:
        fit.fit(A, Y)
        confirm("skglm", call | {"intercept": True}, fit.coef_, fit.intercept_)
        assert ld.check_estimator(fit, A, Y).verdict == "pass"


def test_statsmodels():
    from statsmodels.regression.linear_model import WLS

    for call in calls(l1_ratio=[1, 0.4], weights=[None, W], sample_weight=[None, S]):
        fit = WLS(Y, A, call.get("sample_weight", 1.0)).fit_regularized(
            alpha=ALPHA * call.get("weights", 1.0),
            L1_wt=call["l1_ratio"],
            start_params=np.linalg.lstsq(A, Y)[0],
            cnvrg_tol=1e-10,
            maxiter=500,
        )
        confirm("statsmodels", call, fit.params, 0.0)


def test_statsmodels_discrete_models_do_not_divide_by_n():
    from statsmodels.discrete.discrete_model import Logit, Poisson

    for kind, loss in ((Logit, "logistic"), (Poisson, "poisson")):
        fit = kind(RESPONSES[loss], A).fit_regularized(alpha=ALPHA * W, acc=1e-14, disp=False)
        confirm("statsmodels", {"loss": loss, "weights": W}, fit.params, 0.0, atol=2e-5)


def output(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def ask_python(program, requests):
    """Runs the program where the peers are, with `run(call, y)` for each call."""
    start = "import json, sys, numpy as np; d = json.load(sys.stdin)\n"
    start += "A, alpha = np.array(d['A'], order='F'), d['alpha']\n"
    end = "print(json.dumps([run(c, np.array(y, float)).tolist() for c, y in d['calls']]))"
    request = {"A": A, "alpha": ALPHA, "calls": [(call, response(call)) for call in requests]}
    command = [os.environ["LASSODUAL_PEERS_PYTHON"], "-c", start + program + end]
    answers = json.loads(output(command, json.dumps(request, default=np.ndarray.tolist)))
    return zip(requests, map(np.squeeze, answers), strict=True)


ADELIE = """
import adelie
def run(c, y):
    family = {'squared': 'gaussian', 'logistic': 'binomial'}.get(c['loss'], c['loss'])
    y = np.eye(3)[y.astype(int)] if family == 'multinomial' else y
    family = 'multigaussian' if family == 'gaussian' and y.ndim == 2 else family
    s = np.array(c.get('sample_weight', np.ones(len(y))))
    state = adelie.grpnet(
        A, getattr(adelie.glm, family)(y, weights=s), alpha=c['l1_ratio'], intercept=c['intercept'],
        groups=np.array([0, 3, 5]) if c.get('penalty') == 'group' else None,
        penalty=np.array(c['weights']) if 'weights' in c else None, lmda_path=np.array([alpha]),
        tol=1e-20, irls_tol=1e-20, early_exit=False, progress_bar=False)
    return np.vstack([state.betas.toarray()[-1].reshape(6, -1), state.intercepts[-1]])
"""
SQRT_STATSMODELS = """
from statsmodels.regression.linear_model import OLS
def run(c, y):
    return OLS(y, A).fit_regularized('sqrt_lasso', alpha=alpha).params
"""
EVERY = {"l1_ratio": [1.0, 0.4], "intercept": [False, True], "sample_weight": [None, S]}
SOME = {"l1_ratio": [0.4], "intercept": [True], "sample_weight": [S]}


@pytest.mark.external
def test_adelie():
    requests = calls(loss=["squared"], weights=[None, W], **EVERY)
    requests += calls(loss=["logistic", "poisson"], weights=[None, W], **SOME)
    requests += calls(
        loss=["squared", "logistic"], penalty=["group"], weights=[None, W[:3]], **SOME
    )
    requests += calls(
        loss=["squared", "multinomial"], penalty=["multitask"], weights=[None, W], **SOME
    )
    for call, answer in ask_python(ADELIE, requests):
        if call.get("penalty") == "group":
            call["penalty"] = ld.penalties.Group([3, 2, 1])
        confirm("adelie", call, answer[:-1], answer[-1], atol=1e-5)


@pytest.mark.external
def test_statsmodels_square_root():
    if subprocess.run([os.environ["LASSODUAL_PEERS_PYTHON"], "-c", "import cvxopt"]).returncode:
        pytest.skip("The peers' Python lacks CVXOPT.")
    for call, answer in ask_python(SQRT_STATSMODELS, [{"loss": "sqrt"}]):
        confirm("statsmodels", call, answer, 0.0, atol=2e-5)


def ask_glmnet(A, requests):
    fits = []
    for call in requests:
        y, loss = response(call), call.get("loss", "squared")
        family = {"squared": "m" * (y.ndim - 1) + "gaussian", "logistic": "binomial"}.get(
            loss, loss
        )
        options = {
            "family": family,
            "type.multinomial": "grouped" if "penalty" in call else "ungrouped",
            "lambda": ALPHA,
            "alpha": call["l1_ratio"],
            "weights": call.get("sample_weight"),
            "penalty.factor": call.get("weights"),
            **{key: call[key] for key in ("intercept", "standardize")},
        }
        given = ", ".join(f"{k} = {in_r(v)}" for k, v in options.items() if v is not None)
        fits.append(f"glmnet(A, {in_r(y)}, {given}, thresh = 1e-22, maxit = 1e7)")
    return zip(requests, coefficients(A, fits), strict=True)


@pytest.mark.external
def test_glmnet():
    constant = np.column_stack([A, np.full(30, 2.0)])
    choices = {"weights": [None, np.array([0, *W])], "standardize": [True, False]}
    requests = calls(**choices, **EVERY)
    requests += calls(loss=["logistic", "poisson", "multinomial"], **choices, **SOME)
    requests += calls(loss=["squared", "multinomial"], penalty=["multitask"], **choices, **SOME)
    requests += calls(weights=[np.array([np.inf, *W])], standardize=[True], **SOME)
    for call, answer in ask_glmnet(constant, requests):
        confirm("glmnet", call, answer[1:], answer[0], constant, atol=1e-5)


@pytest.mark.external
def test_glmnet_with_a_sparse_constant_column():
    """With standardising, glmnet's answer turns on how that column's deviation rounds."""
    constant = sparse.csc_array(np.column_stack([A, np.ones(30)]))
    requests = calls(l1_ratio=[1.0], intercept=[False, True], standardize=[False])
    for call, answer in ask_glmnet(constant, requests):
        confirm("glmnet", call, answer[1:], answer[0], constant)


def test_glmnet_finds_sparse_constant_columns_only_by_standardising():
    X = np.column_stack([A, np.ones(30)])
    for matrix, standardize in itertools.product((X, sparse.csc_array(X)), (False, True)):
        model = conventions.model("glmnet", matrix, Y + 50, ALPHA, standardize=standardize)
        assert (ld.solve(model).x[-1] == 0) == (standardize or matrix is X)


def test_an_uneven_ridge_term_under_another_loss_is_the_formula_written_by_hand():
    w, y = np.array([0, *W[1:]]), RESPONSES["logistic"]
    model = conventions.model("glmnet", A, y, ALPHA, loss="logistic", l1_ratio=0.4, weights=w)
    x, v, d = np.array([1, -2, 0.5, 0, 3, 1]) / 9, w / w.mean(), A.std(axis=0)
    loss = np.sum(np.logaddexp(0, A @ x) - y * (A @ x))
    l1, ridge = 30 * ALPHA * 0.4 * (v * d) @ np.abs(x), 30 * ALPHA * 0.6 * (v * d**2) @ x**2 / 2
    assert model.value(x) == pytest.approx(loss + l1 + ridge)
    assert model.with_alpha(2 * model.alpha).value(x) == pytest.approx(loss + 2 * l1 + ridge)
    theirs = conventions.arguments("glmnet", model)
    assert (theirs["alpha"], theirs["l1_ratio"]) == pytest.approx((ALPHA, 0.4))
    assert theirs["weights"] == pytest.approx(v)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_array])
def test_glmnets_model_is_the_formula_written_by_hand(intercept, matrix):
    X = np.column_stack([A * (np.abs(A) > 0.8), np.full(30, 2.0)])
    w, s = np.array([0, *W]), S * 30 / S.sum()
    call = {"l1_ratio": 0.4, "weights": w, "sample_weight": S, "intercept": intercept}
    model = conventions.model("glmnet", matrix(X), Y, ALPHA, **call)
    v, d = w * 7 / w.sum(), np.sqrt(np.diag(np.cov(X.T, aweights=S, ddof=0)))
    spread = np.sqrt(s @ (Y - intercept * (s @ Y / 30)) ** 2 / 30)
    x = np.array([1, -2, 0.5, 0, 3, 1, 0])
    b = intercept * s @ (Y - X @ x) / 30
    penalty = 0.4 * (v * d) @ np.abs(x) + 0.6 * (v * d**2) @ x**2 / spread / 2
    assert model.value(x, b) == pytest.approx(s @ (X @ x + b - Y) ** 2 / 2 + 30 * ALPHA * penalty)
    assert ld.solve(model).x[-1] == 0


ROWS = [row for row in conventions.TABLE if row.loss in ("squared", "sqrt")]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.name}-{row.loss}")
def test_arguments_lead_back_to_the_same_solution(row):
    squared = {"l2": [None, 5.0], "sample_weight": [None, S]} if row.loss == "squared" else {}
    for call in calls(weights=[None, W], intercept=[None, True], **squared):
        model = ld.lasso(A, Y, 9.0, **call) if squared else ld.sqrt_lasso(A, Y, 0.3, **call)
        uneven = "weights" in call or row.standardises
        if (uneven and "l2" in call and row.weighted_ridge) or (uneven and not row.weights):
            with pytest.raises(ld.InputError, match="cannot express"):
                conventions.arguments(row.name, model)
            continue
        theirs = conventions.arguments(row.name, model)
        again = conventions.model(row.name, A, Y, loss=row.loss, **theirs)
        assert ld.solve(again).x == pytest.approx(ld.solve(model).x, abs=1e-9)


def test_known_conversions():
    assert conventions.arguments("sklearn", ld.lasso(A, Y, 60.0)) == {"alpha": 2.0}
    assert conventions.arguments("sklearn", ld.power_lasso(A, Y, 60.0, 2)) == {"alpha": 1.0}
    net = conventions.arguments("sklearn", ld.lasso(A, Y, 30.0, l2=90.0))
    assert net == {"alpha": 4.0, "l1_ratio": 0.25}


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("matlab", {}, "no convention 'matlab'"),
        ("glmnet", {"loss": "sqrt"}, "for the sqrt loss"),
        ("sklearn", {"weights": W}, "takes no weights"),
        ("sklearn", {"l1_ratio": 1.5}, "between 0 and 1"),
        ("glmnet", {"weights": 0 * W}, "above zero"),
    ],
)
def test_refusals(name, call, message):
    with pytest.raises(ld.InputError, match=message):
        conventions.model(name, A, Y, 1.0, **call)
