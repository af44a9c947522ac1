"""The `lassodual` command. A command imports what it needs when it runs, so `--help` is quick."""

import io
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from lassodual.cli import audit, check, derive, learn, path, solve, verify
from lassodual.cli.interrupts import ended_by_ctrl_c
from lassodual.cli.output import BAD_INPUT, CRASHED, INTERRUPTED, PIPE_CLOSED
from lassodual.errors import InputError

app = typer.Typer(
    help="The Lasso's primal and dual, with a proof for every answer.",
    epilog="Exit status: 0 all proved, 1 refuted or failed, 2 bad input, 3 inconclusive, "
    "4 unexpected error.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    verify.verify,
    solve.solve,
    check.check,
    path.path,
    audit.audit,
    derive.derive,
    learn.learn,
):
    app.command(short_help=command.__doc__)(command)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lassodual {version('lassodual')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _run() -> int:
    """The command's own status. Any other way to end is raised."""
    try:
        app(prog_name="lassodual")
    except SystemExit as stop:
        # Typer also exits with 1 after a closed pipe or an `EOFError`, and so may a library.
        if stop.code in (0, BAD_INPUT) or isinstance(stop.__context__, typer.Exit):
            return int(stop.code or 0)
        cause = stop.__context__ or stop
    else:
        return 0
    raise cause


def _report(error: BaseException) -> int:
    """Tell what went wrong, and give the status for it."""
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, BrokenPipeError):
        return PIPE_CLOSED
    status, message = BAD_INPUT, f"Error: {error}"
    if isinstance(error, MemoryError):
        message = f"Error: The input does not fit in memory. {error}"
    elif isinstance(error, OSError) and error.errno is not None:
        # Python would try the unwritten output again as it exits.
        sys.stdout = None
    elif not isinstance(error, InputError):
        status, message = CRASHED, "".join(traceback.format_exception(error))
        message += "Error: lassodual stopped unexpectedly. This is no verdict on the input."
    with suppress(OSError):
        print(message, file=sys.stderr)
    return status


def main() -> None:
    """Run a command. Nothing but a verdict may exit with 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    outcome: int | BaseException
    with ended_by_ctrl_c() as interrupted:
        try:
            outcome = _run()
        except BaseException as error:
            outcome = error
    if interrupted.is_set():
        # A library may have turned the interruption into an error of its own.
        sys.exit(INTERRUPTED)
    sys.exit(outcome if isinstance(outcome, int) else _report(outcome))
