"""The options that describe a model and its data file."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(flags: str, metavar: str | None, about: str) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=about, show_default=False)


Target = Annotated[
    list[str] | None,
    option("--target", "COLUMN", "The column y: its name, or 'last'. Repeat it for tasks."),
]
Response = Annotated[Path | None, option("--response", "FILE", "y, from a file of its own.")]
Alpha = Annotated[
    float | None, option("--alpha --lambda", "A", "The penalty, in the convention's units.")
]
Loss = Annotated[
    str | None,
    option(
        "--loss",
        "NAME",
        "squared (the default), sqrt, logistic, multinomial, poisson, huber, "
        "quantile, or another of lassodual.losses.",
    ),
]
Penalty = Annotated[
    str | None, option("--penalty", "NAME", "l1 (the default), group, multitask or slope.")
]
Groups = Annotated[
    str | None,
    option(
        "--groups",
        "SIZES|FILE",
        "The groups: sizes as in 2,1, indices as in [[0,2],[1]], or a "
        "file with a group's number for each column.",
    ),
]
Slopes = Annotated[
    str | None,
    option("--sequence", "LIST|FILE", "SLOPE's sequence; Benjamini-Hochberg by default."),
]
Delta = Annotated[float | None, option("--delta", "D", "Huber's threshold; 1 by default.")]
Tau = Annotated[float | None, option("--tau", "T", "The quantile; 0.5 by default.")]
Ridge = Annotated[float | None, option("--l2", "L", "Add L/2 times the squared norm of x.")]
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
