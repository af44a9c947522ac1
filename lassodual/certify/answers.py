"""Proved statements about someone else's answer, on which `pass` and `fail` rest.

`x` and the intercept are floats or fractions. An overflow proves nothing: it widens an enclosure.
"""

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from flint import arb

from lassodual.arithmetic.balls import Balls, enclose
from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.primitives import Condition
from lassodual.certify import bounds, products
from lassodual.data.inputs import Array, Indices

if TYPE_CHECKING:
    from lassodual.model import Model


class Interval(NamedTuple):
    lower: float
    upper: float


UNKNOWN, INFINITE = Interval(-math.inf, math.inf), Interval(math.inf, math.inf)


def in_floats(model: "Model", x: Array, intercept: Any) -> Interval:
    """Encloses `P(x)` at the cost of one product."""
    return Interval(*bounds.objective(model, x, intercept))


def _support(x: Any) -> Indices:
    return np.flatnonzero((x != 0).reshape(len(x), -1).any(axis=1))


def _fit(model: "Model", x: Any) -> Any:
    support = _support(x)
    A, tasks = products.entries(model.design.take(support)), x.reshape(len(x), -1)[support].T
    return np.column_stack([products.product(A, enclose(each)) for each in tasks]).reshape(
        model.p_shape
    )


def centred_fit(model: "Model", x: Any) -> tuple[Array, Any]:
    """`Ax` as floats plus a fraction for each task, so that a huge common part costs no digits."""
    with working_precision(bounds.BITS):
        fit = _fit(model, x)
        middles = [ball.mid().man_exp() for ball in np.ravel(fit[0])]
        levels = np.array([int(digits) * Fraction(2) ** int(power) for digits, power in middles])
        return (fit - enclose(levels)).astype(float), levels if model.tasks else levels[0]


def _is_broken(condition: Condition, size: arb, slack: float) -> bool:
    left, right = np.ravel(condition.left), np.ravel(condition.right)
    over = {"<=": left - right, "==": np.abs(left - right), "abs<=": np.abs(left) - right}
    room = slack * size.max(Balls().norm(enclose(right), math.inf))
    return any(each > room for each in over[condition.relation])


def in_balls(model: "Model", x: Any, intercept: Any, slack: float) -> Interval:
    """Encloses `P(x)` tightly. It is infinite if `x` is proved to break a constraint.

    A constraint counts as broken past `slack` times the size of its terms.
    """
    if not bounds.trusted([model.f, model.g]):
        return UNKNOWN
    with working_precision(bounds.BITS):
        if model.regression:
            # Zero coefficients cost nothing, and there may be millions of them.
            used = np.union1d(_support(x), [0])
            model, x = model.take(used), x[used]
        z, point = (v.ravel(order="F") for v in (_fit(model, x) + enclose(intercept), enclose(x)))
        if (found := bounds.objective(model, x, intercept, bounds.BITS)).high < math.inf:
            return Interval(*found)
        sizes = np.abs(np.asarray(x, float))
        terms = (abs(model.A) @ sizes + np.abs(np.asarray(intercept, float))).max()
        parts = (model.f, z, terms), (model.g, point, sizes.max())
        broken = any(
            _is_broken(condition, arb(size), slack)
            for f, v, size in parts
            for condition in f.domain(Balls(), v)
        )
    return INFINITE if broken else UNKNOWN
