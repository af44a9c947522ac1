"""Refuse, before allocating, what cannot fit in memory."""

from pathlib import Path

from lassodual.errors import InputError

# Asking the system costs more than a small solve, so small requests are not checked.
ALWAYS_FITS = 2**26
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available() -> int:
    """The bytes that this process may still take, under the machine's and its own limits."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - used.vms)
    if CGROUP_LIMIT.exists() and (limit := CGROUP_LIMIT.read_text().strip()).isdigit():
        room.append(int(limit) - used.rss)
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
