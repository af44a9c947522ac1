"""The primal and dual values, and the gap between them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array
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
# The axis of the values spans at least this share of their size.
NARROWEST = 0.05
# Beyond this many points, a vector file holds them as an image.
MOST_VECTOR_POINTS = 2000
# No gap is small beside an optimum of zero, so these are verified by the rounding allowance.
NEAR_ZERO = "verified, with value ≈ 0"
VERDICTS = {
    "verified": (GAP, "o"),
    NEAR_ZERO: (GAP, "d"),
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
    # Values that have met differ by rounding, which must not set the scale.
    low, high = left.get_ylim()
    spare = max(NARROWEST * max(abs(low), abs(high)) - (high - low), 0) / 2
    left.set_ylim(low - spare, high + spare)
    right.plot(steps, _relative(upper, lower), color=GAP, marker="o", **style)
    right.set_ylim(min(right.get_ylim()[0], -2.2), 0.2)
    powers_of_ten(right.yaxis)
    for axes, name in ((left, "value"), (right, "relative gap")):
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        name_axes(axes, "step", name)
    legend(left, "upper right")
    return figure


def _by_verdict(records: Iterable[Any]) -> tuple[list[str], dict[str, Array]]:
    """The families, and for each verdict the rows of family, lower, upper, primal and dual."""
    families: dict[str, int] = {}
    groups = defaultdict(list)
    for record in records:
        fields = record if isinstance(record, Mapping) else record.to_dict()
        family = families.setdefault(str(fields.get("family") or "given"), len(families))
        values = [fields.get(name) for name in ("lower", "upper", "primal_value", "dual_value")]
        verdict = str(fields["verdict"])
        if verdict == "verified" and fields["lower"] <= 0 <= fields["upper"]:
            verdict = NEAR_ZERO
        groups[verdict].append((family, *values))
    return list(families), {name: np.array(rows, dtype=float) for name, rows in groups.items()}


def verification(records: Iterable[Any]) -> "Figure":
    """Each instance's dual value against its primal value, and its proved gap, by family.

    `records` are results of `verify`, or the objects that `lassodual verify --json` prints.
    """
    families, groups = _by_verdict(records)
    titles = "Dual against primal", "The proved gap"
    figure, (left, right) = page(*titles, shares=(0.44, 0.56), margins=(0.95, 1.05, 0.3, 0.5))
    right.set_position((0.58, left.get_position().y0, 0.39, left.get_position().height))
    jitter = np.random.default_rng(0)
    for verdict in filter(groups.__contains__, VERDICTS):
        (colour, marker), (line, lower, upper, *values) = VERDICTS[verdict], groups[verdict].T
        crowded = len(line) > MOST_VECTOR_POINTS
        look: dict[str, Any] = {"ls": "", "c": colour, "marker": marker, "mew": 0}
        look |= {"ms": 2 if crowded else 6, "rasterized": crowded}
        line = line + jitter.uniform(-0.3, 0.3, len(line))
        right.plot(_relative(upper, lower), line, label=f"{len(line):,} {verdict}", **look)
        if verdict != NEAR_ZERO:
            with np.errstate(divide="ignore"):
                left.plot(*np.log10(np.abs(values)), **look)
    shown = [*left.get_xlim(), *left.get_ylim()]
    ends = np.floor(min(shown)), np.ceil(max(shown))
    left.plot(ends, ends, color=GUIDE, lw=0.8, zorder=0)
    left.set(xlim=ends, ylim=ends)
    lines = max(len(families), 1)
    size = min(FONT_SIZE - 1, 200 / lines)
    right.set_yticks(range(len(families)), families, **text_style(size=size))
    right.set(xlim=(np.log10(SMALLEST_GAP) - 0.5, 0.5), ylim=(lines - 0.4, -0.6))
    for axis in (left.xaxis, left.yaxis, right.xaxis):
        powers_of_ten(axis)
    name_axes(left, "size of the primal value", "size of the dual value")
    name_axes(right, "upper − lower, relative to the value")
    if groups:
        legend(figure, "lower center", len(VERDICTS))
    return figure
