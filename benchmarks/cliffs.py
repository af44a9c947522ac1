"""Work that is easily made slow, each timed beside a yardstick from the same run.

To add a row, write a function from the seed to the two times, and list it in `ROWS`.
"""

import json
import tempfile
import time
import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from cases import Case, draw
from contenders import best_time
from tables import header, ms, row
from verbs import by_hand, verified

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
    return (
        best_time(lambda: ld.path(ld.lasso(tied, y, 0))),
        best_time(lambda: ld.path(ld.lasso(A, y, 0))),
    )


def _large_model(seed: int) -> ld.Model:
    """About 300 coefficients are nonzero."""
    rng = np.random.default_rng(seed)
    A, y = rng.standard_normal((500, 5000)), rng.standard_normal(500)
    return ld.lasso(A, y, 0.245 * np.abs(y @ A).max())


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
    tracemalloc.start()
    ld.verify(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / A.nbytes


ROWS = [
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
    header("Work", "ms", "Yardstick", "ms", "Ratio")
    for work, yardstick, measure in ROWS:
        own, other = measure(options.seed)
        row(work, ms(own), yardstick, ms(other), f"{own / other:.2g}")
    row("Peak memory of `verify`, 300 × 10000", "", "`A`", "", f"{verify_copies(options.seed):.2f}")
