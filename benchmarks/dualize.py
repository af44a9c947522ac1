"""Time `dualize` against CVXPY's own compilation of the same problem. A ratio below 1 is a win.

Run `python benchmarks/dualize.py`. Each time is the least CPU time over fresh copies of the
problem, since CVXPY caches its work. CVXPY compiles for Clarabel.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

import lassodual as ld

SIZES = (10, 20, 15), (100, 300, 5), (1000, 2000, 2)


def problems(rows: int, cols: int) -> dict[str, Callable[[cp.Variable], Any]]:
    """For each name, a function from the variable to an objective and constraints."""
    rng = np.random.default_rng(0)
    A, y = rng.normal(size=(rows, cols)), rng.normal(size=rows)
    S = sp.random_array((20 * rows, cols), density=5 / cols, rng=rng, format="csr")
    Q, c, alpha = A.T @ A + np.eye(cols), rng.normal(size=cols), cp.Parameter(nonneg=True, value=1)
    seen = rng.random((rows // 10 + 2, cols // 20 + 2)) < 0.5

    def fit(x: cp.Variable) -> cp.Expression:
        return cp.sum_squares(A @ x - y) / 2

    def completion(X: cp.Variable) -> Any:
        return (cp.sum_squares(cp.multiply(seen, X - 1)) + cp.normNuc(X),)

    def logistic(x: cp.Variable) -> Any:
        return (cp.sum(cp.logistic(cp.multiply(np.sign(y), A @ x + cp.Variable()))) + cp.norm1(x),)

    return {
        "least squares": lambda x: (fit(x),),
        "Lasso": lambda x: (fit(x) + cp.norm1(x),),
        "with a parameter": lambda x: (fit(x) + alpha * cp.norm1(x),),
        "sparse": lambda x: (cp.sum_squares(S @ x - 1) + cp.norm1(x),),
        "elastic net": lambda x: (fit(x) + cp.norm1(x) + cp.sum_squares(x),),
        "group": lambda x: (fit(x) + sum(cp.norm(x[j : j + 5]) for j in range(0, cols, 5)),),
        "fused": lambda x: (fit(x) + cp.norm1(x) + cp.tv(x),),
        "basis pursuit": lambda x: (cp.norm1(x), A @ x == y),
        "constrained": lambda x: (fit(x) + cp.norm1(x), cp.sum(x) == 1, x >= -1),
        "logistic": logistic,
        "linear program": lambda x: (c @ x, A @ x <= y),
        "quadratic program": lambda x: (cp.quad_form(x, Q, assume_PSD=True) + c @ x, x >= 0),
        "loop over rows": lambda x: (sum((A[i] @ x - y[i]) ** 2 for i in range(rows // 2)),),
        "matrix completion": lambda x: completion(cp.Variable(seen.shape)),
    }


def seconds(work: Callable[[cp.Problem], Any], build: Any, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        problem = build()
        start = time.process_time()
        work(problem)
        times.append(time.process_time() - start)
    return min(times)


def ratio(build: Callable[[], cp.Problem], repeats: int) -> float:
    compiling = seconds(lambda problem: problem.get_problem_data(cp.CLARABEL), build, repeats)
    return seconds(ld.dualize, build, repeats) / compiling


def fresh(parts: Callable[[cp.Variable], Any], cols: int) -> cp.Problem:
    objective, *constraints = parts(cp.Variable(cols))
    return cp.Problem(cp.Minimize(objective), constraints)


def main() -> None:
    warnings.simplefilter("ignore")
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from problem_corpus import PROBLEMS, WITHOUT_OPTIMUM

    solvable = {name: build for name, build in PROBLEMS.items() if name not in WITHOUT_OPTIMUM}
    sets = {"corpus": (solvable, 5)}
    for rows, cols, repeats in SIZES:
        builders = {name: partial(fresh, each, cols) for name, each in problems(rows, cols).items()}
        sets[f"{rows} × {cols}"] = builders, repeats
    for label, (builders, repeats) in sets.items():
        ratios = {name: ratio(build, repeats) for name, build in builders.items()}
        worst = max(ratios, key=ratios.__getitem__)
        median = np.median(list(ratios.values()))
        print(f"{label:<12} median {median:.2f}, worst {ratios[worst]:.2f} ({worst})")


if __name__ == "__main__":
    main()
