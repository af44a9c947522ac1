"""What CVXPY knows of its atoms, cones and attributes, in the form that the readers need."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import cvxpy as cp
import numpy as np
from cvxpy import constraints as C
from cvxpy.reductions.cone2cone.approx import ApproxCone2Cone
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS
from cvxpy.reductions.dcp2cone.dcp2cone import Dcp2Cone
from cvxpy.utilities.solver_context import SolverInfo

from lassodual.data.inputs import Indices
from lassodual.errors import InputError
from lassodual.verbs.dualize.expressions import name, numbering

# `suppfunc` compiles its set for a solver. This one takes the cones that `layout` knows.
SOLVER = SolverInfo(
    cp.CLARABEL, frozenset({C.Zero, C.NonNeg, C.SOC, C.PSD, C.ExpCone, C.PowCone3D, C.PowConeND})
)
LINEAR = {C.Equality: 0, C.Zero: 0, C.Inequality: 1, C.NonPos: 1, C.NonNeg: -1}
"""For each linear constraint, the sign that makes its `expr` at most zero, or 0 for an equality."""


def stand_ins(atom: cp.Expression) -> list[Any]:
    """The atom's arguments, with a new variable for each that is not affine."""
    return [
        cp.Variable(arg.shape) if isinstance(arg, cp.Expression) and not arg.is_affine() else arg
        for arg in atom.args
    ]


def reduced(atom: cp.Expression, args: list[Any]) -> tuple[cp.Expression, list[cp.Constraint]]:
    """CVXPY's own reduction: the atom of `args` is the best value of an expression over cones."""
    if name(atom) == "PartialProblem":
        (inner,) = atom.args
        return inner.objective.expr, inner.constraints
    if type(atom) not in CANON_METHODS:
        raise InputError(f"CVXPY cannot write the atom {name(atom)} with cones.")
    context = SOLVER if name(atom) == "SuppFuncAtom" else None
    expression, constraints = CANON_METHODS[type(atom)](atom, args, solver_context=context)
    return expression, list(constraints)


def reduced_shape(constraint: cp.Constraint) -> tuple[int, ...]:
    """The shape of its `dual_value`. CVXPY's reduction turns some numbers into vectors of one."""
    return Dcp2Cone(solver_context=SOLVER).canonicalize_tree(constraint, False)[0].shape


def quadrature(constraint: cp.Constraint) -> list[cp.Constraint]:
    """The plain cones that define a relative-entropy cone by quadrature."""
    if type(constraint) not in (C.RelEntrConeQuad, C.OpRelEntrConeQuad):
        raise InputError(f"A {type(constraint).__name__} constraint is not a convex cone.")
    first, others = ApproxCone2Cone.CANON_METHODS[type(constraint)](constraint, constraint.args)
    return [first, *others]


def takes_any_sign(power: cp.Expression) -> bool:
    """Whether CVXPY defines this power below zero: `x**4` is, and `x**3` and `x**6` are not."""
    order = power.p_used
    approximate = type(power).__name__ == "PowerApprox"
    return bool(order > 1 and order % 2 == 0 and not (approximate and math.log2(order) % 1))


def places(variable: cp.Variable) -> Indices:
    """For each entry, the one that it equals by the variable's attributes, or −1 if it is zero."""
    own, attributes = numbering(variable.shape), variable.attributes
    if attributes["diag"]:
        own = np.where(own == own.swapaxes(-1, -2), own, -1)
    elif attributes["symmetric"] or attributes["PSD"] or attributes["NSD"]:
        own = np.maximum(own, own.swapaxes(-1, -2))
    elif variable.sparse_idx is not None:
        own = np.where(np.isin(own, own[variable.sparse_idx]), own, -1)
    return np.ravel(own, order="F")


@dataclass(frozen=True, eq=False)
class Layout:
    """A cone constraint, with one cone to each line of `index`.

    `index` counts in the constraint's arguments, each flattened by column and all stacked. In a
    `power` cone the geometric mean of the first entries, with these `weights`, bounds the length
    of the others; a `rotated` one doubles the first. A `semidefinite` line is a square matrix.
    """

    kind: Literal["power", "rotated", "exponential", "semidefinite"]
    index: Indices
    weights: Any = None


def layout(constraint: cp.Constraint) -> Layout | None:
    starts = np.cumsum([0, *(arg.size for arg in constraint.args)])
    args = list(map(numbering, (arg.shape for arg in constraint.args), starts))

    def lines(matrix: Any, count: int) -> Any:
        return np.reshape(matrix.T if constraint.axis == 0 else matrix, (count, -1))

    flat = [arg.ravel(order="F") for arg in args]
    match constraint:
        case C.SOC() | C.RSOC():
            count, heads = len(flat[0]), len(flat) - 1
            index = np.column_stack([*flat[:-1], lines(args[-1], count)])
            kind: Any = "power" if heads == 1 else "rotated"
            return Layout(kind, index, np.full((count, heads), 1 / heads))
        case C.PowCone3D():
            alpha = np.ravel(constraint.alpha.value, order="F")
            return Layout("power", np.column_stack(flat), np.column_stack([alpha, 1 - alpha]))
        case C.PowConeND():
            index = np.column_stack([lines(args[0], len(flat[1])), flat[1]])
            return Layout("power", index, lines(constraint.alpha.value, len(flat[1])))
        case C.ExpCone():
            return Layout("exponential", np.column_stack(flat))
        case C.PSD():
            return Layout("semidefinite", args[0].reshape(-1, *args[0].shape[-2:]))
    return None
