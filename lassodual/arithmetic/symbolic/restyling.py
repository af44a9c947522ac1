"""The same expression, in the form that a person would write it."""

from collections import defaultdict
from fractions import Fraction

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Symbol,
    call,
    expression,
    total,
    uniform,
)


def _sign_inside(term: tuple[Atom, Fraction]) -> Expression:
    """`−xᵀ(a − b)` is `xᵀ(b − a)`, and `−max(−v)` is `min(v)`."""
    atom, share = term
    if isinstance(atom, Call) and atom.primitive == "dot" and share < 0:
        for v, other in (atom.args, atom.args[::-1]):
            if len({part > 0 for _, part in v.terms}) == 2 and isinstance(other.atom, Symbol):
                return call("dot", other, -v, shape=()) * -share
    opposites = {"max": "min", "largest_eigenvalue": "least_eigenvalue"}
    if isinstance(atom, Call) and atom.primitive in opposites and atom.args[0].negative:
        return call(opposites[atom.primitive], -atom.args[0], shape=()) * -share
    return Expression((term,))


def by_unit(v: Expression) -> tuple[dict[Call, Expression], Expression]:
    """The coefficient of each unit vector among the terms, and the other terms."""
    found: dict[Call, Expression] = defaultdict(Expression)
    others = []
    for atom, share in v.terms:
        whole = expression(atom or 1)
        scaled = whole.call("scaled")
        if unit := (scaled.args[0] if scaled else whole).call("unit"):
            found[unit] += (
                m.scale(call("scaled", m.ONE, *scaled.args[1:]), m.ONE) * share
                if scaled
                else expression(share)
            )
        else:
            others.append((atom, share))
    return found, Expression(tuple(others))


def restyled(v: Expression, by_entry: bool) -> Expression:
    if len(v.shape) == 1 and (units := by_unit(v))[0]:
        v = total([*(m.scale(size, expression(unit)) for unit, size in units[0].items()), units[1]])
    if v.vector and (by_entry or (len(v.shape) == 1 and uniform(v) is None)):
        # Beside a vector, a number stands for that number in every entry.
        v = total(uniform(each) or each for each in (Expression((term,)) for term in v.terms))
    return total(map(_sign_inside, v.terms))
