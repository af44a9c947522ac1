"""Convex problems as their authors write them, from textbooks, CVXPY's gallery and statistics.

`PROBLEMS` maps a name to a builder with no arguments, which makes a fresh problem with the same
data each time. It holds `OWN`, which all have an optimum, and `CVXPY`, the continuous problems of
CVXPY's own solver tests. `TEXTBOOK` lists those whose data all have names.
"""

import inspect
import itertools
import zlib
from functools import partial

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy import Variable, norm, norm1, sum_squares
from cvxpy.tests import solver_test_helpers

OWN = {}


def problem(build):
    OWN[build.__name__] = lambda: build(np.random.default_rng(zlib.crc32(build.__name__.encode())))
    return build


def least(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


def most(objective, *constraints):
    return cp.Problem(cp.Maximize(objective), list(constraints))


def var(name, *shape, **attributes):
    return Variable(shape, name=name, **attributes)


def named(**data):
    return [cp.Constant(value, name=name) for name, value in data.items()]


def knob(name, value):
    return cp.Parameter(nonneg=True, name=name, value=value)


def definite(rng, n):
    root = rng.normal(size=(n + 2, n))
    return root.T @ root / n


def symmetric(rng, n):
    half = rng.normal(size=(n, n))
    return half + half.T


def regression(rng, rows=12, cols=5):
    A = rng.normal(size=(rows, cols))
    return A, A @ rng.normal(size=cols) + rng.normal(size=rows), var("x", cols)


def classes(rng, rows=16, cols=3):
    X = rng.normal(size=(rows, cols))
    return X, np.sign(X[:, 0] + rng.normal(size=rows)), var("w", cols), var("b")


def polytope(rng, rows=9, cols=3):
    """A bounded set `Ax ≤ b` that holds the origin."""
    A = np.vstack([rng.normal(size=(rows - cols - 1, cols)), -np.eye(cols), np.ones(cols)])
    return A, rng.uniform(1, 2, rows)


def market(rng, n=6):
    return rng.uniform(0.02, 0.15, n), definite(rng, n) / 10, var("w", n)


# The duals that every course derives.


@problem
def standard_lp(rng):
    A = rng.normal(size=(3, 7))
    A, b, c = named(A=A, b=A @ rng.uniform(0.5, 1, 7), c=rng.uniform(0.5, 2, 7))
    x = var("x", 7)
    return least(c @ x, A @ x == b, x >= 0)


@problem
def production_lp(rng):
    A, b, c = named(A=rng.uniform(0.1, 1, (4, 6)), b=rng.uniform(1, 2, 4), c=rng.uniform(1, 2, 6))
    x = var("x", 6)
    return most(c @ x, A @ x <= b, x >= 0)


@problem
def inequality_qp(rng):
    A, b = polytope(rng, 7, 4)
    Q, c, A, b = named(Q=definite(rng, 4), c=4 * rng.normal(size=4), A=A, b=b)
    x = var("x", 4)
    return least(cp.quad_form(x, Q) / 2 + c @ x, A @ x <= b)


@problem
def ridge(rng):
    A, y, x = regression(rng)
    A, y = named(A=A, y=y)
    return least(sum_squares(A @ x - y) / 2 + knob("gamma", 0.7) / 2 * sum_squares(x))


@problem
def svm(rng):
    X, y, w, b = classes(rng)
    (X, y), xi = named(X=X, y=y), var("xi", len(y))
    margins = cp.multiply(y, X @ w + b) >= 1 - xi
    return least(sum_squares(w) / 2 + knob("C", 2.0) * cp.sum(xi), margins, xi >= 0)


@problem
def maximum_entropy(rng):
    A = rng.normal(size=(3, 8))
    (A, b), x = named(A=A, b=A @ rng.dirichlet(np.ones(8)) + 0.01), var("x", 8)
    return least(-cp.sum(cp.entr(x)), A @ x <= b, cp.sum(x) == 1)


@problem
def total_variation(rng):
    (y, D), x = named(y=rng.normal(size=9).cumsum(), D=np.diff(np.eye(9), axis=0)), var("x", 9)
    return least(sum_squares(x - y) / 2 + knob("lambda", 0.6) * norm1(D @ x))


@problem
def dantzig_selector(rng):
    A, y, x = regression(rng, 6, 9)
    A, y = named(A=A, y=y)
    return least(norm1(x), cp.norm_inf(A.T @ (y - A @ x)) <= knob("delta", 1.5))


@problem
def standard_sdp(rng):
    inside, X = definite(rng, 4), var("X", 4, 4, symmetric=True)
    (C,), equalities = named(C=definite(rng, 4)), []
    for i in (1, 2, 3):
        A = symmetric(rng, 4)
        A, b = named(**{f"A_{i}": A, f"b_{i}": np.trace(A @ inside)})
        equalities.append(cp.trace(A @ X) == b)
    return least(cp.trace(C @ X), *equalities, X >> 0)


@problem
def graphical_lasso(rng):
    (S,), X = named(S=definite(rng, 4)), var("X", 4, 4, symmetric=True)
    return least(-cp.log_det(X) + cp.trace(S @ X) + knob("lambda", 0.2) * cp.sum(cp.abs(X)))


TEXTBOOK = list(OWN)

# Chapter 5 of Boyd and Vandenberghe, and its neighbours.


@problem
def least_norm(rng):
    A, b, x = regression(rng, 3, 7)
    return least(sum_squares(x), A @ x == b)


@problem
def least_euclidean_norm(rng):
    A, b, x = regression(rng, 3, 7)
    return least(norm(x), A @ x == b)


@problem
def least_largest_entry(rng):
    A, b, x = regression(rng, 3, 7)
    return least(cp.norm_inf(x), A @ x == b)


@problem
def basis_pursuit(rng):
    A, b, x = regression(rng, 5, 12)
    return least(norm1(x), A @ x == b)


@problem
def sparse_recovery(rng):
    A, x, truth = rng.normal(size=(10, 20)), var("x", 20), np.zeros(20)
    truth[[3, 11]] = 1.5, -2
    return least(norm1(x), A @ x == A @ truth)


@problem
def inequality_lp(rng):
    (A, b), x = polytope(rng), var("x", 3)
    return least(rng.normal(size=3) @ x, A @ x <= b)


@problem
def box_lp(rng):
    A, x = rng.normal(size=(2, 6)), var("x", 6)
    return least(rng.normal(size=6) @ x, A @ x == A @ rng.uniform(-0.5, 0.5, 6), x >= -1, x <= 1)


@problem
def degenerate_lp(rng):
    x = var("x", 2)
    return most(x[0] + x[1], x[0] + x[1] <= 2, x[0] <= 1, x[1] <= 1, x[0] - x[1] <= 0, x >= 0)


@problem
def lp_with_an_edge_of_solutions(rng):
    x = var("x", 3)
    return most(0.1 * x[0] + 0.1 * x[1] - x[2], 0.3 * x[0] + 0.3 * x[1] <= 0.7, x >= 0)


@problem
def equality_qp(rng):
    A, b, x = regression(rng, 2, 5)
    return least(cp.quad_form(x, definite(rng, 5)) / 2 + rng.normal(size=5) @ x + 3, A @ x == b)


@problem
def singular_qp(rng):
    root, x = rng.integers(-3, 4, (2, 5)), var("x", 5)
    return least(cp.quad_form(x, root.T @ root) + rng.normal(size=5) @ x, cp.abs(x) <= 1)


@problem
def qcqp(rng):
    x = var("x", 4)
    rings = [cp.quad_form(x, definite(rng, 4)) / 2 + rng.normal(size=4) @ x <= 1 for _ in range(2)]
    return least(cp.quad_form(x, definite(rng, 4)) / 2 + 5 * rng.normal(size=4) @ x, *rings)


@problem
def one_variable(rng):
    x = var("x")
    return least(x**2 + 1, cp.square(x - 3) <= 1)


@problem
def linear_over_an_ellipsoid(rng):
    x = var("x", 4)
    return least(rng.normal(size=4) @ x, cp.quad_form(x, definite(rng, 4)) <= 1)


@problem
def trust_region(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x - y), norm(x) <= 0.5)


