"""What goes under a picture in a notebook: live numbers, and the mark for an exercise."""

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.plot.style import GAP, GUIDE, WRONG, number
from lassodual.results import SHOWN_ENTRIES

# A number that a reader types may be rounded to three digits.
TYPED = 5e-3
# In a vector, an entry below this share of the largest is rounding, and is shown as zero.
ROUNDING = 1e-12


def _shown(value: Any, digits: int = 6) -> str:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim:
        largest = np.abs(value).max(initial=0.0, where=np.isfinite(value))
        value = list(np.where(np.abs(value) < ROUNDING * largest, 0.0, value))
    if isinstance(value, list | tuple):
        entries = [_shown(entry, 4) for entry in value[:SHOWN_ENTRIES]]
        return f"({', '.join(entries + ['…'] * (len(value) > SHOWN_ENTRIES))})"
    return number(value, digits) if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Table:
    """Labelled numbers in one row. `values` holds them unrounded."""

    values: Mapping[str, Any]

    def _repr_html_(self) -> str:
        cell = '<{0} style="padding:4px 16px;text-align:center">{1}</{0}>'.format
        labels = "".join(cell("th", html.escape(label)) for label in self.values)
        shown = "".join(cell("td", html.escape(_shown(value))) for value in self.values.values())
        rule = f'style="border-bottom:1px solid {GUIDE}"'
        return f'<table style="margin:auto"><tr {rule}>{labels}</tr><tr>{shown}</tr></table>'


@dataclass(frozen=True)
class Mark:
    """Whether an answer is right, which is `None` until there is one, and what to say."""

    correct: bool | None
    text: str

    def _repr_html_(self) -> str:
        looks = {True: (GAP, "Right."), False: (WRONG, "Not yet."), None: (GUIDE, "Your turn.")}
        colour, word = looks[self.correct]
        style = f"border-left:5px solid {colour};background:{colour}1a;padding:8px 14px"
        return f'<div style="{style}"><b>{word}</b> {html.escape(self.text)}</div>'


def table(values: Mapping[str, Any]) -> Table:
    """Numbers, vectors or text under their labels, for marimo and for Jupyter."""
    return Table(dict(values))


def mark(answer: Any, expected: Any, why: str, hint: str) -> Mark:
    """Say `why` if `answer` is the expected one, to three digits for a float, or else `hint`."""
    if answer is None:
        return Mark(None, "The answer is checked as soon as you give it.")
    if isinstance(expected, float):
        correct = math.isclose(answer, expected, rel_tol=TYPED)
    else:
        correct = bool(answer == expected)
    return Mark(correct, why if correct else hint)
