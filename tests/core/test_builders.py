"""The generated problems against the textbook's, written by hand."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import lassodual as ld

rng = np.random.default_rng(7)
A, y, ALPHA = rng.standard_normal((9, 14)), rng.standard_normal(9), 0.8
W, S = np.r_[0, rng.uniform(0.5, 2, 13)], np.r_[0, rng.uniform(0.5, 2, 8)]
KEYWORDS = [
    {},
    {"weights": W},
    {"l2": 0.3},
    {"positive": True},
    {"intercept": True},
    {"sample_weight": S},
    {"weights": W, "positive": True, "intercept": True, "sample_weight": S},
    {"weights": W, "positive": True, "intercept": True, "sample_weight": S, "l2": 0.3},
]


def solved(problem):
    problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return problem


def by_hand(loss, alpha, weights=1, l2=0, positive=False, intercept=False, sample_weight=1):
    x, b = cp.Variable(14, nonneg=positive), cp.Variable() if intercept else 0
    r = cp.multiply(np.sqrt(sample_weight), A @ x + b - y)
    penalty = alpha * cp.norm1(cp.multiply(weights, x)) + l2 / 2 * cp.sum_squares(x)
    return solved(cp.Problem(cp.Minimize(loss(r) + penalty))).value, x.value


def half_square(r):
    return cp.sum_squares(r) / 2


@pytest.mark.parametrize("keywords", KEYWORDS, ids=lambda keywords: "+".join(keywords))
def test_every_form_has_the_value_and_solution_of_the_problem_by_hand(keywords):
    model, (value, x) = ld.lasso(A, y, ALPHA, **keywords), by_hand(half_square, ALPHA, **keywords)
    primal, dual, flipped = (solved(p) for p in (model.primal(), model.dual(), model.dual(sign=-1)))
    assert [primal.value, dual.value, flipped.value] == pytest.approx([value] * 3, rel=1e-7)
    p = keywords.get("sample_weight", 1) * (y - primal.var_dict["z"].value)
    assert dual.var_dict["p"].value == pytest.approx(p, abs=1e-5)
    assert flipped.var_dict["Lambda"].value == pytest.approx(-p, abs=1e-5)
    assert primal.constraints[0].dual_value == pytest.approx(p, abs=1e-5)
    duals = [dual, flipped]
    if "l2" not in keywords:
        duals.append(solved(model.projection()))
        assert duals[-1].var_dict["p"].value == pytest.approx(p, abs=1e-5)
    for problem in duals:
        assert problem.is_dpp()
        assert ld.recover(model, problem) == pytest.approx(x, abs=1e-4)
    assert ld.solve(model).x == pytest.approx(x, abs=1e-5)


def test_the_duals_of_the_textbook():
    p = cp.Variable(9)
    inside = [cp.norm_inf(A.T @ p) <= ALPHA]
    pairs = [
        (ld.lasso(A, y, ALPHA).dual(), cp.Maximize(y @ y / 2 - cp.sum_squares(y - p) / 2), []),
        (ld.lasso(A, y, ALPHA).projection(), cp.Minimize(cp.sum_squares(y - p)), []),
        (ld.power_lasso(A, y, ALPHA, 2).dual(-1), cp.Maximize(-cp.sum_squares(p) / 4 - p @ y), []),
        (ld.power_lasso(A, y, ALPHA, 2).projection(), cp.Minimize(cp.sum_squares(2 * y - p)), []),
        (ld.power_lasso(A, y, ALPHA, 1).dual(-1), cp.Maximize(-p @ y), [cp.norm2(p) <= 1]),
    ]
    for generated, objective, more in pairs:
        value = solved(cp.Problem(objective, inside + more)).value
        assert solved(generated).value == pytest.approx(value, rel=1e-7)
        assert generated.variables()[0].value == pytest.approx(p.value, abs=1e-4)


@pytest.mark.parametrize("keywords", [{}, {"weights": W, "positive": True, "intercept": True}])
def test_the_square_root_loss(keywords):
    model, (value, x) = ld.sqrt_lasso(A, y, ALPHA, **keywords), by_hand(cp.norm2, ALPHA, **keywords)
    dual = solved(model.dual())
    assert [solved(model.primal()).value, dual.value] == pytest.approx([value] * 2, rel=1e-7)
    assert ld.recover(model, dual) == pytest.approx(x, abs=1e-4)


@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize("l2", [0, 0.5])
def test_alpha_is_a_parameter_to_sweep(form, l2):
    problem = getattr(ld.lasso(A, y, ALPHA, l2=l2), form)()
    assert problem.is_dpp()
    problem.param_dict["alpha"].value = 2.0
    assert solved(problem).value == pytest.approx(by_hand(half_square, 2.0, l2=l2)[0], rel=1e-7)


@pytest.mark.parametrize("model", [ld.lasso(A, y, 1, l2=1), ld.sqrt_lasso(A, y, 1)])
def test_no_projection_where_the_dual_is_not_one(model):
    with pytest.raises(ld.InputError, match="projection"):
        model.projection()


@pytest.mark.parametrize(
    "wrap",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        scipy.sparse.csr_matrix,
        scipy.sparse.coo_array,
    ],
)
def test_every_kind_of_matrix_gives_the_same_model(wrap):
    model = ld.lasso(wrap(A), pd.Series(y), ALPHA, intercept=True)
    value = by_hand(half_square, ALPHA, intercept=True)[0]
    assert solved(model.dual()).value == pytest.approx(value, rel=1e-7)
    assert ld.verify(model).primal_value == pytest.approx(value, rel=1e-7)


@pytest.mark.parametrize("source", ["squared", "power2", "sqrt"])
@pytest.mark.parametrize("target", ["squared", "power2", "sqrt"])
def test_conversions_keep_the_solution(source, target):
    # With a support as large as the rows, the square-root loss would have further solutions.
    model = ld.convert(ld.lasso(A, y, 2.0), source).model
    converted = ld.convert(model, target)
    loss = {"squared": half_square, "power2": cp.sum_squares, "sqrt": cp.norm2}[target]
    value, x = by_hand(loss, converted.alpha)
    assert x == pytest.approx(by_hand(half_square, 2.0)[1], abs=1e-4)
    assert converted.value == pytest.approx(value, rel=1e-7)
    assert converted.p == pytest.approx(
        solved(converted.model.dual()).var_dict["p"].value, abs=1e-4
    )


def test_an_interpolating_fit_has_no_squared_form():
    with pytest.raises(ld.InputError, match="interpolates"):
        ld.convert(ld.sqrt_lasso(np.eye(2), [3, 4], 0.5), "squared")


@pytest.mark.parametrize("keywords", KEYWORDS, ids=lambda keywords: "+".join(keywords))
def test_alpha_max_is_where_the_penalised_coefficients_vanish(keywords):
    models = [ld.lasso(A, y, 1, **keywords)]
    if not keywords.keys() & {"l2", "sample_weight"}:
        models.append(ld.sqrt_lasso(A, y, 1, **keywords))
    for model in models:
        sides = ld.solve_grid(model, ld.alpha_max(model) * np.array([0.999, 1.001]))
        assert [side.x[W > 0 if "weights" in keywords else ...].any() for side in sides] == [1, 0]


def test_projection_and_inverse_on_a_small_example():
    model = ld.lasso([[1, 1], [0, 1]], [3, 1], 1)
    assert ld.project(model) == pytest.approx([1, 0], abs=1e-12)
    assert ld.project(model, [0.25, -0.5]) == pytest.approx([0.25, -0.5])
    assert ld.recover(model, [1, 0]) == pytest.approx([1, 1])
    with pytest.raises(ld.InputError, match="invertible"):
        ld.recover(ld.lasso([[1, 1]], [3], 1), [1])
    with pytest.raises(ld.InputError, match="after its solve"):
        ld.recover(model, model.dual())
