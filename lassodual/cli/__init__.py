"""The `lassodual` command. A command imports what it needs when it runs, so `--help` is quick."""

import io
import sys
from typing import Annotated

import typer

from lassodual.cli import audit, check, derive, learn, path, solve, verify
from lassodual.cli.output import BAD_INPUT, PIPE_CLOSED
from lassodual.errors import InputError

app = typer.Typer(
    help="The Lasso's primal and dual, with a proof for every answer.",
    epilog="Exit status: 0 all proved, 1 refuted or failed, 2 bad input, 3 inconclusive.",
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


def main() -> None:
    """Run a command. Trouble with its output must not exit with 1, which is a verdict."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        app(prog_name="lassodual")
    except SystemExit as stop:
        # Typer exits with 1 when the reader of a pipe has left.
        sys.exit(PIPE_CLOSED if isinstance(stop.__context__, BrokenPipeError) else stop.code)
    except OSError as error:
        print(f"Error: {error}", file=sys.stderr)
        # Python would try the unwritten output again as it exits.
        sys.stdout = None
        sys.exit(BAD_INPUT)
    except (InputError, MemoryError) as error:
        cause = "The input does not fit in memory. " if isinstance(error, MemoryError) else ""
        print(f"Error: {cause}{error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
