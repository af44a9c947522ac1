"""`verify` of every loss with every penalty."""

import math
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse import csc_array

import lassodual as ld
from lassodual import functions as F
from lassodual.arithmetic.sorting import network
from lassodual.verbs.verify.identities import identities, noise, sides

LOSSES, PENALTIES = list(ld.losses.BY_NAME), list(ld.penalties.BY_NAME)


def keywords(instance, turn):
    """Each keyword and kind of matrix comes up in turn."""
    rng, A = np.random.default_rng(turn), instance.A
    chosen = {"A": csc_array(A) if turn % 2 else A, "intercept": turn % 3 > 0}
    chosen |= {"l2": 0.3 * (turn % 5 < 2), "positive": turn % 7 < 2}
    if turn % 4 < 2:
        chosen["sample_weight"] = np.append(rng.uniform(0.5, 2, len(A) - 1), 0)
    if instance.penalty in ("l1", "multitask"):
        chosen["weights"] = np.append([0, np.inf], rng.uniform(0.5, 2, A.shape[1] - 2))
    return chosen


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
def test_clarabel_finds_the_proved_optimum_of_every_regression(loss, penalty):
    turn = LOSSES.index(loss) * (len(PENALTIES) + 1) + PENALTIES.index(penalty)
    drawn = ld.instances.draw("gaussian", turn, loss, 24, 14, penalty=penalty)
    parts = {"y": drawn.y, "alpha": drawn.alpha, "loss": drawn.loss, "penalty": drawn.penalty}
    model = ld.regression(**parts, **keywords(drawn, turn))
    report = ld.verify(model)
    assert report.verdict == "verified"
    assert (report.x.shape, report.p.shape) == (model.x_shape, model.p_shape)
    assert {"(P) has that value", "(D) is feasible"} < {check.name for check in report.checks}
    for value in report.solver_values.values():
        assert value == pytest.approx(report.upper, rel=1e-6)


@pytest.mark.parametrize("power", [-40, 40])
@pytest.mark.parametrize("loss", LOSSES)
def test_units_change_nothing(loss, power):
    drawn, unit = ld.instances.draw("gaussian", 1, loss, 12, 20), 2.0**power
    y = drawn.y * unit if drawn.model().labels is None else drawn.y
    model = ld.regression(drawn.A / unit, y, 1, drawn.loss, intercept=True)
    assert ld.verify(model.with_alpha(0.2 * ld.alpha_max(model))).verdict == "verified"


@pytest.mark.parametrize("fault", ["sign", "lax", "strict"])
@pytest.mark.parametrize(("loss", "penalty"), [("logistic", "group"), ("huber", "slope")])
def test_a_broken_dual_of_any_regression_is_refuted(monkeypatch, loss, penalty, fault):
    model, right = (
        ld.instances.draw("gaussian", 2, loss, 10, 6, penalty=penalty).model(),
        ld.Model.dual,
    )

    def wrong(self):
        if fault == "sign":
            return right(self.rebuilt(F.Stretch(self.f, -1), self.design, self.g))
        return right(self.with_alpha(self.alpha * (1.01 if fault == "lax" else 0.99)))

    monkeypatch.setattr(ld.Model, "dual", wrong)
    report = ld.verify(model)
    assert report.verdict == "refuted"
    assert "p" in report.witness.points


@pytest.mark.parametrize("mistake", [-0.01, 0.01])
def test_a_wrong_conjugate_of_a_loss_is_refuted(monkeypatch, mistake):
    model = ld.instances.draw("gaussian", 0, "logistic", 10, 6).model()
    monkeypatch.setattr(F.Logistic, "conjugate", lambda _: F.BinaryEntropy() + mistake)
    report = ld.verify(model)
    assert (report.verdict, report.lower) == ("refuted", -math.inf)


def test_held_columns_verify_as_they_solve():
    shares = [[0.8, 0.2], [0.6, 0.4], [0.5, 0.5], [0.8, 0.2]]
    report = ld.verify(ld.lasso(shares, [2, 8, 3, 9], 0, intercept=True))
    assert report.verdict == "verified"
    assert report.primal_value == pytest.approx(487 / 27)
    assert (report.x[1], report.lower < 18, "held at zero" in report.note) == (0, True, True)


@pytest.mark.parametrize("size", [2, 3, 7, 33, 100])
def test_the_network_sorts(size):
    sorter, v = network(size), np.random.default_rng(size).integers(0, 50, size) * 1.0
    wires = sorter.wires(v)
    assert list(wires[sorter.outputs]) == sorted(v, reverse=True)
    assert (sorter.inequalities @ wires >= 0).all()


@pytest.mark.parametrize("l2", [0, 0.5])
def test_slope_of_many_columns_has_the_value_of_cvxpys_own_atom(l2):
    rng, x = np.random.default_rng(0), cp.Variable(40)
    A, y, sequence = rng.standard_normal((15, 40)), rng.standard_normal(15), np.linspace(1, 0.2, 40)
    terms = (
        cp.sum_squares(A @ x - y) / 2 + cp.dotsort(cp.abs(x), sequence) + l2 * cp.sum_squares(x) / 2
    )
    value = pytest.approx(cp.Problem(cp.Minimize(terms)).solve(cp.CLARABEL), rel=1e-6)
    model = ld.regression(A, y, 1, penalty=ld.penalties.Slope(sequence), l2=l2)
    assert [model.primal().solve(cp.CLARABEL), model.dual().solve(cp.CLARABEL)] == [value] * 2
    assert ld.verify(model).verdict == "verified"


@pytest.mark.parametrize(
    ("family", "seed", "loss"), [("wide", 28, "squared"), ("mixed-scales", 10, "squared_hinge")]
)
def test_a_gap_smaller_than_the_margin_of_clipping_still_bounds_the_brackets(family, seed, loss):
    report = ld.verify(ld.instances.draw(family, seed, loss, penalty="slope").model())
    assert report.verdict == "verified"


def test_complementarity_fails_at_points_that_do_not_have_the_gap():
    found = ld.solve(ld.instances.draw("gaussian", 0, "squared", penalty="slope").model())
    moved = replace(found, p=found.p * (1 - 1e-9))
    for each, holds in ((found, True), (moved, False)):
        rounding = noise(each)
        checks = identities(each, sides(each), rounding, 1e-10 * each.upper, [])
        assert {check.name: check.holds for check in checks}["complementarity"] == holds


def test_a_rough_point_that_breaks_the_sorting_network_raises_no_suspicion():
    drawn = ld.instances.draw("mixed-scales", 50014, "multinomial", penalty="slope")
    assert ld.verify(drawn.model()).verdict == "verified"
