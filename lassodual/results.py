"""What every result shares: a verdict's names, a short table, a notebook view and JSON."""

import dataclasses
import enum
import html
import json
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

# A printed vector shows this many entries; the field itself holds them all.
SHOWN_ENTRIES = 8


class Word(enum.StrEnum):
    """A choice among words, which prints as its word."""

    def __repr__(self) -> str:
        return repr(self.value)


class Verdict(Word):
    VERIFIED = "verified"
    PASS = "pass"
    REFUTED = "refuted"
    FAIL = "fail"
    CONSISTENT = "consistent"
    INCONCLUSIVE = "inconclusive"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"


def plain(value: Any) -> Any:
    """`value` in JSON's types. Fractions become strings, and infinities and NaN `None`."""
    if isinstance(value, Result):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in public_fields(value)}
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Fraction) else value


def public_fields(instance: Any) -> list[dataclasses.Field[Any]]:
    """The fields of a dataclass that are shown and stored: those not marked `repr=False`."""
    return [field for field in dataclasses.fields(instance) if field.repr]


def show(value: Any) -> str:
    """`value` on one short line."""
    if isinstance(value, np.ndarray | list | tuple):
        entries = [show(entry) for entry in value[:SHOWN_ENTRIES]]
        if len(value) > SHOWN_ENTRIES:
            entries.append(f"… {len(value)} in all")
        return f"[{', '.join(entries)}]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


class Result:
    """The base of results, which are declared `@dataclass(frozen=True, repr=False, eq=False)`."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def rows(self) -> list[tuple[str, str]]:
        """The labels and texts of the printed table."""
        values = ((field.name, getattr(self, field.name)) for field in public_fields(self))
        return [(name, show(value)) for name, value in values if value is not None]

    def to_dict(self) -> dict[str, Any]:
        return {field.name: plain(getattr(self, field.name)) for field in public_fields(self)}

    def to_json(self) -> str:
        """One line of strict JSON."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"A {type(self).__name__} has no truth value. Compare one of its fields, "
            "as in `result.verdict == 'pass'`."
        )

    def __repr__(self) -> str:
        rows = self.rows()
        width = max(len(label) for label, _ in rows)
        lines = (f"  {label:<{width}}  {text}" for label, text in rows)
        return "\n".join([type(self).__name__, *lines])

    def _repr_html_(self) -> str:
        cell = '<{0} style="text-align:left;padding:2px 10px">{1}</{0}>'.format
        body = "".join(
            f"<tr>{cell('th', html.escape(label))}{cell('td', html.escape(text))}</tr>"
            for label, text in self.rows()
        )
        return f"<table><caption>{type(self).__name__}</caption>{body}</table>"
