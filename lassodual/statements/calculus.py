"""Statements 1 to 15: dual norms and conjugates."""

import math
from collections.abc import Callable

import cvxpy as cp
import numpy as np

from lassodual import functions as F
from lassodual.data.inputs import Array, scalar
from lassodual.errors import InputError
from lassodual.statements.base import TRUE, Steps, compare, length, point, solved, supremum

X = (3.0, -1.0, 2.0)
GRID = tuple(np.linspace(-2, 2, 201).tolist())
# A central difference with this relative step is off by about its square.
STEP = 1e-5


def double_well(t: float) -> float:
    return (t * t - 1) ** 2


def _over_ball(norm: F.Norm, x: Array) -> float:
    """`max{⟨z, x⟩ : ‖z‖ ≤ 1}` by the solver."""
    return supremum(F.Ball(norm), x)


@TRUE.add(
    1,
    "The dual norm ‖x‖_* is the largest ⟨z, x⟩ over ‖z‖ ≤ 1, and some z attains it.",
    norm=F.L1(),
    x=X,
)
def _dual_norm(norm: F.Norm, x: Array) -> Steps:
    z, dual = norm.attaining(x), norm.dual()(x)
    yield compare("the solver's maximum", _over_ball(norm, x), "=", "‖x‖_*", dual, length(x) or 1)
    yield compare("⟨z, x⟩", z @ x, "=", "‖x‖_*", dual)
    yield compare("‖z‖", norm(z), "≤", "one", 1)
    yield f"z = {(z + 0.0).round(6).tolist()}"


@TRUE.add(2, "|⟨z, x⟩| is at most ‖z‖·‖x‖_*.", norm=F.L1(), x=X, z=None)
def _holder(norm: F.Norm, x: Array, z: Array) -> Steps:
    z = point(z, "z", len(x))
    yield compare("|⟨z, x⟩|", abs(z @ x), "≤", "‖z‖·‖x‖_*", norm(z) * norm.dual()(x))


@TRUE.add(
    3,
    "These norms are dual: ℓ1 and ℓ∞; ℓ2 and ℓ2; ℓp and ℓq if 1/p + 1/q = 1; trace and operator.",
    x=X,
    order=3.0,
    X=((1.0, 2.0), (0.0, -1.0), (3.0, 1.0)),
)
def _pairs(x: Array, order: float, X: Array) -> Steps:
    for p in (1, math.inf, 2, order):
        q = 1 / (1 - 1 / np.float64(p))
        found, norm = _over_ball(F.Lp(p), x), np.linalg.norm(x, q)
        yield compare(f"max over the ℓ{p:g} ball", found, "=", f"the ℓ{q:g} norm", norm, norm or 1)
    singular, flat = np.linalg.svd(X, compute_uv=False), X.ravel(order="F")
    size = singular[0] or 1
    trace, operator = (_over_ball(kind(X.shape), flat) for kind in (F.TraceNorm, F.OperatorNorm))
    yield compare("max over the trace ball", trace, "=", "the operator norm", singular[0], size)
    yield compare(
        "max over the operator ball", operator, "=", "the trace norm", sum(singular), size
    )


@TRUE.add(
    4,
    "The dual norm's dual is the norm: min ‖y‖ with y = x has the dual max ⟨u, x⟩ with ‖u‖_* ≤ 1.",
    norm=F.L1(),
    x=X,
)
def _bidual(norm: F.Norm, x: Array) -> Steps:
    size, dual = length(x) or 1, F.fenchel(F.Point(x), norm).dual()
    yield compare("‖x‖_**", _over_ball(norm.dual(), x), "=", "‖x‖", norm(x), size)
    yield compare("the dual's value", solved(dual, size), "=", "‖x‖", norm(x), size)


