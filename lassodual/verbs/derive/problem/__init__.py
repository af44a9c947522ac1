"""The derivation of a CVXPY problem's dual, in the problem's own notation."""

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.symbolic.text import Text
from lassodual.verbs.derive.document import Derivation, derivation, display, labelled
from lassodual.verbs.derive.problem import optimality, steps
from lassodual.verbs.derive.problem.dual import Working
from lassodual.verbs.derive.problem.setting import Setting
from lassodual.verbs.dualize.refusals import require_convex


def derive_problem(problem: cp.Problem) -> Derivation:
    require_convex(problem)
    with np.errstate(all="ignore"):
        s = Setting(problem)
        found = [steps.primal(s), *steps.split(s), steps.lagrangian(s), *steps.inner_minima(s)]
        found += [steps.dual_function(s), *steps.elimination(s), steps.dual(s)]
        found += [optimality.values_meet(s), optimality.kkt(s), optimality.way_back(s)]
    return derivation("lagrangian", "The dual, from the Lagrangian", s.working.legend_text(), found)


def dual_formulas(problem: cp.Problem) -> Text:
    """The dual that `derive` ends on, with what its letters stand for. Nothing is solved."""
    require_convex(problem)
    with np.errstate(all="ignore"):
        w = Working(problem)
    kept = [each for each in w.prices if each.multipliers[0] not in w.short.solved]
    return display([*w.dual_lines(), *labelled("where", w.pricing(kept) + w.legend()[1])])
