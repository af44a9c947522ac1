"""Flatten CVXPY expressions, column by column, into affine maps of variables and atoms."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression
from cvxpy.atoms.affine.unary_operators import NegExpression

from lassodual import memory
from lassodual.arithmetic.convex import atom_name
from lassodual.data.inputs import Array, Indices
from lassodual.errors import InputError
from lassodual.verbs.dualize.affine import Affine, stack, total

# Atoms that only move, repeat or drop entries. Run on the entries' numbers, they show how.
MOVERS = {
    *("index", "special_index", "reshape", "transpose", "Promote", "broadcast_to", "real", "conj"),
    *("Hstack", "Vstack", "Concatenate", "diag_vec", "diag_mat", "upper_tri"),
    *("psd_wrap", "nsd_wrap", "nonneg_wrap", "nonpos_wrap", "symmetric_wrap", "hermitian_wrap"),
}
# What a triangular matrix costs while it is read, for each entry of its square.
BYTES_PER_ENTRY = 48

name = atom_name


def numbering(shape: tuple[int, ...], start: int = 0) -> Any:
    return np.arange(start, start + math.prod(shape)).reshape(shape, order="F")


def labels(atom: cp.Expression) -> Indices:
    """For each entry of the argument of a sum or a norm, the entry of the result that it feeds."""
    argument, axis = atom.args[0], getattr(atom, "axis", None)
    if axis is None or atom.size == 1:
        return np.zeros(argument.size, dtype=np.intp)
    shape = np.array(argument.shape)
    shape[np.array(axis)] = 1
    return np.broadcast_to(numbering(tuple(shape)), argument.shape).ravel(order="F")


def spread(expression: cp.Expression, shape: Any) -> Indices:
    """The entries of the expression, as broadcasting to `shape` repeats them."""
    if expression.size == math.prod(shape):
        return np.arange(expression.size)
    return np.broadcast_to(numbering(expression.shape), shape).ravel(order="F")


def sources(mover: cp.Expression) -> Indices:
    """For each entry of one of the `MOVERS`, its place in the stacked arguments, or −1."""
    starts = np.cumsum([1, *(arg.size for arg in mover.args)])
    moved = mover.numeric(list(map(numbering, (arg.shape for arg in mover.args), starts)))
    return np.ravel(moved, order="F").astype(np.intp) - 1


def jacobians(atom: cp.Expression, values: list[Any]) -> Iterator[tuple[cp.Expression, Any]]:
    """Each argument whose value is `None`, with the Jacobian of a linear atom in it."""
    args = [
        cp.Variable(arg.shape, value=np.zeros(arg.shape)) if value is None else cp.Constant(value)
        for arg, value in zip(atom.args, values, strict=True)
    ]
    for variable, gradient in atom.copy(args).grad.items():
        original = next(a for a, b in zip(atom.args, args, strict=True) if b is variable)
        yield original, sp.coo_array(gradient if np.ndim(gradient) else [[gradient]], dtype=float).T


def present_value(constant: Any) -> Any:
    """The value of a constant, as an array or a sparse matrix."""
    value = constant.value if isinstance(constant, cp.Expression) else constant
    if value is None:
        names = ", ".join(each.name() for each in constant.parameters() if each.value is None)
        raise InputError(f"The parameter {names or constant} has no value. Give it one first.")
    if np.iscomplexobj(value):
        raise InputError("The problem has complex data, and only real data are supported.")
    return sp.coo_array(value, dtype=float) if sp.issparse(value) else np.asarray(value, float)


class Flattener:
    """Each variable, and each atom that is not affine, is a leaf with a span of columns."""

    def __init__(self) -> None:
        self.width = 0
        self.leaves: list[tuple[cp.Expression, range]] = []
        self.frozen: dict[int, cp.Parameter] = {}
        """The parameters whose values have been read."""
        self.sparse = False
        """Whether any of the data are sparse."""
        self._starts: list[int] = []
        # Each entry keeps its expression alive, so that no other can take its id.
        self._seen: dict[int, tuple[cp.Expression, Affine]] = {}

    def value(self, constant: Any) -> Any:
        """A constant's present value, noting that the result depends on its parameters."""
        if isinstance(constant, cp.Expression) and type(constant) is not cp.Constant:
            self.frozen.update((each.id, each) for each in constant.parameters())
        value = present_value(constant)
        self.sparse |= sp.issparse(value)
        return value

    def numbers(self, constant: Any, shape: tuple[int, ...]) -> Array:
        """A constant, broadcast to `shape` and flattened."""
        value = self.value(constant)
        value = value.toarray() if sp.issparse(value) else value
        if value.size != math.prod(shape):
            value = np.broadcast_to(value, shape)
        return np.asarray(value.ravel(order="F"))

    def flatten(self, expression: cp.Expression, shape: tuple[int, ...] | None = None) -> Affine:
        """The expression's entries, after broadcasting it to `shape`."""
        key = id(expression) if type(expression) is not cp.Variable else -expression.id
        if key not in self._seen:
            self._seen[key] = expression, self._flatten(expression)
        form = self._seen[key][1]
        if shape is None or shape == expression.shape:
            return form
        return form.take(spread(expression, shape))

    def leaves_in(self, form: Affine) -> list[tuple[cp.Expression, range]]:
        columns, found, seen = form.columns(), [], 0
        while seen < len(columns):
            found.append(self.leaves[bisect_right(self._starts, columns[seen]) - 1])
            seen = int(np.searchsorted(columns, found[-1][1].stop))
        return found

    def _leaf(self, leaf: cp.Expression) -> Affine:
        start, self.width = self.width, self.width + leaf.size
        self._starts.append(start)
        self.leaves.append((leaf, range(start, self.width)))
        return Affine.of_columns(np.arange(start, self.width), not isinstance(leaf, cp.Variable))

    def _flatten(self, expression: cp.Expression) -> Affine:
        shape, args, kind = expression.shape, expression.args, name(expression)
        if not expression.size:
            return Affine(np.zeros(0))
        if expression.is_constant():
            return Affine(self.numbers(expression, shape))
        if kind == "power" and self.value(expression.p) == 1:
            return self.flatten(args[0])
        if not isinstance(expression, AffAtom):
            return self._leaf(expression)
        if isinstance(expression, AddExpression):
            return total([self.flatten(arg, shape) for arg in args])
        if isinstance(expression, NegExpression):
            return -self.flatten(args[0])
        if isinstance(expression, DivExpression):
            return self.flatten(args[0], shape) * (1 / self.divisor(args[1], shape))
        if isinstance(expression, MulExpression):
            return self._product(expression)
        if kind == "sum":
            return self.flatten(args[0]).summed(labels(expression), expression.size)
        if kind == "Trace" and args[0].ndim == 2:
            diagonal = self.flatten(args[0]).take(numbering(args[0].shape).diagonal())
            return diagonal.summed(np.zeros(len(diagonal), dtype=np.intp), 1)
        if kind == "cumsum":
            memory.require(BYTES_PER_ENTRY * expression.size * max(shape), "The matrix of cumsum")
        if kind in MOVERS:
            return stack([self.flatten(arg) for arg in args]).take(sources(expression))
        return self._by_gradient(expression)

    def divisor(self, constant: cp.Expression, shape: tuple[int, ...]) -> Array:
        if not (numbers := self.numbers(constant, shape)).all():
            raise InputError("The problem divides by zero.")
        return numbers

    def _product(self, product: cp.Expression) -> Affine:
        on_left = product.args[0].is_constant()
        constant, other = product.args if on_left else product.args[::-1]
        if isinstance(product, cp.multiply) or not (constant.shape and other.shape):
            return self.flatten(other, product.shape) * self.numbers(constant, product.shape)
        if max(constant.ndim, other.ndim) > 2:
            return self._by_gradient(product)
        matrix = self.value(constant)
        matrix = matrix.reshape(1, -1) if constant.ndim == 1 else matrix if on_left else matrix.T
        form, (rows, cols) = self.flatten(other), matrix.shape
        copies = other.size // cols
        if 1 < copies < min(matrix.shape) and not sp.issparse(matrix):
            # Each column, or row, of the other factor is multiplied apart, and stays dense.
            lines = numbering(other.shape).T if on_left else numbering(other.shape)
            form = stack([form.take(line).after(matrix) for line in lines])
            return form if on_left else form.take(numbering((rows, copies)).ravel())
        if copies > 1:
            # The Kronecker product with an identity, on one side or the other.
            i, j, values = (
                (*matrix.coords, matrix.data)
                if sp.issparse(matrix)
                else (*np.nonzero(matrix), matrix[matrix != 0])
            )
            k = np.arange(copies)[:, None]
            i, j = (i + rows * k, j + cols * k) if on_left else (copies * i + k, copies * j + k)
            entries = np.tile(values, copies), (i.ravel(), j.ravel())
            matrix = sp.coo_array(entries, shape=(product.size, other.size))
        return form.after(matrix)

    def _by_gradient(self, atom: cp.Expression) -> Affine:
        """Any other affine atom, from CVXPY's gradient of a copy on variables of our own."""
        values = [self.value(arg) if arg.is_constant() else None for arg in atom.args]
        return total([self.flatten(arg).after(matrix) for arg, matrix in jacobians(atom, values)])
