"""The steps after the dual: why the values meet, the KKT conditions, and the way back."""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import (
    Expression,
    equal,
    variables,
    varies,
)
from lassodual.arithmetic.symbolic.folding import listed
from lassodual.arithmetic.symbolic.printing import show, stated, strictly, tidied, write
from lassodual.arithmetic.symbolic.text import join
from lassodual.verbs.derive.document import Step, labelled, step
from lassodual.verbs.derive.problem.lagrangian import Price, rewritten
from lassodual.verbs.derive.problem.minima import Minimum
from lassodual.verbs.derive.problem.setting import Setting, typable
from lassodual.verbs.derive.problem.steps import braced
from lassodual.verbs.derive.questions import Words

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
    agree = s.reaches(w.short.objective * w.sign)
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
            *listed([strictly(stated(each)) for each in s.strict]),
            write("{D} = {P}", **w.letters),
        ],
        s.say(SLATER.format(" and ".join(inside)) if inside else POLYHEDRAL),
        s.checker.check(s.say(about), (w.constraints, [s.slater]), agree),
    )


def _attained(s: Setting, each: Minimum, by_point: bool) -> list[Condition]:
    """In the user's variables. Unless `by_point`, the slope is given where that is the tamer."""
    if not by_point and each.term and each.term.rule.flat and each.gradient is not None:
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
    # A quadratic is known by its gradient.
    minima = [replace(e, settled=False) if e.term and e.term.rule.form else e for e in w.minima]
    attained = [_sides(c) for each in minima for c in _attained(s, each, False)]
    slackness = [_sides(c) for each in w.L.prices for c in s.slackness(each)]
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


def _ways(s: Setting, minima: list[Minimum], prices: list[Price]) -> dict[Condition, Words]:
    """The conditions on the way back, in the multipliers that are left, and how to ask for each."""
    w = s.working
    found: dict[Condition, Words] = {}
    hint = s.say("Use the point that reaches this optimum, or say that its value is reached.")
    for each in minima:
        where = s.say("the solution reaches ${least}$", least=braced(s, each))
        found |= dict.fromkeys(
            _attained(s, each, each.variables[0] in w.reading.variables), (where, hint)
        )
    hint = s.say("Multiply the multiplier by the constraint's slack.")
    for price in prices:
        where = s.say(
            "slackness is complementary in ${c}$",
            c=stated(rewritten(price.condition, w.as_written)),
        )
        found |= dict.fromkeys(s.slackness(price), (where, hint))
    ways = {
        _sides(rewritten(condition, w.short.solved)): (
            join("", [s.say("Which equation says that "), where, s.say("?")]),
            hint,
        )
        for condition, (where, hint) in found.items()
    }
    return {each: words for each, words in ways.items() if each.left != each.right}


def way_back(s: Setting) -> Step:
    w, own = s.working, list(s.working.reading.variables)
    explicit = [e for e in w.minima if e.settled and e.best is not None and e.variables[0] in own]
    if len(explicit) == len(own):
        ways, why = _ways(s, explicit, []), "No other point reaches the inner optimum."
    else:
        ways = _ways(s, w.minima, w.L.prices)
        why = (
            "From a solution of (D), the solutions of (P) are its feasible points that meet these."
        )
    if s.slater is None:
        why += " That needs both to have a solution, and the values to meet."
    given = w.constraints + w.short.feasible
    dual = [each for each in w.multipliers if each not in w.short.solved]
    asked = [each for each in ways if variables(each)][: MOST_ASKED * len(s.solutions)]
    return step(
        "The way back",
        listed([*map(stated, ways)]) or [write('"every feasible point is optimal"')],
        s.say(why),
        s.holds("this holds at the solution", [*ways, equal(w.objective, s.optimum)]),
        *typable([s.asker.way_back(ways[each], each, own, dual, given) for each in asked]),
    )
