"""`refuted` and "no solution" are claims, and each needs a proof."""

import math
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
import random_models
from calculus_examples import EXAMPLES, SIZE
from flint import arb

import lassodual as ld
from lassodual import functions as F
from lassodual.arithmetic.balls import enclose
from lassodual.arithmetic.precision import working_precision
from lassodual.errors import NoSolution
from lassodual.functions.young import Pair, in_balls
from lassodual.solvers.conic import clarabel, units
from lassodual.verbs.verify.enclosing import Enclosed, around

A, Y = np.array([[2.0, 1], [1, 3], [0, 1]]), np.array([5.0, 4, 1])
WIDE = [[2, 1, 1], [1, 3, 0]]


@pytest.mark.parametrize("seed", range(60))
def test_nothing_false_is_said_of_a_random_composition_in_any_units(seed):
    assert random_models.outcome(seed) != "refuted"


@pytest.mark.parametrize(
    "g",
    [
        F.Quadratic([[4, 6], [6, 9]]),
        F.Tilt(F.Quadratic([[4, 6], [6, 9]]), [0.1, 0.3]),
        F.Tilt(F.Exp(), [-40, 0.1]),
        F.Tilt(F.Stretch(F.Logistic(), 300), [0.1, -0.7]),
        F.Tilt(F.Polyhedron([[1, 3], [-1, 0.1]], [0.1, 0.7]), [0.3, -0.1]),
    ],
    ids=repr,
)
def test_a_point_that_rounding_moved_out_of_a_domain_is_no_witness(g):
    model = ld.Model(F.Shift(F.SquaredNorm(), [1, 2]), [[3, -1], [-3, 1]], g)
    report = ld.verify(model)
    assert report.verdict in ("verified", "consistent")
    assert report.primal_value == pytest.approx(model.primal().solve(cp.CLARABEL), rel=1e-6)


@pytest.mark.parametrize("unit", [1e-158, 1e155, 1e-300, 1e300])
def test_an_overflow_in_cvxpy_is_no_witness(unit):
    report = ld.verify(ld.sqrt_lasso(A, unit * Y, 0.5))
    assert report.verdict == "verified"
    assert report.upper / unit == pytest.approx(ld.solve(ld.sqrt_lasso(A, Y, 0.5)).value)


@pytest.mark.parametrize("unit", [1e-158, 1e155])
def test_a_broken_builder_is_refuted_where_floats_overflow(monkeypatch, unit):
    right = ld.Model.primal

    def wrong(self):
        problem = right(self)
        return cp.Problem(cp.Minimize(1.001 * problem.objective.expr), problem.constraints)

    monkeypatch.setattr(ld.Model, "primal", wrong)
    assert ld.verify(ld.sqrt_lasso(A, unit * Y, 0.5)).verdict == "refuted"


def test_a_subgradient_that_rounding_lost_is_no_witness():
    """Floats give this `Σ exp v_i` the slope 2 at 1, where its conjugate is not tight."""
    h = F.Tilt(F.Tilt(F.Exp(), [2.0**53] * SIZE), [-(2.0**53)] * SIZE)
    pair, v = Pair(h, h.conjugate()), np.ones(SIZE)
    assert not pair.equality(v, h.subgradient(v)).agrees()
    assert not pair.refuted(v, h.subgradient(v))
    assert F.check_laws(h).verdict == "inconclusive"


@pytest.mark.parametrize("seed", range(8))
def test_the_laws_refute_no_composition_in_any_units(seed):
    f = random_models.in_own_units(np.random.default_rng(seed))
    assert F.check_laws(f, SIZE, seed).verdict != "refuted"


@pytest.mark.parametrize("unit", [1e12, 1e-12, 2.0**600, 2.0**-600])
def test_a_feasible_model_is_solved_in_any_units(unit):
    found = ld.solve(ld.Model(F.Point([unit, 2 * unit]), WIDE, F.L1()))
    assert found.verdict == "consistent"
    assert [found.value / unit, found.lower / unit] == pytest.approx([0.8, 0.8], rel=1e-7)


