import gc
import os
import shlex
import signal
from pathlib import Path

# Tests run in parallel processes, and their matrices are too small to gain from threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Spare the collector from searching all modules and tests for cycles, again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command line in the project's folder. Gives its status, output and errors."""
    from lassodual.cli import main

    monkeypatch.chdir(Path(__file__).parents[1])

    def run(line):
        words = shlex.split(line.removeprefix("lassodual "))
        monkeypatch.setattr("sys.argv", ["lassodual", *words])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
