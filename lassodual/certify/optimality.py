"""The tests that every result of `exact`, `prove` and `interpolation_threshold` has passed.

Solvers propose a point with its witnesses, or only a support with its signs. Whatever is then
reported is read from what these tests return. The exact test is the certificate checker's own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from lassodual.arithmetic.surds import Surd, parts
from lassodual.certify.checker import Claim, Instance, Ranges, Real, Rejected, Vector, need
from lassodual.certify.stationary import doubtful_columns
from lassodual.data.design import Design
from lassodual.data.inputs import ONE, Constant
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso


class UnprovedError(InputError):
    """A refusal: what the solver found did not pass the test of optimality."""

    def __init__(self, reason: object) -> None:
        super().__init__(
            f"Nothing is claimed, since the solver's answer failed its test ({reason}). That is a "
            "fault in lassodual, and not in the data. Use solve(), which proves bounds."
        )

    def __reduce__(self) -> Any:
        return InputError, self.args


class Candidate(NamedTuple):
    """Rationals or surds: `x` by column, and for the square-root loss `sigma = ‖r‖`.

    The entries of `p` may also be rational `Real`s.
    """

    x: Vector
    intercept: Any
    p: tuple[Any, ...]
    sigma: Any = None


class Extreme(NamedTuple):
    """`move` takes `column` furthest in `direction`, as the signs' `multipliers` prove."""

    column: int
    direction: int
    move: Vector
    multipliers: Vector


class Witnesses(NamedTuple):
    """What the claims about all solutions rest on. docs/exact.md describes the three."""

    kernel: dict[int, Vector]
    rays: list[Vector]
    extremes: list[Extreme]


@dataclass(frozen=True, eq=False)
class Confirmed:
    """An optimal point with its value, and if there were witnesses, the ranges that they prove."""

    lasso: Lasso
    point: Candidate
    value: Any
    witnesses: Witnesses | None
    ranges: Any


def nonzeros(design: Design, column: int) -> tuple[list[int], list[Any]]:
    """The rows in which a column is nonzero, and its entries there as floats or fractions."""
    if design.sparse:
        stored = slice(*design.values.indptr[column : column + 2])
        rows, entries = design.values.indices[stored], design.values.data[stored]
    else:
        entries = (design.values if design.exact is None else design.exact)[:, column]
        rows = np.arange(len(entries))
    return rows[entries != 0].tolist(), entries[entries != 0].tolist()


@dataclass(frozen=True)
class _Columns:
    design: Design

    def __len__(self) -> int:
        return self.design.shape[1]

    def __getitem__(self, column: int) -> Any:
        return nonzeros(self.design, column)


def _given(data: Constant | None, size: int = 0) -> Any:
    if data is None:
        return [1] * size
    return np.asarray(data.value if data.exact is None else data.exact).tolist()


