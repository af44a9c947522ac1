"""The terms of a problem: each is a function of an affine map, its `form`.

Terms of one kind are stacked into one, so that a loop over rows reads like the vectorised sum.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from lassodual import functions as F
from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Array, Constant, Indices, constant
from lassodual.functions.rules.reweighted import Reweighted
from lassodual.verbs.dualize.affine import Affine, stack

# Turns a number times a CVXPY parameter, or times `None`, into a constant of a formula.
Hold = Callable[[float, Any], Constant]


def uniform(values: Array) -> bool:
    return bool((values == values[0]).all())


def _brief(values: Array) -> Any:
    return values[0] if uniform(values) else values


def times(factor: float, function: F.Function) -> F.Function:
    return function if factor == 1 else F.Scale(factor, function)


@dataclass(frozen=True, eq=False)
class Term:
    """On its own, a linear term of one row. In a subclass, array fields stack with the form."""

    form: Affine

    @property
    def kind(self) -> Hashable:
        """Terms stack if this is equal."""
        return type(self).__name__

    def outer(self, hold: Hold) -> F.Function:
        """The function of the form."""
        raise NotImplementedError

    def function(self, hold: Hold) -> F.Function:
        """The function of the form's linear part."""
        outer, offset = self.outer(hold), self.form.offset
        return F.Shift(outer, 0.0 - offset) if offset.any() else outer

    def arranged(self) -> Self:
        """With its rows in the order that its function takes, once all stacking is done."""
        return self

    def take(self, rows: Indices) -> Self:
        """Those rows of a term that is a sum over its rows."""
        data = {key: array[rows] for key, array in vars(self).items() if type(array) is np.ndarray}
        return replace(self, form=self.form.take(rows), **data)


def weighted(term: Any) -> Iterator[Term]:
    """The term without its rows of weight zero."""
    if term.weights.any():
        yield term if term.weights.all() else term.take(np.flatnonzero(term.weights))


def stacked(terms: list[Any]) -> Any:
    first = terms[0]
    if len(terms) == 1:
        return first
    keys = [key for key, value in vars(first).items() if type(value) is np.ndarray]
    data = {key: np.concatenate([getattr(term, key) for term in terms]) for key in keys}
    return replace(first, form=stack([term.form for term in terms]), **data)


@dataclass(frozen=True, eq=False)
class Normed(Term):
    """A multiple of a norm. `factor` is the user's parameter that multiplies the weights."""

    weights: Array
    factor: Any = field(default=None, kw_only=True)

    def norm(self, weights: Array | None) -> F.Norm:
        raise NotImplementedError

    def parts(self) -> tuple[float, F.Norm]:
        """The multiple and the norm, with as few weights as can be."""
        if uniform(self.weights):
            return float(self.weights[0]), self.norm(None)
        used = self.weights[self.weights > 0]
        level = float(used[0]) if uniform(used) else 1.0
        return level, self.norm(self.weights / level)

    def outer(self, hold: Hold) -> F.Function:
        level, norm = self.parts()
        return F.Scale(hold(level, self.factor), norm)


@dataclass(frozen=True, eq=False)
class Abs(Normed):
    """`Σ w_i·|u_i| + ½·l2·‖u‖²`, with `u ≥ 0` if `positive`. Only the assembly sets those two."""

    positive: bool = False
    l2: float = 0.0

    def norm(self, weights: Array | None) -> F.Norm:
        return F.L1(weights, self.positive)

    def outer(self, hold: Hold) -> F.Function:
        if not self.l2:
            return super().outer(hold)
        level, norm = self.parts()
        return F.ElasticNet(hold(level, self.factor), self.l2, norm)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Groups(Normed):
    """`Σ w_g·‖u_g‖₂` over consecutive groups, or over those that `order` lists."""

    sizes: Indices
    order: Any = None

    def norm(self, weights: Array | None) -> F.Norm:
        if len(self.sizes) == 1:
            return F.L2()
        order = np.arange(len(self.form)) if self.order is None else self.order
        return F.GroupNorm(Partition(order, self.sizes), weights)


@dataclass(frozen=True, eq=False)
class OtherNorm(Normed):
    inner: F.Norm

    @property
    def kind(self) -> Hashable:
        return self

    def norm(self, weights: Array | None) -> F.Norm:
        return self.inner


@dataclass(frozen=True, eq=False)
class Squares(Term):
    """`½ Σ w_i·u_i²`."""

    weights: Array

    def outer(self, hold: Hold) -> F.Function:
        if uniform(self.weights):
            return times(self.weights[0], F.SquaredNorm())
        return F.SquaredNorm(self.weights)


@dataclass(frozen=True, eq=False)
class Slopes(Term):
    """`Σ max(lower_i·u_i, upper_i·u_i)`: the hinge and quantile losses."""

    lower: Array
    upper: Array

    def outer(self, hold: Hold) -> F.Function:
        return F.BoxSupport(_brief(self.lower), _brief(self.upper))


@dataclass(frozen=True, eq=False)
class Smooth(Term):
    """`Σ w_i·h(u_i)`, where `inner` is `Σ h` and `name` tells it from others."""

    weights: Array
    inner: F.Function
    name: Hashable

    @property
    def kind(self) -> Hashable:
        return self.name

    def outer(self, hold: Hold) -> F.Function:
        if uniform(self.weights):
            return times(self.weights[0], self.inner)
        return Reweighted(self.inner, constant(self.weights, "weights"))

    @property
    def row_weights(self) -> Array:
        return self.weights


@dataclass(frozen=True, eq=False)
class Softmax(Term):
    """`Σ w_i·log Σ_k exp u_ik`. Until it is `arranged`, the entries of each row are consecutive."""

    weights: Array
    classes: int

    @property
    def kind(self) -> Hashable:
        return Softmax, self.classes

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.weights), self.classes

    @property
    def row_weights(self) -> Array:
        return np.tile(self.weights, self.classes)

    def arranged(self) -> Self:
        order = np.arange(len(self.form)).reshape(self.shape).ravel(order="F")
        return replace(self, form=self.form.take(order))

    def outer(self, hold: Hold) -> F.Function:
        if uniform(self.weights):
            return times(self.weights[0], F.LogSumExp(self.shape))
        return F.LogSumExp(self.shape, self.weights)


@dataclass(frozen=True, eq=False)
class Bounds(Term):
    """`lower ≤ u ≤ upper`, for a form with no offset."""

    lower: Array
    upper: Array

    @property
    def kind(self) -> Hashable:
        return Bounds, np.isinf(self.lower).all(), np.isinf(self.upper).all()

    def function(self, hold: Hold) -> F.Function:
        for sign, bound, other in ((1, self.lower, self.upper), (-1, self.upper, self.lower)):
            if np.isinf(other).all():
                return F.Shift(F.Orthant(sign), bound) if bound.any() else F.Orthant(sign)
        return F.Box(self.lower, self.upper)


class Equal(Term):
    """`u = 0`."""

    def function(self, hold: Hold) -> F.Function:
        return F.Point(0.0 - self.form.offset if self.form.offset.any() else None)


@dataclass(frozen=True, eq=False)
class Whole(Term):
    """A function that stacks with no other."""

    inner: F.Function

    @property
    def kind(self) -> Hashable:
        return self

    def outer(self, hold: Hold) -> F.Function:
        return self.inner
