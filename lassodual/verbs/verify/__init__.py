"""`verify`: solve the primal and the dual separately, and prove that they agree."""

from typing import TYPE_CHECKING

import numpy as np

from lassodual.data.inputs import scalar
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.verbs.verify.report import Verification

if TYPE_CHECKING:
    import cvxpy as cp

# Bounds are floats, so they cannot be closer than a few roundings.
TIGHTEST = 1e-15


def require_rtol(rtol: float) -> float:
    tolerance = float(scalar(rtol, "rtol").value)
    if not TIGHTEST <= tolerance < 1:
        raise InputError(f"rtol must be at least {TIGHTEST} and below 1, but is {rtol!r}.")
    return tolerance


def verify(model: "Model | cp.Problem", rtol: float = 1e-8) -> Verification:
    """Solve (P), (D) and, where it exists, (D′) with Clarabel, and cross-check them.

    `verified` means that `upper − lower` is at most `rtol` of the optimum, plus the rounding
    allowance, and that the generated problems are feasible at `x` and `p` with those values. A
    `cvxpy.Problem` is verified in its own terms.
    """
    if hasattr(model, "objective"):
        from lassodual.verbs.verify.problem import verify_problem

        return verify_problem(model, require_rtol(rtol))
    from lassodual.verbs.verify.model import verify_model

    with np.errstate(all="ignore"):
        return verify_model(require_model(model), require_rtol(rtol))
