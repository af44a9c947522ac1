"""`lassodual check`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from lassodual.cli.inputs import File, column_names, model_options, printable, read_model
from lassodual.cli.output import Json, exit_status


@model_options
def check(
    file: File,
    coef: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The coefficients, in order or by name: text or JSON."),
    ],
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
    import lassodual as ld

    model = read_model(file, **options)
    names = column_names(model)
    # The diagnosis then calls columns what the table below calls them.
    model = model.rebuilt(model.f, replace(model.design, names=tuple(names)), model.g)
    answer = ld.files.read_coefficients(coef, names, options["decimal"])
    if intercept_value is not None and answer.intercept not in (None, intercept_value):
        raise ld.InputError(f"{coef} has another intercept. Omit --intercept-value.")
    result = ld.check(
        model,
        answer.x,
        rtol,
        intercept=answer.intercept if intercept_value is None else intercept_value,
        p=answer.p if dual is None else ld.files.read_vector(dual, options["decimal"]),
        gap=gap,
    )
    if as_json:
        print(json.dumps(result.to_dict() | {"columns": names}, allow_nan=False))
        raise typer.Exit(exit_status([result.verdict]))
    for label, text in result.rows():
        if not label.startswith("better"):
            print(f"{label:<18} {printable(text)}")
    if result.better is not None:
        changed = (answer.x != result.better).nonzero()[0]
        rows = [(printable(names[j]), answer.x[j], result.better[j]) for j in changed]
        if model.intercept:
            rows.insert(0, ("(Intercept)", result.intercept, result.better_intercept))
        width = max((len(name) for name, _, _ in rows), default=0)
        print(f"\n  {'':<{width}}  {'given':>17}  {'better':>17}")
        for name, given, better in rows:
            print(f"  {name:<{width}}  {given:>17.10g}  {better:>17.10g}")
    raise typer.Exit(exit_status([result.verdict]))
