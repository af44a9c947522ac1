"""What `slope ∈ ∂h(at)` says of feasible points, in the plainest form that it has."""

from lassodual import functions as F
from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Call, Expression, atoms, call, equal, varies
from lassodual.arithmetic.symbolic.gradient import gradient
from lassodual.arithmetic.symbolic.symbols import Symbols


def _gradient_inside(
    ops: Symbols, h: F.Function, at: Expression, sign: int = 1
) -> Expression | None:
    """`sign·∇h` there, if its formula is smooth."""
    atom, share = next(term for term in at.terms if varies(term[0]))
    found = gradient(h.formula(ops, at) * sign, atom)
    return None if found is None else found / share


def _gradient(ops: Symbols, h: F.Function, at: Expression, sign: int = 1) -> Expression | None:
    """The same, if `h` is smooth everywhere."""
    return None if h.domain(ops, at) else _gradient_inside(ops, h, at, sign)


def minimiser(ops: Symbols, h: F.Function, slope: Expression) -> Expression | None:
    """The point at which `h` has this slope, if there is always exactly one."""
    if type(h) is not F.ElasticNet or not isinstance(h.norm, F.L1):
        return _gradient(ops, h.conjugate(), slope)
    size = slope if h.norm.positive else ops.abs(slope)
    excess = ops.pos(size - h.norm.weigh(ops, ops.constant(h.alpha)))
    if not h.norm.positive:
        excess = slope if excess == size else ops.multiply(call("sign", slope), excess)
    return ops.divide(excess, ops.constant(h.l2))


def minimiser_inside(ops: Symbols, h: F.Function, slope: Expression) -> Expression | None:
    """The same, for a slope strictly inside the conjugate's domain: the conjugate's gradient."""
    star = h.conjugate()
    if any(condition.relation == "==" for condition in star.domain(ops, slope)):
        return None
    return minimiser(ops, h, slope) or _gradient_inside(ops, star, slope)


def _is_linear(formula: Expression) -> bool:
    calls = (atom for atom in atoms(formula) if isinstance(atom, Call))
    return all(
        each.primitive in ("take", "matvec")
        or (each.primitive == "divide" and not each.args[1].vector)
        for each in calls
    )


def inclusion(ops: Symbols, h: F.Function, at: Expression, slope: Expression) -> list[Condition]:
    """A formula for the point or for the slope; failing that, that Fenchel–Young is tight."""
    match h:
        case F.Zero():
            return []
        case F.AddConstant():
            return inclusion(ops, h.inner, at, slope)
        case F.Tilt():
            return inclusion(ops, h.inner, at, slope - ops.constant(h.by))
        case F.Separable():
            return [
                condition
                for part, block in zip(h.parts, h.blocks.blocks, strict=True)
                for condition in inclusion(ops, part, ops.take(at, block), ops.take(slope, block))
            ]
    sign = -1 if slope.negative else 1
    best, steepness = minimiser(ops, h, slope), _gradient(ops, h, at, sign)
    if best is not None and (steepness is None or _is_linear(best)):
        return [equal(at, best)]
    if steepness is not None:
        return [equal(slope * sign, steepness)]
    if isinstance(h, F.Shift):
        by = ops.constant(h.by)
        found = inclusion(ops, h.inner, at - by, slope)
        return [equal(at, by + c.right) if c.left == at - by else c for c in found]
    if type(h) is F.L2:
        return [equal(at, ops.multiply(h.formula(ops, at), slope))]
    return [tight(ops, h, at, slope)]


def tight(ops: Symbols, h: F.Function, at: Expression, slope: Expression) -> Condition:
    return equal(ops.inner(slope, at), h.formula(ops, at) + h.conjugate().formula(ops, slope))
