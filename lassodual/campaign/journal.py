"""A campaign's file: a line of JSON with its settings, and then one for each record, in order."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lassodual.errors import InputError

Record = dict[str, Any]

FORMAT, VERSION = "lassodual-campaign", 1
OPENING = f'{{"format": "{FORMAT}", "version": {VERSION},'.encode()
# The first line of some other file may be huge; a header is far shorter than this.
LONGEST_HEADER = 2**20


def _encode(record: Record) -> bytes:
    return json.dumps(record, allow_nan=False).encode() + b"\n"


def _decode(line: bytes) -> Record:
    """The object on a line, or an empty one if the line holds anything else."""
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


class Journal:
    """An open campaign file. Only a torn last line is ever removed from it."""

    def __init__(self, path: str | os.PathLike[str], settings: Mapping[str, Any]) -> None:
        self.path, self.count = Path(path), 0
        stamp = {"format": FORMAT, "version": VERSION, "lassodual": version("lassodual")}
        self.header = _encode({**stamp, "settings": dict(settings)})
        if self.path.exists() and not self.path.is_file():
            raise self._refusal("is not a regular file")
        try:
            self.file = self.path.open("a+b")
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from None

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self.path} {reason}. It was left as it is. Choose another output.")

    def _lock(self) -> None:
        """The system drops this lock when the process ends, however it ends."""
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise self._refusal("is being written by another campaign") from None

    def _require_ours(self, line: bytes) -> None:
        theirs, ours = _decode(line), _decode(self.header)
        if theirs.get("format") != FORMAT or not isinstance(theirs.get("settings"), dict):
            raise self._refusal("exists and is not a campaign's file")
        # The release that wrote the file is only a remark. A setting that a file lacks is `None`.
        theirs, ours = ({**h["settings"], "version": h.get("version")} for h in (theirs, ours))
        if changes := [
            f"{name} is {theirs.get(name)!r} there and {ours.get(name)!r} here"
            for name in ours | theirs
            if theirs.get(name) != ours.get(name)
        ]:
            raise self._refusal(f"holds a campaign with other settings: {'; '.join(changes)}")

    def replay(self, total: int) -> Iterator[Record]:
        """Yield up to `total` of the stored records, and get ready to append the next."""
        self._lock()
        self.file.seek(0)
        line = self.file.readline(LONGEST_HEADER)
        torn = len(line) < LONGEST_HEADER and not line.endswith(b"\n")
        if torn and OPENING.startswith(line[: len(OPENING)]):
            self.file.truncate(0)
            self._write(self.header)
        else:
            self._require_ours(line)
        while self.count < total and (line := self.file.readline()):
            start = f'{{"index": {self.count}'.encode()
            if not line.endswith(b"\n") and start.startswith(line[: len(start)]):
                self.file.truncate(self.file.tell() - len(line))
                return
            record = _decode(line)
            if record.pop("index", None) != self.count or not line.endswith(b"\n"):
                raise self._refusal(f"is damaged on line {self.count + 2}")
            self.count += 1
            yield record

    def _write(self, data: bytes) -> None:
        # Past the buffer, so that nothing waits in memory for a process that may be killed.
        try:
            while data:
                data = data[os.write(self.file.fileno(), data) :]
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Run this again to resume."
            ) from None

    def append(self, record: Record) -> Record:
        self._write(_encode({"index": self.count, **record}))
        self.count += 1
        return record

    def close(self) -> None:
        self.file.close()
