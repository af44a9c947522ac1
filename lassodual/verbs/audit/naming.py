"""From the name that `--solver` takes to the solver."""

import functools
import importlib.util
import inspect
import json
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lassodual.errors import InputError
from lassodual.extras import require_extra
from lassodual.verbs.audit import peers, worker
from lassodual.verbs.audit.case import Setup
from lassodual.verbs.audit.cases import Cases
from lassodual.verbs.audit.runner import script
from lassodual.verbs.audit.worker import SolverFunction

# The name of each peer's package and convention, where that is not its own.
LIBRARIES = {"lassolars": "sklearn"}
GLMNET_MODELS = ("squared l1", "logistic l1", "poisson l1", "multinomial l1")
ALIASES = {"scikit-learn": "sklearn", "sklearn-lars": "lassolars", "cvxpy": "clarabel"}
ADVICE = {
    "adelie": "It needs NumPy 1.26, so install it in an environment of its own and name that "
    "environment's interpreter with --python.",
    "cvxopt": "Install it with: pip install cvxopt",
    "sortedl1": "Install it with: pip install sortedl1",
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


def _require_model(name: str, model: str, models: Iterable[str]) -> None:
    if model not in models:
        loss, penalty = model.split()
        raise InputError(
            f"The audit has no call of {name} for the {loss} loss with the {penalty} penalty. "
            f"It has these, as loss and penalty: {', '.join(models)}."
        )


def _glmnet(model: str) -> list[str]:
    _require_model("glmnet", model, GLMNET_MODELS)
    probe = ["Rscript", "-e", "find.package('glmnet'); find.package('jsonlite')"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        raise InputError(
            "glmnet needs R with the packages glmnet and jsonlite. On Debian: "
            "apt install r-cran-glmnet r-cran-jsonlite"
        )
    return ["Rscript", str(Path(__file__).with_name("glmnet.R"))]


def _model_keywords(setup: Setup) -> dict[str, Any]:
    return {"loss": setup.loss.name, "penalty": setup.penalty_name} | setup.parameters


def _through_cvxpy(name: str, model: str, setup: Setup) -> SolverFunction:
    import cvxpy as cp

    installed = [solver.lower() for solver in cp.installed_solvers()]
    if name not in installed:
        raise InputError(
            f"There is no solver {name!r}. Choose lassodual, {', '.join(peers.BY_NAME)}, glmnet, "
            f"one of CVXPY's ({', '.join(installed)}), or module:function."
        )
    solver: SolverFunction = functools.partial(
        peers.through_cvxpy, name.upper(), **_model_keywords(setup)
    )
    easy = Cases(setup).warm_up()
    try:
        solver(easy.A, easy.y, easy.alpha, **easy.keywords)
    except cp.SolverError as error:
        raise InputError(f"{name} cannot solve the model {model}: {error}") from None
    return solver


def _peer(key: str, model: str, setup: Setup, python: str | None) -> SolverFunction | list[str]:
    function: SolverFunction = peers.own
    bound = _model_keywords(setup)
    if key != "lassodual":
        _require_model(key, model, peers.BY_NAME[key])
        function = peers.BY_NAME[key][model]
        # A peer's function is for the squared loss and the ℓ1 penalty, unless it is told.
        taken = inspect.signature(function).parameters
        bound = {k: v for k, v in bound.items() if k in taken and v != taken[k].default}
    _require(LIBRARIES.get(key, key), python)
    if function is peers.statsmodels_sqrt:
        _require("cvxopt", python)
    if python:
        return script(python, f"{peers.__file__}:{function.__name__}", json.dumps(bound))
    return functools.partial(function, **bound) if bound else function


def resolve(
    name: str, setup: Setup, python: str | None = None
) -> tuple[SolverFunction | list[str], str]:
    """The solver that `--solver` names, and its convention. `python` is another interpreter."""
    key = ALIASES.get(name.lower(), name.lower()).removeprefix("cvxpy:")
    model = f"{setup.loss.name} {setup.penalty_name}"
    if python is not None and not shutil.which(python):
        raise InputError(f"There is no interpreter at {python!r}.")
    if key == "lassodual" or key in peers.BY_NAME:
        convention = "textbook" if key == "lassodual" else LIBRARIES.get(key, key)
        return _peer(key, model, setup, python), convention
    if ":" not in key:
        if python is not None:
            raise InputError("--python is for module:function and for the peers in Python.")
        if key == "glmnet":
            return _glmnet(model), key
        return _through_cvxpy(key, model, setup), "textbook"
    if python is not None:
        return script(python, name), "textbook"
    try:
        return worker.named(name), "textbook"
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {name}: {type(error).__name__}: {error}") from None
