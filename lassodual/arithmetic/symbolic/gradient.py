"""The gradient of an expression, where it is smooth and has a short formula."""

from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Symbol,
    atoms,
    expression,
)
from lassodual.arithmetic.symbolic.symbols import Symbols, apply


class _NoFormula(Exception):
    pass


def gradient(formula: Expression, variable: Atom) -> Expression | None:
    """With respect to a vector, which is a symbol or a call such as `Ax`."""
    try:
        return _pull_back(formula, variable, expression(1))
    except _NoFormula:
        return None


def _pull_back(formula: Expression, variable: Atom, slope: Expression) -> Expression:
    """The chain rule, from the outside in. `slope` is the derivative with respect to `formula`."""
    total = Expression()
    for atom, share in formula.terms:
        if atom == variable:
            total += slope * share
        elif isinstance(atom, Call) and variable in atoms(atom):
            inner, inner_slope = _through(atom, variable, slope * share)
            total += _pull_back(inner, variable, inner_slope)
    return total


def _through(atom: Call, variable: Atom, slope: Expression) -> tuple[Expression, Expression]:
    ops = Symbols()
    match atom.primitive, atom.args:
        case "sum", (v,):
            return v, slope
        case "multiply" | "inner", (fixed, v) if variable not in atoms(fixed):
            return v, ops.multiply(fixed, slope)
        case "divide", (v, fixed):
            return v, ops.divide(slope, fixed)
        case "sum_squares" | "square", (v,):
            return v, ops.multiply(slope, v) * 2
        case "exp", (v,):
            return v, ops.multiply(slope, ops.exp(v))
        case "xlogx", (v,):
            return v, slope + ops.multiply(slope, ops.ln(v))
        case "softplus", (v,):
            return v, ops.divide(slope, 1 + ops.exp(-v))
        case "quadratic", (Q, v):
            return v, ops.multiply(slope, apply(Symbol(Q.name, data=Q.data.data), v)) * 2
    raise _NoFormula
