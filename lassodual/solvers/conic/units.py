"""Rewrite a CVXPY problem in units, all powers of two, in which its numbers are near 1.

Scaling the compiled matrix cannot do this: CVXPY's cones for a square or an entropy hold a 1, which
fixes their units. So each atom is rewritten by its own law, such as `‖2ᵉv‖² = 2²ᵉ‖v‖²`.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom

from lassodual.arithmetic.convex import Helper, Problem, atom_name
from lassodual.solvers.conic import clarabel
from lassodual.solvers.conic.clarabel import Run

# Scaling all the arguments of one of these scales its value alike. So it is with affine atoms.
HOMOGENEOUS = {
    *("abs", "max", "min", "maximum", "minimum", "norm1", "norm_inf", "pnorm", "sum_largest"),
    *("normNuc", "sigma_max", "lambda_max", "geo_mean", "rel_entr", "kl_div"),
}
# These are homogeneous in each argument, of these degrees.
DEGREES = {
    **dict.fromkeys(("multiply", "MulExpression", "dotsort"), (1, 1)),
    **{"DivExpression": (1, -1), "quad_over_lin": (2, -1), "quad_form": (2, 1)},
}
LINEAR = cp.constraints.Inequality, cp.constraints.Equality
# Terms of unlike size cost this much more inside an atom or a constraint than in the objective.
INSIDE = 2.0
CANDIDATES = np.arange(-1100.0, 1101.0)

# An expression and an exponent, which stand for `expression·2^exponent`. Zero has the exponent −∞.
Scaled = tuple[Any, Any]


def exponent(values: Any) -> float:
    """The least `e` with all the entries under `2ᵉ`, or −∞ if they are zero."""
    largest = abs(values).max() if np.ndim(values) else abs(values)
    return float(np.frexp(largest)[1]) if largest else -math.inf


def _times(values: Any, power: float) -> Any:
    """`values·2^power`, in two steps since that factor may be past the range of floats."""
    half = np.nan_to_num(power, posinf=0.0, neginf=0.0) // 2
    return values * np.exp2(half) * np.exp2(power - half if math.isfinite(power) else 0.0)


class _Exponents:
    """Follows the variables' exponents up a problem. They may be arrays of candidates.

    `mismatch` adds up how far apart in size the terms are that meet in a sum or a constraint.
    """

    def __init__(self, exponents: Mapping[str, Any]) -> None:
        self.exponents, self.mismatch = dict(exponents), 0.0
        self._seen: dict[int, Scaled] = {}

    def constant(self, node: cp.Expression, power: float) -> Any:
        return None

    def moved(self, scaled: Scaled, power: Any) -> Any:
        return None

    def rebuilt(self, node: Any, args: list[Any], power: Any = 0.0) -> Any:
        return None

    def _alike(self, parts: list[Scaled], weight: float, skip: Any = ()) -> tuple[list[Any], Any]:
        """The parts in the units of the largest. Those at the places `skip` have no say."""
        counted = [e for k, (_, e) in enumerate(parts) if k not in skip and np.all(e > -math.inf)]
        if not counted:
            return [self.moved(part, 0.0) for part in parts], 0.0 if skip else -math.inf
        largest = reduce(np.maximum, counted)
        self.mismatch += weight * (largest - reduce(np.minimum, counted))
        return [self.moved(part, largest) for part in parts], largest

    def constraint(self, node: cp.Constraint) -> Scaled:
        parts = list(map(self.read, node.args))
        if isinstance(node, LINEAR):
            args, power = self._alike(parts, INSIDE)
            return self.rebuilt(node, args), power
        return self.rebuilt(node, [self.moved(part, 0.0) for part in parts]), 0.0

    def read(self, node: Any) -> Scaled:
        if id(node) not in self._seen:
            self._seen[id(node)] = self._read(node)
        return self._seen[id(node)]

    def _read(self, node: Any) -> Scaled:
        if isinstance(node, Helper):
            self.exponents[node.name()] = self.read(node.argument)[1] + exponent(node.unit)
        if isinstance(node, cp.Variable):
            return node, self.exponents.get(node.name(), 0.0)
        if (name := atom_name(node)) == "indicator":
            return self.rebuilt(node, [self.constraint(each)[0] for each in node.args]), -math.inf
        if node.is_constant():
            return self.constant(node, power := exponent(node.value)), power
        parts = list(map(self.read, node.args))
        args, powers = [part[0] for part in parts], [part[1] for part in parts]
        if name in DEGREES:
            return self.rebuilt(node, args), sum(map(np.multiply, DEGREES[name], powers))
        if name == "AddExpression" and node.size == 1:
            # A constant in the objective does not reach the solver.
            constants = [k for k, each in enumerate(node.args) if each.is_constant()]
            args, power = self._alike(parts, 1.0, constants)
            return self.rebuilt(node, args), power
        if name in HOMOGENEOUS or isinstance(node, AffAtom):
            args, power = self._alike(parts, INSIDE)
            return self.rebuilt(node, args), power
        power = np.nan_to_num(powers[0], neginf=0.0)
        if name in ("power", "huber", "entr", "log", "log_det"):
            return self.rebuilt(node, args, power), _of_value(node, power)
        self.mismatch += INSIDE * np.abs(power)
        return self.rebuilt(node, [self.moved(part, 0.0) for part in parts]), 0.0


def _of_value(node: Any, power: Any) -> Any:
    """The exponent of an atom's value, from that of its argument."""
    match atom_name(node):
        case "power":
            return np.round(float(node.p.value) * power)
        case "huber":
            return power + np.minimum(power, exponent(node.M.value))
        case "entr":
            return power
    return 0.0


