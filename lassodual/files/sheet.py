"""What a data file holds, before its columns are given their parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Reading:
    """What the user has said about a file. The words are those of `read_table`."""

    targets: Sequence[str] = ()
    drop: Sequence[str] = ()
    factors: Sequence[str] = ()
    drop_incomplete: bool = False
    header: bool | None = None
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Sheet:
    """`values` is dense or sparse, with NaN for a missing cell.

    A column of words holds positions in `levels[name]`. `y` is a response that is no column.
    """

    values: Any
    names: tuple[str, ...]
    levels: dict[str, list[str]] = field(default_factory=dict)
    row_names: list[str] | None = None
    y: Any = None

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def column(self, j: int) -> Any:
        column = self.values[:, [j]]
        return (column.toarray() if self.sparse else column)[:, 0]

    def words(self, j: int) -> Any:
        """Column `j`, as text where it holds words."""
        levels = self.levels.get(self.names[j])
        return self.column(j) if levels is None else np.array(levels)[self.column(j).astype(int)]

    def take(self, columns: Sequence[int]) -> "Sheet":
        if len(columns) == len(self.names):
            return self
        names = tuple(self.names[j] for j in columns)
        return replace(self, values=self.values[:, columns], names=names)

    def incomplete(self) -> Any:
        """Whether each row has a missing cell."""
        return np.asarray((self.values != self.values).sum(axis=1)).ravel() > 0
