"""`check`: judge someone else's answer by its objective."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.data.inputs import Array, Constant, floats, scalar, vector
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.results import Result, Verdict, plain, show
from lassodual.verbs.check.claims import about_dual, about_gap
from lassodual.verbs.check.diagnosis import why_wrong
from lassodual.verbs.check.excess import Interval, Judgement, agrees, judge
from lassodual.verbs.check.findings import Cause, Finding


@dataclass(frozen=True, eq=False)
class _Extras:
    """What came with `x`. `stray` is an intercept for a model that has none."""

    p: Array | None
    gap: float | None
    stray: float


@dataclass(frozen=True, repr=False, eq=False)
class Check(Result):
    """The verdict is on `x` and its intercept; a dual point and a gap enter only the diagnosis.

    `excess` encloses `P(x) − optimum`, and `lower ≤ optimum ≤ upper`. After a `fail`, `better` is a
    point whose value is at most `upper`. The diagnosis and the distances are found when first read.
    """

    verdict: Verdict
    excess: Interval
    lower: float
    upper: float
    intercept: float | None
    better: Array | None
    better_intercept: float | None
    _found: Judgement = field(repr=False)
    _extras: _Extras = field(repr=False)

    def _findings(self) -> Iterator[Finding]:
        found, extras = self._found, self._extras
        if self.verdict == Verdict.FAIL:
            yield from why_wrong(found)
        elif self.verdict == Verdict.INCONCLUSIVE:
            text = (
                "Neither could be shown: after solving the model and bounding from both points, "
                f"the excess is only known to lie in {show(self.excess)}."
            )
            yield Finding(Cause.UNDECIDED, text)
        if extras.stray:
            text = f"The model has no intercept, so x was judged without its {extras.stray:.6g}."
            yield Finding(Cause.INTERCEPT_FITTED, text)
        if extras.p is not None:
            yield from about_dual(found, extras.p)
        if extras.gap is not None:
            yield from about_gap(found, extras.gap)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Each cause with its sentence, the main one first."""
        with np.errstate(all="ignore"):
            return tuple(self._findings())

    @property
    def causes(self) -> tuple[Cause, ...]:
        return tuple(dict.fromkeys(finding.cause for finding in self.findings))

    @property
    def cause(self) -> Cause | None:
        return self.findings[0].cause if self.findings else None

    @property
    def diagnosis(self) -> str:
        """The causes in words; empty if there is nothing to say."""
        return " ".join(finding.text for finding in self.findings)

    @cached_property
    def _distances(self) -> tuple[float, float]:
        from lassodual.verbs.check.distances import distances

        with np.errstate(all="ignore"):
            return distances(self._found)

    @property
    def fit_error(self) -> float:
        """Bounds the 2-norm from the fit to every optimal fit, with any sample weights."""
        return self._distances[0]

    @property
    def coefficient_error(self) -> float:
        """Bounds `|x_j − x*_j|` for every column and every solution."""
        return self._distances[1]

    def rows(self) -> list[tuple[str, str]]:
        rows = super().rows()
        errors = zip(("fit_error", "coefficient_error"), self._distances, strict=True)
        rows += [(name, f"≤ {show(bound)}") for name, bound in errors if bound < math.inf]
        return rows + ([("diagnosis", self.diagnosis)] if self.diagnosis else [])

    def to_dict(self) -> dict[str, Any]:
        names = ("cause", "causes", "diagnosis", "fit_error", "coefficient_error")
        return super().to_dict() | {name: plain(getattr(self, name)) for name in names}


def _as_given(data: Any, name: str, size: int = 1, per: str = "answer") -> Constant:
    """A solver's vector. NaN and infinity in it are findings, not bad input."""
    if data is None:
        raise InputError(f"{name} is None. Pass the solver's answer, {size} numbers.")
    values, exact = floats(data, name)
    shaped = vector(Constant(values, name, exact), name, size, per)
    return Constant(np.ravel(shaped.value), name, shaped.exact)


def _number(data: Any, name: str) -> float | None:
    return None if data is None else float(_as_given(data, name).value[0])


def check(
    m: Model, x: Any, rtol: float = 1e-6, *, intercept: Any = None, p: Any = None, gap: Any = None
) -> Check:
    """Whether `P(x)` is within `rtol` of the optimum, and if not, why.

    Without `intercept`, a model that has one gives `x` its best. `p` is the solver's dual point and
    `gap` the duality gap that it reports, in the units of `m`.
    """
    rows, cols = require_model(m).shape
    rtol = scalar(rtol, "rtol", nonnegative=True).value
    point, b = _as_given(x, "x", cols, "column of A"), _number(intercept, "intercept")
    dual = None if p is None else _as_given(p, "p", rows, "row of A").value
    extras = _Extras(dual, _number(gap, "gap"), 0.0 if m.intercept else b or 0.0)
    with np.errstate(all="ignore"):
        usable = dual if dual is not None and np.isfinite(dual).all() else None
        b = b if m.intercept else 0.0
        found = judge(m, point.value, b, rtol, exact=point.exact, p=usable)
        verdict, ours = found.verdict, found.reference
        if verdict == Verdict.INCONCLUSIVE and m.lasso is None:
            if not np.isfinite(point.value).all():
                verdict = Verdict.FAIL
            elif agrees(found):
                verdict = Verdict.CONSISTENT
    failed = verdict == Verdict.FAIL
    return Check(
        verdict,
        found.excess,
        ours.lower,
        ours.upper,
        found.intercept if m.intercept else None,
        ours.x if failed else None,
        ours.intercept if failed and m.intercept else None,
        found,
        extras,
    )
