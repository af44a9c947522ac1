"""`lassodual derive`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from lassodual.cli.inputs import OPTIONS, OptionalFile, model_options, read_model
from lassodual.cli.output import PROVED, Json, exit_status
from lassodual.errors import InputError

if TYPE_CHECKING:
    from lassodual.model import Model

FORMATS = ("text", "markdown", "latex")
# The options that still mean something without a file.
WITHOUT_FILE = {"loss", "alpha", "intercept", "positive"}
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


def _example(options: dict[str, Any]) -> "Model":
    from lassodual import catalog, instances

    for name in sorted(options.keys() - WITHOUT_FILE):
        if options[name] != OPTIONS[name].default:
            raise InputError(f"--{name.replace('_', '-')} describes a file. Give FILE, or omit it.")
    loss = options["loss"] or "squared"
    drawn = instances.draw(loss=loss, rows=ROWS, cols=COLS)
    alpha = drawn.alpha if options["alpha"] is None else options["alpha"]
    keywords = {name: options[name] for name in ("intercept", "positive")}
    return catalog.by_loss(loss, drawn.A, drawn.y, alpha, **keywords)


@model_options
def derive(
    file: OptionalFile = None,
    route: Route = "lagrangian",
    symbols: Symbols = "",
    form: Format = "text",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Derive the dual step by step, and check each step on FILE or on a small random instance."""
    import lassodual as ld

    if form not in FORMATS:
        raise InputError(f"There is no format {form!r}. Choose {', '.join(FORMATS)}.")
    if as_json and form != "text":
        raise InputError(f"--json and --format {form} ask for two outputs. Keep one.")
    model = _example(options) if file is None else read_model(file, **options)
    derivation = ld.derive(model, route, symbols)
    print(derivation.to_json() if as_json else getattr(derivation, form)().rstrip())
    passed = derivation.verdict == ld.Verdict.CONSISTENT
    raise typer.Exit(PROVED if passed else exit_status([derivation.verdict]))
