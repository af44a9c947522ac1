"""Solvers with one subtle fault each, for testing the audit."""

import numpy as np

import lassodual as ld


def right(A, y, alpha, **keywords):
    return ld.solve(ld.lasso(A, y, alpha, **keywords)).x.copy()


def on_columns(keep, A, y, alpha):
    x = np.zeros(A.shape[1])
    if keep.any():
        x[keep] = right(A[:, keep], y, alpha)
    return x


def alpha_off_by_a_percent(A, y, alpha):
    return right(A, y, 1.01 * alpha)


def rounds_small_coefficients_to_zero(A, y, alpha):
    x = right(A, y, alpha)
    return np.where(np.abs(x) < 1e-8, 0.0, x)


def adds_a_tiny_ridge(A, y, alpha):
    return right(A, y, alpha, l2=1e-10)


def floors_alpha(A, y, alpha):
    return right(A, y, max(alpha, 1e-10))


def works_in_float32(A, y, alpha):
    return right(A.astype(np.float32), y.astype(np.float32), alpha).astype(np.float32)


def trusts_the_strong_rule(A, y, alpha):
    reach = np.abs(A.T @ y)
    return on_columns(reach >= 2 * alpha - reach.max(), A, y, alpha)


def screens_by_the_first_correlations(A, y, alpha):
    return on_columns(np.abs(A.T @ y) > alpha, A, y, alpha)


def drops_constant_columns(A, y, alpha):
    return on_columns(np.ptp(A, axis=0) > 0, A, y, alpha)


def drops_a_column_on_a_tie(A, y, alpha):
    keep = np.zeros(A.shape[1], bool)
    keep[np.unique(np.abs(A.T @ y), return_index=True)[1]] = True
    return on_columns(keep, A, y, alpha)


def keeps_four_coefficients_at_most(A, y, alpha):
    x = right(A, y, alpha)
    x[np.argsort(-np.abs(x))[4:]] = 0.0
    return x


def forgets_the_last_column_when_wide(A, y, alpha):
    rows, cols = A.shape
    return on_columns(np.arange(cols) < cols - (cols > rows), A, y, alpha)


def keeps_the_first_signs(A, y, alpha):
    signs = np.where(A.T @ y < 0, -1.0, 1.0)
    return signs * right(A * signs, y, alpha, positive=True)


def gives_each_copy_the_whole_coefficient(A, y, alpha):
    distinct, copies = np.unique(A, axis=1, return_inverse=True)
    return right(distinct, y, alpha)[copies.ravel()]


def stops_just_below_the_largest_alpha(A, y, alpha):
    return right(A, y, alpha) * (alpha < 0.9 * np.abs(A.T @ y).max())


def stops_after_fifty_passes(A, y, alpha):
    x, r, squares = np.zeros(A.shape[1]), y.copy(), np.square(A).sum(axis=0)
    for j in np.tile(np.flatnonzero(squares), 50):
        z = A[:, j] @ r + squares[j] * x[j]
        new = np.sign(z) * max(abs(z) - alpha, 0.0) / squares[j]
        r -= (new - x[j]) * A[:, j]
        x[j] = new
    return x


BROKEN = [
    alpha_off_by_a_percent,
    rounds_small_coefficients_to_zero,
    adds_a_tiny_ridge,
    floors_alpha,
    works_in_float32,
    trusts_the_strong_rule,
    screens_by_the_first_correlations,
    drops_constant_columns,
    drops_a_column_on_a_tie,
    keeps_four_coefficients_at_most,
    forgets_the_last_column_when_wide,
    keeps_the_first_signs,
    gives_each_copy_the_whole_coefficient,
    stops_just_below_the_largest_alpha,
    stops_after_fifty_passes,
]
