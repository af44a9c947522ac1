"""Values against the textbook, bad input, and the size of CVXPY forms."""

import pickle
import subprocess
import sys
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from calculus_examples import EXAMPLES, LAPLACIAN, NORMS, SIMPLEX, SIZE, Q, Y
from scipy import sparse, special

import lassodual as ld
from lassodual import functions as F

V = np.array([3.0, -4.0, 0.0, 0.5])
MATRIX = np.array([[1.0, 2, 0], [-1, 0.5, 3]])


@pytest.mark.parametrize(
    ("f", "v", "expected"),
    [
        (F.L1([1, 2, 3, 4]), V, 13),
        (F.Lp(3), V, (27 + 64 + 0.125) ** (1 / 3)),
        (F.Lp(np.inf), V, 4),
        (F.Lp(500), [1e200, 1e-200], 1e200),
        (F.L2(), [3e-200, 4e-200], 5e-200),
        (F.GroupNorm([[1, 0], [3, 2]], [2, 4]), V, 12),
        (F.TraceNorm((2, 3)), MATRIX, np.linalg.norm(MATRIX, "nuc")),
        (F.OperatorNorm((2, 3)), MATRIX.T.ravel(), np.linalg.norm(MATRIX, 2)),
        (F.L1() ** 2, V, 7.5**2),
        (F.Quadratic(Q).conjugate(), V, V @ np.linalg.inv(Q) @ V / 2),
        (F.Quadratic(np.diag([1, 1e-30])).conjugate(), [0, 1], 5e29),
        (F.Quadratic(LAPLACIAN).conjugate(), V, np.inf),
        (F.Quadratic(sparse.csr_array(LAPLACIAN)).conjugate(), V, np.inf),
        (F.Quadratic(sparse.csr_array(LAPLACIAN)).conjugate(), [1, -1, 0, 0], 0.5),
        (F.Huber(2), V, special.huber(2, V).sum()),
        (F.Logistic(), [0, 1000, -1000], 1000 + np.log(2)),
        (F.Logistic().conjugate(), [0, 0.5, 1], -np.log(2)),
        (F.Exp().conjugate(), [0], 0),
        (F.Exp().conjugate(), [-1e-300], np.inf),
        (F.Stretch(F.Hinge(), [1, 1, -1, -1]), V, 7.5),
        (F.Quantile(0.25), V, 0.25 * 3.5 + 0.75 * 4),
        (F.Box(-1, [2, 2, 2, np.inf]).conjugate(), V, np.inf),
        (F.Box(-1, 2).conjugate(), V, 11),
        (F.Polyhedron(SIMPLEX, [0, 0, 0, 0, 1]).conjugate(), V, 3),
        (np.float64(2) * F.L1() / 5 + 1 - 3, V, 1),
        (F.Separable([F.L2(), F.Linear([1, 2])], [2, 2]), V, 6),
    ],
)
def test_values(f, v, expected):
    assert f(v) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("name", NORMS)
def test_the_attaining_vector_gives_the_dual_norm(name):
    norm, z = NORMS[name], cp.Variable(SIZE)
    best = cp.Problem(cp.Maximize(V @ z), [norm.cvxpy(z)[0] <= 1]).solve("CLARABEL")
    assert norm.dual()(V) == pytest.approx(best, rel=1e-6)
    assert norm(norm.attaining(V)) == pytest.approx(1)
    assert norm.attaining(V) @ V == pytest.approx(best, rel=1e-6)


def test_support_functions_agree_with_cvxpy():
    x, u = cp.Variable(SIZE), cp.Variable(SIZE)
    sets = [
        (F.Polyhedron(SIMPLEX, np.ones(5)), [SIMPLEX @ x <= 1]),
        (F.Box(-1, np.abs(Y)), [x >= -1, x <= np.abs(Y)]),
        (F.Shift(F.Ball(F.L2(), 2), Y), [cp.norm(x - np.array(Y)) <= 2]),
    ]
    for indicator, constraints in sets:
        problem = cp.Problem(cp.Minimize(cp.suppfunc(x, constraints)(u)), [u == V])
        problem.solve("CLARABEL")
        assert indicator.conjugate()(V) == pytest.approx(problem.solution.opt_val, rel=1e-6)


