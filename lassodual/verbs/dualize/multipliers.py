"""The dual with `q == Aᵀp` as a constraint, and with rows of `p` for each constraint.

The dual that users get is shorter, since it merges bounds, balls and definitions into conjugates.
"""

from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual import functions as F
from lassodual.arithmetic.convex import Convex, constraints
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.solvers.conic import clarabel
from lassodual.verbs.dualize.affine import Affine, stack
from lassodual.verbs.dualize.assembly import Assembly, Parts
from lassodual.verbs.dualize.reader import Reader
from lassodual.verbs.dualize.reduction import LINEAR, reduced_shape
from lassodual.verbs.dualize.terms import Equal


def solve_split(parts: Parts, ops: Convex) -> tuple[Array, Array, float]:
    """`p`, and from the multipliers of `q == Aᵀp` and `1ᵀp == 0`, `x` and the intercept."""
    p, q = cp.Variable(parts.A.shape[0]), cp.Variable(parts.A.shape[1])
    f_star, g_star = parts.f.conjugate(), parts.g.conjugate()
    links = [parts.A.T @ p == q, *([cp.sum(p) == 0] if parts.intercept else [])]
    split = cp.Problem(
        cp.Minimize(f_star.formula(ops, -p) + g_star.formula(ops, q)),
        links + constraints(f_star.domain(ops, -p) + g_star.domain(ops, q)),
    )
    for settings in ({"tolerance": clarabel.CONIC}, clarabel.RETREATS[0]):
        with np.errstate(all="ignore"):
            status = clarabel.attempt(split, **settings, ignore_dpp=True)
        if status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            intercept = float(links[1].dual_value) if parts.intercept else 0.0
            return p.value, np.ravel(links[0].dual_value), intercept
    raise InputError(f"The dual's multipliers were not found: Clarabel's status is {status}.")


class _Slacks(Reader):
    """Each of the user's constraints is put on new variables, which `links` tie to its sides."""

    def __init__(self, problem: cp.Problem) -> None:
        self.links: dict[int, list[tuple[Affine, Any]]] = {}
        """Each side minus its variable, and the factor from those rows of `p` to the multiplier."""
        super().__init__(problem)

    def written(self, constraint: cp.Constraint) -> None:
        if constraint.id in self.links:
            return
        sign = LINEAR.get(type(constraint), -1)
        sides = [constraint.expr] if type(constraint) in LINEAR else constraint.args
        slacks = [cp.Variable(side.shape) for side in sides]
        links = self.links[constraint.id] = []
        for side, slack in zip(sides, slacks, strict=True):
            form = self.argument(side)
            binds = ~np.isinf(form.offset)
            form = form.take(np.where(binds, np.arange(len(form)), -1)) - self.flatten(slack)
            shape = side.shape if side.size > 1 or side.is_affine() else reduced_shape(constraint)
            links.append((form, binds.reshape(shape, order="F") * (1 if sign < 0 else -1)))
        if type(constraint) in LINEAR:
            self.constrain(sign * slacks[0] <= 0 if sign else slacks[0] == 0)
        else:
            self.constrain(constraint.copy(slacks))


def multipliers(problem: cp.Problem) -> dict[int, Any]:
    """By each constraint's id, an array, or for a cone with several arguments a list of them."""
    with np.errstate(invalid="ignore"):
        reader = _Slacks(problem)
        parts = Assembly(reader, reader.found, reader.unknowns()).general()
    tied = Equal(stack([form for links in reader.links.values() for form, _ in links]))
    f = F.Separable([parts.f, tied.function(reader.hold)], [parts.A.shape[0], len(tied.form)])
    A = sp.vstack([sp.csr_array(each) for each in (parts.A, tied.form.matrix(parts.columns))])
    p = solve_split(replace(parts, f=f, A=A), Convex())[0][parts.A.shape[0] :]
    found = {}
    for key, links in reader.links.items():
        values = []
        for form, factors in links:
            own, p = np.split(p, [len(form)])
            values.append(np.asarray(own.reshape(np.shape(factors), order="F") * factors))
        found[key] = values if len(values) > 1 else values[0]
    return found
