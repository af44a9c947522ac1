"""`lassodual solve`."""

import json
from typing import Any

import typer

from lassodual.cli.inputs import File, column_names, model_options, printable, read_model
from lassodual.cli.output import Json, exit_status


@model_options
def solve(file: File, as_json: Json = False, **options: Any) -> None:
    """Solve a table or an instance, with proved bounds on the optimum."""
    import lassodual as ld

    model = read_model(file, **options)
    solution, names = ld.solve(model), column_names(model)
    if as_json:
        print(json.dumps(solution.to_dict() | {"columns": names}, allow_nan=False))
    else:
        rows, cols = model.shape
        entries = [(printable(names[j]), solution.x[j]) for j in solution.x.nonzero()[0]]
        print(f"{solution.verdict}: {solution.lower!r} ≤ optimum ≤ {solution.upper!r}")
        print(
            f"{rows} rows, textbook α = {model.alpha:.12g}, "
            f"{len(entries)} of {cols} coefficients are nonzero"
        )
        if model.intercept:
            entries.insert(0, ("(Intercept)", solution.intercept))
        width = max((len(name) for name, _ in entries), default=0)
        for name, value in entries:
            print(f"  {name:<{width}}  {value: .12g}")
    raise typer.Exit(exit_status([solution.verdict]))
