"""What goes under a picture in a notebook: live numbers, and the mark for an exercise."""

import html
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.plot.style import GAP, GUIDE, WRONG, number
from lassodual.results import SHOWN_ENTRIES

# An answer may be rounded correctly to any of these numbers of significant digits.
TYPED_DIGITS = range(3, 10)
# A solver's value, which an answer is compared with, is right to this share.
ACCURACY = 1e-9
# In a vector, an entry below this share of the largest is rounding, and is shown as zero.
ROUNDING = 1e-12
WAITING = "The answer is checked as soon as you give it."


def written(value: Any, zero: float = 0.0, digits: int = 6) -> str:
    """A number, an array or text, for a reader. A size below `zero` is written as 0."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim:
        zero = max(zero, ROUNDING * np.abs(value).max(initial=0.0, where=np.isfinite(value)))
        value = list(value)
    if isinstance(value, list | tuple):
        entries = [written(entry, zero, min(digits, 4)) for entry in value[:SHOWN_ENTRIES]]
        if len(entries) == 1 and "," not in entries[0]:
            return entries[0]
        return f"({', '.join(entries + ['…'] * (len(value) > SHOWN_ENTRIES))})"
    if isinstance(value, int) and value < 0:
        value = float(value)
    return (
        number(0.0 if abs(value) < zero else value, digits)
        if isinstance(value, float)
        else str(value)
    )


def _label(text: str) -> str:
    """Text, with the subscript in `A_j` or `‖x‖_*` set as one."""
    return re.sub(r"(?<!\w\w)_([A-Za-z*]|min)(?![A-Za-z])", r"<sub>\1</sub>", html.escape(text))


@dataclass(frozen=True)
class Table:
    """Labelled numbers in one row. `values` holds them unrounded."""

    values: Mapping[str, Any]
    zero: float = 0.0

    def _repr_html_(self) -> str:
        cell = '<{0} style="padding:2px 14px;text-align:center">{1}</{0}>'.format
        labels = "".join(cell("th", _label(label)) for label in self.values)
        shown = "".join(
            cell("td", html.escape(written(v, self.zero))) for v in self.values.values()
        )
        rule = f'style="border-bottom:1px solid {GUIDE}"'
        look = 'style="margin:auto;border-collapse:collapse"'
        return f"<table {look}><tr {rule}>{labels}</tr><tr>{shown}</tr></table>"


def marked(correct: bool | None, content: str, wrong: str = "Not yet.") -> str:
    """`content`, which is HTML, in the colour of a right, a wrong or an awaited answer."""
    looks = {True: (GAP, "Right."), False: (WRONG, wrong), None: (GUIDE, "Your turn.")}
    colour, word = looks[correct]
    style = f"border-left:5px solid {colour};background:{colour}1a;padding:6px 14px"
    return f'<div style="{style}"><b>{word}</b> {content}</div>'


@dataclass(frozen=True)
class Mark:
    """Whether an answer is right, which is `None` until there is one, and what to say."""

    correct: bool | None
    text: str

    def _repr_html_(self) -> str:
        return marked(self.correct, html.escape(self.text))


def table(values: Mapping[str, Any], zero: float = 0.0) -> Table:
    """Numbers, vectors or text under their labels. A size below `zero` is shown as 0."""
    return Table(dict(values), zero)


def agrees(answer: Any, expected: Any) -> bool:
    """For 6.375, the answers 6.37 and 6.38 agree, and neither 6.35 nor 6.4 does."""
    if not isinstance(expected, float):
        return bool(answer == expected)
    # A solver's value may fall on either side of a tie.
    sides = expected * (1 - ACCURACY), expected * (1 + ACCURACY)
    rounded = [float(f"{side:.{digits}g}") for side in sides for digits in TYPED_DIGITS]
    return any(math.isclose(answer, each, rel_tol=ACCURACY) for each in [expected, *rounded])


def mark(answer: Any, expected: Any, why: str, hint: str, waiting: str = WAITING) -> Mark:
    """Say `why` if `answer` is the expected one, to three digits or more, or else `hint`."""
    if answer is None:
        return Mark(None, waiting)
    correct = agrees(answer, expected)
    return Mark(correct, why if correct else hint)
