"""The constants and parameters of a problem as symbols, and what the legend says of each."""

from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import Expression, Shape, Symbol, call, expression
from lassodual.arithmetic.symbolic.legend import describe, size
from lassodual.arithmetic.symbolic.printing import write
from lassodual.arithmetic.symbolic.templates import WHOLE, Key
from lassodual.arithmetic.symbolic.text import LARGEST_DENOMINATOR, Text, fill
from lassodual.data.inputs import Constant
from lassodual.errors import InputError
from lassodual.verbs.derive.problem.naming import Member, Names, given_name, written

# An unnamed number with more digits than this gets a letter.
SHORT = 4
# Up to this many entries, a sparse matrix is held dense.
DENSE = 10**6


def squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def _floats(value: Any, shape: Shape) -> Any:
    if np.iscomplexobj(value):
        raise InputError("The problem has complex data. Only a real problem has a dual here.")
    if sp.issparse(value) and len(squeezed(shape)) == 2 and np.prod(shape) > DENSE:
        return sp.csr_array(value, dtype=float)
    dense = value.toarray() if sp.issparse(value) else value
    return np.asarray(dense, dtype=float).reshape(squeezed(shape))


def _short(value: float) -> Fraction | None:
    if float(digits := f"{value:.{SHORT}g}") == value:
        return Fraction(digits)
    near = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return near if float(near) == value and abs(near.numerator) <= LARGEST_DENOMINATOR else None


def fingerprint(value: Any) -> object:
    if sp.issparse(value):
        return value.shape, *(part.tobytes() for part in (*value.tocoo().coords, value.data))
    return np.shape(value), (np.asarray(value) + 0.0).tobytes()


class Data:
    """A parameter that has no value gets a random one, for the checks alone."""

    def __init__(self, names: Names, seed: int) -> None:
        self.names, self.rng, self.positive = names, np.random.default_rng(seed), seed % 2 == 0
        self.legend: dict[Symbol, Text] = {}
        self.values: dict[int, Any] = {}
        self.drawn: list[Symbol] = []
        self._known: dict[object, Expression] = {}
        self.unit_letter = names.letter("e")

    def _symbol(self, name: Text, value: Any, brief: bool = False) -> Symbol:
        if not np.isfinite(value.data if sp.issparse(value) else value).all():
            raise InputError(f"The data must be finite, but {name.plain} holds NaN or infinity.")
        symbol = Symbol(name, np.shape(value), Constant(value), m.symmetric_values(value))
        self.legend[symbol] = size(symbol, symbol.shape) if brief else describe(symbol)
        return symbol

    def _draw(self, parameter: cp.Parameter) -> Any:
        kinds, shape = parameter.attributes, parameter.shape
        positive = self.positive or parameter.is_nonneg() or parameter.is_nonpos()
        value = self.rng.uniform(0.5, 1.5, shape) if positive else self.rng.normal(size=shape)
        if kinds["PSD"] or kinds["NSD"]:
            value = value @ value.T + np.eye(len(value))
        return parameter.project(-value if kinds["NSD"] or parameter.is_nonpos() else value)

    def parameter(self, node: cp.Parameter, role: str) -> Expression:
        if node.id not in self._known:
            given, unset = given_name(node), node.value is None
            self.values[node.id] = self._draw(node) if unset else node.value
            value = _floats(self.values[node.id], node.shape)
            name = self.names.own(written(given)) if given else self.names.fresh(role, value.shape)
            symbol = self._symbol(name, value, brief=unset)
            self.drawn += [symbol] * unset
            self._known[node.id] = expression(symbol)
        return self._known[node.id]

    def named(self, node: cp.Constant, given: str) -> Expression:
        value = _floats(node.value, node.shape)
        if (key := (given, fingerprint(value))) not in self._known:
            self._known[key] = expression(self._symbol(self.names.own(written(given)), value))
        return self._known[key]

    def unnamed(self, node: Any, role: str, member: Member | None) -> Expression:
        """With a `member`, it differs from one part of a loop to the next."""
        value = _floats(node.value, node.shape)
        if member is not None and not value.shape:
            return expression(self._symbol(self.names.fresh(role, (), member), value))
        if (key := (member, fingerprint(value))) not in self._known:
            if member is None:
                found = self._plain(value, role)
            else:
                name = self.names.fresh(role, value.shape, member)
                found = expression(self._symbol(name, value, brief=True))
            self._known[key] = found
            if value.shape:
                self._known.setdefault((member, fingerprint(-value)), -found)
            if value.ndim == 2:
                self._known.setdefault((member, fingerprint(value.T)), m.transpose(found))
        return self._known[key]

    def _plain(self, value: Any, role: str) -> Expression:
        if not sp.issparse(value):
            first = value.flat[0]
            if value.shape and (value == first).all():
                return m.scale(self.unnamed(cp.Constant(first), role, None), m.ones(value.shape))
            if m.symmetric_values(value) and (value == first * np.eye(len(value))).all():
                return m.scale(self.unnamed(cp.Constant(first), role, None), m.identity(len(value)))
            if (
                not value.shape
                and np.isfinite(first)
                and (short := _short(float(first))) is not None
            ):
                return expression(short)
        return expression(self._symbol(self.names.fresh(role, value.shape), value))

    def _made(self, key: object, role: str, matrix: Any, meaning: str, **parts: Any) -> Expression:
        if key not in self._known:
            symbol = self._symbol(
                self.names.fresh(role, matrix.shape), _floats(matrix, matrix.shape)
            )
            self.legend[symbol] = write(meaning, M=symbol, **parts)
            self._known[key] = expression(symbol)
        return self._known[key]

    def differences(self, length: int) -> Expression:
        matrix = sp.eye_array(length - 1, length, k=1) - sp.eye_array(length - 1, length)
        meaning = '{M}" takes the differences of "{n}" entries"'
        return self._made(("D", length), "differences", matrix, meaning, n=expression(length))

    def selector(self, axis: Any, length: int) -> Expression:
        """What picks a position or a slice from a vector."""
        if isinstance(axis, int):
            return call("unit", length, axis, self.unit_letter, shape=(length,))
        if axis == WHOLE:
            return m.identity(length)
        matrix, part = sp.eye_array(length, format="csr")[slice(*axis)], Key((axis,)).of(fill("v"))
        return self._made(
            ("S", axis, length), "selection", matrix, '{M}v = {a}" for any "v', a=part
        )
