"""Every atom, cone and attribute: values and multipliers against Clarabel's on the primal."""

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from cvxpy.transforms import indicator, suppfunc
from cvxpy.transforms.partial_optimize import partial_optimize
from problem_corpus import PROBLEMS, WITHOUT_OPTIMUM, knob, least, most, var

import lassodual as ld
from lassodual import functions as F

pytestmark = pytest.mark.filterwarnings("ignore:.*(canon|backend|inaccurate|approximated|sparse).*")
TIGHT = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
# These have many sets of multipliers.
DEGENERATE = {"sparse_recovery", "matrix_completion", "minimum_cost_flow", "battery", "cvxpy_lp_5"}
DEGENERATE |= {"optimal_transport", "entropic_transport", "assignment", "maximum_flow"}


def assert_agrees(primal, multipliers=True):
    dual = ld.dualize(primal)
    value = dual.solve(cp.CLARABEL)
    assert value == pytest.approx(primal.solve(cp.CLARABEL, **TIGHT), rel=2e-6, abs=2e-6)
    for constraint in primal.constraints if multipliers else ():
        pair = dual.multiplier(constraint), constraint.dual_value
        for ours, theirs in zip(*pair, strict=True) if isinstance(pair[1], list) else [pair]:
            assert ours.shape == np.shape(theirs)
            assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-3)
    return dual


@pytest.mark.parametrize("name", sorted(PROBLEMS.keys() - WITHOUT_OPTIMUM.keys()))
def test_the_corpus(name):
    primal = PROBLEMS[name]()
    for variable, value in assert_agrees(primal, name not in DEGENERATE).recover().items():
        variable.save_value(variable.project(value))
    assert primal.objective.value == pytest.approx(primal.value, rel=1e-5, abs=1e-5)


def test_an_unbounded_problem_has_an_infeasible_dual():
    for name, value in (("cvxpy_lp_3", -np.inf), ("cvxpy_lp_6", np.inf)):
        assert ld.dualize(PROBLEMS[name]()).solve(cp.CLARABEL) == value


C = np.array([[2.0, 0.3, -0.5], [0.3, 1.0, 0.2], [-0.5, 0.2, 1.5]])
W = np.array([0.5, 0.0, 2.0])


def of_vector(u):
    """Convex atoms that are finite near `u = 0`."""
    v = u + 2
    return {
        "log": lambda: -W @ cp.log(v),
        "log1p": lambda: -cp.sum(cp.log1p(u)),
        "entr": lambda: -W @ cp.entr(v),
        "exp": lambda: W @ cp.exp(u),
        "logistic": lambda: cp.sum(cp.logistic(u)),
        "huber": lambda: W @ cp.huber(u, 0.3),
        "kl_div to": lambda: cp.sum(cp.kl_div(v, W + 1)),
        "kl_div from": lambda: W @ cp.kl_div(W + 1, v),
        "kl_div from zero": lambda: cp.sum(cp.kl_div(W, v)),
        "rel_entr": lambda: cp.sum(cp.rel_entr(v, v[::-1]) + cp.rel_entr(v, 3) + cp.rel_entr(2, v)),
        "log_sum_exp": lambda: cp.log_sum_exp(u),
        "by rows": lambda: W @ cp.log_sum_exp(cp.vstack([u, -2 * u]), axis=0),
        "cube": lambda: W @ v**3,
        "fourth": lambda: cp.sum(u**4),
        "power of abs": lambda: cp.sum(cp.abs(u) ** 1.5),
        "power cone": lambda: cp.sum(cp.power(v, np.e, approx=False)),
        "sqrt": lambda: -W @ cp.sqrt(v),
        "inv_pos": lambda: cp.sum(cp.inv_pos(v)),
        "geo_mean": lambda: -cp.geo_mean(v, [1, 2, 4]),
        "exact geo_mean": lambda: -cp.geo_mean(v, [1, 2, 4], approx=False),
        "concave pnorm": lambda: -cp.pnorm(v, 0.5) - cp.harmonic_mean(v),
        "inv_prod": lambda: cp.inv_prod(v),
        "xexp": lambda: cp.sum(cp.xexp(cp.pos(u))),
        "quad_over_lin": lambda: cp.quad_over_lin(u, v[0]),
        "sum_largest": lambda: cp.sum_largest(u, 2) - cp.sum_smallest(u, 1.5),
        "dotsort": lambda: cp.dotsort(u, [1, -2]) + cp.dotsort(cp.abs(u), [0.2, 1]),
        "cummax": lambda: cp.sum(cp.cummax(u)) + cp.ptp(u),
        "norms": lambda: cp.norm(u, 3) + cp.norm1(u) ** 2 + cp.maximum(cp.norm(u), u[0] + 1),
        "piecewise": lambda: W @ cp.pos(u) + cp.max(u) + cp.norm_inf(u - 1) + W @ cp.square(u),
        "nested": lambda: cp.exp(cp.norm(u) / 3) - cp.log(cp.min(v)),
        "log_det": lambda: -cp.log_det(C + cp.diag(u) / 2),
        "lambda_max": lambda: cp.lambda_max(C + cp.diag(u)) - cp.lambda_min(C - cp.diag(u) / 3),
        "lambda sums": lambda: cp.lambda_sum_largest(C + cp.diag(u), 2),
        "inverses": lambda: cp.tr_inv(C + cp.diag(v)) + cp.matrix_frac(u, C + cp.diag(v)),
        "singular values": lambda: cp.normNuc(C + cp.diag(u)) + cp.sigma_max(cp.outer(W, u)),
    }


