"""`prove`: the support, the signs, uniqueness and each coefficient's range over all solutions."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.arithmetic.balls import above
from lassodual.arithmetic.precision import working_precision
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.family import Lasso
from lassodual.model import Model, require_model
from lassodual.polyhedral.certificate import Certificate
from lassodual.polyhedral.exact import require_size, warm_start
from lassodual.polyhedral.faces import Face, Frame
from lassodual.polyhedral.independence import most_independent
from lassodual.polyhedral.pivots import (
    BITS,
    Optimum,
    approximate,
    exactly,
    first_face,
    stationary,
    support,
)
from lassodual.polyhedral.precision import Balls, ball
from lassodual.polyhedral.solution_set import SolutionSet
from lassodual.results import Result

# Up to this support and this many entries in its columns, rationals are about as quick as balls,
# and their ranges are the tightest in floats.
SMALL_SUPPORT, SMALL_BLOCK = 24, 10_000
# Balls take time as the cube of the support.
LARGEST_IN_BALLS = 2000
# A ball with this many correct bits rounds outward to within two floats of its number.
SHARP_BITS = 60
# The columns tried for moving a whole face. For generic data one is enough.
PROBES = 16
# Each unpenalised column beyond a full face ties, and takes time as the cube of the face.
MOST_TIED_WORK = 10**8


@dataclass(frozen=True, repr=False, eq=False)
class Proof(Result):
    """What holds of all solutions. The ranges are rounded outward, and may be infinite.

    `signs` is ±1 for a coefficient that takes that sign and never the other, and otherwise 0.
    """

    unique: bool
    support: list[int]
    signs: Any
    x_lower: Array
    x_upper: Array
    method: str
    _witness: Certificate | tuple[Lasso, Face] = field(repr=False)

    @cached_property
    def certificate(self) -> Certificate:
        """The same claims with their witnesses. These are exact, so they can cost more."""
        if isinstance(self._witness, Certificate):
            return self._witness
        return Certificate(*_in_rationals(*self._witness))


def strictly_optimal(found: Optimum) -> bool:
    """Whether balls show that no coefficient of the face is zero and no other column is tight.

    The face's columns are independent, since its system was solved, so the fit determines `x`.
    """
    frame, face = found.frame, found.face
    sharp = all(entry.rel_accuracy_bits() >= SHARP_BITS and entry != 0 for entry in found.x)
    return (
        sharp
        and bool(np.all(found.x * face.signs >= 0))
        and all(np.all(part[2] < 0) for part in frame.excesses(face.columns, found.p, frame.alpha))
    )


def _in_balls(frame: Frame, face: Face) -> Optimum | None:
    found = stationary(frame, face)
    if found is None or not all(entry.is_finite() for entry in found.p):
        return None
    # The square-root loss can trade fit for penalty if ‖p‖ = 1 and p is in the columns' span.
    pinned = (
        not frame.lasso.sqrt
        or found.sigma > 0
        or (found.face.interpolates and found.p.dot(found.p) < 1)
    )
    return found if pinned and strictly_optimal(found) else None


def _all_unbounded(frame: Frame, face: Face) -> bool:
    """Whether balls show that every coefficient takes every value, as in wide least squares.

    A full face spans each other column, so those are free. It remains to move each of its own.
    """
    others = np.setdiff1d(np.flatnonzero(frame.free), face.columns)[:PROBES]
    if not (frame.free.all() and len(face.columns) == frame.most and len(others)):
        return False
    sides = frame.correlate(face.columns, frame.weigh(frame.block(others)).T)
    return bool(np.all(np.any(frame.solve(face.columns, sides) != 0, axis=1)))


def _outward(end: Any, side: int) -> float:
    """A float that is no further in than `end`, on that side."""
    return side * (math.inf if end is None else above(ball(end * side))) + 0.0


def _ranges(
    cols: int, ends: dict[tuple[int, int], Any], signs: dict[int, int]
) -> tuple[list[int], Any, Array, Array]:
    """The fields of a proof from `support` to `x_upper`."""
    bounds, taken = {-1: np.zeros(cols), 1: np.zeros(cols)}, np.zeros(cols, dtype=int)
    for (column, side), end in ends.items():
        bounds[side][column] = _outward(end, side)
    taken[list(signs)] = list(signs.values())
    return sorted(signs), taken, bounds[-1], bounds[1]


def _in_rationals(lasso: Lasso, start: Array | Face) -> tuple[Optimum, SolutionSet]:
    size = len(start.columns) if isinstance(start, Face) else int(np.count_nonzero(start))
    require_size(lasso, size, "A proof in rationals, which ties and certificates need,")
    surplus = np.count_nonzero(np.broadcast_to(lasso.penalties == 0, lasso.design.shape[1])) - size
    if size >= most_independent(lasso) and surplus * size**3 > MOST_TIED_WORK:
        raise InputError(
            f"The fit is exact with {size} columns, and {surplus} more are unpenalised. That is "
            "past the limit for exact ranges. Use alpha > 0, l2 > 0 or fewer columns."
        )
    optimum = exactly(lasso, start)
    return optimum, SolutionSet(optimum)


def prove(model: Model) -> Proof:
    """Settle which coefficients are nonzero, with which signs, and whether they are unique."""
    lasso = require_model(model).require_lasso("`prove`")
    cols, guess = lasso.design.shape[1], warm_start(lasso)
    start: Array | Face = guess
    size, found = int(np.count_nonzero(guess)), None
    require_size(lasso, size, "A proof", LARGEST_IN_BALLS)
    with working_precision(BITS):
        if size > SMALL_SUPPORT or size * lasso.design.shape[0] > SMALL_BLOCK:
            frame = Frame(lasso, Balls())
            face = first_face(frame, *support(frame, guess))
            if _all_unbounded(frame, face):
                ends: Any = {(j, side): None for j in range(cols) for side in (-1, 1)}
                ranges = _ranges(cols, ends, dict.fromkeys(range(cols), 0))
                return Proof(False, *ranges, "balls", (lasso, face))
            found = _in_balls(frame, face)
            if found is None:
                start = approximate(lasso, guess).face
                found = _in_balls(frame, first_face(frame, start.columns, start.signs))
        if found is None:
            optimum, every = _in_rationals(lasso, start)
            ranges = _ranges(cols, every.ends, every.signs_taken)
            return Proof(every.unique, *ranges, "rationals", Certificate(optimum, every))
        x = dict(zip(found.face.columns.tolist(), found.x, strict=True))
        ends = {(j, side): entry for j, entry in x.items() for side in (-1, 1)}
        ranges = _ranges(cols, ends, {j: 1 if entry > 0 else -1 for j, entry in x.items()})
        return Proof(True, *ranges, "balls", (lasso, found.face))
