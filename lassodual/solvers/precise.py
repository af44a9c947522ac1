"""Points of rising precision and cost, for when floats do not bring the bounds together."""

from collections.abc import Iterator

import numpy as np

from lassodual.arithmetic.precision import working_precision
from lassodual.solvers.multipliers.numbers import BITS, Digits, Doubles
from lassodual.solvers.multipliers.solver import Plan, minimise, origin
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# Iterative refinement: stiff kinks hold the point on its face, and floats solve for corrections.
CORRECTION = Plan(Digits, Doubles, (1e-6, 1e-8), 20, most_unknowns=3000, most_entries=2e6)
# With soft kinks at first, any start will do.
LAST_RESORT = Plan(Digits, Digits, (1.0, 1e-44), 600, 400, most_entries=2e5, most_work=2e9)
# A `p` shrunk by this stays in the loss's domain when that domain's ends are rounded to floats.
INSIDE = 1 - 2.0**-48


def refine(regression: Regression, point: Point) -> Iterator[Point]:
    """`x` and the intercept are in floats, and `p` in FLINT's numbers. No weight is infinite."""
    if not all(np.isfinite(part).all() for part in point):
        point = origin(regression)
    for plan in (CORRECTION, LAST_RESORT):
        with working_precision(BITS), np.errstate(all="ignore"):
            found = minimise(regression, point, plan)
            p = Digits.lift(found.p * INSIDE)
        if found is not point:
            yield found._replace(p=p)
