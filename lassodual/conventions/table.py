"""The objective of each solver, for each loss.

Called with strength `a`, L1 ratio `r` and weights `w`, a solver minimises
`Σ s_i·loss(z_i, y_i) + Σ L1_j·‖x_j‖ + ½ Σ L2_j·‖x_j‖²`. A row of `TABLE` fixes `s`, `L1` and `L2`.
No convention implies an intercept.
"""

from dataclasses import dataclass, replace
from typing import Any

from lassodual import losses
from lassodual.errors import InputError


@dataclass(frozen=True)
class Convention:
    """`L1_j = nᵏ·a·r·w_j` and `L2_j = nᵏ·a·(1 − r)` for `n` rows and `k = power`, except that:

    - with `weighted_ridge`, `L2_j` is multiplied by `w_j` too;
    - with `standardises`, `w` is rescaled to mean 1, `L1_j` is multiplied by the column's standard
      deviation and `L2_j` by its square, and constant columns are held at zero;
    - with `scales_y`, `L2_j` is divided by the spread of `y`, if that is one column;
    - with `counts_entries`, `n` counts the entries of `z`, and `w` is by default the root of the
      number of coefficients in each block;
    - without `weights`, the solver takes none.

    Unless `k = 0`, sample weights are rescaled to sum to the number of rows. `l1_ratio` and
    `fits_intercept` are the solver's defaults, and `tolerance` names its option for accuracy.
    """

    name: str
    loss: str
    power: float
    weights: bool = True
    weighted_ridge: bool = False
    standardises: bool = False
    scales_y: bool = False
    counts_entries: bool = False
    l1_ratio: float = 1.0
    fits_intercept: bool = True
    tolerance: str = "tol"

    def factor(self, rows: int, tasks: int | None = None) -> float:
        """Our α over the solver's, before weights, the L1 ratio and standardisation."""
        return float((rows * (tasks or 1) if self.counts_entries else rows) ** self.power)


def _rows(name: str, kinds: str, power: float, **traits: Any) -> list[Convention]:
    return [Convention(name, loss, power, **traits) for loss in kinds.split()]


_GLMNET: dict[str, Any] = {"weighted_ridge": True, "standardises": True, "tolerance": "thresh"}
_STATSMODELS = Convention("statsmodels", "", 0, fits_intercept=False)
TABLE = (
    *_rows("textbook", " ".join(losses.BY_NAME), 0, fits_intercept=False, tolerance=""),
    *_rows("sklearn", "squared", 1, weights=False),
    *_rows("sklearn", "logistic multinomial", 0, weights=False),
    *_rows("sklearn", "poisson", 1, weights=False, l1_ratio=0.0),
    *_rows("sklearn", "quantile", 1, weights=False, tolerance="solver_options"),
    *_rows("celer", "squared", 1, weighted_ridge=True),
    *_rows("celer", "logistic", 0, weights=False, fits_intercept=False),
    *_rows("skglm", "squared logistic poisson huber", 1),
    *_rows("skglm", "sqrt", 0, weights=False),
    *_rows("skglm", "quantile", 0, fits_intercept=False),
    *_rows(
        "adelie",
        "squared logistic multinomial poisson",
        1,
        weighted_ridge=True,
        counts_entries=True,
    ),
    replace(_STATSMODELS, loss="squared", power=1, weighted_ridge=True, tolerance="cnvrg_tol"),
    replace(_STATSMODELS, loss="sqrt", power=-0.5, weights=False, tolerance=""),
    *(replace(_STATSMODELS, loss=loss, tolerance="acc") for loss in ("logistic", "poisson")),
    *_rows("glmnet", "squared", 1, scales_y=True, **_GLMNET),
    *_rows("glmnet", "logistic multinomial poisson", 1, **_GLMNET),
    *_rows("sortedl1", "squared logistic poisson", 1, weights=False),
)


def _textbook(loss: str) -> Convention:
    return replace(TABLE[0], loss=loss)


def names(loss: Any = "squared") -> list[str]:
    """The conventions for a loss. The textbook has one for every loss."""
    loss = losses.named(loss).name
    return list(dict.fromkeys(["textbook", *(row.name for row in TABLE if row.loss == loss)]))


def averaging(loss: Any) -> list[str]:
    """The solvers that divide this loss by the number of rows."""
    rows = (row for row in TABLE if row.loss == losses.named(loss).name)
    return [row.name for row in rows if row.power == 1 and not row.counts_entries]


def get(name: str, loss: Any = "squared") -> Convention:
    """The row of the table."""
    known, loss = names(loss), losses.named(loss).name
    if name not in known:
        raise InputError(
            f"There is no convention {name!r} for the {loss} loss. Choose {', '.join(known)}."
        )
    return next((row for row in TABLE if (row.name, row.loss) == (name, loss)), _textbook(loss))
