"""A CVXPY problem in symbols. Each atom that is not affine is held as a symbol of its own."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.promote import Promote
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.atoms.atom import Atom as CvxpyAtom
from cvxpy.atoms.quad_form import QuadForm
from cvxpy.constraints import Equality, Inequality

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Expression,
    Symbol,
    call,
    expression,
    varies,
)
from lassodual.arithmetic.symbolic.templates import Key, Layout
from lassodual.arithmetic.symbolic.text import fill
from lassodual.verbs.derive.problem.affine import affine, key_of, spread
from lassodual.verbs.derive.problem.atoms import rule_for
from lassodual.verbs.derive.problem.data import Data, fingerprint, squeezed
from lassodual.verbs.derive.problem.naming import Member, Names, given_name, members, written
from lassodual.verbs.derive.problem.operations import Operations
from lassodual.verbs.derive.problem.rewriting import Rewritten
from lassodual.verbs.derive.problem.rule import Rule


@dataclass(eq=False)
class Term:
    """`holder` stands for the rule's atom at `args`, and `sign` times that is convex."""

    holder: Symbol
    rule: Rule
    args: list[Expression]
    sign: int
    member: Member | None


@dataclass(eq=False)
class Requirement:
    """`parts[0] ≤ parts[1]` for the kind "<=", and likewise "=="; else the parts lie in a cone."""

    kind: str
    parts: list[Expression]
    node: Any
    member: Member | None


def _is_plain_data(node: Any) -> bool:
    """Whether it is constant, with no name in it that would be lost by computing it."""
    if isinstance(node, cp.Constant):
        return not given_name(node)
    return bool(node.args) and all(map(_is_plain_data, node.args))


def _unnamed(node: Any) -> Iterator[Any]:
    """The constants that become one symbol or number each."""
    if _is_plain_data(node) and not isinstance(node, NegExpression | Promote | cp.broadcast_to):
        yield node
    else:
        for arg in node.args:
            yield from _unnamed(arg)


def _pieces(roots: list[Any]) -> dict[int, dict[Key, Any]]:
    """The slices of the variables that are better seen as several, any two of them disjoint.

    Such a variable is never used whole, or else each slice of it is in a function of its own.
    """
    slices: dict[Any, dict[Key, Any]] = defaultdict(dict)
    whole, curved, seen = set(), set(), set()
    waiting = [(None, root) for root in reversed(roots)]
    while waiting:
        parent, node = waiting.pop()
        if (key := key_of(node)) and isinstance(variable := node.args[0], cp.Variable):
            slices[variable].setdefault(key, node)
            if isinstance(parent, CvxpyAtom) and not parent.is_atom_affine():
                curved.add((variable.id, key))
        elif isinstance(node, cp.Variable):
            whole.add(node.id)
        elif id(node) not in seen:
            seen.add(id(node))
            waiting += [(node, arg) for arg in reversed(node.args)]
    found = {}
    for variable, keys in slices.items():
        count = np.zeros(squeezed(variable.shape))
        for key in keys:
            count[key.index] += 1
        apart = count.min() == 1 and all((variable.id, key) in curved for key in keys)
        several = variable.size > 1 and count.max() == 1 and not variable.is_symmetric()
        if several and (apart or variable.id not in whole):
            found[variable.id] = keys
    return found


