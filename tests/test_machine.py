"""The command on an unkind machine: no cache, little memory, another encoding, Ctrl-C, a bug."""

import importlib.util
import os
import resource
import signal
import subprocess
import sys

import pytest
from numba.core import caching

import lassodual as ld
from lassodual import memory

GIB = 2**30


@pytest.fixture
def fresh_kernel(tmp_path):
    """Imports a compiled function anew, as another process would. Returns its cache's hits."""

    def call(factor=2):
        file = tmp_path / "multiple.py"
        source = f"@kernel\ndef times(x):\n    return {factor} * x\n"
        file.write_text(f"from lassodual.data.compiled import kernel\n{source}")
        module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("m", file))
        exec(compile(file.read_text(), file, "exec"), vars(module))
        sys.modules["m"] = module
        assert module.times(7) == 7 * factor
        return module.times.stats.cache_hits.total()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
        yield call
    del sys.modules["m"]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda data: b""),
        ("nbi", lambda data: data[:30]),
        ("nbc", lambda data: b"not a pickle"),
        ("nbc", lambda data: data[:500] + bytes(500) + data[1000:]),
    ],
)
def test_a_damaged_cache_is_mended(fresh_kernel, suffix, damage, tmp_path):
    assert [fresh_kernel(), fresh_kernel()] == [0, 1]
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [fresh_kernel(), fresh_kernel()] == [0, 1]


def test_a_cache_that_fills_up_never_serves_the_old_source(fresh_kernel):
    fresh_kernel(2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The index fits in this, and the code does not.
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        fresh_kernel(300)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [fresh_kernel(300), fresh_kernel(300)] == [0, 1]


def test_a_changed_function_in_another_file_is_not_served_from_the_cache(tmp_path):
    header = "from lassodual.data.compiled import kernel\n"
    caller = "import inner\n@kernel\ndef outer(x):\n    return inner.times(x)\nprint(outer(7))\n"
    (tmp_path / "outer.py").write_text(header + caller)
    for factor in (2, 30):
        callee = f"@kernel\ndef times(x):\n    return {factor} * x\n"
        (tmp_path / "inner.py").write_text(header + callee)
        printed = subprocess.check_output([sys.executable, tmp_path / "outer.py"])
        assert int(printed) == 7 * factor


def test_a_function_with_the_name_of_one_that_it_calls_is_cached(tmp_path):
    header = "from lassodual.data.compiled import kernel\n"
    (tmp_path / "inner.py").write_text(header + "@kernel\ndef twice(x):\n    return 2 * x\n")
    caller = "import inner\n@kernel\ndef twice(x):\n    return inner.twice(x)\n"
    caller += "twice(7)\nprint(len(twice.stats.cache_hits))\n"
    (tmp_path / "outer.py").write_text(header + caller)
    runs = [subprocess.check_output([sys.executable, tmp_path / "outer.py"]) for _ in range(2)]
    assert list(map(int, runs)) == [0, 1]


def test_it_runs_where_no_folder_is_writable(fresh_kernel, monkeypatch):
    def refuse(*args, **keywords):
        raise PermissionError

    monkeypatch.setattr(os, "makedirs", refuse)
    assert [fresh_kernel(), fresh_kernel()] == [0, 0]


@pytest.mark.parametrize(
    ("line", "mount", "files"),
    [
        ("0::/a/b/c", "cgroup2 cgroup2 rw", ("memory.max", "memory.current", "", "max")),
        (
            "4:cpu,memory:/a/b/c\n0::/",
            "cgroup cgroup rw,cpu,memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_", 2**63 - 4096),
        ),
    ],
)
@pytest.mark.parametrize(("root", "own"), [("/", "a/b/c"), ("/a/b", "c")])
def test_a_cgroup_above_ours_limits_memory(line, mount, files, root, own, tmp_path, monkeypatch):
    limit, use, prefix, unlimited = files
    (tmp_path / "cgroup").write_text(line)
    (tmp_path / "mountinfo").write_text(f"40 36 0:36 {root} {tmp_path} rw shared:4 - {mount}\n")
    (tmp_path / own).mkdir(parents=True)
    for folder, most in ((tmp_path / own, unlimited), ((tmp_path / own).parent, GIB)):
        (folder / limit).write_text(f"{most}\n")
        (folder / use).write_text(f"{GIB - 100}\n")
        (folder / "memory.stat").write_text(f"{prefix}active_file 20\n{prefix}inactive_file 3\n")
    monkeypatch.setattr(memory, "PROCESS", tmp_path)
    assert memory.available() == 123


@pytest.mark.parametrize(
    "error", [ZeroDivisionError(), EOFError(), OSError("dlopen"), SystemExit(1)]
)
def test_an_unexpected_error_has_a_status_of_its_own(run, error, monkeypatch):
    def fail(model):
        raise error

    monkeypatch.setattr(ld, "solve", fail)
    status, out, err = run("solve problems/no-half.json")
    assert (status, out, type(error).__name__ in err) == (4, "", True)


def launch(body, **environment):
    """The command, with `body` in the place of its work."""
    code = (
        "import hashlib, signal, time; from lassodual import cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"@cli.app.command()\ndef work():\n    {body}\ncli.main()"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, "-c", code, "work"], env=os.environ | environment, **pipes
    )


def test_redirected_output_is_utf_8():
    job = launch("print('‖x‖ · α'); raise cli.InputError('α · 2')", PYTHONIOENCODING="cp1252")
    assert job.communicate() == ("‖x‖ · α\n".encode(), "Error: α · 2\n".encode())


@pytest.mark.parametrize(
    "body",
    [
        # One call of compiled code, which would take many minutes.
        "print(); hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)",
        "try: print(); time.sleep(600)\n    except KeyboardInterrupt: time.sleep(600)",
        "try: print(); time.sleep(600)\n    except KeyboardInterrupt: raise ImportError",
    ],
)
def test_ctrl_c_ends_any_work(body):
    with launch(body) as job:
        try:
            job.stdout.readline()
            job.send_signal(signal.SIGINT)
            assert (job.wait(30), b"Traceback" in job.stderr.read()) == (130, False)
        finally:
            job.kill()
