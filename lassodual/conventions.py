"""What each popular solver minimises, and the way between its arguments and ours.

For the squared loss, a solver called with strength `a`, L1 ratio `r` and weights `w` minimises
`½ Σ s_i·(Ax + b − y)_i² + Σ L1_j·|x_j| + ½ Σ L2_j·x_j²`. A row of `TABLE` fixes `s`, `L1` and `L2`.
No convention implies an intercept.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from lassodual import catalog, memory
from lassodual.data.design import Design, design
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.model import Model, require_model

# Converting there and back rounds a few times; a larger difference is another problem.
ROUND_TRIP = 1e-12


@dataclass(frozen=True)
class Convention:
    """`L1_j = nᵏ·a·r·w_j` and `L2_j = nᵏ·a·(1 − r)` for `n` rows and `k = power`, except that:

    - with `weighted_ridge`, `L2_j` is multiplied by `w_j` too;
    - with `standardises`, `w` is rescaled to mean 1, `L1_j` is multiplied by the column's standard
      deviation and `L2_j` by its square over that of `y`, and constant columns are held at zero;
    - without `weights`, the solver takes none.

    Unless `k = 0`, sample weights are rescaled to sum to `n`.
    """

    name: str
    loss: str
    power: float
    weights: bool = True
    weighted_ridge: bool = False
    standardises: bool = False

    def factor(self, rows: int) -> float:
        """Our α over the solver's, before weights, the L1 ratio and standardisation."""
        return float(rows**self.power)


TABLE = (
    Convention("textbook", "squared", 0),
    Convention("sklearn", "squared", 1, weights=False),
    Convention("celer", "squared", 1, weighted_ridge=True),
    Convention("skglm", "squared", 1),
    Convention("adelie", "squared", 1, weighted_ridge=True),
    Convention("statsmodels", "squared", 1, weighted_ridge=True),
    Convention("glmnet", "squared", 1, weighted_ridge=True, standardises=True),
    Convention("textbook", "sqrt", 0),
    Convention("skglm", "sqrt", 0, weights=False),
    Convention("statsmodels", "sqrt", -0.5, weights=False),
)


def names(loss: str = "squared") -> list[str]:
    return [row.name for row in TABLE if row.loss == catalog.require_loss(loss)]


def get(name: str, loss: str = "squared") -> Convention:
    """The row of the table."""
    if name not in names(loss):
        raise InputError(
            f"There is no convention {name!r} for the {loss} loss. Choose {', '.join(names(loss))}."
        )
    return next(row for row in TABLE if (row.name, row.loss) == (name, loss))


def constant_columns(matrix: Design) -> Any:
    spread = matrix.values.max(axis=0) - matrix.values.min(axis=0)
    return np.ravel(spread.toarray() if matrix.sparse else spread) == 0


def deviations(matrix: Design, sample_weight: Array | None = None) -> Array:
    """Each column's standard deviation, with divisor `n`."""
    shares = np.ones(matrix.shape[0]) if sample_weight is None else sample_weight
    shares, A = shares / shares.sum(), matrix.values
    means = shares @ A
    if not matrix.sparse:
        return np.asarray(np.sqrt(shares @ np.square(A - means)))
    # The stored entries are centred one by one, since `E[a²] − E[a]²` cancels.
    column, cols = np.repeat(np.arange(A.shape[1]), np.diff(A.indptr)), A.shape[1]
    stored = np.bincount(column, shares[A.indices] * np.square(A.data - means[column]), cols)
    share_of_zeros = np.maximum(1 - np.bincount(column, shares[A.indices], cols), 0.0)
    share_of_zeros[np.diff(A.indptr) == A.shape[0]] = 0.0
    return np.asarray(np.sqrt(stored + share_of_zeros * np.square(means)))


def _scales(
    row: Convention, matrix: Design, y: Array, s: Array | None, intercept: bool, standardize: bool
) -> tuple[Array, Array]:
    """What multiplies `L1` and `L2`, column by column, beyond the solver's arguments."""
    d = np.ones(matrix.shape[1])
    if not row.standardises:
        return d, d
    if standardize:
        d = np.where(constant_columns(matrix), 1.0, deviations(matrix, s))
    centre = np.average(y, weights=s) if intercept else 0.0
    return d, d**2 / (np.sqrt(np.average(np.square(y - centre), weights=s)) or 1.0)


def _is_uniform(v: Array) -> bool:
    return bool(np.ptp(v) <= ROUND_TRIP * v.max())


