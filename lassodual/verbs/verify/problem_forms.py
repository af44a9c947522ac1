"""Bound a program with a `quad_form` that is semidefinite only to rounding. The proofs trust this.

A covariance of few samples is one. If `Q + εI` is semidefinite and `‖u‖ ≤ R` at every feasible
point, then `uᵀQu` lies between the convex `uᵀ(Q + εI)u − εR²` and `uᵀ(Q + εI)u`. So the optimum
lies between those of two convex programs, though the problem itself may not be convex.
"""

import math
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq

from lassodual.certify.cone_program import ConeProgram
from lassodual.certify.cones import Power
from lassodual.certify.rational import RationalMap, rational
from lassodual.data.inputs import Indices
from lassodual.verbs.dualize.expressions import name
from lassodual.verbs.verify.problem_search import Search

# The `ε` that are tried, as shares of the trace. Rounding moves an eigenvalue by about the first.
SHIFTS = (2.0**-50, 2.0**-44)
# Each entry of `u` that has no sign takes a solve of its own.
MOST_UNSIGNED = 100


def _nested(node: Any, inside: bool = False) -> bool:
    """Whether a form stands in a curved atom, which may be monotone only where the form is ≥ 0."""
    if inside and name(node) == "quad_form":
        return True
    if isinstance(node, cp.Expression) and node.args:
        inside = inside or not (isinstance(node, cp.atoms.atom.Atom) and node.is_atom_affine())
    return any(_nested(arg, inside) for arg in node.args)


def _shifted(cone: Any) -> tuple[Power, fmpq] | None:
    Q, places = cone.Q, np.arange(cone.Q.size)
    trace = float(Q.floats(Q.size).diagonal().sum())
    for share in SHIFTS if trace > 0 else ():
        epsilon = rational(share * trace)
        identity = places, places, np.full(Q.size, epsilon)
        entries = map(np.append, (Q.rows, Q.cols, Q.values), identity)
        if (shifted := replace(cone, Q=RationalMap.of(Q.size, *entries))).convex:
            return shifted, epsilon
    return None


def _least(program: ConeProgram, objective: RationalMap) -> float:
    """A proved lower bound on that objective, under the program's constraints."""
    constraints = program.rows.take(np.arange(1, program.rows.size))
    search = Search(replace(program, rows=RationalMap.stacked([objective, constraints])).dual())
    while search.bound == math.inf and search.improve():
        pass
    return -search.bound


def _unsigned(program: ConeProgram, u: RationalMap) -> Indices:
    """The entries of `u`, but for positive combinations of unknowns that are held nonnegative."""
    signs = [c.rows.ravel() for c in program.cones if isinstance(c, Power) and c.rows.shape[1] == 1]
    rows = program.rows.take(np.concatenate([np.arange(0), *signs]))
    alone = np.bincount(rows.rows, minlength=rows.size)[rows.rows] == 1
    nonnegative = np.append(0, rows.cols[alone & (rows.values > 0)])
    return np.unique(u.rows[~(np.isin(u.cols, nonnegative) & (u.values > 0))])


def _radius(program: ConeProgram, u: RationalMap) -> fmpq | None:
    """With `u ≥ l`, `‖u‖ ≤ ‖u − l‖₁ + ‖l‖₁ = Σu − Σl + ‖l‖₁`."""
    if len(unsigned := _unsigned(program, u)) > MOST_UNSIGNED:
        return None
    summed = u.combined(1, np.zeros(u.size, np.intp), np.arange(u.size))
    radius = fmpq(0)
    for objective, times in ((-summed, 1), *((u.take(k[None]), 2) for k in unsigned)):
        if (least := _least(program, objective)) == -math.inf:
            return None
        radius += times * rational(max(-least, 0.0))
    return radius


def between(problem: cp.Problem, program: ConeProgram) -> tuple[ConeProgram, ConeProgram] | None:
    """Convex programs whose optima are at most, and at least, that of the problem's `program`."""
    forms = [cone for cone in program.cones if not cone.convex]
    if any(map(_nested, (problem.objective, *problem.constraints))):
        return None
    others = tuple(cone for cone in program.cones if cone.convex)
    theirs = np.isin(program.rows.rows, np.concatenate([cone.rows[0] for cone in forms]))
    without = ConeProgram(program.rows.where(~theirs), program.width, others)
    rows, cones = program.rows, []
    for cone in forms:
        top, _, *tail = cone.rows[0]
        if (found := _shifted(cone)) is None:
            return None
        if (radius := _radius(without, program.rows.take(np.array(tail)))) is None:
            return None
        cones.append(found[0])
        gift = top, 0, found[1] * radius**2
        rows = RationalMap.of(rows.size, *map(np.append, (rows.rows, rows.cols, rows.values), gift))
    above = replace(program, cones=(*others, *cones))
    return replace(above, rows=rows), above
