"""The exercise in which the student derives. The steps and their cases all come from `derive`."""

import html
import re
from collections.abc import Sequence
from enum import Enum
from functools import cache, partial
from typing import Any

from lassodual.arithmetic.symbolic.text import Text
from lassodual.course.grammar import SPELLED
from lassodual.course.marking import Marking, can_be_asked, mark
from lassodual.course.markup import button, folded, formula, prose, tag, warning
from lassodual.course.panel import Panel
from lassodual.course.questions import answer_field
from lassodual.errors import InputError
from lassodual.plot.notes import marked, table
from lassodual.verbs.derive import derive

TYPING = r"""
| For | Type |
|:--|:--|
| $Mv$, $M^\top v$, $M^{-1}v$ | `Mv` or `M*v`, `M'v` or `M^T v`, `M^-1 v` |
| $\langle a, b\rangle$, $\sum_i a_i b_i$ | `<a, b>` or `a'b`, `sum_i a_i b_i` or `sum(a*b)` |
| $\tfrac12‖v‖_2^2$, $‖v‖_1$, $‖v‖_\infty$ | `1/2 norm(v)^2`, `norm(v, 1)`, `norm(v, inf)`, or with double bars and `_1`, `_inf` |
| The norm of each group | `norm(v_g)` |
| An entry, counted from 0; a slice | `v_0` or `v[0]`; `v[:2]` |
| Matrices | `tr(M)`, `det(M)`, `norm_op(M)`, `norm_tr(M)`, `I`, `M >> 0` |
| Conditions, entry by entry | `0 <= v <= 1 and sum(v) = 0` |
| Functions, entry by entry | `abs`, `sqrt`, `exp`, `log`, `sign`, `max(v, 0)` |

Greek letters may be spelled out. Unicode and simple LaTeX are read too.
"""  # noqa: E501 (a row of a table)


class Shown(Enum):
    ON_REQUEST = "Shown on request."
    UNMARKABLE = "Shown, since it cannot be marked on numbers."


def _sentence(text: Text) -> str:
    """Its LaTeX has the formulas between `$`."""
    parts = re.split(r"(?<!\\)\$", text.latex)
    return "".join(formula(part) if k % 2 else html.escape(part) for k, part in enumerate(parts))


def _line(step: Any, *content: str) -> str:
    return tag("div", tag("b", _sentence(step.heading)), tag("div", *content), class_="line")


def _hint(question: Any) -> str:
    return tag("div", tag("b", "Hint. "), _sentence(question.hint))


def _solution(question: Any) -> str:
    return tag("div", formula(f"{question.left.latex} {question.answer.latex}"), class_="formula")


def _whole(step: Any) -> str:
    lines = (tag("div", formula(line.latex), class_="formula") for line in step.lines)
    return "".join(lines) + tag("div", _sentence(step.sentence), class_="aside")


