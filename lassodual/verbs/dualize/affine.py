"""Affine maps of the problem's unknowns, which are numbered as columns.

They are held in plain NumPy, since a few SciPy operations cost as much as CVXPY needs to compile
a small problem.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from lassodual.data.inputs import Array, Indices

# A matrix is assembled dense if the user's dense data fill this share of it. Up to SMALL_AREA
# entries the share is SMALL_SHARE, since a sparse matrix would take longer to make.
DENSE_SHARE, SMALL_SHARE, SMALL_AREA = 0.5, 0.2, 2**18
# Up to this many it is sparse only if some of the data are.
TINY_AREA = 2**12
# Two maps are multiples of each other if they are so to a few roundings.
ROUNDING = 4 * float(np.finfo(float).eps)


class Piece(NamedTuple):
    """Entries `values[k]` at `(rows[k], cols[k])`, or a dense block at distinct `rows × cols`."""

    rows: Indices
    cols: Indices
    values: Array

    @property
    def dense(self) -> bool:
        return self.values.ndim == 2

    def entries(self) -> "Piece":
        if not self.dense:
            return self
        rows, cols = np.nonzero(self.values)
        return Piece(self.rows[rows], self.cols[cols], self.values[rows, cols])


NOTHING = Piece(np.arange(0), np.arange(0), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Affine:
    """`offset` plus the sum of the `pieces` times the unknowns.

    It is `curved` if some columns stand for atoms that are not affine, and `flipped` if the user's
    matrix appears negated, as in `y − Ax`.
    """

    offset: Array
    pieces: tuple[Piece, ...] = ()
    curved: bool = False
    flipped: bool = False

    @classmethod
    def of_columns(cls, cols: Indices, curved: bool = False) -> "Affine":
        count = len(cols)
        return cls(np.zeros(count), (Piece(np.arange(count), cols, np.ones(count)),), curved)

    def __len__(self) -> int:
        return len(self.offset)

    def _like(self, offset: Array, pieces: Any) -> "Affine":
        return Affine(offset, tuple(pieces), self.curved, self.flipped)

    def __mul__(self, factor: Any) -> "Affine":
        """Times a number, or row by row times a vector."""
        if np.ndim(factor):
            flips = bool((factor < 0).all())
            scaled = ((piece.values.T * factor[piece.rows]).T for piece in self.pieces)
        elif factor == 1:
            return self
        else:
            flips, scaled = factor < 0, (piece.values * factor for piece in self.pieces)
        pieces = (
            Piece(old.rows, old.cols, new) for old, new in zip(self.pieces, scaled, strict=True)
        )
        return Affine(self.offset * factor, tuple(pieces), self.curved, self.flipped != flips)

    def __neg__(self) -> "Affine":
        return self * -1.0

    def __add__(self, other: Any) -> "Affine":
        if isinstance(other, Affine):
            return total([self, other])
        return self._like(self.offset + other, self.pieces)

    def __sub__(self, other: Any) -> "Affine":
        return self + -other

    def upright(self) -> "Affine":
        return -self if self.flipped else self

    def linear(self) -> "Affine":
        return self._like(np.zeros(len(self)), self.pieces)

    def take(self, indices: Indices) -> "Affine":
        """Those rows, in that order. An index may repeat, and −1 gives a row of zeros."""
        if len(indices) == len(self) and (indices == np.arange(len(self))).all():
            return self
        order = np.argsort(indices, kind="stable")
        counts = np.bincount(indices + 1, minlength=len(self) + 1)
        starts, pieces = np.cumsum(counts), []
        for piece in self.pieces:
            copies = counts[piece.rows + 1]
            source = np.repeat(np.arange(len(copies)), copies)
            rank = np.arange(len(source)) - (np.cumsum(copies) - copies)[source]
            cols = piece.cols if piece.dense else piece.cols[source]
            if len(source):
                rows = order[starts[piece.rows[source]] + rank]
                whole = piece.dense and (copies == 1).all()
                pieces.append(Piece(rows, cols, piece.values if whole else piece.values[source]))
        return self._like(np.append(self.offset, 0.0)[indices], pieces)

    def moved(self, shift: Callable[[Indices], Indices]) -> "Affine":
        """The same map with `shift(cols)` added to its columns, none of which is then an atom's."""
        pieces = (Piece(rows, cols + shift(cols), values) for rows, cols, values in self.pieces)
        return Affine(self.offset, tuple(pieces), flipped=self.flipped)

    def summed(self, labels: Indices, count: int) -> "Affine":
        """`count` rows, each the sum of the rows with its label."""
        pieces = []
        for rows, cols, values in self.pieces:
            if values.ndim == 1:
                pieces.append(Piece(labels[rows], cols, values))
            elif count == 1:
                pieces.append(Piece(np.zeros(1, dtype=np.intp), cols, values.sum(axis=0)[None]))
            else:
                used, which = np.unique(labels[rows], return_inverse=True)
                adder = sp.csr_array((np.ones(len(rows)), (which, np.arange(len(rows)))))
                pieces.append(Piece(used, cols, adder @ values))
        return self._like(np.bincount(labels, self.offset, count).astype(float), pieces)

    def after(self, matrix: Any) -> "Affine":
        """`matrix @ self`, for a dense or a sparse matrix."""
        offset = matrix @ self.offset if self.offset.any() else np.zeros(matrix.shape[0])
        if self.picks is not None and self.picks[1].all():
            cols, scales = self.picks
            product = matrix if (scales == 1).all() else matrix * scales
        else:
            cols = self.columns()
            product = matrix @ self.matrix(cols)
        if sp.issparse(product):
            product = product.tocoo()
            piece = Piece(product.row.astype(np.intp), cols[product.col], product.data)
        else:
            piece = Piece(np.arange(len(offset)), cols, product)
        return self._like(offset, [piece])

    @cached_property
    def entries(self) -> Piece:
        """All the entries. Those at one place add up."""
        parts = [piece.entries() for piece in self.pieces] or [NOTHING]
        return (
            parts[0] if len(parts) == 1 else Piece(*map(np.concatenate, zip(*parts, strict=True)))
        )

    @cached_property
    def picks(self) -> tuple[Indices, Array] | None:
        """Each row's column and factor, if no two entries share a row or a column.

        The factor of an empty row is zero.
        """
        if any(p.dense and np.count_nonzero(p.values[0]) > 1 for p in self.pieces):
            return None
        if sum(np.count_nonzero(piece.values) for piece in self.pieces) > len(self):
            return None
        rows, cols, values = self.entries
        if not values.all():
            rows, cols, values = (part[values != 0] for part in self.entries)
        if not (_distinct(rows) and _distinct(cols)):
            return None
        chosen, scales = np.zeros(len(self), dtype=np.intp), np.zeros(len(self))
        chosen[rows], scales[rows] = cols, values
        return chosen, scales

    def columns(self) -> Indices:
        """The columns that occur, in order."""
        return np.flatnonzero(
            np.bincount(np.concatenate([p.cols for p in (NOTHING, *self.pieces)]))
        )

    def split(self, span: range) -> tuple["Affine", "Affine"]:
        """The linear part in those columns, and all the rest."""
        sides: tuple[list[Piece], list[Piece]] = [], []
        for piece in self.pieces:
            inside = (span.start <= piece.cols) & (piece.cols < span.stop)
            for side, chosen in zip(sides, (inside, ~inside), strict=True):
                if chosen.all():
                    side.append(piece)
                elif chosen.any():
                    rows = piece.rows if piece.dense else piece.rows[chosen]
                    side.append(Piece(rows, piece.cols[chosen], piece.values[..., chosen]))
        return self._like(np.zeros(len(self)), sides[0]), self._like(self.offset, sides[1])

    def matrix(self, columns: Indices, sparse_data: bool = False) -> Any:
        """The matrix over `columns`, which are in order and hold all that occur."""
        shape = len(self), len(columns)
        place = np.zeros(columns.max(initial=0) + 1, dtype=np.intp)
        place[columns] = np.arange(len(columns))
        area = shape[0] * shape[1]
        filled = sum(piece.values.size for piece in self.pieces if piece.dense)
        share = DENSE_SHARE if area > SMALL_AREA else SMALL_SHARE
        if filled < area * share and (area > TINY_AREA or sparse_data):
            return self._sparse(shape, place)
        matrix = np.zeros(shape)
        for piece in self.pieces:
            rows, cols, values = piece.rows, place[piece.cols], piece.values
            if not piece.dense:
                np.add.at(matrix, (rows, cols), values)
            elif (np.diff(rows) == 1).all() and (np.diff(cols) == 1).all() and values.size:
                matrix[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1] += values
            else:
                matrix[np.ix_(rows, cols)] += values
        return matrix

    def _sparse(self, shape: tuple[int, int], place: Indices) -> Any:
        """Large dense blocks are in the order of compressed rows already, and need no sorting."""
        large = [piece for piece in self.pieces if piece.dense and piece.values.size > SMALL_AREA]
        large = [piece for piece in large if (np.diff(piece.rows) > 0).all()]
        rest = [piece for piece in self.pieces if not any(piece is each for each in large)]
        rows, cols, values = self._like(self.offset, rest).entries
        matrix = sp.csr_array((values, (rows, place[cols])), shape=shape)
        for rows, cols, values in large:
            ends = np.cumsum(np.bincount(rows + 1, minlength=shape[0] + 1)) * len(cols)
            block = values.ravel(), np.tile(place[cols], len(rows)), ends
            matrix = matrix + sp.csr_array(block, shape=shape)
        return matrix

    def at(self, point: Array) -> Array:
        columns = self.columns()
        return np.asarray(self.matrix(columns) @ point[columns] + self.offset)

    def slope(self, weights: Array, width: int, sizes: bool = False) -> Array:
        """That of `⟨weights, self⟩` in each column, or with `sizes` the sum of its terms' sizes."""
        slope = np.zeros(width)
        for rows, cols, values in self.pieces:
            a, b = (np.abs(weights[rows]), np.abs(values)) if sizes else (weights[rows], values)
            np.add.at(slope, cols, a @ b if values.ndim == 2 else a * b)
        return slope

    def ratio(self, other: "Affine") -> float | None:
        """The `k` for which this is `k·other`, if both are written alike."""
        if len(self) != len(other) or len(self.pieces) != len(other.pieces):
            return None
        for a, b in zip(self.pieces, other.pieces, strict=True):
            if a.dense != b.dense or not all(map(np.array_equal, a[:2], b[:2])):
                return None
        pairs = zip(self.pieces, other.pieces, strict=True)
        alike = all(np.array_equal(a.values, b.values) for a, b in pairs)
        if alike and np.array_equal(self.offset, other.offset):
            return 1.0
        mine, theirs = (
            np.concatenate([form.offset, *(piece.values.ravel() for piece in form.pieces)])
            for form in (self, other)
        )
        largest = np.abs(theirs).argmax()
        k = float(mine[largest] / (theirs[largest] or 1.0))
        return k if np.allclose(mine, k * theirs, rtol=ROUNDING, atol=0) else None


def _distinct(indices: Indices) -> bool:
    return len(indices) < 2 or bool(np.diff(np.sort(indices)).all())


def _joined(forms: Sequence[Affine], offset: Array, pieces: list[Piece]) -> Affine:
    largest = max(forms, key=lambda form: sum(piece.values.size for piece in form.pieces))
    return Affine(offset, tuple(pieces), any(form.curved for form in forms), largest.flipped)


def total(forms: Sequence[Affine]) -> Affine:
    offset = sum((form.offset for form in forms[1:]), forms[0].offset)
    return _joined(forms, offset, [piece for form in forms for piece in form.pieces])


def stack(forms: Sequence[Affine]) -> Affine:
    """One below the other."""
    if len(forms) == 1:
        return forms[0]
    pieces, start = [], 0
    for form in forms:
        pieces += [Piece(rows + start, cols, values) for rows, cols, values in form.pieces]
        start += len(form)
    return _joined(forms, np.concatenate([form.offset for form in forms]), pieces)
