"""The matrix A, dense or sparse, as a model owns it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lassodual import memory
from lassodual.data import sums
from lassodual.data.inputs import (
    Array,
    Indices,
    to_fractions,
)

# Squares of numbers below this may underflow, so norms are padded by it.
NORM_PAD = 2.0**-400
# A matrix with fewer stored entries than this is quicker to stream than to pick from.
SMALL = 300_000
# Picking out a column costs as much as streaming this many.
PICKING_COST = 3
# Columns are picked out in pieces of this many entries, which stay in the cache.
CACHED = 2**15
# Far more than the rounding in a norm or a distance, and too little to cost anything.
MARGIN = 2.0**-8
# Fits are taken this many at a time.
NEIGHBOURS = 25
# Vectors that differ by this share of their largest entry are the same but for rounding.
SAME = 2.0**-50
# A vector is looked up by this many of its entries, and then compared whole.
HASHED = 64


def _key(support: Indices, values: Array) -> bytes:
    return support.astype(np.intp).tobytes() + np.asarray(values, dtype=float).tobytes()


class _Product(NamedTuple):
    """`v = Aᵀp` for the `p` with the bytes `key`. Where not `computed`, it is a bound."""

    key: bytes
    v: Array
    computed: Any = None


@dataclass(frozen=True, eq=False)
class Design:
    """`values` is read-only and stored by column, dense or CSC, and `squares` sums their squares.

    `exact` holds fractions where `values` had to round, `names` the columns' labels, and
    `row_names` a frame's index.
    """

    values: Any
    squares: Array
    exact: Any = None
    names: tuple[str, ...] | None = None
    row_names: Any = None
    _known: dict[str, _Product] = field(default_factory=dict, init=False, repr=False)
    # Products that were taken many at a time, by the bytes of their vectors.
    _fits: dict[bytes, Array] = field(default_factory=dict, init=False, repr=False)
    _batch: dict[bytes, _Product] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def shape(self) -> tuple[int, int]:
        rows, cols = self.values.shape
        return rows, cols

    @cached_property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def small(self) -> bool:
        return bool(self.values.size < SMALL)

    @cached_property
    def _transposed(self) -> Any:
        return self.values.T

    @cached_property
    def norms(self) -> Array:
        """The columns' lengths, in floats, and never zero."""
        return np.sqrt(self.squares) + NORM_PAD

    def safe_norms(self) -> Array:
        """The columns' lengths, or bounds on them where their squares leave the range of floats."""
        norms = np.sqrt(self.squares)
        if not NORM_PAD < self.squares.min() <= self.squares.max() < np.inf:
            extreme = np.flatnonzero(~((self.squares > NORM_PAD) & (self.squares < np.inf)))
            norms[extreme] = abs(self.values[:, extreme]).sum(axis=0)
        return norms

    @cached_property
    def depth(self) -> int:
        """The most additions that a term of `Aᵀp` goes through."""
        return int(np.diff(self.values.indptr).max()) if self.sparse else sums.depth(self.shape[0])

    def apply(self, x: Array, support: Indices) -> Array:
        """`Ax` in floats, for an `x` that is zero off `support`. It may be read-only."""
        if self._fits and (fit := self._fits.get(_key(support, x[support]))) is not None:
            return fit
        if PICKING_COST * len(support) > len(x) or (self.sparse and self.small):
            return np.asarray(self.values @ x)
        if self.sparse:
            return np.asarray(self.values[:, support] @ x[support])
        return np.asarray(self._transposed.take(support, axis=0).T @ x[support])

    def apply_all(self, columns: Indices, values: Array) -> Array:
        """`Ax` for each row of `values`, which holds `x[columns]`, kept for `apply`. `A` is dense.

        Terms that are zero add no rounding, so each is as accurate as `apply` would be.
        """
        order = columns.argsort()
        columns, values = columns[order], values[:, order]
        # Along a grid most supports are far smaller than the largest. So columns go by how often
        # they are used, and neighbours need only the first few.
        counts, fits = np.count_nonzero(values, axis=0), np.empty((len(values), self.shape[0]))
        order = np.argsort(-counts)[: np.count_nonzero(counts)]
        picked = self._transposed.take(columns[order], axis=0, mode="clip")
        for start in range(0, len(values), NEIGHBOURS):
            some = values[start : start + NEIGHBOURS, order]
            end = np.flatnonzero(some.any(axis=0)).max(initial=-1) + 1
            np.matmul(some[:, :end], picked[:end], out=fits[start : start + NEIGHBOURS])
        fits.setflags(write=False)
        for x, fit in zip(values, fits, strict=True):
            self._fits[_key(columns[on := x != 0], x[on])] = fit
        return fits

    def correlate_all(self, P: Array) -> Array:
        """`Aᵀp` for each row of `P`, kept for `correlate_near`. `A` is dense."""
        V = np.asarray(sums.products(P, self.values))
        V.setflags(write=False)
        for p, v in zip(P, V, strict=True):
            self._batch[p[:HASHED].tobytes()] = _Product(p.tobytes(), v)
        return V

    def forget(self) -> None:
        """Free the products of `apply_all` and `correlate_all`."""
        self._fits.clear()
        self._batch.clear()

    def correlate(self, p: Array) -> Array:
        """`Aᵀp` in floats, read-only.

        The first product and the last are kept. So a solver's final pass over `A` also serves the
        certificate, which need not trust the solver for it.
        """
        key = (p := np.asarray(p, dtype=float)).tobytes()
        for known in tuple(self._known.values()):
            if known.key == key and known.computed is None and known.v.ndim == p.ndim:
                break
        else:
            known = _Product(
                key, self._transposed @ p if self.sparse else sums.products(self._transposed, p)
            )
        return self._keep(known).v

    def correlate_near(self, p: Array, level: float, weights: Any) -> tuple[Array, Any]:
        """`correlate`, for the columns that may come near their limits `level·weights`.

        Other entries only bound `|A_jᵀp|`, from the last product, and are under their limits.
        Also returns which entries are computed, or `None` for all.
        """
        if self._batch:
            p = np.asarray(p, dtype=float)
            if (kept := self._batch.get(p[:HASHED].tobytes())) and kept.key == p.tobytes():
                return kept.v, None
        last = self._known.get("last")
        if last is None or self.sparse or self.small or last.v.ndim > 1:
            return self.correlate(p), None
        p = np.array(p, dtype=float)
        moved = p - np.frombuffer(last.key)
        distance = (1 + MARGIN) * math.sqrt(moved @ moved) + NORM_PAD * moved.any()
        if not distance and last.computed is None:
            return last.v, None
        # By Cauchy–Schwarz, `|A_jᵀp| ≤ |v_j| + ‖A_j‖·distance`.
        v = (np.abs(last.v) + self.norms * distance) * (1 + 2.0**-50) if distance else last.v.copy()
        near = ~(v < (1 - MARGIN) * level * weights)
        known = np.zeros(len(v), bool) if distance else last.computed
        chosen = np.flatnonzero(near & ~known)
        if PICKING_COST * len(chosen) > len(v):
            return self.correlate(p), None
        step = 1 + CACHED // len(p)
        for start in range(0, len(chosen), step):
            some = chosen[start : start + step]
            v[some] = sums.products(self._transposed.take(some, axis=0, mode="clip"), p)
        kept = self._keep(_Product(p.tobytes(), v, near | known))
        return kept.v, kept.computed

    def remember(self, p: Array, v: Array) -> None:
        """Keep `v = Aᵀp`, from the pass that made the matrix. A long sum is only an estimate."""
        if self.sparse or len(p) <= sums.LONG:
            self._keep(_Product(p.tobytes(), v))
        else:
            v.setflags(write=False)
            self._known["estimate"] = _Product(p.tobytes(), v, False)

    def estimate(self, p: Array) -> Array:
        """`correlate` with no bound on its rounding, for solvers."""
        known = self._known.get("estimate")
        return known.v if known and known.key == p.tobytes() else self.correlate(p)

    def estimate_first(self, p: Array) -> Array:
        """`estimate`, for a vector that may be the one that made the matrix, but for rounding."""
        known = self._known.get("estimate") or self._known.get("first")
        if known and known.v.ndim == 1 and known.key != p.tobytes():
            moved = np.abs(p - np.frombuffer(known.key)).max()
            if moved <= SAME * np.abs(p).max() < math.inf:
                return known.v
        return self.estimate(p)

    def _keep(self, product: _Product) -> _Product:
        product.v.setflags(write=False)
        self._known.setdefault("first", product)
        self._known["last"] = product
        return product

    def take(self, columns: Indices) -> "Design":
        """The matrix of those columns alone."""
        exact = None if self.exact is None else self.exact[:, columns]
        return Design(self.values[:, columns], self.squares[columns], exact)

    def dense(self) -> Array:
        """The values as an array. For a few columns, or for small matrices."""
        if not self.sparse:
            return np.asarray(self.values)
        memory.require(8 * self.shape[0] * self.shape[1], f"A dense block of shape {self.shape}")
        return np.asarray(self.values.toarray())

    def fractions(self) -> Any:
        """A dense array of `Fraction`. For a few columns, or for small matrices."""
        return to_fractions(self.dense()) if self.exact is None else self.exact
