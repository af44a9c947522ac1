"""What a solver is called in a report and a test, and what tells it from others in a file."""

import hashlib
import inspect
import json
import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from lassodual.campaign.journal import LONGEST_HEADER

FOLDER = Path(__file__).resolve().parent
# The way to one of the audit's own modules or files, in this release and in 0.1.0.
OURS = re.compile(r"(.*/)?lassodual[./](auditing|verbs[./]audit)[./]")
# In 0.1.0 only the fingerprint told CVXPY's solvers apart. These are its first digits under
# Python 3.11, for the squared loss and for its root.
FIRST_CVXPY = {
    "CLARABEL": ("96f277", "fcf92f"),
    "SCS": ("ffa81a", "363553"),
    "OSQP": ("c84e2e", "1b4265"),
    "HIGHS": ("6b2f1d", "7825bc"),
    "ECOS": ("f7e9e1", "e94902"),
    "MOSEK": ("b9d726", "826425"),
    "GUROBI": ("ae05ad", "886e3b"),
}


def label(solver: Any) -> str:
    if not callable(solver):
        return shlex.join(solver)
    function: Any = getattr(solver, "func", solver)
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def _files(solver: Any) -> list[Path]:
    """The files that hold a solver's code."""
    if callable(solver):
        name = getattr(solver, "func", solver).__module__
        # A script also holds the call of the audit, whose count may change.
        module = sys.modules.get(name) if name != "__main__" else None
        words = [getattr(module, "__file__", None) or ""]
    else:
        words = [shutil.which(solver[0]) or "", *(word.split(":")[0] for word in solver[1:])]
    return [Path(word).resolve() for word in words if os.path.isfile(word)]


def fingerprint(solver: Any) -> str:
    """Changes with the solver's own file and settings, so that no stale campaign is resumed.

    The audit's own code is left out, so that a campaign resumes in a later release.
    """
    parts: list[Any] = []
    if callable(solver):
        function: Any = getattr(solver, "func", solver)
        values = [*getattr(solver, "args", ()), *getattr(solver, "keywords", {}).values()]
        values += getattr(function, "__dict__", {}).values()
        with suppress(TypeError, ValueError):
            if not OURS.match(label(solver)):
                seen = inspect.getclosurevars(function)
                values += [*seen.nonlocals.values(), *seen.globals.values()]
                values += [*function.__code__.co_consts, *(function.__defaults__ or ())]
                parts += [function.__code__.co_code, function.__code__.co_names]
        parts += [value for value in values if isinstance(value, int | float | str)]
    for file in _files(solver):
        with suppress(OSError):
            parts += [file.read_bytes()] if file.parent != FOLDER else []
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def binding(solver: Any) -> str:
    """The line that gives a pasted test its `solver`."""
    if not callable(solver):
        return f"solver = {list(solver)!r}"
    module, _, name = label(solver).partition(":")
    if module != "__main__" and getattr(sys.modules.get(module), name, None) is solver:
        return f"from {module} import {name}" + ("" if name == "solver" else " as solver")
    return "# Import or define your function as `solver` here."


def _portable(name: str) -> list[str]:
    """A label's words, without the place where lassodual is installed."""
    return [OURS.sub("", word) for word in shlex.split(name)]


def _is_unchanged(solver: Any, first: dict[str, Any], written: float) -> bool:
    """Whether a file of 0.1.0, whose fingerprints cover our own files, is of this solver."""
    words = _portable(first["solver"].replace(":own_sqrt", ":own"))
    if words != _portable(label(solver))[: 3 if "worker.py" in words else None]:
        return False
    if words == ["peers:through_cvxpy"]:
        return first["code"][:6] in FIRST_CVXPY.get(solver.args[0], ())
    files = _files(solver)
    theirs = (file for file in files if file.parent != FOLDER)
    has_ours = any(file.parent == FOLDER for file in files)
    return has_ours and all(file.stat().st_mtime <= written for file in theirs)


def stored(solver: Any, output: Any) -> dict[str, str]:
    """The settings that stand for the solver in the campaign's file `output`."""
    if (path := Path(output)).is_file():
        # The campaign refuses a file that is not one of its own.
        with (
            suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
            path.open("rb") as file,
        ):
            first = json.loads(file.readline(LONGEST_HEADER))["settings"]
            if "dtype" not in first and _is_unchanged(solver, first, path.stat().st_mtime):
                return {key: first[key] for key in ("solver", "code")}
    name = label(solver)
    name = shlex.join(_portable(name)) if OURS.search(name) else name
    return {"solver": name, "code": fingerprint(solver)}
