"""`lassodual solve` and `lassodual check`, and the options that they share."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet

from lassodual.cli import main

HOUSES = "examples/houses.csv --target price --alpha 5 --intercept"


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])

    def run(line):
        monkeypatch.setattr("sys.argv", ["lassodual", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_solve_agrees_with_a_peer(run):
    options = "--convention sklearn --l1-ratio 0.5 --sample-weight rooms --drop noise --positive"
    status, out, err = run(f"solve {HOUSES} {options} --json")
    found, table = json.loads(out), pd.read_csv("examples/houses.csv")
    assert (status, err, found["columns"]) == (0, "", ["area", "age", "distance", "garden"])
    peer = ElasticNet(5, l1_ratio=0.5, positive=True, tol=1e-14)
    peer.fit(table[found["columns"]], table.price, table.rooms)
    assert [*found["x"], found["intercept"]] == pytest.approx([*peer.coef_, peer.intercept_])


def test_check_tells_the_conventions_apart(run):
    line = f"check {HOUSES} --coef examples/houses-glmnet.txt --convention"
    assert run(f"{line} glmnet")[0] == 0
    status, out, _ = run(f"{line} sklearn")
    assert (status, "standardised" in out, "garden" in out) == (1, True, True)
    status, out, _ = run(f"{line} textbook --json")
    assert json.loads(out)["causes"] == ["alpha-times-n", "standardised"]


@pytest.mark.parametrize("model", [HOUSES, f"{HOUSES} --loss sqrt", "problems/a-factor-of-n.json"])
def test_check_reads_what_solve_prints(run, model, tmp_path):
    (tmp_path / "answer").write_text(run(f"solve {model} --json")[1])
    status, out, _ = run(f"check {model} --coef {tmp_path}/answer --json")
    assert (status, json.loads(out)["verdict"], json.loads(out)["causes"]) == (0, "pass", [])


def test_notes_go_to_standard_error_and_names_stay_text(run, tmp_path):
    (tmp_path / "t.csv").write_text("Title\n,\x1b[2Ja,y\nr,1,3\n")
    status, out, err = run(f"solve {tmp_path}/t.csv --alpha 1")
    assert (status, err.count("Note"), "\x1b" in out + err) == (0, 2, False)
    assert out.split()[-2:] == [r"\x1b[2Ja", "2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve examples/houses.csv --target price", "--alpha"),
        ("solve examples/houses.csv --alpha 1", "--target"),
        ("solve absent.csv --alpha 1", "absent.csv"),
        (f"solve {HOUSES} --alpha -1", "negative"),
        (f"solve {HOUSES} --convention matlab", "glmnet"),
        ("solve problems/a-factor-of-n.json --intercept", "--intercept"),
        ("solve problems/a-factor-of-n.json --loss sqrt", "squared loss"),
        (f"check {HOUSES} --coef examples/houses.csv", "houses.csv"),
    ],
)
def test_bad_input(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert message in err
