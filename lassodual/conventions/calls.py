"""The call with which each library finds the solution of a model."""

from typing import Any, NamedTuple

from lassodual.conventions.converting import arguments
from lassodual.conventions.ridge import parts
from lassodual.conventions.table import get
from lassodual.errors import InputError
from lassodual.model import Model


class _Call(NamedTuple):
    """`ratio` is the one L1 ratio that the estimator takes, if it takes no other.

    In `text`, `a` is the strength, `C` its inverse and `r` the L1 ratio. `b` says whether there is
    an intercept, and `plus` adds the sign constraint. A call without either takes neither.
    """

    convention: str
    model: str
    text: str
    ratio: float | None = None


_SHARED = "alpha={a}, fit_intercept={b}"
_LOGISTIC = "LogisticRegression(C={C}, l1_ratio={r}, fit_intercept={b}, solver='saga')"
_GLMNET = (
    "glmnet(A, y, %s, lambda = {a}, alpha = {r}, intercept = {B}, standardize = {scaled}{lower})"
)
_ADELIE = "grpnet(A, glm.%s, lmda_path=np.array([{a}]), alpha={r}, intercept={b})"
_SKGLM = "GeneralizedLinearEstimator(%s, L1_plus_L2({a}, {r}{plus}), %s(fit_intercept={b}))"
_STATSMODELS = "%s.fit_regularized(alpha={alphas}%s)"
CALLS = (
    _Call("sklearn", "squared l1", f"Lasso({_SHARED}{{plus}})", 1),
    _Call("sklearn", "squared l1", "Ridge(alpha={l2}, fit_intercept={b}{plus})", 0),
    _Call("sklearn", "squared l1", f"ElasticNet({_SHARED}, l1_ratio={{r}}{{plus}})"),
    _Call("sklearn", "squared multitask 2", f"MultiTaskElasticNet({_SHARED}, l1_ratio={{r}})"),
    _Call("sklearn", "logistic l1", _LOGISTIC),
    _Call("sklearn", "multinomial l1 2", _LOGISTIC),
    _Call("sklearn", "poisson l1", f"PoissonRegressor({_SHARED})", 0),
    _Call("sklearn", "quantile l1", f"QuantileRegressor(quantile={{tau}}, {_SHARED})", 1),
    _Call("glmnet", "squared l1", _GLMNET % '"gaussian"'),
    _Call("glmnet", "logistic l1", _GLMNET % '"binomial"'),
    _Call("glmnet", "poisson l1", _GLMNET % '"poisson"'),
    _Call("glmnet", "squared multitask 2", _GLMNET % '"mgaussian"'),
    _Call("glmnet", "multinomial l1 2", _GLMNET % '"multinomial"'),
    _Call(
        "glmnet", "multinomial multitask 2", _GLMNET % '"multinomial", type.multinomial = "grouped"'
    ),
    _Call("skglm", "squared l1", f"ElasticNet({_SHARED}, l1_ratio={{r}}{{plus}})"),
    _Call("skglm", "squared group", f"GroupLasso(groups, {_SHARED}{{plus}})", 1),
    _Call("skglm", "squared multitask 2", f"MultiTaskLasso({_SHARED})", 1),
    _Call("skglm", "sqrt l1", f"SqrtLasso({_SHARED})", 1),
    _Call("skglm", "logistic l1", f"SparseLogisticRegression({_SHARED}, l1_ratio={{r}})"),
    _Call("skglm", "poisson l1", _SKGLM % ("Poisson()", "ProxNewton")),
    _Call("skglm", "huber l1", _SKGLM % ("Huber({delta})", "AndersonCD")),
    _Call("celer", "squared l1", f"ElasticNet({_SHARED}, l1_ratio={{r}}{{plus}})"),
    _Call("celer", "squared group", f"GroupLasso(groups, {_SHARED})", 1),
    _Call("celer", "logistic l1", "LogisticRegression(C={C})", 1),
    _Call("adelie", "squared l1", _ADELIE % "gaussian(y)"),
    _Call("adelie", "logistic l1", _ADELIE % "binomial(y)"),
    _Call("adelie", "poisson l1", _ADELIE % "poisson(y)"),
    _Call("adelie", "squared multitask 2", _ADELIE % "multigaussian(y)"),
    _Call("statsmodels", "squared l1", _STATSMODELS % ("OLS(y, {A})", ", L1_wt={r}")),
    _Call("statsmodels", "logistic l1", _STATSMODELS % ("Logit(y, {A})", ""), 1),
    _Call("statsmodels", "poisson l1", _STATSMODELS % ("Poisson(y, {A})", ""), 1),
    _Call("sortedl1", "squared slope", f"Slope(lam=sequence, {_SHARED})", 1),
    _Call("sortedl1", "logistic slope", f"Slope(lam=sequence, {_SHARED}, loss='logistic')", 1),
    _Call("sortedl1", "poisson slope", f"Slope(lam=sequence, {_SHARED}, loss='poisson')", 1),
)


def _number(value: float) -> str:
    return f"{value:.7g}" if value < float("inf") else "np.inf"


def _written(call: _Call, m: Model, standardize: bool) -> str | None:
    problem = parts(m)[0] or m.require_regression("A call")
    try:
        found = arguments(call.convention, m, standardize=standardize)
    except InputError:
        return None
    ratio = found.get("l1_ratio", get(call.convention, problem.loss).l1_ratio)
    a, b, positive = found["alpha"], problem.intercept, problem.penalty.positive
    lacks = (positive and not ("{plus}" in call.text or "{lower}" in call.text)) or (
        b and not any(mark in call.text for mark in ("{b}", "{B}", "{A}"))
    )
    if lacks or "weights" in found or (a and call.ratio not in (None, ratio)):
        return None
    numbers = {"a": a, "r": ratio, "C": 1 / a if a else float("inf")}
    numbers |= {"l2": problem.l2.value / problem.gain.value} | problem.loss.parameters
    words: dict[str, Any] = {key: _number(float(value)) for key, value in numbers.items()}
    return call.text.format(
        **words,
        b=b,
        B=str(b).upper(),
        scaled=str(standardize).upper(),
        plus=", positive=True" * positive,
        lower=", lower.limits = 0" * positive,
        A="add_constant(A)" if b else "A",
        alphas=f"np.array([0] + {m.shape[1]} * [{words['a']}])" if b else words["a"],
    )


def calls(m: Model) -> dict[str, str]:
    """For each library that solves `m` without penalty weights, its call as text.

    Sample weights are left for you to pass.
    """
    problem = parts(m)[0] or m.require_regression("A call")
    kind = f"{problem.loss.name} {problem.penalty.name}" + " 2" * (m.tasks is not None)
    found: dict[str, str] = {}
    for call in (call for call in CALLS if call.model == kind):
        if text := _written(call, m, False) or _written(call, m, True):
            found.setdefault(call.convention, text)
    return found
