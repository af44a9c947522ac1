"""`lassodual solve`."""

import json
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import typer

from lassodual.cli.inputs import File, column_names, model_options, printable, read_model
from lassodual.cli.output import Json, exit_status

if TYPE_CHECKING:
    from lassodual.model import Model
    from lassodual.verbs.solve.solution import Solution


def _headings(model: "Model", targets: Sequence[str]) -> list[str]:
    """The class or the task of each column of a matrix `x`."""
    if model.tasks is None:
        return []
    if len(targets) == model.tasks:
        return list(targets)
    regression = model.require_regression("solve")
    if model.labels and regression.loss.pivots(model.y) is not None:
        return [_label(label) for label in model.labels]
    return [f"task {k + 1}" for k in range(model.tasks)]


def _label(label: Any) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _describe(solution: "Solution", names: list[str], headings: list[str]) -> Iterator[str]:
    import numpy as np

    model, x = solution.model, solution.x.reshape(len(names), -1)
    yield f"{solution.verdict}: {solution.lower!r} ≤ optimum ≤ {solution.upper!r}"
    yield (
        f"{model.shape[0]} rows, textbook α = {model.alpha:.12g}, "
        f"{np.count_nonzero(x)} of {x.size} coefficients are nonzero"
    )
    if solution.held:
        held = ", ".join(names[j] for j in solution.held)
        yield f"With {held} held at zero: {solution.restricted_lower!r} ≤ optimum"
    if model.labels and headings != [*map(_label, model.labels)]:
        first, last = map(_label, model.labels)
        yield f"The coefficients favour y = {last} over y = {first}."
    entries = [("(Intercept)", np.ravel(solution.intercept))] if model.intercept else []
    entries += [(names[j], x[j]) for j in np.flatnonzero(x.any(axis=1))]
    rows = [[name, *(f"{value: .12g}" for value in values)] for name, values in entries]
    if headings and rows:
        rows.insert(0, ["", *(f" {heading}" for heading in headings)])
    yield from _table([[*map(printable, row)] for row in rows])


@model_options
def solve(file: File, as_json: Json = False, **options: Any) -> None:
    """Solve a table or an instance, with proved bounds on the optimum."""
    import lassodual as ld

    model = read_model(file, **options)
    names, regression = column_names(model), model.require_regression("solve")
    # The caveat then calls columns what the table calls them.
    named = replace(regression, design=replace(model.design, names=tuple(names)))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        solution = ld.solve(model.as_regression(named))
    if solution.caveat:
        print(f"Note: {printable(solution.caveat)}", file=sys.stderr)
    headings = _headings(model, options["target"] or ())
    if as_json:
        extras = {"columns": names, "labels": model.labels, "headings": headings}
        about = {key: value for key, value in extras.items() if value}
        print(json.dumps(solution.to_dict() | about, allow_nan=False))
    else:
        for line in _describe(solution, names, headings):
            print(printable(line))
    raise typer.Exit(exit_status([solution.verdict]))
