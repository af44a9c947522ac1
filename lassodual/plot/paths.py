"""The solution as the penalty falls."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.plot.columns import column_names
from lassodual.plot.style import DATA, FAINT, FONT_SIZE, PRIMAL, name_axes, number, page, text_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A path is drawn through this many penalties, and through as many of its knots.
SAMPLES = 200
# A path may jump at a knot, so it is also drawn this share above and below.
BESIDE = 1e-9
# Knots further apart than this factor get a logarithmic axis.
WIDEST_LINEAR = 30
# This many curves are named, and as many more are drawn faintly as can be told apart.
MOST_LABELS, MOST_CURVES = 14, 500
# Named curves differ in colour, from Matplotlib's "tab10", and neighbours in their dashes too.
HUES = ("blue", "orange", "green", "red", "purple", "brown", "pink", "gray", "olive", "cyan")
COLOURS = [f"tab:{hue}" for hue in HUES]
DASHES = ("-", (0, (5, 1.5)), (0, (6, 1.5, 1.2, 1.5)))
RINGS = "; at a ring, a column leaves"


def with_knots(grid: Array, knots: Array) -> Array:
    """The rising `grid`, with both sides of each knot that lies within it."""
    knots = knots[:: 1 + len(knots) // SAMPLES]
    sides = np.r_[grid, knots * (1 - BESIDE), knots * (1 + BESIDE)]
    return np.unique(sides.clip(grid[0], grid[-1]))


def _name_ends(axes: "Axes", ends: Array, names: list[str]) -> None:
    """Name each curve at the right edge, with the names pushed apart as little as possible."""
    from scipy.optimize import isotonic_regression

    low, high = axes.get_ylim()
    order, spacing = np.argsort(ends), 1 / (MOST_LABELS + 4)
    heights, stack = (ends[order] - low) / (high - low), spacing * np.arange(len(ends))
    places = isotonic_regression(heights - stack).x.clip(0, 1 - stack[-1]) + stack
    for index, height, place in zip(order, heights, places, strict=True):
        on_axes: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
        axes.plot(
            [1.004, 1.03], [height, place], color=COLOURS[index % len(COLOURS)], lw=1.5, **on_axes
        )
        axes.text(
            1.035, place, names[index], va="center", **on_axes, **text_style(size=FONT_SIZE - 1)
        )


def path(found: Any, names: Sequence[Any] | None = None, alpha: float | None = None) -> "Figure":
    """Each coefficient against the falling penalty, with a line at every knot.

    `found` is a result of `path`, or a model. `alpha` marks one penalty.
    """
    found = ld.path(found) if isinstance(found, Model) else found
    if not hasattr(found, "knots"):
        raise InputError(f"Expected a model or its path, but got {type(found).__name__}.")
    model, knots = found.model, found.knots
    labels = column_names(model.design.names if names is None else names, model.shape[1])
    top = 1.15 * max([*knots, model.alpha]) or 1.0
    lowest = model.alpha or min([*knots, top]) / 2
    logarithmic = top > WIDEST_LINEAR * lowest
    grid = (
        np.geomspace(lowest, top, SAMPLES)
        if logarithmic
        else np.linspace(model.alpha, top, SAMPLES)
    )
    grid = with_knots(grid, knots)
    sizes = np.zeros(model.shape[1])
    for penalty in grid:
        sizes = np.maximum(sizes, np.abs(found.at(penalty)))
    shown = np.argsort(-sizes)[: min(np.count_nonzero(sizes), MOST_CURVES)]
    curves = np.array([found.at(penalty)[shown] for penalty in grid]).T

    title = f"The path has {len(knots):,} knot{'s' * (len(knots) != 1)}"
    if (moving := np.count_nonzero(sizes)) > MOST_LABELS:
        title += f"; the {MOST_LABELS} largest of {moving:,} are named"
    figure, (axes,) = page("", margins=(0.95, 0.6, 1.75, 0.5))
    if logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda penalty, _: number(penalty, 6))
        axes.minorticks_off()
    axes.axhline(0, color=FAINT, lw=0.8)
    height = 1.0 if len(knots) <= 3 * MOST_LABELS else 0.025
    axes.vlines(knots, 0, height, FAINT, lw=0.8, transform=axes.get_xaxis_transform())
    if len(shown) > MOST_LABELS:
        axes.plot(grid, curves[MOST_LABELS:].T, color=PRIMAL, lw=0.6, alpha=0.3)
    named = curves[:MOST_LABELS]
    for place, index in enumerate(np.argsort(named[:, 0])):
        colour = COLOURS[index % len(COLOURS)]
        axes.plot(grid, named[index], color=colour, lw=1.9, ls=DASHES[place % len(DASHES)])
        left = [
            knot
            for knot, event in zip(knots, found.events, strict=True)
            if shown[index] in event.leave
        ]
        if left:
            axes.plot(left, np.zeros(len(left)), "o", color=colour, mfc="none", ms=13, mew=2)
            title += "" if RINGS in title else RINGS
    axes.title.set_text(title)
    if alpha is not None:
        alpha = scalar(alpha, "alpha", nonnegative=True).value
        x = found.at(alpha)[shown]
        axes.axvline(alpha, color=DATA, lw=1.2)
        axes.plot(np.full(np.count_nonzero(x), alpha), x[x != 0], "o", color=DATA, mec="white")
    axes.set_xlim(grid[-1], grid[0])
    if len(named):
        _name_ends(axes, named[:, 0], [labels[column] for column in shown[:MOST_LABELS]])
    scale = ", on a log scale" * bool(logarithmic)
    name_axes(axes, f"penalty α, falling{scale}", "coefficient")
    return figure
