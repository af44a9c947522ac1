"""Find the course's notebooks, copy them for a reader, serve them and export them."""

import ast
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lassodual.errors import InputError

MARIMO = [sys.executable, "-m", "marimo"]
LOOPBACK = "127.0.0.1"
JUPYTER_NOTE = (
    "*This is a marimo notebook, exported. Its controls do not move in Jupyter: "
    "change a control's `value=` instead, and run the cells below it again.*"
)


@dataclass(frozen=True)
class Lesson:
    """One notebook. Its docstring holds the title and, after a blank line, the question."""

    number: int
    file: str
    title: str
    question: str


def source() -> Path:
    """The originals: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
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


def _copy_new(file: Path, folder: Path) -> None:
    """Copy `file` into `folder`, unless something of that name is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / file.name).exists():
            shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {str(folder)!r}: {error.strerror}. Choose another."
        ) from None


def _copy_data(origin: Path, folder: Path) -> None:
    for table in origin.glob("*.csv"):
        _copy_new(table, folder)


def copy(folder: Path) -> None:
    """Give `folder` the files of the course that it lacks. What is there stays as it is."""
    for lesson in lessons():
        _copy_new(source() / lesson.file, folder)
    _copy_data(source(), folder)


def serve_command(target: Path, present: bool, port: int | None, browser: bool) -> list[str]:
    """The marimo command that serves a notebook or a folder, to this machine alone."""
    editing = ["edit", "--skip-update-check", "--config", "runtime.auto_instantiate=true"]
    return [
        *MARIMO,
        *(["run"] if present else editing),
        *("--host", LOOPBACK, "--token"),
        *(["--port", str(port)] if port else []),
        *([] if browser else ["--headless"]),
        str(target.resolve()),
    ]


def _marimo_export(notebook: Path, output: Path, *options: str) -> None:
    kind = output.suffix[1:]
    command = [*MARIMO, "export", kind, *options, "-o", str(output), str(notebook.resolve())]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise InputError(
            f"{notebook} did not export. Fix it, or delete it to get the original back. "
            f"marimo said:\n{done.stderr.strip()}"
        )


def _to_html(notebook: Path, output: Path) -> None:
    _marimo_export(notebook, output, "--no-include-code")


def _to_jupyter(notebook: Path, output: Path) -> None:
    import nbformat

    _marimo_export(notebook, output, "--sort", "top-down")
    document = nbformat.read(output, as_version=4)
    for cell in document.cells:
        # The controls are in hidden cells, which a reader in Jupyter has to edit.
        cell.metadata.pop("jupyter", None)
    document.cells.insert(0, nbformat.v4.new_markdown_cell(JUPYTER_NOTE))
    document.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(document, output)


def export(notebook: Path, folder: Path) -> Iterator[tuple[Path, bool]]:
    """Write the notebook for Jupyter and as HTML. Yields each file, and whether it is new."""
    _copy_data(notebook.parent, folder)
    for suffix, convert in ((".ipynb", _to_jupyter), (".html", _to_html)):
        target = folder / notebook.with_suffix(suffix).name
        if new := not target.exists():
            # A failed or interrupted export must leave no file for the next one to keep.
            with tempfile.TemporaryDirectory() as scratch:
                convert(notebook, Path(scratch, target.name))
                _copy_new(Path(scratch, target.name), folder)
        yield target, new
