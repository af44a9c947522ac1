"""Work that is easily made slow, each timed beside a yardstick from the same run.

To add a row, write a function from the seed to the two times, and list it in `ROWS`.
"""

import json
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from cases import Case, draw, matrix, response, scattered
from contenders import GRID, best_time, lars
from tables import header, ms, row
from verbs import by_hand, peak_bytes, verified

import lassodual as ld
from lassodual.polyhedral import certificate


class Row(NamedTuple):
    """`measure(seed)` gives the CPU seconds of the work and of its yardstick."""

    work: str
    yardstick: str
    measure: Callable[[int], tuple[float, float]]


def _once(call: Callable[[], Any]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def prove_without_ties(case: Case, seed: int) -> tuple[float, float]:
    A, y, alpha, _ = draw(case, seed)
    return (
        best_time(lambda: ld.prove(ld.lasso(A, y, alpha))),
        best_time(lambda: ld.solve(ld.lasso(A, y, alpha))),
    )


def path_with_ties(seed: int) -> tuple[float, float]:
    """Half of the columns are means of two others."""
    A, y, *_ = draw(Case(100, 400, "ar", 0, 0), seed)
    half = np.round(64 * A[:, :200]) / 64
    tied = np.hstack([half, (half + np.roll(half, 1, axis=1)) / 2])
    ld.path(ld.lasso(tied, y, 0))  # The compiler is not timed.
    return (
        best_time(lambda: ld.path(ld.lasso(tied, y, 0))),
        best_time(lambda: ld.path(ld.lasso(A, y, 0))),
    )


def _large_model(seed: int) -> ld.Model:
    """About 300 coefficients are nonzero."""
    rng = np.random.default_rng(seed)
    A, y = rng.standard_normal((500, 5000)), rng.standard_normal(500)
    return ld.lasso(A, y, 0.2 * np.abs(y @ A).max())


def write_certificate(seed: int) -> tuple[float, float]:
    model = _large_model(seed)
    with tempfile.TemporaryDirectory() as folder:
        save = _once(lambda: ld.prove(model).certificate.save(Path(folder, "proof.json")))
    return save, _once(lambda: json.dumps(model.A.tolist()))


def check_certificate(seed: int) -> tuple[float, float]:
    found = ld.prove(_large_model(seed)).certificate
    with patch.object(certificate, "MOST_SPELLED", np.inf):
        spelled = found.to_json()

    def check(text: str) -> None:
        assert ld.check_certificate(text)

    return _once(partial(check, found.to_json())), _once(partial(check, spelled))


def verify_small(loss: str, seed: int) -> tuple[float, float]:
    case = Case(20, 50, "ar", 0, 0.1, loss=loss)
    data = draw(case, seed)[:3]
    return best_time(partial(verified, case, *data)), best_time(partial(by_hand, case, *data))


def verify_copies(seed: int) -> float:
    """The peak of `verify` beyond the model itself, in copies of `A`."""
    A, y, alpha, _ = draw(Case(300, 10_000, "ar", 0, 0.3), seed)
    model = ld.lasso(A, y, alpha)
    ld.verify(model)
    return peak_bytes(partial(ld.verify, model)) / A.nbytes


def _solved(A: Any, y: Any, alpha: float) -> None:
    assert ld.solve(ld.lasso(A, y, alpha)).verdict == "verified"


def frame(kind: str, seed: int) -> tuple[float, float]:
    """The last column is `bool`, or all columns are `Float64`."""
    A, y, alpha, _ = draw(Case(5000, 200, "ar", 0.5, 0.1), seed)
    A[:, -1] = A[:, -1] > 0
    plain = pd.DataFrame(A)
    if kind == "bool":
        mixed = pd.get_dummies(plain, columns=[A.shape[1] - 1], drop_first=True)
    else:
        mixed = plain.astype(kind)
    return best_time(lambda: _solved(mixed, y, alpha)), best_time(lambda: _solved(plain, y, alpha))


def small_alpha(text: bool, seed: int) -> tuple[float, float]:
    rng = np.random.default_rng(seed)
    words = Case(3000, 20000, "text", 0, 0)
    A = matrix(words, rng) if text else scattered((6300, 16000), 100_000, rng)
    y = response(A, rng)
    largest = np.abs(y @ A).max()
    other = best_time(lambda: _solved(A, y, 1e-3 * largest))
    return _once(lambda: _solved(A, y, 1e-4 * largest)), other


def proved_grid(rows: int, cols: int, seed: int) -> tuple[float, float]:
    A, y, alpha, _ = draw(Case(rows, cols, "ar", 0.7, 0.01), seed)
    alphas = np.geomspace(100 * alpha, alpha, GRID)
    return (
        best_time(lambda: ld.solve_grid(ld.lasso(A, y, alpha), alphas)),
        best_time(lambda: lars(A, y, alphas, 0.0, "squared")),
    )


ROWS = [
    Row("A frame with a bool column, 5000 × 200", "The same in floats", partial(frame, "bool")),
    Row("A frame of nullable floats", "The same in floats", partial(frame, "Float64")),
    Row("Sparse 6300 × 16000, α 1e-4", "The same at 1e-3", partial(small_alpha, False)),
    Row("Text 3000 × 20000, α 1e-4", "The same at 1e-3", partial(small_alpha, True)),
    *(
        Row(f"`solve_grid`, {rows} × {cols}", "`lars_path`", partial(proved_grid, rows, cols))
        for rows, cols in ((70, 7000), (5000, 500))
    ),
    *(
        Row(f"`verify`, {loss}, 20 × 50", "The pair written by hand", partial(verify_small, loss))
        for loss in ("squared", "sqrt")
    ),
    *(
        Row(f"`prove` with no ties, {case}", "`solve`", partial(prove_without_ties, case))
        for case in (Case(20, 50, "ar", 0.5, 0.1), Case(500, 5000, "ar", 0, 0.03))
    ),
    Row("`path` under lasting ties, 100 × 400", "The same with no ties", path_with_ties),
    Row("Making and saving a certificate, 500 × 5000", "`A` alone as JSON", write_certificate),
    Row("Checking that certificate", "The same in version 1", check_certificate),
]


def main(options: Namespace) -> None:
    # The compiler is not timed.
    frame("bool", options.seed)
    words = matrix(Case(300, 2000, "text", 0, 0), rng := np.random.default_rng(0))
    _solved(words, response(words, rng), 0.01)
    header("Work", "ms", "Yardstick", "ms", "Ratio")
    for work, yardstick, measure in ROWS:
        own, other = measure(options.seed)
        row(work, ms(own), yardstick, ms(other), f"{own / other:.2g}")
    row("Peak memory of `verify`, 300 × 10000", "", "`A`", "", f"{verify_copies(options.seed):.2f}")
