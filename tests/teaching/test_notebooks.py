"""Each table of the course, against values found without the library."""

import ast
import functools
import itertools
import re
import warnings

import cvxpy as cp
import numpy as np
import pytest
from lessons import marks, move, panels, settings, tables
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso

import lassodual as ld
from lassodual import course
from lassodual.course.explorer import Explorer
from lassodual.course.questions import Question

opened = functools.cache(panels)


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


def unit_balls(shown, p, x):
    q = np.inf if p == 1 else 1 / (1 - 1 / p)
    assert shown["q"] == near(q)
    assert shown["⟨z, x⟩"] == near(np.linalg.norm(x, q)) == shown["‖x‖_q"]
    assert shown["⟨u, x⟩"] == near(np.linalg.norm(x, p)) == shown["‖x‖_p"]
    assert np.linalg.norm(shown["z"], p) == near(int(x.any())) == np.linalg.norm(shown["u"], q)


def matrices(shown, X):
    assert list(shown.values()) == near([int(X.any()), *[np.linalg.norm(X, "nuc")] * 2])


def conjugates(shown, f, s, x):
    value, conjugate = {
        "SquaredNorm": (x**2 / 2, s**2 / 2),
        "L1": (abs(x), 0 if abs(s) <= 1 else np.inf),
        "Huber": (x**2 / 2 if abs(x) < 1 else abs(x) - 0.5, s**2 / 2 if abs(s) <= 1 else np.inf),
        "Exp": (np.exp(x), s * np.log(s) - s if s > 0 else np.inf),
        "Box": (0 if -1 <= x <= 2 else np.inf, max(-s, 2 * s)),
    }[type(f).__name__]
    assert list(shown.values()) == near([value, conjugate, s * x, value + conjugate - s * x])


def dent(shown, b):
    assert list(shown.values()) == pytest.approx([0, -(max(b, 0) ** 2) / 4], abs=1e-3)


def support(shown, angle):
    c, s = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    assert list(shown.values()) == near([max(2 * c - s, 2 * s - c, -c - s)] * 2)


def closing(shown, A, y, alpha, sweeps):
    assert shown["D(p)"] - 1e-9 <= by_signs(A, y, alpha)[0] <= shown["P(x)"] + 1e-9
    assert shown["gap"] == near(shown["P(x)"] - shown["D(p)"])


def three_problems(shown, alpha):
    value = by_signs([[2, 1], [1, 3], [0, 1]], [5, 4, 1], alpha)[0]
    assert list(shown.values()) == near([value, value, 42 - 2 * value, 42 - 2 * value])


def projection(shown, A, y, alpha, **look):
    value, p = by_signs(A, y, alpha)
    assert shown["p*"] == near(p)
    assert shown["y − p*"] == near(y - p) == shown["Ax*"]
    assert shown["Aᵀp*"] == near(A.T @ p)
    assert p @ p / 2 + alpha * np.abs(shown["x*"]).sum() == near(value)


def stability(shown, A, y, other, alpha):
    p, moved = (by_signs(A, point, alpha)[1] for point in (y, other))
    assert shown["‖Δp*‖²"] == near(np.sum((moved - p) ** 2))
    assert shown["‖ΔAx*‖²"] == near(np.sum((other - moved - y + p) ** 2))
    assert shown["their sum"] <= shown["‖Δy‖²"] + 1e-9
    assert shown["‖Δy‖²"] == near(np.sum((other - y) ** 2))


@functools.cache
def diabetes(alpha):
    data = load_diabetes()
    A, y = data.data, data.target - data.target.mean()
    fit = Lasso(alpha / len(y), fit_intercept=False, tol=1e-12, max_iter=10**5).fit(A, y)
    return A, y, fit.coef_, np.array(data.feature_names)


def band(shown, alpha):
    A, y, x, _ = diabetes(alpha)
    assert shown["columns in use"] == np.count_nonzero(x)
    assert shown["‖Aᵀp*‖∞"] == near(np.abs(A.T @ (y - A @ x)).max())
    assert shown["⟨Aᵀp*, x*⟩"] == near(alpha * np.abs(x).sum()) == shown["α‖x*‖₁"]


def path(shown, alpha):
    assert list(shown.values()) == pytest.approx(diabetes(alpha)[2], abs=0.051)


def screening(shown, alpha, steps):
    *_, x, names = diabetes(alpha)
    assert shown["distance to p*"] <= shown["radius"] == near(np.sqrt(2 * shown["gap"]))
    assert not set(shown["proved zero"].split(", ")) & set(names[x != 0])


def square_root(shown, A, y, penalty):
    x = cp.Variable(2)
    value = cp.Problem(cp.Minimize(cp.norm(A @ x - y) + penalty * cp.norm1(x))).solve("CLARABEL")
    assert shown["primal value"] == near(value) == shown["⟨y, p*⟩"]
    assert shown["σ"] == near(np.linalg.norm(y - A @ shown["x*"]))
    if shown["σ"] > 1e-9:
        assert A @ shown["the Lasso's x* at α"] == near(A @ shown["x*"])


def timing(shown, columns, run):
    assert shown["primal value"] == near(shown["dual value"])


def trust(shown, A, k):
    optimum = by_signs(A, [5, 4, 1], 1.5)[0] * 100.0**-k
    assert shown["D(p)"] / optimum <= 1 + 1e-9
    assert shown["Clarabel says"] == "optimal"
    assert shown["verdict"] == ("fail" if shown["P(x)"] / optimum > 1 + 1e-6 else "pass")
    assert shown["verdict"] == "pass" or shown["P(better x)"] / optimum == near(1)


