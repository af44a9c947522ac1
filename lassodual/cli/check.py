"""`lassodual check`."""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from lassodual.cli.inputs import (
    Data,
    File,
    column_names,
    given_flags,
    is_instance_file,
    model_options,
    printable,
    read_data,
    read_model,
)
from lassodual.cli.output import Json, exit_status
from lassodual.errors import InputError

if TYPE_CHECKING:
    from lassodual.conventions import Convention
    from lassodual.files.coefficients import CoefficientTable
    from lassodual.model import Model
    from lassodual.verbs.check.answers import Check

Penalties = Annotated[
    list[str] | None,
    typer.Option(
        "--alpha",
        "--lambda",
        "--alphas",
        "--lambdas",
        metavar="A|FILE",
        help="The penalty, in the convention's units. For a path, one for each column of --coef: "
        "with commas between, or in a file. With none, find the problem that the answer solves.",
        show_default=False,
    ),
]
# These have no meaning while the penalty is being found.
NEED_A_PENALTY = ("--l1-ratio", "--l2", "--weights", "--no-standardize", "--dual", "--gap")


def _penalties(given: list[str], decimal: str | None) -> list[float]:
    from lassodual import files

    found: list[float] = []
    for word in given:
        try:
            found += [float(each) for each in word.split(",")]
        except ValueError:
            if not Path(word).exists():
                raise InputError(f"--alpha takes numbers or a file, but is {word!r}.") from None
            found += files.read_vector(word, decimal).tolist()
    return found


def _in_headings(answers: "CoefficientTable") -> list[float]:
    """The penalties of a path, where they head its columns and do not merely count them."""
    from lassodual.files.names import positions

    with suppress(ValueError):
        if answers.headings and not positions(answers.headings):
            return [float(heading) for heading in answers.headings]
    return []


def _answers(coef: Path, names: list[str], b: float | None, decimal: Any) -> "CoefficientTable":
    import numpy as np

    from lassodual import files

    found = files.read_coefficient_table(coef, names, decimal)
    if b is None:
        return found
    if found.X.shape[1] > 1 or (found.intercepts is not None and found.intercepts[0] != b):
        raise InputError(f"{coef} has another intercept. Omit --intercept-value.")
    return replace(found, intercepts=np.array([b]))


def _points(answers: "CoefficientTable", is_matrix: bool, count: int) -> list[tuple[Any, Any]]:
    """`x` and its intercept for each of `count` penalties."""
    X, intercepts = answers.X, answers.intercepts
    points = [(x, None if intercepts is None else intercepts[k]) for k, x in enumerate(X.T)]
    points = [(X, intercepts)] if is_matrix else points
    if len(points) != count:
        raise InputError(
            f"--coef holds {len(points)} answers. Give one penalty for each with --alpha or "
            "--lambda: with commas between, or in a file."
        )
    return points


def _named(model: "Model") -> "Model":
    """The diagnosis then calls columns what the table of coefficients calls them."""
    if model.design.names or not model.regression:
        return model
    named = replace(model.design, names=tuple(column_names(model)))
    return model.as_regression(replace(model.regression, design=named))


def _report(result: Any, names: list[str], as_json: bool, more: str = "") -> NoReturn:
    if as_json:
        print(json.dumps(result.to_dict() | {"columns": names}, allow_nan=False))
    else:
        rows = [(label, text) for label, text in result.rows() if not label.startswith("better")]
        print("\n".join(f"{label:<18} {printable(text)}" for label, text in rows) + more)
    raise typer.Exit(exit_status([result.verdict]))


def _beside_better(result: "Check", x: Any, names: list[str]) -> str:
    """The coefficients that differ from a better point's, as a table."""
    import numpy as np

    if (better := result.better) is None:
        return ""
    if result.intercept is not None:
        names = ["(Intercept)", *names]
        x = np.insert(x, 0, result.intercept, axis=0)
        better = np.insert(better, 0, result.better_intercept, axis=0)
    places = [place for place in np.ndindex(x.shape) if x[place] != better[place]]
    labels = [printable(names[j]) + "".join(f" [{k + 1}]" for k in task) for j, *task in places]
    width = max(map(len, labels), default=0)
    return f"\n\n  {'':<{width}}  {'given':>17}  {'better':>17}" + "".join(
        f"\n  {label:<{width}}  {x[place]:>17.10g}  {better[place]:>17.10g}"
        for label, place in zip(labels, places, strict=True)
    )


