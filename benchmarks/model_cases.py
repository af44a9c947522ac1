"""The inputs of the benchmark of the models, and their objectives written out by hand.

A case's `loss` names the model: a loss with ℓ1, or a penalty with the squared loss.
"""

from typing import Any, NamedTuple

import numpy as np
from cases import Case, matrix
from scipy import special

GROUP, TASKS, CLASSES, DELTA, TAU = 5, 5, 4, 1.0, 0.3


class Problem(NamedTuple):
    model: str
    A: Any
    y: np.ndarray
    alpha: float
    intercept: bool

    @property
    def sequence(self) -> np.ndarray:
        """Benjamini and Hochberg's, for SLOPE."""
        cols = self.A.shape[1]
        return special.ndtri(1 - 0.05 * np.arange(1, cols + 1) / cols)

    def loss(self, z: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss, and minus its gradient."""
        y = self.y
        if self.model == "logistic":
            return np.sum(np.logaddexp(0, z) - y * z), y - special.expit(z)
        if self.model == "poisson":
            return special.kl_div(y, np.exp(z)).sum(), y - np.exp(z)
        if self.model == "multinomial":
            chosen, logs = np.eye(CLASSES)[y], special.log_softmax(z, axis=1)
            return -np.sum(chosen * logs), chosen - np.exp(logs)
        if self.model == "huber":
            return special.huber(DELTA, y - z).sum(), np.clip(y - z, -DELTA, DELTA)
        p = np.where(y > z, TAU, TAU - 1) if self.model == "quantile" else y - z
        return np.sum(p * (y - z)) / (1 if self.model == "quantile" else 2), p

    def sizes(self, v: np.ndarray) -> np.ndarray:
        """Of each block of the penalty."""
        width = {"group": GROUP, "multitask": TASKS}.get(self.model, 1)
        return np.linalg.norm(v.reshape(-1, width), axis=1)

    def objective(self, x: np.ndarray, b: Any) -> float:
        sizes = np.sort(self.sizes(x))[::-1]
        penalty = sizes @ self.sequence if self.model == "slope" else sizes.sum()
        return float(self.loss(self.A @ x + b)[0] + self.alpha * penalty)


def draw(case: Case, seed: int) -> Problem:
    """The signal has a spread of 3, or of 1 for counts, and the noise one of 1."""
    rng, model = np.random.default_rng([seed, case.rows, case.cols]), case.loss
    A, width = matrix(case, rng), GROUP if model == "group" else 1
    outputs = {"multitask": [TASKS], "multinomial": [CLASSES]}.get(model, [])
    x = np.zeros((case.cols // width, width, *outputs))
    chosen = rng.choice(len(x), max(2, min(A.shape) // (10 * width)), replace=False)
    x[chosen] = rng.standard_normal(x[chosen].shape)
    z = A @ x.reshape(-1, *outputs)
    z *= 3 / z.std()
    if model == "logistic":
        y = (rng.logistic(z) > 0).astype(float)
    elif model == "poisson":
        y = rng.poisson(np.exp(np.minimum(z / 3, 4))).astype(float)
    elif model == "multinomial":
        y = rng.gumbel(z).argmax(axis=1)
    elif model in ("huber", "quantile"):
        y = z + rng.standard_t(3, z.shape)
    else:
        y = rng.normal(z)
    problem = Problem(model, A, y, 0.0, case.keyword == "intercept")
    p = problem.loss(0 * z)[1]
    sizes = np.sort(problem.sizes(A.T @ (p - problem.intercept * p.mean(axis=0))))[::-1]
    largest = (sizes.cumsum() / problem.sequence.cumsum()).max() if model == "slope" else sizes[0]
    return problem._replace(alpha=float(case.share * largest))
