"""Refuse, before allocating, what cannot fit in memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lassodual.errors import InputError

# Asking the system costs more than a small solve, so small requests are not checked.
ALWAYS_FITS = 2**26
PROCESS = Path("/proc/self")
# For cgroup v2 and v1: the files of the limit and of the use, and the prefix in `memory.stat`.
CGROUP_FILES = {
    "cgroup2": ("memory.max", "memory.current", ""),
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def _cgroups() -> Iterator[tuple[Path, str]]:
    """The folder and the kind of this process's memory cgroup, and of each one above it."""
    paths: dict[str, Path] = {}
    for line in (PROCESS / "cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), Path(path))
    for line in (PROCESS / "mountinfo").read_text(errors="replace").splitlines():
        _, _, _, root, mount, *_, kind, _, options = line.split(" ")
        controller = "" if kind == "cgroup2" else "memory"
        if kind in CGROUP_FILES and controller in paths and controller in ("", *options.split(",")):
            # A container's mount shows only the part of the tree below `root`.
            for group in (paths[controller], *paths[controller].parents):
                if group.is_relative_to(root):
                    yield mount / group.relative_to(root), kind


def _room_in_cgroups() -> Iterator[int]:
    """What each limit leaves. Every process in a group counts, but not files that are cached."""
    with suppress(OSError, ValueError):
        for folder, kind in _cgroups():
            limit, use, prefix = CGROUP_FILES[kind]
            # A group with no limit has no such file, or the word "max" in it.
            with suppress(OSError, ValueError):
                room = int((folder / limit).read_text()) - int((folder / use).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield room + sum(
                    int(stat.get(f"{prefix}{age}active_file", 0)) for age in ("", "in")
                )


def available() -> int:
    """The bytes that this process may still take, under the machine's and its own limits."""
    import psutil

    process = psutil.Process()
    room = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if hasattr(psutil, "RLIMIT_AS"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - process.memory_info().vms)
    return max(0, min(room))


def fits(size: float) -> bool:
    """Whether `size` more bytes can be had."""
    return size <= ALWAYS_FITS or size <= available()


def require(size: float, what: str) -> None:
    """Raise `InputError` unless `size` more bytes can be had for `what`."""
    if not fits(size):
        raise InputError(
            f"{what} needs {size / 2**30:,.1f} GiB of memory, and {available() / 2**30:,.1f} GiB "
            "is available. Use fewer rows or columns, or a sparse matrix."
        )
