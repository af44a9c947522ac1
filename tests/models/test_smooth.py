"""The solver for smooth losses alone, with no rescue: against CVXPY, and the dual's constraints."""

import signal
import time
from dataclasses import dataclass, replace
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

import lassodual as ld
from lassodual.data import sums
from lassodual.losses import Huber
from lassodual.penalties import Group, Slope
from lassodual.solvers import pieces
from lassodual.solvers.choice import choose
from lassodual.solvers.smooth.solver import SmoothSolver
from lassodual.solvers.smooth.subproblem import Step
from lassodual.solvers.smooth.sweeps import Sweeps
from lassodual.solvers.smooth.system import System

LOSSES = ["squared", "logistic", "poisson", "huber", "multinomial"]
PENALTIES = ["l1", "group", "multitask", "slope"]
FEASIBLE = 2e-10


def data(loss, penalty, rows, cols, seed=0):
    """`A`, `y`, the penalty, and the shape of `x`."""
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((rows, cols)) + 0.5 * rng.standard_normal((rows, 1))
    tasks = [3] if loss == "multinomial" or penalty == "multitask" else []
    z = A[:, :4] @ rng.uniform(-0.3, 0.7, (4, *tasks))
    y = {
        "logistic": (rng.logistic(z) > 0) * 1.0,
        "poisson": rng.poisson(np.exp(z / 2)) * 1.0,
        "multinomial": rng.gumbel(z).argmax(axis=-1),
    }.get(loss, z + rng.standard_t(3, z.shape))
    built = {
        "group": Group(rng.permutation(cols).reshape(-1, 3).tolist()),
        "slope": Slope(np.linspace(2, 0.5, cols * z[0].size)),
    }
    return A, y, built.get(penalty, penalty), (cols, *tasks)


def by_hand(A, y, alpha, loss, penalty, shape, **keywords):
    """The problem from the textbook, with its variables."""
    tasks = int(np.prod(shape[1:]))
    x, b = cp.Variable((shape[0], tasks)), cp.Variable((1, tasks))
    z = A @ x + np.ones((A.shape[0], 1)) @ b * keywords.get("intercept", 0)
    y = np.eye(3)[y] if loss == "multinomial" else y.reshape(z.shape)
    each = {
        "squared": lambda: cp.square(z - y) / 2,
        "huber": lambda: cp.huber(z - y) / 2,
        "logistic": lambda: cp.logistic(z) - cp.multiply(y, z),
        "poisson": lambda: cp.exp(z) - cp.multiply(y, z) - y + y * np.log(y + (y == 0)),
        "multinomial": lambda: cp.log_sum_exp(z, axis=1, keepdims=True) / 3 - cp.multiply(y, z),
        "hinge": lambda: cp.square(cp.pos(1 - cp.multiply(2 * y - 1, z))),
    }[loss]()
    if isinstance(penalty, Slope):
        size = cp.dotsort(cp.abs(x), penalty.sequence.value)
    else:
        blocks = penalty.groups.blocks if isinstance(penalty, Group) else range(shape[0])
        lengths = [cp.norm(cp.vec(x[g], "F"), 1 if penalty == "l1" else 2) for g in blocks]
        size = cp.hstack(lengths) @ keywords.get("weights", np.ones(len(lengths)))
    total = keywords.get("sample_weight", np.ones(len(y))) @ cp.sum(each, axis=1) + alpha * size
    total += keywords.get("l2", 0) / 2 * cp.sum_squares(x)
    return cp.Problem(cp.Minimize(total), [x >= 0] * keywords.get("positive", 0)), x, b


def assert_optimal(point, problem, x, b):
    least = problem.solve(cp.CLARABEL)
    x.value, b.value = point.x.reshape(x.shape), np.reshape(point.intercept, b.shape)
    assert problem.objective.value == pytest.approx(least, rel=1e-6)
    assert all(constraint.value(0) for constraint in problem.constraints)


