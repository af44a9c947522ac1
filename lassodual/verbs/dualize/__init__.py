"""Read a user's CVXPY problem as a model, and write its dual.

`expressions` flattens affine expressions. `reader` turns the rest into `terms`, through `atoms`,
`conjugates` and `epigraphs`, or else CVXPY's `reduction` to `cones`. `regression`, or else
`assembly`, shares the terms out between `f` and `g`.
"""

from lassodual.verbs.dualize.dual import Dual, dualize
from lassodual.verbs.dualize.model import ProblemModel, from_cvxpy

__all__ = ["Dual", "ProblemModel", "dualize", "from_cvxpy"]
