"""`lassodual learn`."""

import os
from pathlib import Path
from typing import Annotated

import typer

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
    present: Annotated[
        bool, typer.Option("--present", help="Show controls and pictures only, for a lecture.")
    ] = False,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port to use.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """List the course and open it, on a copy that you may edit."""
    from lassodual import course

    chosen = course.lessons() if lesson is None else [course.find(lesson)]
    if only_list or export is None:
        for one in chosen:
            print(f"{one.number}  {one.title}\n   {one.question}")
    if only_list:
        return
    require_extra("learn", "marimo", "matplotlib", "nbformat")
    course.copy(folder)
    if export is not None:
        for one in chosen:
            for file, new in course.export(folder / one.file, export):
                said = f"Wrote {file}" if new else f"Kept {file}. Delete it to export it again."
                print(said, flush=True)
        return
    print(f"\nYour copy is in {folder}. Ctrl-C stops the server.", flush=True)
    target = folder if lesson is None else folder / chosen[0].file
    command = course.serve_command(target, present, port, browser)
    # marimo takes this process's place, so that whatever stops the command stops the server.
    os.execv(command[0], command)
