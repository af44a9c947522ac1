"""Every verb, through Python and through the command line."""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
from cases import Case, draw
from contenders import best_time
from tables import header, ms, row

import lassodual as ld

SIZES = [
    Case(10, 20, "ar", 0.5, 0.1),
    Case(100, 1000, "ar", 0.5, 0.1),
    Case(100, 1000, "ar", 0.5, 0.5, loss="sqrt"),
    Case(2000, 50000, "ar", 0.5, 0.3),
    Case(20000, 1_000_000, "sparse", 0, 0.3),
]


def _model(case: Case, A: Any, y: Any, alpha: float) -> ld.Model:
    return (ld.sqrt_lasso if case.loss == "sqrt" else ld.lasso)(A, y, alpha)


def _peak(call: Callable[[], Any], A: Any) -> str:
    """The most that Python and NumPy allocate during a call, in units of the size of `A`."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = A.nbytes if isinstance(A, np.ndarray) else A.data.nbytes + A.indices.nbytes
    return f"{peak / size:.2f}"


def by_hand(case: Case, A: Any, y: Any, alpha: float) -> None:
    x, p = cp.Variable(case.cols), cp.Variable(case.rows)
    loss, gain = cp.sum_squares(A @ x - y) / 2, y @ p - cp.sum_squares(p) / 2
    feasible = [cp.norm_inf(A.T @ p) <= alpha]
    if case.loss == "sqrt":
        loss, gain, feasible = cp.norm2(A @ x - y), y @ p, [*feasible, cp.norm2(p) <= 1]
    cp.Problem(cp.Minimize(loss + alpha * cp.norm1(x))).solve(solver=cp.CLARABEL)
    cp.Problem(cp.Maximize(gain), feasible).solve(solver=cp.CLARABEL)


def verified(case: Case, *data: Any) -> None:
    assert ld.verify(_model(case, *data)).verdict == "verified"


def verify(options: Namespace) -> None:
    header("Case", "Support", "By hand, ms", "`verify`, ms", "Ratio", "Peak memory / `A`")
    for rows, cols, loss, noise in (
        (20, 50, "squared", False),
        (20, 50, "sqrt", False),
        (300, 3000, "squared", False),
        (300, 3000, "squared", True),
        (300, 3000, "sqrt", False),
    ):
        case = Case(rows, cols, "ar", 0, 0.1, loss=loss)
        A, y, alpha, _ = draw(case, options.seed)
        if noise:
            y = np.random.default_rng(options.seed).standard_normal(rows)
            alpha = case.share * np.abs(y @ A).max()
        ours = partial(verified, case, A, y, alpha)
        ours()
        theirs, own = best_time(partial(by_hand, case, A, y, alpha)), best_time(ours)
        support = np.count_nonzero(ld.solve(_model(case, A, y, alpha)).x)
        name = f"{rows} × {cols}, {loss}" + ", y pure noise" * noise
        row(name, support, ms(theirs), ms(own), f"{theirs / own:.1f}", _peak(ours, A))


def _on_new_model(verb: Callable[..., Any], model: Callable[[], ld.Model], *more: Any) -> Any:
    return verb(model(), *more)


def _time_or_refusal(call: Callable[[], Any]) -> str:
    try:
        return ms(best_time(call, 0.2))
    except ld.InputError:
        return "refused"


def in_python(options: Namespace) -> None:
    """Milliseconds. Each verb gets a model of its own, whose making is timed too."""
    verbs = ["one pass", "model", "solve", "verify", "check", "screen", "prove", "exact", "path"]
    header("Case", *verbs, "derive")
    for case in SIZES:
        A, y, alpha, _ = draw(case, options.seed)
        model = partial(_model, case, A, y, alpha)
        x, calls = ld.solve(model()).x, [partial(A.T.dot, y), model]
        for name in [*verbs[2:], "derive"]:
            more = (x,) if name in ("check", "screen") else ()
            calls.append(partial(_on_new_model, getattr(ld, name), model, *more))
        row(case, *map(_time_or_refusal, calls))


def _wall_time(*arguments: Any, repeats: int = 3, **environment: str) -> float:
    times = []
    for _ in range(repeats):
        start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        times.append(time.perf_counter() - start)
    return min(times)


def commands(options: Namespace) -> None:
    """Wall time of whole commands, on a CSV file of 200 × 1000."""
    A, y, alpha, _ = draw(Case(200, 1000, "ar", 0.5, 0.1), options.seed)
    run = partial(_wall_time, "-m", "lassodual")
    header("Command", "ms")
    row('`python -c "import cvxpy"`', ms(_wall_time("-c", "import cvxpy", repeats=9)))
    row("`lassodual --help`", ms(run("--help", repeats=9)))
    with tempfile.TemporaryDirectory() as folder:
        table, answer = Path(folder, "data.csv"), Path(folder, "answer.json")
        names = ",".join([*(f"x{j}" for j in range(1000)), "y"])
        np.savetxt(table, np.column_stack([A, y]), delimiter=",", header=names, comments="")
        answer.write_text(json.dumps(ld.solve(ld.lasso(A, y, alpha)).to_dict()))
        first = run("verify", repeats=1, NUMBA_CACHE_DIR=folder)
        row("`lassodual verify`, the first time after installing", ms(first))
        row("`lassodual verify`", ms(run("verify")))
        data = [table, "--target", "y", "--alpha", alpha]
        for name in ("verify", "solve", "check", "path", "derive"):
            more = ["--coef", answer] if name == "check" else []
            row(f"`lassodual {name} data.csv …`", ms(run(name, *data, *more)))
    row("`lassodual audit --solver lassodual`", ms(run("audit", "--solver", "lassodual")))
    row("`lassodual verify --count 1000`", ms(run("verify", "--count", 1000, repeats=1)))


def growth(options: Namespace) -> None:
    """`solve` and `verify` at ten times the columns."""
    header("Case", "`solve`, ms", "Peak memory / `A`", "`verify`, ms", "Peak memory / `A`")
    for rows, cols, design in ((500, 20_000, "ar"), (5000, 100_000, "sparse")):
        for case in (Case(rows, times * cols, design, 0, 0.3) for times in (1, 10)):
            A, y, alpha, _ = draw(case, options.seed)
            model, cells = partial(_model, case, A, y, alpha), []
            for call in (partial(_on_new_model, verb, model) for verb in (ld.solve, ld.verify)):
                cells += [ms(best_time(call)), _peak(call, A)]
            row(case, *cells)
