"""Make a failing case smaller and its numbers plainer, for as long as it still fails."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.verbs.audit.case import Case

# Entries are simplified one by one only in a case that is small enough to read.
READABLE = 8
LARGEST_INTEGERS = (1, 2, 4, 9, 99)
PLAIN_ALPHAS = (1.0, 2.0, 3.0, 0.5, 0.25, 0.125, 0.0625)


class OutOfBudget(Exception):
    """The solver may be asked no more."""


@lru_cache(1024)
def text(number: float, dtype: str = "float64") -> str:
    """The shortest Python for a float of that type: 3 for 3.0, and 1e9 for a billion."""
    number = float(str(np.dtype(dtype).type(number)))
    mantissa, exponent = np.format_float_scientific(number, trim="-").split("e")
    return min(repr(number + 0.0).removesuffix(".0"), f"{mantissa}e{int(exponent)}", key=len)


def _measures(case: Case) -> dict[str, Any]:
    """The keywords that are real numbers."""
    return {key: v for key, v in case.keywords.items() if isinstance(v, float | np.ndarray)}


def cost(case: Case) -> tuple[float, ...]:
    """Orders cases from the easiest to read."""
    size = (case.A.size, len(case.y), len(case.keywords))
    if max(case.A.shape) > READABLE:
        return size
    data = np.append(case.A, case.y)
    others = np.concatenate([[case.alpha], *(np.ravel(v) for v in _measures(case).values())])
    length = sum(len(text(number, case.setup.dtype)) for number in data.tolist())
    length += sum(len(text(number)) for number in others.tolist())
    return (*size, length, np.abs(data).sum() + case.alpha)


def _rounded(v: Any, digits: int) -> Any:
    return np.reshape([float(f"{entry:.{digits}g}") for entry in np.ravel(v)], np.shape(v))


def _rematched(case: Case, other: Case) -> Case:
    """`other` with α at the same share of its largest useful value as in `case`."""
    return replace(other, alpha=case.alpha / case.largest_alpha() * other.largest_alpha())


def _has_its_classes(case: Case, y: Any) -> bool:
    """A solver need not take other labels, or fewer, than it failed on."""
    return case.response.labels is None or np.array_equal(np.unique(case.y), np.unique(y))


def _on_rows(case: Case, kept: Any) -> Case:
    keywords = {k: v[kept] if k == "sample_weight" else v for k, v in case.keywords.items()}
    return replace(case, A=case.A[kept], y=case.y[kept], keywords=keywords)


def _without(case: Case, axis: int, start: int, stop: int) -> Iterator[Case]:
    """The case without some rows (axis 0) or columns, at the same α and at the same share."""
    kept = np.delete(np.arange(case.A.shape[axis]), slice(start, stop))
    other = case.on_columns(kept) if axis else _on_rows(case, kept)
    emptied = any(not np.any(other.options.get(name, 1)) for name in ("weights", "sample_weight"))
    if not emptied and _has_its_classes(case, other.y):
        yield replace(other, alpha=case.alpha * (case.factor / other.factor))
        yield _rematched(case, other)


def _integers(v: Array, largest: int, units: bool, axis: int | None = None) -> Array:
    """`v` scaled and rounded to integers, with `units` in the power of ten nearest its size."""
    size = np.abs(v).max(axis=axis, keepdims=True)
    size[size == 0] = 1.0
    unit = 10.0 ** np.round(np.log10(size / largest)) if units else 1.0
    return np.asarray(_rounded(np.round(v / size * largest) * unit, 2)) + 0.0


def _plainer_data(case: Case) -> Iterator[Case]:
    """Small integers first, then small integers in the case's own units, then fewer digits."""
    # Labels and counts have no units, and stay as they are.
    has_units = case.setup.loss.degree is not None
    for A_units, y_units, axis in ((0, 0, None), (0, 1, None), (1, 0, None), (1, 0, 0), (1, 1, 0)):
        for largest in LARGEST_INTEGERS:
            A = _integers(case.A, largest, bool(A_units), axis)
            y = _integers(case.y, max(largest, 4), bool(y_units)) if has_units else case.y
            yield _rematched(case, replace(case, A=A, y=y))
    for digits in (1, 2, 3, 5, 8):
        y = _rounded(case.y, digits) if has_units else case.y
        yield replace(case, A=_rounded(case.A, digits), y=y)


def _plainer_alpha(case: Case) -> Iterator[Case]:
    # At α = 0 the problem is another one, with faults of its own.
    if case.alpha:
        near = [
            10.0 ** np.floor(np.log10(case.alpha)),
            *(_rounded(case.alpha, d) for d in (1, 2, 4)),
        ]
        for alpha in (*PLAIN_ALPHAS, *near):
            yield replace(case, alpha=float(_rounded(alpha, 4)))


def _plainer_entry(case: Case, name: str, index: tuple[int, ...]) -> Iterator[Case]:
    values = getattr(case, name)
    entry = values[index]
    for plain in (0.0, 1.0, abs(entry), np.trunc(entry / 2), np.round(entry), _rounded(entry, 1)):
        changed = values.copy()
        changed[index] = plain + 0.0
        if name == "A" or _has_its_classes(case, changed):
            yield replace(case, **{name: changed})


def _plainer_keywords(case: Case) -> Iterator[Case]:
    for digits in (1, 2, 4):
        rounded = {key: _rounded(v, digits)[()] for key, v in _measures(case).items()}
        yield replace(case, keywords=case.keywords | rounded)


def _fewer_keywords(case: Case) -> Iterator[Case]:
    for name in case.options:
        yield replace(case, keywords={k: v for k, v in case.keywords.items() if k != name})


class _Search:
    def __init__(self, case: Case, fails: Callable[[Case], bool]) -> None:
        self.case, self.fails = case, fails

    def adopt(self, candidates: Iterator[Case]) -> bool:
        """Take the first candidate that is easier to read and still fails."""
        best = cost(self.case)
        found = next((case for case in candidates if cost(case) < best and self.fails(case)), None)
        self.case = found or self.case
        return found is not None

    def cut(self, axis: int, step: int) -> None:
        """Try to do without each block of `step` rows or columns."""
        start = 0
        while start < (size := self.case.A.shape[axis]) and step < size:
            if not self.adopt(_without(self.case, axis, start, start + step)):
                start += step

    def sweep(self) -> None:
        while self.adopt(_fewer_keywords(self.case)):
            pass
        step = max(self.case.A.shape)
        while step > 1:
            step = (min(step, max(self.case.A.shape)) + 1) // 2
            # Groups or a sequence that the solver is not given fix the columns.
            if not self.case.setup.fixed["penalty"]:
                self.cut(1, step)
            self.cut(0, step)
        if max(self.case.A.shape) <= READABLE:
            self.adopt(_plainer_data(self.case))
            self.adopt(_plainer_alpha(self.case))
            self.adopt(_plainer_keywords(self.case))
            for name in ("A", "y"):
                for index in np.ndindex(getattr(self.case, name).shape):
                    self.adopt(_plainer_entry(self.case, name, index))


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    """The plainest case found on which `fails` holds. That ends the search by `OutOfBudget`."""
    search, before = _Search(case, fails), None
    with suppress(OutOfBudget):
        while search.case is not before:
            before = search.case
            search.sweep()
    return search.case
