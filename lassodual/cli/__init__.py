"""The `lassodual` command. A command imports what it needs when it runs, so `--help` is quick."""

import sys

import typer

from lassodual.cli import audit, check, derive, learn, path, solve, verify
from lassodual.cli.output import BAD_INPUT
from lassodual.errors import InputError

app = typer.Typer(
    help="The Lasso's primal and dual, with a proof for every answer.",
    epilog="Exit status: 0 all proved, 1 refuted or failed, 2 bad input, 3 inconclusive.",
    add_completion=False,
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
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="lassodual")
    except (InputError, MemoryError) as error:
        cause = "The input does not fit in memory. " if isinstance(error, MemoryError) else ""
        print(f"Error: {cause}{error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
