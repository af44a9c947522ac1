"""Undo the rules that a function was built with, to see which loss it spells."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.data.inputs import ONE, ZERO, Array, Constant, scalar
from lassodual.functions.base import Function
from lassodual.functions.group import GroupNorm
from lassodual.functions.l1 import L1
from lassodual.functions.l2 import L2
from lassodual.functions.lp import Lp
from lassodual.functions.point import Zero
from lassodual.functions.rules.add_constant import AddConstant
from lassodual.functions.rules.reweighted import Reweighted
from lassodual.functions.rules.scale import Scale
from lassodual.functions.rules.separable import Separable
from lassodual.functions.rules.shift import Shift, Tilt
from lassodual.functions.rules.stretch import Stretch
from lassodual.functions.squared import Squared
from lassodual.functions.squared_norm import SquaredNorm
from lassodual.functions.weighted_l2 import WeightedL2
from lassodual.functions.weighted_norm import WeightedNorm


def product(a: Constant, b: Constant) -> Constant:
    """The exact product of two numbers."""
    if a is ONE or b is ONE or a is ZERO:
        return b if a is ONE else a
    return scalar(a.fractions() * b.fractions(), a.name or "factor")


def total(a: Constant, b: Constant) -> Constant:
    """The exact sum of two numbers."""
    return b if a is ZERO else a if b is ZERO else scalar(a.fractions() + b.fractions(), "amount")


@dataclass(frozen=True)
class Spelling:
    """`gain·(Σ weights∘base(stretch∘(z − centre)) + ⟨tilt, z⟩) + offset`, where `None` is absent.

    Under the Euclidean norm the weights multiply the squares. Unless `rounded`, all is exact.
    """

    base: Function
    gain: Constant = ONE
    weights: Constant | None = None
    stretch: Any = 1.0
    centre: Constant | None = None
    tilt: Array | None = None
    offset: Constant = ZERO
    rounded: bool = False

    def has(self, kind: type) -> bool:
        """Types must match exactly: a subclass may change a formula."""
        return type(self.base) is kind

    def weighed(self, factors: Any, size: int) -> "Spelling":
        """With each weight multiplied, in floats."""
        if np.all(factors == 1):
            return self
        weights = np.broadcast_to(factors, size) * (self.weights.value if self.weights else 1.0)
        return replace(self, weights=Constant(weights, "sample_weight"), rounded=True)

    def plus(self, amount: float) -> "Spelling":
        """With `gain·amount` more in the offset, in floats."""
        offset = Constant(self.offset.value + self.gain.value * float(amount), "amount")
        return replace(self, offset=offset, rounded=True)

    def centres(self, size: int) -> Constant:
        return self.centre or Constant(np.zeros(size), "y")

    def slopes(self, size: int) -> Array:
        """The tilt of each term, before its weight. Not finite where only the tilt is left."""
        tilt = np.zeros(size) if self.tilt is None else self.tilt
        if self.weights is None:
            return tilt
        return np.divide(tilt, self.weights.value, out=np.zeros(size), where=tilt != 0)


def _shifted(inner: Spelling, by: Constant) -> Spelling:
    if inner.tilt is not None:
        inner = inner.plus(-inner.tilt @ by.value)
    if inner.centre is None:
        return replace(inner, centre=by)
    return replace(inner, centre=Constant(inner.centre.value + by.value, "y"), rounded=True)


def _tilted(inner: Spelling, by: Constant) -> Spelling:
    gain, tilt = inner.gain, by.value / inner.gain.value
    # Dividing is exact where the result is 0 or ±1 and multiplies back, as for class labels.
    exact = gain is ONE or (np.isin(np.abs(tilt), (0, 1)) & (tilt * gain.value == by.value)).all()
    given = by, gain, inner.weights or ONE
    exact = exact and inner.tilt is None and all(each.exact is None for each in given)
    tilt = tilt if inner.tilt is None else tilt + inner.tilt
    return replace(inner, tilt=tilt, rounded=inner.rounded or not exact)


def _stretched(inner: Spelling, f: Stretch) -> Spelling:
    by = 1 / f.by.value if f.inverse else f.by.value
    centre = inner.centre and Constant(inner.centre.value / by, "y")
    tilt = None if inner.tilt is None else inner.tilt * by
    exact = np.all(np.abs(by) == 1) and f.by.exact is None
    rounded = inner.rounded or not exact or (inner.centre or ZERO).exact is not None
    return replace(inner, stretch=inner.stretch * by, centre=centre, tilt=tilt, rounded=rounded)


def _reweighted(inner: Spelling, weights: Constant) -> Spelling:
    tilt = None if inner.tilt is None else inner.tilt * weights.value
    if inner.weights is None:
        return replace(inner, weights=weights, tilt=tilt, rounded=inner.rounded or tilt is not None)
    return replace(inner.weighed(weights.value, len(weights.value)), tilt=tilt)


def _squared(inner: Spelling) -> Spelling | None:
    gain = product(inner.gain, inner.gain)
    return replace(inner, base=SquaredNorm(), gain=gain) if inner.has(L2) else None


def _with_idle_rows(f: Separable) -> Spelling | None:
    """A function of some entries alone is one whose other weights are zero."""
    used = [k for k, part in enumerate(f.parts) if type(part) is not Zero]
    if len(used) != 1 or not (inner := spelling(f.parts[used[0]])) or inner.base.size:
        return None

    def spread(values: Any, elsewhere: float) -> Array:
        whole = np.full(f.size, elsewhere)
        whole[f.blocks.blocks[used[0]]] = values
        return whole

    return replace(
        inner,
        weights=Constant(spread((inner.weights or ONE).value, 0.0), "sample_weight"),
        stretch=spread(inner.stretch, np.ravel(inner.stretch)[0]),
        centre=inner.centre and Constant(spread(inner.centre.value, 0.0), "y"),
        tilt=None if inner.tilt is None else spread(inner.tilt, 0.0),
        rounded=True,
    )


def _plain(f: Any) -> Spelling | None:
    """A function that is no rule, under its usual name."""
    kind = type(f)
    if kind is SquaredNorm:
        return Spelling(SquaredNorm(), weights=f.weights)
    if kind is WeightedL2:
        return Spelling(L2(), weights=f.weights)
    if kind is L1 and not f.positive:
        return Spelling(L1(), weights=f.weights)
    if kind is Lp and f.order in (1, 2):
        return Spelling(L1() if f.order == 1 else L2())
    if kind is GroupNorm and len(f.groups.sizes) == 1 and not f.positive:
        gain = ONE if f.weights is None else scalar(f.weights.fractions()[0], "factor")
        return Spelling(L2(), gain) if gain.value else None
    return _with_idle_rows(f) if kind is Separable else Spelling(f)


def spelling(f: Any) -> Spelling | None:
    kind = type(f)
    if kind not in (Scale, AddConstant, Shift, Tilt, Stretch, WeightedNorm, Reweighted, Squared):
        return _plain(f)
    if not (inner := spelling(f.norm if kind is Squared else f.inner)):
        return None
    if kind is Scale:
        gain, offset = product(inner.gain, f.factor), product(inner.offset, f.factor)
        return replace(inner, gain=gain, offset=offset) if gain.value else None
    if kind is AddConstant:
        return replace(inner, offset=total(inner.offset, f.amount))
    if kind is Shift:
        return _shifted(inner, f.by)
    if kind is Tilt:
        return _tilted(inner, f.by)
    if kind is Reweighted:
        return None if f.divided else _reweighted(inner, f.weights)
    return _squared(inner) if kind is Squared else _stretched(inner, f)
