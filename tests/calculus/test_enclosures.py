"""Balls enclose values that are known exactly or to many digits, and clipping is provable."""

from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from calculus_examples import EXAMPLES, PROVED, SIZE, UNENCLOSED, WITH_ZERO, Y, composition
from flint import arb, ctx, fmpq_mat
from scipy.linalg import hadamard, hilbert
from scipy.sparse import csr_array

from lassodual import functions as F
from lassodual.arithmetic.balls import Balls, enclose, holds


@pytest.fixture(autouse=True)
def _precision():
    with ctx.workprec(200), localcontext(prec=120):
        yield


def value(f, v):
    return arb(f.formula(Balls(), enclose(np.array(v))))


def inside(f, v):
    return all(map(holds, f.domain(Balls(), enclose(np.array(v)))))


def encloses(ball, exact, width=1e-50):
    with ctx.workprec(500):
        return ball.contains(enclose(Fraction(exact))) and ball.rad() <= width * abs(float(exact))


POINT = [0.1, 0.0, 1.0, 0.7]
ORDER = 1.1


def dual_order():
    return Decimal(ORDER) / (Decimal(ORDER) - 1)


def xlogx(t):
    return t * t.ln() if t else t


@pytest.mark.parametrize(
    ("f", "exact"),
    [
        (F.Lp(ORDER).dual(), lambda v: sum(t ** dual_order() for t in v) ** (1 / dual_order())),
        (F.Exp(), lambda v: sum(t.exp() for t in v)),
        (F.Entropy(), lambda v: sum(xlogx(t) - t for t in v)),
        (F.Logistic(), lambda v: sum((1 + t.exp()).ln() for t in v)),
        (F.BinaryEntropy(), lambda v: sum(xlogx(t) + xlogx(1 - t) for t in v)),
        (F.GroupNorm([[0, 3], [1], [2]]), lambda v: (v[0] ** 2 + v[3] ** 2).sqrt() + 1),
        (F.Huber(0.5), lambda v: v[0] ** 2 / 2 + (v[2] + v[3]) / 2 - Decimal("0.25")),
        (F.Stretch(F.Quantile(0.1), -1), lambda v: (1 - Decimal.from_float(0.1)) * sum(v)),
        ((3 * F.Squared(F.LInf())).conjugate(), lambda v: sum(v) ** 2 / 6),
    ],
)
def test_balls_enclose_decimal_arithmetic(f, exact):
    expected = exact([Decimal(t) for t in POINT])
    assert encloses(value(f, POINT), expected)
    assert not encloses(value(f, POINT), expected * (1 + Decimal("1e-40")))


@pytest.mark.parametrize("name", PROVED)
def test_a_wide_ball_encloses_the_value_at_each_of_its_points(name):
    rng = np.random.default_rng(0)
    for f in (PROVED[name], PROVED[name].conjugate()):
        middle = f.clip([0.0, 1e-4, 1.0, -0.5])
        wide = value(f, [arb(t, 0.001) for t in middle])
        points = middle + 0.00099 * rng.choice([-1, 0, 1], (20, SIZE))
        assert wide.is_finite()
        assert all(wide.overlaps(value(f, v)) for v in points if inside(f, v))


@pytest.mark.parametrize("name", PROVED)
def test_an_unknown_entry_gives_no_value(name):
    v = [arb("nan"), arb(0), arb(0), arb(0)]
    for f in (PROVED[name], PROVED[name].conjugate()):
        assert isinstance(f, F.Zero) or not (inside(f, v) and value(f, v).is_finite())


@pytest.mark.parametrize("shape", [(64, 64), (16, 4), (4, 16)])
@pytest.mark.parametrize("unit", [1.0, 2.0**-500, 2.0**500])
def test_matrix_norms_enclose_known_singular_values(shape, unit):
    rank = min(shape)
    singular = np.r_[np.random.default_rng(0).integers(1, 1000, rank - 2), 0, 0] * unit
    left, right = (hadamard(size)[:, :rank] / np.sqrt(size) for size in shape)
    v = (left[::-1] * singular @ right.T).ravel(order="F")
    assert encloses(value(F.TraceNorm(shape), v), singular.sum(), 1e-12)
    assert encloses(value(F.OperatorNorm(shape), v), singular.max(), 1e-12)


