"""`from_cvxpy` and `dualize`, against CVXPY's solution of the problem as it was written."""

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from problem_corpus import PROBLEMS
from spellings import LASSOS, SPELLINGS, A, N, P, c, fit, knob, least, problem, s, var, w, y

import lassodual as ld

pytestmark = pytest.mark.filterwarnings("ignore:.*(canon|backend|inaccurate).*")


def near(value):
    return pytest.approx(value, rel=2e-6, abs=2e-6)


def assert_solves(primal, values, optimum):
    for variable in primal.variables():
        assert values[variable].shape == variable.shape
        assert variable.project(values[variable]) == pytest.approx(values[variable], abs=1e-5)
        variable.value = variable.project(values[variable])
    assert primal.objective.value == pytest.approx(optimum, rel=1e-5, abs=1e-5)
    assert all(np.max(each.violation()) < 1e-5 for each in primal.constraints)


def assert_dualizes(primal):
    dual = ld.dualize(primal)
    value, values = dual.solve(cp.CLARABEL), dual.recover()
    assert all(variable.value is None for variable in primal.variables())
    assert list(dual.var_dict) == ["p"]
    assert type(dual.objective) is not type(primal.objective)
    assert value == near(primal.solve(cp.CLARABEL))
    assert_solves(primal, values, value)


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_dual_has_the_optimal_value_and_gives_the_solution(name):
    assert_dualizes(problem(name))


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_model_has_the_optimal_value_and_gives_the_solution(name):
    primal = problem(name)
    model = ld.from_cvxpy(primal)
    assert (model.lasso is not None) == (name in LASSOS)
    value = (solution := ld.solve(model)).value
    assert ld.verify(model).verdict in ("verified", "consistent")
    optimum = primal.solve(cp.CLARABEL)
    assert model.sign * value == near(optimum)
    assert_solves(primal, model.unpack(solution), optimum)
    x, intercept = model.pack()
    assert x[0] == pytest.approx(solution.x[0], abs=1e-5)
    assert model.g(model.g.clip(x)) == pytest.approx(model.g(solution.x), rel=1e-4, abs=1e-4)
    assert (intercept or 0.0) == pytest.approx(solution.intercept)


def test_packing_fills_the_helpers_and_names_what_is_wrong():
    x, z = var(2, name="x"), var(2, name="z")
    model = ld.from_cvxpy(least(cp.sum_squares(cp.pos(z)) + cp.norm1(x), z == 2 * x + 1))
    assert model.value(model.pack({x: [1, -2], z: [3, -3]})[0]) == 12
    for values, cause in (({x: [1, -2], z: [3, 0]}, "z misses"), ({x: [1, 2]}, "z has no value")):
        with pytest.raises(ld.InputError, match=cause):
            model.pack(values)
    with pytest.raises(ld.InputError, match="helper entries"):
        ld.from_cvxpy(least(-cp.geo_mean(x), x <= 1)).pack({x: [1, 1]})


def test_the_dual_prints_as_formulas():
    x, p, target = var(2), cp.Variable(2, name="p"), np.array([3.0, 1.0])
    dual = ld.dualize(least(cp.sum_squares(x - target) / 2 + cp.norm1(x)))
    assert str(dual.objective) == str(cp.Maximize(target @ p - cp.sum_squares(p) / 2))
    dual = ld.dualize(PROBLEMS["standard_lp"]())
    assert str(dual).startswith("maximise  −bᵀν")
    assert r"{-}b^\top \nu" in dual._repr_latex_()


@pytest.mark.parametrize("name", ["residual", "split", "intercept", "loops"])
def test_a_lasso_keeps_its_data_and_its_sign(name):
    model = ld.from_cvxpy(problem(name))
    assert np.array_equal(model.A, A)
    assert np.array_equal(model.y, y)
    assert (model.intercept, model.lasso.weights) == (name == "intercept", None)


def test_the_lassos_dual_is_the_textbooks(monkeypatch):
    dual = ld.dualize(problem("textbook"))
    dual.var_dict["p"].value = s
    assert dual.objective.value == pytest.approx(y @ s - s @ s / 2)
    sides = np.array([each.expr.value for each in dual.constraints])
    assert sides == pytest.approx(np.array([A.T @ s, -A.T @ s]) - 0.7)
    dual.solve(cp.CLARABEL)
    monkeypatch.setattr(cp.Problem, "solve", None)  # The multipliers suffice.
    (x,) = dual.recover().values()
    assert A @ x == pytest.approx(y - dual.var_dict["p"].value, abs=1e-4)


@pytest.mark.parametrize("name", ["group", "fused", "trend", "completion", "ℓ1 ball", "quantile"])
def test_what_acts_on_a_variable_directly_goes_into_g(name):
    rows = {"fused": N + P - 1, "trend": P - 2, "completion": 12}.get(name, N)
    assert ld.from_cvxpy(problem(name)).shape[0] == rows


