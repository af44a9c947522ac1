"""Propose the optimum of any Lasso, exactly or with many bits.

The square-root loss is solved as the squared loss at `α = λσ`.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpz

from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.surds import Surd
from lassodual.certify.checker import Real
from lassodual.certify.optimality import Candidate
from lassodual.data.inputs import Array, Indices
from lassodual.lasso_data import Lasso
from lassodual.polyhedral.algebra import (
    Midpoints,
    Numbers,
    Rationals,
    all_nearest,
    ball,
    dot,
    fraction,
    nearest,
    plus,
)
from lassodual.polyhedral.faces import Face, Frame
from lassodual.polyhedral.pivots import descend, first_face, rounds

# Enough for Gram matrices of floats, whose condition numbers seldom pass 2¹²⁸.
BITS = 256
# The accuracy of an irrational `p`: more than float64's whole range of exponents.
SURD_BITS = 4096
# With no lower bound on α, the next trial is this many times smaller.
PLUNGE = 2**20
# Fractions of up to this many bits are reduced in microseconds.
SHORT_BITS = 4096


class Support(NamedTuple):
    """Columns with their signs. A sign of 0 leaves a coefficient free."""

    columns: Indices
    signs: Any


@dataclass(frozen=True, eq=False)
class Optimum:
    """`x` on `columns`, the dual point, and for the square-root loss `σ = ‖r‖`."""

    frame: Frame
    columns: Indices
    signs: Any
    x: Numbers
    p: Numbers
    sigma: Any = None

    @property
    def intercept(self) -> Any:
        return self.frame.intercept(self.columns, self.x)

    @property
    def candidate(self) -> Candidate:
        x = dict(zip(self.columns.tolist(), self.x, strict=True))
        return Candidate(x, self.intercept, tuple(self.p), self.sigma)


def support(lasso: Lasso, start: Array) -> Support:
    """The columns that `start` uses, those that matter most first, and their signs."""
    columns = np.flatnonzero(np.isfinite(start) & (start > 0 if lasso.positive else start != 0))
    with np.errstate(all="ignore"):
        sizes = np.abs(start[columns]) * lasso.design.norms[columns]
    columns = columns[np.argsort(-sizes, stable=True)]
    return Support(columns, np.where(start[columns] > 0, 1, -1).astype(object))


def stationary(frame: Frame, face: Face) -> Optimum | None:
    """The minimum on the face's span, whatever its signs. The square-root loss may have none."""
    alpha = frame.alpha
    if not frame.lasso.sqrt:
        return Optimum(frame, face.columns, face.signs, frame.x(face, alpha), face.p(alpha))
    # Since p0 ⟂ p1, σ² = ‖p0‖² + (λσ)²·‖p1‖².
    room = 1 - alpha * alpha * dot(face.p1, face.p1)
    if face.interpolates:
        room = frame.chop(np.array([room]), 1)[0]
        return (
            Optimum(frame, face.columns, face.signs, face.u, face.p1 * alpha, frame.zero)
            if room >= 0
            else None
        )
    if not room > 0:
        return None
    sigma = frame.arithmetic.root(dot(face.p0, face.p0) / room)
    p = plus(face.p1 * alpha, face.p0, 1 / sigma)
    return Optimum(frame, face.columns, face.signs, frame.x(face, sigma * alpha), p, sigma)


def _short(frame: Frame, number: Any) -> Any:
    """A nearby number of few bits, so that a trial α keeps the rationals small."""
    with working_precision(96):
        return frame.arithmetic.convert(fraction(+ball(number)))


def _search(frame: Frame, face: Face) -> Optimum:
    """Solve the square-root loss. `α/σ` rises with α, so bracket the α at which it is λ.

    Each face proposes its own root once, and otherwise the bracket shrinks. Near enough to the
    root, every optimal face is optimal at the root too, so the search ends.
    """
    penalty, centred = frame.alpha, frame.pull
    low, high = (
        frame.zero,
        _short(frame, 2 * frame.arithmetic.root(dot(centred, centred)) * penalty),
    )
    for _ in rounds(frame):
        found, alpha = stationary(frame, face), low
        if found is not None:
            signed = not np.any(found.x * face.signs < 0)
            if signed and not len(frame.violators(face.columns, found.p, penalty)[0]):
                return found
            alpha = _short(frame, found.sigma * penalty)
        if not low < alpha < high:
            alpha = _short(frame, ball(low * high).sqrt()) if low > 0 else high / PLUNGE
            alpha = alpha if low < alpha < high else frame.arithmetic.tidy((low + high) / 2)
        face = descend(frame, face, alpha)
        residual = face.p(alpha)
        square = dot(residual, residual)
        excess = frame.chop(np.array([alpha * alpha - penalty * penalty * square]), alpha * alpha)
        if excess[0] == 0 and alpha > 0:
            return Optimum(
                frame,
                face.columns,
                face.signs,
                frame.x(face, alpha),
                residual * (penalty / alpha),
                alpha / penalty,
            )
        low, high = (low, alpha) if excess[0] > 0 else (alpha, high)
    sigma = frame.arithmetic.root(square)
    return Optimum(
        frame,
        face.columns,
        face.signs,
        frame.x(face, alpha),
        residual / sigma if sigma > 0 else residual,
        sigma,
    )


