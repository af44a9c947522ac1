"""Derivations read as the textbook's, their checks pass, and their checks can fail."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from calculus_examples import EXAMPLES, Poisson, Y, composition
from typer.testing import CliRunner

import lassodual as ld
from lassodual import functions as F
from lassodual.arithmetic.symbolic.symbols import Symbols
from lassodual.cli import app
from lassodual.verbs.derive import model as derivation
from lassodual.verbs.derive.model.routes import ROUTES

rng = np.random.default_rng(2)
A, y = rng.standard_normal((7, 4)), rng.standard_normal(7)
LABELS = np.sign(y)
EVERYTHING = {"weights": [0, 1, 2, 1], "positive": True, "intercept": True}
MODELS = {
    "lasso": ld.lasso(A, y, 0.3),
    "power 2": ld.power_lasso(A, y, 0.3, 2),
    "sqrt": ld.sqrt_lasso(A, y, 0.3),
    "intercept": ld.lasso(A, y, 0.3, intercept=True),
    "elastic net": ld.lasso(A, y, 0.3, l2=0.5),
    "sample weights": ld.lasso(A, y, 0.3, sample_weight=np.arange(1, 8)),
    "every keyword": ld.lasso(A, y, 0.3, l2=2, sample_weight=np.arange(7), **EVERYTHING),
    "every projection": ld.lasso(A, y, 0.3, sample_weight=np.arange(7), **EVERYTHING),
    "every sqrt": ld.sqrt_lasso(A, y, 0.3, **EVERYTHING),
    "perfect fit": ld.lasso(A.T, Y, 0),
    "interpolating sqrt": ld.sqrt_lasso(A.T, Y, 0.001),
    "all zero": ld.lasso(A, 0 * y, 1),
    "small units": ld.lasso(A * 1e-30, y * 1e-40, 1e-71),
    "distant": ld.lasso(A, y + 1e8, 0.3, intercept=True),
    "logistic": ld.Model(F.Stretch(F.Logistic(), -LABELS), A, 0.3 * F.L1(), intercept=True),
    "svm": ld.Model(F.Stretch(F.Hinge(), LABELS), A, F.SquaredNorm()),
    "groups": ld.Model(F.Shift(F.Huber(), y), A, 0.3 * F.GroupNorm([2, 2])),
    "fused": ld.Model(
        F.Separable([F.Shift(F.SquaredNorm(), y), F.L1()], [7, 3]),
        np.vstack([A, np.diff(np.eye(4), axis=0)]),
        F.Zero(),
    ),
    "mean hinge": ld.Model(F.Shift(F.BoxSupport(0, 1 / 7), y), A, F.Tilt(F.L1(), A[0] / 9)),
    "cone": ld.Model(F.Shift(F.Orthant(), Y), A.T, F.L1()),
    "basis pursuit": ld.Model(F.Point(Y), A.T, F.L1()),
    "fenchel": F.fenchel(F.Shift(F.Quantile(0.3), Y), F.Ball(F.L2())),
}
UNTIDY = re.compile(r"[−+] [−+]|−−|[‖|⟨]−[^‖|⟩,]*[‖|]₁|‖−|⟨−|, −|\+ 0(?![.\d])|\(\(\w\)\)")


def formulas(found):
    return "\n".join(step.formula for step in found.steps)


def failed(found):
    return [step.title for step in found.steps if not step.check.passed]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", MODELS)
def test_every_step_of_every_route_checks_out(name, route):
    found = ld.derive(MODELS[name], route)
    assert (found.verdict, failed(found)) == ("consistent", [])
    assert all(step.formula and step.reason and "\n" not in step.reason for step in found.steps)
    assert not UNTIDY.findall(formulas(found))


@pytest.mark.parametrize("which", [*EXAMPLES, *range(8)])
def test_any_function_can_be_derived(which):
    model = ld.Model(F.Shift(F.SquaredNorm(), y), A, EXAMPLES.get(which) or composition(which))
    assert failed(ld.derive(model)) == []


@pytest.mark.parametrize(
    ("name", "route", "expected"),
    [
        (
            "lasso",
            "lagrangian",
            "maximise  ½‖y‖² − ½‖y − p‖² = ⟨y, p⟩ − ½‖p‖²\nsubject to  ‖Aᵀp‖∞ ≤ α",
        ),
        ("lasso", "lagrangian", "minimise  ‖y − p‖²"),
        ("lasso", "lagrangian", "attained at  z = y − p"),
        ("lasso", "lagrangian", "p* = P_C(y),  Ax = y − P_C(y)"),
        ("lasso", "subgradients", "Aᵀp ∈ ∂g(x)  ⇔  ‖Aᵀp‖∞ ≤ α,  ⟨Aᵀp, x⟩ = α‖x‖₁"),
        ("lasso", "conjugates", "f*(v) = ⟨y, v⟩ + ½‖v‖²"),
        ("lasso", "kkt", "⟨y − p, p − v⟩ = α‖x‖₁ − ⟨Ax, v⟩ ≥ 0"),
        ("power 2", "minimax", "⟨Λ, Ax − z⟩"),
        ("power 2", "minimax", "maximise  −⟨y, Λ⟩ − ¼‖Λ‖²\nsubject to  ‖AᵀΛ‖∞ ≤ α"),
        ("power 2", "minimax", "Ax = y + ½Λ"),
        ("power 2", "lagrangian", "p* = P_C(2y),  Ax = y − ½P_C(2y)"),
        ("lasso", "kkt", "(Aᵀp)ⱼ = α sign(xⱼ)  where xⱼ ≠ 0"),
        ("elastic net", "lagrangian", "x = sign(Aᵀp)∘(|Aᵀp| − α)₊/γ"),
        ("mean hinge", "kkt", "⟨p, y − Ax⟩ = (1/7)Σᵢ ((Ax)ᵢ − yᵢ)₊\n⟨Aᵀp − c, x⟩ = ‖x‖₁"),
        ("sqrt", "minimax", "maximise  −⟨y, Λ⟩\nsubject to  ‖AᵀΛ‖∞ ≤ α,  ‖Λ‖₂ ≤ 1"),
        ("sqrt", "minimax", "Ax = y + ‖Ax − y‖₂Λ"),
        ("intercept", "lagrangian", "subject to  ‖Aᵀp‖∞ ≤ α,  Σᵢ pᵢ = 0"),
        ("sample weights", "lagrangian", "p = s∘(y − Ax)"),
        ("elastic net", "lagrangian", "− ‖(|Aᵀp| − α)₊‖²/(2γ)"),
        ("svm", "lagrangian", "maximise  Σᵢ dᵢpᵢ − ½‖Aᵀp‖²\nsubject to  0 ≤ d∘p ≤ 1"),
        ("svm", "lagrangian", "x = Aᵀp"),
        ("cone", "lagrangian", "subject to  Ax ≥ y"),
        ("basis pursuit", "lagrangian", "maximise  ⟨c, p⟩\nsubject to  ‖Aᵀp‖∞ ≤ 1"),
        ("fenchel", "minimax", "maximise  −⟨y, Λ⟩ − ‖Λ‖₂\nsubject to  τ − 1 ≤ Λ ≤ τ"),
    ],
)
def test_formulas_read_as_in_the_textbook(name, route, expected):
    assert expected in formulas(ld.derive(MODELS[name], route))


def regression(loss, penalty, **keywords):
    loss = ld.losses.named(loss)
    response = loss.draw(np.random.default_rng(1), A @ [1, -1, 0, 0.5] + y)
    if penalty == "multitask" and loss.name != "multinomial":
        response = np.c_[response, response[::-1]]
    count = 4 * (3 if loss.name == "multinomial" else 1)
    given = {
        "group": ld.penalties.Group([2, 2]),
        "slope": ld.penalties.Slope(np.linspace(2, 1, count)),
    }
    return ld.regression(
        A, response, keywords.pop("alpha", 0.3), loss, given.get(penalty, penalty), **keywords
    )


@pytest.mark.parametrize("penalty", ld.penalties.BY_NAME)
@pytest.mark.parametrize("loss", ld.losses.BY_NAME)
def test_every_regression_is_derived(loss, penalty):
    plain = regression(loss, penalty)
    full = regression(loss, penalty, l2=0.5, intercept=True, sample_weight=np.arange(1, 8))
    for found in (ld.derive(full), *(ld.derive(plain, route) for route in ("lagrangian", "kkt"))):
        assert failed(found) == []
        assert not UNTIDY.findall(formulas(found))


@pytest.mark.parametrize(
    ("loss", "penalty", "keywords", "expected"),
    [
        ("squared", "l1", {"alpha": 0, "l2": 2}, "⟨y, p⟩ − ½‖p‖² − ‖Aᵀp‖²/(2γ)"),
        ("squared", "l1", {"alpha": 0, "l2": 2}, "x = Aᵀp/γ"),
        ("poisson", "l1", {"sample_weight": np.arange(1, 8)}, "z = log(y − p/s)  if p/s < y"),
        ("squared", "multitask", {"intercept": True}, "‖(Aᵀp)[i, :]‖₂ ≤ α for all i,  pᵀ1 = 0"),
        ("multinomial", "l1", {}, "y − p = softmax(Ax)"),
    ],
)
def test_regressions_read_as_in_the_textbook(loss, penalty, keywords, expected):
    assert expected in formulas(ld.derive(regression(loss, penalty, **keywords)))


def test_the_map_back_goes_block_by_block():
    back = ld.derive(MODELS["fused"]).steps[-1].formula
    assert back == "(Ax)[I₁] = y − p[I₁]\n⟨p[I₂], (Ax)[I₂]⟩ = −‖(Ax)[I₂]‖₁"


def test_the_legend_hides_no_gap_and_no_last_entry():
    blocks = [[*range(7)], [7, 8, 9, 11, 12, 13, 14], [10]]
    g = F.Separable([F.L1([1] * 6 + [0]), F.L2(), F.Zero()], blocks)
    text = str(ld.derive(ld.Model(F.SquaredNorm(), np.ones((1, 15)), g)))
    assert all(
        part in text for part in ("I₁ = {0, 1, 2, …, 6}", "I₂ has 7 indices", "(1, 1, 1, …, 0)")
    )


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", ["intercept", "logistic"])
def test_a_wrong_solution_fails_every_check_that_uses_it(monkeypatch, name, route):
    right = ld.solve(MODELS[name])
    wrong = replace(right, x=right.x + 0.1, p=1.1 * right.p + 0.01)
    monkeypatch.setattr(derivation, "solve", lambda model: wrong)
    found = ld.derive(MODELS[name], route)
    assert found.verdict == "inconclusive"
    assert failed(found) == [step.title for step in found.steps if not step.check.decisive]
    assert "✗ FAILED" in str(found)


@pytest.mark.filterwarnings("ignore:The solution is inconclusive")
@pytest.mark.parametrize("mistake", [0.01, -0.01])
def test_a_wrong_conjugate_is_refuted(mistake):
    found = ld.derive(ld.Model(F.Tilt(Poisson(mistake), -np.ones(7)), A, F.L1()))
    assert found.verdict == "refuted"
    assert {"The conjugate of the loss", "The dual (D)"} <= set(failed(found))
    assert "The conjugate of the penalty" not in failed(found)


def test_the_checks_read_the_formula_as_it_is_printed(monkeypatch):
    right = Symbols.sum_squares
    monkeypatch.setattr(Symbols, "sum_squares", lambda ops, v: right(ops, v) * 1.001)
    assert "The dual (D)" in failed(ld.derive(MODELS["lasso"]))


@pytest.mark.parametrize(
    "symbols",
    [
        "statistics",
        "X, β, λ, u",
        "X beta lambda u",
        ("X", "beta", "lambda", "u"),
        {"A": "X", "x": "β", "α": "lambda", "p": "u"},
        "A=X, x=beta, alpha=lambda, p=u",
    ],
)
def test_the_statisticians_symbols(symbols):
    found = ld.derive(MODELS["lasso"], symbols=symbols)
    assert "½‖Xβ − y‖² + λ‖β‖₁" in formulas(found)
    assert r"\|X^\top u\|_\infty  \le  \lambda" in found.latex()


def test_no_two_things_share_a_name():
    model = ld.lasso(A, y, 0.3, weights=[1, 2, 3, 4])
    assert "½‖z′ − y‖² + α‖w′∘w‖₁" in formulas(ld.derive(model, symbols={"x": "w", "p": "z"}))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"route": "quick"}, "no route"),
        ({"symbols": "X,beta"}, "four names"),
        ({"symbols": {"q": "r"}}, "no symbol"),
        ({"symbols": "X,X,a,u"}, "both named"),
        ({"symbols": "X,,a,u"}, "must be a name"),
        ({"symbols": {"p": "\x1b[2J"}}, "cannot set"),
    ],
)
def test_bad_input_names_its_cause(keywords, cause):
    with pytest.raises(ld.InputError, match=cause):
        ld.derive(MODELS["lasso"], **keywords)


AWKWARD = {"A": r"\input{a}", "x": "{x}_$%", "alpha": "<b>&#^~", "p": "prix é", "y": "β₀'"}


def test_symbol_names_stay_text():
    found = ld.derive(MODELS["lasso"], symbols=AWKWARD)
    assert all(name in str(found) for name in AWKWARD.values())
    # An ampersand after a space is the alignment's own.
    markup = r"\\input|<b>|[^\\][%#]|[^\\ ]&"
    assert not re.search(markup, found.latex() + found.markdown().lstrip("#"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    found = [ld.derive(model) for model in MODELS.values()]
    found += [
        ld.derive(regression(loss, "slope", l2=1, intercept=True)) for loss in ld.losses.BY_NAME
    ]
    found += [ld.derive(regression("multinomial", "multitask", sample_weight=np.arange(7)))]
    found += [ld.derive(MODELS["every projection"], route, AWKWARD) for route in ROUTES]
    parts = [each.latex(standalone=False) for each in found]
    parts += [f"${f.latex()}$\n\n${f.conjugate().latex()}$\n" for f in EXAMPLES.values()]
    parts += [rf"\[{step.latex}\]" for step in found[0].steps]
    document = found[0].latex().replace(r"\end{document}", "\n".join([*parts, r"\end{document}"]))
    (tmp_path / "dual.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "dual.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    assert not re.findall("Overfull .hbox.*|.*invalid in math mode", run.stdout)


def test_notebooks_show_formulas():
    marimo = pytest.importorskip("marimo")
    for shown in (ld.derive(MODELS["lasso"]), F.Huber()):
        assert "marimo-tex" in marimo.as_html(shown).text


def run(*arguments):
    return CliRunner().invoke(app, ["derive", *arguments])


def test_the_command_needs_no_file():
    result = run("--loss", "sqrt", "--route", "minimax", "--symbols", "statistics", "--intercept")
    assert result.exit_code == 0
    assert "subject to  ‖XᵀΛ‖∞ ≤ λ,  ‖Λ‖₂ ≤ 1,  Σᵢ Λᵢ = 0" in result.stdout
    assert run("--format", "latex").stdout.startswith(r"\documentclass")
    assert "\n$$\n" in run("--format", "markdown").stdout


def test_the_command_checks_a_files_own_numbers(tmp_path):
    (tmp_path / "one.csv").write_text("a,y\n1,3\n")
    result = run(str(tmp_path / "one.csv"), "--target", "y", "--alpha", "1", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["verdict"]) == (0, "consistent")
    assert found["steps"][0]["check"]["about"].endswith("P* = 2.5")


def test_a_failed_check_shows_in_the_exit_status(monkeypatch):
    monkeypatch.setattr(derivation, "solve", lambda model: replace(ld.solve(model), value=7.0))
    assert run().exit_code == 3


@pytest.mark.parametrize(
    "arguments", [["--format", "pdf"], ["--target", "y"], ["--json", "--format", "latex"]]
)
def test_the_command_refuses_bad_options(arguments):
    command = [sys.executable, "-m", "lassodual", "derive", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert arguments[0].strip("-") in result.stderr
