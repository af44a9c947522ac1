"""Statements 26 to 28: the loss `‖Ax − y‖₂^k`, with the multiplier `Λ = −p`."""

from time import process_time

import cvxpy as cp

from lassodual import catalog
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.solvers.conic import clarabel
from lassodual.statements.base import TRUE, Steps, compare, length, solved
from lassodual.statements.lasso import LASSO, energy
from lassodual.verbs.solve.conversions import convert
from lassodual.verbs.solve.solving import solve


@TRUE.add(
    26,
    "‖Ax − y‖² + λ‖x‖₁ has the dual max −¼‖Λ‖² − ⟨Λ, y⟩ with ‖AᵀΛ‖∞ ≤ λ. At λ = 2α it has the "
    "Lasso's x*, with Λ = −2u and the value 2P*.",
    **LASSO,
)
def _squared(m: Model) -> Steps:
    best, size, Lambda = solve(m), energy(m), cp.Variable(m.shape[0])
    found = solve(catalog.power_lasso(m.A, m.y, 2 * m.alpha, 2))
    objective = cp.Maximize(-cp.sum_squares(Lambda) / 4 - Lambda @ m.y)
    dual = solved(cp.Problem(objective, [cp.norm_inf(m.A.T @ Lambda) <= 2 * m.alpha]), size)
    yield compare("the dual", dual, "=", "the primal", found.value, size)
    yield compare("the primal", found.value, "=", "2P*", 2 * best.value, size)
    yield compare("Λ", -found.p, "=", "−2u", -2 * (m.y - m.A @ best.x), length(m.y))
    yield compare("Ax*", m.A @ best.x, "=", "y + Λ/2", m.y - found.p / 2, length(m.y))


@TRUE.add(
    27,
    "‖Ax − y‖₂ + λ‖x‖₁ has the dual max −⟨Λ, y⟩ with ‖Λ‖₂ ≤ 1 and ‖AᵀΛ‖∞ ≤ λ. At λ = α/σ, where "
    "σ = ‖u‖₂ > 0, it has the Lasso's x*, with Λ = −u/σ and the value P*/σ + σ/2.",
    **LASSO,
)
def _square_root(m: Model) -> Steps:
    size, Lambda = length(m.y) or 1.0, cp.Variable(m.shape[0])
    try:
        converted = convert(m, "sqrt")
    except InputError:
        converted = None
        yield "Here σ = 0, so the two losses do not match. The dual is shown at λ = α."
    penalty = m.alpha if converted is None else converted.alpha
    found = solve(catalog.sqrt_lasso(m.A, m.y, penalty))
    feasible = [cp.norm(Lambda) <= 1, cp.norm_inf(m.A.T @ Lambda) <= penalty]
    dual = solved(cp.Problem(cp.Maximize(-Lambda @ m.y), feasible), size)
    yield compare(f"the dual at λ = {penalty:.6g}", dual, "=", "the primal", found.value, size)
    if converted is not None:
        sigma = length(u := m.y - m.A @ converted.x)
        value = m.value(converted.x) / sigma + sigma / 2
        yield compare("the primal", found.value, "=", "P*/σ + σ/2", value, size)
        yield compare("Λ", -found.p, "=", "−u/σ", -u / sigma)


def race(m: Model) -> tuple[list[cp.Problem], list[float]]:
    """The primal, with no `z`, and the dual, solved by Clarabel; and the CPU seconds of each."""
    x, seconds = cp.Variable(m.shape[1]), []
    objective = cp.sum_squares(m.A @ x - m.y) / 2 + m.alpha * cp.norm1(x)
    problems = [cp.Problem(cp.Minimize(objective)), m.dual()]
    for problem in problems:
        start = process_time()
        clarabel.attempt(problem, clarabel.USUAL)
        seconds.append(process_time() - start)
    return problems, seconds


@TRUE.add(
    28,
    "The dual has a variable for each row, and hard constraints. The primal has one for each "
    "column, and none. Which is faster has to be measured.",
    **LASSO,
)
def _sizes(m: Model) -> Steps:
    (primal, dual), seconds = race(m)
    counts = [each.size_metrics.num_scalar_variables for each in (dual, primal)]
    yield compare("variables in (D) and (P)", counts, "=", "rows and columns", m.shape)
    counts = [each.size_metrics.num_scalar_leq_constr for each in (dual, primal)]
    yield compare(
        "their constraints", counts, "=", "two for each column, and none", [2 * m.shape[1], 0]
    )
    yield f"Through CVXPY the primal took {seconds[0]:.3g} s and the dual {seconds[1]:.3g} s."
