"""Controls, questions and the quiz, through the messages that the page sends."""

import subprocess
import sys

import numpy as np
import pytest

import lassodual as ld
from lassodual import course


def echo(**controls):
    return course.explore(lambda **values: ld.plot.table(values), **controls)


def used(explorer, name):
    return explorer.outputs[0].values[name]


def test_a_typed_entry_is_shown_as_it_is_used():
    explorer = echo(A=course.Entries("A", value=np.eye(2), limit=2))
    explorer.receive("A:typed:1", "5/4")
    assert used(explorer, "A").tolist() == [[1, 1.25], [0, 1]]
    assert 'value="1.25"' in explorer.live()


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("A:typed:0", "7", "entries from −2 to 2"),
        ("A:typed:0", "<b>", "cannot"),
        ("k:typed", "11", "from 0 to 10"),
        ("k:typed", "1.5", "a whole number"),
    ],
)
def test_a_refused_number_changes_nothing_and_says_so(field, text, cause):
    explorer = echo(A=course.Entries("A", [1, 1], limit=2), k=course.Slider("k", range(11), 3))
    explorer.receive(field, text)
    assert (used(explorer, "A").tolist(), used(explorer, "k")) == ([1, 1], 3)
    assert f"“{text}” was not used" in explorer.refusal
    assert cause in explorer.refusal
    assert "“<b>" not in explorer.live()


def test_a_value_between_a_sliders_steps_is_kept():
    assert used(echo(alpha=course.Slider("α", [0.7, 100, 150], value=120)), "alpha") == 120
    with pytest.raises(ld.InputError, match=r"from 0\.7 to 150"):
        course.Slider("α", [0.7, 100, 150], value=200)


def test_infinity_is_the_end_of_its_slider():
    explorer = echo(p=course.Slider("p", [1, 2, np.inf], value=1))
    explorer.receive("p:slid", "2")
    assert used(explorer, "p") == np.inf
    assert 'value="∞"' in explorer.live()


def test_a_drag_keeps_to_the_steps_and_the_limit_and_a_view_goes_round():
    explorer = echo(y=course.Entries("y", [0, 0], limit=3), view=course.View("View", (0, 0)))
    explorer.receive("y:dragged", "0.2999,-8")
    explorer.receive("view:dragged", "200.2,10")
    assert used(explorer, "y").tolist() == [0.3, -3]
    assert used(explorer, "view").tolist() == [-160, 10]


def test_a_new_answer_takes_the_place_of_the_old_mark():
    question = course.ask("?", 4.5, why="", hint="", value="4,5")
    assert "Right." in question.live()
    question.receive("answer", '"><i>')
    assert "Right." not in question.live()
    assert "<i>" not in question.live()


def test_the_quiz_scores_first_answers_and_takes_them_from_the_code_too():
    claims = [course.Claim("$1 < 2$", True, "Yes."), course.Claim("$2 < 1$", False, "No.")]
    quiz = course.quiz(claims, value=True)
    assert "Score: 1 right of 1 answered." in quiz.live()
    for name, text in [("next", "1"), ("answer", "True"), ("answer", "False")]:
        quiz.receive(name, text)
    assert "Score: 1 right of 2 answered." in quiz.live()
    assert "<math" in quiz.live()


def test_jupyter_gets_a_widget_that_answers():
    question = course.ask("?", 2, why="", hint="")
    bundle, _ = question._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    question.widget._handle_custom_msg({"name": "answer", "text": "2"}, [])
    assert "Right." in question.widget.page[1]


def test_a_fault_in_a_lesson_is_shown_and_the_last_setting_stays():
    explorer = course.explore(lambda k: f"{1 / k}", k=course.Slider("k", range(3), value=2))
    explorer.widget._handle_custom_msg({"name": "k:typed", "text": "0"}, [])
    assert "ZeroDivisionError" in explorer.widget.page[1]
    assert explorer.controls["k"].value == 2


def test_outside_marimo_a_widget_is_left_to_jupyter():
    code = "import lassodual as ld; panel = ld.course.explore(lambda: ld.plot.table({'a': 1})); "
    code += "print(type(panel.widget.comm).__module__)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("comm")
