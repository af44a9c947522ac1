"""Threads leave one another's precision, and the caller's, as they found it."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flint import ctx

import lassodual as ld
from lassodual.arithmetic.precision import current_bits, working_precision


def test_each_thread_keeps_its_own_bits():
    def seen(bits):
        with working_precision(bits):
            time.sleep(0.005)
            with working_precision(2 * bits):
                inner = ctx.prec
            time.sleep(0.005)
            return ctx.prec, inner

    with ctx.workprec(77), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(seen, range(100, 108))) == [(n, 2 * n) for n in range(100, 108)]
        assert ctx.prec == 77


def test_an_error_restores_the_precision():
    before = ctx.prec
    with pytest.raises(ZeroDivisionError), working_precision(999):
        raise ZeroDivisionError
    assert current_bits() == before


def test_verbs_in_threads_leave_the_callers_precision():
    model = ld.sqrt_lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 0.5)
    with ctx.workprec(77), ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda verb: verb(model), [ld.solve, ld.exact, ld.prove] * 4))
        assert ctx.prec == 77


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_beside_a_busy_thread_has_the_callers_precision():
    before, inside = ctx.prec, threading.Event()

    def busy():
        with working_precision(999):
            inside.set()
            time.sleep(0.05)

    thread = threading.Thread(target=busy)
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        os._exit(not (ctx.prec == before == current_bits()))
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_no_other_module_touches_the_global():
    package = Path(ld.__file__).parent
    sources = {path: path.read_text(encoding="utf-8") for path in package.rglob("*.py")}
    users = [path for path, text in sources.items() if "ctx.prec" in text or "workprec" in text]
    assert users == [package / "arithmetic" / "precision.py"]
