"""Python hears a signal only between calls, so no call may be long."""

import signal
import time

import numpy as np
import pytest

import lassodual as ld

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")


@pytest.mark.parametrize("verb", [ld.prove, ld.path])
def test_a_signal_is_heard_within_two_seconds_at_a_support_of_1100(verb):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((1300, 1100))
    model = ld.lasso(A, A @ rng.uniform(1, 2, 1100), 1)
    verb(ld.lasso(A[:, :400], A[:, 0], 1))
    assert np.count_nonzero(ld.solve(model).x) == 1100
    heard = [time.thread_time()]
    before = signal.signal(signal.SIGVTALRM, lambda *_: heard.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    try:
        verb(model)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert np.diff([*heard, time.thread_time()]).max() < 2
