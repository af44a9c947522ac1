"""Statements 16 to 25: the Lasso's dual, and its geometry."""

import cvxpy as cp
import numpy as np

from lassodual import catalog
from lassodual.data.inputs import Array
from lassodual.model import Model
from lassodual.statements.base import TRUE, Comparison, Steps, compare, length, point, solved
from lassodual.verbs.solve.bounding import bounds, screen
from lassodual.verbs.solve.geometry import project
from lassodual.verbs.solve.solving import solve

LASSO = {"A": ((2, 1, 0), (1, -1, 1), (0, 1, 3)), "y": (4, -1, 1), "alpha": 2}
# The rough point from which columns are screened is this share of the solution.
ROUGH = 0.999


def energy(m: Model) -> float:
    """`½‖y‖²`, which no optimal value exceeds."""
    return float(m.y @ m.y / 2) or 1.0


def reach(m: Model) -> float:
    """The size of the terms of `Aᵀp`."""
    return float(np.sqrt(m.design.squares.max())) * length(m.y)


def in_C(m: Model, name: str, p: Array) -> Comparison:
    return compare(f"‖Aᵀ{name}‖∞", np.abs(p @ m.A).max(), "≤", "α", m.alpha, reach(m))


def over_C(m: Model, direction: Array) -> float:
    """The largest `⟨direction, v⟩` over `C`."""
    v = cp.Variable(m.shape[0])
    return solved(cp.Problem(cp.Maximize(direction @ v), [cp.abs(m.A.T @ v) <= m.alpha]), energy(m))


@TRUE.add(
    16,
    "(P) is min ½‖y − z‖² + α‖x‖₁ with z = Ax. Adding ⟨p, z − Ax⟩ gives a Lagrangian that is a "
    "part in z plus a part in x.",
    **LASSO,
    x=None,
    z=None,
    p=None,
)
def _lagrangian(m: Model, x: Array, z: Array, p: Array) -> Steps:
    rows, cols = m.shape
    x, z, p = point(x, "x", cols), point(z, "z", rows, 2), point(p, "p", rows, -1)
    yield compare("(P)", solved(m.primal(), energy(m)), "=", "the Lasso", solve(m).value, energy(m))
    whole = m.f(z) + m.g(x) + p @ (z - m.A @ x)
    in_z, in_x = length(m.y - z) ** 2 / 2 + p @ z, m.alpha * np.abs(x).sum() - (p @ m.A) @ x
    yield compare("L(x, z, p)", whole, "=", "the two parts", in_z + in_x, abs(in_z))


@TRUE.add(
    17,
    "The part in z is least at z = y − p. The least of the part in x is 0 if ‖Aᵀp‖∞ ≤ α and −∞ if "
    "not, as each coordinate shows.",
    **LASSO,
    p=None,
)
def _minima(m: Model, p: Array) -> Steps:
    p, z, x = point(p, "p", m.shape[0]), cp.Variable(m.shape[0]), cp.Variable(m.shape[1])
    size, q = energy(m) + float(p @ p), p @ m.A
    least = solved(cp.Problem(cp.Minimize(cp.sum_squares(m.y - z) / 2 + p @ z)), size)
    yield compare("min over z", least, "=", "its value at y − p", p @ m.y - p @ p / 2, size)
    size, excess = m.alpha + np.abs(q).sum() or 1, np.maximum(np.abs(q) - m.alpha, 0).sum()
    least = solved(cp.Problem(cp.Minimize(m.alpha * cp.norm1(x) - q @ x), [cp.abs(x) <= 1]), size)
    yield compare("min over ‖x‖∞ ≤ 1", least, "=", "−Σ(|A_jᵀp| − α)₊", -excess, size)
    yield f"That scales with the cube, so the minimum over all x is {0.0 - m.g.conjugate()(q):g}."


@TRUE.add(18, "(D) is max ½‖y‖² − ½‖y − p‖² with ‖Aᵀp‖∞ ≤ α, and has the value of (P).", **LASSO)
def _dual(m: Model) -> Steps:
    found, size = solve(m), energy(m)
    yield compare("(D) by the solver", solved(m.dual(), size), "=", "P*", found.value, size)
    value = (m.y @ m.y - length(m.y - found.p) ** 2) / 2
    yield compare("½‖y‖² − ½‖y − p*‖²", value, "=", "P*", found.value, size)
    yield in_C(m, "p*", found.p)


@TRUE.add(
    19, "(D′) is min ‖y − p‖² over that set. It has the same p*, and the value ‖y‖² − 2P*.", **LASSO
)
def _projection(m: Model) -> Steps:
    found, size = solve(m), energy(m)
    value = solved(m.projection(), size)
    yield compare("(D′)", value, "=", "‖y‖² − 2P*", m.y @ m.y - 2 * found.value, size)
    yield compare("(D′)", value, "=", "‖y − p*‖²", length(m.y - found.p) ** 2, size)


@TRUE.add(
    20,
    "p* is P_C(y), the point nearest to y in C = {p : ‖Aᵀp‖∞ ≤ α}: two half-spaces for each "
    "column, and the points that Aᵀ maps into the cube of half-side α.",
    **LASSO,
)
def _polyhedron(m: Model) -> Steps:
    p, v, size = solve(m).p, cp.Variable(m.shape[0]), energy(m)
    normals = np.vstack([m.design.dense().T, -m.design.dense().T])
    nearest = solved(
        cp.Problem(cp.Minimize(cp.sum_squares(m.y - v)), [normals @ v <= m.alpha]), size
    )
    name = f"the squared distance to {len(normals)} half-spaces"
    yield compare("‖y − p*‖²", length(m.y - p) ** 2, "=", name, nearest, size)
    yield in_C(m, "p*", p)


