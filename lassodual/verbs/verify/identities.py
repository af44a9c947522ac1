"""The identities that tie a primal point to a dual one, with the tolerances that the gap implies.

The gap is the sum of two Fenchel–Young gaps, one for `f` and one for `g`, and neither is negative.
So it bounds each, and each bound below follows from one of them. docs/proofs.md has the steps.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dnrm2

from lassodual.arithmetic.interval import gamma
from lassodual.certify.products import support
from lassodual.data.inputs import Array
from lassodual.functions.young import Pair
from lassodual.lasso_data import Lasso
from lassodual.verbs.solve.solution import Solution
from lassodual.verbs.verify.report import Residual


def norm(v: Array) -> float:
    """`‖v‖₂`, without overflow or underflow in the squares."""
    return float(dnrm2(np.ravel(v)))


class Noise(NamedTuple):
    """How far rounding may move `Ax`, the dual's constraints and the two objectives.

    It moves a sum by `share` of its terms.
    """

    share: float
    fit: float
    constraint: float
    value: float


class Side(NamedTuple):
    """`f` at the fit and `−p`, or `g` at `x` and `Aᵀp`. Matrices are stacked by column."""

    pair: Pair
    v: Array
    u: Array


def sides(found: Solution) -> dict[str, Side]:
    model, x, p = found.model, found.x, found.p
    z = model.design.apply(x, support(x)) + found.intercept
    parts = {"f": (model.f, z, -p), "g": (model.g, x, model.design.correlate(p))}
    return {
        name: Side(Pair(h, h.conjugate()), v.ravel(order="F"), u.ravel(order="F"))
        for name, (h, v, u) in parts.items()
    }


def noise(found: Solution) -> Noise:
    model, x, p, used = found.model, found.x, found.p, support(found.x)
    regression, rows, lengths = model.regression, len(p), model.design.safe_norms()
    share, ones = 4 * gamma(p.size + x[used].size), math.sqrt(rows) * model.intercept
    fit = share * (np.sum(lengths[used] @ np.abs(x[used])) + norm(found.intercept) * ones)
    constraint = share * max(lengths.max(), ones) * norm(p)
    value = share * abs(found.value) + p.size * math.ulp(0.0)
    if regression:
        loss, y, s = regression.loss, regression.y.value, regression.row_weights
        z = model.design.apply(x, used) + found.intercept
        fit += share * (norm(y) if loss.degree else math.sqrt(p.size))
        value += loss.allowance(z, y, np.full(p.shape, fit / math.sqrt(p.size)), s)
        if not loss.degree:
            # With no units to scale them, terms such as `1 − p` and `y·z` round as they stand.
            value += 4 * gamma(0) * np.sum(s * (1 + np.abs(z)) * (1 + np.abs(y)))
        if regression.l2.value:
            value += x.size * constraint * (constraint / regression.l2.value)
    return Noise(share, float(fit), float(constraint), float(value + fit * norm(p)))


def _worst(checks: list[Residual]) -> Residual:
    return max(checks, key=lambda each: (not each.holds, each.residual / (each.tolerance or 1.0)))


def _dual_feasibility(found: Solution, f: Side, g: Side, rounding: Noise) -> Residual:
    """How far `Aᵀp` and `−p` move when they are clipped, and how far `1ᵀp` is from zero."""
    model, p = found.model, found.p
    weights = np.max(model.require_regression("This check").row_weights) * (model.tasks is not None)
    of_f, of_g = (np.abs(side.pair.conjugate.clip(side.u) - side.u).max() for side in (f, g))
    pairs = [
        (of_g, rounding.constraint + 8 * gamma(g.u.size) * np.abs(g.u).max()),
        (of_f, 4 * rounding.share * (norm(p) + weights)),
        (np.abs(p.sum(axis=0)).max() * model.intercept, rounding.constraint),
    ]
    return _worst([Residual("dual feasibility", float(a), float(b)) for a, b in pairs])


def _of_lasso(
    lasso: Lasso, found: Solution, z: Array, gap: float, fit: float, others: list[Array]
) -> list[Residual]:
    """The map in the loss's own form, and the variational inequality of the projection."""
    p, y, r = found.p, lasso.y.value, lasso.y.value - z
    if lasso.sqrt:
        radius = math.sqrt(2 * norm(r)) * math.sqrt(gap) + 2 * fit
        return [Residual("map y − Ax = ‖y − Ax‖·p", norm(r - norm(r) * p), radius)]
    s = np.ones(len(p)) if lasso.row_weights is None else lasso.row_weights
    inverse = np.divide(1.0, s, out=np.zeros(len(s)), where=s > 0)
    radius = math.sqrt(2 * gap) + fit * math.sqrt(s.max())
    name = "map Ax = y − p" if lasso.row_weights is None else "map p = s∘(y − Ax)"
    checks = [Residual(name, norm(np.sqrt(s) * (r - p * inverse)), radius)]
    if not found.model.has_projection:
        return checks
    trials = [
        Residual(
            "variational inequality",
            max(0.0, float((y - p * inverse) @ (other - p))),
            2 * gap + radius * norm(np.sqrt(inverse) * (other - p)),
        )
        for other in (np.zeros(len(p)), *others)
    ]
    return [*checks, _worst(trials)]


def _bracket(name: str, found: Solution, side: Side, gap: float) -> Residual:
    """The gap bounds it at the points that prove the gap, so those are taken as they are.

    Clipping leaves room for the rounding of the whole vector, which costs more than a small gap.
    It is for points not proved feasible, and for a formula that is not finite just off its domain.
    """
    pair, v, u = side
    proved = math.isfinite(found.upper - found.lower)
    if not (proved and abs(value := pair.gap(v, u, gap)) <= gap):
        value = pair.gap(pair.h.clip(v), pair.conjugate.clip(u), gap)
    return Residual(name, abs(value), gap)


def identities(
    found: Solution, both: dict[str, Side], rounding: Noise, gap: float, others: list[Array]
) -> list[Residual]:
    """The map first. `others` are feasible dual points, to try in the variational inequality."""
    model, f, g = found.model, both["f"], both["g"]
    if model.lasso:
        checks = _of_lasso(model.lasso, found, f.v, gap, rounding.fit, others)
    else:
        checks = [_bracket("map −p ∈ ∂f(Ax)", found, f, gap)]
    feasible = [_dual_feasibility(found, f, g, rounding)] if model.regression else []
    return [checks[0], *feasible, _bracket("complementarity", found, g, gap), *checks[1:]]
