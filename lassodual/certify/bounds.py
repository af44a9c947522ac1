"""The primal and the dual bound of any model, read from its functions' own formulas.

Weak duality gives `D(p) ≤ optimum ≤ P(x)` for any `x` and any feasible `p`. Each bound is taken in
float intervals, or with `bits` in balls, which are slower and as tight as the points allow. One
that cannot be proved is infinite. docs/proofs.md gives the argument.
"""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lassodual.arithmetic.balls import Balls, enclose
from lassodual.arithmetic.enclosures import Enclosing
from lassodual.arithmetic.intervals import Intervals, NotEnclosed
from lassodual.arithmetic.precision import working_precision
from lassodual.arithmetic.primitives import Value
from lassodual.certify import least_squares, products
from lassodual.certify.dual_point import DualPoint, Proposal
from lassodual.certify.equalities import NotMet
from lassodual.data.inputs import ZERO, Array
from lassodual.functions.base import Function
from lassodual.functions.norm import Norm
from lassodual.functions.point import Zero
from lassodual.lasso_data import Lasso
from lassodual.structure import Regression

if TYPE_CHECKING:
    from lassodual.model import Model
BITS = 256
BUILT_IN = ("lassodual.functions.", "lassodual.losses.", "lassodual.penalties.")
# Where the guessed factor leaves a point outside, it is shrunk by 2 to minus each of these.
RETREATS, AS_IT_IS = (48, 40, 32, 24, 12, 4, 1), (46, 46)
# A fit of more terms than this is first enclosed roughly. That serves if `P(x)` is this narrow.
FEW_TERMS, NARROW = 2000, 2.0**-29


class Enclosure(NamedTuple):
    low: float
    high: float


class DualBound(NamedTuple):
    """A feasible point within `offset` of `p` has a dual value of at least `lower`."""

    lower: float
    p: Array
    offset: float = 0.0


UNKNOWN = Enclosure(-math.inf, math.inf)


@cache
def _is_function(kind: Any) -> bool:
    return issubclass(kind, Function)


def trusted(part: Any) -> bool:
    """Whether a function is made of built-in ones alone. A user's formula proves nothing."""
    kind: Any = type(part)
    if kind in (tuple, list):
        return all(map(trusted, part))
    if not _is_function(kind):
        return True
    return kind.__module__.startswith(BUILT_IN) and all(map(trusted, vars(part).values()))


@cache
def _are_built_in(*kinds: Any) -> bool:
    return all(kind.__module__.startswith(BUILT_IN) for kind in kinds)


def trusted_regression(model: "Model") -> Regression | None:
    """The model's loss and penalty, unless one of them is the user's own."""
    found = model.regression
    return found if found and _are_built_in(type(found.loss), type(found.penalty)) else None


def arithmetic(bits: int | None) -> tuple[Any, AbstractContextManager[None]]:
    return (Intervals(), nullcontext()) if bits is None else (Balls(), working_precision(bits))


def value(ops: Enclosing, f: Function, v: Value, balanced: bool = False) -> Value | None:
    """Encloses `f(v)`, or is `None` unless all that `v` encloses is in the domain.

    A `balanced` point meets the domain's equalities by its construction.
    """
    conditions = (each for each in f.domain(ops, v) if not (balanced and each.relation == "=="))
    return f.formula(ops, v) if all(map(ops.holds, conditions)) else None


def _written_out(model: "Model", bits: int | None) -> tuple[Lasso, Norm | None] | None:
    """The model's data and any norm other than ℓ1, if the formulas of `least_squares` serve."""
    regression = trusted_regression(model)
    if bits is not None or not regression or regression.rounded:
        return None
    lasso, norm = regression.least_squares, None
    if not (lasso or regression.l2.value) and (lasso := regression.with_l1):
        norm = regression.penalty.norm
    return (lasso, norm) if lasso and least_squares.applies(lasso) else None


def _fits(model: "Model", x: Any, intercept: Any, bits: int | None) -> Iterator[Value]:
    """Enclosures of `Ax + b`, each narrower and dearer than the last."""
    if bits is not None:
        yield products.fit_in_balls(model.design, x, intercept).ravel(order="F")
        return
    if model.shape[0] * np.count_nonzero(x) > FEW_TERMS:
        yield products.fit_in_floats(model.design, x, intercept, sharp=False)
    yield products.fit_in_floats(model.design, x, intercept)


