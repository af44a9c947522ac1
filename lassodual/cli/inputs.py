"""The options that describe a model, and the one function that reads it from a file.

A command declares `file: File` and `**options`, is decorated with `model_options`, and calls
`read_model(file, **options)`.
"""

import inspect
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lassodual.errors import InputError

if TYPE_CHECKING:
    from lassodual.files import Table
    from lassodual.model import Model


def option(flags: str, metavar: str | None, about: str) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=about, show_default=False)


FILE = typer.Argument(
    metavar="FILE",
    help="An instance (.json), or data: CSV, TSV, .npy, .npz, .mat, Matrix Market or LIBSVM. "
    "It may end in .gz, .bz2 or .xz.",
    show_default=False,
)
File = Annotated[Path, FILE]
OptionalFile = Annotated[Path | None, FILE]
Target = Annotated[
    list[str] | None,
    option("--target", "COLUMN", "The column y: its name, or 'last'. Repeat it for tasks."),
]
Response = Annotated[Path | None, option("--response", "FILE", "y, from a file of its own.")]
Alpha = Annotated[
    float | None, option("--alpha --lambda", "A", "The penalty, in the convention's units.")
]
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
Factor = Annotated[
    list[str] | None,
    option("--factor", "COLUMN", "Code a column of categories as R does. Repeatable."),
]
Incomplete = Annotated[
    bool, option("--drop-incomplete", None, "Leave out rows with NA or empty cells.")
]
Header = Annotated[
    bool | None, option("--header/--no-header", None, "Whether the first row holds names.")
]
Decimal = Annotated[str | None, option("--decimal", ".|,", "The decimal mark, where in doubt.")]


@dataclass(frozen=True, eq=False)
class Data:
    """A table, and the rest of what `conventions.model` takes but the penalty's strength."""

    table: "Table"
    convention: str
    keywords: dict[str, Any]

    def model(self, alpha: float) -> "Model":
        from lassodual import conventions

        A, y = self.table.design, self.table.y
        return conventions.model(self.convention, A, y, alpha, **self.keywords)


def is_instance_file(file: Path) -> bool:
    from lassodual.files.text import suffix_of

    return suffix_of(file) == ".json"


def read_data(
    file: Path,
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
    factor: Factor = None,
    drop_incomplete: Incomplete = False,
    header: Header = None,
    decimal: Decimal = None,
) -> Data:
    """A data file under the options. `alpha` is left to the caller."""
    from lassodual import conventions, files

    convention, loss = convention or "textbook", loss or "squared"
    if not conventions.get(convention, loss).standardises and no_standardize:
        raise InputError("--no-standardize is only for --convention glmnet. Omit it.")
    table = files.read_table(
        file,
        target,
        response=response,
        sample_weight=sample_weight,
        drop=drop or (),
        factor=factor or (),
        drop_incomplete=drop_incomplete,
        header=header,
        decimal=decimal,
    )
    for note in table.notes:
        print(f"Note: in {file}, {note}.", file=sys.stderr)
    keywords = {
        "loss": loss,
        "l1_ratio": 1.0 if l1_ratio is None else l1_ratio,
        "weights": weights and files.read_coefficients(weights, table.columns, decimal).x,
        "sample_weight": table.sample_weight,
        "positive": positive,
        "intercept": intercept,
        "standardize": not no_standardize,
    }
    return Data(table, convention, keywords)


OPTIONS = {
    name: parameter
    for name, parameter in inspect.signature(read_data).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY
}


def given_flags(options: dict[str, Any], but: Collection[str] = ()) -> list[str]:
    """The flags of the options that the user gave, apart from those named in `but`."""
    given = (name for name in options if options[name] != OPTIONS[name].default)
    return ["--" + name.replace("_", "-") for name in given if name not in but]


def _instances(file: Path, options: dict[str, Any]) -> list[tuple[str, "Model"]]:
    from lassodual import files

    if flags := given_flags(options, but=("alpha", "loss")):
        raise InputError(f"{file} states its own model, so {flags[0]} is not for it. Omit it.")
    found = [(problem.name, problem.model) for problem in files.read_problems(file)]
    for name, model in found:
        own = "sqrt" if model.require_lasso(name).sqrt else "squared"
        if options.get("loss") not in (None, own):
            raise InputError(f"{name!r} in {file} has the {own} loss. Omit --loss.")
    return found


def read_models(
    file: Path, default_alpha: float | None = None, **options: Any
) -> list[tuple[str, "Model"]]:
    """The name and the model of a table, or of each instance in an instance file.

    `default_alpha` serves a table when no `--alpha` is given.
    """
    alpha = options.get("alpha")
    if is_instance_file(file):
        found = _instances(file, options)
        return found if alpha is None else [(name, m.with_alpha(alpha)) for name, m in found]
    if alpha is None and options.get("l1_ratio") is None:
        alpha = default_alpha
    if alpha is None:
        raise InputError("A table needs a penalty. Give it with --alpha.")
    return [(file.name, read_data(file, **options).model(alpha))]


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
    """Give a command, as `**options`, each option of `read_data` that it does not declare."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    shared = [p for name, p in OPTIONS.items() if name not in signature.parameters]
    command.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    return command
