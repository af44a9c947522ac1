"""The rule for each of CVXPY's atoms. One that is not listed has a named conjugate."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import cvxpy as cp
from cvxpy.atoms.elementwise.elementwise import Elementwise
from cvxpy.atoms.elementwise.huber import HuberAtom
from cvxpy.atoms.elementwise.power import Power
from cvxpy.atoms.geo_mean import GeoMean
from cvxpy.atoms.perspective import PerspectiveAtom
from cvxpy.atoms.pnorm import Pnorm
from cvxpy.atoms.quad_form import QuadForm

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import Expression, at_most, call, uniform
from lassodual.verbs.derive.problem import entrywise, joint
from lassodual.verbs.derive.problem.affine import spread, unflattened
from lassodual.verbs.derive.problem.data import squeezed
from lassodual.verbs.derive.problem.naming import given_name
from lassodual.verbs.derive.problem.rewriting import broadcast
from lassodual.verbs.derive.problem.rule import Rule, semidefinite

if TYPE_CHECKING:
    from lassodual.verbs.derive.problem.reading import Reading

# CVXPY takes an exponent to a fraction with at most this denominator.
EXPONENTS = 1024


def _exact(number: Any) -> Fraction:
    near = Fraction(number).limit_denominator(EXPONENTS)
    return near if float(near) == float(number) else Fraction(number)


def _nonnegative(*args: Expression) -> list[Any]:
    return [at_most(0, arg) for arg in args]


def _named(reading: "Reading", node: Any, *settings: Any) -> Rule:
    """Each argument that varies is one of the rule's."""
    moving = [k for k, arg in enumerate(node.args) if not arg.is_constant()]
    wide = isinstance(node, Elementwise)
    args = [node.args[k] for k in moving]
    args = [broadcast(a, node.shape) if wide else a for a in args]

    def whole(given: Any, fixed: Any) -> list[Any]:
        chosen = dict(zip(moving, given, strict=True))
        return [chosen[k] if k in chosen else fixed(arg) for k, arg in enumerate(node.args)]

    def build(given: list[Any], fixed: Any) -> Any:
        return node.copy(whole(given, fixed))

    def formula(*given: Expression) -> Expression:
        return reading.operations.applied(
            build(args, lambda arg: arg), whole(given, reading.read), *settings
        )

    return Rule(args, formula, build, nonnegative=isinstance(node, PerspectiveAtom | cp.xexp))


def _maximum(floor: Expression | None, *args: Expression) -> Expression:
    first, *others = [*args, floor] if floor is not None else args
    for other in others:
        first = call("maximum", first, other) if other.terms else call("pos", first)
    return first


def _kink(node: Any) -> str | None:
    """The name of the atom, if it is `abs` or `pos`."""
    if isinstance(node, cp.maximum) and len(node.args) == 2 and node.args[0].shape == node.shape:
        floor = node.args[1]
        return (
            "pos"
            if isinstance(floor, cp.Constant) and floor.is_zero() and not given_name(floor)
            else None
        )
    return "abs" if isinstance(node, cp.abs) else None


