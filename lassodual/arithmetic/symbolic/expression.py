"""An expression is a linear combination of symbols and of primitives applied to expressions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Value
from lassodual.arithmetic.symbolic.text import Text

TO_NUMBER = {"sum", "max", "inner", "sum_squares", "norm", "singular_norm", "support"}
TO_NUMBER |= {"quadratic", "inverse_quadratic"}


@dataclass(frozen=True, eq=False)
class Symbol:
    """A variable, or with `data` a constant, a set of indices, a partition or a form."""

    name: Text
    vector: bool = True
    data: Any = None


@dataclass(frozen=True)
class Call:
    """A primitive, by name. Arguments that it takes as data are bare symbols or plain numbers."""

    primitive: str
    args: tuple[Any, ...]

    @property
    def vector(self) -> bool:
        operands = (arg.vector for arg in self.args if isinstance(arg, Expression))
        return self.primitive not in TO_NUMBER and any(operands)


# `None` stands for the number 1.
Atom = Symbol | Call | None


@dataclass(frozen=True)
class Expression:
    """`Σ coefficient·atom`. Like terms merge, so signs and factors never pile up."""

    terms: tuple[tuple[Atom, Fraction], ...] = ()

    @property
    def vector(self) -> bool:
        return any(atom is not None and atom.vector for atom, _ in self.terms)

    @property
    def number(self) -> Fraction | None:
        """The value, if it has no symbols."""
        if any(atom is not None for atom, _ in self.terms):
            return None
        return self.terms[0][1] if self.terms else Fraction(0)

    @property
    def atom(self) -> Atom:
        """The atom, if this is one atom and nothing else."""
        return self.terms[0][0] if [share for _, share in self.terms] == [1] else None

    @property
    def negative(self) -> bool:
        """Whether every term has a minus sign."""
        return bool(self.terms) and all(share < 0 for _, share in self.terms)

    def factored(self) -> tuple[Fraction, "Expression"]:
        """The factor that all terms share, and what is left."""
        sizes = {abs(share) for _, share in self.terms}
        common = (sizes.pop() if len(sizes) == 1 else Fraction(1)) * (-1 if self.negative else 1)
        return common, self / common

    def __add__(self, other: Any) -> "Expression":
        merged = dict(self.terms)
        for atom, share in expression(other).terms:
            merged[atom] = merged.get(atom, 0) + share
        return Expression(tuple(term for term in merged.items() if term[1]))

    def __mul__(self, factor: Any) -> "Expression":
        factor = Fraction(factor)
        return Expression(tuple((atom, share * factor) for atom, share in self.terms if factor))

    def __truediv__(self, divisor: Any) -> "Expression":
        return self * (1 / Fraction(divisor))

    def __neg__(self) -> "Expression":
        return self * -1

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
        return Expression(((part, Fraction(1)),))
    return Expression(((None, Fraction(part)),) if part else ())


def call(primitive: str, *args: Any) -> Expression:
    return expression(Call(primitive, args))


def atoms(part: Any) -> Iterator[Atom]:
    """Every symbol and call inside an expression or an atom, at any depth."""
    if isinstance(part, Symbol | Call):
        yield part
    inner = [atom for atom, _ in part.terms] if isinstance(part, Expression) else []
    for each in part.args if isinstance(part, Call) else inner:
        yield from atoms(each)


def varies(part: Any) -> bool:
    return any(isinstance(atom, Symbol) and atom.data is None for atom in atoms(part))


def evaluate(formula: Expression, point: Mapping[Atom, Value]) -> Value:
    """The value in floats of the formula as it is printed, with its variables at `point`."""
    return sum(float(share) * _value(atom, point) for atom, share in formula.terms)


def _value(atom: Atom, point: Mapping[Atom, Value]) -> Value:
    if isinstance(atom, Call):
        return getattr(Floats(), atom.primitive)(*(_argument(arg, point) for arg in atom.args))
    if atom is None:
        return np.float64(1.0)
    return point[atom] if atom.data is None else atom.data.value


def _argument(arg: Any, point: Mapping[Atom, Value]) -> Any:
    if isinstance(arg, Expression):
        return evaluate(arg, point)
    return arg.data if isinstance(arg, Symbol) else arg
