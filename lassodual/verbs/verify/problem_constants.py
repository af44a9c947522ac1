"""Enclose the value of an atom whose arguments are constants. The proofs trust this."""

from fractions import Fraction
from functools import reduce
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb, fmpq

from lassodual.arithmetic.balls import Balls
from lassodual.certify.cones import balls
from lassodual.certify.rational import rational
from lassodual.verbs.dualize.expressions import labels, name, present_value, spread

ENTRYWISE = {
    "exp": Balls().exp,
    "log": Balls().ln,
    "log1p": lambda v: Balls().ln(v + 1),
    "logistic": Balls().softplus,
    "entr": lambda v: -Balls().xlogx(v),
    "maximum": lambda *args: reduce(Balls().maximum, args),
    "minimum": lambda *args: -reduce(Balls().maximum, (-arg for arg in args)),
}
# Each of these takes the entries along the atom's axis.
ALONG_AXIS = {
    "max": Balls().max,
    "min": lambda v: -Balls().max(-v),
    "norm1": lambda v: Balls().norm(v, 1),
    "norm_inf": lambda v: Balls().norm(v, np.inf),
}


def exponent(written: Any) -> fmpq:
    """The number that the user wrote, and not the fraction that CVXPY rounds it to."""
    return rational(written if isinstance(written, Fraction) else float(present_value(written)))


def _in_balls(atom: cp.Expression, args: list[Any]) -> Any:
    kind = name(atom)
    if kind in ENTRYWISE:
        pairs = zip(args, atom.args, strict=True)
        return ENTRYWISE[kind](*(values[spread(arg, atom.shape)] for values, arg in pairs))
    if kind == "power":
        return args[0] ** arb(exponent(atom._p_orig))
    if kind in ALONG_AXIS or (kind == "pnorm" and atom.original_p == 2):
        groups = args[0][np.argsort(labels(atom), stable=True)].reshape(atom.size, -1)
        return list(map(ALONG_AXIS.get(kind, lambda v: Balls().norm(v, 2)), groups))
    return None


def enclosed(atom: cp.Expression, args: list[Any]) -> Any:
    """The atom's entries from its arguments' entries, as rationals or balls; or else `None`.

    The atom's value in floats must be finite.
    """
    kind = name(atom)
    if kind == "abs":
        return np.abs(args[0])
    if kind == "power" and (order := exponent(atom._p_orig)).q == 1:
        return args[0] ** int(order.p)
    if kind == "quad_over_lin":
        values = np.full(atom.size, fmpq(0))
        np.add.at(values, labels(atom), args[0] * args[0] / args[1][0])
        return values
    values = _in_balls(atom, list(map(balls, args)))
    if values is None or not all(ball.is_finite() for ball in values):
        return None
    return np.array([ball.fmpq() if ball.is_exact() else ball for ball in values])
