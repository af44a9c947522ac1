"""One piece of the path in rationals, or with many bits where those show no tie."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual.arithmetic.precision import working_precision
from lassodual.data.inputs import ONE, Indices
from lassodual.lasso_data import Lasso
from lassodual.polyhedral.algebra import Midpoints, Rationals, all_nearest, ball, dot, nearest
from lassodual.polyhedral.faces import Face, Frame
from lassodual.polyhedral.homotopy.nodes import Active, Node
from lassodual.polyhedral.optimum import BITS, approximate, exactly
from lassodual.polyhedral.pivots import walk, widen

# Up to this many columns, rationals cost little more than rounding does.
SMALL_FACE = 32


def _active(face: Face) -> Active:
    return dict(zip(face.columns.tolist(), face.signs, strict=True))


def unpenalised_start(lasso: Lasso, columns: Indices) -> Active:
    """The face at α = ∞, which fits what it can with the unpenalised `columns`."""
    alone = replace(lasso.take(columns), sqrt=False, alpha=ONE)
    with working_precision(BITS):
        method = exactly if lasso.positive or len(columns) <= SMALL_FACE else approximate
        found = method(alone, np.zeros(len(columns)))
    return dict(zip(columns[found.columns].tolist(), found.signs, strict=True))


def _lower_end(frame: Frame, face: Face, end: Any) -> Any:
    """The least α, from `end` up, at which the face is optimal."""
    shrinking = face.v * face.signs < 0
    alpha = max([end, *frame.arithmetic.tidy(face.u[shrinking] / face.v[shrinking])])
    while not face.interpolates:
        columns, signs = frame.violators(face.columns, face.p(alpha), alpha)
        base, slope = frame.correlate(columns, np.column_stack([face.p0, face.p1])).T * signs
        crossings = frame.arithmetic.tidy(base / (frame.weights(columns) - slope))
        if not np.any(crossings > alpha):
            break
        alpha = crossings[crossings > alpha].max()
    return alpha


def _turn(frame: Frame, face: Face, zero: Any, tight: Active) -> Face:
    """The face below a knot, where the columns marked `zero` have vanished.

    The new direction solves a least-squares problem with sign constraints on the `tight`
    columns. One that depends on the face never breaks its bound, so the face stays independent.
    """
    if zero.any():
        face = frame.face(face.columns[~zero], face.signs[~zero])
    held, direction = face.columns, face.v
    while True:
        columns = np.setdiff1d(np.fromiter(tight, np.intp), face.columns)
        signs = np.array([tight[j] for j in columns], dtype=object)
        pressure = frame.weights(columns) - frame.correlate(columns, face.p1) * signs
        if not np.any(pressure > 0):
            return face
        first = [int(np.argmax(pressure))]
        face, direction = widen(frame, face, direction, columns[first], signs[first])
        face, direction = walk(frame, face, direction, lambda face: face.v, held)


class UndecidedError(ArithmeticError):
    """This arithmetic cannot tell what comes next, or the face is not optimal in it."""


class PreciseSteps:
    def __init__(self, lasso: Lasso, ignored: Any) -> None:
        with working_precision(BITS):
            self.rounded = Frame(replace(lasso, alpha=ONE), Midpoints())
        self.exact = Frame(replace(lasso, alpha=ONE), Rationals())
        self.lasso, self.ignored = lasso, ignored | self.exact.free
        self._last: dict[Frame, Face] = {}

    def step(self, active: Active) -> tuple[Node, Active]:
        """The node at which this face ends, and the next face."""
        with working_precision(BITS):
            if len(active) > SMALL_FACE:
                with suppress(UndecidedError, ZeroDivisionError):
                    return self._step(self.rounded, active)
            return self._step(self.exact, active)

    def _step(self, frame: Frame, active: Active) -> tuple[Node, Active]:
        face = self._last.get(frame)
        if face is None or _active(face) != active:
            face = frame.face(np.fromiter(active, np.intp), np.fromiter(active.values(), object))
        end = frame.zero if self.lasso.sqrt else frame.read(self.lasso.alpha)
        alpha = _lower_end(frame, face, end)
        x, p = frame.x(face, alpha), face.p(alpha)
        penalty = alpha
        if self.lasso.sqrt and alpha > 0:
            penalty = ball(alpha) / ball(dot(p, p)).sqrt()
        node = Node(
            nearest(penalty, "A knot"),
            face.columns,
            all_nearest(x, "The solution"),
            all_nearest(p, "The dual point"),
            face.interpolates,
        )
        zero = (x == 0) & (face.signs != 0)
        idle = (face.u == 0) & (face.v == 0) & (face.signs != 0)
        if np.any(idle | (x * face.signs < 0)) or len(frame.violators(face.columns, p, alpha)[0]):
            raise UndecidedError("the face is not that of the solution")
        if not alpha > end:
            return node._replace(leave=tuple(face.columns[zero].tolist()), last=True), active
        tight = dict(zip(face.columns[zero].tolist(), face.signs[zero], strict=True))
        for columns, signs, excess in frame.excesses(face.columns, p, alpha):
            reached = ~(excess < 0) & ~self.ignored[columns]
            tight.update(zip(columns[reached].tolist(), signs[reached], strict=True))
        if frame is self.rounded and len(tight) != 1:
            raise UndecidedError("a tie, as far as these bits show")
        self._last[frame] = face = _turn(frame, face, zero, tight)
        after = _active(face)
        if frame is self.rounded and after == active:
            raise UndecidedError("rounding has hidden the event")
        enter, leave = sorted(after.keys() - active.keys()), sorted(active.keys() - after.keys())
        return node._replace(enter=tuple(enter), leave=tuple(leave)), after