class Reading:
    """`variables` gives the CVXPY expression for each symbol that the problem minimises over."""

    def __init__(self, problem: cp.Problem, seed: int = 0) -> None:
        self.problem = source = Rewritten(problem)
        roots = [source.objective, *source.constraints]
        self.names = Names(roots)
        self._letters = {each.id: self._letter(each) for each in source.variables}
        self.data, self.operations = Data(self.names, seed), Operations(self.names)
        self.variables: dict[Symbol, Any] = {}
        self.terms: list[Term] = []
        self.term_at: dict[int, Term] = {}
        self._pieces, self._role = _pieces(roots), "cost"
        self._member: Member | None = None
        self._changing: set[int] = set()
        self._known: dict[object, Any] = {}
        self._read: dict[int, tuple[Any, Expression]] = {}

        self.objective = self.read(source.objective)
        self._role = "data"
        places = self.alike(source.constraints)
        self.requirements = [*map(self._requirement, source.constraints, places)]

    def _letter(self, variable: cp.Variable) -> Any:
        given = given_name(variable)
        if given:
            return self.names.own(written(given))
        return self.names.fresh("variable", squeezed(variable.shape))

    def alike(self, nodes: list[Any]) -> list[Member | None]:
        """Finds the loops among the nodes, and notes which data change along each."""
        places, groups = members(nodes), defaultdict(list)
        for node, place in zip(nodes, places, strict=True):
            if place is not None:
                groups[place.group].append([*_unnamed(node)])
        for group in groups.values():
            for slot in zip(*group, strict=False):
                if len({fingerprint(each.value) for each in slot}) > 1:
                    self._changing.update(map(id, slot))
        return places

    @contextmanager
    def within(self, member: Member | None) -> Iterator[None]:
        outer, self._member = self._member, self._member or member
        yield
        self._member = outer

    def _requirement(self, node: Any, member: Member | None) -> Requirement:
        with self.within(member):
            if isinstance(node, Inequality | Equality):
                sides = [spread(self, side, node.shape) for side in node.args]
                return Requirement(
                    "==" if isinstance(node, Equality) else "<=", sides, node, member
                )
            kind = "psd" if isinstance(node, cp.PSD) else "cone"
            return Requirement(kind, [*map(self.read, node.args)], node, member)

    def read(self, node: Any, role: str | None = None) -> Expression:
        """`role` chooses the letters for unnamed data."""
        if id(node) not in self._read:
            self._read[id(node)] = node, self._new(node, role)
        return self._read[id(node)][1]

    def _new(self, node: Any, role: str | None) -> Expression:
        if isinstance(node, cp.Variable) and (pieces := self._pieces.get(node.id)):
            layout = Layout(squeezed(node.shape), tuple(pieces), (), self._letters[node.id])
            return call("blocks", layout, *map(self.read, pieces.values()), shape=layout.shape)
        if isinstance(node, cp.Variable):
            return self._variable(node, node, None)
        if (key := key_of(node)) and getattr(node.args[0], "id", None) in self._pieces:
            return self._variable(node, node.args[0], key)
        if isinstance(node, cp.Parameter):
            return self.data.parameter(node, role or "data")
        if isinstance(node, cp.Constant) and (given := given_name(node)):
            return self.data.named(node, given)
        if next(_unnamed(node), None) is node:
            member = self._member if id(node) in self._changing else None
            return self.data.unnamed(node, role or self._role, member)
        if node.is_atom_affine() and not isinstance(node, QuadForm):
            return affine(self, node)
        outer, self._role = self._role, "data"
        found = self._curved(node)
        self._role = outer
        return found

    def _variable(self, node: Any, variable: cp.Variable, key: Key | None) -> Expression:
        if (variable.id, key) not in self._known:
            letter, shape = self._letters[variable.id], squeezed(node.shape)
            symmetric = len(shape) == variable.ndim == 2 and variable.is_symmetric()
            symmetric = symmetric and not variable.attributes["diag"]
            symbol = Symbol(key.of(letter) if key else letter, shape, symmetric=symmetric)
            self.variables[symbol], self._known[variable.id, key] = node, symbol
        return expression(self._known[variable.id, key])

    def _curved(self, node: Any) -> Expression:
        rule = rule_for(self, node)
        args = [self.read(arg) for arg in rule.args]
        formula = rule.formula(*args)
        if not varies(args):
            # An argument that is zero has lost its shape.
            return formula if formula.shape else m.scale(formula, m.ones(squeezed(node.shape)))
        if formula not in self._known:
            holder, sign = (
                Symbol(fill("t"), squeezed(node.shape)),
                1 if node.is_atom_convex() else -1,
            )
            self._known[formula] = Term(holder, rule, args, sign, self._member)
            self.terms.append(self._known[formula])
        self.term_at[id(node)] = self._known[formula]
        return expression(self._known[formula].holder)

    def filling(self, splits: dict[Term, list[Expression]]) -> dict[Atom, Expression]:
        """The formula for each holder, with other arguments for the terms in `splits`."""
        filled: dict[Atom, Expression] = {}
        for term in self.terms:
            args = splits.get(term) or [m.substitute(arg, filled) for arg in term.args]
            filled[term.holder] = term.rule.formula(*args)
        return filled
