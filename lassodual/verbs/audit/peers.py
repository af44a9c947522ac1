"""Well-known solvers as `solver(A, y, alpha, **keywords)`, with the keywords that each supports.

Iterative solvers get tolerances far tighter than their defaults, which do not aim at the audit's
accuracy. Only `own` and `through_cvxpy` import lassodual, so another environment can
run this file.
"""

import warnings
from typing import Any

import numpy as np

TOLERANCE, PASSES = 1e-10, 100_000
# Solvers with working sets spend the same passes on a hundred of them.
ROUNDS = {"max_iter": 100, "max_epochs": PASSES // 100}


def _fitted(estimator: Any, A: Any, y: Any, **keywords: Any) -> Any:
    estimator.fit(A, y, **keywords)
    # These estimators have a row for each task or class, and one row for two classes.
    x = estimator.coef_
    return (x.ravel() if len(x) == 1 else x.T), estimator.intercept_


def _model(A: Any, y: Any, alpha: float, loss: str, penalty: str, keywords: dict[str, Any]) -> Any:
    from lassodual import choices
    from lassodual.verbs.audit.case import Case, Setup

    setup = Setup(
        *(choices.chosen(*part, keywords) for part in (("loss", loss), ("penalty", penalty)))
    )
    options = {key: value for key, value in keywords.items() if key not in choices.PARAMETERS}
    return Case(setup, A, y, alpha, options).model()


def own(
    A: Any, y: Any, alpha: float, loss: str = "squared", penalty: str = "l1", **keywords: Any
) -> Any:
    import lassodual as ld

    solution = ld.solve(_model(A, y, alpha, loss, penalty, keywords))
    return solution.x, solution.intercept


def sklearn(
    A: Any,
    y: Any,
    alpha: float,
    l1_ratio: float = 1.0,
    positive: bool = False,
    intercept: bool = False,
    sample_weight: Any = None,
) -> Any:
    from sklearn.linear_model import ElasticNet

    options = {"l1_ratio": l1_ratio, "positive": positive, "fit_intercept": intercept}
    estimator = ElasticNet(alpha, tol=TOLERANCE, max_iter=PASSES, **options)
    return _fitted(estimator, A, y, sample_weight=sample_weight)


def sklearn_multitask(A: Any, y: Any, alpha: float, intercept: bool = False) -> Any:
    from sklearn.linear_model import MultiTaskLasso

    options = {"tol": TOLERANCE, "max_iter": PASSES, "fit_intercept": intercept}
    return _fitted(MultiTaskLasso(alpha, **options), A, y)


def sklearn_logistic(
    A: Any, y: Any, alpha: float, l1_ratio: float = 1.0, intercept: bool = False
) -> Any:
    """saga is its one solver with the ℓ1 penalty that leaves the intercept unpenalised."""
    from sklearn.linear_model import LogisticRegression

    options = {"l1_ratio": l1_ratio, "fit_intercept": intercept, "tol": TOLERANCE}
    options |= {"C": 1 / alpha if alpha else np.inf, "max_iter": PASSES, "random_state": 0}
    return _fitted(LogisticRegression(solver="saga", **options), A, y)


def sklearn_quantile(A: Any, y: Any, alpha: float, tau: float, intercept: bool = False) -> Any:
    from sklearn.linear_model import QuantileRegressor

    return _fitted(QuantileRegressor(quantile=tau, alpha=alpha, fit_intercept=intercept), A, y)


def lars(A: Any, y: Any, alpha: float, positive: bool = False, intercept: bool = False) -> Any:
    from sklearn.linear_model import LassoLars

    return _fitted(LassoLars(alpha, positive=positive, fit_intercept=intercept), A, y)


def celer(
    A: Any,
    y: Any,
    alpha: float,
    weights: Any = None,
    positive: bool = False,
    intercept: bool = False,
) -> Any:
    from celer import Lasso

    options = {"weights": weights, "positive": positive, "fit_intercept": intercept}
    return _fitted(Lasso(alpha, tol=TOLERANCE, **ROUNDS, **options), A, y)


def celer_logistic(A: Any, y: Any, alpha: float) -> Any:
    from celer import LogisticRegression

    estimator = LogisticRegression(C=1 / alpha if alpha else np.inf, tol=TOLERANCE, **ROUNDS)
    return estimator.fit(A, y).coef_.ravel()


def celer_group(A: Any, y: Any, alpha: float, groups: Any, intercept: bool = False) -> Any:
    from celer import GroupLasso

    return _fitted(
        GroupLasso(groups, alpha, tol=TOLERANCE, fit_intercept=intercept, **ROUNDS), A, y
    )


def skglm(
    A: Any,
    y: Any,
    alpha: float,
    weights: Any = None,
    positive: bool = False,
    intercept: bool = False,
) -> Any:
    from skglm import WeightedLasso

    weights = np.ones(A.shape[1]) if weights is None else weights
    options = {"weights": weights, "positive": positive, "fit_intercept": intercept}
    return _fitted(WeightedLasso(alpha, tol=TOLERANCE, **ROUNDS, **options), A, y)


def skglm_sqrt(A: Any, y: Any, alpha: float) -> Any:
    from skglm.experimental import SqrtLasso

    return SqrtLasso(alpha, tol=TOLERANCE, fit_intercept=False).fit(A, y).coef_


def skglm_logistic(A: Any, y: Any, alpha: float, intercept: bool = False) -> Any:
    from skglm import SparseLogisticRegression

    options = {"tol": TOLERANCE, "fit_intercept": intercept}
    return _fitted(SparseLogisticRegression(alpha, **ROUNDS, **options), A, y)


def skglm_group(A: Any, y: Any, alpha: float, groups: Any, intercept: bool = False) -> Any:
    from skglm import GroupLasso

    return _fitted(
        GroupLasso(groups, alpha, tol=TOLERANCE, fit_intercept=intercept, **ROUNDS), A, y
    )


def skglm_huber(A: Any, y: Any, alpha: float, delta: float, intercept: bool = False) -> Any:
    from skglm import GeneralizedLinearEstimator, datafits, penalties, solvers

    solver = solvers.AndersonCD(tol=TOLERANCE, fit_intercept=intercept, **ROUNDS)
    estimator = GeneralizedLinearEstimator(datafits.Huber(delta), penalties.L1(alpha), solver)
    return _fitted(estimator, A, y)


def adelie(
    A: Any,
    y: Any,
    alpha: float,
    weights: Any = None,
    intercept: bool = False,
    loss: str = "squared",
    groups: Any = None,
) -> Any:
    import adelie as ad

    # Its groups are runs of columns.
    groups = groups or [[j] for j in range(A.shape[1])]
    order = np.concatenate(groups)
    family = {"squared": ad.glm.gaussian, "logistic": ad.glm.binomial, "poisson": ad.glm.poisson}
    state = ad.grpnet(
        np.asfortranarray(A[:, order]),
        family[loss](y),
        lmda_path=np.array([alpha]),
        groups=np.cumsum([0, *map(len, groups[:-1])]),
        penalty=weights,
        intercept=intercept,
        tol=TOLERANCE**2,
        irls_tol=TOLERANCE,
        max_iters=PASSES,
        early_exit=False,
        progress_bar=False,
    )
    if not state.betas.shape[0]:
        raise RuntimeError("adelie returned no solution")
    return state.betas[-1].toarray().ravel()[np.argsort(order)], state.intercepts[-1]


def statsmodels(A: Any, y: Any, alpha: float, weights: Any = 1.0, l1_ratio: float = 1.0) -> Any:
    from statsmodels.regression.linear_model import OLS

    options = {"cnvrg_tol": TOLERANCE, "zero_tol": TOLERANCE, "maxiter": 1000}
    result = OLS(y, A).fit_regularized(alpha=alpha * weights, L1_wt=l1_ratio, **options)
    if not result.converged:
        warnings.warn("statsmodels reported converged=False", stacklevel=1)
    return result.params


def statsmodels_sqrt(A: Any, y: Any, alpha: float) -> Any:
    from statsmodels.regression.linear_model import OLS

    return OLS(y, A).fit_regularized("sqrt_lasso", alpha=alpha, zero_tol=TOLERANCE).params


def sortedl1(A: Any, y: Any, alpha: float, sequence: Any, intercept: bool = False) -> Any:
    from sortedl1 import Slope

    options = {"tol": TOLERANCE, "max_iter": PASSES, "fit_intercept": intercept}
    estimator = Slope(lam=np.array(sequence), alpha=alpha, **options).fit(A, y)
    return np.ravel(estimator.coef_), estimator.intercept_


def through_cvxpy(
    solver: str, A: Any, y: Any, alpha: float, loss: str, penalty: str, **keywords: Any
) -> Any:
    """The objective as one expression, as a user would write it, at the solver's defaults."""
    import cvxpy as cp

    model = _model(A, y, alpha, loss, penalty, keywords)
    x = cp.Variable(model.x_shape)
    b = cp.Variable((1, *model.x_shape[1:])) if model.intercept else cp.Constant(0.0)
    (fit, domain), (norm, signs) = model.f.cvxpy(A @ x + b), model.g.cvxpy(x)
    if model.lasso and not keywords:
        # Its results depend on the spelling, so the Lasso has the one that users write.
        fit = cp.norm2(A @ x - y) if loss == "sqrt" else cp.sum_squares(A @ x - y) / 2
        norm = alpha * cp.norm1(x)
    problem = cp.Problem(cp.Minimize(fit + norm), domain + signs)
    problem.solve(solver=solver)
    if x.value is None:
        raise RuntimeError(f"{solver} reported {problem.status}")
    return x.value, np.ravel(b.value)


# Each peer's function for each loss and penalty.
BY_NAME: dict[str, dict[str, Any]] = {
    "sklearn": {
        "squared l1": sklearn,
        "squared multitask": sklearn_multitask,
        "logistic l1": sklearn_logistic,
        "multinomial l1": sklearn_logistic,
        "quantile l1": sklearn_quantile,
    },
    "lassolars": {"squared l1": lars},
    "celer": {"squared l1": celer, "squared group": celer_group, "logistic l1": celer_logistic},
    "skglm": {
        "squared l1": skglm,
        "squared group": skglm_group,
        "sqrt l1": skglm_sqrt,
        "logistic l1": skglm_logistic,
        "huber l1": skglm_huber,
    },
    "adelie": {
        f"{loss} {penalty}": adelie
        for loss in ("squared", "logistic", "poisson")
        for penalty in ("l1", "group")
    },
    "statsmodels": {"squared l1": statsmodels, "sqrt l1": statsmodels_sqrt},
    "sortedl1": {"squared slope": sortedl1},
}