def _identified(data: Data, answers: "CoefficientTable", rtol: float, flags: list[str]) -> Any:
    from lassodual.verbs.check.reading import without_intercept_column
    from lassodual.verbs.identify.identification import identify

    if needy := [flag for flag in flags if flag in NEED_A_PENALTY]:
        raise InputError(f"{needy[0]} needs a penalty. Give it with --alpha.")
    table, width = data.table, answers.X.shape[1]
    is_matrix = width > 1 and (table.y.ndim > 1 or len(set(table.y)) == width)
    ((x, b),) = _points(answers, is_matrix, 1)
    if b is None:
        x, b = without_intercept_column(table.design, x)
    known = {key: data.keywords[key] for key in ("loss", "penalty") if f"--{key}" in flags}
    s = table.sample_weight
    return identify(table.design, table.y, x, b, rtol=rtol, sample_weight=s, **known)


def _solver(data: Data) -> "Convention":
    from lassodual import conventions

    solver = conventions.get(data.convention, data.keywords["loss"])
    if solver.fits_intercept and not data.keywords["intercept"]:
        note = f"{solver.name} fits an intercept by default, and this model has none"
        print(f"Note: {note}. If the fit had one, add --intercept.", file=sys.stderr)
    return solver


@model_options
def check(
    file: File,
    coef: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The coefficients, in order or by name: text or JSON."),
    ],
    alpha: Penalties = None,
    intercept_value: Annotated[
        float | None, typer.Option(metavar="B", help="The intercept, if --coef has none.")
    ] = None,
    dual: Annotated[Path | None, typer.Option(metavar="FILE", help="The solver's p.")] = None,
    gap: Annotated[float | None, typer.Option(metavar="G", help="The gap that it reports.")] = None,
    rtol: Annotated[
        float, typer.Option(metavar="R", help="The excess allowed, as a share of the optimum.")
    ] = 1e-6,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Judge another solver's answer, and say why it is wrong."""
    from lassodual import files
    from lassodual.verbs.check import answers, paths, reading

    decimal, solver = options["decimal"], None
    alphas = _penalties(alpha or [], decimal)
    if is_instance_file(file):
        stored = read_model(file, **options)
        names, models = column_names(stored), [*map(stored.with_alpha, alphas)] or [stored]
        given = _answers(coef, names, intercept_value, decimal)
    else:
        data = read_data(file, **options)
        names = list(data.table.columns)
        given = _answers(coef, names, intercept_value, decimal)
        if not (alphas := alphas or _in_headings(given)):
            flags = given_flags(options) + ["--dual"] * bool(dual) + ["--gap"] * (gap is not None)
            _report(_identified(data, given, rtol, flags), names, as_json)
        models, solver = [*map(data.model, alphas)], _solver(data)
    points, results = _points(given, models[0].tasks is not None, len(models)), []
    if len(points) > 1 and (dual or gap is not None):
        raise InputError("--dual and --gap are for one answer, and not for a path. Omit them.")
    p = files.read_vector(dual, decimal) if dual else None
    if p is None and given.X.shape[1] == 1:
        p = files.read_coefficients(coef, names, decimal).p
    for model, (x, b) in zip(models, points, strict=True):
        if b is None and model.intercept:
            x, b = reading.without_intercept_column(model.design, x)
        result = answers.check(_named(model), x, rtol, intercept=b, p=p, gap=gap)
        results.append(result.made_by(solver) if solver else result)
    if len(results) > 1:
        _report(paths.gathered(alphas, results), names, as_json)
    _report(results[0], names, as_json, _beside_better(results[0], x, names))
