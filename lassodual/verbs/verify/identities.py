"""The identities that tie a primal point to a dual one, with the tolerances that the gap implies.

The gap is the sum of two Fenchel–Young gaps, one for `f` and one for `g`, and neither is negative.
So it bounds each, and each bound below follows from one of them. docs/proofs.md has the steps.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dnrm2

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.interval import gamma
from lassodual.data.inputs import Array
from lassodual.family import Lasso
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.verify.report import Check


def norm(v: Array) -> float:
    """`‖v‖₂`, without overflow or underflow in the squares."""
    return float(dnrm2(v))


@dataclass(frozen=True)
class Noise:
    """How much float arithmetic may blur `Ax`, the dual's constraints and the two objectives."""

    fit: float
    constraint: float
    value: float


def noise(lasso: Lasso, found: Solution) -> Noise:
    x, p, s = found.x, found.p, lasso.row_weights
    rows, support = len(p), np.flatnonzero(x)
    rounding, lengths = 4 * gamma(rows + len(support)), lasso.design.safe_norms()
    size = lengths[support] @ np.abs(x[support]) + norm(lasso.y.value)
    fit = rounding * (size + abs(found.intercept) * math.sqrt(rows))
    longest = max(lengths.max(), math.sqrt(rows) * lasso.intercept, 1.0 * lasso.sqrt)
    constraint = rounding * longest * norm(p)
    value = fit if lasso.sqrt else fit * (norm(p) + fit * (1.0 if s is None else s.max()))
    if lasso.l2.value:
        value += len(x) * constraint * (constraint / lasso.l2.value)
    return Noise(float(fit), float(constraint), float(value + rounding * found.upper))


def _infeasibility(lasso: Lasso, p: Array, v: Array) -> float:
    excesses = [0.0, abs(p.sum()) * lasso.intercept, (norm(p) - 1) * lasso.sqrt]
    if not lasso.l2.value:
        excesses.append(np.max((v if lasso.positive else np.abs(v)) - lasso.penalties))
    return float(max(excesses))


def identities(lasso: Lasso, found: Solution, blur: Noise, others: list[Array]) -> list[Check]:
    """The map first. `others` are feasible dual points, to try in the variational inequality."""
    x, p, y, g = found.x, found.p, lasso.y.value, found.model.g
    gap = found.upper - found.lower + blur.value
    r = y - lasso.design.apply(x, np.flatnonzero(x)) - found.intercept
    v = lasso.design.correlate(p)
    s = np.ones(len(p)) if lasso.row_weights is None else lasso.row_weights
    inverse = np.divide(1.0, s, out=np.zeros(len(s)), where=s > 0)
    if lasso.sqrt:
        radius = math.sqrt(2 * norm(r)) * math.sqrt(gap) + 2 * blur.fit
        checks = [Check("map y − Ax = ‖y − Ax‖·p", norm(r - norm(r) * p), radius)]
    else:
        radius = math.sqrt(2 * gap) + blur.fit * math.sqrt(s.max())
        name = "map Ax = y − p" if lasso.row_weights is None else "map p = s∘(y − Ax)"
        checks = [Check(name, norm(np.sqrt(s) * (r - p * inverse)), radius)]
    slackness = g.formula(Floats(), x) + g.conjugate().formula(Floats(), v) - v @ x
    checks += [
        Check("dual feasibility", _infeasibility(lasso, p, v), blur.constraint),
        Check("complementarity", abs(float(slackness)), gap),
    ]
    if found.model.has_projection:
        trials = [
            Check(
                "variational inequality",
                max(0.0, float((y - p * inverse) @ (other - p))),
                2 * gap + radius * norm(np.sqrt(inverse) * (other - p)),
            )
            for other in (np.zeros(len(p)), *others)
        ]
        checks.append(max(trials, key=lambda trial: trial.residual / (trial.tolerance or 1.0)))
    return checks
