"""What the readers share: errors that name their file, and files as text or JSON."""

import bz2
import gzip
import io
import json
import lzma
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from lassodual import memory
from lassodual.errors import InputError

AnyPath = str | PathLike[str]

COMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
# Reading a table holds about this many bytes for each one of its text.
READING_COST = 4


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


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, which stands before that of a compressor."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path).suffix.lower()


def is_text(path: Path) -> bool:
    return suffix_of(path) not in (".npy", ".npz", ".mat")


def unpacked(path: Path) -> Any:
    """The file, open for reading bytes, and decompressed if its suffix says so."""
    if (compressor := COMPRESSORS.get(path.suffix.lower())) is None:
        return path.open("rb")
    contents = io.BytesIO()
    with path.open("rb") as packed:
        try:
            with compressor.open(packed) as file:
                while contents.write(file.read(memory.ALWAYS_FITS // READING_COST)):
                    memory.require(READING_COST * contents.tell(), "Unpacking and reading it")
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"this is not a whole {path.suffix} file: {error}.") from None
    contents.seek(0)
    return contents


def read_text(path: Path) -> str:
    with io.TextIOWrapper(unpacked(path), encoding="utf-8-sig") as file:
        text = file.read()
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