@pytest.mark.parametrize("unit", [1, 1e12, 1e-12])
def test_no_solution_comes_with_a_proof(unit):
    infeasible = ld.Model(F.Point(unit * Y), A, F.Lp(3))
    with pytest.raises(NoSolution, match="proved infeasible"):
        ld.solve(infeasible)
    assert "proved infeasible" in ld.verify(infeasible).note
    with pytest.raises(NoSolution, match="proved unbounded") as caught:
        ld.solve(ld.Model(F.Linear(-unit * Y), A, unit * F.L1()))
    ray = caught.value.direction
    assert np.abs(ray).sum() < Y @ A @ ray


def test_a_solvers_status_alone_is_inconclusive(monkeypatch):
    monkeypatch.setattr(clarabel, "attempt", lambda *_, **__: cp.INFEASIBLE)
    with pytest.warns(RuntimeWarning, match="inconclusive"):
        assert ld.solve(ld.Model(F.Point([1, 2]), WIDE, F.L1())).verdict == "inconclusive"


def test_infeasibility_of_the_rounded_numbers_is_not_the_models():
    third = Fraction(1, 3)
    model = ld.Model(F.Point([third, 1]), [[1], [3]], F.L1())
    assert ld.solve(model).value == pytest.approx(1 / 3)
    # This one is infeasible, but floats do not hold it, so nothing is proved.
    with pytest.warns(RuntimeWarning, match="inconclusive"):
        ld.solve(ld.Model(F.Point([third, 2]), [[1], [3]], F.L1()))


def plain_forms():
    """Each function and conjugate at a point of its domain, where its form has no helper."""
    for name, f in EXAMPLES.items():
        for h in (f, f.conjugate()):
            variable = cp.Variable(SIZE, name="v")
            value, domain = h.cvxpy(variable)
            if len((value + cp.sum(variable)).variables()) == 1:
                yield name, h, variable, cp.Problem(cp.Minimize(value), domain)


def test_balls_read_each_cvxpy_form_as_the_function_that_it_is():
    with working_precision(128):
        for name, h, _, problem in plain_forms():
            v = h.clip(np.array([0.4, -0.2, -0.2, 0.7]))
            if h(v) < math.inf:
                found = Enclosed(problem, {"v": around(v, 1e-12)})
                assert found.violation == 0, name
                assert abs(found.value - h(v)) < arb(1e-5), name


@pytest.mark.parametrize(
    "f",
    [F.SquaredNorm(), F.Huber(0.3), F.Entropy(), F.NegativeLog(), F.Power(3), F.Exp()],
    ids=repr,
)
@pytest.mark.parametrize("exponent", [-3, 4])
def test_other_units_leave_each_atom_as_it_is(f, exponent):
    v, slope = cp.Variable(2, name="v"), f.subgradient([0.2, 0.25])
    value, domain = f.cvxpy(v)
    run = units.run(cp.Problem(cp.Minimize(value - slope @ v), domain), {"v": exponent}, 1e-10)
    assert run.value == pytest.approx(-f.conjugate()(slope), abs=1e-7)
    assert run.points["v"] == pytest.approx([0.2, 0.25], abs=1e-3)


def test_a_point_is_clipped_provably_through_many_rules_at_once():
    f = F.Ball(F.L2(), 0.3)
    for k in range(1, 13):
        f = F.Shift(F.Stretch(f, [0.7, -1.1]), [0.1 * k, -0.3])
    with working_precision(256):
        assert in_balls(f, enclose(f.clip([50.0, -70.0]))) == 0


def test_one_sided_slope_clips_only_positive_entries():
    ball = (0 * F.SortedL1([2, 1], positive=True)).conjugate()
    assert list(ball.clip([-5, 1e-20])) == [-5, 0]
