"""Run a task on the indices 0, 1, 2, …, here, on several processes or on a Dask cluster."""

from collections.abc import Generator, Mapping
from contextlib import closing
from os import PathLike
from typing import Any

from lassodual.campaign import journal, workers
from lassodual.campaign.journal import Record
from lassodual.campaign.workers import Task

__all__ = ["Record", "Task", "run"]


def run(
    task: Task,
    total: int,
    settings: Mapping[str, Any],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    output: str | PathLike[str] | None = None,
) -> Generator[Record, None, None]:
    """Yield `task(0)`, …, `task(total − 1)` in that order, in constant memory.

    `task` returns a dict of JSON's own types, with no key "index". It must be picklable if `jobs`
    is not 1 (−1 takes every core) or `scheduler` gives the address of a Dask cluster. Wherever it
    runs it has one BLAS thread, so the records do not depend on the number of workers.

    With `output`, each record is in that file before it is yielded. Records that the file already
    holds are yielded too, and not computed again, so a resumed campaign reads like a whole one.
    `settings` is everything on which `task(index)` depends, in JSON's types, and a file from other
    settings is refused. Keep `total` out of both, and a finished campaign can be made longer.
    """
    workers.require_valid(jobs, scheduler)
    if output is None:
        yield from workers.records(task, range(total), jobs, scheduler)
        return
    with closing(journal.Journal(output, settings)) as file:
        yield from file.replay(total)
        with closing(workers.records(task, range(file.count, total), jobs, scheduler)) as fresh:
            yield from map(file.append, fresh)
