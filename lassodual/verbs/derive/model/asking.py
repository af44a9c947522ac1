"""The questions that the steps of a model's derivation put to a student."""

from collections.abc import Iterator

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, evaluate, variables
from lassodual.arithmetic.symbolic.text import Text
from lassodual.verbs.derive.model.rules import why_conjugate
from lassodual.verbs.derive.model.setting import Setting, Side
from lassodual.verbs.derive.questions import KINK, PUT_BACK, RAY, Asker, Question, Words


def _asker(s: Setting) -> Asker:
    return Asker([s.A, *s.ops.constants], s.point)


def lagrangian(s: Setting, left: Text, whole: Expression) -> Question:
    priced = (s.z - s.fit) * s.sign
    words = (
        s.say("Write the Lagrangian, in which ${m}$ multiplies ${priced}$.", priced=priced),
        s.say("Add to the objective the inner product of the multiplier with what must be zero."),
    )
    return _asker(s).value("lagrangian", words, left, whole, whole, s.f.domain + s.g.domain)


def minimiser(
    s: Setting, side: Side, part: Expression, best: Expression | None
) -> Iterator[Question]:
    if best is not None:
        where = ", for a ${m}$ well inside the set where that is bounded" * bool(side.star_domain)
        words = (
            s.say(f"Which ${{t}}$ minimises ${{part}}${where}?", side, part=part),
            s.say(KINK, side),
        )
        yield _asker(s).value("minimiser", words, side.variable, best, s.p, side.star_domain)


def conjugate(
    s: Setting, side: Side, value: Expression, domain: list[Condition]
) -> Iterator[Question]:
    centre = s.point | {side.v.atom: evaluate(side.slope, s.point)}
    # The conjugate is that of the function alone, so the matrix has no part in it.
    asker, rule = Asker(list(s.ops.constants), centre), why_conjugate(side.function)
    what = "the supremum of $⟨{v}, {t}⟩ − {h}({t})$, with ${h}({t}) = {value}$"
    what += " on ${domain}$" * bool(side.domain)

    def words(prompt: str, hint: str) -> Words:
        return s.say(prompt, side, value=side.value, domain=side.domain), s.say(hint, side)

    if domain:
        asked = words(f"For which ${{v}}$ is {what}, finite?", f"{RAY} {rule}")
        yield asker.conditions("constraint", asked, domain, side.v)
    asked = words(f"What is {what}{', where it is finite' * bool(domain)}?", f"{PUT_BACK} {rule}")
    yield asker.value("conjugate", asked, s.write("{h}*({v})", side), value, side.v, domain)


def intercept(s: Setting) -> Question:
    words = (
        s.say("For which ${m}$ is the Lagrangian bounded below in ${b}$?"),
        s.say("Gather the terms in ${b}$. They are linear in it, and it is free."),
    )
    return _asker(s).conditions("constraint", words, s.balance, s.p)


def dual(s: Setting) -> Iterator[Question]:
    slopes = {"a": s.f.slope, "c": s.g.slope}
    hint = s.say("Put ${a}$ into ${f}*$ and ${c}$ into ${g}*$.", **slopes)
    words = s.say("What does the dual maximise?"), hint
    left = s.write("−{f}*({a}) − {g}*({c})", **slopes)
    yield _asker(s).value("dual", words, left, s.dual, s.p, s.feasible)
    if s.feasible:
        words = s.say("Under which constraints on ${m}$?"), hint
        yield _asker(s).conditions("constraint", words, s.feasible, s.p)


def way_back(
    s: Setting, side: Side, part: Expression, conditions: list[Condition]
) -> Iterator[Question]:
    """`part` holds the terms of the Lagrangian in the side's variable."""
    point = s.fit if side is s.f else s.x
    words = (
        s.say(
            "Which equation says that ${a}$ minimises ${part}$ over ${t}$?",
            side,
            a=point,
            part=part,
        ),
        s.say("Use the point that attains this minimum, or say that its value is reached."),
    )
    given = s.feasible + s.loss_domain + s.g.domain
    for condition in conditions:
        if variables(condition):
            yield _asker(s).way_back(words, condition, [s.x, s.b], [s.p], given)
