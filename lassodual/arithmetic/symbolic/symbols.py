"""The interpreter that reads a formula as an expression, and simplifies it as it goes."""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.arithmetic.structures import Form, Partition
from lassodual.arithmetic.symbolic.expression import (
    VECTOR,
    Call,
    Expression,
    Shape,
    Symbol,
    call,
    expression,
)
from lassodual.arithmetic.symbolic.text import Text, name, subscript, variant
from lassodual.data.inputs import Array, Constant, Indices

# Numbers with these names are printed as numbers. Others keep a letter, unless they are 0.
UNNAMED = {None, "factor", "amount", "radius", "lower", "upper", "stretch"}
# A weighted sum of these is written entry by entry.
CURVED = {"square", "exp", "softplus", "xlogx", "huber", "maximum", "pos", "log_sum_exp"}
LETTERS = {
    "l2": "gamma",
    "weights": "w",
    "sample_weight": "s",
    "stretch": "d",
    "count": "k",
    "sequence": "lambda",
    "slope": "c",
    "at": "c",
    "lower": "a",
    "upper": "b",
    None: "c",
}


class Symbols:
    """One interpreter serves one piece of writing, in which no two things share a name.

    `shapes` has the roles that are printed as matrices, though their values stay stacked.
    """

    def __init__(
        self, names: dict[str, Text] | None = None, shapes: dict[str, Shape] | None = None
    ) -> None:
        self.names, self.shapes = names or {}, shapes or {}
        self._aliases: dict[bytes, Callable[[], Expression]] = {}
        self.constants: list[Symbol] = []
        self._taken = Counter(self.names.values())
        self._roles: set[str] = set()
        self._known: dict[Any, Symbol] = {}

    def letter(self, role: str) -> Text:
        """The name that was chosen for `role`, the first time, and otherwise one that is free."""
        if role in self.names and role not in self._roles:
            self._roles.add(role)
            return self.names[role]
        base = self.names.get(role) or name(role)
        self._taken[base] += 1
        return variant(base, self._taken[base])

    def variable(self, role: str, shape: Shape = VECTOR) -> Expression:
        return expression(Symbol(self.letter(role), self.shapes.get(role, shape)))

    def alias(self, value: Array, meaning: Callable[[], Expression]) -> None:
        """A slope with this value is to be written in other terms."""
        self._aliases[(value + 0.0).tobytes()] = meaning

    def _symbol(self, key: Any, data: Any, role: str | None, shape: Shape = VECTOR) -> Symbol:
        if key not in self._known:
            letter = self.letter(LETTERS.get(role, role or ""))
            self._known[key] = Symbol(letter, shape, data)
            self.constants.append(self._known[key])
        return self._known[key]

    def _named(self, data: Constant) -> Symbol:
        # A conjugate may hold a copy of a constant, which is still the same constant.
        dense = isinstance(data.value, np.ndarray | float)
        key = (data.name, np.shape(data.value), np.asarray(data.value).tobytes()) if dense else data
        shape = self.shapes.get(data.name or "", VECTOR)
        shape = shape if np.shape(data.value) == (math.prod(shape),) else VECTOR
        return self._symbol(key, data, data.name, shape if np.ndim(data.value) else ())

    def constant(self, data: Constant | float) -> Expression:
        if not isinstance(data, Constant):
            return expression(data)
        if not np.ndim(data.value) and (data.name in UNNAMED or not (data.value or data.parameter)):
            return expression(data.fractions())
        if data.name == "slope" and (meaning := self._aliases.get((data.value + 0.0).tobytes())):
            return meaning()
        return expression(self._named(data))

    def multiply(self, a: Expression, b: Expression) -> Expression:
        if a.number is not None:
            return b * a.number
        if b.number is not None:
            return a * b.number
        share, rest = b.factored()
        if (
            isinstance(atom := rest.atom, Call)
            and atom.primitive == "divide"
            and atom.args[0].number == 1
        ):
            return self.divide(a, atom.args[1]) * share
        return _bilinear("multiply", *((b, a) if a.vector and not b.vector else (a, b)))

    def divide(self, a: Expression, b: Expression) -> Expression:
        if b.number is not None:
            return a / b.number
        (top, a), (bottom, b) = a.factored(), b.factored()
        return call("divide", a, b) * (top / bottom) if a.terms else a

    def take(self, v: Expression, indices: Indices) -> Expression:
        key = indices.tobytes()
        if key not in self._known:
            count = 1 + sum(isinstance(known, bytes) for known in self._known)
            self._known[key] = Symbol(subscript(name("I"), str(count)), data=indices)
            self.constants.append(self._known[key])
        # Linear in each term, so that (z − y)[I] is z[I] − y[I].
        return sum(
            (
                share * call("take", expression(atom), self._known[key], shape=VECTOR)
                if atom is not None and atom.shape
                else Expression(((atom, share),))
                for atom, share in v.terms
            ),
            Expression(),
        )

    def abs(self, v: Expression) -> Expression:
        return _even("abs", v, 1)

    def pos(self, v: Expression) -> Expression:
        size = abs(v.factored()[0])
        return v if (v / size).call("abs") else call("pos", v / size) * size

    def square(self, v: Expression) -> Expression:
        return _even("square", v, 2)

    def sum(self, v: Expression) -> Expression:
        share, rest = v.factored()
        if isinstance(rest.atom, Call) and rest.atom.primitive == "abs":
            return self.norm(rest.atom.args[0], 1) * share
        return call("sum", rest) * share if v.vector else v

    def max(self, v: Expression) -> Expression:
        return call("max", v) if v.vector else v

    def inner(self, a: Expression, b: Expression) -> Expression:
        entrywise = any(isinstance(atom, Call) and atom.primitive in CURVED for atom, _ in b.terms)
        if entrywise or not (a.vector and b.vector):
            return self.sum(self.multiply(a, b))
        return _bilinear("inner", a, b)

    def sum_squares(self, v: Expression) -> Expression:
        return _even("sum_squares", inner.args[0] if (inner := v.call("abs")) else v, 2)

    def norm(self, v: Expression, order: float | Fraction) -> Expression:
        return _even("norm", v, 1, order)

    def maximum(self, a: Expression, b: Expression) -> Expression:
        if a == b:
            return a
        if not (a.terms and b.terms):
            return self.pos(a + b)
        return self.abs(a) if a == -b else call("maximum", a, b)

    def exp(self, v: Expression) -> Expression:
        return call("exp", v)

    def softplus(self, v: Expression) -> Expression:
        return call("softplus", v)

    def xlogx(self, v: Expression) -> Expression:
        return call("xlogx", v)

    def huber(self, v: Expression, delta: Constant) -> Expression:
        return call("huber", -v if v.negative else v, self._named(delta))

    def group_norms(self, v: Expression, groups: Partition) -> Expression:
        share, rest = v.factored()
        rows, *cols = shape = self.shapes.get("x", VECTOR)
        if v.shape[1:] and np.array_equal(groups.labels, np.tile(np.arange(rows), cols)):
            return call("axis_norms", rest, 2, 1, shape, shape=VECTOR) * abs(share)
        return call("group_norms", rest, self._symbol(groups, groups, "G"), shape=VECTOR) * abs(
            share
        )

    def root(self, v: Expression) -> Expression:
        return self.power(v, Fraction(1, 2))

    def row_sums(self, v: Expression, shape: tuple[int, int]) -> Expression:
        share, rest = v.factored()
        return call("row_sums", rest, shape, shape=VECTOR) * share

    def log_sum_exp(self, v: Expression, shape: tuple[int, int]) -> Expression:
        return call("log_sum_exp", v, shape, shape=VECTOR)

    def sorted_sum(self, v: Expression, sequence: Constant) -> Expression:
        return call("sorted_sum", v, self._named(sequence))

    def sorted_ratio(self, v: Expression, sequence: Constant) -> Expression:
        return call("sorted_ratio", v, self._named(sequence))

    def sorted_excess(self, v: Expression, sequence: Constant, radius: Expression) -> Expression:
        return call("sorted_excess", v, self._named(sequence), radius)

    def singular_norm(self, v: Expression, shape: tuple[int, int], order: float) -> Expression:
        return _even("singular_norm", v, 1, shape, order)

    def matvec(self, matrix: Constant, v: Expression) -> Expression:
        return apply(self._named(matrix), v)

    def ln(self, v: Expression) -> Expression:
        return call("ln", v)

    def power(self, v: Expression, exponent: Fraction) -> Expression:
        return call("power", v, exponent)

    def xlog_ratio(self, a: Expression, b: Expression) -> Expression:
        return call("xlog_ratio", a, b)

    def geo_mean(self, v: Expression, weights: Constant) -> Expression:
        return call("geo_mean", v, self._named(weights))

    def sum_largest(self, v: Expression, count: Constant) -> Expression:
        return call("sum_largest", v, self._named(count), shape=())

    def log_det(self, v: Expression, order: int) -> Expression:
        return call("log_det", v, order, shape=())

    def lambda_max(self, v: Expression, order: int) -> Expression:
        return call("lambda_max", v, order, shape=())

    def quadratic(self, form: Form, v: Expression) -> Expression:
        share, rest = v.factored()
        return call("quadratic", self._symbol(form, form, "Q"), rest) * share**2

    def inverse_quadratic(self, form: Form, v: Expression) -> Expression:
        share, rest = v.factored()
        return call("inverse_quadratic", self._symbol(form, form, "Q"), rest) * share**2

    def support(self, G: Constant, h: Constant, v: Expression) -> Expression:
        return call("support", self._named(G), self._named(h), v)


def apply(matrix: Symbol, v: Expression) -> Expression:
    share, rest = v.factored()
    return call("matvec", matrix, rest) * share


def _even(primitive: str, v: Expression, degree: int, *more: Any) -> Expression:
    """A primitive with `h(t·v) = |t|^degree·h(v)`."""
    share, rest = v.factored()
    return call(primitive, rest, *more) * abs(share) ** degree if v.terms else v


def _bilinear(primitive: str, a: Expression, b: Expression) -> Expression:
    (left, a), (right, b) = a.factored(), b.factored()
    share = left * right
    # A minus sign goes into a difference: −(τ − 1) is 1 − τ.
    if share < 0 and len({part > 0 for _, part in a.terms}) == 2:
        share, a = -share, -a
    elif share < 0 and len({part > 0 for _, part in b.terms}) == 2:
        share, b = -share, -b
    return call(primitive, a, b) * share