def test_a_penalty_or_a_radius_stays_the_users_parameter():
    x, alpha, radius = var(P), knob(0), knob(1)
    primal = least(fit(x) + alpha * cp.norm1(x) / 2, 2 * cp.norm(x) <= radius)
    dual = ld.dualize(primal)
    objective = dual.objective
    assert {each.id for each in dual.parameters()} == {alpha.id, radius.id}
    assert dual.is_dpp()
    for alpha.value, radius.value in ((0.5, 0.2), (2, 5)):
        assert dual.solve(cp.CLARABEL) == near(primal.solve(cp.CLARABEL))
        assert dual.recover()[x] == pytest.approx(x.value, abs=1e-3)
    assert dual.objective is objective


def test_the_dual_follows_any_other_parameter():
    x, alpha, target = var(P), knob(1), cp.Parameter(N, value=y)
    primal = least(cp.sum_squares(A @ x - target) + alpha * cp.norm1(x) + alpha * cp.sum_squares(x))
    dual = ld.dualize(primal)
    dual.solve(cp.CLARABEL)
    for parameter, value in ((alpha, 0.2), (target, s), (alpha, 0)):
        parameter.value = value
        with pytest.raises(ld.InputError, match="Solve it again"):
            dual.recover()
        assert dual.solve(cp.CLARABEL) == near(primal.solve(cp.CLARABEL))


def test_the_users_values_stay():
    primal = problem("other affine")
    primal.var_dict["x"].value, text = c, str(primal)
    dual = ld.dualize(primal)
    dual.solve(cp.CLARABEL)
    dual.recover()
    assert np.array_equal(primal.var_dict["x"].value, c)
    assert (str(primal), primal.status) == (text, None)


def test_sparse_data_stay_sparse():
    size = 200_000
    x, matrix = var(size), sp.eye_array(size, format="csr") + sp.eye_array(size, k=7)
    primal = least(cp.sum_squares(matrix @ x + var() - 1) + cp.tv(x), cp.sum(x) == 1, x >= 0)
    assert ld.from_cvxpy(primal).A.nnz < 6 * size
    assert all(sp.issparse(k.value) for k in ld.dualize(primal).constants() if k.ndim == 2)


def test_an_infeasible_problem_has_an_unbounded_dual():
    dual = ld.dualize(least(cp.norm1(x := var(P)), A @ x == y))
    assert dual.solve(cp.CLARABEL) == np.inf
    with pytest.raises(ld.InputError, match="unbounded"):
        dual.recover()


REFUSED = {
    "not convex.*objective.*norm1": lambda x: least(fit(x) - cp.norm1(x)),
    "not convex.*constraint.*1 <= norm": lambda x: least(fit(x), cp.norm(x) >= 1),
    "not convex.*multiply": lambda x: least(x[0] * x[1]),
    "indefinite": lambda x: least(cp.quad_form(x, A[:P] + A[:P].T, assume_PSD=True)),
    "integer": lambda x: least(fit(var(P, integer=True))),
    "boolean": lambda x: least(fit(var(P, boolean=True))),
    "declared complex": lambda x: least(cp.norm1(var(P, complex=True))),
    r"complex data, in x - 1j": lambda x: least(cp.norm1(x - 1j)),
    r"complex data, in <9 × 6> @ x": lambda x: least(0, cp.norm((A + 1j) @ x) <= 1),
    r"1 <= norm\(x, 3\)": lambda x: least(0, cp.norm(x, 3) >= 1),
    "NaN in x - <6>": lambda x: least(cp.norm(x - np.full(P, np.nan))),
    "FiniteSet makes x discrete": lambda x: least(fit(x), cp.FiniteSet(x, [1, 2])),
    r"with sqrt, in Minimize\(sqrt\(x\[0\]\)\)": lambda x: least(cp.sqrt(x[0])),
    r"1 <= sum_squares\(<9 × 6> @ x - 2\)": lambda x: least(0, cp.sum_squares(A @ x - 2) >= 1),
    r"x\[2\] must be at least 1 and at most 0.5": lambda x: least(fit(x), x >= 1, 2 * x[2] <= 1),
    r"u\[0\] must be at least 0 and": lambda x: least(0, var(2, name="u", nonneg=True) <= -1),
    r"bound on x\[0\] can never": lambda x: least(fit(x), cp.abs(x) <= -1),
    "lam has no value": lambda x: least(cp.Parameter(nonneg=True, name="lam") * cp.norm1(x)),
    "infeasible: a norm of x": lambda x: least(fit(x), cp.norm(x) <= -1),
    "finite": lambda x: least(cp.sum_squares(x - w * np.inf) + cp.norm1(x)),
    "no variables": lambda x: least(1),
    "Expected a cvxpy.Problem": fit,
}


@pytest.mark.parametrize("cause", REFUSED)
@pytest.mark.parametrize("verb", ["dualize", "from_cvxpy"])
def test_refusals_name_their_cause(verb, cause):
    primal = REFUSED[cause](var(P, name="x"))
    with pytest.raises(ld.InputError, match=cause):
        getattr(ld, verb)(primal)
