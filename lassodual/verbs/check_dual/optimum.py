"""The optimal value of a small CVXPY problem, in whatever units it is written."""

import math
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual.data.inputs import Array
from lassodual.solvers.conic import clarabel

# Two values count as equal within this share of their size. It is a hundred times Clarabel's
# error at the tolerances asked, and a factor of 1.0001 in a dual moves its value by more.
RTOL = 1e-6


class Unusable(Exception):
    """There is no convex problem to solve. The message is the hint."""


def close(a: float, b: float, size: float = 0.0) -> bool:
    """Whether two values are equal, next to the larger of themselves and `size`."""
    return math.isclose(a, b, rel_tol=RTOL, abs_tol=RTOL * size)


def _balance(data: dict[str, Any]) -> tuple[Array, Array]:
    """Scales for the rows and columns that bring a cone program's entries nearest to 1.

    They are a least-squares fit in the logarithm (Curtis and Reid's), which undoes any change of
    units in a variable or a constraint. The rows of one cone share a scale.
    """
    dims, (rows, cols) = data["dims"], data["A"].shape
    sizes = [1] * (dims.zero + dims.nonneg) + list(dims.soc)
    cones = np.repeat(np.arange(len(sizes) + 1), [*sizes, rows - sum(sizes)])
    P = data["P"].toarray() if "P" in data else np.zeros((cols, cols))
    table = np.block([[data["A"].toarray(), data["b"][:, None]], [P, data["c"][:, None]]])
    # The last column holds b and c, whose units stay. P's rows are in the columns' units.
    unknowns = np.eye(cols + len(sizes) + 1)
    of_row = np.vstack([unknowns[cols + cones], unknowns[:cols]])
    of_column = np.vstack([unknowns[:cols], np.zeros(len(unknowns))])
    i, j = np.nonzero(table)
    logs = np.linalg.lstsq(of_row[i] + of_column[j], -np.log(np.abs(table[i, j])))[0]
    return np.exp(logs[cols + cones]), np.exp(logs[:cols])


def _rescaled(data: dict[str, Any], rows: Array, cols: Array) -> dict[str, Any]:
    R, C = sp.diags_array(rows), sp.diags_array(cols)
    scaled = {"A": (R @ data["A"] @ C).tocsc(), "b": rows * data["b"], "c": cols * data["c"]}
    return data | scaled | ({"P": (C @ data["P"] @ C).tocsc()} if "P" in data else {})


def _unsquared(constraint: cp.Constraint) -> cp.Constraint:
    """`‖u‖² ≤ c` as `‖u‖ ≤ √c`. CVXPY's cone for the square holds a 1, which fixes its units."""
    square, bound = constraint.args[0], constraint.args[-1]
    if type(constraint) is not cp.constraints.Inequality or type(square) is not cp.quad_over_lin:
        return constraint
    room = bound * square.args[1]
    if square.size == 1 and room.is_constant() and room.is_nonneg():
        return cp.pnorm(square.args[0], 2) <= np.sqrt(room.value)
    return constraint


def estimates(problem: cp.Problem) -> Iterator[float]:
    """The optimal value, solved as written and then in other units. NaN where the solver fails."""
    if not problem.variables():
        yield from [float(problem.solve())] * 2
        return
    try:
        problem = cp.Problem(problem.objective, list(map(_unsquared, problem.constraints)))
        compiled = clarabel.Matrices(problem, clarabel.CONIC, stalled=clarabel.USUAL)
    except Exception as error:
        raise Unusable(f"Compiling it raises {type(error).__name__}: {error}") from error
    data, solved = compiled.data, compiled.optimum
    yield solved(data)
    rows, cols = _balance(data)
    for stretch in (1.0, 30.0, 1 / 30):
        yield solved(_rescaled(data, rows / stretch, cols * stretch))


def agreed(found: list[float], size: float = 0.0) -> float:
    """The value that most solves agree on, or NaN."""
    for value in found[1:]:
        if sum(close(value, other, size) for other in found) > len(found) / 2:
            return value
    return math.nan


def optimum(problem: cp.Problem, size: float = 0.0) -> float:
    return agreed(list(estimates(problem)), size)
