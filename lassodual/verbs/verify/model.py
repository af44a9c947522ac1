"""`verify` of a model: bounds from its solver, Clarabel's runs beside them, and the checks."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lassodual.certify import bounds
from lassodual.data.inputs import Array
from lassodual.errors import NoSolution
from lassodual.model import Model
from lassodual.results import Verdict
from lassodual.solvers.conic import separate
from lassodual.solvers.conic.separate import Runs
from lassodual.solvers.point import Point
from lassodual.verbs.solve.conic import agreement, solve_conic
from lassodual.verbs.solve.solution import Solution, certified
from lassodual.verbs.solve.solving import solve_to
from lassodual.verbs.verify import builders
from lassodual.verbs.verify.builders import LABELS
from lassodual.verbs.verify.identities import Noise, Side, identities, noise, sides
from lassodual.verbs.verify.report import Residual, Verification, Witness

# A solution, with other feasible dual points to compare.
Candidate = tuple[Solution, list[Array]]


def _clarabels(solution: Solution, runs: Runs, rtol: float) -> Iterator[Candidate]:
    """Clarabel's own points on all the columns, if they prove bounds within `rtol`."""
    model, others = solution.model, []
    if not all(run.points for run in runs.values()):
        return
    if model.has_projection:
        lower, p, _ = bounds.dual_bound(model, runs["projection"].points["p"])
        if not solution.upper - lower <= rtol * abs(lower) + solution.allowance:
            return
        others.append(p)
    x, intercept, p = separate.point(model, runs)
    x = model.g.clip(x).reshape(x.shape, order="F")
    own = certified(model, Point(x, intercept, p), "clarabel")
    if own.upper - own.lower <= rtol * max(own.lower, -own.upper):
        yield own, others


def _candidates(solution: Solution, runs: Runs, rtol: float, own: bool) -> Iterator[Candidate]:
    """Certified pairs of rising cost. Clarabel's come first, if its `own` points may serve."""
    if own:
        yield from _clarabels(solution, runs, rtol)
    yield solution, []
    if own and solution.verdict == Verdict.VERIFIED:
        near = Point(solution.x, solution.intercept, solution.p)
        if (again := certified(solution.model, near, "balls", bounds.BITS)).within(rtol):
            yield again, []


def _wrong_conjugate(name: str, side: Side) -> Witness | None:
    if (breach := side.pair.breach(side.v, side.u)) is None:
        return None
    gap = breach.left - breach.right
    fault, law = ("large", "be 0 at a subgradient") if gap > 0 else ("small", "never be negative")
    return Witness(
        f"The conjugate of {name} is too {fault}: {name}(v) + {name}*(u) − ⟨u, v⟩ must {law}, "
        f"and is {gap:.6g}.",
        breach.points,
    )


def _built(
    found: Solution, runs: Runs, rounding: Noise, allowed: float
) -> tuple[dict[str, builders.Held], Witness | None, list[str]]:
    """Each problem at the certified points, a witness against one, and those left in doubt."""
    names = list(runs) if found.verdict == Verdict.VERIFIED else []
    held = builders.hold(found, names, rounding, allowed)
    failing = [name for name, each in held.items() if not each.holds]
    for name in failing:
        if witness := builders.at_points(found, name, allowed):
            return held, witness, []
    doubted = []
    for name in dict.fromkeys(failing + builders.beaten(found, runs, allowed)):
        if isinstance(outcome := builders.by_optimum(found, name, allowed), Witness):
            return held, outcome, []
        doubted += [] if outcome else [name]
    return held, None, doubted


def _how(found: Solution, runs: Runs) -> str:
    """What a verdict that nothing speaks against rests on."""
    if found.verdict == Verdict.CONSISTENT:
        return "The values agree, but no bounds that close could be proved."
    if found.method == "clarabel":
        return "Clarabel's own points prove the bounds."
    if not bounds.trusted_regression(found.model):
        return "The bounds are proved in ball arithmetic, from points derived from Clarabel's."
    rough = [LABELS[name] for name, run in runs.items() if not run.status.startswith("optimal")]
    stopped = f" It stopped early on {' and '.join(rough)}." if rough else ""
    return (
        f"Clarabel's points fell short.{stopped} The refined ones of the model's own solver prove "
        f"the bounds, in {found.method}."
    )


