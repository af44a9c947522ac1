"""`lassodual verify`."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from lassodual.cli.campaigns import Jobs, Output, Scheduler
from lassodual.cli.flags import option
from lassodual.cli.inputs import (
    CHOICES,
    OptionalFile,
    given_flags,
    model_options,
    printable,
    read_models,
)
from lassodual.cli.output import INTERRUPTED, Json, exit_status, progress
from lassodual.errors import InputError

Record = dict[str, Any]
# Counted by verdict, model and family.
Unverified = Counter[tuple[str, str, str]]


class Run(NamedTuple):
    total: int
    titles: list[str]
    records: Iterator[Record]


DEFAULT_COUNT = 10
DEFAULT_LOSSES = ["squared", "sqrt"]
LINE = "{:<16} {:<{width}} {:>5} {:>10} {:>17} {:>17} {:>8} {:>8}  {}".format
HEADINGS = ("instance", "loss", "seed", "size", "primal", "dual", "gap", "map", "verdict")
PLOTTED = ["verdict", "family", "loss", "penalty", "seed", "lower", "upper"]
PLOTTED += ["primal_value", "dual_value", "map_residual"]


@model_options
def verify(
    file: OptionalFile = None,
    loss: Annotated[
        str | None,
        option(
            "--loss",
            "NAME",
            "One of lassodual.losses, such as logistic, or all. By default, squared and sqrt.",
        ),
    ] = None,
    penalty: Annotated[
        str | None,
        option("--penalty", "NAME", "l1 (the default), group, multitask, slope, or all."),
    ] = None,
    rows: Annotated[int | None, option("--rows", "N", "Rows of each random instance.")] = None,
    cols: Annotated[int | None, option("--cols", "P", "Columns of each one.")] = None,
    count: Annotated[int | None, option("--count", "K", "Instances for each model.")] = None,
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
    """Prove that primal and dual agree, on random instances or on FILE."""
    from lassodual.cli import plotting

    if plot:
        plotting.require_plot(plot)
    drawing = {"rows": rows, "cols": cols, "count": count, "seed": seed, "family": family}
    options |= {"loss": loss, "penalty": penalty}
    if file:
        given = drawing | {"scheduler": scheduler, "output": output}
        _refuse([f"--{name}" for name in given if given[name] is not None], "random instances")
        total, titles, records = _from_file(file, rtol, **options)
    else:
        _refuse(given_flags(options, but=CHOICES), "a FILE")
        campaign = {"jobs": jobs, "scheduler": scheduler, "output": output}
        total, titles, records = _at_random(options, rtol, campaign, **drawing)  # type: ignore[arg-type]
    line = partial(LINE, width=max(map(len, [*DEFAULT_LOSSES, *titles])))
    verdicts: Counter[str] = Counter()
    unverified: Unverified = Counter()
    refined, plotted, interrupted = 0, [], False
    try:
        with progress("Verifying", total) as advance:
            for record in records:
                text = json.dumps(record) if as_json else _describe(record, line, total == 1)
                print(text if as_json or verdicts else f"{line(*HEADINGS)}\n{text}", flush=True)
                verdicts[record["verdict"]] += 1
                refined += record["refined"]
                if record["verdict"] != "verified" and not file:
                    unverified[record["verdict"], _model(record), record["family"]] += 1
                if plot:
                    plotted.append({key: record.get(key) for key in PLOTTED})
                advance()
    except KeyboardInterrupt:
        interrupted = True
        print(f"\nInterrupted after {verdicts.total()} of {total}.", file=sys.stderr)
    if not as_json and verdicts:
        print(f"\n{_summary(verdicts, unverified, refined, rtol)}")
    if plot and plotted and not interrupted:
        plotting.save_verification(plotted, plot)
    raise typer.Exit(INTERRUPTED if interrupted else exit_status(verdicts))


def _refuse(flags: list[str], purpose: str) -> None:
    if flags:
        raise InputError(f"{flags[0]} is only for {purpose}. Omit it.")


def _title(loss: str, penalty: str) -> str:
    return loss if penalty == "l1" else f"{loss}+{penalty}"


def _model(record: Record) -> str:
    return _title(record["loss"], record.get("penalty", "l1"))


def _from_file(file: Path, rtol: float, **options: Any) -> Run:
    from lassodual.verbs.verify.records import record

    models, command = read_models(file, **options), shlex.join(["lassodual", *sys.argv[1:]])
    records = (
        record(model, rtol, name=name, columns=model.design.names, command=command)
        for name, model in models
    )
    parts = (model.require_regression(name) for name, model in models)
    return Run(len(models), [_title(each.loss.name, each.penalty.name) for each in parts], records)


def _at_random(
    options: dict[str, Any],
    rtol: float,
    campaign: dict[str, Any],
    *,
    rows: int | None,
    cols: int | None,
    count: int | None,
    seed: int | None,
    family: str | None,
) -> Run:
    from lassodual import choices, instances
    from lassodual.campaign import run
    from lassodual.cli import parameters
    from lassodual.data.inputs import require_whole
    from lassodual.files.names import numbered
    from lassodual.verbs.verify import require_rtol
    from lassodual.verbs.verify.records import drawn

    family = "gaussian" if family is None else family
    asked = {"loss": options["loss"], "penalty": parameters.penalty_name(options)}
    losses, penalties = (
        list(choices.KINDS[part]) if name == "all" else DEFAULT_LOSSES if name is None else [name]
        for part, name in asked.items()
    )
    given = parameters.parameters(options, None if cols is None else numbered(cols))
    choices.require_used(given, losses, penalties, "--")
    count = max(DEFAULT_COUNT, len(instances.names(family))) if count is None else count
    for name, number in (("--count", count), ("--rows", rows), ("--cols", cols)):
        require_whole(name, 1 if number is None else number, 1)
    require_whole("--seed", seed or 0, 0)
    settings = {"family": family, "seed": seed or 0, "losses": losses, "rows": rows, "cols": cols}
    # Left as `None`, these match a file that does not state them.
    settings |= {
        "penalties": None if penalties == ["l1"] else penalties,
        "parameters": given or None,
    }
    settings["rtol"] = require_rtol(rtol)
    titles = [_title(loss, penalty) for penalty in penalties for loss in losses]
    task, total = partial(drawn, **settings), count * len(titles)  # type: ignore[arg-type]
    return Run(total, titles, run(task, total, {"command": "verify", **settings}, **campaign))


def _figure(number: float | None, style: str) -> str:
    return "-" if number is None else format(number, style)


def _describe(record: Record, line: Callable[..., str], in_full: bool) -> str:
    """A line of the table. The checks follow it where it stands alone, or did not verify."""
    lower, upper, verified = record["lower"], record["upper"], record["verdict"] == "verified"
    lines = [
        line(
            printable(record.get("family") or record["name"]),
            _model(record),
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


def _breakdown(unverified: Unverified) -> Iterator[str]:
    """For each verdict and model, a line with its count in each family."""
    for (verdict, model), keys in groupby(sorted(unverified), key=lambda key: key[:2]):
        families = Counter({key[2]: unverified[key] for key in keys})
        listed = ", ".join(f"{family} {count}" for family, count in families.most_common())
        yield f"  {families.total()} {verdict} for {model}: {listed}\n"


def _summary(verdicts: Counter[str], unverified: Unverified, refined: int, rtol: float) -> str:
    others = (f", {count} {name}" for name, count in verdicts.items() if name != "verified")
    return (
        f"{verdicts['verified']} of {verdicts.total()} verified{''.join(others)}. "
        f"Clarabel's points were refined in {refined}.\n"
        f"{''.join(_breakdown(unverified))}"
        f"Verified means proved: gap = upper − lower is at most {rtol:g} of the optimum, "
        "plus rounding."
    )
