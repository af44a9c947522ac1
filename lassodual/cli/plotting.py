"""The `--plot FILE` option of the commands."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lassodual.errors import InputError
from lassodual.extras import require_extra
from lassodual.saving import replacing

FORMATS = (".png", ".svg", ".pdf")


def require_plot(file: Path | str) -> None:
    """Refuse, before any work is done, a picture that could not be saved."""
    target = Path(file)
    if target.suffix.lower() not in FORMATS:
        raise InputError(f"A plot's file must end in .png, .svg or .pdf, but is {str(file)!r}.")
    if not target.parent.is_dir():
        raise InputError(f"The plot's folder {str(target.parent)!r} does not exist. Create it.")
    if target.is_dir():
        raise InputError(f"The plot's file {str(file)!r} is a folder. Choose another name.")
    require_extra("learn", "matplotlib")


def _save(figure: Any, file: Path | str) -> None:
    with replacing(file) as picture:
        figure.savefig(picture, format=Path(file).suffix[1:].lower())


def save_path(path_result: Any, file: Path | str, names: Sequence[str] | None = None) -> None:
    from lassodual import plot

    _save(plot.path(path_result, names=names), file)


def save_verification(records: Iterable[Mapping[str, Any]], file: Path | str) -> None:
    from lassodual import plot

    _save(plot.verification(records), file)