def solved(A, y, share, loss, penalty="l1", **keywords):
    model = ld.regression(A, y, 0, loss, penalty, **keywords)
    model = model.with_alpha(share and share * ld.alpha_max(model))
    return model, SmoothSolver(model.regression).solve(model.alpha)


def assert_proved(model, point):
    found = ld.bounds(model, point.x, point.p, point.intercept if model.intercept else None)
    assert found.upper - found.lower <= 1e-9 * found.upper


@pytest.mark.parametrize(("loss", "name"), list(product(LOSSES, PENALTIES)))
@pytest.mark.parametrize("variant", ["plain", "weighted", "ridge"])
def test_every_pair_agrees_with_cvxpy(loss, name, variant):
    A, y, penalty, shape = data(loss, name, 24, 12)
    keywords = {"plain": {}, "ridge": {"l2": 0.7, "positive": True, "intercept": True}}.get(
        variant, {"intercept": True, "sample_weight": np.arange(24) % 5 / 2}
    )
    if variant == "weighted" and name != "slope":
        keywords["weights"] = np.linspace(2 * (loss in ("logistic", "multinomial")), 1.5, 12)[
            :: 3 if name == "group" else 1
        ]
    model, point = solved(A, y, 0.2, loss, penalty, **keywords)
    assert_optimal(point, *by_hand(A, y, model.alpha, loss, penalty, shape, **keywords))
    assert_proved(model, point)


@pytest.mark.parametrize(("loss", "name"), list(product(LOSSES, PENALTIES)))
@pytest.mark.parametrize("kind", ["wide", "tall", "sparse"])
def test_the_dual_point_is_feasible_with_a_working_set(loss, name, kind):
    A, y, penalty, _ = data(loss, name, *((900, 120) if kind == "tall" else (120, 600)))
    if kind == "sparse":
        A = sparse.csc_array(A * (np.random.default_rng(1).random(A.shape) < 0.08))
    model, point = solved(A, y, 0.05, loss, penalty, intercept=True)
    regression = model.regression
    assert regression.penalty.dual_norm(A.T @ point.p) == pytest.approx(model.alpha, rel=FEASIBLE)
    assert np.allclose(point.p, regression.dual_point(A @ point.x + point.intercept), atol=1e-9)
    assert_proved(model, point)


@pytest.mark.parametrize("loss", ["logistic", "huber"])
def test_a_grid_on_sparse_data_starts_with_no_columns(loss):
    A, y, _, _ = data(loss, "l1", 120, 210)
    A = sparse.csc_array(A * (np.random.default_rng(1).random(A.shape) < 0.08))
    model = ld.regression(A, y, 1, loss, intercept=True)
    first, last = ld.solve_grid(model, np.array([1, 0.3]) * ld.alpha_max(model))
    assert (first.verdict, first.x.any(), last.verdict) == ("verified", False, "verified")


@pytest.mark.parametrize("name", ["group", "multitask"])
def test_a_fit_that_nearly_interpolates_takes_few_newton_steps(monkeypatch, name):
    A, y, penalty, _ = data("squared", name, 60, 300)
    solve, steps = System.solve, []
    monkeypatch.setattr(System, "solve", lambda *given: steps.append(1) or solve(*given))
    assert_proved(*solved(A, y, 1e-5, "squared", penalty, intercept=True))
    assert len(steps) < 60, len(steps)


def tall_groups(common):
    """Uneven groups in a shuffled order, of which nearly all are needed."""
    rng = np.random.default_rng(4)
    A = rng.standard_normal((3500, 330)) + common * rng.standard_normal((3500, 1))
    groups = np.split(rng.permutation(330), np.cumsum([1, 40] + [2, 3, 7] * 23))
    return A, A @ rng.uniform(0.5, 1, 330) + rng.standard_normal(3500), Group(list(groups))


