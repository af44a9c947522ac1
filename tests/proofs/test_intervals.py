"""Float intervals hold the true value, as `decimal` finds it, and each margin is needed."""

import decimal
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from calculus_examples import PROVED, SIZE, composition
from without import without

from lassodual.arithmetic import elementary, enclosures, interval, intervals
from lassodual.arithmetic.balls import Balls, above, below, enclose
from lassodual.arithmetic.interval import Interval
from lassodual.arithmetic.intervals import Intervals, NotEnclosed
from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.structures import partition
from lassodual.certify.bounds import value
from lassodual.data.inputs import Constant, constant

OPS, COUNT = Intervals(), 40
exactly = np.frompyfunc(Decimal, 1, 1)
GROUPS, SEQUENCE = partition([1, 9, 30], "groups"), Constant(np.linspace(3, 0.1, COUNT))


@pytest.fixture(autouse=True)
def many_digits():
    with decimal.localcontext(prec=60), np.errstate(all="ignore"):
        yield


def each(function):
    return np.frompyfunc(function, 1, 1)


def downward(v):
    return np.sort(v)[::-1]


def softplus(t):
    return t.exp() if t < -100 else (1 + t.exp()).ln() if t < 200 else t


def squared_excess(v):
    """By the min-max formula of isotonic regression."""
    sums = np.cumsum([0, *(downward(v) - exactly(SEQUENCE.value))])
    means = [[(sums[b + 1] - sums[a]) / (b + 1 - a) for b in range(a, COUNT)] for a in range(COUNT)]
    fit = [min(max(means[a][k - a :]) for a in range(k + 1)) for k in range(COUNT)]
    return sum(max(entry, Decimal(0)) ** 2 for entry in fit)


# Each primitive in intervals and in decimals, and whether it takes only positive numbers.
CASES = {
    "add": (lambda a, b: a + b, lambda a, b: a + b, False),
    "multiply": (lambda a, b: a * b, lambda a, b: a * b, False),
    "divide": (lambda a, b: a / b, lambda a, b: a / b, False),
    "sum": (lambda a, _: OPS.sum(a), lambda a, _: a.sum(), False),
    "inner": (OPS.inner, lambda a, b: a @ b, False),
    "sum_squares": (lambda a, _: OPS.sum_squares(a), lambda a, _: a @ a, False),
    "max": (lambda a, _: OPS.max(a), lambda a, _: a.max(), False),
    "pos": (lambda a, _: OPS.pos(a), lambda a, _: np.maximum(a, Decimal(0)), False),
    "maximum": (OPS.maximum, np.maximum, False),
    "norm": (lambda a, _: OPS.norm(a, 2), lambda a, _: (a @ a).sqrt(), False),
    "groups": (
        lambda a, _: OPS.group_norms(a, GROUPS),
        lambda a, _: each(Decimal.sqrt)(GROUPS.sums(a * a)),
        False,
    ),
    "root": (lambda a, _: OPS.root(a), lambda a, _: each(Decimal.sqrt)(a), True),
    "exp": (
        lambda a, _: OPS.exp(a),
        lambda a, _: each(lambda t: min(t, Decimal(999)).exp())(a),
        False,
    ),
    "softplus": (lambda a, _: OPS.softplus(a), lambda a, _: each(softplus)(a), False),
    "xlogx": (lambda a, _: OPS.xlogx(a), lambda a, _: a * each(Decimal.ln)(a), True),
    "log_sum_exp": (
        lambda a, _: OPS.log_sum_exp(a, (10, 4)),
        lambda a, _: [
            max(row) + sum((t - max(row)).exp() for t in row).ln() for row in a.reshape(4, 10).T
        ],
        False,
    ),
    "sorted_sum": (
        lambda a, _: OPS.sorted_sum(a, SEQUENCE),
        lambda a, _: downward(a) @ exactly(SEQUENCE.value),
        True,
    ),
    "sorted_ratio": (
        lambda a, _: OPS.sorted_ratio(a, SEQUENCE),
        lambda a, _: (np.cumsum(downward(a)) / np.cumsum(exactly(SEQUENCE.value))).max(),
        True,
    ),
    "sorted_excess": (
        lambda a, _: OPS.sorted_excess(a, SEQUENCE, Interval(1.0)),
        lambda a, _: squared_excess(a),
        True,
    ),
}


def misses(name):
    """How often the true value, at a corner of the arguments, is outside the result."""
    ours, true, positive = CASES[name]
    rng, count = np.random.default_rng(0), 0
    for unit in (1.0, 3.0, 400.0, 1e-170, 1e-322, 1e150):
        for share in (0.0, 0.3, 0.9 if positive else 2.0):
            middles = rng.standard_normal((2, COUNT)) * [[unit], [1e-170 if unit < 1 else 1.0]]
            middles = np.abs(middles) + 1e-322 if positive else middles
            radii = share * np.abs(middles)
            found = ours(
                *(Interval(m, r if share else 0.0) for m, r in zip(middles, radii, strict=True))
            )
            signs = rng.choice([-1, 1], (2, COUNT))
            corner = exactly(middles) + exactly(radii) * signs if share else exactly(middles)
            parts = np.broadcast_arrays(true(*corner), found.middle, found.reach)
            for truth, middle, reach in zip(*map(np.ravel, parts), strict=True):
                if np.isfinite(middle + reach):
                    count += abs(truth - Decimal(middle)) > Decimal(reach) + abs(truth) / 10**50
    return count


