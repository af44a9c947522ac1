"""The primal and dual values, and the gap between them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.plot.style import (
    DATA,
    DUAL,
    FONT_SIZE,
    GAP,
    GUIDE,
    PRIMAL,
    WASH,
    WRONG,
    legend,
    name_axes,
    page,
    powers_of_ten,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Relative gaps are drawn between these. Floats resolve none below the first.
SMALLEST_GAP, LARGEST_GAP = 1e-17, 1.0
# Beyond this many points, a vector file holds them as an image.
MOST_VECTOR_POINTS = 2000
VERDICTS = {
    "verified": (GAP, "o"),
    "consistent": (GUIDE, "s"),
    "inconclusive": (DATA, "^"),
    "refuted": (WRONG, "X"),
}


def _relative(first: Any, second: Any) -> Any:
    """The logarithm of how far two values differ, and of the largest gap if one is missing."""
    with np.errstate(all="ignore"):
        share = np.abs(first - second) / np.maximum(np.abs(first), np.abs(second))
    share = np.nan_to_num(np.where(first == second, 0.0, share), nan=LARGEST_GAP)
    return np.log10(np.clip(share, SMALLEST_GAP, LARGEST_GAP))


def closing(model: Model, iterates: Iterable[Any]) -> "Figure":
    """The proved bounds that each of a solver's iterates gives, closing on the optimum."""
    found = [ld.bounds(model, x) for x in iterates]
    if not found:
        raise InputError("iterates is empty. Pass one vector x for each step.")
    lower, upper = np.array([(each.lower, each.upper) for each in found]).T
    steps = np.arange(len(found))
    style: dict[str, Any] = {"ms": 5, "lw": 2}
    figure, (left, right) = page("The two values close on each other", "The gap bounds the error")
    left.plot(steps, upper, color=PRIMAL, label="primal value P(x)", marker="o", **style)
    left.plot(steps, lower, color=DUAL, label="dual value D(p)", marker="s", **style)
    left.fill_between(steps, lower, upper, color=GAP, alpha=WASH, lw=0)
    left.axhline(ld.solve(model).value, color=GUIDE, lw=1, ls="--", label="optimum")
    right.plot(steps, _relative(upper, lower), color=GAP, marker="o", **style)
    right.set_ylim(min(right.get_ylim()[0], -2.2), 0.2)
    powers_of_ten(right.yaxis)
    for axes, name in ((left, "value"), (right, "relative gap")):
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        name_axes(axes, "step", name)
    legend(left, "upper right")
    return figure


def verification(records: Iterable[Any]) -> "Figure":
    """Each instance's proved gap, and how far its primal and dual values differ, by family.

    `records` are results of `verify`, or the objects that `lassodual verify --json` prints.
    """
    families: dict[str, int] = {}
    groups = defaultdict(list)
    for record in records:
        fields = record if isinstance(record, Mapping) else record.to_dict()
        family = " ".join(str(fields.get("family") or "given").split())
        values = [fields.get(name) for name in ("lower", "upper", "primal_value", "dual_value")]
        groups[str(fields["verdict"])].append((families.setdefault(family, len(families)), *values))
    total = sum(map(len, groups.values()))
    titles = "Proved gap, upper − lower", "Primal value against dual value"
    figure, panels = page(*titles, shares=(0.565, 0.435), margins=(0.2, 1.05, 0.3, 0.5))
    for axes, box in zip(panels, ((0.15, 0.39), (0.58, 0.39)), strict=True):
        axes.set_position((box[0], axes.get_position().y0, box[1], axes.get_position().height))
    jitter = np.random.default_rng(0)
    for verdict, (colour, marker) in VERDICTS.items():
        if verdict in groups:
            line, lower, upper, primal, dual = np.array(groups[verdict], dtype=float).T
            line = line + jitter.uniform(-0.3, 0.3, len(line)) * (total > len(families))
            crowded = len(line) > MOST_VECTOR_POINTS
            look: dict[str, Any] = {"marker": marker, "mew": 0, "rasterized": crowded}
            look["ms"] = 2 if crowded else 6
            label = f"{len(line):,} {verdict}"
            panels[0].plot(_relative(upper, lower), line, ls="", c=colour, label=label, **look)
            panels[1].plot(_relative(primal, dual), line, ls="", c=colour, **look)
    size = min(FONT_SIZE - 1, 200 / max(len(families), 1))
    panels[0].set_yticks(range(len(families)), list(families), **text_style(size=size))
    panels[1].set_yticks([])
    for axes in panels:
        axes.set(xlim=(np.log10(SMALLEST_GAP) - 0.5, 0.5), ylim=(max(len(families), 1) - 0.4, -0.6))
        powers_of_ten(axes.xaxis)
        name_axes(axes, "relative to the value")
    if total:
        legend(figure, "lower center", len(VERDICTS))
    return figure
