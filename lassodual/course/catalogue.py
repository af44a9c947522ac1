"""Find the course's notebooks, copy them for a reader and serve them."""

import ast
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path

from lassodual.errors import InputError
from lassodual.saving import replacing

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Lesson:
    """One notebook. Its docstring holds the title and, after a blank line, the question."""

    number: int
    file: str
    title: str
    question: str


def source() -> Path:
    """The originals: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "notebooks"
    return inside if inside.is_dir() else package.parent / "notebooks"


def lessons() -> list[Lesson]:
    found = []
    for file in sorted(source().glob("[0-9]*.py")):
        about = ast.get_docstring(ast.parse(file.read_bytes())) or ""
        title, question = about.split("\n\n")
        found.append(Lesson(int(file.name[:2]), file.name, title.rstrip("."), question))
    return found


def find(name: str) -> Lesson:
    """The lesson with that number, or the only one with that text in its title or file name."""
    course = lessons()
    if name.isdecimal():
        matches = [lesson for lesson in course if lesson.number == int(name)]
    else:
        matches = [one for one in course if name.lower() in f"{one.title} {one.file}".lower()]
    if len(matches) != 1:
        raise InputError(
            f"{name!r} matches {len(matches)} lessons. Give a number from 1 to {len(course)}; "
            "`lassodual learn --list` shows them."
        )
    return matches[0]


def copy_new(files: list[Path], folder: Path) -> None:
    """Make `folder`, and copy into it those of `files` whose names are not there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {str(folder)!r}: {error.strerror}. Choose another."
        ) from None
    for file in files:
        if not (folder / file.name).exists():
            with replacing(folder / file.name) as target:
                target.write(file.read_bytes())


def copy(folder: Path) -> None:
    """Give `folder` the files of the course that it lacks. What is there stays as it is."""
    copy_new([*(source() / lesson.file for lesson in lessons()), *source().glob("*.csv")], folder)


def serve(target: Path, present: bool, port: int | None, browser: bool) -> None:
    """Serve a notebook or a folder with marimo, to this machine alone, until it is stopped."""
    editing = ["edit", "--skip-update-check", "--config", "runtime.auto_instantiate=true"]
    sys.argv[1:] = [
        *(["run"] if present else editing),
        *("--host", LOOPBACK, "--token"),
        *(["--port", str(port)] if port else []),
        *([] if browser else ["--headless"]),
        str(target.resolve()),
    ]
    # In this process, so that whatever stops the command stops the server. On Windows `os.execv`
    # would start another process, and split the arguments at their spaces.
    runpy.run_module("marimo", run_name="__main__", alter_sys=True)
