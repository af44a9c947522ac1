"""Match the labels of pandas data to those of `A`."""

from collections.abc import Sequence
from typing import Any

from lassodual.errors import InputError


def row_labels(data: Any) -> Any:
    """The index of a pandas series or frame, or `None`. A list's `index` is a method."""
    return data.index if hasattr(data, "iloc") else None


def _only_count(labels: list[str]) -> bool:
    """Whether the labels are those that pandas, or a file, gives to data that have none."""
    return any(labels == [str(first + i) for i in range(len(labels))] for first in (0, 1))


def order(theirs: list[str], ours: list[str], name: str, per: str, remedy: str) -> list[int] | None:
    """Where each of A's labels is among as many of `name`'s, or `None` to match by position."""
    if theirs == ours:
        return None
    place = {label: i for i, label in enumerate(theirs)}
    if place.keys() != set(ours):
        if _only_count(theirs) or _only_count(ours):
            return None
        lone, has, lacks = next((label for label in ours if label not in place), None), "A", name
        if lone is None:
            lone, has, lacks = min(place.keys() - ours), name, "A"
        raise InputError(f"{has} has the {per} label {lone!r}, and {lacks} has not. {remedy}")
    # After `reset_index` on one side, the same numbers no longer name the same rows.
    if len(place) < len(ours) or _only_count(theirs) or (per == "row" and _only_count(ours)):
        raise InputError(
            f"{name} has the labels of A in another order, but they repeat or only count. {remedy}"
        )
    return [place[label] for label in ours]


def aligned(data: Any, labels: Sequence[Any] | None, name: str, per: str) -> Any:
    """`data` in the order of `labels`, which are those of A's rows or columns, as `per` says.

    A series or a frame is matched by its index. Data with no labels on either side, or of the
    wrong length, come back as they are. `per` is "row" or "column".
    """
    places = matching(row_labels(data), labels, name, per)
    return data if places is None else data.iloc[places]


def matching(index: Any, labels: Sequence[Any] | None, name: str, per: str) -> Any:
    """The places in a pandas `index` of `labels`, or `None` if nothing need move."""
    if index is None or labels is None or len(index) != len(labels) or index.equals(labels):
        return None
    remedy = "Reindex it to match A, or pass its values to match by position."
    return order([*map(str, index)], [*map(str, labels)], name, per, remedy)
