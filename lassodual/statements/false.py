"""Claims that are tempting and false. Each one's example is its counterexample."""

import cvxpy as cp
import numpy as np

from lassodual import catalog, instances
from lassodual import functions as F
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.statements.base import FALSE, Steps, compare, length, point, solved
from lassodual.statements.lasso import energy, in_C, over_C
from lassodual.statements.losses import race
from lassodual.verbs.solve.geometry import project
from lassodual.verbs.solve.solving import solve

# A continuous function moves by much less than the tolerance over this relative step.
NUDGE = 1e-10


@FALSE.add(
    "nonexpansive",
    "x* is nonexpansive in y.",
    "p* and Ax* are (25). With independent columns, x* is Lipschitz with constant 1/σ_min(A).",
    A=((1, 1), (0, 1)),
    y=(3, 1),
    alpha=1,
    other=None,
)
def _nonexpansive(m: Model, other: Array) -> Steps:
    rows = m.shape[0]
    other = m.y + (np.arange(rows) == rows - 1) if other is None else point(other, "other", rows)
    first, second = solve(m).x, solve(catalog.lasso(m.A, other, m.alpha)).x
    yield compare("‖Δx*‖", length(first - second), "≤", "‖Δy‖", length(m.y - other))
    yield f"At y = {other.tolist()}, x* moves from {first.round(6)} to {second.round(6)}."


@FALSE.add(
    "map",
    "Any x with Ax = y − p* is optimal.",
    "It must also have ⟨Aᵀp*, x⟩ = α‖x‖₁.",
    A=((1, 1),),
    y=(3,),
    alpha=1,
    x=None,
)
def _map(m: Model, x: Array) -> Steps:
    best, A = solve(m), m.design.dense()
    x = 4.0 * (np.arange(m.shape[1]) == 0) if x is None else point(x, "x", m.shape[1])
    x = x + np.linalg.lstsq(A, A @ (best.x - x))[0]
    yield compare("P(x)", m.value(x), "=", "P*", best.value)
    yield f"x = {x.round(6)}, the nearest point to the one given that has Ax = y − p*."


@FALSE.add(
    "constant",
    "The dual is max −½‖y − p‖², and has the primal's value.",
    "Its value includes the constant ½‖y‖² (18).",
    A=((1,),),
    y=(3,),
    alpha=1,
)
def _constant(m: Model) -> Steps:
    distance = length(m.y - project(m)) ** 2
    yield compare("max −½‖y − p‖²", -distance / 2, "=", "P*", solve(m).value)
    yield f"(D′) has the value {distance:.12g}."


@FALSE.add(
    "maximised",
    "The Lagrangian's part in x is maximised.",
    "It is minimised (17). Once α > 0, its supremum is +∞ for every p.",
    A=((1,),),
    y=(3,),
    alpha=1,
    p=None,
)
def _maximised(m: Model, p: Array) -> Steps:
    q = (solve(m).p if p is None else point(p, "p", m.shape[0])) @ m.A
    # The part grows along the rays ±e_j at these slopes, and is their sum elsewhere.
    steepest = (m.alpha + np.abs(q)).max()
    yield compare("sup α‖x‖₁ − ⟨Aᵀp, x⟩", np.inf if steepest > 0 else 0, "<", "∞", np.inf)
    yield f"It grows by {steepest:.6g} for each unit along one axis."


@FALSE.add(
    "rows",
    "The rows of A bound C, so p is in C just when ‖Ap‖∞ ≤ α.",
    "The columns do: ‖Aᵀp‖∞ ≤ α (20).",
    A=((1, 2), (0, 1)),
    y=(1, 0),
    alpha=1,
    p=None,
)
def _rows(m: Model, p: Array) -> Steps:
    if m.shape[0] != m.shape[1]:
        yield compare("the length of a row", m.shape[1], "=", "the length of p", m.shape[0])
        return
    p = m.y if p is None else point(p, "p", m.shape[0])
    by_rows, by_columns = np.abs(m.A @ p).max(), np.abs(p @ m.A).max()
    yield compare("[‖Ap‖∞ ≤ α]", by_rows <= m.alpha, "=", "[p ∈ C]", by_columns <= m.alpha)
    yield f"At p = {p}, ‖Ap‖∞ = {by_rows:.12g} and ‖Aᵀp‖∞ = {by_columns:.12g}."


@FALSE.add(
    "bounded",
    "C is the cube under an inverse map, so it is bounded.",
    "It is a preimage, and bounded just when the rank of A is its number of rows.",
    A=((1,), (0,)),
    y=(1, 1),
    alpha=1,
)
def _bounded(m: Model) -> Steps:
    unit = length(m.y) or 1.0
    extents = [over_C(m, unit * axis) / unit for axis in np.eye(m.shape[0])]
    yield compare("the extent of C along each axis", extents, "<", "∞", np.inf)


@FALSE.add(
    "inequality",
    "⟨y − θ, θ − v⟩ ≥ 0 for all v in C is enough to make θ the projection.",
    "θ must lie in C too (24). The inequality always holds at θ = y.",
    A=((1,),),
    y=(3,),
    alpha=1,
)
def _inequality(m: Model) -> Steps:
    yield compare("θ = y, which passes", m.y, "=", "P_C(y)", project(m))
    yield str(in_C(m, "θ", m.y))


