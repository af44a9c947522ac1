"""Judge what a solver reports beside `x`: a dual point and a duality gap."""

import math
from collections.abc import Iterator

import numpy as np

from lassodual.arithmetic.floats import Floats, violation
from lassodual.certify.rounding import correlation_error
from lassodual.data.inputs import Array
from lassodual.lasso_data import Lasso
from lassodual.verbs.check.excess import Comparison
from lassodual.verbs.check.findings import Cause, Finding, column

# Two dual points are multiples of each other if the cosine of their angle is at least this.
PARALLEL = 0.9999
# A gap is a difference of sums as large as the objective at x = 0, and rounds by this share of it.
GAP_ROUNDING = 2.0**-44


def _flat(v: Array) -> Array:
    return np.ravel(v, order="F")


def _broken_in_family(found: Comparison, lasso: Lasso, p: Array) -> str | None:
    size, rtol = float(np.linalg.norm(p)), found.rtol
    # The allowance also bounds how far rounding moves a residual.
    noise = 0.0 if lasso.sqrt else math.sqrt(2 * found.reference.allowance)
    noise *= 1.0 if lasso.row_weights is None else math.sqrt(lasso.row_weights.max())
    if not lasso.l2.value:
        reach = lasso.design.correlate(p)
        reach = reach if lasso.positive else np.abs(reach)
        limits = np.broadcast_to(lasso.penalties, reach.shape)
        slack = rtol * np.where(limits > 0, limits, size * lasso.design.norms)
        over = reach - limits - slack - correlation_error(lasso.design, p, noise)
        if over[j := over.argmax()] > 0:
            name = column(found.model, j)
            return f"Aᵀp has size {reach[j]:.8g} at {name}, where the limit is {limits[j]:.8g}"
    room = (rtol + GAP_ROUNDING) * size
    if lasso.sqrt and size - room > 1:
        return f"its length is {size:.8g}, and the limit is 1"
    if lasso.intercept and abs(p.sum()) > (room + noise) * math.sqrt(len(p)):
        return f"it sums to {p.sum():.6g}, and the intercept makes that 0"
    if lasso.row_weights is not None and (np.abs(p[lasso.row_weights == 0]) > room).any():
        return "it is not zero on a row of weight zero"
    return None


def _broken(found: Comparison, p: Array) -> str | None:
    """The constraint of the dual that `p` breaks beyond the tolerance."""
    model = found.model
    if model.lasso:
        return _broken_in_family(found, model.lasso, p)
    room = found.rtol + GAP_ROUNDING
    parts = ((model.f, -p, np.abs(p)), (model.g, model.A.T @ p, abs(model.A).T @ np.abs(p)))
    for f, v, terms in parts:
        worst = max(map(violation, f.conjugate().domain(Floats(), _flat(v))), default=0.0)
        if worst > room * terms.max():
            return f"it breaks a constraint by {worst:.6g}"
    unbalanced = model.intercept and np.abs(p.sum(axis=0)).max() > room * np.abs(p).sum()
    return "it does not sum to 0" if unbalanced else None


def about_dual(found: Comparison, p: Array) -> Iterator[Finding]:
    model, ours = found.model, found.reference
    if not np.isfinite(p).all():
        yield Finding(Cause.DUAL_INFEASIBLE, "The dual point is not finite.")
        return
    f_star, g_star = model.f.conjugate(), model.g.conjugate()
    # Rounding may have moved p just out of the domain of an entropy.
    parts = ((f_star, f_star.clip(-p)), (g_star, _flat(model.A.T @ p)))
    value = -sum(float(f.formula(Floats(), v)) for f, v in parts)
    tolerance = (found.rtol + GAP_ROUNDING) * abs(ours.value) + 4 * ours.allowance
    broken = _broken(found, p)
    if not broken and not value < ours.value - tolerance:
        return
    ratio = np.linalg.norm(p) / np.linalg.norm(ours.p)
    cosine = np.vdot(p, ours.p) / (np.linalg.norm(p) * np.linalg.norm(ours.p))
    scaled = ""
    if abs(cosine) >= PARALLEL and abs(ratio - 1) > 1 - PARALLEL:
        scaled = f" It is {np.sign(cosine) * ratio:.6g} times the dual solution."
    if cosine < -0.5:
        text = "The dual point has the opposite sign: p multiplies z − Ax, so it points "
        text += "as y − Ax." if model.lasso else "against the slope of the loss."
        yield Finding(Cause.DUAL_SIGN, f"{text} Pass −p.{scaled}")
    elif broken:
        text = f"The dual point is infeasible, so it bounds nothing: {broken}."
        yield Finding(Cause.DUAL_INFEASIBLE, text + scaled)
    else:
        text = f"The dual point is feasible, but its value is {ours.value - value:.3g} too low."
        yield Finding(Cause.DUAL_SUBOPTIMAL, text + scaled)


def about_gap(found: Comparison, gap: float) -> Iterator[Finding]:
    """A true gap is at least the excess."""
    model, least = found.model, found.excess.lower
    rows, start = model.shape[0], model.value(np.zeros(model.x_shape))
    rounding = GAP_ROUNDING * abs(start if math.isfinite(start) else found.upper)
    if gap + rounding >= least:
        return
    text = f"The reported gap, {gap:.6g}, is too small: "
    text += f"x is at least {least:.6g} above the optimum." if least else "no gap is negative."
    if gap * rows >= least:
        text += f" Times n = {rows} it would hold: a loss divided by n has its gap divided by n."
    yield Finding(Cause.GAP_TOO_SMALL, text)
