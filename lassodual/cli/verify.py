"""`lassodual verify`."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from lassodual.cli.campaigns import Jobs, Output, Scheduler
from lassodual.cli.inputs import (
    OPTIONS,
    OptionalFile,
    model_options,
    option,
    printable,
    read_models,
)
from lassodual.cli.output import INTERRUPTED, Json, exit_status, progress
from lassodual.errors import InputError

Record = dict[str, Any]

DEFAULT_COUNT = 10
LINE = "{:<16} {:<7} {:>5} {:>10} {:>17} {:>17} {:>8} {:>8}  {}".format
HEADER = LINE("instance", "loss", "seed", "size", "primal", "dual", "gap", "map", "verdict")
PLOTTED = ["verdict", "family", "loss", "seed", "lower", "upper"]
PLOTTED += ["primal_value", "dual_value", "map_residual"]


@model_options
def verify(
    file: OptionalFile = None,
    loss: Annotated[str | None, option("--loss", "squared|sqrt", "Only this loss.")] = None,
    rows: Annotated[int | None, option("--rows", "N", "Rows of each random instance.")] = None,
    cols: Annotated[int | None, option("--cols", "P", "Columns of each one.")] = None,
    count: Annotated[int | None, option("--count", "K", "Instances for each loss.")] = None,
    seed: Annotated[int | None, option("--seed", "S", "The first seed; 0 by default.")] = None,
    family: Annotated[
        str | None, option("--family", "F", "gaussian (the default), another family, or all.")
    ] = None,
    rtol: Annotated[float, typer.Option(metavar="R", help="The relative gap to prove.")] = 1e-8,
    as_json: Json = False,
    plot: Annotated[Path | None, option("--plot", "FILE", "Draw the gaps to FILE.")] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    output: Output = None,
    **options: Any,
) -> None:
    """Prove that primal and dual agree, on random instances under both losses or on FILE."""
    from lassodual.cli import plotting

    if plot:
        plotting.require_plot(plot)
    drawing = {"rows": rows, "cols": cols, "count": count, "seed": seed, "family": family}
    if file:
        given = drawing | {"scheduler": scheduler, "output": output}
        _refuse([name for name, value in given.items() if value is not None], "random instances")
        total, records = _from_file(file, rtol, loss=loss, **options)
    else:
        _refuse([name for name in options if options[name] != OPTIONS[name].default], "a FILE")
        campaign = {"jobs": jobs, "scheduler": scheduler, "output": output}
        total, records = _at_random(loss, rtol, campaign, **drawing)  # type: ignore[arg-type]
    verdicts: Counter[str] = Counter()
    refined, plotted, interrupted = 0, [], False
    try:
        with progress("Verifying", total) as advance:
            for record in records:
                text = json.dumps(record) if as_json else _describe(record, total == 1)
                print(text if as_json or verdicts else f"{HEADER}\n{text}", flush=True)
                verdicts[record["verdict"]] += 1
                refined += record["refined"]
                if plot:
                    plotted.append({key: record.get(key) for key in PLOTTED})
                advance()
    except KeyboardInterrupt:
        interrupted = True
        print(f"\nInterrupted after {verdicts.total()} of {total}.", file=sys.stderr)
    if not as_json and verdicts:
        print(f"\n{_summary(verdicts, refined, rtol)}")
    if plot and plotted and not interrupted:
        plotting.save_verification(plotted, plot)
    raise typer.Exit(INTERRUPTED if interrupted else exit_status(verdicts))


def _refuse(names: list[str], purpose: str) -> None:
    if names:
        raise InputError(f"--{names[0].replace('_', '-')} is only for {purpose}. Omit it.")


def _from_file(file: Path, rtol: float, **options: Any) -> tuple[int, Iterator[Record]]:
    from lassodual.verbs.verify.records import record

    models, command = read_models(file, **options), shlex.join(["lassodual", *sys.argv[1:]])
    records = (
        record(model, rtol, name=name, columns=model.design.names, command=command)
        for name, model in models
    )
    return len(models), records


def _at_random(
    loss: str | None,
    rtol: float,
    campaign: dict[str, Any],
    *,
    rows: int | None,
    cols: int | None,
    count: int | None,
    seed: int | None,
    family: str | None,
) -> tuple[int, Iterator[Record]]:
    from lassodual import catalog, instances
    from lassodual.campaign import run
    from lassodual.data.inputs import require_whole
    from lassodual.verbs.verify import require_rtol
    from lassodual.verbs.verify.records import drawn

    family = "gaussian" if family is None else family
    losses = list(catalog.LOSSES) if loss is None else [catalog.require_loss(loss)]
    count = max(DEFAULT_COUNT, len(instances.names(family))) if count is None else count
    for name, number in (("--count", count), ("--rows", rows), ("--cols", cols)):
        require_whole(name, 1 if number is None else number, 1)
    require_whole("--seed", seed or 0, 0)
    settings = {"family": family, "seed": seed or 0, "losses": losses, "rows": rows, "cols": cols}
    settings["rtol"], total = require_rtol(rtol), count * len(losses)
    task = partial(drawn, **settings)  # type: ignore[arg-type]
    return total, run(task, total, {"command": "verify", **settings}, **campaign)


def _figure(number: float | None, style: str) -> str:
    return "-" if number is None else format(number, style)


def _describe(record: Record, in_full: bool) -> str:
    """A line of the table. The checks follow it where it stands alone, or did not verify."""
    lower, upper, verified = record["lower"], record["upper"], record["verdict"] == "verified"
    lines = [
        LINE(
            printable(record.get("family") or record["name"]),
            record["loss"],
            record.get("seed", "-"),
            f"{record['rows']}×{record['cols']}",
            _figure(record["primal_value"], ".11g"),
            _figure(record["dual_value"], ".11g"),
            _figure(None if None in (lower, upper) else upper - lower, ".1e"),
            _figure(record["map_residual"], ".1e"),
            record["verdict"] + (" (refined)" if verified and record["refined"] else ""),
        )
    ]
    if in_full or not verified:
        lines.append(f"  {lower!r} ≤ optimum ≤ {upper!r}")
        lines.append(f"  {'check':<26} {'residual':>9} {'tolerance':>9}")
        for check in record["checks"]:
            numbers = (f"{_figure(check[key], '.1e'):>9}" for key in ("residual", "tolerance"))
            lines.append(f"  {check['name']:<26} {' '.join(numbers)}")
        lines.append(f"  {record['note']}")
    if record["witness"]:
        lines.append(f"  {record['witness']['reason']}")
    if not verified:
        lines.append(f"  To reproduce it alone: {printable(record['command'])}")
    return "\n".join(lines)


def _summary(verdicts: Counter[str], refined: int, rtol: float) -> str:
    others = (f", {count} {name}" for name, count in verdicts.items() if name != "verified")
    return (
        f"{verdicts['verified']} of {verdicts.total()} verified{''.join(others)}. "
        f"Clarabel's points were refined in {refined}.\n"
        f"Verified means proved: gap = upper − lower is at most {rtol:g} of the optimum, "
        "plus rounding."
    )
