import runpy
import signal
import subprocess
import sys
import urllib.request

import psutil
import pytest
from serving import PATIENCE, served

from lassodual import InputError, course, extras


def learn(folder, *arguments):
    command = [sys.executable, "-m", "lassodual", "learn", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def test_listing_shows_ten_lessons_and_writes_nothing(tmp_path):
    done = learn(tmp_path, "--list")
    lines = done.stdout.splitlines()
    assert done.returncode == 0
    assert [int(line[:2]) for line in lines[::2]] == list(range(1, 11))
    assert lines[6] == "4  The dual is a projection"
    assert all(line.endswith("?") for line in lines[1::2])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["4", "04", "Projection", "04_projection.py"])
def test_a_lesson_is_found_by_number_or_word(name):
    assert course.find(name).file == "04_projection.py"


@pytest.mark.parametrize("name", ["0", "11", "dual", "nothing"])
def test_an_unknown_or_ambiguous_lesson_is_refused(name):
    with pytest.raises(InputError, match="from 1 to 10"):
        course.find(name)


def test_copying_keeps_edits_and_restores_what_was_deleted(tmp_path):
    course.copy(tmp_path)
    edited, deleted = tmp_path / "01_dual_norms.py", tmp_path / "diabetes.csv"
    edited.write_text("mine")
    deleted.unlink()
    course.copy(tmp_path)
    assert edited.read_text() == "mine"
    assert deleted.read_bytes() == (course.source() / deleted.name).read_bytes()


def test_a_folder_that_cannot_be_made_is_bad_input(tmp_path):
    (tmp_path / "file").write_text("mine")
    done = learn(tmp_path, "--dir", "file")
    assert done.returncode == 2
    assert "Cannot write to the folder 'file'" in done.stderr


def test_a_missing_extra_gives_the_command():
    with pytest.raises(InputError, match=r'no_such_module.*pip install "\.\[learn\]"'):
        extras.require_extra("learn", "json", "no_such_module")


@pytest.mark.parametrize("arguments", [("--dir", "my course"), ("4", "--present")])
def test_the_server_is_on_the_loopback_address_and_asks_for_its_token(tmp_path, arguments):
    with served(tmp_path, *arguments) as (address, server):
        listening = [c for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(address.split("?")[0]) as reply:
            assert "login" in reply.url
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) in (0, 130)


def test_marimo_gets_a_path_with_spaces_whole_and_in_this_process(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "argv", ["lassodual", "learn"])
    monkeypatch.setattr(runpy, "run_module", lambda name, **_: seen.extend([name, *sys.argv[1:]]))
    course.serve(tmp_path / "My Documents", present=True, port=None, browser=True)
    assert (seen[:2], seen[-1]) == (["marimo", "run"], str(tmp_path / "My Documents"))
