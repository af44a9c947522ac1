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
from lassodual.certify import bounds
from lassodual.certify.products import fit_in_balls
from lassodual.data.inputs import Array

if TYPE_CHECKING:
    from lassodual.model import Model


class Interval(NamedTuple):
    lower: float
    upper: float


UNKNOWN, INFINITE = Interval(-math.inf, math.inf), Interval(math.inf, math.inf)


def centred_fit(model: "Model", x: Any) -> tuple[Array, Any]:
    """`Ax` as floats plus a fraction for each task, so that a huge common part costs no digits."""
    with working_precision(bounds.BITS):
        fit = fit_in_balls(model.design, x, 0.0)
        middles = [ball.mid().man_exp() for ball in np.ravel(fit[0])]
        levels = np.array([int(digits) * Fraction(2) ** int(power) for digits, power in middles])
        return (fit - enclose(levels)).astype(float), levels if model.tasks else levels[0]


def _is_broken(condition: Condition, size: float, slack: float) -> bool:
    left, right = np.ravel(condition.left), np.ravel(condition.right)
    over = {"<=": left - right, "==": np.abs(left - right), "abs<=": np.abs(left) - right}
    room = slack * arb(size).max(Balls().norm(enclose(right), math.inf))
    return any(each > room for each in over[condition.relation])


def in_balls(model: "Model", x: Any, intercept: Any, slack: float) -> Interval:
    """Encloses `P(x)` tightly. It is infinite if `x` is proved to break a constraint.

    A constraint counts as broken past `slack` times the size of its terms.
    """
    found = Interval(*bounds.objective(model, x, intercept, bounds.BITS))
    if found != UNKNOWN or not bounds.trusted([model.f, model.g]):
        return found
    sizes = np.abs(np.asarray(x, float))
    terms = (abs(model.A) @ sizes + np.abs(np.asarray(intercept, float))).max()
    with working_precision(bounds.BITS):
        z = fit_in_balls(model.design, x, intercept)
        broken = any(
            _is_broken(condition, size, slack)
            for f, v, size in ((model.f, z, terms), (model.g, enclose(x), sizes.max()))
            for condition in f.domain(Balls(), v.ravel(order="F"))
        )
    return INFINITE if broken else UNKNOWN
