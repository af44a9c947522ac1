"""Conjugates: of a convex function, of any function, and of a set's indicator."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array, constant, scalar, vector
from lassodual.errors import InputError
from lassodual.functions.base import Function, positive
from lassodual.plot.norms import support_line
from lassodual.plot.scene import Scene, circle
from lassodual.plot.style import (
    DATA,
    DUAL,
    FAINT,
    GAP,
    GUIDE,
    PRIMAL,
    WASH,
    legend,
    name_axes,
    number,
    page,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# With a reach of 3, the samples fall on every twentieth, and so on the usual kinks.
SAMPLES = 121


def _graph(axes: "Axes", points: Array, values: Array, colour: str, **style: Any) -> None:
    """A function, with a dot wherever it is finite at one point alone."""
    finite = np.isfinite(values)
    alone = finite & ~np.r_[False, finite[:-1]] & ~np.r_[finite[1:], False]
    marker = "." if alone.any() else None
    axes.plot(points, values, lw=2.2, color=colour, marker=marker, ms=12, markevery=alone, **style)


def _infinite(axes: "Axes", points: Array, values: Array, colour: str) -> None:
    """Where a function is +∞: a line along the top of the frame, and a wash beneath it."""
    infinite, upright = np.isinf(values), axes.get_xaxis_transform()
    # Each stretch reaches to the last finite point.
    wide = infinite | np.r_[False, infinite[:-1]] | np.r_[infinite[1:], False]
    if infinite.any():
        axes.fill_between(points, 0, 1, wide, color=colour, alpha=WASH / 2, lw=0, transform=upright)
        axes.plot(
            points, np.where(infinite, 0.99, np.nan), ":", color=colour, lw=3, transform=upright
        )
    for run in np.ma.clump_masked(np.ma.masked_where(infinite, points)):
        look = text_style(color=colour, ha="center", transform=upright)
        axes.text(points[run].mean(), 0.91, "+∞", **look)


def _name_graphs(left: "Axes", right: "Axes") -> None:
    for axes, names in ((left, ("x", "f(x)")), (right, ("slope s", "f*(s)"))):
        axes.axhline(0, color=FAINT, lw=0.8, zorder=0)
        axes.axvline(0, color=FAINT, lw=0.8, zorder=0)
        name_axes(axes, *names)


def conjugate(f: Function, slope: float, x: float | None = None, reach: float = 3.0) -> "Figure":
    """The highest line of that slope under `f`, and `f*` traced up to it, from `−reach` to `reach`.

    `f` is from `functions`, and is taken as a function of one number. With `x`, the
    Fenchel–Young gap at that point is drawn too.
    """
    if not isinstance(f, Function):
        raise InputError(f"f must be from functions, but is {f!r}. plot.biconjugate takes any.")
    slope, reach, star = scalar(slope, "slope").value, positive(reach, "reach").value, f.conjugate()
    grid = np.linspace(-reach, reach, SAMPLES).round(12)
    heights, values = (np.array([g(point) for point in grid]) for g in (f, star))
    value = star(slope)
    found = (
        "The highest line of slope s under f" if value < np.inf else "No line of slope s is under f"
    )
    figure, (left, right) = page(found, f"The conjugate: f*({number(slope)}) = {number(value)}")
    _graph(left, grid, heights, PRIMAL, label="f")
    _infinite(left, grid, heights, PRIMAL)
    _infinite(right, grid, values, DUAL)
    _graph(right, grid, values, DUAL, alpha=0.25)
    _graph(right, grid[grid <= slope], values[grid <= slope], DUAL)
    right.axvline(slope, color=GUIDE, lw=1, ls="--")
    if value < np.inf:
        left.plot(grid, slope * grid - value, color=DUAL, lw=1.5, label="s·x − f*(s)")
        left.plot(0, -value, "o", color=DUAL, ms=8, mec="white", label="−f*(s)")
        right.plot(slope, value, "o", color=DUAL, ms=8, mec="white")
        if x is not None and f(x := scalar(x, "x").value) < np.inf:
            gap: dict[str, Any] = {
                "color": GAP,
                "lw": 3,
                "marker": "_",
                "ms": 9,
                "mew": 2,
                "label": "gap at x",
            }
            left.plot([x, x], [slope * x - value, f(x)], **gap)
    else:
        right.plot(
            slope,
            0.99,
            "^",
            color=DUAL,
            ms=10,
            clip_on=False,
            transform=right.get_xaxis_transform(),
        )
        left.plot(grid, slope * grid - reach / 6, color=GUIDE, lw=1.2, ls="--", label="slope s")
    # The frames do not depend on the slope, so that only the line moves.
    low, high = np.r_[heights[np.isfinite(heights)], 0].min(), np.r_[values[np.isfinite(values)], 0]
    left.set(xlim=(-reach, reach), ylim=(low - 1.7 * reach, low + 1.7 * reach))
    right.set(xlim=(-reach, reach), ylim=(high.min() - 0.3 * reach, high.min() + 1.7 * reach))
    _name_graphs(left, right)
    legend(left, "lower right" if slope >= 0 else "lower left")
    return figure


def biconjugate(f: Callable[[float], float] | Any, grid: Any) -> "Figure":
    """Any function of one number on a rising `grid`, its conjugate, and `f** ≤ f`."""
    found = ld.functions.numerical_conjugate(f, grid)
    figure, (left, right) = page("f** is the convex envelope of f", "f* is convex, whatever f is")
    left.fill_between(found.x, found.biconjugate, found.values, color=GAP, alpha=2 * WASH, lw=0)
    _graph(left, found.x, found.values, PRIMAL, label="f")
    _graph(left, found.x, found.biconjugate, DUAL, ls="--", label="f**")
    _infinite(left, found.x, found.values, PRIMAL)
    _graph(right, found.slopes, found.conjugate, DUAL)
    _name_graphs(left, right)
    legend(left, "upper center", 2)
    return figure


def support(points: Any, direction: Any) -> "Figure":
    """The hull of points in the plane, and its support function: the conjugate of its indicator."""
    from scipy.spatial import ConvexHull

    points, direction = (
        constant(points, "points").value,
        vector(direction, "direction", 2, "axis").value,
    )
    if np.shape(points)[1:] != (2,) or np.linalg.matrix_rank(points - points[:1]) < 2:
        raise InputError("points must be rows of two coordinates, and not all on one line.")
    if not direction.any():
        raise InputError("direction must not be zero.")
    direction = direction / np.linalg.norm(direction)
    farthest = points[(points @ direction).argmax()]
    value = farthest @ direction
    figure, (left, right) = page(
        "How far the set reaches along s", f"The support function: {number(value)}"
    )
    scene = Scene(
        left, circle(radius=max(np.linalg.norm(points, axis=1).max(), 1.0), count=5), "x{}"
    )
    scene.cross()
    scene.region(points[ConvexHull(points).vertices], PRIMAL)
    support_line(scene, farthest, direction, DUAL)
    scene.line([[0, 0], value * direction], DUAL, 1.2, ls="--")
    scene.arrow([0, 0], direction, DATA)
    scene.dot(farthest, PRIMAL)
    scene.label(direction / 2, "s", DATA)
    scene.finish()
    right.plot(np.arange(361), (points @ circle(count=361).T).max(axis=0), color=DUAL, lw=2.2)
    angle = np.degrees(np.arctan2(direction[1], direction[0])) % 360
    right.plot(angle, value, "o", color=DUAL, ms=8, mec="white", clip_on=False)
    right.set(xlim=(0, 360), xticks=range(0, 361, 90))
    name_axes(right, "the angle of s, in degrees", "max ⟨s, x⟩ over the set")
    return figure
