"""Time one solver on each case that arrives on standard input, and print the seconds.

A solver runs at the loosest tolerance, in steps of ten, at which it meets `cases.ACCURACY`. Each
case gets a forked process, which an alarm ends if one fit takes more CPU time than the cap.
"""

import json
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from cases import ACCURACY, Case, draw, relative_gap

MANY = 10**7
GRID = 100


def lassodual(A: Any, y: Any, alphas: Any, tol: float, loss: str, **keywords: Any) -> Any:
    import lassodual as ld

    model = (ld.sqrt_lasso if loss == "sqrt" else ld.lasso)(A, y, alphas[-1], **keywords)
    found = ld.solve_grid(model, alphas) if len(alphas) > 1 else [ld.solve(model)]
    assert all(solution.verdict == "verified" for solution in found)
    return [solution.x for solution in found]


def path(A: Any, y: Any, alphas: Any, tol: float, loss: str) -> Any:
    import lassodual as ld

    return list(map(ld.path(ld.lasso(A, y, alphas[-1])).at, alphas))


def _strength(A: Any, alpha: float, l2: float) -> dict[str, float]:
    ratio = {"l1_ratio": alpha / (alpha + l2)} if l2 else {}
    return {"alpha": (alpha + l2) / A.shape[0], **ratio}


def _estimator(
    module: Any,
    A: Any,
    y: Any,
    alphas: Any,
    *,
    l2: float = 0.0,
    intercept: bool = False,
    sample_weight: Any = None,
    **options: Any,
) -> Any:
    kind = module.ElasticNet if l2 else module.Lasso
    if "weights" in options and hasattr(module, "WeightedLasso"):
        kind = module.WeightedLasso
    fitting = {} if sample_weight is None else {"sample_weight": sample_weight}
    estimator, found = kind(fit_intercept=intercept, warm_start=len(alphas) > 1, **options), []
    for alpha in alphas:
        estimator.set_params(**_strength(A, alpha, l2))
        found.append(estimator.fit(A, y, **fitting).coef_.copy())
    return found


def sklearn(A: Any, y: Any, alphas: Any, tol: float, loss: str, **keywords: Any) -> Any:
    from sklearn import linear_model

    options = {"tol": tol, "max_iter": MANY}
    if len(alphas) > 1:
        return linear_model.lasso_path(A, y, alphas=alphas / len(y), **options)[1].T
    return _estimator(linear_model, A, y, alphas, **options, **keywords)


def lars(
    A: Any, y: Any, alphas: Any, tol: float, loss: str, intercept: bool = False, **keywords: Any
) -> Any:
    from sklearn.linear_model import LassoLars, lars_path

    if len(alphas) > 1:
        options = {"alpha_min": alphas[-1] / len(y), "method": "lasso", "max_iter": MANY}
        knots, _, path = lars_path(A, y, Gram="auto", **options)
        places = np.interp(-alphas / len(y), -knots, np.arange(len(knots)))
        left = np.minimum(places.astype(int), len(knots) - 2)
        return (path[:, left] + (places - left) * (path[:, left + 1] - path[:, left])).T
    options = {"fit_intercept": intercept, "max_iter": MANY, "fit_path": False}
    return [LassoLars(alphas[0] / len(y), **options, **keywords).fit(A, y).coef_.ravel()]


def celer(A: Any, y: Any, alphas: Any, tol: float, loss: str, **keywords: Any) -> Any:
    import celer

    options = {"tol": tol, "max_iter": 1000, "max_epochs": MANY}
    if len(alphas) > 1:
        return celer.celer_path(A, y, "lasso", alphas=alphas / len(y), prune=True, **options)[1].T
    return _estimator(celer, A, y, alphas, **options, **keywords)


def skglm(A: Any, y: Any, alphas: Any, tol: float, loss: str, **keywords: Any) -> Any:
    import skglm

    if loss == "sqrt":
        from skglm.experimental import SqrtLasso

        return [SqrtLasso(alphas[0], tol=tol, max_iter=1000, fit_intercept=False).fit(A, y).coef_]
    return _estimator(skglm, A, y, alphas, tol=tol, max_iter=1000, max_epochs=MANY, **keywords)


