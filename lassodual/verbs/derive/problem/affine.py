"""CVXPY's affine atoms as expressions."""

from typing import TYPE_CHECKING, Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression
from cvxpy.atoms.affine.diag import diag_mat, diag_vec
from cvxpy.atoms.affine.hstack import Hstack
from cvxpy.atoms.affine.index import index, special_index
from cvxpy.atoms.affine.promote import Promote
from cvxpy.atoms.affine.sum import Sum
from cvxpy.atoms.affine.trace import Trace
from cvxpy.atoms.affine.transpose import transpose
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.atoms.affine.vstack import Vstack
from cvxpy.atoms.affine.wraps import Wrap

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import Expression, Shape, call, total
from lassodual.arithmetic.symbolic.templates import WHOLE, Key, Layout
from lassodual.verbs.derive.problem.data import squeezed

if TYPE_CHECKING:
    from lassodual.verbs.derive.problem.reading import Reading


def _axis(picked: range, length: int) -> Any:
    if len(picked) == 1:
        return picked[0]
    if picked.step == 1:
        return picked.start or None, picked.stop if picked.stop < length else None, None
    return picked.start, picked.stop if picked.stop >= 0 else None, picked.step


def key_of(node: Any) -> Key | None:
    """The entries that a plain index of a vector or a matrix takes."""
    if not isinstance(node, index) or not node.size or len(shape := node.args[0].shape) > 2:
        return None
    axes = []
    for length, grid in zip(shape, np.indices(shape, sparse=True), strict=True):
        taken = node.numeric([np.broadcast_to(grid, shape)])
        first, last, count = int(taken.flat[0]), int(taken.flat[-1]), len(np.unique(taken))
        step = (last - first) // (count - 1) if count > 1 else 1
        axes += [_axis(range(first, last + step, step), length)] * (length > 1)
    return Key(tuple(axes))


def _only_adds_axes(key: Any) -> bool:
    parts = key if isinstance(key, tuple) else (key,)
    return all(p is None or p is ... or (isinstance(p, slice) and p == slice(None)) for p in parts)


def unflattened(node: Any) -> Any:
    """For a function that does not care how the entries are arranged."""
    return unflattened(node.args[0]) if isinstance(node, cp.reshape) else node


def spread(reading: "Reading", node: Any, shape: Shape) -> Expression:
    """`node`, broadcast."""
    v, wide = reading.read(node), squeezed(shape)
    if squeezed(node.shape) == wide:
        return v
    if node.size == 1:
        return m.scale(v, m.ones(wide))
    if len(shape) > 2:
        return reading.operations.applied(cp.broadcast_to(node, shape), [v])
    if node.shape[-1] == 1:
        return m.outer(v, m.ones(wide[1:]))
    return m.outer(m.ones(wide[:1]), v)


def _differences(reading: "Reading", plus: Any, minus: Any) -> Expression | None:
    """`D·v`, if these two terms are those of `diff(v)`."""
    if not isinstance(minus, NegExpression):
        return None
    later, earlier = key_of(plus), key_of(minus.args[0])
    if not (later and earlier) or plus.args[0] is not minus.args[0].args[0]:
        return None
    shape = squeezed(plus.args[0].shape)
    for k, length in enumerate(shape):
        rest = [WHOLE] * len(shape)
        wanted = [
            (*rest[:k], cut, *rest[k + 1 :]) for cut in ((1, None, None), (None, length - 1, None))
        ]
        if [later.axes, earlier.axes] == wanted:
            D, v = reading.data.differences(length), reading.read(plus.args[0])
            return m.matmul(v, m.transpose(D)) if k else m.matmul(D, v)
    return None


def _sum_of_terms(reading: "Reading", node: Any) -> Expression:
    parts: list[Expression] = []
    args, skip = node.args, False
    for k, (arg, member) in enumerate(zip(args, reading.alike(args), strict=True)):
        pair = not skip and args[k + 1 :] and arg.shape == node.shape
        if skip:
            skip = False
        elif pair and (found := _differences(reading, arg, args[k + 1])):
            parts, skip = [*parts, found], True
        else:
            with reading.within(member):
                parts.append(spread(reading, arg, node.shape))
    return total(parts)


