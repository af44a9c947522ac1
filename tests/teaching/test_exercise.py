"""The student's derivation, with each step written by hand from the textbook."""

import functools

import pytest
from lessons import panels

import lassodual as ld
from lassodual.course.derivation import Exercise, Shown
from lassodual.course.marking import mark

A, Y = [[2, 1], [1, 3], [0, 1]], [5, 4, 1]
LAGRANGIAN = "1/2 ||z - y||^2 + alpha ||x||_1 + p'(z - Ax)"


@functools.cache
def exercises(number):
    return [panel for panel in panels(number) if isinstance(panel, Exercise)]


def test_a_wrong_step_gets_a_true_counterexample_and_a_hint_but_no_solution():
    exercise = ld.exercise(ld.lasso(A, Y, 1.5), value=[LAGRANGIAN])
    found = exercise.answer("y + p")
    numbers = found.counterexample
    assert found.correct is False
    assert numbers["yours"] == pytest.approx(numbers["y"] + numbers["p"])
    assert numbers["the right value"] == pytest.approx(numbers["y"] - numbers["p"])
    assert "Hint." in exercise.live()
    assert "attained at" not in exercise.live().replace("&#x000A0;", " ")
    assert exercise.answers == [LAGRANGIAN]


def test_earlier_lines_stay_and_a_solution_shows_on_request_once():
    exercise = ld.exercise(ld.lasso(A, Y, 1.5), value=[LAGRANGIAN])
    for _ in range(2):
        exercise.receive("reveal:1", "")
    assert exercise.answers == [LAGRANGIAN, Shown.ON_REQUEST]
    assert "alpha ||x||_1" in exercise.live()
    assert "Shown on request." in exercise.live()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("z = y - z", "must not depend on z"),
        ("<y, p> <= 1", "asks for a formula"),
        ("A'p", "a vector of 2 entries"),
        ("<script>alert(1)</script>", "cannot"),
    ],
)
def test_a_step_of_another_kind_is_neither_right_nor_wrong(text, cause):
    exercise = ld.exercise(ld.lasso(A, Y, 1.5), value=[LAGRANGIAN])
    found = exercise.answer(text)
    assert found.correct is None
    assert cause in found.message
    assert "<script" not in exercise.live()


@pytest.mark.parametrize("number", [3, 7])
def test_every_solution_can_be_typed_as_it_is_shown(number):
    for exercise in exercises(number):
        for question in exercise.questions:
            assert mark(question, question.answer.plain, exercise.names).correct, question.answer
