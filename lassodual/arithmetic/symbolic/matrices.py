"""Linear algebra on expressions whose shapes are known, with scalars drawn to the front.

Nothing is broadcast in silence: a number in every entry is that number times `ones`. No shape has
an axis of length 1, and zero has every shape.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Shape,
    Symbol,
    atoms,
    call,
    evaluate,
    expression,
    total,
    uniform,
    variables,
    varies,
)
from lassodual.arithmetic.symbolic.templates import Key

ZERO, ONE = Expression(), expression(1)
# A matrix within this share of its transpose is symmetric but for rounding.
ASYMMETRY = 1e-12


def ones(shape: Shape) -> Expression:
    return call("ones", shape, shape=shape) if shape else ONE


def identity(size: int) -> Expression:
    return call("identity", size, shape=(size, size))


def _apart(v: Expression) -> tuple[Fraction, dict[Expression, int], Expression]:
    """A coefficient, the powers of the scalar factors, and the rest, which is 1 for a scalar."""
    share, rest = v.factored()
    if scaled := rest.call("scaled"):
        return share, dict(zip(scaled.args[1::2], scaled.args[2::2], strict=True)), scaled.args[0]
    return (share, {}, rest) if rest.shape or rest == ONE else (share, {rest: 1}, ONE)


def _together(share: Fraction, powers: dict[Expression, int], body: Expression) -> Expression:
    kept = [(factor, power) for factor, power in powers.items() if power]
    kept.sort(key=lambda pair: (not isinstance(pair[0].atom, Symbol), varies(pair[0])))
    if not kept:
        return body * share
    if body == ONE and [power for _, power in kept] == [1]:
        return kept[0][0] * share
    return call("scaled", body, *(part for pair in kept for part in pair), shape=body.shape) * share


def scale(factor: Expression, v: Expression, power: int = 1) -> Expression:
    """`v` times a power of the scalar `factor`."""
    if not (factor.terms and v.terms):
        return ZERO
    if factor.number is not None:
        return v * factor.number**power
    (left, powers, _), (right, more, body) = _apart(factor), _apart(v)
    if left < 0 and power == 1 and len({share > 0 for _, share in v.terms}) == 2:
        return scale(-factor, -v)
    merged = {each: power * own for each, own in powers.items()}
    for each, own in more.items():
        merged[each] = merged.get(each, 0) + own
    return _together(left**power * right, merged, body)


def _bilinear(build: Callable[[Expression, Expression], Expression]) -> Any:
    """Lets `build` take two arrays that are not zero and have no scalar factor."""

    def product(a: Expression, b: Expression) -> Expression:
        if not (a.shape and b.shape):
            return scale(b, a) if a.shape else scale(a, b)
        (left, first, a), (right, second, b) = _apart(a), _apart(b)
        share = left * right
        if share < 0 and len({part > 0 for _, part in b.terms}) == 2:
            share, b = -share, -b
        return scale(
            scale(_together(share, first, ONE), _together(Fraction(1), second, ONE)), build(a, b)
        )

    return product


@_bilinear
def times(a: Expression, b: Expression) -> Expression:
    """Entry by entry."""
    for flat, other in ((a, b), (b, a)):
        if number := uniform(flat):
            return scale(number, other)
    if (quotient := b.call("divide")) and quotient.args[0].call("ones"):
        return over(a, quotient.args[1])
    return call("multiply", *((b, a) if varies(a) and not varies(b) else (a, b)))


def over(a: Expression, b: Expression) -> Expression:
    """Entry by entry."""
    if not b.shape or uniform(b):
        return scale(uniform(b) or b, a, -1)
    (left, first, top), (right, second, bottom) = _apart(a), _apart(b)
    if not a.terms:
        return ZERO
    body = ones(b.shape) if top == bottom else call("divide", top, bottom)
    return scale(_together(right, second, ONE), _together(left, first, body), -1)


@_bilinear
def dot(a: Expression, b: Expression) -> Expression:
    """The sum of the products of the entries."""
    if (
        (uniform(b) and not uniform(a))
        or b.call("identity")
        or (varies(a) and not varies(b) and not a.call("ones"))
    ):
        a, b = b, a
    if (number := uniform(a)) and not a.call("ones"):
        return scale(number, dot(ones(a.shape), b))
    if a.call("ones"):
        if number := uniform(b):
            return number * math.prod(a.shape)
        if product := b.call("multiply"):
            return dot(*product.args)
    if a.call("identity") and b.call("identity"):
        return expression(a.shape[0])
    if (unit := a.call("unit")) and isinstance(b.atom, Symbol):
        return entries(b, Key((unit.args[1],), (a,)), ())
    return call("dot", a, b, shape=())


def summed(v: Expression) -> Expression:
    return dot(ones(v.shape), v)


@_bilinear
def matmul(a: Expression, b: Expression) -> Expression:
    """A matrix times a matrix or a vector."""
    if a.call("identity") or b.call("identity"):
        return b if a.call("identity") else a
    if product := b.call("outer"):
        return outer(matmul(a, product.args[0]), product.args[1])
    if product := a.call("outer"):
        left, right = product.args
        return (
            outer(left, matmul(transpose(b), right)) if b.shape[1:] else scale(dot(right, b), left)
        )
    chains = ((v.call("matmul"), v) for v in (a, b))
    factors = [each for chain, v in chains for each in (chain.args if chain else [v])]
    return call("matmul", *factors, shape=a.shape[:1] + b.shape[1:])


@_bilinear
def outer(a: Expression, b: Expression) -> Expression:
    shape = a.shape + b.shape
    return ones(shape) if a.call("ones") and b.call("ones") else call("outer", a, b, shape=shape)


def transpose(v: Expression) -> Expression:
    if len(v.shape) < 2:
        return v
    return total(_transposed(atom) * share for atom, share in v.terms)


def _transposed(atom: Any) -> Expression:
    whole, shape = expression(atom), atom.shape[::-1]
    if isinstance(atom, Symbol):
        return whole if atom.symmetric else call("transpose", whole, shape=shape)
    match atom.primitive, atom.args:
        case "transpose", (v,):
            return v
        case "ones", _:
            return ones(shape)
        case "identity" | "diag" | "inverse" | "pseudoinverse", _:
            return whole  # Only symmetric matrices are inverted.
        case "outer", (a, b):
            return outer(b, a)
        case "matmul", factors:
            return call("matmul", *map(transpose, reversed(factors)), shape=shape)
        case "scaled", (body, *factors):
            return scale(call("scaled", ONE, *factors), transpose(body))
    return call("transpose", whole, shape=shape)


def diag(v: Expression) -> Expression:
    """The diagonal matrix of a vector, or the diagonal of a square matrix."""
    if not v.terms:
        return v
    (share, powers, body), size = _apart(v), v.shape[0]
    if len(v.shape) == 1 and body.call("ones"):
        return _together(share, powers, identity(size))
    return _together(share, powers, call("diag", body, shape=(size,) * (3 - len(v.shape))))


def entries(v: Expression, key: Key, shape: Shape) -> Expression:
    if number := uniform(v):
        return scale(number, ones(shape))
    share, rest = v.factored()
    return call("entries", rest, key, shape=shape) * share if v.terms else v


def draw(symbol: Symbol, rng: np.random.Generator) -> Any:
    """A random value with positive entries, which is also definite if it is square."""
    value = rng.uniform(0.5, 1.5, symbol.shape)
    if len(symbol.shape) == 2 and len(value) == len(value.T):
        value = (value + value.T if symbol.symmetric else value) / (3 * len(value)) + np.eye(
            len(value)
        )
    return value


def symmetric_values(matrix: Any) -> bool:
    square = np.ndim(matrix) == 2 and matrix.shape[0] == matrix.shape[1]
    return bool(square and abs(matrix - matrix.T).max() <= ASYMMETRY * abs(matrix).max())


def is_symmetric(v: Expression) -> bool:
    """Whether it is so at a random point, and therefore at all."""
    if len(v.shape) != 2 or v.shape[0] != v.shape[1]:
        return False
    rng = np.random.default_rng(0)
    return symmetric_values(evaluate(v, {each: draw(each, rng) for each in variables(v)}))


def symmetrised(v: Expression) -> Expression:
    if is_symmetric(v):
        return v
    terms = (Expression((term,)) for term in v.terms)
    return total(each if is_symmetric(each) else (each + transpose(each)) / 2 for each in terms)


BUILDERS = {"multiply": times, "divide": over, "dot": dot, "outer": outer}
BUILDERS |= {"transpose": transpose, "diag": diag}


def substitute(v: Expression, values: Mapping[Atom, Expression]) -> Expression:
    """`v` with expressions in place of some symbols, simplified again."""
    if not any(atom in values for atom in atoms(v)):
        return v
    return total(_substituted(atom, values) * share for atom, share in v.terms)


def _substituted(atom: Atom, values: Mapping[Atom, Expression]) -> Expression:
    if not isinstance(atom, Call) or not any(each in values for each in atom.inside):
        return values.get(atom, expression(atom or 1))
    args = [substitute(arg, values) if isinstance(arg, Expression) else arg for arg in atom.args]
    if atom.primitive in BUILDERS:
        return BUILDERS[atom.primitive](*args)
    if atom.primitive == "scaled":
        found = args[0]
        for factor, power in reversed([*zip(args[1::2], args[2::2], strict=True)]):
            found = scale(factor, found, power)
        return found
    if atom.primitive == "matmul":
        found = args.pop()
        for factor in reversed(args):
            found = matmul(factor, found)
        return found
    if atom.primitive in ("norm", "abs", "sum_squares") and args[0].negative:
        args[0] = -args[0]
    return call(atom.primitive, *args, shape=atom.shape)
