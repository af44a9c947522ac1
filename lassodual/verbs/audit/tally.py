"""What an audit keeps of its records, in constant memory."""

import re
from collections import Counter
from typing import Any

from lassodual.campaign import Record
from lassodual.verbs.audit.cases import Cases
from lassodual.verbs.audit.causes import Example, telling
from lassodual.verbs.audit.outcomes import FAILURES, WRONG, Outcome

# This many wrong answers are diagnosed, at a tenth of a second or more each.
EXAMINED = 20
# Errors that start alike are taken for one, and no more than this many are told apart.
ERROR_START, MOST_EXAMPLES = 40, 100
# A solver that has answered nothing is given up after so many hangs or crashes.
HOPELESS = {Outcome.TIMED_OUT: 5, Outcome.CRASHED: 60}
# Otherwise it may hang in one whole family, and this many times more.
SPARE_HANGS = 20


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
