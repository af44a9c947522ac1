"""Accelerated proximal gradient steps, with restarts."""

import numpy as np

from lassodual.data.inputs import Array
from lassodual.solvers.point import Point
from lassodual.structure import Regression

STEPS = 5000


class SmoothSolver:
    def __init__(self, regression: Regression) -> None:
        self.regression = regression
        cols, *tasks = regression.x_shape
        self.u = np.zeros((cols + 1, *tasks))

    def solve(self, alpha: float) -> Point:
        r, A = self.regression, self.regression.design.values
        unit = r.design.norms.max() / np.sqrt(A.shape[0]) * r.intercept

        def gradient(u: Array) -> Array:
            p = r.dual_point(A @ u[:-1] + unit * u[-1])
            return np.concatenate((r.l2.value * u[:-1] - A.T @ p, [-unit * p.sum(axis=0)]))

        u = v = self.u
        step, age = 16 / r.design.norms.max() ** 2 / np.max(r.row_weights), 0
        for _ in range(STEPS):
            new = v - step * (g := gradient(v))
            new[:-1] = r.penalty.prox(new[:-1], step * alpha)
            d = new - v
            if np.abs(d).max() <= 1e-15 * np.abs(new).max():
                break
            if not step * np.vdot(gradient(new) - g, d) <= np.vdot(d, d):
                step /= 2
                continue
            age = 0 if np.vdot(d, new - u) < 0 else age + 1
            u, v = new, new + age / (age + 3) * (new - u)
        self.u = u
        b = unit * u[-1]
        return Point(u[:-1], b if u.ndim > 1 else float(b), r.dual_point(A @ u[:-1] + b))