@TRUE.add(
    5,
    "g is a subgradient of α‖·‖₁ at x exactly when ‖g‖∞ ≤ α and ⟨g, x⟩ = α‖x‖₁.",
    x=(3.0, 0.0, -2.0),
    alpha=2.0,
    g=None,
)
def _subdifferential(x: Array, alpha: float, g: Array) -> Steps:
    penalty, v = F.Scale(scalar(alpha, "alpha", nonnegative=True), F.L1()), cp.Variable(len(x))
    g = penalty.subgradient(x) if g is None else point(g, "g", len(x))
    reach = 2 * np.abs(x).max() or 1.0
    size = reach * (alpha + np.abs(g).sum()) or 1.0
    above = penalty(x) + g @ (v - x) - alpha * cp.norm1(v)
    worst = solved(cp.Problem(cp.Maximize(above), [cp.abs(v) <= reach]), size)
    misses = penalty(x) - g @ x + reach * np.maximum(np.abs(g) - alpha, 0).sum()
    left = f"how far the plane of slope g rises above α‖v‖₁ on ‖v‖∞ ≤ {reach:g}"
    yield compare(left, worst, "=", f"α‖x‖₁ − ⟨g, x⟩ + {reach:g}·Σ(|g_j| − α)₊", misses, size)
    yield "Both sides are zero just when g is a subgradient."


@TRUE.add(6, "f*(y) = sup ⟨y, x⟩ − f(x) is convex, whether or not f is.", f=double_well, grid=GRID)
def _convex(f: Callable[[float], float], grid: Array) -> Steps:
    found = F.numerical_conjugate(f, grid)
    star = found.conjugate
    direct = [np.max(slope * grid - found.values) for slope in found.slopes]
    yield compare("f* at evenly spaced y", star, "=", "the largest ⟨y, x⟩ − f(x)", direct)
    yield compare("f*", star[1:-1], "≤", "the mean of its neighbours", (star[:-2] + star[2:]) / 2)


@TRUE.add(7, "Fenchel–Young: ⟨x, y⟩ is at most f(x) + f*(y).", f=F.Huber(1.0), x=X, y=None)
def _fenchel_young(f: F.Function, x: Array, y: Array) -> Steps:
    y = point(y, "y", len(x))
    yield compare("⟨x, y⟩", x @ y, "≤", "f(x) + f*(y)", f(x) + f.conjugate()(y), abs(x) @ abs(y))


@TRUE.add(
    8,
    "f** is at most f, and equals it if f is proper, lower semicontinuous and convex.",
    f=double_well,
    grid=GRID,
    convex=F.Huber(1.0),
    x=X,
)
def _biconjugate(f: Callable[[float], float], grid: Array, convex: F.Function, x: Array) -> Steps:
    found = F.numerical_conjugate(f, grid)
    yield compare("f** on the grid", found.biconjugate, "≤", "f", found.values)
    yield f"f − f** is as large as {np.nanmax(found.values - found.biconjugate):.6g}."
    twice = supremum(convex.conjugate(), x)
    yield compare("convex**(x)", twice, "=", "convex(x)", convex(x), length(x) or 1)


@TRUE.add(
    9,
    "For such f these are the same: y ∈ ∂f(x); x ∈ ∂f*(y); x minimises f − ⟨y, ·⟩; "
    "Fenchel–Young is tight.",
    f=F.Huber(1.0),
    x=X,
    y=None,
)
def _inversion(f: F.Function, x: Array, y: Array) -> Steps:
    star, y = f.conjugate(), f.subgradient(x) if y is None else point(y, "y", len(x))
    gap, size = f(x) + star(y) - x @ y, length(x) + length(y) + abs(x) @ abs(y) or 1
    name = "f(x) + f*(y) − ⟨x, y⟩"
    above = f(x) - x @ y + supremum(f, y, size)
    yield compare("f − ⟨y, ·⟩ at x, above its minimum", above, "=", name, gap, size)
    above = star(y) - x @ y + supremum(star, x, size)
    yield compare("f* − ⟨x, ·⟩ at y, above its minimum", above, "=", name, gap, size)
    yield "The first is zero just when y ∈ ∂f(x), and the second just when x ∈ ∂f*(y)."