@problem
def socp(rng):
    x, cones = var("x", 4), []
    for _ in range(3):
        A, b = rng.normal(size=(3, 4)), rng.normal(size=3)
        cones.append(cp.SOC(rng.normal(size=4) / 4 @ x + np.linalg.norm(b) + 1, A @ x + b))
    return least(rng.normal(size=4) @ x, *cones, cp.sum(x) == 0.1)


@problem
def robust_lp(rng):
    (A, b), x = polytope(rng, 6), var("x", 3)
    rows = [a @ x + norm(rng.normal(size=(3, 3)) / 5 @ x) <= b[i] for i, a in enumerate(A)]
    return least(rng.normal(size=3) @ x, *rows)


@problem
def water_filling(rng):
    x = var("x", 6)
    return most(cp.sum(cp.log(rng.uniform(0.1, 1, 6) + x)), x >= 0, cp.sum(x) == 1)


@problem
def analytic_centre(rng):
    (A, b), x = polytope(rng), var("x", 3)
    return least(-cp.sum(cp.log(b - A @ x)))


@problem
def chebyshev_centre(rng):
    (A, b), x, r = polytope(rng), var("x", 3), var("r")
    return most(r, A @ x + r * np.linalg.norm(A, axis=1) <= b)


@problem
def log_sum_exp(rng):
    (A, b), x = polytope(rng), var("x", 3)
    return least(cp.log_sum_exp(A @ x + b))


