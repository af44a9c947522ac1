import json
import os
import subprocess
import sys
import time
import tracemalloc
from signal import SIGINT, SIGKILL

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lassodual import InputError, campaign

SETTINGS = {"seed": 3, "losses": ("squared", "sqrt")}


def product():
    """A closure, which travels by value. Its rounding depends on the number of BLAS threads."""

    def task(index):
        v = np.random.default_rng(index).standard_normal(50_000)
        # Listing the libraries takes far longer than the rest, so only some tasks do.
        pools = threadpool_info() if index % 20 == 0 else []
        # How many of them are loaded depends on the tests that ran before.
        threads = sorted({pool["num_threads"] for pool in pools if pool["user_api"] == "blas"})
        return {"seed": index, "value": float(v @ v), "threads": threads}

    return task


def square(index):
    return {"square": index * index}


def squares(count):
    return [{"square": index * index} for index in range(count)]


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def test_any_number_of_jobs_gives_the_same_records():
    with threadpool_limits(2):
        alone = list(campaign.run(product(), 70, SETTINGS))
    assert [record["seed"] for record in alone] == [*range(70)]
    assert {threads for record in alone for threads in record["threads"]} == {1}
    assert list(campaign.run(product(), 70, SETTINGS, jobs=2)) == alone


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_reader_that_stops_early_leaves_no_workers():
    records = campaign.run(lambda index: {"pid": os.getpid()}, 10**9, {}, jobs=2)
    pid = next(records)["pid"]
    records.close()
    assert not psutil.pid_exists(pid)


def test_one_job_imports_neither_joblib_nor_dask():
    code = (
        "import sys; from lassodual import campaign\n"
        "assert list(campaign.run(lambda i: {'i': i}, 1, {})) == [{'i': 0}]\n"
        "assert not {'joblib', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_memory_does_not_grow_with_the_count(tmp_path):
    def peak(count):
        tracemalloc.start()
        for _ in campaign.run(lambda i: {"x": str(i) * 999}, count, {}, output=tmp_path / "out"):
            pass
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert max(peak(2000), peak(2000)) < 500_000 < (tmp_path / "out").stat().st_size / 10


def test_a_file_cut_at_any_byte_resumes_with_nothing_lost_or_repeated(tmp_path):
    path = tmp_path / "out.jsonl"
    list(campaign.run(square, 4, SETTINGS, output=path))
    whole = path.read_bytes()
    assert json.loads(whole.splitlines()[0])["version"] == 1
    calls = []
    for cut in range(len(whole) + 1):
        path.write_bytes(whole[:cut])
        calls.clear()
        resumed = campaign.run(lambda i: calls.append(i) or square(i), 4, SETTINGS, output=path)
        assert list(resumed) == squares(4)
        assert path.read_bytes() == whole
        assert calls == list(range(max(0, whole[:cut].count(b"\n") - 1), 4))


def test_a_campaign_can_be_made_longer_and_is_never_made_shorter(tmp_path):
    path = tmp_path / "out.jsonl"
    for count in (2, 5, 3):
        assert list(campaign.run(square, count, SETTINGS, output=path)) == squares(count)
    assert len(path.read_text().splitlines()) == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(b'"seed": 3', b'"seed": 4'), "seed is 4 there and 3 here"),
        (lambda text: text.replace(b'"version": 1', b'"version": 2'), "version is 2"),
        (lambda text: text.replace(b'"index": 1', b'"index": 0'), "damaged on line 3"),
        (lambda text: text + b"my notes", "damaged on line 5"),
        (lambda text: b"a,b\n1,2\n", "not a campaign"),
        (lambda text: b"\x93NUMPY\xff", "not a campaign"),
        (lambda text: b"[1]\n", "not a campaign"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, change, message):
    path = tmp_path / "out.jsonl"
    list(campaign.run(square, 3, SETTINGS, output=path))
    path.write_bytes(before := change(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        list(campaign.run(square, 5, SETTINGS, output=path))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "jobs must be"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:8786"}, "not both"),
        ({"output": "."}, "not a regular file"),
        ({"output": "no/such/folder"}, "Cannot write"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        list(campaign.run(square, 1, {}, **options))


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'):
        list(campaign.run(square, 1, {}, scheduler="tcp://127.0.0.1:8786"))


@pytest.mark.parametrize("signal", [SIGINT, SIGKILL])
def test_a_stopped_campaign_leaves_no_workers_and_resumes(tmp_path, signal):
    path = tmp_path / "out.jsonl"
    code = (
        "import signal, sys, time; from lassodual import campaign\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "task = lambda i: time.sleep(600 * (i >= 5)) or {'square': i * i}\n"
        "list(campaign.run(task, 99, {}, jobs=2, output=sys.argv[1]))"
    )
    process = psutil.Popen([sys.executable, "-c", code, path], stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: path.exists() and path.read_text().count("\n") == 6)
        with pytest.raises(InputError, match="another campaign"):
            list(campaign.run(square, 99, {}, output=path))
        workers = [child for child in process.children() if "popen" in str(child.cmdline())]
    finally:
        os.kill(process.pid, signal)
        process.wait()
    assert len(workers) == 2
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    assert list(campaign.run(square, 99, {}, output=path)) == squares(99)


def test_a_dask_cluster_that_loses_a_worker_halfway(tmp_path):
    distributed = pytest.importorskip("distributed")
    path, records = tmp_path / "out.jsonl", []
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    ) as cluster:
        address = cluster.scheduler_address
        for record in campaign.run(product(), 120, SETTINGS, scheduler=address, output=path):
            records.append(record)
            if len(records) == 30:
                os.kill(cluster.workers[0].pid, SIGKILL)
    assert records == list(campaign.run(product(), 120, SETTINGS))
    assert [json.loads(line)["index"] for line in path.read_text().splitlines()[1:]] == [
        *range(120)
    ]
