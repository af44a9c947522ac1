"""Random points that meet some conditions, or just fail one of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.adjoints import is_linear
from lassodual.arithmetic.symbolic.expression import Point, Symbol, evaluate, variables

# A case lies inside or outside a bound by this share of the bound's terms, and on an equation to
# within this other share.
MARGIN, EXACT = 0.02, 1e-9
# Gauss and Newton's method starts so far from the solution, and takes at most so many steps.
SPREADS, STEPS = (0.1, 0.3, 1.0, 1.0), 25
# A search ends if so many steps have not halved its error.
PATIENCE = 3
# The conditions are evaluated at most about so often for one question, which takes a second or two.
MOST_WORK = 20_000
# Differences in place of derivatives are taken over this share of a variable's size.
DIFFERENCE = 1e-7
# A variable below this share of the largest is zero but for the solver's error.
NEGLIGIBLE = 1e-6


def _excess(condition: Condition, point: Point) -> Any:
    left, right = evaluate(condition.left, point), evaluate(condition.right, point)
    return np.ravel((np.abs(left) if condition.relation == "abs<=" else left) - right)


class Search:
    """Moves random points until the conditions hold, or until just one has a given excess."""

    def __init__(self, conditions: list[Condition], scope: list[Symbol], centre: Point) -> None:
        self.conditions, self.centre, self.rng = conditions, centre, np.random.default_rng(0)
        self.free = variables(scope + variables(conditions))
        self.sizes = [np.abs(centre[each]).max() for each in self.free]
        largest = max(np.abs(value).max() for value in centre.values())
        # A variable that is zero at the solution says nothing of its size.
        self.sizes = [size if size > NEGLIGIBLE * largest else 1.0 for size in self.sizes]
        self.entries: dict[Symbol, range] = {}
        self.count = self.work = 0
        for each in self.free:
            self.entries[each] = range(self.count, self.count + np.size(centre[each]))
            self.count += np.size(centre[each])
        self._constant_changes: dict[int, Any] = {}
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
        for (symbol, own), size in zip(self.entries.items(), self.sizes, strict=True):
            move = size * moves[own.start : own.stop].reshape(np.shape(point[symbol]))
            point[symbol] = point[symbol] + ((move + move.T) / 2 if symbol.symmetric else move)
        return point

    def _excesses(self, moves: Any) -> list[Any]:
        point = self._point(moves)
        return [
            _excess(each, point) / unit
            for each, unit in zip(self.conditions, self.units, strict=True)
        ]

    def _nudged(self, moves: Any, excesses: list[Any]) -> list[Any]:
        """Each condition's excess, in a row for each small move of one entry."""
        found, points = [], {}
        for k, (condition, excess) in enumerate(zip(self.conditions, excesses, strict=True)):
            if (changes := self._constant_changes.get(k)) is None:
                changes, own = np.zeros((len(moves), len(excess))), variables(condition)
                for entry in (e for symbol in own for e in self.entries[symbol]):
                    if entry not in points:
                        points[entry] = self._point(
                            moves + DIFFERENCE * (np.arange(len(moves)) == entry)
                        )
                    self.work += 1
                    changes[entry] = _excess(condition, points[entry]) / self.units[k] - excess
                if condition.relation != "abs<=" and is_linear(condition.left - condition.right):
                    self._constant_changes[k] = changes
            found.append(excess + changes)
        return found

    def _misses(self, excesses: list[Any], chosen: int, aim: float, room: float) -> Any:
        """What must become zero, along the last axis."""
        misses = []
        for k, (condition, found) in enumerate(zip(self.conditions, excesses, strict=True)):
            if k != chosen:
                misses.append(found if condition.relation == "==" else np.maximum(found + room, 0))
            elif condition.relation == "==":
                # One entry is enough to break an equation, and the others stay on its side.
                found = np.sign(aim) * found
                largest = found.max(-1, keepdims=True)
                misses += [np.minimum(largest - abs(aim), 0), np.minimum(found, 0)]
            else:
                misses += [np.maximum(found - aim, 0), found.max(-1, keepdims=True) - aim]
        return np.concatenate(misses or [[0.0]], axis=-1)

    def _starts(self) -> Iterator[Any]:
        """In pairs of opposite points, so that a bound on a size is tried from both sides."""
        middle = [
            np.ravel(self.centre[each]) / size
            for each, size in zip(self.free, self.sizes, strict=True)
        ]
        for spread in SPREADS:
            moves = spread * self.rng.standard_normal(self.count)
            yield from (moves, -moves - 2 * np.concatenate([np.zeros(0), *middle]))

    def _solved(self, moves: Any, *aim: Any) -> Point | None:
        history = [np.inf] * PATIENCE
        for _ in range(STEPS if self.work < MOST_WORK else 0):
            self.work += len(self.conditions)
            misses = self._misses(excesses := self._excesses(moves), *aim)
            history.append(np.abs(misses).max())
            if history[-1] <= EXACT:
                return self._point(moves)
            if not history[-1] < history[-1 - PATIENCE] / 2:
                break
            slopes = (self._misses(self._nudged(moves, excesses), *aim) - misses).T / DIFFERENCE
            if not np.isfinite(slopes).all():
                break
            moves = moves - np.linalg.lstsq(slopes, misses, rcond=DIFFERENCE)[0]
        return None

    def points(self, chosen: int = -1, excess: float = 0.0) -> Iterator[Point]:
        """The other bounds hold with room to spare, if they can."""
        for room in (MARGIN / 4, 0.0):
            found = [self._solved(moves, chosen, excess, room) for moves in self._starts()]
            if any(found):
                yield from filter(None, found)
                return
