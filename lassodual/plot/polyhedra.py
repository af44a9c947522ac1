"""Polyhedra that hold the origin, in the plane or in space, bounded or not, flat or not."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from lassodual.data.inputs import Array
from lassodual.plot.scene import Scene
from lassodual.plot.style import WASH

# Qhull needs a point strictly inside, so a flat set gets this thickness, as a share of the
# window. That is far below a pixel and far above Qhull's rounding.
THICKNESS = 1e-7
# A corner lies on a plane if it is within this share of the window of it.
TOUCHING = 10 * THICKNESS


@dataclass(frozen=True)
class Polyhedron:
    """`{p : normals·p ≤ offsets}`, cut to a window.

    `faces` maps each half-space that bounds the set to its corners, in order around it. The
    window's own faces are not among them, and `cut` says whether the window took anything off.
    """

    normals: Array
    corners: Array
    faces: dict[int, list[int]]
    cut: bool

    @property
    def outline(self) -> Array:
        """The corners of a polygon, in order around it."""
        return self.corners[_in_order(self.corners)]


def _in_order(points: Array) -> list[int]:
    """The indices of the corners of a flat convex polygon, in order around it."""
    spread = points - points.mean(axis=0)
    across, up = np.linalg.svd(spread)[2][:2] @ spread.T
    return list(np.argsort(np.arctan2(up, across)))


def polyhedron(normals: Array, offsets: Array, window: float) -> Polyhedron:
    """The part of the set within `window` of the origin along each of its principal axes."""
    from scipy.spatial import HalfspaceIntersection

    lengths = np.hypot.reduce(normals, axis=1, initial=0.0)
    kept = np.flatnonzero(lengths)
    units = normals / np.where(lengths, lengths, 1.0)[:, None]
    principal = np.linalg.eigh(units.T @ units)[1].T
    sides = np.vstack([units[kept], principal, -principal])
    depths = np.r_[offsets[kept] / lengths[kept] / window, np.ones(2 * len(principal))]
    halfspaces = np.column_stack([sides, -np.clip(depths, THICKNESS, 2.0)])
    meeting = HalfspaceIntersection(halfspaces, np.zeros(len(principal)))
    corners = meeting.intersections
    faces: dict[int, list[int]] = {}
    for corner, planes in enumerate(meeting.dual_facets):
        for plane in planes:
            faces.setdefault(plane, []).append(corner)
    own = {
        int(kept[plane]): [face[i] for i in _in_order(corners[face])]
        for plane, face in faces.items()
        if plane < len(kept)
    }
    return Polyhedron(units, window * corners, own, cut=len(own) < len(faces))


def draw(scene: Scene, shape: Polyhedron, colour: str) -> None:
    """Draw the set. In space, faces are shaded, hidden edges dashed, and cut ends dotted."""
    corners = shape.corners
    if scene.view is None:
        scene.fill(shape.outline, colour)
        for face in shape.faces.values():
            scene.line(corners[face], colour, solid_capstyle="round")
        return
    edges, seen = Counter[tuple[int, ...]](), set()
    for plane, face in shape.faces.items():
        _, up, towards = scene.view @ shape.normals[plane]
        around = [tuple(sorted(pair)) for pair in zip(face, [*face[1:], face[0]], strict=True)]
        edges.update(around)
        if towards > 0:
            seen.update(around)
        scene.fill(corners[face], colour, WASH * (1.1 - 0.8 * up if towards > 0 else 0.3))
    for edge, count in edges.items():
        look = {"alpha": 0.55, "ls": (0, (3, 3))} if edge not in seen else {}
        # An edge of one face alone is where the window cuts the set.
        if count > 1:
            scene.line(corners[list(edge)], colour, 1.5 if edge in seen else 1.0, **look)
        else:
            scene.line(corners[list(edge)], colour, 0.8, ls=":", alpha=0.6)


def highlight(scene: Scene, shape: Polyhedron, planes: Array, depths: Array, colour: str) -> None:
    """Mark the face on which the given half-spaces, at their offsets `depths`, hold exactly."""
    corners = shape.corners
    distance = np.abs(corners @ planes.T - depths) / np.linalg.norm(planes, axis=1)
    face = corners[(distance <= TOUCHING * np.abs(corners).max()).all(axis=1)]
    if len(planes) and len(face) > 1:
        if len(face) == 2:
            scene.line(face, colour, 4.0, solid_capstyle="round")
        else:
            scene.fill(face[_in_order(face)], colour, 1.6 * WASH)
