"""`verify` of a CVXPY problem, in its own variables, constraints and sign."""

import math
from dataclasses import replace

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.precision import working_precision
from lassodual.certify.cone_program import ConeProgram
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.results import Verdict
from lassodual.solvers.conic.clarabel import FLOOR
from lassodual.verbs.dualize.refusals import quoted, require_convex
from lassodual.verbs.verify.problem_cones import ConeReader
from lassodual.verbs.verify.problem_forms import between
from lassodual.verbs.verify.problem_search import Search
from lassodual.verbs.verify.report import Verification, Witness

BITS = 256
# Where nothing is proved, values that agree to this share of their terms are `consistent`.
AGREEMENT = 1e-6
# What rounding a solution to floats may cost, as a share of the terms of its objective.
ALLOWANCE = 2.0**-50
# A contradiction is described by this many of its constraints.
NAMED = 3


def _terms(search: Search) -> float:
    """The sum of the sizes of the objective's terms."""
    if search.x is None:
        return 0.0
    return float((abs(search.program.rows.floats(len(search.x))) @ np.abs(search.x))[0])


def _close(primal: Search, dual: Search, rtol: float) -> bool:
    allowed = rtol * max(-dual.bound, -primal.bound, 0.0)
    allowed += ALLOWANCE * (_terms(primal) + _terms(dual))
    return primal.bound + dual.bound <= allowed < math.inf


def _narrow(primal: Search, dual: Search, rtol: float) -> None:
    while not _close(primal, dual, rtol) and primal.improve() | dual.improve():
        pass


def _below(program: ConeProgram, level: float) -> Array | None:
    """A point beside which a feasible one is proved to have an objective below `level`."""
    search = Search(program)
    # The least objective of a program of directions is −1 or 0.
    if level == 0 and not search.value(search.proposed) < -0.5:
        return None
    while not search.bound < level and search.improve():
        pass
    return search.x if search.bound < level else None


def _values(reader: ConeReader, x: Array | None) -> Array:
    width = reader.program.width
    return np.asarray(reader.variables.floats(width) @ (np.full(width, np.nan) if x is None else x))


def _multipliers(reader: ConeReader, y: Array | None) -> Array:
    size = reader.program.rows.size
    z = np.full(size, np.nan) if y is None else reader.program.pairing.floats(size) @ y
    return np.concatenate([[], *(z[rows] * factors for rows, factors in reader.constraints)])


def _slackness(program: ConeProgram, x: Array | None, y: Array | None) -> float:
    """How far the rows and their multipliers are from complementary."""
    if x is None or y is None:
        return math.nan
    return abs(float((program.rows.floats(len(x)) @ x) @ (program.pairing.floats(len(y)) @ y)))


def _without_optimum(
    problem: cp.Problem, reader: ConeReader, primal: Search, dual: Search
) -> tuple[Verdict, Witness] | None:
    if primal.bound == math.inf and (ray := _below(dual.program.directions(), 0)) is not None:
        reason = "A weighted sum of the constraints, bounds and domains is a contradiction."
        z = np.abs(reader.program.pairing.floats(len(ray)) @ ray)
        weights = [z[rows].max(initial=0.0) for rows, _ in reader.constraints]
        heaviest = [
            k for k in np.argsort(weights)[::-1][:NAMED] if weights[k] > AGREEMENT * z.max()
        ]
        if heaviest:
            named = "; ".join(quoted(problem.constraints[k]) for k in sorted(heaviest))
            reason += f" The constraints' weights are p, and are largest for: {named}."
        return Verdict.INFEASIBLE, Witness(reason, {"p": _multipliers(reader, ray)})
    if dual.bound == math.inf and (ray := _below(primal.program.directions(), 0)) is not None:
        start = _below(primal.program.feasibility(), math.inf)
        if start is not None:
            reason = "From the feasible x, the objective improves for ever along the direction."
            points = {"x": _values(reader, start), "direction": _values(reader, ray)}
            return Verdict.UNBOUNDED, Witness(reason, points)
    return None


def _without_redundant(primal: Search, sign: int, rtol: float) -> str:
    """What is proved once those equalities are left out."""
    rows = primal.program.rows
    rest = replace(primal.program, rows=rows.where(~np.isin(rows.rows, primal.redundant)))
    above, below = Search(rest), Search(rest.dual())
    _narrow(above, below, rtol)
    if not _close(above, below, rtol):
        return "Leave out the equalities that are redundant."
    low, high = sorted([0.0 - sign * below.bound, sign * above.bound])
    more = f" and {len(primal.redundant) - 1} more" * (len(primal.redundant) > 1)
    return f"Without that redundant entry{more}, {low!r} ≤ optimum ≤ {high!r} is proved."


