"""An expression is a linear combination of symbols and of primitives applied to expressions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition, Value
from lassodual.arithmetic.symbolic.numbers import Numbers
from lassodual.arithmetic.symbolic.text import Text

TO_NUMBER = {"sum", "max", "inner", "sum_squares", "norm", "singular_norm", "support"}
TO_NUMBER |= {"quadratic", "inverse_quadratic", "sorted_sum", "sorted_ratio", "sorted_excess"}
Shape = tuple[int, ...]
# A function's formula holds for vectors of any length.
VECTOR: Shape = (-1,)
UNIT, NUMBERS = Fraction(1), Numbers()


@dataclass(frozen=True, eq=False)
class Symbol:
    """A variable, or with `data` a constant, a set of indices, a partition or a form."""

    name: Text
    shape: Shape = VECTOR
    data: Any = None
    symmetric: bool = False


@dataclass(frozen=True)
class Call:
    """A primitive, by name. Arguments that it takes as data are bare symbols or plain numbers."""

    primitive: str
    args: tuple[Any, ...]
    shape: Shape

    @cached_property
    def printed(self) -> dict[str, Text]:
        """What the printer has made of it so far, by index."""
        return {}

    @cached_property
    def inside(self) -> dict["Atom", None]:
        """Every symbol and call in the arguments, at any depth, in the order of reading."""
        return {atom: None for arg in self.args for atom in atoms(arg)}


# `None` stands for the number 1.
Atom = Symbol | Call | None
# A value for each variable.
Point = dict[Atom, Any]


@dataclass(frozen=True, eq=False)
class Expression:
    """`Σ coefficient·atom`. Like terms merge, so signs and factors never pile up."""

    terms: tuple[tuple[Atom, Fraction], ...] = ()

    @cached_property
    def _unordered(self) -> frozenset[tuple[Atom, Fraction]]:
        return frozenset(self.terms)

    @cached_property
    def printed(self) -> dict[tuple[str, int], Text]:
        """What the printer has made of it so far."""
        return {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self._unordered == other._unordered

    def __hash__(self) -> int:
        return hash(self._unordered)

    @cached_property
    def shape(self) -> Shape:
        return max((atom.shape for atom, _ in self.terms if atom is not None), key=len, default=())

    @property
    def vector(self) -> bool:
        """Whether it has entries, as a vector or a matrix does."""
        return bool(self.shape)

    @property
    def number(self) -> Fraction | None:
        """The value, if it has no symbols."""
        if any(atom is not None for atom, _ in self.terms):
            return None
        return self.terms[0][1] if self.terms else Fraction(0)

    @property
    def atom(self) -> Atom:
        """The atom, if this is one atom and nothing else."""
        return self.terms[0][0] if len(self.terms) == 1 and self.terms[0][1] == 1 else None

    @property
    def negative(self) -> bool:
        """Whether every term has a minus sign."""
        return bool(self.terms) and all(share < 0 for _, share in self.terms)

    def factored(self) -> tuple[Fraction, "Expression"]:
        """The factor that all terms share, and what is left."""
        if len(self.terms) == 1:
            ((atom, share),) = self.terms
            return share, self if share == 1 else Expression(((atom, UNIT),))
        sizes = {abs(share) for _, share in self.terms}
        common = (sizes.pop() if len(sizes) == 1 else Fraction(1)) * (-1 if self.negative else 1)
        return common, self / common

    def call(self, *primitives: str) -> Call | None:
        """The call, if this is one call of one of these and nothing else."""
        atom = self.atom
        return atom if isinstance(atom, Call) and atom.primitive in primitives else None

    def __add__(self, other: Any) -> "Expression":
        return total([self, expression(other)])

    def __mul__(self, factor: Any) -> "Expression":
        if factor == 1:
            return self
        factor = Fraction(factor)
        return Expression(tuple((atom, share * factor) for atom, share in self.terms if factor))

    def __truediv__(self, divisor: Any) -> "Expression":
        return self if divisor == 1 else self * (1 / Fraction(divisor))

    def __neg__(self) -> "Expression":
        return Expression(tuple((atom, -share) for atom, share in self.terms))

    def __sub__(self, other: Any) -> "Expression":
        return self + -other

    def __radd__(self, other: Any) -> "Expression":
        return expression(other) + self

    def __rsub__(self, other: Any) -> "Expression":
        return other + -self

    __rmul__ = __mul__


def expression(part: Any) -> Expression:
    """An atom or a number, as an expression."""
    if isinstance(part, Expression):
        return part
    if isinstance(part, Symbol | Call):
        return Expression(((part, UNIT),))
    return Expression(((None, Fraction(part)),) if part else ())


def total(parts: Iterable[Expression]) -> Expression:
    if len(filled := [part for part in parts if part.terms]) == 1:
        return filled[0]
    merged: dict[Atom, Fraction] = {}
    for part in filled:
        for atom, share in part.terms:
            merged[atom] = merged[atom] + share if atom in merged else share
    return Expression(tuple(term for term in merged.items() if term[1]))


def call(primitive: str, *args: Any, shape: Shape | None = None) -> Expression:
    """Without a `shape`, the primitive gives a number or else works entry by entry."""
    if shape is None:
        shapes = (arg.shape for arg in args if isinstance(arg, Expression))
        shape = () if primitive in TO_NUMBER else max(shapes, key=len, default=())
    return expression(Call(primitive, args, shape))


def uniform(part: Expression) -> Expression | None:
    """The number that every entry equals, if the terms are all multiples of a vector of ones."""
    found = []
    for atom, share in part.terms:
        if not isinstance(atom, Call):
            return None
        if atom.primitive == "ones":
            found.append(expression(share))
        elif atom.primitive == "scaled" and atom.args[0].call("ones"):
            _, first, *rest = atom.args
            alone = first if rest == [1] else call("scaled", expression(1), first, *rest)
            found.append(alone * share)
        else:
            return None
    return total(found)


def atoms(part: Any) -> list[Atom]:
    """Every symbol and call inside an expression, an atom, a condition or a list of them."""
    match part:
        case Symbol():
            return [part]
        case Call():
            return [part, *part.inside]
        case Expression():
            return [each for atom, _ in part.terms for each in atoms(atom)]
        case Condition():
            return atoms(part.left) + atoms(part.right)
        case list():
            return [atom for each in part for atom in atoms(each)]
    return []


def variables(part: Any) -> list[Symbol]:
    found = (atom for atom in atoms(part) if isinstance(atom, Symbol) and atom.data is None)
    return list(dict.fromkeys(found))


def varies(part: Any) -> bool:
    return any(isinstance(atom, Symbol) and atom.data is None for atom in atoms(part))


def equal(left: Any, right: Any) -> Condition:
    return Condition(expression(left), "==", expression(right))


def at_most(left: Any, right: Any) -> Condition:
    return Condition(expression(left), "<=", expression(right))


def evaluate(formula: Expression, point: Mapping[Atom, Value]) -> Value:
    """The value in floats of the formula as it is printed, with its variables at `point`."""
    if formula.atom is not None:
        return value_of(formula.atom, point)
    return sum(float(share) * value_of(atom, point) for atom, share in formula.terms)


def value_of(atom: Atom, point: Mapping[Atom, Value]) -> Value:
    if isinstance(atom, Call):
        return getattr(NUMBERS, atom.primitive)(*(_argument(arg, point) for arg in atom.args))
    if atom is None:
        return np.float64(1.0)
    return point[atom] if atom.data is None else atom.data.value


def _argument(arg: Any, point: Mapping[Atom, Value]) -> Any:
    if isinstance(arg, Expression):
        return evaluate(arg, point)
    return arg.data if isinstance(arg, Symbol) else arg
