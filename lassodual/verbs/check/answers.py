"""`check`: judge someone else's answer by its objective."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual.certify.answers import Interval
from lassodual.conventions.table import Convention
from lassodual.data.inputs import Array, Constant, scalar
from lassodual.data.labels import row_labels
from lassodual.model import Model, require_model
from lassodual.results import Result, Verdict, plain, show
from lassodual.verbs.check import reading
from lassodual.verbs.check.claims import about_dual, about_gap
from lassodual.verbs.check.diagnosis import why_wrong
from lassodual.verbs.check.excess import Comparison, agrees, compare
from lassodual.verbs.check.findings import Cause, Finding, listed


@dataclass(frozen=True, eq=False)
class _Extras:
    """What came with `x`. `intercept` is its own, even where the model has none."""

    p: Array | None
    gap: float | None
    intercept: Any
    solver: Convention | None = None

    @property
    def tighten(self) -> str:
        """How to make the solver more exact."""
        if self.solver and self.solver.tolerance:
            option = f"{self.solver.name}'s `{self.solver.tolerance}`"
        else:
            option = "its tolerance (`tol` in scikit-learn, skglm and celer, `thresh` in glmnet)"
        return f"tighten {option}, and allow more iterations"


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
    intercept: Any
    better: Array | None
    better_intercept: Any
    _found: Comparison = field(repr=False)
    _extras: _Extras = field(repr=False)

    def made_by(self, solver: Convention) -> "Check":
        """The same result, whose diagnosis names that solver's own options."""
        return replace(self, _extras=replace(self._extras, solver=solver))

    @property
    def passing_rtol(self) -> float:
        """A tolerance at which `x` is proved to pass, or infinity."""
        return self._found.passing_rtol

    @property
    def nonzeros(self) -> int:
        return int(np.count_nonzero(self._found.x))

    def _findings(self) -> Iterator[Finding]:
        found, extras = self._found, self._extras
        if self.verdict == Verdict.FAIL:
            yield from why_wrong(found, extras.intercept, extras.tighten)
        elif self.verdict == Verdict.INCONCLUSIVE:
            text = (
                "Neither could be shown: after solving the model and bounding from both points, "
                f"the excess is only known to lie in {show(self.excess)}."
            )
            yield Finding(Cause.UNDECIDED, text)
        if extras.intercept is not None and not found.model.intercept:
            (stray,) = listed(extras.intercept)
            text = f"The model has no intercept, so x was judged without its {stray}."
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


def _answer(m: Any, x: Any, intercept: Any) -> tuple[Model, Constant, Constant | None]:
    """The model, `x` and the intercept, from any of the forms that `check` takes."""
    if type(m).__module__.startswith("cvxpy."):
        from lassodual.verbs.dualize import from_cvxpy

        m = from_cvxpy(m)
    model, names = require_model(m), m.design.names
    if hasattr(model, "pack") and (x is None or isinstance(x, Mapping)):
        x, intercept = model.pack(x)
    elif isinstance(x, Result) and hasattr(x, "x"):
        x, intercept = x.x, getattr(x, "intercept", None) if intercept is None else intercept
    named = row_labels(x) is not None
    x, intercept = reading.without_intercept_label(x, names, intercept)
    point = reading.coefficients(x, model.x_shape, names)
    if named and model.intercept and intercept is None and point.exact is None:
        x, intercept = reading.without_intercept_column(model.design, point.value)
        point = Constant(x)
    return model, point, None if intercept is None else reading.intercept(intercept, model.x_shape)


def _exactly(data: Constant | None) -> Any:
    return data and (data.value if data.exact is None else data.exact)


def check(
    m: Any,
    x: Any = None,
    rtol: float = 1e-6,
    *,
    intercept: Any = None,
    p: Any = None,
    gap: Any = None,
) -> Check:
    """Whether `P(x)` is within `rtol` of the optimum, and if not, why.

    Without `intercept`, a model that has one gives `x` its best. `p` is the solver's dual point and
    `gap` the duality gap that it reports, in the units of `m`. For a CVXPY problem, or a model read
    from one, `x` maps its variables to their values, and is by default the values that they hold.
    """
    model, point, b = _answer(m, x, intercept)
    rtol = scalar(rtol, "rtol", nonnegative=True).value
    dual = None if p is None else reading.numbers(p, "p", model.p_shape, "row of A").value
    reported = None if gap is None else float(reading.numbers(gap, "gap", (1,), "answer").value[0])
    own = b.value if b and (model.intercept or np.any(b.value)) else None
    with np.errstate(all="ignore"):
        usable = dual if dual is not None and np.isfinite(dual).all() else None
        found = compare(model, _exactly(point), _exactly(b), rtol, p=usable)
        verdict = found.verdict
        if verdict == Verdict.INCONCLUSIVE and not model.regression and agrees(found):
            verdict = Verdict.CONSISTENT
        ours = found.reference if verdict == Verdict.FAIL else None
    return Check(
        verdict,
        found.excess,
        found.lower if ours is None else max(found.lower, ours.lower),
        found.upper if ours is None else ours.upper,
        found.intercept if model.intercept else None,
        None if ours is None else ours.x,
        ours.intercept if ours is not None and model.intercept else None,
        found,
        _Extras(dual, reported, own),
    )
