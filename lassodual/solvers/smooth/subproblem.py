"""Minimise a quadratic model of the loss plus the penalty, on a working set.

Gradient steps find the face, and Newton steps finish on it. They take turns of about equal cost.
"""

import math
from typing import NamedTuple

import numpy as np

from lassodual.data.inputs import Array
from lassodual.solvers.pieces import PIECE
from lassodual.solvers.smooth.face import Face, Norm, metric_of
from lassodual.solvers.smooth.hessian import Hessian
from lassodual.solvers.smooth.system import System

# The most turns, and the most gradient steps in the first of them where a factor is cheap.
TURNS, GRADIENT_STEPS = 12, 150
# What Python adds to a Newton step, in multiplications.
OVERHEAD = 2e6
# Gradient steps longer than this show that the columns are little correlated.
LONG = 0.3
# A Newton step is solved until this share of its residual is left, as its face may still change.
FORCING = 0.01
# The share of the penalty that rounding may hide in a difference of two values.
ROUNDING = 2.0**-48


class Step(NamedTuple):
    """`x` has true zeros, `d` the digits that `x` rounds away, and `c` the model's correlations."""

    x: Array
    d: Array
    c: Array


class Subproblem:
    """Remembers the length of its gradient steps, its factor, and whether its face has settled.

    It is `loose` once it has found the columns to be little correlated.
    """

    def __init__(self, H: Hessian) -> None:
        self.H, self.step, self.loose = H, 0.5, False

    def start(self, norm: Norm) -> None:
        self.norm, self.system, self.settled = norm, System(self.H), False

    def minimise(self, x: Array, c: Array, scales: Array, error: float, goal: float) -> Step:
        """Minimise `½dᵀHd − ⟨c, d⟩ + norm(x + d)`, from that `error` in `scales` to `goal`.

        `c` is used up.
        """
        at = Step(x.copy(), np.zeros(len(x)), c)
        for turn in range(TURNS):
            if not self.settled:
                error = self._gradient_steps(at, scales, goal, 1.4**turn)
                if error <= 2 * goal:
                    break
            for _ in range(2 + 2 * turn):
                share = max(FORCING**2 if self.settled else FORCING, 0.3 * goal / error)
                at, whole = self._newton_step(at, error, share)
                before, error = error, self.norm.error(at.x, at.c, scales)
                self.settled = whole and error < before / 2
                if error <= goal:
                    return at
                if not self.settled and (whole or turn < 2 or self.H.cost > OVERHEAD / 10):
                    break
        return at

    def change(self, step: Step) -> Array:
        """How the last step moves the fit."""
        return self.H.columns.fit(step.d, self.H.tasks)

    def _gradient_steps(self, at: Step, scales: Array, goal: float, effort: float) -> float:
        H = self.H
        least = min(OVERHEAD / H.cost, GRADIENT_STEPS)
        most = min(effort * GRADIENT_STEPS, 3 + 10 * PIECE / H.cost)
        problem = H.operator, H.columns.every, self.norm.parts, H.diagonal, scales, goal
        step, error = self.norm.descend(*problem, tuple(at), self.step, int(least), int(most))
        self.step = min(max(step, 0.5 / len(scales)), 2.0)
        self.loose = self.step > LONG
        return float(error)

    def _newton_step(self, at: Step, error: float, share: float) -> tuple[Step, bool]:
        """Step towards the minimum on the face. Also says if the step stayed within it."""
        norm, x = self.norm, at.x
        face = norm.face(x)
        d = self.system.solve(face, metric_of(norm.parts, self.H.diagonal), at.c, error, share)
        value, new = norm.value(x), np.empty(len(x))
        length, edge = 1.0, norm.retract(face, x, d, new)
        if edge < 1:
            self._walk(face, at, new)
        for attempt in range(20):
            image = self.H(step := new - x if length > edge else length * d)
            if step @ (image / 2 - at.c) + norm.value(new) <= value * (1 + ROUNDING):
                return Step(new, at.d + step, at.c - image), length == edge == 1
            # Just past the edge, the first part to reach it leaves the face.
            past = edge * (1 + 2.0**-40)
            length = past if length > past and (attempt > 2 or length < 3 * past) else length / 3
            norm.retract(face, x, length * d, new)
        return at, True

    def _walk(self, face: Face, at: Step, new: Array) -> None:
        """Where the model is quadratic on the face, follow its edges down to a minimum."""
        curved = ((face.bends > 0) & (face.bends < math.inf)).any()
        if not curved and (factored := self.system.halfway(face, at.c)) is not None:
            self.norm.walk(face, *factored, at.x, new)
