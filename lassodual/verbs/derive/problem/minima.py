"""The Lagrangian's minimum over each of its variables."""

from dataclasses import dataclass, field

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Expression,
    Symbol,
    call,
    equal,
    evaluate,
    expression,
    total,
    variables,
    varies,
)
from lassodual.arithmetic.symbolic.text import fill
from lassodual.verbs.derive.problem import joint
from lassodual.verbs.derive.problem.lagrangian import Lagrangian, shifted
from lassodual.verbs.derive.problem.operations import Operation
from lassodual.verbs.derive.problem.reading import Term
from lassodual.verbs.derive.problem.rule import Conjugate

LINEAR = "This is linear in ${z}$, which is free, so it is bounded only if its coefficient is zero."
NAMED = "There is no shorter form. This defines the conjugate ${h}$, which may be $+∞$."
LIMIT = " Where a weight is $0$, read the formula as its limit."


@dataclass(eq=False)
class Minimum:
    """Over `variables` that meet `inside`, the least `part` is `value` on `domain`, and else −∞.

    It is reached at `best`, where `gradient` is zero. `named` is a conjugate with no closed form.
    """

    variables: list[Symbol]
    part: Expression
    why: str
    value: Expression = field(default_factory=Expression)
    domain: list[Condition] = field(default_factory=list)
    inside: list[Condition] = field(default_factory=list)
    best: Expression | None = None
    gradient: Expression | None = None
    bound: Condition | None = None
    term: Term | None = None
    named: Operation | None = None
    # Whether `best` is sound at the solution: it is not if a multiplier that may vanish divides it.
    settled: bool = False
    # That Fenchel–Young holds with equality.
    tight: Condition | None = None
    # Where a norm is least, for multipliers strictly inside the domain.
    kink: Expression | None = None

    def attained(self) -> list[Condition]:
        """What says, for multipliers in the domain, that the variables reach the minimum."""
        if self.settled and self.best is not None:
            return [equal(self.variables[0], self.best)]
        # Where a weight vanishes, the best point may be on the domain's edge, with any gradient.
        if self.gradient is not None and not self.inside:
            return [equal(self.gradient, 0)]
        return [self.tight] if self.tight else []


def _slope(L: Lagrangian, variable: Symbol) -> Expression:
    return m.symmetrised(L.slopes[variable]) if variable.symmetric else L.slopes[variable]


def _linear(L: Lagrangian, variable: Symbol) -> Minimum:
    slope = _slope(L, variable)
    return Minimum([variable], m.dot(slope, expression(variable)), LINEAR, domain=[equal(slope, 0)])


def _has_no_zero(weight: Expression) -> bool:
    """But for those that a multiplier's own zeros give it."""
    rng = np.random.default_rng(0)
    return bool(np.all(evaluate(weight, {each: m.draw(each, rng) for each in variables(weight)})))


def _curved(L: Lagrangian, terms: list[Term]) -> Minimum:
    term, weights = terms[0], [*map(L.weight, terms)]
    args, w = L.splits.get(term, term.args), weights[0]
    own, shares, shifts = zip(*filter(None, map(shifted, args)), strict=True)
    slopes = [_slope(L, each) for each in own]
    curved = total(m.dot(L.slopes[each.holder], L.filled[each.holder]) for each in terms)
    part = curved + total(map(m.dot, slopes, map(expression, own)))
    pulls = [slope / -share for slope, share in zip(slopes, shares, strict=True)]
    named, whole = None, all(map(_has_no_zero, [w, *term.rule.weights]))
    settled = whole and not varies(w)
    if terms[1:]:
        forms = [
            m.scale(v, each.rule.form or m.ZERO) for v, each in zip(weights, terms, strict=True)
        ]
        settled = any(map(joint.is_definite, forms))
        found = joint.quadratic(total(forms), settled, m.ONE, *pulls, *args)
    elif term.rule.conjugate is not None and (whole or not term.rule.steep):
        found = term.rule.conjugate(w, *pulls, *args)
        if not whole:
            # An entry of weight zero has no one best value, and may lie on the domain's edge.
            found.best, found.gradient = None, None if term.rule.domain(*args) else found.gradient
    else:
        named = Operation(fill("{h}*", h=L.reading.names.letter("hφψ")), lambda *args: np.nan)
        found = Conjugate(NAMED, call("named", named, *pulls, *[w] * varies(w), shape=()))
    divides = (found.best or found.value.terms) and not (settled or named or terms[1:])
    return Minimum(
        list(own),
        part,
        found.why + LIMIT * bool(divides),
        total(map(m.dot, shifts, pulls)) - found.value,
        found.domain,
        term.rule.domain(*args),
        found.best and (found.best - shifts[0]) / shares[0],
        found.gradient and found.gradient * shares[0] + slopes[0],
        found.bound,
        term,
        named,
        settled,
        equal(total(map(m.dot, pulls, args)), curved + found.value),
        -shifts[0] / shares[0] if found.bound else None,
    )


def minima(L: Lagrangian) -> list[Minimum]:
    """The user's variables come first, in the order of their appearance."""
    curved = [_curved(L, terms) for terms in [*L.direct, *([term] for term in L.splits)]]
    found = {variable: each for each in curved for variable in each.variables}
    order = [*L.reading.variables, *(link.split for link in L.links if link.split)]
    return list(
        dict.fromkeys(
            found.get(each) or _linear(L, each)
            for each in order
            if each in found or L.slopes[each].terms
        )
    )
