"""The data of a formula that are more than numbers: partitions, matrices and quadratic forms."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, Constant, Indices, constant
from lassodual.errors import InputError

# With a unit diagonal, an asymmetry or a negative eigenvalue of this size is put down to rounding.
FORM_ROUNDING = 2.0**-40
# Each step cuts the error of a sparse solve by FORM_ROUNDING over the least nonzero eigenvalue.
REFINEMENTS = 4
# `v` is in the range of `Q` if the residual is within these shares of `v` and of the solution.
RANGE_SLACK, PRODUCT_ROUNDING = 1e-7, 2.0**-48


@dataclass(frozen=True, eq=False)
class Partition:
    """Blocks that cover `0 … n − 1` once each. `order` lists their indices, block after block."""

    order: Indices
    sizes: Indices

    @cached_property
    def starts(self) -> Indices:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def labels(self) -> Indices:
        """The block of each entry."""
        labels = np.empty_like(self.order)
        labels[self.order] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return labels

    @cached_property
    def blocks(self) -> list[Indices]:
        return np.split(self.order, self.starts[1:])

    def sums(self, v: Any) -> Any:
        return np.add.reduceat(v[self.order], self.starts)

    def __repr__(self) -> str:
        return f"<{len(self.sizes)} blocks of {len(self.order)} entries>"


def partition(blocks: Any, name: str) -> Partition:
    """From the sizes of consecutive blocks, or from one list of indices for each block."""
    if isinstance(blocks, Partition):
        return blocks
    usage = f"{name} must be sizes, as in [2, 1], or lists of indices, as in [[0, 2], [1]]"
    try:
        by_size = np.isscalar(blocks[0])
        sizes = np.array(blocks if by_size else [len(block) for block in blocks])
        indices = sizes if by_size else np.concatenate([list(block) for block in blocks])
    except (TypeError, ValueError, LookupError):
        raise InputError(f"{usage}, but is {blocks!r}.") from None
    if indices.dtype.kind not in "iu" or indices.ndim != 1 or sizes.min() < 1:
        raise InputError(f"{usage}: whole numbers, and no block empty.")
    order = np.arange(sizes.sum()) if by_size else indices
    if not by_size and (missing := np.flatnonzero(~np.isin(np.arange(len(order)), order))).size:
        raise InputError(
            f"{name} must hold each index from 0 to {len(order) - 1} once, but {missing[0]} is "
            "missing. Count from 0, and let no two blocks overlap."
        )
    return Partition(order.astype(np.intp), sizes.astype(np.intp))


def matrix(data: Any, name: str) -> Constant:
    """A checked copy of a dense or a sparse matrix."""
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data):
        from scipy.sparse import csc_array

        if constant(data.tocoo().data, f"{name}.data").exact is not None or 0 in data.shape:
            raise InputError(f"A sparse {name} must have rows, columns and float64 values.")
        values = csc_array(data, dtype=np.float64, copy=True)
        values.sum_duplicates()
        values.data.setflags(write=False)
        return Constant(values, name)
    found = constant(data, name)
    if len(shape := np.shape(found.value)) != 2 or 0 in shape:
        raise InputError(f"{name} must be a matrix with entries, but has shape {shape}.")
    return found


@dataclass(frozen=True, eq=False)
class Form:
    """A symmetric positive semidefinite matrix `Q`, with its factors in floats."""

    data: Constant

    @property
    def sparse(self) -> bool:
        return not isinstance(self.data.value, np.ndarray)

    @cached_property
    def _balanced(self) -> tuple[Array, Any]:
        """`d` and `diag(d)·Q·diag(d)`, whose unit diagonal frees the tests here from units."""
        diagonal = np.abs(self.data.value.diagonal())
        d = np.where(diagonal > 0, diagonal, diagonal.max() or 1.0) ** -0.5
        return d, self.data.value * d * d[:, None]

    @cached_property
    def bases(self) -> tuple[Array, Array]:
        """Dense `X` and `N`, with `XᵀQX ≈ I` and `QN ≈ 0`."""
        d, balanced = self._balanced
        values, vectors = np.linalg.eigh(balanced.toarray() if self.sparse else balanced)
        if values[0] < -FORM_ROUNDING * values[-1]:
            raise _indefinite()
        kept = values > len(d) * np.finfo(float).eps * values[-1]
        return d[:, None] * vectors[:, kept] / np.sqrt(values[kept]), d[:, None] * vectors[:, ~kept]

    def _sparse_solver(self) -> Callable[[Array], Array]:
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import splu

        d, balanced = self._balanced
        shifted = (balanced + FORM_ROUNDING * eye_array(len(d))).tocsc()
        # Without row exchanges this is LDLᵀ, whose pivots have the signs of the eigenvalues.
        lu = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        if (lu.perm_r != lu.perm_c).any() or lu.U.diagonal().min() <= 0:
            raise _indefinite()
        return lambda v: d * lu.solve(d * v)

    def solve(self, v: Array) -> Array:
        """A solution of `Qw = v`. Where there is none, a sparse `Q` gives NaN."""
        if not self.sparse:
            return self.bases[0] @ (v @ self.bases[0])
        solver, w = self._sparse_solver(), np.zeros_like(v)
        for _ in range(REFINEMENTS):
            w += solver(v - self.data.value @ w)
        d = self._balanced[0]
        missed = np.abs(d * (v - self.data.value @ w)).max()
        allowed = RANGE_SLACK * np.abs(d * v).max() + PRODUCT_ROUNDING * np.abs(w / d).max()
        return w if missed <= allowed else np.full_like(v, np.nan)

    def __repr__(self) -> str:
        return "Q"


def _indefinite() -> InputError:
    return InputError("Q must be positive semidefinite, but has a negative eigenvalue.")


def form(data: Any) -> Form:
    if isinstance(data, Form):
        return data
    found = Form(matrix(data, "Q"))
    rows, cols = found.data.value.shape
    if rows != cols:
        raise InputError(f"Q must be square, but has shape {(rows, cols)}.")
    balanced = found._balanced[1]
    if abs(balanced - balanced.T).max() > FORM_ROUNDING:
        raise InputError("Q must be symmetric, but is not. Pass (Q + Q.T) / 2.")
    found.solve(np.zeros(rows))  # Factoring refuses an indefinite matrix.
    return found