@FALSE.add(
    "floats",
    "It is safe to drop column j when |A_jᵀp| < α in floating point.",
    "Rounding puts active columns just inside. Use the radius of 23, with rounding bounded.",
    A=((1,),),
    y=(1,),
    alpha=0.1,
)
def _floats(m: Model) -> Steps:
    x = solve(m).x
    correlations = np.abs((m.y - m.A @ x) @ m.A)
    dropped = np.flatnonzero(correlations < m.alpha)
    yield compare(f"x* in the dropped columns {dropped.tolist()}", x[dropped], "=", "zero", 0)
    if (wrong := dropped[x[dropped] != 0]).size:
        yield f"Column {wrong[0]} has |A_jᵀp| = {correlations[wrong[0]]}, and α = {m.alpha}."


@FALSE.add(
    "active",
    "|A_jᵀp*| = α implies x*_j ≠ 0.",
    "Only the other direction holds (22, 23).",
    A=((1,),),
    y=(1,),
    alpha=1,
)
def _active(m: Model) -> Steps:
    found = solve(m)
    tight = np.isclose(np.abs(found.p @ m.A), m.alpha, rtol=NUDGE, atol=0)
    yield compare("zero", 0, "<", "|x*_j| where |A_jᵀp*| = α", np.abs(found.x[tight]))


@FALSE.add(
    "holder",
    "Hölder's inequality holds with no absolute values on its right side.",
    "The right side needs |a_i| and |b_i|.",
    a=(-1,),
    b=None,
    order=3,
)
def _holder(a: Array, b: Array, order: float) -> Steps:
    if order <= 1:
        raise InputError(f"order must be above 1, but is {order:g}.")
    b, q = np.ones(len(a)) if b is None else point(b, "b", len(a)), order / (order - 1)
    sums = np.array([np.sum(a**order), np.sum(b**q)])
    right = np.prod(np.sign(sums) * np.abs(sums) ** [1 / order, 1 / q])
    yield compare("|⟨a, b⟩|", abs(a @ b), "≤", "(Σa_i^p)^(1/p)·(Σb_i^q)^(1/q)", right)


@FALSE.add(
    "attained",
    "The supremum in f*(y) is attained, and a strictly convex f has ∇f* everywhere.",
    "It need not be, and ∇f* exists only inside the domain of f* (6, 10).",
    f=F.Exp(),
    y=(0,),
)
def _attained(f: F.Function, y: Array) -> Steps:
    star = f.conjugate()
    yield compare("f*(y)", star(y), "<", "∞", np.inf)
    if star(y) < np.inf:
        yield compare("the size of the maximiser", np.abs(star.subgradient(y)), "<", "∞", np.inf)


@FALSE.add(
    "closed",
    "A closed function is a continuous one.",
    "Closed means lower semicontinuous.",
    f=F.Box(0, 1),
    x=(1,),
)
def _closed(f: F.Function, x: Array) -> Steps:
    step = NUDGE * (np.abs(x).max() or 1.0)
    yield compare("f just below and above x", [f(x - step), f(x + step)], "=", "f(x)", f(x), 1)


@FALSE.add(
    "estimators",
    "The losses ‖Ax − y‖₂ and ‖Ax − y‖² give the same estimator.",
    "They agree only at different penalties (26, 27).",
    A=((1,),),
    y=(3,),
    alpha=2,
)
def _estimators(m: Model) -> Steps:
    first, second = (solve(catalog.power_lasso(m.A, m.y, m.alpha, k)).x for k in (1, 2))
    yield compare("x* for k = 1", first, "=", "x* for k = 2", second)


@FALSE.add(
    "unique",
    "The fit Ax* is unique for the loss ‖Ax − y‖₂.",
    "It is unique for the squared loss.",
    A=((1,),),
    y=(3,),
    alpha=1,
)
def _unique(m: Model) -> Steps:
    """Every solution has the residual `σ·p*`, so the fits differ just if `σ` can."""
    found, size = solve(catalog.sqrt_lasso(m.A, m.y, m.alpha)), np.sqrt(energy(m))
    x, sigma = cp.Variable(m.shape[1]), cp.Variable(nonneg=True)
    optimal = [m.A @ x + sigma * found.p == m.y, sigma + m.alpha * cp.norm1(x) <= found.upper]
    least, most = (
        solved(cp.Problem(goal(sigma), optimal), size) for goal in (cp.Minimize, cp.Maximize)
    )
    yield compare("the least ‖y − Ax*‖₂", least, "=", "the greatest", most, size)


@FALSE.add(
    "faster",
    "The dual is faster whenever there are far fewer rows than columns.",
    "It has two constraints for each column, so measure it (28).",
    rows=20,
    cols=400,
)
def _faster(rows: float, cols: float) -> Steps:
    _, (primal, dual) = race(instances.draw(rows=int(rows), cols=int(cols)).model())
    yield compare("the dual's seconds through CVXPY", dual, "<", "the primal's", primal)