def model(
    convention: str,
    A: Any,
    y: Any,
    alpha: Any,
    *,
    loss: str = "squared",
    l1_ratio: Any = 1.0,
    weights: Any = None,
    sample_weight: Any = None,
    positive: bool = False,
    intercept: bool = False,
    standardize: bool = True,
) -> Model:
    """The model that the solver minimises when it is called with these arguments.

    `alpha` is the solver's strength and `weights` its penalty factors: for glmnet, `lambda` and
    `penalty.factor`. Only glmnet reads `standardize`. The model's `x` is the solver's coefficients.
    """
    row, ratio = get(convention, loss), scalar(l1_ratio, "l1_ratio", nonnegative=True).value
    if ratio > 1 or (ratio < 1 and loss == "sqrt"):
        allowed = "1 for the square-root loss" if loss == "sqrt" else "between 0 and 1"
        raise InputError(f"l1_ratio must be {allowed}, but is {ratio:g}.")
    if weights is not None and not row.weights:
        raise InputError(f"{convention} takes no weights for the {loss} loss. Leave them out.")
    keywords = {"weights": weights, "positive": positive, "intercept": intercept}
    if sample_weight is not None:
        keywords["sample_weight"] = sample_weight
    given = catalog.by_loss(loss, A, y, alpha, **keywords)
    if row.power == 0 and ratio == 1:
        return given
    lasso, rows = given.require_lasso("A convention"), given.shape[0]
    matrix, s, strength = lasso.design, lasso.row_weights, row.factor(rows) * given.alpha
    if s is not None and row.power:
        keywords["sample_weight"] = s = s / s.mean()
    w = lasso.factors
    l1_scale, l2_scale = _scales(row, matrix, given.y, s, intercept, standardize)
    if row.standardises:
        if not w.any():
            raise InputError(f"{convention} needs some weight above zero. Use alpha = 0 instead.")
        # A column of zeros with a penalty has the coefficient zero.
        constant = constant_columns(matrix)
        w = np.where(constant, 1.0, w / w.mean())
        keywords["weights"] = w * l1_scale
        if constant.any():
            zeroed = matrix.values @ sparse.diags_array(1.0 - constant)
            matrix = replace(design(zeroed), names=matrix.names)
    ridge = strength * (1 - ratio) * l2_scale * (w if row.weighted_ridge else 1.0)
    if not _is_uniform(ridge):
        matrix, y, keywords["sample_weight"] = _ridge_as_rows(matrix, given.y, s, ridge, intercept)
    elif ridge[0]:
        keywords["l2"] = ridge[0]
    return catalog.by_loss(loss, matrix, y, strength * ratio, **keywords)


def _ridge_as_rows(
    matrix: Design, y: Array, s: Array | None, ridge: Array, intercept: bool
) -> tuple[Design, Array, Array]:
    """`½ Σ ridge_j·x_j²` as further rows of the loss, since `l2` is one number for all columns.

    Without an intercept, row `j` is `e_j`. With one, the rows `mean(A) ± h_j·e_j` with response
    `mean(y)` add the ridge term and a multiple of `(b − b*(x))²`, which is zero at the best `b`.
    """
    rows, cols = matrix.shape
    s = np.ones(rows) if s is None else s
    size = 8 * cols * ((4 * cols + 2 * rows) if intercept or not matrix.sparse else 4)
    memory.require(size, f"A ridge term that differs among {cols} columns")
    centre, level = (s @ matrix.values / s.sum(), s @ y / s.sum()) if intercept else (0.0, 0.0)
    # Steps of the columns' own size keep the new rows in scale, and survive the addition.
    steps = np.exp2(np.frexp(np.sqrt(matrix.squares / rows))[1].astype(float))
    diagonal = sparse.diags_array(steps)
    extra = [centre + sign * diagonal.toarray() for sign in (1, -1)] if intercept else [diagonal]
    stacked = sparse.vstack([sparse.csc_array(block) for block in (matrix.values, *extra)])
    taller = design(stacked if matrix.sparse else stacked.toarray())
    response = np.append(y, np.full(len(extra) * cols, level))
    shares = np.tile(ridge / steps**2 / len(extra), len(extra))
    return replace(taller, names=matrix.names), response, np.append(s, shares)


def arguments(convention: str, m: Model, *, standardize: bool = True) -> dict[str, Any]:
    """The arguments with which the solver finds the solution of `m`: the inverse of `model`.

    `alpha` is always there; `l1_ratio`, `weights`, `sample_weight`, `positive` and `intercept` are
    there where `m` needs them.
    """
    lasso = require_model(m).require_lasso("A convention")
    row, (rows, cols) = get(convention, "sqrt" if lasso.sqrt else "squared"), m.shape
    s = None if lasso.sample_weight is None else lasso.sample_weight.value
    unit = row.factor(rows) * lasso.gain.value * (s.mean() if s is not None and row.power else 1.0)
    w = lasso.factors
    l1_scale, l2_scale = _scales(row, lasso.design, m.y, s, m.intercept, standardize)
    refusal = f"{convention} cannot express this model"
    if row.standardises and (constant_columns(lasso.design) & (lasso.design.squares > 0)).any():
        raise InputError(f"{refusal}: it holds constant columns at zero. Use an intercept instead.")
    l1, ridge, w = m.alpha / unit, lasso.l2.value / l2_scale / unit, w / l1_scale
    if not (l1 and w.any()):
        l1, w = 0.0, ridge / ridge.max() if row.weighted_ridge and ridge.any() else np.ones(cols)
    if row.standardises or _is_uniform(w):
        l1, w = l1 * w.mean(), w / w.mean()
    if not (row.weights or _is_uniform(w)):
        raise InputError(f"{refusal}: it takes no weights. Divide each column by its weight.")
    if row.weighted_ridge and ridge.any() and not (w.all() and _is_uniform(ridge := ridge / w)):
        raise InputError(f"{refusal}: its weights scale the ridge term too. Use skglm.")
    found: dict[str, Any] = {"alpha": float(l1 + ridge[0])}
    if ridge[0]:
        found["l1_ratio"] = float(l1 / found["alpha"])
    if not _is_uniform(w):
        found["weights"] = w
    if s is not None:
        found["sample_weight"] = s
    return found | {key: True for key in ("positive", "intercept") if getattr(lasso, key)}
