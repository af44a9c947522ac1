"""Well-known solvers as `solver(A, y, alpha, **keywords)`, with the keywords that each supports.

Iterative solvers get tolerances far tighter than their defaults, which do not aim at the audit's
accuracy. Only `own` imports lassodual, so another environment can run this file.
"""

import warnings
from typing import Any

import numpy as np

TOLERANCE, PASSES = 1e-10, 100_000
# Solvers with working sets spend the same passes on a hundred of them.
ROUNDS = {"max_iter": 100, "max_epochs": PASSES // 100}


def _fitted(estimator: Any, A: Any, y: Any, **keywords: Any) -> Any:
    estimator.fit(A, y, **keywords)
    return estimator.coef_, estimator.intercept_


def own(A: Any, y: Any, alpha: float, **keywords: Any) -> Any:
    return _own("squared", A, y, alpha, keywords)


def own_sqrt(A: Any, y: Any, alpha: float, **keywords: Any) -> Any:
    return _own("sqrt", A, y, alpha, keywords)


def _own(loss: str, A: Any, y: Any, alpha: float, keywords: dict[str, Any]) -> Any:
    import lassodual as ld
    from lassodual.verbs.audit.cases import Case

    solution = ld.solve(Case(A, y, alpha, keywords, loss).model())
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


def adelie(A: Any, y: Any, alpha: float, weights: Any = None, intercept: bool = False) -> Any:
    import adelie as ad

    state = ad.grpnet(
        np.asfortranarray(A),
        ad.glm.gaussian(y),
        lmda_path=np.array([alpha]),
        penalty=weights,
        intercept=intercept,
        tol=TOLERANCE**2,
        max_iters=PASSES,
        early_exit=False,
        progress_bar=False,
    )
    if not state.betas.shape[0]:
        raise RuntimeError("adelie returned no solution")
    return state.betas[-1].toarray().ravel(), state.intercepts[-1]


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


def through_cvxpy(solver: str, loss: str, A: Any, y: Any, alpha: float) -> Any:
    """The problem as a user would write it, at the solver's defaults."""
    import cvxpy as cp

    x = cp.Variable(A.shape[1])
    fit = cp.norm2(A @ x - y) if loss == "sqrt" else cp.sum_squares(A @ x - y) / 2
    problem = cp.Problem(cp.Minimize(fit + alpha * cp.norm1(x)))
    problem.solve(solver=solver)
    if x.value is None:
        raise RuntimeError(f"{solver} reported {problem.status}")
    return x.value