def test_a_matrix_variable_is_flattened_as_cvxpy_does():
    X = cp.Variable((2, 3), value=MATRIX)
    assert F.TraceNorm((2, 3)).cvxpy(X)[0].value == pytest.approx(np.linalg.norm(MATRIX, "nuc"))


def test_derived_data_are_exact():
    assert F.Lp(1.1).dual().order == Fraction(1.1) / (Fraction(1.1) - 1)
    assert F.Lp(1.1).dual().dual().order == Fraction(1.1)
    assert (3 * F.Squared(F.L1())).conjugate().factor.fractions() == Fraction(1, 3)
    assert (0.1 * (0.3 * F.L1())).factor.fractions() == Fraction(0.1) * Fraction(0.3)


def test_fenchel_dual_of_a_sum_is_sparse_and_soft_thresholds():
    model = F.fenchel(F.Shift(F.SquaredNorm(), V), F.L1())
    dual = model.dual(sign=-1)
    assert sparse.issparse(model.A)
    assert dual.solve("CLARABEL") == pytest.approx(special.huber(1, V).sum())
    assert dual.var_dict["Lambda"].value == pytest.approx(-V.clip(-1, 1), abs=1e-4)


def test_many_groups_make_one_atom_for_each_size():
    sizes = np.tile([3, 2], 2000)
    v = cp.Variable(sizes.sum(), value=np.random.default_rng(0).standard_normal(sizes.sum()))
    weights = np.arange(len(sizes))
    value = F.GroupNorm(sizes, weights).cvxpy(v)[0]
    lengths = [np.linalg.norm(group) for group in np.split(v.value, sizes.cumsum()[:-1])]
    assert value.value == pytest.approx(weights @ lengths)
    assert len(value.constants()) < 5
    assert str(value).lower().count("norm") == 2


def test_sparse_data_stay_sparse():
    size = 20_000
    band = sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(size, size))
    for f in (F.Quadratic(band), F.Polyhedron(band, np.ones(size))):
        for each in (f, f.conjugate()):
            value, domain = each.cvxpy(cp.Variable(size))
            data = [c.value for c in cp.Problem(cp.Minimize(value), domain).constants()]
            assert {sparse.issparse(d) for d in data if np.ndim(d) == 2} == {True}
    ones = np.ones(size)
    assert F.Quadratic(band).conjugate()(band @ ones) == pytest.approx((size + 2) / 2)


def test_functions_keep_their_own_data_and_can_be_pickled():
    matrix, lower = Q.copy(), np.zeros(SIZE)
    f = F.Separable([F.Quadratic(matrix), F.Box(lower)])
    matrix[:], lower[:] = 0, 5
    assert f(np.ones(2 * SIZE)) == Q.sum() / 2
    for each in EXAMPLES.values():
        assert pickle.loads(pickle.dumps(each))(V) == each(V)


