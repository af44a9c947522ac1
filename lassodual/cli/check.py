"""`lassodual check`."""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
# These describe a penalty, so they have no meaning while that is being found.
NEED_A_PENALTY = ("--l1-ratio", "--l2", "--weights", "--no-standardize")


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


def _named(model: "Model") -> "Model":
    """The diagnosis then calls columns what the table of coefficients calls them."""
    if model.design.names:
        return model
    return model.rebuilt(model.f, replace(model.design, names=tuple(column_names(model))), model.g)


def _report(result: Any, names: list[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict() | {"columns": names}, allow_nan=False))
        return
    for label, text in result.rows():
        if not label.startswith("better"):
            print(f"{label:<18} {printable(text)}")


def _print_better(result: "Check", x: Any, names: list[str]) -> None:
    import numpy as np

    assert result.better is not None
    if result.intercept is not None:
        names = ["(Intercept)", *names]
        x, better = (
            np.insert(v, 0, b, axis=0)
            for v, b in ((x, result.intercept), (result.better, result.better_intercept))
        )
    else:
        better = result.better
    places = [place for place in np.ndindex(x.shape) if x[place] != better[place]]
    labels = [printable(names[j]) + "".join(f" [{k + 1}]" for k in task) for j, *task in places]
    width = max(map(len, labels), default=0)
    print(f"\n  {'':<{width}}  {'given':>17}  {'better':>17}")
    for label, place in zip(labels, places, strict=True):
        print(f"  {label:<{width}}  {x[place]:>17.10g}  {better[place]:>17.10g}")


def _identified(data: Data, x: Any, b: Any, rtol: float, options: dict[str, Any]) -> Any:
    import lassodual as ld

    if flags := [flag for flag in given_flags(options) if flag in NEED_A_PENALTY]:
        raise InputError(f"{flags[0]} needs a penalty. Give it with --alpha.")
    table = data.table
    if b is None:
        x, b = ld.verbs.check.reading.without_intercept_column(table.design, x)
    known = {key: data.keywords.get(key) for key in ("loss", "penalty") if options.get(key)}
    return ld.identify(
        table.design, table.y, x, b, rtol=rtol, sample_weight=table.sample_weight, **known
    )


def _checked(model: "Model", x: Any, b: Any, rtol: float, **more: Any) -> tuple["Check", Any]:
    from lassodual.verbs.check import answers, reading

    if b is None and model.intercept:
        x, b = reading.without_intercept_column(model.design, x)
    return answers.check(_named(model), x, rtol, intercept=b, **more), x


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
    import numpy as np

    from lassodual import conventions, files
    from lassodual.verbs.check.paths import gathered

    decimal, alphas = options["decimal"], _penalties(alpha or [], options["decimal"])
    data = None if is_instance_file(file) else read_data(file, **options)
    stored = None if data else read_model(file, **options)
    first = stored or data.model(1.0) if alphas or stored else None  # type: ignore[union-attr]
    names = column_names(first) if first else list(data.table.columns)  # type: ignore[union-attr]
    answers = files.read_coefficient_table(coef, names, decimal)
    X, intercepts = answers.X, answers.intercepts
    if intercept_value is not None:
        if X.shape[1] > 1 or (intercepts is not None and intercepts[0] != intercept_value):
            raise InputError(f"{coef} has another intercept. Omit --intercept-value.")
        intercepts = np.array([intercept_value])
    is_matrix = first.tasks is not None if first else not (alphas := _in_headings(answers))
    if is_matrix and (first or X.shape[1] > 1):
        points = [(X, intercepts)]
    else:
        points = [(x, None if intercepts is None else intercepts[k]) for k, x in enumerate(X.T)]
    if data and not alphas:
        result = _identified(data, *points[0], rtol, options)
        _report(result, names, as_json)
        raise typer.Exit(exit_status([result.verdict]))
    models = [data.model(a) if data else stored.with_alpha(a) for a in alphas] or [stored]  # type: ignore[union-attr]
    if len(models) != len(points):
        raise InputError(
            f"{coef} holds {len(points)} answers, and there are {len(models)} penalties. Give one "
            "for each with --alpha, with commas between or in a file."
        )
    solver = conventions.get(data.convention, data.keywords["loss"]) if data else None
    if solver and solver.fits_intercept and not options["intercept"]:
        note = f"{solver.name} fits an intercept by default, and this model has none"
        print(f"Note: {note}. If the fit had one, add --intercept.", file=sys.stderr)
    more: dict[str, Any] = {"gap": gap, "p": dual and files.read_vector(dual, decimal)}
    if len(points) > 1 and (dual or gap is not None):
        raise InputError("--dual and --gap are for one answer, and not for a path. Omit them.")
    if X.shape[1] == 1 and not dual:
        more["p"] = files.read_coefficients(coef, names, decimal).p
    checked = [_checked(m, *point, rtol, **more) for m, point in zip(models, points, strict=True)]  # type: ignore[arg-type]
    results = [each.made_by(solver) if solver else each for each, _ in checked]
    result = gathered(alphas, results) if len(results) > 1 else results[0]
    _report(result, names, as_json)
    if len(results) == 1 and result.better is not None and not as_json:
        _print_better(result, checked[0][1], names)
    raise typer.Exit(exit_status([result.verdict]))