@pytest.mark.parametrize(
    "fault", [(1.01, 1, 1), (1, 1.01, 1), (1.01, 1 / 1.01, 1), (1, 1.01, 1 / 1.01)]
)
def test_a_wrong_decomposition_only_widens_the_ball(monkeypatch, fault):
    svd = np.linalg.svd
    monkeypatch.setattr(
        np.linalg,
        "svd",
        lambda M, **how: [a * b for a, b in zip(svd(M, **how), fault, strict=True)],
    )
    assert encloses(value(F.TraceNorm((4, 4)), hadamard(4).ravel() * 1.0), 8, 0.05)
    assert encloses(value(F.OperatorNorm((4, 4)), hadamard(4).ravel() * 1.0), 2, 0.05)


@pytest.mark.parametrize("store", [np.array, csr_array])
def test_the_inverse_of_an_ill_conditioned_form_is_enclosed(store):
    whole = np.rint(hilbert(6) * 27720)
    inverse = fmpq_mat(whole.astype(int).tolist()).inv()
    exact = Fraction(str(sum(inverse.entries()))) / 2
    assert encloses(value(F.Quadratic(store(whole)).conjugate(), np.ones(6)), exact, 1e-7)


@pytest.mark.parametrize("name", UNENCLOSED)
def test_what_cannot_be_enclosed_is_not_finite(name):
    assert not value(EXAMPLES[name].conjugate(), [1.0, -1.0, 0.0, 0.0]).is_finite()


def has_equalities(f):
    return any(each.relation == "==" for each in f.domain(Balls(), enclose(np.zeros(SIZE))))


@pytest.mark.parametrize("which", [*PROVED, *range(60)])
def test_a_clipped_point_is_provably_in_the_domain(which):
    f, rng = PROVED.get(which) or composition(which, depth=4), np.random.default_rng(1)
    for each in (f, f.conjugate()):
        for size in (1e-3, 1, 10, 1e6):
            v = each.clip(size * rng.standard_normal(SIZE))
            # After a shift and a stretch, no float may meet an equality.
            assert inside(each, v) or (which not in PROVED and has_equalities(each))
            assert each.clip(v) == pytest.approx(v, rel=1e-12)


def test_clipping_leaves_interior_entries_and_rounds_inward():
    v = np.array([0.01, 5.0, -5.0, 0.03])
    tenth = np.nextafter(0.1, 0)
    for f in (F.Box(-Fraction(1, 10), Fraction(1, 10)), F.Ball(F.LInf(), Fraction(1, 10))):
        assert f.clip(v).tolist() == [0.01, tenth, -tenth, 0.03]
    moved = F.Stretch(F.Shift(F.Box(-1, 1), [0.1] * SIZE), 0.7).clip(v)
    assert (moved == v).tolist() == [True, False, False, True]
    assert moved[1:3] == pytest.approx([1.1 / 0.7, -0.9 / 0.7], rel=1e-14)
    assert F.LInf(WITH_ZERO).clip(v).tolist() == [0.01, 0, -5, 0.03]
    assert F.Shift(F.Point(), Y).clip(v).tolist() == Y
    assert np.array_equal(F.Ball(F.L2(), 8).clip(v), v)


def test_large_and_distant_balls_are_only_slightly_shrunk():
    v = np.random.default_rng(0).standard_normal(2500)
    for norm in (F.OperatorNorm((50, 50)), F.TraceNorm((50, 50)), F.Lp(1.5)):
        clipped = F.Ball(norm).clip(v)
        assert inside(F.Ball(norm), clipped)
        assert norm(clipped) == pytest.approx(1, rel=1e-10)
    distant = F.Shift(F.Ball(F.L2()), 1e9 * v[:20])
    assert inside(distant, distant.clip(1e9 * v[:20] + v[20:40]))


@pytest.mark.parametrize("name", ["simplex", "sparse cone"])
def test_a_solvers_error_is_clipped_off_a_polyhedron(name):
    f = EXAMPLES[name]
    v = f.conjugate().subgradient([1.0, 0, 0, 0]) + np.array([1e-8, 0, -1e-9, 0])
    assert not inside(f, v)
    assert inside(f, f.clip(v))
    assert f.clip(v) == pytest.approx(v, abs=1e-7)
