"""Random points that meet some conditions, or just fail one of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Point, Symbol, evaluate, variables

# A case lies inside or outside a bound by this share of the bound's terms, and on an equation to
# within this other share.
MARGIN, EXACT = 0.02, 1e-9
# Gauss and Newton's method starts so far from the solution, and takes at most so many steps.
SPREADS, STEPS = (0.1, 0.3, 1.0, 1.0), 25
# A search ends if so many steps have not halved its error.
PATIENCE = 3
# Differences in place of derivatives are taken over this share of a variable's size.
DIFFERENCE = 1e-7


def _excess(condition: Condition, point: Point) -> Any:
    left, right = evaluate(condition.left, point), evaluate(condition.right, point)
    return np.ravel((np.abs(left) if condition.relation == "abs<=" else left) - right)


class Search:
    """Moves random points until the conditions hold, or until just one has a given excess."""

    def __init__(self, conditions: list[Condition], scope: list[Symbol], centre: Point) -> None:
        self.conditions, self.centre, self.rng = conditions, centre, np.random.default_rng(0)
        self.free = variables(scope + variables(conditions))
        self.sizes = [np.abs(centre[each]).max() for each in self.free]
        # A variable that is zero at the solution says nothing of its size.
        self.sizes = [size if size > 1e-6 * max(self.sizes) else 1.0 for size in self.sizes]
        self.ends = np.cumsum([0, *(np.size(centre[each]) for each in self.free)])
        draws = [*map(self._point, self._starts())]
        self.units = [self._unit(condition, draws) for condition in conditions]

    def _unit(self, condition: Condition, draws: list[Point]) -> float:
        """The size of its constant side, if it has one, or else of its excess."""
        sides = (side for side in (condition.left, condition.right) if not variables(side))
        fixed = max((np.abs(evaluate(side, {})).max() for side in sides), default=0.0)
        typical = np.nanmedian([np.abs(_excess(condition, draw)).max() for draw in draws])
        return float(fixed or np.nan_to_num(typical) or 1.0)

    def _point(self, moves: Any) -> Point:
        point = dict(self.centre)
        for symbol, size, start, end in zip(
            self.free, self.sizes, self.ends, self.ends[1:], strict=False
        ):
            move = size * moves[start:end].reshape(np.shape(point[symbol]))
            point[symbol] = point[symbol] + ((move + move.T) / 2 if symbol.symmetric else move)
        return point

    def _misses(self, moves: Any, chosen: int, excess: float, room: float) -> Any:
        point, misses = self._point(moves), [np.zeros(1)]
        for k, (condition, unit) in enumerate(zip(self.conditions, self.units, strict=True)):
            found = _excess(condition, point) / unit
            if condition.relation == "==":
                # One entry is enough to break an equation, and all may not be able to.
                off = np.sign(excess) * found - abs(excess)
                misses.append(np.minimum(off.max(keepdims=True), 0) if k == chosen else found)
                misses += [np.minimum(np.sign(excess) * found, 0)] * (k == chosen)
            elif k == chosen:
                misses += [np.maximum(found - excess, 0), found.max(keepdims=True) - excess]
            else:
                misses.append(np.maximum(found + room, 0))
        return np.concatenate(misses)

    def _starts(self) -> Iterator[Any]:
        """In pairs of opposite points, so that a bound on a size is tried from both sides."""
        middle = [
            np.ravel(self.centre[each]) / size
            for each, size in zip(self.free, self.sizes, strict=True)
        ]
        for spread in SPREADS:
            moves = spread * self.rng.standard_normal(self.ends[-1])
            yield from (moves, -moves - 2 * np.concatenate([np.zeros(0), *middle]))

    def _solved(self, moves: Any, *aim: Any) -> Point | None:
        history = [np.inf] * PATIENCE
        for _ in range(STEPS):
            misses = self._misses(moves, *aim)
            history.append(np.abs(misses).max())
            if history[-1] > history[-1 - PATIENCE] / 2:
                return None
            if not history[-1] > EXACT:
                return self._point(moves) if np.isfinite(misses).all() else None
            nudged = [self._misses(moves + DIFFERENCE * e, *aim) for e in np.eye(len(moves))]
            if not np.isfinite(slopes := (np.array(nudged) - misses).T / DIFFERENCE).all():
                return None
            moves = moves - np.linalg.lstsq(slopes, misses, rcond=DIFFERENCE)[0]
        return None

    def points(self, chosen: int = -1, excess: float = 0.0) -> Iterator[Point]:
        """The other bounds hold with room to spare, if they can."""
        for room in (MARGIN / 4, 0.0):
            found = [self._solved(moves, chosen, excess, room) for moves in self._starts()]
            if any(found):
                yield from filter(None, found)
                return
