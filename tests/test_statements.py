"""Every statement holds, on any numbers, and every false claim fails on its counterexample."""

import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

import lassodual as ld
from lassodual import functions as F
from lassodual.statements import FALSE, TRUE, run

rng = np.random.default_rng(0)
WIDE, TALL = rng.normal(size=(4, 7)), rng.normal(size=(7, 3))
DATA = {
    "wide": {"A": WIDE, "y": WIDE[:, 0] + 1, "alpha": 0.3},
    "sparse": {"A": sp.csr_array(TALL * (TALL > -1)), "y": WIDE[0], "alpha": 0.5},
    "units": {"A": 1e3 * WIDE, "y": 1e-6 * WIDE[:, 0] ** 2, "alpha": 2e-4},
    "no penalty": {"A": TALL, "y": WIDE[1], "alpha": 0},
}
V = [0.4, -0.3, 0.0, 0.2]
OWN = {
    1: {"norm": F.Lp(3), "x": V},
    2: {"norm": F.GroupNorm([1, 3]), "x": V, "z": [1, 2, 3, 4]},
    3: {"x": V, "order": 1.25, "X": TALL},
    4: {"norm": F.TraceNorm((2, 2)), "x": V},
    5: {"x": V, "alpha": 0.5, "g": [1, 1, 0, -2]},
    6: {"f": np.sin, "grid": np.arange(20) / 3},
    7: {"f": F.Logistic(), "x": V, "y": [2, 0, 0, 0]},
    8: {"f": np.cos, "convex": F.Hinge(), "x": V},
    9: {"f": F.L1(), "x": V, "y": [0.5, 0.5, 1, -1]},
    10: {"f": F.Logistic(), "y": [0.2, 0.9]},
    11: {"f1": F.L2(), "f2": F.Huber(2), "w": V, "z": [1]},
    12: {"Q": TALL.T @ TALL, "y": V[1:]},
    13: {"C": F.Orthant(), "y": V},
    14: {"norm": F.LInf(), "y": [1, 2]},
    15: {"f": F.Shift(F.Huber(), V), "g": F.Box(0, 0.1)},
}
COUNTEREXAMPLES = {
    "nonexpansive": (2**0.5, 1),
    "map": (4.5, 2.5),
    "constant": (-2, 2.5),
    "maximised": (np.inf, np.inf),
    "rows": (1, 0),
    "bounded": ([1, np.inf], np.inf),
    "inequality": ([3], [1]),
    "floats": ([0.9], 0),
    "active": (0, [0]),
    "holder": (1, -1),
    "attained": ([np.inf], np.inf),
    "closed": ([0, np.inf], 0),
    "estimators": ([0], [2]),
    "unique": (0, 3),
}
# Numbers on which a false claim happens to hold.
LUCKY = {
    "nonexpansive": {"A": np.eye(2)},
    "map": {"x": [1, 1]},
    "constant": {"y": [0]},
    "maximised": {"alpha": 0},
    "rows": {"A": np.eye(2)},
    "bounded": {"A": np.eye(2)},
    "inequality": {"alpha": 4},
    "floats": {"alpha": 0.5},
    "active": {"y": [2]},
    "holder": {"a": [1, 2], "b": [3, 1]},
    "attained": {"y": [1]},
    "closed": {"x": [0.5]},
    "estimators": {"alpha": 7},
    "unique": DATA["wide"],
}


def test_all_are_listed():
    assert list(TRUE) == list(range(1, 29))
    assert list(FALSE) == [*COUNTEREXAMPLES, "faster"]
    assert len(repr(TRUE).splitlines()) == 28


@pytest.mark.parametrize("number", TRUE)
def test_a_statement_holds(number):
    for numbers in [{}, OWN[number]] if number in OWN else [{}, *DATA.values()]:
        outcome = run(number, **numbers)
        assert outcome.comparisons
        assert outcome.holds, outcome
        assert json.loads(outcome.to_json())["holds"] is True


