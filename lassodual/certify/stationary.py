"""Enclose the stationary point of the squared Lasso on given columns with given signs.

It solves `Gz = c`. For any point with the gradient `g`, the distance to it is at most
`stretch·‖g‖` in the norm of `G`, and `stretch²·‖g‖` in each entry. So Newton's steps are guesses,
and only the last gradient must be rigorous. All this runs inside `working_precision`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat
from scipy import sparse

from lassodual.arithmetic.balls import below, enclose
from lassodual.certify import conditioning
from lassodual.certify.checker import inside
from lassodual.certify.rounding import length
from lassodual.certify.slices import Doubled, SlicedMatrix, weighted
from lassodual.data.design import Design
from lassodual.data.inputs import Array, Constant, Indices
from lassodual.lasso_data import Lasso

# A matrix goes to FLINT in pieces of this many entries, so that no call is long.
PIECE = 2**16
# Up to this many entries, zeros included, a sparse block is quicker as a dense one.
SMALL_BLOCK = 2**17
# The floats of fractions that are all under 2 to this power lose too much to underflow.
LEAST_EXPONENT = -700
# Newton's steps go on while they halve the error, and for at most this many.
MOST_STEPS = 60

_balls = np.frompyfunc(arb, 1, 1)
_middles = np.frompyfunc(arb.mid, 1, 1)


def _read(data: Constant) -> Any:
    return enclose(data.value if data.exact is None else data.exact)


def _length(balls: Any) -> float:
    """More than the 2-norm, by enough to cover a few roundings in what it multiplies."""
    return length(np.fromiter(map(arb.abs_upper, balls), float, len(balls)))


def _entries(design: Design) -> Any:
    return design.dense() if design.exact is None else design.exact


def _ball_matrix(entries: Any) -> Any:
    return arb_mat((entries if entries.dtype == float else enclose(entries)).tolist())


def _row_times(v: Any, matrix: Any) -> Any:
    return np.array((arb_mat([v.tolist()]) * matrix).entries())


def doubtful_columns(lasso: Lasso, p: Array, size: float, radius: float, alpha: float) -> Indices:
    """Where floats cannot show `|A_jᵀq| < α·w_j` for every `q` within `radius` of `p`.

    `size` is at least `‖p‖`, and at least the length of the terms whose rounding is in `p`.
    """
    with np.errstate(all="ignore"):
        found, norms = p @ lasso.design.values, lasso.design.safe_norms()
        reach = (found if lasso.positive else np.abs(found)) + 2 * radius * norms
        return np.flatnonzero(~inside(reach, norms, size, len(p), alpha, lasso.factors))


class Stationary(NamedTuple):
    """Balls `z` around it. Its residual is within `distance` of that at their `centre`.

    At the centre, `p` is the weighted residual, and `correlations` its products with the columns.
    """

    z: Any
    level: Any
    distance: float
    centre: Any
    correlations: Any
    p: Any

    @property
    def square(self) -> Any:
        """The residual's squared length, where the level is zero. This is Pythagoras."""
        at_centre = self.correlations[-1] - self.centre.dot(self.correlations[:-1])
        return at_centre + arb(0, self.distance) * self.distance


