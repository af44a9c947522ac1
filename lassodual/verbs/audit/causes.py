"""What most wrong answers share. A cause is named only where `check` has repaired it."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from lassodual import conventions
from lassodual.campaign import Record
from lassodual.errors import InputError
from lassodual.results import Verdict
from lassodual.verbs.audit.case import Case
from lassodual.verbs.audit.outcomes import examine
from lassodual.verbs.check.findings import Cause, Finding

Example = tuple[Case, Record]

# A common cause needs this many wrong answers.
FEWEST = 3
# The share of them that it needs. A solver of another problem has faults of its own as well.
OTHER_SHARE, OWN_SHARE = 1 / 2, 4 / 5
# With fewer rows, factors of 2, √n, n/2 and n cannot be told apart.
TELLING_ROWS = 5

OTHER_PROBLEM = {
    Cause.ALPHA_TIMES_N: "α is multiplied by n, the number of rows",
    Cause.ALPHA_TIMES_2: "α is multiplied by 2",
    Cause.OTHER_ALPHA: "it solves for another α",
    Cause.OTHER_RIDGE: "it has another ridge term",
    Cause.OTHER_LOSS: "it minimises another loss",
    Cause.STANDARDISED: "the columns are standardised",
    Cause.INTERCEPT_FITTED: "an intercept is fitted",
    Cause.INTERCEPT_MISSING: "the intercept is left out",
    Cause.INTERCEPT_PENALISED: "the intercept is penalised",
    Cause.KEYWORD_IGNORED: "a keyword is ignored",
    Cause.OPPOSITE_SIGN: "the coefficients have the opposite sign",
}
# These are said as what was seen, and not as the reason.
SYMPTOMS = {
    Cause.STOPPED_EARLY: "no cause was found. The solver may stop early, which is a guess",
    Cause.MISSING_COLUMN: "x is optimal on the columns that it uses, and leaves out another",
    Cause.FLOAT32: "x is in float32, and the solution fails too when it is rounded to that",
    Cause.WRONG_INTERCEPT: "x passes with another intercept",
    Cause.INTERPOLATED: "x lies between two solutions of the path",
    Cause.INFEASIBLE: "x is negative where it must not be",
}


def telling(case: Case, record: Record) -> bool:
    """Whether a wrong answer can show which other problem it solves. One nonzero fits many."""
    return int(np.count_nonzero(record["x"])) > 1 and case.alpha > 0 and len(case.y) >= TELLING_ROWS


def _phrase(finding: Finding, case: Case) -> str:
    """A finding in words that do not depend on the instance."""
    if finding.cause == Cause.OTHER_ALPHA and finding.factor is not None:
        rows = len(case.y)
        known = {
            rows: OTHER_PROBLEM[Cause.ALPHA_TIMES_N],
            1 / rows: "α is divided by n, the number of rows",
            rows**0.5: "α is multiplied by √n",
            rows**-0.5: "α is divided by √n",
            rows / 2: "α is multiplied by n/2, as when the loss is the mean square",
            0.5: "α is halved, as when the loss has no factor ½",
            0: "α is taken for zero",
        }
        return known.get(finding.factor, f"α is multiplied by {finding.factor:.3g}")
    if finding.cause == Cause.KEYWORD_IGNORED and (named := re.search(r"`(\w+)`", finding.text)):
        if named[1] != "weights" or "weights" in case.keywords:
            return f"`{named[1]}` is ignored"
        # The model's weights then come from its convention.
        if case.setup.row.standardises:
            return "the columns are not standardised"
        return "the convention's weights are left out"
    return (OTHER_PROBLEM | SYMPTOMS).get(finding.cause, "")


def _passes_under(convention: str, example: Example, rtol: float) -> bool:
    case, record = example
    try:
        other = replace(case, setup=replace(case.setup, convention=convention))
        return examine(other, record, rtol).verdict == Verdict.PASS
    except InputError:
        return False


def _convention(examples: list[Example], rtol: float) -> str:
    """A sentence on the first convention in which all these answers pass, if there is one."""
    for name in conventions.names(examples[0][0].setup.loss) if examples else ():
        if all(_passes_under(name, example, rtol) for example in examples):
            which = f"{len(examples)} of them pass"
            return f' {which} in the convention "{name}": declare it and audit again.'
    return ""


def common_cause(examined: list[Example], rtol: float) -> tuple[str, bool]:
    """What they share in words, if anything, and whether it is that another problem is solved."""
    votes: dict[tuple[tuple[str, ...], bool], list[tuple[Example, bool]]] = defaultdict(list)
    for case, record in examined:
        result = examine(case, record, rtol)
        other = [finding for finding in result.findings if finding.cause in OTHER_PROBLEM]
        phrases = tuple(_phrase(each, case) for each in other or result.findings[:1])
        votes[phrases, bool(other)].append(((case, record), Cause.NEAR_MISS in result.causes))
    if not votes:
        return "", False
    (phrases, is_other), voters = max(votes.items(), key=lambda vote: len(vote[1]))
    times, share = len(voters), OTHER_SHARE if is_other else OWN_SHARE
    if not (phrases and all(phrases)) or times < FEWEST or times <= share * len(examined):
        return "", False
    which = "all" if times == len(examined) else f"{times} of the"
    which += f" {len(examined)} wrong answers examined"
    if not is_other:
        return f"In {which}, {phrases[0]}.", False
    text = f"One cause explains {which}: {' and '.join(phrases)}."
    repaired = [example for example, is_near in voters if not is_near]
    if near := times - len(repaired):
        text += f" With that repaired, {near} would still narrowly fail."
    text += _convention(repaired, rtol)
    if OTHER_PROBLEM[Cause.INTERCEPT_FITTED] in phrases:
        text += " No convention implies an intercept, so turn it off."
    return text, True
