"""The regions of the plane around C, each with the signs of `x*` for a `y` that lies in it."""

from itertools import combinations
from typing import Any

import numpy as np

from lassodual.data.inputs import Array
from lassodual.plot.polyhedra import TOUCHING, Polyhedron
from lassodual.plot.scene import Scene, circle
from lassodual.plot.sets import Walls
from lassodual.plot.style import FONT_SIZE, GUIDE

# A label is tried at these distances from C, in lines of text.
DISTANCES = (3.5, 5, 2.5, 7, 9, 11, 13, 1.5)
# In a narrow region a label may hide this length of the lines, in points.
MOST_HIDDEN = 250


def _pattern(signs: list[str]) -> str:
    return f"({', '.join(signs)})"


def _signs(shape: Polyhedron, sides: Walls, ends: Array, cols: int) -> str:
    """The signs that every solution has, for a `y` that lands between `ends`.

    `y − p*` is a positive combination of the normals of the walls there. One that the others can
    stand in for, as a repeated column's can, may have the weight zero.
    """
    lengths = np.linalg.norm(sides.normals, axis=1)
    apart = np.abs(ends @ sides.normals.T - sides.offsets).max(axis=0)
    tight = np.flatnonzero(
        (apart <= TOUCHING * np.abs(shape.corners).max() * lengths) & (lengths > 0)
    )

    def rank(walls: Any) -> Any:
        return np.linalg.matrix_rank(shape.normals[walls], TOUCHING) if len(walls) else 0

    signs = ["0"] * cols
    for wall in tight[sides.signs[tight] != 0]:
        needed = rank(tight[tight != wall]) < rank(tight)
        choices = ("−", "+") if needed else ("≤0", "≥0")
        signs[sides.columns[wall]] = choices[int(sides.signs[wall] > 0)]
    return _pattern(signs)


def mark_regions(scene: Scene, shape: Polyhedron, sides: Walls, cols: int) -> bool:
    """Finish the scene, with each label in its own region. Returns whether C's own fitted in C."""
    parts = [([plane, plane], shape.corners[face]) for plane, face in shape.faces.items()]
    for (first, one), (second, other) in combinations(shape.faces.items(), 2):
        for corner in shape.corners[list(set(one) & set(other))]:
            parts.append(([first, second], np.array([corner, corner])))
            for normal in shape.normals[[first, second]]:
                scene.line([corner, corner + scene.radius * normal], GUIDE, 1.1, ls=":", zorder=1)
    scene.finish()
    line_height = FONT_SIZE * scene.unit
    # Each part is swept by a normal that moves along an edge or turns around a corner.
    sweep = np.array([[0.5, 0.5], [0.25, 0.75], [0.75, 0.25]])
    for planes, ends in parts:
        outward = sweep @ shape.normals[planes]
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        # An edge that runs off the frame is labelled beside its point nearest to the origin too.
        along = ends[1] - ends[0]
        nearest = np.clip(-ends[0] @ along / (along @ along or 1.0), 0.25, 0.75)
        feet = np.vstack([ends[0] + nearest * along, sweep[1:] @ ends])
        spots = np.vstack([feet + line_height * step * outward for step in DISTANCES])
        scene.note(spots, _signs(shape, sides, ends, cols), MOST_HIDDEN)
    spots = np.vstack([circle(radius=line_height * radius, count=13) for radius in (2.5, 1.5)])
    spots = spots[(spots @ sides.normals.T < sides.offsets).all(axis=1)]
    return bool(len(spots)) and scene.note(spots, _pattern(["0"] * cols), 2 * FONT_SIZE)
