"""An active-set method for the squared loss, in rationals or with many bits.

It moves from the minimum of one face to a lower one, so in rationals no face comes twice.
"""

import itertools
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from lassodual.data.inputs import Indices
from lassodual.polyhedral.algebra import (
    Numbers,
)
from lassodual.polyhedral.faces import Face, Frame
from lassodual.polyhedral.independence import independent

# Rounding can make pivots cycle. From nothing, a solve takes about three for each column.
PIVOTS_PER_COLUMN, SPARE_PIVOTS = 20, 200


def rounds(frame: Frame) -> Iterable[int]:
    if frame.arithmetic.tolerance == 0:
        return itertools.count()
    return range(SPARE_PIVOTS + PIVOTS_PER_COLUMN * min(frame.lasso.design.shape))


def first_face(frame: Frame, columns: Indices, signs: Any) -> Face:
    """The face of as many as are independent of the free columns and of these, earliest first."""
    sign_of = np.zeros(len(frame.free), dtype=object)
    sign_of[columns] = signs
    sign_of[frame.free] = 0
    free = frame.free[columns]
    order = [columns[free], np.setdiff1d(np.flatnonzero(frame.free), columns), columns[~free]]
    basis = independent(frame.lasso, columns[:0], np.concatenate(order))
    try:
        return frame.face(basis, sign_of[basis])
    except ZeroDivisionError:
        return frame.face(basis[:0], sign_of[:0])


def walk(
    frame: Frame, face: Face, point: Numbers, aim: Callable[[Face], Numbers], held: Any = ()
) -> tuple[Face, Numbers]:
    """Go from `point` towards `aim(face)`, and drop each column that would lose its sign.

    Columns in `held` may take either sign. Returns the first face whose aim is reached.
    """
    while True:
        target = aim(face)
        bound = (face.signs != 0) & ~np.isin(face.columns, held)
        wrong = np.flatnonzero(bound & ~(target * face.signs > 0))
        if not len(wrong):
            return face, target
        stops = [point[i] if point[i] == 0 else point[i] / (point[i] - target[i]) for i in wrong]
        stops = frame.arithmetic.tidy(np.fromiter(stops, object))
        step = stops.min()
        kept = np.setdiff1d(np.arange(len(point)), wrong[stops == step])
        point = frame.arithmetic.tidy(point + (target - point) * step)[kept]
        face = frame.face(face.columns[kept], face.signs[kept])


def widen(frame: Frame, face: Face, point: Numbers, columns: Indices, signs: Any) -> Any:
    """The face with more columns, and the point with zeros for them."""
    signs = np.where(frame.free[columns], 0, signs)
    wider = frame.face(np.append(face.columns, columns), np.append(face.signs, signs))
    return wider, np.append(point, [frame.zero] * len(columns))


def _exchange(frame: Frame, face: Face, x: Numbers, column: Indices, sign: Any) -> Any:
    """Bring in one column that seems to depend on the face, in place of another.

    The fit stays as it is and the penalty falls, so some coefficient must reach zero.
    """
    gram = frame.gram(np.append(face.columns, column))
    shares = frame.arithmetic.tidy(frame.solve(face.columns, gram[:-1, -1:])[:, 0])
    if frame.chop(gram[-1, -1:] - (shares * gram[:-1, -1]).sum(), gram[-1, -1:])[0] != 0:
        return widen(frame, face, x, column, sign)
    falls = frame.chop_coefficients(face.columns, shares * sign[0])
    blocking = np.flatnonzero(falls * face.signs > 0)
    if not len(blocking):
        raise ZeroDivisionError("rounding has hidden the column that leaves")
    stops = frame.arithmetic.tidy(x[blocking] / falls[blocking])
    step = stops.min()
    kept = np.setdiff1d(np.arange(len(x)), blocking[stops == step])
    signs = np.append(face.signs[kept], np.where(frame.free[column], 0, sign))
    moved = frame.arithmetic.tidy(np.append((x - falls * step)[kept], step * sign[0]))
    return frame.face(np.append(face.columns[kept], column), signs), moved


def descend(frame: Frame, face: Face, alpha: Any) -> Face:
    """The face that is optimal for the squared loss at `alpha`, or with rounding the best found."""
    with nullcontext() if frame.arithmetic.tolerance == 0 else suppress(ZeroDivisionError):
        x = frame.x(face, alpha)
        while not (kept := (face.signs == 0) | (x * face.signs > 0)).all():
            face = frame.face(face.columns[kept], face.signs[kept])
            x = frame.x(face, alpha)
        for _ in rounds(frame):
            columns, signs = frame.violators(face.columns, face.p(alpha), alpha)
            if not len(columns):
                break
            # Newton's step lowers the objective, so at least one that joins keeps its sign.
            joins = np.isin(columns, independent(frame.lasso, face.columns, columns))
            if joins.any():
                wider, x = widen(frame, face, x, columns[joins], signs[joins])
            else:
                wider, x = _exchange(frame, face, x, columns[:1], signs[:1])
            last, (face, x) = face, walk(frame, wider, x, lambda face: frame.x(face, alpha))
            if np.array_equal(last.columns, face.columns) and (last.signs == face.signs).all():
                break
    return face