@TRUE.add(
    10,
    "If f is strictly convex too, then inside the domain of f* the minimiser is ∇f*(y).",
    f=F.Exp(),
    y=(0.5, 1.0, 3.0),
)
def _gradient(f: F.Function, y: Array) -> Steps:
    star, steps = f.conjugate(), STEP * np.where(y == 0, 1.0, np.abs(y))
    slopes = np.array([star(y + h) - star(y - h) for h in np.diag(steps)]) / (2 * steps)
    if not np.isfinite(slopes).all():
        raise InputError("y must lie in the interior of the domain of f*. Choose another y.")
    x = star.subgradient(y)
    yield compare("∇f*(y) by differences", slopes, "=", "the minimiser x", x, 1)
    size = length(y) + abs(x) @ abs(y) or 1
    yield compare("f(x) − ⟨y, x⟩", f(x) - y @ x, "=", "the solver's minimum", -supremum(f, y), size)


@TRUE.add(
    11,
    "The conjugate of f₁(u) + f₂(v) is f₁*(w) + f₂*(z).",
    f1=F.SquaredNorm(),
    f2=F.Exp(),
    w=X,
    z=(0.5, 2.0),
)
def _separable(f1: F.Function, f2: F.Function, w: Array, z: Array) -> Steps:
    both = np.r_[w, z]
    joint, apart = F.Separable([f1, f2], [len(w), len(z)]), f1.conjugate()(w) + f2.conjugate()(z)
    yield compare(
        "the supremum", supremum(joint, both), "=", "f₁*(w) + f₂*(z)", apart, length(both) or 1
    )


@TRUE.add(
    12,
    "For Q ≻ 0, ½xᵀQx has the conjugate ½yᵀQ⁻¹y, so their sum is at least ⟨x, y⟩.",
    Q=((2.0, 1.0), (1.0, 3.0)),
    x=None,
    y=None,
)
def _quadratic(Q: Array, x: Array, y: Array) -> Steps:
    f, x, y = F.Quadratic(Q), point(x, "x", len(Q)), point(y, "y", len(Q), 2)
    if np.linalg.matrix_rank(Q) < len(Q):
        raise InputError("Q must be positive definite, but is singular.")
    inverse = y @ np.linalg.solve(Q, y) / 2
    yield compare("the supremum", supremum(f, y), "=", "½yᵀQ⁻¹y", inverse, inverse or 1)
    yield compare("⟨x, y⟩", x @ y, "≤", "½xᵀQx + ½yᵀQ⁻¹y", f(x) + f.conjugate()(y))


@TRUE.add(13, "The conjugate of a set's indicator is its support function.", C=F.Box(-1, 2), y=X)
def _support(C: F.Function, y: Array) -> Steps:
    if not isinstance(C, F.Indicator):
        raise InputError(f"C must be a set, such as Box(-1, 2) or Ball(L2()), but is {C!r}.")
    yield compare(
        "max ⟨y, v⟩ over C", supremum(C, y), "=", "C*(y)", C.conjugate()(y), length(y) or 1
    )


@TRUE.add(
    14,
    "The conjugate of a norm is 0 on the dual norm's unit ball, and +∞ outside.",
    norm=F.L1(),
    y=(0.5, -0.8, 0.2),
)
def _norm_conjugate(norm: F.Norm, y: Array) -> Steps:
    found, star = supremum(norm, y, 1), norm.conjugate()(y)
    yield compare("sup ⟨y, x⟩ − ‖x‖", found, "=", "the ball's indicator", star, 1)
    yield f"‖y‖_* = {norm.dual()(y):.12g}"


@TRUE.add(
    15,
    "min f(x) + g(x) has the dual max −f*(u) − g*(−u).",
    f=F.Shift(F.SquaredNorm(), X),
    g=F.L1(),
    size=0,
)
def _fenchel(f: F.Function, g: F.Function, size: float) -> Steps:
    model = F.fenchel(f, g, int(size) or f.size or g.size or len(X))
    primal, dual = solved(model.primal(), 1), solved(model.dual(sign=-1), 1)
    yield compare("min f(x) + g(x)", primal, "=", "max −f*(u) − g*(−u)", dual, 1)