@TRUE.add(
    21,
    "Every solution has Ax* = y − P_C(y), and so x* = A⁻¹(y − P_C(y)) if A is invertible.",
    **LASSO,
)
def _map(m: Model) -> Steps:
    x, fit, A = solve(m).x, m.y - project(m), m.design.dense()
    yield compare("Ax*", A @ x, "=", "y − P_C(y)", fit, length(m.y))
    if len(x) == len(fit) == np.linalg.matrix_rank(A):
        size = length(np.linalg.solve(A, m.y))
        yield compare("x*", x, "=", "A⁻¹(y − P_C(y))", np.linalg.solve(A, fit), size)


@TRUE.add(
    22,
    "KKT: with u = y − Ax*, A_jᵀu is α·sign(x*_j) where x*_j ≠ 0, and within ±α elsewhere.",
    **LASSO,
)
def _kkt(m: Model) -> Steps:
    x = solve(m).x
    q, on = (m.y - m.A @ x) @ m.A, x != 0
    yield compare(
        "A_jᵀu on the support", q[on], "=", "α·sign(x*_j)", m.alpha * np.sign(x[on]), reach(m)
    )
    yield compare("|A_jᵀu| off it", np.abs(q[~on]), "≤", "α", m.alpha, reach(m))


@TRUE.add(
    23,
    "Screening: x*_j = 0 if |A_jᵀp*| < α, or if |A_jᵀp| + ‖A_j‖·√(2·gap) < α for a feasible pair. "
    "The radius is 2√gap for ‖Ax − y‖². For ‖Ax − y‖₂ there is none, so |A_jᵀp| is bounded over "
    "‖p‖₂ ≤ 1 and ⟨y, p⟩ ≥ lower.",
    **LASSO,
    x=None,
)
def _screening(m: Model, x: Array) -> Steps:
    best = solve(m)
    inside = np.abs(best.p @ m.A) < m.alpha - 1e-9 * reach(m)  # Beyond what rounding explains.
    yield compare("x*_j where |A_jᵀp*| < α", best.x[inside], "=", "zero", 0)
    sigma = length(m.y - m.A @ best.x) or 1.0
    for loss, model, gain in (
        ("½‖Ax − y‖²", m, 2),
        ("‖Ax − y‖²", catalog.power_lasso(m.A, m.y, 2 * m.alpha, 2), 4),
        ("‖Ax − y‖₂", catalog.sqrt_lasso(m.A, m.y, m.alpha / sigma), None),
    ):
        found = solve(model)
        start = ROUGH * found.x if x is None else point(x, "x", m.shape[1])
        if gain:
            pair = bounds(model, start)
            away, radius = length(pair.p - found.p), np.sqrt(gain * (pair.upper - pair.lower))
            yield compare(f"{loss}: ‖p − p*‖", away, "≤", f"√({gain}·gap)", radius, length(m.y))
        zero = screen(model, start).zero
        yield compare(
            f"{loss}: x* in screened columns {zero.tolist()}", found.x[zero], "=", "zero", 0
        )


@TRUE.add(
    24,
    "θ is P_C(y) exactly when θ ∈ C and ⟨y − θ, θ − v⟩ ≥ 0 for all v in C. The residual u passes, "
    "since ⟨Ax*, u⟩ = α‖x*‖₁.",
    **LASSO,
    theta=None,
)
def _variational(m: Model, theta: Array) -> Steps:
    x, size = solve(m).x, energy(m)
    fit = m.A @ x
    u = m.y - fit
    yield in_C(m, "u", u)
    yield compare("⟨Ax*, u⟩", fit @ u, "=", "α‖x*‖₁", m.g(x), size)
    yield compare("max ⟨y − u, v⟩ over C", over_C(m, fit), "=", "⟨y − u, u⟩", fit @ u, size)
    theta = u / 2 if theta is None else point(theta, "theta", m.shape[0])
    if not in_C(m, "θ", theta).holds:
        yield "θ lies outside C, so it is not the projection."
        return
    worst = over_C(m, m.y - theta) - (m.y - theta) @ theta
    yield compare("‖θ − u‖²", length(theta - u) ** 2, "≤", "max ⟨y − θ, v − θ⟩ over C", worst, size)
    yield "So any other θ in C fails the test."


@TRUE.add(
    25,
    "p* and Ax* are firmly nonexpansive in y. A projection on a set that is not convex can expand.",
    **LASSO,
    other=None,
)
def _nonexpansive(m: Model, other: Array) -> Steps:
    other = point(other, "other", m.shape[0], np.abs(m.y).max())
    first, second, dy = solve(m), solve(catalog.lasso(m.A, other, m.alpha)), m.y - other
    for name, d in (("p*", first.p - second.p), ("Ax*", m.A @ (first.x - second.x))):
        yield compare(f"‖Δ{name}‖²", d @ d, "≤", f"⟨Δ{name}, Δy⟩", d @ dy, energy(m))
    near = np.array([[0.1, 0.0], [0.0, 0.1]])
    on_circle = near / np.linalg.norm(near, axis=1, keepdims=True)
    before, after = (length(a - b) for a, b in (near, on_circle))
    yield compare("from (0.1, 0) to (0, 0.1)", before, "<", "that on the unit circle", after)
