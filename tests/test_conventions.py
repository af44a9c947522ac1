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
from scipy import sparse

import lassodual as ld
from lassodual import conventions

RNG = np.random.default_rng(7)
A = RNG.standard_normal((30, 6)) * [1, 3, 0.4, 2, 1, 5] + [0, 2, -1, 0, 3, 1]
Y = A @ [2, -1, 3, 0, 0.5, 0.2] + 4 + RNG.standard_normal(30)
W = np.array([0.5, 2, 1, 3, 1.5, 4])
S = RNG.uniform(0.2, 5, 30)
ALPHA = 0.15


def calls(**choices):
    """Every combination of the choices, where None leaves a keyword out."""
    combined = (dict(zip(choices, v, strict=True)) for v in itertools.product(*choices.values()))
    return [{key: value for key, value in call.items() if value is not None} for call in combined]


def confirm(name, call, x, b, A=A, atol=1e-6):
    model = conventions.model(name, A, Y, ALPHA, **call)
    ours = ld.solve(model)
    assert np.count_nonzero(ours.x) >= 3
    assert np.append(ours.x, ours.intercept) == pytest.approx(np.append(x, b), abs=atol), call
    other = conventions.model(name, A, Y, 1.05 * ALPHA, **call)
    assert np.abs(ld.solve(other).x - x).max() > 5 * atol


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


def ask(command, A, requests):
    request = {"A": A, "y": Y, "alpha": ALPHA, "calls": requests}
    text = json.dumps(request, default=np.ndarray.tolist)
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return zip(requests, json.loads(done.stdout), strict=True)


def peers_python(program):
    start = "import json, sys, numpy as np; d = json.load(sys.stdin); "
    start += "A, y = np.array(d['A'], order='F'), np.array(d['y'])\n"
    return [os.environ["LASSODUAL_PEERS_PYTHON"], "-c", start + program]


ADELIE = """
import adelie
def run(c):
    s = np.array(c.get('sample_weight', np.ones(len(y))))
    state = adelie.grpnet(
        A, adelie.glm.gaussian(y, weights=s), alpha=c['l1_ratio'], intercept=c['intercept'],
        penalty=np.array(c.get('weights', np.ones(6))), lmda_path=np.array([d['alpha']]),
        tol=1e-20, early_exit=False, progress_bar=False)
    return [*state.betas.toarray()[-1], state.intercepts[-1]]
print(json.dumps([run(c) for c in d['calls']]))
"""
SQRT_STATSMODELS = """
from statsmodels.regression.linear_model import OLS
print(json.dumps([list(OLS(y, A).fit_regularized('sqrt_lasso', alpha=d['alpha']).params)]))
"""
GLMNET = """
d <- jsonlite::fromJSON(file('stdin'), simplifyDataFrame = FALSE)
run <- function(k) {
  fit <- glmnet::glmnet(d$A, d$y, lambda = d$alpha, alpha = k$l1_ratio, intercept = k$intercept,
    standardize = k$standardize, weights = k$sample_weight, thresh = 1e-22,
    penalty.factor = if (is.null(k$weights)) rep(1, ncol(d$A)) else k$weights)
  c(as.vector(fit$beta), fit$a0)
}
cat(jsonlite::toJSON(lapply(d$calls, run), digits = NA))
"""
EVERY = {"l1_ratio": [1.0, 0.4], "intercept": [False, True], "sample_weight": [None, S]}


@pytest.mark.external
def test_adelie():
    for call, answer in ask(peers_python(ADELIE), A, calls(weights=[None, W], **EVERY)):
        confirm("adelie", call, answer[:-1], answer[-1])


@pytest.mark.external
def test_statsmodels_square_root():
    for call, answer in ask(peers_python(SQRT_STATSMODELS), A, [{"loss": "sqrt"}]):
        confirm("statsmodels", call, answer, 0.0, atol=2e-5)


@pytest.mark.external
def test_glmnet():
    constant = np.column_stack([A, np.full(30, 2.0)])
    requests = calls(weights=[None, [0, *W]], standardize=[True, False], **EVERY)
    for call, answer in ask(["Rscript", "-e", GLMNET], constant, requests):
        confirm("glmnet", call, answer[:-1], answer[-1], constant)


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
