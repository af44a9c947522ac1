"""The terms that put a form in cones."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from lassodual import functions as F
from lassodual.data.inputs import Indices, constant
from lassodual.functions.cone import Cone, ExponentialCone, PowerCone
from lassodual.functions.eigenvalues import SemidefiniteCone
from lassodual.verbs.dualize.affine import Affine
from lassodual.verbs.dualize.reduction import Layout
from lassodual.verbs.dualize.terms import Hold, Term, Whole


@dataclass(frozen=True, eq=False)
class Cones(Term):
    """`‖u‖₂ ≤ t` for consecutive blocks `(t, u)`."""

    sizes: Indices

    def outer(self, hold: Hold) -> F.Function:
        return Cone(F.L2(), self.sizes)


class Exponentials(Term):
    """`y·exp(x/y) ≤ z` for consecutive blocks `(x, y, z)`."""

    def outer(self, hold: Hold) -> F.Function:
        return ExponentialCone(len(self.form) // 3)


@dataclass(frozen=True, eq=False)
class Powers(Term):
    """`‖u‖₂ ≤ Π h_i^exponents_i` for consecutive blocks `(h, u)`, with `tail` entries in `u`."""

    exponents: tuple[float, ...]
    tail: int

    @property
    def kind(self) -> Hashable:
        return Powers, self.exponents, self.tail

    def outer(self, hold: Hold) -> F.Function:
        count = len(self.form) // (len(self.exponents) + self.tail)
        return PowerCone(constant(self.exponents, "weights"), self.tail, count)


def in_cones(form: Affine, cones: Layout) -> Iterator[Term]:
    index, weights = cones.index, cones.weights
    if cones.kind == "semidefinite":
        for matrix in index:
            yield Whole(form.take(matrix.ravel(order="F")), SemidefiniteCone(len(matrix)))
    elif cones.kind == "exponential":
        yield Exponentials(form.take(index.ravel()))
    elif weights.shape[1] == 1:
        yield Cones(form.take(index.ravel()), np.full(*index.shape))
    else:
        if cones.kind == "rotated":
            form = form * np.where(np.isin(np.arange(len(form)), index[:, 0]), 2.0, 1.0)
        for exponents in np.unique(weights, axis=0):
            alike = index[(weights == exponents).all(axis=1)]
            tail = alike.shape[1] - len(exponents)
            yield Powers(form.take(alike.ravel()), tuple(exponents), tail)
