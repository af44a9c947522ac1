"""The trusted arithmetic for cone programs, fed with proposals that are wrong on purpose."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq

from lassodual.arithmetic.balls import Balls
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import cone_program
from lassodual.certify.cone_program import ConeProgram, blend, enclosure, upper_bound
from lassodual.certify.cones import Exponential, Power, Semidefinite, balls, is_semidefinite
from lassodual.certify.rational import RationalMap, rational
from lassodual.data.inputs import constant

TINY, NONE = Fraction(1, 10**40), np.arange(0)


@pytest.fixture(autouse=True)
def bits():
    with working_precision(256):
        yield


def exact(entries):
    return rational(np.array(entries, dtype=object))


def matrix(entries):
    dense = exact(entries)
    rows, cols = np.indices(dense.shape)
    return RationalMap.of(len(dense), rows.ravel(), cols.ravel(), dense.ravel())


def power(width, *weights, Q=None):
    return Power(np.arange(width)[None], exact([weights]), Q and matrix(Q))


def bound(rows, x, basis, freedom=None, zeros=NONE):
    """For the objective `rows[0]`, with every other row an equality."""
    program = ConeProgram(matrix(rows), len(x), ())
    freedom = np.r_[0.0, np.ones(len(x) - 1)] if freedom is None else np.array(freedom, float)
    found = enclosure(program, exact(x), freedom, zeros, np.array(basis, dtype=int))
    return math.inf if found is None else upper_bound(program, found)


def test_a_rational_rounds_to_the_nearest_float():
    for top, bottom in ((10**400 + 7, 3 * 10**399), (2**53 + 1, 3), (1, 10**320), (-2, 3)):
        assert float(fmpq(top, bottom)) == Fraction(top, bottom).__float__()
    with pytest.raises(TypeError):
        fmpq(1, 3) * 0.1


def test_a_point_off_the_equalities_pays_for_the_distance():
    # u + v = 1 and u − v = 0 leave u = ½.
    rows = [[0, 1, 0], [-1, 1, 1], [0, 1, -1]]
    assert 0.5 <= bound(rows, [1, 0.25, 0.25], [1, 2]) < 3
    assert 0.5 <= bound(rows, [1, 0.25, 0.25], [1, 2], freedom=[0, 1e3, 1e3]) < 3
    assert bound(rows, [1, 0.5, 0.5], [1, 2]) == 0.5


def test_the_radius_covers_the_rounding_of_the_equalities(monkeypatch):
    # With coarse floats and no slack in the distance, `a·u = 1` seems to be met 1 away from zero.
    a = arb(1, 0.05)
    entries = np.array([0, 1, 1]), np.array([1, 0, 1]), np.array([fmpq(1), fmpq(-1), a])
    program = ConeProgram(RationalMap.of(2, *entries), 2, ())
    proposal = exact([1, 0]), np.array([0.0, 1.0]), NONE, np.array([1])
    monkeypatch.setattr(cone_program, "ROUNDING", 0.25)
    monkeypatch.setattr(cone_program, "distance_to_null", lambda B, residual: residual[0])
    assert enclosure(program, *proposal)[0].contains(1 / a)
    monkeypatch.setattr(cone_program, "distance_to_null", lambda B, residual: 3.0)
    assert enclosure(program, *proposal) is None


def test_an_equality_that_is_left_out_must_follow_exactly():
    for miss, expected in ((0, 0.5), (TINY, math.inf)):
        rows = [[0, 1, 0], [-1, 1, 1], [-3 + miss, 3, 3]]
        assert bound(rows, [1, 0.5, 0.5], [1]) == expected
        assert bound(rows, [1, 0.5, 0.5], [], freedom=[0, 0, 0]) == expected
        assert bound(rows, [1, 0.5, 0.5], [1, 2]) == math.inf


def test_an_irrational_coefficient_is_enclosed_and_must_be_narrow():
    for a, holds in ((arb(2).sqrt(), True), (arb(1.5, 1.4), False)):
        entries = np.array([0, 1, 1]), np.array([1, 0, 1]), np.array([fmpq(1), fmpq(-1), a])
        program, x = ConeProgram(RationalMap.of(2, *entries), 2, ()), exact([1, 0.7])
        found = enclosure(program, x, np.array([0.0, 1.0]), NONE, np.array([1]))
        assert found[0].contains(1 / a) if holds else found is None
        assert enclosure(program, x, np.zeros(2), NONE, NONE) is None
    # A ball around zero is not dropped as a zero.
    assert RationalMap.of(1, *[np.array([0])] * 2, np.array([arb(0, 1)])).values.size


def test_the_constant_stays_one():
    assert bound([[1, 0], [0, 1]], [0.5, 0], [1]) == math.inf
    assert bound([[0, 1], [-1, 1]], [1, 0], [1], freedom=[1, 1e-9]) == math.inf


def test_a_row_that_is_held_at_zero_is_an_equality_too():
    program = ConeProgram(matrix([[0, 1], [-1, 1]]), 2, (Power(np.array([[1]]), exact([[1]])),))
    assert enclosure(program, exact([1, 0]), np.array([0.0, 1.0]), np.array([1]), NONE) is None


def test_a_blend_holds_both_radii():
    near, inside = np.array([arb(0, 1)]), np.array([arb(4, 2)])
    assert all(blend(near, inside, 0.25)[0].contains(end) for end in (-0.25, 2.25))


HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
# e is 2.71828182845904523536028747135266…
BELOW_E = Fraction("2.718281828459045235360287471352")
TRIANGLE = Semidefinite(np.arange(3)[None], 2)
# A cone, a point inside it, and one outside that floats could not tell from it.
EDGES = {
    "half line": (power(1, 1), [0], [-TINY]),
    "second order": (power(3, 1), [5 + TINY, 3, -4], [5 - TINY, 3, -4]),
    "its mirror image": (power(2, 1), [2, 1], [-2, 1]),
    "rotated": (power(3, HALF, HALF), [4, 9, 6 - TINY], [4, 9, 6 + TINY]),
    "a face": (power(3, HALF, HALF), [0, 1, 0], [0, 1, TINY]),
    "power": (power(3, THIRD, 2 * THIRD), [27, 8, TINY - 12], [27, 8, -TINY - 12]),
    "form": (power(3, 1, Q=[[2, 1], [1, 5]]), [3 + TINY, 1, 1], [3 - TINY, 1, 1]),
    "exp": (
        Exponential(np.arange(3)[None]),
        [2, 2, 2 * BELOW_E + 10**11 * TINY],
        [2, 2, 2 * BELOW_E],
    ),
    "exp's edge": (Exponential(np.arange(3)[None]), [-1, 0, 0], [TINY, 0, 1]),
    "exp's floor": (Exponential(np.arange(3)[None]), [0, 0, 1], [-1, 0, -TINY]),
    "exp's wall": (Exponential(np.arange(3)[None]), [-1, TINY, 1], [-1, -TINY, 1]),
    "semidefinite": (TRIANGLE, [9, 3 - Fraction(1, 10**13), 1], [9, 3 + TINY, 1]),
    "indefinite": (TRIANGLE, [1, 0.5, 1], [1, 2, 1]),
    "singular": (TRIANGLE, [0, 0, 1], [0, TINY, 1]),
}


@pytest.mark.parametrize("name", EDGES)
def test_a_cone_ends_where_it_should(name):
    cone, inside, outside = EDGES[name]
    inside, outside = (balls(exact([point])) for point in (inside, outside))
    assert cone.contains(inside)
    assert not cone.contains(outside)
    assert not cone.contains(np.frompyfunc(arb.union, 2, 1)(inside, outside))


@pytest.mark.parametrize("name", ["second order", "power", "form", "exp", "semidefinite"])
def test_the_pairing_of_two_members_is_never_negative_and_can_be_nearly_zero(name):
    cone = EDGES[name][0]
    points = np.random.default_rng(0).normal(size=(4000, 3))
    members = np.array([s for s in points if cone.contains(balls(s[None]))])
    members /= np.linalg.norm(members, axis=1, keepdims=True)
    T = RationalMap.of(3, *cone.pairing()).floats(3)
    assert 0 <= (members @ (T @ members.T)).min() < 0.02


def test_a_form_is_semidefinite_only_if_it_is_exactly_so():
    root = np.array([[1, 2, -3], [2, 0, 5]], dtype=object)
    assert is_semidefinite(matrix(root.T @ root))
    assert not is_semidefinite(matrix(root.T @ root - TINY * np.eye(3, dtype=int)))
    assert is_semidefinite(matrix([[1, -1], [-1, 1]]))
    assert not is_semidefinite(matrix([[1, -1], [-1, 1 - TINY]]))
    assert not is_semidefinite(matrix([[0, 1], [1, 0]]))
    assert not is_semidefinite(RationalMap.of(1, *[np.array([0])] * 2, np.array([arb(0, 1)])))


def test_a_cone_that_is_not_convex_gives_no_bound():
    cone = Power(np.array([[1, 2]]), exact([[1]]), matrix([[-1]]))
    program = ConeProgram(matrix([[0], [1], [1]]), 1, (cone,))
    assert upper_bound(program, balls(exact([0, 1, 1]))) == math.inf


def test_the_bound_is_rounded_up():
    assert bound([[THIRD, 0]], [1, 0], []) > THIRD


def test_the_primitives_of_cones_enclose_their_exact_values():
    ops, v = Balls(), balls(exact([2, 0, 2, 3]))  # Its symmetric part is [[2, 1], [1, 3]].
    weights = constant([THIRD, 2 * THIRD], "weights")
    pairs = [
        (ops.log_det(v, 2), arb(5).log()),
        (ops.lambda_max(v, 2), (5 + arb(5).sqrt()) / 2),
        (ops.lambda_max(-v, 2), (arb(5).sqrt() - 5) / 2),
        (ops.sum_largest(-v, constant(Fraction(4, 3), "count")), arb(-2) / 3),
        (ops.geo_mean(v, weights)[0], 2),
        (ops.power(v[2:], -HALF)[1], 1 / arb(3).sqrt()),
        (ops.xlog_ratio(v[:2], v[2:]).sum(), 0),
    ]
    assert all(ball.overlaps(arb(value)) and ball.rad() < 1e-13 for ball, value in pairs)
    wide = np.array([arb(0, 1), arb(0.5)])
    assert all(map(ops.sum_largest(wide, constant(1, "count")).contains, (0.5, 1)))
    outside = ops.log_det(-v, 2), ops.geo_mean(-v, weights)[0], ops.xlog_ratio(-v, -v)[0]
    assert not any(ball.is_finite() for ball in outside)
