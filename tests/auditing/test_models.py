"""The audit of every loss and penalty, and of float32 data."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pytest
from broken_solvers import (
    BROKEN_GROUP,
    BROKEN_LOGISTIC,
    group,
    in_this_process,
    logistic,
    right,
    run_pasted,
)

import lassodual as ld
from lassodual.verbs.audit import examples, peers, tally
from lassodual.verbs.audit.case import Setup
from lassodual.verbs.audit.cases import Cases


@pytest.fixture(autouse=True)
def _few_calls(monkeypatch):
    monkeypatch.setattr(examples, "CALLS", 30)
    monkeypatch.setattr(tally, "EXAMINED", 0)


def audit(solver, *arguments, **options):
    with in_this_process(solver):
        return ld.audit(solver, *arguments, **options)


def by_hand(failure, x):
    z, y, groups = failure.A @ x, failure.y, failure.keywords.get("groups")
    if groups is None:
        return np.sum(np.logaddexp(0, z) - y * z) + failure.alpha * np.abs(x).sum()
    return np.sum((z - y) ** 2) / 2 + failure.alpha * sum(np.linalg.norm(x[g]) for g in groups)


@pytest.mark.parametrize("penalty", ld.penalties.BY_NAME)
@pytest.mark.parametrize("loss", ld.losses.BY_NAME)
def test_our_own_solver_passes(loss, penalty):
    solver = partial(peers.own, loss=loss, penalty=penalty)
    keywords = ["intercept", "sample_weight"] + ["weights"] * (penalty != "slope")
    result = audit(solver, loss, penalty=penalty, keywords=keywords, family="ties", count=4)
    assert (result.verdict, result.loss, result.penalty) == ("pass", loss, penalty)


@pytest.mark.parametrize("solver", BROKEN_LOGISTIC + BROKEN_GROUP, ids=lambda f: f.__name__)
def test_a_broken_solver_is_caught_with_a_small_true_counterexample(solver):
    is_group = solver in BROKEN_GROUP
    model = {"penalty": "group"} if is_group else {"loss": "logistic"}
    failure = audit(solver, count=1, **model).failures[0]
    assert (failure.outcome, max(failure.A.shape) <= 6) == ("wrong in silence", True)
    assert is_group or set(failure.y) <= {0, 1}
    given = solver(failure.A, failure.y, failure.alpha, **failure.keywords)
    assert by_hand(failure, given) > by_hand(failure, failure.solution) * (1 + 1e-6)
    with pytest.raises(AssertionError, match="wrong in silence"):
        run_pasted(failure, solver, here=True)
    run_pasted(failure, group if is_group else logistic, here=True)


@pytest.mark.parametrize(
    ("loss", "penalty"),
    [
        ("multinomial", "slope"),
        ("poisson", "multitask"),
        (ld.losses.Quantile(0.25), ld.penalties.Group([[0, 2], [1]])),
    ],
)
def test_examples_keep_their_model(loss, penalty):
    def solver(A, y, alpha, share=1.0, **keywords):
        own = ld.penalties.Slope(**keywords) if keywords else penalty
        return ld.solve(ld.regression(A, y, share * alpha, loss, own)).x

    wrong = partial(solver, share=0.0 if loss not in ld.losses.BY_NAME else 0.5)
    failure = audit(wrong, loss, penalty=penalty, family="gaussian", count=4).failures[0]
    with pytest.raises(AssertionError, match="wrong in silence"):
        run_pasted(failure, wrong, here=True)
    run_pasted(failure, solver, here=True)


def test_a_matrix_the_other_way_round_is_an_invalid_answer():
    result = audit(lambda A, y, alpha: (A.T @ y).T, penalty="multitask", family="wide", count=1)
    assert result.totals == {"invalid answer": 1}


def test_no_case_has_separable_classes_without_a_penalty():
    cases = Cases(Setup("logistic"), ("intercept", "weights", "sample_weight"), "one-row")
    drawn = [cases[index] for index in range(10)]
    assert not any("intercept" in case.keywords for case in drawn)
    assert all(case.keywords["weights"].all() for case in drawn if "weights" in case.keywords)
    assert any("weights" in case.keywords for case in drawn)


def test_a_loss_that_the_audit_has_never_heard_of():
    @dataclass(frozen=True)
    class Renamed(ld.losses.Huber):
        name: ClassVar = "renamed"

    def solver(A, y, alpha):
        return ld.solve(ld.regression(A, y, alpha, ld.losses.Huber(2))).x

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ld.losses.BY_NAME, "renamed", Renamed)
        assert audit(solver, Renamed(2), family="tall", count=2).verdict == "pass"


def test_float32_data_is_what_the_solver_gets_and_is_judged_on():
    def solver(A, y, alpha, share=1.0):
        assert (A.dtype, y.dtype) == (np.float32, np.float32)
        return right(A, y, share * alpha)

    assert audit(solver, dtype=np.float32, count=1).verdict == "pass"
    wrong = partial(solver, share=1.1)
    failure = audit(wrong, dtype="float32", sparse=True, family="tall", count=2).failures[0]
    with pytest.raises(AssertionError, match="wrong in silence"):
        run_pasted(failure, wrong, here=True)
    with in_this_process(solver):
        ld.testing.assert_solves(solver, np.eye(2, dtype=np.float32), [3, 4], 1)


def test_rounding_a_solution_to_float32_is_a_fault_only_in_float64():
    def solver(A, y, alpha):
        return right(A, y, alpha).astype(np.float32)

    options = {"family": "alpha-tiny", "count": 6}
    assert audit(solver, **options).verdict == "fail"
    assert audit(solver, dtype="float32", **options).verdict != "fail"


@ld.testing.cases("multinomial", penalty="group", keywords="intercept", family="tall", count=4)
def test_cases_for_a_test_suite(case):
    assert case.y.dtype.kind == "i"
    solution = ld.solve(case.model())
    assert sorted(np.concatenate(case.keywords["groups"])) == list(range(case.A.shape[1]))
    ld.testing.assert_optimal(case, (solution.x, solution.intercept))
    with pytest.raises(AssertionError, match="wrong in silence"):
        ld.testing.assert_optimal(case, solution.x + 1)