def _product(reading: "Reading", left: Any, right: Any) -> Expression:
    a, b = reading.read(left), reading.read(right)
    if 1 in (left.size, right.size):
        return m.times(a, b)
    if left.shape[-1] == 1:
        return m.outer(a, b)
    if len(squeezed(left.shape)) == 2:
        return m.matmul(a, b)
    return m.matmul(m.transpose(b), a) if len(squeezed(right.shape)) == 2 else m.dot(a, b)


def _sum(reading: "Reading", node: Any) -> Expression | None:
    (inner,) = node.args
    if node.size == 1:
        if isinstance(inner, cp.multiply) and all(isinstance(a, cp.reshape) for a in inner.args):
            left, right = inner.args
            if (left.order, left.shape, left.args[0].shape) == (
                right.order,
                right.shape,
                right.args[0].shape,
            ):
                return m.dot(reading.read(left.args[0]), reading.read(right.args[0]))
        return m.summed(reading.read(unflattened(inner)))
    if node.size == inner.size:
        return reading.read(inner)
    if inner.ndim == 2:
        v, axis = reading.read(inner), int(np.ravel(node.axis)[0]) % 2
        return m.matmul(v if axis else m.transpose(v), m.ones((inner.shape[axis],)))
    return None


def _blocks(reading: "Reading", node: Any) -> Expression | None:
    """A stack is shown as the user wrote it, and its adjoint takes a multiplier's blocks."""
    shape, rows = squeezed(node.shape), [node.args]
    if len(node.args) == 1:
        return reading.read(node.args[0])
    if node.ndim > 2:
        return None
    if len(shape) == 2 and isinstance(node, Vstack):
        rows = [row.args if isinstance(row, Hstack) else [row] for row in node.args]
    keys, top = [], 0
    for row in rows:
        left = 0
        for part in row:
            height, width = part.shape if part.ndim == len(shape) == 2 else (1, part.size)
            across = _axis(range(left, left + width), shape[-1])
            keys.append(Key((_axis(range(top, top + height), shape[0]), across)[-len(shape) :]))
            left += width
        top += height
    layout = Layout(shape, tuple(keys), tuple(map(len, rows)))
    return call(
        "blocks", layout, *(reading.read(part) for row in rows for part in row), shape=shape
    )


def _plain(reading: "Reading", node: Any) -> Expression | None:
    args, shape = node.args, squeezed(node.shape)
    match node:
        case AddExpression():
            return _sum_of_terms(reading, node)
        case NegExpression():
            return -reading.read(args[0])
        case Wrap():
            return reading.read(args[0])
        case Promote() | cp.broadcast_to():
            return spread(reading, args[0], node.shape)
        case cp.multiply():
            return m.times(*(spread(reading, arg, node.shape) for arg in args))
        case DivExpression():
            return m.over(*(spread(reading, arg, node.shape) for arg in args))
        case MulExpression() if max(arg.ndim for arg in args) <= 2:
            return _product(reading, *args)
        case Sum():
            return _sum(reading, node)
        case Hstack() | Vstack():
            return _blocks(reading, node)
        case transpose() | cp.reshape() | diag_vec() | diag_mat() | Trace() if len(
            shape
        ) < 2 and shape == squeezed(args[0].shape):
            return reading.read(args[0])
        case cp.reshape() if shape == squeezed(args[0].shape):
            return reading.read(args[0])
        case transpose() if node.ndim == 2 and tuple(node.axes or (1, 0)) in ((1, 0), (-1, -2)):
            return m.transpose(reading.read(args[0]))
        case diag_vec() | diag_mat() if not node.k and args[0].ndim <= 2:
            return m.diag(reading.read(args[0]))
        case Trace() if args[0].ndim == 2:
            return m.dot(m.identity(args[0].shape[0]), reading.read(args[0]))
        case special_index() if _only_adds_axes(node.key):
            return reading.read(args[0])
        case index() if key := key_of(node):
            if all(axis == WHOLE for axis in key.axes):
                return reading.read(args[0])
            selectors = map(reading.data.selector, key.axes, squeezed(args[0].shape))
            return m.entries(reading.read(args[0]), Key(key.axes, tuple(selectors)), shape)
    return None


def affine(reading: "Reading", node: Any) -> Expression:
    """An atom with no notation of its own keeps CVXPY's name."""
    return _plain(reading, node) or reading.operations.applied(
        node, [*map(reading.read, node.args)]
    )
