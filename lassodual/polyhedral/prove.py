"""`prove`: the support, the signs, uniqueness and each coefficient's range over all solutions."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.arithmetic.balls import above
from lassodual.arithmetic.precision import working_precision
from lassodual.certify.checker import Ranges
from lassodual.certify.optimality import Confirmed, Witnesses, confirm
from lassodual.certify.uniqueness import BITS, all_unbounded, only_solution
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso
from lassodual.model import Model, require_model
from lassodual.polyhedral.algebra import ball
from lassodual.polyhedral.certificate import Certificate
from lassodual.polyhedral.exact import LARGEST_SYSTEM, require_size, warm_start
from lassodual.polyhedral.independence import has_copy, independent, most_independent
from lassodual.polyhedral.optimum import Support, exactly, likely_support, on_support, support
from lassodual.polyhedral.solution_set import SolutionSet
from lassodual.results import Result

# Up to this support and this many entries in its columns, rationals take milliseconds. They then
# settle whatever balls leave open, such as whether a coefficient is a float.
SMALL_SUPPORT, SMALL_BLOCK = 24, 10_000
# Balls take time as the cube of the support.
LARGEST_IN_BALLS = 2000
# The columns tried for moving a whole face. For generic data one is enough.
PROBES = 16
# Each unpenalised column beyond a full face ties, and takes time as the cube of the face.
MOST_TIED_WORK = 10**8
IN_RATIONALS = "A proof in rationals, which ties and certificates need,"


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
    _witness: Certificate | tuple[Lasso, Support] = field(repr=False)

    @cached_property
    def certificate(self) -> Certificate:
        """The same claims with their witnesses. These are exact, so they can cost more."""
        if isinstance(self._witness, Certificate):
            return self._witness
        lasso, known = self._witness
        if not self.unique:
            return Certificate(_in_rationals(lasso, known))
        require_size(lasso, len(known.columns), IN_RATIONALS)
        point = on_support(lasso, known, lowest_terms=False)
        return Certificate(confirm(lasso, point, Witnesses({}, [], [])))


def _proof(cols: int, ranges: Ranges, method: str, witness: Any) -> Proof:
    bounds, signs = {-1: np.zeros(cols), 1: np.zeros(cols)}, np.zeros(cols, dtype=int)
    with working_precision(BITS):
        for (column, side), end in ranges.ends.items():
            outward = math.inf if end is None else above(ball(end if side > 0 else -end))
            bounds[side][column] = side * outward + 0.0
    signs[list(ranges.signs)] = list(ranges.signs.values())
    return Proof(ranges.unique, sorted(ranges.signs), signs, bounds[-1], bounds[1], method, witness)


def _without_ties(lasso: Lasso, guess: Support) -> Proof | None:
    if (x := only_solution(lasso, *guess)) is None:
        return None
    found = dict(zip(guess.columns.tolist(), x, strict=True))
    ends = {(j, side): entry for j, entry in found.items() for side in (-1, 1)}
    ranges = Ranges(ends, {j: 1 if entry > 0 else -1 for j, entry in found.items()}, True)
    return _proof(lasso.design.shape[1], ranges, "balls", (lasso, guess))


def _without_ends(lasso: Lasso, guess: Support) -> Proof | None:
    cols = lasso.design.shape[1]
    if np.any(lasso.penalties) or lasso.positive or cols <= most_independent(lasso):
        return None
    order = np.append(guess.columns, np.setdiff1d(np.arange(cols), guess.columns))
    columns = independent(lasso, order[:0], order)
    if not all_unbounded(lasso, columns, np.setdiff1d(order, columns)[:PROBES].tolist()):
        return None
    ends = {(j, side): None for j in range(cols) for side in (-1, 1)}
    known = Support(columns, np.zeros(len(columns), dtype=object))
    return _proof(cols, Ranges(ends, dict.fromkeys(range(cols), 0), False), "balls", (lasso, known))


def _in_rationals(lasso: Lasso, guess: Support) -> Confirmed:
    size = len(guess.columns)
    require_size(lasso, size, IN_RATIONALS)
    surplus = np.count_nonzero(np.broadcast_to(lasso.penalties == 0, lasso.design.shape[1])) - size
    if size >= most_independent(lasso) and surplus * size**3 > MOST_TIED_WORK:
        raise InputError(
            f"The fit is exact with {size} columns, and {surplus} more are unpenalised. That is "
            "past the limit for exact ranges. Use alpha > 0, l2 > 0 or fewer columns."
        )
    optimum = exactly(lasso, guess)
    return confirm(lasso, optimum.candidate, SolutionSet(optimum).witnesses)


def prove(model: Model) -> Proof:
    """Settle which coefficients are nonzero, with which signs, and whether they are unique."""
    lasso = require_model(model).require_lasso("`prove`")
    (rows, cols), start = lasso.design.shape, warm_start(lasso)
    guess = support(lasso, start)
    size = len(guess.columns)
    require_size(lasso, size, "A proof", LARGEST_IN_BALLS)
    small = size <= SMALL_SUPPORT and size * rows <= SMALL_BLOCK
    proof = None if small else _without_ends(lasso, guess)
    if proof is None:
        proof = _without_ties(lasso, guess)
    if proof is None:
        # Many bits take minutes over a long support, and cannot settle a tie.
        if size > LARGEST_SYSTEM and has_copy(lasso, guess.columns):
            require_size(lasso, size, IN_RATIONALS)
        guess = likely_support(lasso, start)
        proof = None if small else _without_ties(lasso, guess)
    if proof is not None:
        lower, upper = proof.x_lower[guess.columns], proof.x_upper[guess.columns]
        if not small or np.array_equal(np.nextafter(lower, np.inf), upper):
            return proof
    found = _in_rationals(lasso, guess)
    return _proof(cols, found.ranges, "rationals", Certificate(found))
