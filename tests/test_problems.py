"""The worked examples, through each verb."""

import numpy as np
import pytest

import lassodual as ld

PROBLEMS = ld.files.problems()
each_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.name)


def assert_encloses(result, problem):
    if problem.value is None:
        assert result.lower == pytest.approx(float(problem.value_rounded), rel=1e-8)
    else:
        assert result.lower <= problem.value <= result.upper


def test_all_are_found():
    assert len({problem.name for problem in PROBLEMS}) == len(PROBLEMS) >= 24


@each_problem
def test_solve(problem):
    solution = ld.solve(problem.model)
    assert_encloses(solution, problem)
    if problem.unique and problem.x:
        assert solution.x == pytest.approx(np.array(problem.x, float), rel=1e-9, abs=0)
        assert solution.intercept == pytest.approx(float(problem.b or 0))
    if problem.p:
        assert solution.p == pytest.approx(np.array(problem.p, float))


@each_problem
def test_verify(problem):
    report = ld.verify(problem.model)
    assert report.verdict == "verified"
    assert_encloses(report, problem)


@each_problem
def test_check(problem):
    model = problem.model
    for x in (problem.x, np.array(problem.x, float)) if problem.x else (ld.solve(model).x,):
        right = ld.check(model, x, intercept=problem.b, p=problem.p)
        assert (right.verdict, right.diagnosis, right.better) == ("pass", "", None)
    if problem.wrong_x:
        wrong = ld.check(model, problem.wrong_x)
        assert wrong.verdict == "fail"
        better = model.value(wrong.better, wrong.better_intercept or 0.0)
        assert better < model.value(problem.wrong_x, wrong.intercept or 0.0)
