"""The steps after the dual: why the values meet, the KKT conditions, and the way back."""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import (
    Expression,
    Symbol,
    equal,
    evaluate,
    variables,
    varies,
)
from lassodual.arithmetic.symbolic.folding import listed
from lassodual.arithmetic.symbolic.printing import show, stated, tidied, write
from lassodual.verbs.derive.document import Step, labelled, step
from lassodual.verbs.derive.problem.lagrangian import rewritten
from lassodual.verbs.derive.problem.minima import Minimum
from lassodual.verbs.derive.problem.setting import Setting, typable

# A loop can have hundreds of conditions, and a student is asked for only the first few.
MOST_ASKED = 6
POLYHEDRAL = (
    "The constraints are polyhedral and can be met, and the objective is finite everywhere. "
    "Slater's condition asks no more, so the values meet and (D) has a solution."
)
SLATER = (
    "A feasible point was found that lies strictly inside {}. This is Slater's condition, so the "
    "values meet and (D) has a solution."
)
NO_SLATER = (
    "Slater's condition was not found to hold. So only weak duality is assured: there may be a "
    "gap, and (D) may have no solution."
)
NO_SOLUTION = {
    cp.INFEASIBLE: "The solver finds (P) infeasible, so (D) is unbounded or infeasible too.",
    cp.UNBOUNDED: "The solver finds (P) unbounded, so by weak duality (D) is infeasible.",
}


def values_meet(s: Setting) -> Step:
    w = s.working
    # Two plain numbers, so that no large terms can excuse a gap between them.
    best = Symbol(w.letters["D"], ())
    both = [p | {best: w.sign * evaluate(w.short.objective, p)} for p in s.solutions]
    agree = [equal(best, s.optimum)], both
    if s.slater is None:
        stuck = f"The solver found no solution of (P). {NO_SLATER}"
        why = NO_SOLUTION.get(s.status.removesuffix("_inaccurate"), stuck)
        return step(
            "Whether the values meet",
            [write("{D} ≤ {P}" if w.sign == 1 else "{D} ≥ {P}", **w.letters)],
            s.say(NO_SLATER if np.isfinite(s.value) else why),
            s.checker.check(s.say("the solver's two values agree"), agree),
        )
    inside = ["each constraint that is not polyhedral"] * bool(s.strict)
    inside += ["the domain of each function"] * bool(s.replica.domains())
    about = "that point is feasible, and " * bool(inside) + "the two values agree"
    return step(
        "Why the values meet",
        [
            *listed([stated(each, strict=True) for each in s.strict]),
            write("{D} = {P}", **w.letters),
        ],
        s.say(SLATER.format(" and ".join(inside)) if inside else POLYHEDRAL),
        s.checker.check(s.say(about), (w.constraints, [s.slater]), agree),
    )


def _attained(s: Setting, each: Minimum, by_gradient: bool = False) -> list[Condition]:
    """In the user's variables. Where the slope is the tamer function, it is given by the point."""
    rule = each.term and each.term.rule
    if rule and (rule.flat or (by_gradient and rule.form)) and each.gradient is not None:
        each = replace(each, settled=False)
    return [rewritten(condition, s.working.meanings) for condition in each.attained()]


def _sides(condition: Condition) -> Condition:
    """An equation with no minus sign on a whole side."""
    left, right = condition.left, condition.right
    if right.terms and varies(left) and left.shape:
        fixed = Expression(tuple(term for term in left.terms if not varies(term[0])))
        left, right = left - fixed, -fixed + right
    if not right.terms:
        more = Expression(tuple(term for term in left.terms if term[1] > 0))
        left, right = (more, more - left) if more.terms else (-left, right)
    elif left.negative:
        left, right = -left, -right
    return equal(left, right)


def kkt(s: Setting) -> Step:
    w, meet = s.working, s.slater is not None
    attained = [_sides(c) for each in w.minima for c in _attained(s, each, True)]
    slackness = [_sides(c) for each in w.L.prices for c in w.slackness(each)]
    # Nothing but a linear term holds these variables, so their conditions are the stationarity.
    linear = [c for each in w.minima if each.term is None for c in each.domain]
    dual = [each for each in w.full.feasible if each not in linear]
    lines = [
        *labelled("primal feasibility:", listed([*map(stated, w.constraints)])),
        *labelled("dual feasibility:", tidied(dual)),
        *labelled("complementarity:", listed([*map(stated, slackness)])),
        *labelled(
            "stationarity:", listed([*map(show, ([c] for c in linear)), *map(stated, attained)])
        ),
    ]
    why = "A pair that meets these is optimal" + (
        ", and since the values meet, every optimal pair does."
        if meet
        else ". Without Slater's condition, there may be none."
    )
    return step(
        "The KKT conditions",
        lines,
        s.say(why + " Stationarity says that the variables reach the inner optima."),
        s.holds(
            "they hold at the solution", [*w.constraints, *w.full.feasible, *slackness, *attained]
        ),
    )


def way_back(s: Setting) -> Step:
    w = s.working
    own = list(w.reading.variables)
    explicit = [
        each
        for each in w.minima
        if each.settled and each.best is not None and each.variables[0] in own
    ]
    conditions = [c for each in explicit for c in each.attained()]
    why = "Each variable is the only point that reaches its inner optimum."
    if len(explicit) < len(own):
        conditions += [c for each in w.minima if each not in explicit for c in _attained(s, each)]
        conditions += [c for each in w.L.prices for c in w.slackness(each)]
        why = (
            "From a solution of (D), the solutions of (P) are its feasible points that meet these."
        )
    conditions = [_sides(rewritten(each, w.short.solved)) for each in conditions]
    conditions = [each for each in dict.fromkeys(conditions) if each.left != each.right]
    if s.slater is None:
        why += " That needs both to have a solution, and the values to meet."
    hint = s.say(
        "At the optimum, each variable reaches its inner optimum, and slackness is complementary."
    )
    given, dual = (
        w.constraints + w.short.feasible,
        [v for v in w.multipliers if v not in w.short.solved],
    )
    questions = [
        s.asker.way_back(hint, each, own, dual, given)
        for each in conditions[:MOST_ASKED]
        if variables(each)
    ]
    return step(
        "The way back",
        listed([*map(stated, conditions)]) or [write('"every feasible point is optimal"')],
        s.say(why),
        s.holds(
            "this holds at the solution",
            conditions or w.constraints or [equal(w.objective, s.optimum)],
        ),
        *typable(questions * len(s.solutions)),
    )
