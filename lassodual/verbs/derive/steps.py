"""The steps that any model has, written from the formulas of `f`, `g` and their conjugates."""

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, Point, at_most, equal, evaluate
from lassodual.arithmetic.symbolic.gradient import gradient
from lassodual.arithmetic.symbolic.printing import restricted, show, strictly, write
from lassodual.arithmetic.symbolic.text import Text, join
from lassodual.verbs.derive import asking
from lassodual.verbs.derive.document import Step, extremum, program, step
from lassodual.verbs.derive.optimality import inclusion, minimiser, minimiser_inside, tight
from lassodual.verbs.derive.rules import why_conjugate
from lassodual.verbs.derive.setting import Setting, Side

# Multiples of a subgradient land in a conjugate's domain if that is too wide.
STRETCHES = (0.5, 2.0)


def problem(sense: str, objective: Expression | Text, conditions: list[Condition]) -> list[Text]:
    return program(sense, objective, [show(conditions)] * bool(conditions))


def _part(s: Setting, side: Side) -> Expression:
    """The terms of the Lagrangian that hold the side's variable."""
    return side.value - s.ops.inner(side.slope, side.variable)


def _least(s: Setting, side: Side) -> Text:
    template = "{{{part} : {domain}}}" if side.domain else "{{{part}}}"
    return extremum(
        "min", [side.variable], write(template, part=_part(s, side), domain=side.domain)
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
    whole, parts = s.f.value + s.g.value + _coupling(s), [_part(s, side) for side in s.sides]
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
    part, best = _part(s, side), minimiser_inside(s.ops, side.function, side.slope)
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
            ([*conditions, equal(_part(s, side), -side.star)], [s.point]),
            ([at_most(-side.star, _part(s, side))], side.trials),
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


def weak_duality(s: Setting) -> Step:
    bounds = [s.ops.inner(-s.p, s.fit) - s.f.star, s.ops.inner(s.g.slope, s.x) - s.g.star]
    conditions = [at_most(bounds[0], s.loss), at_most(bounds[1], s.g.value)]
    lines = [write("{a} ≥ {c}", a=each.right, c=each.left) for each in conditions]
    lines += [write('"wherever"  {feasible}', feasible=s.feasible)] * bool(s.feasible)
    return step(
        "Fenchel–Young, twice",
        lines,
        s.say("In their sum the terms in ${x}$ cancel, which leaves a lower bound on (P)."),
        s.checker.check(
            s.say("both hold at trial points, and their sum is tight at the solution"),
            ([at_most(-s.f.star, _part(s, s.f))], s.f.trials),
            (conditions[1:], s.g.trials),
            ([equal(bounds[0] + bounds[1], s.dual), equal(s.dual, s.loss + s.g.value)], [s.point]),
        ),
    )


def dual(s: Setting, completed: Expression | None) -> Step:
    """`completed` is the objective with its square completed, where it has one."""
    forms = [s.dual] if completed is None else [completed, s.dual]
    general = s.write("−{f}*({a}) − {g}*({c})", a=s.f.slope, c=s.g.slope)
    return step(
        "The dual (D)",
        problem("maximise", join(" = ", [*map(show, forms)]), s.feasible),
        s.say("A feasible ${m}$ gives the bound ${general}$; take the best.", general=general),
        s.checker.check(
            s.say("the dual solution is feasible, with the value ${P} = {optimum}$"),
            ([*(equal(form, s.optimum) for form in forms), *s.feasible], [s.point]),
        ),
        *asking.dual(s),
    )


def loss_map(s: Setting) -> list[Condition]:
    """`−p ∈ ∂f(Ax)`."""

    return inclusion(s.ops, s.f.function, s.fit, s.f.slope)


def _maps_by_side(s: Setting) -> tuple[list[Condition], list[Condition]]:
    penalty = s.ops, s.g.function, s.x, s.g.slope
    first, second = loss_map(s), inclusion(*penalty)
    return first, second if first or second else [tight(*penalty)]


def _maps(s: Setting) -> list[Condition]:
    return [condition for side in _maps_by_side(s) for condition in side]


def kkt(s: Setting) -> Step:
    lines = [s.write("{a} ∈ ∂{f}({fit}),  {c} ∈ ∂{g}({x})", a=s.f.slope, c=s.g.slope)]
    return step(
        "The KKT conditions",
        lines + [show(each) for each in [*([c] for c in _maps(s)), s.feasible] if each],
        s.say("At a solution, $0$ is a subgradient of (P); ${p}$ names the loss's share of it."),
        s.checker.check(s.say("they hold at the solution"), (_maps(s) + s.feasible, [s.point])),
    )


def map_back(s: Setting) -> Step:
    conditions = _maps(s)
    slopes = {"a": s.f.slope, "c": s.g.slope}
    return step(
        "The map back",
        [show([condition]) for condition in conditions],
        s.say(
            "A feasible pair is optimal exactly when ${a} ∈ ∂{f}({fit})$ and ${c} ∈ ∂{g}({x})$.",
            **slopes,
        ),
        s.checker.check(s.say("this holds at the solution"), (conditions, [s.point])),
        *(
            question
            for side, own in zip(s.sides, _maps_by_side(s), strict=True)
            for question in asking.way_back(s, side, _part(s, side), own)
        ),
    )
