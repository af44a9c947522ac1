"""Norms and their duals."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lassodual.data.inputs import Array, constant, vector
from lassodual.errors import InputError
from lassodual.functions.norm import Norm
from lassodual.plot.scene import Scene, circle, framed
from lassodual.plot.style import DATA, DUAL, GUIDE, PRIMAL, indexed, number, page

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _unit_ball(norm: Norm) -> Array:
    # Steps of 3° meet the corners of the ℓ1 and ℓ∞ balls.
    rays = circle(count=121)
    sizes = np.array([norm(ray) for ray in rays])
    if not (np.isfinite(sizes) & (sizes > 0)).all():
        raise InputError("This picture needs a norm that is finite, and zero only at the origin.")
    return np.asarray(rays / sizes[:, None])


def support_line(scene: Scene, point: Array, normal: Array, colour: str = GUIDE) -> None:
    """The line through `point` that is perpendicular to `normal`."""
    along = 2 * scene.radius * np.array([-normal[1], normal[0]]) / (np.linalg.norm(normal) or 1.0)
    scene.line([point - along, point + along], colour, 1.2)


def dual_norm(norm: Norm, x: Any, reach: float = 0.0) -> "Figure":
    """The unit balls of a norm of the plane and of its dual, and the `z` that attains `‖x‖_*`."""
    if not isinstance(norm, Norm) or norm.size not in (None, 2):
        raise InputError(f"Expected a norm of the plane, such as functions.L1(), but got {norm!r}.")
    x, dual = vector(x, "x", 2, "coordinate").value, norm.dual()
    z, size = dual.subgradient(x), dual(x)
    balls = _unit_ball(norm), _unit_ball(dual)
    titles = f"‖z‖ ≤ 1:  the largest ⟨z, x⟩ is {number(size)}", "‖u‖⁎ ≤ 1:  the dual ball"
    figure, panels = page(*titles)
    held = [*balls[0], *balls[1], *framed([x, -x], reach)]
    left, right = Scene(panels[0], held, "z{}"), Scene(panels[1], held, "u{}")
    left.grip("x", x)
    for scene, ball, colour in ((left, balls[0], PRIMAL), (right, balls[1], DUAL)):
        scene.cross()
        scene.region(ball, colour)
        scene.arrow([0, 0], x, DATA)
        scene.dot(x, DATA, "x")
    if size:
        support_line(left, z, x)
        left.dot(z, PRIMAL, "z")
        support_line(right, x / size, z)
        right.dot(x / size, DUAL, "x / ‖x‖⁎")
    left.finish()
    right.finish()
    return figure


def matrix_norms(X: Any) -> "Figure":
    """The ellipse that a 2 × 2 matrix makes of the unit circle, and the two norms of its axes."""
    X = constant(X, "X").value
    if np.shape(X) != (2, 2):
        raise InputError(f"This picture needs a 2 × 2 matrix, but X has shape {np.shape(X)}.")
    directions, singular, _ = np.linalg.svd(X)
    titles = "X turns the unit circle into an ellipse", "Its semi-axes σ, measured in ℓ∞ and in ℓ1"
    figure, panels = page(*titles)
    ellipse = circle() @ X.T
    scene = Scene(panels[0], [*ellipse, *circle()], "(Xv){}")
    scene.cross()
    scene.line(circle(), GUIDE, 1.0, ls="--")
    scene.line(ellipse, DATA)
    for index, tip in enumerate((directions * singular).T):
        scene.line([[0, 0], tip], DATA, 1.2)
        scene.dot(tip, DATA, indexed("σ", index))
    scene.finish()
    operator, trace = singular[0], singular.sum()
    diamond = trace * circle(count=5)
    scene = Scene(panels[1], diamond, "σ{}")
    scene.cross()
    scene.line(diamond, PRIMAL)
    scene.region(operator * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]), DUAL)
    scene.dot(singular, DATA, "σ")
    scene.label(diamond[3], f"trace {number(trace)}", PRIMAL)
    scene.label([-operator, operator], f"operator {number(operator)}", DUAL)
    scene.finish()
    return figure
