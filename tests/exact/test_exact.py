import json
import math
from decimal import Decimal
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.sparse import random_array
from textbook import Case, drawn, small_cases, violation

import lassodual as ld
from lassodual.polyhedral.independence import PRIME
from lassodual.polyhedral.optimum import refine

TEACHER = Case("squared", [[2, 1], [1, 3], [0, 1]], [5, 4, 1], 1.5)
PROBLEMS = sorted((Path(__file__).parents[2] / "problems").glob("*.json"))


def assert_optimal(case):
    found = ld.exact(case.model(), digits=80)
    rational = all(isinstance(v, F) for v in (*found.x, *found.p, found.value, found.intercept))
    assert rational or case.loss == "sqrt"
    error = violation(case, found.x, found.intercept, found.p, found.value)
    assert error <= (0 if rational else 1e-50)


def test_the_reference_rejects_what_is_not_optimal():
    x, p = (F(11, 6), F(2, 3)), (F(2, 3), F(1, 6), F(1, 3))
    assert violation(TEACHER, x, 0, p, F(97, 24)) == 0
    assert violation(TEACHER, x, 0, p, 4) > 0
    assert violation(TEACHER, (2, F(2, 3)), 0, p) > 0
    assert violation(TEACHER.at(1), x, 0, p) > 0


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", ld.instances.FAMILIES)
def test_every_family(family, loss):
    for seed in (0, 1 + len(family) % 5):
        assert_optimal(drawn(family, loss, seed))


@settings(max_examples=200)
@given(small_cases())
def test_small_problems_with_ties(case):
    assert_optimal(case)


@pytest.mark.parametrize("file", PROBLEMS, ids=lambda file: file.stem)
def test_worked_problems(file):
    (problem,) = ld.files.read_problems(file)
    found, proof = ld.exact(problem.model), ld.prove(problem.model)
    if problem.value is not None:
        assert found.value == problem.value
    else:
        assert float(found.value) == pytest.approx(float(problem.value_rounded), rel=1e-15)
    assert problem.p in (None, found.p)
    assert problem.unique in (None, proof.unique)
    if proof.unique:
        assert problem.x in (None, found.x)
    for low, end in zip(proof.x_lower, problem.x_lower or (), strict=False):
        assert low <= end < math.nextafter(low, math.inf)
    for high, end in zip(proof.x_upper, problem.x_upper or (), strict=False):
        assert math.nextafter(high, -math.inf) < end <= high
    assert ld.check_certificate(proof.certificate).verdict == "pass"


def test_fractions_stay_exact_and_floats_are_what_they_are():
    assert ld.exact(TEACHER.model()).x == (F(11, 6), F(2, 3))
    assert ld.exact(ld.lasso([[F(1, 3)]], [1], F(1, 10))).x == (F(21, 10),)
    assert ld.exact(ld.lasso([[1]], [1], 0.1)).x == (1 - F(0.1),)
    hilbert = [[F(1, i + j + 1) for j in range(30)] for i in range(30)]
    assert_optimal(Case("squared", hilbert, [1] * 30, F(1, 10**40)))


@pytest.mark.parametrize("constant", [F(-1, 3), 2.5])
@pytest.mark.parametrize("build", [ld.lasso, ld.sqrt_lasso])
def test_an_added_constant_moves_the_value_alone(build, constant):
    plain = build([[1], [2], [3]], [2, 4, 6], 0.5)
    model = ld.Model(ld.functions.AddConstant(plain.f, constant), plain.A, plain.g)
    found, expected = ld.exact(model), ld.exact(plain)
    assert (found.x, found.value) == (expected.x, expected.value + F(constant))
    assert ld.path(model).knots.tolist() == ld.path(plain).knots.tolist()
    assert ld.interpolation_threshold(model) == pytest.approx(math.sqrt(14))
    for certificate in (found.certificate, ld.prove(model).certificate):
        document = json.loads(certificate.to_json())
        assert (document["version"], F(document["instance"]["offset"])) == (2, constant)
        assert F(document["solution"]["value"]) == found.value
        assert ld.check_certificate(document).verdict == "pass"


def test_power_two_has_twice_the_value_and_the_dual_point():
    found = ld.exact(ld.power_lasso(TEACHER.A, TEACHER.y, 3, 2))
    assert (found.x, found.value, found.p[0]) == ((F(11, 6), F(2, 3)), F(97, 12), F(4, 3))


@pytest.mark.parametrize("digits", [1, 30, 5000])
def test_an_irrational_answer_is_enclosed(digits):
    # Here x = 3 − 1/√3, and the value is 3/2 + √3/2.
    found = ld.exact(ld.sqrt_lasso([[1], [0]], [3, 1], 0.5), digits=digits)
    assert (2 * found.lower - 3) ** 2 < 3 < (2 * found.upper - 3) ** 2
    assert (3 - found.x_upper[0]) ** 2 < F(1, 3) < (3 - found.x_lower[0]) ** 2
    assert found.upper - found.lower < found.lower / 10**digits
    assert isinstance(found.value, Decimal)
    assert found.p[0] == found.p_lower[0] == found.p_upper[0] == F(1, 2)
    assert json.loads(found.to_json())["value"].startswith("2")
    assert len(repr(found)) < 300


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize(("a", "b"), [(1e200, 1), (1e-200, 1e-100), (1e150, 1e150), (1, 1e250)])
def test_extreme_units(loss, a, b):
    rng = np.random.default_rng(0)
    A, y = rng.standard_normal((10, 50)) * a, rng.standard_normal(10) * b
    assert_optimal(Case(loss, A, y, a * (b if loss == "squared" else 1.5), {"intercept": True}))


def test_columns_that_only_the_prime_takes_for_dependent():
    assert_optimal(Case("squared", [[1, 1], [0, PRIME]], [1, 5], 0))


@pytest.mark.parametrize("bits", [256, None])
@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", ["wide", "duplicate", "hilbert", "sparse", "alpha-zero"])
def test_refine_from_a_poor_start(family, loss, bits):
    case = drawn(family, loss, 1)
    start = np.random.default_rng(0).standard_normal(case.A.shape[1])
    x, b, p = refine(case.model().lasso, start, bits)
    assert violation(case, x, b, [float(entry) for entry in p]) < 1e-14


def test_refine_leaves_most_of_a_sparse_matrix_alone():
    rng = np.random.default_rng(0)
    A, y = random_array((500, 200_000), density=2e-3, rng=rng), rng.standard_normal(500)
    alpha = 0.7 * np.abs(y @ A).max()
    x, _, _ = refine(ld.lasso(A, y, alpha).lasso, np.zeros(200_000), 256)
    assert np.abs((y - A @ x) @ A).max() == pytest.approx(alpha, rel=1e-14)


def test_a_solution_beyond_floats_is_exact_but_not_refined():
    model = ld.lasso([[2.0**-600]], [2.0**600], 0)
    assert ld.exact(model).x == (2**1200,)
    with pytest.raises(ld.InputError, match="beyond the range"):
        refine(model.lasso, np.zeros(1), None)


def test_refusals():
    with pytest.raises(ld.InputError, match="limited to 500 nonzero"):
        ld.exact(ld.lasso(np.eye(501), np.full(501, 2.0), 1))
    with pytest.raises(ld.InputError, match="digits"):
        ld.exact(TEACHER.model(), digits=0)
    with pytest.raises(ld.InputError, match="Expected a model"):
        ld.exact(TEACHER.A)
