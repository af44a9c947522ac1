"""The conjugates of the atoms that take a whole vector or matrix, or its rows or columns."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Expression,
    at_most,
    call,
    equal,
    evaluate,
    varies,
)
from lassodual.arithmetic.symbolic.numbers import SINGULAR
from lassodual.verbs.derive.problem.entrywise import HOMOGENEOUS, SMOOTH, TWO_VARIABLES, xlog_ratio
from lassodual.verbs.derive.problem.rule import Conjugate, semidefinite

MEAN = (
    "This atom is the largest inner product with a vector of weights that meet the condition. "
    "With such a slope ${z} = 0$ is best, and with any other it is unbounded."
)


def norm_of(order: Any, axis: int | None, v: Expression) -> Expression:
    """`order` is a number, or "nuclear" or "spectral"."""
    share, rest = v.factored()
    if not v.shape:
        found = call("abs", rest)
    elif isinstance(order, str):
        found = call("spectral_norm", rest, 1 if order == "nuclear" else math.inf, shape=())
    elif axis is None:
        found = call("norm", rest, order)
    else:
        found = call("axis_norms", rest, order, axis, shape=(v.shape[1 - axis],))
    return found * abs(share) if v.terms else v


def norm(order: Any, axis: int | None, w: Expression, s: Expression, z: Expression) -> Conjugate:
    pairs: dict[Any, Any] = {1: math.inf, math.inf: 1, "nuclear": "spectral", "spectral": "nuclear"}
    size = norm_of(pairs.get(order) or order / (order - 1), axis, s)
    bound = at_most(m.dot(s, z), m.dot(size, norm_of(order, axis, z)))
    why = HOMOGENEOUS.replace("this inequality", "Hölder's inequality")
    return Conjugate(why, domain=[at_most(size, w)], bound=bound)


def squares(v: Expression) -> Expression:
    share, rest = v.factored()
    if v.number is not None or rest.call("ones"):
        return m.dot(v, v)
    return call("sum_squares" if v.shape else "square", rest) * share**2


def sum_squares(w: Expression, s: Expression, z: Expression) -> Conjugate:
    return Conjugate(SMOOTH, m.over(squares(s), w) / 4, [], m.over(s, w) / 2, m.scale(w, z) * 2)


def quad_over_lin(w: Expression, s: Expression, t: Expression, *args: Expression) -> Conjugate:
    return Conjugate(TWO_VARIABLES, domain=[at_most(m.over(squares(s), w) / 4 + t, 0)])


def is_definite(Q: Expression) -> bool:
    if varies(Q) or not Q.terms:
        return False
    value = evaluate(Q, {})
    values = np.linalg.eigvalsh(value.toarray() if hasattr(value, "toarray") else value)
    return bool(values[0] > SINGULAR * values[-1])


def quadratic(
    Q: Expression, definite: bool, w: Expression, s: Expression, z: Expression
) -> Conjugate:
    share, rest = Q.factored()
    inverse = call("inverse" if definite else "pseudoinverse", rest) / share
    solved, gradient = m.matmul(inverse, s), m.scale(w, m.matmul(Q, z)) * 2
    value = m.over(m.dot(s, solved), w) / 4
    if definite:
        why = "The matrix is definite, so set the gradient to zero and put that point back in."
        return Conjugate(why, value, [], m.over(solved, w) / 2, gradient)
    why = "The gradient vanishes somewhere only if the slope is in the range of the matrix."
    return Conjugate(why, value, [equal(m.matmul(Q, solved), s)], None, gradient)


def _weights(axis: int | None, s: Expression, z: Expression, whole: Expression) -> list[Condition]:
    """They are not negative, and their sums along the axis are `whole`."""
    if axis is None:
        return [at_most(0, s), equal(m.summed(s), whole)]
    sums = m.matmul(s if axis else m.transpose(s), m.ones((z.shape[axis],)))
    return [at_most(0, s), equal(sums, whole)]


def _along(axis: int | None, w: Expression, z: Expression) -> Expression:
    if axis is None:
        return m.scale(w, m.ones(z.shape))
    return m.outer(*(w, m.ones((z.shape[axis],)))[:: 1 if axis else -1])


def largest(
    axis: int | None, count: Fraction, w: Expression, s: Expression, z: Expression
) -> Conjugate:
    """The sum of the `count` largest entries."""
    caps = [at_most(s, _along(axis, w, z))] * (count > 1)
    return Conjugate(MEAN, domain=_weights(axis, s, z, w * count) + caps)


def log_sum_exp(axis: int | None, w: Expression, s: Expression, z: Expression) -> Conjugate:
    value, gradient = m.summed(xlog_ratio(s, _along(axis, w, z))), None
    if axis is None:
        gradient = m.scale(w, m.over(call("exp", z), m.summed(call("exp", z))))
    why = (
        "The gradient of this function is a vector of probabilities, which gives the condition. "
        "Solve for ${z}$, up to a constant, and put it back in."
    )
    return Conjugate(why, value, _weights(axis, s, z, w), None, gradient)


def geometric_mean(
    mean: Callable[..., Expression], w: Expression, s: Expression, z: Expression
) -> Conjugate:
    size = mean(-s) * z.shape[0]
    why = HOMOGENEOUS.replace("this inequality", "the inequality of the means")
    bound = at_most(m.scale(size, mean(z)), m.dot(-s, z))
    return Conjugate(why, domain=[at_most(s, 0), at_most(w, size)], bound=bound)


def eigenvalues(count: Fraction, w: Expression, S: Expression, Z: Expression) -> Conjugate:
    """The sum of the `count` largest."""
    eye = m.identity(Z.shape[0])
    caps = [semidefinite(m.scale(w, eye) - S)] * (count > 1)
    domain = [semidefinite(S), *caps, equal(m.dot(eye, S), w * count)]
    return Conjugate(MEAN.replace("vector", "matrix"), domain=domain)


def log_det(w: Expression, S: Expression, Z: Expression) -> Conjugate:
    value = -m.scale(w, call("logdet", m.over(-S, w), shape=())) - w * Z.shape[0]
    best, gradient = m.scale(w, call("inverse", -S)), -m.scale(w, call("inverse", Z))
    return Conjugate(SMOOTH, value, [semidefinite(-S)], best, gradient)
