"""A regression is recognised however it is spelled, and keeps its objective."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from problem_corpus import knob, least, most, var

import lassodual as ld

pytestmark = pytest.mark.filterwarnings("ignore:.*(canon|backend).*")
rng = np.random.default_rng(3)
ROWS, COLS, TASKS = 12, 5, 3
# Rows repeat, as they do with factors.
A = rng.normal(size=(ROWS, COLS))[[0, 0, *range(2, ROWS)]]
y, Y, counts = rng.normal(size=ROWS), rng.normal(size=(ROWS, TASKS)), rng.poisson(2, ROWS)
classes, ones = np.arange(ROWS) % TASKS, np.arange(ROWS) % 2
signs, ONE_HOT = 2 * ones - 1, np.eye(TASKS)[classes]
WEIGHTS, GROUPS = rng.uniform(0.5, 2, ROWS), [[0, 3], [1], [4, 2]]

# Each takes a function that makes the fit afresh, and gives the loss of each row.
LOSSES = {
    "logistic margins": lambda z: cp.logistic(-cp.multiply(signs, z())),
    "logistic likelihood": lambda z: cp.logistic(z()) - cp.multiply(ones, z()),
    "logistic mirrored": lambda z: cp.logistic(-z()) + cp.multiply(1 - ones, z()),
    "logistic entropy": lambda z: (
        cp.multiply(ones, cp.logistic(-z())) + cp.multiply(1 - ones, cp.logistic(z()))
    ),
    "poisson": lambda z: cp.exp(z()) - cp.multiply(counts, z()),
    "poisson exposure": lambda z: cp.exp(z() + y / 9) - cp.multiply(counts, z() + y / 9),
    "huber": lambda z: cp.huber(y - z(), 0.7) / 2,
    "quantile maximum": lambda z: cp.maximum(0.3 * (y - z()), -0.7 * (y - z())),
    "quantile parts": lambda z: 0.3 * cp.pos(y - z()) + 0.7 * cp.pos(z() - y),
    "quantile scalene": lambda z: cp.scalene(y - z(), 0.3, 0.7),
    "quantile tilted": lambda z: 0.5 * cp.abs(y - z()) - 0.2 * (y - z()),
    "quantile one side": lambda z: cp.pos(y - z()) - 0.7 * (y - z()),
    "quantile median": lambda z: cp.abs(z() - y),
    "squared": lambda z: cp.square(z() - y),
}
OF_MATRICES = {
    "squared tasks": lambda Z: cp.sum(cp.square(Z() - Y), axis=1),
    "huber tasks": lambda Z: cp.sum(cp.huber(Z() - Y), axis=1),
    "multinomial": lambda Z: (
        cp.log_sum_exp(Z(), axis=1) - cp.sum(cp.multiply(ONE_HOT, Z()), axis=1)
    ),
    "multinomial picked": lambda Z: cp.log_sum_exp(Z().T, axis=0) - Z()[np.arange(ROWS), classes],
}
PENALTIES = {
    "none": lambda x: 0,
    "l1": lambda x: cp.sum(cp.abs(x)),
    "group": lambda x: sum(len(g) ** 0.5 * cp.norm(x[g]) for g in GROUPS),
    "slope": lambda x: cp.dotsort(cp.abs(x), np.linspace(1, 2, COLS)),
}
OF_ROWS = {
    "l1": PENALTIES["l1"],
    "multitask": lambda W: cp.mixed_norm(W, 2, 1),
    "multitask by rows": lambda W: sum(cp.norm(row) for row in W),
}


def assert_read(problem, loss):
    model = ld.from_cvxpy(problem)
    assert model.regression.loss.name == loss
    for variable in problem.variables():
        variable.value = variable.project(rng.normal(size=variable.shape))
    x, intercept = model.pack()
    # The regression's own formulas, and the model's, against CVXPY's value of what was written.
    for each in (model, model.as_regression(model.regression)):
        value = each.value(x, 0.0 if intercept is None else intercept)
        assert model.sign * value == pytest.approx(problem.objective.value, rel=1e-12)
    assert all(v.value == pytest.approx(back) for v, back in model.unpack(x, intercept).items())
    return model


@pytest.mark.parametrize(
    ("loss", "penalty"),
    [*itertools.product(LOSSES, PENALTIES), *itertools.product(OF_MATRICES, OF_ROWS)],
)
def test_the_usual_spellings(loss, penalty):
    wide = loss in OF_MATRICES
    for intercept, ridge, weighted, other in [
        (0, 0, 0, 0),
        (1, 1, 1, 0),
        (1, 0, 0, 1),
        (0, 1, 1, 1),
    ]:
        x = var("x", COLS, *[TASKS] * wide, nonneg=bool(other and ridge))
        b = var("b", *[1, TASKS] * wide) if intercept else 0
        matrix = sp.csr_array(A) if other else A
        rows = (LOSSES | OF_MATRICES)[loss](lambda x=x, b=b, matrix=matrix: matrix @ x + b)
        cost = WEIGHTS @ rows if weighted else cp.sum(rows) / ROWS
        cost += knob("alpha", 0.3) * (OF_ROWS if wide else PENALTIES)[penalty](x)
        cost += 0.2 * cp.sum_squares(x) + 3 if ridge else 0
        model = assert_read(most(-cost) if other else least(cost), loss.split()[0])
        if not (wide and model.lasso):
            assert (model.intercept, model.x_shape) == (intercept, x.shape)
            assert penalty == "none" or model.regression.penalty.name == penalty.split()[0]


def others(x, b, W):
    Z, V, wide, u = A @ W, var("V", TASKS, COLS), A[2:6], var("u", COLS, 1)
    return {
        "logistic multiplied out": cp.sum(cp.logistic(wide @ x)) - ones[:4] @ wide @ x,
        "logistic in loops": sum(cp.logistic(-signs[i] * (A[i] @ x + b)) for i in range(ROWS)),
        "logistic column": cp.sum(cp.logistic(A @ u) - cp.multiply(ones[:, None], A @ u)),
        "poisson multiplied out": cp.sum(cp.exp(A @ x)) - counts @ A @ x + cp.norm1(x),
        "poisson with ones": cp.sum(cp.exp(A @ x + b)) - counts @ (A @ x + b) + cp.norm1(x[1:]),
        "quantile norm": cp.norm1(A @ x + b - y) + cp.sum_largest(cp.abs(x), 2),
        "sqrt groups": cp.norm(A @ x + b - y) + cp.norm(x[:2]) + 2 * cp.norm(x[2:4]),
        "squared of a matrix of groups": cp.sum_squares(A[:, :4] @ x[:4] - y)
        + cp.sum(cp.norm(cp.reshape(x[:4], (2, 2), "F"), axis=0)),
        "squared transposed": cp.sum_squares(V @ A.T - Y.T) + cp.sum(cp.norm(V, axis=0)),
        "squared Frobenius": cp.norm(Y - A @ V.T, "fro") ** 2 + cp.sum(cp.norm(V[:, 1:], axis=0)),
        "multinomial trace": cp.sum(cp.log_sum_exp(Z, axis=1)) - cp.trace(ONE_HOT.T @ Z),
        "multinomial in loops": sum(cp.log_sum_exp(Z[i]) - Z[i, classes[i]] for i in range(ROWS)),
    }


@pytest.mark.parametrize("name", others(var("x", COLS), var("b"), var("W", COLS, TASKS)))
def test_other_spellings(name):
    cost = others(var("x", COLS), var("b"), var("W", COLS, TASKS))[name]
    assert_read(least(cost), name.split()[0])


def test_a_logistic_regression_keeps_its_data_and_is_solved():
    x, b, z = var("x", COLS), var("b"), var("z", ROWS)
    for loss in ("logistic margins", "logistic likelihood"):
        problem = least(cp.sum(LOSSES[loss](lambda: z)) + cp.norm1(x) / 9, z == A @ x + b)
        model = ld.from_cvxpy(problem)
        assert np.array_equal(model.A, A)
        assert np.array_equal(model.y, ones)
        assert ld.solve(model).value == pytest.approx(problem.solve(cp.CLARABEL))


def near_misses(x, W):
    fit, tasks = cp.sum(cp.logistic(A @ x)), cp.sum_squares(A @ W[:, :2] - Y[:, :2])
    return {
        "a slope that is no label": fit - y @ (A @ x),
        "a slope beside the labels": fit - ones @ (A @ x) + 1e-9 * x[0],
        "groups that overlap": fit + cp.norm(x[:3]) + cp.norm(x[2:]),
        "a sparse group": fit + cp.norm(x[:3]) + cp.norm1(x),
        "an uneven ridge": fit + cp.sum_squares(x[:3]),
        "a hinge": cp.sum(cp.pos(1 - A @ x)),
        "tasks that differ": tasks + cp.sum_squares(2 * A @ W[:, 2]) + cp.mixed_norm(W, 2, 1),
    }


@pytest.mark.parametrize("name", near_misses(var("x", COLS), var("W", COLS, TASKS)))
def test_a_near_miss_keeps_its_objective(name):
    problem = least(near_misses(var("x", COLS), var("W", COLS, TASKS))[name])
    model, (variable,) = ld.from_cvxpy(problem), problem.variables()
    variable.value = rng.normal(size=variable.shape)
    assert model.value(model.pack()[0]) == pytest.approx(problem.objective.value, rel=1e-12)
    assert model.tasks is None
    assert (model.regression is None) == (name != "tasks that differ")
