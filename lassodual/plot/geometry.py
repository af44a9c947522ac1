"""The dual as a projection: the set C beside the cube."""

from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array, scalar
from lassodual.model import Model
from lassodual.plot import polyhedra
from lassodual.plot.notes import written
from lassodual.plot.regions import mark_regions
from lassodual.plot.scene import CAPTIONED_MARGINS, SPACE_MARGINS, Scene, camera
from lassodual.plot.sets import Walls, require_drawable, stage, walls
from lassodual.plot.style import (
    DATA,
    DUAL,
    FONT_SIZE,
    GUIDE,
    PRIMAL,
    page,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Beyond this many columns, sign patterns do not fit on the picture.
MOST_SIGNS = 6
# Views that look along no face of the cube. The default is the one with y furthest to the right.
AZIMUTHS = (30, 60, 120, 150, 210, 240, 300, 330)


def _mark_face(scene: Scene, shape: polyhedra.Polyhedron, sides: Walls, x: Array) -> None:
    active = sides.signs * x[sides.columns] > 0
    polyhedra.highlight(scene, shape, sides.normals[active], sides.offsets[active], DUAL)


def projection(
    model: Model,
    *,
    azimuth: float | None = None,
    elevation: float = 20.0,
    regions: bool = False,
    reach: float = 0.0,
) -> "Figure":
    """`C = {p : ‖Aᵀp‖∞ ≤ α}`, with `y`, its projection `p*` and the fit, beside the cube.

    `A` has 2 or 3 rows, and the cube is drawn if it has 2 or 3 columns. The angles, in degrees,
    turn the view of space. In the plane, `regions` shows the signs of `x*` for every `y`. The
    frame holds at least `reach` around the origin, which keeps it still while `y` moves.
    """
    rows, cols = require_drawable(model, (2, 3)).shape
    solution, y, sides = ld.solve(model), model.y, walls(model)
    x, p = solution.x, solution.p
    if azimuth is None:
        azimuth = max(AZIMUTHS, key=lambda turn: camera(turn, 0)[0, :2] @ (y - p)[:2] * (rows == 3))
    view = camera(scalar(azimuth, "azimuth").value, scalar(elevation, "elevation").value)
    titles = [
        "p* is the projection of y on C",
        "Aᵀ maps C into the " + ("square", "cube")[cols > 2],
    ]
    paired = cols in (2, 3)
    margins = SPACE_MARGINS if rows == 3 and cols != 2 else CAPTIONED_MARGINS
    shares = (0.6, 0.4) if paired else None
    figure, panels = page(*titles[: 1 + paired], shares=shares, margins=margins)
    scene, shape = stage(panels[0], sides, [y, p], view if rows == 3 else None, reach)
    scene.grip("y", y)
    _mark_face(scene, shape, sides, x)
    scene.arrow(p, y, PRIMAL)
    scene.dot(0 * y, GUIDE, ms=5)
    outside = x.any() or solution.intercept
    scene.dot(y, DATA, "y" if outside else "")
    scene.dot(p, DUAL, "p*" if outside else "p* = y")
    if outside:
        scene.label((y + p) / 2, "Ax* + b" if model.intercept else "Ax*", PRIMAL)
    remarks = ["C goes on beyond the picture"] * shape.cut
    if regions and rows == 2 and cols <= MOST_SIGNS and sides.inner_radius:
        if not mark_regions(scene, shape, sides, cols):
            remarks.append("Inside C, x* = 0")
    else:
        scene.finish()
    if paired:
        _cube(panels[1], model, solution, view if cols == 3 else None)
        look = {"arrowstyle": "-|>", "color": GUIDE, "lw": 1.6, "connectionstyle": "arc3,rad=-0.3"}
        place: dict[str, Any] = {"xycoords": "figure fraction", "size": FONT_SIZE + 2}
        panels[1].annotate("", (0.65, 0.88), (0.58, 0.88), arrowprops=look, **place)
        figure.text(0.615, 0.915, "Aᵀ", **text_style(size=FONT_SIZE + 2, ha="center"))
    if cols <= MOST_SIGNS:
        caption = f"x* = {written(x, digits=3)}" + ", one of many" * _several(model, x)
        figure.text(
            0.98, 0.025, caption, **text_style(color=PRIMAL, ha="right", size=FONT_SIZE + 1)
        )
    if remarks:
        figure.text(0.025, 0.025, ". ".join(remarks), **text_style(color=DUAL))
    return figure


def _several(model: Model, x: Array) -> bool:
    """Whether the solution is proved not to be unique."""
    independent = np.linalg.matrix_rank(model.design.dense()) == len(x)
    return not (independent or ld.prove(model).unique)


def _cube(axes: "Axes", model: Model, solution: Any, view: Array | None) -> None:
    sides, image = walls(model, cube=True), model.A.T @ solution.p
    # Where α = 0 the image is only rounding, which must not set the scale.
    image = image if sides.offsets.any() or model.require_lasso("The cube").positive else 0 * image
    tips = (1.3 if view is None else 1.7) * (sides.offsets.max() or 1.0) * np.eye(len(image))
    scene, shape = stage(axes, sides, [image, *tips, *-tips], view, cube=True)
    _mark_face(scene, shape, sides, solution.x)
    scene.dot(0 * image, GUIDE, ms=5)
    scene.dot(image, DUAL, "Aᵀp*")
    scene.finish()
    if view is None and model.require_lasso("The cube").weights is None and model.alpha:
        for sign, text in ((1, "α"), (-1, "−α")):
            scene.note(model.alpha * np.array([[1.25 * sign, -0.2], [1.25 * sign, 0.2]]), text)
