"""The steps up to the inner minima, written from the formulas of `f`, `g` and their conjugates."""

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, Point, at_most, equal, evaluate
from lassodual.arithmetic.symbolic.gradient import gradient
from lassodual.arithmetic.symbolic.printing import restricted, show, strictly, write
from lassodual.arithmetic.symbolic.text import Text, join
from lassodual.verbs.derive.document import Step, extremum, program, step
from lassodual.verbs.derive.model import asking
from lassodual.verbs.derive.model.optimality import inclusion, minimiser, minimiser_inside
from lassodual.verbs.derive.model.rules import why_conjugate
from lassodual.verbs.derive.model.setting import Setting, Side

# Multiples of a subgradient land in a conjugate's domain if that is too wide.
STRETCHES = (0.5, 2.0)


def problem(sense: str, objective: Expression | Text, conditions: list[Condition]) -> list[Text]:
    return program(sense, objective, [show(conditions)] * bool(conditions))


def part_of(s: Setting, side: Side) -> Expression:
    """The terms of the Lagrangian that hold the side's variable."""
    return side.value - s.ops.inner(side.slope, side.variable)


def _least(s: Setting, side: Side) -> Text:
    template = "{{{part} : {domain}}}" if side.domain else "{{{part}}}"
    return extremum(
        "min", [side.variable], write(template, part=part_of(s, side), domain=side.domain)
    )


def _minus_star(side: Side) -> Text:
    return restricted(-side.star, side.star_domain, "−∞")


def _coupling(s: Setting) -> Expression:
    return s.ops.inner(s.p, s.z - s.fit)


def _free_term(s: Setting) -> Expression:
    return -s.ops.inner(s.b, s.totals) if s.b.vector else -s.ops.multiply(s.b, s.totals)


def primal(s: Setting) -> Step:
    objective, conditions = s.loss + s.g.value, s.loss_domain + s.g.domain
    parts = {"a": restricted(s.f.value, s.f.domain), "c": restricted(s.g.value, s.g.domain)}
    return step(
        "The primal (P)",
        problem("minimise", objective, conditions),
        s.say(
            "This is ${f}({fit}) + {g}({x})$, with ${f}({z}) = {a}$ and ${g}({x}) = {c}$.", **parts
        )
        if not conditions
        else s.say("This is ${f}({fit}) + {g}({x})$, where each is $+∞$ outside its constraints."),
        s.checker.check(
            s.say("at the solution it has the optimal value ${P} = {optimum}$"),
            ([equal(objective, s.optimum), *conditions], [s.point]),
        ),
    )


def split(s: Setting) -> Step:
    objective = s.f.value + s.g.value
    conditions = [equal(s.z, s.fit), *s.f.domain, *s.g.domain]
    return step(
        "Split the variable",
        problem("minimise", objective, conditions),
        s.say("Naming the fit gives each function its own variable, and a constraint to dualise."),
        s.checker.check(
            s.say("the value is still ${P}$"),
            ([equal(objective, s.optimum), *conditions], [s.point]),
        ),
    )


def lagrangian(s: Setting) -> Step:
    whole, parts = s.f.value + s.g.value + _coupling(s), [part_of(s, side) for side in s.sides]
    variables = [variable for variable in (s.x, s.b, s.z, s.multiplier) if variable.terms]
    moved = {each.atom: s.near(s.point[each.atom], 1.0) for each in variables}
    moved |= {t.variable.atom: t.trials[0][t.variable.atom] for t in s.sides if t.trials}
    regrouped = [write("({part})", part=part) for part in parts]
    free = _free_term(s)
    tail = write(" − {t}", t=-free) if free.negative else write(" + {t}", t=free)
    left = s.write("{L}({args})", args=join(", ", [*map(show, variables)]))
    return step(
        "The Lagrangian",
        [
            write("{left} = {whole}", left=left, whole=whole),
            join("", [write("= "), join(" + ", regrouped), *[tail] * s.model.intercept]),
        ],
        s.say("The multiplier ${m}$ prices the constraint, and the terms separate by variable."),
        s.checker.check(
            s.say("the two lines agree at a random point, and are ${P}$ at the solution"),
            ([equal(whole, sum(parts, free))], [s.point | moved]),
            ([equal(whole, s.optimum)], [s.point]),
        ),
        asking.lagrangian(s, left, whole),
    )


def swap(s: Setting) -> Step:
    """The multiplier's best reply to a feasible point, and the point's best reply to it."""
    whole = s.f.value + s.g.value + _coupling(s)
    own, L = [each for each in (s.x, s.b, s.z) if each.terms], s.letters["L"]
    over = {
        "a": extremum("min", own, extremum("max", [s.multiplier], L)),
        "c": extremum("max", [s.multiplier], extremum("min", own, L)),
    }
    priced = s.point | {s.multiplier.atom: s.near(s.point[s.multiplier.atom], 1.0)}
    return step(
        "Swap min and max",
        [s.write("{P} = {a} = {c}", **over)],
        s.say("The inner maximum enforces the constraint, and Slater's condition allows the swap."),
        s.checker.check(
            s.say("the solution is a saddle point of ${L}$ against random moves"),
            ([equal(whole, s.optimum)], [priced]),
            ([at_most(s.optimum, whole)], s.f.trials + s.g.trials),
        ),
    )


