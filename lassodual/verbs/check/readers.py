"""What each library's fitted estimators minimise, read from their attributes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lassodual import losses, penalties
from lassodual.conventions import scales
from lassodual.data.loading import design
from lassodual.errors import InputError


@dataclass
class Fit:
    """An answer, with the arguments of `conventions.model` that it was fitted with.

    `x` has a row for each column of `A`, and `gap` is the reported one in the textbook's units.
    """

    convention: str
    A: Any
    y: Any
    x: Any
    intercept: Any
    alpha: Any = None
    gap: float | None = None
    keywords: dict[str, Any] = field(default_factory=dict)


Reader = Callable[[Any, Fit], None]


def _refusal(fitted: Any, reason: str) -> InputError:
    return InputError(f"This {type(fitted).__name__} {reason}")


def _setting(holder: Any, name: str, default: Any = None) -> Any:
    """What cross-validation chose, or else what was asked for."""
    return getattr(holder, f"{name}_", getattr(holder, name, default))


def net(holder: Any, fit: Fit) -> None:
    """The settings under the names that scikit-learn's `ElasticNet` made usual."""
    fit.alpha = _setting(holder, "alpha")
    fit.keywords |= {
        "l1_ratio": _setting(holder, "l1_ratio", 1.0),
        "weights": getattr(holder, "weights", None),
        "positive": getattr(holder, "positive", False),
    }


def _with(**keywords: Any) -> Reader:
    def read(fitted: Any, fit: Fit) -> None:
        net(fitted, fit)
        fit.keywords |= keywords

    return read


def _with_gap(read_settings: Reader) -> Reader:
    def read(fitted: Any, fit: Fit) -> None:
        read_settings(fitted, fit)
        # scikit-learn divides its gap by n, and has none to report without a penalty.
        if fit.alpha and fit.keywords["l1_ratio"]:
            fit.gap = float(np.sum(fitted.dual_gap_)) * len(fit.y)

    return read


def _lars(fitted: Any, fit: Fit) -> None:
    if getattr(fitted, "jitter", None):
        raise _refusal(fitted, "added jitter to y, so its problem is unknown. Fit without.")
    net(fitted, fit)


def _ridge(fitted: Any, fit: Fit) -> None:
    strengths = np.unique(_setting(fitted, "alpha", 0.0))
    if len(strengths) > 1:
        raise _refusal(fitted, "has an alpha for each target. Fit and check one at a time.")
    _with(l1_ratio=0.0)(fitted, fit)
    fit.convention, fit.alpha = "textbook", strengths[0]


def _quantile(fitted: Any, fit: Fit) -> None:
    _with(loss=losses.Quantile(fitted.quantile))(fitted, fit)


def _weigh_classes(fitted: Any, fit: Fit, counts: Any) -> None:
    """Multiply the sample weights by the class weights. To balance those, rows have `counts`."""
    from sklearn.utils.class_weight import compute_class_weight

    if fitted.class_weight is not None:
        y, s = np.ravel(fit.y), fit.keywords["sample_weight"]
        classes, places = np.unique(y, return_inverse=True)
        more = {} if counts is None else {"sample_weight": counts}
        each = compute_class_weight(fitted.class_weight, classes=classes, y=y, **more)
        fit.keywords["sample_weight"] = each[places] * (1.0 if s is None else np.asarray(s))


def _ridge_classifier(fitted: Any, fit: Fit) -> None:
    _weigh_classes(fitted, fit, None)
    signs = np.where(np.ravel(fit.y)[:, None] == fitted.classes_, 1.0, -1.0)
    fit.y = signs if len(fitted.classes_) > 2 else signs[:, 1]
    _ridge(fitted, fit)


def _logistic(fitted: Any, fit: Fit) -> None:
    if not getattr(fitted, "refit", True):
        raise _refusal(fitted, "averages its folds, which solves nothing. Fit with refit=True.")
    # Before 1.8, scikit-learn could be asked for either scheme.
    scheme = getattr(fitted, "multi_class", None)
    if scheme == "ovr" or fitted.solver == "liblinear":
        _require_two_classes(fitted)
    if scheme == "multinomial" and len(fitted.classes_) == 2:
        raise _refusal(fitted, "keeps half of a multinomial fit. Fit without multi_class.")
    _weigh_classes(fitted, fit, fit.keywords["sample_weight"])
    named = getattr(fitted, "penalty", "deprecated")
    ratio = {"l1": 1.0, "l2": 0.0}.get(named, np.ravel(_setting(fitted, "l1_ratio"))[0] or 0.0)
    fit.alpha = 0.0 if named is None else 1 / np.ravel(_setting(fitted, "C"))[0]
    loss = "multinomial" if len(fitted.classes_) > 2 else "logistic"
    fit.keywords |= {"loss": loss, "l1_ratio": ratio}
    if fitted.solver == "liblinear" and fitted.fit_intercept:
        # Its intercept is one more coefficient, on a constant column.
        height = fitted.intercept_scaling
        fit.A = scales.with_column(design(fit.A), height)
        fit.x, fit.intercept = np.append(fit.x, fit.intercept / height), None
        fit.keywords["intercept"] = False


def _require_two_classes(fitted: Any) -> None:
    if len(getattr(fitted, "classes_", ())) > 2:
        raise _refusal(fitted, "fits each class against the rest. Check one such fit at a time.")


