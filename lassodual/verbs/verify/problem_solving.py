"""Ask Clarabel for points of a cone program, in units that suit it. Nothing here is trusted."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import lsqr

from lassodual.arithmetic.convex import LARGEST_DENOMINATOR
from lassodual.certify.cone_program import ConeProgram
from lassodual.certify.cones import Cone, Exponential, Power, Semidefinite
from lassodual.data.inputs import Array, Indices
from lassodual.solvers.conic import clarabel
from lassodual.verbs.dualize.factoring import factor

# An inner point is asked to keep this far from each cone's boundary, beside data of size 1. Its
# shortfall is priced above the multipliers that such data have.
MARGIN, PRICE = 1e-3, 1e4
# An entry this many powers of two below 1 may be negligible. In the next round of the choice of
# units it has only this weight.
SMALL, SLIGHT, ROUNDS = 2, 0.02, 4
# No entry of a cone is rescaled by more than this to make it as large as its partners.
MOST_BALANCE = 1e5
# Nor is a small objective enlarged by more than this, since its multipliers grow with it.
MOST_GAIN = 100


def _symmetries(cone: Cone) -> Any:
    """For each of its rows, the logarithms of the rescalings that map a cone onto itself."""
    count, width = cone.rows.shape
    if isinstance(cone, Power):
        blocks = np.zeros((count, width, cone.heads))
        blocks[:, : cone.heads] = np.eye(cone.heads)
        blocks[:, cone.heads :] = cone.weights.astype(float)[:, None]
    elif isinstance(cone, Semidefinite):
        i, j = np.triu_indices(cone.order)
        blocks = np.tile(np.eye(cone.order)[i] + np.eye(cone.order)[j], (count, 1, 1))
    else:
        blocks = np.tile([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]], (count, 1, 1))
    return sp.bsr_array((blocks, np.arange(count), np.arange(count + 1))).tocsr()


def _inward(cone: Cone) -> Array:
    """A point well inside the cone."""
    if isinstance(cone, Power):
        return (np.arange(cone.rows.shape[1]) < cone.heads).astype(float)
    if isinstance(cone, Semidefinite):
        return np.eye(cone.order)[np.triu_indices(cone.order)]
    return np.array([-1.0, 1.0, 1.0])


def _constraints(cone: Cone, entries: Any) -> list[cp.Constraint]:
    """`entries` gives the expression for an array of rows."""
    rows = cone.rows.T
    if isinstance(cone, Semidefinite):
        return [entries(matrix) >> 0 for matrix in cone.rows[:, cone.square]]
    if not isinstance(cone, Power):
        return [cp.ExpCone(*map(entries, rows))]
    heads, tail, weights = rows[: cone.heads], rows[cone.heads :], cone.weights.astype(float).T
    if not tail.size:
        return [entries(heads) >= 0]
    if cone.heads == 1:
        return [cp.SOC(entries(heads[0]), entries(tail))]
    if (weights == 0.5).all():
        a, b = entries(heads[:1]), entries(heads[1:])
        return [cp.SOC((a + b)[0] / 2, cp.vstack([(a - b) / 2, entries(tail)]))]
    simple = [Fraction(each).limit_denominator(LARGEST_DENOMINATOR) for each in weights[:, 0]]
    if np.allclose(weights.T, np.array(simple, float), rtol=2.0**-48, atol=0):
        # Clarabel reaches more digits on second-order cones than on power cones.
        return [cp.abs(entries(tail[0])) <= cp.geo_mean(entries(heads), simple, axis=0)]
    if cone.heads == 2:
        return [cp.PowCone3D(*map(entries, rows), weights[0])]
    return [cp.PowConeND(entries(heads), entries(tail[0]), weights)]


@dataclass(frozen=True, eq=False)
class Floated:
    """The program in floats. Its unknowns times `units` are the exact program's."""

    matrix: Any
    equalities: Indices
    cones: list[Cone]
    units: Array
    unit: float = 1.0
    """Its objective times this is the exact program's."""

    @classmethod
    def of(cls, program: ConeProgram) -> Self:
        """A quadratic form is factored, and the product with its factor becomes further rows."""
        parts, cones = [program.rows.floats(program.width)], []
        size = program.rows.size
        for cone in program.cones:
            if isinstance(cone, Power) and cone.Q:
                Q = cone.Q.floats(cone.Q.size)
                root, weights = factor(Q.toarray() if Q.nnz > Q.shape[0] else Q)
                tail = parts[0][cone.rows[0, cone.heads :]]
                parts.append(tail if root is None else sp.csr_array(root) @ tail)
                parts[-1] = parts[-1] * np.sqrt(weights)[:, None]
                rows = np.append(cone.rows[0, : cone.heads], size + np.arange(len(weights)))
                cone, size = Power(rows[None], cone.weights), size + len(weights)
            cones.append(cone)
        return cls(sp.vstack(parts, "csr"), program.equalities, cones, np.ones(program.width))

    def _scaled(self, rows: Array, cols: Any = 1.0) -> Self:
        """`exp(x/y) ≤ z/y` stays true when `z/y` is multiplied by `λ` and `x/y` gains `log λ`."""
        triples = [cone.rows for cone in self.cones if isinstance(cone, Exponential)]
        x, y, z = np.vstack([np.zeros((0, 3), np.intp), *triples]).T
        shear = sp.coo_array((rows[y] * np.log(rows[z] / rows[y]), (x, y)), shape=2 * rows.shape)
        matrix = sp.csr_array((sp.diags_array(rows) + shear) @ self.matrix * cols)
        return replace(self, matrix=matrix, units=self.units * cols, unit=self.unit / rows[0])

    def equilibrated(self) -> Self:
        """With entries as near to 1 as can be, in logarithms (Curtis and Reid)."""
        size, width = self.matrix.shape
        order = np.concatenate([[0], self.equalities, *(cone.rows.ravel() for cone in self.cones)])
        blocks = [sp.eye_array(1 + len(self.equalities)), *map(_symmetries, self.cones)]
        freedoms = sp.eye_array(size, format="csc")[:, order] @ sp.block_diag(blocks)
        i, j, values = sp.find(self.matrix)
        kept = np.isin(i, order) & (i + j > 0)
        columns = sp.eye_array(width, format="csr")[:, 1:]
        design = sp.hstack([sp.csr_array(freedoms)[i[kept]], columns[j[kept]]])
        sizes, weights = np.log2(np.abs(values[kept])), np.ones(kept.sum())
        for _ in range(ROUNDS):
            weighted = design * weights[:, None]
            lengths = np.sqrt((weighted * weighted).sum(axis=0) + 1e-12)
            logs = lsqr(weighted / lengths, -sizes * weights)[0] / lengths
            weights = np.where(design @ logs + sizes < -SMALL, SLIGHT, 1.0)
        rows, cols = np.split(logs, [freedoms.shape[1]])
        return self._scaled(2.0 ** (freedoms @ rows), 2.0 ** np.round(columns @ cols))

    def balanced(self, x: Array) -> Self:
        """With an objective near 1 at `x`, and the heads of each cone of one size there."""
        s, rows = self.matrix @ (x / self.units), np.ones(self.matrix.shape[0])
        rows[0] = 1 / np.clip(abs(s[0]), 1 / MOST_GAIN, MOST_BALANCE)
        for cone in self.cones:
            if isinstance(cone, Power):
                heads = cone.rows[:, : cone.heads]
                logs = np.log(np.maximum(s[heads], 1 / MOST_BALANCE))
                mean = (logs * cone.weights.astype(float)).sum(axis=1, keepdims=True)
                rows[heads] = np.exp(mean - logs)
        return self._scaled(rows)

    def _solve(
        self, matrix: Any, x: cp.Variable, cost: Any, tolerance: float, *more: cp.Constraint
    ) -> tuple[str, Array | None]:
        def entries(rows: Indices) -> cp.Expression:
            part = matrix[rows.ravel(order="F")]
            flat = part[:, 1:] @ x + part[:, [0]].toarray().ravel()
            return flat.reshape(rows.shape, order="F") if rows.ndim > 1 else flat

        constraints = [entries(self.equalities) == 0] if self.equalities.size else []
        constraints += [each for cone in self.cones for each in _constraints(cone, entries)]
        goal = cp.Minimize(matrix[[0], 1:].toarray().ravel() @ x + cost)
        problem = cp.Problem(goal, [*constraints, *more])
        for settings in ({"tolerance": tolerance}, *clarabel.RETREATS[:2]):
            status = clarabel.attempt(problem, **settings)
            if status in cp.settings.INF_OR_UNB:
                break
            if status in cp.settings.SOLUTION_PRESENT and np.isfinite(x.value).all():
                return status, np.append(1.0, x.value)[: len(self.units)] * self.units
        return status, None

    def optimum(self, tolerance: float) -> tuple[str, Array | None]:
        """Clarabel's status, and its point if it has one."""
        if len(self.units) == 1:
            return cp.OPTIMAL, self.units
        return self._solve(self.matrix, cp.Variable(len(self.units) - 1), 0, tolerance)

    def inner_point(self) -> Array | None:
        """A point near the optimum, which is inside each cone that has room for that."""
        if not self.cones:
            return None
        shifts = [sp.kron(sp.eye_array(len(c.rows)), _inward(c)[:, None]) for c in self.cones]
        rows = np.concatenate([cone.rows.ravel() for cone in self.cones])
        shifts = sp.eye_array(self.matrix.shape[0], format="csc")[:, rows] @ sp.block_diag(shifts)
        matrix = sp.hstack([self.matrix, -MARGIN * shifts], "csr")
        x = cp.Variable(matrix.shape[1] - 1)
        shares = x[len(self.units) - 1 :]
        cost = PRICE * MARGIN * cp.sum_squares(1 - shares)
        return self._solve(matrix, x, cost, clarabel.CONIC, shares >= 0)[1]
