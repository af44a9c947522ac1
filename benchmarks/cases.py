"""The benchmark's inputs, and the one measure of accuracy that every solver must meet.

This module needs only NumPy and SciPy, so that a peer in another environment can import it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

ACCURACY = 1e-9
ENTRIES_PER_COLUMN, WORDS_PER_ROW = 10, 40


@dataclass(frozen=True)
class Case:
    """`design` is "ar" (`rho` to the distance), "equi" (all pairs `rho`), "sparse", "text" or
    the name of a real data set."""

    rows: int
    cols: int
    design: str
    rho: float
    share: float
    keyword: str = ""
    loss: str = "squared"
    order: str = "F"
    dtype: str = "float64"

    def __str__(self) -> str:
        design = f"{self.design} {self.rho}" if self.rho else self.design
        extras = [
            self.keyword,
            self.loss * (self.loss != "squared"),
            "row-major" * (self.order == "C"),
            self.dtype * (self.dtype != "float64"),
        ]
        parts = [f"{self.rows} × {self.cols}", design, f"α {self.share}", *extras]
        return ", ".join(filter(None, parts))


def scattered(shape: tuple[int, int], count: int, rng: np.random.Generator) -> Any:
    """`count` normal entries at random places."""
    entries = rng.standard_normal(count)
    places = [rng.integers(size, size=count, dtype=np.int32) for size in shape]
    return scipy.sparse.csc_matrix((entries, places), shape=shape)


def _text(rows: int, cols: int, rng: np.random.Generator) -> Any:
    """The tf-idf, in rows of length 1, of words whose frequencies follow Zipf's law."""
    frequencies = 1 / np.arange(1, cols + 1)
    words = rng.choice(cols, WORDS_PER_ROW * rows, p=frequencies / frequencies.sum())
    entries = np.ones(len(words)), (np.arange(len(words)) // WORDS_PER_ROW, words)
    A = scipy.sparse.csc_matrix(entries, shape=(rows, cols))
    A = A.multiply(1 + np.log((1 + rows) / (1 + np.diff(A.indptr))))
    return A.multiply(1 / np.sqrt(A.power(2).sum(axis=1))).tocsc()


def matrix(case: Case, rng: np.random.Generator) -> Any:
    if case.design == "sparse":
        return scattered((case.rows, case.cols), ENTRIES_PER_COLUMN * case.cols, rng)
    if case.design == "text":
        return _text(case.rows, case.cols, rng)
    columns = rng.standard_normal((case.cols, case.rows))
    if case.design == "equi":
        columns *= np.sqrt(1 - case.rho)
        columns += np.sqrt(case.rho) * rng.standard_normal(case.rows)
    elif case.rho:
        for j in range(1, case.cols):
            columns[j] = case.rho * columns[j - 1] + np.sqrt(1 - case.rho**2) * columns[j]
    return np.asarray(columns.T, case.dtype, case.order)  # type: ignore[call-overload]


def response(A: Any, rng: np.random.Generator) -> np.ndarray:
    """A sparse signal that is three times the noise."""
    (rows, cols), count = A.shape, max(2, min(A.shape) // 10)
    x = np.zeros(cols)
    x[rng.choice(cols, count, replace=False)] = rng.standard_normal(count)
    signal, noise = A @ x, rng.standard_normal(rows)
    return signal + noise * np.linalg.norm(signal) / (3 * np.linalg.norm(noise))


def _data(case: Case, rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    if case.design in ("diabetes", "digits"):
        from sklearn import datasets

        A, y = getattr(datasets, f"load_{case.design}")(return_X_y=True)
        return np.asfortranarray(A - A.mean(axis=0)), y - y.mean()
    return (A := matrix(case, rng)), response(A, rng)


def draw(case: Case, seed: int) -> tuple[Any, np.ndarray, float, dict[str, Any]]:
    """`A`, `y`, α and the keywords of `ld.lasso`."""
    rng = np.random.default_rng([seed, case.rows, case.cols])
    A, y = _data(case, rng)
    alpha = case.share * np.abs(y @ A).max() / (np.linalg.norm(y) if case.loss == "sqrt" else 1)
    row_weights = rng.uniform(0.5, 1.5, case.rows)
    choices = {
        "intercept": True,
        "positive": True,
        "weights": rng.uniform(0.5, 1.5, case.cols),
        "l2": float(alpha),
        "sample_weight": row_weights / row_weights.mean(),
    }
    return A, y, float(alpha), {key: choices[key] for key in choices if key == case.keyword}


def relative_gap(
    A: Any, y: np.ndarray, alpha: float, keywords: dict[str, Any], x: np.ndarray
) -> float:
    """The squared loss's duality gap at the rescaled residual of `x`, over the objective."""
    s, l2 = keywords.get("sample_weight", 1.0), keywords.get("l2", 0.0)
    limits = alpha * keywords.get("weights", np.ones(len(x)))
    r = y - A @ x
    if keywords.get("intercept"):
        r -= r.mean()
    p = s * r
    reach = p @ A if keywords.get("positive") else np.abs(p @ A)
    primal = r @ p / 2 + limits @ np.abs(x) + l2 * (x @ x) / 2
    if l2:
        dual = y @ p - p @ (p / s) / 2 - np.square(np.maximum(reach - limits, 0)).sum() / (2 * l2)
    else:
        p = p / max(1.0, (reach / limits).max())
        dual = y @ p - p @ (p / s) / 2
    return float((primal - dual) / primal)
