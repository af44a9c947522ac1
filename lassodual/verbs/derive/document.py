"""A derivation, and how it reads in a terminal, in Markdown and in LaTeX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lassodual.arithmetic.symbolic.printing import prose, show, write
from lassodual.arithmetic.symbolic.text import Text, join, number
from lassodual.results import Result, Verdict
from lassodual.verbs.derive.alignment import aligned
from lassodual.verbs.derive.questions import Question

PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=25mm]{geometry}
\begin{document}
"""


@dataclass(frozen=True, repr=False, eq=False)
class StepCheck(Result):
    """What was tried in floats, with the largest error of a failed comparison, or else of any.

    The error is absolute for terms up to 1, and a share of larger ones. It is NaN if there was
    no point to try.
    """

    about: str
    passed: bool
    error: float
    tolerance: float
    sentence: Text = field(repr=False)
    decisive: bool = field(repr=False)

    def report(self) -> Text:
        if math.isnan(self.error):
            return prose("Not checked, for want of a reliable solution.")
        error = number(float(f"{self.error:.1g}"))
        outcome = "Checked" if self.passed else "FAILED"
        return join("", [prose(f"{outcome}: "), self.sentence, prose(" (off by ${e}$).", e=error)])


@dataclass(frozen=True, repr=False, eq=False)
class Step(Result):
    """`formula` is in Unicode and `latex` is for math mode. Both may have several lines."""

    title: str
    formula: str
    latex: str
    reason: str
    check: StepCheck
    heading: Text = field(repr=False)
    lines: tuple[Text, ...] = field(repr=False)
    sentence: Text = field(repr=False)
    questions: tuple[Question, ...] = field(repr=False)


def display(lines: Sequence[Text]) -> Text:
    latex = rf"\begin{{aligned}} {aligned(lines)} \end{{aligned}}".replace("\n", " ")
    return Text("\n".join(line.plain for line in lines), latex)


def step(
    title: str | Text, lines: list[Text], reason: Text, check: StepCheck, *questions: Question
) -> Step:
    heading = prose(title) if isinstance(title, str) else title
    shown = heading.plain, *display(lines), reason.plain
    return Step(*shown, check, heading, tuple(lines), reason, questions)


def labelled(label: str, lines: list[Text]) -> list[Text]:
    """The first line carries the label, and the others stand under it."""
    under = [
        Text(" " * (len(label) + 2) + each.plain, rf"\quad {each.latex}") for each in lines[1:]
    ]
    return [write(f'"{label}"  {{line}}', line=line) for line in lines[:1]] + under


def program(sense: str, objective: Any, conditions: list[Text]) -> list[Text]:
    """The lines of an optimisation problem."""
    return labelled(sense, [show(objective)]) + labelled("subject to", conditions)


def extremum(sense: str, over: list[Any], of: Any) -> Text:
    """`min` or `max` of a formula, with the variables under it."""
    listed = join(",", [*map(show, over)])
    under = Text(listed.plain if len(over) == 1 else f"({listed.plain})", f"{{{listed.latex}}}")
    return write(sense + "_{under} {of}", under=under, of=of)


@dataclass(frozen=True, repr=False, eq=False)
class Derivation(Result):
    """The verdict is `consistent` if every check passed: checks are evidence, not proof.

    Each way of writing it leaves out the lines of checks with `checks=False`.
    """

    route: str
    verdict: Verdict
    steps: tuple[Step, ...]
    title: str = field(repr=False)
    legend: Text = field(repr=False)

    def text(self, checks: bool = True) -> str:
        """Unicode, for a terminal."""
        blocks = [f"{self.title}\n{self.legend.plain}"]
        for count, each in enumerate(self.steps, 1):
            lines = [f"{count}. {each.title}", *(f"       {line.plain}" for line in each.lines)]
            lines.append(f"   {each.reason}")
            if checks:
                lines.append(f"   {'✓' if each.check.passed else '✗'} {each.check.report().plain}")
            blocks.append("\n".join(lines))
        return "\n\n".join(blocks)

    def markdown(self, checks: bool = True) -> str:
        blocks = [f"### {self.title}", self.legend.latex]
        for count, each in enumerate(self.steps, 1):
            blocks.append(f"**{count}. {each.heading.latex}.** {each.sentence.latex}")
            blocks.append(f"$$\n{each.latex}\n$$")
            blocks += [f"> {each.check.report().latex}"] * checks
        return "\n\n".join(blocks) + "\n"

    def latex(self, standalone: bool = True, checks: bool = True) -> str:
        """A whole document, or without `standalone` a section for one that loads amsmath."""
        lines = [rf"\section*{{{self.title}}}", rf"{{\raggedright {self.legend.latex}\par}}"]
        lines.append(r"\begin{enumerate}\raggedright\allowdisplaybreaks[1]")
        for each in self.steps:
            lines.append(rf"\item \textbf{{{each.heading.latex}.}} {each.sentence.latex}")
            lines += [r"\begin{align*}", aligned(each.lines), r"\end{align*}"]
            lines += [rf"{{\small {each.check.report().latex}\par}}"] * checks
        body = "\n".join([*lines, r"\end{enumerate}", ""])
        return f"{PREAMBLE}{body}\\end{{document}}\n" if standalone else body

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()

    # Notebooks prefer HTML to Markdown, and would show a result's table in place of the formulas.
    _repr_html_ = None  # type: ignore[assignment]


def listing(opening: str, entries: list[Text]) -> Text:
    """A sentence that lists formulas."""
    listed = join("; ", [prose("${entry}$", entry=entry) for entry in entries])
    return join("", [prose(opening), listed, prose(".")])


def derivation(route: str, title: str, legend: Text, steps: Sequence[Step]) -> Derivation:
    failed = [each.check for each in steps if not each.check.passed]
    # Only a check that does not rest on the solver's answer can show a formula wrong.
    doubt = Verdict.REFUTED if any(check.decisive for check in failed) else Verdict.INCONCLUSIVE
    return Derivation(route, doubt if failed else Verdict.CONSISTENT, tuple(steps), title, legend)