@problem
def geometric_program(rng):
    (A, b), x = polytope(rng, 6), var("x", 3)
    budget = cp.log_sum_exp(A @ x - b - 1.5) <= 0
    return least(cp.log_sum_exp(rng.normal(size=(2, 3)) @ x), budget, x[0] == 2 * x[1])


@problem
def piecewise_linear(rng):
    (A, b), x = polytope(rng), var("x", 3)
    return least(cp.max(A @ x + b))


@problem
def matrix_game(rng):
    u, t = var("u", 4), var("t")
    return least(t, rng.normal(size=(4, 5)).T @ u <= t, u >= 0, cp.sum(u) == 1)


@problem
def covering_ellipsoid(rng):
    X = var("X", 3, 3, PSD=True)
    return least(-cp.log_det(X), *(a @ X @ a <= 1 for a in rng.normal(size=(7, 3))))


@problem
def inscribed_ellipsoid(rng):
    (A, b), B, d = polytope(rng, 6, 2), var("B", 2, 2, PSD=True), var("d", 2)
    return most(cp.log_det(B), *(norm(B @ a) + a @ d <= b[i] for i, a in enumerate(A)))


@problem
def partitioning_bound(rng):
    nu = var("nu", 5)
    return most(-cp.sum(nu), symmetric(rng, 5) + cp.diag(nu) >> 0)


@problem
def max_cut(rng):
    X = var("X", 5, 5, PSD=True)
    return most(cp.sum(cp.multiply(np.abs(symmetric(rng, 5)), 1 - X)) / 4, cp.diag(X) == 1)


@problem
def matrix_inequality(rng):
    x = var("x", 3)
    pencil = sum(x[i] * symmetric(rng, 4) for i in range(3))
    return least(rng.normal(size=3) @ x, pencil - np.eye(4) << 0)


@problem
def simplex_projection(rng):
    x = var("x", 6)
    return least(sum_squares(x - rng.normal(size=6)) / 2, x >= 0, cp.sum(x) == 1)


@problem
def distance_between_polyhedra(rng):
    (A, b), x, z = polytope(rng), var("x", 3), var("z", 3)
    return least(norm(x - z), A @ x <= b, A @ (z - 9) <= b)


@problem
def relative_entropy(rng):
    x, prior, values = var("x", 6), rng.dirichlet(np.ones(6)), np.arange(1, 7)
    return least(cp.sum(cp.rel_entr(x, prior)), values @ x == 4.5, cp.sum(x) == 1)


@problem
def loaded_die(rng):
    p = var("p", 6)
    return most(cp.sum(cp.entr(p)), np.arange(1, 7) @ p == 4.5, cp.sum(p) == 1, p >= 0)


