"""Where a campaign's tasks run: in this process, in joblib's, or on a Dask cluster."""

import functools
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from lassodual.errors import InputError
from lassodual.extras import require_extra

Task = Callable[[int], dict[str, Any]]
Pool = tuple[Callable[..., Any], Callable[[], int]]
"""How to submit a call, and how many workers there are now."""

# Each worker may run this far ahead of the oldest unfinished task, which bounds the memory.
AHEAD = 32
CONNECT_SECONDS = 10
# The precision of balls and the limit on threads belong to a whole process, so the threads of a
# Dask worker take turns.
_TURN = threading.RLock()


@functools.cache
def _thread_pools() -> Any:
    # SciPy brings a BLAS of its own, and only a loaded library can be limited.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _call(task: Task, index: int) -> dict[str, Any]:
    """BLAS rounds differently on different numbers of threads, so every task gets one."""
    with _TURN, _thread_pools().limit(limits=1):
        return task(index)


def _follow(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end when it lets go of the pipe, as it does if killed."""

    def watch() -> None:
        with suppress(OSError):
            lifeline.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _processes(jobs: int, tasks: int) -> Iterator[Pool]:
    # `joblib.Parallel` hoards results for a slow reader and keeps its workers afterwards.
    from multiprocessing import Pipe

    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    size = min(cpu_count() if jobs == -1 else jobs, tasks)
    theirs, ours = Pipe(duplex=False)
    pool = ProcessPoolExecutor(size, initializer=_follow, initargs=(theirs,))
    try:
        yield pool.submit, lambda: size
    except BrokenExecutor as error:
        raise InputError(f"A worker was lost, so the campaign stopped. {error}") from error
    finally:
        ours.close()
        pool.shutdown()
        theirs.close()


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address!r}: {error}. Start one with "
            "`dask scheduler`, and give its address, such as tcp://127.0.0.1:8786."
        ) from None
    # Workers come and go, and counting them takes a message, so count once a second.
    size = functools.lru_cache(1)(lambda second: max(1, len(client.nthreads())))
    with client:
        try:
            yield functools.partial(client.submit, pure=False), lambda: size(int(time.monotonic()))
        except (CancelledError, KilledWorker, ConnectionError) as error:
            raise InputError(f"The cluster was lost, so the campaign stopped. {error}") from error


def require_valid(jobs: int, scheduler: str | None) -> None:
    if not isinstance(jobs, int) or (jobs < 1 and jobs != -1):
        raise InputError(f"jobs must be 1 or more, or -1 for every core, but is {jobs!r}.")
    if scheduler is not None and jobs != 1:
        raise InputError("Give jobs or a scheduler, not both: a cluster uses all of its workers.")
    if scheduler is not None:
        require_extra("cluster", "distributed")


def records(
    task: Task, indices: range, jobs: int, scheduler: str | None
) -> Generator[dict[str, Any], None, None]:
    """`task` on each index, in order."""
    if not indices or (scheduler is None and jobs == 1):
        yield from (_call(task, index) for index in indices)
        return
    pool = _processes(jobs, len(indices)) if scheduler is None else _cluster(scheduler)
    with pool as (submit, size):
        pending: deque[Any] = deque()
        for index in indices:
            pending.append(submit(_call, task, index))
            while pending and (len(pending) >= AHEAD * size() or index == indices[-1]):
                yield pending.popleft().result()