def inner_minimum(s: Setting, side: Side) -> Step:
    part, best = part_of(s, side), minimiser_inside(s.ops, side.function, side.slope)
    lines = [s.write("{least} = −{h}*({slope})", side, least=_least(s, side))]
    claims = [([equal(part, -side.star), *side.star_domain], [s.point])]
    if best is not None:
        at = [equal(side.variable, best)]
        always = minimiser(s.ops, side.function, side.slope) is not None
        where = "" if always else '  "if "{domain}'
        lines.append(
            write('"attained at"  {at}' + where, at=at, domain=strictly(show(side.star_domain)))
        )
        # On the edge of the domain the solution may be another minimiser, so try this one itself.
        point = s.point | {
            side.variable.atom: evaluate(best, s.point) + 0 * s.point[side.variable.atom]
        }
        finite = np.isfinite(point[side.variable.atom]).all()
        claims.append(
            (at, [s.point]) if always else ([equal(part, -side.star)], [point] * int(finite))
        )
    return step(
        "Minimise over the " + ("fit" if side is s.f else "coefficients"),
        lines,
        s.say("By definition, ${h}*({v})$ is the supremum of $⟨{v}, {t}⟩ − {h}({t})$.", side),
        s.checker.check(
            s.say("the solution attains it, and no trial point is lower"),
            *claims,
            ([at_most(-side.star, part)], side.trials),
        ),
        *asking.minimiser(s, side, part, best),
    )


def _pairs(s: Setting, side: Side) -> tuple[list[Point], list[Point]]:
    """Trial points with `v` a subgradient, and with `v` elsewhere in the conjugate's domain."""
    star, exact, loose = side.function.conjugate(), [], []
    for point in side.trials:
        if np.isfinite(v := side.function.subgradient(point[side.variable.atom])).all():
            exact.append(point | {side.v.atom: v})
            others = (star.clip(stretch * v) for stretch in STRETCHES)
            loose += [point | {side.v.atom: other} for other in others if star(other) < np.inf]
    return exact, loose


def conjugate(s: Setting, side: Side) -> Step:
    star, (exact, loose) = side.function.conjugate(), _pairs(s, side)
    value, domain = star.formula(s.ops, side.v), star.domain(s.ops, side.v)
    product = s.ops.inner(side.v, side.variable)
    return step(
        "The conjugate of the " + ("loss" if side is s.f else "penalty"),
        [
            s.write("{h}*({v}) = {value}", side, value=restricted(value, domain)),
            s.write("−{h}*({slope}) = {value}", side, value=_minus_star(side)),
        ],
        s.say(why_conjugate(side.function)),
        s.checker.check(
            s.say("Fenchel–Young holds at random pairs, with equality at subgradients"),
            ([equal(side.value + value, product), *domain], exact),
            ([at_most(product, side.value + value)], loose),
            decisive=True,
        ),
        *asking.conjugate(s, side, value, domain),
    )


def stationarity(s: Setting, side: Side) -> Step:
    """The inner minimum, from the condition that the slope is a subgradient."""
    sign = -1 if side.slope.negative else 1
    smooth = None if side.domain else gradient(side.value * sign, side.variable.atom)
    conditions = side.domain + side.star_domain
    conditions += inclusion(s.ops, side.function, side.variable, side.slope)
    if smooth is not None:
        conditions = [equal(side.slope * sign, smooth)]
    return step(
        "A subgradient of the " + ("loss" if side is s.f else "penalty"),
        [
            s.write("{slope} ∈ ∂{h}({t})  ⇔  {conditions}", side, conditions=conditions),
            write("{least} = {value}", least=_least(s, side), value=_minus_star(side)),
        ],
        s.say("A convex function is least where $0$ is a subgradient; put that point back in."),
        s.checker.check(
            s.say("both hold at the solution, and no trial point is lower"),
            ([*conditions, equal(part_of(s, side), -side.star)], [s.point]),
            ([at_most(-side.star, part_of(s, side))], side.trials),
        ),
    )


def intercept(s: Setting) -> Step:
    least = extremum("min", [s.b], write("{{{term}}}", term=_free_term(s)))
    return step(
        "Minimise over the intercept",
        [write("{a} = {c}", a=least, c=restricted(Expression(), s.balance, "−∞"))],
        s.say("A linear function of a free variable is bounded below only if it is zero."),
        s.checker.check(s.say("the dual solution meets this"), (s.balance, [s.point])),
        asking.intercept(s),
    )
