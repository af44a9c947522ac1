"""Write a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lassodual.errors import InputError


@contextmanager
def _beside(target: Path) -> Iterator[BinaryIO]:
    """A new file in the folder of `target`, since a rename is atomic only within a file system."""
    draft = target.with_name(f".lassodual-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                # A rename would also replace a file that its owner has made read-only.
                target.open("ab").close()
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block ends well, and else is dropped.

    A link is followed. A pipe or a device has nothing to keep, and is written as it is.
    """
    try:
        stream = os.path.exists(path) and not os.path.isfile(path)
        with open(path, "wb") if stream else _beside(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