@problem
def kl_divergence(rng):
    x, z = var("x", 4), var("z", 4)
    return least(cp.sum(cp.kl_div(x, z)), x >= rng.uniform(1, 2, 4), cp.sum(z) <= 2)


@problem
def channel_capacity(rng):
    P, x = rng.dirichlet(np.ones(4), 3).T, var("x", 3)
    bits = (np.sum(P * np.log(P), axis=0) @ x + cp.sum(cp.entr(P @ x))) / np.log(2)
    return most(bits, cp.sum(x) == 1, x >= 0)


def information(rng):
    V, m = rng.normal(size=(3, 7)), var("m", 7)
    return V @ cp.diag(m) @ V.T, m >= 0, cp.sum(m) == 1


@problem
def d_optimal_design(rng):
    M, *simplex = information(rng)
    return most(cp.log_det(M), *simplex)


@problem
def e_optimal_design(rng):
    M, *simplex = information(rng)
    return most(cp.lambda_min(M), *simplex)


@problem
def a_optimal_design(rng):
    M, *simplex = information(rng)
    return least(cp.tr_inv(M), *simplex)


@problem
def largest_eigenvalue(rng):
    x = var("x", 2)
    pencil = symmetric(rng, 4) + x[0] * symmetric(rng, 4) + x[1] * symmetric(rng, 4)
    return least(cp.lambda_max(pencil), norm(x) <= 2)


@problem
def largest_eigenvalues(rng):
    d = var("d", 4)
    return least(cp.lambda_sum_largest(symmetric(rng, 4) + cp.diag(d), 2), cp.sum(d) == 0)


@problem
def matrix_norm(rng):
    x, (A, B, C) = var("x", 2), rng.normal(size=(3, 3, 4))
    return least(cp.sigma_max(A + x[0] * B + x[1] * C))


@problem
def matrix_fraction(rng):
    x, d = var("x", 3), var("d", 3)
    return least(cp.matrix_frac(x, definite(rng, 3) + cp.diag(d)) + cp.sum(d), x >= 1, d >= 0)


# Statistics and machine learning.


@problem
def least_squares(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x - y))


@problem
def nonnegative_least_squares(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x - y), x >= 0)


@problem
def lasso(rng):
    A, y, x = regression(rng, 8, 12)
    return least(sum_squares(A @ x - y) / 16 + 0.3 * norm1(x))


@problem
def elastic_net(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x + var("b") - y) + 2 * norm1(x) + 0.5 * sum_squares(x))


@problem
def square_root_lasso(rng):
    A, y, x = regression(rng)
    return least(norm(A @ x - y) + 0.8 * norm1(x))


@problem
def constrained_lasso(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x - y) + norm1(x), cp.sum(x) == 0)


@problem
def group_lasso(rng):
    A, y, x = regression(rng, 12, 6)
    return least(sum_squares(A @ x - y) / 2 + 6 * sum(norm(x[j : j + 2]) for j in (0, 2, 4)))


@problem
def multi_task_lasso(rng):
    A, Y, W = rng.normal(size=(8, 4)), rng.normal(size=(8, 2)), var("W", 4, 2)
    return least(sum_squares(A @ W - Y) / 2 + 2 * cp.sum(norm(W, 2, axis=1)))


@problem
def slope(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x - y) / 2 + cp.dotsort(cp.abs(x), np.linspace(5, 1, 5)))


@problem
def basis_pursuit_denoising(rng):
    A, y, x = regression(rng, 6, 10)
    return least(norm1(x), norm(A @ x - y) <= 0.5)


@problem
def least_absolute_deviations(rng):
    A, y, x = regression(rng)
    return least(norm1(A @ x - y))


@problem
def chebyshev_approximation(rng):
    A, y, x = regression(rng)
    return least(cp.norm_inf(A @ x - y))


@problem
def p_norm_approximation(rng):
    A, y, x = regression(rng)
    return least(cp.pnorm(A @ x - y, 3))


@problem
def bridge_regression(rng):
    A, y, x = regression(rng)
    return least(sum_squares(A @ x - y) + cp.sum(cp.power(cp.abs(x), 1.5)))


@problem
def fourth_powers(rng):
    A, y, x = regression(rng, 8, 3)
    return least(cp.sum((A @ x - y) ** 4))


