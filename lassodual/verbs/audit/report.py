"""The result of an audit, and how it reads."""

import html
import textwrap
from collections import Counter
from dataclasses import dataclass

import numpy as np

from lassodual.results import Result, Verdict
from lassodual.verbs.audit.examples import Failure
from lassodual.verbs.audit.outcomes import FAILURES, WRONG, Outcome
from lassodual.verbs.audit.tally import Tally

# These columns are always printed, and the others where they are not empty.
USUAL = (Outcome.RIGHT, *WRONG, Outcome.RAISED, Outcome.TIMED_OUT)
SHOWN_FAILURES, NAMED, WIDTH = 3, 12, 100
# A test with more entries of A than this is not printed.
LONGEST_TEST = 100
NOTES = {"printed": "It printed", "warning": "It warned"}


def _is_plain(failure: Failure) -> bool:
    data = np.append(failure.A, failure.y)
    return failure.alpha > 0 and bool(np.isin(data, range(-9, 10)).all())


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
    """`table` counts each family's outcomes. `failures` has wrong answers first, smallest first.

    `cause` is the part of `diagnosis` that says what most wrong answers share, if anything.
    """

    verdict: Verdict
    solver: str
    loss: str
    penalty: str
    dtype: str
    convention: str
    rtol: float
    diagnosis: str
    cause: str
    table: dict[str, dict[str, int]]
    failures: tuple[Failure, ...]

    @property
    def totals(self) -> Counter[str]:
        """The outcomes of all families together."""
        return sum(map(Counter, self.table.values()), Counter())

    def _grid(self) -> list[list[str]]:
        totals = self.totals
        columns = [outcome for outcome in Outcome if outcome in USUAL or totals[outcome]]
        return [["family", *columns]] + [
            [family, *(str(counts.get(outcome) or "·") for outcome in columns)]
            for family, counts in [*self.table.items(), ("all", totals)]
        ]

    def _title(self) -> str:
        return (
            f"Audit of {self.solver}: {self.loss} loss, {self.penalty} penalty, "
            f"{self.convention} convention, {self.dtype}, rtol {self.rtol:g}"
        )

    def _paragraphs(self) -> list[str]:
        """A few examples, and then the verdict."""
        wrong = [failure for failure in self.failures if failure.outcome in WRONG]
        # Faults of scale shrink furthest, and would crowd out those that plain numbers show.
        plain = sorted(wrong[1:], key=lambda failure: not _is_plain(failure))
        shown = wrong[:1] + ([] if self.cause else plain[: SHOWN_FAILURES - 1])
        shown += self.failures[len(wrong) :][:SHOWN_FAILURES]
        found = []
        for failure in shown:
            rows, cols = failure.A.shape
            title = f"{failure.outcome.capitalize()}, {rows} × {cols}, from {failure.family}."
            found.append(textwrap.fill(f"{title} {failure.diagnosis}", WIDTH))
            test = failure.test if rows * cols <= LONGEST_TEST else "(Its test is in `failures`.)"
            found.append(textwrap.indent(test.rstrip(), "    "))
        if hidden := len(self.failures) - len(shown):
            found.append(f"`failures` holds {hidden} more; --json prints them all.")
        return [*found, textwrap.fill(f"{self.verdict}: {self.diagnosis}", WIDTH)]

    def __repr__(self) -> str:
        grid = self._grid()
        first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
        lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in grid)
        return "\n\n".join([self._title(), "\n".join(lines), *self._paragraphs()])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"
            for place, row in enumerate(self._grid())
            for tag in ["td" if place else "th"]
        )
        text = "".join(f"<pre>{html.escape(part)}</pre>" for part in self._paragraphs())
        return f"<table><caption>{html.escape(self._title())}</caption>{rows}</table>{text}"


def verdict(tally: Tally) -> Verdict:
    if any(tally.totals[outcome] for outcome in FAILURES):
        return Verdict.FAIL
    return Verdict.INCONCLUSIVE if tally.totals[Outcome.INCONCLUSIVE] else Verdict.PASS


def diagnosis(tally: Tally, total: int, cause: str, failures: tuple[Failure, ...]) -> str:
    """The counts, and whatever can be said once for many failures."""
    totals, done = tally.totals, tally.totals.total()
    counts = ", ".join(f"{totals[outcome]} {outcome}" for outcome in Outcome if totals[outcome])
    parts = [f"Of {done} instances: {counts}."]
    if totals[Outcome.RIGHT] == total:
        parts = [f"All {total} answers are proved optimal, to within rtol."]
    if done < total:
        parts.append(
            f"The other {total - done} were not run, as the solver hung or crashed too often. "
            "If it is only slow, raise timeout or startup."
        )
    wrong = [failure for failure in failures if failure.outcome in WRONG]
    if wrong:
        families = [name for name, row in tally.table.items() if row.keys() & WRONG]
        named = ", ".join(families) if len(families) <= NAMED else f"{len(families)} families"
        parts.append(f"It is wrong in {named}.")
        parts.append(cause or f"On the smallest example: {wrong[0].diagnosis}")
    others = (f"{each.outcome.capitalize()}: {each.diagnosis}" for each in failures[len(wrong) :])
    parts += list(dict.fromkeys(others))[:NAMED]
    if totals[Outcome.INCONCLUSIVE]:
        parts.append(
            "An inconclusive answer is not proved right, nor wrong by more than rounding explains."
        )
    for note, (times, first) in tally.notes.items():
        parts.append(f"{NOTES[note]} beside {times} right answers, which is no failure: {first!r}.")
    return " ".join(parts)
