"""CVXPY problems as users write them. Each call makes a fresh problem."""

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy import Maximize, Minimize, Problem, norm, norm1, sum_squares

rng = np.random.default_rng(5)
N, P = 9, 6
A, y, c = rng.normal(size=(N, P)), rng.normal(size=N), rng.normal(size=P)
w, s = rng.uniform(0.5, 2, P), rng.uniform(0.5, 2, N)
some = w * [0, 1, 1, 0, 1, 1]
labels, D = np.sign(y), np.diff(np.eye(P), 2, axis=0)
Y, M = rng.normal(size=(N, 3)), rng.normal(size=(4, 3))
mask = rng.random(M.shape) < 0.7
Q, path = A.T @ A, sp.csr_array(D.T @ D)
GROUPS = [[0, 3], [1], [5, 2, 4]]


def fit(x):
    return sum_squares(A @ x - y) / 2


def least(objective, *constraints):
    return Problem(Minimize(objective), list(constraints))


def var(shape=(), **attributes):
    return cp.Variable(shape, **attributes)


def knob(value):
    return cp.Parameter(nonneg=True, value=value)


# Each takes a vector variable x of length P.
LASSOS = {
    "textbook": lambda x: least(0.5 * sum_squares(A @ x - y) + 0.7 * norm1(x)),
    "residual": lambda x: least(norm(y - A @ x) ** 2 + norm(x, 1) * 0.7),
    "mean": lambda x: least(cp.mean(cp.square(y - x @ A.T)) / 2 + cp.sum(cp.abs(x)) / 10),
    "loops": lambda x: least(sum((A[i] @ x - y[i]) ** 2 for i in range(N)) + sum(map(cp.abs, x))),
    "maximised": lambda x: Problem(Maximize(-2 * (fit(x) + knob(0.7) * norm1(x)))),
    "quad_over_lin": lambda x: least(cp.quad_over_lin(A @ x - y, 3) + cp.pnorm(2 * x, 1)),
    "quad_form": lambda x: least(cp.quad_form(A @ x - y, np.eye(N) + 0.2) + norm1(x)),
    "pos and neg": lambda x: least(fit(x) + cp.sum(cp.pos(x) + cp.neg(x))),
    "maximum": lambda x: least(fit(x) + cp.sum(cp.maximum(x, -x))),
    "multiply": lambda x: least(fit(x) + norm1(cp.multiply(some, x))),
    "inner": lambda x: least(s @ cp.square(A @ x - y) + w @ cp.abs(x)),
    "diagonal": lambda x: least(fit(x) + norm1(np.diag(some) @ x)),
    "sparse": lambda x: least(sum_squares(sp.csr_matrix(A * (A > 0)) @ x - y) + norm1(x)),
    "intercept": lambda x: least(sum_squares(y - A @ x - var()) + norm1(x)),
    "matrix norm": lambda x: least(sum_squares(A @ (u := var((P, 1))) - y[:, None]) + norm(u, 1)),
    "column root": lambda x: least(norm(A @ (u := var((P, 1))) - y[:, None], 2) + norm(u, 1) / 9),
    "free column": lambda x: least(fit(x) + norm1(x[1:])),
    "inner intercept": lambda x: least(
        sum_squares(A[:, 1:] @ x[1:] + 2 * x[0] - y) + norm1(x[1:]) + sum_squares(x[1:])
    ),
    "positive": lambda x: least(fit(x) + norm1(x), x >= 0),
    "positive sum": lambda x: least(fit(u := var(P, nonneg=True)) + 0.3 * cp.sum(u)),
    "elastic net": lambda x: least(fit(x) + knob(0.5) * (0.3 * norm1(x) + 0.7 * norm(x) ** 2)),
    "uneven ridge": lambda x: least(fit(x) + norm1(x) + w @ x**2 + sum_squares(x[:2] - 1)),
    "square root": lambda x: least(norm(A @ x + var(1) - y) / 3 + 0.1 * norm1(x)),
    "split": lambda x: least(sum_squares(y - (z := var(N))) + norm1(x), z == A @ x),
    "consensus": lambda x: least(fit(x) + norm1(z := var(P)), x - z == 0),
    "two blocks": lambda x: least(
        sum_squares(A @ x + Y @ (u := var(3)) - y) + knob(1) * norm1(x) + knob(0.2) * norm1(u)
    ),
    "column": lambda x: least(sum_squares(A @ (u := var((P, 1))) - y[:, None]) + norm1(u)),
    "many targets": lambda x: least(norm(A @ (X := var((P, 3))) - Y, "fro") ** 2 + norm1(X)),
    "denoising": lambda x: least(sum_squares(x - c) + norm1(x)),
    "least squares": lambda x: least(fit(x)),
}