@problem
def largest_residuals(rng):
    A, y, x = regression(rng)
    return least(cp.sum_largest(cp.abs(A @ x - y), 7))


@problem
def huber_regression(rng):
    A, y, x = regression(rng)
    return least(cp.sum(cp.huber(A @ x - y, 0.5)))


@problem
def quantile_regression(rng):
    A, y, x = regression(rng)
    r = y - A @ x - var("b")
    return least(cp.sum(cp.maximum(0.3 * r, -0.7 * r)))


@problem
def support_vector_regression(rng):
    A, y, x = regression(rng)
    return least(sum_squares(x) / 2 + cp.sum(cp.pos(cp.abs(A @ x - y) - 0.2)))


@problem
def isotonic_regression(rng):
    x = var("x", 8)
    return least(sum_squares(x - rng.normal(size=8) - np.arange(8) / 3), cp.diff(x) >= 0)


@problem
def trend_filtering(rng):
    x = var("x", 10)
    return least(sum_squares(x - rng.normal(size=10).cumsum()) / 2 + norm1(cp.diff(x, 2)))


@problem
def logistic_regression(rng):
    X, y, w, b = classes(rng)
    return least(cp.sum(cp.logistic(-cp.multiply(y, X @ w + b))) / 16 + 0.05 * norm1(w))


@problem
def logistic_likelihood(rng):
    X, y, w, _ = classes(rng)
    return most(cp.sum(cp.multiply(y > 0, X @ w) - cp.logistic(X @ w)) - 0.1 * sum_squares(w))


@problem
def multinomial_regression(rng):
    X, Y, W = rng.normal(size=(10, 2)), np.eye(3)[np.arange(10) % 3], var("W", 2, 3)
    loss = cp.sum(cp.log_sum_exp(X @ W, axis=1)) - cp.sum(cp.multiply(Y, X @ W))
    return least(loss + 0.5 * sum_squares(W))


@problem
def poisson_regression(rng):
    A, counts, x = rng.normal(size=(12, 3)) / 2, rng.poisson(2, 12), var("x", 3)
    return least(cp.sum(cp.exp(A @ x)) - counts @ (A @ x) + norm1(x))


@problem
def emission_tomography(rng):
    A, counts, x = rng.uniform(size=(8, 3)), 1 + rng.poisson(3, 8), var("x", 3, nonneg=True)
    return most(counts @ cp.log(A @ x) - cp.sum(A @ x))


@problem
def hard_margin_svm(rng):
    X, _, w, b = classes(rng)
    return least(sum_squares(w) / 2, cp.multiply(np.sign(X[:, 0] - X[:, 1]), X @ w + b) >= 1)


@problem
def hinge_svm(rng):
    X, y, w, b = classes(rng)
    return least(cp.sum(cp.pos(1 - cp.multiply(y, X @ w - b))) / 16 + 0.05 * norm1(w))


@problem
def kernel_svm(rng):
    X, y, *_ = classes(rng, 10)
    K, a = np.exp(-np.sum((X[:, None] - X) ** 2, axis=2) / 2), var("a", 10)
    return most(cp.sum(a) - cp.quad_form(cp.multiply(y, a), K) / 2, a >= 0, a <= 2, y @ a == 0)


@problem
def matrix_completion(rng):
    M, X = np.outer(rng.normal(size=4), rng.normal(size=3)), var("X", 4, 3)
    seen = np.arange(12).reshape(4, 3) % 5 > 0
    return least(cp.normNuc(X), X[seen] == M[seen])


@problem
def robust_pca(rng):
    L, S = var("L", 4, 3), var("S", 4, 3)
    return least(cp.normNuc(L) + 0.6 * cp.sum(cp.abs(S)), rng.normal(size=(4, 3)) == L + S)


@problem
def nearest_correlation(rng):
    X = var("X", 4, 4, symmetric=True)
    return least(norm(X - symmetric(rng, 4), "fro"), X >> 0, cp.diag(X) == 1)


