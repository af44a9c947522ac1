"""The value of what a student typed, on given numbers."""

import inspect
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special

from lassodual.course import operations
from lassodual.course.grammar import meanings, parse
from lassodual.course.indices import indexed_parts, letter, plain, series, span, taken
from lassodual.course.operations import FUNCTIONS, Quantity, entrywise
from lassodual.errors import InputError

# A condition may miss by this share of its sides, or of 1, as the cases of a derivation allow.
SLACK = 1e-6
DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
GROUP_INDICES = "kg"


class _Evaluation:
    """A method for each rule of the grammar. A condition gives a `bool`, the rest a `Quantity`.

    `I` and `e₀` have `size` entries a side.
    """

    def __init__(self, values: Mapping[str, Any], size: int) -> None:
        self.values, self.names, self.size = values, meanings(frozenset(values)), size
        self.series = {stem: ks for stem, ks in series(values).items() if stem not in values}
        self.bound: dict[str, int] = {}
        self.groups = next((v for v in values.values() if isinstance(v, list)), None)

    def __call__(self, tree: Any) -> Any:
        return getattr(self, tree.data)(*tree.children)

    def number(self, token: str) -> Quantity:
        single = len(token) == 1
        return Quantity(np.float64(unicodedata.numeric(token) if single else plain(token)))

    subscript = superscript = number

    def infinity(self) -> Quantity:
        return Quantity(np.float64(np.inf))

    def euler(self, token: str) -> Quantity:
        return Quantity(np.float64(np.e))

    def identity(self, token: str) -> Quantity:
        return Quantity(np.eye(self.size))

    def name(self, token: str) -> Quantity:
        if self.names[token] not in self.values:
            raise InputError(f"{token} needs a number, or the index of a sum.")
        if isinstance(value := self.values[self.names[token]], list):
            raise InputError(
                f"{token} holds the groups. Write v_g for the entries of v in a group."
            )
        return Quantity(np.array(value, dtype=float))

    def sum(self, first: Any, *rest: Any) -> Quantity:
        total: Quantity = self(first)
        for sign, term in zip(rest[::2], rest[1::2], strict=True):
            total = entrywise(np.add, total, self.signed(sign, term))
        return total

    def signed(self, sign: str, term: Any) -> Quantity:
        value = self(term)
        return value if sign == "+" else replace(value, data=-value.data)

    def product(self, first: Any, *rest: Any) -> Quantity:
        total, previous, operator = self(first), first, ""
        for part in rest:
            if isinstance(part, str):
                operator = part
                continue
            value = self(part)
            if _is_one(part) and total.ndim == 2 and operator != "/":
                # A·1
                value = Quantity(np.ones(total.data.shape[1]))
            elif _is_one(previous) and value.row and value.ndim and not total.ndim:
                # 1vᵀ
                value = Quantity(value.data[None])
            elif part.data == "number" and not operator:
                if not total.row:
                    raise InputError(f"Put an operator, such as * or ^, before {part.children[0]}.")
                # vᵀ1
                value = Quantity(np.full(np.shape(total.data), value.data))
            total, previous, operator = operations.times(total, value, operator), part, ""
        return total

    def fraction(self, top: Any, bottom: Any) -> Quantity:
        return entrywise(np.divide, self(top), self(bottom))

    def _for_each(self, token: str, part: Any) -> list[Any] | None:
        """`part` for each number of the numbered names in it. A vector needs no such loop."""
        stems = map(self._stem, indexed_parts(part))
        numbers = next((self.series[stem] for stem in stems if stem), None)
        if numbers is None:
            return None
        if self.bound:
            raise InputError("Sums over numbered names cannot be nested.")
        found, ends = [], span(token)
        for number in numbers:
            self.bound = {letter(token): number}
            found += [self(part)] * (ends is None or number in ends)
        self.bound = {}
        return found

    def _stem(self, part: Any) -> str:
        """The stem of numbered names, if `part` is one."""
        stem = self.names[part.children[0]] if part.data == "name" else ""
        return stem if stem in self.series else ""

    def over(self, token: str, term: Any) -> Quantity:
        name = token[:3] if token[0] == "m" else "sum"
        if parts := self._for_each(token, term):
            pairwise = {"sum": np.add, "max": np.maximum, "min": np.minimum}[name]
            return reduce(partial(entrywise, pairwise), parts)
        if (each := self(term)).ndim == 2 and name == "sum":
            if each.index in ("i", "j"):
                return Quantity(each.data.sum(axis=0))
            if each.index == "ij" and letter(token) == "j":
                return Quantity(each.data.sum(axis=1), index="i")
        return FUNCTIONS[name](each)

    def power(self, base: Any, exponent: Any) -> Quantity:
        return operations.raised(self(base), self(exponent))

    def transpose(self, part: Any) -> Quantity:
        if part.data == "number" and part.children[0] == "11":
            # 11ᵀ
            return Quantity(np.ones((1, 1)))
        return operations.transposed(self(part))

    def positive(self, part: Any) -> Quantity:
        return FUNCTIONS["pos"](self(part))

    def indexed(self, part: Any, token: str) -> Quantity:
        if (index := letter(token)) not in self.bound:
            return replace(self(part), index=index)
        if name := self.series.get(self._stem(part), {}).get(self.bound[index]):
            return self.name(name)
        # Beside the numbered names, a vector's entries are counted as they are.
        first = min(min(numbers) for numbers in self.series.values())
        return taken(self(part), str(self.bound[index] - first), {})

    def entry(self, part: Any, number: Any) -> Quantity:
        whole = self.identity("I") if part.data == "euler" else self(part)
        return self.sliced(whole, plain(number.children[0]))

    def sliced(self, part: Any, token: str) -> Quantity:
        return taken(part if isinstance(part, Quantity) else self(part), token, self.bound)

    def pseudoinverse(self, part: Any) -> Quantity:
        return FUNCTIONS["pinv"](self(part))

    def inner(self, a: Any, b: Any) -> Quantity:
        return operations.inner(self(a), self(b))

    def absolute(self, part: Any, order: Any = None) -> Quantity:
        return FUNCTIONS["abs"](self(part)) if order is None else self.norm(part, order)

    def norm(self, part: Any, order: Any = None) -> Quantity:
        if order is not None and order.data == "matrix_norm":
            kind = order.children[0].strip("_{}").replace("*", "nuc")
            return FUNCTIONS[f"norm_{kind}"](self(part))
        return self._apply("norm", self(part), *([] if order is None else [self(order)]))

    def call(self, function: Any, *arguments: Any) -> Quantity:
        return self._apply(function.children[0], *map(self, arguments))

    def huber(self, delta: Any, argument: Any) -> Quantity:
        return entrywise(special.huber, self(delta), self(argument))

    def composed(self, outer: Any, inner: Any, argument: Any) -> Quantity:
        return self._apply(outer.children[0], self.call(inner, argument))

    def _apply(self, name: str, first: Quantity, *rest: Quantity) -> Quantity:
        function = FUNCTIONS[name]
        try:
            inspect.signature(function).bind(first, *rest)
        except TypeError:
            raise InputError(f"{name} does not take {1 + len(rest)} arguments.") from None
        if not (name.startswith("norm") and first.index and first.ndim):
            return function(first, *rest)
        # The norm of v_g is that of each group, and the norm of v_i that of each entry or row.
        parts = list(first.data)
        if self.groups and first.index in GROUP_INDICES:
            if np.size(first.data) != sum(map(len, self.groups)):
                raise InputError(f"The groups do not divide {first}.")
            parts = [np.ravel(first.data, order="F")[group] for group in self.groups]
        norms = [function(Quantity(part), *rest).data for part in parts]
        return Quantity(np.array(norms), index=first.index)

    def relation(self, first: Any, *rest: Any) -> bool:
        sides = [self(side) for side in (first, *rest[1::2])]
        pairs = zip(sides, rest[::2], sides[1:], strict=False)
        return min(_holds(left, comparison.data, right) for left, comparison, right in pairs)

    def each(self, relation: Any, token: str = "") -> bool:
        return all(self._for_each(token, relation) or [self(relation)])

    def both(self, first: Any, second: Any) -> bool:
        return bool(self(first) & self(second))

    def cases(self, value: Any, condition: Any, otherwise: Any) -> Quantity:
        chosen: Quantity = self(value if self(condition) else otherwise)
        return chosen

    def indicator(self, condition: Any) -> Quantity:
        return Quantity(np.float64(0 if self(condition) else np.inf))


