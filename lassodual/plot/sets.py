"""A model's set C, or its cube, as half-spaces and on a scene."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.plot import polyhedra
from lassodual.plot.scene import Scene, framed
from lassodual.plot.style import (
    DUAL,
    FONT_SIZE,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# C is shown whole unless it is this many times longer than y and than its own inner radius.
LONGEST = 6.0


@dataclass(frozen=True)
class Walls:
    """The half-spaces `normals·p ≤ offsets` of a set, and the column and sign of each."""

    normals: Array
    offsets: Array
    columns: Any
    signs: Array

    @property
    def inner_radius(self) -> float:
        lengths = np.linalg.norm(self.normals, axis=1)
        return float(min(self.offsets[lengths > 0] / lengths[lengths > 0], default=0.0))


def walls(model: Model, cube: bool = False) -> Walls:
    """The half-spaces of C, or of the cube that `Aᵀ` maps it into."""
    lasso, cols = model.require_lasso("This picture"), model.shape[1]
    signs = np.repeat([1.0] if lasso.positive else [1.0, -1.0], cols)
    columns = np.arange(len(signs)) % cols
    normals = (np.eye(cols) if cube else lasso.design.dense().T)[columns] * signs[:, None]
    offsets = np.broadcast_to(lasso.penalties, cols)[columns]
    if lasso.intercept and not cube:
        ones = np.ones(model.shape[0])
        normals, offsets = np.vstack([normals, ones, -ones]), np.r_[offsets, 0.0, 0.0]
        columns, signs = np.r_[columns, 0, 0], np.r_[signs, 0.0, 0.0]
    return Walls(normals, offsets, columns, signs)


def require_drawable(model: Any, rows: tuple[int, ...] = (), sqrt: bool = False) -> Model:
    lasso = require_model(model).require_lasso("This picture")
    if lasso.sqrt != sqrt or lasso.l2.value or lasso.row_weights is not None:
        kind = "sqrt_lasso" if sqrt else "lasso, with no l2 and no sample_weight"
        raise InputError(f"This picture needs a model from {kind}.")
    if rows and model.shape[0] not in rows:
        raise InputError(
            f"C has one dimension for each row of A, so this picture needs "
            f"{' or '.join(map(str, rows))} rows, but A has {model.shape[0]}. "
            "plot.correlations draws a model of any size."
        )
    return model


def stage(
    axes: "Axes",
    sides: Walls,
    points: Any,
    view: Array | None = None,
    reach: float = 0.0,
    cube: bool = False,
) -> tuple[Scene, polyhedra.Polyhedron]:
    """A scene with C or the cube drawn on it, framed to hold `points` and `reach` too."""
    points, held = np.vstack([points, np.zeros(sides.normals.shape[1])]), framed(points, reach)
    size = max(np.linalg.norm(held, axis=1).max(), sides.inner_radius) or 1.0
    shape = polyhedra.polyhedron(sides.normals, sides.offsets, LONGEST * size)
    if shape.cut:
        shape = polyhedra.polyhedron(sides.normals, sides.offsets, 1.1 * size)
    scene = Scene(axes, [*held, *shape.corners], "A{}ᵀp" if cube else "p{}", view)
    if shape.cut and view is None:
        shape = polyhedra.polyhedron(sides.normals, sides.offsets, scene.radius)
    scene.cross()
    polyhedra.draw(scene, shape, DUAL)
    if not cube:
        # The name goes on the part of the boundary that lies farthest from the points.
        spots = [shape.corners[face].mean(axis=0) for face in shape.faces.values()]
        spots = spots if view is None else list(shape.corners)
        spots = [spot for spot in spots if scene.shows(spot, FONT_SIZE)] or [points[-1]]
        apart = np.linalg.norm(scene.flat(spots)[:, None] - scene.flat(points[:2]), axis=2)
        scene.label(
            spots[apart.min(axis=1).argmax()],
            "C",
            DUAL,
            away_from=None if view is None else points[-1],
        )
    return scene, shape
