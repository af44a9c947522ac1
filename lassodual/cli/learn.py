"""`lassodual learn`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from lassodual.errors import InputError
from lassodual.extras import require_extra


def learn(
    lesson: Annotated[
        str | None, typer.Argument(help="One lesson, by its number or a word of its title.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="List the course and stop.")] = False,
    folder: Annotated[
        Path, typer.Option("--dir", help="Your copy of the course. Your edits there are kept.")
    ] = Path("lassodual-course"),
    export: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write your copy there, for Jupyter and as HTML."),
    ] = None,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="With --export, write over the exports that are there."),
    ] = False,
    present: Annotated[
        bool, typer.Option("--present", help="Show controls and pictures only, for a lecture.")
    ] = False,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port to use.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """List the course and open it, on a copy that you may edit."""
    from lassodual import course

    if replace and export is None:
        raise InputError("--replace is for exports. Add --export FOLDER.")
    chosen = course.lessons() if lesson is None else [course.find(lesson)]
    if only_list or export is None:
        for one in chosen:
            print(f"{one.number:<3}{one.title}\n   {one.question}")
    if only_list:
        return
    from lassodual.course.panel import EXTRA

    require_extra(*EXTRA, "nbformat")
    course.copy(folder)
    if export is not None:
        from lassodual.course.exports import Outcome

        said = {
            Outcome.WRITTEN: "Wrote {}",
            Outcome.KEPT: "Kept {}",
            Outcome.OUTDATED: "Kept {}, which is older than its lesson. --replace writes it again.",
        }
        for one in chosen:
            for file, outcome in course.export(folder / one.file, export, replace):
                print(said[outcome].format(file), flush=True)
        return
    print(f"\nYour copy is in {folder}. Ctrl-C stops the server.", flush=True)
    # From here Ctrl-C is marimo's, which may ask first and has its kernels to stop.
    signal.set_wakeup_fd(-1)
    course.serve(folder if lesson is None else folder / chosen[0].file, present, port, browser)
