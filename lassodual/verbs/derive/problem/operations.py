"""Atoms and cones that go by their names. CVXPY gives their values, adjoints and conjugates."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from numbers import Number
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.perspective import PerspectiveAtom

from lassodual.arithmetic.symbolic.expression import Expression, call, evaluate, varies
from lassodual.arithmetic.symbolic.printing import prose
from lassodual.arithmetic.symbolic.text import Text, fill, subscript, word
from lassodual.solvers.conic.clarabel import CONIC, run
from lassodual.verbs.derive.problem.data import fingerprint, squeezed
from lassodual.verbs.derive.problem.naming import Names

# CVXPY's classes, where users know them by another name.
LABELS = {"GeoMean": "geo_mean", "Pnorm": "pnorm", "MatrixFrac": "matrix_frac", "Sum": "sum"}
LABELS |= {"HuberAtom": "huber", "SuppFuncAtom": "support", "PerspectiveAtom": "perspective"}
LABELS |= {
    "special_index": "pick",
    "index": "pick",
    "MulExpression": "matmul",
    "Concatenate": "concatenate",
}
CONES = {"ExpCone": "exponential", "PowCone3D": "power", "PowConeND": "power"}
CONES |= {"RSOC": "rotated second-order"}
# The solver leaves its point this far outside a domain.
DOMAIN_SLACK = 1e-7


@dataclass(eq=False)
class Operation:
    """For a linear one, `adjoints` has that in each argument that varies."""

    name: Text
    value: Callable[..., Any]
    adjoints: list["Operation | None"] = field(default_factory=list)


def _kind(node: Any) -> str:
    return type(node).__name__.removesuffix("Approx")


def _setting(value: Any) -> object:
    """Equal for two atoms only if this setting of theirs is the same."""
    if isinstance(value, tuple | list | dict):
        return tuple(map(_setting, value.items() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray):
        return str(value.dtype), fingerprint(value)
    return repr(value) if value is None or isinstance(value, Number | str | slice) else id(value)


def _shaped(values: Any, nodes: Any) -> list[Any]:
    """Zero has lost its shape, and the others their axes of length 1."""
    dense = (v.toarray() if sp.issparse(v) else v for v in values)
    pairs = zip(dense, nodes, strict=False)
    return [
        np.broadcast_to(v, squeezed(node.shape)).reshape(node.shape).copy() for v, node in pairs
    ]


def _numeric(node: Any, *values: Any) -> Any:
    """NaN outside the atom's domain."""
    shape, args = squeezed(node.shape), _shaped(values, node.args)
    try:
        if isinstance(node, PerspectiveAtom):
            found = deepcopy(node).numeric(args)  # It writes to its variables.
        elif node.is_atom_affine():
            found = node.numeric(args)
        else:
            fixed = node.copy([*map(cp.Constant, args)])
            inside = all(np.max(each.violation()) <= DOMAIN_SLACK for each in fixed.domain)
            found = fixed.value if inside else np.full(shape, np.nan)
            if inside and not np.isfinite(found).all():  # Rounding left an entry below zero.
                found = node.numeric([np.maximum(arg, 0) for arg in args])
    except (ValueError, AssertionError, cp.SolverError):
        return np.full(shape, np.nan)
    return np.reshape(found.toarray() if sp.issparse(found) else found, shape)


def _adjoint(node: Any, k: int, fixed: list[Any]) -> Callable[[Any], Any]:
    @cache
    def jacobian() -> Any:
        args = [cp.Constant(value) for value in _shaped(fixed, node.args)]
        args[k] = cp.Variable(args[k].shape, value=np.zeros(args[k].shape))
        found = node.copy(args).grad[args[k]]
        return found if sp.issparse(found) else np.reshape(found, (args[k].size, -1))

    shape = squeezed(node.args[k].shape)
    return lambda v: (jacobian() @ np.ravel(v, order="F")).reshape(shape, order="F")


def optimum(goal: Any, constraints: list[Any]) -> float:
    return run(cp.Problem(goal, constraints), CONIC).value


