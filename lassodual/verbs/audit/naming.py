"""From a solver's name to the solver, and from a solver to a name that changes when it does."""

import functools
import hashlib
import importlib.util
import inspect
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lassodual.errors import InputError
from lassodual.extras import require_extra
from lassodual.verbs.audit import peers, worker
from lassodual.verbs.audit.runner import script
from lassodual.verbs.audit.worker import Solver

# For each name: its convention, the package that it needs, and its function for each loss.
PEERS: dict[str, tuple[str, str, dict[str, Solver]]] = {
    "lassodual": ("textbook", "lassodual", {"squared": peers.own, "sqrt": peers.own_sqrt}),
    "sklearn": ("sklearn", "sklearn", {"squared": peers.sklearn}),
    "lassolars": ("sklearn", "sklearn", {"squared": peers.lars}),
    "celer": ("celer", "celer", {"squared": peers.celer}),
    "skglm": ("skglm", "skglm", {"squared": peers.skglm, "sqrt": peers.skglm_sqrt}),
    "adelie": ("adelie", "adelie", {"squared": peers.adelie}),
    "statsmodels": (
        "statsmodels",
        "statsmodels",
        {"squared": peers.statsmodels, "sqrt": peers.statsmodels_sqrt},
    ),
}
ALIASES = {"scikit-learn": "sklearn", "sklearn-lars": "lassolars", "cvxpy": "clarabel"}
ADVICE = {
    "adelie": "It needs NumPy 1.26, so install it in an environment of its own and name that "
    "environment's interpreter with --python.",
    "cvxopt": "Install it with: pip install cvxopt",
}


def _require(package: str, python: str | None) -> None:
    if python is None and package not in ADVICE:
        return require_extra("peers", package)
    if python is None:
        found = importlib.util.find_spec(package) is not None
    else:
        code = f"import importlib.util as u; assert u.find_spec({package!r})"
        found = subprocess.run([python, "-c", code], capture_output=True).returncode == 0
    if not found:
        advice = ADVICE.get(package, f"Install it in the environment of {python}.")
        raise InputError(f"{package} is not installed. {advice}")


def _glmnet(loss: str) -> list[str]:
    if loss != "squared":
        raise InputError("glmnet has no square-root loss. Use --loss squared.")
    probe = ["Rscript", "-e", "find.package(c('glmnet', 'jsonlite'))"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        raise InputError(
            "glmnet needs R with the packages glmnet and jsonlite. On Debian: "
            "apt install r-cran-glmnet r-cran-jsonlite"
        )
    return ["Rscript", str(Path(__file__).with_name("glmnet.R"))]


def _through_cvxpy(name: str, loss: str) -> Solver:
    import cvxpy as cp

    installed = [solver.lower() for solver in cp.installed_solvers()]
    if name not in installed:
        raise InputError(
            f"There is no solver {name!r}. Choose {', '.join(PEERS)}, glmnet, one of CVXPY's "
            f"({', '.join(installed)}), or module:function."
        )
    solver = functools.partial(peers.through_cvxpy, name.upper(), loss)
    try:
        solver(np.eye(2), np.ones(2), 0.5)
    except cp.SolverError as error:
        raise InputError(f"{name} cannot solve the {loss} loss: {error}") from None
    return solver


def resolve(name: str, loss: str, python: str | None = None) -> tuple[Solver | list[str], str]:
    """The solver that `--solver` names, and its convention. `python` is another interpreter."""
    key = ALIASES.get(name.lower(), name.lower()).removeprefix("cvxpy:")
    if python is not None and not shutil.which(python):
        raise InputError(f"There is no interpreter at {python!r}.")
    if key in PEERS:
        convention, package, functions = PEERS[key]
        if loss not in functions:
            raise InputError(f"{key} has no square-root loss. Use --loss squared.")
        _require(package, python)
        if functions[loss] is peers.statsmodels_sqrt:
            _require("cvxopt", python)
        source = f"{peers.__file__}:{functions[loss].__name__}"
        return script(python, source) if python else functions[loss], convention
    if ":" not in key:
        if python is not None:
            raise InputError("--python is for module:function and for the peers in Python.")
        return (_glmnet(loss), key) if key == "glmnet" else (_through_cvxpy(key, loss), "textbook")
    if python is not None:
        return script(python, name), "textbook"
    try:
        return worker.named(name), "textbook"
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {name}: {type(error).__name__}: {error}") from None


def label(solver: Solver | Sequence[str]) -> str:
    if not callable(solver):
        return shlex.join(solver)
    function: Any = getattr(solver, "func", solver)
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def fingerprint(solver: Solver | Sequence[str]) -> str:
    """Changes with the solver's own file and settings, so that no stale campaign is resumed."""
    parts: list[Any] = []
    if callable(solver):
        function: Any = getattr(solver, "func", solver)
        values = [*getattr(solver, "args", ()), *getattr(solver, "keywords", {}).values()]
        values += getattr(function, "__dict__", {}).values()
        with suppress(TypeError, ValueError):
            seen = inspect.getclosurevars(function)
            values += [*seen.nonlocals.values(), *seen.globals.values()]
            values += [*function.__code__.co_consts, *(function.__defaults__ or ())]
            parts += [function.__code__.co_code, function.__code__.co_names]
        parts += [value for value in values if isinstance(value, int | float | str)]
        # A script also holds the call of the audit, whose count may change.
        module = sys.modules.get(function.__module__) if function.__module__ != "__main__" else None
        words = [getattr(module, "__file__", None) or ""]
    else:
        words = [shutil.which(solver[0]) or "", *(word.split(":")[0] for word in solver[1:])]
    for word in words:
        with suppress(OSError):
            parts += [Path(word).read_bytes()] if Path(word).is_file() else []
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
