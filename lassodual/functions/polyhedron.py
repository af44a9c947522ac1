"""A polyhedron, and its support function."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import farthest
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import matrix
from lassodual.data.inputs import Array, vector
from lassodual.functions.base import Function, Indicator
from lassodual.functions.clipping import EPSILON

# A face is near a point within this share of the terms of its inequality: a solver's error.
NEAR = 1e-6


@dataclass(frozen=True, eq=False)
class _HalfSpaces(Function):
    """`G` is dense or sparse, with one row for each inequality."""

    G: Any
    h: Any

    def __post_init__(self) -> None:
        self._set(G=matrix(self.G, "G"))
        self._set(h=vector(self.h, "h", self.G.value.shape[0], "row of G"))

    @property
    def size(self) -> int:
        return int(self.G.value.shape[1])


class Polyhedron(_HalfSpaces, Indicator):
    """0 where `Gv ≤ h`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [Condition(ops.matvec(self.G, v), "<=", ops.constant(self.h))]

    def conjugate(self) -> Function:
        return PolyhedronSupport(self.G, self.h)

    def clip(self, v: Array) -> Array:
        """Mends what a solver leaves over. A point that is far outside stays where it is."""
        from scipy.sparse.linalg import lsqr

        G, h = self.G.value, self.h.value
        slack, size = h - G @ v, np.abs(h) + abs(G) @ np.full_like(v, np.abs(v).max())
        margin = 4 * EPSILON * (len(v) + 8) * size
        if (slack >= margin).all() or (slack < -NEAR * size).any():
            return v
        tight = np.flatnonzero(slack <= NEAR * size)
        move = np.minimum(slack - 2 * margin, 0.0)[tight]
        return np.asarray(v + lsqr(G[tight], move, atol=EPSILON, btol=EPSILON)[0])


class PolyhedronSupport(_HalfSpaces):
    """`max{⟨v, w⟩ : Gw ≤ h}`, which is `min{⟨h, λ⟩ : Gᵀλ = v, λ ≥ 0}`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.support(self.G, self.h, v)

    def conjugate(self) -> Function:
        return Polyhedron(self.G, self.h)

    def subgradient(self, v: Array) -> Array:
        vertex = farthest(self.G, self.h, v)
        return np.full_like(v, np.nan) if vertex is None else vertex
