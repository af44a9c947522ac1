"""Make a Python function speak the protocol of `lassodual audit --command`.

This file imports nothing of lassodual, so any interpreter with NumPy can run it as a script.
"""

import copy
import functools
import importlib
import json
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

SolverFunction = Callable[..., Any]

# The exit status of a worker that could not load its solver.
UNLOADABLE = 97
# These say nothing about the answer.
HOUSEKEEPING = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ImportWarning)


def arguments(request: dict[str, Any]) -> dict[str, Any]:
    """New arrays for `A`, `y`, `alpha` and the keywords, in that order."""
    given = {name: request[name] for name in ("A", "y", "alpha")} | request["keywords"]
    found = {
        k: np.array(v) if isinstance(v, list) and k != "groups" else copy.deepcopy(v)
        for k, v in given.items()
    }
    for name in ("A", "y"):
        if found[name].dtype.kind == "f":
            found[name] = found[name].astype(request.get("dtype", float))
    if request["sparse"]:
        from scipy.sparse import csc_array

        found["A"] = csc_array(found["A"])
    return found


def split(answer: Any) -> tuple[Any, Any]:
    """`x` and the intercept, if any, from an answer that is `x` or `(x, intercept)`."""
    paired = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) > 0
    return answer if paired else (answer, None)


def as_reply(answer: Any) -> dict[str, Any]:
    """What a solver returned, in the protocol's terms."""
    try:
        x, intercept = split(answer)
        if x is None or np.iscomplexobj(x):
            raise TypeError
        x = x.toarray() if hasattr(x, "toarray") else x
        b = {} if intercept is None else {"intercept": np.asarray(intercept, float).tolist()}
        return {"x": np.asarray(x, float).tolist(), **b}
    except (TypeError, ValueError, OverflowError):
        return {"x": f"{answer!r:.80}"}


def _same(before: Any, after: Any) -> bool:
    before, after = (v.toarray() if hasattr(v, "toarray") else v for v in (before, after))
    if isinstance(before, list):
        return repr(before) == repr(after)
    return bool(np.array_equal(before, after))


def respond(solver: SolverFunction, request: dict[str, Any]) -> dict[str, Any]:
    given = arguments(request)
    A, y, alpha, *_ = given.values()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            reply = as_reply(solver(A, y, alpha, **{k: given[k] for k in request["keywords"]}))
        except BaseException as error:
            reply = {"error": traceback.format_exception_only(error)[0].strip()}
    for warning in caught:
        if not issubclass(warning.category, HOUSEKEEPING):
            reply["warning"] = f"{warning.category.__name__}: {warning.message}"
    if changed := [k for k, before in arguments(request).items() if not _same(before, given[k])]:
        reply["changed"] = " and ".join(changed)
    return reply


def serve(source: list[str]) -> None:
    """Answer requests until standard input ends. What the solver prints goes to standard error."""
    requests, replies = open(os.dup(0)), open(os.dup(1), "w")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        solver = _load(*source)
    except (Exception, SystemExit) as error:
        print(traceback.format_exception_only(error)[0], flush=True)
        os._exit(UNLOADABLE)
    for line in requests:
        reply = respond(solver, json.loads(line))
        sys.stdout.flush()
        print(json.dumps(reply), file=replies, flush=True)


def named(name: str) -> SolverFunction:
    """The function that `module:function` or `file.py:function` names."""
    module, _, function = name.rpartition(":")
    folder = ""
    if module.endswith(".py"):
        folder, module = os.path.split(module.removesuffix(".py"))
    sys.path.insert(0, os.path.abspath(folder))
    found: Any = importlib.import_module(module)
    return functools.reduce(getattr, function.split("."), found)


def _load(source: str, bound: str = "{}") -> SolverFunction:
    """A named function with the keywords `bound`, or one pickled to that file descriptor."""
    if not source.isdigit():
        return functools.partial(named(source), **json.loads(bound))
    with open(int(source), "rb") as file:
        sys.path[:] = pickle.load(file)
        solver: SolverFunction = pickle.load(file)
        return solver


if __name__ == "__main__":
    # Python puts a script's folder on the path, where our modules would hide the user's.
    ours = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != ours]
    serve(sys.argv[1:])
