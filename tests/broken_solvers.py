"""Solvers with one subtle fault each, for testing the audit."""

import pickle
from contextlib import nullcontext
from unittest import mock

import numpy as np

import lassodual as ld
from lassodual.verbs.audit import runner, worker


def in_this_process(solver=None):
    """Spares a test of the audit's findings the seconds that a new process takes to start.

    Without a `solver`, it calls the one that would have been sent to that process.
    """

    def ask(self, request):
        return worker.respond(solver or pickle.loads(self.program), request), 0.0

    return mock.patch.object(runner.Runner, "ask", ask)


def run_pasted(failure, solver, here=False):
    namespace = {}
    exec(failure.test, namespace)
    namespace["solver"] = solver
    (test,) = (value for name, value in namespace.items() if name.startswith("test_"))
    with in_this_process(solver) if here else nullcontext():
        test()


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


def logistic(A, y, alpha, **keywords):
    return ld.solve(ld.regression(A, y, alpha, "logistic", **keywords)).x.copy()


def clips_the_margins(A, y, alpha):
    x = logistic(A, y, alpha)
    return x * min(1.0, 8 / (np.abs(A @ x).max() or 1.0))


def smooths_the_labels(A, y, alpha):
    weights = np.repeat([0.995, 0.005], len(y))
    return logistic(np.vstack([A, A]), np.append(y, 1 - y), alpha, sample_weight=weights)


def balances_the_classes(A, y, alpha):
    same = (y[:, None] == y).mean(axis=1)
    return logistic(A, y, alpha, sample_weight=1 / same / len(set(y)))


def takes_one_newton_step(A, y, alpha):
    return right(A / 2, 2 * y - 1, alpha)


def keeps_a_small_default_ridge(A, y, alpha):
    return logistic(A, y, alpha, l2=1e-4)


def screens_with_half_the_gradient(A, y, alpha):
    return logistic(A, y, alpha) * (np.abs(A.T @ (y - 0.5)).max() / 2 > alpha)


def group(A, y, alpha, groups, **keywords):
    penalty = ld.penalties.Group(groups)
    return ld.solve(ld.regression(A, y, alpha, penalty=penalty, **keywords)).x.copy()


def weighs_groups_by_their_size(A, y, alpha, groups):
    return group(A, y, alpha, groups, weights=np.sqrt([len(each) for each in groups]))


def takes_groups_for_runs_of_columns(A, y, alpha, groups):
    return group(A, y, alpha, [len(each) for each in groups])


def screens_groups_by_their_largest_entry(A, y, alpha, groups):
    return group(A, y, alpha, groups) * (np.abs(A.T @ y).max() > alpha)


def zeroes_small_entries_of_a_group(A, y, alpha, groups):
    x = group(A, y, alpha, groups)
    for each in groups:
        x[each] *= np.abs(x[each]) > 0.05 * np.linalg.norm(x[each])
    return x


def takes_groups_for_orthonormal(A, y, alpha, groups):
    x = group(A, y, alpha, groups)
    for each in groups:
        v = A[:, each].T @ (y - A @ x + A[:, each] @ x[each])
        step = len(each) / (np.square(A[:, each]).sum() or 1.0)
        x[each] = step * v * max(1 - alpha / (np.linalg.norm(v) or 1.0), 0.0)
    return x


BROKEN_LOGISTIC = [
    clips_the_margins,
    smooths_the_labels,
    balances_the_classes,
    takes_one_newton_step,
    keeps_a_small_default_ridge,
    screens_with_half_the_gradient,
]
BROKEN_GROUP = [
    weighs_groups_by_their_size,
    takes_groups_for_runs_of_columns,
    screens_groups_by_their_largest_entry,
    zeroes_small_entries_of_a_group,
    takes_groups_for_orthonormal,
]
