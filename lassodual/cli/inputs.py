"""The options that describe a model, and the one function that reads it from a file.

A command declares `file: File` and `**options`, is decorated with `model_options`, and calls
`read_model(file, **options)`.
"""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lassodual.errors import InputError

if TYPE_CHECKING:
    from lassodual.model import Model


def option(flags: str, metavar: str | None, about: str) -> Any:
    return typer.Option(flags, metavar=metavar, help=about, show_default=False)


FILE = typer.Argument(
    metavar="FILE",
    help="An instance (.json), or data: CSV, TSV, .npy, .npz, Matrix Market or LIBSVM.",
    show_default=False,
)
File = Annotated[Path, FILE]
OptionalFile = Annotated[Path | None, FILE]
Target = Annotated[str | None, option("--target", "COLUMN", "The column y: its name, or 'last'.")]
Response = Annotated[Path | None, option("--response", "FILE", "y, from a file of its own.")]
Alpha = Annotated[float | None, option("--alpha", "A", "The penalty, in the convention's units.")]
Loss = Annotated[str | None, option("--loss", "squared|sqrt", "The loss; squared by default.")]
Intercept = Annotated[bool, option("--intercept", None, "Fit an unpenalised intercept.")]
Positive = Annotated[bool, option("--positive", None, "Keep the coefficients nonnegative.")]
Convention = Annotated[
    str | None,
    option(
        "--convention",
        "NAME",
        "Whose objective: textbook (the default), sklearn, celer, skglm, adelie, statsmodels or "
        "glmnet. None implies an intercept.",
    ),
]
Ratio = Annotated[float | None, option("--l1-ratio", "R", "The L1 share of an elastic net.")]
Weights = Annotated[Path | None, option("--weights", "FILE", "A penalty factor for each column.")]
SampleWeight = Annotated[str | None, option("--sample-weight", "COLUMN", "The rows' weights.")]
Raw = Annotated[bool, option("--no-standardize", None, "As glmnet's standardize=FALSE.")]
Drop = Annotated[list[str] | None, option("--drop", "COLUMN", "Leave a column out. Repeatable.")]
Header = Annotated[
    bool | None, option("--header/--no-header", None, "Whether the first row holds names.")
]
Decimal = Annotated[str | None, option("--decimal", ".|,", "The decimal mark, where in doubt.")]


def is_instance_file(file: Path) -> bool:
    return file.suffix.lower() == ".json"


def read_models(
    file: Path,
    default_alpha: float | None = None,
    *,
    target: Target = None,
    alpha: Alpha = None,
    loss: Loss = None,
    intercept: Intercept = False,
    convention: Convention = None,
    l1_ratio: Ratio = None,
    positive: Positive = False,
    weights: Weights = None,
    sample_weight: SampleWeight = None,
    no_standardize: Raw = False,
    response: Response = None,
    drop: Drop = None,
    header: Header = None,
    decimal: Decimal = None,
) -> list[tuple[str, "Model"]]:
    """The name and the model of a table, or of each instance in an instance file.

    `default_alpha` serves a table when no `--alpha` is given.
    """
    given = dict(locals())
    from lassodual import conventions, files

    if is_instance_file(file):
        for name, parameter in OPTIONS.items():
            if name not in ("alpha", "loss") and given[name] != parameter.default:
                flag = "--" + name.replace("_", "-")
                raise InputError(f"{file} states its own model, so {flag} is not for it. Omit it.")
        found = [(problem.name, problem.model) for problem in files.read_problems(file)]
        for name, model in found:
            if loss not in (None, own := "sqrt" if model.require_lasso(name).sqrt else "squared"):
                raise InputError(f"{name!r} in {file} has the {own} loss. Omit --loss.")
        return found if alpha is None else [(name, m.with_alpha(alpha)) for name, m in found]

    convention, loss = convention or "textbook", loss or "squared"
    if not conventions.get(convention, loss).standardises and no_standardize:
        raise InputError("--no-standardize is only for --convention glmnet. Omit it.")
    if alpha is None and (default_alpha is None or l1_ratio is not None):
        raise InputError("A table needs a penalty. Give it with --alpha.")
    table = files.read_table(
        file,
        target,
        response=response,
        sample_weight=sample_weight,
        drop=drop or (),
        header=header,
        decimal=decimal,
    )
    for note in table.notes:
        print(f"Note: in {file}, {note}.", file=sys.stderr)
    model = conventions.model(
        convention,
        table.design,
        table.y,
        default_alpha if alpha is None else alpha,
        loss=loss,
        l1_ratio=1.0 if l1_ratio is None else l1_ratio,
        weights=weights and files.read_coefficients(weights, table.columns, decimal).x,
        sample_weight=table.sample_weight,
        positive=positive,
        intercept=intercept,
        standardize=not no_standardize,
    )
    return [(file.name, model)]


OPTIONS = {
    name: parameter
    for name, parameter in inspect.signature(read_models).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY
}


def read_model(file: Path, default_alpha: float | None = None, **options: Any) -> "Model":
    """The one model that a file and the options describe."""
    (_, model), *others = read_models(file, default_alpha, **options)
    if others:
        raise InputError(f"{file} holds {1 + len(others)} instances. Save the one you want alone.")
    return model


def column_names(model: "Model") -> list[str]:
    """The names of a model's columns. Those that have none count from 1."""
    from lassodual.files.names import numbered

    return list(model.design.names or numbered(model.shape[1]))


def printable(text: str) -> str:
    """`text` with its control characters escaped, so that a name cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command, as `**options`, each option of `read_models` that it does not declare."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    shared = [p for name, p in OPTIONS.items() if name not in signature.parameters]
    command.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    return command
