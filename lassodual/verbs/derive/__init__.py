"""`derive`: the steps from a primal to its dual, each checked on numbers."""

import sys
from typing import TYPE_CHECKING, Any

from lassodual.errors import InputError
from lassodual.verbs.derive.document import Derivation

if TYPE_CHECKING:
    import cvxpy as cp

    from lassodual.model import Model


def derive(
    model: "Model | cp.Problem", route: str = "lagrangian", symbols: Any = None
) -> Derivation:
    """Derive the dual of a model, or of a CVXPY problem in its own notation.

    A model goes by the route "lagrangian", "subgradients", "conjugates", "kkt" or "minimax".
    `symbols` renames `A, x, α, p`: as "X, beta, lambda, u", which is also called "statistics", or
    as a mapping such as `{"p": "theta"}`.
    """
    # A model does not wait for CVXPY to load, nor a problem for the models' solvers.
    if "cvxpy" in sys.modules and isinstance(model, sys.modules["cvxpy"].Problem):
        from lassodual.verbs.derive.problem import derive_problem

        if route != "lagrangian" or symbols:
            raise InputError(
                "route and symbols are for models. A CVXPY problem goes by its Lagrangian, in the "
                "names of its own variables, parameters and constants."
            )
        return derive_problem(model)
    from lassodual.verbs.derive.model import derive_model

    return derive_model(model, route, symbols)
