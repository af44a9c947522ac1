import json
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from broken_solvers import BROKEN, drops_a_column_on_a_tie, in_this_process, right, run_pasted
from scipy import sparse

import lassodual as ld
from lassodual.verbs.audit import examples, peers, runner, tally, worker
from lassodual.verbs.audit.case import Setup
from lassodual.verbs.audit.cases import RANDOM, SMALL, Cases


def objective(failure, x):
    """The textbook objective in rationals."""
    exact = np.vectorize(Fraction, otypes=[object])
    x = exact(np.array(x, dtype=object))
    r = exact(failure.A) @ x - exact(failure.y)
    return r @ r / 2 + Fraction(failure.alpha) * np.abs(x).sum()


@pytest.fixture(autouse=True)
def _few_calls(monkeypatch):
    monkeypatch.setattr(examples, "CALLS", 210)


def test_our_own_solver_passes():
    result = ld.audit(peers.own, count=8)
    assert (result.verdict, result.failures) == ("pass", ())
    assert list(result.table) == [*ld.instances.FAMILIES, "hidden-column", "small-cases"]
    assert result.table["hilbert"] == {"right": 8}


@pytest.mark.parametrize(
    ("solver", "loss", "keywords"),
    [
        (peers.own, "squared", ["weights", "positive", "intercept", "sample_weight", "l2"]),
        (partial(peers.own, loss="sqrt"), "sqrt", ["weights", "positive", "intercept"]),
    ],
)
def test_our_own_solver_passes_with_keywords_on_sparse_input(solver, loss, keywords):
    def insisting(A, y, alpha, **given):
        assert sparse.issparse(A)
        return solver(A, y, alpha, **given)

    with in_this_process(insisting):
        assert ld.audit(insisting, loss, keywords=keywords, sparse=True, count=6).verdict == "pass"


def test_other_right_answers_pass():
    """Another way to the convention, and the least-norm solution where there are many."""

    def solver(A, y, alpha):
        assert (A.dtype, y.dtype, type(alpha)) == (np.float64, np.float64, float)
        root = len(y) ** 0.5
        return right(A / root, y / root, alpha) if alpha else list(np.linalg.lstsq(A, y)[0])

    with in_this_process(solver):
        assert ld.audit(solver, convention="sklearn", count=6).verdict == "pass"


def test_an_error_of_the_size_of_rounding_is_not_failed():
    def solver(A, y, alpha):
        return peers.own(A, y, alpha, "sqrt")[0] * (1 + 2.0**-45)

    with in_this_process(solver):
        assert ld.audit(solver, "sqrt", family="alpha-tiny").verdict == "inconclusive"


@pytest.mark.parametrize("solver", BROKEN, ids=lambda solver: solver.__name__)
def test_a_broken_solver_is_caught_with_a_small_true_counterexample(solver, monkeypatch):
    monkeypatch.setattr(tally, "EXAMINED", 0)
    # The default audit starts with these same cases, and has more.
    count = 4 if solver.__name__.startswith(("trusts", "stops_just")) else 2
    with in_this_process(solver):
        result = ld.audit(solver, count=count)
    failure = result.failures[0]
    assert (result.verdict, failure.outcome) == ("fail", "wrong in silence")
    assert max(failure.A.shape) <= 6
    assert np.array_equal(solver(failure.A, failure.y, failure.alpha), failure.x)
    assert objective(failure, failure.solution) == failure.value
    assert objective(failure, failure.x.tolist()) > failure.value * (1 + Fraction(1, 10**6))
    sizes = [each.A.size for each in result.failures]
    assert sizes == sorted(sizes)
    with pytest.raises(AssertionError, match="wrong in silence"):
        run_pasted(failure, solver, here=True)
    run_pasted(failure, right, here=True)


def test_lassolars_is_wrong_on_ties_without_the_help_of_the_small_cases():
    pytest.importorskip("sklearn")
    with in_this_process():
        result = ld.audit(peers.lars, convention="sklearn", family="ties")
    failure = next(each for each in result.failures if each.outcome == "wrong in silence")
    assert max(failure.A.shape) <= 3
    assert np.isin(np.append(failure.A, failure.y), range(-9, 10)).all()
    first, second = np.sort(np.abs(failure.A.T @ failure.y))[-2:]
    assert first == second


@pytest.mark.parametrize(
    ("solver", "convention", "words"),
    [
        (lambda A, y, a: right(A, y, a * len(y)), "textbook", 'by n.*convention "sklearn"'),
        (right, "sklearn", 'divided by n.*convention "textbook"'),
        (lambda A, y, a: right(A, y, a / 2), "textbook", "halved"),
        (lambda A, y, a: right(A, y, a, intercept=True), "textbook", "intercept is fitted"),
        (
            lambda A, y, a: ld.solve(ld.conventions.model("glmnet", A, y, a)).x,
            "sklearn",
            'standardised.*convention "glmnet"',
        ),
    ],
)
def test_one_cause_is_said_once(solver, convention, words):
    with in_this_process(solver):
        result = ld.audit(solver, convention=convention, count=1)
    assert result.diagnosis.count(result.cause) == len(result.failures) == 1
    assert re.search(words, result.cause)


def test_the_other_loss_is_named_and_its_irrational_solution_is_stored():
    with in_this_process(right):
        result = ld.audit(right, "sqrt", family="tall", count=8)
    assert "another loss" in result.cause
    failure = replace(result.failures[0], value=Decimal("1.25"))
    assert json.loads(failure.to_json())["value"] == "1.25"