def _entrywise(reading: "Reading", node: Any) -> Rule:
    named = _named(reading, node)
    fixed = [spread(reading, arg, node.shape) for arg in node.args if arg.is_constant()]
    if not named.args:
        named = replace(named, args=node.args[:1]) if len(fixed) == 1 else named
        fixed = []
    even = all(not each.terms or uniform(each) or m.is_symmetric(each) for each in fixed)
    rule = partial(replace, named, even=even)
    match node:
        case _ if not named.args:
            return named
        case cp.abs():
            return rule(formula=entrywise.magnitude, conjugate=entrywise.absolute)
        case cp.maximum() if len(fixed) < 2:
            floor = fixed[0] if fixed else None
            return rule(
                formula=partial(_maximum, floor), conjugate=partial(entrywise.maximum, floor)
            )
        case Power() if node.p_used > 1 and (kink := _kink(node.args[0])):
            p, inner = _exact(node.p_used), node.args[0].args[0]
            outer = partial(call, "pos") if kink == "pos" else entrywise.magnitude
            return rule(
                args=[inner],
                formula=lambda z: entrywise.power_of(outer(z), p),
                build=lambda given, fix: node.copy([getattr(cp, kink)(*given)]),
                conjugate=partial(entrywise.kinked_power, p, kink == "pos"),
                flat=p >= 2,
            )
        case Power():
            p = _exact(node.p_used)
            one_sided = bool(node.copy([cp.Variable()]).domain)
            return rule(
                formula=lambda z: entrywise.power_of(z, p),
                conjugate=partial(entrywise.power, p, one_sided),
                domain=_nonnegative if one_sided else named.domain,
                flat=p > 2,
            )
        case cp.exp():
            return rule(formula=partial(call, "exp"), conjugate=entrywise.exp, flat=True)
        case cp.logistic():
            return rule(formula=partial(call, "softplus"), conjugate=entrywise.logistic, flat=True)
        case cp.log():
            return rule(formula=partial(call, "ln"), conjugate=entrywise.log, domain=_nonnegative)
        case cp.entr():
            conjugate: Any = partial(entrywise.entropy, m.ones(squeezed(node.shape)))
            return rule(
                formula=lambda z: -call("xlogx", z),
                conjugate=conjugate,
                domain=_nonnegative,
                steep=True,
            )
        case cp.rel_entr():
            formula: Any = partial(call, "xlog_ratio")
            conjugate = entrywise.relative_entropy
            if fixed and node.args[0].is_constant():
                formula, conjugate = partial(formula, *fixed), partial(entrywise.log_ratio, *fixed)
            elif fixed:
                formula = lambda z: call("xlog_ratio", z, *fixed)  # noqa: E731
                conjugate = partial(entrywise.entropy, *fixed)
            steep = not node.args[0].is_constant()
            return rule(
                formula=formula,
                conjugate=conjugate,
                domain=_nonnegative,
                weights=fixed,
                steep=steep,
            )
        case HuberAtom() if node.M.is_constant():
            M = reading.read(node.M)

            return rule(
                formula=lambda z: call("huber_loss", z, M),
                conjugate=partial(entrywise.huber, M),
                build=lambda given, fix: cp.huber(*given, fix(node.M)),
            )
    return named


def _reduction(reading: "Reading", node: Any) -> Rule | None:
    """An atom that gives a number for its whole argument, or for each row or column."""
    inner, axis = node.args[0], None
    named = _named(reading, node)
    if node.size == 1:
        args = [unflattened(inner)]
        build = lambda given, fix: named.build([cp.reshape(given[0], inner.shape, order="F")], fix)  # noqa: E731
        rule = partial(replace, named, args=args, build=build, even=True)
    elif inner.ndim == 2 and 1 not in inner.shape and isinstance(node.axis, int):
        rule, axis = partial(replace, named, args=[inner]), node.axis % 2
    else:
        return None
    order: Any = {cp.norm1: 1, cp.norm_inf: math.inf}.get(type(node))
    if order or (isinstance(node, Pnorm) and node.p > 1):
        order = order or _exact(node.p)
        return rule(
            formula=partial(joint.norm_of, order, axis), conjugate=partial(joint.norm, order, axis)
        )
    if inner.size == 1 or not named.args:
        return None
    match node:
        case cp.quad_over_lin() if axis is None and node.args[1].is_constant():
            shape = squeezed(args[0].shape)
            form = m.identity(*shape) if len(shape) == 1 else None
            return rule(formula=joint.squares, conjugate=joint.sum_squares, form=form)
        case Pnorm():
            return _named(reading, node, _exact(node.p))
        case GeoMean() if len(set(node.w)) == 1 and len(node.w) == inner.size and inner.ndim == 1:
            conjugate = partial(joint.geometric_mean, named.formula)
            return replace(named, conjugate=conjugate, domain=_nonnegative)
        case GeoMean():
            return (
                _named(reading, node, reading.read(cp.Constant(node._p_orig)))
                if node._p_orig is not None
                else None
            )
        case cp.max():
            formula = partial(call, "max") if axis is None else named.formula
            return rule(formula=formula, conjugate=partial(joint.largest, axis, Fraction(1)))
        case cp.log_sum_exp():
            formula = (
                named.formula
                if axis is not None
                else lambda z: call("ln", m.summed(call("exp", z)))
            )
            return rule(formula=formula, conjugate=partial(joint.log_sum_exp, axis), flat=True)
        case cp.sum_largest() if node.k <= inner.size // node.size:
            count = _exact(node.k)
            return replace(
                _named(reading, node, count), conjugate=partial(joint.largest, axis, count)
            )
    return None


