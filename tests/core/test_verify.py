"""What `verify` must refute, and what it must not claim."""

import json
import math
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest

import lassodual as ld
from lassodual import functions as F
from lassodual import programs
from lassodual.solvers.conic import compiled

rng = np.random.default_rng(3)
A, y = rng.standard_normal((12, 9)), rng.standard_normal(12)
LABELS = np.sign(y)


def with_constraints(change):
    return lambda problem: cp.Problem(problem.objective, change(problem.constraints))


def with_objective(change):
    def rebuild(problem):
        objective = type(problem.objective)(change(problem.objective.expr))
        return cp.Problem(objective, problem.constraints)

    return rebuild


def with_alpha(factor):
    def rebuild(problem):
        problem.param_dict["alpha"].value *= factor
        return problem

    return rebuild


FAULTS = {
    "constant dropped": with_objective(lambda value: value - 1),
    "objective off by a little": with_objective(lambda value: value * (1 + 1e-6)),
    "alpha too large": with_alpha(1.001),
    "alpha too small": with_alpha(0.999),
    "first constraint missing": with_constraints(lambda constraints: constraints[1:]),
    "last constraint missing": with_constraints(lambda constraints: constraints[:-1]),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("build", "method"),
    [
        (ld.lasso, "primal"),
        (ld.lasso, "dual"),
        (ld.lasso, "projection"),
        (ld.sqrt_lasso, "primal"),
        (ld.sqrt_lasso, "dual"),
    ],
)
def test_a_broken_builder_is_refuted(monkeypatch, build, method, fault):
    model, right = build(A, y, 0.3, intercept=build is ld.lasso), getattr(ld.Model, method)
    truth = ld.verify(model)
    monkeypatch.setattr(ld.Model, method, lambda self: FAULTS[fault](right(self)))
    report = ld.verify(model)
    assert (truth.verdict, report.verdict) == ("verified", "refuted")
    assert report.witness.points
    assert report.lower <= truth.upper
    assert truth.lower <= report.upper


@pytest.mark.parametrize("factor", [0.99, 1.01])
@pytest.mark.parametrize("size", [(12, 9), (60, 300)])
def test_a_wrong_conjugate_in_the_library_is_refuted(monkeypatch, factor, size):
    model = ld.instances.draw("gaussian", 0, "squared", *size).model()
    monkeypatch.setattr(compiled, "problems", compiled.problems.__wrapped__)
    wrong = lambda self, alpha: F.Ball(self.dual(), alpha.value * factor)  # noqa: E731
    monkeypatch.setattr(F.L1, "scaled_conjugate", wrong)
    assert ld.verify(model).verdict == "refuted"


@dataclass(frozen=True)
class Own(F.Function):
    """`inner`, with whatever conjugate its author claims."""

    inner: F.Function
    claimed: F.Function

    def formula(self, ops, v):
        return self.inner.formula(ops, v)

    def conjugate(self):
        return self.claimed

    def subgradient(self, v):
        return self.inner.subgradient(v)


@pytest.mark.parametrize(
    ("g", "fault"),
    [
        (Own(F.SquaredNorm(), 1.01 * F.SquaredNorm()), "too large"),
        (Own(F.SquaredNorm(), 0.99 * F.SquaredNorm()), "too small"),
        (Own(F.SquaredNorm(), F.SquaredNorm() + 0.01), "too large"),
        (Own(F.SquaredNorm(), F.SquaredNorm() - 0.01), "too small"),
        (Own(F.L1(), F.Ball(F.LInf(), 0.99)), "too large"),
        (Own(F.L1(), F.Ball(F.LInf(), 1.01)), "too small"),
        (Own(100 * F.L1(), F.Ball(F.LInf(), 200)), "too small"),
    ],
)
def test_a_users_wrong_conjugate_is_refuted_with_a_witness(g, fault):
    report = ld.verify(ld.Model(F.Shift(F.SquaredNorm(), y), A, g))
    assert report.verdict == "refuted"
    assert fault in report.witness.reason
    v, u = report.witness.points["v"], report.witness.points["u"]
    assert (g(v) + g.conjugate()(u) - u @ v > 0) == (fault == "too large")


def test_a_users_right_conjugate_is_consistent_and_proves_nothing():
    report = ld.verify(ld.Model(F.Shift(F.SquaredNorm(), y), A, Own(F.L1(), F.Ball(F.LInf()))))
    assert (report.verdict, report.lower, report.upper) == ("consistent", -math.inf, math.inf)
    assert report.primal_value == pytest.approx(ld.solve(ld.lasso(A, y, 1)).value)


LOSSES = {
    "huber": (F.Shift(F.Huber(0.5), y), lambda z: cp.sum(cp.huber(z - y, 0.5)) / 2),
    "logistic": (
        F.Stretch(F.Logistic(), -LABELS),
        lambda z: cp.sum(cp.logistic(cp.multiply(-LABELS, z))),
    ),
    "hinge": (F.Stretch(F.Hinge(), LABELS), lambda z: cp.sum(cp.pos(1 - cp.multiply(LABELS, z)))),
    "absolute": (F.Shift(F.L1(), y), lambda z: cp.norm1(z - y)),
}
PENALTIES = {
    "l1": (0.5 * F.L1(), lambda x: 0.5 * cp.norm1(x)),
    "group": (
        F.GroupNorm([3, 3, 3]),
        lambda x: cp.norm2(x[:3]) + cp.norm2(x[3:6]) + cp.norm2(x[6:]),
    ),
    "trace": (F.TraceNorm((3, 3)), lambda x: cp.normNuc(cp.reshape(x, (3, 3), order="F"))),
    "one free": (F.L1([0] + [1] * 8), lambda x: cp.norm1(x[1:])),
}


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
def test_other_models_are_proved_and_match_the_problem_by_hand(loss, penalty, intercept):
    (f, f_by_hand), (g, g_by_hand), x = LOSSES[loss], PENALTIES[penalty], cp.Variable(9)
    objective = f_by_hand(A @ x + cp.Variable() * intercept) + g_by_hand(x)
    value = cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)
    model = ld.Model(f, A, g, intercept)
    report = ld.verify(model)
    assert report.verdict == "verified"
    assert [report.lower, report.upper] == pytest.approx([value] * 2, rel=1e-6)
    poor = ld.bounds(model, report.x + 0.1, 1.5 * report.p + 0.01, report.intercept)
    assert poor.lower <= report.upper < poor.upper


