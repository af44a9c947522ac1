"""The conjugate and the biconjugate of any function of one variable, from its values on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, numbers, vector
from lassodual.errors import InputError
from lassodual.results import Result


@dataclass(frozen=True, repr=False, eq=False)
class NumericalConjugate(Result):
    """The exact conjugates of the function that has `values` at `x` and is +∞ elsewhere.

    `conjugate` is `f*` at `slopes`, attained at `maximisers`. `biconjugate` is `f**` at `x`: the
    largest convex function below `f`.
    """

    x: Array
    values: Array
    slopes: Array
    conjugate: Array
    maximisers: Array
    biconjugate: Array


def _lower_hull(x: list[float], values: list[float]) -> list[int]:
    """The corners of the lower convex hull of points that are sorted by `x`."""
    hull: list[int] = []
    for c in range(len(x)):
        while len(hull) > 1:
            a, b = hull[-2:]
            if (values[b] - values[a]) / (x[b] - x[a]) < (values[c] - values[b]) / (x[c] - x[b]):
                break
            hull.pop()
        hull.append(c)
    return hull


def numerical_conjugate(
    f: Callable[[float], float] | Any, x: Any, slopes: Any = None
) -> NumericalConjugate:
    """`f` takes one number, or holds the values at the grid `x`. It may be +∞, and not convex.

    By default `slopes` spans those of `f**`, beyond which the grid's ends decide the supremum.
    """
    grid = vector(x, "x").value
    if not grid.size or (np.diff(grid) <= 0).any():
        raise InputError("x must be a rising grid, such as numpy.linspace(-2, 2, 401).")
    values = (
        numbers([f(point) for point in grid] if callable(f) else f, "f")[0].astype(float).ravel()
    )
    if values.shape != grid.shape:
        raise InputError(f"f must have one value at each of {grid.size} points, not {values.size}.")
    if (bad := ~(values > -np.inf)).any():
        raise InputError(
            f"f is {values[bad][0]} at {grid[bad][0]:g}. Return inf outside its domain, "
            "or narrow the grid."
        )
    if not (finite := np.flatnonzero(values < np.inf)).size:
        raise InputError("f is +∞ on the whole grid. Choose a grid that meets its domain.")
    hull = finite[_lower_hull(grid[finite].tolist(), values[finite].tolist())]
    corners, heights = grid[hull], values[hull]
    edges = np.diff(heights) / np.diff(corners)
    if slopes is None:
        low, high = (edges[0], edges[-1]) if edges.size else (0.0, 0.0)
        slopes = np.linspace(low - (low == high), high + (low == high), grid.size)
    slopes = vector(slopes, "slopes").value
    best = np.searchsorted(edges, slopes)
    conjugate = slopes * corners[best] - heights[best]
    # Interpolation may round a point of a straight stretch to just above f.
    envelope = np.minimum(np.interp(grid, corners, heights, left=np.inf, right=np.inf), values)
    return NumericalConjugate(grid, values, slopes, conjugate, corners[best], envelope)
