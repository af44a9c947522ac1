"""The cases of a question agree with the answer by hand, and tell it from near misses."""

import numpy as np
import pytest
from numpy.linalg import norm
from problem_corpus import PROBLEMS, TEXTBOOK

import lassodual as ld

rng = np.random.default_rng(0)
A, y = rng.normal(size=(4, 3)), rng.normal(size=4)
SOURCES = {"lasso": lambda: ld.lasso(A, y, 0.3), "sqrt": lambda: ld.sqrt_lasso(A, y, 0.3)}
SLACK = 1e-6


def questions(name):
    found = ld.derive((SOURCES.get(name) or PROBLEMS[name])())
    return [question for step in found.steps for question in step.questions]


def is_right(question, answer):
    cases = question.cases
    return all(np.allclose(answer(**case.values), case.expected, 1e-6) for case in cases)


@pytest.mark.parametrize(
    ("name", "role", "place", "right", "wrong"),
    [
        ("lasso", "minimiser", 0, lambda y, p, **_: y - p, lambda y, p, **_: y + p),
        (
            "lasso",
            "constraint",
            -1,
            lambda A, p, α, **_: norm(A.T @ p, np.inf) <= α,
            lambda A, p, α, **_: (A.T @ p).max() <= α,
        ),
        ("sqrt", "minimiser", 0, lambda y, **_: y, lambda y, **_: 0 * y),
        ("sqrt", "constraint", 0, lambda v, **_: norm(v) <= 1, lambda v, **_: norm(v, 1) <= 1),
        (
            "standard_lp",
            "lagrangian",
            0,
            lambda A, b, c, x, ν, λ: c @ x + ν @ (A @ x - b) - λ @ x,
            lambda A, b, c, x, ν, λ: c @ x + ν @ (A @ x - b) + λ @ x,
        ),
        (
            "standard_lp",
            "way back",
            0,
            lambda b, c, x, ν, **_: abs(c @ x + b @ ν) <= SLACK,
            lambda A, b, x, **_: norm(A @ x - b) <= SLACK,
        ),
        (
            "svm",
            "constraint",
            -1,
            lambda y, λ, C, **_: abs(y @ λ) <= SLACK and λ.min() >= -SLACK and λ.max() <= C + SLACK,
            lambda y, λ, C, **_: y @ λ <= SLACK and λ.min() >= -SLACK and λ.max() <= C + SLACK,
        ),
        ("ridge", "way back", 0, lambda A, p, γ, **_: A.T @ p / γ, lambda A, p, **_: A.T @ p),
    ],
)
def test_the_cases_tell_right_from_nearly_right(name, role, place, right, wrong):
    question = [each for each in questions(name) if each.role == role][place]
    assert (is_right(question, right), is_right(question, wrong)) == (True, False)


@pytest.mark.parametrize("name", [*SOURCES, *TEXTBOOK[:7]])
def test_every_question_has_cases_on_both_sides(name):
    asked = questions(name)
    assert {"lagrangian", "dual", "way back"} <= {question.role for question in asked}
    assert len({question.prompt for question in asked}) == len(asked)
    for question in asked:
        assert question.cases, question.prompt.plain
        if question.is_condition:
            assert {case.expected for case in question.cases} == {True, False}, (
                question.prompt.plain
            )
