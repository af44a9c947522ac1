"""Every verb, through Python and through the command line."""

import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cvxpy as cp
import model_cases
import numpy as np
import pandas as pd
from cases import Case, draw
from contenders import best_time
from model_contenders import proved
from tables import header, ms, row

import lassodual as ld

MODELS = ["squared", "sqrt", "logistic", "squared_hinge", "multinomial", "poisson", "huber"]
MODELS += ["quantile", "group", "multitask", "slope"]
USUAL = Case(100, 1000, "ar", 0.5, 0.1)
INPUTS = [
    replace(case, loss=model)
    for case in (
        replace(USUAL, order="C", dtype="float32"),
        replace(USUAL, share=1e-5),
        Case(2000, 50, "ar", 0.5, 0.1, "frame"),
        Case(1000, 5000, "text", 0, 0.1),
    )
    for model in ("squared", "logistic")
]
# Each verb with the rows and the columns that it starts from.
GROWING = [("solve", 200, 1000), ("verify", 30, 200)]
FLAGS = ["--loss logistic", "--loss quantile", "--penalty group --groups 5", "--penalty slope"]
# The seconds for which one call is repeated.
BUDGET = 0.05


def _model(case: Case, A: Any, y: Any, alpha: float) -> ld.Model:
    return (ld.sqrt_lasso if case.loss == "sqrt" else ld.lasso)(A, y, alpha)


def peak_bytes(call: Callable[[], Any]) -> int:
    """The most bytes that Python and NumPy allocate during a call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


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
        copies = f"{peak_bytes(ours) / A.nbytes:.2f}"
        row(name, support, ms(theirs), ms(own), f"{theirs / own:.1f}", copies)


def builder(case: Case, seed: int) -> Callable[[], ld.Model]:
    """Makes the model that the case's `loss` names. The keyword "frame" mixes a frame's types."""
    drawn_as = "logistic" if case.loss == "squared_hinge" else case.loss
    problem = model_cases.draw(replace(case, loss=drawn_as), seed)
    A, regression = problem.A, proved(problem._replace(model=case.loss)).model.regression
    if case.keyword == "frame":
        A = pd.DataFrame(A).astype({0: "Float64", 1: "float32", 2: object})
        A[3] = A[3] > 0
    parts = regression.loss, regression.penalty
    alpha = case.share * ld.alpha_max(ld.regression(A, problem.y, 1, *parts))
    return partial(ld.regression, A, problem.y, alpha, *parts)


def _seconds(verb: Callable[..., Any], build: Callable[[], ld.Model], *more: Any) -> float:
    """Each call gets a model of its own, whose making is timed too."""
    return best_time(lambda: verb(build(), *more), BUDGET)


def _cell(*arguments: Any) -> str:
    try:
        return ms(_seconds(*arguments))
    except ld.InputError:
        return "refused"


def _warm(case: Case, seed: int) -> None:
    """Compile, and import, what the case needs."""
    model = builder(replace(case, rows=30, cols=50, share=0.3), seed)()
    ld.verify(model)
    ld.derive(model)


def in_python(options: Namespace) -> None:
    """Milliseconds of CPU. `solve_grid` takes ten penalties, and `check` is given a solution."""
    names = ["solve", "solve_grid", "verify", "check", "screen", "derive", "prove", "exact", "path"]
    header("Case", "Support", *(f"`{name}`" for name in names))
    for case in [replace(USUAL, loss=model) for model in MODELS] + INPUTS:
        _warm(case, options.seed)
        build = builder(case, options.seed)
        model = build()
        alphas = np.geomspace(model.alpha / case.share, model.alpha, 10)
        x = ld.solve_grid(model, alphas)[-1].x
        more = {"solve_grid": [alphas], "check": [x], "screen": [x]}
        offered = names if model.lasso else names[: names.index("prove")]
        cells = [_cell(getattr(ld, name), build, *more.get(name, [])) for name in offered]
        row(case, np.count_nonzero(x), *cells, *[""] * (len(names) - len(cells)))


def _costs(verb: Callable[..., Any], case: Case, seed: int) -> Any:
    build = builder(case, seed)
    return np.array([_seconds(verb, build), peak_bytes(lambda: verb(build()))])


def growth(options: Namespace) -> None:
    """By how many times the time and the peak memory grow, at ten times the columns or the rows."""
    sides = ("cols", "rows")
    titles = (f"`{name}`, {r} × {c}: 10 × {side}" for name, r, c in GROWING for side in sides)
    header("Model (time, memory)", *titles)
    text = [replace(USUAL, design="text", loss=model) for model in ("squared", "logistic")]
    for kind in [replace(USUAL, loss=model) for model in MODELS] + text:
        _warm(kind, options.seed)
        cells = []
        for name, rows, cols in GROWING:
            case = replace(kind, rows=rows, cols=cols, share=0.3)
            sizes = case, *(replace(case, **{side: 10 * getattr(case, side)}) for side in sides)
            base, *larger = (_costs(getattr(ld, name), size, options.seed) for size in sizes)
            cells += ["{:.1f}, {:.1f}".format(*costs / base) for costs in larger]
        row(kind.loss + ", text" * (kind in text), *cells)


def _command_time(*arguments: Any, repeats: int = 1, **environment: str) -> str:
    times = []
    for _ in range(repeats):
        start, command = os.times(), [sys.executable, *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        times.append(sum(os.times()[2:4]) - sum(start[2:4]))
    return ms(min(times))


def commands(options: Namespace) -> None:
    """The CPU time of whole commands, on a CSV file of 100 × 1000 whose `y` is 0 or 1."""
    problem = model_cases.draw(replace(USUAL, loss="logistic"), options.seed)
    run = partial(_command_time, "-m", "lassodual")
    header("Command", "ms")
    row('`python -c "import cvxpy"`', _command_time("-c", "import cvxpy", repeats=3))
    row("`lassodual --help`", run("--help", repeats=3))
    with tempfile.TemporaryDirectory() as folder:
        table, answer = Path(folder, "data.csv"), Path(folder, "answer.json")
        pd.DataFrame(problem.A).add_prefix("x").assign(y=problem.y).to_csv(table, index=False)
        model = ld.lasso(problem.A, problem.y, problem.alpha)
        answer.write_text(json.dumps(ld.solve(model).to_dict()))
        row("`lassodual verify`, with nothing compiled", run("verify", NUMBA_CACHE_DIR=folder))
        row("`lassodual verify`", run("verify", NUMBA_CACHE_DIR=folder))
        data = [table, "--target", "y", "--alpha", problem.alpha]
        for name in ("solve", "verify", "check", "path", "derive"):
            more = ["--coef", answer] if name == "check" else []
            row(f"`lassodual {name} data.csv …`", run(name, *data, *more))
        for flags in FLAGS:
            row(f"`lassodual solve data.csv … {flags}`", run("solve", *data, *flags.split()))
