"""Check a response, and turn class labels into numbers."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from lassodual.data.inputs import Array, Constant, Indices, constant, require_finite, vector
from lassodual.errors import InputError

# A message lists this many labels.
LISTED = 5


class Response(NamedTuple):
    """`labels` are the classes, in sorted order, where `y` codes them."""

    y: Constant
    labels: tuple[Any, ...] | None = None


def numeric(y: Any, nonnegative: bool = False) -> Response:
    """A vector, or a matrix with a column for each task."""
    found = constant(y, "y", nonnegative)
    return Response(found if np.ndim(found.value) == 2 else vector(found, "y"))


def classes(y: Any) -> tuple[tuple[Any, ...], Indices]:
    """The sorted labels, and the place among them of each entry of `y`."""
    if np.ma.is_masked(y):
        raise InputError("y has masked entries. Remove or fill them.")
    # As objects, a NaN among words stays a NaN.
    raw = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.atleast_1d(y)
    if raw.dtype.kind in "biuf" and raw.size:
        # The usual two numbers need no sorting.
        low, high = raw.min().item(), raw.max().item()
        if not -math.inf < low <= high < math.inf:
            require_finite(raw, "y")
        if low < high and ((last := raw == high) | (raw == low)).all() and raw.ndim <= 2:
            return (low, high), last.astype(np.intp)
    elif raw.dtype.kind == "O":
        for place, label in enumerate(raw.ravel()):
            if label is None or str(label) in ("nan", "<NA>", "NaT", "inf", "-inf"):
                raise InputError(f"y[{place}] is {label}, which is no label. Remove or fill it.")
    try:
        labels, places = np.unique(raw, return_inverse=True)
    except (TypeError, ValueError):
        raise InputError("The labels in y cannot be sorted. Use all numbers or all text.") from None
    if raw.ndim > 2 or any(np.ndim(label) for label in labels):
        raise InputError(f"y must hold one label for each row, but has shape {raw.shape}.")
    return tuple(labels.tolist()), places.reshape(raw.shape)


def listed(labels: tuple[Any, ...]) -> str:
    return ", ".join(map(repr, labels[:LISTED])) + (", …" if labels[LISTED:] else "")


def two_classes(y: Any, loss: str) -> Response:
    """1 for the label that sorts last, and 0 for the other. A lone 1, 0 or −1 needs no other."""
    labels, places = classes(y)
    if labels in ((0,), (-1,), (1,)):
        labels, places = (min(labels[0], 0), 1), places + (labels[0] == 1)
    if len(labels) != 2:
        remedy = "Use the multinomial loss." if labels[2:] else "Give both, or use 0 and 1."
        raise InputError(
            f"The {loss} loss takes two labels, but y has {len(labels)}: {listed(labels)}. {remedy}"
        )
    return Response(constant(places.astype(float), "y"), labels)


def standardised(signal: Array) -> Array:
    """`signal` in units of its own spread."""
    signal = signal / (np.abs(signal).max() or 1.0)
    return np.asarray((signal - signal.mean()) / (signal.std() or 1.0))


def draw_two_classes(rng: Generator, signal: Array) -> Array:
    return (standardised(signal) + rng.logistic(0, 0.5, signal.shape) > 0).astype(float)