@problem
def sparse_pca(rng):
    X = var("X", 4, 4, PSD=True)
    return most(cp.trace(definite(rng, 4) @ X) - 0.1 * cp.sum(cp.abs(X)), cp.trace(X) == 1)


@problem
def inpainting(rng):
    image, U = rng.uniform(size=(4, 4)), var("U", 4, 4)
    known = np.indices((4, 4)).sum(axis=0) % 3 > 0
    return least(cp.tv(U), cp.multiply(known, U) == known * image)


@problem
def deconvolution(rng):
    x = var("x", 6)
    return least(norm(cp.convolve([0.2, 0.6, 0.2], x) - rng.normal(size=8)), x >= 0)


# Finance, networks, control and design.


@problem
def markowitz(rng):
    mu, Sigma, w = market(rng)
    return most(mu @ w - knob("gamma", 2.0) * cp.quad_form(w, Sigma), cp.sum(w) == 1, w >= 0)


@problem
def minimum_variance(rng):
    mu, Sigma, w = market(rng)
    return least(cp.quad_form(w, Sigma), mu @ w >= np.quantile(mu, 0.8), cp.sum(w) == 1, w >= 0)


@problem
def risk_budget(rng):
    mu, Sigma, w = market(rng)
    return most(mu @ w, cp.quad_form(w, Sigma) <= Sigma.mean(), cp.sum(w) == 1, norm1(w) <= 1.5)


@problem
def factor_model(rng):
    mu, _, w = market(rng)
    F, f = rng.normal(size=(6, 2)), var("f", 2)
    risk = sum_squares(f) + cp.quad_form(w, sp.diags_array(rng.uniform(0.1, 0.3, 6)))
    return most(mu @ w - 0.1 * risk, f == F.T @ w, cp.sum(w) == 1, norm1(w) <= 2)


@problem
def risk_parity(rng):
    _, Sigma, w = market(rng)
    return least(cp.quad_form(w, Sigma) / 2 - cp.sum(cp.log(w)) / 6)


@problem
def value_at_risk(rng):
    returns, w = rng.normal(0.05, 0.2, (20, 4)), var("w", 4, nonneg=True)
    return least(cp.cvar(-returns @ w, 0.8), cp.sum(w) == 1)


@problem
def kelly_betting(rng):
    odds, chances, b = rng.uniform(0.5, 1.7, (6, 3)), rng.dirichlet(np.ones(6)), var("b", 3)
    return most(chances @ cp.log(odds @ b), cp.sum(b) == 1, b >= 0)


@problem
def optimal_transport(rng):
    P, a, b = var("P", 3, 4), np.array([4, 1, 3]) / 8, np.array([1, 2, 2, 3]) / 8
    cost = cp.sum(cp.multiply(rng.uniform(size=(3, 4)), P))
    return least(cost, cp.sum(P, axis=1) == a, cp.sum(P, axis=0) == b, P >= 0)


@problem
def entropic_transport(rng):
    P, a, b = var("P", 3, 3), np.array([2, 1, 1]) / 4, np.array([1, 1, 6]) / 8
    cost = cp.trace(rng.uniform(size=(3, 3)).T @ P) - 0.2 * cp.sum(cp.entr(P))
    return least(cost, P @ np.ones(3) == a, P.T @ np.ones(3) == b)


@problem
def assignment(rng):
    P = var("P", 4, 4, nonneg=True)
    value = cp.sum(cp.multiply(rng.integers(1, 9, (4, 4)), P))
    return most(value, cp.sum(P, axis=0) == 1, cp.sum(P, axis=1) == 1)


def incidence(nodes=5):
    pairs = itertools.combinations(np.eye(nodes), 2)
    return np.array([tail - head for tail, head in pairs]).T


@problem
def maximum_flow(rng):
    f, t = var("f", 10), var("t")
    conserved = incidence() @ f == t * np.array([1, 0, 0, 0, -1])
    return most(t, conserved, f >= 0, f <= rng.uniform(1, 3, 10))


@problem
def minimum_cost_flow(rng):
    f = var("f", 10, bounds=[0, 2])
    return least(rng.uniform(1, 3, 10) @ f, sp.csr_array(incidence()) @ f == [3, 1, 0, -2, -2])


