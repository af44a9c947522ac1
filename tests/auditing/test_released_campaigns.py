"""Campaigns that version 0.1.0 wrote. In `audit-python-v1.jsonl` the paths are made general."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest
from broken_solvers import in_this_process

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def resume(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def resumed(name, words):
        text = (RELEASED / f"audit-{name}-v1.jsonl").read_text()
        text = text.replace("PYTHON", shlex.quote(sys.executable))
        Path("audit.jsonl").write_text(text)
        status, out, err = run(f"audit {words} --json --output audit.jsonl")
        assert Path("audit.jsonl").read_text().startswith(text)
        return status, json.loads(out) if out else err

    return resumed


def test_a_peer_resumes_as_if_the_campaign_were_whole(resume, run):
    words = "--solver lassolars --family ties --count 10"
    status, result = resume("lassolars", words)
    with in_this_process():
        assert (status, result) == (1, json.loads(run(f"audit {words} --json")[1]))
    assert resume("lassolars", words.replace("lassolars", "sklearn"))[0] == 2


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="Its fingerprint is of 3.11's bytecode")
def test_the_solvers_of_cvxpy_are_told_apart(resume):
    words = "--family alpha-beyond --count 3 --solver"
    assert resume("clarabel", f"{words} clarabel")[0] == 0
    assert "other settings" in resume("clarabel", f"{words} scs")[1]


def test_a_solver_in_another_interpreter_resumes_unless_its_file_is_newer(resume):
    (file := Path("mine.py")).write_text("solve = lambda A, y, alpha: 0 * A[0]")
    words = f"--solver mine.py:solve --python {sys.executable} --family alpha-beyond --count 3"
    assert resume("python", words)[1]["table"] == {"alpha-beyond": {"right": 3}}
    os.utime(file, (later := file.stat().st_mtime + 3600, later))
    assert "other settings" in resume("python", words)[1]