def audit(shown, family, run):
    assert shown["a failure from"] == family
    A, y, alpha, theirs, _ = map(np.array, list(shown.values())[1:])
    value = np.sum((A @ theirs - y) ** 2) / 2 + alpha * np.abs(theirs).sum()
    assert value > (1 + 1e-6) * by_signs(A, y, alpha)[0]


def wrong_dual(shown, objective, constraint, run):
    A, y, alpha, primal, yours = shown.values()
    assert primal == near(by_signs(A, y, alpha)[0])
    p = cp.Variable(len(y))
    problem = cp.Problem(cp.Maximize(objective(y, p)), [constraint(A, p, alpha)])
    assert yours == near(problem.solve("CLARABEL"))
    assert yours != near(primal)


# For each lesson, the check of each explorer's last table. `None` is for one without a table.
CHECKS = {
    1: [unit_balls, matrices],
    2: [conjugates, dent, support],
    3: [closing, three_problems, None],
    4: [projection, projection],
    5: [None, stability],
    6: [band, path, screening],
    7: [square_root, timing],
    8: [trust, audit],
    9: [wrong_dual],
}
ANSWERS = {
    1: (["16", "32/2"], ["8"]),
    2: (["4.5", "4,5", "9/2"], ["45", "72"]),
    3: (["6.375", "51/8", "6,375", "6.38"], ["6.35", "6.4", "518"]),
    4: (["(−, +)"], ["(−, 0)"]),
    6: (["s3"], ["s1"]),
    7: (["0.8", "4/5"], ["45", "4,5"]),
    8: (["0.5", "½"], ["1"]),
}


def explorers(number):
    return [panel for panel in panels(number) if isinstance(panel, Explorer)]


def cells(explorer):
    """The text of the tables, as the reader sees it."""
    pages = (out._repr_html_() for out in explorer.outputs if hasattr(out, "values"))
    return re.findall(r"<td[^>]*>([^<]*)", "".join(pages))


@pytest.mark.parametrize("number", CHECKS)
def test_the_numbers_are_right_at_every_setting(number):
    found = [panel for panel in opened(number) if isinstance(panel, Explorer)]
    for explorer, check in zip(found, CHECKS[number], strict=True):
        assert True not in marks(explorer)
        assert False not in marks(explorer)
        for name, control in explorer.controls.items():
            start = control.value
            for value in settings(control):
                with warnings.catch_warnings(action="error"):
                    move(explorer, **{name: value})
                for shown in tables(explorer)[-1:]:
                    check(shown, **{key: c.argument for key, c in explorer.controls.items()})
                # Lesson 8's numbers are that small. Elsewhere they would be rounding.
                assert number == 8 or not re.search(r"e−[1-9]\d", " ".join(cells(explorer)))
            explorer.controls[name].value = value if start is None else start


@pytest.mark.parametrize("number", ANSWERS)
def test_an_exercise_accepts_the_right_answer_and_rejects_a_wrong_one(number):
    (question,) = (panel for panel in opened(number) if isinstance(panel, Question))
    for answers, correct in zip(ANSWERS[number], (True, False), strict=True):
        for answer in answers:
            question.receive("answer", answer)
            assert question.correct is correct, answer


def test_a_better_x_never_gets_a_far_worse_bound_without_a_penalty():
    explorer, gaps = explorers(3)[0], []
    for sweeps in range(6, 11):
        move(explorer, alpha=0, sweeps=sweeps)
        gaps.append(tables(explorer)[0]["gap"])
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 1e-4


def test_the_stability_exercise_is_marked_on_the_picture_that_is_shown():
    explorer = explorers(5)[1]
    move(explorer, other=[2.7, 1.5])
    assert marks(explorer) == [True]
    assert "solutions 0.94 apart" in [text.get_text() for text in explorer.outputs[0].axes[1].texts]
    move(explorer, other=[3.5, 1])
    assert marks(explorer) == [None]


def test_the_lesson_on_trust_opens_before_the_surprise_and_its_audit_waits_and_repeats():
    units, audited = explorers(8)
    assert tables(units)[0]["verdict"] == "pass"
    assert not tables(audited)
    move(units, k=7)
    assert tables(units)[0]["verdict"] == "fail"
    runs = []
    for _ in range(2):
        move(audited, run=True)
        runs.append(cells(audited))
    assert runs[0] == runs[1]
    assert runs[0][0] == "correlated"
    move(audited, family="ties")
    assert not tables(audited)


def test_every_false_claim_is_asked_and_its_numbers_agree():
    quiz = opened(9)[0]
    assert sum(not claim.true for claim in quiz.claims) == len(ld.statements.FALSE)
    # The last is about time, so its numbers may come out either way.
    for claim in quiz.claims[:-1]:
        failed = any("fails" in list(map(str, table.values.values())) for table in claim.evidence())
        assert failed is not claim.true
        assert not re.search(r"\(\d\d(, \d\d)?\)", claim.why)


def test_the_right_dual_is_accepted():
    (explorer,) = explorers(9)
    move(explorer, objective="⟨y, p⟩ − ½‖p‖²", constraint="‖Aᵀp‖∞ ≤ α", run=True)
    assert marks(explorer) == [True]


@pytest.mark.parametrize("lesson", course.lessons(), ids=lambda lesson: lesson.file)
def test_a_notebook_uses_public_names_only(lesson):
    for node in ast.walk(ast.parse((course.source() / lesson.file).read_bytes())):
        assert not isinstance(node, ast.ImportFrom)
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if isinstance(node.value, ast.Name) and node.value.id == "ld":
                assert node.attr in ld.__all__