def test_building_functions_loads_nothing_heavy():
    code = (
        "import sys; from lassodual import functions as F;"
        "[f.conjugate().latex() for f in (F.Lp(3), F.Quadratic([[2]]), F.GroupNorm([2]),"
        "F.TraceNorm((2, 2)), F.Polyhedron([[1]], [1]), 2 * F.Logistic() + 1)];"
        "print({'cvxpy', 'flint', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: F.Lp(0.5), "1 or more"),
        (lambda: F.Lp(np.nan), "NaN"),
        (lambda: F.GroupNorm([[0, 1], [1, 2]]), "overlap"),
        (lambda: F.GroupNorm([[1, 2], [3]]), "Count from 0"),
        (lambda: F.GroupNorm([0, 0, 1]), "no block empty"),
        (lambda: F.GroupNorm(3), "sizes"),
        (lambda: F.GroupNorm([2, 2], [1]), "one for each group"),
        (lambda: F.TraceNorm(4), "rows, cols"),
        (lambda: F.TraceNorm((3, 2))(MATRIX), "shape"),
        (lambda: F.WeightedNorm(F.L2(), [1, 0]), "above zero"),
        (lambda: F.SquaredNorm(F.L1()), r"Squared\(norm\)"),
        (lambda: F.Squared(F.Huber()), "must be a norm"),
        (lambda: F.Quadratic([[1, 2], [2, 1]]), "semidefinite"),
        (lambda: F.Quadratic(sparse.csr_array([[1.0, 2], [2, 1]])), "semidefinite"),
        (lambda: F.Quadratic(sparse.csr_array([[0.0, 1], [1, 0]])), "semidefinite"),
        (lambda: F.Quadratic([[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: F.Quadratic(MATRIX), "square"),
        (lambda: F.Huber(0), "above zero"),
        (lambda: F.Quantile(1.5), "between 0 and 1"),
        (lambda: F.Box(1, 0), "empty"),
        (lambda: F.Box([0, np.nan], 1), "NaN"),
        (lambda: F.Box([0, 0], [1, 1, 1]), "one length"),
        (lambda: F.Polyhedron(MATRIX, [1]), "row of G"),
        (lambda: F.Polyhedron(sparse.csr_array([[np.inf]]), [1]), "G.data must be finite"),
        (lambda: F.Polyhedron([[1], [-1]], [0, -1]).conjugate()([1]), "empty"),
        (lambda: F.Stretch(F.Hinge(), [0, 1]), "−1 and 1"),
        (lambda: F.Separable([F.L1(), F.L2()]), "Pass blocks"),
        (lambda: F.Separable([F.L1([1, 1]), F.L2()], [1, 2]), "do not match"),
        (lambda: F.Shift(F.L1, Y), "must be a function"),
        (lambda: -2 * F.L1(), "negative"),
        (lambda: F.L1() + F.L2(), "fenchel"),
        (lambda: F.fenchel(F.L1(), F.L2()), "size"),
        (lambda: F.L1([1, 2]).subgradient([1, 2, 3]), "takes 2 entries"),
        (lambda: F.L1()([np.nan]), "NaN"),
        (lambda: F.numerical_conjugate(abs, [1, 0]), "rising"),
        (lambda: F.numerical_conjugate([0, np.nan], [0, 1]), "nan at 1"),
        (lambda: F.numerical_conjugate(F.Point(7), [0, 1]), "whole grid"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(ld.InputError, match=cause):
        build()


GRID = np.linspace(-2, 2, 401)


def test_the_biconjugate_of_a_double_well_is_its_convex_envelope():
    found = F.numerical_conjugate(lambda t: (t * t - 1) ** 2, GRID)
    assert found.biconjugate == pytest.approx(np.where(abs(GRID) < 1, 0, found.values), abs=1e-12)
    assert (found.biconjugate <= found.values).all()
    assert np.diff(found.conjugate, 2).min() > -1e-12


def test_the_numerical_conjugate_is_the_maximum_over_the_grid():
    values = np.where(GRID < -1, np.inf, np.random.default_rng(0).standard_normal(len(GRID)))
    found = F.numerical_conjugate(values, GRID, slopes=np.linspace(-9, 9, 50))
    assert found.conjugate == pytest.approx((np.outer(found.slopes, GRID) - values).max(axis=1))
    assert np.array_equal(np.isinf(found.biconjugate), GRID < -1)


def test_the_numerical_conjugate_meets_a_closed_form():
    found = F.numerical_conjugate(F.Exp(), GRID)
    assert found.conjugate == pytest.approx([F.Entropy()(s) for s in found.slopes], abs=1e-4)
    assert found.maximisers == pytest.approx(np.log(found.slopes), abs=0.01)
    assert found.biconjugate == pytest.approx(found.values)
