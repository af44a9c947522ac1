"""From a solver's arguments to the model that it minimises, and back."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lassodual import catalog
from lassodual.conventions import scales
from lassodual.conventions.ridge import ROUND_TRIP, is_uniform, parts, with_ridge_weights
from lassodual.conventions.table import Convention, get
from lassodual.data.inputs import Array, Constant, constant, scalar
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.model import Model, penalty_parameter, require_model
from lassodual.penalties.base import Penalty
from lassodual.structure import Regression


def _factor(row: Convention, problem: Regression) -> float:
    return row.factor(*problem.y.value.shape)


def _default_weights(row: Convention, penalty: Penalty) -> Array:
    sizes = penalty.blocks.sizes * math.prod(penalty.shape[1:])
    return np.sqrt(sizes) if row.counts_entries else np.ones(penalty.count)


def _require_penalty(row: Convention, problem: Regression) -> None:
    penalty = problem.penalty
    by_column = penalty.separable and penalty.block == Penalty.block
    whole_rows = penalty.separable and not (penalty.entrywise and problem.y.value.ndim > 1)
    if (row.standardises and not by_column) or (row.counts_entries and not whole_rows):
        raise InputError(
            f"{row.name} has no {penalty.name} penalty for this response. Name another penalty, "
            "or another convention."
        )


def _scales(row: Convention, problem: Regression, standardize: bool) -> tuple[Any, float]:
    """What the solver divides the columns by, and what it divides the ridge term by."""
    s, y = scales.row_weights(problem), problem.y.value
    d = scales.deviations(problem.design, s) if row.standardises and standardize else 1.0
    return d, scales.spread(y, s, problem.intercept) if row.scales_y and y.ndim == 1 else 1.0


def _held(row: Convention, problem: Regression, standardize: bool) -> Any:
    """The constant columns that are held at zero. Sparse ones are found only by standardising."""
    looks = row.standardises and (standardize or not problem.design.sparse)
    return scales.constant_columns(problem.design) if looks else np.False_


def model(
    convention: str,
    A: Any,
    y: Any,
    alpha: Any,
    *,
    loss: Any = "squared",
    penalty: Any = "l1",
    l1_ratio: Any = None,
    weights: Any = None,
    sample_weight: Any = None,
    positive: bool = False,
    intercept: bool = False,
    standardize: bool = True,
) -> Model:
    """The model that the solver minimises when it is called with these arguments.

    `alpha` is the solver's strength and `weights` its penalty factors: for glmnet, `lambda` and
    `penalty.factor`. Where a solver takes `C`, the strength is `1/C`. Only glmnet reads
    `standardize`. The model's `x` is the solver's coefficients.
    """
    row = get(convention, loss)
    ratio = scalar(row.l1_ratio if l1_ratio is None else l1_ratio, "l1_ratio", True).value
    if ratio > 1:
        raise InputError(f"l1_ratio must be between 0 and 1, but is {ratio:g}.")
    keywords = {"weights": weights, "positive": positive, "intercept": intercept}
    given = catalog.regression(A, y, alpha, loss, penalty, sample_weight=sample_weight, **keywords)
    problem = given.require_regression("A convention")
    if weights is not None and not row.weights:
        raise InputError(f"{convention} takes no weights for the {row.loss} loss. Leave them out.")
    _require_penalty(row, problem)
    if row.power == 0 and ratio == 1:
        return given
    if (s := scales.row_weights(problem)) is not None and row.power:
        problem = replace(problem, sample_weight=constant(s / s.mean(), "sample_weight"))
    norm, matrix = problem.penalty, problem.design
    w = _default_weights(row, norm) if weights is None else norm.factors
    d, spread = _scales(row, problem, standardize)
    if row.standardises:
        if not w.any():
            raise InputError(f"{convention} needs some weight above zero. Use alpha = 0 instead.")
        # A column of zeros with a penalty has the coefficient zero.
        held = _held(row, problem, standardize)
        w = np.where(held, 1.0, w / np.where(w < math.inf, w, 1.0).mean())
        if held.any():
            zeroed = matrix.values @ sparse.diags_array(1.0 - held)
            matrix = replace(design(zeroed), names=matrix.names)
    if np.any(w * d != norm.factors):
        norm = replace(norm, weights=Constant(w * d, "weights"))
    strength = _factor(row, problem) * given.alpha
    problem = replace(
        problem,
        design=matrix,
        penalty=norm,
        alpha=penalty_parameter(strength * ratio),
        l2=scalar(strength * (1 - ratio) / spread, "l2"),
    )
    ridge = norm.by_column(np.where(w < math.inf, w, 1.0)) * d**2 if row.weighted_ridge else None
    return with_ridge_weights(problem, ridge)


def arguments(convention: str, m: Model, *, standardize: bool = True) -> dict[str, Any]:
    """The arguments with which the solver finds the solution of `m`: the inverse of `model`.

    `alpha` is always there; `l1_ratio`, `weights`, `sample_weight`, `positive` and `intercept` are
    there where `m` needs them. The loss and the penalty are those of `m`.
    """
    plain, ridge_weights = parts(require_model(m))
    problem = plain or m.require_regression("A convention")
    row, norm, s = get(convention, problem.loss), problem.penalty, scales.row_weights(problem)
    _require_penalty(row, problem)
    refusal = f"{convention} cannot express this model"
    if (_held(row, problem, standardize) & (problem.design.squares > 0)).any():
        raise InputError(f"{refusal}: it holds constant columns at zero. Use an intercept instead.")
    if problem.excluded.size:
        raise InputError(f"{refusal}: it has infinite weights. Leave those columns out.")
    unit = _factor(row, problem) * problem.gain.value
    unit *= s.mean() if s is not None and row.power else 1.0
    (d, spread), default = _scales(row, problem, standardize), _default_weights(row, norm)
    ridge = np.ones(norm.shape[0]) if ridge_weights is None else ridge_weights
    ridge = (problem.l2.value * ridge * spread / d**2 / unit)[norm.blocks.order[norm.blocks.starts]]
    l1, w = problem.alpha.value / unit, norm.factors / d
    if not (l1 and w.any()):
        l1, w = 0.0, ridge / ridge.max() if row.weighted_ridge and ridge.any() else default
    if row.standardises or is_uniform(w / default):
        l1, w = l1 * (level := (w / default).mean()), w / level
    if not (row.weights or is_uniform(w)):
        raise InputError(f"{refusal}: it takes no weights. Divide each column by its weight.")
    shape = w if row.weighted_ridge else np.ones(len(w))
    l2 = ridge.sum() / shape.sum()
    if np.abs(ridge - l2 * shape).max() > ROUND_TRIP * ridge.max():
        if row.weighted_ridge:
            raise InputError(f"{refusal}: its weights scale the ridge term too. Use skglm.")
        raise InputError(f"{refusal}: its ridge term is the same for every column. Rescale them.")
    found: dict[str, Any] = {"alpha": float(l1 + l2)}
    if (ratio := float(l1 / found["alpha"]) if l2 else 1.0) != row.l1_ratio:
        found["l1_ratio"] = ratio
    if not is_uniform(w / default):
        found["weights"] = w
    if s is not None:
        found["sample_weight"] = s
    flags = {"positive": norm.positive, "intercept": problem.intercept}
    return found | {key: True for key, value in flags.items() if value}