def objective(model: "Model", x: Any, intercept: Any = 0.0, bits: int | None = None) -> Enclosure:
    """Encloses `P(x)`, if `x` is proved to be in the domain. With `bits` it may hold fractions."""
    if data := _written_out(model, bits):
        x, intercept = (x.ravel(order="F"), 0.0) if model.tasks else (x, intercept)
        return Enclosure(*least_squares.objective(data[0], x, intercept, data[1]))
    if not trusted((model.f, model.g)):
        return UNKNOWN
    f, g, point = model.f, model.g, x
    if regression := trusted_regression(model):
        # Zero coefficients cost nothing, and there may be millions of them.
        used = products.support(x)
        if regression.excluded.size and np.isin(used, regression.excluded).any():
            return Enclosure(math.inf, math.inf)
        f, point = model.loss_function, x[used]
        g = regression.penalty_function(used) if used.size else Zero()
    (ops, precision), found = arithmetic(bits), UNKNOWN
    with precision, np.errstate(all="ignore"), suppress(NotEnclosed):
        penalty = value(ops, g, ops.enclose(point.ravel(order="F")))
        for z in _fits(model, x, intercept, bits) if penalty is not None else ():
            if (loss := value(ops, f, z)) is not None:
                found = Enclosure(ops.below(loss + penalty), ops.above(loss + penalty))
            if found.high - found.low <= NARROW * abs(found.low) < math.inf:
                break
    return found


def _shrunk(ops: Enclosing, point: DualPoint, retreats: tuple[int, ...]) -> DualBound | None:
    """`D(t·p)`, for a factor `t ≤ 1` that is guessed and then proved feasible."""
    f_star, g_star = point.f_star, point.g_star
    t = min(map(ops.shrinkage, g_star.domain(ops, point.v)), default=1.0)
    for retreat in retreats:
        minus_p, v = (each if t == 1 else each * t for each in (-point.p, point.v))
        penalty = value(ops, g_star, v)
        loss = None if penalty is None else value(ops, f_star, minus_p, point.balanced)
        if loss is not None and penalty is not None:
            return DualBound(ops.below(-loss - penalty), float(t) * point.middle, point.offset)
        if retreats is not AS_IT_IS:
            t *= min(map(ops.shrinkage, f_star.domain(ops, minus_p) + g_star.domain(ops, v)))
        t = (
            t * (1 - 2.0**-retreat)
            if isinstance(ops, Intervals)
            else (t - t * enclose(2) ** -retreat).mid()
        )
    return None


def _from(model: "Model", p: Any, bits: int | None) -> DualBound | None:
    (ops, precision), regression = arithmetic(bits), trusted_regression(model)
    with precision, np.errstate(all="ignore"), suppress(NotEnclosed, NotMet):
        proposal = Proposal(model, regression, ops)
        # A solver's point is in the domain but for rounding, and clipping it would cost time.
        if bits is None and regression:
            with suppress(NotMet):
                if found := _shrunk(ops, proposal.feasible(p, clip=False), AS_IT_IS):
                    return found
        retreats = RETREATS if bits is None else (bits - 16, *RETREATS)
        return _shrunk(ops, proposal.feasible(p, clip=True), retreats)
    return None


def trivial_bound(model: "Model") -> DualBound:
    """What `p = 0` proves. For a regression that is 0, since no loss or penalty is negative."""
    zero, regression = np.zeros(model.p_shape), trusted_regression(model)
    if regression and not regression.rounded and regression.offset.exact is None:
        return DualBound(regression.offset.value, zero)
    found = trusted((model.f, model.g)) and _from(model, zero, BITS)
    return found or DualBound(-math.inf, zero)


def dual_bound(model: "Model", p: Any, bits: int | None = None) -> DualBound:
    """A proved lower bound from any point. With `bits` it may hold fractions or balls."""
    regression = model.regression
    if (data := _written_out(model, bits)) and regression and not regression.free.size:
        lower, q, offset = least_squares.feasible_point(data[0], p.T.ravel(), data[1])
        return DualBound(lower, q.reshape(-1, len(p)).T if model.tasks else q, offset)
    found = _from(model, p, bits) if trusted((model.f, model.g)) else None
    if found and found.lower > (regression.offset.value if regression else -math.inf):
        return found
    trivial = trivial_bound(model)
    return found if found and found.lower > trivial.lower else trivial


def without_ridge(model: "Model", p: Array) -> DualBound | None:
    """The bound for a regression less its ridge term, which can only lower the optimum.

    `g*` divides by `l2`, so where that is tiny, mere rounding in `Aᵀp` ruins the other bound.
    """
    regression = trusted_regression(model)
    if not (regression and regression.l2.value):
        return None
    return dual_bound(model.as_regression(replace(regression, l2=ZERO), model.loss_function), p)
