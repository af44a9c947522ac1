"""`lassodual verify`, as a person at a terminal runs it."""

import json
import shlex
import signal
import subprocess
import sys

import cvxpy as cp
import pytest

import lassodual as ld

COMMAND = [sys.executable, "-m", "lassodual"]


def test_with_no_arguments_it_verifies_both_losses(run):
    status, out, err = run("lassodual verify")
    assert (status, err) == (0, "")
    assert (out.count(" squared "), out.count(" sqrt ")) == (10, 10)
    assert "20 of 20 verified" in out


def test_json_is_one_object_a_line_and_each_command_reproduces_its_instance(run):
    status, out, _ = run("lassodual verify --family all --loss sqrt --rows 7 --cols 9 --json")
    records = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [record["family"] for record in records] == list(ld.instances.FAMILIES)
    for record in records[::5]:
        assert json.loads(run(record["command"] + " --json")[1]) == record


def test_a_broken_builder_exits_with_1_and_says_how_to_reproduce(run, monkeypatch):
    right = ld.Model.dual
    monkeypatch.setattr(ld.Model, "dual", lambda self: right(self.with_alpha(self.alpha / 2)))
    status, out, _ = run("lassodual verify --count 1 --seed 4 --loss squared")
    assert status == 1
    assert "lassodual verify --family gaussian --loss squared --seed 4 --count 1" in out


def test_a_failing_solver_exits_with_3(run, monkeypatch):
    monkeypatch.setattr(cp.Problem, "solve", lambda *args, **kwargs: 1 / 0)
    status, out, _ = run("lassodual verify --count 1")
    assert status == 3
    assert "0 of 2 verified, 2 inconclusive" in out
    out = run("lassodual verify --family all --count 2")[1]
    assert "  2 inconclusive for sqrt: gaussian 1, wide 1\n  2 inconclusive for squared:" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--rows 0", "--rows"),
        ("--count -1", "--count"),
        ("--seed -1", "--seed"),
        ("--loss cubic", "cubic"),
        ("--family nonesuch", "nonesuch"),
        ("--rows 10000000 --cols 10000000", "memory"),
        ("--intercept", "FILE"),
        ("missing.json", "missing.json"),
        ("missing.json --count 3", "--count"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, arguments, cause):
    status, out, err = run(f"lassodual verify {arguments}")
    assert (status, out) == (2, "")
    assert cause in err


def test_a_resumed_campaign_equals_a_whole_one_on_two_workers(run, tmp_path):
    start, file = "lassodual verify --family all --json", tmp_path / "campaign.jsonl"
    run(f"{start} --count 3 --output {file}")
    assert run(f"{start} --count 8 --output {file}") == run(f"{start} --count 8 --jobs 2")


def test_ctrl_c_keeps_what_was_printed():
    arguments = [*COMMAND, "verify", "--count", "100000", "--json"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as job:
        lines = [job.stdout.readline() for _ in range(3)]
        job.send_signal(signal.SIGINT)
        lines += job.stdout.readlines()
        err = job.stderr.read()
    assert job.returncode == 130
    assert {json.loads(line)["verdict"] for line in lines} == {"verified"}
    assert "Interrupted" in err
    assert "Traceback" not in err


def test_help_loads_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"cvxpy", "numba", "numpy", "pandas", "matplotlib"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_a_size_past_a_cap_on_memory_is_refused():
    line = f"ulimit -v 3000000; {shlex.join(COMMAND)} verify --rows 10000 --cols 20000"
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert done.returncode == 2
    assert "GiB of memory" in done.stderr
