"""The dual as a projection: the set C beside the cube."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array, scalar
from lassodual.model import Model
from lassodual.plot import polyhedra
from lassodual.plot.scene import CAPTIONED_MARGINS, PADDING, Scene, camera
from lassodual.plot.sets import Walls, require_drawable, stage, walls
from lassodual.plot.style import (
    DATA,
    DUAL,
    FONT_SIZE,
    GUIDE,
    PRIMAL,
    indexed,
    number,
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


def _pattern(signs: Any) -> str:
    return f"({', '.join('0+−'[int(sign)] for sign in signs)})"


def _mark_regions(scene: Scene, shape: polyhedra.Polyhedron, sides: Walls, cols: int) -> None:
    """Part the plane by the face that a point lands on, and give each part's signs of x*."""
    parts = [([plane, plane], shape.corners[face]) for plane, face in shape.faces.items()]
    for (first, one), (second, other) in combinations(shape.faces.items(), 2):
        for corner in shape.corners[list(set(one) & set(other))]:
            parts.append(([first, second], np.array([corner, corner])))
            for normal in shape.normals[[first, second]]:
                scene.line([corner, corner + scene.radius * normal], GUIDE, 1.1, ls=":", zorder=1)
    scene.finish()
    line_height = FONT_SIZE * scene.unit
    scene.note(
        line_height * np.array([[-2.2, -1.2], [2.2, -1.2], [-2.2, 1.2], [2.2, 1.2]]),
        _pattern([0] * cols),
    )
    # Each part is swept by a normal that moves along an edge or turns around a corner.
    sweep = np.array([[0.5, 0.5], [0.25, 0.75], [0.75, 0.25]])
    for planes, ends in parts:
        outward = sweep @ shape.normals[planes]
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        spots = [sweep @ ends + line_height * step * outward for step in (3.5, 5, 2.5, 7, 9)]
        signs = np.sign(np.bincount(sides.columns[planes], sides.signs[planes], cols))
        scene.note(np.vstack(spots), _pattern(signs))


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
    shares = (0.6, 0.4) if paired else None
    figure, panels = page(*titles[: 1 + paired], shares=shares, margins=CAPTIONED_MARGINS)
    frame = scalar(reach, "reach").value / PADDING * np.vstack([np.eye(rows), -np.eye(rows)])
    scene, shape = stage(panels[0], sides, [y, p, *frame], view if rows == 3 else None, "C")
    _mark_face(scene, shape, sides, x)
    scene.arrow(p, y, PRIMAL)
    scene.dot(0 * y, GUIDE, ms=5)
    outside = x.any() or solution.intercept
    scene.dot(y, DATA, "y" if outside else "")
    scene.dot(p, DUAL, "p*" if outside else "p* = y")
    if outside:
        scene.label((y + p) / 2, "Ax* + b" if model.intercept else "Ax*", PRIMAL)
    if regions and rows == 2 and cols <= MOST_SIGNS and sides.inner_radius:
        _mark_regions(scene, shape, sides, cols)
    else:
        scene.finish()
    if paired:
        _cube(panels[1], model, solution, view if cols == 3 else None)
        look = {"arrowstyle": "-|>", "color": GUIDE, "lw": 1.6, "connectionstyle": "arc3,rad=-0.3"}
        place: dict[str, Any] = {"xycoords": "figure fraction", "size": FONT_SIZE + 2}
        panels[1].annotate("", (0.645, 0.8), (0.555, 0.8), arrowprops=look, **place)
        figure.text(0.6, 0.845, "Aᵀ", **text_style(size=FONT_SIZE + 2, ha="center"))
    if cols <= MOST_SIGNS:
        caption = f"x* = ({', '.join(map(number, x))})"
        figure.text(0.8, 0.03, caption, **text_style(color=PRIMAL, ha="center", size=FONT_SIZE + 1))
    if shape.cut:
        figure.text(0.025, 0.03, "C goes on beyond the picture", **text_style(color=DUAL))
    return figure


def _cube(axes: "Axes", model: Model, solution: Any, view: Array | None) -> None:
    sides, image = walls(model, cube=True), model.A.T @ solution.p
    # Where α = 0 the image is only rounding, which must not set the scale.
    image = image if sides.offsets.any() or model.require_lasso("The cube").positive else 0 * image
    tips = (1.5 if view is None else 1.9) * (sides.offsets.max() or 1.0) * np.eye(len(image))
    scene, shape = stage(axes, sides, [image, *tips, *-tips], view)
    _mark_face(scene, shape, sides, solution.x)
    scene.dot(0 * image, GUIDE, ms=5)
    scene.dot(image, DUAL, "Aᵀp*")
    for column, tip in enumerate(tips):
        # An axis that points at the viewer looks short, so its name goes further out.
        stretch = 1 / max(np.hypot(*scene.flat(tip)) / tip[column], 0.3)
        scene.label(
            tip * stretch,
            indexed("A", column) + "ᵀp",
            GUIDE,
            away_from=0 * tip,
        )
    scene.finish()
    if view is None and model.require_lasso("The cube").weights is None and model.alpha:
        for sign, text in ((1, "α"), (-1, "−α")):
            scene.note(model.alpha * np.array([[1.3 * sign, -0.2], [1.3 * sign, 0.2]]), text)
