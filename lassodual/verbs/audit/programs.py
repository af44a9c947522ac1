"""A solver as what a new process can run: a command's words, or a pickled function."""

import inspect
import io
import os
import sys
import threading
from collections.abc import Iterable
from typing import Any

import cloudpickle

from lassodual.errors import InputError

Program = list[str] | bytes

# Another process shares no lock with this one, so it gets a new one.
LOCKS = {type(make()): make for make in (threading.Lock, threading.RLock)}


def require_posix() -> None:
    """Process groups, and waiting on pipes, are what end a solver that hangs."""
    if sys.platform == "win32":
        raise InputError("An audit needs Linux or macOS. On Windows, run it in WSL.")


def _is_importable(module: Any) -> bool:
    """Whether a new interpreter finds it by name. It does not find one loaded from a path."""
    top = module.__name__.partition(".")[0]
    finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
    found = next(filter(None, (finder.find_spec(top, None) for finder in finders)), None)
    loaded = getattr(sys.modules.get(top), "__spec__", None)
    return found is not None and (loaded is None or found.origin == loaded.origin)


class _Pickler(cloudpickle.Pickler):
    """`copied` lists the modules whose functions and classes are sent whole, and not by name."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.seen = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        self.copied: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if type(value) in LOCKS:
            return LOCKS[type(value)], ()
        is_defined = inspect.isfunction(value) or inspect.isclass(value)
        module = sys.modules.get(value.__module__) if is_defined else value
        if inspect.ismodule(module) and module.__name__ not in self.seen:
            self.seen.add(module.__name__)
            if module.__name__ in sys.modules and not _is_importable(module):
                cloudpickle.register_pickle_by_value(module)
                self.copied.append(module)
        return super().reducer_override(value)


def _pickled(solver: Any) -> bytes:
    pickler = _Pickler(file := io.BytesIO())
    try:
        pickler.dump(solver)
    except Exception as error:
        raise InputError(
            f"The solver cannot be sent to a process of its own: {error}. Make that object inside "
            "the function, or define the function in a module that can be imported."
        ) from None
    finally:
        for module in pickler.copied:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def require_call(solver: Any, keywords: Iterable[str]) -> None:
    try:
        signature = inspect.signature(solver, follow_wrapped=False)
    except ValueError:
        return
    try:
        signature.bind("A", "y", "alpha", **dict.fromkeys(keywords))
    except TypeError as error:
        call = ", ".join(["A", "y", "alpha", *(f"{name}=…" for name in keywords)])
        raise InputError(f"The solver must take the call solver({call}): {error}.") from None


def program(solver: Any, keywords: Iterable[str]) -> Program:
    """`solver` is a function that takes these keywords, or a command."""
    if callable(solver):
        require_call(solver, keywords)
        return _pickled(solver)
    words = solver if isinstance(solver, list | tuple) else []
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise InputError(
            "solver must be a function solver(A, y, alpha), or a command as a list of words, "
            f"but is {solver!r}."
        )
    return [os.fspath(word) for word in words]
