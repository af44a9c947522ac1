"""What an audit keeps of its records, in constant memory, and the cause that they share."""

import re
from collections import Counter
from typing import Any

from lassodual import conventions
from lassodual.campaign import Record
from lassodual.verbs.audit.cases import Case, Cases
from lassodual.verbs.audit.judge import FAILURES, WRONG, Outcome, examine
from lassodual.verbs.check.findings import Cause, Finding

Example = tuple[Case, Record]

# This many wrong answers are diagnosed, and a common cause needs a few of them at least.
EXAMINED, FEWEST = 40, 3
# The share of them that it needs. A solver of another problem has faults of its own as well.
OTHER_SHARE, OWN_SHARE = 1 / 2, 4 / 5
# With fewer rows, factors of 2, √n, n/2 and n cannot be told apart.
TELLING_ROWS = 5
# Errors that start alike are taken for one, and no more than this many are told apart.
ERROR_START, MOST_EXAMPLES = 40, 100
# A solver that has answered nothing is given up after so many hangs or crashes.
HOPELESS = {Outcome.TIMED_OUT: 5, Outcome.CRASHED: 60}
# Otherwise it may hang in one whole family, and this many times more.
SPARE_HANGS = 20

OTHER_PROBLEM = {
    Cause.ALPHA_TIMES_N: "α is multiplied by n, the number of rows",
    Cause.ALPHA_TIMES_2: "α is multiplied by 2",
    Cause.OTHER_ALPHA: "α is taken for zero",
    Cause.OTHER_LOSS: "it minimises the other loss",
    Cause.STANDARDISED: "the columns are standardised",
    Cause.INTERCEPT_FITTED: "an intercept is fitted",
    Cause.INTERCEPT_MISSING: "the intercept is left out",
    Cause.KEYWORD_IGNORED: "a keyword is ignored",
    Cause.OPPOSITE_SIGN: "the coefficients have the opposite sign",
}
OWN_FAULT = {
    Cause.STOPPED_EARLY: "x is near the optimum but not at it, as when a solver stops early",
    Cause.MISSING_COLUMN: "a column is wrongly left at zero",
    Cause.FLOAT32: "x is in float32, which cannot hold a good enough answer",
    Cause.WRONG_INTERCEPT: "the intercept is wrong",
    Cause.INFEASIBLE: "x is negative where it must not be",
}
POWERS = {
    1: OTHER_PROBLEM[Cause.ALPHA_TIMES_N],
    -1: "α is divided by n, the number of rows",
    0.5: "α is multiplied by √n",
    -0.5: "α is divided by √n",
}
UNSTANDARDISED = "the columns are not standardised"


def telling(case: Case, record: Record) -> bool:
    """Whether a wrong answer can show which other problem it solves. One nonzero fits many."""
    nonzeros = sum(entry != 0 for entry in record["x"])
    return nonzeros > 1 and case.alpha > 0 and len(case.y) >= TELLING_ROWS


def _phrase(finding: Finding, case: Case) -> str:
    """A finding in words that do not depend on the instance."""
    if finding.cause == Cause.OTHER_ALPHA and finding.factor:
        rows = len(case.y)
        known = {rows**power: words for power, words in POWERS.items()}
        known[rows / 2] = "α is multiplied by n/2, as when the loss is the mean square"
        known[0.5] = "α is halved, as when the loss has no factor ½"
        return known.get(finding.factor, f"α is multiplied by {finding.factor:.3g}")
    if finding.cause == Cause.KEYWORD_IGNORED and not case.keywords:
        # The model's weights then come from its convention.
        return UNSTANDARDISED
    return (OTHER_PROBLEM | OWN_FAULT).get(finding.cause, "")


class Tally:
    def __init__(self, cases: Cases, count: int) -> None:
        self.cases, self.count = cases, count
        self.table: dict[str, Counter[str]] = {}
        self.totals: Counter[str] = Counter()
        self.examples: dict[Any, Example] = {}
        self.examined: list[Example] = []
        self.notes: dict[str, tuple[int, str]] = {}

    def add(self, index: int, record: Record) -> None:
        outcome = record["outcome"]
        self.table.setdefault(record["family"], Counter())[outcome] += 1
        self.totals[outcome] += 1
        for note in ("printed", "warning"):
            if note in record and outcome == Outcome.RIGHT:
                times, first = self.notes.get(note, (0, record[note]))
                self.notes[note] = times + 1, first
        if outcome not in FAILURES:
            return
        case, wrong = self.cases[index], outcome in WRONG
        if wrong and len(self.examined) < EXAMINED and telling(case, record):
            self.examined.append((case, record))
        error = re.sub(r"[\d\W]", "", record["detail"])[:ERROR_START]
        key = outcome, case.family if wrong else error if outcome == Outcome.RAISED else ""
        if key in self.examples:
            if case.A.size < self.examples[key][0].A.size:
                self.examples[key] = case, record
        elif wrong or len(self.examples) < MOST_EXAMPLES:
            self.examples[key] = case, record

    def hopeless(self) -> bool:
        """Whether going on would only cost time."""
        if self.totals.keys() <= HOPELESS.keys():
            return any(self.totals[outcome] >= most for outcome, most in HOPELESS.items())
        return self.totals[Outcome.TIMED_OUT] > self.count + SPARE_HANGS

    def common_cause(self, rtol: float) -> tuple[str, bool]:
        """The cause in words, if there is one, and whether it is that another problem is solved."""
        votes: Counter[tuple[tuple[str, ...], bool]] = Counter()
        for case, record in self.examined:
            findings = examine(case, record, rtol).findings
            other = [finding for finding in findings if finding.cause in OTHER_PROBLEM]
            votes[tuple(_phrase(each, case) for each in other or findings[:1]), bool(other)] += 1
        for (phrases, is_other), times in votes.most_common(1):
            share = OTHER_SHARE if is_other else OWN_SHARE
            if all(phrases) and times >= FEWEST and times > share * votes.total():
                which = "all" if times == votes.total() else f"{times} of the"
                text = f"One cause explains {which} {votes.total()} wrong answers examined: "
                return f"{text}{' and '.join(phrases)}.{self._advice(phrases)}", is_other
        return "", False

    def _advice(self, phrases: tuple[str, ...]) -> str:
        """The convention, or the other change, under which the solver would be right."""
        declared = conventions.get(self.cases.convention, self.cases.loss)
        power = declared.power + sum(power for power, words in POWERS.items() if words in phrases)
        flipped = OTHER_PROBLEM[Cause.STANDARDISED] in phrases or UNSTANDARDISED in phrases
        wanted, advice = (power, declared.standardises != flipped), ""
        rows = (conventions.get(name, declared.loss) for name in conventions.names(declared.loss))
        row = next((row for row in rows if (row.power, row.standardises) == wanted), None)
        if row and wanted != (declared.power, declared.standardises):
            advice += f' That is the convention "{row.name}": declare it and audit again.'
        if OTHER_PROBLEM[Cause.INTERCEPT_FITTED] in phrases:
            advice += " No convention implies an intercept, so turn it off."
        return advice