def _of_a_matrix(reading: "Reading", node: Any) -> Rule | None:
    named = replace(_named(reading, node), args=node.args[:1], even=True)
    rule = partial(replace, named, spectral=True)
    match node:
        case cp.normNuc() | cp.sigma_max():
            order = "nuclear" if isinstance(node, cp.normNuc) else "spectral"
            formula, conjugate = (
                partial(joint.norm_of, order, None),
                partial(joint.norm, order, None),
            )
            return replace(named, formula=formula, conjugate=conjugate)
        case cp.lambda_sum_largest():
            count = _exact(node.k)
            return rule(
                formula=_named(reading, node, count).formula,
                conjugate=partial(joint.eigenvalues, count),
            )
        case cp.lambda_max():
            formula = partial(call, "largest_eigenvalue", shape=())
            return rule(formula=formula, conjugate=partial(joint.eigenvalues, Fraction(1)))
        case cp.log_det():
            (inner,) = node.args
            return rule(
                args=[inner if m.is_symmetric(reading.read(inner)) else (inner + inner.T) / 2],
                formula=partial(call, "logdet", shape=()),
                conjugate=joint.log_det,
                domain=lambda Z: [semidefinite(Z)],
            )
    return None


def _quadratic(reading: "Reading", node: Any) -> Rule:
    Q, sign = reading.read(node.args[1], "form"), 1 if node.is_atom_convex() else -1
    rule = replace(
        _named(reading, node),
        args=node.args[:1],
        build=lambda given, fix: (
            sign * cp.quad_form(*given, sign * fix(node.args[1]), assume_PSD=True)
        ),
    )
    if node.args[0].size == 1:
        formula = lambda z: m.scale(Q, joint.squares(z))  # noqa: E731
        return replace(
            rule,
            formula=formula,
            conjugate=lambda w, *rest: joint.sum_squares(m.scale(Q * sign, w), *rest),
        )
    conjugate = partial(joint.quadratic, Q * sign, joint.is_definite(Q * sign))
    return replace(
        rule, formula=lambda z: m.dot(z, m.matmul(Q, z)), conjugate=conjugate, form=Q * sign
    )


def rule_for(reading: "Reading", node: Any) -> Rule:
    named = _named(reading, node)
    both = len(named.args) == 2
    if isinstance(node, Elementwise):
        return _entrywise(reading, node)
    if isinstance(node, QuadForm) and node.args[1].is_constant():
        return _quadratic(reading, node)
    if isinstance(node, cp.quad_over_lin) and both and node.size == 1:
        return replace(
            named,
            formula=lambda z, t: m.over(joint.squares(z), t),
            conjugate=joint.quad_over_lin,
            domain=lambda z, t: _nonnegative(t),
        )
    if isinstance(node, cp.quad_over_lin) and node.args[0].size == 1 and node.args[1].is_constant():
        return replace(
            named, args=node.args[:1], formula=joint.squares, conjugate=joint.sum_squares
        )
    if hasattr(node, "axis") and all(arg.is_constant() for arg in node.args[1:]):
        return _reduction(reading, node) or named
    if len(node.args) == 1 and node.args[0].ndim == len(squeezed(node.args[0].shape)) == 2:
        return _of_a_matrix(reading, node) or named
    return named
