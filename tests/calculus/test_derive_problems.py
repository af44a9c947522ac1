"""A CVXPY problem's derivation ends on the textbook's dual, and every line of it is checked."""

import re
import shutil
import subprocess
from functools import cache

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.transforms.partial_optimize import partial_optimize
from dualizing.test_every_problem import ATOMS, random_problem
from problem_corpus import (
    PROBLEMS,
    TEXTBOOK,
    WITHOUT_OPTIMUM,
    definite,
    knob,
    least,
    most,
    regression,
    var,
)

import lassodual as ld
from lassodual.verbs.derive.problem import dual_formulas, elimination, entrywise, joint

DUALS = {
    "standard_lp": ("maximise −bᵀν subject to c + Aᵀν ≥ 0", "(c + Aᵀν)∘x = 0"),
    "production_lp": ("minimise bᵀλ subject to Aᵀλ ≥ c λ ≥ 0", "λ∘(b − Ax) = 0"),
    "inequality_qp": (
        "maximise −bᵀλ − ½(c + Aᵀλ)ᵀQ⁻¹(c + Aᵀλ) subject to λ ≥ 0",
        "x = −Q⁻¹(c + Aᵀλ)",
    ),
    "ridge": ("maximise yᵀp − ‖Aᵀp‖²/(2γ) − ½‖p‖²", "x = Aᵀp/γ"),
    "svm": ("maximise 1ᵀλ − ½‖Xᵀ(y∘λ)‖² subject to 0 ≤ λ ≤ C yᵀλ = 0", "w = Xᵀ(y∘λ)"),
    "maximum_entropy": (
        "maximise −bᵀλ − ν − Σᵢ exp(−(Aᵀλ)ᵢ − ν − 1) subject to λ ≥ 0",
        "x = exp(−Aᵀλ − ν − 1)",
    ),
    "total_variation": ("maximise yᵀDᵀu − ½‖Dᵀu‖² subject to ‖u‖∞ ≤ λ", "x = y − Dᵀu"),
    "dantzig_selector": ("maximise yᵀAu − δ‖u‖₁ subject to ‖AᵀAu‖∞ ≤ 1", "xᵀAᵀAu = ‖x‖₁"),
    "standard_sdp": (
        "maximise −Σᵢ₌₁³ bᵢνᵢ subject to C + Σᵢ₌₁³ νᵢAᵢ ⪰ 0",
        "X(C + Σᵢ₌₁³ νᵢAᵢ) = 0",
    ),
    "graphical_lasso": (
        "maximise log det(S + U) + 4 subject to S + U ⪰ 0 ‖U‖∞ ≤ λ",
        "X = (S + U)⁻¹",
    ),
}
UNTIDY = re.compile(r"[−+] [−+]|−−|[−+] 0(?![.\d])|\(\(\w\)\)|I₁|var\d|param\d")


@cache
def derived(name):
    return ld.derive(PROBLEMS[name]())


def said(found, title):
    (step,) = (step for step in found.steps if step.title == title)
    return " ".join(step.formula.split())


def failed(found):
    return [step.title for step in found.steps if not step.check.passed]


@pytest.mark.parametrize("name", TEXTBOOK)
def test_it_ends_on_the_textbooks_dual(name):
    dual, back = DUALS[name]
    assert said(derived(name), "The dual (D)") == dual
    assert back in said(derived(name), "The way back")
    assert " ".join(dual_formulas(PROBLEMS[name]()).plain.split()).startswith(f"{dual} where")


@pytest.mark.parametrize("name", [name for name in PROBLEMS if name not in WITHOUT_OPTIMUM])
def test_every_step_checks_out(name):
    found = derived(name)
    assert (found.verdict, failed(found)) == ("consistent", [])
    assert not UNTIDY.findall("\n".join(step.formula for step in found.steps))


@pytest.mark.parametrize(("name", "status"), WITHOUT_OPTIMUM.items())
def test_a_problem_without_an_optimum_is_derived_and_called_so(name, status):
    found = derived(name)
    assert found.verdict == "inconclusive"
    assert f"The solver finds (P) {status}" in str(found)
    assert failed(found) == [step.title for step in found.steps if step.title != "The Lagrangian"]


