"""Read a model from a file and the options.

A command declares `file: File` and `**options`, is decorated with `model_options`, and calls
`read_model(file, **options)`.
"""

import inspect
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lassodual.cli import flags
from lassodual.errors import InputError

if TYPE_CHECKING:
    from lassodual.files import Table
    from lassodual.model import Model


FILE = typer.Argument(
    metavar="FILE",
    help="An instance (.json), or data: CSV, TSV, .npy, .npz, .mat, Matrix Market or LIBSVM. "
    "It may end in .gz, .bz2 or .xz.",
    show_default=False,
)
File = Annotated[Path, FILE]
OptionalFile = Annotated[Path | None, FILE]


@dataclass(frozen=True, eq=False)
class Data:
    """A table, and the rest of what `conventions.model` takes but the penalty's strength."""

    table: "Table"
    convention: str
    keywords: dict[str, Any]
    l2: float | None = None

    def model(self, alpha: float) -> "Model":
        from lassodual import conventions
        from lassodual.data.inputs import scalar

        A, y = self.table.design, self.table.y
        try:
            model = conventions.model(self.convention, A, y, alpha, **self.keywords)
        except InputError as error:
            hint = " For labels, choose a --loss such as logistic or multinomial."
            is_number_wanted = y.dtype.kind == "U" and "is text" in str(error)
            raise InputError(f"{error}{hint * is_number_wanted}") from None
        if self.l2 is None:
            return model
        ridge = scalar(self.l2, "l2", nonnegative=True)
        return model.as_regression(replace(model.require_regression("--l2"), l2=ridge))


def is_instance_file(file: Path) -> bool:
    from lassodual.files.text import suffix_of

    return suffix_of(file) == ".json"


def read_data(
    file: Path,
    *,
    target: flags.Target = None,
    alpha: flags.Alpha = None,
    loss: flags.Loss = None,
    delta: flags.Delta = None,
    tau: flags.Tau = None,
    penalty: flags.Penalty = None,
    groups: flags.Groups = None,
    sequence: flags.Slopes = None,
    l2: flags.Ridge = None,
    intercept: flags.Intercept = False,
    convention: flags.Convention = None,
    l1_ratio: flags.Ratio = None,
    positive: flags.Positive = False,
    weights: flags.Weights = None,
    sample_weight: flags.SampleWeight = None,
    no_standardize: flags.Raw = False,
    response: flags.Response = None,
    drop: flags.Drop = None,
    factor: flags.Factor = None,
    drop_incomplete: flags.Incomplete = False,
    header: flags.Header = None,
    decimal: flags.Decimal = None,
) -> Data:
    """A data file under the options. `alpha` is left to the caller."""
    options = dict(locals())
    from lassodual import conventions, files
    from lassodual.cli import parameters

    convention = convention or "textbook"
    if no_standardize and not conventions.get(convention).standardises:
        raise InputError("--no-standardize is only for --convention glmnet. Omit it.")
    if l2 is not None and (convention != "textbook" or l1_ratio is not None):
        raise InputError(
            "--l2 is in the textbook's units. With a convention, use --l1-ratio alone."
        )
    table = files.read_table(
        file,
        target,
        response=response,
        multitask=penalty == "multitask",
        sample_weight=sample_weight,
        drop=drop or (),
        factor=factor or (),
        drop_incomplete=drop_incomplete,
        header=header,
        decimal=decimal,
    )
    for note in table.notes:
        print(f"Note: in {file}, {note}.", file=sys.stderr)
    keywords = dict(zip(("loss", "penalty"), parameters.for_table(options, table), strict=True))
    factors = None
    if weights is not None and parameters.penalty_name(options) == "group":
        factors = files.read_vector(weights, decimal)
    elif weights is not None:
        factors = files.read_coefficients(weights, table.columns, decimal).x
    keywords |= {
        "l1_ratio": l1_ratio,
        "weights": factors,
        "sample_weight": table.sample_weight,
        "positive": positive,
        "intercept": intercept,
        "standardize": not no_standardize,
    }
    return Data(table, convention, keywords, l2)


OPTIONS = {
    name: parameter
    for name, parameter in inspect.signature(read_data).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY
}


# The options that choose the loss and the penalty, with or without a file.
CHOICES = ("loss", "delta", "tau", "penalty", "groups", "sequence")


def given_flags(options: dict[str, Any], but: Collection[str] = ()) -> list[str]:
    """The flags of the options that the user gave, apart from those named in `but`."""
    given = (name for name in options if options[name] != OPTIONS[name].default)
    return ["--" + name.replace("_", "-") for name in given if name not in but]


def _instances(file: Path, options: dict[str, Any]) -> list[tuple[str, "Model"]]:
    from lassodual import files

    if others := given_flags(options, but=("alpha", "loss", "penalty")):
        raise InputError(f"{file} states its own model, so {others[0]} is not for it. Omit it.")
    found = [(problem.name, problem.model) for problem in files.read_problems(file)]
    for name, model in found:
        regression = model.require_regression(name)
        for part, own in (("loss", regression.loss.name), ("penalty", regression.penalty.name)):
            if options.get(part) not in (None, own):
                raise InputError(f"{name!r} in {file} has the {own} {part}. Omit --{part}.")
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


def example_model(rows: int, cols: int, **options: Any) -> "Model":
    """A random model under the options. Groups or a sequence bring their own number of columns."""
    from lassodual import instances
    from lassodual.cli.parameters import loss_and_penalty

    keywords = {name: options.get(name) for name in ("intercept", "positive", "l2")}
    if others := given_flags(options, but=(*keywords, "alpha", *CHOICES)):
        raise InputError(f"{others[0]} describes a file. Give FILE, or omit it.")
    loss, penalty = loss_and_penalty(options)
    size = rows, cols if isinstance(penalty, str) else None
    model = instances.draw("gaussian", 0, loss, *size, penalty=penalty).model(**keywords)
    return model if options.get("alpha") is None else model.with_alpha(options["alpha"])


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