class _Rewriter(_Exponents):
    """Builds the expressions too. The variables stay, and hold their values in the new units."""

    def constant(self, node: cp.Expression, power: float) -> Any:
        value = cp.Constant(_times(node.value, -power))
        return cp.psd_wrap(value) if atom_name(node) == "psd_wrap" else value

    def moved(self, scaled: Scaled, power: Any) -> Any:
        expression, own = scaled
        return expression if own in (power, -math.inf) else np.exp2(own - power) * expression

    def rebuilt(self, node: Any, args: list[Any], power: Any = 0.0) -> Any:
        if not power:
            left = _of_value(node, 0.0) if atom_name(node) == "huber" else 0.0
            return np.exp2(-left) * node.copy(args) if left else node.copy(args)
        v, logarithm = args[0], power * math.log(2)
        match atom_name(node):
            case "power":
                left = float(node.p.value) * power - _of_value(node, power)
                return np.exp2(left) * node.copy(args)
            case "huber":
                left = 2 * power - _of_value(node, power)
                return np.exp2(left) * cp.huber(v, _times(node.M.value, -power))
            case "entr":
                return cp.entr(v) - logarithm * v
            case "log":
                return cp.log(v) + logarithm
        return cp.log_det(v) + v.shape[0] * logarithm


def balanced(problem: cp.Problem, offsets: Mapping[str, float]) -> dict[str, float]:
    """The exponents, a common number plus `offsets`, at which the terms are most alike."""
    reader = _Exponents({name: CANDIDATES + offset for name, offset in offsets.items()})
    reader.read(problem.objective.expr)
    for each in problem.constraints:
        reader.constraint(each)
    best = CANDIDATES[np.argmin(reader.mismatch + np.abs(CANDIDATES) / len(CANDIDATES) ** 2)]
    return {name: float(best + offset) for name, offset in offsets.items()}


def run(problem: cp.Problem, exponents: Mapping[str, float], tolerance: float, **more: Any) -> Run:
    """`clarabel.run` with each variable in units of 2 to its exponent, and the way back."""
    writer = _Rewriter(exponents)
    try:
        objective, power = writer.read(problem.objective.expr)
        constraints = list(map(writer.constraint, problem.constraints))
    except ValueError:
        return Run("not posed, since its constants leave the range of floats", math.nan, {})
    posed = Problem(type(problem.objective)(objective), [each for each, _ in constraints])
    found = replace(clarabel.run(posed, tolerance, **more), unit=float(np.exp2(power)))
    if not found.points:
        return found
    units = writer.exponents
    points = {name: _times(each, units.get(name, 0.0)) for name, each in found.points.items()}
    if not all(np.isfinite(each).all() for each in points.values()):
        return Run(f"{found.status}, past the range of floats", math.nan, {})
    return replace(
        found,
        value=float(_times(found.value, power)),
        points=points,
        doubt=float(_times(found.doubt, power)),
        multiplier=_times(found.multiplier, power - constraints[0][1]) if constraints else None,
    )