def gaps():
    X, x, t = cp.Variable((3, 3), PSD=True), cp.Variable(2), cp.Variable()
    yield least(X[0, 0], X[1, 1] == 0, X[0, 0] + 2 * X[1, 2] == 1)
    yield least(x[1], cp.bmat([[x[1] + 1, 0, 0], [0, x[0], x[1]], [0, x[1], 0]]) >> 0)
    yield least(t, t**2 <= 0)
    yield least(x[1], cp.norm(x) <= x[0])
    yield least(x[0], cp.sum_squares(x - [1, 1]) <= 1, cp.sum_squares(x - [1, -1]) <= 1)


@pytest.mark.parametrize("problem", list(gaps()))
def test_without_a_slater_point_nothing_says_that_the_values_meet(problem):
    found = ld.derive(problem)
    assert "Slater's condition was not found to hold" in str(found)
    assert {"The dual (D)", "Whether the values meet"} <= set(failed(found))
    assert all(step.check.error < 5e-5 for step in found.steps if step.check.passed)


def spellings(rng):
    A, y, x = regression(rng)
    X, S, t = var("X", 3, 3), definite(rng, 3), var("t", nonneg=True)
    positive, W = var("beta", 5, nonneg=True), var("W", 3, 3, PSD=True)
    fit = cp.sum_squares(A @ x - y) / 2
    return {
        "Aᵀp ≤ α": least(
            cp.norm(A @ positive - y) ** 2 / 2 + knob("alpha", 1) * cp.norm1(positive)
        ),
        "‖(Aᵀp)[2:]‖₂ ≤ 1": least(fit + cp.norm(x[:2]) + cp.norm(x[2:])),
        "minimise −log det(C + U) − 3": most(cp.log_det(W) - cp.trace(S @ W) - cp.norm1(W)),
        "−log det(P) − 3": most(cp.log_det(X) - cp.trace(S @ X) - cp.sum(cp.abs(X))),
        "¼‖u‖² subject to u ≥ 0": least(cp.sum(cp.pos(1 + A @ x) ** 2) + cp.sum_squares(x)),
        "− 0.2‖p‖₁": least(cp.sum(cp.pos(cp.abs(A @ x - y) - 0.2)) + cp.sum_squares(x)),
        "λ + μ ≥ 1": most(x[0] + x[1], x[0] + x[1] <= 2, x[0] <= 1, x >= 0),
        "Λ[:3, :3] ⪯ I": least(cp.trace(W) + t, cp.bmat([[W, S], [S, t * np.eye(3)]]) >> 0),
        "maximise 1ᵀλ − ¼‖λ‖²": least(cp.sum_squares(x) + cp.transforms.indicator([x >= 1])),
        "λ + μ ≤ 1": least(
            partial_optimize(
                least(cp.sum(positive), positive >= x + 9, positive >= 9 - x), [positive]
            )
            + cp.sum_squares(x - 1)
        ),
        "h*(": least(cp.perspective(cp.sum_squares(x) + 1, t), cp.sum(x) >= 1),
        "h*(Λ − C − νI)": most(cp.von_neumann_entr(W) - cp.trace(S @ W), cp.trace(W) == 1),
        "∈ K*": least(t - cp.sum(x), cp.RSOC(t, cp.Constant(1.0), x)),
        "kronᵀ(P)": least(cp.sum_squares(cp.kron(S, X) - rng.normal(size=(9, 9)))),
        "Σᵢⱼ Uᵢⱼ²/": least(cp.sum(cp.multiply(S > 0.1, (X - S) ** 2)) + cp.normNuc(X)),
    }


@pytest.mark.parametrize("expected", spellings(np.random.default_rng(0)))
def test_other_spellings_and_rare_atoms(expected):
    problem = spellings(np.random.default_rng(0))[expected]
    found = ld.derive(problem)
    assert failed(found) == []
    assert expected in said(found, "The dual (D)")
    assert all(variable.value is None for variable in problem.variables())
    assert all(v.value is None for each in problem.constraints for v in each.dual_variables)


@pytest.mark.parametrize("seed", range(0, len(ATOMS), 2))
def test_random_problems(seed):
    """Most atoms come in the objective or in a constraint, often with a weight of zero."""
    rng = np.random.default_rng(seed)
    names = [ATOMS[seed], rng.choice(ATOMS), ATOMS[-seed], rng.choice(ATOMS)]
    assert failed(ld.derive(random_problem(rng, names))) == []


