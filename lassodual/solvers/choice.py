"""Choose a solver by what the loss and the penalty can do."""

from collections.abc import Sequence

from lassodual.solvers.multipliers.solver import Multipliers
from lassodual.solvers.point import Solver
from lassodual.solvers.quadratic import active_set
from lassodual.solvers.quadratic.grid import GridSolver
from lassodual.solvers.simplex import Simplex
from lassodual.solvers.smooth.solver import SmoothSolver
from lassodual.structure import Regression


def choose(regression: Regression, alphas: Sequence[float] = ()) -> Solver:
    """The fastest solver for this pair, at any α. No column may have a weight of infinity.

    `alphas` are the falling penalties that it will be asked for, where those are known.
    """
    if (lasso := regression.least_squares) is not None:
        grid = len(alphas) > 1 and GridSolver.suits(lasso, alphas)
        return GridSolver(lasso, alphas) if grid else active_set.Solver(lasso)
    if Simplex.applies(regression):
        return Simplex(regression)
    if not regression.loss.smooth:
        return Multipliers(regression)
    return SmoothSolver(regression)
