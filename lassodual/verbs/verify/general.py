"""Verify a model outside the Lasso family."""

import math
from dataclasses import replace

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.verbs.solve.general import AGREEMENT, floor, solve_and_judge
from lassodual.verbs.verify import builders
from lassodual.verbs.verify.conjugates import broken_conjugate
from lassodual.verbs.verify.report import Check, Verification

NOTES = {
    Verdict.VERIFIED: "The bounds are proved in ball arithmetic.",
    Verdict.CONSISTENT: "The values agree, but no bounds that close could be proved.",
    Verdict.INCONCLUSIVE: "Clarabel's values do not agree, and no bounds that close are proved.",
    Verdict.REFUTED: "A conjugate or a generated problem is wrong.",
}


def verify_general(model: Model, rtol: float) -> Verification:
    found, solved = solve_and_judge(model, rtol)
    solver_values = builders.solver_values(model, solved)
    if not solved.runs["primal"].points:
        statuses = (f"{builders.LABELS[name]} {run.status}" for name, run in solved.runs.items())
        note = f"Clarabel reports {', and '.join(statuses)}."
        return Verification.of(found, solver_values, {}, [], None, note)
    f, g, x, p, verdict = model.f, model.g, found.x, found.p, found.verdict
    z, v = model.A @ x + found.intercept, model.design.correlate(p)
    # Each function and its partner point: the gap is the sum of their two Fenchel–Young gaps.
    sides = {"f": (f, z, -p), "g": (g, x, v)}
    size = abs(found.value) + np.abs(p) @ np.abs(z) + np.abs(v) @ np.abs(x)
    allowed = max(rtol, AGREEMENT) * size + floor(found)
    gaps = [
        h.formula(Floats(), h.clip(a)) + (star := h.conjugate()).formula(Floats(), star.clip(b))
        for h, a, b in sides.values()
    ]
    checks = [
        Check("map −p ∈ ∂f(Ax)", abs(float(gaps[0] + p @ z)), allowed),
        Check("complementarity", abs(float(gaps[1] - v @ x)), allowed),
    ]
    witnesses = (broken_conjugate(name, *side) for name, side in sides.items())
    witness = next(filter(None, witnesses), None)
    values = solver_values
    if witness:
        # The lower bound was read from that conjugate.
        found = replace(found, lower=-math.inf)
    elif verdict == Verdict.VERIFIED:
        reach = AGREEMENT * max(np.abs(point).max() for point in (x, z, p, v))
        limits = dict.fromkeys(builders.LABELS, reach)
        values, built, witness = builders.reproduce(found, max(rtol, 1e-12) * size, limits)
        witness = witness or builders.beaten(found, solved, allowed)
        checks += built
    if witness:
        verdict = Verdict.REFUTED
    elif not (solved.runs["dual"].points and all(check.holds for check in checks)):
        verdict = Verdict.INCONCLUSIVE
    found = replace(found, verdict=verdict)
    return Verification.of(found, solver_values, values, checks, witness, NOTES[verdict])