@pytest.fixture
def sweeps(monkeypatch):
    """Whether each step by sweeps found them worth going on with."""
    minimise, record = Sweeps.minimise, []

    def recorded(self, *given):
        step = minimise(self, *given)
        record.append(self.loose)
        return step

    monkeypatch.setattr(Sweeps, "minimise", recorded)
    return record


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"l2": 900.0, "positive": True},
        {"intercept": True, "sample_weight": np.arange(3500) % 11 / 2},
        {"weights": np.where(np.arange(72) == 0, 0, 1 + np.arange(72) % 3)},
    ],
)
def test_sweeps_solve_tall_groups_with_little_correlation(sweeps, keywords):
    A, y, penalty = tall_groups(0.0)
    model, point = solved(A, y, 0.003, "squared", penalty, **keywords)
    assert set(sweeps) == {True}
    assert_proved(model, point)
    residual = keywords.get("sample_weight", 1) * (y - A @ point.x - point.intercept)
    assert np.allclose(point.p, residual, atol=1e-9)


def test_sweeps_follow_a_grid_to_no_penalty_and_back(sweeps):
    A, y, penalty = tall_groups(0.0)
    model = ld.regression(A, y, 200, penalty=penalty)
    solver = SmoothSolver(model.regression)
    first, plain, again = (solver.solve(alpha).x for alpha in (200.0, 0.0, 200.0))
    assert set(sweeps) == {True}
    assert plain == pytest.approx(np.linalg.lstsq(A, y)[0], abs=1e-10)
    assert again == pytest.approx(first, abs=1e-10)


def test_sweeps_that_crawl_give_way_to_a_gram_matrix(sweeps):
    A, y, penalty = tall_groups(0.14)
    assert_proved(*solved(A, y, 0.0003, "squared", penalty))
    assert sweeps.index(False) == len(sweeps) - 1


def test_a_gram_matrix_takes_over_from_sweeps_that_gain_nothing(monkeypatch):
    def stall(self, x, c, *_):
        self.loose, self.fit = False, None
        return Step(x.copy(), 0 * x, c)

    monkeypatch.setattr(Sweeps, "minimise", stall)
    A, y, penalty = tall_groups(0.0)
    assert_proved(*solved(A, y, 0.003, "squared", penalty))


@pytest.mark.parametrize("unit", [2.0**-200, 2.0**-40, 2.0**40, 2.0**200])
def test_units_change_nothing(unit):
    A, y, penalty, _ = data("huber", "group", 40, 60)
    _, plain = solved(A, y, 0.1, Huber(1), penalty, intercept=True)
    _, scaled = solved(A * unit, y / unit, 0.1, Huber(1 / unit), penalty, intercept=True)
    assert np.allclose(scaled.x * unit**2, plain.x, rtol=1e-8, atol=0)


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
@pytest.mark.parametrize(("loss", "intercept"), list(product(["poisson", "huber"], [False, True])))
def test_a_response_far_from_the_scale_of_its_loss(loss, intercept, unit):
    A, y, _, _ = data(loss, "l1", 50, 30)
    assert_proved(*solved(A, y * unit, 0.1, loss, intercept=intercept))


@pytest.mark.parametrize("loss", LOSSES[1:])
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_free_indicator_columns_beside_an_intercept(loss, store):
    A, y, _, shape = data(loss, "l1", 150, 6)
    A = np.column_stack((np.eye(4)[np.arange(150) % 4], A))
    _, point = solved(store(A), y, 0, loss, intercept=True)
    assert_optimal(point, *by_hand(A, y, 0, loss, "l1", (10, *shape[1:]), intercept=True))
    assert np.abs(A.T @ point.p).max() < FEASIBLE
    assert np.abs(point.x).max() < 10


@pytest.mark.parametrize("penalty", ["l1", Group([1, 1]), Slope([1, 1])])
def test_a_coefficient_at_a_tie_is_a_true_zero(penalty):
    # At x = (2, 0) the residual is (2, 0), and both correlations are 2.
    model = ld.regression([[1, 1], [0, 1]], [4, 0], 2, Huber(9), penalty)
    x = choose(model.regression).solve(2).x
    assert x[1] == 0
    assert x[0] == pytest.approx(2, rel=1e-10)


