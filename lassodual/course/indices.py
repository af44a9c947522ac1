"""Subscripts: an entry `x₀`, a slice `x[:2]`, and numbered names `A₁`, `A₂`, … written as `Aᵢ`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from lassodual.course.operations import Quantity
from lassodual.errors import InputError

DIGITS = "₀₁₂₃₄₅₆₇₈₉"


def plain(text: str) -> str:
    """With raised and lowered characters on the line."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def split(name: str) -> tuple[str, str]:
    """The stem and the digits of `λ₁`, `A1` or `A_1`."""
    found = re.fullmatch(f"(.+?)_?([0-9{DIGITS}]+)", name)
    return (found[1], plain(found[2])) if found else (name, "")


def series(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """For each stem, its names by their numbers."""
    found: dict[str, dict[int, str]] = {}
    for name in names:
        stem, digits = split(name)
        if digits:
            found.setdefault(stem, {})[int(digits)] = name
    return found


def letter(token: str) -> str:
    """The index in `_i`, `ⱼ`, `[Gₖ]` or `sum_{i=1}^3`. Without one it is `i`."""
    return next(iter(re.findall("ij|[ijkg]", plain(token).removeprefix("min"))), "i")


def span(token: str) -> range | None:
    """The range in `Σᵢ₌₁³` or `for i = 1, …, 3`. In `sum_{i=1}^n` it is everything."""
    ends = re.findall(f"[0-9]+|[{DIGITS}]+|[⁰¹²³⁴-⁹]+", token)
    return range(int(plain(ends[0])), int(plain(ends[-1])) + 1) if len(ends) > 1 else None


def indexed_parts(tree: Any) -> Iterator[Any]:
    """What has an index in the tree, outside of any sum, which has its own."""
    if tree.data == "indexed":
        yield tree.children[0]
    for child in tree.children:
        if not isinstance(child, str) and tree.data != "over":
            yield from indexed_parts(child)


def _along(axis: str) -> Any:
    if axis.isdigit():
        return int(axis)
    if ":" not in axis and not axis.isalpha():
        raise IndexError
    return slice(*(int(end) if end.isdigit() else None for end in axis.split(":")))


def taken(whole: Quantity, subscript: str, bound: dict[str, int]) -> Quantity:
    """`whole[subscript]`, counted from 0. A letter that is not `bound` runs over its axis."""
    axes = [str(bound.get(axis, axis)) for axis in re.sub(r"[\[\]\s]", "", subscript).split(",")]
    try:
        data = whole.data[tuple(map(_along, axes))]
    except IndexError:
        raise InputError(f"There is no entry {subscript} in {whole}. They count from 0.") from None
    running = next((axis for axis in axes if axis.isalpha()), "")
    by_column = np.ndim(data) == 2 and running and axes[0] != running
    return Quantity(data.T if by_column else data, whole.row and np.ndim(data) == 1, running)
