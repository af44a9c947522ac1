import math
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import linprog
from textbook import Case, drawn, small_cases

import lassodual as ld


def ranges_by_linprog(case):
    """Each coefficient's range over the points that meet the KKT conditions with the exact p."""
    found = ld.exact(case.model())
    A, y, bounds, s, _ = (np.array(part, dtype=float) for part in case.data())
    p, x = np.array(found.p, dtype=float), np.array(found.x, dtype=float)
    if case.keywords.get("l2"):
        return x, x
    c, positive = p @ A, case.keywords["positive"]
    falls, rises = np.isclose(c, -bounds) & (not positive), np.isclose(c, bounds)
    limits = [(None if a else 0, None if b else 0) for a, b in zip(falls, rises, strict=True)]
    limits.append((None, None) if case.keywords["intercept"] else (0, 0))
    if case.loss == "sqrt":
        limits.append((0, None if np.isclose(p @ p, 1) else 0))
    else:
        limits.append((1, 1))
    system = np.column_stack([A * s[:, None], s, p])

    def end(j, side):
        cost = -side * np.eye(len(limits))[j]
        best = linprog(cost, A_eq=system, b_eq=s * y, bounds=limits, options={"presolve": False})
        assert best.status in (0, 3)
        return side * math.inf if best.status else best.x[j]

    return ([end(j, side) for j in range(len(x))] for side in (-1, 1))


@settings(max_examples=200)
@given(small_cases())
def test_ranges_agree_with_a_linear_program(case):
    proof, (lower, upper) = ld.prove(case.model()), ranges_by_linprog(case)
    np.testing.assert_allclose(proof.x_lower, lower, atol=1e-9)
    np.testing.assert_allclose(proof.x_upper, upper, atol=1e-9)
    falls, rises = np.array(lower) < -1e-9, np.array(upper) > 1e-9
    assert proof.unique == np.allclose(lower, upper)
    assert proof.support == np.flatnonzero(falls | rises).tolist()
    assert proof.signs.tolist() == (1 * rises - falls).tolist()
    assert ld.check_certificate(proof.certificate).verdict == "pass"


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", ld.instances.FAMILIES)
def test_every_family_has_a_certificate(family, loss):
    proof = ld.prove(drawn(family, loss, len(family) % 3).model())
    assert ld.check_certificate(proof.certificate.to_json()).verdict == "pass"


def gaussian(rows=40, cols=120):
    rng = np.random.default_rng(1)
    return rng.standard_normal((rows, cols)), rng.standard_normal(rows)


@pytest.mark.parametrize(
    ("loss", "alpha", "keywords"),
    [
        ("squared", 0.5, {}),
        ("squared", 0.5, {"l2": 3.0, "intercept": True, "positive": True}),
        ("squared", 0.5, {"weights": np.arange(120) % 20, "sample_weight": np.arange(40)}),
        ("sqrt", 1.0, {"intercept": True}),
        ("sqrt", 0.01, {}),
    ],
)
def test_balls_enclose_the_exact_solution_tightly(loss, alpha, keywords):
    model = Case(loss, *gaussian(), alpha, keywords).model()
    proof, x = ld.prove(model), [F(entry) for entry in ld.exact(model, digits=60).x]
    assert (proof.method, proof.unique) == ("balls", True)
    assert proof.support == np.flatnonzero(x).tolist()
    assert proof.signs.tolist() == np.sign(x).tolist()
    assert all(a <= b <= c for a, b, c in zip(proof.x_lower, x, proof.x_upper, strict=True))
    np.testing.assert_allclose(proof.x_lower, proof.x_upper, rtol=5e-16)
    assert ld.check_certificate(proof.certificate).verdict == "pass"


def test_balls_do_not_miss_one_twin_or_take_a_near_twin_for_one():
    A, y = gaussian()
    j = ld.prove(ld.lasso(A, y, 0.5)).support[0]
    twin = ld.prove(ld.lasso(np.column_stack([A, -A[:, j]]), y, 0.5))
    assert not twin.unique
    assert (twin.x_lower[j], twin.x_upper[j]) == (-twin.x_upper[120], -twin.x_lower[120])
    near = ld.prove(ld.lasso(np.column_stack([A, A[:, j] * (1 + 2.0**-48)]), y, 0.5))
    assert near.unique
    assert j not in near.support
    assert 120 in near.support


