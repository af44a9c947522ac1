"""`lassodual solve` and `lassodual check`, and the options that they share."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet

HOUSES = "examples/houses.csv --target price --alpha 5 --intercept"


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


def test_columns_are_known_by_the_names_that_r_gives_them(run, tmp_path):
    (tmp_path / "t.csv").write_text("dist (km),2020,% off,y\n1,0,0,2\n0,1,0,3\n0,0,1,4\n")
    (tmp_path / "c.txt").write_text("X..off 3\ndist..km. 1\nX2020 2\n")
    assert run(f"check {tmp_path}/t.csv --alpha 1 --coef {tmp_path}/c.txt")[0] == 0


def test_path_gives_knots_in_the_conventions_units(run):
    out = run(f"path {HOUSES} --convention sklearn")[1]
    table = pd.read_csv("examples/houses.csv")
    first = table.cov(ddof=0).price.drop("price").abs().max()
    assert float(out.split("sklearn:")[1].split()[0]) == pytest.approx(first)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("path examples/houses.csv --target price --l1-ratio 0.5", "--alpha"),
        (f"solve {HOUSES} --no-standardize", "glmnet"),
    ],
)
def test_an_option_with_no_effect_is_refused(run, line, words):
    status, _, err = run(line)
    assert (status, words in err) == (2, True)


def test_version_and_whole_summaries(run):
    assert run("--version")[:2] == (0, f"lassodual {version('lassodual')}\n")
    assert "..." not in run("-h")[1].partition("Commands")[2]


def launch(stdout):
    words = [sys.executable, "-c", "from lassodual.cli import main; main()", "solve"]
    words.append(Path(__file__).parents[2] / "problems/a-factor-of-n.json")
    return subprocess.run(words, stdout=stdout, stderr=subprocess.PIPE)


def test_a_closed_pipe_is_no_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = launch(pipe)
    assert (done.returncode, done.stderr) == (141, b"")


def test_output_that_cannot_be_written_is_no_verdict():
    with open(os.devnull, "rb") as unwritable:
        done = launch(unwritable)
    assert (done.returncode, done.stderr[:6], done.stderr.count(b"\n")) == (2, b"Error:", 1)