def adelie(
    A: Any,
    y: Any,
    alphas: Any,
    tol: float,
    loss: str,
    *,
    l2: float = 0.0,
    intercept: bool = False,
    sample_weight: Any = None,
    weights: Any = None,
) -> Any:
    import adelie as ad

    state = ad.grpnet(
        A if isinstance(A, np.ndarray) else ad.matrix.sparse(A),
        ad.glm.gaussian(y, weights=None if sample_weight is None else sample_weight / len(y)),
        lmda_path=(alphas + l2) / len(y),
        alpha=alphas[0] / (alphas[0] + l2),
        penalty=weights,
        intercept=intercept,
        tol=tol,
        max_iters=MANY,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray()


SOLVERS = {each.__name__: each for each in (lassodual, path, lars, adelie, celer, skglm, sklearn)}
# The exponents of the tolerances to try. adelie's tolerance is on a squared quantity.
LADDERS = {"lassodual": [0], "path": [0], "lars": [0], "adelie": range(10, 31)}


def best_time(call: Callable[[], Any], budget: float = 0.5) -> float:
    """The least CPU time of a call, over as many as fit in the budget, and two at least."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
        if times[0] > 10 * budget:
            break
    # Just after a CPU timer, Linux's clock stands still until its next tick.
    return min(filter(None, times))


def _fitter(name: str, case: Case, seed: int) -> tuple[Any, Any]:
    A, y, alpha, keywords = draw(case, seed)
    alphas = np.array([alpha])
    if case.keyword == "grid":
        alphas = np.geomspace(alpha / case.share, alpha, GRID)

    def fit(tol: float) -> Any:
        # A peer would stay in float32, where it cannot meet the accuracy.
        given = A if name == "lassodual" else A.astype(np.float64, copy=False)
        return SOLVERS[name](given, y, alphas, tol, case.loss, **keywords)

    def accurate(found: Any) -> bool:
        if case.loss == "sqrt":
            # A residual of zero gives no dual point, so a proved lower bound stands in for it.
            import lassodual as ld

            model = ld.sqrt_lasso(A, y, alpha)
            return model.value(found[0]) <= ld.solve(model).lower * (1 + ACCURACY)
        pairs = zip(alphas, found, strict=True)
        return all(relative_gap(A, y, a, keywords, x) <= ACCURACY for a, x in pairs)

    return fit, accurate


def _supports(name: str, case: Case) -> bool:
    return case.loss == "squared" or name in ("lassodual", "skglm")


def _loosest(fit: Any, accurate: Any, ladder: Iterable[int], cap: float) -> float | None:
    for exponent in ladder:
        signal.setitimer(signal.ITIMER_PROF, cap)
        found = fit(10.0**-exponent)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if accurate(found):
            return best_time(partial(fit, 10.0**-exponent), 0.15)
    return None


def serve(name: str, fitter: Any, supports: Any, ladder: Iterable[int]) -> None:
    """Answer `null` for a case that the solver does not support, or does not finish in time."""
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        job = json.loads(line)
        case, cap = Case(**job.pop("case")), job.pop("cap")
        try:
            if supported := supports(name, case):
                # Imports and compilers are not timed.
                fitter(name, replace(case, rows=100, cols=200, share=0.3), **job)[0](1e-2)
        except (AttributeError, NotImplementedError, TypeError, ValueError) as refusal:
            print(f"{name} refuses {case}: {refusal}".splitlines()[0], file=sys.stderr)
            supported = False
        if not supported:
            print("null", flush=True)
            continue
        if not os.fork():
            print(json.dumps(_loosest(*fitter(name, case, **job), ladder, cap)), flush=True)
            os._exit(0)
        if os.wait()[1]:
            print("null", flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], _fitter, _supports, LADDERS.get(sys.argv[1], range(4, 17)))
