"""What moves when y does."""

from typing import TYPE_CHECKING, Any

import numpy as np

import lassodual as ld
from lassodual.data.inputs import Array, vector
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.plot.scene import CAPTIONED_MARGINS, Scene, circle
from lassodual.plot.sets import require_drawable, stage, walls
from lassodual.plot.style import (
    DATA,
    DUAL,
    GUIDE,
    PRIMAL,
    page,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# The two sets, as the span and the width of `_sausage`.
CENTRE, DISC, BEAN = 0.2j, (0.0, 0.62), (1.0, 0.55)


def _caption(axes: "Axes", text: str) -> None:
    axes.text(0.5, -0.235, text, transform=axes.transAxes, **text_style(ha="center"))


def _pair(scene: Scene, points: Any, feet: Any, names: tuple[str, str]) -> str:
    """Draw two points and their projections, and say how far apart each pair is."""
    scene.line(points, DATA, 2.4)
    scene.line(feet, DUAL, 3.2, zorder=4)
    for index, (point, foot, name) in enumerate(zip(points, feet, names, strict=True)):
        scene.line([point, foot], GUIDE, 1.0, ls="--")
        scene.dot(point, DATA)
        scene.dot(foot, DUAL)
        scene.label(point, "y" + "′" * index, DATA, away_from=np.mean(feet, axis=0))
        scene.label(foot, name, DUAL, away_from=np.mean(points, axis=0))
    scene.finish()
    before, after = (np.linalg.norm(pair[0] - pair[1]) for pair in (points, feet))
    return f"{before:.2f} apart, projected {after:.2f} apart"


def _sausage(points: Array, span: float, width: float) -> tuple[Array, Array]:
    """The outline of the points within `width` of an arc, and the projections of `points` on it.

    The arc lies on the unit circle around `CENTRE`, and reaches `span` radians to each side of
    its lowest point. In complex numbers that point is `CENTRE − i`.
    """
    arc, cap = np.exp(1j * np.linspace(-span, span, 60)), np.exp(1j * np.linspace(0, np.pi, 60))
    sides = arc * (1 + width), arc[-1] * (1 + width * cap), arc[::-1] * (1 - width)
    outline = np.concatenate([*sides, arc[0] * (1 - width * cap)])
    given = 1j * (points @ [1, 1j] - CENTRE)
    spine = np.exp(1j * np.clip(np.angle(given), -span, span))
    feet = spine + (given - spine) * width / np.maximum(np.abs(given - spine), width)
    outline, feet = (CENTRE - 1j * numbers for numbers in (outline, feet))
    return np.column_stack([outline.real, outline.imag]), np.column_stack([feet.real, feet.imag])


def stability(y: Any, other: Any) -> "Figure":
    """Two points of the plane and their projections, on a disc and on a bean-shaped set.

    Both sets lie just below the origin and reach down to about −1.4. The bean's dent faces up.
    """
    points = np.array([vector(v, "a point", 2, "coordinate").value for v in (y, other)])
    figure, panels = page("A convex set", "A bean-shaped set", margins=CAPTIONED_MARGINS)
    for axes, shape in zip(panels, (DISC, BEAN), strict=True):
        outline, feet = _sausage(points, *shape)
        scene = Scene(axes, [*points, [-1.3, -1.3], [1.3, 0.4]], "y{}")
        scene.region(outline, DUAL)
        _caption(axes, _pair(scene, points, feet, ("P(y)", "P(y′)")))
    return figure


def movement(model: Model, other: Any, reach: float = 0.0) -> "Figure":
    """How far `p*` and `x*` move when `y` moves to `other`, for a 2 × 2 matrix."""
    lasso = require_drawable(model, (2,)).require_lasso("This picture")
    if model.shape[1] != 2:
        raise InputError(f"This picture needs 2 columns, but A has {model.shape[1]}.")
    points = np.array([model.y, vector(other, "other", 2, "row of A").value])
    loss = ld.functions.Shift(ld.functions.SquaredNorm(), points[1])
    solutions = ld.solve(model), ld.solve(model.rebuilt(loss, lasso.design, model.g))
    titles = "y and its projection p*", "The solution x*"
    figure, panels = page(*titles, margins=CAPTIONED_MARGINS)
    scene, _ = stage(panels[0], walls(model), points, reach=reach)
    scene.grip("y", points[0])
    scene.grip("other", points[1])
    captions = [_pair(scene, points, [s.p for s in solutions], ("p*", "p*′"))]
    first, second = (s.x for s in solutions)
    rim = circle(first, float(np.linalg.norm(points[1] - points[0])))
    scene = Scene(panels[1], [*rim, second], "x{}")
    scene.cross()
    scene.line(rim, DATA, 1.0, ls="--")
    scene.line([first, second], PRIMAL, 3.2)
    scene.dot(first, PRIMAL, "x*")
    scene.dot(second, PRIMAL, "x*′")
    scene.label(rim[len(rim) * 7 // 8], "as far as y", DATA, away_from=first)
    scene.finish()
    captions.append(f"solutions {np.linalg.norm(second - first):.2f} apart")
    for axes, caption in zip(panels, captions, strict=True):
        _caption(axes, caption)
    return figure