def test_a_keyword_that_is_ignored_stays_in_the_example():
    def solver(A, y, alpha, positive=False, weights=None):
        return right(A, y, alpha, positive=positive)

    with in_this_process(solver):
        result = ld.audit(solver, keywords=["positive", "weights"], family="gaussian")
    assert list(result.failures[0].keywords) == ["weights"]
    with pytest.raises(AssertionError):
        run_pasted(result.failures[0], lambda A, y, alpha, weights: right(A, y, alpha), here=True)
    run_pasted(result.failures[0], right, here=True)


def test_the_report_prints_renders_and_is_the_same_for_two_jobs_and_when_resumed(tmp_path):
    path = tmp_path / "audit.jsonl"
    options = {"family": "ties", "count": 12}
    with in_this_process():
        result = ld.audit(drops_a_column_on_a_tie, **options)
        ld.audit(drops_a_column_on_a_tie, family="ties", count=5, output=path)
    assert "from broken_solvers import drops_a_column_on_a_tie as solver" in repr(result)
    assert "<td>ties</td>" in result._repr_html_()
    assert json.loads(result.to_json())["failures"][0]["A"] == result.failures[0].A.tolist()
    resumed = ld.audit(drops_a_column_on_a_tie, jobs=2, output=path, **options)
    assert resumed.to_json() == result.to_json()
    with pytest.raises(TypeError):
        bool(result)


def test_the_file_of_another_solver_of_the_same_name_is_refused(tmp_path):
    def scaled(factor):
        return lambda A, y, alpha: right(A, y, factor * alpha)

    options = {"family": "tall", "count": 1, "output": tmp_path / "audit.jsonl"}
    with in_this_process():
        assert ld.audit(scaled(1), **options).verdict == "pass"
    with pytest.raises(ld.InputError, match="other settings: code"):
        ld.audit(scaled(2), **options)


def test_cases_cover_each_family_keyword_and_size_and_follow_the_seed():
    cases = Cases(Setup(), keywords=("positive", "weights"))
    drawn = [cases[index] for index in range(cases.total(8))]
    assert len({(case.family, case.name) for case in drawn}) == len(drawn)
    assert {case.family for case in drawn} == {*RANDOM, SMALL}
    wide = [case for case in drawn if case.family == "wide"]
    assert all(case.A.shape[0] < case.A.shape[1] for case in wide)
    assert len({(tuple(case.keywords), case.A.size > 36) for case in wide}) == 8
    assert Cases(Setup())[0].alpha == Cases(Setup())[0].alpha != Cases(Setup(), seed=1)[0].alpha


@pytest.mark.parametrize(
    ("solver", "options", "message"),
    [
        ("sklearn", {}, "must be a function"),
        (lambda A, y: y, {}, r"solver\(A, y, alpha\)"),
        (lambda A, y, alpha: y, {"keywords": "positive"}, "positive"),
        (right, {"loss": "hinge?"}, "loss must be"),
        (right, {"penalty": "l0"}, "no penalty"),
        (right, {"dtype": "float16"}, "dtype must be"),
        (lambda A, y, alpha: y, {"penalty": "group"}, "groups=…"),
        (right, {"penalty": "slope", "keywords": "weights"}, "no keyword 'weights'"),
        (right, {"penalty": "group", "convention": "glmnet"}, "glmnet has no group"),
        (right, {"loss": "logistic", "family": "small-cases"}, "no problem of this model"),
        (right, {"convention": "matlab"}, "no convention"),
        (right, {"keywords": ["l2"], "convention": "sklearn"}, "no keyword 'l2'"),
        (right, {"family": "tie"}, "no family"),
        (right, {"count": 0}, "count must be"),
        (right, {"seed": -1}, "seed must be"),
        (right, {"timeout": 0}, "more than zero"),
        (["no-such-program"], {}, "Cannot run"),
    ],
)
def test_bad_input(solver, options, message):
    with pytest.raises(ld.InputError, match=message):
        ld.audit(solver, **options)


def test_a_short_audit_meets_the_keywords():
    def forgetful(A, y, alpha, l1_ratio=1):
        return right(A, y, alpha)

    with in_this_process(forgetful):
        assert ld.audit(forgetful, keywords="l1_ratio", count=1).verdict == "fail"


def test_a_convention_is_named_only_if_the_answers_pass_in_it():
    def solver(A, y, alpha, weights=None):
        return right(A, y, alpha * len(y), weights=weights)

    with in_this_process(solver):
        result = ld.audit(solver, keywords="weights", family="tall", count=8)
    # scikit-learn's α is the same, but it takes no weights.
    assert 'convention "celer"' in result.cause


def test_stopping_early_is_a_guess_and_no_cause():
    def solver(A, y, alpha):
        x = right(A, y, alpha)
        return x * (1 + 0.02 * np.cos(np.arange(len(x)) ** 2))

    with in_this_process(solver):
        result = ld.audit(solver, family="wide", count=12)
    assert "a guess" in result.cause
    assert "explains" not in result.cause


def test_only_a_slow_solvers_shrinking_depends_on_its_time(monkeypatch):
    def shrunk(seconds):
        calls = []

        def ask(self, request):
            calls.append(request)
            return worker.respond(lambda A, y, alpha: right(A, y, 1.1 * alpha), request), seconds

        monkeypatch.setattr(runner.Runner, "ask", ask)
        return ld.audit(right, family="tall", count=2).failures[0].test, len(calls)

    monkeypatch.setattr(examples, "SECONDS", 0.1)
    assert shrunk(0.0) == shrunk(0.019)
    assert shrunk(1.0)[1] <= 4 < shrunk(0.0)[1]
