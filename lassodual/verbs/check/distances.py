"""Proved bounds on how far an answer's coefficients and fit are from those of every solution.

Under the squared loss, `½·gain·‖√s∘(z − z*)‖² + ½·l2·‖x − x*‖² ≤ P(x) − optimum` for the fit `z`.
"""

import math

import numpy as np
from flint import arb
from scipy import sparse

from lassodual.arithmetic.balls import Balls, above
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import bounds, least_squares, products
from lassodual.certify.rounding import distance_to_null
from lassodual.data.inputs import Array, Constant
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso
from lassodual.polyhedral.prove import prove
from lassodual.verbs.check.excess import Comparison
from lassodual.verbs.solve.bounding import screen

# Printing a result finds these bounds, so they must come in a second or two. That limits the
# columns in floats, the tight constraints for `prove`, and its rows where the fit interpolates.
LARGEST_IN_FLOATS, LARGEST_PROVED, LARGEST_INTERPOLATED = 3000, 120, 40
# Only to guess the cost of `prove`: what counts as a tight constraint, or as no residual.
NEARLY = 1e-6


def _radius(excess: arb, modulus: arb) -> arb:
    return (2 * excess / modulus).sqrt()


def _box_in_floats(found: Comparison, lasso: Lasso) -> tuple[Array, Array] | None:
    """A box around our solution that holds every solution, if those columns are independent."""
    ours, s = found.reference, lasso.row_weights
    if lasso.sqrt or not least_squares.applies(lasso):
        return None
    kept = np.union1d(screen(found.model, ours.x, ours.p).kept, np.flatnonzero(ours.x)).astype(int)
    gap, half_widths = arb(ours.upper) - arb(ours.lower), np.zeros(len(ours.x))
    if lasso.l2.value:
        half_widths[kept] = above(_radius(gap, arb(lasso.l2.value)))
    elif len(kept) > LARGEST_IN_FLOATS:
        return None
    elif len(kept):
        B = lasso.design.values[:, kept]
        if lasso.intercept:
            B = (sparse.hstack if lasso.design.sparse else np.hstack)([B, np.ones((B.shape[0], 1))])
        lightest = arb(1)
        if s is not None:
            B = (sparse.csr_array(B) if lasso.design.sparse else B)[s > 0]
            lightest = arb(math.nextafter(s[s > 0].min(), 0.0))
        # Every unit vector lies in the cube, so this is at least 1/σ_min(B).
        stretch = distance_to_null(B, np.ones(B.shape[1]))
        half_widths[kept] = above(arb(stretch) * _radius(gap, lightest))
    if not np.isfinite(half_widths).all():
        return None
    low, high = (ours.x + side * half_widths for side in (-1, 1))
    low[kept], high[kept] = np.nextafter(low[kept], -np.inf), np.nextafter(high[kept], np.inf)
    return low, high


def _is_quick_to_prove(found: Comparison, lasso: Lasso) -> bool:
    ours = found.reference
    reach = np.abs(lasso.design.correlate(ours.p))
    tight = int(np.count_nonzero((reach >= (1 - NEARLY) * lasso.penalties) | (ours.x != 0)))
    misfit = np.linalg.norm(lasso.design.values @ ours.x + ours.intercept - lasso.y.value)
    interpolates = bool(misfit <= NEARLY * np.linalg.norm(lasso.y.value))
    return tight <= LARGEST_PROVED and not (interpolates and len(ours.p) > LARGEST_INTERPOLATED)


def _box(found: Comparison, lasso: Lasso) -> tuple[Array, Array] | None:
    box = _box_in_floats(found, lasso)
    if box is not None or not _is_quick_to_prove(found, lasso):
        return box
    try:
        proof = prove(found.model)
    except InputError:
        return None
    return proof.x_lower, proof.x_upper


def _fit_from_box(found: Comparison, lasso: Lasso, low: Array, high: Array) -> float:
    ops, x = Balls(), found.x
    used = np.flatnonzero((x != 0) | (low != 0) | (high != 0))
    s = ops.constant(lasso.sample_weight or Constant(np.ones(lasso.design.shape[0])))
    A = products.entries(lasso.design.take(used))
    fit = products.product(
        A, np.array([arb(low[j]).union(arb(high[j])) for j in used], dtype=object)
    )
    if lasso.intercept:
        fit = fit + ops.inner(s, ops.constant(lasso.y) - fit) / ops.sum(s)
    # One step to either side also covers an x that was given in fractions.
    given = np.array([arb(entry, math.ulp(entry)) for entry in x[used]], dtype=object)
    difference = products.product(A, given) + arb(found.intercept) - fit
    sizes = np.array([ball.abs_upper() for ball in difference], dtype=object)
    return above(ops.inner(s, sizes * sizes).sqrt())


def distances(found: Comparison) -> tuple[float, float]:
    """Bounds `‖√s∘(z − z*)‖₂` and `max |x_j − x*_j|`. Infinity where nothing is proved."""
    lasso, x = found.model.lasso, found.x
    fit = coefficients = math.inf
    if lasso is None or not (np.isfinite(x).all() and math.isfinite(found.intercept)):
        return fit, coefficients
    with working_precision(bounds.BITS):
        if not lasso.sqrt:
            excess = arb(found.excess.upper)
            fit = above(_radius(excess, Balls().constant(lasso.gain)))
            coefficients = above(_radius(excess, Balls().constant(lasso.l2)))
        if (box := _box(found, lasso)) is not None:
            far = np.maximum(x - box[0], box[1] - x) + np.spacing(np.abs(x))
            coefficients = min(coefficients, float(far.max()) * (1 + least_squares.LAST_STEPS))
            if fit == math.inf:
                fit = _fit_from_box(found, lasso, *box)
    return fit, coefficients