class Exercise(Panel):
    """`answers` has what the student wrote for each question so far, or else why it was shown."""

    def __init__(self, steps: Sequence[Any]) -> None:
        super().__init__()
        self.steps = steps
        self.questions = [question for step in steps for question in step.questions]
        self.names = frozenset(name for question in self.questions for name in question.symbols)
        self._can_be_asked = cache(partial(can_be_asked, names=self.names))
        self.answers: list[str | Shown] = []
        self._advance()

    def prepare(self) -> None:
        for question in self.questions[len(self.answers) + 1 :][:1]:
            self._can_be_asked(question)

    @property
    def question(self) -> Any:
        """The one that is being asked, or `None` after the last."""
        return next(iter(self.questions[len(self.answers) :]), None)

    def answer(self, text: str) -> Marking:
        """Mark `text` as the next step, and go on if it is right."""
        if (question := self.question) is None:
            raise InputError("The derivation is finished, so there is no step to answer.")
        self.text, found = text, mark(question, text, self.names)
        if found.correct:
            self._advance(text)
            self.feedback = marked(True, "On to the next step.")
        elif found.correct is None:
            self.feedback = warning(found.message)
        else:
            numbers = table(found.counterexample)._repr_html_() if found.counterexample else ""
            self.feedback = marked(False, html.escape(found.message) + numbers + _hint(question))
        return found

    def _advance(self, *answered: str | Shown) -> None:
        self.answers += answered
        self.text, self.feedback = "", ""
        while self.question and not self._can_be_asked(self.question):
            self.answers.append(Shown.UNMARKABLE)

    def receive(self, name: str, text: str) -> None:
        action, _, place = name.partition(":")
        if action == "restart":
            self.answers = []
            self._advance()
        # A second click or Enter may arrive after its question is done.
        elif self.question is not None and place == str(len(self.answers)):
            if action == "reveal":
                self._advance(Shown.ON_REQUEST)
            elif action == "hint":
                self.feedback = _hint(self.question)
            elif text.strip():
                self.answer(text)

    def _lines(self) -> tuple[list[str], str]:
        """The steps so far, and the title of the one under way.

        A step that asks nothing may give the next answers away, so it waits until they are in.
        """
        lines: list[str] = []
        answers, due = iter(self.answers), None
        for step in self.steps:
            done = list(zip(step.questions, answers, strict=False))
            notes = [tag("div", _credit(text), class_="aside") for _, text in done]
            if len(done) < len(step.questions):
                begun = (
                    _line(step, _solution(q), n) for (q, _), n in zip(done, notes, strict=True)
                )
                return [*lines[:due], *begun], _sentence(step.heading)
            lines.append(_line(step, _whole(step), *notes))
            due = len(lines) if done else due
        return lines, ""

    def _asking(self, title: str) -> str:
        question, place = self.question, len(self.answers)
        names = (f"{n} ({SPELLED[n]})" if n in SPELLED else n for n in question.symbols)
        return "".join(
            [
                tag("b", f"Step {place + 1} of {len(self.questions)}. {title}. "),
                tag("span", _sentence(question.prompt)),
                tag(
                    "div",
                    tag("span", formula(question.left.latex) if question.left.plain else ""),
                    answer_field(f"answer:{place}", self.text, "Your step"),
                    button("Hint", f"hint:{place}"),
                    button("Show the solution", f"reveal:{place}"),
                    class_="row",
                ),
                tag("div", self.feedback, class_="mark", role="status"),
                tag("div", html.escape(f"You can use {', '.join(names)}."), class_="aside"),
                folded("How to type it", prose(TYPING)),
            ]
        )

    def live(self) -> str:
        lines, title = self._lines()
        own = sum(isinstance(answer, str) for answer in self.answers)
        score = f"The derivation is complete. You supplied {own} of {len(self.answers)} steps. "
        ending = tag("b", score) + button("Start again", "restart")
        box = tag("div", self._asking(title) if self.question else ending, class_="step asked")
        return tag("div", *lines) + box

    def printed(self) -> str:
        """What follows a question may give its answer away, so it is folded too."""
        lines, asked = [], False
        for step in self.steps:
            asked |= bool(step.questions)
            parts = [
                tag("div", _sentence(question.prompt))
                + formula(rf"{question.left.latex} \;?") * bool(question.left.plain)
                + folded("Hint", _sentence(question.hint))
                + folded("Solution", _solution(question))
                for question in step.questions
            ]
            given = folded("Show this step", _whole(step)) if asked else _whole(step)
            lines.append(_line(step, *parts or [given]))
        return "".join(lines)


def _credit(answer: str | Shown) -> str:
    if isinstance(answer, Shown):
        return answer.value
    return "✓ You wrote " + tag("code", html.escape(answer))


def exercise(problem: Any, *, symbols: Any = None, value: Sequence[str] = ()) -> Exercise:
    """Let a student derive the dual of a model or of a `cvxpy.Problem`, one marked step at a time.

    Show the result in a notebook. `symbols` is as in `derive`, and `value` answers the first steps
    from the code.
    """
    found = Exercise(derive(problem, **({} if symbols is None else {"symbols": symbols})).steps)
    if not found.questions:
        raise InputError("This derivation has no step that can be marked. `derive` prints it.")
    for text in [value] if isinstance(value, str) else value:
        if not found.answer(text).correct:
            break
    return found
