"""Each table of the course, against values found without the library."""

import ast
import itertools
import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from reader import Reader, render, settings
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso, lars_path

import lassodual as ld
from lassodual import course

NUMBERS = range(1, 10)


def near(value):
    return pytest.approx(value, rel=1e-6, abs=1e-7)


def by_signs(A, y, alpha):
    """The Lasso's value and residual, from the best of all sign patterns."""
    A, y = np.array(A, dtype=float), np.array(y, dtype=float)
    found = []
    for signs in map(np.array, itertools.product((-1, 0, 1), repeat=A.shape[1])):
        used = A * np.abs(signs)
        x = np.linalg.pinv(used.T @ used) @ (used.T @ y - alpha * signs)
        found.append((np.sum((A @ x - y) ** 2) / 2 + alpha * np.abs(x).sum(), list(y - A @ x)))
    value, residual = min(found)
    return value, np.array(residual)


def dual_norms(shown, control):
    first, second, third = shown
    x, p = np.array(control["point"]), np.inf if control["infinite"] else control["order"]
    q = np.inf if p == 1 else 1 / (1 - 1 / p)
    assert first["q"] == near(q)
    assert first["⟨z, x⟩"] == near(np.linalg.norm(x, q)) == first["‖x‖ in ℓq"]
    assert second["⟨u, x⟩"] == near(np.linalg.norm(x, p)) == second["‖x‖ in ℓp"]
    assert np.linalg.norm(first["z"], p) == near(int(x.any())) == np.linalg.norm(second["u"], q)
    assert third["⟨Z, X⟩"] == near(np.linalg.norm(control["matrix"], "nuc"))
    assert third["trace norm of X"] == near(third["⟨Z, X⟩"])
    assert third["operator norm of Z"] == near(int(np.any(control["matrix"])))


def conjugates(shown, control):
    first, second, third = shown
    s, x, b = control["slope"], control["place"], control["dent"]
    value, conjugate = {
        "SquaredNorm": (x**2 / 2, s**2 / 2),
        "L1": (abs(x), 0 if abs(s) <= 1 else np.inf),
        "Huber": (x**2 / 2 if abs(x) < 1 else abs(x) - 0.5, s**2 / 2 if abs(s) <= 1 else np.inf),
        "Exp": (np.exp(x), s * np.log(s) - s if s > 0 else np.inf),
        "Box": (0 if -1 <= x <= 2 else np.inf, max(-s, 2 * s)),
    }[type(control["function"]).__name__]
    assert list(first.values()) == near([value, conjugate, s * x, value + conjugate - s * x])
    assert list(second.values()) == pytest.approx([0, -(max(b, 0) ** 2) / 4], abs=1e-3)
    c, s = np.cos(np.radians(control["angle"])), np.sin(np.radians(control["angle"]))
    assert list(third.values()) == near([max(2 * c - s, 2 * s - c, -c - s)] * 2)


def derivation(shown, control):
    values, bounds = shown
    y = np.array(control["target"])
    value = by_signs(control["matrix"], y, control["penalty"])[0]
    assert list(values.values()) == near([value, value, y @ y - 2 * value, y @ y - 2 * value])
    assert bounds["D(p)"] - 1e-9 <= value <= bounds["P(x)"] + 1e-9
    assert bounds["gap"] == near(bounds["P(x)"] - bounds["D(p)"])


def projection(shown, control):
    for table, suffix in zip(shown, ("", "3"), strict=True):
        A, y, alpha = (np.array(control[name + suffix]) for name in ("matrix", "target", "penalty"))
        value, p = by_signs(A, y, alpha)
        assert table["p*"] == near(p)
        assert table["y − p*"] == near(y - p) == table["Ax*"]
        assert table["Aᵀp*"] == near(A.T @ p)
        assert p @ p / 2 + alpha * np.abs(table["x*"]).sum() == near(value)


def stability(shown, control):
    (table,) = shown
    y, other = np.array(control["first"]), np.array(control["second"])
    p, moved = (by_signs(control["matrix"], point, control["penalty"])[1] for point in (y, other))
    assert table["‖Δp*‖²"] == near(np.sum((moved - p) ** 2))
    assert table["‖ΔAx*‖²"] == near(np.sum((other - moved - y + p) ** 2))
    assert table["their sum"] <= table["‖Δy‖²"] + 1e-9
    assert table["‖Δy‖²"] == near(np.sum((other - y) ** 2))


def path(shown, control):
    first, second = shown
    data, alpha = load_diabetes(), control["penalty"]
    y = data.target - data.target.mean()
    x = (
        Lasso(alpha / len(y), fit_intercept=False, tol=1e-12, max_iter=10**5)
        .fit(data.data, y)
        .coef_
    )
    assert first["columns in use"] == np.count_nonzero(x)
    assert first["‖Aᵀp*‖∞"] == near(np.abs(data.data.T @ (y - data.data @ x)).max())
    assert first["⟨Aᵀp*, x*⟩"] == near(alpha * np.abs(x).sum()) == first["α‖x*‖₁"]
    assert second["distance to p*"] <= second["radius"] == near(np.sqrt(2 * second["gap"]))
    assert not set(second["proved zero"].split(", ")) & set(np.array(data.feature_names)[x != 0])


def square_root(shown, control):
    first, second, third = shown
    A, y, penalty = (np.array(control[name]) for name in ("matrix", "target", "penalty"))
    x = cp.Variable(2)
    value = cp.Problem(cp.Minimize(cp.norm(A @ x - y) + penalty * cp.norm1(x))).solve("CLARABEL")
    assert first["primal value"] == near(value) == first["⟨y, p*⟩"]
    sigma = first["σ = ‖y − Ax*‖₂"]
    if penalty and y.any():
        assert (sigma == 0) == (penalty < first["λ₀"])
    if sigma:
        assert second["α"] == near(penalty * sigma)
        assert A @ second["x* at that α"] == near(y - by_signs(A, y, penalty * sigma)[1])
    assert third["primal value"] == near(third["dual value"])


