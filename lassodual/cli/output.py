"""What all commands share: exit statuses, the `--json` option and the progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

PROVED, REFUTED, BAD_INPUT, INCONCLUSIVE, CRASHED = range(5)
INTERRUPTED, PIPE_CLOSED = 130, 141

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object for each result.")]


def exit_status(verdicts: Iterable[str]) -> int:
    """1 if anything was shown wrong, else 3 if anything was not proved, else 0."""
    seen = set(verdicts)
    if seen & {"refuted", "fail"}:
        return REFUTED
    return PROVED if seen <= {"verified", "pass"} else INCONCLUSIVE


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """A bar on standard error, on a terminal only. Call what it yields after each item."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Lines for a terminal go above the bar; lines for a pipe or a file must stay in it.
    with Progress(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda: bar.advance(task)
