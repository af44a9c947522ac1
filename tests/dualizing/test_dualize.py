"""`from_cvxpy` and `dualize`, against CVXPY's solution of the problem as it was written."""

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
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


def test_the_dual_prints_as_it_is_written():
    x, p, target = var(2), cp.Variable(2, name="p"), np.array([3.0, 1.0])
    dual = ld.dualize(least(cp.sum_squares(x - target) / 2 + cp.norm1(x)))
    assert str(dual.objective) == str(cp.Maximize(target @ p - cp.sum_squares(p) / 2))


def random_problem(rng):
    x, X = var(4), var((2, 3))

    def argument():
        matrix = rng.normal(size=(4, 4))
        forms = [
            x,
            -2 * x[::-1] + 1,
            cp.multiply(rng.integers(-2, 3, 4), x),
            matrix @ x - rng.normal(size=4),
            sp.csr_array(matrix * (matrix > 0)) @ x + X[0, 1],
            x[rng.integers(4, size=3)],
            cp.hstack([x[1:], cp.sum(X, axis=1)]),
            cp.vec(matrix[:, :2] @ X @ matrix[:3, :2], order="C") / 3,
            X.T[1] - x[2:],
            cp.vec(X, order="F"),
        ]
        return forms[rng.integers(len(forms))]

    def atom(anywhere):
        u = argument()
        weights = rng.choice([0, 1, 2.5], u.size)
        atoms = [
            *(cp.norm(u, order) for order in (1, 2, 3, "inf")),
            *(weights @ each for each in (cp.abs(u), cp.square(u), cp.pos(u), cp.neg(u - 1))),
            cp.sum_squares(u),
            cp.norm1(u) ** 2,
            cp.max(u),
            cp.sum(u),
            cp.maximum(cp.norm(u), u[0] + 1),
            cp.sum(cp.norm(X - 1, 2, axis=int(rng.integers(2)))),
            cp.normNuc(X),
            *(
                weights @ each
                for each in (cp.huber(u), cp.logistic(u), cp.exp(u / 4))
                if not anywhere
            ),
        ]
        return atoms[rng.integers(len(atoms))]

    factors = [1, 0.3, knob(0.6), knob(2) / 3]
    objective = sum(factors[rng.integers(4)] * atom(False) for _ in range(rng.integers(1, 5)))
    objective += cp.sum_squares(x - rng.normal(size=4)) + cp.sum_squares(X + 1)
    # Each constraint holds with room at zero, which is Slater's condition.
    x.value, X.value = np.zeros(4), np.zeros((2, 3))
    sides = [
        [argument(), atom(True), atom(True) + atom(True)][kind] for kind in rng.integers(3, size=3)
    ]
    constraints = [side <= side.value + 0.3 for side in sides[: rng.integers(4)]]
    x.value = X.value = None
    return cp.Problem(
        cp.Minimize(objective) if rng.integers(2) else cp.Maximize(-objective), constraints
    )


@pytest.mark.parametrize("seed", range(30))
def test_random_compositions(seed):
    assert_dualizes(random_problem(np.random.default_rng(seed)))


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
    "log_sum_exp": lambda x: least(cp.log_sum_exp(x)),
    "entr": lambda x: least(-cp.sum(cp.entr(x))),
    "atom log ": lambda x: least(fit(x), cp.log(x) >= 0),
    "power with exponent 4": lambda x: least(cp.sum(x**4)),
    "sqrt": lambda x: least(-cp.sqrt(x[0])),
    "quad_over_lin with a variable": lambda x: least(cp.quad_over_lin(x, var())),
    "exp .* not in a constraint": lambda x: least(c @ x, cp.sum(cp.exp(x)) <= 9),
    "not convex.*objective.*norm1": lambda x: least(fit(x) - cp.norm1(x)),
    "not convex.*constraint.*1 <= norm": lambda x: least(fit(x), cp.norm(x) >= 1),
    "not convex.*multiply": lambda x: least(x[0] * x[1]),
    "indefinite": lambda x: least(cp.quad_form(x, A[:P] + A[:P].T, assume_PSD=True)),
    "integer": lambda x: least(fit(var(P, integer=True))),
    "boolean": lambda x: least(fit(var(P, boolean=True))),
    "declared complex": lambda x: least(cp.norm1(var(P, complex=True))),
    "complex data": lambda x: least(cp.norm1(x - 1j)),
    "declared PSD": lambda x: least(cp.trace(var((2, 2), PSD=True))),
    "PSD constraint": lambda x: least(0, var((2, 2)) >> 0),
    "lam has no value": lambda x: least(cp.Parameter(nonneg=True, name="lam") * cp.norm1(x)),
    "infeasible": lambda x: least(fit(x), cp.norm(x) <= -1),
    "finite": lambda x: least(cp.sum_squares(x - w * np.inf) + cp.norm1(x)),
    "no variables": lambda x: least(1),
    "Expected a cvxpy.Problem": fit,
}


@pytest.mark.parametrize("cause", REFUSED)
@pytest.mark.parametrize("verb", ["dualize", "from_cvxpy"])
def test_refusals_name_their_cause(verb, cause):
    primal = REFUSED[cause](var(P))
    with pytest.raises(ld.InputError, match=cause):
        getattr(ld, verb)(primal)
