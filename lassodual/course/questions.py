"""An exercise with one answer, and a quiz of claims."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lassodual.course.evaluation import read_number
from lassodual.course.grammar import LONGEST
from lassodual.course.markup import button, folded, prose, shown, tag, warning
from lassodual.course.panel import Panel
from lassodual.errors import InputError
from lassodual.plot.notes import agrees, marked
from lassodual.plot.style import number


def answer_field(name: str, text: str, label: str) -> str:
    """A line to type in, which is sent by Enter or by its button."""
    plain = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "off"}
    # One character more than is read, so that a longer text is refused and not cut short.
    kept = text[: LONGEST + 1]
    field = tag("input", type="text", name=name, value=kept, aria_label=label, data_next=1, **plain)
    return tag("form", field, tag("button", "Check", type="submit"))


def _choices(options: Sequence[str], name: str, chosen: str | None) -> str:
    return "".join(button(o, name, o, aria_pressed=str(o == chosen).lower()) for o in options)


class Question(Panel):
    """`correct` is `None` until there is an answer that can be read."""

    def __init__(
        self, question: str, expected: float | str, why: str, hint: str, options: Sequence[str]
    ) -> None:
        super().__init__()
        self.question, self.expected, self.options = question, expected, options
        self.why, self.hint = why, hint
        self.text, self.feedback = "", ""
        self.correct: bool | None = None

    def receive(self, name: str, text: str) -> None:
        self.text, self.correct, self.feedback = text, None, ""
        if not text.strip():
            return
        try:
            answer = text if self.options else read_number(text)
        except InputError as error:
            self.feedback = warning(str(error))
            return
        self.correct = agrees(answer, self.expected)
        read = "" if self.options else f"Your answer reads as {_written(answer)}."
        words = prose(self.why if self.correct else self.hint)
        self.feedback = marked(self.correct, html.escape(read) + words)

    def _solution(self) -> str:
        answer = html.escape(f"The answer is {_written(self.expected)}.")
        return folded("Solution", tag("div", answer), prose(self.why))

    def live(self) -> str:
        entry = _choices(self.options, "answer", self.text)
        row = tag("div", entry or answer_field("answer", self.text, "Your answer"), class_="row")
        mark = tag("div", self.feedback, class_="mark", role="status")
        return tag("div", prose(self.question), row, mark, self._solution(), class_="asked")

    def printed(self) -> str:
        options = html.escape(f"One of: {'; '.join(self.options)}.") * bool(self.options)
        return prose(self.question) + options + folded("Hint", prose(self.hint)) + self._solution()


def _written(answer: float | str) -> str:
    return answer if isinstance(answer, str) else number(answer, 10)


def ask(
    question: str,
    expected: float | str,
    *,
    why: str,
    hint: str,
    options: Sequence[str] = (),
    value: Any = None,
) -> Question:
    """An exercise whose answer is a number, or one of `options`. The texts are Markdown.

    `value` answers it from the code.
    """
    if len(options) and expected not in options:
        raise InputError(f"The expected answer {expected!r} must be one of the options.")
    asked = Question(question, expected if len(options) else float(expected), why, hint, [*options])
    asked.receive("answer", "" if value is None else str(value))
    return asked


@dataclass(frozen=True)
class Claim:
    """`text` and `why` are Markdown. `evidence` returns outputs that try the claim on numbers."""

    text: str
    true: bool
    why: str
    evidence: Callable[[], Sequence[Any]] = list


class Quiz(Panel):
    """One claim at a time. The first answer to each is the one that counts."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        super().__init__()
        self.claims, self.place = claims, 0
        self.answers: dict[int, bool] = {}
        self._explained: dict[int, str] = {}

    @property
    def score(self) -> int:
        return sum(self.claims[place].true == said for place, said in self.answers.items())

    def receive(self, name: str, text: str) -> None:
        if name == "answer":
            self.answers.setdefault(self.place, text == "True")
        elif name == "restart":
            self.place, self.answers = 0, {}
        else:
            self.place = int(text) % len(self.claims)

    def prepare(self) -> None:
        self._explanation(self.place)

    def _explanation(self, place: int) -> tuple[str, str]:
        claim = self.claims[place]
        if place not in self._explained:
            self._explained[place] = "".join(map(shown, claim.evidence()))
        return f"It is {str(claim.true).lower()}.{prose(claim.why)}", self._explained[place]

    def live(self) -> str:
        place, count, said = self.place, len(self.claims), self.answers.get(self.place)
        score = f"Score: {self.score} right of {len(self.answers)} answered."
        heading = tag(
            "div",
            button("Previous", "previous", place - 1),
            tag("b", f"Claim {place + 1} of {count}"),
            button("Next", "next", place + 1, data_next=1),
            tag("b", score, role="status"),
            button("Start again", "restart"),
            class_="controls",
        )
        if said is None:
            below = tag("div", _choices(["True", "False"], "answer", None), class_="row")
        else:
            words, evidence = self._explanation(place)
            below = marked(said == self.claims[place].true, words, wrong="No.") + evidence
        return heading + tag("div", prose(self.claims[place].text), below, class_="step")

    def printed(self) -> str:
        return "".join(
            tag(
                "div",
                tag("b", f"Claim {place + 1}: true or false?"),
                prose(claim.text),
                folded("Solution", *self._explanation(place)),
                class_="item",
            )
            for place, claim in enumerate(self.claims)
        )


def quiz(claims: Sequence[Claim], value: bool | Sequence[bool] | None = None) -> Quiz:
    """Claims to judge as true or false, with a score. `value` answers the first from the code."""
    answers = [] if value is None else list(value) if isinstance(value, Sequence) else [value]
    if not claims or len(answers) > len(claims) or {*answers} - {True, False}:
        raise InputError("A quiz needs claims, and as value True, False or a list of those.")
    found = Quiz(claims)
    found.answers, found.place = dict(enumerate(map(bool, answers))), max(len(answers) - 1, 0)
    return found