def _shortfall(
    problem: cp.Problem, reader: ConeReader, primal: Search, dual: Search, rtol: float
) -> str:
    """What kept the bounds apart."""
    if reader.rounded:
        return f"Nothing is proved, since {reader.rounded[0]} can be read only with rounding."
    if not primal.program.convex:
        return (
            "Nothing is proved, since the matrix of a quad_form was not shown to be semidefinite. "
            "If it is `F @ F.T`, write `sum_squares(F.T @ x)`."
        )
    if primal.bound == math.inf:
        for constraint, (rows, _) in zip(problem.constraints, reader.constraints, strict=True):
            if (entries := np.flatnonzero(np.isin(rows, primal.redundant))).size:
                return (
                    f"No point was proved feasible. The other equalities imply entry {entries[0]} "
                    f"of {quoted(constraint)} to rounding, but were not shown to do so exactly. "
                ) + _without_redundant(primal, reader.sign, rtol)
    missing = [
        side for side, each in (("primal", primal), ("dual", dual)) if each.bound == math.inf
    ]
    if missing:
        return f"No {' or '.join(missing)} point was proved feasible."
    return "The proved bounds are further apart than rtol."


def _report(problem: cp.Problem, rtol: float) -> Verification:
    reader = ConeReader(problem)
    program, sign = reader.program, reader.sign
    relaxed = program
    if not (program.convex or reader.rounded):
        relaxed, program = between(problem, program) or (program, program)
    primal, dual = Search(program), Search(relaxed.dual())
    if provable := program.convex and not reader.rounded:
        _narrow(primal, dual, rtol)
    lower, upper = 0.0 - dual.bound, primal.bound
    solved = primal.value(primal.proposed), -dual.value(dual.proposed)
    values = [primal.value(primal.x), -dual.value(dual.x)]
    witness, note = None, "The bounds are proved in ball arithmetic."
    if _close(primal, dual, rtol):
        verdict = Verdict.VERIFIED
    elif provable and (found := _without_optimum(problem, reader, primal, dual)):
        verdict, witness = found
        lower = upper = math.inf if verdict == Verdict.INFEASIBLE else -math.inf
        primal.x = dual.x = None
        values, note = [lower, lower], f"The problem is proved {verdict}."
    else:
        # Without a Slater point the multipliers run off, and their terms would excuse any gap.
        allowed = max(rtol, AGREEMENT) * max(_terms(primal), min(_terms(dual), primal.unit))
        allowed += FLOOR * min(primal.unit, 1.0)
        settled = all(each.status.startswith("optimal") for each in (primal, dual))
        agree = upper - lower <= allowed or (settled and np.ptp([*solved, *values]) <= allowed)
        verdict = Verdict.CONSISTENT if agree else Verdict.INCONCLUSIVE
        note = f"The primal and dual values {'agree' if agree else 'do not settle it'}. "
        note += _shortfall(problem, reader, primal, dual, rtol)
    # Evaluated in floats, the objectives may round to just outside the bounds.
    primal_value, dual_value = (0.0 + sign * float(np.clip(each, lower, upper)) for each in values)
    lower, upper = (lower, upper) if sign > 0 else (0.0 - upper, 0.0 - lower)
    return Verification(
        verdict=verdict,
        primal_value=primal_value,
        dual_value=dual_value,
        lower=lower,
        upper=upper,
        map_residual=_slackness(program, primal.x, dual.x),
        x=_values(reader, primal.x),
        intercept=0.0,
        p=_multipliers(reader, dual.x),
        refined=primal.x is not primal.proposed or dual.x is not dual.proposed,
        solver_values={"primal": sign * solved[0], "dual": sign * solved[1]},
        checks=(),
        witness=witness,
        note=note,
    )


def verify_problem(problem: cp.Problem, rtol: float) -> Verification:
    """Solve the problem and its dual apart, and prove a bound from each."""
    require_convex(problem)
    try:
        with working_precision(BITS), np.errstate(all="ignore"):
            return _report(problem, rtol)
    except OverflowError:
        raise InputError("A product of the problem's constants is too large for floats.") from None
