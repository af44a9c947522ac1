"""Read CVXPY's affine expressions in rational arithmetic, so that no product is rounded.

The proofs trust this reading. `dualize` has its own, in floats, which is faster.
"""

import math
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.affine.binary_operators import MulExpression

from lassodual.certify.rational import RationalMap, rational, runs
from lassodual.data.inputs import Indices
from lassodual.errors import InputError
from lassodual.verbs.dualize.expressions import (
    MOVERS,
    jacobians,
    labels,
    name,
    present_value,
    sources,
    spread,
)
from lassodual.verbs.verify.problem_constants import enclosed

# A product with more terms than this, and ten times those of its factors, is not multiplied out.
LONGEST_PRODUCT = 100_000


def total(forms: list[RationalMap]) -> RationalMap:
    stack = RationalMap.stacked(forms)
    ins = np.arange(stack.size)
    return stack.combined(forms[0].size, ins % max(forms[0].size, 1), ins)


def constant(value: Any) -> RationalMap:
    """A dense or sparse array of floats, flattened by column."""
    if sp.issparse(value):
        rows, data = np.ravel_multi_index(value.coords, value.shape, order="F"), value.data
    else:
        rows = np.flatnonzero(data := np.ravel(value, order="F"))
        data = data[rows]
    if not np.isfinite(data).all():
        raise InputError("The problem's data must be finite, but hold NaN or infinity.")
    return RationalMap.of(math.prod(np.shape(value)), rows, 0 * rows, rational(data))


def _is_stored(expression: cp.Expression) -> bool:
    """Whether this constant is the user's numbers themselves, moved about at most."""
    moves = name(expression) in MOVERS or name(expression) == "NegExpression"
    return not expression.args or (moves and all(map(_is_stored, expression.args)))


class AffineReader:
    """A subclass says what stands for a variable, and for an atom that is not affine."""

    def __init__(self) -> None:
        self.rounded: list[str] = []
        """What could be read only in floats. If there is any, nothing is proved."""
        # Each entry keeps its expression alive, so that no other can take its id.
        self._seen: dict[int, tuple[cp.Expression, RationalMap]] = {}

    def leaf(self, expression: cp.Expression) -> RationalMap:
        raise NotImplementedError

    def named(self, form: RationalMap) -> RationalMap:
        """New unknowns that are held equal to the rows."""
        raise NotImplementedError

    def read(self, expression: cp.Expression, shape: tuple[int, ...] | None = None) -> RationalMap:
        """The expression's entries by column, after broadcasting it to `shape`."""
        key = -expression.id if isinstance(expression, cp.Variable) else id(expression)
        if key not in self._seen:
            self._seen[key] = expression, self._read(expression)
        form = self._seen[key][1]
        return form if shape in (None, expression.shape) else form.take(spread(expression, shape))

    def numbers(self, expression: cp.Expression, shape: tuple[int, ...] | None = None) -> Any:
        """The entries of a constant."""
        return self.read(expression, shape).dense(1).ravel()

    def _read(self, expression: cp.Expression) -> RationalMap:
        shape, args, kind = expression.shape, expression.args, name(expression)
        fixed, every = expression.is_constant(), np.arange
        if not expression.size:
            return constant(np.zeros(0))
        if fixed and _is_stored(expression):
            return constant(present_value(expression))
        if kind == "AddExpression":
            return total([self.read(arg, shape) for arg in args])
        if kind == "NegExpression":
            return -self.read(args[0])
        if kind == "DivExpression":
            if ((divisors := self.numbers(args[1], shape)) == 0).any():
                raise InputError("The problem divides by zero.")
            rows = every(expression.size)
            return self.read(args[0], shape).combined(len(rows), rows, rows, 1 / divisors)
        if isinstance(expression, MulExpression):
            return self._product(expression)
        if kind == "sum":
            ins = every(args[0].size)
            return self.read(args[0]).combined(expression.size, labels(expression), ins)
        if kind in MOVERS:
            return RationalMap.stacked(list(map(self.read, args))).take(sources(expression))
        linear = isinstance(expression, AffAtom) and expression.is_atom_affine()
        if linear and (fixed or kind != "cumsum"):
            return self._by_jacobian(expression)
        return self._folded(expression) if fixed else self.leaf(expression)

    def _product(self, product: cp.Expression) -> RationalMap:
        left, right = product.args
        on_left = left.is_constant()
        if isinstance(product, cp.multiply) or not (left.shape and right.shape):
            forms = self.read(left, product.shape), self.read(right, product.shape)
            factor, other = forms if on_left else forms[::-1]
            return other.combined(product.size, factor.rows, factor.rows, factor.values)
        if max(left.ndim, right.ndim) > 2:
            return self._by_jacobian(product)
        # Entry (i, k) of the product gains left[i, j]·right[j, k].
        inner = left.shape[-1]
        rows, cols = left.size // inner, right.size // inner
        factor, other = map(self.read, (left, right) if on_left else (right, left))
        count = len(factor.rows)
        which, free = runs(np.zeros(count, np.intp), np.full(count, cols if on_left else rows))
        if on_left:
            j, i = np.divmod(factor.rows[which], rows)
            outs, ins = i + rows * free, j + inner * free
        else:
            k, j = np.divmod(factor.rows[which], inner)
            outs, ins = free + rows * k, free + rows * j
        longest = max(LONGEST_PRODUCT, 10 * (len(ins) + len(other.rows)))
        if other.spans(ins)[1].sum() > longest:
            other = self.named(other)
        return other.combined(product.size, outs, ins, factor.values[which])

    def _by_jacobian(self, atom: cp.Expression) -> RationalMap:
        """Each entry of such an atom's Jacobian is 1, or an entry of its constant argument."""
        fixed = [arg for arg in atom.args if arg.is_constant()]
        if atom.is_constant():
            fixed = fixed[:-1]
        if not all(map(_is_stored, fixed)):
            self.rounded.append(f"a computed constant in {name(atom)}")
        values = [
            present_value(arg) if any(arg is each for each in fixed) else None for arg in atom.args
        ]
        return total(
            [
                self.read(arg).combined(atom.size, J.row, J.col, rational(J.data))
                for arg, J in jacobians(atom, values)
            ]
        )

    def _folded(self, atom: cp.Expression) -> RationalMap:
        """An atom of constants: exact where that is easy, and otherwise in balls."""
        rounded, rows = constant(present_value(atom)), np.arange(atom.size)
        values = enclosed(atom, [self.numbers(arg) for arg in atom.args])
        if values is None:
            self.rounded.append(f"{name(atom)} of a constant")
            return rounded
        return RationalMap.of(atom.size, rows, 0 * rows, values)


def ones(count: int) -> RationalMap:
    cols: Indices = np.zeros(count, dtype=np.intp)
    return RationalMap.of_columns(cols)
