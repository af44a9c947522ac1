"""The steps after the inner minima: the dual, and what ties its solution to the primal's."""

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, at_most, equal
from lassodual.arithmetic.symbolic.printing import show, write
from lassodual.arithmetic.symbolic.text import join
from lassodual.verbs.derive.document import Step, step
from lassodual.verbs.derive.model import asking
from lassodual.verbs.derive.model.optimality import inclusion, tight
from lassodual.verbs.derive.model.setting import Setting
from lassodual.verbs.derive.model.steps import part_of, problem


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
            ([at_most(-s.f.star, part_of(s, s.f))], s.f.trials),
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
            for question in asking.way_back(s, side, part_of(s, side), own)
        ),
    )