@problem
def fastest_mixing(rng):
    B, w = incidence()[:, [0, 1, 4, 5, 7, 9]], var("w", 6)
    return least(cp.sigma_max(np.eye(5) - B @ cp.diag(w) @ B.T - 1 / 5), w >= 0)


@problem
def network_utility(rng):
    routes, f = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 1, 1]]), var("f", 4)
    return most(cp.sum(cp.sqrt(f)), routes @ f <= rng.uniform(1, 2, 3))


@problem
def queueing_delay(rng):
    load, capacity = rng.uniform(0.5, 1, 4), var("c", 4)
    return least(load @ cp.inv_pos(capacity - load), cp.sum(capacity) <= 6)


@problem
def largest_box(rng):
    (A, b), low, high = polytope(rng), var("l", 3), var("u", 3)
    return most(cp.geo_mean(high - low), A.clip(0) @ high + A.clip(None, 0) @ low <= b)


@problem
def harmonic_mean(rng):
    x = var("x", 4)
    return most(cp.harmonic_mean(x), rng.uniform(1, 3, 4) @ x <= 1)


@problem
def economic_dispatch(rng):
    p = var("p", 4)
    cost = rng.uniform(0.01, 0.05, 4) @ cp.square(p) + rng.uniform(10, 20, 4) @ p
    return least(cost, cp.sum(p) == 500, p >= 20, p <= 200)


@problem
def optimal_control(rng):
    A, B = np.eye(2) + rng.normal(size=(2, 2)) / 10, rng.normal(size=(2, 2))
    x, u = var("x", 2, 6), var("u", 2, 5)
    steps = [x[:, t + 1] == A @ x[:, t] + B @ u[:, t] for t in range(5)]
    return least(sum_squares(x) + sum_squares(u), *steps, x[:, 0] == [3, -2], cp.abs(u) <= 0.5)


@problem
def battery(rng):
    u = var("u", 8, bounds=[-1, 1])
    charge = cp.cumsum(u)
    return least(rng.uniform(1, 3, 8) @ u + 0.1 * sum_squares(u), charge >= 0, charge <= 2)


@problem
def lyapunov(rng):
    A, P = rng.normal(size=(3, 3)) / 3 - np.eye(3), var("P", 3, 3, symmetric=True)
    return least(cp.trace(P), A.T @ P + P @ A << -np.eye(3), P >> 0)


@problem
def facility_location(rng):
    x = var("x", 2)
    return least(sum(norm(x - site) for site in rng.normal(size=(5, 2))))


@problem
def enclosing_ball(rng):
    c, r = var("c", 2), var("r")
    return least(r, *(norm(point - c) <= r for point in rng.normal(size=(6, 2))))


@problem
def hanging_chain(rng):
    P = var("P", 2, 7)
    links = norm(cp.diff(P, axis=1), 2, axis=0) <= 0.3
    return least(cp.sum(P[1]), links, P[:, 0] == [0, 1], P[:, -1] == [1, 1])


@problem
def quadratic_over_linear(rng):
    A, y, x = regression(rng)
    sigma = var("sigma")
    return least(cp.quad_over_lin(A @ x - y, sigma) / 24 + sigma / 2 + 0.1 * norm1(x))


@problem
def exponential_budget(rng):
    x = var("x", 4)
    return most(rng.uniform(1, 2, 4) @ x, cp.sum(cp.exp(x)) <= 9)


def _helper(build, *arguments):
    return build(*arguments).prob


_ARGUMENTS = {"socp_3": (0, 1), "sdp_1": ("min", "max")}
CVXPY = {
    "_".join(["cvxpy", name, *map(str, arguments)]): partial(_helper, build, *arguments)
    for name, build in inspect.getmembers(solver_test_helpers, inspect.isfunction)
    if build.__module__ == solver_test_helpers.__name__ and not name.startswith("mi_")
    for arguments in (zip(_ARGUMENTS[name]) if name in _ARGUMENTS else [()])
}
WITHOUT_OPTIMUM = {"cvxpy_lp_3": "unbounded", "cvxpy_lp_4": "infeasible", "cvxpy_lp_6": "unbounded"}
PROBLEMS = OWN | CVXPY
