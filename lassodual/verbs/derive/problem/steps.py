"""The steps from a problem to its dual."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import starmap

import numpy as np

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    at_most,
    equal,
    evaluate,
    total,
    variables,
)
from lassodual.arithmetic.symbolic.folding import fold, listed, stem
from lassodual.arithmetic.symbolic.printing import restricted, stated, write
from lassodual.arithmetic.symbolic.text import Text, fill, join
from lassodual.verbs.derive.checks import DISTANCES, Claim
from lassodual.verbs.derive.document import Step, extremum, listing, program, step
from lassodual.verbs.derive.problem.lagrangian import rewritten
from lassodual.verbs.derive.problem.minima import Minimum
from lassodual.verbs.derive.problem.setting import Setting, typable
from lassodual.verbs.derive.questions import KINK, PUT_BACK, RAY, Question, Words

FREE = "Gather the terms in ${t}$. They are linear in it, and it is free."


def names(symbols: list) -> Text:
    """With the members of a loop named by the first and the last."""
    texts, shown = [each.name for each in symbols], []
    for k, run in fold(texts):
        shown.append(fill("{a}, …, {b}", a=texts[k], b=run.end) if run.letter else texts[k])
    return join(", ", shown)


def primal(s: Setting) -> Step:
    w = s.working
    added = ", with the constraints that it implies" * (
        len(w.constraints) > w.reading.problem.written
    )
    return step(
        "The primal (P)",
        program(f"{w.sense()}imise", w.objective, listed([*map(stated, w.constraints)])),
        s.say(f"This is the problem as it is written{added}."),
        s.holds(
            "the solver's point is feasible, with the value ${optimum}$",
            [equal(w.objective, s.optimum), *w.constraints],
        ),
    )


def split(s: Setting) -> Iterator[Step]:
    w = s.working
    objective = w.L.shown(w.reading.objective)
    conditions = [rewritten(each.condition, w.L.filled) for each in w.prices]
    why = "A name gives each function a variable of its own, and a constraint to dualise."
    if any(link.kind == "<=" for link in w.L.links):
        why += " An inequality is enough where the outer function is monotone."
    if w.L.links:
        yield step(
            "Name the inner expressions",
            program(f"{w.sense()}imise", objective, listed([*map(stated, conditions)])),
            s.say(why),
            s.holds("the value is still ${optimum}$", [equal(objective, s.optimum), *conditions]),
        )


def lagrangian(s: Setting) -> Step:
    w, L = s.working, s.working.L
    pairs = [(price, L.shown(excess * w.sign)) for each in w.prices for price, excess in each.pairs]
    whole = total([L.shown(w.reading.objective), *starmap(m.dot, pairs)])
    gathered = total([*(each.part for each in w.minima), L.slopes[None]]) * w.sign
    own = [*w.reading.variables, *w.meanings, *w.multipliers]
    left = write("{L}({args})", L=w.letters["L"], args=names(own))
    pricing = listing("Multipliers: ", w.pricing(w.prices))
    why = join(" ", [pricing, s.say("The second line gathers the terms by variable.")])
    # Where a function is not defined at the random point, only the multipliers are random.
    moved = [p | {each: s.anywhere[each] for each in w.multipliers} for p in s.solutions]
    points = [p for p in [s.anywhere, *moved] if np.isfinite(evaluate(whole, p))]
    excesses = [write('{a}" multiplies "{b}', a=price, b=excess) for price, excess in pairs]
    words = (
        listing("Write the Lagrangian, in which ", listed(excesses))
        if excesses
        else s.say("Write the Lagrangian."),
        s.say("Add to the objective the inner product of each multiplier with what it multiplies."),
    )
    inside = [condition for each in w.minima for condition in each.inside]
    return step(
        "The Lagrangian",
        [write("{a} = {b}", a=left, b=whole), *[write("= {a}", a=gathered)] * (gathered != whole)],
        why if w.prices else s.say("With no constraint, it is the objective."),
        s.checker.check(
            s.say(
                "the lines agree at a random point"
                + ", and are ${optimum}$ at the solution" * len(s.solutions)
            ),
            ([equal(whole, gathered)], points),
            ([equal(whole, s.optimum)], s.solutions),
        ),
        *typable([s.asker.value("lagrangian", words, left, whole, own, inside)]),
    )


def _beyond(s: Setting) -> str:
    return "−∞" if s.working.sign == 1 else "+∞"


def braced(s: Setting, each: Minimum) -> Text:
    template = "{{{part} : {inside}}}" if each.inside else "{{{part}}}"
    braced = write(template, part=each.part * s.working.sign, inside=each.inside)
    return extremum(s.working.sense(), each.variables, braced)


def _lines(s: Setting, each: Minimum) -> list[Text]:
    sign, lines = s.working.sign, []
    solved = [write("{z} = {a}", z=each.variables[0], a=each.best)] if each.best is not None else []
    if each.gradient is not None:
        lines.append(join("  ⇔  ", [write("{a} = 0", a=each.gradient * sign), *solved]))
    elif each.bound is not None:
        lines.append(write("{a} ≤ {b}", a=each.bound.left, b=each.bound.right))
    else:
        lines += solved
    value = restricted(each.value * sign, each.domain, _beyond(s))
    return [*lines, write("{a} = {b}", a=braced(s, each), b=value)]


def _claims(s: Setting, each: Minimum, distances: Sequence[float]) -> Iterator[Claim]:
    trials = s.trials(each, distances)
    yield [equal(each.part, each.value), *each.domain], s.solutions
    yield [at_most(each.value, each.part), *([each.bound] if each.bound else [])], trials
    stationary = [equal(each.gradient, 0)] if each.gradient is not None else []
    if each.best is None:
        yield stationary, s.solutions
        return
    # The formula for the point is tried with other multipliers too, which rest on no solver.
    for point in [*s.solutions * each.settled, s.anywhere]:
        best = np.broadcast_to(evaluate(each.best, point), each.variables[0].shape)
        inside = not any(s.checker.compare(condition, point)[0] for condition in each.domain)
        if np.isfinite(best).all() and inside:
            yield [equal(each.part, each.value), *stationary], [point | {each.variables[0]: best}]


def _questions(s: Setting, each: Minimum) -> Iterator[Question]:
    w, least, z = s.working, braced(s, each), names(each.variables)
    scope = [v for v in variables(each.part) if v not in each.variables]
    signs = [w.full.signs[v] for v in scope if v in w.full.signs]

    def words(prompt: str, hint: str) -> Words:
        return s.say(prompt, t=z, least=least), s.say(hint, t=z)

    if variables(each.domain):
        asked = words("Under which conditions is ${least}$ finite?", RAY if each.term else FREE)
        yield s.asker.conditions("constraint", asked, each.domain, scope, signs)
    if (best := each.best or each.kink) is not None:
        where = ", strictly inside those conditions" * bool(variables(each.domain))
        asked = words(f"Which ${{t}}$ reaches ${{least}}${where}?", KINK)
        yield s.asker.value("minimiser", asked, z, best, scope, each.domain + signs)
    if each.term:
        asked = words(f"What is ${{least}}${', where it is finite' * bool(each.domain)}?", PUT_BACK)
        yield s.asker.value(
            "conjugate", asked, least, each.value * w.sign, scope, each.domain + signs
        )


def _why(s: Setting, each: Minimum) -> Text:
    return s.say(each.why, z=names(each.variables), h=each.named and each.named.name)


def inner_minima(s: Setting) -> Iterator[Step]:
    """The members of a loop share a step, and the first of them stands for the rest."""
    alike: dict[object, list[Minimum]] = defaultdict(list)
    for each in s.working.minima:
        alike[stem(each.variables[0].name), each.why, each.named].append(each)
    for group in alike.values():
        over = names([variable for each in group for variable in each.variables])
        claims = [
            claim
            for k, each in enumerate(group * len(s.solutions))
            for claim in _claims(s, each, () if k else DISTANCES)
        ]
        yield step(
            s.say(f"{s.working.sense().title()}imise over ${{z}}$", z=over),
            listed([line for each in group for line in _lines(s, each)]),
            join(" ", [_why(s, group[0]), *[s.say("The others go likewise.")] * (len(group) > 1)]),
            s.checker.check(
                s.say("the solution reaches it, and no trial point does better"), *claims
            ),
            *typable([*_questions(s, group[0])]),
        )


def dual_function(s: Setting) -> Step:
    w = s.working
    left = write(
        "{g}({args})" if w.multipliers else "{g}", g=w.letters["g"], args=names(w.multipliers)
    )
    value = w.full.objective * w.sign
    lines = [write("{a} = {b}", a=left, b=restricted(value, w.full.conditions, _beyond(s)))]
    side = "a lower" if w.sign == 1 else "an upper"
    where = "For multipliers of the right signs, the" if w.full.signs else "The"
    return step(
        "The dual function",
        lines,
        s.say(f"Add these to the rest of ${{L}}$. {where} sum is {side} bound on (P)."),
        s.checker.check(
            s.say("at the solver's multipliers it is finite, and is ${optimum}$"),
            (w.full.feasible, s.solutions),
            s.reaches(value),
        ),
    )


def elimination(s: Setting) -> Iterator[Step]:
    w, lines = s.working, []
    for each in w.short.removals:
        line = write("{a} = {b}", a=each.multiplier, b=each.value)
        lines.append(write('{a},"  so "{b}', a=line, b=each.left) if each.left else line)
    if lines:
        # Any feasible point stays feasible when these take their values, and is no worse.
        points = [
            p
            | {
                e.multiplier: np.broadcast_to(evaluate(e.value, p), e.multiplier.shape)
                for e in w.short.removals
            }
            for p in s.solutions
        ]
        yield step(
            "Eliminate multipliers",
            listed(lines),
            s.say(" ".join(dict.fromkeys(each.why for each in w.short.removals))),
            s.checker.check(
                s.say("with these values the dual function is still finite, and is ${optimum}$"),
                ([equal(w.full.objective * w.sign, s.optimum), *w.full.feasible], points),
            ),
        )


def dual(s: Setting) -> Step:
    w = s.working
    value, feasible = w.short.objective * w.sign, w.short.feasible
    scope = [each for each in w.multipliers if each not in w.short.solved]
    hint = s.say("Add up the inner optima, and keep every condition that they need.")
    kept = (
        s.say(" Write it in ${a}$ alone.", a=names(scope))
        if w.short.removals and scope
        else s.say("")
    )
    prompts = [
        join("", [s.say(text), kept])
        for text in (f"What does the dual {w.sense(False)}imise?", "Under which constraints?")
    ]
    questions = [s.asker.value("dual", (prompts[0], hint), w.letters["g"], value, scope, feasible)]
    if variables(feasible):
        questions.append(s.asker.conditions("constraint", (prompts[1], hint), feasible, scope))
    return step(
        "The dual (D)",
        w.dual_lines(),
        s.say("Take the best of these bounds. Its value is ${D}$."),
        s.checker.check(
            s.say("the solver's multipliers are feasible, with the value ${optimum}$"),
            (feasible, s.solutions),
            s.reaches(value),
        ),
        *typable(questions),
    )