def _binary(fitted: Any, fit: Fit) -> None:
    _require_two_classes(fitted)
    _with(loss="logistic")(fitted, fit)
    if hasattr(fitted, "C"):
        fit.alpha, fit.keywords["l1_ratio"] = 1 / fitted.C, 1.0


def _groups(fitted: Any, fit: Fit) -> None:
    groups = 1 if fitted.groups is None else fitted.groups
    if not np.iterable(groups):
        groups = [groups] * (len(fit.x) // groups)
    _with(penalty=penalties.Group(groups))(fitted, fit)


_DATAFITS: dict[str, Callable[[Any], Any]] = {
    "Quadratic": lambda _: "squared",
    "WeightedQuadratic": lambda _: "squared",
    "SqrtQuadratic": lambda _: "sqrt",
    "Logistic": lambda _: "logistic",
    "Poisson": lambda _: "poisson",
    "Huber": lambda datafit: losses.Huber(datafit.delta),
    "Pinball": lambda datafit: losses.Quantile(datafit.quantile_level),
}
_PENALTIES: dict[str, Callable[[Any], dict[str, Any]]] = {
    "L1": lambda _: {},
    "WeightedL1": lambda _: {},
    "L1_plus_L2": lambda _: {},
    "L2": lambda _: {"l1_ratio": 0.0},
    "L2_1": lambda _: {"penalty": "multitask"},
    "SLOPE": lambda penalty: {"penalty": penalties.Slope(penalty.alphas)},
    "WeightedGroupL2": lambda penalty: {
        "penalty": penalties.Group(np.split(penalty.grp_indices, penalty.grp_ptr[1:-1]))
    },
}


def _general(fitted: Any, fit: Fit) -> None:
    _require_two_classes(fitted)
    datafit, penalty = type(fitted.datafit).__name__, type(fitted.penalty).__name__
    loss = _DATAFITS.get(datafit.removesuffix("Group").removesuffix("MultiTask"))
    if loss is None or penalty not in _PENALTIES:
        raise _refusal(
            fitted,
            f"has {datafit} and {penalty}. Its datafit must be one of {', '.join(_DATAFITS)}, "
            f"and its penalty one of {', '.join(_PENALTIES)}.",
        )
    net(fitted.penalty, fit)
    fit.keywords |= _PENALTIES[penalty](fitted.penalty)
    fit.keywords |= {"loss": loss(fitted.datafit), "intercept": fitted.solver.fit_intercept}
    if fit.keywords["sample_weight"] is None:
        fit.keywords["sample_weight"] = getattr(fitted.datafit, "sample_weights", None)


_SCALINGS: dict[str, Callable[[Any], Any]] = {
    "sd": scales.deviations,
    "l2": lambda matrix: np.sqrt(matrix.squares),
    "l1": lambda matrix: abs(matrix.values).sum(axis=0),
    "max_abs": lambda matrix: np.maximum(*map(np.abs, scales.extremes(matrix))),
    "range": lambda matrix: np.ptp(scales.extremes(matrix), axis=0),
}


def _slope(fitted: Any, fit: Fit) -> None:
    if fitted.loss == "multinomial":
        raise _refusal(fitted, "holds its last class at zero, which is another model than ours.")
    if fitted.centering != "none" and not fitted.fit_intercept:
        raise _refusal(fitted, "centred A but has no intercept. Centre A yourself, and fit again.")
    loss = "squared" if fitted.loss == "quadratic" else fitted.loss
    _with(loss=loss, penalty=penalties.Slope(np.ravel(fitted.lambda_)))(fitted, fit)
    if fitted.scaling != "none":
        matrix = design(fit.A)
        d = _SCALINGS[fitted.scaling](matrix)
        fit.A, fit.x = scales.divided(matrix, d := np.where(d > 0, d, 1.0)), fit.x * d


def _each(reader: Reader, *names: str) -> dict[str, Reader]:
    """The estimators of these names, and their `CV` forms."""
    return {name + suffix: reader for name in names for suffix in ("", "CV")}


_MULTITASK = _with(penalty="multitask")
# Exact classes only: a subclass may minimise something else.
READERS: dict[str, dict[str, Reader]] = {
    "sklearn": {
        **_each(_with_gap(net), "Lasso", "ElasticNet"),
        **_each(_with_gap(_MULTITASK), "MultiTaskLasso", "MultiTaskElasticNet"),
        **_each(_lars, "LassoLars"),
        **_each(_ridge, "Ridge"),
        **_each(_ridge_classifier, "RidgeClassifier"),
        **_each(_logistic, "LogisticRegression"),
        "LassoLarsIC": _lars,
        "LinearRegression": _ridge,
        "PoissonRegressor": _with(loss="poisson", l1_ratio=0.0),
        "QuantileRegressor": _quantile,
    },
    "celer": {
        **_each(net, "Lasso", "ElasticNet"),
        **_each(_MULTITASK, "MultiTaskLasso"),
        **_each(_groups, "GroupLasso"),
        "LogisticRegression": _binary,
    },
    "skglm": {
        **dict.fromkeys(("Lasso", "WeightedLasso", "ElasticNet"), net),
        "SqrtLasso": _with(loss="sqrt"),
        "MultiTaskLasso": _MULTITASK,
        "GroupLasso": _groups,
        "SparseLogisticRegression": _binary,
        "GeneralizedLinearEstimator": _general,
    },
    "sortedl1": {"Slope": _slope},
}
