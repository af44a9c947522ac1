"""`path`: every knot of the solution as the penalty falls, and the solution between them."""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lassodual import memory
from lassodual.certify.optimality import UnprovedError
from lassodual.data.inputs import Array, require_whole, scalar
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso
from lassodual.model import Model, require_model
from lassodual.polyhedral.homotopy.following import trace
from lassodual.polyhedral.homotopy.nodes import Node
from lassodual.polyhedral.homotopy.precise import UndecidedError
from lassodual.results import Result
from lassodual.solvers.quadratic.columns import Columns

# Usual paths have under three knots for each row or column, whichever are fewer.
MOST_KNOTS = 10_000
# Free memory is looked up once in this many knots.
KNOTS_PER_LOOK = 64
# Up to this many entries of `A`, rationals settle all ties in a fraction of a second.
SMALL_MATRIX = 2500


@dataclass(frozen=True)
class Event:
    """The columns, counted from 0, that enter and leave at a knot, and whether `x` jumps there."""

    alpha: float
    enter: tuple[int, ...]
    leave: tuple[int, ...]
    jump: bool = False

    def __str__(self) -> str:
        changes = [*(f"+{j}" for j in self.enter), *(f"−{j}" for j in self.leave)]
        return " ".join(changes + ["jump"] * self.jump)


def _length(p: Array) -> float:
    return math.hypot(*p.tolist())


def _share(above: Node, below: Node, penalty: float, sqrt: bool) -> float:
    """How far `penalty` is from the node below to the node above, in terms of α."""
    if not sqrt:
        return (penalty - below.penalty) / (above.penalty - below.penalty)
    # On a piece, σ² is linear in α², so 1/α² is linear in 1/λ². All are in units of `above`.
    own, low = penalty / above.penalty, below.penalty / above.penalty
    sigma = _length(below.p) / _length(above.p)
    least = low * sigma
    if least >= 1:
        return 0.0
    stretch = math.sqrt((1 - least**2) * (1 - own**2) / (1 - low**2))
    alpha = own * sigma / math.hypot(own * sigma, stretch) if stretch else 1.0
    return min(1.0, max(0.0, (alpha - least) / (1 - least)))


@dataclass(frozen=True, repr=False, eq=False)
class Path(Result):
    """The knots above the model's own penalty, falling, with one event for each."""

    knots: Array
    events: tuple[Event, ...]
    model: Model = field(repr=False)
    _nodes: list[Node] = field(repr=False)
    _penalties: Array = field(repr=False)

    def _around(self, alpha: Any) -> tuple[float, Node, Node, float]:
        """The penalty, the nodes above and below it, and the share of the one above."""
        penalty = scalar(alpha, "alpha", nonnegative=True).value
        if penalty < self.model.alpha:
            raise InputError(
                f"This path ends at alpha = {self.model.alpha:g}, and {penalty:g} is below that. "
                "Take the path of model.with_alpha(0) to have all of it."
            )
        nodes, count = self._nodes, int(np.count_nonzero(self._penalties >= penalty))
        if count in (0, len(nodes)):
            node = nodes[-1 if count else 0]
            return penalty, node, node, 0.0
        above, below = nodes[count - 1], nodes[count]
        return penalty, above, below, _share(above, below, penalty, self._lasso.sqrt)

    @property
    def _lasso(self) -> Lasso:
        return self.model.require_lasso("`path`")

    def at(self, alpha: Any) -> Array:
        """A solution `x` at any penalty from the model's own up."""
        _, above, below, share = self._around(alpha)
        x = np.zeros(self.model.shape[1])
        x[above.columns] = share * above.x
        x[below.columns] += (1 - share) * below.x
        return x + 0.0

    def _residual(self, node: Node) -> Array:
        if node.p is not None:
            return np.asarray(node.p)
        source = Columns(self._lasso)
        fit = source.weigh(self.model.A[:, node.columns] @ node.x)
        return source.weigh(source.target - source.centre(source.centre(fit)))

    def dual_at(self, alpha: Any) -> Array:
        """The dual solution `p` at that penalty."""
        penalty, above, below, share = self._around(alpha)
        p = share * self._residual(above) + (1 - share) * self._residual(below)
        if not self._lasso.sqrt:
            return p
        if p.any():
            return p / _length(p)
        # The fit is exact, and p shrinks with the penalty from where it became so.
        last = next((node for node in reversed(self._nodes) if node.p.any()), None)
        return p if last is None else last.p / _length(last.p) * (penalty / last.penalty)

    def intercept_at(self, alpha: Any) -> float:
        return Columns(self._lasso).intercept(self.at(alpha))


def _follow(lasso: Lasso, most: int, ties: bool) -> list[Node]:
    nodes: list[Node] = []
    count = 0
    for node in trace(lasso, ties):
        if nodes:
            # While the fit is exact, α/σ stands still. Otherwise only rounding could raise it.
            last = nodes[-1].penalty
            if node.repeated or node.penalty > last or (lasso.sqrt and node.interpolates):
                node = node._replace(penalty=last)
        count += not node.repeated
        nodes.append(node)
        if node.penalty < lasso.alpha.value or node.last:
            break
        if count > most:
            raise InputError(
                f"This path has more than {most:,} knots; that many reach alpha = "
                f"{node.penalty:.6g}. Raise alpha or max_knots, or use solve_grid."
            )
        if len(nodes) % KNOTS_PER_LOOK == 0:
            memory.require(8 * KNOTS_PER_LOOK * (lasso.design.shape[0] + len(node.x)), "The path")
    return nodes


def _nodes(lasso: Lasso, most: int) -> list[Node]:
    if math.prod(lasso.design.shape) > SMALL_MATRIX:
        with suppress(UndecidedError, ZeroDivisionError):
            return _follow(lasso, most, ties=True)
    try:
        return _follow(lasso, most, ties=False)
    except UndecidedError as error:
        raise UnprovedError(error) from None


def _event(penalty: float, nodes: list[Node], sqrt: bool) -> Event:
    """The net change over the nodes that share one float as their penalty."""
    if len(nodes) == 1:
        return Event(penalty, nodes[0].enter, nodes[0].leave)
    enter: set[int] = set()
    leave: set[int] = set()
    for node in nodes:
        came, went = {*node.enter}, {*node.leave}
        enter, leave = (enter - went) | (came - leave), (leave - came) | (went - enter)
    jump = sqrt and any(node.interpolates for node in nodes[1:])
    return Event(penalty, tuple(sorted(enter)), tuple(sorted(leave)), jump)


def path(model: Model, max_knots: int = MOST_KNOTS) -> Path:
    """The solution for every penalty from the model's own up.

    The number of knots can be exponential in the size, so past `max_knots` it raises `InputError`.
    """
    lasso = require_model(model).require_lasso("`path`")
    require_whole("max_knots", max_knots, 1)
    with np.errstate(all="ignore"):
        nodes = _nodes(lasso, max_knots)
    events = tuple(
        _event(penalty, list(group), lasso.sqrt)
        for penalty, group in itertools.groupby(nodes, lambda node: node.penalty)
        if penalty > model.alpha
    )
    knots, penalties = [event.alpha for event in events], [node.penalty for node in nodes]
    return Path(np.array(knots), events, model, nodes, np.array(penalties))
