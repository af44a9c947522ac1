import json
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from broken_solvers import in_this_process
from typer.testing import CliRunner

import lassodual as ld
from lassodual.cli import app

GLMNET = Path(__file__).parents[2] / "examples" / "glmnet.R"
GLMNET_1 = Path(__file__).parents[1] / "released" / "glmnet-v1.R"
# The solution for one column, in closed form, with nothing imported but json.
ONE_COLUMN = """
import json, sys
print("Starting", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    assert request["version"] == 1
    a = [row[0] for row in request["A"]]
    z = sum(u * v for u, v in zip(a, request["y"]))
    x = (max(z - request["alpha"], 0) + min(z + request["alpha"], 0)) / (sum(u * u for u in a) or 1)
    print(json.dumps({reply}), flush=True)
    {then}
"""


def audit(*words):
    done = CliRunner().invoke(app, ["audit", "--json", *map(str, words)], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout)


def program(tmp_path, reply='{"x": [x]}', then="pass"):
    (path := tmp_path / "my solver; $HOME.py").write_text(ONE_COLUMN.format(reply=reply, then=then))
    return shlex.join([sys.executable, "-S", str(path)])


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({}, "right"),
        ({"then": "break"}, "right"),
        ({"reply": '{"x": [x + 1]}'}, "wrong in silence"),
        ({"reply": '{"x": [x + 1], "warning": "Unsure"}'}, "wrong with a warning"),
        ({"reply": '{"error": "No"}'}, "raised"),
        ({"reply": '{"x": [None]}'}, "invalid answer"),
        ({"reply": '{"x": {"a": 1}}'}, "invalid answer"),
    ],
)
def test_the_protocol(tmp_path, options, outcome):
    command = program(tmp_path, **options)
    status, result = audit("--command", command, "--family", "one-column", "--count", 3)
    assert (status, result["table"]) == (int(outcome != "right"), {"one-column": {outcome: 3}})


def test_a_program_that_cannot_start_shows_its_last_words(tmp_path):
    command = program(tmp_path, reply="undefined")
    status, result = audit("--command", command, "--family", "one-column", "--count", 1)
    assert status == 1
    assert "NameError" in result["diagnosis"]


@pytest.mark.parametrize("more", [[], ["--python", sys.executable]])
def test_a_function_by_name_here_and_in_another_interpreter(tmp_path, monkeypatch, more):
    name = f"zeros_{len(more)}"
    (tmp_path / f"{name}.py").write_text("print('hello')\nsolve = lambda A, y, alpha: 0 * A[0]")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for family, status in (("alpha-beyond", 0), ("one-column", 1)):
        words = ["--solver", f"{name}:solve", "--family", family, "--count", 2]
        assert audit(*words, *more)[0] == status
    with pytest.raises(ld.InputError, match=r"(?s)Cannot load.*AttributeError"):
        audit("--solver", f"{name}:missing", *more)


@pytest.mark.parametrize("name", ["examples.mine", "peers", "report"])
def test_our_modules_do_not_hide_the_users(tmp_path, monkeypatch, name):
    (path := tmp_path / f"{name.replace('.', '/')}.py").parent.mkdir(exist_ok=True)
    (library := tmp_path / "library").mkdir()
    (library / "plan.py").write_text("ZERO = 0")
    path.write_text("from plan import ZERO\nsolve = lambda A, y, alpha: ZERO * A[0]")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(library))
    words = ["--solver", f"{name}:solve", "--python", sys.executable]
    assert audit(*words, "--family", "alpha-beyond", "--count", 1)[0] == 0


def test_windows_is_refused_before_anything_else(monkeypatch):
    calls = (
        lambda: audit("--solver", "missing:solve"),
        lambda: ld.audit(["solver"]),
        lambda: ld.testing.assert_solves(["solver"], [[1]], [1], 1),
    )
    for call in calls:
        with pytest.raises(ld.InputError) as elsewhere:
            call()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            with pytest.raises(ld.InputError, match="WSL"):
                call()
        assert "WSL" not in str(elsewhere.value)


def test_version_2_is_sent_only_where_version_1_cannot_state_the_model(tmp_path):
    code = (
        "import sys, json; request = json.loads(input()); "
        "print(json.dumps({'error': [request.get(key) for key in sys.argv[1:]]}))"
    )
    command = shlex.join([sys.executable, "-Sc", code, "version", "penalty", "parameters", "dtype"])
    for words, sent in (
        ("--loss sqrt", [1, None, None, None]),
        ("--dtype float32", [2, "l1", {}, "float32"]),
        ("--loss huber --groups 1", [2, "group", {"delta": 1.0, "groups": [[0]]}, "float64"]),
    ):
        _, result = audit("--command", command, "--family", "one-row", "--count", 1, *words.split())
        assert result["failures"][0]["diagnosis"] == f"{sent}."


@pytest.mark.parametrize(
    "words",
    [
        "lassodual --loss sqrt",
        "sklearn --keywords l1_ratio,positive,intercept,sample_weight --count 12",
        "LassoLars",
        "celer --keywords weights --sparse",
        "statsmodels --family one-column",
        "CLARABEL",
        "clarabel --loss logistic --penalty group --keywords intercept --count 2",
        "lassodual --loss huber --delta 0.5 --groups 2,1 --dtype float32",
        "sklearn --loss quantile --tau 0.3",
        "sklearn --penalty multitask --keywords intercept",
        "celer --penalty group",
        # The first case is large, and glmnet refuses a class of one row.
        pytest.param(
            "glmnet --loss logistic --keywords intercept --count 1", marks=pytest.mark.external
        ),
        pytest.param("skglm --keywords weights,positive --count 8", marks=pytest.mark.external),
        pytest.param(
            "glmnet --keywords weights,positive,intercept,sample_weight,l1_ratio --count 14",
            marks=pytest.mark.external,
        ),
    ],
)
def test_peers_are_right_on_an_easy_family(words):
    with nullcontext() if words.startswith(("glmnet", "CLARABEL")) else in_this_process():
        status, result = audit("--family", "tall", "--count", 4, "--solver", *words.split())
    assert (status, result["verdict"]) == (0, "pass")


@pytest.mark.external
@pytest.mark.parametrize(
    ("file", "convention", "status"),
    [(GLMNET, "glmnet", 0), (GLMNET, "sklearn", 1), (GLMNET_1, "glmnet", 0)],
)
def test_the_glmnet_example(file, convention, status):
    command = shlex.join(["Rscript", str(file)])
    found, result = audit("--command", command, "--convention", convention, "--family", "tall")
    assert (found, "standardised" in result["cause"]) == (status, bool(status))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give either"),
        (["--solver", "sklearn", "--command", "x"], "Give either"),
        (["--solver", "nothing"], "There is no solver"),
        (["--solver", "celer", "--loss", "sqrt"], "no call of celer for the sqrt loss"),
        (["--solver", "osqp", "--loss", "sqrt"], "cannot solve"),
        (["--solver", "adelie"], "--python"),
        (["--solver", "lassodual", "--tau", "0.3"], "is for --loss quantile"),
        (["--command", "'open"], "cannot be split"),
        (["--command", " "], "is empty"),
    ],
)
def test_bad_input(words, message):
    with pytest.raises(ld.InputError, match=message):
        audit(*words)
