"""The path from α = ∞ down: in floats while they are clear, and precisely where they are not."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lassodual.certify.optimality import nonzeros
from lassodual.lasso_data import Lasso
from lassodual.polyhedral.faces import column_peaks
from lassodual.polyhedral.homotopy.floats import FloatSteps
from lassodual.polyhedral.homotopy.kernel import COARSE, TIE
from lassodual.polyhedral.homotopy.nodes import Active, Node
from lassodual.polyhedral.homotopy.precise import PreciseSteps, UndecidedError, unpenalised_start


def _redundant(lasso: Lasso) -> Any:
    """Mark zero columns, and penalised ones that repeat an earlier one. The path needs neither."""
    design, weights = lasso.design, lasso.weights
    peaks = column_peaks(design)
    marks = peaks == 0
    if lasso.l2.value:
        return marks
    _, kind, count = np.unique(peaks, return_inverse=True, return_counts=True)
    exact = None if weights is None else weights.fractions()
    seen: dict[Any, int] = {}

    def key(j: int) -> Any:
        rows, entries = nonzeros(design, j)
        entries = entries if lasso.positive or entries[0] > 0 else [-entry for entry in entries]
        return tuple(rows), tuple(entries), None if exact is None else exact[j]

    for j in np.flatnonzero(~marks & (count[kind] > 1) & (lasso.factors > 0)).tolist():
        own = key(j)
        first = seen.setdefault(hash(own), j)
        marks[j] = first != j and key(first) == own
    return marks


def trace(lasso: Lasso, ties: bool) -> Iterator[Node]:
    """The squared loss's nodes, down to its α, or for the square-root loss down to α = 0.

    With `ties`, floats settle them. A precise step may later find that one was no tie in the data
    as given, and raise `UndecidedError` or `ZeroDivisionError`.
    """
    unpenalised = lasso.factors == 0
    active: Active = (
        unpenalised_start(lasso, np.flatnonzero(unpenalised)) if unpenalised.any() else {}
    )
    # A free column outside the first face depends on the free ones in it, which never leave.
    ignored = unpenalised & (not lasso.positive)
    if not lasso.design.squares.all():
        ignored |= column_peaks(lasso.design) == 0
    ignored[list(active)] = False
    floats, precise = FloatSteps(lasso, ignored, ties), None
    usable, before, repeats = floats.usable, None, 0
    while True:
        nodes: list[Node] = []
        if usable:
            nodes, active = floats.steps(active, before)
        if not nodes:
            if precise is None:
                ignored |= _redundant(lasso)
                floats, precise = FloatSteps(lasso, ignored, ties), PreciseSteps(lasso, ignored)
                continue
            node, active = precise.step(active)
            if ties and before and node.penalty > before.penalty * (1 + COARSE):
                raise UndecidedError("the face is optimal only above the last knot")
            if before and before.tied and not node.last:
                node = node._replace(repeated=node.penalty > before.penalty * (1 - TIE))
            nodes = [node]
        repeats = repeats + len(nodes) if all(node.repeated for node in nodes) else 0
        if ties and repeats > 4 * len(ignored):
            raise UndecidedError("the events of a tie go round in a circle")
        yield from nodes
        before = nodes[-1]
        if nodes[-1].last:
            return
