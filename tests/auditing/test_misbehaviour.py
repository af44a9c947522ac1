"""Solvers that do worse than answer wrongly."""

import ctypes
import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import psutil
import pytest

import lassodual as ld
from lassodual.verbs.audit import examples

# The solution is zero here, so the solvers need nothing of ours, and their processes start fast.
QUICK = {"family": "alpha-beyond", "count": 3, "timeout": 2}


def right(A, y, alpha):
    return np.zeros(A.shape[1])


@pytest.fixture(autouse=True)
def _short_and_tidy(monkeypatch):
    monkeypatch.setattr(examples, "SECONDS", 0.5)
    monkeypatch.setattr(examples, "CALLS", 30)
    before = set(psutil.Process().children(recursive=True))
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield
    cloudpickle.unregister_pickle_by_value(sys.modules[__name__])
    assert set(psutil.Process().children(recursive=True)) <= before


def on_few_rows(fault):
    return lambda A, y, alpha: fault(A, y, alpha) if len(y) <= 6 else right(A, y, alpha)


def changes_y(A, y, alpha):
    x = right(A, y, alpha)
    y += 1
    return x


def warns(A, y, alpha):
    warnings.warn("No convergence", stacklevel=1)
    return np.full(A.shape[1], 99.0)


@pytest.mark.parametrize(
    ("fault", "outcome", "words"),
    [
        (lambda *_: 1 / 0, "raised", "ZeroDivisionError"),
        (lambda *_: sys.exit(3), "raised", "SystemExit"),
        (lambda *_: input(), "raised", "EOFError"),
        (lambda *_: os._exit(0), "crashed", "status 0"),
        (lambda *_: ctypes.string_at(0), "crashed", "signal 11"),
        # PyDLL keeps the interpreter's lock, so nothing in Python could interrupt this.
        (lambda *_: ctypes.PyDLL(None).sleep(600), "timed out", "time limit"),
        (lambda A, *_: A[0] * np.nan, "invalid answer", "NaN"),
        (lambda A, *_: np.zeros(A.shape[1] + 1), "invalid answer", "shape"),
        (lambda *_: None, "invalid answer", "None"),
        (lambda A, *_: A[0] + 1j, "invalid answer", "not a vector"),
        (changes_y, "changed its input", "changed y"),
        (warns, "wrong with a warning", "No convergence"),
    ],
)
def test_a_fault_is_a_finding_and_the_audit_goes_on(fault, outcome, words):
    result = ld.audit(on_few_rows(fault), **QUICK)
    assert (result.verdict, set(result.totals)) == ("fail", {"right", outcome})
    assert "not run" not in result.diagnosis
    (failure,) = result.failures
    assert (failure.outcome, len(failure.y) <= 6) == (outcome, True)
    assert words in failure.diagnosis


def test_wrong_answers_come_before_smaller_failures_of_other_kinds():
    result = ld.audit(lambda A, y, a: 1 / 0 if len(y) <= 6 else right(A, y, a) + 1, **QUICK)
    assert [failure.outcome for failure in result.failures] == ["wrong in silence", "raised"]


def test_printing_and_warning_are_reported_and_fail_no_right_answer(capfd):
    def chatty(A, y, alpha):
        print('{"x": [0]}' * 20_000)
        os.write(1, b"\xff\x1b[2J from C\n")
        warnings.warn("Take care", stacklevel=1)
        return right(A, y, alpha)

    result = ld.audit(chatty, **QUICK)
    assert result.verdict == "pass"
    assert "It printed" in result.diagnosis
    assert "Take care" in result.diagnosis
    assert capfd.readouterr() == ("", "")


def test_a_solver_that_always_hangs_is_given_up():
    result = ld.audit(lambda *_: time.sleep(600), timeout=0.05, startup=0.05)
    assert (result.verdict, result.totals) == ("fail", {"timed out": 5})
    assert "were not run" in result.diagnosis


def test_a_slow_first_call_is_no_hang():
    compiled = []

    def solver(A, y, alpha):
        if not compiled:
            compiled.append(time.sleep(1))
        return right(A, y, alpha)

    assert ld.audit(solver, **QUICK | {"timeout": 0.3}).verdict == "pass"


def test_a_closure_takes_its_state_along_even_a_lock():
    lock, offsets = threading.Lock(), [0.0]

    def solver(A, y, alpha):
        with lock:
            return right(A, y, alpha) + offsets[0]

    assert ld.audit(solver, **QUICK).verdict == "pass"
    offsets[0] = 1.0
    assert ld.audit(solver, **QUICK).verdict == "fail"


def test_a_closure_that_cannot_be_sent_is_refused_and_not_failed():
    with ThreadPoolExecutor(1) as pool, pytest.raises(ld.InputError, match="inside the function"):
        ld.audit(lambda A, y, alpha: pool.submit(right, A, y, alpha).result(), **QUICK)


def module(tmp_path, monkeypatch, source):
    (path := tmp_path / "theirs.py").write_text(source)
    spec = importlib.util.spec_from_file_location("theirs", path)
    monkeypatch.setitem(sys.modules, "theirs", found := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(found)
    return found


def test_a_module_whose_threads_are_running_would_hang_in_a_fork(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "pool = ThreadPoolExecutor(1)\n"
        "def solve(A, y, alpha): return pool.submit(lambda: 0 * A[0]).result()\n"
    )
    theirs = module(tmp_path, monkeypatch, source)
    with theirs.pool:
        theirs.solve(np.eye(1), None, None)
        assert ld.audit(theirs.solve, **QUICK).verdict == "pass"


def test_a_module_that_was_loaded_from_a_path(tmp_path, monkeypatch):
    theirs = module(tmp_path, monkeypatch, "def zeros(A): return 0 * A[0]")
    assert ld.audit(lambda A, y, alpha: theirs.zeros(A), **QUICK).verdict == "pass"


def test_ctrl_c_ends_an_audit_whose_solver_hangs(tmp_path):
    (tmp_path / "hangs.py").write_text(
        "import os, time\n"
        "def solve(A, y, alpha):\n"
        "    os.kill(os.getppid(), 2)\n"
        "    time.sleep(600)\n"
    )
    command = [sys.executable, "-m", "lassodual", "audit", "--solver", tmp_path / "hangs.py:solve"]
    done = subprocess.run([*command, "--startup", "600"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, b"Interrupted.")


def test_a_script_with_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import lassodual as ld\n"
        "print('once')\n"
        "print(ld.audit(lambda A, y, a: 0 * A[0], family='zero-y', count=2, jobs=2).verdict)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert done.stdout == "once\npass\n"


@pytest.mark.parametrize("killed", [False, True])
def test_nothing_that_a_hung_command_started_outlives_the_audit(tmp_path, killed):
    pids = tmp_path / "pids"
    program = (
        "import os, subprocess, sys, time\n"
        "child = subprocess.Popen(['sleep', '600'])\n"
        "print(os.getpid(), child.pid, file=open(sys.argv[1], 'a'), flush=True)\n"
        + ("os.kill(os.getppid(), 9)\n" if killed else "")
        + "time.sleep(600)"
    )
    command = [sys.executable, "-c", program, str(pids)]
    limit = 60 if killed else 1
    code = (
        "import lassodual as ld\n"
        f"ld.testing.assert_solves({command}, [[1]], [1], 1, timeout={limit}, startup={limit})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == -9 if killed else "timed out" in done.stderr
    started = [int(pid) for pid in pids.read_text().split()]
    assert started
    for _ in range(200):
        running = (p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != "zombie")
        if not (left := set(running) & set(started)):
            break
        time.sleep(0.05)
    assert not left
