"""The square-root Lasso, whose dual set is C cut by the unit ball."""

from typing import TYPE_CHECKING

import numpy as np

import lassodual as ld
from lassodual.model import Model
from lassodual.plot import polyhedra
from lassodual.plot.norms import support_line
from lassodual.plot.paths import SAMPLES, with_knots
from lassodual.plot.scene import circle
from lassodual.plot.sets import require_drawable, stage, walls
from lassodual.plot.style import (
    DATA,
    DUAL,
    GUIDE,
    PRIMAL,
    WASH,
    name_axes,
    number,
    page,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _interpolation(penalty: float, threshold: float) -> str:
    if not threshold:
        return "No x gives Ax = y, at any λ"
    if penalty < threshold:
        return "λ < λ₀: the fit interpolates, Ax* = y"
    return f"Below λ₀ = {number(threshold)} the fit interpolates"


def sqrt_dual(model: Model) -> "Figure":
    """For 2 rows: `p*` in C and the unit ball, beside the residual at every penalty."""
    require_drawable(model, (2,), sqrt=True)
    solution, y, sides = ld.solve(model), model.y, walls(model)
    p, tip = solution.p, 1.5 * y / (np.linalg.norm(y) or 1.0)
    threshold = ld.interpolation_threshold(model)
    figure, (left, right) = page("p* goes furthest along y", _interpolation(model.alpha, threshold))
    scene, _ = stage(left, sides, [tip, p, *circle(radius=1.3, count=5)])
    scene.line(circle(), DUAL, ls="--")
    rim = circle(count=121)[1:]
    both = np.vstack([sides.normals, rim]), np.r_[sides.offsets, np.ones(len(rim))]
    scene.fill(polyhedra.polyhedron(*both, window=2.0).outline, DUAL, 2 * WASH)
    support_line(scene, p, y)
    scene.arrow(0 * y, tip, DATA)
    scene.dot(p, DUAL, "p*")
    scene.label(tip, "towards y", DATA, away_from=0 * y)
    scene.label(np.array([tip[1], -tip[0]]) / 1.3, "‖p‖₂ ≤ 1", DUAL)
    scene.finish()

    found = ld.path(model.with_alpha(0))
    top = 1.15 * max([*found.knots, model.alpha]) or 1.0
    grid = with_knots(np.linspace(0, top, SAMPLES), found.knots)
    fits = [model.A @ found.at(penalty) + found.intercept_at(penalty) for penalty in grid]
    residual = np.linalg.norm(y - model.A @ solution.x - solution.intercept)
    right.axvline(model.alpha, color=GUIDE, lw=1, ls="--")
    right.plot(grid, np.linalg.norm(y - fits, axis=1), color=PRIMAL, lw=2)
    right.plot(model.alpha, residual, "o", color=PRIMAL, ms=8, clip_on=False)
    if 0 < threshold < top:
        right.axvspan(0, threshold, color=PRIMAL, alpha=WASH / 2, lw=0)
        right.annotate("λ₀", (threshold, 0), (-18, 6), textcoords="offset points", **text_style())
    right.set_xlim(0, top)
    name_axes(right, "penalty λ", "‖y − Ax*‖₂")
    return figure
