"""The student's derivation, with each step written by hand from the textbook."""

import functools

import pytest
from lessons import panels
from problem_corpus import PROBLEMS

import lassodual as ld
from lassodual.course.derivation import Exercise, Shown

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


# For each exercise of the course: a usual mistake, and then the step as a student might write it.
COUPLED = "1/2 (z-y)'(z-y) + <p, z> - <A'p, x>"
FIT, ZERO = ("y + p", "z = y - p"), ("A'p", "0")
SQUARE = ("||v||^2/2 - <v, y>", "||v + y||^2/2 - ||y||^2/2")
TIGHT = ("<A'p, x> = 0", "sum_j (A_j'p) x_j = alpha norm(x, 1)")
ENTROPY = "sum(|{0}| log(|{0}|) + (1 - |{0}|) log(1 - |{0}|))".format
BY_HAND = {
    (3, 0): [
        (COUPLED, f"L = {COUPLED} + alpha sum(|x|)"),
        FIT,
        ZERO,
        SQUARE,
        ("v <= alpha", "-alpha <= v <= alpha"),
        ("alpha", "0"),
        ("-||y - p||^2/2", "||y||^2/2 - ||y - p||^2/2"),
        ("||A'p||_1 <= alpha", "|A_j'p| <= alpha for all j"),
        ("y + p", "y - p"),
        TIGHT,
    ],
    (7, 0): [
        (f"{COUPLED} + lambda ||x||_1", "||z - y|| + lambda ||x||_1 + p'(z - Ax)"),
        ("y - p", "y"),
        ZERO,
        ("||v||_inf <= 1", "v'v <= 1"),
        ("0", "y'v"),
        ("||v||_2 <= lambda", "0 if ||v||_inf <= lambda else inf"),
        ("lambda", "0"),
        ("-<y, p>", "<y, p>"),
        ("||A'p||_inf <= lambda", "||p|| <= 1, max(|A'p|) <= lambda"),
        ("Ax = y - p", "||y - Ax|| p = y - Ax"),
        ("<A'p, x> = 0", "<p, Ax> = lambda ||x||_1"),
    ],
    (10, 0): [
        (COUPLED, f"{COUPLED} + gamma/2 ||x||^2"),
        FIT,
        ("gamma A'p", "(1/gamma) A'p"),
        SQUARE,
        ("v'v/2gamma", "v'v/(2 gamma)"),
        ("y'p - p'p/2", "y'p - p'(I + AA'/gamma)p/2"),
        ("p", "y - p"),
        ("A'p", "A'p/gamma"),
    ],
    (10, 1): [
        ("sum(log(1 + e^(d*z)))", "sum(log(1 + e^(d*z))) + alpha ||x||_1 + <p, z - Ax>"),
        ("log(-d*p/(1 + d*p))", "d * log(-d*p/(1 + d*p))"),
        ZERO,
        ("|v| <= 1", "d*v >= 0 and d*v <= 1"),
        ("sum_i |v_i| log(|v_i|)", ENTROPY("v")),
        ("||v||_1 <= alpha", "|v| <= alpha"),
        ("alpha", "0"),
        (ENTROPY("p"), "-" + ENTROPY("p")),
        ("|A'p| <= alpha", "|A'p| <= alpha, 0 <= -d*p <= 1"),
        ("d * sigmoid(d * Ax)", "-d * sigmoid(d * Ax)"),
        TIGHT,
    ],
    (10, 2): [
        (f"{COUPLED} + alpha ||x||", f"{COUPLED} + alpha sum_g norm(x_g)"),
        FIT,
        ZERO,
        SQUARE,
        ("||v||_inf <= alpha", "max_g ||v_g|| <= alpha"),
        ("alpha", "0"),
        ("y'p", "y'p - p'p/2"),
        ("||A'p|| <= alpha", "||A_g'p|| <= alpha"),
        ("y", "y - p"),
        (TIGHT[1], "p'Ax = alpha sum_g ||x_g||"),
    ],
    (10, 3): [
        ("c'x + nu'(Ax - b) + lambda'x", "(c + A'nu - lambda)'x - b'nu"),
        ("c + A'nu >= lambda", "lambda = c + A'nu"),
        ("b'nu", "-<b, nu>"),
        ("A'nu + c <= 0", "-A'nu <= c"),
        ("x = 0", "c'x + nu'Ax = 0"),
    ],
    (10, 4): [
        (
            "w'w/2 + C sum(xi)",
            "w'w/2 + sum_i (C xi_i + lambda_i (1 - xi_i - y_i (w'X_i + b)) - mu_i xi_i)",
        ),
        ("X'lambda", "sum_i lambda_i y_i X_i"),
        ("||X'(y*lambda)||^2/2", "-||X'(y*lambda)||^2/2"),
        ("lambda + mu <= C", "mu = C - lambda"),
        ("sum(lambda) = 0", "sum_i lambda_i y_i = 0"),
        ("-||X'(y*lambda)||^2/2", "sum(lambda) - (y*lambda)'XX'(y*lambda)/2"),
        ("lambda >= 0, y'lambda = 0", "0 <= lambda <= C, y'lambda = 0"),
        ("X'y", "X' diag(y) lambda"),
        ("lambda * xi = 0", "lambda * (1 - xi - y * (Xw + b)) = 0"),
        ("xi = 0", "(C - lambda)'xi = 0"),
    ],
}


@pytest.mark.parametrize(("number", "place"), BY_HAND)
def test_a_student_derives_each_dual_of_the_course(number, place):
    exercise = exercises(number)[place]
    for mistake, step in BY_HAND[number, place]:
        assert exercise.answer(mistake).correct is False, mistake
        assert exercise.answer(step).correct, step
    assert exercise.question is None
    assert f"You supplied {len(exercise.answers)} of {len(exercise.answers)}" in exercise.live()


@pytest.mark.parametrize("name", ["standard_sdp", "degenerate_lp", "optimal_transport"])
def test_the_solutions_for_a_lecturers_own_problem_can_be_typed_as_they_are_shown(name):
    exercise = ld.exercise(PROBLEMS[name]())
    for question in exercise.questions:
        assert exercise.answer(question.answer.plain).correct, question.answer.plain


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (Y, {"loss": ld.losses.Huber(0.7)}),
        ([0, 1, 2], {"loss": "multinomial"}),
        (Y, {"penalty": ld.penalties.Slope([3, 2])}),
    ],
)
def test_so_can_those_for_other_regressions(y, options):
    exercise = ld.exercise(ld.regression(A, y, 0.3, **options))
    for question in exercise.questions:
        assert exercise.answer(question.answer.plain).correct, question.answer.plain


def test_a_given_step_waits_for_the_answers_that_it_would_give_away():
    exercise = ld.exercise(PROBLEMS["standard_lp"]())
    while exercise.question.role != "way back":
        exercise.receive(f"reveal:{len(exercise.answers)}", "")
    assert "The dual function" in exercise.live()
    assert "KKT" not in exercise.live()
    exercise.receive(f"reveal:{len(exercise.answers)}", "")
    assert "KKT" in exercise.live()


def test_a_step_that_cannot_be_marked_is_shown_and_not_asked(monkeypatch):
    steps = ld.derive(ld.lasso(A, Y, 1.5)).steps
    first = next(question for step in steps for question in step.questions)
    monkeypatch.setitem(first.__dict__, "cases", ())
    assert Exercise(steps).answers == [Shown.UNMARKABLE]
