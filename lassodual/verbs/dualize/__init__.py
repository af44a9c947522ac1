"""Read a user's CVXPY problem as a model, and write its dual.

`expressions` flattens affine expressions, `atoms` and `reader` turn the rest into `terms`,
and `assembly` shares those out between `f` and `g`.
"""

from lassodual.verbs.dualize.dual import Dual, dualize
from lassodual.verbs.dualize.model import ProblemModel, from_cvxpy

__all__ = ["Dual", "ProblemModel", "dualize", "from_cvxpy"]
