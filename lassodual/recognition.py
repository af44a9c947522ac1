"""Find the loss and the penalty in a model's functions, however they are spelled."""

import math
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from lassodual import losses, penalties
from lassodual.data.design import Design
from lassodual.data.inputs import ONE, ZERO, Constant, constant
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.group import GroupNorm
from lassodual.functions.l1 import L1
from lassodual.functions.l2 import L2
from lassodual.functions.lp import Lp
from lassodual.functions.orthant import Orthant
from lassodual.functions.point import Point, Zero
from lassodual.functions.rules.add_constant import AddConstant
from lassodual.functions.rules.scale import Scale
from lassodual.functions.rules.separable import Separable
from lassodual.functions.rules.stretch import Stretch
from lassodual.functions.squared import Squared
from lassodual.functions.squared_norm import SquaredNorm
from lassodual.functions.weighted_norm import WeightedNorm
from lassodual.losses.spelling import product, spelling, total
from lassodual.penalties.base import one_for_each_row
from lassodual.structure import Regression


class _Regulariser(NamedTuple):
    """Exactly `alpha·norm + ½·l2·‖x‖² + offset`."""

    norm: Any
    alpha: Constant = ONE
    l2: Constant = ZERO
    offset: Constant = ZERO


def _weights(values: Any, exact: Any) -> Constant:
    """Weights that may be infinite."""
    return Constant(values, "weights", None if np.all(exact == values) else exact)


def _with_other_blocks(g: Separable) -> _Regulariser | None:
    """One norm, beside blocks that are free or held at zero: their weights are 0 or infinite."""
    held = [type(part) is Point and not (part.at and part.at.value.any()) for part in g.parts]
    used = [k for k, part in enumerate(g.parts) if type(part) is not Zero and not held[k]]
    if len(used) != 1 or not (inner := _regulariser(g.parts[used[0]], g.blocks.sizes[used[0]])):
        return None
    norm, block = inner.norm, g.blocks.blocks[used[0]]
    if type(norm) not in (L1, GroupNorm):
        return None
    if sum(held) + 1 < len(held) and (inner.l2.value or norm.positive):
        return None
    others = np.setdiff1d(np.arange(g.size), block)
    extra = np.where(np.array(held)[g.blocks.labels[others]], math.inf, 0.0)
    count = len(block) if type(norm) is L1 else len(norm.groups.sizes)
    given = norm.weights or Constant(np.ones(count))
    values = np.concatenate([given.value, extra])
    exact = values if given.exact is None else np.concatenate([given.exact, extra])
    if type(norm) is L1:
        order = np.argsort(np.concatenate([block, others]))
        return inner._replace(norm=L1(_weights(values[order], exact[order]), norm.positive))
    groups = [block[each] for each in norm.groups.blocks] + [[j] for j in others]
    return inner._replace(norm=GroupNorm(groups, _weights(values, exact), norm.positive))


def _regulariser(g: Any, size: int) -> _Regulariser | None:
    kind = type(g)
    if kind in (Scale, AddConstant):
        if not (inner := _regulariser(g.inner, size)):
            return None
        if kind is AddConstant:
            return inner._replace(offset=total(inner.offset, g.amount))
        return _Regulariser(inner.norm, *(product(each, g.factor) for each in inner[1:]))
    if kind is ElasticNet:
        return _Regulariser(g.norm, g.alpha, g.l2)
    if kind is Zero or (kind is Orthant and g.sign == 1):
        return _Regulariser(L1(positive=kind is Orthant), ZERO)
    if (kind is SquaredNorm and g.weights is None) or (kind is Squared and type(g.norm) is L2):
        return _Regulariser(L1(), ZERO, ONE)
    if kind is L2 or (kind is Lp and g.order in (1, 2)):
        return _Regulariser(L1() if kind is Lp and g.order == 1 else GroupNorm([size]))
    if kind in (Stretch, WeightedNorm) and type(g.inner) is L1 and not g.inner.positive:
        by = np.abs(g.by.fractions()) ** (-1 if g.inverse else 1)
        weights = by * (g.inner.weights or Constant(np.ones(size))).fractions()
        return _Regulariser(L1(constant(weights, "weights")))
    return _with_other_blocks(g) if kind is Separable else _Regulariser(g)


def _shaped(y: Constant, shape: tuple[int, ...]) -> Constant:
    if len(shape) == 1:
        return y
    exact = None if y.exact is None else y.exact.reshape(shape, order="F")
    return replace(y, value=y.value.reshape(shape, order="F"), exact=exact)


def recognise(
    f: Function, design: Design, g: Function, intercept: bool, tasks: int | None
) -> Regression | None:
    """The model as a regression, if it is one."""
    z_shape, x_shape = ((size,) if tasks is None else (size, tasks) for size in design.shape)
    with np.errstate(all="ignore"):
        try:
            spelled, regulariser = spelling(f), _regulariser(g, math.prod(x_shape))
            if spelled is None or regulariser is None:
                return None
            readings = (kind.read(spelled, z_shape) for kind in losses.BY_NAME.values())
            norms = (kind.read(regulariser.norm, x_shape) for kind in penalties.KINDS)
            reading, penalty = next(filter(None, readings), None), next(filter(None, norms), None)
            if reading is None or penalty is None:
                return None
            loss, y, spelled = reading
            s = one_for_each_row(spelled.weights, z_shape)
            offset = total(spelled.offset, regulariser.offset)
        except ValueError:  # Weights differ along a row, or a product is beyond float64.
            return None
    if spelled.rounded and not all(np.isfinite(c.value).all() for c in (y, s or ONE, offset)):
        return None
    if s is not None and not s.value.any():
        return None
    return Regression(
        design,
        loss,
        _shaped(y, z_shape),
        penalty,
        regulariser.alpha,
        regulariser.l2,
        intercept,
        s,
        ONE if spelled.gain.value == 1 and spelled.gain.exact is None else spelled.gain,
        offset if offset.value else ZERO,
        rounded=spelled.rounded,
    )


def constant_in(g: Any) -> Constant:
    """The constant that a recognised `g` adds to its penalty."""
    if type(g) is Scale:
        return product(constant_in(g.inner), g.factor)
    if type(g) is AddConstant:
        return total(constant_in(g.inner), g.amount)
    return reduce(total, map(constant_in, g.parts)) if type(g) is Separable else ZERO