def test_a_constraint_on_the_fit_is_consistent():
    report = ld.verify(ld.Model(F.Point(y[:5]), A[:5], F.L1()))
    assert (report.verdict, report.upper) == ("consistent", math.inf)
    assert report.lower == pytest.approx(report.primal_value, rel=1e-7)


def test_an_infeasible_model_is_not_verified():
    model = ld.Model(F.Point(y), A, F.L1())
    assert ld.verify(model).verdict == "inconclusive"
    with pytest.raises(ld.InputError, match="infeasible"):
        ld.solve(model)


@pytest.mark.parametrize("unit", [1e5, 1e8])
def test_large_units_are_not_taken_for_infeasibility(unit):
    def model(unit):
        return ld.Model(F.Shift(F.SquaredNorm(), unit * y), A, unit * F.GroupNorm([3, 3, 3]))

    assert ld.solve(model(unit)).value == pytest.approx(unit**2 * ld.solve(model(1)).value)


def test_a_failing_solver_is_inconclusive(monkeypatch):
    def fail(*args, **kwargs):
        raise cp.SolverError("out of order")

    monkeypatch.setattr(cp.Problem, "solve", fail)
    report = ld.verify(ld.lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 1.5))
    assert report.verdict == "inconclusive"
    assert "Clarabel" in report.note
    assert report.lower <= 97 / 24 <= report.upper


def test_refinement_is_reported_only_where_it_happened():
    hilbert = 1 / (1 + np.add.outer(np.arange(8), np.arange(8)))
    hard = ld.verify(ld.lasso(hilbert, [1, -1] * 4, 2.0**-33))
    easy = ld.verify(ld.lasso(A, y, 1))
    assert (hard.verdict, hard.refined, easy.refined) == ("verified", True, False)
    assert "refined" in hard.note
    assert list(easy.solver_values.values()) == pytest.approx([easy.upper] * 3, rel=1e-8)


@pytest.mark.parametrize("keywords", [{}, {"intercept": True, "positive": True}])
@pytest.mark.parametrize("family", ["gaussian", "sparse"])
@pytest.mark.parametrize("loss", ["squared", "sqrt"])
def test_a_working_set_gives_the_value_of_the_whole_problem(loss, family, keywords):
    model = ld.instances.draw(family, 2, loss, 40, 200).model(**keywords)
    report, value = ld.verify(model), model.primal().solve(solver=cp.CLARABEL)
    assert report.verdict == "verified"
    assert [value] * 2 == pytest.approx(
        [report.solver_values[k] for k in ("primal", "dual")], rel=1e-6
    )


@pytest.mark.parametrize("build", [ld.lasso, ld.sqrt_lasso])
def test_refilled_problems_have_the_values_of_fresh_ones(build):
    for seed in range(3):
        data = np.random.default_rng(seed).standard_normal((7, 6))
        model = build(data[:, 1:], data[:, 0], 1, weights=abs(data[0, 1:]) / 3, intercept=True)
        runs = compiled.runs(model.lasso, ["primal", "dual"], tolerance=1e-9)
        fresh = model.primal().solve(cp.CLARABEL)
        assert [run.value for run in runs.values()] == pytest.approx([fresh] * 2, rel=1e-6)


@pytest.mark.parametrize("keywords", [{}, {"intercept": True, "l2": 0.5}])
def test_a_large_support_is_verified_by_clarabels_own_points(keywords):
    wide, noise = rng.standard_normal((150, 400)), rng.standard_normal(150)
    report = ld.verify(ld.lasso(wide, noise, 2, **keywords))
    assert (report.verdict, report.refined) == ("verified", False)
    assert min((report.x > 1e-6).sum(), (report.x < -1e-6).sum()) > 50


def test_results_are_frozen_printable_and_have_no_truth_value():
    report = ld.verify(ld.lasso(A, y, 1))
    assert json.loads(report.to_json())["x"] == list(report.x)
    assert "complementarity" in str(report)
    assert "<table>" in report._repr_html_()
    with pytest.raises(TypeError, match="truth value"):
        bool(report)
    with pytest.raises(AttributeError):
        report.lower = 0
    with pytest.raises(ValueError, match="read-only"):
        report.x[0] = 1


def test_a_problem_that_does_not_compile_is_a_run_that_failed(monkeypatch):
    right = programs.primal
    concave = with_objective(lambda value: -value)
    monkeypatch.setattr(programs, "primal", lambda *parts: concave(right(*parts)))
    monkeypatch.setattr(compiled, "problems", compiled.problems.__wrapped__)
    runs = compiled.runs(ld.lasso(A, y, 1, weights=[1] * 9).lasso, ["primal"], tolerance=1e-9)
    assert (runs["primal"].status, runs["primal"].points) == ("failed with DCPError", {})
