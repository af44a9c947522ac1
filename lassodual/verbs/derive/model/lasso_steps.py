"""The steps that rest on the Lasso's shape: its KKT conditions, and its dual as a projection."""

from dataclasses import replace
from fractions import Fraction

from lassodual.arithmetic.symbolic.expression import (
    Expression,
    Symbol,
    at_most,
    call,
    equal,
    evaluate,
    expression,
)
from lassodual.arithmetic.symbolic.printing import show, write
from lassodual.arithmetic.symbolic.text import Text
from lassodual.data.inputs import Constant
from lassodual.functions import L1, Scale, SquaredNorm
from lassodual.lasso_data import Lasso
from lassodual.verbs.derive.document import Step, step
from lassodual.verbs.derive.model.closing_steps import loss_map
from lassodual.verbs.derive.model.setting import Setting
from lassodual.verbs.derive.model.steps import problem
from lassodual.verbs.solve.solving import solve


def _weighed(s: Setting, lasso: Lasso, v: Expression) -> Expression:
    """`gain·s∘v`, which takes a residual to the dual's units."""
    return SquaredNorm(lasso.sample_weight).weigh(s.ops, v) * Fraction(lasso.gain.fractions())


def _squared(s: Setting, lasso: Lasso, v: Expression) -> Expression:
    """`‖v‖²`, in the metric that the sample weights give to the dual."""
    return 2 * SquaredNorm(lasso.sample_weight).conjugate().formula(s.ops, v)


def _target(s: Setting, lasso: Lasso) -> Expression:
    return _weighed(s, lasso, s.ops.constant(lasso.y))


def _at_zero(s: Setting) -> Expression:
    return s.f.function.formula(s.ops, Expression())


def completed_square(s: Setting) -> Expression | None:
    """The dual's objective as a constant less a squared distance, for the squared loss."""
    lasso = s.model.lasso
    if lasso is None or lasso.sqrt:
        return None
    distance = _squared(s, lasso, _target(s, lasso) - s.p)
    return _at_zero(s) - distance / (2 * lasso.gain.fractions()) - s.g.star


def nearest_point(s: Setting, lasso: Lasso) -> Step:
    distance = _squared(s, lasso, _target(s, lasso) - s.p)
    value = (_at_zero(s) - s.optimum) * (2 * lasso.gain.fractions())
    return step(
        "Drop the constant (D′)",
        problem("minimise", distance, s.feasible),
        s.say("It has the solution of (D), but the value ${value}$.", value=value),
        s.checker.check(
            s.say("the dual solution is feasible, with that value"),
            ([equal(distance, value), *s.feasible], [s.point]),
        ),
    )


def _feasible_set(s: Setting) -> Text:
    return s.write("{C} = {{{p} : {feasible}}}", feasible=s.feasible)


def projection(s: Setting, lasso: Lasso) -> Step:
    target, fit = _target(s, lasso), _weighed(s, lasso, s.fit)
    nearest = Symbol(s.write("P_{C}({target})", target=target))
    rest = (target - expression(nearest)) / lasso.gain.fractions()
    metric = "" if lasso.sample_weight is None else ", in the weighted metric"
    return step(
        "The projection",
        [
            _feasible_set(s),
            s.write(
                "{p}* = {a},  {fit} = {rest}",
                a=nearest,
                rest=rest,
                fit=fit / lasso.gain.fractions(),
            ),
        ],
        s.say(f"The nearest point of a closed convex set is the projection on it{metric}."),
        s.checker.check(
            s.say("${p}*$ is in ${C}$, and ${t} − {p}*$ is normal to ${C}$ there", t=target),
            (
                [equal(fit, target - s.p), equal(s.ops.inner(s.fit, s.p), s.g.value), *s.feasible],
                [s.point],
            ),
        ),
    )


def kkt(s: Setting, lasso: Lasso) -> Step:
    ops, norm = s.ops, L1(lasso.weights, lasso.positive)
    signs = call("sign", s.x)
    pull = s.g.slope - ops.multiply(ops.constant(lasso.l2), s.x)
    push = ops.multiply(ops.constant(lasso.alpha), norm.weigh(ops, signs))
    bounded = Scale(lasso.alpha, norm).conjugate().domain(ops, pull)
    residual = [*loss_map(s), *s.f.star_domain, *s.balance]
    entries = {"a": show(pull, "j"), "c": show(push, "j"), "e": show(s.x, "j")}
    return step(
        "The KKT conditions",
        [show(residual), show(bounded), write('{a} = {c}  "where "{e} ≠ 0', **entries)],
        s.say("At a solution, $0$ is a subgradient of (P); ${p}$ names the loss's share of it."),
        s.checker.check(
            s.say("they hold at the solution"),
            (
                [*residual, *bounded, equal(ops.multiply(ops.abs(signs), pull), push)],
                [s.point],
            ),
        ),
    )


def variational_inequality(s: Setting, lasso: Lasso) -> Step:
    ops, away = s.ops, _target(s, lasso) - s.p
    weights = SquaredNorm(lasso.sample_weight)
    angle = ops.sum(weights.unweigh(ops, ops.multiply(away, s.p - s.f.v)))
    if lasso.sample_weight is None:
        angle = ops.inner(away, s.p - s.f.v)
    gain = Fraction(lasso.gain.fractions())
    slack = (s.g.value - ops.inner(s.fit, s.f.v)) * gain
    # `C` does not depend on `y`, so the dual solution for any other response is a point of it.
    f, g = replace(lasso, y=Constant(s.near(lasso.y.value, 1.0))).functions()
    other = solve(s.model.rebuilt(f, lasso.design, g)).p
    residual = s.point | {
        s.p.atom: evaluate(_target(s, lasso) - _weighed(s, lasso, s.fit), s.point)
    }
    inside = [residual | {s.f.v.atom: share * other} for share in (0.0, 1.0)]
    return step(
        "The variational inequality",
        [
            _feasible_set(s),
            s.write('{angle} = {slack} ≥ 0  "for all "{v} ∈ {C}', s.f, angle=angle, slack=slack),
        ],
        s.say(
            "By KKT, ${p} ∈ {C}$ and $⟨{fit}, {p}⟩ = {value}$; by Hölder, no ${v}$ gives more.",
            s.f,
            value=s.g.value,
        ),
        s.checker.check(
            s.say("${p}$ is in ${C}$, and both sides agree and are not negative at trial points"),
            (s.feasible, [s.point]),
            ([equal(angle, slack), at_most(0, slack)], inside),
        ),
    )
