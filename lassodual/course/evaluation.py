"""The value of what a student typed, on given numbers."""

import inspect
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lassodual.course import operations
from lassodual.course.grammar import meanings, parse
from lassodual.course.operations import FUNCTIONS, Quantity, entrywise
from lassodual.errors import InputError

# A condition may miss by this share of its sides, or of 1, as the cases of a derivation allow.
SLACK = 1e-6
DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
GROUP_INDICES = "kgₖ"


class _Evaluation:
    """A method for each rule of the grammar. A condition gives a `bool`, the rest a `Quantity`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values, self.names = values, meanings(frozenset(values))
        self.groups = next((v for v in values.values() if isinstance(v, list)), None)

    def __call__(self, tree: Any) -> Any:
        return getattr(self, tree.data)(*tree.children)

    def number(self, token: str) -> Quantity:
        single = len(token) == 1
        return Quantity(np.float64(unicodedata.numeric(token) if single else _ascii(token)))

    subscript = superscript = number

    def infinity(self) -> Quantity:
        return Quantity(np.float64(np.inf))

    def euler(self, token: str) -> Quantity:
        return Quantity(np.float64(np.e))

    def name(self, token: str) -> Quantity:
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
        total, operator = self(first), ""
        for part in rest:
            if isinstance(part, str):
                operator = part
                continue
            value = self(part)
            if part.data == "number" and not operator:
                if not total.row:
                    raise InputError(f"Put an operator, such as * or ^, before {part.children[0]}.")
                # vᵀ1
                value = Quantity(np.full(np.shape(total.data), value.data))
            total, operator = operations.times(total, value, operator), ""
        return total

    def fraction(self, top: Any, bottom: Any) -> Quantity:
        return entrywise(np.divide, self(top), self(bottom))

    def over(self, token: str, term: Any) -> Quantity:
        return FUNCTIONS[token[:3] if token[0] == "m" else "sum"](self(term))

    def power(self, base: Any, exponent: Any) -> Quantity:
        return operations.raised(self(base), self(exponent))

    def transpose(self, part: Any) -> Quantity:
        return operations.transposed(self(part))

    def positive(self, part: Any) -> Quantity:
        return FUNCTIONS["pos"](self(part))

    def indexed(self, part: Any, token: str) -> Quantity:
        return replace(self(part), index=token.rstrip("]}")[-1])

    def inner(self, a: Any, b: Any) -> Quantity:
        return operations.inner(self(a), self(b))

    def absolute(self, part: Any, order: Any = None) -> Quantity:
        return FUNCTIONS["abs"](self(part)) if order is None else self.norm(part, order)

    def norm(self, part: Any, order: Any = None) -> Quantity:
        return self._apply("norm", self(part), *([] if order is None else [self(order)]))

    def call(self, function: Any, *arguments: Any) -> Quantity:
        return self._apply(function.children[0], *map(self, arguments))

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
        return all([_holds(left, comparison.data, right) for left, comparison, right in pairs])  # noqa: C419 (each is checked for its sizes)

    def both(self, first: Any, second: Any) -> bool:
        return bool(self(first) & self(second))

    def cases(self, value: Any, condition: Any, otherwise: Any) -> Quantity:
        chosen: Quantity = self(value if self(condition) else otherwise)
        return chosen

    def indicator(self, condition: Any) -> Quantity:
        return Quantity(np.float64(0 if self(condition) else np.inf))


def _ascii(digits: str) -> str:
    return unicodedata.normalize("NFKC", digits).replace("−", "-")


def _holds(left: Quantity, comparison: str, right: Quantity) -> bool:
    excess = entrywise(lambda a, b: np.where(a == b, 0.0, a - b), left, right).data
    sizes = np.abs(np.r_[np.ravel(left.data), np.ravel(right.data), 1.0])
    slack = SLACK * sizes[np.isfinite(sizes)].max()
    return bool(
        {
            "equal": np.abs(excess) <= slack,
            "at_most": excess <= slack,
            "at_least": excess >= -slack,
            "less": excess < -slack,
            "more": excess > slack,
        }[comparison].all()
    )


def evaluate(tree: Any, values: Mapping[str, Any]) -> Quantity | bool:
    """`values` has a number or an array for each name, or a list of index arrays for groups."""
    with np.errstate(all="ignore"):
        found: Quantity | bool = _Evaluation(values)(tree)
    return found


def read_number(text: str) -> float:
    """`4.5`, `4,5`, `9/2` and `sqrt(81)/2` are the same number."""
    found = evaluate(parse(DECIMAL_COMMA.sub(".", text)), {})
    if isinstance(found, bool) or found.ndim or np.isnan(found.data):
        raise InputError(f"“{text}” is not a number.")
    return float(found.data)
