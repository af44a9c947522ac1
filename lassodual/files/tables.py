"""A data file of any format as a matrix with named columns and a response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.data.design import Design
from lassodual.data.inputs import Array, constant, vector
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.files.cells import MISSING
from lassodual.files.factors import look_alikes, with_factors
from lassodual.files.formats import read_sheet
from lassodual.files.names import listing, locate, matches
from lassodual.files.responses import read_response
from lassodual.files.sheet import Reading, Sheet
from lassodual.files.text import AnyPath, about


@dataclass(frozen=True, eq=False)
class Table:
    """`design` is `A` with its columns' names. `notes` says what in the file was left out.

    `y` holds floats or labels, or a column of floats for each of `tasks`. Where there are
    factors, `groups` has the number of columns of `A` for each one of the file.
    """

    design: Design
    y: Any
    sample_weight: Array | None
    notes: tuple[str, ...]
    tasks: tuple[str, ...] = ()
    groups: list[int] | None = None

    @property
    def A(self) -> Any:
        return self.design.values

    @property
    def columns(self) -> tuple[str, ...]:
        return self.design.names or ()


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _target_columns(sheet: Sheet, targets: list[str]) -> list[int]:
    if not targets and matches(["y"], sheet.names) == [None]:
        raise InputError(
            "which column is the response? Name it with --target, or give its file with "
            f"--response. The columns are {listing(sheet.names)}."
        )
    return [locate(name, sheet.names) for name in targets or ["y"]]


def _complete_rows(sheet: Sheet, notes: list[str], drop_incomplete: bool) -> Sheet:
    incomplete, y = sheet.incomplete(), sheet.y
    if y is not None:
        missing = np.isin(y, list(MISSING)) if y.dtype.kind == "U" else y != y
        incomplete |= missing.reshape(len(y), -1).any(axis=1)
    count, total = int(incomplete.sum()), len(incomplete)
    if not count:
        return sheet
    if not drop_incomplete:
        raise InputError(
            f"data row {incomplete.argmax() + 1} has a value that is NaN or missing. Fill it, or "
            "leave out incomplete rows with --drop-incomplete."
        )
    if count == total:
        raise InputError("every row has a missing value. Leave out the empty columns with --drop.")
    notes.append(
        f"{count} of {total} rows {'is' if count == 1 else 'are'} incomplete, and left out"
    )
    kept = np.flatnonzero(~incomplete)
    return replace(sheet, values=sheet.values[kept], y=None if y is None else y[kept])


def _checked_response(y: Any) -> Any:
    if y.dtype.kind != "U":
        return (constant if y.ndim == 2 and y.shape[1] > 1 else vector)(y, "y").value
    if y.size > len(y):
        raise InputError("several responses must all be numbers, and one holds labels.")
    return y.ravel()


def _table(
    sheet: Sheet, targets: list[int], sample_weight: str | None, factors: list[str]
) -> Table:
    weighing = [] if sample_weight is None else [locate(sample_weight, sheet.names)]
    coded = {locate(name, sheet.names) for name in factors} - set(targets)
    if len(taken := {*targets, *weighing}) < len(targets + weighing) or coded & taken:
        raise InputError("one column is given two parts. Name each column once.")
    if not (kept := [j for j in range(len(sheet.names)) if j not in taken]):
        raise InputError(f"no column is left for A beside {listing(sheet.names)}. Add one.")
    y = np.column_stack([sheet.words(j) for j in targets]) if targets else sheet.y
    shares = vector(sheet.column(weighing[0]), "sample_weight").value if weighing else None
    A, groups = sheet.take(kept), None
    if coded:
        A, groups = with_factors(A, {sheet.names[j] for j in coded})
    matrix = replace(design(A.values), names=A.names)
    tasks = tuple(sheet.names[j] for j in targets if len(targets) > 1)
    return Table(matrix, _checked_response(y), shares, (), tasks, groups)


def read_table(
    path: AnyPath,
    target: str | Sequence[str] | None = None,
    *,
    response: AnyPath | None = None,
    multitask: bool = False,
    sample_weight: str | None = None,
    drop: Sequence[str] = (),
    factor: Sequence[str] = (),
    drop_incomplete: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read CSV, TSV, NumPy, MATLAB, Matrix Market or LIBSVM, compressed or not.

    `y` is the column or columns `target`, what the file itself calls y, or the vector in the file
    `response`, which with `multitask` is a table. `sample_weight`, `drop` and `factor` name
    columns too. Columns that have no names count from 1.
    """
    targets, factors = _listed(target), _listed(factor)
    if targets and response is not None:
        raise InputError("--target and --response both give y. Use one of them.")
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', but is {decimal!r}.")
    notes: list[str] = []
    reading = Reading(targets, _listed(drop), factors, drop_incomplete, header, decimal)
    with about(path) as file:
        sheet = read_sheet(file, notes, reading, seek_y=response is None)
        if response is not None and (sheet.y is not None or matches(["y"], sheet.names) != [None]):
            raise InputError("the file holds a y already. Leave out --response, or drop y.")
    if response is not None:
        sheet = replace(sheet, y=read_response(response, sheet, reading, multitask))
    with about(path):
        if sheet.y is not None and np.shape(sheet.y)[:1] != sheet.values.shape[:1]:
            raise InputError(
                f"y must have {sheet.values.shape[0]} entries, one for each row of A, but has "
                f"shape {np.shape(sheet.y)}."
            )
        if sheet.y is not None and len(targets) > 1:
            raise InputError("the file holds a y already. Give at most one --target.")
        columns = _target_columns(sheet, targets) if sheet.y is None else []
        notes += look_alikes(sheet)
        sheet = _complete_rows(sheet, notes, drop_incomplete)
        return replace(_table(sheet, columns, sample_weight, factors), notes=tuple(notes))
