"""`lassodual path`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from lassodual.cli import plotting
from lassodual.cli.inputs import File, column_names, model_options, printable, read_model
from lassodual.cli.output import Json

Plot = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Draw the path as PNG, SVG or PDF.")
]
MaxKnots = Annotated[
    int | None,
    typer.Option("--max-knots", metavar="N", help="Refuse a longer path; 10000 by default."),
]


@model_options
def path(
    file: File, as_json: Json = False, plot: Plot = None, max_knots: MaxKnots = None, **options: Any
) -> None:
    """List the knots at which columns enter and leave, as the penalty falls to --alpha or to 0."""
    import lassodual as ld

    if plot is not None:
        plotting.require_plot(plot)
    model = read_model(file, default_alpha=0.0, **options)
    found = ld.path(model) if max_knots is None else ld.path(model, max_knots)
    names = column_names(model)
    if as_json:
        print(json.dumps(found.to_dict() | {"columns": names}, allow_nan=False))
    else:
        count = len(found.knots)
        print(f"{count} knot{'s' * (count != 1)} above textbook α = {model.alpha:.12g}")
        # An elastic net's ridge term is held fixed here, so this is not that solver's own path.
        convention = options["convention"] if options["l1_ratio"] in (None, 1) else None
        row = ld.conventions.get(convention or "textbook", options["loss"] or "squared")
        for event in found.events:
            theirs = f"{row.name}: {event.alpha / row.factor(model.shape[0]):<18.12g}  "
            changes = [f"{names[j]} enters" for j in event.enter]
            changes += [f"{names[j]} leaves" for j in event.leave]
            changes += ["the solution jumps"] * event.jump
            knot = f"{event.alpha:<18.12g}  {theirs if row.power else ''}"
            print(f"  {knot}{printable(', '.join(changes))}")
    if plot is not None:
        plotting.save_path(found, plot, names)