def test_an_idle_constraint_can_hold_the_solution_on_the_edge_of_its_domain():
    t = var("t")
    assert failed(ld.derive(least(t, -cp.entr(t + 2) <= 5))) == []


def test_a_function_times_zero_keeps_its_domain():
    t = var("t")
    found = ld.derive(least(t**2 - 0 * cp.sqrt(t - 3)))
    assert (said(found, "The way back"), failed(found)) == ("t = ½λ", [])


def test_a_loop_is_written_once():
    text = said(derived("robust_lp"), "The dual (D)")
    assert "‖uᵢ‖₂ ≤ λᵢ for i = 1, …, 6" in text
    assert "x[:, i+1] = Ax[:, i] + Bu[:, i] for i = 0, …, 4" in said(
        derived("optimal_control"), "The primal (P)"
    )


def test_a_parameter_needs_no_value():
    A, b, c = (
        cp.Parameter(shape, name=name) for name, shape in [("A", (3, 6)), ("b", 3), ("c", 6)]
    )
    x = var("x", 6)
    found = ld.derive(least(c @ x, A @ x == b, x >= 0))
    assert (said(found, "The dual (D)"), failed(found)) == (DUALS["standard_lp"][0], [])
    assert "The checks use random values for c, A, b" in str(found)
    assert A.value is None


@pytest.mark.parametrize(
    ("module", "function", "name", "step"),
    [
        (joint, "sum_squares", "ridge", "Minimise over x"),
        (entrywise, "entropy", "maximum_entropy", "Minimise over x"),
        (joint, "log_det", "graphical_lasso", "Minimise over X"),
    ],
)
@pytest.mark.parametrize("part", ["value", "best", "gradient"])
def test_a_wrong_formula_fails_its_check(monkeypatch, module, function, name, step, part):
    right = getattr(module, function)

    def wrong(*args):
        found = right(*args)
        setattr(found, part, getattr(found, part) * 1.001)
        return found

    monkeypatch.setattr(module, function, wrong)
    assert step in failed(ld.derive(PROBLEMS[name]()))


def test_a_wrong_elimination_fails_its_check(monkeypatch):
    right = elimination._bounded
    monkeypatch.setattr(elimination, "_bounded", lambda c: (b := right(c)) and (b[0], b[1] * 0.999))
    assert "Eliminate multipliers" in failed(ld.derive(PROBLEMS["dantzig_selector"]()))


def awkward():
    a, b, twin = var(r"\input{x}$%", 2), var("价格", 2), var("价格", 2)
    data = cp.Constant([1.0, 2], name="a & <b>#")
    return least(cp.sum_squares(a - data) + cp.norm1(b) + cp.sum(cp.exp(twin)), a + b + twin >= 9)


def test_a_name_that_looks_like_a_formula_is_bracketed():
    found = ld.derive(least(2 * var("a-b") ** 2 + var("unit cost") ** 2))
    assert found.steps[0].formula == "minimise  2(a-b)² + (unit cost)²"


def test_names_stay_text():
    found = ld.derive(awkward())
    assert all(name in str(found) for name in (r"\input{x}$%", "价格", "价格′", "a & <b>#"))
    assert not re.search(r"\\input|<b>|[^\\][%#]", found.latex() + found.markdown().lstrip("#"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    parts = [derived(name).latex(standalone=False) for name in PROBLEMS]
    parts += [rf"\[{dual_formulas(PROBLEMS[name]()).latex}\]" for name in TEXTBOOK]
    document = ld.derive(awkward()).latex()
    document = document.replace(r"\end{document}", "\n".join([*parts, r"\end{document}"]))
    (tmp_path / "duals.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "duals.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    assert not re.findall("Overfull .hbox.*|.*invalid in math mode", run.stdout)


def test_the_checks_can_be_left_out():
    found = derived("svm")
    for write in (found.text, found.markdown, found.latex):
        assert "Checked" in write()
        assert "Checked" not in write(checks=False)


def test_a_problem_takes_no_route_and_must_be_convex():
    with pytest.raises(ld.InputError, match="route and symbols are for models"):
        ld.derive(PROBLEMS["ridge"](), "kkt")
    with pytest.raises(ld.InputError, match="complex"):
        ld.derive(least(cp.norm(var("x", 2) - np.array([1j, 0]))))
    with pytest.raises(ld.InputError, match="not convex"):
        ld.derive(most(cp.norm(var("x", 2))))
