"""The conjugates of the atoms that work entry by entry."""

from fractions import Fraction

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import (
    Expression,
    at_most,
    call,
    equal,
    total,
    uniform,
    varies,
)
from lassodual.arithmetic.symbolic.matrices import ONE, dot, ones, over, summed, times
from lassodual.verbs.derive.problem.rule import Conjugate

SMOOTH = "This is smooth in ${z}$, so set its gradient to zero and put that point back in."
TWO_VARIABLES = "The best first variable leaves a multiple of the second, which is not negative."
HOMOGENEOUS = (
    "If the condition holds, this inequality shows that ${z} = 0$ is best. If not, some direction "
    "does better, and its multiples do better without end."
)


def power_of(v: Expression, exponent: Fraction) -> Expression:
    if exponent == 1 or (uniform(v) or v) == ONE or (exponent > 0 and not v.terms):
        return v
    if exponent < 0 and exponent in (-1, -2, Fraction(-1, 2)):
        return over(ones(v.shape), power_of(v, -exponent))
    if exponent == 2 and (uniform(v) or v).number is not None:
        return times(v, v)
    if exponent == 2:
        share, rest = v.factored()
        return call("square", rest) * share**2
    return call("power", v, exponent)


def magnitude(v: Expression) -> Expression:
    v = -v if v.negative else v
    return call("abs", v) if (uniform(v) or v).number is None else v


def xlog_ratio(a: Expression, b: Expression) -> Expression:
    """`a·log(a/b)`."""
    if not a.terms:
        return a
    if (uniform(b) or b) == ONE:
        return call("xlogx", a)
    if not varies(a):
        return -times(a, call("ln", over(b, a)))
    return call("xlog_ratio", a, b)


def absolute(w: Expression, s: Expression, z: Expression) -> Conjugate:
    bound = at_most(dot(s, z), dot(magnitude(s), magnitude(z)))
    within = Condition(s, "abs<=", w) if magnitude(s).call("abs") else at_most(magnitude(s), w)
    return Conjugate(HOMOGENEOUS, domain=[within], bound=bound)


def maximum(floor: Expression | None, w: Expression, *rest: Expression) -> Conjugate:
    """Of several arguments, and perhaps of a constant `floor`."""
    slopes, why = (
        rest[: len(rest) // 2],
        (
            "A maximum is the largest weighted mean of its arguments. With such weights as "
            "slopes, it "
            "is best to make the arguments equal; with others it is unbounded."
        ),
    )
    signs, whole = [at_most(0, s) for s in slopes], total(slopes)
    if floor is None:
        return Conjugate(why, domain=[*signs, equal(whole, w)])
    if not slopes[1:]:
        why = "Each entry is linear on both sides of a kink, where its slope must change sign."
    return Conjugate(why, dot(floor, whole) - dot(floor, w), [*signs, at_most(whole, w)])


def power(p: Fraction, one_sided: bool, w: Expression, s: Expression, z: Expression) -> Conjugate:
    """`zᵖ`, on `z ≥ 0` if it is `one_sided`."""
    sign, q = -1 if 0 < p < 1 else 1, p / (p - 1)
    gradient = times(w, power_of(z, p - 1)) * (sign * p)
    if p == 2:
        square, common = power_of(s, p), uniform(w)
        squares = over(summed(square), common) if common else over(square, w)
        return Conjugate(SMOOTH, summed(squares) / 4, [], over(s, w) / 2, gradient)
    if p > 1:
        size = over(call("pos", s) if one_sided else magnitude(s), w) / p
        value, best = dot(w, power_of(size, q)) * (p - 1), power_of(size, q - 1)
        if one_sided:
            return Conjugate(
                "Each entry is best where its derivative is zero, or else at $0$.", value, [], best
            )
        return Conjugate(SMOOTH, value, [], times(call("sign", s), best), gradient)
    ratio = over(w, -s) * abs(p)
    value = dot(w, power_of(ratio, -q)) * (sign * (p - 1))
    if p == -1:
        value = summed(power_of(times(w, -s), q)) * -2
    return Conjugate(SMOOTH, value, [at_most(s, 0)], power_of(ratio, 1 / (1 - p)), gradient)


def kinked_power(
    p: Fraction, positive: bool, w: Expression, s: Expression, z: Expression
) -> Conjugate:
    """`|z|ᵖ`, or if `positive` `(z)₊ᵖ`."""
    found = power(p, False, w, s, z)
    if positive:
        gradient = times(w, power_of(call("pos", z), p - 1)) * p
        return Conjugate(SMOOTH, found.value, [at_most(0, s)], None, gradient)
    if p != 2:
        found.gradient = times(w, times(call("sign", z), power_of(magnitude(z), p - 1))) * p
    return found


def exp(w: Expression, s: Expression, z: Expression) -> Conjugate:
    value = summed(xlog_ratio(s, w)) - summed(s)
    best = call("ln", over(s, w)) if s.terms else None
    return Conjugate(SMOOTH, value, [at_most(0, s)], best, times(w, call("exp", z)))


def log(w: Expression, s: Expression, z: Expression) -> Conjugate:
    value = summed(xlog_ratio(w, -s)) - summed(w)
    return Conjugate(SMOOTH, value, [at_most(s, 0)], over(w, -s), -over(w, z))


def entropy(prior: Expression, w: Expression, s: Expression, z: Expression) -> Conjugate:
    """`z·log(z/prior)`."""
    best = times(prior, call("exp", over(s, w) - ones(z.shape)))
    gradient = times(w, call("ln", over(z, prior)) + ones(z.shape))
    return Conjugate(SMOOTH, dot(w, best), [], best, gradient)


def log_ratio(counts: Expression, w: Expression, s: Expression, z: Expression) -> Conjugate:
    """`counts·log(counts/z)`."""
    weights = times(counts, w)
    value = dot(counts, xlog_ratio(w, -s)) - summed(weights)
    return Conjugate(SMOOTH, value, [at_most(s, 0)], over(weights, -s), -over(weights, z))


def relative_entropy(w: Expression, s: Expression, t: Expression, *args: Expression) -> Conjugate:
    return Conjugate(
        TWO_VARIABLES,
        domain=[at_most(times(w, call("exp", over(s, w) - ones(args[0].shape))) + t, 0)],
    )


def logistic(w: Expression, s: Expression, z: Expression) -> Conjugate:
    value = summed(xlog_ratio(s, w) + xlog_ratio(w - s, w))
    gradient = over(w, ones(z.shape) + call("exp", -z))
    domain = [at_most(0, s), at_most(s, w)]
    return Conjugate(
        SMOOTH, value, domain, call("ln", over(s, w - s)) if s.terms else None, gradient
    )


def huber(threshold: Expression, w: Expression, s: Expression, z: Expression) -> Conjugate:
    why = "Each entry is a parabola that goes on as lines, whose slope bounds the multiplier."
    value = power(Fraction(2), False, w, s, z).value
    return Conjugate(why, value, [Condition(s, "abs<=", times(threshold, w) * 2)])
