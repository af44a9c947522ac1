"""A derivation, and how it reads in a terminal, in Markdown and in LaTeX."""

from dataclasses import dataclass, field
from typing import Any

from lassodual.arithmetic.symbolic.printing import write
from lassodual.arithmetic.symbolic.text import Text, join, number
from lassodual.results import Result, Verdict

PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=25mm]{geometry}
\begin{document}
"""


def prose(template: str, **parts: Any) -> Text:
    """A sentence, with its mathematics between dollar signs."""
    pieces = [Text(piece, piece.replace("′", "$'$")) for piece in template.split("$")]
    for k in range(1, len(pieces), 2):
        plain, latex = write(pieces[k].plain, **parts)
        pieces[k] = Text(plain, f"${latex.strip()}$")
    return join("", pieces)


@dataclass(frozen=True, repr=False, eq=False)
class Check(Result):
    """What was tried in floats, with the largest error of a failed comparison, or else of any."""

    about: str
    passed: bool
    error: float
    tolerance: float
    sentence: Text = field(repr=False)
    decisive: bool = field(repr=False)

    def report(self) -> Text:
        finite = self.error < float("inf")
        error = number(float(f"{self.error:.1g}")) if finite else write("∞")
        outcome = "Checked" if self.passed else "FAILED"
        return join("", [prose(f"{outcome}: "), self.sentence, prose(" (off by ${e}$).", e=error)])


@dataclass(frozen=True, repr=False, eq=False)
class Step(Result):
    """`formula` is in Unicode and `latex` is for math mode. Both may have several lines."""

    title: str
    formula: str
    latex: str
    reason: str
    check: Check
    lines: tuple[Text, ...] = field(repr=False)
    sentence: Text = field(repr=False)


def step(title: str, lines: list[Text], reason: Text, check: Check) -> Step:
    formula = "\n".join(line.plain for line in lines)
    latex = r"\begin{gathered} " + r" \\ ".join(line.latex for line in lines) + r" \end{gathered}"
    return Step(title, formula, latex, reason.plain, check, tuple(lines), reason)


@dataclass(frozen=True, repr=False, eq=False)
class Derivation(Result):
    """The verdict is `consistent` if every check passed: checks are evidence, not proof."""

    route: str
    verdict: Verdict
    steps: tuple[Step, ...]
    title: str = field(repr=False)
    legend: tuple[Text, ...] = field(repr=False)

    def _data(self) -> Text:
        entries = [prose("${entry}$", entry=entry) for entry in self.legend]
        return join("", [prose("The data: "), join("; ", entries), prose(".")])

    def text(self) -> str:
        """Unicode, for a terminal."""
        blocks = [f"{self.title}\n{self._data().plain}"]
        for count, each in enumerate(self.steps, 1):
            lines = [f"{count}. {each.title}", *(f"       {line.plain}" for line in each.lines)]
            mark = "✓" if each.check.passed else "✗"
            blocks.append(
                "\n".join([*lines, f"   {each.reason}", f"   {mark} {each.check.report().plain}"])
            )
        return "\n\n".join(blocks)

    def markdown(self) -> str:
        blocks = [f"### {self.title}", self._data().latex]
        for count, each in enumerate(self.steps, 1):
            blocks += [
                f"**{count}. {prose(each.title).latex}.** {each.sentence.latex}",
                f"$$\n{each.latex}\n$$",
            ]
            blocks.append(f"> {each.check.report().latex}")
        return "\n\n".join(blocks) + "\n"

    def latex(self, standalone: bool = True) -> str:
        """A whole document, or without `standalone` a section for one that loads amsmath."""
        lines = [rf"\section*{{{self.title}}}", rf"{{\raggedright {self._data().latex}\par}}"]
        lines.append(r"\begin{enumerate}\raggedright")
        for each in self.steps:
            lines += [
                r"\begin{samepage}",
                rf"\item \textbf{{{prose(each.title).latex}.}} {each.sentence.latex}",
                r"\begin{center}",
            ]
            # Unlike a display, a formula in running text breaks where it is too long for the page.
            lines.append(
                " \\\\[4pt]\n".join(rf"$\displaystyle {line.latex}$" for line in each.lines)
            )
            lines += [
                r"\end{center}",
                rf"{{\small {each.check.report().latex}\par}}",
                r"\end{samepage}\pagebreak[1]",
            ]
        body = "\n".join([*lines, r"\end{enumerate}", ""])
        return f"{PREAMBLE}{body}\\end{{document}}\n" if standalone else body

    __repr__ = text
    _repr_markdown_ = markdown
    # Notebooks prefer HTML to Markdown, and would show a result's table in place of the formulas.
    _repr_html_ = None  # type: ignore[assignment]