@pytest.mark.parametrize("name", COUNTEREXAMPLES)
def test_a_false_claim_fails_on_its_counterexample_and_not_on_everything(name):
    outcome = FALSE[name]()
    assert not outcome.holds
    assert outcome.correction in repr(outcome)
    failed = outcome.comparisons[-1]
    for found, expected in zip((failed.left, failed.right), COUNTEREXAMPLES[name], strict=True):
        assert found == pytest.approx(expected, abs=1e-7)
    assert run(name, **LUCKY[name]).holds


@pytest.mark.parametrize(("clock", "holds"), [([0, 1, 1, 3], False), ([0, 2, 2, 3], True)])
def test_the_claim_about_speed_reads_the_clock(monkeypatch, clock, holds):
    monkeypatch.setattr("lassodual.statements.losses.process_time", iter(clock).__next__)
    assert run("faster", rows=3, cols=20).holds is holds


class Overshooting(F.L1):
    def dual(self):
        return F.WeightedNorm(F.LInf(), 0.5)


class Misconjugated(F.SquaredNorm):
    def conjugate(self):
        return F.Scale(0.5, F.SquaredNorm())


class Narrow(F.Box):
    def conjugate(self):
        return F.BoxSupport(0, 1)


BROKEN = {
    1: {"norm": Overshooting()},
    2: {"norm": Overshooting(), "z": [1, 0, 0]},
    4: {"norm": Overshooting()},
    7: {"f": Misconjugated(), "y": [3, -1, 2]},
    8: {"convex": Misconjugated()},
    9: {"f": Misconjugated()},
    10: {"f": Misconjugated()},
    11: {"f1": Misconjugated()},
    13: {"C": Narrow(-1, 2)},
    14: {"norm": Overshooting(), "y": [1.5]},
    15: {"g": Misconjugated()},
}


@pytest.mark.parametrize("number", BROKEN)
def test_a_wrong_conjugate_breaks_the_statement(number):
    assert not run(number, **BROKEN[number]).holds


@pytest.mark.parametrize("number", [3, 5, 12, 17])
def test_a_wrong_optimum_breaks_the_statement(monkeypatch, number):
    monkeypatch.setattr("lassodual.statements.base.optimum", lambda *_, **__: 0.123)
    assert not run(number).holds


def test_a_concave_conjugate_breaks_statement_6(monkeypatch):
    found = F.numerical_conjugate(np.square, np.arange(9.0))
    concave = replace(found, conjugate=-found.conjugate)
    monkeypatch.setattr(F, "numerical_conjugate", lambda *_: concave)
    assert not any(each.holds for each in run(6, grid=found.x).comparisons)


def test_the_wrong_problem_breaks_statement_28(monkeypatch):
    monkeypatch.setattr(ld.Model, "dual", ld.Model.primal)
    assert not run(28).holds


@pytest.mark.parametrize("number", [16, *range(18, 28)])
def test_a_wrong_solution_breaks_the_statement(monkeypatch, number):
    def wrong(model):
        found = ld.solve(model)
        return replace(found, x=found.x + model.y / 2, p=1.01 * found.p, value=1.01 * found.value)

    for module in ("lasso", "losses"):
        monkeypatch.setattr(f"lassodual.statements.{module}.solve", wrong)
    assert not run(number).holds


@pytest.mark.parametrize(
    ("key", "numbers", "cause"),
    [
        (29, {}, "no statement 29"),
        (None, {}, "number or"),
        (18, {"B": 1}, "takes A, y, alpha, not B"),
        (18, {"A": WIDE}, "shapes do not match"),
        (2, {"z": [1]}, "z must have 3"),
        (1, {"norm": F.Exp()}, "must be a norm"),
        (1, {"x": [np.nan]}, "finite"),
        (6, {"f": 3}, "function of one number"),
        (10, {"y": [0]}, "interior"),
        (12, {"Q": np.ones((2, 2))}, "singular"),
    ],
)
def test_bad_input(key, numbers, cause):
    with pytest.raises(ld.InputError, match=cause):
        run(key, **numbers)
