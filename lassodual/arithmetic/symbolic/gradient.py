"""The gradient of an expression, where it is smooth and has a short formula."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

import numpy as np

from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Symbol,
    atoms,
    call,
    expression,
    total,
    varies,
)
from lassodual.arithmetic.symbolic.symbols import Symbols, apply

# Factors with their whole powers. They stay apart until the end, so that a weight can cancel.
Factors = list[tuple[Expression, int]]
ONE = expression(1)


class _NoFormula(Exception):
    pass


def gradient(formula: Expression, variable: Atom) -> Expression | None:
    """With respect to a vector, which is a symbol or a call such as `Ax`."""
    try:
        return total(map(_product, _chains(formula, variable)))
    except _NoFormula:
        return None


def _product(factors: Factors) -> Expression:
    ops, share, powers = Symbols(), Fraction(1), defaultdict[Expression, int](int)
    for factor, power in factors:
        size, rest = factor.factored()
        share *= size**power
        powers[rest] += power
    for factor in powers:
        data = getattr(getattr(factor.atom, "data", None), "value", 0)
        if factor.vector and np.all(np.abs(data) == 1):  # Signs square to 1.
            powers[factor] %= 2
    top = sorted((factor for factor, power in powers.items() for _ in range(power)), key=varies)
    bottom = [factor for factor, power in powers.items() for _ in range(-power)]
    above, below = reduce(ops.multiply, top, ONE * share), reduce(ops.multiply, bottom, ONE)
    return ops.divide(above, below)


def _chains(formula: Expression, variable: Atom) -> Iterator[Factors]:
    """The chain rule: the factors along each way from the outside in to the variable."""
    for atom, share in formula.terms:
        if atom == variable:
            yield [(ONE * share, 1)]
        elif isinstance(atom, Call) and variable in atoms(atom):
            for inner, factors in _through(atom, variable):
                yield from (
                    [(ONE * share, 1), *factors, *rest] for rest in _chains(inner, variable)
                )


def _through(atom: Call, variable: Atom) -> list[tuple[Expression, Factors]]:
    """The terms of a primitive's derivative, each with the argument that it is taken in."""
    ops = Symbols()
    match atom.primitive, atom.args:
        case "sum", (v,):
            return [(v, [])]
        case "multiply" | "inner", (w, v) if w.vector and (rows := v.call("log_sum_exp")):
            return [(v, [(call("in_each_column", w, rows.args[1], shape=rows.args[1]), 1)])]
        case "multiply" | "inner", (fixed, v) if variable not in atoms(fixed):
            return [(v, [(fixed, 1)])]
        case "divide", (v, fixed) if variable not in atoms(fixed):
            return [(v, [(fixed, -1)])]
        case "sum_squares" | "square", (v,):
            # The square of a positive part is smooth, though the part is not.
            return [(kink.args[0] if (kink := v.call("pos")) else v, [(v * 2, 1)])]
        case "exp", (v,):
            return [(v, [(ops.exp(v), 1)])]
        case "xlogx", (v,):
            return [(v, []), (v, [(ops.ln(v), 1)])]
        case "softplus", (v,):
            return [(v, [(1 + ops.exp(-v), -1)])]
        case "huber", (v, delta):
            return [
                (v, [(call("sign", v), 1), (call("minimum", ops.abs(v), expression(delta)), 1)])
            ]
        case "log_sum_exp", (v, shape):
            return [(v, [(call("softmax", v, shape), 1)])]
        case "quadratic", (Q, v):
            return [(v, [(apply(Symbol(Q.name, data=Q.data.data), v) * 2, 1)])]
    raise _NoFormula