class Equations:
    """The columns, the intercept's and `y`, each scaled by a power of two to entries under 1.

    In these units, `x = z·scales/scales[-1]`, and a penalty α costs `α·pricesᵀz`.
    """

    def __init__(self, lasso: Lasso, columns: Indices, signs: Any) -> None:
        self.lasso, self.columns, self.signs = lasso, columns, signs
        self.design = lasso.design.take(columns)
        rows, y = len(lasso.y.value), lasso.y.value
        more = np.array([np.ones(rows), y] if lasso.intercept else [y])
        if self.design.sparse and rows * len(columns) > SMALL_BLOCK:
            M = sparse.csr_array(sparse.vstack([self.design.values.T, sparse.csr_array(more)]))
            exponents = np.frexp(abs(M).max(axis=1).toarray().ravel())[1]
            M.data = np.ldexp(M.data, -np.repeat(exponents, np.diff(M.indptr)))
        else:
            M = np.concatenate([self.design.dense().T, more])
            exponents = np.frexp(np.maximum(M.max(axis=1), -M.min(axis=1)))[1]
            # In two steps, since the scale of a subnormal column is itself beyond floats.
            half = exponents // 2
            M *= np.ldexp(1.0, -half)[:, None]
            M *= np.ldexp(1.0, half - exponents)[:, None]
        self.M, self.scales = M, np.array([arb((1, -e)) for e in exponents.tolist()])
        self.s, B, heaviest = None, M[:-1].T, 0
        if lasso.sample_weight is not None:
            heaviest = math.frexp(lasso.sample_weight.value.max())[1]
            self.s = np.ldexp(lasso.sample_weight.value, -heaviest)
            B = B * np.sqrt(self.s)[:, None]
        self.row_scale = arb((1, -heaviest))
        factor, scales = self.row_scale / _read(lasso.gain), self.scales[: len(columns)]
        self.limit, padding = factor * self.scales[-1], [arb(0)] * lasso.intercept
        prices = scales * signs * self.limit
        if lasso.weights is not None:
            prices *= _read(lasso.weights.take(columns))
        self.prices, self.ridge = np.append(prices, padding), None
        l2 = _read(lasso.l2)
        if lasso.rounded and min(exponents.min(), heaviest) < LEAST_EXPONENT:
            self.inverse = None
        elif l2 != 0 and len(columns):
            self.ridge = np.append(scales * scales * (l2 * factor), padding)
            least = np.array([max(0.0, below(entry)) for entry in self.ridge])
            self.inverse = conditioning.with_ridge(B, least, lasso.intercept)
        else:
            self.inverse = conditioning.of_columns(B)

    def coefficients(self, z: Any) -> Any:
        count = len(self.columns)
        return z[:count] * self.scales[:count] / self.scales[-1]

    def solve(self, products: Any, level: Any, fitted: bool = True) -> Stationary:
        """The stationary point at the penalty `level`: for `y`, or unless `fitted` for zero."""
        assert self.inverse is not None
        (apply, stretch), pull, last = self.inverse, self.prices * level, math.inf
        y = self.M[-1:].toarray()[0] if sparse.issparse(self.M) else self.M[-1]
        start = (self.M @ (y if self.s is None else y * self.s))[:-1] * fitted
        z = _balls(apply(start - pull.astype(float)))
        for _ in range(MOST_STEPS):
            centre, correlations, p = products(z, fitted)
            g = correlations[:-1] - pull
            if self.ridge is not None:
                g -= self.ridge * centre
            distance = stretch * _length(g)
            radius = stretch * distance
            least = np.abs(centre[: len(self.columns)].astype(float)).min(initial=1.0)
            if not products.aim * least < radius < last / 2:
                break
            z, last = centre + apply(g.astype(float)), radius
        z = centre + (arb(0, radius) if math.isfinite(radius) else arb.nan())
        return Stationary(z, level, distance, centre, correlations, p)

    def others_inside(self, products: Any, found: Stationary) -> bool:
        """Whether every other column is strictly within its limit."""
        lasso, limit = self.lasso, found.level * self.limit
        p, error = products.in_floats(found.p)
        doubts = doubtful_columns(
            lasso, p, length(p), error + found.distance, max(0.0, below(limit))
        )
        doubts = np.setdiff1d(doubts, self.columns, assume_unique=True)
        if not len(doubts) or isinstance(found.p, Doubled):
            return not len(doubts)
        balls, step = found.p + arb(0, found.distance), 1 + PIECE // len(p)
        for start in range(0, len(doubts), step):
            part = lasso.take(doubts[start : start + step])
            reach = _row_times(balls, _ball_matrix(_entries(part.design)))
            limits = limit * (1 if part.weights is None else _read(part.weights))
            if not np.all((reach if lasso.positive else np.abs(reach)) < limits):
                return False
        return True


class InFloats:
    """Residuals and correlations to about 90 bits, for data that are floats."""

    aim = 2.0**-58

    def __init__(self, equations: Equations) -> None:
        self.matrix, self.s = SlicedMatrix(equations.M), equations.s

    def __call__(self, z: Any, fitted: bool) -> tuple[Any, Any, Doubled]:
        high = z.astype(float)
        low = (z - (centre := _balls(high))).astype(float)
        p = self.matrix.times(Doubled(np.append(-high, fitted), np.append(-low, 0.0), 0.0))
        p = p if self.s is None else weighted(self.s, p)
        found = self.matrix.times(p, transposed=True)
        error = arb(0, found.error) if math.isfinite(found.error) else arb.nan()
        return centre + low, found.high.astype(object) + error + found.low, p

    def in_floats(self, p: Doubled) -> tuple[Array, float]:
        return p.high, length(p.low) + p.error * math.sqrt(len(p.low))


class InBalls:
    """The same at the working precision, for any data."""

    aim = 2.0**-160

    def __init__(self, equations: Equations) -> None:
        lasso, self.scales = equations.lasso, equations.scales
        y = lasso.y.value if lasso.y.exact is None else lasso.y.exact
        M = np.column_stack([_entries(equations.design), *[np.ones(len(y))] * lasso.intercept, y])
        step = 1 + PIECE // M.shape[1]
        self.parts = {i: _ball_matrix(M[i : i + step]) for i in range(0, len(y), step)}
        s = lasso.sample_weight
        self.s = arb(1) if s is None else _read(s) * equations.row_scale

    def __call__(self, z: Any, fitted: bool) -> tuple[Any, Any, Any]:
        centre = _middles(z)
        v = arb_mat((np.append(-centre, int(fitted)) * self.scales)[:, None].tolist())
        p = np.concatenate([(part * v).entries() for part in self.parts.values()]) * self.s
        found = sum(_row_times(p[i : i + part.nrows()], part) for i, part in self.parts.items())
        return centre, found * self.scales, p

    def in_floats(self, p: Any) -> tuple[Array, float]:
        middle = p.astype(float)
        return middle, _length(p - middle)
