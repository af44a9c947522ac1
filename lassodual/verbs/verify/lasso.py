"""Verify a model of the Lasso family."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lassodual.certify import bounds
from lassodual.data.inputs import Array
from lassodual.family import Lasso
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.solvers.conic import separate
from lassodual.solvers.quadratic.active_set import Point
from lassodual.solvers.quadratic.columns import Columns
from lassodual.verbs.solve.solution import Solution, certified
from lassodual.verbs.solve.solving import solve_to
from lassodual.verbs.verify import builders
from lassodual.verbs.verify.identities import identities, noise
from lassodual.verbs.verify.report import Check, Verification

BUILDERS = {name: getattr(Model, name) for name in builders.LABELS}


def _has_stock_builders(model: Model) -> bool:
    """Only then do the library's builders on a working set stand for the model's own."""
    methods = ((getattr(model, name), stock) for name, stock in BUILDERS.items())
    return all(getattr(method, "__func__", None) is stock for method, stock in methods)


def _candidates(
    lasso: Lasso, oracle: Solution, solved: separate.Runs, rtol: float
) -> Iterator[tuple[Solution, list[Array]]]:
    """Certified pairs, Clarabel's first, each with other feasible dual points to compare."""
    model, others = oracle.model, []
    if all(run.points for run in solved.runs.values()):
        x = np.maximum(solved.x(), 0.0) if lasso.positive else solved.x()
        source = Columns(lasso)
        agrees = True
        if model.has_projection:
            lower, p, _ = bounds.dual_bound(model, solved.p("projection"))
            agrees, others = oracle.upper - lower <= rtol * lower + oracle.allowance, [p]
        point = Point(x, source.intercept(x), solved.p("dual"))
        own = certified(model, point, "clarabel")
        if agrees and own.upper - own.lower <= rtol * own.lower:
            yield own, others
    yield oracle, []
    yield certified(model, Point(oracle.x, oracle.intercept, oracle.p), "balls", bounds.BITS), []


def verify_lasso(model: Model, lasso: Lasso, rtol: float) -> Verification:
    oracle = solve_to(model, rtol)
    if _has_stock_builders(model):
        solved = separate.reduced(lasso, oracle.x, oracle.p, model.has_projection)
    else:
        parts = oracle.x, oracle.p, model.A @ oracle.x, lasso.y.value, oracle.intercept
        solved = separate.fenced(model, 10 * max(np.abs(part).max() for part in parts))
    for found, others in _candidates(lasso, oracle, solved, rtol):
        blur, allowed = noise(lasso, found), rtol * found.lower + oracle.allowance
        checks = [
            *identities(lasso, found, blur, others),
            Check("upper − lower", found.upper - found.lower, allowed),
        ]
        if proved := all(check.holds for check in checks):
            break
        if oracle.verdict != Verdict.VERIFIED and found is oracle:
            break
    limits = dict.fromkeys(builders.LABELS, blur.constraint) | {"primal": blur.fit}
    values, built, broken = builders.reproduce(found, allowed + blur.value, limits)
    witness = (broken if proved else None) or builders.beaten(oracle, solved, allowed + blur.value)
    failed = [name for name, run in solved.runs.items() if not run.points]
    if witness:
        verdict, note = Verdict.REFUTED, "A generated problem is wrong. The bounds still hold."
    elif failed:
        verdict = Verdict.INCONCLUSIVE
        note = f"Clarabel gave no point for {builders.LABELS[failed[0]]} at any tolerance"
        note += f" ({solved.runs[failed[0]].status}). The bounds come from the active-set solver."
    elif not proved or not math.isfinite(blur.value + blur.constraint):
        verdict = Verdict.INCONCLUSIVE
        note = f"Neither Clarabel's points nor those refined in {found.method} pass every check."
    else:
        verdict, note = Verdict.VERIFIED, "Clarabel's own points prove the bounds."
        if found.method != "clarabel":
            note = (
                f"Clarabel's points fell short, and were refined by active set in {found.method}."
            )
    note = f"{note} {oracle.caveat}".strip()
    found, reported = replace(found, verdict=verdict), builders.solver_values(model, solved)
    return Verification.of(found, reported, values, checks + built, witness, note)