@pytest.mark.parametrize("name", CASES)
def test_every_primitive_holds_the_true_value(name):
    assert misses(name) == 0


@pytest.mark.parametrize(
    ("name", "function", "margin", "instead"),
    [
        ("add", Interval._summed, "EPSILON *", "0 *"),
        ("add", Interval._summed, "+= each.radius", "+= 0"),
        ("multiply", Interval.__mul__, "* EPSILON", "* 0"),
        ("multiply", Interval.__mul__, "b = b + other.radius", "pass"),
        ("multiply", Interval.__mul__, " + unless_zero(np.minimum(a, b))", ""),
        ("divide", Interval.__truediv__, "EPSILON *", "0 *"),
        ("divide", Interval.__truediv__, " - other.reach", ""),
        ("sum", intervals._linear, "gamma(terms)", "0"),
        ("inner", Intervals.inner, "gamma(sums.depth(len(left)))", "1e-30"),
        ("inner", Intervals.inner, "radius > TINY", "True"),
        ("sum_squares", Intervals.inner, "left * b.radius", "0 * left"),
        ("sum_squares", Intervals.inner, "right + b.radius", "right"),
        ("norm", intervals._lengths, "gamma(terms)", "0"),
        ("norm", intervals._lengths, " + pad", ""),
        ("root", Interval.between, " + slack", ""),
        ("sorted_sum", intervals._rising, " + v.reach", ""),
        ("pos", Intervals.pos, " + v.reach", ""),
        ("exp", Intervals.exp, " + RELATIVE_ERROR", ""),
        ("exp", Intervals.exp, "2 * v.radius", "v.radius"),
        ("exp", Intervals.exp, "(v.middle <= EXP_RANGE) & ", ""),
        ("exp", Intervals.exp, " + TINY", ""),
        ("softplus", Intervals.softplus, "4 * RELATIVE_ERROR", "0"),
        ("softplus", Intervals.softplus, " + (small - (total - 1)) / total", ""),
        ("xlogx", Intervals.xlogx, "2 * RELATIVE_ERROR", "0"),
        ("xlogx", Intervals.xlogx, " + 2)", ")"),
        ("log_sum_exp", Intervals.log_sum_exp, " + slope * sums.radius", ""),
        ("sorted_excess", enclosures.sorted_excess, "ops.sum_squares(v - w)", "low"),
    ],
)
def test_each_margin_is_needed(monkeypatch, name, function, margin, instead):
    without(monkeypatch, function, margin, instead)
    assert misses(name)


def test_exp_and_log_keep_half_their_error_in_hand():
    rng = np.random.default_rng(1)
    x = np.r_[rng.uniform(-700, 700, 1500), rng.uniform(-1, 1, 1500), 0]
    t = np.r_[np.exp(x), 1 + rng.uniform(-1, 1, 1500) * 10.0 ** rng.uniform(-15, -1, 1500), 5e-324]
    for ours, true, points in ((elementary.exp, Decimal.exp, x), (elementary.log, Decimal.ln, t)):
        truth = each(true)(exactly(points))
        allowed = abs(truth) * Decimal(0.6 * elementary.RELATIVE_ERROR)
        assert (abs(exactly(ours(points)) - truth) <= allowed).all()


def test_ends_and_fractions_are_rounded_outward():
    assert OPS.above(Interval(1.0, 1e-20)) > 1 > OPS.below(Interval(1.0, 1e-20))
    third = OPS.constant(constant(Fraction(1, 3), "third"))
    assert OPS.below(third) < Fraction(1, 3) < OPS.above(third)
    assert Interval(0.0, 1.0).reach == interval.WIDENING > 1


def test_a_condition_holds_only_for_all_points():
    one, wide = Interval(1.0), Interval(1.0, 1e-20)
    assert OPS.holds(Condition(one, "<=", one))
    assert OPS.holds(Condition(one * Interval(0.0), "==", Interval(0.0)))
    for relation in ("<=", "==", "abs<="):
        assert not OPS.holds(Condition(wide, relation, one))
        assert not OPS.holds(Condition(Interval(-1e300) * Interval(1e300), relation, one))


@pytest.mark.parametrize("f", [*PROVED.values(), *map(composition, range(40))])
def test_intervals_and_balls_agree_on_every_function(f):
    for h in (f, f.conjugate()):
        v = h.clip(np.random.default_rng(2).standard_normal(SIZE))
        try:
            rough = value(OPS, h, Interval(v))
        except NotEnclosed:
            continue
        with working_precision(256):
            fine = value(Balls(), h, enclose(v))
            assert rough is None or OPS.below(rough) <= above(fine)
            assert rough is None or below(fine) <= OPS.above(rough)