def last_face(frame: Frame, face: Face) -> Face:
    """A face whose `u` has the least residual. If that is zero, it is optimal as α falls to 0."""
    centred = frame.pull
    size = frame.arithmetic.convert(float(frame.peaks.max() or 1.0))
    alpha = _short(frame, np.abs(centred).sum() * size / PLUNGE)
    for _ in rounds(frame):
        p, bound = (face.p1, frame.zero + 1) if face.interpolates else (face.p0, frame.zero)
        signed = not np.any(np.where(face.u == 0, -face.v, face.u) * face.signs < 0)
        if signed and not len(frame.violators(face.columns, p, bound)[0]):
            break
        alpha /= PLUNGE
        face = descend(frame, face, alpha)
    return face


def _optimise(frame: Frame, columns: Indices, signs: Any) -> Optimum:
    face = first_face(frame, columns, signs)
    if frame.lasso.sqrt:
        return _search(frame, face)
    face = descend(frame, face, frame.alpha)
    return Optimum(frame, face.columns, face.signs, frame.x(face, frame.alpha), face.p(frame.alpha))


def approximate(lasso: Lasso, start: Array) -> Optimum:
    """The optimum at the working precision, from the support and signs of `start`."""
    return _optimise(Frame(lasso, Midpoints()), *support(lasso, start))


def likely_support(lasso: Lasso, start: Array) -> Support:
    """The optimum's, as far as many bits show. Pivots are far cheaper with them than exactly."""
    with working_precision(BITS):
        found = approximate(lasso, start)
    return Support(found.columns, found.signs)


def exactly(lasso: Lasso, start: Array | Support) -> Optimum:
    """The exact optimum."""
    guess = start if isinstance(start, Support) else likely_support(lasso, start)
    return _optimise(Frame(lasso, Rationals()), *guess)


def on_support(lasso: Lasso, known: Support, lowest_terms: bool = True) -> Candidate:
    """The exact optimum where its support is known, which spares the squared loss all pivots.

    Without `lowest_terms`, a long `p` is left as `Real`s, which a certificate can take.
    """
    if lasso.sqrt:
        return exactly(lasso, known).candidate
    frame, (columns, signs) = Frame(lasso, Rationals()), known
    side = frame.correlate(columns, frame.pull) - frame.weights(columns) * signs * frame.alpha
    x = frame.solve(columns, side[:, None])[:, 0]
    # With the common denominator out of the way, no sum needs a long common divisor.
    common = reduce(fmpz.lcm, {entry.q for entry in x}, fmpz(1))
    p = frame.pull * common - frame.weigh(
        frame.arithmetic.times(frame.block(columns).T, x * common)
    )
    if lowest_terms or common.bit_length() <= SHORT_BITS:
        p = [entry / common for entry in p]
    else:
        p = [Real(entry.p, 0, entry.q * common) for entry in p]
    return Optimum(frame, columns, signs, x, p).candidate


def _handed_over(number: Any) -> Any:
    if isinstance(number, Surd):
        return number.ball(SURD_BITS)
    return number.mid() if isinstance(number, arb) else fraction(number)


def refine(lasso: Lasso, start: Array, bits: int | None) -> tuple[Array, float, Numbers]:
    """`x` and the intercept as the nearest floats, and `p` as an array of `Fraction` or `arb`.

    With `bits=None` they come from the exact optimum. Otherwise they are the best point found
    at that precision.
    """
    with working_precision(bits or BITS):
        found = exactly(lasso, start) if bits is None else approximate(lasso, start)
        x = np.zeros(lasso.design.shape[1])
        x[found.columns] = all_nearest(found.x, "The solution")
        p = np.fromiter(map(_handed_over, found.p), object)
        return x, nearest(found.intercept, "The intercept"), p