def remembered(value: Callable[..., float]) -> Callable[..., float]:
    """For a value that costs a solve, since several steps check it at the same point."""
    known: dict[object, float] = {}

    def once(*args: Any) -> float:
        if (key := tuple(map(fingerprint, args))) not in known:
            known[key] = value(*args) if all(np.isfinite(arg).all() for arg in args) else np.nan
        return known[key]

    return once


def _outside(cone: Any, dual: bool, *values: Any) -> float:
    """The distance from the cone, or from its dual."""
    inside = [cp.Variable(arg.shape) for arg in cone.args]
    pairs = list(zip(inside, _shaped(values, inside), strict=True))
    radius = cp.Variable()
    if dual:
        goal, near = (
            cp.Maximize(-sum(cp.vdot(v, z) for z, v in pairs)),
            [cp.abs(z) <= 1 for z in inside],
        )
    else:
        goal, near = cp.Minimize(radius), [cp.abs(z - v) <= radius for z, v in pairs]
    return optimum(goal, [*near, cone.copy(inside)])


class Operations:
    """`notes` explain the names."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.notes: list[Text] = []
        self._known: dict[object, Any] = {}

    def applied(self, node: Any, args: list[Expression], *settings: Any) -> Expression:
        """`node` of `args`. The `settings` are only shown."""
        fixed = [None if varies(arg) else evaluate(arg, {}) for arg in args]
        own = map(_setting, node.get_data() or [])
        key = _kind(node), *own, *(arg.shape for arg in node.args), node.shape
        if node.is_atom_affine():
            key += tuple(None if varies(arg) else arg for arg in args)
        if key not in self._known:
            label = self.names.own(word(LABELS.get(_kind(node), _kind(node))))
            self._known[key] = node, (operation := Operation(label, partial(_numeric, node)))
            if (axis := getattr(node, "axis", None)) is not None and len(
                squeezed(node.args[0].shape)
            ) > 1:
                self.notes.append(prose(f"${{f}}$ works along the axis {axis}.", f=label))
            if _kind(node) in ("index", "special_index"):
                self.notes.append(prose("${f}$ is an index that the problem takes.", f=label))
            if node.is_atom_affine():
                self._give_adjoints(operation, node, fixed)
        return call("named", self._known[key][1], *args, *settings, shape=squeezed(node.shape))

    def _give_adjoints(self, operation: Operation, node: Any, fixed: list[Any]) -> None:
        moving = [k for k, value in enumerate(fixed) if value is None]
        operation.adjoints = [None] * len(fixed)
        for k in moving:
            label = subscript(operation.name, str(k + 1)) if moving[1:] else operation.name
            held = [0.0 if value is None else value for value in fixed]
            adjoint = operation.adjoints[k] = Operation(
                fill("{f}ᵀ", f=label), _adjoint(node, k, held)
            )
            where = f" in its argument {k + 1}" * (len(fixed) > 1)
            self.notes.append(
                prose(
                    f"${{a}}$ is the adjoint of ${{f}}${where}.", a=adjoint.name, f=operation.name
                )
            )

    def cone(self, cone: Any) -> tuple[Operation, Operation]:
        """The cone of a constraint, and its dual."""
        key = _kind(cone), repr(cone.get_data()[:-1]), *(arg.shape for arg in cone.args)
        if key not in self._known:
            letter = self.names.letter("K")
            labels = letter, fill("{K}*", K=letter)
            self._known[key] = tuple(
                Operation(label, remembered(partial(_outside, cone, dual)))
                for dual, label in zip((False, True), labels, strict=True)
            )
            kind = f"the {CONES[_kind(cone)]} cone" if _kind(cone) in CONES else "the cone"
            sentence = f"${{K}}$ is {kind} of CVXPY's ${{f}}$, and ${{K}}*$ is its dual."
            self.notes.append(prose(sentence, K=letter, f=word(_kind(cone))))
        return self._known[key]