ATOMS = list(of_vector(0))


def random_problem(rng, names):
    x, X = var("x", 3), var("X", 2, 3)

    def argument():
        matrix = rng.normal(size=(3, 3)) / 2
        forms = [
            x,
            -x[::-1] / 2,
            matrix @ x + rng.uniform(-0.3, 0.3, 3),
            sp.csr_array(matrix * (matrix > 0)) @ x + X[0, 1],
            cp.hstack([x[2:], cp.sum(X, axis=1)]),
            cp.multiply(rng.uniform(-1, 1, 3), X[1]) - x[0],
        ]
        return forms[rng.integers(len(forms))]

    first, second, third, fourth = (of_vector(argument())[name]() for name in names)
    objective = 0.3 * first + knob("k", 0.6) * second
    objective += cp.sum_squares(x - rng.normal(size=3)) + cp.sum_squares(X + 1)
    # Each constraint holds with room at zero, which is Slater's condition.
    x.value, X.value = np.zeros(3), np.zeros((2, 3))
    sides = [third, fourth + cp.sum(argument()), rng.normal(size=(2, 3)) @ x]
    constraints = [side <= side.value + rng.uniform(0.05, 0.3) for side in sides]
    x.value = X.value = None
    others = [
        rng.normal(size=3) @ X[0] == x[1],
        cp.SOC(1 + x[0], X[1] - 0.1),
        cp.ExpCone(x[0] - X[0, 0], 1 + x[1], 1.2 + X[1, 1]),
        cp.PowCone3D(1 + x[2], 1 + X[0, 2], X[1, 0] + 0.5, 0.3),
        np.eye(2) + X[:, :2] >> 0,
    ]
    constraints.append(others[rng.integers(len(others))])
    return least(objective, *constraints) if rng.integers(2) else most(-objective, *constraints)


@pytest.mark.parametrize("seed", range(len(ATOMS)))
def test_random_problems(seed):
    """Each atom comes once in the objective and once in a constraint."""
    rng = np.random.default_rng(seed)
    primal = random_problem(rng, [ATOMS[seed], rng.choice(ATOMS), ATOMS[-seed], rng.choice(ATOMS)])
    assert_agrees(primal)
    if seed % 3 == 0:
        result = ld.verify(primal)
        assert result.lower - 1e-6 <= primal.value <= result.upper + 1e-6
        assert result.upper - result.lower < 1e-6


