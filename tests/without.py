"""Take a safety margin out of a function, to show that a test depends on it."""

import inspect
import textwrap


def without(monkeypatch, function, margin, instead):
    """Until the test ends, `function` runs with the text `margin` replaced, for every caller."""
    source = textwrap.dedent(inspect.getsource(function))
    assert margin in source, f"{function.__qualname__} no longer has {margin!r}"
    body, names = source[source.index("def ") :], dict(function.__globals__)
    exec("from __future__ import annotations\n" + body.replace(margin, instead), names)
    monkeypatch.setattr(function, "__code__", names[function.__name__].__code__)
