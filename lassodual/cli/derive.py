"""`lassodual derive`."""

from typing import Annotated, Any

import typer

from lassodual.cli.inputs import OptionalFile, example_model, model_options, read_model
from lassodual.cli.output import PROVED, Json, exit_status
from lassodual.errors import InputError

FORMATS = ("text", "markdown", "latex")
ROWS, COLS = 8, 5

Route = Annotated[
    str,
    typer.Option(
        "--route", metavar="NAME", help="lagrangian, subgradients, conjugates, kkt or minimax."
    ),
]
Symbols = Annotated[
    str,
    typer.Option(
        "--symbols",
        metavar="NAMES",
        help="textbook, statistics, four names for A, x, alpha and p as in X,beta,lambda,u, "
        "or some as in p=theta.",
        show_default=False,
    ),
]
Format = Annotated[str, typer.Option("--format", metavar="|".join(FORMATS), help="The output.")]
Checks = Annotated[bool, typer.Option(help="Show each step's check. It is run either way.")]


@model_options
def derive(
    file: OptionalFile = None,
    route: Route = "lagrangian",
    symbols: Symbols = "",
    form: Format = "text",
    checks: Checks = True,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Derive the dual step by step, and check each step on FILE or on a small random instance."""
    import lassodual as ld

    if form not in FORMATS:
        raise InputError(f"There is no format {form!r}. Choose {', '.join(FORMATS)}.")
    if as_json and form != "text":
        raise InputError(f"--json and --format {form} ask for two outputs. Keep one.")
    model = example_model(ROWS, COLS, **options) if file is None else read_model(file, **options)
    derivation = ld.derive(model, route, symbols)
    print(derivation.to_json() if as_json else getattr(derivation, form)(checks=checks).rstrip())
    passed = derivation.verdict == ld.Verdict.CONSISTENT
    raise typer.Exit(PROVED if passed else exit_status([derivation.verdict]))
