"""What the readers share: errors that name their file, and files as text or JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from lassodual.errors import InputError

AnyPath = str | PathLike[str]


@contextmanager
def about(path: AnyPath) -> Iterator[Path]:
    """Turn what goes wrong with this file into an `InputError` that names it."""
    try:
        yield Path(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig")
    if not text or text.isspace():
        raise InputError("the file is empty. Export it again.")
    return text


def repeated(names: Any) -> Any:
    """The first name that occurs twice, or `None`."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if (key := repeated(key for key, _ in pairs)) is not None:
        raise InputError(f"the key {key!r} occurs twice. Keep one.")
    return dict(pairs)


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON: {error}") from None
