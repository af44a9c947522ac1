"""What a student can be asked of a step, with the cases on which an answer is marked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.structures import Form, Partition
from lassodual.arithmetic.symbolic.expression import (
    Call,
    Expression,
    Point,
    Symbol,
    atoms,
    evaluate,
    expression,
    variables,
)
from lassodual.arithmetic.symbolic.printing import prose, show, write
from lassodual.arithmetic.symbolic.text import Text
from lassodual.verbs.derive.sampling import MARGIN, Search

# A prompt, and a hint.
Words = tuple[Text, Text]
# Hints on an optimum over `{t}`.
RAY = "Move ${t}$ far out along one direction, and compare the slopes of the two terms."
KINK = "Set the gradient in ${t}$ to zero. If it is nowhere zero, the best point is a kink."
PUT_BACK = "Find the best ${t}$, where the gradient is zero or else at a kink, and put it back in."


class Case(NamedTuple):
    """A value for each name in scope, and the right answer there."""

    values: dict[str, Any]
    expected: Any


def _plain(symbol: Symbol, point: Point) -> Any:
    data = symbol.data.data if isinstance(symbol.data, Form) else symbol.data
    if isinstance(data, Partition):
        return data.blocks
    value: Any = point[symbol] if data is None else getattr(data, "value", data)
    value = value.toarray() if hasattr(value, "toarray") else value
    return np.reshape(value, symbol.shape, order="F") if symbol.shape[1:] else value


@dataclass(frozen=True, eq=False)
class Question:
    """`solution` is a value, which follows `left`, or else a list of conditions.

    `role` is "lagrangian", "minimiser", "conjugate", "constraint", "dual" or "way back". The
    answer may use `scope`, and has to be right only where `given` holds. `centre` sets the sizes.
    """

    role: str
    prompt: Text
    hint: Text
    left: Text
    solution: Expression | list[Condition]
    scope: list[Symbol]
    given: list[Condition]
    centre: Point

    @property
    def is_condition(self) -> bool:
        return isinstance(self.solution, list)

    @property
    def answer(self) -> Text:
        return show(self.solution)

    @property
    def symbols(self) -> dict[str, Text]:
        return {
            name.plain: name for name in [*(each.name for each in self._symbols), *self._wholes]
        }

    @cached_property
    def _wholes(self) -> dict[Text, Expression]:
        """The variables that are held as their slices."""
        calls = (a for a in atoms(self.solution) if isinstance(a, Call) and a.primitive == "blocks")
        return {each.args[0].name: expression(each) for each in calls if each.args[0].name}

    @cached_property
    def _symbols(self) -> list[Symbol]:
        used = [atom for atom in atoms(self.solution) if isinstance(atom, Symbol)]
        # A transpose is written, and has no name of its own.
        return [s for s in dict.fromkeys(self.scope + used) if not s.name.plain.endswith("ᵀ")]

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """None at all, if they could not tell a right answer from a wrong one."""
        with np.errstate(all="ignore"):
            found = [Case(self._values(point), expected) for point, expected in self._points()]
        telling = not self.is_condition or not all(case.expected for case in found)
        return tuple(found) if telling else ()

    def _values(self, point: Point) -> dict[str, Any]:
        wholes = {name.plain: evaluate(whole, point) for name, whole in self._wholes.items()}
        return {each.name.plain: _plain(each, point) for each in self._symbols} | wholes

    def _points(self) -> Iterator[tuple[Point, Any]]:
        asked = self.solution if isinstance(self.solution, list) else []
        search = Search(asked + self.given, variables(self._symbols), self.centre)
        if isinstance(self.solution, Expression):
            values = (
                (point, evaluate(self.solution, point))
                for point in list(search.points()) or [self.centre]
            )

            yield from ((point, value) for point, value in values if np.isfinite(value).all())
            return
        yield from ((point, True) for point in list(search.points()) or [self.centre])
        for k, condition in enumerate(asked):
            if condition.relation == "==":
                sides = [(MARGIN, False), (-MARGIN, False)]
            else:
                sides = [(MARGIN, False), (-MARGIN, True)]
            for excess, holds in sides:
                yield from ((point, holds) for point in search.points(k, excess))


@dataclass(frozen=True)
class Asker:
    """Makes the questions of one derivation, in all of which the `data` are in scope."""

    data: list[Symbol]
    centre: Point

    def value(
        self, role: str, words: Words, left: Any, value: Expression, scope: Any, given: Any = ()
    ) -> Question:
        symbols, start = variables(scope) + self.data, write("{a} =", a=left)
        return Question(role, *words, start, value, symbols, list(given), self.centre)

    def conditions(
        self, role: str, words: Words, conditions: list[Condition], scope: Any, given: Any = ()
    ) -> Question:
        symbols = variables(scope) + self.data
        return Question(role, *words, Text("", ""), conditions, symbols, list(given), self.centre)

    def way_back(
        self, words: Words, condition: Condition, own: Any, dual: Any, given: Any
    ) -> Question:
        """For a value, where the condition gives one side's variables from the other's."""
        left, right = set(variables(condition.left)), set(variables(condition.right))
        for known, side in ((dual, "dual"), (own, "primal")):
            symbols = set(variables(known))
            if right and right <= symbols and left and left.isdisjoint(symbols):
                prompt = prose(f"Given the {side} solution, what is ${{a}}$?", a=condition.left)
                sides = condition.left, condition.right
                own_side = [c for c in given if symbols.issuperset(variables(c))]
                return self.value("way back", (prompt, words[1]), *sides, known, own_side)
        return self.conditions("way back", words, [condition], own + dual, given)
