"""Choose a solver by what the loss and the penalty can do."""

from lassodual.solvers.multipliers.solver import Multipliers
from lassodual.solvers.point import Solver
from lassodual.solvers.quadratic import active_set
from lassodual.solvers.simplex import Simplex
from lassodual.solvers.smooth.solver import SmoothSolver
from lassodual.structure import Regression


def choose(regression: Regression) -> Solver:
    """The fastest solver for this pair, at any α. No column may have a weight of infinity."""
    if (lasso := regression.least_squares) is not None:
        return active_set.Solver(lasso)
    if Simplex.applies(regression):
        return Simplex(regression)
    if not regression.loss.smooth:
        return Multipliers(regression)
    return SmoothSolver(regression)