def _is_one(part: Any) -> bool:
    return bool(part.data == "number" and part.children[0] == "1")


def _holds(left: Quantity, comparison: str, right: Quantity) -> bool:
    excess = entrywise(lambda a, b: np.where(a == b, 0.0, a - b), left, right).data
    sizes = np.abs(np.r_[np.ravel(left.data), np.ravel(right.data), 1.0])
    slack = SLACK * sizes[np.isfinite(sizes)].max()
    if comparison in ("above", "below"):
        least = FUNCTIONS["λmin"](Quantity(excess if comparison == "above" else -excess))
        return bool(least.data >= -slack)
    return bool(
        {
            "equal": np.abs(excess) <= slack,
            "at_most": excess <= slack,
            "at_least": excess >= -slack,
            "less": excess < -slack,
            "more": excess > slack,
        }[comparison].all()
    )


def evaluate(tree: Any, values: Mapping[str, Any], shape: tuple[int, ...] = ()) -> Quantity | bool:
    """`values` has a number or an array for each name, or a list of index arrays for groups.

    `I` and `e₀` take the first size that fits, from the expected `shape` and the values' shapes.
    """
    shapes = [shape, *(np.shape(v) for v in values.values() if not isinstance(v, list)), (1,)]
    errors = []
    for size in dict.fromkeys(side for each in shapes for side in each):
        try:
            with np.errstate(all="ignore"):
                found: Quantity | bool = _Evaluation(values, size)(tree)
        except InputError as error:
            errors.append(error)
        else:
            return found
    raise errors[0]


def read_number(text: str) -> float:
    """`4.5`, `4,5`, `9/2` and `sqrt(81)/2` are the same number."""
    found = evaluate(parse(DECIMAL_COMMA.sub(".", text)), {})
    if isinstance(found, bool) or found.ndim or np.isnan(found.data):
        raise InputError(f"“{text}” is not a number.")
    return float(found.data)