def test_slope_with_a_sign_constraint_leaves_nothing_of_a_rejected_coefficient():
    for seed in range(20):
        A, y, penalty, _ = data("logistic", "slope", 20, 21, seed)
        model, point = solved(A, y, 1e-3, "logistic", penalty, positive=True)
        assert point.x.min() == 0
        assert_proved(model, point)


@pytest.mark.parametrize("seed", [56, 246])
def test_a_late_violator_does_not_send_the_rounds_in_a_circle(seed):
    A, y, _, _ = data("logistic", "l1", 20, 21, seed)
    assert_proved(*solved(A, y, 1e-3, "logistic", positive=True))


@pytest.mark.parametrize("loss", ["squared", "logistic", "poisson", "huber"])
@pytest.mark.parametrize("intercept", [False, True])
def test_the_first_round_needs_no_pass_of_its_own(monkeypatch, loss, intercept):
    A, y, penalty, _ = data(loss, "group", 30, 24)
    regression = ld.regression(A, y, 1e3, loss, penalty, intercept=intercept).regression
    solver = SmoothSolver(regression)
    monkeypatch.setattr(sums, "products", None)
    p = solver._dual_point(False)
    assert solver._correlate(p, False) == pytest.approx(A.T @ p)


def test_a_grid_starts_warm_and_may_rise_again():
    A, y, penalty, _ = data("logistic", "group", 80, 300)
    model = ld.regression(A, y, 1, "logistic", penalty, intercept=True)
    solver, largest = choose(model.regression), ld.alpha_max(model)
    for share in (1.5, 0.5, 0.1, 0.09, 0.01, 0.3):
        assert_proved(model.with_alpha(share * largest), solver.solve(share * largest))
    steps = solver.descent.steps
    solver.solve(0.3 * largest)
    assert solver.descent.steps > steps
    assert not solver.solve(1.01 * largest).x.any()


def test_it_stops_where_there_is_no_optimum():
    A = data("logistic", "l1", 40, 6)[0]
    _, point = solved(A, A[:, 0] > 0, 0, "logistic")
    assert np.array_equal(A @ point.x > 0, A[:, 0] > 0)


@dataclass(frozen=True)
class Hinge(ld.losses.Logistic):
    """A loss that the solver has never met, with no curvature in places."""

    def expansion(self, z, y):
        short = np.maximum(1 - (2 * y - 1) * z, 0)
        return short**2, 2 * (1 - 2 * y) * short, 2.0 * (short > 0)


@pytest.mark.parametrize("name", ["l1", "group", "slope"])
@pytest.mark.parametrize("alpha", [3, 0.01])
def test_a_new_loss_needs_only_its_expansion(name, alpha):
    A, y, penalty, shape = data("logistic", name, 30, 24)
    model = ld.regression(A, y, alpha, "logistic", penalty, intercept=True)
    point = choose(replace(model.regression, loss=Hinge())).solve(alpha)
    assert_optimal(point, *by_hand(A, y, alpha, "hinge", penalty, shape, intercept=True))
    assert model.regression.penalty.dual_norm(A.T @ point.p) <= alpha * (1 + FEASIBLE)


def test_a_product_in_pieces_is_the_product(monkeypatch):
    a, b = np.arange(60.0).reshape(3, 20), np.arange(40.0).reshape(2, 20)
    monkeypatch.setattr(pieces, "BLOCKED_PIECE", 45)
    assert np.array_equal(pieces.cross(a, b), a @ b.T)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")
def test_a_signal_is_heard_within_two_seconds():
    A, y, _, _ = data("squared", "multitask", 1200, 6000)
    solved(A[:100, :900], y[:100], 0.01, "squared", "multitask")
    model, heard = ld.regression(A, y, 1e-3, "squared", "multitask"), [time.thread_time()]

    def listen(*_):
        heard.append(time.thread_time())
        if heard[-1] > heard[0] + 2.2:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGVTALRM, listen)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            choose(model.regression).solve(model.alpha)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert np.diff(heard).max() < 2
