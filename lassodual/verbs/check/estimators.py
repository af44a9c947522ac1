"""`check_estimator`: read a fitted scikit-learn-style estimator's objective, and check it."""

from typing import Any

import numpy as np

from lassodual import conventions
from lassodual.data.labels import aligned, row_labels
from lassodual.errors import InputError
from lassodual.verbs.check.answers import Check, check
from lassodual.verbs.check.readers import READERS, Fit, net


def _kind(fitted: Any) -> tuple[str, str]:
    return type(fitted).__module__.partition(".")[0], type(fitted).__name__


def _innermost(fitted: Any, A: Any) -> tuple[Any, Any]:
    """The estimator at the end of searches and pipelines, and `A` as that saw it."""
    package, name = _kind(fitted)
    if package in READERS and name.endswith(("SearchCV", "GeneralizedLinearEstimatorCV")):
        if not hasattr(fitted, "best_estimator_"):
            raise InputError(f"This {name} has no best_estimator_. Fit it first, with refit=True.")
        return _innermost(fitted.best_estimator_, A)
    if (package, name) != ("sklearn", "Pipeline"):
        return fitted, A
    from sklearn.exceptions import NotFittedError

    if any(_kind(step)[1] == "TargetEncoder" for step in fitted.get_params().values()):
        raise InputError(
            "A TargetEncoder transforms the data otherwise while it is fitted. Pass the pipeline's "
            "last step, and A as that saw it."
        )
    try:
        for _, step in fitted.steps[:-1]:
            A = A if step in (None, "passthrough") else step.transform(A)
    except NotFittedError:
        raise InputError("This Pipeline is not fitted. Fit it first.") from None
    return _innermost(fitted[-1], A)


def _read(fitted: Any, A: Any, y: Any, sample_weight: Any, convention: str | None) -> Fit:
    package, name = _kind(fitted)
    reader = READERS.get(package, {}).get(name, net if convention else None)
    if reader is None:
        known = "; ".join(f"{key}'s {', '.join(names)}" for key, names in READERS.items())
        raise InputError(
            f"Cannot tell what {package}'s {name} minimises. Pass one of {known}; or a Pipeline or "
            "a search that ends in one. For a Lasso of your own, name its convention, as in "
            "convention='sklearn'. Otherwise, ask identify."
        )
    if getattr(fitted, "coef_", None) is None:
        raise InputError(f"This {name} has no coef_. Fit it first.")
    seen, given = getattr(fitted, "feature_names_in_", None), getattr(A, "columns", None)
    if seen is not None and given is not None and list(seen) != list(given):
        raise InputError(f"A's columns are not those that this {name} was fitted to, in order.")
    # Libraries keep a row of coefficients for each task, and some keep a lone one as a column.
    x = np.atleast_1d(fitted.coef_.toarray() if hasattr(fitted.coef_, "toarray") else fitted.coef_)
    x = x.ravel() if x.size == np.shape(A)[-1] else x.T
    intercept = getattr(fitted, "intercept_", 0.0)
    fit = Fit(package, A, y, x, intercept)
    fit.keywords["sample_weight"] = sample_weight
    fit.keywords["intercept"] = getattr(fitted, "fit_intercept", bool(np.any(intercept)))
    reader(fitted, fit)
    if fit.alpha is None:
        raise InputError(f"This {name} has no alpha. Build its model yourself, and call check.")
    return fit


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
    y = aligned(y, row_labels(A), "y", "row")
    sample_weight = aligned(sample_weight, row_labels(A), "sample_weight", "row")
    fitted, A = _innermost(fitted, A)
    fit = _read(fitted, A, y, sample_weight, convention)
    model = conventions.model(convention or fit.convention, fit.A, fit.y, fit.alpha, **fit.keywords)
    # Without an intercept, libraries store one zero for all tasks.
    intercept = fit.intercept if model.intercept or np.any(fit.intercept) else None
    result = check(model, fit.x, rtol, intercept=intercept, gap=fit.gap)
    solver = convention or _kind(fitted)[0]
    return result.made_by(conventions.get(solver, fit.keywords.get("loss", "squared")))
