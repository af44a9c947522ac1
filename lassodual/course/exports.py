"""Write a lesson for Jupyter and as a handout, each whole or not at all."""

import subprocess
import sys
import tempfile
from enum import Enum, auto
from pathlib import Path

from lassodual.course.catalogue import copy_new
from lassodual.course.handout import handout
from lassodual.errors import InputError
from lassodual.saving import replacing

JUPYTER_NOTE = (
    "*Run all cells to bring the pictures and exercises to life. "
    "You can also change any `value=`, and run its cell again.*"
)


class Outcome(Enum):
    WRITTEN = auto()
    KEPT = auto()
    OUTDATED = auto()


def _for_jupyter(notebook: Path) -> str:
    import nbformat

    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft.ipynb")
        command = ["export", "ipynb", "--sort", "top-down", "-o", draft, notebook.resolve()]
        done = subprocess.run(
            [sys.executable, "-m", "marimo", *map(str, command)],
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        if done.returncode:
            raise InputError(done.stderr.decode(errors="replace").strip())
        document = nbformat.read(draft, as_version=4)
    for cell in document.cells:
        # Jupyter would hide a text along with its source. Code that holds an answer stays folded.
        if cell.cell_type == "markdown":
            cell.metadata.pop("jupyter", None)
    document.cells.insert(0, nbformat.v4.new_markdown_cell(JUPYTER_NOTE))
    document.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    return str(nbformat.writes(document))


def export(
    notebook: Path | str, folder: Path | str, replace: bool = False
) -> list[tuple[Path, Outcome]]:
    """Each export, and what became of it. One that is there is kept, unless `replace`."""
    notebook, folder = Path(notebook), Path(folder)
    targets = [folder / notebook.with_suffix(suffix).name for suffix in (".ipynb", ".html")]
    wanted = [target for target in targets if replace or not target.exists()]
    texts = {}
    try:
        if wanted:
            # Only running the lesson shows that it is sound: marimo converts a broken one too.
            page = handout(notebook)
            texts = {t: page if t.suffix == ".html" else _for_jupyter(notebook) for t in wanted}
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{notebook} did not export. Fix it, or delete it to get the original back. "
            f"It gave {type(error).__name__}: {error}"
        ) from None
    copy_new([*notebook.parent.glob("*.csv")], folder)
    for target, text in texts.items():
        with replacing(target) as file:
            file.write(text.encode())
    edited = notebook.stat().st_mtime
    kept = {t: Outcome.OUTDATED if t.stat().st_mtime < edited else Outcome.KEPT for t in targets}
    return [(t, Outcome.WRITTEN if t in texts else kept[t]) for t in targets]