class _ModelClaim(Claim):
    """A claim about a model in memory, whose columns NumPy clears, in FLINT's integers."""

    def __init__(self, lasso: Lasso, radicand: Any, with_ranges: bool) -> None:
        rows, cols = lasso.design.shape
        instance = Instance(
            lasso.sqrt,
            _Columns(lasso.design),
            _given(lasso.y),
            _given(lasso.alpha),
            _given(lasso.weights, cols),
            _given(lasso.l2),
            _given(lasso.sample_weight, rows),
            _given(lasso.gain),
            lasso.positive,
            lasso.intercept,
            _given(lasso.offset),
        )
        super().__init__(instance, radicand.p * radicand.q, with_ranges)
        self.lasso, self.radicand = lasso, radicand

    def doubtful(self, p: list[float], size: float) -> Iterable[int]:
        alpha = self.lasso.alpha.value
        return list(map(int, doubtful_columns(self.lasso, np.array(p), size, 0.0, alpha)))

    def real(self, number: Any) -> Real:
        if isinstance(number, Real):
            need(number.d > 0 and not number.b, "a number is not of the form n/d")
            return number
        need(not isinstance(number, Surd) or number.q == self.radicand, "two radicands are mixed")
        a, b = map(fmpq, parts(number))
        if not b:
            return Real(a.p, 0, a.q)
        # √(n/m) = √(nm)/m.
        common = a.q.lcm(below := b.q * self.radicand.q)
        return Real(a.p * (common // a.q), b.p * (common // below), common)

    def vector(self, entries: Vector) -> Vector:
        return {i: self.real(entry) for i, entry in entries.items()}

    def number(self, real: Real) -> Any:
        a = fmpq(real.a, real.d)
        return Surd(a, fmpq(real.b * self.radicand.q, real.d), self.radicand) if real.b else a


def confirm(lasso: Lasso, point: Candidate, witnesses: Witnesses | None = None) -> Confirmed:
    """Test the optimality conditions exactly, and the witnesses. Raises `UnprovedError`."""
    x, intercept, p, sigma = point
    ranges = None
    try:
        radicand = sigma.q if isinstance(sigma, Surd) else fmpq(0)
        claim = _ModelClaim(lasso, radicand, witnesses is not None)
        real, vector = claim.real, claim.vector
        length = None if sigma is None else real(sigma)
        value = claim.check_solution(vector(x), real(intercept), list(map(real, p)), length)
        if witnesses is not None:
            found = claim.check_ranges(
                {lead: vector(move) for lead, move in witnesses.kernel.items()},
                map(vector, witnesses.rays),
                [(j, side, vector(move), vector(mu)) for j, side, move, mu in witnesses.extremes],
            )
            ranges = found._replace(ends=dict(_ends(claim, found, x)))
    except (Rejected, LookupError) as error:
        raise UnprovedError(error) from None
    return Confirmed(lasso, point, claim.number(value), witnesses, ranges)


def _ends(claim: _ModelClaim, ranges: Ranges, x: Vector) -> Iterator[tuple[Any, Any]]:
    for (j, side), end in ranges.ends.items():
        # Reducing a long fraction is slow, and an end that has not moved is at hand.
        if end is not None:
            end = x[j] if end is claim.z.get(j) else claim.number(end)
        yield (j, side), end


def _at(lasso: Lasso, alpha: Any, sqrt: bool) -> Lasso:
    exact = Fraction(int(alpha.p), int(alpha.q))
    return replace(lasso, sqrt=sqrt, gain=ONE, alpha=Constant(float(exact), exact=exact))


def confirm_threshold(lasso: Lasso, fit: Candidate, slope: Candidate) -> Any:
    """`λ₀²` exactly, or `None` for ∞, from the squared loss's last piece, `fit + α·slope`.

    If least squares leaves a residual, no `x` fits `y`. Otherwise let `q` be the slope of `p`. The
    two tests show that `q` is the projection of `y/α` for one α, and maximises `yᵀq`. It is then
    the projection for every smaller α, so `α/‖p‖` falls to `1/‖q‖` and no further.
    """
    if any(fit.p):
        confirm(_at(lasso, fmpq(0), sqrt=False), fit)
        return fmpq(0)

    def small(*bounds: Any) -> Any:
        bits = [bound.q.bit_length() - bound.p.bit_length() + 1 for bound in bounds]
        return fmpq(1, 2 ** int(max([0, *bits])))

    square = sum((entry * entry for entry in slope.p), fmpq(0))
    stops = (-fit.x[j] / rate for j, rate in slope.x.items() if fit.x[j] * rate < 0)
    alpha = small(1 / (1 + square), *stops)
    p = tuple(entry * alpha for entry in slope.p)
    confirm(_at(lasso, alpha, sqrt=True), Candidate(fit.x, fit.intercept, p, fmpq(0)))
    x = {j: entry + slope.x[j] * alpha for j, entry in fit.x.items()}
    point = Candidate(x, fit.intercept + slope.intercept * alpha, p)
    confirm(_at(lasso, alpha, sqrt=False), point)
    return 1 / square if square else None