def test_small_ranges_are_the_tightest_in_floats():
    proof = ld.prove(ld.lasso([[2, 0], [0, 3]], [5, 4], 2))
    assert (proof.x_lower[0], proof.x_upper[0]) == (2, 2)
    assert proof.x_lower[1] < F(10, 9) < proof.x_upper[1] == math.nextafter(proof.x_lower[1], 2)


def test_a_large_face_with_a_twin_is_solved_by_blocks():
    rng = np.random.default_rng(0)
    A, y = rng.integers(-3, 4, (150, 135)), rng.integers(-99, 100, 150)
    x = np.linalg.solve(A.T @ A, A.T @ y)
    proof = ld.prove(ld.lasso(np.column_stack([A, A[:, 0]]), y, 0))
    assert np.flatnonzero(np.isinf(proof.x_upper)).tolist() == [0, 135]
    np.testing.assert_allclose(proof.x_lower[1:135], x[1:], rtol=1e-8)


def test_wide_least_squares_bounds_only_what_a_row_pins():
    A, y = gaussian(30, 34)
    loose = ld.prove(ld.lasso(A, y, 0))
    assert (loose.method, loose.unique, loose.support) == ("balls", False, list(range(34)))
    assert np.isposinf(loose.x_upper).all()
    assert np.isneginf(loose.x_lower).all()
    A[0] = np.eye(34)[0]
    pinned = ld.prove(ld.lasso(A, y, 0))
    assert pinned.x_lower[0] == pinned.x_upper[0] == y[0]
    assert np.isposinf(pinned.x_upper[1:]).all()


def test_too_many_ties_are_refused():
    with pytest.raises(ld.InputError, match="past the limit"):
        ld.prove(ld.lasso(*gaussian(100, 400), 0, positive=True))


@pytest.mark.parametrize(
    ("A", "y", "keywords", "expected"),
    [
        ([[1, 0], [0, 1]], [3, 4], {}, math.sqrt(0.5)),
        ([[1, 0], [0, 1]], [3, 0], {}, 1.0),
        ([[1, 0], [0, 1]], [3, 4], {"weights": [3, 4]}, 0.2),
        ([[1, 0], [0, 1]], [3, -4], {"positive": True}, 0.0),
        ([[1], [0]], [3, 1e-60], {}, 0.0),
        ([[1], [0]], [3, 1], {"intercept": True}, math.sqrt(0.5)),
        ([[1], [2]], [5, 5], {"intercept": True}, math.inf),
    ],
)
def test_threshold_by_hand(A, y, keywords, expected):
    assert ld.interpolation_threshold(ld.sqrt_lasso(A, y, 1, **keywords)) == expected


def assert_threshold(case):
    def interpolates(alpha):
        found, (A, y, *_) = ld.exact(case.at(alpha).model()), case.data()
        return all(y - A.dot([F(entry) for entry in found.x]) == F(found.intercept))

    threshold = ld.interpolation_threshold(case.model())
    assert threshold == 0 or interpolates(min(threshold, 1e9) * (1 - 1e-14))
    assert threshold == math.inf or not interpolates(max(threshold, 1e-30) * (1 + 1e-14))


@pytest.mark.parametrize("family", ["wide", "tall", "duplicate", "hilbert", "noiseless", "sparse"])
def test_the_fit_is_exact_below_the_threshold_and_not_above(family):
    for seed in range(3):
        assert_threshold(drawn(family, "sqrt", seed))


@settings(max_examples=100)
@given(small_cases().filter(lambda case: case.loss == "sqrt"))
def test_the_threshold_with_ties(case):
    assert_threshold(case)


def test_a_long_support_with_a_copied_column_is_refused_before_any_pivot(monkeypatch):
    A, y = np.eye(600), np.linspace(2, 3, 600)
    assert ld.prove(ld.lasso(np.column_stack([A, -A[:, 7] / 2]), y, 1)).unique
    monkeypatch.delattr("lassodual.polyhedral.prove.likely_support")
    with pytest.raises(ld.InputError, match="ties and certificates need, is limited to 500"):
        ld.prove(ld.lasso(np.column_stack([A, -A[:, 7]]), y, 1))
