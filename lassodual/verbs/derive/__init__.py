"""`derive`: the steps from a model's primal to its dual, each checked on the model's data."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.verbs.derive.document import Derivation, derivation
from lassodual.verbs.derive.notation import notation
from lassodual.verbs.derive.routes import ROUTES
from lassodual.verbs.derive.setting import Setting
from lassodual.verbs.solve.solving import solve

if TYPE_CHECKING:
    import cvxpy as cp


def _is_problem(given: Any) -> bool:
    """A model's derivation does not wait for CVXPY to load."""
    return "cvxpy" in sys.modules and isinstance(given, sys.modules["cvxpy"].Problem)


def derive(
    model: "Model | cp.Problem", route: str = "lagrangian", symbols: Any = None
) -> Derivation:
    """Derive the dual of a model, or of a CVXPY problem in its own notation.

    A model goes by the route "lagrangian", "subgradients", "conjugates", "kkt" or "minimax".
    `symbols` renames `A, x, α, p`: as "X, beta, lambda, u", which is also called "statistics", or
    as a mapping such as `{"p": "theta"}`.
    """
    if not isinstance(route, str) or route not in ROUTES:
        raise InputError(f"There is no route {route!r}. Choose {', '.join(ROUTES)}.")
    if _is_problem(model):
        from lassodual.verbs.derive.problem import derive_problem

        if route != "lagrangian" or symbols:
            raise InputError(
                "route and symbols are for models. A CVXPY problem goes by its Lagrangian, in the "
                "names of its own variables, parameters and constants."
            )
        return derive_problem(model)
    names, (title, write_steps) = notation(symbols), ROUTES[route]
    solution = solve(model := require_model(model))
    with np.errstate(all="ignore"):
        setting = Setting(model, solution, names, flipped=route == "minimax")
        steps = tuple(write_steps(setting))
    return derivation(route, title, setting.legend(), steps)