def rare(x, s):
    near, S, z = cp.sum_squares(x - W), var("S", 3, 3, symmetric=True), var("z", 3)
    inner = partial_optimize(least(cp.norm1(x - z), z >= 1), [z])
    shaped = {
        "NSD": var("X", 3, 3, NSD=True),
        "diag": var("X", 3, 3, diag=True),
        "sparsity": var("X", 3, 3, sparsity=([0, 2], [1, 1])),
        "bounds": var("X", 3, 3, bounds=[-knob("k", 0.1), 1]),
    }
    return {key: least(cp.sum_squares(X - C)) for key, X in shaped.items()} | {
        "perspective": least(cp.perspective(cp.sum(cp.exp(x)), s) + near, s <= 1),
        "suppfunc": least(suppfunc(z, [cp.norm(z) <= 1, z[0] >= 0.2])(x) + near),
        "indicator": least(near + indicator([cp.norm(x) <= 1])),
        "partial": least(cp.norm(x - W), inner <= 0.1),
        "von Neumann": most(cp.von_neumann_entr(S) + cp.trace(C @ S), cp.trace(S) == 1),
        "RSOC": least(near + s, cp.RSOC(s, x[0] + 1, x[1:])),
        "PowConeND": least(near - s, cp.PowConeND(x, s, np.array([0.25, 0.25, 0.5]))),
        "by rows": least(near, cp.SOC(x[:2], cp.vstack([x + 1, 2 * x - 3]) / 3, axis=1)),
        "NonNeg": least(near, cp.NonNeg(cp.min(x) - 1), cp.Zero(x[2] - 3)),
        "infinite bounds": least(near, x <= [0.1, np.inf, 1], x >= -np.inf),
        "a domain alone": least(cp.sum_squares(x + 1) - W @ cp.log(x) - 0 * cp.sqrt(x[0] - 3)),
        "not symmetric": least(cp.lambda_max((X := var("X", 3, 3)) + np.tril(C)) + cp.norm1(X)),
    }


@pytest.mark.parametrize("name", rare(var("x", 3), var("s", nonneg=True)))
def test_rare_atoms_cones_and_attributes(name):
    primal = rare(var("x", 3), var("s", nonneg=True))[name]
    result = ld.verify(primal)
    assert_agrees(primal)
    assert result.primal_value == pytest.approx(primal.value, rel=1e-5, abs=1e-5)
    assert result.verdict == ("consistent" if name in ROUNDED else "verified")


ROUNDED = {"perspective", "suppfunc"}


def test_a_cone_by_quadrature():
    x = var("x", 1)
    assert_agrees(least(x[0], cp.RelEntrConeQuad(x * 0 + 2, x * 0 + 1, x, 3, 3)), False)


@pytest.mark.parametrize(("shape", "value"), [((2, 2, 2), 1), ((2, 3, 3), 24)])
def test_the_last_two_axes_are_the_symmetric_ones(shape, value):
    X = cp.Variable(shape, symmetric=True)
    primal = least(cp.sum_squares(X - np.arange(X.size).reshape(shape)))
    assert ld.dualize(primal).solve(cp.CLARABEL) == pytest.approx(value)
    assert ld.verify(primal).upper == pytest.approx(value)


@pytest.mark.parametrize("far", [50, 200, 1e4])
def test_a_solution_just_outside_an_entropys_domain_has_a_finite_value(far):
    x = cp.Variable()
    primal = least(cp.sum(cp.logistic(-x * np.array([1, far]))) + 0.1 * cp.abs(x))
    dual = ld.dualize(primal)
    assert dual.solve(cp.CLARABEL) == dual.value == pytest.approx(0.325083, abs=1e-6)
    assert dual.recover()[x] == pytest.approx(np.log(9), abs=1e-3)
    assert ld.from_cvxpy(primal).dual().solve(cp.CLARABEL) == pytest.approx(0.325083, abs=1e-6)


CLOSED = {
    "log": F.NegativeLog,
    "entr": F.Entropy,
    "kl_div to": F.Entropy,
    "fourth": F.Power,
    "sqrt": F.Power,
    "log_sum_exp": F.LogSumExp,
    "sum_largest": F.SumLargest,
    "log_det": F.NegativeLogDet,
    "lambda_max": F.LargestEigenvalue,
}


@pytest.mark.parametrize("name", CLOSED)
def test_a_common_atom_becomes_a_function_and_needs_no_helpers(name):
    model = ld.from_cvxpy(least(of_vector(C @ var("x", 3))[name]()))
    assert model.shape[1] == 3
    assert CLOSED[name].__name__ in repr(model.f)


def test_a_multiplier_needs_a_solved_dual_and_one_of_its_constraints():
    x, limit = var("x"), knob("limit", 1.0)
    dual = ld.dualize(least(cp.square(x - 3), bound := x <= limit))
    with pytest.raises(ld.InputError, match="has not been solved"):
        dual.multiplier(bound)
    for limit.value in (1.0, 2.0):
        dual.solve(cp.CLARABEL)
        assert dual.multiplier(bound) == pytest.approx(2 * (3 - limit.value))
    assert bound.dual_value is None
    with pytest.raises(ld.InputError, match="not one of the constraints"):
        dual.multiplier(x <= 1)
