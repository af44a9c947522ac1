"""Pictures with one mark for each column, for models of any size."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array, vector
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.plot.sets import require_drawable
from lassodual.plot.style import (
    DUAL,
    FONT_SIZE,
    GAP,
    GUIDE,
    PRIMAL,
    WASH,
    WRONG,
    indexed,
    legend,
    name_axes,
    number,
    page,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More columns than this are numbered, and longer names are cut.
MOST_NAMES, LONGEST_NAME = 20, 14
# Room on the left for a name.
NAMED_MARGINS = (1.4, 0.6, 0.2, 0.5)


def column_names(names: Sequence[Any] | None, cols: int) -> list[str]:
    """Short labels on one line. Columns without names are counted from one."""
    if names is None:
        return [indexed("x", column) for column in range(cols)]
    if len(names) != cols:
        raise InputError(f"names must have {cols} entries, one for each column, not {len(names)}.")
    lines = [" ".join(str(name).split()) for name in names]
    half = LONGEST_NAME // 2
    return [
        line if len(line) <= LONGEST_NAME else f"{line[:half]}…{line[1 - half :]}" for line in lines
    ]


def _rows(model: Model, *titles: str) -> tuple["Figure", list["Axes"], Any]:
    """Panels that give each column of the model a line, from the top down."""
    require_model(model).require_lasso("This picture")
    cols = model.shape[1]
    figure, panels = page(*titles, margins=NAMED_MARGINS)
    places = np.arange(1, cols + 1)
    for axes in panels:
        axes.set_ylim(cols + 0.6, 0.4 - 0.14 * cols)
        axes.plot([0, 0], [0.5, cols + 0.5], color=GUIDE, lw=0.8)
        if cols <= MOST_NAMES:
            names = column_names(model.design.names, cols)
            axes.set_yticks(places, names, **text_style(size=FONT_SIZE - 2))
        else:
            name_axes(axes, "", "column j, from 1")
    return figure, panels, places


def _band(axes: "Axes", model: Model, places: Any) -> None:
    """What the dual's constraint allows for each column."""
    lasso = model.require_lasso("This picture")
    limits = np.repeat(np.broadcast_to(lasso.penalties, len(places)), 2)
    steps = np.column_stack([places - 0.5, places + 0.5]).ravel()
    for side in (1,) if lasso.positive else (1, -1):
        axes.plot(side * limits, steps, color=DUAL, lw=1.4)
    axes.fill_betweenx(
        steps, 0 if lasso.positive else -limits, limits, color=DUAL, alpha=WASH, lw=0
    )


def _fix_scale(axes: "Axes", model: Model, name: str) -> None:
    """An axis that is the same at every α up to where `x*` is zero, so that the band narrows.

    On a square-root scale the band can still be seen at a thousandth of that α.
    """
    penalties = np.max(model.require_lasso("This picture").penalties)
    top = ld.alpha_max(model)
    widest = 1.3 * max(penalties * top / model.alpha if model.alpha else top, penalties) or 1.0
    root = (lambda v: np.sign(v) * np.sqrt(np.abs(v)), lambda v: v * np.abs(v))
    axes.set_xscale("function", functions=root)
    decade = 10 ** np.floor(np.log10(widest))
    ticks = max(size for size in decade * np.array([1, 2, 5]) if size <= widest) * np.array(
        [-1, -0.2, 0, 0.2, 1]
    )
    axes.set_xticks(ticks, [number(tick, 6) for tick in ticks])
    axes.set_xlim(-widest, widest)
    name_axes(axes, f"{name}, on a square-root scale", axes.get_ylabel())


def _dots(axes: "Axes", values: Array, places: Any, colour: str, label: str, **style: Any) -> None:
    look: dict[str, Any] = {"marker": "o", "ms": 8 if axes.get_ylim()[0] <= 2 * MOST_NAMES else 3}
    axes.plot(values, places, ls="", color=colour, label=label, **look | style)


def correlations(model: Model) -> "Figure":
    """The KKT conditions: a coefficient is nonzero only where its correlation meets the band ±α."""
    titles = "Correlations stay in the band ±α", "Only its edge gives a coefficient"
    figure, (left, right), places = _rows(model, *titles)
    solution = ld.solve(model)
    seen, active = model.A.T @ solution.p, solution.x != 0
    _band(left, model, places)
    _dots(left, seen[active], places[active], DUAL, "x*ⱼ ≠ 0")
    _dots(left, seen[~active], places[~active], DUAL, "x*ⱼ = 0", mfc="white")
    right.hlines(places[active], 0, solution.x[active], color=PRIMAL, lw=2)
    _dots(right, solution.x[active], places[active], PRIMAL, "")
    _fix_scale(left, model, "Aⱼᵀp*")
    right.set_xlabel("x*ⱼ", **text_style())
    legend(left, "upper center", 2)
    return figure


def screening(model: Model, x: Any) -> "Figure":
    """The safe ball from any `x`, seen along each column: inside the band, it proves a zero."""
    require_drawable(model)
    figure, (axes,), places = _rows(model, "")
    found = ld.screen(model, x)
    seen, reach = model.A.T @ found.centre, found.radius * np.sqrt(model.design.squares)
    zero = np.isin(places - 1, found.zero)
    _band(axes, model, places)
    for chosen, colour, label in ((zero, GAP, "proved zero"), (~zero, GUIDE, "kept")):
        axes.hlines(places[chosen], (seen - reach)[chosen], (seen + reach)[chosen], colour, lw=2.5)
        marker = "s" if colour == GAP else "o"
        _dots(axes, seen[chosen], places[chosen], colour, label, marker=marker)
    axes.title.set_text(f"The safe ball proves {zero.sum()} of {len(zero)} coefficients zero")
    _fix_scale(axes, model, "Aⱼᵀp for every p in the ball, against the band ±α")
    legend(axes, "upper center", 2)
    return figure


def answer(model: Model, x: Any) -> "Figure":
    """Another solver's `x` beside the solution, with the correlations that its residual gives."""
    figure, (left, right), places = _rows(model, "Coefficients", "Correlations with the residual")
    x, best = vector(x, "x", len(places), "column of A").value, ld.solve(model)
    theirs = -model.f.subgradient(model.A @ x + best.intercept)
    _band(right, model, places)
    panels = (left, PRIMAL, best.x, x), (right, DUAL, model.A.T @ best.p, model.A.T @ theirs)
    for axes, colour, ours, given in panels:
        axes.hlines(places, ours, given, GUIDE, lw=1)
        _dots(axes, ours, places, colour, "optimum")
        _dots(axes, given, places, WRONG, "the solver's", marker="x", mew=2.2)
        legend(axes, "upper center", 2)
    left.set_xlabel("xⱼ", **text_style())
    right.set_xlabel("Aⱼᵀp", **text_style())
    return figure