def trust(shown, control):
    first, counts, smallest = shown
    optimum = by_signs(control["matrix"], [5, 4, 1], 1.5)[0] * 100.0 ** -control["exponent"]
    bounds = first["proved lower bound"], first["proved upper bound"]
    assert np.array(bounds) / optimum == near(1)
    assert first["Clarabel says"] == "optimal"
    assert first["verdict"] == ("fail" if first["its value"] / optimum > 1 + 1e-6 else "pass")
    assert (counts["verdict"] == "fail") == ("x*" in smallest)
    if "x*" in smallest:
        A, y, alpha, theirs, _ = map(np.array, smallest.values())
        value = np.sum((A @ theirs - y) ** 2) / 2 + alpha * np.abs(theirs).sum()
        assert value > (1 + 1e-6) * by_signs(A, y, alpha)[0]


def mistakes(shown, control):
    (table,) = shown
    A, y, alpha, primal, yours = table.values()
    assert primal == near(by_signs(A, y, alpha)[0])
    p = cp.Variable(len(y))
    objective, constraint = control["objective"](y, p), control["constraint"](A, p, alpha)
    assert yours == near(cp.Problem(cp.Maximize(objective), [constraint]).solve("CLARABEL"))
    assert yours != near(primal)


CHECKS = {1: dual_norms, 2: conjugates, 3: derivation, 4: projection, 5: stability, 6: path}
CHECKS |= {7: square_root, 8: trust, 9: mistakes}
ANSWERS = {
    1: (16, 8),
    2: (4.5, 72),
    3: (6.375, 12.5),
    4: ("(−, +)", "(−, 0)"),
    5: ([3, 2], [4, 1]),
    6: ("s3", "s1"),
    7: (0.8, 4),
    8: (0.5, 1),
}


@pytest.mark.parametrize("number", NUMBERS)
def test_the_numbers_are_right_at_every_setting(number):
    reader = Reader(number)

    def check():
        CHECKS[number](reader.tables, {name: c.value for name, c in reader.controls.items()})

    check()
    assert "<img" in render(reader.outputs.values()) or number == 9
    assert reader.marks[0] is None
    for name, control in reader.controls.items():
        start = control.value
        for value in [*settings(control), start]:
            with warnings.catch_warnings(action="error"):
                assert reader.move(**{name: value})
            check()


@pytest.mark.parametrize("number", ANSWERS)
def test_an_exercise_accepts_the_right_answer_and_rejects_a_wrong_one(number):
    reader = Reader(number)
    for answer, correct in zip(ANSWERS[number], (True, False), strict=True):
        reader.move(answer=answer)
        assert reader.marks == [correct]


@pytest.mark.parametrize("route", ["lagrangian", "subgradients", "conjugates", "kkt", "minimax"])
def test_every_step_of_a_route_is_shown_and_checked(route):
    reader = Reader(3)
    reader.move(route=route)
    steps = reader.names["derivation"].steps
    assert reader.controls["place"].stop == len(steps)
    for place, step in enumerate(steps, 1):
        page = render(reader.move(place=place))
        assert step.title in page
        assert "Checked: " in page
        assert "<em>" not in page


def test_every_false_claim_is_asked_and_marked():
    reader, false = Reader(9), set()
    for place in range(1, reader.controls["place"].stop + 1):
        reader.move(place=place)
        assert (reader.marks[0], reader.names["outcome"]) == (None, None)
        page = render(reader.move(guess=False))
        key = reader.names["claim"].key
        assert reader.marks[0] is isinstance(key, str)
        # That claim is about time, so its numbers may come out either way.
        assert ("fails" in page) is reader.marks[0] or key == "faster"
        false |= {key} if reader.marks[0] else set()
    assert false == set(ld.statements.FALSE)


def test_the_right_dual_is_accepted():
    reader = Reader(9)
    assert reader.marks[1] is False
    reader.move(
        objective=reader.controls["objective"].options["⟨y, p⟩ − ½‖p‖²"],
        constraint=reader.controls["constraint"].options["‖Aᵀp‖∞ ≤ α"],
    )
    assert reader.marks[1] is True


def test_the_path_has_the_knots_of_lars_even_with_a_repeated_column():
    reader, data = Reader(6), load_diabetes()
    knots = lars_path(data.data, data.target - data.target.mean(), method="lasso")[0][:-1] * 442
    assert reader.names["path"].knots == near(knots)
    A = reader.names["A"]
    reader.move(A=pd.concat([A, A["bmi"].rename("again")], axis=1))
    assert reader.names["path"].knots == near(knots)
    assert reader.tables[0]["‖Aᵀp*‖∞"] == near(200)


def test_the_audit_waits_for_its_button():
    assert Reader(8).controls["family"].value is None


def test_the_solver_is_wrong_as_the_lesson_opens():
    first, counts, _ = Reader(8).tables
    assert (first["Clarabel says"], first["verdict"], counts["verdict"]) == (
        "optimal",
        "fail",
        "fail",
    )


@pytest.mark.parametrize("lesson", course.lessons(), ids=lambda lesson: lesson.file)
def test_a_notebook_uses_public_names_only(lesson):
    for node in ast.walk(ast.parse((course.source() / lesson.file).read_bytes())):
        assert not isinstance(node, ast.ImportFrom)
        if isinstance(node, ast.Attribute):
            assert node.attr == "__name__" or not node.attr.startswith("_")
            if isinstance(node.value, ast.Name) and node.value.id == "ld":
                assert node.attr in ld.__all__