OTHERS = {
    "constant": lambda x: least(fit(x) + norm1(x) + 3 - c @ x),
    "group": lambda x: least(fit(x) + sum(len(g) ** 0.5 * norm(x[g]) for g in GROUPS)),
    "sparse group": lambda x: least(fit(x) + norm(x[:3]) + norm(x[2:]) + 0.2 * norm1(x)),
    "fused": lambda x: least(fit(x) + 0.3 * norm1(x) + cp.tv(x)),
    "trend": lambda x: least(sum_squares(x - c) + norm1(cp.diff(x, 2))),
    "generalised": lambda x: least(fit(x) + norm1(D @ x)),
    "basis pursuit": lambda x: least(norm1(x), A[:3] @ x == y[:3]),
    "denoising pursuit": lambda x: least(norm1(x), sum_squares(A @ x - y) <= 0.9 * y @ y),
    "Dantzig": lambda x: least(norm1(x), cp.norm_inf(A.T @ (y - A @ x)) <= 0.5),
    "ℓ1 ball": lambda x: least(fit(x), norm1(x) <= knob(0.5)),
    "weighted ball": lambda x: least(fit(x), 2 * w @ cp.abs(x) <= 1),
    "constrained": lambda x: least(fit(x) + norm1(x), cp.sum(x) == 1, D @ x <= 0.1, x[0] >= -1),
    "logistic": lambda x: least(
        cp.sum(cp.logistic(-cp.multiply(labels, A @ x + var()))) / N + 0.05 * norm1(x)
    ),
    "likelihood": lambda x: Problem(
        Maximize(s @ (cp.multiply(y > 0, A @ x) - cp.logistic(A @ x)) - 0.3 * norm1(x))
    ),
    "Poisson": lambda x: least(cp.sum(cp.exp(A @ x)) - s @ (A @ x) + norm1(x)),
    "Huber": lambda x: least(s @ cp.huber(A @ x - y, 0.3) + cp.sum(cp.huber(2 * x - 1))),
    "hinge": lambda x: least(cp.sum(cp.pos(1 - cp.multiply(labels, A @ x))) + sum_squares(x)),
    "squared hinge": lambda x: least(sum_squares(cp.pos(1 - A @ x)) + norm1(x)),
    "quantile": lambda x: least(cp.sum(cp.maximum(0.3 * (r := y - A @ x), -0.7 * r)) + norm(x)),
    "scalene": lambda x: least(cp.sum(cp.scalene(y - A @ x, 0.3, 0.7))),
    "tilted": lambda x: least(cp.sum(0.5 * cp.abs(y - A @ x) - 0.2 * (y - A @ x))),
    "insensitive": lambda x: least(cp.sum(cp.pos(cp.abs(A @ x - y) - 0.2)) + norm(x, 3)),
    "Chebyshev": lambda x: least(cp.max(cp.abs(A @ x - y)) + 0.1 * cp.norm_inf(x)),
    "squared norms": lambda x: least(cp.square(norm1(A @ x - y)) + cp.power(norm(x, 1.5), 2)),
    "maximin": lambda x: Problem(Maximize(cp.min(A @ x + s) + cp.sum(cp.minimum(x, 0, c)))),
    "LP": lambda x: Problem(Maximize(c @ x + 1), [A @ x <= s, cp.abs(x) <= w]),
    "box alone": lambda x: least(c @ var(P, bounds=[-w, 2])),
    "half open": lambda x: least(fit(x), x <= np.where(c > 0, np.inf, -0.1), x[:2] >= -3),
    "QP": lambda x: least(cp.quad_form(x, Q) / 2 + c @ x, cp.sum(x) == 1, x >= 0),
    "singular form": lambda x: least(
        cp.quad_form(x - c, path) + cp.quad_form(x, D.T @ D) + norm(x)
    ),
    "concave form": lambda x: Problem(Maximize(cp.quad_form(x, -Q) + c @ x)),
    "ellipsoid": lambda x: least(c @ x, cp.quad_form(x, Q) <= 2, cp.square(x) <= w / 9),
    "epigraph": lambda x: least((t := var()) + norm1(x) / 9, norm(A @ x - y) <= t),
    "cone": lambda x: least(fit(x), cp.SOC(x[0] + 0.1, x[1:]), norm(x, 3) + norm1(x) <= 1 + x[1]),
    "parabola": lambda x: least(c @ x, sum_squares(x) <= 1 + x[0], cp.NonNeg(x[1])),
    "completion": lambda x: least(
        sum_squares(cp.multiply(mask, (X := var(M.shape)) - M)) + 0.5 * cp.normNuc(X)
    ),
    "exact completion": lambda x: least(norm(X := var(M.shape), "nuc"), X[mask] == M[mask]),
    "robust PCA": lambda x: least(cp.normNuc(X := var(M.shape)) + 0.6 * norm1(M - X)),
    "operator": lambda x: least(cp.sigma_max((X := var((3, 4))).T - M), norm(X, "fro") <= 1),
    "multi-task": lambda x: least(sum_squares(A @ (X := var((P, 3))) - Y) + cp.mixed_norm(X, 2, 1)),
    "axes": lambda x: least(
        sum_squares((X := var(M.shape)) - M) + cp.mixed_norm(X, "inf", 1) + norm(X, 1),
        norm(X, 2, axis=0) <= 0.7,
    ),
    "image": lambda x: least(sum_squares((X := var(M.shape)) - M) + 0.3 * cp.tv(X)),
    "symmetric": lambda x: least(
        norm((X := var((3, 3), symmetric=True)) @ M.T - M.T**2, "fro") + cp.trace(X) / 9
    ),
    "other affine": lambda x: least(
        sum_squares(cp.cumsum(x) - c)
        + norm1(cp.convolve(w[:2], x) - 1)
        + norm(cp.kron(M[:2], cp.reshape(x, (2, 3), order="C")), "fro")
        + norm1(cp.vstack([x / w, c]) - x[::-1])
    ),
    "zero multiples": lambda x: least(fit(x) + 0 * norm(x) + cp.sum(x) / 3 + norm1(x[:0])),
    "parameters as data": lambda x: least(
        norm(cp.Parameter(A.shape, value=A) @ x - y)
        + cp.Parameter(P, nonneg=True, value=w) @ cp.abs(x) / 9,
        cp.multiply(sp.csr_array(np.diag(w)), cp.diag(x)) <= knob(0.1),
    ),
    "three axes": lambda x: least(
        norm1(cp.sum((T := var((2, 3, 2))) - c[:2], axis=(0, 2)))
        + sum_squares(cp.transpose(T, (2, 0, 1)) @ M.T - 1)
    ),
    "feasibility": lambda x: least(0, A[:2] @ x == 1),
}
SPELLINGS = LASSOS | OTHERS


def problem(name):
    return SPELLINGS[name](cp.Variable(P, name="x"))
