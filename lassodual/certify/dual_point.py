"""From any `p`, enclose a point that meets the dual's equalities exactly, and its `Aᵀp`.

The point is clipped to the domain of `f*` and projected. Columns that are proved to be within their
limits then leave, since they add nothing to `g*` there or at any shrunk point.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lassodual.arithmetic.balls import Balls, above, enclose
from lassodual.arithmetic.interval import Interval, gamma
from lassodual.arithmetic.primitives import Value
from lassodual.certify import domains, equalities, products
from lassodual.certify.equalities import NotMet
from lassodual.certify.rounding import length
from lassodual.data.inputs import Array, Indices
from lassodual.functions.base import Function
from lassodual.functions.point import Zero
from lassodual.recognition import recognise
from lassodual.structure import Regression

if TYPE_CHECKING:
    from lassodual.model import Model
# A block leaves only if it is under its limit by this share, which is far more than all rounding.
SCREENING_ROOM = 2.0**-20
# Which one-sided correlations to hold at zero is found in this many tries.
PIN_ROUNDS = 6


@dataclass(frozen=True)
class DualPoint:
    """`p` and `v` enclose the point and those correlations that `g_star` takes, stacked by column.

    The point is within `offset` of the floats `middle`. If `balanced`, each of its rows sums to 0.
    """

    f_star: Function
    g_star: Function
    p: Value
    v: Value
    middle: Array
    offset: float
    balanced: bool


class _Pins(NamedTuple):
    """The `entries` of `Aᵀp` that are held at their `targets`. Both have the shape of `x`."""

    entries: Any
    targets: Array


def reaching(regression: Regression, v: Array, errors: Array) -> Indices:
    """The columns that are not proved to be strictly within their limits by `v ± errors`."""
    penalty = regression.penalty
    # A sum that overflowed to −∞ must not pass for a small one.
    bound = errors + (np.where(v > -np.inf, v, np.inf) if penalty.positive else np.abs(v))
    kept = penalty.reaching(bound, regression.alpha.value * (1 - SCREENING_ROOM))
    return np.setdiff1d(kept, regression.excluded) if regression.excluded.size else kept


class Proposal:
    """`regression` is the model's, if it has one that is trusted."""

    def __init__(self, model: "Model", regression: Regression | None, ops: Any) -> None:
        self.model, self.regression, self.ops = model, regression, ops
        self.in_balls = isinstance(ops, Balls)
        self.f_star = (model.loss_function if regression else model.f).conjugate()
        # The rows of `p` must be balanced for such a loss whatever `g` is.
        self.fit = fit = regression or (
            recognise(model.f, model.design, Zero(), False, model.tasks) if model.tasks else None
        )
        self.pivots = fit.loss.pivots(fit.y.value) if fit else None

    def feasible(self, proposed: Any, clip: bool) -> DualPoint:
        start = self._start(np.ravel(proposed, order="F"), clip)
        ends, pins = self._ends(), None
        if ends:
            low, high = ends
            pinned = domains.pinned(self.model, self._shaped(start.astype(float)), low, high)
            # Correlations sum to zero over the classes, so a bound on one side pins them.
            pinned = pinned if self.pivots is None else high == 0
            pins = _Pins(pinned, np.where(low == high, low, 0.0))
        for _ in range(PIN_ROUNDS):
            p, middle, offset = self._projected(start, pins)
            kept, v = self._correlations(p, middle, offset, pins)
            if not pins:
                break
            least, most = (v, v) if self.in_balls else (v.middle - v.reach, v.middle + v.reach)
            broken = (~(most <= 0) & (high[kept] == 0)) | (~(least >= 0) & (low[kept] == 0))
            if not (broken & ~pins.entries[kept]).any():
                break
            pins.entries[kept] |= broken
        g: Function | None = self.model.g
        if self.regression:
            g = self.regression.penalty_function(kept) if kept.size else None
        g_star, v = g.conjugate() if g else Zero(), v.ravel(order="F")
        offset += gamma(0) * length(middle.ravel())
        return DualPoint(self.f_star, g_star, p, v, middle, offset, self.pivots is not None)

    def _shaped(self, p: Any) -> Any:
        return p.reshape(self.model.p_shape, order="F")

    def _start(self, proposed: Any, clip: bool) -> Any:
        """Floats, or exact balls. Precise entries keep their digits, unless clipped to zero."""
        precise = proposed.dtype == object
        p = products.middles(proposed) if precise else proposed
        floats = p.astype(float)
        if not np.isfinite(floats).all():
            raise NotMet
        if self.pivots is None:
            clipped = -self.f_star.clip(-floats) if clip else floats
        else:
            assert self.fit
            used = (self.fit.y.value == 0) & (self.fit.row_weights > 0)
            clipped = np.minimum(floats, 0.0) * used.ravel(order="F")
        if precise:
            return np.where((clipped == 0) & (floats != 0), enclose(0.0), p)
        return enclose(clipped) if self.in_balls else clipped

    def _ends(self) -> tuple[Array, Array] | None:
        """Where the domain of `g*` ends in each entry, or `None` if shrinking always reaches it."""
        shape = self.model.x_shape
        if not self.regression:
            ends = domains.extent(self.model.g.conjugate(), math.prod(shape))
            return ends[0].reshape(shape, order="F"), ends[1].reshape(shape, order="F")
        if not self.regression.free.size:
            return None
        high = np.full(shape, math.inf)
        high[self.regression.free] = 0.0
        return np.full(shape, -math.inf) if self.regression.penalty.positive else -high, high

    def _freedom(self, p: Array) -> tuple[Array, Any]:
        """How freely each entry moves, and which are so near a bound of zero that they go to it."""
        if regression := self.fit:
            # Zero is inside the domain of `f*` for a loss of the residual, and else on its edge.
            idle = regression.entry_weights.ravel(order="F") == 0
            one_signed = regression.loss.degree is None
            freedom = domains.freedom(p, one_signed, idle)
            return freedom, freedom == 0
        low, high = domains.extent(self.f_star, len(p))
        freedom = domains.freedom(p, (low == 0) | (high == 0), low == high)
        return freedom, (freedom == 0) & (low != high)

    def _systems(self, pins: _Pins | None) -> list[tuple[slice, Any, Array]]:
        """Each set of equalities `Bᵀq = c`, with the entries of the stacked `p` that it binds."""
        model, rows, systems = self.model, self.model.shape[0], []
        none = np.zeros((0, model.tasks or 1))
        pinned, targets = (each.reshape(len(each), -1) for each in pins) if pins else (none, none)
        for task in range(1 if self.pivots is not None else pinned.shape[1]):
            chosen = np.flatnonzero(pinned[:, task])
            if chosen.size or model.intercept:
                B = equalities.columns(model.design, chosen, model.intercept)
                sides = np.concatenate([targets[chosen, task], [0.0] * model.intercept])
                systems.append((slice(task * rows, (task + 1) * rows), B, sides))
        if systems and self.pivots is not None:
            # The last class's equalities follow from the others', as each row sums to zero.
            B = equalities.for_each_task(systems[0][1], pinned.shape[1], self.pivots, last=False)
            return [(slice(None), B, np.zeros(B.shape[1]))]
        return systems

    def _projected(self, start: Any, pins: _Pins | None) -> tuple[Value, Array, float]:
        """The enclosure, floats near it in the shape of `p`, and a bound on how near."""
        p, radii, distance = start, None, 0.0
        if (pins or self.model.intercept) and (systems := self._systems(pins)):
            freedom, frozen = self._freedom(start.astype(float))
            p, radii = np.where(frozen, start * 0, start), np.zeros(len(start))
            for part, B, sides in systems:
                if self.in_balls:
                    p[part] = equalities.in_balls(B, p[part], sides, freedom[part])
                else:
                    p[part], radii[part], moved = equalities.in_floats(
                        B, p[part], sides, freedom[part]
                    )
                    distance += moved
        if not self.in_balls:
            p = Interval(p, 0.0 if radii is None else radii)
        if self.pivots is not None:
            p = self._balanced(p, self.pivots)
        middle = self.ops.middle(p)
        if self.in_balls:
            distance = above(self.ops.norm(p - enclose(middle), 2))
        elif self.pivots is not None:
            distance = length(p.reach)
        return p, self._shaped(middle), distance

    def _balanced(self, p: Value, pivots: Indices) -> Value:
        """Each row's pivot, which was zero, becomes minus the sum of the others."""
        rows, tasks = self.model.p_shape
        places, sums = np.arange(rows) + rows * pivots, self.ops.row_sums(p, (rows, tasks))
        if self.in_balls:
            p = p.copy()
            p[places] = -sums
            return p
        middle, radii = p.middle.copy(), p.radii().copy()
        middle[places], radii[places] = -sums.middle, sums.radius
        return Interval(middle, radii)

    def _correlations(
        self, p: Value, middle: Array, offset: float, pins: _Pins | None
    ) -> tuple[Indices, Value]:
        """The columns that matter to `g*`, and an enclosure of their `Aᵀp`."""
        design = self.model.design
        v, errors = products.correlations(design, middle, offset)
        kept = reaching(self.regression, v, errors) if self.regression else np.arange(len(v))
        if self.regression and pins:
            kept = kept[~pins.entries.reshape(len(v), -1).all(axis=1)[kept]]
        if self.in_balls:
            v = products.product(products.entries(design.take(kept)).T, self._shaped(p))
            return kept, np.where(pins.entries[kept], enclose(pins.targets[kept]), v) if pins else v
        v, errors = v[kept], errors[kept]
        if pins:
            v, errors = (
                np.where(pins.entries[kept], pins.targets[kept], v),
                np.where(pins.entries[kept], 0.0, errors),
            )
        return kept, Interval(v, errors)
