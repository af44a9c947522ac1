"""Shorten the dual: remove the multipliers that only take up slack, or that the rest determine."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lassodual.arithmetic.floats import violation
from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.adjoints import gather, is_linear
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Expression,
    Symbol,
    at_most,
    atoms,
    call,
    evaluate,
    expression,
    uniform,
    variables,
)
from lassodual.arithmetic.symbolic.restyling import by_unit
from lassodual.verbs.derive.problem.lagrangian import Price, rewritten

SLACK = "A multiplier that appears in one condition alone only takes up its slack."
DETERMINED = "An equation that gives one multiplier in terms of the rest lets us substitute it."
SMALLEST = "A multiplier that only costs, and has one lower bound, is best at that bound."
REDUNDANT = "A constraint that repeats a function's domain needs no multiplier."
NORMS = ("norm", "abs", "axis_norms", "spectral_norm")


class Removal(NamedTuple):
    """`multiplier` takes `value`. The condition that gave it away makes way for those `left`."""

    multiplier: Symbol
    value: Expression
    why: str
    left: list[Condition]


def _is_idle(condition: Condition) -> bool:
    """Whether it holds whatever the multipliers are, and no parameter could change that."""
    if not condition.left.terms and condition.right.factored()[1].call(*NORMS):
        return condition.relation == "<=" and not condition.right.negative
    if any(isinstance(atom, Symbol) for atom in atoms(condition)):
        return False
    left, right = (evaluate(side, {}) for side in (condition.left, condition.right))
    return not violation(Condition(left, condition.relation, right))


def _entrywise(condition: Condition) -> list[Condition]:
    """A condition on unit vectors and vectors of ones is better read as conditions on numbers."""
    excess = condition.left - condition.right
    units, others = by_unit(excess)
    if condition.relation == "abs<=" or not excess.shape or (common := uniform(others)) is None:
        return [condition]
    sizes = [common + units[unit] for unit in sorted(units, key=lambda unit: unit.args[1])]
    sizes += [common] * (len(units) < math.prod(excess.shape))
    return [Condition(size, condition.relation, m.ZERO) for size in sizes]


def _distinct(conditions: list[Condition]) -> list[Condition]:
    found: dict[object, Condition] = {}
    for each in conditions:
        key = each if each.relation == "abs<=" else (each.relation, each.left - each.right)
        found.setdefault(key, each)
    return [each for each in found.values() if not _is_idle(each)]


def _bounded(condition: Condition) -> tuple[Symbol, Expression] | None:
    """`λ` and `N`, if the condition is `N ≤ λ` for a norm `N`."""
    (share, bound), size = condition.right.factored(), condition.left
    if condition.relation == "abs<=":
        size = call("abs", -size if size.negative else size)
    plain = isinstance(bound.atom, Symbol) and share > 0 and bound.atom not in atoms(size)
    if (
        plain
        and condition.relation != "=="
        and size.factored()[1].call(*NORMS)
        and not size.negative
    ):
        return bound.atom, size / share
    return None


@dataclass
class Program:
    """Maximise `objective` subject to `conditions`, and to the `signs` of the multipliers."""

    objective: Expression
    conditions: list[Condition]
    signs: dict[Symbol, Condition]
    removals: list[Removal] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.conditions = _distinct(self.conditions)

    @property
    def feasible(self) -> list[Condition]:
        """All the constraints, but for the signs that a norm implies."""
        implied = {found[0] for found in map(_bounded, self.conditions) if found}
        signs = [sign for symbol, sign in self.signs.items() if symbol not in implied]
        return _distinct([part for each in self.conditions for part in _entrywise(each)] + signs)

    @property
    def solved(self) -> dict[Atom, Expression]:
        return {each.multiplier: each.value for each in self.removals}

    def without(self, removals: dict[Condition, Removal]) -> "Program":
        """No removal's value may hold another's multiplier."""
        values: dict[Atom, Expression] = {new.multiplier: new.value for new in removals.values()}
        conditions = [
            rewritten(kept, values)
            for each in self.conditions
            for kept in (removals[each].left if each in removals else [each])
        ]
        signs = {symbol: sign for symbol, sign in self.signs.items() if symbol not in values}
        done = [
            each._replace(
                value=m.substitute(each.value, values),
                left=_distinct([rewritten(condition, values) for condition in each.left]),
            )
            for each in (*self.removals, *removals.values())
        ]
        return Program(m.substitute(self.objective, values), conditions, signs, done)


class _Round:
    """Finds removals that do not depend on each other."""

    def __init__(self, program: Program, prices: list[Price]) -> None:
        self.program, self.costs = program, set(variables(program.objective))
        self.uses = defaultdict(list)
        for each in program.conditions:
            for symbol in variables(each):
                self.uses[symbol].append(each)
        # A cone ties its multipliers together, so they stay.
        self.prices = {each.multipliers[0]: each for each in prices if each.kind != "cone"}

    def _bare(self, v: Expression) -> list[Symbol]:
        """The multipliers that are a term of `v`, and are inside none."""
        inside = atoms([atom for atom, _ in v.terms if not isinstance(atom, Symbol)])
        return [atom for atom, _ in v.terms if atom in self.prices and atom not in inside]

    def _is_slack(self, symbol: Symbol) -> bool:
        alone = len(self.uses[symbol]) == 1 and symbol not in self.costs
        return alone and symbol in self.program.signs

    def _solved(self, equation: Expression, symbol: Symbol, why: str) -> Removal | None:
        value = expression(symbol) - equation / dict(equation.terms)[symbol]
        fits = not symbol.symmetric or not value.terms or m.is_symmetric(value)
        return Removal(symbol, value, why, self.prices[symbol].sign) if fits else None

    def from_equation(self, condition: Condition) -> Removal | None:
        equation = condition.left - condition.right
        bare = self._bare(equation)
        if slack := [*filter(self._is_slack, bare)]:
            return self._solved(equation, slack[-1], SLACK)
        # The user's multipliers are kept where they can be, and so is a sum of many alike.
        ours = [each for each in bare if self.prices[each].split]
        if len(variables(equation)) == 1 and bare:
            return self._solved(equation, bare[0], DETERMINED)
        if len(ours) == 1 or (ours and len(equation.terms) == 2):
            return self._solved(equation, ours[-1], DETERMINED)
        return None

    def from_band(self, condition: Condition) -> Removal | None:
        """Some `μ ≥ 0` has `|v + μ| ≤ r` exactly when `v ≤ r`, as long as `r ≥ 0`."""
        inside, radius = condition.left, condition.right
        if (largest := inside.call("norm")) and largest.args[1] == math.inf:
            inside, radius = largest.args[0], m.scale(radius, m.ones(largest.args[0].shape))
        elif condition.relation != "abs<=":
            return None
        for symbol in filter(self._is_slack, self._bare(inside)):
            if self.prices[symbol].kind == "<=" and not variables(radius) and not symbol.symmetric:
                share = dict(inside.terms)[symbol]
                v = inside / share - expression(symbol)
                if np.all(evaluate(radius, {}) >= 0):
                    return Removal(
                        symbol, call("pos", -v), SLACK, [at_most(v * abs(share), radius)]
                    )
        return None

    def from_bound(self, condition: Condition) -> Removal | None:
        if not (found := _bounded(condition)) or found[0] not in self.prices:
            return None
        symbol, size = found
        caps = (each for each in self.uses[symbol] if each not in (condition, at_most(0, symbol)))
        if any(
            each.relation != "<=" or each.left.atom is not symbol or variables(each.right)
            for each in caps
        ):
            return None
        fits = self.prices[symbol].kind == "<=" and size.shape == symbol.shape
        return Removal(symbol, size, SMALLEST, []) if fits and self._only_costs(symbol) else None

    def _only_costs(self, symbol: Symbol) -> bool:
        """Whether it enters the objective by a constant coefficient with no positive entry."""
        terms = Expression(tuple(t for t in self.program.objective.terms if symbol in atoms(t[0])))
        if variables(terms) not in ([], [symbol]) or not is_linear(terms):
            return False
        return bool(np.all(evaluate(gather([(m.ONE, terms)])[symbol], {}) <= 0))

    def removals(self) -> dict[Condition, Removal]:
        found: dict[Condition, Removal] = {}
        gone: set[Symbol] = set()
        needed: set[Symbol] = set()
        for each in self.program.conditions:
            if each.relation == "==":
                new = self.from_equation(each)
            else:
                new = self.from_bound(each) or self.from_band(each)
            if new and new.multiplier not in needed and gone.isdisjoint(variables(each)):
                found[each] = new
                gone.add(new.multiplier)
                needed.update(variables(new.value))
        return found


def shortened(program: Program, prices: list[Price], domains: list[Condition]) -> Program:
    """`domains` are the conditions that the inner minima keep to anyway."""
    repeated = [each for each in prices if each.sign and each.condition in domains]
    program = program.without(
        {each.condition: Removal(each.multipliers[0], m.ZERO, REDUNDANT, []) for each in repeated}
    )
    while removals := _Round(program, prices).removals():
        program = program.without(removals)
    return program