def _outcome(
    found: Solution, runs: Runs, checks: list[Residual], doubted: list[str]
) -> tuple[Verdict, str]:
    """The verdict and its note, where there is no witness."""
    if failed := [name for name, run in runs.items() if not run.points]:
        note = f"Clarabel gave no point for {LABELS[failed[0]]} ({runs[failed[0]].status})."
    elif found.verdict == Verdict.INCONCLUSIVE:
        note = "No bounds within rtol are proved."
        note += "" if found.model.regression else " Clarabel's values do not settle it either."
    elif broken := [check.name for check in checks if not check.holds]:
        note = f"The check '{broken[0]}' did not pass, and nothing is proved wrong."
    elif doubted:
        note = (
            f"Clarabel's value of {LABELS[doubted[0]]} is past a bound, but no proof bears it out."
        )
    else:
        return found.verdict, _how(found, runs)
    return Verdict.INCONCLUSIVE, note


def _checked(solution: Solution, runs: Runs, rtol: float, own: bool) -> Verification:
    for found, others in _candidates(solution, runs, rtol, own):
        both, rounding, gap = sides(found), noise(found), found.upper - found.lower
        allowed = rtol * max(found.lower, -found.upper, 0.0) + solution.allowance
        closing = [Residual("upper − lower", abs(gap), allowed)]
        if not bounds.trusted_regression(found.model):
            proved, agreed = found.verdict == Verdict.VERIFIED, agreement(found, runs, rtol)
            gap, allowed, closing = (
                (gap + agreed, allowed, closing) if proved else (agreed, agreed, [])
            )
        checks = identities(found, both, rounding, max(gap, 0.0) + rounding.value, others) + closing
        if all(check.holds for check in checks):
            break
    held: dict[str, builders.Held] = {}
    doubted: list[str] = []
    # The Lasso's bounds in floats are written out, so the checks of (D) try its conjugates.
    probed = {} if found.method == "clarabel" and found.model.lasso else both
    if witness := next(filter(None, (_wrong_conjugate(*each) for each in probed.items())), None):
        # The lower bound was read from that conjugate.
        found, note = replace(found, lower=-math.inf), "A conjugate is wrong."
    else:
        held, witness, doubted = _built(found, runs, rounding, allowed + rounding.value)
        checks += [check for each in held.values() for check in each.checks]
        note = "A generated problem is wrong. The bounds still hold."
    verdict, note = (Verdict.REFUTED, note) if witness else _outcome(found, runs, checks, doubted)
    reported = {name: run.value for name, run in runs.items()}
    values = reported | {"primal": found.value} | {name: each.value for name, each in held.items()}
    return Verification.of(replace(found, verdict=verdict), reported, values, checks, witness, note)


def _of_regression(model: Model, rtol: float) -> Verification:
    solution = kept = solve_to(model, rtol)
    while kept.restricted is not None:
        kept = kept.restricted
    near = Point(kept.x, kept.intercept, kept.p)
    if builders.are_stock(model):
        runs = separate.around(kept.model, near)
    else:
        runs = next(separate.whole(kept.model, near))
    report = _checked(kept, runs, rtol, own=kept is solution)
    if kept is not solution:
        note = f"{report.note} The checks are those of the model without its held columns."
        report = replace(report, x=solution.x, lower=min(solution.lower, report.lower), note=note)
    return replace(report, note=f"{report.note} {solution.caveat}".strip())


def verify_model(model: Model, rtol: float) -> Verification:
    if bounds.trusted_regression(model):
        return _of_regression(model, rtol)
    try:
        solution, runs = solve_conic(model, rtol)
    except NoSolution as proved:
        return Verification.without_solution(model, {}, str(proved))
    if not runs["primal"].points or not np.isfinite(solution.p).all():
        statuses = ", and ".join(f"{LABELS[name]} {run.status}" for name, run in runs.items())
        note = f"Nothing is proved. Clarabel reports {statuses}."
        return Verification.without_solution(model, {n: r.value for n, r in runs.items()}, note)
    return _checked(solution, runs, rtol, own=False)
