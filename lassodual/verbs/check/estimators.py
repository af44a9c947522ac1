"""`check_estimator`: read a fitted scikit-learn-style estimator's objective, and check it."""

from typing import Any

import numpy as np

from lassodual import conventions
from lassodual.errors import InputError
from lassodual.verbs.check.answers import Check, check

_NETS = ("Lasso", "LassoCV", "ElasticNet", "ElasticNetCV")
# Exact classes only: a subclass, such as a group Lasso, may minimise something else.
ESTIMATORS = {
    "sklearn": (*_NETS, "LassoLars", "LassoLarsCV", "LassoLarsIC"),
    "celer": _NETS,
    "skglm": ("Lasso", "WeightedLasso", "ElasticNet", "SqrtLasso", "GeneralizedLinearEstimator"),
}
SKGLM_PENALTIES = ("L1", "WeightedL1", "L1_plus_L2")


def _setting(holder: Any, name: str, default: Any = None) -> Any:
    """What cross-validation chose, or else what was asked for."""
    return getattr(holder, f"{name}_", getattr(holder, name, default))


def _parts(fitted: Any, name: str) -> tuple[Any, Any]:
    """The objects that hold the penalty's settings and `fit_intercept`."""
    if name != "GeneralizedLinearEstimator":
        return fitted, fitted
    datafit, penalty = type(fitted.datafit).__name__, type(fitted.penalty).__name__
    if datafit not in ("Quadratic", "WeightedQuadratic") or penalty not in SKGLM_PENALTIES:
        raise InputError(
            f"Cannot read a {name} with {datafit} and {penalty}. It must have a quadratic "
            f"datafit and one of {', '.join(SKGLM_PENALTIES)}."
        )
    return fitted.penalty, fitted.solver


def check_estimator(
    fitted: Any,
    A: Any,
    y: Any,
    rtol: float = 1e-6,
    *,
    sample_weight: Any = None,
    convention: str | None = None,
) -> Check:
    """`check` an estimator on the data that it was fitted to, in its own convention.

    For a class of your own, name the `convention` of its `alpha`, `l1_ratio` and `weights`.
    """
    package, name = type(fitted).__module__.partition(".")[0], type(fitted).__name__
    if convention is None and name not in ESTIMATORS.get(package, ()):
        known = "; ".join(f"{key}'s {', '.join(names)}" for key, names in ESTIMATORS.items())
        raise InputError(
            f"Cannot tell what {package}'s {name} minimises. Pass one of {known}. For a pipeline "
            "or a search, pass its fitted Lasso and the data as that saw them. For a Lasso of "
            "your own, name its convention, as in convention='sklearn'."
        )
    if getattr(fitted, "coef_", None) is None:
        raise InputError(f"This {name} has no coef_. Fit it first.")
    if getattr(fitted, "jitter", None):
        raise InputError(f"This {name} added jitter to y, so its problem is unknown. Fit without.")
    x = np.asarray(fitted.coef_)
    if x.ndim == 2 and len(x) > 1:
        raise InputError(f"This {name} has {len(x)} targets. Fit and check one at a time.")
    seen, given = getattr(fitted, "feature_names_in_", None), getattr(A, "columns", None)
    if seen is not None and given is not None and list(seen) != list(given):
        raise InputError(f"A's columns are not those that this {name} was fitted to, in order.")
    penalty, solver = _parts(fitted, name)
    if (alpha := _setting(penalty, "alpha")) is None:
        raise InputError(f"This {name} has no alpha. Build its model yourself, and call check.")
    if sample_weight is None:
        sample_weight = getattr(getattr(fitted, "datafit", None), "sample_weights", None)
    intercept = getattr(fitted, "intercept_", 0.0)
    model = conventions.model(
        convention or package,
        A,
        y,
        alpha,
        loss="sqrt" if name == "SqrtLasso" else "squared",
        l1_ratio=_setting(penalty, "l1_ratio", 1.0),
        weights=getattr(penalty, "weights", None),
        sample_weight=sample_weight,
        positive=getattr(penalty, "positive", False),
        intercept=getattr(solver, "fit_intercept", bool(np.any(intercept))),
    )
    # scikit-learn divides its objective, and so its gap, by the number of rows.
    gap = getattr(fitted, "dual_gap_", None) if package == "sklearn" else None
    gap = None if gap is None else gap * model.shape[0]
    return check(model, x.ravel(), rtol, intercept=intercept, gap=gap)
