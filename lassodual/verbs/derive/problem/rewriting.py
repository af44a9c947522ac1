"""A user's problem in fewer kinds of atom and constraint. The user's objects are not changed."""

from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.binary_operators import MulExpression
from cvxpy.atoms.elementwise.power import Power
from cvxpy.atoms.pnorm import Pnorm
from cvxpy.constraints import Equality, Inequality
from cvxpy.transforms.indicator import indicator
from cvxpy.transforms.partial_optimize import PartialProblem


def _atom(node: Any, args: list[Any]) -> Any:
    """The same function of `args`, in the atoms that have a conjugate."""
    match node:
        case cp.minimum():
            return -cp.maximum(*(-arg for arg in args))
        case cp.min():
            return -cp.max(-args[0], axis=node.axis, keepdims=node.keepdims)
        case cp.log1p():
            return cp.log(1 + args[0])
        case cp.kl_div():
            return cp.rel_entr(*args) - args[0] + args[1]
        case cp.quad_over_lin() if args[1].is_constant() and not _is_one(args[1]):
            return _atom(node, [args[0], cp.Constant(1.0)]) / args[1]
        case cp.quad_over_lin() if node.size > 1 and _is_one(args[1]):
            return cp.sum(cp.square(args[0]), axis=node.axis, keepdims=node.keepdims)
        case Power() if node.p_used in (0, 1):
            return args[0] if node.p_used else cp.Constant(np.ones(node.shape))
        case Power() if node.p_used == 2 and _is_length(args[0]):
            return cp.sum_squares(args[0].args[0])
        case cp.conj() | cp.real():
            return args[0]
    same = all(new is old for new, old in zip(args, node.args, strict=True))
    return node if same else node.copy(args)


def _is_length(node: Any) -> bool:
    return isinstance(node, Pnorm) and node.p == 2 and node.shape == ()


def _is_zero(node: Any) -> bool:
    return not node.parameters() and node.is_constant() and node.is_zero()


def _is_one(node: Any) -> bool:
    return isinstance(node, cp.Constant) and node.size == 1 and bool(node.value == 1)


def broadcast(node: Any, shape: tuple[int, ...]) -> Any:
    """CVXPY cannot compile its own `broadcast_to` of a number to a vector."""
    if node.shape == shape:
        return node
    return cp.promote(cp.sum(node), shape) if node.size == 1 else cp.broadcast_to(node, shape)


def _finite(left: Any, right: Any) -> list[Any]:
    """`left ≤ right`, without the entries that an infinite bound leaves free."""
    free = np.zeros(np.broadcast_shapes(left.shape, right.shape), dtype=bool)
    for side, infinity in ((left, -np.inf), (right, np.inf)):
        if side.is_constant() and isinstance(side.value, np.ndarray | float):
            free |= side.value == infinity
    if not free.any():
        return [left <= right]
    if free.all():
        return []
    left, right = (broadcast(side, free.shape)[~free] for side in (left, right))
    return [left <= right]


def _restrictions(variable: cp.Variable) -> list[Any]:
    """Its attributes as constraints, but for the symmetry of a matrix, which its symbol keeps."""
    found, kinds = list(variable.domain), variable.attributes
    if kinds["diag"]:
        found.append(variable == cp.diag(cp.diag(variable)))
    if kinds["sparsity"]:
        empty = np.ones(variable.shape)
        empty[variable.sparse_idx] = 0
        found.append(cp.multiply(empty, variable) == 0)
    if variable.ndim > 2 and (kinds["symmetric"] or kinds["PSD"] or kinds["NSD"]):
        found.append(variable == cp.swapaxes(variable, -1, -2))
    return found


class Rewritten:
    """`constraints` are equalities, inequalities, `PSD` and other cones, attributes included."""

    def __init__(self, problem: cp.Problem) -> None:
        self.sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.written = len(problem.constraints)
        self.variables: list[cp.Variable] = []
        self.constraints: list[Any] = []
        self._waiting = list(problem.constraints)
        # A node is kept beside its image, so that its id is not used again.
        self._seen: dict[int, tuple[Any, Any]] = {}
        self.objective = self._expression(problem.objective.args[0])
        for constraint in self._waiting:
            self.constraints += self._constraint(constraint)

    def _expression(self, node: Any) -> Any:
        if id(node) not in self._seen:
            self._seen[id(node)] = node, self._image(node)
        return self._seen[id(node)][1]

    def _image(self, node: Any) -> Any:
        if isinstance(node, indicator):
            self._waiting += node.args
            return cp.Constant(0.0)
        if isinstance(node, PartialProblem):
            self._waiting += node.args[0].constraints
            return self._expression(node.args[0].objective.args[0])
        if isinstance(node, MulExpression) and any(map(_is_zero, node.args)):
            # CVXPY keeps the domain of a function that is multiplied by zero.
            self._waiting += [each for each in node.domain if each.variables() and each.is_dcp()]
            return cp.Constant(np.zeros(node.shape))
        if isinstance(node, cp.Variable):
            self.variables.append(node)
            self._waiting += _restrictions(node)
        return _atom(node, [*map(self._expression, node.args)]) if node.args else node

    def _constraint(self, constraint: Any) -> list[Any]:
        args = [*map(self._expression, constraint.args)]
        match constraint:
            case Inequality():
                return _finite(*args)
            case Equality():
                return [args[0] == args[1]]
            case cp.Zero():
                return [args[0] == 0]
            case cp.NonNeg():
                return [args[0] >= 0]
            case cp.constraints.NonPos():
                return [args[0] <= 0]
            case cp.PSD() if args[0].size == 1:
                return [args[0] >= 0]
            case cp.PSD() if args[0].ndim > 2:
                return [args[0][k] >> 0 for k in np.ndindex(args[0].shape[:-2])]
            case cp.SOC():
                bound, inside = args
                return [cp.pnorm(inside, 2, constraint.axis if inside.ndim == 2 else None) <= bound]
        return [constraint.copy(args)]
