"""The penalty below which the square-root Lasso fits the data exactly."""

import math
from dataclasses import replace

import numpy as np

from lassodual.arithmetic.precision import working_precision
from lassodual.certify.optimality import Candidate, confirm_threshold
from lassodual.certify.uniqueness import threshold
from lassodual.data.inputs import ONE, ZERO, Constant
from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.polyhedral.algebra import Midpoints, Rationals, nearest
from lassodual.polyhedral.exact import require_size, warm_start
from lassodual.polyhedral.faces import Frame, column_peaks
from lassodual.polyhedral.optimum import BITS, last_face, support
from lassodual.polyhedral.pivots import first_face
from lassodual.polyhedral.prove import LARGEST_IN_BALLS

# The float solver starts at this share of a column's size, which is nearly always below λ₀.
SMALL_SHARE = 1e-6


def interpolation_threshold(model: Model) -> float:
    """λ₀: below it `sqrt_lasso` on this model's data has a zero residual, and above it not.

    It is 0 if no `x` fits `y` exactly, and infinite if that costs no penalty. The model's own
    loss and penalty play no part.
    """
    lasso = require_model(model).require_lasso("`interpolation_threshold`")
    if lasso.l2.value or lasso.sample_weight is not None:
        raise InputError(
            "The threshold is the square-root loss's, which has no l2 or sample_weight."
        )
    lasso = replace(lasso, sqrt=True, gain=ONE, alpha=ONE, offset=ZERO)
    rows, cols = lasso.design.shape
    if rows > cols + lasso.intercept:
        from lassodual.verbs.solve.solving import solve_to

        f, g = replace(lasso, alpha=ZERO).functions()
        if solve_to(model.rebuilt(f, lasso.design, g), 1.0).lower > 0:
            return 0.0
    size = column_peaks(lasso.design).mean() / (lasso.factors.mean() or 1.0)
    start = warm_start(replace(lasso, alpha=Constant(float(SMALL_SHARE * size))))
    require_size(lasso, int(np.count_nonzero(start)), "The threshold", LARGEST_IN_BALLS)
    guess = support(lasso, start)
    with working_precision(BITS):
        if (found := threshold(lasso, *guess)) is not None:
            return nearest(found, "λ₀")
        frame = Frame(lasso, Midpoints())
        face = last_face(frame, first_face(frame, *guess))
        if (found := threshold(lasso, face.columns, face.signs)) is not None:
            return nearest(found, "λ₀")
    require_size(lasso, len(face.columns), "With ties, the threshold")
    frame = Frame(lasso, Rationals())
    face = last_face(frame, first_face(frame, face.columns, face.signs))
    columns, intercept = face.columns.tolist(), frame.intercept(face.columns, face.u)
    square = confirm_threshold(
        lasso,
        Candidate(dict(zip(columns, face.u, strict=True)), intercept, tuple(face.p0)),
        Candidate(
            dict(zip(columns, -face.v, strict=True)),
            frame.intercept(face.columns, face.u - face.v) - intercept,
            tuple(face.p1),
        ),
    )
    return math.inf if square is None else nearest(frame.arithmetic.root(square), "λ₀")
