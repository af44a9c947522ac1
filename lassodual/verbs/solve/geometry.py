"""The dual as a projection, and the way back from it to `x`."""

from dataclasses import replace
from typing import Any

import numpy as np

from lassodual.data.inputs import ONE, ZERO, Array, vector
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso
from lassodual.model import Model, as_model, require_model
from lassodual.verbs.solve.solving import solve

# Past this condition number, `A⁻¹` turns a solver's error in `p` into nonsense.
INVERTIBLE = 1e8


def project(model: Model, y: Any = None) -> Array:
    """`P_C(y)`: the point nearest to `y` in `C = {p : ‖Aᵀp‖∞ ≤ α}`. By default `y` is the model's.

    `C` takes the model's weights, sign constraint and intercept into account, and not its loss.
    """
    lasso = require_model(model).require_lasso("project")
    if lasso.l2.value:
        raise InputError("With l2 > 0 the dual has no feasible set to project on. Use l2 = 0.")
    point = lasso.y if y is None else vector(y, "y", model.shape[0], "row of A")
    plain = replace(lasso, y=point, sqrt=False, sample_weight=None, gain=ONE, l2=ZERO)
    return solve(as_model(plain)).p


def recover(model: Model, dual: Any) -> Array:
    """`x*` from the dual alone.

    Given a solved `dual()`, `dual(sign=-1)` or `projection()`, it is read from the multipliers.
    Given the vector `p*`, it is `A⁻¹(y − p*)`, which needs the squared loss and an invertible `A`.
    """
    lasso = require_model(model).require_lasso("recover")
    if hasattr(dual, "recover"):
        raise InputError("This dual comes from dualize. Call its own recover().")
    solved = hasattr(dual, "var_dict")
    p = _dual_point(dual) if solved else dual
    p = vector(p, "p", model.shape[0], "row of A").value
    if lasso.l2.value:
        return model.g.conjugate().subgradient(lasso.design.correlate(p))
    return _from_multipliers(lasso, dual) if solved else _by_inverse(lasso, p)


def _dual_point(problem: Any) -> Array:
    names = problem.var_dict.keys() & {"p", "Lambda"}
    if len(names) != 1 or problem.var_dict[(name := names.pop())].value is None:
        raise InputError("Expected the model's dual() or projection(), after its solve().")
    return np.asarray(problem.var_dict[name].value * (1 if name == "p" else -1))


def _from_multipliers(lasso: Lasso, problem: Any) -> Array:
    """The first constraints are `Aᵀp ≤ α` and `−Aᵀp ≤ α`, whatever the variable's sign."""
    x = problem.constraints[0].dual_value
    if not lasso.positive:
        x = x - problem.constraints[1].dual_value
    # (D′) minimises 2·gain times what (D) maximises, less a constant.
    projection = problem.objective.NAME == "minimize"
    return np.atleast_1d(x) / (2 * lasso.gain.value if projection else 1.0)


def _by_inverse(lasso: Lasso, p: Array) -> Array:
    rows, cols = lasso.design.shape
    s = np.ones(rows) if lasso.row_weights is None else lasso.row_weights
    if not (lasso.sqrt or lasso.intercept) and rows >= cols and s.all():
        x, _, rank, _ = np.linalg.lstsq(lasso.design.dense(), lasso.y.value - p / s, 1 / INVERTIBLE)
        if rank == cols:
            return np.asarray(x)
    raise InputError(
        "p alone gives x only for the squared loss, with no intercept, when A is invertible or has "
        "independent columns. Pass the solved dual problem, whose multipliers hold x."
    )
