"""Time one solver on each model that arrives on standard input, as contenders.py does the Lasso."""

import sys
from functools import partial
from typing import Any

import numpy as np
from cases import ACCURACY, Case
from contenders import MANY, serve
from model_cases import DELTA, GROUP, TAU, Problem, draw


def proved(problem: Problem) -> Any:
    import lassodual as ld

    model, A, y, alpha, intercept = problem
    if model in ("huber", "quantile"):
        parts = {"loss": ld.losses.Huber(DELTA) if model == "huber" else ld.losses.Quantile(TAU)}
    elif model == "group":
        parts = {"penalty": ld.penalties.Group([GROUP] * (A.shape[1] // GROUP))}
    elif model == "slope":
        parts = {"penalty": ld.penalties.Slope(problem.sequence)}
    else:
        parts = {"penalty" if model == "multitask" else "loss": model}
    solution = ld.solve(ld.regression(A, y, alpha, **parts, intercept=intercept))
    assert solution.verdict == "verified"
    return solution


def lassodual(problem: Problem, tol: float) -> Any:
    return (solution := proved(problem)).x, solution.intercept


def _fitted(estimator: Any, problem: Problem) -> Any:
    estimator.set_params(fit_intercept=problem.intercept)
    estimator.fit(problem.A, problem.y)
    return np.squeeze(estimator.coef_.T), np.squeeze(estimator.intercept_)


def sklearn(problem: Problem, tol: float) -> Any:
    from sklearn import linear_model

    model, _, y, alpha, intercept = problem
    options = {"tol": tol, "max_iter": MANY}
    if model == "quantile":
        estimator = linear_model.QuantileRegressor(quantile=TAU, alpha=alpha / len(y))
    elif model == "multitask":
        estimator = linear_model.MultiTaskLasso(alpha / len(y), **options)
    else:
        # liblinear has two classes, and penalises an intercept.
        solver = "saga" if intercept or model == "multinomial" else "liblinear"
        options |= {"l1_ratio": 1, "solver": solver, "random_state": 0}
        estimator = linear_model.LogisticRegression(C=1 / alpha, **options)
    return _fitted(estimator, problem)


def celer(problem: Problem, tol: float) -> Any:
    import celer

    model, A, y, alpha, _ = problem
    options = {"tol": tol, "max_iter": 1000, "max_epochs": MANY}
    if model == "logistic":
        return _fitted(celer.LogisticRegression(C=1 / alpha, **options), problem)
    if model == "group":
        return _fitted(celer.GroupLasso(GROUP, alpha / len(y), **options), problem)
    # Its estimator for several tasks does not run with this scikit-learn, but its solver does.
    path = celer.homotopy.mtl_path(A, np.asfortranarray(y), alphas=[alpha / len(y)], **options)
    return path[1][..., 0].T, 0.0


def skglm(problem: Problem, tol: float) -> Any:
    import skglm
    from skglm import datafits, penalties, solvers
    from skglm.experimental import PDCD_WS, Pinball

    model, A, y, alpha, intercept = problem
    options = {"tol": tol, "max_iter": 1000, "fit_intercept": intercept}
    if model in ("group", "multitask"):
        kind = partial(skglm.GroupLasso, GROUP) if model == "group" else skglm.MultiTaskLasso
        return _fitted(kind(alpha=alpha / len(y), max_epochs=MANY, **options), problem)
    penalty, solver = penalties.L1(alpha / len(y)), solvers.ProxNewton(**options)
    if model == "huber":
        datafit, solver = datafits.Huber(DELTA), solvers.AndersonCD(max_epochs=MANY, **options)
    elif model == "quantile":
        datafit, penalty = Pinball(TAU), penalties.L1(alpha)
        solver = PDCD_WS(tol=tol, max_iter=MANY)
    elif model == "slope":
        datafit, penalty = datafits.Quadratic(), penalties.SLOPE(alpha / len(y) * problem.sequence)
        solver = solvers.FISTA(MANY, tol, "fixpoint")
    else:
        datafit = datafits.Logistic() if model == "logistic" else datafits.Poisson()
    x = solver.solve(A, 2 * y - 1 if model == "logistic" else y, datafit, penalty)[0]
    return x[: A.shape[1]], x[A.shape[1] :].sum()


def sortedl1(problem: Problem, tol: float) -> Any:
    from sortedl1 import Slope

    estimator = Slope(problem.sequence, problem.alpha / len(problem.y), tol=tol, max_iter=MANY)
    return _fitted(estimator, problem)


def adelie(problem: Problem, tol: float, levels: int = 1) -> Any:
    import adelie as ad

    model, A, y, alpha, intercept = problem
    name = {"logistic": "binomial", "group": "gaussian", "multitask": "multigaussian"}
    outputs, cols = y[0].size, A.shape[1]
    groups = np.arange(0, cols, GROUP if model == "group" else 1)
    state = ad.grpnet(
        A if isinstance(A, np.ndarray) else ad.matrix.sparse(A),
        getattr(ad.glm, name.get(model, model))(y),
        groups=groups,
        penalty=np.ones(len(groups)),
        lmda_path=alpha / len(y) / outputs * 1.7 ** np.arange(levels)[::-1],
        intercept=intercept,
        tol=tol,
        irls_tol=tol**0.5,
        max_iters=MANY,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas[-1].toarray().reshape(cols, *y.shape[1:]), state.intercepts[-1]


SOLVERS = {each.__name__: each for each in (lassodual, sklearn, celer, skglm, sortedl1, adelie)}
# On wide data adelie is often faster by way of a few larger penalties.
SOLVERS["adelie path"] = partial(adelie, levels=4)
# Who solves each model, with the likely winner first, so that its time can cap the others'.
PEERS = {
    "logistic": ["adelie path", "adelie", "sklearn", "celer", "skglm"],
    "poisson": ["adelie path", "adelie", "skglm"],
    "huber": ["skglm"],
    "quantile": ["sklearn", "skglm"],
    "group": ["adelie path", "adelie", "celer", "skglm"],
    "multitask": ["adelie path", "adelie", "sklearn", "celer", "skglm"],
    "slope": ["sortedl1", "skglm"],
    "multinomial": ["sklearn"],
}
# The exponents of the tolerances to try. adelie's tolerance is on a squared quantity.
LADDERS = {"lassodual": [0], "adelie": range(7, 25), "adelie path": range(7, 25)}


def _fitter(name: str, case: Case, seed: int, lower: float) -> tuple[Any, Any]:
    problem = draw(case, seed)

    def accurate(found: Any) -> bool:
        return problem.objective(*found) <= lower * (1 + ACCURACY)

    return partial(SOLVERS[name], problem), accurate


def _supports(name: str, case: Case) -> bool:
    return name == "lassodual" or name in PEERS[case.loss]


if __name__ == "__main__":
    serve(sys.argv[1], _fitter, _supports, LADDERS.get(sys.argv[1], range(2, 15)))
