"""The Lagrangian of a problem, split until each variable lies in one curved term at most.

All is written for a minimisation: the objective of a `Maximize` is negated here, and the steps
turn the signs back.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.adjoints import gather
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Expression,
    Symbol,
    at_most,
    call,
    equal,
    expression,
    variables,
    varies,
)
from lassodual.verbs.derive.problem.data import squeezed
from lassodual.verbs.derive.problem.naming import Member
from lassodual.verbs.derive.problem.reading import Reading, Requirement, Term
from lassodual.verbs.derive.problem.rule import Conjugate, semidefinite


@dataclass(eq=False)
class Price:
    """A constraint with its multipliers, which add `Σ ⟨multiplier, excess⟩` to the Lagrangian.

    `sign` is what the multipliers must satisfy, and `source` the user's constraint, or else the
    term and the position of the argument that `split` names.
    """

    kind: str
    condition: Condition
    multipliers: list[Symbol]
    excesses: list[Expression]
    sign: list[Condition]
    source: Any
    split: Symbol | None = None

    @property
    def pairs(self) -> list[tuple[Expression, Expression]]:
        return [*zip(map(expression, self.multipliers), self.excesses, strict=True)]


def shifted(arg: Expression) -> tuple[Symbol, Any, Expression] | None:
    """`x`, `a` and `c`, if it is `a·x + c` for a number `a`."""
    moving = [term for term in arg.terms if varies(term[0])]
    if len(moving) != 1 or not isinstance(moving[0][0], Symbol):
        return None
    return moving[0][0], moving[0][1], arg - Expression(tuple(moving))


def _is_bound(requirement: Requirement) -> bool:
    return all(not part.terms or shifted(part) or not varies(part) for part in requirement.parts)


class Lagrangian:
    """`weights` are those of the curved terms, and `slopes` the coefficients of the variables."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.sign = reading, reading.problem.sign
        self.objective = reading.objective * self.sign
        # The first letters go to the constraints that are more than bounds.
        order = sorted(reading.requirements, key=_is_bound)
        priced = {each: self._price(each) for each in order}
        self.prices = [priced[each] for each in reading.requirements]
        self.links: list[Price] = []
        self.splits: dict[Term, list[Expression]] = {}
        self._holders = {term.holder for term in reading.terms}

        self.slopes = gather([(m.ONE, self.objective), *(p for e in self.prices for p in e.pairs)])
        # A term's weight is known once every term that holds it has been split.
        for term in reversed(reading.terms):
            if self.weight(term).terms and self._holders.intersection(variables(term.args)):
                self._split(term)
        self.terms = [term for term in reading.terms if self.weight(term).terms]
        self.direct = self._choose([term for term in self.terms if term not in self.splits])
        kept = {term for terms in self.direct for term in terms}
        for term in self.terms:
            if term not in kept and term not in self.splits:
                self._split(term)
        self.filled = reading.filling(self.splits)

    def weight(self, term: Term) -> Expression:
        return self.slopes[term.holder] * term.sign

    def shown(self, v: Expression) -> Expression:
        return m.substitute(v, self.filled)

    def _symbol(self, role: str, shape: Any, member: Member | None, symmetric: bool) -> Symbol:
        shape = squeezed(shape)
        return Symbol(self.reading.names.fresh(role, shape, member), shape, symmetric=symmetric)

    def _price(self, each: Requirement) -> Price:
        node, parts = each.node, each.parts
        if each.kind == "cone":
            prices = [self._symbol("link", arg.shape, each.member, False) for arg in node.args]
            cone, dual = self.reading.operations.cone(node)
            inside, sign = (
                at_most(call("outside", K, *point, shape=()), 0)
                for K, point in ((cone, parts), (dual, map(expression, prices)))
            )
            return Price("cone", inside, prices, [-part for part in parts], [sign], each)
        if each.kind == "psd":
            price = self._symbol("<=", node.args[0].shape, each.member, True)
            sign = semidefinite(expression(price))
            return Price("psd", semidefinite(parts[0]), [price], [-parts[0]], [sign], each)
        excess = parts[0] - parts[1]
        price = self._symbol(each.kind, node.shape, each.member, m.is_symmetric(excess))
        if each.kind == "==":
            return Price("==", equal(*parts), [price], [excess], [], each)
        return Price("<=", at_most(*parts), [price], [excess], [at_most(0, price)], each)

    def _stays_symmetric(self, term: Term) -> bool:
        """Whether the conjugate's formula holds for symmetric matrices as it does for all."""
        weight, rule = self.weight(term), term.rule
        if rule.conjugate is None:
            return True
        return rule.even and len(term.args) == 1 and (not weight.shape or m.is_symmetric(weight))

    def _sketch(self, term: Term) -> tuple[list[Expression], Conjugate]:
        """The conjugate at slopes of no meaning, to see what kind it is."""
        slopes = [expression(Symbol(term.holder.name, arg.shape)) for arg in term.args]
        conjugate = term.rule.conjugate or (lambda *args: Conjugate(""))
        return slopes, conjugate(self.weight(term), *slopes, *slopes)

    def _is_turned(self, term: Term, k: int) -> bool:
        """Whether a multiplier of `z − arg` reads better than one of `arg − z`.

        It does if that makes it nonnegative, or else gives a residual's response a plus.
        """
        slopes, conjugate = self._sketch(term)
        for turned, s in ((False, slopes[k]), (True, -slopes[k])):
            if {at_most(0, s), at_most(-s, 0), semidefinite(s)}.intersection(conjugate.domain):
                return turned
        return Expression(tuple(t for t in term.args[k].terms if not varies(t[0]))).negative

    def _choose(self, terms: list[Term]) -> list[list[Term]]:
        """The terms that keep their own variables: smooth ones first, and quadratics together."""
        chosen, taken, quadratics = [], set(), defaultdict(list)
        for term in terms:
            if term.rule.form is not None and isinstance(term.args[0].atom, Symbol):
                quadratics[term.args[0].atom].append(term)
        for variable, together in quadratics.items():
            if together[1:]:
                chosen.append(together)
                taken.add(variable)

        bare = [term for term in terms if all(map(shifted, term.args))]
        # The members of a loop are treated alike, so none keeps a variable that they share.
        rivals = Counter((t.member.group, v) for t in bare if t.member for v in variables(t.args))
        for term in sorted(bare, key=lambda term: self._sketch(term)[1].best is None):
            if term.member and any(rivals[term.member.group, v] > 1 for v in variables(term.args)):
                continue
            own = variables(term.args)
            fits = all(
                (self._stays_symmetric(term) and m.is_symmetric(arg))
                if each.symmetric
                else not term.rule.spectral
                for each, arg in zip(own, term.args, strict=False)
            )
            whole = term.rule.conjugate is not None or all(
                isinstance(arg.atom, Symbol) for arg in term.args
            )
            if fits and whole and len(own) == len(term.args) and not taken.intersection(own):
                chosen.append([term])
                taken.update(own)
        return chosen

    def _split(self, term: Term) -> None:
        self.splits[term] = []
        for k, (arg, node) in enumerate(zip(term.args, term.rule.args, strict=True)):
            symmetric = m.is_symmetric(arg) and self._stays_symmetric(term)
            split = self._symbol("split", node.shape, term.member, symmetric or term.rule.spectral)
            z = expression(split)
            if node.is_affine():
                turned, kind, condition = self._is_turned(term, k), "==", equal(z, arg)
                role = "residual" if turned else "link"
                excess = z - arg if turned else arg - z
            else:
                role = kind = "<="
                condition = at_most(arg, z) if node.is_convex() else at_most(z, arg)
                excess = condition.left - condition.right
            price = self._symbol(role, node.shape, term.member, symmetric)
            sign = [at_most(0, price)] * (kind == "<=")
            self.links.append(Price(kind, condition, [price], [excess], sign, (term, k), split))
            self.splits[term].append(z)
            for atom, slope in gather(self.links[-1].pairs).items():
                self.slopes[atom] += slope


def rewritten(condition: Condition, values: dict[Atom, Expression]) -> Condition:
    left, right = (m.substitute(side, values) for side in (condition.left, condition.right))
    return replace(condition, left=left, right=right)
